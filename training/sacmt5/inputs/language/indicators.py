"""The functions over n bars. Each reduces the last axis of some windows, oldest first."""

from collections.abc import Callable

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.language.arithmetic import GUARDED, difference, quotient, without_rounding
from sacmt5.inputs.language.reach import CHANGES_FOR_DEVIATION, smoothing
from sacmt5.inputs.language.tree import Over


def rolling(series: Tensor, span: int, function: Callable[[Tensor], Tensor]) -> Tensor:
    """The function of each `span` values in a row: (rows, bars + span - 1) -> (rows, bars)."""
    bars = series.shape[1] - span + 1
    if bars == 1:
        return function(series)
    index = np.add.outer(np.arange(bars), np.arange(span)).astype(np.int32)
    windows = ops.reshape(tf.gather(series, index.ravel(), axis=1), (-1, span))
    return ops.reshape(function(windows), (-1, bars))


def _total(x: Tensor) -> Tensor:
    return ops.sum(x, axis=1, keepdims=True)


def sma(x: Tensor) -> Tensor:
    return without_rounding(_mean(x), x[:, -1:])


def ema(x: Tensor, node: Over) -> Tensor:
    """Started at the window's first value, as MetaTrader starts it at the chart's."""
    weights = smoothing(node) * _fading(x, node)
    weights[0] += 1 - weights.sum()
    return _total(x * weights)


def wilder(x: Tensor, node: Over) -> Tensor:
    """One bar's gain or range is no fair start, so the bars in the window share all the weight."""
    weights = _fading(x, node)
    return _total(x * (weights / weights.sum()))


def std(x: Tensor) -> Tensor:
    deviations = x - _mean(x)
    return without_rounding(ops.sqrt(_mean(deviations * deviations)), x[:, -1:])


def zscore(x: Tensor) -> Tensor:
    return quotient(difference(x[:, -1:], _mean(x)), std(x))


def rsi(x: Tensor, node: Over) -> Tensor:
    """100 * gains / (gains + losses), written so that it is 50 where nothing moved."""
    changes = difference(x[:, 1:], x[:, :-1])
    return 50 + 50 * quotient(wilder(changes, node), wilder(ops.abs(changes), node))


def move(x: Tensor, node: Over) -> Tensor:
    """For anything but a price, whose bars' ranges give a better deviation."""

    def log_change(to: Tensor, start: Tensor) -> Tensor:
        return GUARDED["log"](quotient(to, start))

    recent = x[:, -CHANGES_FOR_DEVIATION - 1 :]
    changes = log_change(recent[:, 1:], recent[:, :-1])
    deviation = ops.sqrt(node.n * _mean(changes * changes))
    return quotient(log_change(x[:, -1:], x[:, -node.n - 1 : -node.n]), deviation)


def _mean(x: Tensor) -> Tensor:
    return ops.mean(x, axis=1, keepdims=True)


def _fading(x: Tensor, node: Over) -> np.ndarray:
    return np.asarray((1 - smoothing(node)) ** np.arange(x.shape[1])[::-1])


INDICATORS: dict[str, Callable[[Tensor, Over], Tensor]] = {
    "sma": lambda x, node: sma(x),
    "std": lambda x, node: std(x),
    "zscore": lambda x, node: zscore(x),
    "highest": lambda x, node: ops.max(x, axis=1, keepdims=True),
    "lowest": lambda x, node: ops.min(x, axis=1, keepdims=True),
    "ema": ema,
    "wilder": wilder,
    "rsi": rsi,
    "move": move,
}
