"""Dask's part: a cluster, and trials, or a training's symbols, run on it."""

# mypy: allow-untyped-calls

import logging
import os
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask.config
import psutil
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster, Worker, as_completed
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from sacmt5.errors import UserError
from sacmt5.progress import Progress
from sacmt5.runs.experiment import versions
from sacmt5.sweep.folder import SweepFolder
from sacmt5.sweep.search import Search
from sacmt5.sweep.trial import Trial
from sacmt5.sweep.worker import BLAS_THREADS, LearningBars, require_fit, run_trial

LOOPBACK = "127.0.0.1"
WORKER_BYTES = 1.5e9
IGNORE_CTRL_C = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"
"""The command stops its workers. Left to themselves, each would print a traceback."""
LOCAL_CONFIG: dict[str, Any] = {
    # Dask serves HTTP even without a dashboard.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Dask's own threshold makes every large array a system call.
    "distributed.nanny.pre-spawn-environ": BLAS_THREADS | {"MALLOC_TRIM_THRESHOLD_": None},
}


@contextmanager
def local_cluster(workers: int) -> Iterator[str]:
    """Yield the address of a new cluster that only this machine can reach."""
    before = {name: os.environ.get(name) for name in BLAS_THREADS}
    try:
        with (
            dask.config.set(LOCAL_CONFIG),
            LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host=LOOPBACK,
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
                memory_limit=None,  # A worker has nothing to spill, so it would pause for good.
                silence_logs=logging.CRITICAL,
                preload=[IGNORE_CTRL_C],
            ) as cluster,
        ):
            yield cluster.scheduler_address
    finally:
        # The nanny sets these in our own process, to pass them on.
        for name, value in before.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})


def affordable_workers() -> int:
    """One for each core, as far as the free memory goes."""
    return max(1, min(CPU_COUNT, int(psutil.virtual_memory().available / WORKER_BYTES)))


def run_trials(
    address: str, bars: LearningBars, folder: SweepFolder, search: Search, progress: Progress
) -> None:
    """Run the trials that the folder lacks. Each symbol goes on when its own batch is in."""
    plan, plugin_name = folder.plan, f"sacmt5-{uuid.uuid4().hex}"
    with _connect(address, progress) as client, ExitStack() as cleanup:
        cleanup.callback(_take_back, client, plugin_name)
        _send(client, bars, plugin_name)
        running: dict[Future[Trial], Trial] = {}
        finishing = as_completed(loop=client.loop)

        def submit_batch(symbol: str) -> None:
            for trial in next_batch(folder, search, symbol):
                future = client.submit(run_trial, plugin_name, trial, pure=False)
                running[future] = trial
                finishing.add(future)

        for symbol in plan.bars:
            submit_batch(symbol)
        progress("Running trials", folder.trials_done, plan.all_trials)
        for futures in finishing.batches():
            for future in futures:
                trial = _outcome(future, running.pop(future))
                folder.add(trial)
                if all(other.symbol != trial.symbol for other in running.values()):
                    submit_batch(trial.symbol)
            with suppress(PermissionError):  # On Windows, while a spreadsheet has it open.
                folder.write_table()
            progress("Running trials", folder.trials_done, plan.all_trials)


@contextmanager
def executor_at(address: str, progress: Progress) -> Iterator[Executor]:
    """For one training's symbols."""
    with _connect(address, progress) as client:
        client.run(_require_fit, versions())
        yield client.get_executor(pure=False)


def _require_fit(wanted_versions: dict[str, str], dask_worker: Worker) -> None:
    require_fit(dask_worker.address, wanted_versions)


def next_batch(folder: SweepFolder, search: Search, symbol: str) -> list[Trial]:
    """What is missing from the symbol's first unfinished batch."""
    plan, missing = folder.plan, folder.missing(symbol)
    if not missing:
        return []
    start = (missing[0] - 1) // plan.batch * plan.batch
    proposed = search.propose(folder.trials(symbol)[:start], min(plan.batch, plan.trials - start))
    return [
        Trial(symbol=symbol, number=number, values=values)
        for number, values in enumerate(proposed, start + 1)
        if number in missing
    ]


@contextmanager
def _connect(address: str, progress: Progress) -> Iterator[Client]:
    with silence_logging_cmgr(logging.CRITICAL):  # A lost connection logs pages of traceback.
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise UserError(
                f"No Dask scheduler could be used at {address} ({error}). Give the address that "
                "`dask scheduler` prints, and see docs/sweeps.md for TLS."
            ) from error
        try:
            with client:
                if not client.nthreads():
                    progress(f"Waiting for a worker to join {address}")
                    client.wait_for_workers(1)
                yield client
        except (CancelledError, ClosedClientError, CommClosedError) as error:
            raise UserError(
                f"The scheduler at {address} stopped or dropped the work. What was finished is "
                "saved: run the same command again to go on."
            ) from error


def _send(client: Client, bars: LearningBars, plugin_name: str) -> None:
    try:
        client.register_plugin(bars, name=plugin_name)
    except ImportError as error:
        raise UserError(
            f"The cluster can't load the sweep ({error}). Install this version of sacmt5[sweep] "
            "for the scheduler and every worker, and start them again."
        ) from error


def _take_back(client: Client, plugin_name: str) -> None:
    with suppress(Exception):  # If the cluster has gone, so have the bars.
        if client.status == "running":
            client.unregister_worker_plugin(plugin_name)


def _outcome(future: "Future[Trial]", trial: Trial) -> Trial:
    try:
        return future.result()
    except KilledWorker:
        error = "Every worker that ran it died, perhaps for lack of memory."
        return trial.model_copy(update={"error": error})
