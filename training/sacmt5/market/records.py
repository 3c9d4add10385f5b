"""NumPy records, which compiled code reads and changes in place, laid out by annotated classes."""

from functools import cache
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]
NUMBERS = {bool: np.bool_, int: np.int64, float: np.float64, Any: np.float64}


def records(kind: type, count: int = 1, /, **columns: Any) -> Records:
    """`count` records with the fields of `kind`. Those that aren't given are 0."""
    made = np.zeros(count, _layout(kind))
    for name, column in columns.items():
        made[name] = column
    return made


@cache
def _layout(kind: type) -> np.dtype[np.void]:
    fields = get_type_hints(kind).items()
    return np.dtype([(name, NUMBERS.get(of) or _layout(of)) for name, of in fields], align=True)
