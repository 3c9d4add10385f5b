"""From a file or a pulled folder to clean bars on the standard clock."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import ValidationError

from sacmt5.errors import UserError
from sacmt5.files import write_whole
from sacmt5.history.bars import Bars
from sacmt5.history.cleaning import Notes
from sacmt5.history.clock import STANDARD, Clock, parse_clock
from sacmt5.history.contract import Contract
from sacmt5.history.history import History, default_timeframe
from sacmt5.history.origin import Origin
from sacmt5.history.raw import RawHistory
from sacmt5.history.readers.cells import PRICES
from sacmt5.history.readers.parts import symbol_in_names
from sacmt5.history.readers.table import read_table
from sacmt5.history.timeframes import H1, TIMEFRAMES, Timeframe, timeframe_named
from sacmt5.record import Record

__all__ = ["History", "is_pulled", "load_history", "open_source", "symbol_of", "write_bars"]

Stored = TypeVar("Stored", bound=Record)


def load_history(
    path: Path,
    *,
    symbol: str | None = None,
    clock: Clock | str | None = None,
    daily: Path | None = None,
    day_first: bool | None = None,
    timeframe: str | None = None,
) -> History:
    """Read a file or a folder that `pull` wrote, for a policy that decides on `timeframe`."""
    source = open_source(
        path, symbol=symbol, clock=clock, daily=daily, day_first=day_first, timeframe=timeframe
    )
    return replace(source.clean(Notes()), path=source.path)


def open_source(
    path: Path,
    *,
    symbol: str | None = None,
    clock: Clock | str | None = None,
    daily: Path | None = None,
    day_first: bool | None = None,
    timeframe: str | None = None,
) -> RawHistory:
    path, contract, pulled_clock, daily_must_match = Path(path), None, None, daily is not None
    clock = parse_clock(clock) if isinstance(clock, str) else clock
    bars_file, wanted = path, timeframe_named(timeframe) if timeframe else None
    if is_pulled(path):
        bars_file = _pulled_file(path, wanted or H1)
        contract = _read_stored(path / "contract.json", Contract)
        pulled_clock = _read_stored(path / "clock.json", Clock)
        origin = _read_stored(path / "source.json", Origin)
        if not origin or origin.clock_was_given:
            clock = clock or pulled_clock
        daily = daily or (path / "D1.csv" if (path / "D1.csv").is_file() else None)
    table = read_table(bars_file, day_first=day_first)
    days = read_table(Path(daily), day_first=day_first) if daily else None
    if days and days.timeframe != "D1":
        raise UserError(f"{daily} holds {days.timeframe} bars. Give --daily a file of D1 bars.")
    return RawHistory(
        path=path,
        table=table,
        timeframe=wanted or default_timeframe(table.step_seconds),
        shown_symbol=symbol_of(path),
        daily=days,
        daily_must_match=daily_must_match,
        symbol=symbol or symbol_of(path),
        clock=clock,
        pulled_clock=pulled_clock,
        contract=contract,
    )


def is_pulled(path: Path) -> bool:
    return any((path / name).is_file() for name in ("H1.csv", "contract.json"))


def _pulled_file(folder: Path, timeframe: Timeframe) -> Path:
    """The longest bars that it can be made of, since those go back furthest."""
    steps = [one for one in TIMEFRAMES.values() if one.seconds <= timeframe.hourly_or_finer.seconds]
    files = [folder / f"{one.name}.csv" for one in reversed(steps)]
    if timeframe.seconds < H1.seconds and not any(map(Path.is_file, files)):
        raise UserError(
            f"{folder} has no {timeframe.name} bars. Add them with: sacmt5 pull SYMBOL "
            f'--timeframe {timeframe.name} --out "{folder}"'
        )
    return next((file for file in files if file.is_file()), files[0])


def symbol_of(path: Path) -> str | None:
    """From a pulled folder's contract, or else from the name. No bars are read."""
    contract = _read_stored(path / "contract.json", Contract)
    return contract.symbol if contract else symbol_in_names(path)


def _read_stored(path: Path, kind: type[Stored]) -> Stored | None:
    try:
        return kind.model_validate_json(path.read_bytes()) if path.is_file() else None
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        raise UserError(f"{path} is damaged ({where}{fault['msg']}). Pull it again.") from None


def write_bars(bars: Bars, path: Path, clock: Clock = STANDARD) -> None:
    """Save bars as MetaTrader exports them from a server on `clock`."""
    time = pd.DatetimeIndex(clock.to_server(bars.time))
    columns = {
        "<DATE>": time.strftime("%Y.%m.%d"),
        "<TIME>": time.strftime("%H:%M:%S"),
        **{f"<{price.upper()}>": getattr(bars, price) for price in PRICES},
        "<TICKVOL>": 1,
        "<VOL>": 0,
        "<SPREAD>": bars.spread_points,
    }
    text = pd.DataFrame(columns).to_csv(sep="\t", index=False, float_format="%.12g")
    write_whole(path, text.encode())
