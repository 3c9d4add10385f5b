import itertools
from dataclasses import replace

import numpy as np
import pytest

from sacmt5.evidence import baselines
from sacmt5.evidence.books import metrics_of
from sacmt5.evidence.ridge import ridge_policies
from sacmt5.market.folds import Fold
from sacmt5.market.simulated import no_signal, simulate_bars
from sacmt5.market.simulator import simulate
from tests.evidence.backtests import market_on, simulation, with_trend

LEARN, TEST = range(240, 12_000), range(12_000, 18_000)
FOLDS = [Fold(LEARN, TEST)]


def features_of(bars):
    """The last eight hours' move, the hour, and a column that never varies."""
    move = np.r_[np.zeros(8), np.log(bars.open[8:] / bars.open[:-8])]
    return np.c_[move, np.eye(24)[bars.hour], np.ones(len(bars))]


def ridge_policy(market, features, folds):
    return ridge_policies([market], [features], [folds])[0]


BASELINES = {
    "yearly": baselines.yearly_momentum_policy,
    "momentum": baselines.momentum_policy,
    "reversal": baselines.reversal_policy,
    "hour": lambda market: baselines.hour_policy(market, FOLDS),
    "ridge": lambda market: ridge_policy(market, features_of(market.bars), FOLDS),
}


def mornings_rise(past, hour):
    return 0.15 * (8 <= hour < 12) - 0.15 * (16 <= hour < 20)


def sharpe_of(name, bars):
    market = market_on(bars)
    return metrics_of(simulate(market, BASELINES[name](market), TEST), [market]).sharpe


def test_each_baseline_finds_its_own_kind_of_pattern():
    assert sharpe_of("ridge", simulation().bars) > 1.5
    assert sharpe_of("reversal", simulation().bars) > 1
    assert sharpe_of("momentum", with_trend(simulation().bars, 1e-4)) > 2
    assert sharpe_of("hour", simulate_bars(mornings_rise, years=3).bars) > 2


@pytest.mark.parametrize("fitted", [baselines.hour_policy, ridge_policy])
def test_a_fitted_baseline_learns_again_with_each_fold(fitted):
    def from_the_second_year(past, hour):
        return 2 * mornings_rise(past, hour) * (next(count) > 6000)

    count = itertools.count()
    market = market_on(simulate_bars(from_the_second_year, years=3).bars)
    inputs = [features_of(market.bars)] if fitted is ridge_policy else []
    first = Fold(range(240, 6000), range(6000, 18_000))
    once, twice = (
        metrics_of(simulate(market, fitted(market, *inputs, folds), TEST), [market]).sharpe
        for folds in ([first], [first._replace(test=range(6000, 12_000)), *FOLDS])
    )
    assert once < 1.5 < twice


@pytest.mark.parametrize("name", BASELINES)
def test_no_baseline_sees_the_bar_that_is_opening_or_any_later_one(name):
    bars, cut = simulate_bars(mornings_rise, years=3).bars, TEST.start + 10
    changed = replace(
        bars,
        open=np.r_[bars.open[: cut + 1], bars.open[:cut:-1]],
        close=np.r_[bars.close[:cut], 3 - 2 * bars.close[cut:]],
    )
    before, after = (BASELINES[name](market_on(one)) for one in (bars, changed))
    targets = [before(bar, 0) for bar in range(cut - 200, cut + 1)]
    assert any(targets)
    assert targets == [after(bar, 0) for bar in range(cut - 200, cut + 1)]


@pytest.mark.parametrize("name", ["hour", "ridge"])
def test_the_fitted_baselines_do_not_profit_from_the_rollover_dip(name):
    bars = simulate_bars(no_signal, years=3).bars
    dip = 0.003 * (bars.hour < 2)
    dipped = replace(bars, open=bars.open - dip, close=bars.close - np.roll(dip, -1))
    assert sharpe_of(name, dipped) < 1.5
    unguarded = market_on(dipped, rollover_guard=False)
    assert metrics_of(simulate(unguarded, BASELINES[name](unguarded), TEST), [unguarded]).sharpe > 5


def test_the_yearly_rule_turns_on_a_months_first_bar_by_the_last_twelve_months():
    bars = simulate_bars(no_signal, years=3).bars
    # Up for two years, and then down twice as fast: the year's move is 0 at the end of April 2017.
    years = (bars.time - np.datetime64("2016-12-20")) / np.timedelta64(8766, "h")
    level = np.exp(np.minimum(years, -2 * years))
    market = market_on(replace(bars, open=level, high=level, low=level, close=level))
    targets = baselines.yearly_momentum_policy(market).edges[:, 0]
    [turn] = np.flatnonzero(np.diff(targets[6000:])) + 6001
    assert (bars.time[turn], targets[turn]) == (np.datetime64("2017-05-01T00"), -10)
