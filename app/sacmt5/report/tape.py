"""The test bar by bar, packed into the page: any day can be read, and any size booked again."""

import base64
import zlib

import numpy as np
from numpy.typing import ArrayLike

from sacmt5.evidence import risk
from sacmt5.evidence.books import by_day, carried_steps, trading_days
from sacmt5.evidence.judge import BacktestResult
from sacmt5.market.bands import Bands
from sacmt5.market.simulator import bar_records, opening_state
from sacmt5.market.trading import State
from sacmt5.record import Record

NO_EXIT, STOP, LAST_BAR = range(3)
"""How a position ended within its bar. A last bar is the test's, or the one before a hole."""
BAR_ENDS = ("low", "high", "close")
FLAGS = ("frozen", "too_wide", "weekend", "before_hole")


class Column(Record):
    unit: float
    running: bool
    """Each number is the change from the one before."""
    data: str
    """Whole units 0, -1, 1, -2 as 0, 1, 2, 3: all their first bytes, then the second, deflated."""


class Tape(Record):
    """`bars.js` and `risk.js` read it."""

    currency: str
    deposit: float
    allowed_steps: int
    bar_seconds: int
    month_days: int
    block_days: int
    blocks_a_year: int
    columns: dict[str, Column]

    # As in the simulator's `State`.
    point: float
    lot_step: float
    money_per_price_per_step: float
    stop_loss_percent: float
    stop_pause_seconds: float
    seconds_to_stop: float


def tape_of(result: BacktestResult, unrounded: Bands | None) -> Tape:
    books, market, test = (
        result.symbols[0].books,
        result.symbols[0].backtest.market,
        result.symbols[0].backtest.test,
    )
    contract, bars = market.contract, bar_records(market, test)
    points = bars["open"] / contract.point
    tick = contract.point / (1 if np.allclose(points, points.round(), 0, 1e-3) else 100)
    closed = (books["steps"] - carried_steps(books)).to_numpy()
    exits = np.where(books["stopped"] & ~bars["before_hole"], STOP, LAST_BAR)
    money_per_price = closed * contract.lot_step * contract.money_per_price_per_lot
    columns = {
        "time": _packed(bars["seconds"], running=True),
        "day": _packed(trading_days(books.index).astype(np.int64), running=True),
        "bid": _packed(bars["open"], tick, running=True),
        "profit": _packed(books["net"].cumsum(), 1e-4, running=True),
        "exit": _packed(np.where(closed, exits, NO_EXIT)),
        "exit_move": _packed(books["gross"] / np.where(closed, money_per_price, np.inf), tick),
        **{name: _packed(books[name]) for name in ("steps", "orders", "stopped")},
    }
    blocks, starts = risk.resampled_years(by_day(books["net"]), [market])
    if unrounded:
        # Of one lot's money, and too little to add up to a cent.
        dust = contract.point * contract.money_per_price_per_lot / 1e4
        rates, fine_step = bars["cost_rates"], 1e-5
        columns |= {
            "band_low": _packed(unrounded.low, fine_step),
            "band_width": _packed(unrounded.high - unrounded.low, fine_step),
            "limit_day": _packed(bars["limit_day"], running=True),
            **{f"to_{end}": _packed(bars[end] - bars["open"], tick) for end in BAR_ENDS},
            **{name: _packed(bars[name]) for name in FLAGS},
            "spread": _packed(bars["spread"], contract.point / 1e3, running=True),
            "commission": _packed(rates["commission_per_lot"], dust),
            "slippage": _packed(rates["slippage_per_lot_squared"], dust / 100),
            "swap_long": _packed(rates["swap_long_per_lot"], dust),
            "swap_short": _packed(rates["swap_short_per_lot"], dust),
            "block_starts": _packed(starts.ravel()),
        }
    terms = opening_state(market)[0]
    return Tape(
        currency=contract.account_currency,
        deposit=market.rules.deposit,
        allowed_steps=market.allowed_steps[-1],
        money_per_price_per_step=bars["money_per_price_per_step"][-1],
        bar_seconds=market.bars.timeframe.seconds,
        month_days=risk.month_days([market]),
        block_days=blocks.shape[1],
        blocks_a_year=starts.shape[1],
        columns=columns,
        **{name: terms[name] for name in Tape.model_fields if name in State.__annotations__},
    )


def _packed(values: ArrayLike, unit: float = 1, *, running: bool = False) -> Column:
    units = np.rint(np.asarray(values, np.float64) / unit).astype(np.int64)
    units = np.diff(units, prepend=0) if running else units
    zigzag = 2 * abs(units) - (units < 0)
    planes = zigzag.astype("<u8").view(np.uint8).reshape(-1, 8).T
    deflate = zlib.compressobj(4, strategy=zlib.Z_FILTERED)
    packed = deflate.compress(planes.tobytes()) + deflate.flush()
    return Column(unit=unit, running=running, data=base64.b64encode(packed).decode())
