"""How many lot steps make a full position, when that is sized by risk. `Sizing.mqh` is its twin.

It reads only the D1 feed, so it changes once a day.
"""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat

from sacmt5.history.bars import Floats, Times
from sacmt5.inputs.spec import CLOSE, EPOCH, NO_BAR, WEEKDAY, Singles
from sacmt5.market.rules import Rules
from sacmt5.record import Record

HALF_LIFE_DAYS, RECENT_SHARE = 20, 0.7
"""The rest is the whole year's, so that a lull doesn't build a large position."""
FEWEST_RETURNS = 8


class Size(Record):
    """One symbol's full position, from one day on."""

    first_day: date
    risk_share: NonNegativeFloat
    """Its yearly volatility, as a multiple of the account's `risk_percent`."""
    leverage_share: NonNegativeFloat
    """The most that it may be worth, as a share of what `max_leverage` allows the account."""
    direction_share: float = Field(default=1, gt=0, le=1)
    """The part of it that the wizard EA holds. That is always in full, so it would risk more."""


Sizes = tuple[Size, ...]
"""The first also holds before its day."""
WHOLE_RISK: Sizes = (Size(first_day=EPOCH, risk_share=1, leverage_share=1),)


def daily_deviation(day_windows: Singles) -> Floats:
    """The forecast for the next day's log return. It is 0 where too few days have closed."""
    close = day_windows[..., CLOSE].astype(float)
    squares = np.log(close[:, 1:] / close[:, :-1]) ** 2
    counted = day_windows[:, :-1, WEEKDAY] != NO_BAR
    weights = counted * 0.5 ** (np.arange(squares.shape[1])[::-1] / HALF_LIFE_DAYS)
    recent, whole = (np.sum(w * squares, 1) / w.sum(1).clip(1e-300) for w in (weights, counted))
    variance = RECENT_SHARE * recent + (1 - RECENT_SHARE) * whole
    return np.where(counted.sum(axis=1) >= FEWEST_RETURNS, np.sqrt(variance), 0)


def in_force(first_days: Sequence[date], days: Times) -> NDArray[np.intp]:
    """On each day, the last of those that has begun, or else the first."""
    return np.searchsorted(np.array(first_days[1:], "datetime64[D]"), days, "right")


def full_values(
    sizes: Sizes, rules: Rules, days: Times, yearly_deviation: Floats
) -> tuple[Floats, Floats]:
    """In account money, on those days: what the risk asks for, and what the leverage allows."""
    shares = np.array([(size.risk_share, size.leverage_share) for size in sizes])
    risk_share, leverage_share = shares[in_force([size.first_day for size in sizes], days)].T
    risk_money = risk_share * rules.risk_percent / 100 * rules.deposit
    by_risk = risk_money / np.where(yearly_deviation > 0, yearly_deviation, np.inf)
    return by_risk, leverage_share * rules.max_leverage * rules.deposit
