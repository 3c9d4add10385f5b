"""The test, packed into the page: any day can be read, and any size booked again."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence import risk
from sacmt5.evidence.books import by_day, carried_steps, trading_days
from sacmt5.evidence.coarseness import FEWEST_STEPS, usual_steps
from sacmt5.evidence.judge import BacktestResult, SymbolResult
from sacmt5.market.bands import Bands
from sacmt5.market.market import Market
from sacmt5.market.portfolio import days_a_year
from sacmt5.market.simulator import bar_records, limit_days, opening_state
from sacmt5.market.trading import State
from sacmt5.record import Record
from sacmt5.report.packing import MONEY_UNIT, Columns, bytes_of, packed, packed_closely
from sacmt5.report.sizes import Outcome, capped_from, middle_steps, other_outcomes, outcome_of

NO_EXIT, STOP, LAST_BAR = range(3)
"""How a position ended within its bar. A last bar is the test's, or the one before a hole."""
BAR_ENDS = ("low", "high", "close")
FLAGS = ("frozen", "too_wide", "weekend", "before_hole")
BAND_UNIT = 1e-5


class SymbolTape(Record):
    name: str
    usual_steps: float
    bar_seconds: int
    days: Columns
    bars: Columns
    """As far as there is room for every symbol's: the orders, the profit, and the terms."""

    # As in the simulator's `State`.
    point: float
    lot_step: float
    stop_loss_percent: float
    stop_pause_seconds: float
    seconds_to_stop: float


class Tape(Record):
    """`tape.js` unpacks it."""

    currency: str
    deposit: float
    risk_percent: float
    max_lots: float | None
    fewest_steps: int = FEWEST_STEPS
    middle_steps: float
    capped_from: list[float]
    days_a_year: int
    month_days: int
    block_days: int
    blocks_a_year: int
    account: Columns
    outcomes: list[Outcome]
    """The tested size's first. There are others only where the bars lack their terms."""
    symbols: list[SymbolTape]

    def has(self, column: str) -> bool:
        return column in self.symbols[0].bars


def tape_of(result: BacktestResult, bands: Sequence[Bands], room_bytes: int) -> Tape:
    """Every symbol by the day, and as much of its bars as fits in the room."""
    symbols, first, traded = result.symbols, result.markets[0], result.judgement.test.trades
    # The account's days, which have a weekend if any symbol does.
    day = pd.Series(trading_days(result.books.index).astype(np.int64), result.books.index)
    bar_days = [np.asarray(day[symbol.books.index], np.int64) for symbol in symbols]
    blocks, starts = risk.resampled_years(by_day(result.books["net"]), result.markets)
    account = {"day": packed(day.unique(), running=True), "block_starts": packed(starts.ravel())}
    days = list(map(_days, symbols, bar_days))
    outcomes = [outcome_of(result.books, first.rules.deposit)]
    room_bytes -= bytes_of(account, outcomes[0].days, *days)

    wanted = (
        map(_orders, symbols, bar_days),
        map(_profit, symbols),
        map(partial(_terms, first), symbols, bands),
    )
    layers = _those_that_fit(wanted, room_bytes) if traded else []
    if traded and len(layers) < len(wanted):
        outcomes += (others := list(other_outcomes(result, bands)))
        layers = _those_that_fit(layers, room_bytes - bytes_of(*(one.days for one in others)))
    return Tape(
        currency=first.contract.account_currency,
        deposit=first.rules.deposit,
        risk_percent=first.rules.risk_percent,
        max_lots=first.rules.max_lots,
        middle_steps=middle_steps(result),
        capped_from=capped_from(result) if traded else [],
        days_a_year=days_a_year(result.markets),
        month_days=risk.month_days(result.markets),
        block_days=blocks.shape[1],
        blocks_a_year=starts.shape[1],
        account=account,
        outcomes=outcomes,
        symbols=list(map(_symbol_tape, symbols, days, *layers)),
    )


def _those_that_fit(layers: Iterable[Iterable[Columns]], room_bytes: int) -> list[list[Columns]]:
    """The first few. A layer has columns for each symbol, and none is packed past the room."""
    kept: list[list[Columns]] = []
    for layer in layers:
        kept.append([])
        for columns in layer:
            if (room_bytes := room_bytes - bytes_of(columns)) < 0:
                return kept[:-1]
            kept[-1].append(columns)
    return kept


def _symbol_tape(symbol: SymbolResult, days: Columns, *layers: Columns) -> SymbolTape:
    market = symbol.backtest.market
    state = opening_state(market)[0]
    return SymbolTape(
        name=market.contract.symbol,
        usual_steps=usual_steps(market, symbol.backtest.test),
        bar_seconds=market.bars.timeframe.seconds,
        days=days,
        bars={name: column for layer in layers for name, column in layer.items()},
        **{name: state[name] for name in SymbolTape.model_fields if name in State.__annotations__},
    )


def _days(symbol: SymbolResult, bar_days: NDArray[np.int64]) -> Columns:
    market, rows = _bars_of(symbol)
    day = symbol.books.assign(close=market.bars.close[rows]).groupby(bar_days)
    return {
        "day": packed(np.unique(bar_days), running=True),
        "bid": packed(day["close"].last(), _tick(symbol), running=True),
        "profit": packed(day["net"].sum().cumsum(), MONEY_UNIT, running=True),
        "orders": packed(day["orders"].sum()),
        "long": packed(day["steps"].max().clip(lower=0), running=True),
        "short": packed(-day["steps"].min().clip(upper=0), running=True),
    }


def _orders(symbol: SymbolResult, bar_days: NDArray[np.int64]) -> Columns:
    (market, rows), books, tick = _bars_of(symbol), symbol.books, _tick(symbol)
    closed = (books["steps"] - carried_steps(books)).to_numpy()
    exits = np.where(books["stopped"] & ~market.before_hole[rows], STOP, LAST_BAR)
    money_per_price = closed * market.contract.lot_step * market.money_per_price_per_lot[rows]
    return {
        "time": packed(market.bars.time[rows].astype(np.int64), running=True),
        "day": packed(bar_days, running=True),
        "bid": packed(market.bars.open[rows], tick, running=True),
        "steps": packed(books["steps"], running=True),
        "stopped": packed(books["stopped"]),
        "exit": packed(np.where(closed, exits, NO_EXIT)),
        "exit_move": packed(books["gross"] / np.where(closed, money_per_price, np.inf), tick),
    }


def _profit(symbol: SymbolResult) -> Columns:
    return {"profit": packed(symbol.books["net"].cumsum(), MONEY_UNIT, running=True)}


def _terms(first: Market, symbol: SymbolResult, bands: Bands) -> Columns:
    """All that `trading.js` needs besides. The daily limit keeps the `first` symbol's clock."""
    (market, rows), tick = _bars_of(symbol), _tick(symbol)
    contract, bars = market.contract, bar_records(market, symbol.backtest.test)
    # Of one lot's money, and too little to add up to a cent.
    dust, rates = contract.point * contract.money_per_price_per_lot / 1e4, bars["cost_rates"]
    columns = {
        "band_low": packed(bands.low, BAND_UNIT),
        "band_width": packed(bands.high - bands.low, BAND_UNIT),
        "limit_day": packed(limit_days(first, market.bars.time[rows]), running=True),
        **{f"to_{end}": packed(bars[end] - bars["open"], tick) for end in BAR_ENDS},
        **{name: packed(bars[name]) for name in FLAGS},
        "spread": packed(bars["spread"], contract.point / 1e3, running=True),
        "money_per_price_per_step": packed_closely(bars["money_per_price_per_step"]),
        "commission": packed(rates["commission_per_lot"], dust, running=True),
        "slippage": packed(rates["slippage_per_lot_squared"], dust / 100, running=True),
        "swap_long": packed(rates["swap_long_per_lot"], dust),
        "swap_short": packed(rates["swap_short_per_lot"], dust),
    }
    if market.rules.max_lots:
        return columns
    by_risk, by_cap = (lots[rows] / contract.lot_step for lots in market.lots_by_risk_and_cap)
    return columns | {"by_risk": packed_closely(by_risk), "by_cap": packed_closely(by_cap)}


def _bars_of(symbol: SymbolResult) -> tuple[Market, slice]:
    return symbol.backtest.market, slice(symbol.backtest.test.start, symbol.backtest.test.stop)


def _tick(symbol: SymbolResult) -> float:
    """The point, unless the prices are finer."""
    market, rows = _bars_of(symbol)
    points = market.bars.open[rows] / market.contract.point
    return market.contract.point / (1 if np.allclose(points, points.round(), 0, 1e-3) else 100)
