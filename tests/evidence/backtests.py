"""Markets and policies whose right verdict is known, with no training."""

import json
from dataclasses import replace
from functools import cache

import numpy as np

from sacmt5.evidence.judge import Backtest, judge
from sacmt5.history.bars import Bars
from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.market.costs import Costs
from sacmt5.market.folds import Fold
from sacmt5.market.market import open_market
from sacmt5.market.policies import replay
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import simulate_bars

PRICES = ("open", "high", "low", "close")
CONTRACT = Contract(symbol="EURUSD", point=1e-5, units_per_lot=100_000)
FREE = Costs(
    spread_points=0,
    slippage_points_per_lot=0,
    swap_long_points_per_night=0,
    swap_short_points_per_night=0,
)


@cache
def simulation(years=3):
    return simulate_bars(years=years)


def market_on(bars, costs=None, contract=CONTRACT, **rules):
    rules = Rules(**{"max_lots": 0.1} | rules)
    return open_market(bars, clock=STANDARD, contract=contract, costs=costs or Costs(), rules=rules)


def bars_through(prices, start="2024-01-02T10"):
    """Hourly bars that run straight from each price to the next."""
    opens, closes = np.array(prices[:-1]), np.array(prices[1:])
    return Bars(
        time=np.datetime64(start, "s") + np.arange(len(opens)) * 3600,
        open=opens,
        high=np.maximum(opens, closes),
        low=np.minimum(opens, closes),
        close=closes,
        spread_points=np.zeros(len(opens)),
    )


def with_trend(bars, per_bar):
    level = np.exp(per_bar * np.arange(len(bars)))
    return replace(bars, **{name: getattr(bars, name) * level for name in PRICES})


def informed_steps(years=3):
    """The targets of a trader who is told each bar's true drift."""
    return (80 * simulation(years).drift / simulation(years).volatility).clip(-10, 10)


def backtest_of(target_steps, market=None, learn=None, **changes):
    """The first half is for learning, and the second is the test."""
    market = market or market_on(simulation().bars)
    count = len(market.bars)
    policy = replay(np.broadcast_to(target_steps, count))
    fields = {"test": range(count // 2, count), "policy": policy} | changes
    learn = range(240, count // 2) if learn is None else learn
    folds = [Fold(learn, fields["test"])] if learn else []
    return Backtest(market=market, learn_policy=policy, **{"folds": folds} | fields)


def judged(*args, tries=1, **changes):
    judgement = judge(backtest_of(*args, **{"learn": range(0)} | changes), tries=tries).judgement
    json.dumps(judgement.model_dump(), allow_nan=False, default=str)
    return judgement, " ".join(judgement.reasons + judgement.warnings)
