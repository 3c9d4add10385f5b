"""What the screen believes of a term before it has seen any bars."""

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import FAST, HOUR, MONTH, OTHER_SYMBOLS, SLOW, TURN, USERS, Basis
from sacmt5.history.bars import Floats

FAMILY_ODDS = {
    FAST: 0.5,
    USERS: 0.5,
    OTHER_SYMBOLS: 0.2,
    SLOW: 0.1,
    HOUR: 0.1,
    TURN: 0.05,
    MONTH: 0.03,
}
"""That the first slot holds one of the family's columns alone, against its being empty."""
PAIR_ODDS = 0.1
"""The same for each pairing of two families."""
NEXT_SLOT_ODDS = 0.3
"""Against the slot before. A market has few effects, and each spare slot lets in some noise."""
SORTS = np.array([0.5, 0.25, 0.25])
"""The chances that a basket's effect acts on all its symbols, on one, and on some."""
SOME_SHARE = 0.35
"""Each symbol's chance of being among those."""
SLOW_PAIR_ODDS = 0.3
"""Against those of other pairs. A slow input has few turns in a history, and so fits by luck."""
HOURLY_EFFECTS = np.array([0.004, 0.012, 0.036])
"""The deviations of a real term's correlation with the next hour's return."""
QUICK_SIZES, SLOW_SIZES = (0.05, 0.25, 0.7), (0.4, 0.4, 0.2)
"""The chance of each. A slow effect is cheap to trade, so only a small one would have lasted."""


def log_prior(basis: Basis, left: NDArray[np.int32], right: NDArray[np.int32]) -> Floats:
    """A family's odds are shared out evenly among its terms."""
    sizes, one, other = np.bincount(basis.families), basis.families[left], basis.families[right]
    partners = sizes[other] / np.where(one == other, 2, 1)
    pair_odds = PAIR_ODDS * np.where(basis.is_slow[left] | basis.is_slow[right], SLOW_PAIR_ODDS, 1)
    alone = np.array([FAMILY_ODDS[family] for family in one.tolist()])
    odds: Floats = np.where(right == 0, alone, pair_odds / partners) / sizes[one]
    return np.log(odds)


def effect_sizes(
    basis: Basis, left: NDArray[np.int32], right: NDArray[np.int32]
) -> tuple[Floats, Floats]:
    """The sizes, for a decision's return, and the log chance of each: shape (sizes, terms)."""
    is_slow = basis.is_slow[left] & (basis.is_slow[right] | (right == 0))
    is_slow |= basis.hours_a_decision >= 24
    chances = np.where(is_slow[:, None], SLOW_SIZES, QUICK_SIZES).T
    # The same yearly Sharpe ratio is a larger correlation over a longer bar.
    return HOURLY_EFFECTS * np.sqrt(max(basis.hours_a_decision, 1)), np.log(chances)
