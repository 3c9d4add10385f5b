"""Measures of a window of closed bars, in Keras ops: training and the ONNX graph both run them.

A window has shape (rows, BAR_FIELDS, bars), oldest first.
"""

from collections.abc import Sequence

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.spec import BAR_FIELDS, FeedKey, InputSpec

RANGE_PER_DEVIATION = float(np.sqrt(8 / np.pi))
"""A random walk's mean range over a period, in deviations of its return (Parkinson, 1980)."""


def windows_of(spec: InputSpec, feeds: Sequence[Tensor]) -> dict[FeedKey, Tensor]:
    """From each feed's part of some rows."""
    return {
        feed.key: ops.transpose(ops.reshape(part, (-1, feed.bars, BAR_FIELDS)), (0, 2, 1))
        for feed, part in zip(spec.feeds, feeds, strict=True)
    }


def log(x: Tensor) -> Tensor:
    """tf2onnx takes any log in float32, so a float64's is refined by what that leaves over."""
    rough = ops.log(x)
    if x.dtype != tf.float64:
        return rough
    left_over = x * ops.exp(-rough) - 1
    return rough + left_over * (1 - left_over / 2)


def log_returns(price: Tensor) -> Tensor:
    # Divide first. In float32, a difference of two logs loses most of a small move.
    return log(price[:, 1:] / price[:, :-1])


def true_range(high: Tensor, low: Tensor, price: Tensor) -> tuple[Tensor, Tensor]:
    """Each bar's top and bottom, with the close before it. `price` starts one bar earlier."""
    before, after = price[:, :-1], price[:, 1:]
    return ops.maximum(high, ops.maximum(before, after)), ops.minimum(
        low, ops.minimum(before, after)
    )


def recent_mean(values: Tensor, counted: Tensor, half_life: int) -> Tensor:
    weights = counted * 0.5 ** (np.arange(values.shape[1])[::-1] / half_life)
    return ops.sum(weights * values, 1, keepdims=True) / (ops.sum(weights, 1, keepdims=True) + 1e-6)


def place(price: Tensor, low: Tensor, high: Tensor) -> Tensor:
    """From -1.5 at the low to 1.5 at the high, and 0 where they are equal."""
    return 1.5 * ((price - low) - (high - price)) / (high - low + 1e-6 * price)


def daily_closes(close: Tensor, weekday: Tensor, now_weekday: Tensor) -> Tensor:
    """The closes of the last three closed days, newest first. Today is not closed."""
    next_weekday = ops.concatenate([weekday[:, 1:], now_weekday], axis=1)
    ends_day = ops.sign(ops.abs(next_weekday - weekday))
    days_ago = ends_day * (ops.sum(ends_day, 1, keepdims=True) - ops.cumsum(ends_day, 1) + 1)
    picks = (ops.relu(1 - ops.abs(days_ago - day)) for day in (1, 2, 3))
    return ops.concatenate([ops.sum(close * pick, 1, keepdims=True) for pick in picks], axis=1)


def lookup(table: Tensor, index: Tensor) -> Tensor:
    """An index with a fraction is rounded down."""
    return tf.gather(table, ops.cast(index, "int32"))
