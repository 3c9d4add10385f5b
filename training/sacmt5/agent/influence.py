"""How much of the screen's forecast each of a user's ideas carries."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import Basis
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles


class Influence(NamedTuple):
    """Of the terms that have the idea in them, as the mean over the members."""

    evidence: float
    """The size of their effect in standard errors, after the screen's doubt has shrunk it."""
    share: float
    """Of the forecast's variance. A term of two ideas counts for both."""


def influences(
    basis: Basis,
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    effects: Floats,
    correlation: Singles,
) -> dict[str, Influence]:
    """`effects` are in standard errors, with shape (members, terms)."""
    fitted, found = effects @ correlation, {}
    for name, columns in basis.ideas.items():
        own = effects * (columns[left] | columns[right])
        variance = np.sum(own @ correlation * own, axis=1).clip(0)
        share = np.sum(own * fitted) / (np.sum(effects * fitted) + 1e-18)
        found[name] = Influence(float(np.sqrt(variance).mean()), float(share.clip(0, 1)))
    return found
