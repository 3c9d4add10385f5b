import re
from dataclasses import replace

import numpy as np
import pytest

from sacmt5.evidence.fading import fade
from sacmt5.evidence.judge import judge
from sacmt5.evidence.verdict import significance
from sacmt5.history.load import load_history, write_bars
from sacmt5.market.costs import Costs
from sacmt5.market.policies import replay
from sacmt5.market.simulated import no_signal, simulate_bars
from tests.evidence.backtests import (
    FREE,
    backtest_of,
    informed_steps,
    judged,
    market_on,
    simulation,
    with_trend,
)

BARS = simulation().bars
RANDOM_SIDES = np.random.default_rng(0).choice([-10, 10], len(BARS))


def test_a_real_edge_is_found_and_stressed():
    judgement, text = judged(informed_steps(), members=[replay(informed_steps()), lambda *_: 0])
    assert (judgement.verdict, len(judgement.warnings)) == ("edge", 1)
    assert "hardly ever give a Sharpe ratio over 3" in judgement.warnings[0]
    # 1.96 / sqrt(1.5 years)
    assert "could have been shown is about 1.6" in text
    test, stress = judgement.test, judgement.stress
    assert test.sharpe > stress["costs_x1.5"].sharpe > stress["costs_x2"].sharpe
    assert test.sharpe > stress["one_bar_late"].sharpe
    assert sum(year.net_return for year in judgement.by_year.values()) == pytest.approx(
        test.net_return
    )
    assert [member.sharpe for member in judgement.by_member] == [test.sharpe, 0]


@pytest.mark.parametrize("afterwards", [np.roll(informed_steps(6), 500), 0], ids=["blind", "flat"])
def test_an_edge_that_has_died_is_no_edge_and_the_month_is_named(afterwards):
    bars = simulation(6).bars
    targets = np.where(bars.time < np.datetime64("2020-01-15"), informed_steps(6), afterwards)
    judgement, text = judged(targets, market_on(bars))
    assert judgement.significance.deflated_low > 0
    assert (judgement.verdict, judgement.objections) == ("inconclusive", ("faded",))
    assert re.search("faded in about (December 2019|January 2020|February 2020)", text)


@pytest.mark.parametrize(
    ("sharpes", "least", "most"), [((2, 2), 0, 4), ((6, 4), 0, 4), ((3, -0.5), 95, 100)]
)
def test_a_fade_is_seen_where_the_edge_ends_and_not_where_it_only_weakens(sharpes, least, most):
    days = np.random.default_rng(0).normal(np.repeat(sharpes, 1040) / 260**0.5, 1, (100, 2080))
    assert least <= sum(fade(daily) is not None for daily in days) <= most


def test_a_flat_policy_has_no_edge_and_says_nothing_about_the_market():
    judgement, text = judged(0)
    assert (judgement.verdict, judgement.test.trades, judgement.test.sharpe) == ("no-edge", 0, 0)
    assert "does not show that the market has no edge" in text
    assert "could have been shown" in text


def test_paying_the_spread_at_random_rules_out_a_useful_edge():
    judgement, text = judged(RANDOM_SIDES)
    assert judgement.verdict == "no-edge"
    assert "rules out a useful edge" in text


def test_a_profit_that_luck_explains_is_inconclusive():
    market = market_on(BARS, FREE)
    results = [judged(side * RANDOM_SIDES, market) for side in (1, -1)]
    judgement, text = max(results, key=lambda result: result[0].test.net_return)
    assert judgement.verdict == "inconclusive"
    assert "by luck" in text
    assert "less than any broker's" in text


@pytest.mark.parametrize(("side", "name"), [(1, "buy-and-hold"), (-1, "sell-and-hold")])
@pytest.mark.parametrize("sizes", [10, 7 + RANDOM_SIDES // 10], ids=["constant", "restless"])
def test_riding_a_trend_is_named_and_is_no_edge_of_the_policys(side, name, sizes):
    judgement, text = judged(side * sizes, market_on(with_trend(BARS, side * 6e-5)))
    assert judgement.significance.deflated_low > 0
    assert judgement.verdict == "inconclusive"
    assert f"{name} in disguise" in text


def test_a_long_only_policy_with_real_timing_is_an_edge():
    assert judged(informed_steps().clip(min=0) + 1)[0].verdict == "edge"


@pytest.mark.parametrize("side", [1, -1], ids=["all won", "all lost"])
def test_a_few_trades_neither_show_an_edge_nor_rule_one_out(side):
    foresight = 10 * np.sign(BARS.close - BARS.open) * (np.arange(len(BARS)) % 720 == 12)
    judgement, text = judged(side * foresight)
    assert judgement.significance.low * judgement.significance.high > 0
    assert judgement.verdict == "inconclusive"
    assert "hardly trades" in text


def test_a_profit_from_swap_is_not_an_edge():
    paid = Costs(swap_long_points_per_night=400, swap_short_points_per_night=400)
    judgement, text = judged(RANDOM_SIDES, market_on(BARS, paid))
    assert judgement.significance.deflated_low > 0
    assert judgement.verdict == "inconclusive"
    assert "swap received" in text


@pytest.mark.parametrize(("named", "verdict"), [("NY+7", "edge"), ("UTC", "inconclusive")])
def test_no_edge_is_claimed_on_a_clock_that_the_weekends_contradict(tmp_path, named, verdict):
    write_bars(BARS, tmp_path / "EURUSD.csv")
    clock = load_history(tmp_path / "EURUSD.csv", clock=named).clock
    judgement, text = judged(informed_steps(), replace(market_on(BARS), clock=clock))
    assert judgement.verdict == verdict
    assert ("don't fit the clock UTC" in text) == (named == "UTC")


def test_a_profit_that_higher_costs_would_take_is_not_an_edge():
    foresight = 10 * np.sign(BARS.close - BARS.open)
    market = market_on(BARS, Costs(commission_per_lot_per_side=55))
    judgement, text = judged(foresight, market)
    assert judgement.significance.timing_low > 0
    assert judgement.verdict == "inconclusive"
    assert "gone at 1.5 times the costs" in text


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"tries": 100_000}, "Allowing for 100,000 tries"),
        ({"seen_bars": 1200}, "learned from 1,200 of these bars"),
        ({"market": market_on(BARS, rollover_guard=False)}, "rollover guard was off"),
        ({"test": range(960, 1200)}, "has 10 trading days"),
        ({"test": range(970, 971)}, "has 1 trading day,"),
    ],
)
def test_a_fine_result_from_an_unfair_test_is_not_an_edge(changes, reason):
    judgement, text = judged(informed_steps(), **changes)
    assert judgement.verdict == "inconclusive"
    assert reason in text


def test_a_size_that_would_ruin_the_account_is_a_warning():
    _, text = judged(RANDOM_SIDES, market_on(BARS, deposit=300))
    assert "would have been wiped out on 2016-" in text
    assert "20% drawdown limit would have halted it" in text


def test_a_profit_that_the_wizard_ea_would_not_make_is_a_warning():
    right_side = np.sign(BARS.close - BARS.open)
    sized_by_foresight = right_side * np.where(np.arange(len(BARS)) % 4, -1, 10)
    judgement, text = judged(sized_by_foresight)
    assert judgement.stress["direction_only"].net_return < 0 < judgement.test.net_return
    assert "The wizard EA" in text


def test_the_slow_policy_is_asked_once_for_each_bar():
    asked, steps = [], replay(informed_steps())
    backtest = backtest_of(
        0,
        market_on(BARS, stop_loss_percent=0),
        learn=range(0),
        policy=lambda bar, held: asked.append(bar) or steps(bar, held),
    )
    judge(backtest)
    assert asked == [bar for bar in backtest.test if not backtest.market.frozen[bar]]


@pytest.mark.parametrize(
    ("true_sharpe", "least", "most"), [(0, 0, 0.05), (1, 0.33, 0.55), (2, 0.9, 1)]
)
def test_the_interval_rarely_finds_a_false_edge_and_often_a_true_one(true_sharpe, least, most):
    noise = np.random.default_rng(0).standard_t(5, (100, 860)) * np.sqrt(3 / 5)
    found = [
        significance(daily, daily, days_a_year=260, tries=1).deflated_low > 0
        for daily in noise + true_sharpe / np.sqrt(260)
    ]
    assert least <= np.mean(found) <= most


def test_a_basket_does_not_dilute_a_file_that_gives_later_prices_away():
    markets = [market_on(simulate_bars(no_signal, years=2, seed=seed).bars) for seed in range(8)]
    told = np.sign(np.convolve(markets[0].moves, np.ones(12))[11:])
    guesses = np.sign(np.sin(np.arange(len(told)) / 50 + np.arange(7)[:, None]))
    tests = (
        backtest_of(10 * side, one, range(0))
        for side, one in zip([told, *guesses], markets, strict=True)
    )
    judgement = judge(*tests).judgement
    assert 0 < judgement.significance.low < 8
    assert (judgement.verdict, judgement.objections) == ("inconclusive", ("incredible",))
