"""What the screen believes of a term before it has seen any bars."""

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import SLOW, Basis
from sacmt5.history.bars import Floats

PRIOR_ODDS = 0.1
"""That a slot holds a term of a given family, against its being empty."""
PAIR_ODDS = 1.0
"""Against those of a term alone."""
SLOW_PAIR_ODDS = 0.3
"""Against those of other pairs. A slow input has few turns in a history, and so fits by luck."""
HOURLY_EFFECTS = np.array([0.004, 0.012, 0.036])
"""The deviations of a real term's correlation with the next hour's return."""
QUICK_SIZES, SLOW_SIZES = (0.1, 0.3, 0.6), (0.4, 0.4, 0.2)
"""The chance of each. A slow effect is cheap to trade, so only a small one would have lasted."""


def log_prior(basis: Basis, left: NDArray[np.int32], right: NDArray[np.int32]) -> Floats:
    """Each family alone, and each pairing of two families, is about as likely as any other."""
    sizes, one, other = np.bincount(basis.families), basis.families[left], basis.families[right]
    partners = sizes[other] / np.where(one == other, 2, 1)
    pair_odds = PAIR_ODDS * np.where((one == SLOW) | (other == SLOW), SLOW_PAIR_ODDS, 1)
    odds: Floats = PRIOR_ODDS / sizes[one] * np.where(right == 0, 1, pair_odds / partners)
    return np.log(odds)


def effect_sizes(
    basis: Basis, left: NDArray[np.int32], right: NDArray[np.int32]
) -> tuple[Floats, Floats]:
    """The sizes, for a decision's return, and the log chance of each: shape (sizes, terms)."""
    is_slow = (basis.families[left] == SLOW) & ((basis.families[right] == SLOW) | (right == 0))
    chances = np.where(is_slow[:, None], SLOW_SIZES, QUICK_SIZES).T
    # The same yearly Sharpe ratio is a larger correlation over a longer bar.
    return HOURLY_EFFECTS * np.sqrt(max(basis.hours_a_decision, 1)), np.log(chances)
