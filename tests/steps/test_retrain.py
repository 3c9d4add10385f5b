"""`retrain` adds a fold on newer bars, and changes nothing before it."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.history.load import History, write_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.retrain import retrain
from sacmt5.steps.run_folder import open_run
from tests.command import sacmt5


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
    assert f"From {last.first_day} the EA holds" in done.stdout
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
