"""A run and a journal that release 0.1.0 wrote, on simulated bars, and that release's own EAs."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.expert import expert_path
from sacmt5.history.load import load_history
from sacmt5.steps.export import export_run
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import CONFIG, POSITIONS, TREE, open_run
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.mql5.test_watch import Account
from tests.mql5.tester import build, run_expert

FORMAT1 = Path(__file__).parents[1] / "format1"
RUN, BARS, JOURNAL = FORMAT1 / "run", FORMAT1 / "EURUSD_H1.csv", FORMAT1 / "journal.csv"
NAME = "EURUSD_a2fa2907"


def test_the_run_opens():
    run = open_run(RUN)
    assert (run.summary.name, run.summary.test.trades) == (NAME, 1171)
    assert run.models().sha256() == run.summary.models_sha256


def test_without_its_tree_it_exports_again_and_holds_the_same_positions(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run", ignore=shutil.ignore_patterns(TREE))
    summary, tested = export_run(folder).summary, pd.read_csv(RUN / POSITIONS, parse_dates=["time"])
    result = run_expert(
        build(folder / TREE, expert_path(NAME)),
        load_history(BARS).bars.to_frame().reset_index(),
        contract=summary.contract,
        start=tested["time"][0],
        common_files=tmp_path / "Common",
    )
    np.testing.assert_allclose(result.bars["lots"], tested["position"] * 0.1, atol=1e-9)
    assert reconcile(folder, JOURNAL).agreeing_bars == 60


def test_its_config_still_trains(tmp_path):
    again = train(BARS, tmp_path, load_settings(config=RUN / CONFIG)).summary
    assert again.rules == open_run(RUN).summary.rules
    assert again.test.trades > 100


def test_its_journal_still_reconciles():
    found = reconcile(RUN, JOURNAL)
    assert (found.bars, found.agreeing_bars, found.tested_bars) == (60, 60, 60)


def test_a_new_ea_goes_on_with_the_old_ones_journal(tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run", ignore=shutil.ignore_patterns(TREE))
    export_run(folder)
    account = Account(open_run(RUN), tmp_path).start().play(5)
    account.built = build(folder / TREE, expert_path(NAME))
    found = reconcile(folder, account.start().play(6).journal)
    assert found.bars == found.agreeing_bars == 11


def start_old(desk, kind="target", **inputs):
    return desk.start(built=build(RUN / TREE, expert_path(NAME, kind)), old_card=False, **inputs)


def test_a_new_ea_takes_over_the_old_ones_position(desk, kind, hedging):
    desk.broker.hedging = hedging
    old = start_old(desk, kind)
    desk.bar(1)
    old.remove()
    desk.start(kind)
    assert [desk.bar(1), len(desk.broker.requests), desk.bar(0)] == [0.1, 1, 0]


def test_a_seed_draws_the_noise_that_it_did(desk):
    start_old(desk, Deployment="old", Sample=True, Seed=5)
    desk.start(Sample=True, Seed=5)
    desk.bar(0)
    old, new = (row[-3:].tolist() for row in desk.rows)
    assert old == new != [0, 0, 0]


def test_a_new_ea_counts_the_old_ones_loss_toward_the_day(desk):
    old = start_old(desk, MaxLots=1)
    desk.bar(1)
    desk.tick(bid=1.097)
    old.remove()
    desk.start(MaxLots=1)
    assert [desk.bar(1), desk.tick(bid=1.09501), desk.tick(bid=1.0949)] == [1, 1, 0]


def test_a_new_ea_counts_drawdown_from_the_old_ones_peak(desk):
    inputs = {"MaxLots": 1, "DailyLossPercent": 0, "StopLossPercent": 0}
    old = start_old(desk, **inputs)
    desk.bar(1)
    desk.bar(1, bid=1.12)
    desk.tick(bid=1.1)
    old.remove()
    desk.start(**inputs)
    assert [desk.bar(1), desk.tick(bid=1.09601), desk.tick(bid=1.096)] == [1, 1, 0]


@pytest.mark.parametrize(
    ("inputs", "next_day"),
    [
        ({"DailyLossPercent": 5}, 1),
        ({"DailyLossPercent": 0, "MaxDrawdownPercent": 5}, 0),
        ({"DailyLossPercent": 0, "StopLossPercent": 0.5, "StopPauseHours": 5}, 1),
    ],
    ids=["daily", "drawdown", "stop"],
)
def test_a_new_ea_keeps_the_old_ones_halt(desk, inputs, next_day):
    old = start_old(desk, MaxLots=1, **inputs)
    desk.bar(1)
    assert desk.tick(bid=1.094) == 0
    old.remove()
    desk.start(MaxLots=1, **inputs)
    assert [desk.bar(1), desk.bar(1, at="2024-01-17 10:00")] == [0, next_day]
