"""The operators and plain functions. Given finite values, each returns finite ones.

What has no value, such as x / 0 or log(-1), is 0. A test is 1 or 0, and anything but 0 is true.
"""

from collections.abc import Callable
from functools import reduce

from sacmt5.backend import Tensor, ops
from sacmt5.inputs.language.words import LARGEST
from sacmt5.inputs.measures import log

Operations = dict[str, Callable[..., Tensor]]

SMALLEST = 1 / LARGEST
ROUNDING = 1e-12
"""Of a float64, with room to spare, and far less than a tick of any price."""


def without_rounding(x: Tensor, size: Tensor) -> Tensor:
    """0 where `x` is only the rounding of values of that size.

    Processors round differently, and a sign, a test or a division would make that a whole position.
    """
    return ops.where(ops.abs(x) > ROUNDING * ops.abs(size), x, _like(x, 0))


def difference(a: Tensor, b: Tensor) -> Tensor:
    return without_rounding(a - b, a)


def quotient(a: Tensor, b: Tensor) -> Tensor:
    defined = is_true(b)
    return ops.where(defined, bounded(a / ops.where(defined, b, _like(b, 1))), _like(a, 0))


def bounded(x: Tensor) -> Tensor:
    return ops.clip(x, -LARGEST, LARGEST)


def is_true(x: Tensor) -> Tensor:
    return ops.abs(x) > SMALLEST


def _floor(x: Tensor) -> Tensor:
    """The onnxruntime in older terminals has Round for float64, and no Floor."""
    return ops.round(x - (0.5 - 1e-9))


def _power(a: Tensor, b: Tensor) -> Tensor:
    has_root = (a > 0) | ~is_true(b - ops.round(b))
    defined = (is_true(a) & has_root) | ~is_true(b)
    return ops.where(
        defined, bounded(ops.power(ops.where(defined, a, _like(a, 1)), b)), _like(a, 0)
    )


def _remainder(a: Tensor, b: Tensor) -> Tensor:
    return bounded(difference(a, b * _floor(quotient(a, b)))) * _truth(b)


def _truth(x: Tensor) -> Tensor:
    return ops.cast(is_true(x), x.dtype)


def _exceeds(a: Tensor, b: Tensor) -> Tensor:
    return ops.cast(a - b > ROUNDING * ops.abs(a) + SMALLEST, a.dtype)


def _like(x: Tensor, value: float) -> Tensor:
    return ops.convert_to_tensor(value, x.dtype)


GUARDED: Operations = {
    "+": lambda a, b: without_rounding(a + b, a),
    "-": difference,
    "*": lambda a, b: bounded(a * b),
    "/": quotient,
    "//": lambda a, b: _floor(quotient(a, b)),
    "%": _remainder,
    "**": _power,
    ">": _exceeds,
    "<": lambda a, b: _exceeds(b, a),
    ">=": lambda a, b: 1 - _exceeds(b, a),
    "<=": lambda a, b: 1 - _exceeds(a, b),
    "!=": lambda a, b: _truth(difference(a, b)),
    "==": lambda a, b: 1 - _truth(difference(a, b)),
    "and": lambda *tests: reduce(ops.minimum, map(_truth, tests)),
    "or": lambda *tests: reduce(ops.maximum, map(_truth, tests)),
    "not": lambda test: 1 - _truth(test),
    "abs": ops.abs,
    "sign": lambda x: ops.sign(x) * _truth(x),
    "log": lambda x: without_rounding(log(ops.where(x > SMALLEST, x, _like(x, 1))), _like(x, 1)),
    "tanh": ops.tanh,
    "min": lambda *values: reduce(ops.minimum, values),
    "max": lambda *values: reduce(ops.maximum, values),
    "clip": lambda x, low, high: ops.minimum(ops.maximum(x, low), high),
    "where": lambda test, a, b: ops.where(is_true(test), a, b),
}

PLAIN: Operations = GUARDED | {
    "+": ops.add,
    "-": ops.subtract,
    "*": ops.multiply,
    "/": ops.divide,
}
"""For the built-in features, which are written so as to need no guards."""
