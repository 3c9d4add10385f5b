"""The simulator's machine code. Import it late: Numba takes a moment to load.

The rules are plain functions in trading.py and limits.py, on records. These are the ways in.
"""

import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from sacmt5.history.bars import Floats
from sacmt5.market import limits, trading
from sacmt5.market.policies import full_position, into_band, told_steps
from sacmt5.market.records import Records

Function = TypeVar("Function", bound=Callable[..., Any])
Rows = NDArray[np.intp]

CALLED: set[Any] = {into_band, told_steps, full_position}.union(
    *(filter(inspect.isfunction, vars(module).values()) for module in (limits, trading))
)
SOURCES = sorted({__file__, *(inspect.getfile(called) for called in CALLED)})
DIGEST = hashlib.sha256(b"".join(Path(file).read_bytes() for file in SOURCES)).hexdigest()[:12]

for called in CALLED:
    register_jitable(called)


def _compiled(function: Function) -> Function:
    """Compiled at its first call, and kept beside the package or else in the user's cache."""
    # Numba names what it keeps by this. Alone, it would miss a change in any file but this one.
    function.__qualname__ += f"_{DIGEST}"
    compiled = numba.njit(function, boundscheck=True)
    with suppress(RuntimeError):  # Neither place can be written in.
        compiled.enable_caching()
    return cast(Function, compiled)


@_compiled
def open_bars(account: Records, states: Records, bars: Records, books: Records, now: Rows) -> None:
    """`now` are the rows of the bars that open at one time."""
    for row in now:
        trading.open_bar(states[bars[row].symbol], bars[row], books[row])
        books[row].target_steps = states[bars[row].symbol].steps
    if account[0].is_on:
        limits.watch_open(account[0], bars[now[0]].limit_day, _equity(account, states))


@_compiled
def trade_bars(account: Records, states: Records, bars: Records, books: Records, now: Rows) -> None:
    """To the targets that the books hold by now."""
    limit = account[0]
    for row in now:
        trading.trade(states[bars[row].symbol], bars[row], books[row], limit.halted)
    if limit.is_on:
        limits.watch(limit, _equity(account, states))
    for row in now:
        trading.close_bar(states[bars[row].symbol], bars[row], books[row], limit.halted)
    if limit.is_on:
        limits.watch(limit, _equity(account, states))
    for row in now:
        books[row].halted, books[row].day_loss = limit.halted, limit.day_loss
        books[row].lowest_equity = limit.lowest_equity


@_compiled
def hold(states: Records, steps: int, bid: float) -> None:
    trading.hold(states[0], steps, bid)


@_compiled
def follow_bands(
    account: Records,
    states: Records,
    bars: Records,
    books: Records,
    by_time: Rows,
    starts: Rows,
    edges: NDArray[np.int64],
) -> None:
    """Every time in turn. Each one's rows lie in `by_time`, from one of `starts` to the next."""
    for time in range(len(starts) - 1):
        now = by_time[starts[time] : starts[time + 1]]
        open_bars(account, states, bars, books, now)
        for row in now:
            bar, state, low, high = (
                bars[row],
                states[bars[row].symbol],
                edges[row, 0],
                edges[row, 1],
            )
            if bar.frozen:
                continue
            if state.only_direction:
                told = told_steps(state.virtual_steps, state.steps)
                state.virtual_steps = into_band(told, low, high)
                books[row].target_steps = full_position(state.virtual_steps, bar.direction_steps)
            else:
                books[row].target_steps = into_band(state.steps, low, high)
        trade_bars(account, states, bars, books, now)


@_compiled
def follow(edges: Floats) -> Floats:
    """From flat, into each low and high in turn."""
    positions, held = np.empty(len(edges)), 0.0
    for row in range(len(edges)):
        positions[row] = held = into_band(held, edges[row, 0], edges[row, 1])
    return positions


@_compiled
def _equity(account: Records, states: Records) -> float:
    equity: float = account[0].deposit
    for state in states:
        equity += state.shown
    return equity
