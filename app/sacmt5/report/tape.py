"""The test bar by bar, packed into the page: any day can be read, and any size booked again."""

import base64
import zlib

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sacmt5.evidence import risk
from sacmt5.evidence.books import by_day, carried_steps
from sacmt5.evidence.judge import BacktestResult
from sacmt5.record import Record

NO_EXIT, STOP, LAST_BAR = range(3)
"""How a position ended within its bar. A last bar is the test's, or the one before a hole."""


class Column(Record):
    unit: float
    running: bool
    """Each number is the change from the one before."""
    data: str
    """Whole units as float64, with all the first bytes, then all the second, deflated."""


class Tape(Record):
    """`bars.js` and `risk.js` read it."""

    currency: str
    deposit: float
    point: float
    lot_step: float
    allowed_steps: int
    money_per_price_per_lot: float
    bar_seconds: int
    month_days: int
    block_days: int
    blocks_a_year: int
    columns: dict[str, Column]


def tape_of(result: BacktestResult, unrounded: pd.DataFrame | None) -> Tape:
    """`unrounded` holds the same policy's books at a size that rounds nothing away."""
    books, market, test = result.books, result.backtest.market, result.backtest.test
    contract, rows = market.contract, slice(test.start, test.stop)
    bars, rates = market.bars[rows], market.cost_rates
    points = bars.open / contract.point
    tick = contract.point / (1 if np.allclose(points, points.round(), 0, 1e-3) else 100)
    dust = contract.point * contract.money_per_price_per_lot / 1e4
    """Of one lot's money: too little to add up to a cent."""

    def exits(of: pd.DataFrame) -> tuple[Column, Column]:
        closed = (of["steps"] - carried_steps(of)).to_numpy()
        kind = np.where(of["stopped"] & ~market.before_hole[rows], STOP, LAST_BAR)
        money_per_price = closed * contract.lot_step * contract.money_per_price_per_lot
        move = of["gross"] / np.where(closed, money_per_price, np.inf)
        return _packed(np.where(closed, kind, NO_EXIT)), _packed(move, contract.point / 1e4)

    columns = {
        "time": _packed(bars.time.astype(np.int64), running=True),
        "day": _packed(risk.trading_days(books).astype(np.int64), running=True),
        "bid": _packed(bars.open, tick, running=True),
        "profit": _packed(books["net"].cumsum(), 1e-4, running=True),
        **{name: _packed(books[name]) for name in ("steps", "orders", "stopped")},
    }
    columns["exit"], columns["exit_move"] = exits(books)
    blocks, starts = risk.resampled_years(by_day(books["net"]), market)
    if unrounded is not None:
        prices = (bars.open, bars.high, bars.low, bars.close)
        columns["unrounded_exit"], columns["unrounded_exit_move"] = exits(unrounded)
        columns |= {
            "unrounded": _packed(unrounded["position"], 1 / risk.UNROUNDED_STEPS, running=True),
            "limit_day": _packed(risk.limit_days(market, test).astype(np.int64), running=True),
            "to_low": _packed(np.min(prices, axis=0) - bars.open, tick),
            "to_high": _packed(np.max(prices, axis=0) - bars.open, tick),
            "to_close": _packed(bars.close - bars.open, tick),
            "spread": _packed(market.spread_points[rows] * contract.point, contract.point / 1e3),
            "commission": _packed(rates.commission_per_lot[rows], dust),
            "slippage": _packed(rates.slippage_per_lot_squared[rows], dust / 100),
            "swap_long": _packed(rates.swap_long_per_lot[rows], dust),
            "swap_short": _packed(rates.swap_short_per_lot[rows], dust),
            "block_starts": _packed(starts.ravel()),
        }
    return Tape(
        currency=contract.account_currency,
        deposit=market.rules.deposit,
        point=contract.point,
        lot_step=contract.lot_step,
        allowed_steps=market.allowed_steps,
        money_per_price_per_lot=contract.money_per_price_per_lot,
        bar_seconds=bars.timeframe.seconds,
        month_days=risk.month_days(market),
        block_days=blocks.shape[1],
        blocks_a_year=starts.shape[1],
        columns=columns,
    )


def _packed(values: ArrayLike, unit: float = 1, *, running: bool = False) -> Column:
    units = np.rint(np.asarray(values, np.float64) / unit) + 0.0  # The sum has no -0.
    units = np.diff(units, prepend=0) if running else units
    planes = units.astype("<f8").view(np.uint8).reshape(-1, 8).T.tobytes()
    return Column(
        unit=unit, running=running, data=base64.b64encode(zlib.compress(planes, 4)).decode()
    )
