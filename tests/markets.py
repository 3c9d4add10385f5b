"""Simulated markets that several tests share."""

from dataclasses import replace

import numpy as np

from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.inputs.measures import windows_of
from sacmt5.market.costs import Costs
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.market.market import open_market
from sacmt5.market.rules import Rules
from sacmt5.runs.basket import read_basket
from sacmt5.runs.experiment import set_up
from sacmt5.steps.settings import DEFAULTS

EURUSD = Contract(symbol="EURUSD", point=1e-5, units_per_lot=100_000)


def market_of(
    bars, costs=None, contract=EURUSD, guarded_hours=ROLLOVER_HOURS, inputs=None, **rules
):
    return open_market(
        bars,
        clock=STANDARD,
        contract=contract,
        costs=costs or Costs(),
        rules=Rules(**{"max_lots": 0.1} | rules),
        guarded_hours=guarded_hours,
        inputs=inputs,
    )


def experiment_of(bars, settings=DEFAULTS, **options):
    return set_up(read_basket(bars, settings, **options), settings)


def windows_at(rows, bars):
    feeds = rows.spec.split(rows.many(bars, 0, 1)).feeds
    return {key: np.asarray(window) for key, window in windows_of(rows.spec, feeds).items()}


def with_dip(bars, points=30, hours=(0, 1)):
    """The bid is too low at these hours' opens, and the spread column doesn't show it."""
    open_ = bars.open - 1e-5 * points * np.isin(bars.hour, hours)
    close = bars.close - 1e-5 * points * np.isin((bars.hour + 1) % 24, hours)
    low = np.minimum.reduce([bars.low, open_, close])
    return replace(bars, open=open_, close=close, low=low)


def changed_from(bars, first, factor):
    """The same bars, but with every price from the close of bar `first` on multiplied."""
    factors = np.where(np.arange(len(bars)) >= first, factor, 1)
    close = (bars.close * factors).round(5)
    open_ = np.r_[bars.open[0], close[:-1]]
    high = np.maximum.reduce([(bars.high * factors).round(5), open_, close])
    low = np.minimum.reduce([(bars.low * factors).round(5), open_, close])
    return replace(bars, open=open_, high=high, low=low, close=close)
