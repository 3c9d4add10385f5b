"""Where the test starts, and whether a history is long enough to have one."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

from sacmt5.errors import UserError
from sacmt5.history.bars import Times
from sacmt5.history.load import History
from sacmt5.history.timeframes import D1
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.folds import ONE_SPLIT_TEST_SHARE, first_test_bar
from sacmt5.runs.ideas import bars_for_scaling
from sacmt5.steps.settings import Settings

WARM_UP_HOURS = 96
"""A part of a day, and the three whole ones that the daily feed needs."""


def first_tested_bar(
    history: History,
    settings: Settings,
    inputs: InputSpec,
    bar_days: Times,
    is_warm: NDArray[np.bool_],
    held_back_from: date | None,
) -> int:
    """`held_back_from` is the first day that a user's model can't have learned."""
    fewest = max(fewest_bars(history)[0], bars_for_scaling(inputs, bar_days, is_warm))
    test_share = (settings if settings.walk_forward is None else held_back(settings)).test_share
    bar = _after_the_warm_up(
        history, bar_days, is_warm, first_test_bar(bar_days, test_share, fewest)
    )
    return (
        max(bar, _first_held_back_bar(history, bar_days, held_back_from)) if held_back_from else bar
    )


def held_back(settings: Settings) -> Settings:
    """For choosing by something other than our own folds, which needs most of the bars."""
    return settings.changed(test_share=settings.test_share or ONE_SPLIT_TEST_SHARE)


def fewest_bars(history: History) -> tuple[int, int]:
    """To learn from, and to test on."""
    if history.timeframe != D1:
        warm_up_bars = round(WARM_UP_HOURS / history.bars.timeframe.hours)
        return 760 + max(warm_up_bars, 240), 120
    bars_a_day = np.median(
        np.unique(history.bars.time.astype("datetime64[D]"), return_counts=True)[1]
    )
    return round(250 * bars_a_day), round(60 * bars_a_day)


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


def _after_the_warm_up(
    history: History, bar_days: Times, is_warm: NDArray[np.bool_], test_bar: int
) -> int:
    """An expression's long window can fill so late that the first fold has to wait for it."""
    (learning_bars, test_bars), warm_bar = fewest_bars(history), np.append(is_warm, True).argmax()
    if (least := int(warm_bar) + learning_bars // 3) <= test_bar:
        return test_bar
    test_bar = int(np.searchsorted(bar_days, bar_days[:least][-1], "right"))
    if len(bar_days) - test_bar < test_bars:
        raise UserError(
            f"The longest window takes {warm_bar:,} of these {len(bar_days):,} bars to fill, which "
            "leaves too few to fit and test on. Shorten it, or give a longer history."
        )
    return test_bar


def _first_held_back_bar(history: History, bar_days: Times, day: date) -> int:
    first, fewest = int(np.searchsorted(bar_days, np.datetime64(day))), fewest_bars(history)[1]
    if (left := len(bar_days) - first) < fewest:
        raise UserError(
            f"The model may have learned from the bars before {day}, and only {left:,} of these "
            f"come later. A test takes {fewest:,}. Give newer bars, or train it in an environment "
            "that holds more back, and stamp it: see docs/policies.md."
        )
    return first
