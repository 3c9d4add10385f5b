"""Figures read from the simulator's books."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence.evaluation import Metrics, Performance
from sacmt5.evidence.metrics import drawdowns, sharpe
from sacmt5.history.bars import Floats, Times
from sacmt5.history.timeframes import D1
from sacmt5.market.market import Market
from sacmt5.market.simulator import CHARGES


def days_a_year(market: Market) -> int:
    return 365 if market.contract.trades_weekends else 260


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


def timing(books: pd.DataFrame, market: Market, bars: range) -> Floats:
    """Daily results, less swap received and less what holding the average position made."""
    mean_lots = books["steps"].mean() * market.contract.lot_step
    holding = mean_lots * market.moves[bars.start : bars.stop]
    holding *= market.contract.money_per_price_per_lot
    # Rounded, or the float dust left by a plain holder would have a Sharpe ratio of its own.
    return by_day(with_costs(books, 1)["net"] - holding).round(8)


def metrics_of(books: pd.DataFrame, market: Market) -> Metrics:
    net, daily, deposit = books["net"], by_day(books["net"]), market.rules.deposit
    return Metrics(
        sharpe=sharpe(daily, days_a_year(market)),
        net_return=net.sum() / deposit,
        max_drawdown=drawdowns(net.to_numpy().cumsum()).max() / deposit,
        trades=int(books["orders"].sum()),
        days=len(daily),
    )


def performance(books: pd.DataFrame, market: Market, bars: range) -> Performance:
    position, contract = books["position"], market.contract
    size_by_day, net_money = by_day(position.abs()), books["net"].sum()
    money_per_point = contract.point * contract.money_per_price_per_lot
    traded_steps = _traded_steps(books)
    cost_of_a_point = traded_steps.sum() * contract.lot_step * money_per_point / 2
    before_spread = net_money + books["spread"].sum()
    traded = cost_of_a_point > 0
    rows = slice(bars.start, bars.stop)
    offered_points = market.spread_points[rows].mean()
    return Performance(
        **metrics_of(books, market).model_dump(),
        years=len(size_by_day) / days_a_year(market),
        days_in_market=int(np.count_nonzero(size_by_day)),
        time_long=(position > 0).mean(),
        time_short=(position < 0).mean(),
        time_flat=(position == 0).mean(),
        mean_size=position.abs().mean(),
        long_share=position.clip(lower=0).sum() / size_by_day.sum() if traded else 0.5,
        stops=int((books["stopped"] & ~market.before_hole[rows]).sum()),
        gross_money=books["gross"].sum(),
        charges_money={name: books[name].sum() for name in CHARGES},
        net_money=net_money,
        rollover_money=books["net"][touches_rollover(market)[rows]].sum(),
        assumed_spread_share=traded_steps[market.spread_assumed[rows]].sum()
        / max(traded_steps.sum(), 1),
        mean_spread_points=books["spread"].sum() / cost_of_a_point if traded else offered_points,
        break_even_spread_points=before_spread / cost_of_a_point if before_spread > 0 else None,
    )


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
