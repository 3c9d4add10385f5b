"""Policies made from fixed targets, or from other policies."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sacmt5.market.market import Market

Number = TypeVar("Number", int, float)
Policy = Callable[[int, int], int]
"""(index of the bar that is opening, lot steps held) -> lot steps wanted."""


class BandPolicy:
    """A policy that is data, which `simulate` runs wholly compiled: a band at each bar.

    A position inside the band stays, and one outside goes to its nearer edge. The edges are
    rounded to whole lot steps, and the first of each is `first_bar`'s.
    """

    def __init__(self, low_steps: NDArray[Any], high_steps: NDArray[Any], first_bar: int = 0):
        edges = np.stack([low_steps, high_steps], axis=1)
        if not np.isfinite(edges).all():
            raise ValueError("A band's edges must be finite numbers.")
        self.edges: NDArray[np.int64] = np.rint(edges).astype(np.int64)
        self.first_bar = first_bar

    def __call__(self, bar: int, held_steps: int) -> int:
        low, high = self.on(range(bar, bar + 1))[0]
        return into_band(held_steps, int(low), int(high))

    def on(self, bars: range) -> NDArray[np.int64]:
        """The low and the high at each of those bars."""
        start, stop = bars.start - self.first_bar, bars.stop - self.first_bar
        if start < 0 or stop > len(self.edges):
            known = range(self.first_bar, self.first_bar + len(self.edges))
            raise IndexError(f"The policy has bands for the bars in {known}, not in {bars}.")
        return self.edges[start:stop]


@dataclass(eq=False)
class DirectionOnly:
    """See `direction_only`."""

    policy: Policy
    market: Market
    virtual_steps: int = 0

    def __call__(self, bar: int, held_steps: int) -> int:
        self.virtual_steps = self.policy(bar, told_steps(self.virtual_steps, held_steps))
        return full_position(self.virtual_steps, int(self.market.direction_steps[bar]))


def into_band(held: Number, low: Number, high: Number) -> Number:
    return max(low, min(held, high))


def told_steps(virtual_steps: int, held_steps: int) -> int:
    return virtual_steps if held_steps else 0


def full_position(steps: int, allowed_steps: int) -> int:
    return allowed_steps if steps > 0 else -allowed_steps if steps < 0 else 0


def replay(target_steps: NDArray[Any], first_bar: int = 0) -> BandPolicy:
    """Ask for `target_steps[0]` on `first_bar`, and so on, whatever is held."""
    return BandPolicy(target_steps, target_steps, first_bar)


def one_bar_late(target_steps: NDArray[Any], first_bar: int = 0) -> BandPolicy:
    """`replay`, with each decision reaching the broker a bar after it was made."""
    return replay(np.r_[0, target_steps[:-1]], first_bar)


def direction_only(policy: Policy, market: Market) -> Policy:
    """The wizard EA: one size on the side that the policy wants. Good for one pass.

    The policy is told the steps that it last asked for, since it never learned to hold the full
    position that is really open. Once a rule has closed that position, it is told that it is flat.
    Simulate it on a market `without_guards`.
    """
    return DirectionOnly(policy, market)


def without_guards(market: Market) -> Market:
    """The same market with no stop and no spread limit."""
    return market.with_rules(stop_loss_percent=0.0, max_spread_bp=0.0)


def without_halts(market: Market) -> Market:
    """The same market with loss limits that only watch, since a halt would cut a test short."""
    return market.with_rules(daily_loss_percent=0.0, max_drawdown_percent=0.0, max_loss_percent=0.0)
