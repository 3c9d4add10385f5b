"""Finds the few signals worth showing to the networks.

A signal explains under 1% of the variance of hourly returns, so a network that sees every feature
learns mostly noise. The screen weighs some 50,000 terms by their evidence on all the symbols.
Each signal is a blend of like terms.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sacmt5.agent.basis import HOUR, Basis
from sacmt5.agent.effects import SLOTS, Problem
from sacmt5.agent.influence import Influence, Source, influences, sources
from sacmt5.agent.prior import effect_sizes, log_prior
from sacmt5.agent.sums import Evidence
from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles

SIGNALS = SLOTS
KEPT_TERMS = 256
POOLED_PAIRS, OWN_PAIRS = 100, 30
"""Those that each member weighs."""
SMALLEST_RMS = 1e-3
CERTAIN = 0.9

Indices = NDArray[np.int32]


class Screen(NamedTuple):
    """Every member's signals, as weighted sums of products of centred basis columns."""

    centre: Singles
    left: Indices
    right: Indices
    weights: Singles
    """Shape (terms, members, SIGNALS): each slot's blend."""
    hour_share: Singles
    """How much of each member's signals involves the hour."""
    mixing: Singles
    """Shape (symbols, members, SIGNALS, SIGNALS): how much of each slot each signal takes."""

    def signals(self, columns: Tensor, symbol: Tensor) -> Tensor:
        """Centred (columns, bars) -> (members, bars, SIGNALS).

        Their sum has a variance of one, on the symbols that have signals.
        """
        terms, members, signals = self.weights.shape
        products = tf.gather(columns, self.left) * tf.gather(columns, self.right)
        flat = tf.matmul(tf.reshape(self.weights, (terms, -1)), products, transpose_a=True)
        mixed = tf.matmul(tf.gather(self.mixing, symbol), tf.reshape(flat, (members, signals, -1)))
        return ops.transpose(mixed, (0, 2, 1))


class Findings(NamedTuple):
    screen: Screen
    strength: Floats
    """For each member, the expected next score at a sum of signals of one. Doubt shrinks it."""
    shown_strength: Floats
    """The same as its bars show it, with no doubt."""
    sources: dict[str, Source]
    ideas: dict[str, Influence]


def fit_screen(basis: Basis, evidence: Evidence, sample: Singles, rho: Floats) -> Findings:
    """`sample` has the columns at some times, (columns, symbols, times), and 0 where a symbol had
    no bar. `rho` is the correlation of the symbols' returns.
    """
    left, right, allowed = _candidates(evidence)
    squares, rows = evidence.squares[..., left, right], evidence.rows
    rms = np.sqrt(squares.sum(axis=1) / rows.sum(axis=1, keepdims=True))[:, None] + SMALLEST_RMS
    correlation, inflation, likeness = _likeness(sample[left] * sample[right], rho)
    sizes, log_size_prior = effect_sizes(basis, left, right)
    log_term_prior = np.where(allowed, log_prior(basis, left, right), -np.inf)[:, None]
    problem = Problem(
        moments=evidence.moments[..., left, right] / rms,
        information=(squares + 1) / rms**2,
        correlation=correlation,
        sizes=sizes.astype(np.float32),
        log_prior=(log_term_prior + log_size_prior).astype(np.float32),
        inflation=inflation,
        likeness=likeness,
    )
    effects, filled = problem.solve()
    blends, loadings = _factors(effects, correlation)

    total = np.einsum("kmj,kms->msj", blends, loadings)
    power = np.sum(total @ correlation * total, axis=2) + 1e-24
    strength = np.sqrt(np.sum(rows * power**2, axis=1) / np.sum(rows * power, axis=1))
    shown = strength * np.sum(total * problem.moments, axis=(1, 2)) / np.sum(rows * power, axis=1)

    weights = (blends / strength[:, None]).T
    by_member = np.abs(weights).sum(axis=2)
    hour_share = by_member[basis.families[left] == HOUR].sum(0) / (by_member.sum(0) + 1e-18)
    kept = np.argsort(-by_member.sum(axis=1), kind="stable")[:KEPT_TERMS]
    screen = Screen(
        centre=basis.centre,
        left=left[kept],
        right=right[kept],
        weights=(weights / rms[:, 0].T[..., None])[kept].astype(np.float32),
        hour_share=hour_share.astype(np.float32),
        mixing=np.einsum("kms,mik->smik", loadings, _places(filled)).astype(np.float32),
    )
    ideas = influences(basis, left, right, total * np.sqrt(problem.information), correlation)
    found = sources(basis, left, right, total / strength[:, None, None])
    return Findings(screen, strength, shown, found, ideas)


def _candidates(evidence: Evidence) -> tuple[Indices, Indices, NDArray[np.bool_]]:
    """Every column alone, and each member's most promising pairs, chosen without its own block."""
    moments, squares, _ = evidence
    members, symbols, columns, partners = moments.shape
    rankings = [(moments.sum(axis=1) ** 2 / (squares.sum(axis=1) + 1), POOLED_PAIRS)]
    if symbols > 1:
        rankings.append((np.max(moments**2 / (squares + 1), axis=1), OWN_PAIRS))
    best = []
    for z_squared, pairs in rankings:
        z_squared = np.tril(z_squared)
        z_squared[:, :, 0] = np.inf  # Column 0 is the constant: a pair with it is the other alone.
        count = columns + pairs
        best.append(np.argpartition(-z_squared.reshape(members, -1), count)[:, :count])
    pool = np.unique(chosen := np.concatenate(best, axis=1))
    left, right = np.divmod(pool.astype(np.int32), partners)
    return left, right, np.stack([np.isin(pool, own) for own in chosen])


def _likeness(terms: Singles, rho: Floats) -> tuple[Singles, Singles, Singles]:
    """The terms' correlation, and `Problem`'s inflation and likeness."""
    flat = terms.reshape(len(terms), -1)
    gram = flat @ flat.T / flat.shape[1]
    scale = np.sqrt(np.diag(gram)) + SMALLEST_RMS
    # Two symbols' moments move together as far as both their terms and their returns do.
    covariance = terms @ terms.swapaxes(1, 2) * rho.astype(np.float32)
    variance = np.einsum("jss->js", covariance) + 1e-9
    inflation = covariance.sum(axis=(1, 2)) / variance.sum(axis=1)
    likeness = covariance / np.sqrt(variance[:, None] * variance[..., None])
    return gram / np.outer(scale, scale), inflation.clip(1), likeness


def _factors(effects: Singles, correlation: Singles) -> tuple[Floats, Floats]:
    """Each slot as one blend of terms, times a loading for each symbol: its best such form."""
    fitted = (effects.reshape(-1, len(correlation)) @ correlation).reshape(effects.shape)
    loadings = np.linalg.eigh((fitted @ effects.swapaxes(2, 3)).astype(float))[1][..., -1]
    return np.einsum("kms,kmsj->kmj", loadings, effects), loadings


def _places(filled: Singles) -> Floats:
    """Shape (members, signals, slots). A sure slot is a signal. The doubtful join the first."""
    ranks = np.argsort(np.argsort(-filled.T, axis=1, kind="stable"), axis=1)
    return np.eye(SIGNALS)[np.where(filled.T > CERTAIN, ranks, 0)].swapaxes(1, 2)
