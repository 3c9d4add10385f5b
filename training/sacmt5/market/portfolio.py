"""Markets that share an account: their money, how they move together, and each one's size."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from sacmt5.history.bars import Floats, Times
from sacmt5.market.market import Market
from sacmt5.market.rates import daily_rates, rate_path
from sacmt5.market.sizing import Size

Portfolio = Sequence[Market]
"""A lone symbol is a portfolio of one."""
Spread = Callable[..., Iterable[Any]]
"""`map`, or an executor's, for the work that each symbol needs on its own."""

MOST_SYMBOLS = 50
CORRELATION_DAYS, FEWEST_SHARED_DAYS = pd.Timedelta(days=5 * 365), 20
LARGEST_SCORE = 4.0
MOST_RISK_SHARE = 4.5
"""A policy that seldom takes a position would need a huge one to reach the account's risk."""


def days_a_year(markets: Portfolio, times: Sequence[Any] | pd.Index = ()) -> int:
    """Where only some symbols trade at weekends, `times` tell for how much of the time they did."""
    fewest, most = (pick(market.days_a_year for market in markets) for pick in (min, max))
    if fewest == most or not len(times):
        return most
    days = np.unique(np.asarray(times, "datetime64[D]"))
    weekdays = np.is_busday(days).sum()
    return round(fewest + (most - fewest) * min(2.5 * (len(days) - weekdays) / max(weekdays, 1), 1))


def converted(markets: Portfolio, keeps_rate: Sequence[bool]) -> tuple[Market, ...]:
    """With each day's rate to account money, but for those that keep their contract's."""
    symbols, days = [one.contract.symbol for one in markets], [one.days for one in markets]
    last_closes = [one.bars.close[-1] for one in markets]

    def with_rates(market: Market) -> Market:
        path = rate_path(market.contract, symbols, last_closes)
        rates = daily_rates(path, days, market.dates, market.contract.account_per_quote)
        return market.changed(rate_path=path, account_per_quote=rates)

    return tuple(
        market if keeps or not market.inputs.has_days else with_rates(market)
        for market, keeps in zip(markets, keeps_rate, strict=True)
    )


def correlations(markets: Portfolio, day: date) -> Floats:
    """Of the daily returns of the five years before that day, each over its volatility then."""
    if len(markets) == 1:
        return np.ones((1, 1))
    returns = [pd.Series(np.diff(np.log(one.days.close)), one.days.time[1:]) for one in markets]
    scores = pd.concat(
        [x / np.sqrt((x**2).ewm(halflife=40).mean()) for x in returns], axis=1, sort=True
    )
    age = pd.Timestamp(day) - pd.DatetimeIndex(scores.index)
    recent = scores[(age > pd.Timedelta(0)) & (age <= CORRELATION_DAYS)]
    pairwise = recent.clip(-LARGEST_SCORE, LARGEST_SCORE).corr(min_periods=FEWEST_SHARED_DAYS)
    matrix = _semidefinite(np.where(np.eye(len(markets)), 1, pairwise.fillna(0)))
    deviations = np.sqrt(np.diag(matrix))
    return np.asarray(matrix / np.outer(deviations, deviations))


def even_sizes(markets: Portfolio, first_days: Sequence[date], day: date) -> list[Size]:
    """For the fold that starts that day. All full at once, they are within the account's risk.

    Like symbols get like positions, so two symbols' results correlate as about rho^2. A symbol's
    share is split with its look-alikes by that. Each trades from its own one of `first_days`.
    """
    trades = np.array([first <= day for first in first_days])
    rho = correlations(markets, day) * np.outer(trades, trades)
    weights = trades / np.sum(rho**2, axis=1).clip(1)
    risk_shares = weights / np.sqrt(weights @ np.abs(rho) @ weights)
    yearly = [
        one.rows.deviation[max(one.first_bar_from(day) - 1, 0)] * np.sqrt(one.days_a_year)
        for one in markets
    ]
    values = risk_shares / np.clip(yearly, 0.01, None)
    return [
        Size(first_day=day, risk_share=risk, leverage_share=value / values.sum())
        for risk, value in zip(risk_shares, values, strict=True)
    ]


def daily_results(days: Sequence[Times], results: Sequence[Floats]) -> pd.DataFrame:
    """A column for each symbol, summed by day. It is empty before its first and after its last."""
    sums = [pd.Series(one).groupby(dates).sum() for dates, one in zip(days, results, strict=True)]
    table = pd.concat(sums, axis=1, sort=True)
    return table.fillna(0).where(table.ffill().notna() & table.bfill().notna())


def fitted_sizes(
    sizes: Sequence[Size], results: pd.DataFrame, days_a_year: int, most_factor: float = np.inf
) -> list[Size]:
    """Even sizes, scaled so that a policy with these `daily_results` has the account's risk.

    The results are in yearly volatilities of a full position.
    """
    shares = np.array([size.risk_share for size in sizes])
    known = shares * (results.count().to_numpy() >= FEWEST_SHARED_DAYS)
    if not known.any():
        return list(sizes)
    covariance = _semidefinite(results.cov(min_periods=FEWEST_SHARED_DAYS).fillna(0).to_numpy())
    volatility = np.sqrt(known @ covariance @ known * days_a_year)
    # Symbols with no results yet may move with the rest, but even sizes are within the risk.
    volatility = min(volatility * shares.sum() / known.sum(), max(volatility, 1))
    factor = 1 / max(volatility, shares.max() / MOST_RISK_SHARE, 1 / most_factor)
    return [
        size.model_copy(
            update={"risk_share": size.risk_share * factor, "direction_share": min(1 / factor, 1)}
        )
        for size in sizes
    ]


def with_sizes(markets: Portfolio, by_fold: Sequence[Sequence[Size]]) -> tuple[Market, ...]:
    by_symbol = zip(*by_fold, strict=True)
    return tuple(one.changed(sizes=sizes) for one, sizes in zip(markets, by_symbol, strict=True))


def _semidefinite(matrix: Floats) -> Floats:
    """Pairs that were measured on different days may contradict each other."""
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * values.clip(0) @ vectors.T)
