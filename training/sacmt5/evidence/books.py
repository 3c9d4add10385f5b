"""Figures read from the simulator's books."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence.evaluation import Metrics, Performance
from sacmt5.evidence.metrics import drawdowns, sharpe
from sacmt5.history.bars import Floats, Times
from sacmt5.history.timeframes import D1
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Portfolio, days_a_year
from sacmt5.market.simulator import CHARGES

MONEY = ["gross", *CHARGES, "net"]


def account_books(books: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Orders and money at each time, summed over the symbols. A lone symbol's are kept whole."""
    if len(books) == 1:
        return books[0]
    times, first, at = np.unique(np.concatenate([one.index for one in books]), True, True)

    def column(name: str) -> NDArray[Any]:
        return np.concatenate([one[name] for one in books])

    sums = {name: np.bincount(at, column(name)) for name in ("orders", *MONEY)}
    shared = {name: column(name)[first] for name in ("day_loss", "lowest_equity")}
    return pd.DataFrame(sums | shared, pd.DatetimeIndex(times, name="time")).astype({"orders": int})


def trading_days(times: pd.Index) -> Times:
    """The day of each bar. A long one that opens the week on Sunday is Monday's."""
    day: Times = times.to_numpy().astype("datetime64[D]")
    if not np.is_busday(day, weekmask="Sat").any():
        day = np.busday_offset(day, 0, roll="forward")
    return day


def by_day(money: "pd.Series[float]") -> Floats:
    return np.asarray(by_date(money), np.float64)


def by_date(money: "pd.Series[float]") -> "pd.Series[float]":
    """Sums over the days that have bars."""
    dates, first_bars = np.unique(trading_days(money.index), return_index=True)
    return pd.Series(np.add.reduceat(money.to_numpy(np.float64), first_bars), dates)


def with_costs(books: pd.DataFrame, factor: float) -> pd.DataFrame:
    """The same trades with every charge multiplied, and no credit for swap received."""
    charges = books[list(CHARGES)].clip(lower=0).sum(axis=1)
    return books.assign(net=books["gross"] - factor * charges)


def timing(books: pd.DataFrame, market: Market, bars: range) -> pd.DataFrame:
    """Without swap received, and without what holding the average position made."""
    rows = slice(bars.start, bars.stop)
    mean_lots = books["position"].mean() * market.allowed_steps[rows] * market.contract.lot_step
    holding = mean_lots * market.moves[rows] * market.money_per_price_per_lot[rows]
    # Rounded, or the float dust left by a plain holder would have a Sharpe ratio of its own.
    return books.assign(net=(with_costs(books, 1)["net"] - holding).round(8))


def metrics_of(books: pd.DataFrame, markets: Portfolio) -> Metrics:
    """Of one symbol's books, or of the account's."""
    net, daily, deposit = books["net"], by_day(books["net"]), markets[0].rules.deposit
    return Metrics(
        sharpe=sharpe(daily, days_a_year(markets, net.index)),
        net_return=net.sum() / deposit,
        max_drawdown=drawdowns(net.to_numpy().cumsum()).max() / deposit,
        trades=int(books["orders"].sum()),
        days=len(daily),
    )


def performance(
    books: Sequence[pd.DataFrame], markets: Portfolio, tests: Sequence[range]
) -> Performance:
    """Of these symbols together."""
    account, every = account_books(books), pd.concat(map(_exposure, books, markets, tests))
    position, total = every["position"], every.sum()
    size_by_day = by_day(position.abs().sort_index())
    yearly_days = days_a_year(markets, account.index)
    mean_points, even_points = (
        _spreads(books[0], markets[0], tests[0]) if len(books) == 1 else (None, None)
    )
    return Performance(
        **metrics_of(account, markets).model_dump(),
        years=len(size_by_day) / yearly_days,
        days_in_market=int(np.count_nonzero(size_by_day)),
        time_long=(position > 0).mean(),
        time_short=(position < 0).mean(),
        time_flat=(position == 0).mean(),
        mean_size=position.abs().mean(),
        long_share=position.clip(lower=0).sum() / size_by_day.sum() if size_by_day.any() else 0.5,
        stops=int(total["stops"]),
        gross_money=account["gross"].sum(),
        charges_money={name: account[name].sum() for name in CHARGES},
        net_money=account["net"].sum(),
        rollover_money=total["rollover_money"],
        assumed_spread_share=total["traded_on_assumed"] / max(total["traded"], 1e-9),
        mean_spread_points=mean_points,
        break_even_spread_points=even_points,
        volatility=by_day(account["net"]).std() * np.sqrt(yearly_days) / markets[0].rules.deposit,
    )


def _exposure(books: pd.DataFrame, market: Market, bars: range) -> pd.DataFrame:
    rows = slice(bars.start, bars.stop)
    traded = _traded_steps(books) / market.allowed_steps[rows].clip(1)
    return books[["position"]].assign(
        stops=books["stopped"] & ~market.before_hole[rows],
        rollover_money=books["net"] * touches_rollover(market)[rows],
        traded=traded,
        traded_on_assumed=traded * market.spread_assumed[rows],
    )


def _spreads(books: pd.DataFrame, market: Market, bars: range) -> tuple[float, float | None]:
    """In points: the mean that was paid, and the one that would take all the profit."""
    rows, contract = slice(bars.start, bars.stop), market.contract
    money_per_point = contract.point * contract.lot_step * market.money_per_price_per_lot[rows]
    if not (cost_of_a_point := _traded_steps(books) @ money_per_point / 2):
        return market.spread_points[rows].mean(), None
    paid, before_spread = books["spread"].sum(), books["net"].sum() + books["spread"].sum()
    return paid / cost_of_a_point, before_spread / cost_of_a_point if before_spread > 0 else None


def touches_rollover(market: Market) -> NDArray[np.bool_]:
    """The bars that open or close on a dipped bid, or hold the rollover. Every D1 bar holds one."""
    bars = market.bars
    holds_it = (bars.time_of_day + bars.timeframe.hours > 24) & (bars.timeframe != D1)
    return np.asarray(market.dipped | np.roll(market.dipped, -1) | holds_it)


def carried_steps(books: pd.DataFrame) -> NDArray[np.int64]:
    """What is held from each bar into the next."""
    return np.append(np.where(books["stopped"], 0, books["steps"])[:-1], 0)


def opening_orders(books: pd.DataFrame) -> NDArray[np.int64]:
    """The lot steps bought at each bar's open."""
    return np.asarray(books["steps"] - np.roll(carried_steps(books), 1))


def _traded_steps(books: pd.DataFrame) -> NDArray[np.int64]:
    closed = books["steps"].to_numpy() - carried_steps(books)
    return np.asarray(abs(opening_orders(books)) + abs(closed))
