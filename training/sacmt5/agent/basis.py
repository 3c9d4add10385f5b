"""Plain shapes of the features and the calendar. A term is the product of two of them."""

from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from sacmt5.backend import Tensor, ops
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import InputSpec, Singles
from sacmt5.market.features import Column, Features, columns


def _windows(places: int, spans: list[tuple[int, int]]) -> Singles:
    """Shape (places, spans): 1 inside each (first, length), which may wrap round."""
    inside = [(np.arange(places) - first) % places < length for first, length in spans]
    return np.array(inside, np.float32).T


WEEKDAYS = np.eye(7, 5, dtype=np.float32)
HOUR_WINDOWS = _windows(24, [(first, length) for length in range(1, 13) for first in range(24)])
"""Every stretch of up to half a day. A longer one is the absence of a shorter one."""
TURN_WINDOWS = _windows(31, [(-last, last + first) for last in range(5) for first in range(5)][1:])
"""A month's last few days and the next one's first few, when funds move their money."""
MONTH_WINDOWS = _windows(31, [(first, length) for length in (3, 7, 14) for first in range(31)])

FAST, USERS, OTHER_SYMBOLS, SLOW, HOUR, TURN, MONTH = range(7)
"""The families of columns. Each shares out a prior weight, so a user's few ideas each get much."""
SHAPES = 4


class Basis:
    def __init__(self, spec: InputSpec) -> None:
        self._features = columns(spec)
        self.hours_a_decision = spec.timeframe.hours
        self._windows = {} if spec.is_daily else {HOUR: HOUR_WINDOWS}
        if spec.has_calendar:
            self._windows |= {TURN: TURN_WINDOWS, MONTH: MONTH_WINDOWS}
        labels = {HOUR: "hour", TURN: "turn of the month", MONTH: "time of the month"}
        self._columns = [
            ("constant", FAST),
            *[(feature.name, _family(feature)) for feature in self._features] * SHAPES,
            *[("weekday", FAST)] * WEEKDAYS.shape[1],
            *((labels[kind], kind) for kind, table in self._windows.items() for _ in table.T),
        ]

    @cached_property
    def sources(self) -> list[str]:
        """What each column is made from."""
        return [source for source, _ in self._columns]

    @cached_property
    def families(self) -> NDArray[np.int64]:
        return np.array([family for _, family in self._columns])

    @cached_property
    def is_slow(self) -> NDArray[np.bool_]:
        """For each column, whether its feature changes only once a day."""
        return self._of_columns([feature.is_slow for feature in self._features])

    @cached_property
    def ideas(self) -> dict[str, NDArray[np.bool_]]:
        """The columns of each other symbol, and of each of the user's features."""
        owners = [one.name if one.is_users else one.symbol for one in self._features]
        return {
            name: self._of_columns([owner == name for owner in owners]) for name in owners if name
        }

    @cached_property
    def centre(self) -> Singles:
        """Each column's mean by design. It depends on no bars, so a fold's sums serve the next."""
        windows = np.concatenate(
            [WEEKDAYS[:5].mean(0), *(t.mean(0) for t in self._windows.values())]
        )
        return np.pad(windows, (len(self._columns) - len(windows), 0))

    def __call__(self, features: Features) -> Tensor:
        """Shape (bars, columns)."""
        x = features.values
        level, bounded, side = x, ops.tanh(x), ops.tanh(6 * x)
        extreme = ops.clip(x, -2, 2) - ops.clip(x, -1, 1)
        windows = [
            lookup(table, (features.hour if kind == HOUR else features.month_place)[:, 0])
            for kind, table in self._windows.items()
        ]
        constant, weekday = 0 * features.hour + 1, lookup(WEEKDAYS, features.weekday[:, 0])
        return ops.concatenate([constant, level, bounded, side, extreme, weekday, *windows], axis=1)

    def _of_columns(self, of_features: list[bool]) -> NDArray[np.bool_]:
        marked = [False, *of_features * SHAPES]
        return np.pad(marked, (0, len(self._columns) - len(marked)))


@lru_cache(maxsize=8)
def basis_of(layout: InputSpec) -> Basis:
    """The same object each time, so that what was compiled for it serves the next training."""
    return Basis(layout)


def _family(feature: Column) -> int:
    if feature.is_users:
        return USERS
    return OTHER_SYMBOLS if feature.symbol else SLOW if feature.is_slow else FAST
