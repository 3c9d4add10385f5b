"""The sweep's own logic, on a cluster inside this process, with stand-ins for the training."""

import json
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from distributed import KilledWorker, LocalCluster
from distributed.protocol.pickle import dumps
from filelock import FileLock
from lxml import html

from sacmt5.errors import UserError
from sacmt5.evidence.ledger import count_try
from sacmt5.history.load import write_bars
from sacmt5.runs.basket import read_basket
from sacmt5.runs.experiment import set_up
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import Settings, load_settings
from sacmt5.sweep import cluster, scoring, worker
from sacmt5.sweep import run as step
from sacmt5.sweep.trial import Score, Trial


class Stopped(Exception):
    pass


def stop_after(trials):
    def progress(stage, done=0, total=None):
        if stage == "Running trials" and done >= trials:
            raise Stopped

    return progress


@pytest.fixture
def scheduler(monkeypatch):
    monkeypatch.setattr(worker, "TENSORFLOW_THREADS", {})
    for name in worker.BLAS_THREADS:
        monkeypatch.setenv(name, "1")
    with LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        host="127.0.0.1",
        protocol="tcp",
    ) as started:
        yield started


@pytest.fixture
def scored(monkeypatch):
    """The markets that trials were given. A gamma above 0.975 fails."""
    markets = []

    def score(given, first_day, settings):
        markets.extend(given)
        if (gamma := settings.sac.gamma) > 0.975:
            raise FloatingPointError("too\nfar <b>")
        sums = np.random.default_rng(round(gamma * 1e4)).normal(size=4).tolist()
        return Score(validation_sharpe=gamma, block_sums=sums, block_squares=[1] * 4)

    monkeypatch.setattr(scoring, "score", score)
    return markets


@pytest.fixture
def trained(monkeypatch, trained_run):
    """Each winner's symbols, its settings, and the tries that the ledger gives it."""
    calls = []

    def train(histories, out, settings, *, tries, search, **_):
        run = set_up(read_basket(histories, settings), settings)
        counted = count_try(run.markets, run.tests, str(out), tries, search=search)
        calls.append((" ".join(one.symbol for one in histories), settings, counted))
        out.mkdir()
        (out / "summary.json").write_text(trained_run.summary.model_dump_json(), "utf-8")
        return open_run(out)

    monkeypatch.setattr(step, "train", train)
    return calls


@pytest.fixture
def run(scheduler, scored, trained, history, tmp_path):
    def sweep(bars=history, out="out", **changes):
        given = {"trials": 14, "batch": 4, "scheduler": scheduler.scheduler_address} | changes
        return step.sweep(bars, tmp_path / out, **given)

    return sweep


def table(result):
    return pd.read_csv(result.folder / "trials.csv")


def test_each_symbols_best_trial_is_tested_once_and_counts_the_whole_search(run, trained, history):
    rows = table(run([history, replace(history, symbol="GBPUSD")]))
    assert rows.groupby("symbol").trial.apply(list).tolist() == [list(range(1, 15))] * 2
    top = rows.groupby("symbol").validation_sharpe.max()
    assert [(symbol, settings.sac.gamma, tries) for symbol, settings, tries in trained] == [
        ("EURUSD", top["EURUSD"], 28),
        ("GBPUSD", top["GBPUSD"], 28),
    ]
    run(out="later", trials=2)
    assert trained[-1][-1] == 28 + 2


def test_a_basket_has_one_winner_and_its_trials_see_no_test_bar(run, scored, trained, history):
    late = replace(history, symbol="AUDUSD", bars=history.bars[1900:])
    settings = Settings(walk_forward=3, test_share=0.5)
    symbols = [late, history, replace(history, symbol="GBPUSD")]
    result = run(symbols, settings=settings, basket=True, trials=4)
    ((name, _, tries),) = trained
    assert (name, tries) == ("AUDUSD EURUSD GBPUSD", 4)
    assert result.findings[0].run.folder.name.startswith("BASKET_")
    given = {one.contract.symbol: (one.inputs.symbol_index, len(one.sizes)) for one in scored}
    assert given == {"EURUSD": (0, 1), "GBPUSD": (1, 1)}
    assert max(len(market.bars) for market in scored) <= len(history.bars) // 2


def test_a_folder_of_symbols_is_a_basket_and_each_keeps_its_own_costs(
    run, scored, trained, history, tmp_path
):
    (majors := tmp_path / "majors").mkdir()
    for symbol in ("AUDUSD", "GBPUSD"):
        write_bars(history.bars, majors / f"{symbol}_H1.csv")
    settings = Settings(symbols={"GBPUSD": {"costs": {"spread_points": 33}}})
    result = run([majors, history], settings=settings, trials=2)
    assert [finding.symbol for finding in result.findings] == ["majors", "EURUSD"]
    assert [(name, tries) for name, _, tries in trained] == [("AUDUSD GBPUSD", 4), ("EURUSD", 4)]
    spreads = {one.contract.symbol: one.costs.spread_points for one in scored}
    assert spreads == {"AUDUSD": None, "GBPUSD": 33, "EURUSD": None}


def test_workers_get_the_learning_bars_alone_and_once(run, scored, history, scheduler):
    run()
    (market,) = set(scored)
    assert 0 <= len(history.bars) * 2 // 3 - len(market.bars) < 24  # To the start of a day.
    assert market.bars.sha256() == history.bars[: len(market.bars)].sha256()
    assert not any("sacmt5" in name for name in scheduler.workers[0].plugins)


def test_another_symbol_reaches_the_trials_without_its_test_bars(run, scored, trained, history):
    run(others=[replace(history, symbol="GBPUSD")], trials=4)
    (market,) = set(scored)
    assert market.other_bars["GBPUSD", "H1"].time[-1] == market.bars.time[-2]
    assert market.rows.is_warm[-1]
    with pytest.raises(UserError, match="other symbols or bars"):
        run(trials=4)


def test_nothing_of_the_test_bars_is_in_what_is_sent(history):
    experiment = set_up(read_basket(history, Settings()), Settings())
    sent, start = dumps(worker.LearningBars.of({"EURUSD": experiment})), experiment.tests[0].start
    assert history.bars.high[start - 4 : start].tobytes() in sent
    assert history.bars.high[start : start + 4].tobytes() not in sent


def test_a_stopped_sweep_goes_on_to_the_same_trials(run, trained, tmp_path):
    whole = table(run(out="whole"))
    with pytest.raises(Stopped):
        run(progress=stop_after(5))
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "out").glob("trial-results/*")}
    assert 5 <= len(kept) < 14 and len(trained) == 1
    damaged = min(kept)
    damaged.write_text("{", "utf-8")
    pd.testing.assert_frame_equal(table(run()), whole)
    assert [path for path, time in kept.items() if path.stat().st_mtime_ns != time] == [damaged]


def test_a_finished_sweep_needs_no_cluster_and_never_opens_the_test_again(run, scored, trained):
    first = run()
    assert run(scheduler="inproc://gone/0/0") == first
    assert (len(scored), len(trained)) == (14, 1)


def test_a_sweep_can_grow_until_its_test_is_opened(run, trained):
    with pytest.raises(Stopped):
        run(trials=6, progress=stop_after(6))
    with pytest.raises(UserError, match="started with --trials 6"):
        run(trials=5)
    pd.testing.assert_frame_equal(table(run()), table(run(out="whole")))
    with pytest.raises(UserError, match="has opened the test after 14 trials"):
        run(trials=15)


def test_a_resume_with_anything_else_is_refused(run, history):
    folder = run(trials=1).folder
    plan = (folder / "sweep.json").read_bytes()
    for message, changes in {
        "other symbols or bars": {"bars": replace(history, bars=history.bars[1:])},
        "another seed": {"settings": Settings(seed=1)},
        "another space": {"space": {"sac": {"gamma": [0.5]}}},
        "another --batch": {"batch": 5},
    }.items():
        with pytest.raises(UserError, match=message):
            run(trials=1, **changes)
    assert (folder / "sweep.json").read_bytes() == plan


def test_a_folder_in_use_is_left_alone(run, tmp_path):
    with FileLock(tmp_path / "out" / ".lock"), pytest.raises(UserError, match="Another sweep"):
        run()
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "trials.csv").write_text("mine", "utf-8")
    with pytest.raises(UserError, match="is not a sweep"):
        run(out="mine")
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["trials.csv"]


def test_a_trial_that_fails_is_recorded_and_still_counts(run, trained):
    rows = table(run(space={"sac": {"gamma": [0.9, 0.99]}}))
    failed = rows[rows["sac.gamma"] == 0.99]
    assert set(failed.state) == {"failed"} and failed.validation_sharpe.isna().all()
    assert set(failed.error) == {"FloatingPointError: too far <b>"}
    assert [(settings.sac.gamma, tries) for _, settings, tries in trained] == [(0.9, 14)]


def test_when_every_trial_fails_nothing_is_tested(run, trained):
    with pytest.raises(UserError, match=r"Every trial failed.*too far"):
        run(space={"sac": {"gamma": [0.99]}})
    assert not trained


def test_a_trial_that_kills_its_workers_is_a_failure():
    class Killer:
        def result(self):
            raise KilledWorker("task", None, 3)

    found = cluster._outcome(Killer(), Trial(symbol="X", number=1, values={}))
    assert found.score is None and "died" in found.error


def test_a_lost_scheduler_stops_the_sweep_and_fails_no_trial(run, scheduler, tmp_path):
    def close_the_cluster(stage, done=0, total=None):
        if done:
            scheduler.close()

    with pytest.raises(UserError, match="run the same command again"):
        run(progress=close_the_cluster, space={"sac": {"gamma": {"low": 0.5, "high": 0.9}}})
    assert set(pd.read_csv(tmp_path / "out" / "trials.csv").state) == {"complete"}


def test_an_unfit_worker_stops_the_sweep_and_fails_no_trial(run, monkeypatch, tmp_path):
    with pytest.raises(UserError, match=r"has sacmt5 .*, and this machine has 0\.0"):
        worker.require_fit("address", worker.versions() | {"sacmt5": "0.0"})
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "4")
    with pytest.raises(UserError, match="not held to one thread"):
        run()
    assert not (tmp_path / "out" / "trial-results").exists()


def test_the_report_sets_symbols_side_by_side_and_keeps_their_names_as_text(run, history):
    symbols = ["EURUSD", "</script><img src=x>"]
    space = {"sac": {"gamma": {"low": 0.5, "high": 0.99}, "hidden_units": [[8], [9]]}}
    result = run([replace(history, symbol=symbol) for symbol in symbols], space=space)
    page = html.fromstring((result.folder / "report.html").read_bytes())
    links = page.xpath("//*[@id='symbols']//a")
    assert [link.text for link in links] == symbols
    assert all((result.folder / link.get("href")).parent.is_dir() for link in links)
    assert not page.xpath("//img")
    for finding, row in zip(
        result.findings, page.xpath("//*[@id='overfitting']//tr[td]"), strict=True
    ):
        assert row[1].text == f"{finding.overfitting.probability:.0%}"
    gamma = page.xpath("//*[@id='settings']//tr[td]")[0]
    assert gamma[1].text == f"{result.findings[0].importance['sac.gamma']:.0%}"
    chart = json.loads(page.xpath("//figure//script")[0].text)
    assert chart["traces"][0]["y"] == result.findings[0].sharpes


@pytest.mark.parametrize(
    ("copies", "changes", "message"),
    [
        (1, {"trials": 0}, "--trials is 0"),
        (1, {"workers": 2, "scheduler": "inproc://gone/0/0"}, "--workers sizes a local"),
        (1, {"settings": load_settings("article")}, "no held-out blocks"),
        (1, {"settings": Settings(to_date="2015-02-01")}, "The dates asked for"),
        (2, {"settings": Settings(to_date="2015-02-01")}, "EURUSD: The dates asked for"),
        (1, {"settings": Settings(symbols={"GBPUSD": {}})}, "the bars are EURUSD"),
        (1, {"space": "absent.toml"}, "no settings file"),
        (0, {}, "needs bars"),
        (2, {}, "each symbol once"),
        (2, {"settings": Settings(symbol="X")}, "can't name 2 histories"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(history, tmp_path, copies, changes, message):
    with pytest.raises(UserError, match=message):
        step.sweep([history] * copies, tmp_path / "out", **{"trials": 2} | changes)
    assert not (tmp_path / "out").exists()


def test_without_the_extra_the_message_says_how_to_install_it(history, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(UserError, match=r"needs optuna.*pip install"):
        step.sweep(history, tmp_path, trials=2)
