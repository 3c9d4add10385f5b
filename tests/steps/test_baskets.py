"""One policy, one account and one verdict for several symbols."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.history.load import History, write_bars
from sacmt5.history.timeframes import D1
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.simulated import simulate_bars
from sacmt5.runs.basket import read_basket
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.retrain import retrain
from sacmt5.steps.settings import DEFAULTS, load_settings
from sacmt5.steps.train import train
from tests.markets import changed_from, experiment_of

QUICK = load_settings("quick", rules={"deposit": 200_000}, to_date="2017-03-31")
YEN = {"first_price": 120, "digits": 3}
BARS = {
    "EURUSD": simulate_bars(years=2.5, seed=1).bars,
    "GBPUSD": simulate_bars(years=2.5, seed=2, first_price=1.4).bars,
    "USDJPY": simulate_bars(years=2.5, seed=3, **YEN).bars[7200:],
}


def histories(**changed):
    return [History(symbol=symbol, bars=bars) for symbol, bars in (BARS | changed).items()]


def lots_of(run):
    positions = pd.read_csv(run.folder / "positions.csv", parse_dates=["time"])
    return positions.pivot(index="time", columns="symbol", values="lots").fillna(0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("basket")
    for symbol, bars in BARS.items():
        write_bars(bars, folder / f"{symbol}_H1.csv")
    (folder / "notes.txt").write_text("From my broker")
    return folder


@pytest.fixture(scope="module")
def run(folder, tmp_path_factory):
    return train(folder, tmp_path_factory.mktemp("run"), QUICK)


def test_the_account_gets_one_verdict_at_the_risk_asked_for(run):
    summary, symbols = run.summary, run.summary.symbols
    assert summary.significance.low > 1
    assert summary.test.volatility == pytest.approx(0.05, rel=0.2)
    assert sum(one.test.net_money for one in symbols) == pytest.approx(summary.test.net_money)
    assert run.books()["net"].sum() == pytest.approx(summary.test.net_money, abs=0.01)
    assert sum(one.share.risk for one in symbols) == pytest.approx(1)
    assert [one.rate_path for one in symbols] == [(), (), ((2, -1),)]
    assert "notes.txt" in summary.notes[0]


def test_the_wizard_ea_is_no_riskier_than_was_asked_for(run):
    wizard = run.summary.stress["direction_only"]
    assert 0.03 < wizard.net_return / run.summary.test.years / wizard.sharpe < 0.06


def test_a_late_symbol_joins_at_the_first_fold_after_its_start(run):
    first, second, _ = (fold.first_day for fold in run.summary.folds)
    assert [one.first_day for one in run.summary.symbols] == [first, first, second]
    lots = lots_of(run)["USDJPY"]
    assert lots[lots != 0].index[0].date() == second


def test_evaluate_repeats_the_run_in_any_order_and_a_part_keeps_its_size(run, folder, tmp_path):
    files = sorted(folder.glob("*.csv"), reverse=True)
    whole, part = (
        lots_of(evaluate(run.folder, bars, tmp_path / name, to_date=QUICK.to_date))
        for name, bars in (("whole", files), ("part", files[1]))
    )
    lots = lots_of(run)
    pd.testing.assert_frame_equal(whole.loc[lots.index], lots)
    pd.testing.assert_series_equal(part["GBPUSD"].loc[lots.index], lots["GBPUSD"])
    assert not whole.drop(lots.index).any(axis=None)


def test_no_symbols_future_changes_anothers_past(run, tmp_path):
    change = run.summary.folds[1].first_day
    bar = np.searchsorted(BARS["GBPUSD"].time, np.datetime64(change)) - 240
    other = train(histories(GBPUSD=changed_from(BARS["GBPUSD"], bar, 1.2)), tmp_path, QUICK)
    same = (lots_of(other) == lots_of(run)).all(axis=1)
    assert same[: BARS["GBPUSD"].time[bar]].all()
    assert (lots_of(other) != lots_of(run))["EURUSD"][str(change) :].any()


def test_retraining_changes_no_position_or_size(run, folder, tmp_path):
    newer = retrain(run.folder, folder, tmp_path / "newer")
    assert [one.sizes[:-1] for one in newer.summary.symbols] == [
        one.sizes for one in run.summary.symbols
    ]
    pd.testing.assert_frame_equal(lots_of(newer).loc[lots_of(run).index], lots_of(run))
    with pytest.raises(UserError, match="also trades GBPUSD, USDJPY"):
        retrain(run.folder, folder / "EURUSD_H1.csv", tmp_path / "part")


@pytest.mark.parametrize(
    ("rules", "advice"),
    [
        ({"deposit": 1000}, "a deposit of"),
        ({"deposit": 50}, "a deposit of"),
        ({"max_lots": 0.01}, "--max-lots 0.1"),
    ],
)
def test_a_size_too_coarse_for_the_policy_loses_the_verdict(run, folder, tmp_path, rules, advice):
    summary = evaluate(run.folder, folder, tmp_path / "small", rules=rules).summary
    assert (summary.verdict, "coarse" in summary.objections) == ("inconclusive", True)
    assert advice in " ".join(summary.reasons)


def test_a_rule_is_sized_to_the_risk_too_even_if_it_was_tested_in_lots(folder, tmp_path):
    settings = QUICK.changed(policy="-0.5 * sign(move(close, 8))", rules={"max_lots": 1})
    run = train(histories(), tmp_path / "lots", settings)
    summary = evaluate(run.folder, folder, tmp_path / "risk", rules={"risk_percent": 8}).summary
    assert summary.test.volatility == pytest.approx(0.08, rel=0.15)


def test_a_users_feature_is_scaled_on_each_symbol():
    settings = DEFAULTS.changed(features={"stretch": "close - sma(close, 20)"})
    experiment = experiment_of(histories(), settings)
    for market, test in zip(experiment.markets, experiment.tests, strict=True):
        seen = feature_history(market, usual_volatility(market, test.start))
        assert seen.values[market.first_bar : test.start, -1].std() == pytest.approx(1, abs=0.1)


def test_one_symbol_can_have_its_own_costs():
    settings = DEFAULTS.changed(
        costs={"spread_bp": 1}, symbols={"GBPUSD": {"costs": {"spread_points": 30}}}
    )
    costs = [
        (one.costs.spread_bp, one.costs.spread_points)
        for one in experiment_of(histories(), settings).markets
    ]
    assert costs == [(1, None), (None, 30), (1, None)]
    with pytest.raises(UserError, match=r"symbols\.GBPUSF"):
        experiment_of(histories(), DEFAULTS.changed(symbols={"GBPUSF": {"clock": "UTC"}}))


@pytest.mark.parametrize("bars", [-100, -2000])
def test_a_symbol_that_could_not_be_tested_is_left_out_and_named(bars):
    experiment = experiment_of(histories(USDJPY=BARS["USDJPY"][bars:]))
    assert len(experiment.markets) == 2
    assert any(note.startswith("USDJPY: Too few") for note in experiment.notes)


def test_a_long_daily_file_outlasts_a_short_hourly_one_and_a_stale_one_is_named():
    days = History(symbol="EURUSD", bars=simulate_bars(years=5).bars).at(D1).days
    daily = [History(symbol="EURUSD", bars=days), History(symbol="NZDUSD", bars=days[:-40])]
    experiment = experiment_of([*daily, History(symbol="GBPUSD", bars=BARS["GBPUSD"][:6000])])
    assert [one.contract.symbol for one in experiment.markets] == ["EURUSD", "NZDUSD"]
    assert experiment.notes[-1].startswith("NZDUSD: The bars end")


def test_a_basket_may_read_one_of_its_own_symbols():
    euro, pound, _ = histories()
    assert experiment_of([euro, pound], others=[euro]).markets[1].inputs.others == ("EURUSD",)


@pytest.mark.parametrize(
    ("more", "settings", "cause"),
    [
        ([replace(histories()[0], symbol="EURUSD.m")], {}, "the same market"),
        ([], {"symbol": "EURUSD"}, "this is a basket"),
        ([], {"policy": "mine.onnx"}, "can't trade a basket"),
        ([], {"symbols": {"USDJPY": {"contract": {"account_currency": "EUR"}}}}, "on one in EUR"),
        (histories() * 16, {}, "1 to 50 symbols"),
    ],
)
def test_what_no_one_ea_could_trade_is_refused(more, settings, cause):
    with pytest.raises(UserError, match=cause):
        experiment_of(histories() + more, DEFAULTS.changed(**settings))


def test_a_folder_with_two_files_of_one_symbol_says_what_to_do(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    shutil.copy(copy / "EURUSD_H1.csv", copy / "EURUSD_M15.csv")
    with pytest.raises(UserError, match="a folder of its own"):
        read_basket(copy, DEFAULTS)
