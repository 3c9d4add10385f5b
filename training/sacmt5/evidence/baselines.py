"""Simple rules that a learner must beat. Those with anything to fit see the learning bars only."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sacmt5.history.bars import Floats
from sacmt5.history.timeframes import Timeframe
from sacmt5.inputs.spec import CLOSE
from sacmt5.market.folds import Fold
from sacmt5.market.market import Market
from sacmt5.market.policies import replay
from sacmt5.market.simulator import Policy

MOMENTUM_HOURS, REVERSAL_HOURS = 120, 24
HOUR_T_STATISTIC = 2.0


def flat_policy(market: Market) -> Policy:
    return replay(np.zeros(len(market.bars)))


def hold_policy(market: Market) -> Policy:
    return replay(market.allowed_steps)


def momentum_policy(market: Market) -> Policy:
    """With the last five days' move."""
    return replay(market.allowed_steps * _direction(market, MOMENTUM_HOURS))


def reversal_policy(market: Market) -> Policy:
    """Against the last day's move."""
    return replay(-market.allowed_steps * _direction(market, REVERSAL_HOURS))


def yearly_momentum_policy(market: Market) -> Policy:
    """Each month, with the last twelve months' move (Moskowitz, Ooi and Pedersen, 2012)."""
    closes = market.rows.day_windows[..., CLOSE]
    months = market.dates.astype("datetime64[M]")
    first_date = market.rows.date_of_bar[np.searchsorted(months, months)]
    return replay(market.allowed_steps * np.sign(closes[:, -1] - closes[:, 0])[first_date])


def hour_policy(market: Market, folds: Sequence[Fold]) -> Policy:
    """Long or short in the hours whose mean return stood out, and flat in the others."""
    position = np.zeros(len(market.bars))
    for learn, test in filter(all, folds):
        position[test.start :] = hourly_sides(market, learn)[market.bars.hour[test.start :]]
    return replay(market.allowed_steps * position)


def hourly_sides(market: Market, learn: range) -> Floats:
    decisions, returns = tradable_returns(market, learn)
    hour = market.bars.hour[decisions]
    total, squares = np.bincount(hour, returns, 24), np.bincount(hour, returns**2, 24)
    sides: Floats = np.sign(total) * (np.abs(total) > HOUR_T_STATISTIC * np.sqrt(squares))
    return sides


def bars_in(hours: int, timeframe: Timeframe) -> int:
    return round(hours / timeframe.hours)


def _direction(market: Market, hours: int) -> Floats:
    """The sign of the move over the closed bars of so many hours, as a row holds them."""
    bars = bars_in(hours, market.inputs.timeframe)
    if market.inputs.is_daily:
        days = market.rows.day_windows
        move = (days[:, -1, CLOSE] - days[:, -1 - bars, CLOSE])[market.rows.date_of_bar]
    else:
        close = market.bars.close.astype(np.float32)
        move = np.pad(close[bars:-1] - close[: -bars - 1], (bars + 1, 0))[: len(close)]
    return np.asarray(np.sign(move), np.float64)


def tradable_returns(market: Market, bars: range) -> tuple[NDArray[np.intp], Floats]:
    """From each open that can be traded to the next, so the rollover dip is stepped over."""
    opens = np.flatnonzero(~market.frozen[bars.start : bars.stop]) + bars.start
    moves = np.add.reduceat(market.moves[: opens[-1]], opens[:-1])
    return opens[:-1], moves / market.mid_open[opens[:-1]]
