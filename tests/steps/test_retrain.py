"""`retrain` adds a fold on newer bars, and changes nothing before it."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.evidence.ledger import count_try
from sacmt5.history.clock import STANDARD, parse_clock
from sacmt5.history.load import History, write_bars
from sacmt5.runs.basket import read_basket
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.retrain import _extended, retrain
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.steps.settings import DEFAULTS
from tests.command import sacmt5
from tests.markets import market_of


def positions(run):
    return pd.read_csv(run.folder / "positions.csv", index_col="time", parse_dates=True)


@pytest.fixture(scope="module")
def newer(longer_bars):
    """The run's last 300 bars, and three months more."""
    return longer_bars[12_480 - 300 :]


def test_a_fold_is_added_and_no_earlier_position_or_count_of_tries_changes(
    trained_run, trained_bars_file, newer, tmp_path
):
    tries = evaluate(
        trained_run.folder, trained_bars_file, tmp_path / "before"
    ).summary.significance.tries
    write_bars(newer, tmp_path / "EURUSD_H1.csv")
    done = sacmt5(
        "retrain", trained_run.folder, tmp_path / "EURUSD_H1.csv", "--out", tmp_path / "run"
    )
    run, old = open_run(tmp_path / "run"), trained_run.summary
    *kept, was_last, last = run.summary.folds
    assert f"From {last.first_day} the EA aims" in done.stdout
    assert (last.first_day.isoformat(), last.learned_bars) == ("2017-04-01", 12_480 + 1560)
    assert kept[0] == old.folds[0]
    assert was_last.test.trades > 100
    assert was_last.model_copy(update={"test": None}) == old.folds[-1]
    before, after = positions(trained_run), positions(run)
    assert after[: len(before)].equals(before)
    assert len(after) == len(before) + 1560
    assert run.summary.significance.tries == tries


@pytest.mark.parametrize(
    ("spoil", "symbol", "message"),
    [
        (lambda bars: bars[:330], "EURUSD", "have 2 days after that"),
        (lambda bars: bars[295:], "EURUSD", "hardly overlap"),
        (lambda bars: bars, "XAUUSD", "these bars are XAUUSD"),
        (lambda bars: replace(bars, close=np.roll(bars.close, 1)), "EURUSD", "another clock"),
        (lambda bars: replace(bars, close=bars.close * 0.985), "EURUSD", "adjusted again"),
    ],
)
def test_bars_that_do_not_carry_on_from_the_runs_are_refused(
    trained_run, newer, tmp_path, spoil, symbol, message
):
    with pytest.raises(UserError, match=message):
        retrain(trained_run.folder, History(symbol=symbol, bars=spoil(newer)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_run_without_folds_or_without_its_bars_says_what_to_do(trained_run, newer, tmp_path):
    history = History(symbol="EURUSD", bars=newer)
    with pytest.raises(UserError, match="sacmt5 train BARS --config"):
        retrain(Path(__file__).parents[1] / "format1" / "run", history)
    copy = shutil.copytree(trained_run.folder, tmp_path / "copy")
    (copy / "bars.npz").write_bytes(b"")
    with pytest.raises(UserError, match=r"bars\.npz is missing, damaged"):
        retrain(copy, history)


def extended(run, bars, settings=DEFAULTS, clock=STANDARD, **changes):
    history = History(symbol="EURUSD", bars=bars, clock=clock)
    run = Run(run.folder, run.summary.with_terms(**changes))
    return _extended(run, read_basket(history, settings), settings).markets[0]


def test_the_clock_stays_the_runs_with_its_doubt_unless_an_era_is_added(trained_run, newer):
    doubted = STANDARD.model_copy(update={"contradicted": True})
    summary = trained_run.summary.with_terms(clock=doubted)
    assert (
        extended(Run(trained_run.folder, summary), newer, clock=parse_clock("UTC+2")).clock
        == doubted
    )
    changed = parse_clock("NY+7, UTC from 2017-02-05")
    assert extended(trained_run, newer, clock=changed).clock == changed


def test_no_unfinished_bar_or_day_is_kept(trained_run, newer):
    market = extended(trained_run, replace(newer, low=newer.low - 1e-4)[:-14])
    assert market.bars.low[12_478:12_480].tolist() == [newer.low[298], newer.low[299] - 1e-4]
    assert market.days.time[-1] == np.datetime64("2017-03-30")


def test_spreads_keep_a_point_that_was_set(trained_run, newer):
    contract = trained_run.summary.contract.model_copy(update={"point": 1e-4})
    market = extended(
        trained_run, newer, DEFAULTS.changed(contract={"point": 1e-4}), contract=contract
    )
    np.testing.assert_array_equal(market.bars.spread_points[-100:], newer.spread_points[-100:])


def test_retraining_forgets_none_of_the_older_models_looks(longer_bars, tmp_path, monkeypatch):
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path))
    market = market_of(longer_bars)
    assert count_try([market], [range(8000, 12_000)], "old") == 1
    assert count_try([market], [range(1000, 2000)], "old") == 2
    assert count_try([market], [range(8000, 13_000)], "new", 2, continues=["old"]) == 2
    assert count_try([market], [range(8000, 14_000)], "newest", 2, continues=["new"]) == 2
    assert count_try([market], [range(3000, 4000)], "newest") == 3


def test_a_run_brings_its_tries_to_another_machine(
    trained_run, trained_bars_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path / "home"))
    copy, summary = shutil.copytree(trained_run.folder, tmp_path / "run"), trained_run.summary
    swept = summary.significance.model_copy(update={"tries": 40})
    (copy / "summary.json").write_text(
        summary.model_copy(update={"significance": swept}).model_dump_json()
    )
    again = evaluate(copy, trained_bars_file, tmp_path / "again", from_date="2016-12-01")
    assert again.summary.significance.tries == 40
