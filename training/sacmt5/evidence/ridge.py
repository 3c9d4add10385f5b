"""The ridge baseline: one linear forecast for all the symbols, followed within a no-trade band."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.evidence.baselines import tradable_returns
from sacmt5.evidence.metrics import sharpe
from sacmt5.history.bars import Floats
from sacmt5.market.bands import Bands
from sacmt5.market.folds import Fold
from sacmt5.market.market import CostRates, Market
from sacmt5.market.portfolio import Portfolio
from sacmt5.market.simulator import Policy

PENALTIES = (0.01, 0.3, 10.0)
"""For each row fitted, on standardised features."""
BANDS = (0.0, 0.1, 0.2, 0.4, 0.7, 1.0)
"""Shares of a full position."""
PARTS, MOST_CHOOSING_ROWS = 4, 100_000
"""The two are chosen on held-out parts of the time: on the newest rows of each, past this many."""


class Forecast(NamedTuple):
    """The position wanted is `features @ weights + offset`, give or take `band`."""

    weights: Floats
    offset: float
    band: float


class _Rows(NamedTuple):
    """One symbol's decisions. Money is in deviations of a full position's profit."""

    bar: NDArray[np.intp]
    time: Floats
    x: NDArray[Any]
    """With a constant last."""
    profit: Floats
    cost_rates: Floats


def ridge_policies(
    markets: Portfolio, features: Sequence[NDArray[Any]], folds: Sequence[Sequence[Fold]]
) -> list[Policy]:
    """Row i of a symbol's `features` is known at its bar i's open."""
    tested = [
        index
        for index, each in enumerate(zip(*folds, strict=True))
        if any(test for _, test in each)
    ]
    folds = [[own[index] for index in tested] for own in folds]
    forecasts, policies = ridge_forecasts(markets, features, folds), list[Policy]()
    for market, x, own in zip(markets, features, folds, strict=True):
        wanted, bands = np.zeros((2, len(market.bars)))
        for (weights, offset, band), (_, test) in zip(forecasts, own, strict=True):
            rows = slice(test.start, test.stop)
            wanted[rows], bands[rows] = x[rows] @ weights + offset, band
        policies.append(_around(wanted, bands).policy(market))
    return policies


def ridge_forecasts(
    markets: Portfolio, features: Sequence[NDArray[Any]], folds: Sequence[Sequence[Fold]]
) -> list[Forecast]:
    """One for each fold, from every symbol's learning bars."""
    rows = list(map(_rows, markets, features, folds))
    return [
        _fitted(
            [_before(one, learn.stop) for one, (learn, _) in zip(rows, fold, strict=True) if learn]
        )
        for fold in zip(*folds, strict=True)
    ]


def _rows(market: Market, features: NDArray[Any], folds: Sequence[Fold]) -> _Rows:
    first = next(learn for learn, _ in folds if learn)
    bar, returns = tradable_returns(market, range(first.start, len(market.bars)))
    money_per_lot = market.mid_open[bar] * market.money_per_price_per_lot[bar]
    deviation = np.full(len(bar), returns[bar < first.stop - 1][:-1].std() or 1.0)
    if not market.rules.max_lots:
        daily = market.rows.deviation[bar]
        deviation = np.where(daily > 0, daily * np.sqrt(market.inputs.timeframe.hours / 24), np.inf)
    rates = market.cost_rates
    rates = rates._replace(
        slippage_per_lot_squared=rates.slippage_per_lot_squared * market.wanted_lots
    )
    x = np.c_[features[bar], np.ones(len(bar), np.float32)]
    cost_rates = np.array(rates)[:, bar] / money_per_lot / deviation
    return _Rows(bar, market.bars.time[bar].astype(float), x, returns / deviation, cost_rates.T)


def _before(rows: _Rows, end_bar: int) -> _Rows:
    """The last decision's return ends at or after that bar."""
    return _Rows._make(column[: np.searchsorted(rows.bar, end_bar) - 1] for column in rows)


def _fitted(symbols: list[_Rows]) -> Forecast:
    times = np.concatenate([one.time for one in symbols])
    ends, share = (
        np.quantile(times, np.arange(1, PARTS) / PARTS),
        min(MOST_CHOOSING_ROWS / len(times), 1),
    )
    size = symbols[0].x.shape[1]
    xx, xy, held_out = np.zeros((PARTS, size, size)), np.zeros((PARTS, size)), []
    for one in symbols:
        pieces = (np.split(column, np.searchsorted(one.time, ends)) for column in one[2:])
        for part, (x, profit, rates) in enumerate(zip(*pieces, strict=True)):
            xx[part] += x.T @ x
            xy[part] += profit.astype(x.dtype) @ x
            newest = slice(round(len(x) * (1 - share)), None)
            held_out.append((part, x[newest], profit[newest], rates[newest]))
    parts, xs, profits, rates = zip(*held_out, strict=True)
    profit, cost_rates, scores = (
        np.concatenate(profits),
        CostRates(*np.concatenate(rates).T.copy()),
        {},
    )
    for penalty in PENALTIES:
        weights = [
            _weights(xx.sum(0) - xx[n], xy.sum(0) - xy[n], penalty).astype("f")
            for n in range(PARTS)
        ]
        wanted = np.concatenate([x @ weights[part] for part, x in zip(parts, xs, strict=True)])
        for band in BANDS:
            position = _around(wanted, band).follow()
            scores[penalty, band] = sharpe(
                cost_rates.net(position * profit, position), days_a_year=1
            )
    penalty, band = max(scores, key=scores.__getitem__)
    *weights, offset = _weights(xx.sum(0), xy.sum(0), penalty)
    return Forecast(np.array(weights), float(offset), band)


def _weights(xx: Floats, xy: Floats, penalty: float) -> Floats:
    """(X'X + penalty n I)^-1 X'y on standardised features, as weights and then an offset.

    They are scaled so that two deviations of forecast is a full position.
    """
    n = xx[-1, -1]
    centre = xx[-1, :-1] / n
    covariance = xx[:-1, :-1] / n - np.outer(centre, centre)
    variance = np.diag(covariance).clip(0) + 1e-4
    weights = np.linalg.solve(
        covariance + penalty * np.diag(variance), (xy[:-1] - centre * xy[-1]) / n
    )
    weights /= 2 * np.sqrt(abs(weights @ covariance @ weights)) or 1
    return np.append(weights, -centre @ weights)


def _around(wanted: Floats, band: Floats | float) -> Bands:
    """Trade only as far as it takes to be within `band` of the wanted position."""
    return Bands((wanted - band).clip(-1, 1), (wanted + band).clip(-1, 1))
