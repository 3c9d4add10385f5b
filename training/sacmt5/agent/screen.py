"""Finds the few signals worth showing to the networks.

A signal explains under 1% of the variance of hourly returns, so a network that sees every feature
learns mostly noise. The screen weighs some 50,000 terms by their evidence, with the sum of single
effects of Wang, Sarkar, Carbonetto and Stephens (2020). Each signal is a blend of like terms.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import HOUR, Basis
from sacmt5.agent.influence import Influence, influences
from sacmt5.agent.prior import NEXT_SLOT_ODDS, effect_sizes, log_prior
from sacmt5.agent.sums import Sums
from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles

SIGNALS = 6
KEPT_TERMS = 256
PAIRS_A_MEMBER = 100
SAMPLED_ROWS = 8192
"""Enough to tell how alike two terms are. What they predict is summed over every row."""
SMALLEST_RMS = 1e-3
SWEEPS = 5
CERTAIN = 0.9

Indices = NDArray[np.int32]


class Screen(NamedTuple):
    """Every member's signals, as weighted sums of products of centred basis columns."""

    centre: Singles
    left: Indices
    right: Indices
    weights: Singles
    """Shape (terms, members, SIGNALS)."""
    hour_share: Singles
    """How much of each member's signals involves the hour."""

    def signals(self, columns: Tensor) -> Tensor:
        """Centred (columns, bars) -> (members, bars, SIGNALS), whose sum has a variance of one."""
        terms, members, signals = self.weights.shape
        products = tf.gather(columns, self.left) * tf.gather(columns, self.right)
        flat = tf.matmul(tf.reshape(self.weights, (terms, -1)), products, transpose_a=True)
        return ops.transpose(tf.reshape(flat, (members, signals, -1)), (0, 2, 1))


class Findings(NamedTuple):
    screen: Screen
    strength: Floats
    """For each member, the expected next score at a sum of signals of one. Doubt shrinks it."""
    shown_strength: Floats
    """The same as its bars show it, with no doubt."""
    shares: dict[str, float]
    """Each source's share of the signals."""
    ideas: dict[str, Influence]


def fit_screen(basis: Basis, sums: Sums, columns: Singles) -> Findings:
    """Member m learns from every block but block m. `columns` are those that were summed."""
    z, rms, rows = sums.held_out()
    left, right, allowed = _candidates(z)
    z, rms = z[:, left, right], rms[:, left, right]

    sample = columns[:, np.linspace(0, columns.shape[1] - 1, SAMPLED_ROWS).astype(int)]
    terms = sample[left] * sample[right]
    gram = terms @ terms.T / SAMPLED_ROWS
    scale = np.sqrt(np.diag(gram)) + SMALLEST_RMS
    correlation = (gram / np.outer(scale, scale)).astype(np.float32)

    sizes, log_size_prior = effect_sizes(basis, left, right)
    effects = _signals(
        z=z,
        correlation=correlation,
        prior_variance=rows[:, None, None] * sizes[:, None] ** 2,
        log_prior=np.where(allowed, log_prior(basis, left, right), -np.inf)[:, None]
        + log_size_prior,
    )
    total = effects.sum(axis=0)
    length = np.sqrt(np.sum(total @ correlation * total, axis=1)) + 1e-12
    weights = (effects / length[:, None]).T

    by_member = np.abs(weights).sum(axis=2)
    size = by_member.sum(axis=1)
    hour_share = by_member[basis.families[left] == HOUR].sum(0) / (by_member.sum(0) + 1e-18)
    kept = np.argsort(-size, kind="stable")[:KEPT_TERMS]
    unscaled = (weights / (rms.T[..., None] + SMALLEST_RMS))[kept].astype(np.float32)
    screen = Screen(basis.centre, left[kept], right[kept], unscaled, hour_share.astype(np.float32))
    strengths = np.stack([length, np.sum(total * z, axis=1) / length]) / np.sqrt(rows)
    ideas = influences(basis, left, right, total, correlation)
    return Findings(screen, strengths[0], strengths[1], _shares(basis, left, right, size), ideas)


def _candidates(z: Floats) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """Every column alone, and each member's most promising pairs, chosen without its own block."""
    members, columns, partners = z.shape
    evidence = np.tril(np.abs(z))
    evidence[:, :, 0] = np.inf  # Column 0 is the constant, so a pair with it is the other alone.
    count = columns + PAIRS_A_MEMBER
    best = np.argpartition(-evidence.reshape(members, -1), count)[:, :count]
    pool = np.unique(best)
    left, right = np.divmod(pool.astype(np.int32), partners)
    return left, right, np.stack([np.isin(pool, own) for own in best])


def _signals(
    *, z: Floats, correlation: Singles, prior_variance: Floats, log_prior: Floats
) -> Floats:
    """Posterior mean effects in standard errors, shape (SIGNALS, members, terms).

    Each slot holds one term at one size of effect, or none. The priors are (members, sizes, terms).
    """
    shrinkage = prior_variance / (1 + prior_variance)
    log_odds_before = log_prior - 0.5 * np.log1p(prior_variance)
    effects, filled = np.zeros((SIGNALS, *z.shape)), np.zeros((SIGNALS, len(z)))
    for slot in list(range(SIGNALS)) * SWEEPS:
        effects[slot] = 0
        unexplained = z - effects.sum(axis=0).astype(np.float32) @ correlation
        log_odds = log_odds_before + slot * np.log(NEXT_SLOT_ODDS)
        log_odds += 0.5 * shrinkage * unexplained[:, None] ** 2
        most = np.maximum(log_odds.max(axis=(1, 2), keepdims=True), 0)
        odds = np.exp(np.maximum(log_odds - most, -60))
        chance = odds / (odds.sum(axis=(1, 2), keepdims=True) + np.exp(-most))
        effects[slot] = (chance * shrinkage).sum(axis=1) * unexplained
        filled[slot] = chance.sum(axis=(1, 2))

    # Only a sure slot is an input of its own. The doubtful ones join the first.
    merged = np.zeros_like(effects)
    for member, chances in enumerate(filled.T):
        order = np.argsort(-chances, kind="stable")
        places = np.where(chances[order] > CERTAIN, np.arange(SIGNALS), 0)
        np.add.at(merged[:, member], places, effects[order, member])
    return merged


def _shares(basis: Basis, left: Indices, right: Indices, size: Floats) -> dict[str, float]:
    shares: Counter[str] = Counter()
    for first, second, share in zip(left, right, size / (size.sum() + 1e-18), strict=True):
        names = sorted({basis.sources[first], basis.sources[second or first]})
        shares[" with ".join(names)] += share
    return {name: float(share) for name, share in shares.most_common(12)}
