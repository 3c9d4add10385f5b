"""What the benchmarks share: one job to a core, a private ledger, and tables."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil

from benchmarks import kinds
from sacmt5.history.load import History
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

FRESH_SEEDS = range(101, 106)
"""No default was chosen on these. Tuning used seeds below 10, and from 1,000."""


def across_cores(function, jobs):
    """Each worker is held to one core, so that jobs don't disturb one another's times."""
    context = multiprocessing.get_context("spawn")
    cores = context.Queue()
    for core in psutil.Process().cpu_affinity():
        cores.put(core)
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(cores.qsize(), context, _take_core, (cores,)) as pool:
        rows = []
        for row in pool.map(function, *zip(*jobs, strict=True)):
            print(row, file=sys.stderr, flush=True)
            rows.append(row)
    del os.environ["OMP_NUM_THREADS"]
    return pd.DataFrame(rows)


def _take_core(cores):
    psutil.Process().cpu_affinity([cores.get()])


@contextmanager
def scratch():
    """A folder with its own ledger, so that one market's run is no try against another's."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SACMT5_HOME"] = folder
        yield Path(folder)


def trained(bars, preset=None, **overrides):
    """The summary and the test's lots, over their largest, of one whole `train`."""
    with scratch() as folder:
        run = train(bars, folder / "run", load_settings(preset, **overrides))
        positions = pd.read_csv(run.folder / "positions.csv", index_col="time", parse_dates=True)
    return run.summary, positions["lots"] / (positions["lots"].abs().max() or 1)


def history_of(market):
    return History(symbol="EURUSD", bars=kinds.to_bars(market))


def timed(command):
    """Wall seconds, peak gigabytes and output of a process of its own."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20, output


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)
