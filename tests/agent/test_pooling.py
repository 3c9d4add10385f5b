"""One screen and one learner for several symbols."""

import math
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sacmt5.agent import training_set
from sacmt5.agent.experience import mean_ahead
from sacmt5.agent.settings import AgentSettings
from sacmt5.agent.training_set import TrainingSets
from sacmt5.history.bars import Bars
from sacmt5.history.timeframes import D1
from sacmt5.market.costs import Costs
from sacmt5.market.simulated import fading_move, simulate_bars
from tests.markets import market_of

DAY = date(2016, 12, 30)


def bars_with(strength, seed):
    return simulate_bars(
        lambda past, hour: strength * fading_move(past, hour), years=2, seed=seed
    ).bars


def screened(*bars, costs=None):
    markets = [market_of(one, costs, max_lots=None) for one in bars]
    markets = [
        one.changed(inputs=one.inputs.model_copy(update={"symbol_index": index}))
        for index, one in enumerate(markets)
    ]
    return TrainingSets(markets, [DAY] * len(bars), AgentSettings(folds=3)).until(DAY)


def edge(found):
    return float(found.forecast.expected.std())


def test_an_effect_too_faint_for_one_symbol_shows_in_six_but_not_in_six_copies():
    bars = [bars_with(0.33, seed) for seed in range(6)]
    pooled, copies = screened(*bars), screened(*[bars[0]] * 6)
    # The true edge is 0.33 * 0.13 * 0.6, or 0.026.
    assert edge(pooled) == pytest.approx(0.026, abs=0.008)
    assert edge(copies) < 0.01
    assert next(iter(pooled.sources.values())).by_symbol.min() > 0.8


def test_an_effect_on_some_symbols_is_kept_from_the_rest():
    found = screened(*(bars_with(strength, seed) for seed, strength in enumerate([1, 1, -1, 0, 0])))
    name, source = next(iter(found.sources.items()))
    assert name == "8 h move"
    assert source.by_symbol * np.sign(source.by_symbol[0]) == pytest.approx(
        [1, 1, -1, 0, 0], abs=0.35
    )


def test_a_large_basket_learns_from_the_same_stretches_of_every_symbol(monkeypatch):
    monkeypatch.setattr(training_set, "MOST_DECISIONS", 5000)
    found = screened(bars_with(1, 0), bars_with(1, 1))
    first, second = np.split(found.decisions.time, 2)
    assert len(first) == pytest.approx(2500, rel=0.05)
    np.testing.assert_array_equal(first, second)
    assert (~found.decisions.follows_on).sum() == 2 * 3


def test_only_a_slow_signal_that_costs_much_to_trade_gets_long_steps():
    def slow(past, hour):
        return 0.06 * math.tanh(past[-200:].sum() / 14)

    slowly, dear = simulate_bars(slow, years=2).bars, Costs(spread_points=40)
    assert screened(slowly, costs=dear).forecast.stride > 4
    assert screened(slowly, costs=Costs(spread_points=1)).forecast.stride == 1
    assert screened(bars_with(1, 0), costs=dear).forecast.stride == 1


def test_a_steps_profit_is_the_mean_of_its_decisions():
    assert mean_ahead(np.array([[1.0, 3, 5, 7]]), 2).tolist() == [[2, 4, 6, 3.5]]


def test_noise_in_daily_prices_is_not_learned_and_a_weekdays_drift_keeps_its_day():
    rng, time = np.random.default_rng(0), np.busday_offset("1990-01-01", np.arange(7000))
    mondays = 0.002 * np.is_busday(time, weekmask="Mon")
    path = np.exp(np.r_[0, rng.normal(mondays, 0.01).cumsum()] + rng.normal(0, 0.005, 7001))
    ends = {
        "high": np.maximum(path[:-1], path[1:]) * 1.004,
        "low": np.minimum(path[:-1], path[1:]) / 1.004,
    }
    bars = Bars(
        timeframe=D1,
        time=time.astype("datetime64[s]"),
        open=path[:-1],
        close=path[1:],
        spread_points=np.zeros(7000),
        **ends,
    )
    with_asks, plain = screened(replace(bars, has_asks=True)), screened(bars)
    assert "1 day move" in list(with_asks.sources)[:2]
    assert next(iter(plain.sources)) == "weekday"
    by_weekday = (
        pd.Series(plain.forecast.expected[0]).groupby(bars.weekday[plain.decisions.bar]).mean()
    )
    assert by_weekday.idxmax() == 0
