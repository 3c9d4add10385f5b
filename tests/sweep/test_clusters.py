"""Real trials, on real worker processes."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import dask.config
import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client
from typer.testing import CliRunner

from sacmt5.agent import training_set as sets
from sacmt5.agent.fit import fit
from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.history.load import History, write_bars
from sacmt5.market.simulated import simulate_basket
from sacmt5.progress import silent
from sacmt5.runs.basket import read_basket
from sacmt5.runs.experiment import set_up
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from sacmt5.sweep import run as step
from sacmt5.sweep import scoring
from sacmt5.sweep.cluster import executor_at, local_cluster
from sacmt5.sweep.worker import BLAS_THREADS, FirstFold

TINY = "[agent]\nfolds = 2\n[sac]\nupdates = 100\nbatch_size = 64\nhidden_units = [8]\n"
SPACE = "[agent]\nrisk_aversion = [0.05, 0.5]\n[sac]\ngamma = { low = 0.5, high = 0.95 }\n"
LOOPBACK_ONLY = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
TRIALS, BATCH = 15, 5
"""The last batch is past Optuna's ten random trials, so it depends on the results before it."""


class Searched(Exception):
    pass


@pytest.fixture(scope="module")
def files(history, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    write_bars(history.bars, folder / "EURUSD_H1.csv")
    (folder / "tiny.toml").write_text(TINY, "utf-8")
    (folder / "space.toml").write_text(SPACE, "utf-8")
    return folder


@pytest.fixture(scope="module")
def command(files):
    def run():
        words = f"sweep EURUSD_H1.csv --out local --trials {TRIALS} --batch {BATCH} --workers 1"
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(files)
            patch.setenv("SACMT5_HOME", str(files / "home"))
            arguments = [*words.split(), "--config", "tiny.toml", "--space", "space.toml"]
            return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


@pytest.fixture(scope="module")
def local(command):
    """What the command printed, and the addresses that were listened on while it ran trials."""
    listening, write_table = set(), step.SweepFolder.write_table
    before = {name: os.environ.get(name) for name in BLAS_THREADS}

    def look(folder):
        for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
            sockets = process.net_connections() if process.status() != "zombie" else []
            listening.update(one.laddr.ip for one in sockets if one.status == "LISTEN")
        write_table(folder)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(step.SweepFolder, "write_table", look)
        printed = command()
    assert before == {name: os.environ.get(name) for name in BLAS_THREADS}
    return printed, listening


def test_the_winner_is_an_ordinary_run_whose_verdict_counts_the_search(local, files):
    rows = pd.read_csv(files / "local" / "trials.csv")
    top, run = rows.loc[rows.validation_sharpe.idxmax()], open_run(files / "local" / "EURUSD")
    settings = load_settings(config=run.folder / "config.toml")
    assert rows.validation_sharpe.nunique() > TRIALS * 2 / 3  # A short-sighted trial stays flat.
    assert settings.sac.gamma == top["sac.gamma"]
    assert settings.agent.risk_aversion == top["agent.risk_aversion"]
    assert run.summary.significance.tries == TRIALS
    assert f"EURUSD: {run.summary.verdict}" in local[0] and f"trial {top.trial} of" in local[0]
    assert run.models().sha256() == run.summary.models_sha256


def test_a_local_cluster_listens_on_loopback_alone(local):
    assert local[1] == {"127.0.0.1"}


def test_the_same_command_again_changes_nothing(local, files, command):
    ledger = (files / "home" / "tries.jsonl").read_bytes()
    assert command() == local[0]
    assert (files / "home" / "tries.jsonl").read_bytes() == ledger


def test_a_trial_scores_as_a_training_with_all_the_bars_at_hand_would(local, files):
    settings = load_settings(config=files / "tiny.toml", agent={"risk_aversion": 0.4})
    run = set_up(read_basket(files / "EURUSD_H1.csv", settings), settings)
    whole = sets.TrainingSets(run.markets, run.first_days, settings.agent)
    expected = fit(whole.until(run.fold_days[0]), settings.sac, seed=0)
    found = scoring.score(*FirstFold.of(run))
    assert found.validation_sharpe == expected.curves[-1]["validation_sharpe"]
    assert sum(found.block_sums) == pytest.approx(expected.validation_profit.sum())
    assert sum(found.block_squares) == pytest.approx(np.square(expected.validation_profit).sum())


def test_a_sampled_basket_fills_every_block_and_is_scored_on_the_years_sampled(files, monkeypatch):
    monkeypatch.setattr(sets, "MOST_DECISIONS", 1500)
    settings = load_settings(config=files / "tiny.toml", test_share=0.2, agent={"shrink": False})
    bars = simulate_basket(3, years=0.5)[:2]
    histories = [History(symbol=f"SIMULATED{n}", bars=one) for n, one in enumerate(bars)]
    found = scoring.score(*FirstFold.of(set_up(read_basket(histories, settings), settings)))
    assert min(found.block_squares) > 0
    t, years = sum(found.block_sums) / np.sqrt(sum(found.block_squares)), 1500 / 2 / (260 * 24)
    assert found.validation_sharpe == pytest.approx(t / np.sqrt(years), rel=0.08)


@pytest.fixture
def start(tmp_path):
    """Start a dask command in a working folder of its own."""
    with ExitStack() as stack:

        def process(name, *arguments):
            (tmp_path / name).mkdir()
            started = subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK_ONLY],
                cwd=tmp_path / name,
                env=os.environ | BLAS_THREADS,
            )
            stack.enter_context(started)
            stack.callback(started.kill)
            return started

        yield process


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def test_a_cluster_that_loses_a_worker_gives_the_trials_of_a_local_sweep(
    local, files, start, tmp_path
):
    about = tmp_path / "scheduler.json"
    start("scheduler", "scheduler", "--port", "0", "--scheduler-file", about)
    wait_for(lambda: about.exists() and about.read_bytes().endswith(b"}"))
    address = json.loads(about.read_bytes())["address"]
    workers = {
        name: start(name, "worker", address, "--name", name, "--nthreads", "2", "--no-nanny")
        for name in ("first", "second")
    }
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        names = client.run(lambda dask_worker: dask_worker.name)

        def kill_a_busy_worker_midway(stage, done=0, total=None):
            if stage.startswith("The winner"):
                raise Searched
            if done >= BATCH and len(workers) == 2:
                busy = wait_for(lambda: [w for w, tasks in client.processing().items() if tasks])
                workers.pop(names[busy[0]]).kill()

        with pytest.raises(Searched):
            step.sweep(
                files / "EURUSD_H1.csv",
                tmp_path / "out",
                load_settings(config=files / "tiny.toml"),
                trials=TRIALS,
                batch=BATCH,
                space=files / "space.toml",
                scheduler=address,
                progress=kill_a_busy_worker_midway,
            )
        assert len(client.nthreads()) == 1
    assert (tmp_path / "out/trials.csv").read_bytes() == (files / "local/trials.csv").read_bytes()


def test_a_basket_trained_on_workers_is_the_one_trained_here(files, tmp_path):
    bars = simulate_basket(symbols=2, years=0.6)
    basket = [History(symbol=f"SIMULATED{n}", bars=one) for n, one in enumerate(bars)]
    settings = load_settings(config=files / "tiny.toml", agent={"shrink": False})
    with local_cluster(1) as address, executor_at(address, silent) as executor:
        there = train(basket, tmp_path / "there", settings, executor=executor).summary
        with Client(address, set_as_default=False) as client:
            assert all(client.run(lambda: "sacmt5.agent.symbol_set" in sys.modules).values())
    here = train(basket, tmp_path / "here", settings).summary
    assert here.test.trades
    assert (there.models_sha256, there.test) == (here.models_sha256, here.test)


def test_a_scheduler_that_is_not_there_is_named(history, tmp_path):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(UserError, match=f"No Dask scheduler could be used at {address}"):
            step.sweep(history, tmp_path, trials=2, scheduler=address)
