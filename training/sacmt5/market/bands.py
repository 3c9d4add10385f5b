"""No-trade bands: stay put inside one, and trade to its nearer edge from outside."""

from typing import NamedTuple

import numpy as np

from sacmt5.history.bars import Floats
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy
from sacmt5.market.simulator import machine_code

EDGE_STEPS = 64
"""The agent rounds its edges to this share of a unit before the tanh. A large account then sends
no dust, and one processor's last bit seldom gives another position than the next one's."""


class Bands(NamedTuple):
    """One for each bar, as positions in -1..1."""

    low: Floats
    high: Floats

    def policy(self, market: Market, first_bar: int = 0) -> BandPolicy:
        """In whole lot steps, rounded as the exported actor rounds."""
        allowed_steps = market.allowed_steps[first_bar : first_bar + len(self.low)]
        return BandPolicy(self.low * allowed_steps, self.high * allowed_steps, first_bar)

    def follow(self) -> Floats:
        """The positions from flat, with no rounding and no rules."""
        positions: Floats = machine_code().follow(np.stack(self, axis=1, dtype=float))
        return positions
