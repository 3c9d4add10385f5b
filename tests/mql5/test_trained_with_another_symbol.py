"""One run with features of a second symbol, through the commands and into both EAs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.history.load import load_history, write_bars
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.retrain import retrain
from sacmt5.steps.run_folder import POSITIONS, open_run
from tests.history.files import PRICES
from tests.mql5.test_trained_parity import Case

OLD_BARS = 5400
CONFIG = "[agent]\nshrink = false\n[rules]\ndaily_loss_percent = 0\nmax_drawdown_percent = 0"


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def followed(bars, leader):
    """These bars, drifting after the leader's last move."""
    close = pd.Series(leader.close, leader.time).reindex(bars.time).ffill().bfill()
    drift = 0.08 * np.log(close).diff().shift().fillna(0).to_numpy()
    after = np.exp(drift.cumsum())
    open_, close = bars.open * np.r_[1, after[:-1]], bars.close * after
    high, low = (
        pick([open_, close, edge * after], axis=0)
        for pick, edge in ((np.max, bars.high), (np.min, bars.low))
    )
    return replace(bars, **dict(zip(PRICES, np.round([open_, high, low, close], 5), strict=True)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The leader rests for an hour a day, and has holidays of its own."""
    folder, leader = tmp_path_factory.mktemp("bars"), simulate_bars(years=1, seed=2).bars
    leader = leader[(leader.hour != 0) & (np.arange(len(leader)) // 24 % 37 != 22)]
    traded = followed(simulate_bars(years=1, seed=3).bars, leader)
    for symbol, bars in (("GBPUSD", traded), ("EURUSD", leader)):
        write_bars(bars[bars.time < traded.time[OLD_BARS]], folder / "old" / f"{symbol}.csv")
        write_bars(bars[bars.time >= traded.time[OLD_BARS - 500]], folder / "new" / f"{symbol}.csv")
        write_bars(bars, folder / f"{symbol}.csv")
    return folder


@pytest.fixture(scope="module")
def run(files, private_home):
    (files / "config.toml").write_text(CONFIG)
    options = ["--preset", "quick", "--config", files / "config.toml", "--walk-forward", 1]
    options += ["--with", files / "old/EURUSD.csv", "--spread", 1]
    options += ["--feature", "lead=move(EURUSD.close, 1)"]
    options += ["--feature", "cross=zscore(close / EURUSD.close, 300) + move(EURUSD.H4.close, 2)"]
    command("train", files / "old/GBPUSD.csv", "--out", files / "run", *options)
    return open_run(files / "run")


def test_both_eas_make_pythons_profit(run, files, tmp_path):
    assert {feed.name for feed in run.summary.inputs.feeds} >= {"EURUSD H1", "EURUSD H4"}
    case = Case(run, files / "old/GBPUSD.csv", (files / "old/EURUSD.csv",))
    result, _ = case.compare(tmp_path)
    found = reconcile(run.folder, result.journal)
    assert found.agreeing_bars == found.tested_bars == run.summary.tested.bars
    case.compare(tmp_path, "wizard")


def test_the_policy_does_follow_the_other_symbol(run, files):
    leader = load_history(files / "old/EURUSD.csv").bars
    last_move = pd.Series(np.log(leader.close / leader.open), leader.time + np.timedelta64(1, "h"))
    held = positions(run.folder)
    # Chance gives 0.025 on these 1,800 bars.
    assert last_move.corr(held.set_axis(pd.to_datetime(held.index))) > 0.2


def positions(folder):
    return pd.read_csv(folder / POSITIONS, index_col="time")["position"]


@pytest.mark.slow
def test_retrain_extends_both_histories_and_evaluate_agrees_with_it(run, files, tmp_path):
    newer, again = tmp_path / "newer", tmp_path / "again"
    command(
        "retrain",
        run.folder,
        files / "new/GBPUSD.csv",
        "--with",
        files / "new/EURUSD.csv",
        "--out",
        newer,
    )
    old = positions(run.folder)
    pd.testing.assert_series_equal(positions(newer)[: len(old)], old)
    command("evaluate", newer, files / "GBPUSD.csv", "--with", files / "EURUSD.csv", "--out", again)
    tested = positions(newer)
    assert len(tested) > len(old) + 500
    pd.testing.assert_series_equal(positions(again)[-len(tested) :], tested)


@pytest.mark.parametrize("step", [evaluate, retrain])
def test_they_need_the_runs_own_other_symbols(step, run, files, tmp_path):
    with pytest.raises(UserError, match="also reads EURUSD, and --with gives no other symbol"):
        step(run.folder, files / "GBPUSD.csv", tmp_path / "out")


def test_retrain_refuses_other_prices_under_that_name(run, files, tmp_path):
    write_bars(simulate_bars(years=1, seed=4).bars, tmp_path / "EURUSD.csv")
    with pytest.raises(UserError, match="these EURUSD prices are not the run's"):
        retrain(
            run.folder, files / "GBPUSD.csv", tmp_path / "out", others=[tmp_path / "EURUSD.csv"]
        )
