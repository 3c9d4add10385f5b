"""Numbers, packed small enough for a page to carry a million. `tape.js` unpacks them."""

import base64
import zlib

import numpy as np
from numpy.typing import ArrayLike

from sacmt5.record import Record

MONEY_UNIT = 1e-4
"""Of a running sum, whose differences then round to the right cent."""


class Column(Record):
    count: int
    unit: float
    running: bool
    """Each number is the change from the one before."""
    data: str
    """Whole units 0, -1, 1, -2 as 0, 1, 2, 3: all their first bytes, then the second, deflated."""


Columns = dict[str, Column]


def packed(values: ArrayLike, unit: float = 1, *, running: bool = False) -> Column:
    units = np.rint(np.asarray(values, np.float64) / unit).astype(np.int64)
    units = np.diff(units, prepend=0) if running else units
    zigzag = 2 * abs(units) - (units < 0)
    width = (int(zigzag.max()).bit_length() + 7) // 8
    deflate, data = zlib.compressobj(4, strategy=zlib.Z_FILTERED), b""
    for plane in zigzag.astype("<u8").view(np.uint8).reshape(-1, 8).T[:width]:
        data += deflate.compress(plane.tobytes()) + deflate.flush(zlib.Z_BLOCK)  # Its own codes.
    text = base64.b64encode(data + deflate.flush()).decode()
    return Column(count=len(units), unit=unit, running=running, data=text)


def packed_closely(values: ArrayLike) -> Column:
    """Nine digits of something that changes once a day at most."""
    return packed(values, float(np.max(values) or 1) * 1e-9, running=True)


def bytes_of(*tables: Columns) -> int:
    return sum(len(column.model_dump_json()) for table in tables for column in table.values())
