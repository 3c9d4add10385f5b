"""Whether a history is long enough to learn from and to be tested on."""

import numpy as np

from sacmt5.errors import UserError
from sacmt5.history.load import History
from sacmt5.history.timeframes import D1
from sacmt5.market.folds import ONE_SPLIT_TEST_SHARE
from sacmt5.steps.settings import Settings

WARM_UP_HOURS = 96
"""A part of a day, and the three whole ones that the daily feed needs."""


def fewest_bars(history: History) -> tuple[int, int]:
    """To learn from, and to test on."""
    if history.timeframe != D1:
        warm_up_bars = round(WARM_UP_HOURS / history.bars.timeframe.hours)
        return 760 + max(warm_up_bars, 240), 120
    bars_a_day = np.median(
        np.unique(history.bars.time.astype("datetime64[D]"), return_counts=True)[1]
    )
    return round(250 * bars_a_day), round(60 * bars_a_day)


def is_enough(history: History, used_bars: int) -> bool:
    """For a symbol that joins a longer one's folds."""
    return used_bars >= sum(fewest_bars(history))


def require_enough(history: History, used_bars: int, settings: Settings) -> None:
    (learning_bars, test_bars), name = fewest_bars(history), history.bars.timeframe.name
    test_bars *= settings.walk_forward or 1
    test_share = settings.test_share or ONE_SPLIT_TEST_SHARE
    needed = round(max(learning_bars / (1 - test_share), test_bars / test_share))
    if used_bars >= needed:
        return
    cause, fix = f"The history has {used_bars:,} {name} bars", "Export or pull a longer history"
    if history.others:
        symbols = " and ".join(other.symbol for other in history.others)
        cause = f"The history shares {used_bars:,} {name} bars with {symbols}"
    if used_bars < len(history.bars):
        first, last = history.bars.time[[0, -1]].astype("datetime64[D]")
        cause = (
            f"The dates asked for leave {used_bars:,} {name} bars of a history "
            f"from {first} to {last}"
        )
        fix = "Widen --from and --to"
    raise UserError(
        f"{cause}, and that is too few: training needs at least {needed:,}. "
        f"{fix}; a useful verdict takes five years or more."
    )
