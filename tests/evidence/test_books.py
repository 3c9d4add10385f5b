from datetime import datetime

import numpy as np
import pytest

from sacmt5.evidence.books import performance, with_costs
from sacmt5.evidence.judge import judge
from sacmt5.evidence.risk import assess_risk
from sacmt5.history.bars import COLUMNS, Bars
from sacmt5.market.costs import Costs
from sacmt5.market.policies import direction_only, one_bar_late, replay, without_halts
from sacmt5.market.simulator import Leg, simulate
from tests.evidence.backtests import (
    FREE,
    backtest_of,
    bars_through,
    informed_steps,
    market_on,
    simulation,
)


def test_figures_worked_out_by_hand():
    costs = FREE.model_copy(update={"spread_points": 10})
    market = market_on(bars_through([1.1, 1.1, 1.102, 1.101, 1.1005, 1.1005]), costs)
    bars = range(1, 5)
    test = performance(
        [simulate(market, replay(np.array([0, 10, 10, -5, 0])), bars)], [market], [bars]
    )
    # 0.1 lots: +20, -10. Then 0.05 short: +2.50. It trades 0.1 + 0.15 + 0.05 lots at 5 a lot.
    assert (test.gross_money, test.net_money) == pytest.approx((12.5, 11))
    assert test.net_return == pytest.approx(11 / 10_000)
    assert test.max_drawdown == pytest.approx(10 / 10_000)
    assert (test.trades, test.time_long, test.time_short, test.time_flat) == (3, 0.5, 0.25, 0.25)
    assert test.long_share == pytest.approx(0.8)
    assert test.break_even_spread_points == pytest.approx(10 * 12.5 / 1.5)


def test_the_mean_spread_counts_the_orders_that_stops_send():
    market, bars = (
        market_on(simulation().bars, Costs(spread_points=12), stop_loss_percent=0.2),
        range(1, 3000),
    )
    test = performance([simulate(market, replay(informed_steps()), bars)], [market], [bars])
    assert test.stops > 10
    assert test.mean_spread_points == pytest.approx(12)


def test_nothing_is_left_at_the_break_even_spread():
    def tested(spread_points):
        market = market_on(
            simulation().bars, Costs(spread_points=spread_points), stop_loss_percent=0
        )
        return performance([simulate(market, replay(informed_steps()), bars)], [market], [bars])

    bars = range(1, 3000)
    assert tested(tested(8).break_even_spread_points).net_money == pytest.approx(0, abs=1e-6)


def test_higher_costs_equal_a_simulation_at_those_costs_without_swap_received():
    def books(factor, swap_long):
        costs = Costs(
            spread_points=8 * factor,
            commission_per_lot_per_side=3 * factor,
            slippage_points_per_lot=factor,
            swap_long_points_per_night=swap_long,
            swap_short_points_per_night=-4 * factor,
        )
        market = market_on(simulation().bars, costs, stop_loss_percent=0)
        return simulate(market, replay(informed_steps()), range(1, 1000))

    np.testing.assert_allclose(with_costs(books(1, 9), 1.5)["net"], books(1.5, 0)["net"], atol=1e-9)


def risk_of_holding(prices, **rules):
    market = market_on(bars_through(prices), FREE, max_lots=1, stop_loss_percent=0, **rules)
    policy, bars = replay(np.full(len(prices), 100)), range(1, len(prices) - 1)
    books = simulate(without_halts(market), policy, bars, loss_limits=True)
    return assess_risk([books], [Leg(market, policy, bars)])


def test_a_fall_that_recovers_within_the_day_still_trips_the_daily_limit():
    risk = risk_of_holding([1.1, 1.1, 1.094, 1.1, 1.1])
    assert risk.worst_day_money == pytest.approx(600)
    assert (risk.daily_halts, risk.monthly_breach_chance) == ((datetime(2024, 1, 2, 11),), 1)
    assert (risk.drawdown_halt, risk.wiped_out) == (None, None)


def test_the_daily_limit_starts_again_at_the_chosen_hour():
    prices = [1.1, 1.1, 1.097, 1.094, 1.094]  # 300 is lost before noon, and 300 after.
    assert risk_of_holding(prices).worst_day_money == pytest.approx(600)
    assert risk_of_holding(prices, day_start_hour=12).worst_day_money == pytest.approx(300)


def test_a_weekend_gap_counts_toward_monday_as_in_the_ea():
    friday, monday = (
        bars_through(prices, start)
        for prices, start in (
            ([1.1] * 3, "2024-01-05T21"),
            ([1.097, 1.094, 1.094], "2024-01-08T02"),
        )
    )
    bars = Bars(**{name: np.r_[getattr(friday, name), getattr(monday, name)] for name in COLUMNS})
    market = market_on(bars, FREE, max_lots=1, stop_loss_percent=0)
    risk = judge(backtest_of(100, market, learn=range(0), test=range(1, 4))).judgement.risk
    # 300 in the gap and 300 after it, against a limit of 500.
    assert risk.worst_day_money == pytest.approx(600)
    assert (risk.daily_halts, risk.monthly_breach_chance) == ((datetime(2024, 1, 8, 2),), 1)


def test_nothing_is_held_or_booked_across_a_hole_in_the_bars():
    whole = bars_through([1.1] * 400 + [1.2] * 100)
    bars = whole[(np.arange(499) < 20) | (np.arange(499) > 420)]
    market = market_on(bars, FREE.model_copy(update={"swap_long_points_per_night": -1}))
    evidence = judge(backtest_of(10, market, learn=range(0), test=range(16, 30)))
    assert evidence.books["stopped"].tolist() == [False] * 3 + [True] + [False] * 10
    assert (evidence.judgement.test.net_money, evidence.judgement.test.stops) == (0, 0)
    assert evidence.judgement.baselines["buy_and_hold"].net_return == 0


def test_the_drawdown_halt_and_the_end_of_the_deposit_are_dated():
    risk = risk_of_holding([1.1, 1.1, 1.07, 0.99, 1.2], daily_loss_percent=0)
    assert (risk.drawdown_halt.hour, risk.wiped_out.hour) == (11, 12)
    assert (risk.daily_halts, risk.monthly_breach_chance) == ((), 0)


def test_the_total_loss_limit_is_dated_and_does_not_cut_the_test_short():
    risk = risk_of_holding([1.1, 1.1, 1.096, 1.09, 1.09], daily_loss_percent=0, max_loss_percent=3)
    assert (risk.drawdown_halt.hour, risk.worst_day_money) == (11, pytest.approx(1000))


def test_direction_only_feeds_the_policy_its_own_targets():
    policy = direction_only(
        lambda bar, held: held + [3, -3, -1, 0][bar], market=market_on(bars_through([1.1] * 5))
    )
    assert [policy(bar, 10) for bar in range(4)] == [10, 0, -10, -10]


def test_direction_only_starts_again_from_flat_once_a_rule_has_closed_it():
    policy = direction_only(
        lambda bar, held: 3 if bar == 0 else held, market=market_on(bars_through([1.1] * 5))
    )
    assert [policy(0, 0), policy(1, 10), policy(2, 0)] == [10, 10, 0]


def test_one_bar_late_starts_flat():
    policy = one_bar_late(np.array([4, -2, 7]), first_bar=100)
    assert [policy(bar, 0) for bar in (100, 101, 102)] == [0, 4, -2]
