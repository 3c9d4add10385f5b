"""The sum of single effects (Wang, Sarkar, Carbonetto and Stephens, 2020), over several symbols.

Each slot holds one term at one size of effect, or none. The term acts on all the symbols alike,
on one of them, or on some, each with an effect of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sacmt5.agent.prior import NEXT_SLOT_ODDS, SOME_SHARE, SORTS
from sacmt5.inputs.spec import Singles

SLOTS, SWEEPS = 6, 5
NEGLIGIBLE = -60
"""A log chance. Smaller numbers are slow to work with."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """Terms have a mean square of one, so an effect is a correlation with the next score."""

    moments: Singles
    """Shape (members, symbols, terms)."""
    information: Singles
    """The same shape. It is about the count of rows."""
    correlation: Singles
    """Between the terms."""
    sizes: Singles
    log_prior: Singles
    """Shape (members, sizes, terms)."""
    inflation: Singles
    """For each term, the variance of a sum over the symbols, against their being independent."""
    likeness: Singles
    """Shape (terms, symbols, symbols): the correlation of the symbols' moments by luck."""

    def solve(self) -> tuple[Singles, Singles]:
        """Posterior mean effects, (SLOTS, members, symbols, terms), and each slot's chance."""
        root, terms = np.sqrt(self.information), self.moments.shape[-1]
        effects, explained = np.zeros((2, SLOTS, *self.moments.shape), np.float32)
        filled = np.zeros((SLOTS, len(self.moments)), np.float32)
        for slot in list(range(SLOTS)) * SWEEPS:
            explained[slot] = 0
            effects[slot], filled[slot] = self._single(self.moments - explained.sum(axis=0), slot)
            in_errors = (effects[slot] * root).reshape(-1, terms)
            explained[slot] = root * (in_errors @ self.correlation).reshape(root.shape)
        return effects, filled

    def _single(self, moments: Singles, slot: int) -> tuple[Singles, Singles]:
        """Arrays here have shape (members, sizes, symbols or 1, terms)."""
        log_prior = self.log_prior[:, :, None] + np.float32(slot * np.log(NEXT_SLOT_ODDS))
        log_factor, effect = self._pooled.posterior(moments.sum(axis=1, keepdims=True))
        sorts = [(log_prior + log_factor, effect)]
        if (symbols := moments.shape[1]) > 1:
            log_factor, effect = self._apart.posterior(moments)
            log_factor_of_some, included = self._on_some(log_factor, self._repetition(moments))
            log_all, log_one, log_some = np.log(SORTS / np.array([1, symbols, 1]), dtype=np.float32)
            sorts = [
                (sorts[0][0] + log_all, sorts[0][1]),
                (log_prior + log_one + log_factor, effect),
                (log_prior + log_some + log_factor_of_some, included * effect),
            ]
        whole: dict[str, Any] = {"axis": (1, 2, 3), "keepdims": True}
        most = np.max([log_odds.max(**whole) for log_odds, _ in sorts], axis=0).clip(0)
        odds = [np.exp(np.maximum(log_odds - most, NEGLIGIBLE)) for log_odds, _ in sorts]
        filled: Any = sum(one.sum(**whole) for one in odds)
        total = filled + np.exp(np.maximum(-most, NEGLIGIBLE))
        means: Any = sum(
            (one * effect).sum(axis=1) for one, (_, effect) in zip(odds, sorts, strict=True)
        )
        means /= total[:, 0]
        return np.where(np.abs(means) > 1e-12, means, 0), (filled / total).ravel()

    def _on_some(self, log_factor: Singles, repetition: Singles) -> tuple[Singles, Singles]:
        """The log Bayes factor of an effect on at least one, and each symbol's chance of it."""
        log_odds = log_factor + np.float32(np.log(SOME_SHARE / (1 - SOME_SHARE)))
        softplus = np.maximum(log_odds, 0) + np.log1p(
            np.exp(np.maximum(-np.abs(log_odds), NEGLIGIBLE))
        )
        total = softplus.sum(axis=2, keepdims=True)
        on_any, on_none = -np.expm1(-total), (1 - SOME_SHARE) ** log_factor.shape[2]
        joint = total + np.log(on_any) + np.float32(np.log(on_none / (1 - on_none)))
        return np.minimum(joint, joint / repetition), np.exp(log_odds - softplus) / on_any

    def _repetition(self, moments: Singles) -> Singles:
        """How many times over the symbols' scores z repeat each other: z' likeness z / z'z."""
        z = (moments / np.sqrt(self.information)).T
        ratio = np.sum(self.likeness @ z * z, axis=1) / (np.sum(z * z, axis=1) + 1e-12)
        return np.asarray(ratio.T[:, None, None].clip(1))

    @cached_property
    def _pooled(self) -> "_Normal":
        return _Normal(self.sizes, self.information.sum(axis=1, keepdims=True), self.inflation)

    @cached_property
    def _apart(self) -> "_Normal":
        return _Normal(self.sizes, self.information, np.float32(1))


class _Normal:
    """An effect b ~ N(0, size^2), seen as a moment ~ N(information b, information inflation)."""

    def __init__(self, sizes: Singles, information: Singles, inflation: Any) -> None:
        variance = sizes[:, None, None] ** 2
        signal_to_noise = variance * information[:, None] / inflation
        self._gain, self._inflation = variance / inflation / (1 + signal_to_noise), inflation
        self._log_occam = -0.5 * np.log1p(signal_to_noise)

    def posterior(self, moments: Singles) -> tuple[Singles, Singles]:
        """The log Bayes factor against no effect, and the effect's mean."""
        effect = self._gain * moments[:, None]
        return self._log_occam + effect * (0.5 * moments[:, None] / self._inflation), effect
