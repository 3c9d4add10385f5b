"""Simple rules that a learner must beat. Those with anything to fit see the learning bars only."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.evidence.metrics import sharpe
from sacmt5.history.bars import Floats
from sacmt5.history.timeframes import Timeframe
from sacmt5.inputs.spec import CLOSE
from sacmt5.market.bands import Bands
from sacmt5.market.folds import Fold
from sacmt5.market.market import CostRates, Market
from sacmt5.market.policies import replay
from sacmt5.market.simulator import Policy

MOMENTUM_HOURS, REVERSAL_HOURS = 120, 24
HOUR_T_STATISTIC = 2.0
RIDGE_PENALTIES = (0.01, 0.3, 10.0)
"""For each row fitted, on standardised features."""
RIDGE_BANDS = (0.0, 0.1, 0.2, 0.4, 0.7, 1.0)
"""Shares of a full position."""
RIDGE_FOLDS = 4


class Forecast(NamedTuple):
    """The position wanted is `features @ weights + offset`, give or take `band`."""

    weights: Floats
    offset: float
    band: float


def flat_policy(market: Market) -> Policy:
    return replay(np.zeros(len(market.bars)))


def hold_policy(market: Market) -> Policy:
    return replay(np.full(len(market.bars), market.allowed_steps))


def momentum_policy(market: Market) -> Policy:
    """With the last five days' move."""
    return replay(market.allowed_steps * _direction(market, MOMENTUM_HOURS))


def reversal_policy(market: Market) -> Policy:
    """Against the last day's move."""
    return replay(-market.allowed_steps * _direction(market, REVERSAL_HOURS))


def hour_policy(market: Market, folds: Sequence[Fold]) -> Policy:
    """Long or short in the hours whose mean return stood out, and flat in the others."""
    position = np.zeros(len(market.bars))
    for learn, test in folds:
        position[test.start :] = hourly_sides(market, learn)[market.bars.hour[test.start :]]
    return replay(market.allowed_steps * position)


def hourly_sides(market: Market, learn: range) -> Floats:
    decisions, returns = _tradable_returns(market, learn)
    hour = market.bars.hour[decisions]
    total, squares = np.bincount(hour, returns, 24), np.bincount(hour, returns**2, 24)
    sides: Floats = np.sign(total) * (np.abs(total) > HOUR_T_STATISTIC * np.sqrt(squares))
    return sides


def ridge_policy(market: Market, features: NDArray[Any], folds: Sequence[Fold]) -> Policy:
    """A linear forecast of the next return, followed within a no-trade band.

    Row i of `features` is known at bar i's open.
    """
    wanted, bands = np.zeros((2, len(market.bars)))
    for learn, test in folds:
        weights, offset, band = ridge_forecast(market, features, learn)
        rows = slice(test.start, test.stop)
        wanted[rows], bands[rows] = features[rows] @ weights + offset, band
    return _around(wanted, bands).policy(market.allowed_steps)


def ridge_forecast(market: Market, features: NDArray[Any], learn: range) -> Forecast:
    """The band and the penalty come of cross-validation."""
    decisions, returns = _tradable_returns(market, learn)
    known = features[decisions].astype(np.float64)
    centre, scale = known.mean(axis=0), known.std(axis=0) + 1e-9
    x = (known - centre) / scale
    xx, xy = x.T @ x, x.T @ returns
    parts = zip(np.array_split(x, RIDGE_FOLDS), np.array_split(returns, RIDGE_FOLDS), strict=True)
    held_out = [(part, xx - part.T @ part, xy - part.T @ y) for part, y in parts]

    scores, cost_rates = {}, CostRates(*(column[decisions] for column in market.cost_rates))
    money_per_lot = returns * market.mid_open[decisions] * market.contract.money_per_price_per_lot
    for penalty in RIDGE_PENALTIES:
        wanted = np.concatenate(
            [
                part @ _ridge_weights(other_xx, other_xy, len(x) - len(part), penalty)
                for part, other_xx, other_xy in held_out
            ]
        )
        for band in RIDGE_BANDS:
            lots = _around(wanted, band).follow() * market.max_lots
            scores[penalty, band] = sharpe(
                cost_rates.net(lots * money_per_lot, lots), days_a_year=1
            )
    penalty, band = max(scores, key=scores.__getitem__)

    weights = _ridge_weights(xx, xy, len(x), penalty) / scale
    return Forecast(weights, -centre @ weights, band)


def bars_in(hours: int, timeframe: Timeframe) -> int:
    return round(hours / timeframe.hours)


def _direction(market: Market, hours: int) -> Floats:
    """The sign of the move over the closed bars of so many hours, as a row holds them."""
    bars, rows = bars_in(hours, market.inputs.timeframe), market.rows
    if market.inputs.is_daily and (days := rows.day_windows) is not None:
        move = (days[:, -1, CLOSE] - days[:, -1 - bars, CLOSE])[rows.date_of_bar]
    else:
        close = market.bars.close.astype(np.float32)
        move = np.pad(close[bars:-1] - close[: -bars - 1], (bars + 1, 0))
    return np.asarray(np.sign(move), np.float64)


def _tradable_returns(market: Market, bars: range) -> tuple[NDArray[np.intp], Floats]:
    """From each open that can be traded to the next, so the rollover dip is stepped over."""
    opens = np.flatnonzero(~market.frozen[bars.start : bars.stop]) + bars.start
    moves = np.add.reduceat(market.moves[: opens[-1]], opens[:-1])
    return opens[:-1], moves / market.mid_open[opens[:-1]]


def _ridge_weights(xx: Floats, xy: Floats, n: int, penalty: float) -> Floats:
    """(X'X + penalty n I)^-1 X'y, scaled so that two deviations of forecast is a full position."""
    weights = np.linalg.solve(xx + penalty * n * np.eye(len(xx)), xy)
    scaled: Floats = weights / (2 * np.sqrt(weights @ xx @ weights / n) or 1)
    return scaled


def _around(wanted: Floats, band: Floats | float) -> Bands:
    """Trade only as far as it takes to be within `band` of the wanted position."""
    return Bands(*np.clip([wanted - band, wanted + band], -1, 1))
