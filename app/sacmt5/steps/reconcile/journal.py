"""The EA's journal, read back. `Journal.mqh` writes it."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

from sacmt5.errors import UserError
from sacmt5.export.expert import RULE_INPUTS
from sacmt5.history.timeframes import HOUR_SECONDS
from sacmt5.inputs.spec import FORMAT_1
from sacmt5.market.rules import Rules

HEADER_START = "kind,time,shift,"
LATER_COLUMNS = ("allowed", "deposit", "worth", "symbol")
LATER_INPUTS = ("MaxLossPercent", "NewsPauseMinutes", "RiskPercent", "MaxLeverage")
"""Journals of release 0.1.0 lack both."""
NEWS_RESULTS = ("SAC_NEWS_PAUSE", "SAC_NO_CALENDAR")

ServerTime = Annotated[
    datetime,
    BeforeValidator(lambda text: text.replace(".", "-")),
    Field(gt=datetime(1971, 1, 1), lt=datetime(2081, 1, 1)),
]
Number = Annotated[float, Field(gt=-1e12, lt=1e12)]
Size = Annotated[float, Field(gt=1e-12, lt=1e12)]
Spread = Annotated[float, Field(ge=0, lt=1e12)]
Steps = Annotated[int, Field(gt=-(2**31), lt=2**31)]
Shift = Annotated[int, Field(gt=-24, lt=24)]


class _Row(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    time: ServerTime


class Note(BaseModel):
    kind: Literal["start", "setting"]
    note: str = ""


class Bar(_Row):
    kind: Literal["bar", "day", "feed"]
    shift: Shift
    open: Size
    high: Size
    low: Size
    close: Size
    spread: Spread
    note: str = ""
    """The name of a further feed, whose times are on the standard clock."""


class Skipped(_Row):
    kind: Literal["skipped"]
    shift: Shift


class Order(_Row):
    kind: Literal["order"]
    bid: Size
    spread: Spread
    result: int


class Deal(_Row):
    kind: Literal["deal"]
    lots: Number
    price: Size
    commission: Number
    swap: Number
    note: str = ""


class Holding(_Row):
    held: Steps
    holding: Steps
    result: str
    bid: Size
    spread: Spread


class Update(Holding):
    kind: Literal["update"]


class Decision(Holding):
    kind: Literal["decision"]
    shift: Shift
    target: Steps | None = None
    allowed: Annotated[Steps, Field(ge=0)] | None = None
    """Read `Turn.allowed_steps`, which every journal has."""
    deposit: float | None = Field(default=None, gt=0, lt=1e15)
    """The account money that the size was set for, unless that is fixed."""
    worth: Size | None = None
    """The day's account money for a lot, as its price moves by 1. Release 0.1.0 doesn't say."""
    q1: float = 0
    q2: float = 0
    noise1: Number
    noise2: Number
    noise3: Number
    note: str = ""
    """It is "waits" where a daily policy was not due to decide."""


Row = Note | Bar | Skipped | Order | Deal | Update | Decision
ROW: TypeAdapter[Row] = TypeAdapter(Annotated[Row, Field(discriminator="kind")])


class Setup(BaseModel):
    """The model, the contract and the inputs, as they were at one start of the EA."""

    sha256: str
    symbol: str = ""
    """In the broker's spelling."""
    symbol_index: int = Field(default=0, ge=0)
    """Which of the run's symbols that is."""
    currency: str = ""
    """The account's. Journals of release 0.1.0 don't say."""
    point: Size
    lot_step: Size
    units_per_lot: Size
    window_bars: int = Field(default=FORMAT_1.window_bars, ge=2)
    bar_seconds: int = Field(default=HOUR_SECONDS, ge=1)
    shadow: bool = Field(alias="Shadow")
    samples: bool = Field(alias="Sample")
    server_clock: int = Field(alias="ServerClock", ge=0, le=5)
    server_utc_hours: int = Field(default=2, alias="ServerUtcHours", ge=-12, le=14)
    rules: Rules


@dataclass
class Turn:
    """One decision, and what followed it until the next."""

    bar_time: datetime
    decision: Decision
    outcome: Holding
    allowed_steps: int
    """A full position on this bar, which may be 0."""
    was_stopped: bool
    """The broker's stop closed the position since the decision before."""
    retcode: int | None
    """The answer to its last order."""
    news_since: datetime | None
    """When the news pause first held its order back."""
    fills: list[tuple[Deal, Order | None]] = field(default_factory=list)


@dataclass
class Stretch:
    """One symbol's decisions on consecutive bars. The window of `turns[i]` starts at `bars[i]`."""

    setup: Setup
    bars: list[Bar]
    days: list[Bar] = field(default_factory=list)
    further: list[Bar] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def by_symbol(stretches: list[Stretch]) -> dict[int, list[Stretch]]:
    """Each symbol's own journal, by its index in the run. One that never decided is left out."""
    found = defaultdict(list)
    for stretch in stretches:
        found[stretch.setup.symbol_index].append(stretch)
    return dict(sorted(found.items()))


def read_journal(path: Path) -> list[Stretch]:
    """Of all the symbols, in the order in which they began."""
    if not path.is_file():
        raise UserError(
            f"There is no journal at {path}. The EA writes them under sacmt5 in the terminals' "
            r"common folder, usually %APPDATA%\MetaQuotes\Terminal\Common\Files."
        )
    header, *lines = path.read_text("utf-8-sig", errors="replace").split("\n")
    if not header.startswith(HEADER_START):
        raise UserError(f"{path} is not a journal of the EA. Give the file as the EA wrote it.")
    reader, columns = _Reader(), header.split(",")
    for index, line in enumerate(lines):
        # A crash can cut a line short. It then ends the file, or comes just before a restart.
        may_be_cut = index + 1 == len(lines) or lines[index + 1].startswith("start,")
        try:
            cells = next(csv.reader([line]))
            # An EA that has been upgraded adds longer lines to the journal that it had.
            names = columns if len(cells) <= len(columns) else [*columns, *LATER_COLUMNS]
            filled = {name: cell for name, cell in zip(names, cells, strict=True) if cell}
            reader.take(ROW.validate_python(filled), filled.get("symbol", ""))
        except (ValueError, TypeError, csv.Error) as error:
            if line and not may_be_cut:
                raise UserError(
                    f"{path} is damaged at line {index + 2}. Give the file as the EA wrote it, "
                    "not one that a spreadsheet has saved."
                ) from error
    stretches = [stretch for one in reader.symbols.values() for stretch in one.stretches]
    if not stretches:
        raise UserError(f"{path} has no decisions yet. The terminal's Experts tab says why.")
    return sorted(stretches, key=lambda it: (it.turns[0].bar_time, it.setup.symbol_index))


def _news_time(outcome: Holding) -> datetime | None:
    return outcome.time if outcome.result in NEWS_RESULTS else None


class _Reader:
    """Hands each line to its symbol. Release 0.1.0 had one symbol, and named it on no line."""

    def __init__(self) -> None:
        self.symbols: dict[int, _Symbol] = defaultdict(_Symbol)
        self._settings: dict[str, dict[str, str]] = defaultdict(dict)
        """Since the last start, by the broker's symbol. Those of "" are every symbol's."""

    def take(self, row: Row, symbol: str) -> None:
        match row:
            case Note(kind="start"):
                self._settings.clear()
                for one in self.symbols.values():
                    one.drop_window()
            case Note():
                name, _, value = row.note.partition("=")
                self._settings[symbol][name] = value
            case _:
                settings = self._settings[""] | self._settings.get(symbol, {})
                if "lot_step" not in settings:
                    raise ValueError("the EA didn't start with this symbol")
                self.symbols[int(settings.get("symbol_index", 0))].take(row, settings)


def _setup(settings: dict[str, str]) -> Setup:
    rules: dict[str, str | None] = {
        field: settings.get(name)
        for name, field in RULE_INPUTS.items()
        if name in settings or name not in LATER_INPUTS
    }
    if rules["max_lots"] == "0":
        rules["max_lots"] = None
    return Setup.model_validate({**settings, "rules": rules})


def _allowed_steps(decision: Decision, setup: Setup) -> int:
    if decision.allowed is not None:
        return decision.allowed
    if setup.rules.max_lots is None:
        raise ValueError("a decision lacks its size")
    return math.floor(setup.rules.max_lots / setup.lot_step + 1e-9)


class _Symbol:
    def __init__(self) -> None:
        self.stretches: list[Stretch] = []
        self._bars: list[Bar] = []
        self._days: list[Bar] = []
        self._further: list[Bar] = []
        self._skipped: list[Skipped] = []
        self._order: Order | None = None
        self._was_stopped = False

    def drop_window(self) -> None:
        self._bars, self._days, self._further = [], [], []

    def take(self, row: Row, settings: dict[str, str]) -> None:
        turn = self.stretches[-1].turns[-1] if self.stretches else None
        match row:
            case Bar(kind="day"):
                self._days.append(row)
            case Bar(kind="feed"):
                self._further.append(row)
            case Bar():
                self._bars.append(row)
            case Skipped():
                self._skipped.append(row)
            case Order():
                self._order = row
            case Decision():
                self._decide(row, settings)
            case Update() if turn:
                turn.outcome = row
                turn.news_since = turn.news_since or _news_time(row)
            case Deal() if turn:
                is_stop = row.note == "stop"
                turn.fills.append((row, None if is_stop else self._order))
                self._was_stopped |= is_stop

    def _decide(self, decision: Decision, settings: dict[str, str]) -> None:
        if len(self._bars) > 1:
            setup = _setup(settings)
            if len(self._bars) != setup.window_bars:
                raise ValueError("a window has another length")
            self.stretches.append(Stretch(setup, []))
        elif len(self._bars) != 1 or not self.stretches:
            raise ValueError("a decision follows one new bar, or a whole window")
        sent = self._order if self._order and self._order.time >= decision.time else None
        self.stretches[-1].bars += self._bars
        self.stretches[-1].days += self._days
        self.stretches[-1].further += self._further
        self.stretches[-1].skipped += self._skipped
        retcode = sent.result if sent else None
        bar_time = pd.Timestamp(decision.time).floor(f"{self.stretches[-1].setup.bar_seconds}s")
        turn = Turn(
            bar_time.to_pydatetime(),
            decision,
            decision,
            _allowed_steps(decision, self.stretches[-1].setup),
            self._was_stopped,
            retcode,
            _news_time(decision),
        )
        self.stretches[-1].turns.append(turn)
        self.drop_window()
        self._skipped, self._was_stopped = [], False
