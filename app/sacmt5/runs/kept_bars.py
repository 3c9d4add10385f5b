"""A run's `bars.npz`: the bars that it learned, so that newer ones can be added to them."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from sacmt5.errors import UserError
from sacmt5.history.bars import Bars
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.inputs.feeds import FeedBars
from sacmt5.market.portfolio import Portfolio
from sacmt5.steps.run_folder import BARS, Run


def write_bars(folder: Path, markets: Portfolio) -> None:
    arrays: dict[str, Any] = {}
    for at, market in enumerate(markets):
        arrays |= _named(f"{at}/bars", market.bars) | _named(f"{at}/days", market.days)
        for index, key in enumerate(market.inputs.other_keys):
            arrays |= _named(f"{at}/other{index}", market.other_bars[key])
    np.savez_compressed(folder / BARS, allow_pickle=False, **arrays)


def read_bars(run: Run, at: int = 0) -> tuple[Bars, Bars, FeedBars]:
    """The bars of the symbol at that place, its days, and its other symbols' bars."""
    path, symbol = run.folder / BARS, run.summary.symbols[at]
    try:
        with np.load(path, allow_pickle=False) as stored:
            bars, days = _bars(f"{at}/bars", stored), _bars(f"{at}/days", stored)
            keys = enumerate(symbol.inputs.other_keys)
            others = {key: _bars(f"{at}/other{index}", stored) for index, key in keys}
        np.testing.assert_equal(bars.sha256(), symbol.bars_sha256)
    except Exception as error:  # zipfile, zlib and NumPy each have their own.
        raise UserError(
            f"{path} is missing, damaged or another run's: it isn't what the run learned from. "
            "Restore it from a copy, or train again."
        ) from error
    return bars, days, others


def _named(prefix: str, bars: Bars) -> dict[str, Any]:
    values = {field.name: getattr(bars, field.name) for field in fields(bars)}
    values["timeframe"] = bars.timeframe.name
    return {f"{prefix}/{name}": value for name, value in values.items() if value is not None}


def _bars(prefix: str, stored: Any) -> Bars:
    names = [field.name for field in fields(Bars) if f"{prefix}/{field.name}" in stored]
    values = {name: stored[f"{prefix}/{name}"] for name in names}
    values["timeframe"] = TIMEFRAMES[str(values["timeframe"])]
    values["has_asks"] = bool(values["has_asks"])
    return Bars(**values)
