"""No-trade bands: stay put inside one, and trade to its nearer edge from outside."""

from typing import NamedTuple

import numpy as np

from sacmt5.history.bars import Floats
from sacmt5.market.policies import BandPolicy


class Bands(NamedTuple):
    """One for each bar, as positions in -1..1."""

    low: Floats
    high: Floats

    def policy(self, allowed_steps: int) -> BandPolicy:
        """In whole lot steps, rounded as the exported actor rounds."""
        return BandPolicy(self.low * allowed_steps, self.high * allowed_steps)

    def follow(self) -> Floats:
        """The positions from flat, with no rounding and no rules.

        Two clips in a row are one clip, so the path takes log2(bars) array passes.
        """
        low, high = self.low.copy(), self.high.copy()
        for power in range(len(low).bit_length()):
            span = 1 << power
            low[span:], high[span:] = np.clip([low[:-span], high[:-span]], low[span:], high[span:])
        return np.minimum(np.maximum(low, 0), high)
