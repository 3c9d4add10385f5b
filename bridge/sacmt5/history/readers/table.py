"""A file's bars as written, or the reason why they can't be trusted."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from sacmt5.errors import UserError
from sacmt5.history.bars import Times
from sacmt5.history.readers.adjusting import with_adjusted_prices
from sacmt5.history.readers.cells import (
    ADJUSTED,
    MAX_ROWS,
    NO_BARS,
    PRICES,
    TIMES,
    Cells,
    is_prose,
    read_cells,
    require_within_limit,
)
from sacmt5.history.readers.joining import joined, moment_columns, oldest_first
from sacmt5.history.readers.parts import PLAIN_TEXT, Part, parts_of, reading, require_one_symbol
from sacmt5.history.readers.times import to_times
from sacmt5.history.readers.values import as_text, decimal_mark, to_numbers, written_digits
from sacmt5.history.timeframes import DAY_SECONDS, HOUR_SECONDS

Mask = NDArray[np.bool_]

MAX_NUMBER = 1e12
MAX_PRICE_RATIO = 8
"""Neighbouring prices further apart than this have lost their decimal mark."""
MAX_SHARE_OUTSIDE = 0.2
"""A few feeds leave an odd open outside the high and low. A wrong header leaves most so."""
NO_VALUE = r"(?i)^(null|nan|#?n/?a|-*)$"


@dataclass(frozen=True, kw_only=True, eq=False)
class BarTable:
    rows: pd.DataFrame
    """Oldest first, on the file's own clock, indexed by line: time, open, high, low, close,
    and where the file has them, volume, spread and ask (the ask's open). Where every time is
    labelled with its offset from UTC, there is also utc_offset_hours. Two bars may then share a
    time, in the hour that repeats when summer time ends."""
    step_seconds: int
    digits: int | None = None
    """The decimals that every price is written with, where a text file shows them. A program may
    have padded them with zeros, past the symbol's own digits."""
    adjusted: bool = False
    """The prices are the file's adjusted ones, in which splits and dividends leave no jump."""
    ignored: tuple[str, ...] = ()
    """The names of columns that may have been meant as inputs."""

    @property
    def timeframe(self) -> str:
        """As MetaTrader names it: M15, H1, D1."""
        if self.step_seconds >= 28 * DAY_SECONDS:
            return "MN1"
        units = {"W": 7 * DAY_SECONDS, "D": DAY_SECONDS, "H": HOUR_SECONDS, "M": 60, "S": 1}
        letter = next(letter for letter, unit in units.items() if self.step_seconds % unit == 0)
        return f"{letter}{self.step_seconds // units[letter]}"


def read_table(path: Path, *, day_first: bool | None = None) -> BarTable:
    """From a file, an archive, or a folder of one symbol's files.

    `day_first` settles dates such as 01/02/2024, where a file as a whole doesn't."""
    parts, tables, bytes_read = parts_of(path), dict[Part, BarTable](), 0
    with reading(path):  # Before any is read, since a folder may hold many symbols.
        require_one_symbol([part for part in parts if part.suffix not in PLAIN_TEXT])
    for part in parts:
        with reading(part), part.open(bytes_read) as file:
            bytes_read += file.size()
            if len(parts) == 1 or part.suffix not in PLAIN_TEXT or not is_prose(file):
                tables[part] = _table(read_cells(file, part.suffix), day_first)
    with reading(path):
        if not tables:
            raise UserError(
                "it holds no file of bars. Give such a file, a folder of one symbol's files, "
                "or a folder that `sacmt5 pull` wrote."
            )
        return _as_one(tables)


def _table(cells: Cells, day_first: bool | None) -> BarTable:
    decimal = decimal_mark([cells.columns[price] for price in PRICES])
    rows, adjusted = with_adjusted_prices(_values(cells, decimal, day_first))
    if not rows["time"].is_monotonic_increasing:
        rows = oldest_first(rows)
    _require_one_bar_at_a_time(rows)
    _require_one_scale(rows)
    _require_true_header(rows)
    digits = None if adjusted else written_digits(cells.written_prices, decimal)
    return BarTable(
        rows=rows,
        step_seconds=_step_seconds(rows["time"].to_numpy()),
        digits=_if_enough_for_all(digits, rows),
        adjusted=adjusted,
        ignored=cells.ignored,
    )


def _as_one(tables: dict[Part, BarTable]) -> BarTable:
    (first_part, first), *others = tables.items()
    if not others:
        return first
    require_one_symbol(list(tables))
    for part, table in others:
        if table.timeframe != first.timeframe:
            raise UserError(
                f"{first_part} holds {first.timeframe} bars, and {part} holds {table.timeframe}. "
                "Give one file, or a folder with one timeframe's files."
            )
    require_within_limit(sum(len(table.rows) for table in tables.values()), MAX_ROWS, "rows")
    rows = joined({str(part): table.rows for part, table in tables.items()})
    _require_one_scale(rows)
    digits = first.digits if all(table.digits == first.digits for _, table in others) else None
    adjusted = any(table.adjusted for table in tables.values())
    return replace(first, rows=rows, digits=digits, adjusted=adjusted)


def same_as_previous(rows: pd.DataFrame, *columns: str) -> Mask:
    same = np.ones(len(rows), bool)
    same[:1] = False
    for values in (rows[column].to_numpy() for column in columns):
        same[1:] &= values[1:] == values[:-1]
    return same


def outside_range(rows: pd.DataFrame) -> Mask:
    """Where the open or the close is above the high or below the low."""
    open_, high, low, close = (rows[price].to_numpy() for price in PRICES)
    return np.asarray((open_ > high) | (close > high) | (open_ < low) | (close < low))


def _if_enough_for_all(digits: int | None, rows: pd.DataFrame) -> int | None:
    """The digits come from the first rows, and later ones may have more."""
    close = rows["close"].to_numpy()
    return digits if digits is not None and (close.round(min(digits, 10)) == close).all() else None


def _values(cells: Cells, decimal: str, day_first: bool | None) -> pd.DataFrame:
    columns = cells.columns
    keys = [key for key in columns if key not in TIMES]
    with ThreadPoolExecutor() as pool:
        numbers = pool.map(lambda key: to_numbers(columns[key], decimal), keys)
    values = dict(zip(keys, numbers, strict=True))
    priceless = reduce(np.logical_and, (np.isnan(values[price]) for price in PRICES))
    if priceless.any():
        cells, kept = _without_empty_rows(cells, priceless)
        columns, values = cells.columns, {key: value[kept] for key, value in values.items()}

    for key in ADJUSTED.values():
        if key in values and np.isnan(values[key]).all():  # A vendor's column, left unfilled.
            del values[key]
    for price in (key for key in (*PRICES, *ADJUSTED.values()) if key in values):
        valid = (values[price] > 1e-9) & (values[price] < MAX_NUMBER)
        _require(cells, valid, price, "a price")
        values[price].round(10, out=values[price])  # Some files have 1.5472000000000001.
    if "spread" in values and not (values["spread"] < MAX_NUMBER).all():
        blank = np.array(pc.equal(as_text(columns["spread"]), ""))
        _require(cells, blank | (values["spread"] < MAX_NUMBER), "spread", "a spread")
    if "date" in columns:
        time, offsets = to_times(columns["date"], columns["time"], day_first)
    else:
        time, offsets = to_times(columns["time"], None, day_first)
    _require(cells, ~np.isnat(time), "time", "a time spelt like the others")
    if offsets is not None:
        values["utc_offset_hours"] = offsets
    return pd.DataFrame({"time": time, **values}, index=cells.lines, copy=False)


def _without_empty_rows(cells: Cells, priceless: Mask) -> tuple[Cells, Mask]:
    """Blank rows, repeated headers, and times for which a vendor or resampler had no prices."""

    def matches(key: str, pattern: str) -> Mask:
        text = as_text(cells.columns[key].filter(priceless))
        return np.array(pc.match_substring_regex(text, pattern))

    blank = np.logical_and.reduce([matches(price, NO_VALUE) for price in PRICES])
    kept = ~priceless
    kept[priceless] = ~blank & matches("time", r"\d")
    if not kept.any():
        raise UserError(NO_BARS)
    columns = {key: column.filter(kept) for key, column in cells.columns.items()}
    return Cells(columns, cells.lines[kept]), kept


def _require(cells: Cells, valid: Mask, key: str, wanted: str) -> None:
    if valid.all():
        return
    row, others = int(valid.argmin()), int((~valid).sum()) - 1

    def cell(*keys: str) -> str:
        found = (cells.columns[key][row : row + 1] for key in keys if key in cells.columns)
        return " ".join(as_text(column)[0].as_py()[:40] for column in found).strip()

    when = cell(*TIMES)
    where = f"line {cells.lines[row]:,}" + ("" if key == "time" else f" ({when!r})")
    found = when if key == "time" else cell(key)
    raise UserError(
        f"the {key} on {where} is {f'{found!r}, which is not {wanted}' if found else 'empty'}. "
        + (f"Correct or delete it and {others:,} more." if others else "Correct or delete the row.")
    )


def _require_one_bar_at_a_time(rows: pd.DataFrame) -> None:
    clash = same_as_previous(rows, *moment_columns(rows)) & ~same_as_previous(rows, *PRICES)
    if clash.any():
        at = int(clash.argmax())
        raise UserError(
            f"lines {rows.index[at - 1]:,} and {rows.index[at]:,} are different bars at one time, "
            f"{rows['time'].iloc[at]} ({clash.sum():,} such in all). Delete the wrong one, or "
            "export again with one symbol and each bar's full time."
        )


def _require_one_scale(rows: pd.DataFrame) -> None:
    prices = [rows[price].to_numpy() for price in PRICES]
    if max(map(np.max, prices)) < MAX_PRICE_RATIO * min(map(np.min, prices)):
        return
    open_, high, low, close = prices
    follows = np.diff(rows["time"].to_numpy()) < np.timedelta64(7, "D")
    previous_close = np.r_[open_[0], np.where(follows, close[:-1], open_[1:])]
    for other in (high, low, close, previous_close):
        apart = (other > MAX_PRICE_RATIO * open_) | (open_ > MAX_PRICE_RATIO * other)
        if apart.any():
            at = int(apart.argmax())
            raise UserError(
                f"line {rows.index[at]:,} ({rows['time'].iloc[at]}) has the prices "
                f"{open_[at]:.10g} and {other[at]:.10g} side by side. "
                "If a spreadsheet lost the decimal marks, export the bars again. "
                "If it is a share's split, download them with an adjusted close. "
                "If the columns are in another order, name them in a header."
            )


def _require_true_header(rows: pd.DataFrame) -> None:
    fix = "Correct the header so that it names the open, high, low and close in their true order."
    outside = outside_range(rows)
    if outside.sum() > max(1, MAX_SHARE_OUTSIDE * len(rows)):
        raise UserError(
            f"its columns are mislabelled. On {outside.mean():.0%} of rows, first on line "
            f"{rows.index[outside][0]:,}, the open or close is outside high and low. {fix}"
        )
    open_, close = rows["open"].to_numpy()[:10_000], rows["close"].to_numpy()[:10_000]
    forwards, backwards = abs(open_[1:] - close[:-1]), abs(close[1:] - open_[:-1])
    if len(rows) > 20 and np.mean(backwards < forwards / 2) > 0.6:
        raise UserError(
            f"its columns are mislabelled. Each close follows on from the previous open. {fix}"
        )


def _step_seconds(times: Times) -> int:
    """The shortest common step. The commonest can be a day, as old history is often daily."""
    steps = pd.Series(np.diff(times).view(np.int64), copy=False).value_counts()
    steps = steps[steps.index > 0]
    if steps.empty:
        raise UserError("it holds only one bar. Export a longer history: training needs years.")
    return int(steps.index[steps >= steps.max() / 20].min())
