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

from sacmt5.market import limits, trading
from sacmt5.market.policies import full_position, into_band, told_steps
from sacmt5.market.records import Records

Function = TypeVar("Function", bound=Callable[..., Any])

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
def open_bar(account: Records, bars: Records, books: Records, index: int) -> int:
    """Returns the lot steps still held."""
    trading.open_bar(account[0], bars[index], books[index])
    return account[0].steps  # type: ignore[no-any-return]


@_compiled
def trade(
    account: Records, bars: Records, books: Records, index: int, target: int
) -> tuple[int, float]:
    """Returns the lot steps held from the open, and the bar's profit after charges."""
    trading.trade(account[0], bars[index], books[index], target)
    return books[index].steps, books[index].net


@_compiled
def hold(account: Records, steps: int, bid: float) -> None:
    trading.hold(account[0], steps, bid)


@_compiled
def follow_bands(
    account: Records, bars: Records, books: Records, edges: NDArray[np.int64], full_steps: int
) -> None:
    """Every bar in turn. With `full_steps`, only the direction is traded, at that size."""
    virtual_steps = 0
    for index in range(len(bars)):
        target = held = open_bar(account, bars, books, index)
        if not bars[index].frozen:
            told = told_steps(virtual_steps, held) if full_steps else held
            virtual_steps = into_band(told, edges[index, 0], edges[index, 1])
            target = full_position(virtual_steps, full_steps) if full_steps else virtual_steps
        trade(account, bars, books, index, target)
