"""Sums, extremes and variances of each `span` values in a row.

Each takes shape (rows, bars + span - 1), oldest first, and gives (rows, bars).
"""

from collections.abc import Callable

import numpy as np

from sacmt5.backend import Tensor, ops

Measures = tuple[Tensor, ...]
Merge = Callable[[Measures, Measures, int, int], Measures]
"""From those of an older stretch and of the next, and the two lengths, those of the whole."""


def total(x: Tensor, span: int, fade: float = 1.0) -> Tensor:
    """A value that is k bars old is weighted by fade**k."""
    if x.shape[1] == span:
        weighted = x if fade == 1 else x * fade ** np.arange(span)[::-1]
        return ops.sum(weighted, axis=1, keepdims=True)
    return _doubled((x,), span, lambda old, new, _, k: (old[0] * fade**k + new[0],))[0]


def highest(x: Tensor, span: int) -> Tensor:
    if x.shape[1] == span:
        return ops.max(x, axis=1, keepdims=True)
    return _doubled((x,), span, lambda old, new, *_: (ops.maximum(old[0], new[0]),))[0]


def lowest(x: Tensor, span: int) -> Tensor:
    if x.shape[1] == span:
        return ops.min(x, axis=1, keepdims=True)
    return _doubled((x,), span, lambda old, new, *_: (ops.minimum(old[0], new[0]),))[0]


def variance(x: Tensor, span: int) -> Tensor:
    if x.shape[1] == span:
        deviations = x - total(x, span) / span
        return total(deviations * deviations, span) / span
    return _doubled((x, x - x), span, _pooled)[1]


def _pooled(old: Measures, new: Measures, old_bars: int, new_bars: int) -> Measures:
    """Means and variances. A difference of mean squares would lose a quiet spell in rounding."""
    (old_mean, old_variance), (new_mean, new_variance) = old, new
    share, step = new_bars / (old_bars + new_bars), new_mean - old_mean
    within = (1 - share) * old_variance + share * new_variance
    return old_mean + share * step, within + share * (1 - share) * step * step


def _doubled(singles: Measures, span: int, merge: Merge) -> Measures:
    """Stretches of 1, 2, 4 ... bars: log(span) steps, where summing each window would take span."""

    def joined(old: Measures, new: Measures, old_bars: int, new_bars: int) -> Measures:
        old, new = tuple(x[:, :-new_bars] for x in old), tuple(x[:, old_bars:] for x in new)
        return merge(old, new, old_bars, new_bars)

    whole, bars = singles, 1
    for bit in f"{span:b}"[1:]:
        whole, bars = joined(whole, whole, bars, bars), 2 * bars
        if bit == "1":
            whole, bars = joined(whole, singles, bars, 1), bars + 1
    return whole
