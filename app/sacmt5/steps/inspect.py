"""What a history holds, and what is wrong with it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.history.basket import symbol_paths
from sacmt5.history.cleaning import Notes
from sacmt5.history.clock import Clock, UnknownClock
from sacmt5.history.contract import Contract
from sacmt5.history.history import WrongTimeframe
from sacmt5.history.load import open_source
from sacmt5.record import Record


class Cleaned(Record):
    """What training would be given."""

    timeframe: str
    bars: int
    h1_bars: int
    """The same, or 0 where they are not H1."""
    days: int
    first: datetime
    """On the standard clock, like `last`."""
    last: datetime
    clock: str
    """The file's own, as --clock spells it."""
    contract: Contract
    sha256: str


class Inspection(Record):
    """The first six fields describe the file as written, before cleaning or any change of clock."""

    timeframe: str
    rows: int
    first: datetime
    last: datetime
    first_open: float
    last_close: float
    symbol: str | None
    notes: tuple[str, ...]
    cleaned: Cleaned | None
    problem: str | None
    """Why there is nothing in `cleaned`, and what to do about it."""


class Inspections(Record):
    found: dict[Path, Inspection]
    unread: dict[Path, str]
    """Why not, for each."""
    notes: tuple[str, ...]


def inspect_each(
    paths: Sequence[Path],
    *,
    symbol: str | None = None,
    clock: Clock | str | None = None,
    daily: Path | None = None,
    day_first: bool | None = None,
    timeframe: str | None = None,
) -> Inspections:
    """Every symbol in these files and folders. One that can't be read hides no other."""
    within = [symbol_paths(Path(path)) for path in paths]
    sources = [source for own, _ in within for source in own]
    if len(sources) > 1 and (symbol or daily):
        raise UserError("--symbol and --daily are of one market. Leave them out, or give only it.")
    found, unread = {}, {}
    for source in sources:
        try:
            found[source] = inspect(
                source,
                symbol=symbol,
                clock=clock,
                daily=daily,
                day_first=day_first,
                timeframe=timeframe,
            )
        except UserError as error:
            if len(sources) == 1:
                raise
            unread[source] = str(error)
    notes = tuple(note for _, own in within for note in own)
    return Inspections(found=found, unread=unread, notes=notes)


def inspect(
    path: Path,
    *,
    symbol: str | None = None,
    clock: Clock | str | None = None,
    daily: Path | None = None,
    day_first: bool | None = None,
    timeframe: str | None = None,
) -> Inspection:
    """Describe any sound file of bars, even one that can't be trained on."""
    source = open_source(
        path, symbol=symbol, clock=clock, daily=daily, day_first=day_first, timeframe=timeframe
    )
    notes, cleaned, problem = Notes(), None, None
    try:
        history = source.clean(notes)
    except (UnknownClock, WrongTimeframe) as error:
        problem = str(error)
    else:
        bars = history.bars
        cleaned = Cleaned(
            timeframe=bars.timeframe.name,
            bars=len(bars),
            h1_bars=len(bars) if bars.timeframe.name == "H1" else 0,
            days=len(history.days or ()),
            first=bars.time[0].item(),
            last=bars.time[-1].item(),
            clock=history.clock.name,
            contract=history.contract(bars),
            sha256=bars.sha256(),
        )
    rows = source.table.rows
    return Inspection(
        timeframe=source.table.timeframe,
        rows=len(rows),
        first=rows["time"].iloc[0].to_pydatetime(),
        last=rows["time"].iloc[-1].to_pydatetime(),
        first_open=rows["open"].iloc[0],
        last_close=rows["close"].iloc[-1],
        symbol=source.symbol,
        notes=tuple(notes),
        cleaned=cleaned,
        problem=problem,
    )
