"""A pulled folder on disk."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.files import write_whole
from sacmt5.history.clock import Clock
from sacmt5.history.contract import Contract
from sacmt5.history.origin import Origin
from sacmt5.history.timeframes import D1, H1, M5, M15, M30
from sacmt5.record import Record
from sacmt5.terminal.rates import FIELDS

SOURCE, CONTRACT, CLOCK = "source.json", "contract.json", "clock.json"
FINER = (M5, M15, M30)
"""Held only once they are asked for. H1 and D1 always are, and training builds H4 from H1."""
BAR_FILES = {timeframe.name: f"{timeframe.name}.csv" for timeframe in (*FINER, D1, H1)}

R = TypeVar("R", bound=Record)


@dataclass(frozen=True, kw_only=True)
class Stored:
    source: Origin | None = None
    contract: Contract | None = None
    clock: Clock | None = None
    bars: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By timeframe, in the layout of `copy_rates`."""


def own_files(folder: Path) -> list[str]:
    """Those of a pull that it holds. Files of those names that are the user's are refused."""
    present = [name for name in (*BAR_FILES.values(), CONTRACT, CLOCK) if (folder / name).exists()]
    if folder.is_file() or (present and not (folder / SOURCE).exists()):
        raise UserError(
            f"{folder} holds data that pull didn't write, and it is never overwritten. "
            "Choose another folder."
        )
    return present


def load(folder: Path) -> Stored:
    present = own_files(folder)
    try:
        return Stored(
            source=_record(Origin, folder / SOURCE),
            contract=_record(Contract, folder / CONTRACT),
            clock=_record(Clock, folder / CLOCK),
            bars={key: _bars(folder / name) for key, name in BAR_FILES.items() if name in present},
        )
    except (ValueError, LookupError) as error:
        raise UserError(
            f"The files in {folder} ({', '.join(present)}) have been changed or damaged since they "
            "were pulled. Move out any that are your own, or pull into another folder."
        ) from error


def save(folder: Path, stored: Stored) -> None:
    """Nothing is replaced until all is written. H1.csv, which makes the folder usable, is last."""
    records = {SOURCE: stored.source, CONTRACT: stored.contract, CLOCK: stored.clock}
    files = {name: record.model_dump_json(indent=2) for name, record in records.items() if record}
    for key, name in BAR_FILES.items():
        if key in stored.bars and len(bars := stored.bars[key]):
            dated = bars.assign(time=pd.to_datetime(bars["time"], unit="s"))
            files[name] = dated.to_csv(index=False, lineterminator="\n")
    drafts = folder / ".draft"
    try:
        for name, text in files.items():
            write_whole(drafts / name, text.encode())
        for name in files:
            (drafts / name).replace(folder / name)
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def _record(kind: type[R], path: Path) -> R | None:
    return kind.model_validate_json(path.read_bytes()) if path.exists() else None


def _bars(path: Path) -> pd.DataFrame:
    bars = pd.read_csv(path)[FIELDS]
    times = pd.to_datetime(bars["time"], format="ISO8601").dt.as_unit("s")
    if bars.empty or bars.isna().any(axis=None) or not times.is_monotonic_increasing:
        raise ValueError(path)
    return bars.assign(time=times.astype(np.int64))
