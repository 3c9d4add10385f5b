"""Finding the table in a text file, a spreadsheet or a parquet file, and naming its columns."""

import csv
import io
import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import median_high

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError

from sacmt5.errors import UserError
from sacmt5.history.readers.times import SPREADSHEET_DAYS, is_number

MAX_ROWS = 30_000_000
HEAD_BYTES = 65_536
BLOCK_BYTES = 1_000_000  # Small enough for the allocator to reuse, since fresh pages are slow.
SEPARATORS = ("\t", ";", "|", ",", " ")
PARQUET = (".parquet", ".pq")
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "latin_1"]

NO_BARS = "it holds no bars. Each row needs a time, an open, high, low and close."

TIMES = ("date", "time")
PRICES = ("open", "high", "low", "close")
ADJUSTED = {price: f"adjusted {price}" for price in PRICES}
NAMES = {
    "date": "date day dtyyyymmdd data",
    "time": "time datetime timestamp gmttime localtime timeutc utctime opentime timeofday hour",
    "open": "bidopen openbid bido open o openprice otwarcie adjopen adjustedopen",
    "high": "bidhigh highbid bidh high h highprice max najwyzszy adjhigh adjustedhigh",
    "low": "bidlow lowbid bidl low l lowprice min najnizszy adjlow adjustedlow",
    "close": "bidclose closebid bidc close c closeprice closelast zamkniecie "
    "settle settlement settleprice settlementprice last adjclose adjustedclose price",
    **{key: f"adj{price} adjusted{price} {price}adj" for price, key in ADJUSTED.items()},
    "ask": "askopen openask asko",
    "volume": "tickvol tickvolume tickqty ticks volume vol v wolumen",
    "spread": "spread spreadpoints",
}
"""What files call each column, best first, without case, punctuation or remarks in brackets."""
_ROUTINE = re.compile(
    r"|unnamed\d*|index\w*|id|symbol|ticker|name|pair|instrument|timeframe|per|period|complete"
    r"|\w*volume\w*|(close)?(time|date)\w*|(ask|bid|mid)\w*|\w+(ask|bid)|\w*trades|count|change"
    r"|oi|openint|openinterest|vwap|dividends?|stocksplits|capitalgains|ignore|unix|"
    + "|".join(" ".join(NAMES.values()).split())
)
"""Columns that vendors add, and that nobody means as an input."""

_DATE = re.compile(r"\d+[-./ ]\w+[-./ ]\d+|[A-Za-z]{3,9}\.? \d+,? \d|\d{8}")
_CLOCK_TIME = re.compile(r"\d\d?(:\d\d|[-\s]?[AaPp]\.?[Mm]).*|\d{6}")
_TIME_OF_DAY = re.compile(rf"{_CLOCK_TIME.pattern}|\d{{1,5}}|0[.,]\d+")
_NUMBER = re.compile(r"\d[\d.,'\s]*([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Cells:
    columns: dict[str, pa.ChunkedArray]
    """By their keys in `NAMES`. Only where the time of day stands apart is there a "date"."""
    lines: "pd.Index[int]"
    """Where each row is in the file, counting from 1."""
    written_prices: tuple[str, ...] = ()
    """The first prices, letter for letter. Only a text file has them."""
    ignored: tuple[str, ...] = ()
    """The names of the other columns, but for routine ones."""


def read_cells(file: pa.NativeFile, suffix: str) -> Cells:
    try:
        if suffix in PARQUET:
            return _read_parquet(file)
        if suffix in SPREADSHEETS:
            book = io.BytesIO(file.read())
            sheets = pd.read_excel(book, None, header=None, dtype=object, engine="calamine")
            used = [sheet for sheet in sheets.values() if sheet.shape[1] > len(PRICES)]
            if len(used) != 1:
                raise UserError(f"{len(used)} of its sheets hold a table. Save the bars alone.")
            text = used[0].to_csv(sep="\t", header=False, index=False)
            return replace(_read_any(text.encode(), _layout(text)), written_prices=())
        return _read_text(file)
    except (pa.ArrowException, CalamineError, csv.Error, UnicodeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # Without a number, it is Arrow's verdict.
            raise
        raise UserError(f"it is damaged ({str(error)[:200]!r}). Export the bars again.") from None


def is_prose(file: pa.NativeFile) -> bool:
    """As a vendor's readme is. Even a damaged table has five numbers on most of its lines."""
    lines = file.read_at(HEAD_BYTES, 0).replace(b"\0", b"").splitlines()  # In any encoding.
    numbers = [len(re.findall(rb"\d+", line)) for line in lines if line.strip()]
    return median_high(numbers or [0]) <= len(PRICES)


def require_within_limit(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UserError(
            f"it has {size:,} {unit}, and the limit is {limit:,}. Export H1 bars, or fewer years."
        )


def _read_parquet(file: pa.NativeFile) -> Cells:
    parquet = pyarrow.parquet.ParquetFile(file)
    require_within_limit(parquet.metadata.num_rows, MAX_ROWS, "rows")
    table = parquet.read()
    if not len(table):
        raise UserError(NO_BARS)
    places = _places(table.column_names, [str(column[0]) for column in table.columns])
    columns = {
        key: table[at].cast(pa.string()) if key in TIMES else table[at]
        for key, at in places.items()
    }
    return Cells(columns, pd.RangeIndex(len(table)) + 1, (), _ignored(table.column_names, places))


def _read_text(file: pa.NativeFile) -> Cells:
    head = _head(file)
    expected_rows = head.raw.count(b"\n") * file.size() // max(len(head.raw), 1)
    require_within_limit(expected_rows, MAX_ROWS, "rows or so")
    layout = _layout(str(head))
    if head.encoding == "utf_8" and b'"' not in head.raw:
        with suppress(pa.ArrowInvalid):
            return _read_plain(file, layout)
    return _read_any(file.read_at(file.size(), 0).decode(head.encoding, "replace").encode(), layout)


def _head(file: pa.NativeFile) -> charset_normalizer.CharsetMatch:
    head = file.read_at(HEAD_BYTES, 0)
    # In every one of these encodings, a character ends with a fourth byte that is ASCII.
    while file.size() > HEAD_BYTES and not head[-1:].isascii():
        head = head[:-4]
    text = charset_normalizer.from_bytes(head, cp_isolation=ENCODINGS).best()
    if text is None:
        raise UserError("it isn't text, a spreadsheet or parquet. If it is an archive, unpack it.")
    return text


@dataclass(frozen=True)
class _Layout:
    separator: str
    start: int
    """The number of lines above the first bar."""
    width: int
    places: dict[str, int]
    written_prices: tuple[str, ...]
    ignored: tuple[str, ...]

    def read(
        self, source: pa.NativeFile, types: pa.DataType, **parsing: object
    ) -> dict[str, pa.ChunkedArray]:
        """Prices and other numbers come as `types`. Empty lines are kept, to count the lines."""
        names = [str(at) for at in range(self.width)]
        # Dates and times of day that stand apart repeat, and are then stored once each.
        text = pa.dictionary(pa.int32(), pa.string()) if "date" in self.places else pa.string()
        wanted = {names[at]: text if key in TIMES else types for key, at in self.places.items()}
        table = pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(
                skip_rows=self.start,
                column_names=names,
                block_size=BLOCK_BYTES,
                use_threads="invalid_row_handler" not in parsing,  # Threads lose line numbers.
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False, **parsing),
            pyarrow.csv.ConvertOptions(
                include_columns=list(wanted), column_types=wanted, null_values=[""]
            ),
            pa.system_memory_pool(),  # Arrow's own spends longer in the kernel on fresh pages.
        )
        return {key: table[names[at]] for key, at in self.places.items()}


def _layout(head: str) -> _Layout:
    lines = re.split(r"\r\n|\r|\n", head[:HEAD_BYTES])[:200]
    separator = _separator(lines)
    rows = [next(csv.reader([line], delimiter=separator)) for line in lines]
    header_at = max(range(len(rows)), key=lambda at: len(_named(rows[at])))
    header = rows[header_at] if len(_named(rows[header_at])) >= 2 else None
    below = range(header_at + 1 if header else 0, len(rows))
    start = next((at for at in below if _is_data(rows[at], under_header=bool(header))), None)
    if start is None:
        raise UserError(NO_BARS)
    width, places = len(rows[start]), _places(header, rows[start])
    bars = [row for row in rows[start:] if len(row) == width]
    written_prices = tuple(bar[places[price]].strip() for bar in bars for price in PRICES)
    return _Layout(separator, start, width, places, written_prices, _ignored(header or [], places))


def _read_plain(file: pa.NativeFile, layout: _Layout) -> Cells:
    """Several times as fast as `_read_any`, for files as programs write them."""
    columns = layout.read(file.get_stream(0, file.size()), pa.float64(), quote_char=False)
    lines = pd.RangeIndex(len(columns["time"])) + layout.start + 1
    return Cells(columns, lines, layout.written_prices, layout.ignored)


def _read_any(text: bytes, layout: _Layout) -> Cells:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error" if re.match(r"(?!#).*\d", row.text) else "skip"

    try:
        columns = layout.read(pa.BufferReader(text), pa.string(), invalid_row_handler=on_ragged_row)
    except pa.ArrowInvalid:
        if not ragged:
            raise
        row = ragged[-1]
        raise UserError(
            f"line {row.number:,} has {row.actual_columns} fields, and line {layout.start + 1} has "
            f"{layout.width}. Correct or delete the one that is wrong. It reads {row.text[:80]!r}."
        ) from None
    last_line = layout.start + len(columns["time"]) + len(ragged)
    if last_line < text.count(b"\n"):
        raise UserError('a quotation mark (") is left open, and swallows later rows. Remove it.')
    lines = pd.RangeIndex(layout.start + 1, last_line + 1)
    return Cells(
        columns,
        lines.difference([row.number for row in ragged]),
        layout.written_prices,
        layout.ignored,
    )


def _separator(lines: list[str]) -> str:
    """The comma comes late, since a line of decimal commas has as many as a table needs."""
    filled = [line for line in lines if line.strip()] or [""]
    counts = {mark: median_high(line.count(mark) for line in filled) for mark in SEPARATORS}
    return max(SEPARATORS, key=lambda mark: min(counts[mark], len(PRICES)))


def _is_data(row: list[str], *, under_header: bool) -> bool:
    """Under a header, a damaged first bar must count, or it would be skipped like a title."""
    numbers = sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in row)
    dated = any(_DATE.match(cell.strip()) for cell in row)
    return (numbers > 0 or dated) if under_header else numbers + dated >= 3


def _plain(name: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.lower())


def _named(header: list[str]) -> dict[str, int]:
    names = [_plain(name) for name in header]
    return {
        key: names.index(found)
        for key, spellings in NAMES.items()
        if (found := next((name for name in spellings.split() if name in names), None))
    }


def _places(header: list[str] | None, first_bar: list[str]) -> dict[str, int]:
    """Which column holds what: by name, or else in MetaTrader's order."""
    first = [cell.strip() for cell in first_bar]
    date_at = next((at for at, cell in enumerate(first) if _DATE.match(cell)), 0)
    if header is None:
        _require_date(first, date_at)
        apart = _CLOCK_TIME.fullmatch("".join(first[date_at + 1 : date_at + 2]))
        order = ["date", "time"] if apart else ["time"]
        order += [*PRICES, "volume"]
        if apart and len(first) == date_at + 9:
            order += ["real volume", "spread"]
        places = {key: at for at, key in enumerate(order, date_at) if key in NAMES}
    else:
        places = _named(header)
    places = {key: at for key, at in places.items() if at < len(first)}
    _require_prices(places, header or [])

    date, time = places.pop("date", None), places.pop("time", None)
    if date is None and (time is None or _TIME_OF_DAY.fullmatch(first[time])):
        _require_date(first, date_at)
    if time is not None and _TIME_OF_DAY.fullmatch(first[time]) and date_at != time:
        return places | {"date": date_at if date is None else date, "time": time}
    if time is not None and date is not None and not _DATE.match(first[time]):
        return places | {"date": date, "time": time}
    return places | {"time": next(at for at in (time, date, date_at) if at is not None)}


def _ignored(header: list[str], places: dict[str, int]) -> tuple[str, ...]:
    unused = (name.strip()[:40] for at, name in enumerate(header) if at not in places.values())
    return tuple(name for name in unused if not _ROUTINE.fullmatch(_plain(name)))


def _require_date(bar: list[str], at: int) -> None:
    """A number may be a spreadsheet's count of days, unless it is a row's number or a price."""
    numbers = [float(cell.replace(",", ".")) if is_number(cell) else math.nan for cell in bar]
    # A price is one of four that are alike. A count that happens to be near them makes a fifth.
    alike = sum(math.isclose(number, numbers[at], rel_tol=0.1) for number in numbers)
    counts_days = numbers[at] >= SPREADSHEET_DAYS[0] and alike != len(PRICES)
    if not counts_days and not _DATE.match(bar[at]):
        raise UserError(
            "it has no column of dates. Export the bars with each one's date and time. "
            "If they are there, name their column in a header: time."
        )


def _require_prices(places: dict[str, int], header: list[str]) -> None:
    names = [_plain(name) for name in header]
    if missing := [price for price in PRICES if price not in places]:
        if "bid" in names and "ask" in names:
            raise UserError("it holds ticks, not bars. Export from the Bars tab, with H1 chosen.")
        raise UserError(
            f"it has no column for the {', '.join(missing)}. "
            "Export bars with a time, an open, high, low and close, and name the columns so."
        )
    for price in PRICES:
        if names and names.count(names[places[price]]) > 1:
            raise UserError(f"it has two columns for the {price}. Keep one symbol's bid alone.")
