"""How much of the screen's forecast each input, and each of a user's ideas, carries."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.agent.basis import Basis
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles

MOST_SOURCES = 12


class Influence(NamedTuple):
    """Of the terms that have the idea in them, as the mean over the members."""

    evidence: float
    """The size of their effect in standard errors, after the screen's doubt has shrunk it."""
    share: float
    """Of the forecast's variance. A term of two ideas counts for both."""


class Source(NamedTuple):
    """An input, or a pair of them."""

    share: float
    """Of the signals' weights."""
    by_symbol: Floats
    """Its effect on each, against the strongest. It is negative where it acts the other way."""


def sources(
    basis: Basis, left: NDArray[np.int32], right: NDArray[np.int32], effects: Floats
) -> dict[str, Source]:
    """The largest first. `effects` have shape (members, symbols, terms)."""
    pairs = zip(left, right, strict=True)
    names = np.array(
        [" with ".join(sorted({basis.sources[i], basis.sources[j or i]})) for i, j in pairs]
    )
    size = np.linalg.norm(effects, axis=1).sum(axis=0)
    shares, found = pd.Series(size / (size.sum() + 1e-18)).groupby(names).sum(), {}
    for name, share in shares.nlargest(MOST_SOURCES).items():
        own = effects[..., names == name].mean(axis=0)
        alike = own @ own[np.linalg.norm(own, axis=1).argmax()]
        found[str(name)] = Source(float(share), alike / (alike.max() + 1e-30))
    return found


def influences(
    basis: Basis,
    left: NDArray[np.int32],
    right: NDArray[np.int32],
    effects: Floats,
    correlation: Singles,
) -> dict[str, Influence]:
    """`effects` are in standard errors, with shape (members, symbols, terms)."""
    fitted, found = effects @ correlation, {}
    for name, columns in basis.ideas.items():
        own = effects * (columns[left] | columns[right])
        variance = np.sum(own @ correlation * own, axis=(1, 2)).clip(0)
        share = np.sum(own * fitted) / (np.sum(effects * fitted) + 1e-18)
        found[name] = Influence(float(np.sqrt(variance).mean()), float(share.clip(0, 1)))
    return found
