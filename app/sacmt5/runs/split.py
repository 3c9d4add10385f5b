"""Where the test starts, the days of its folds, and the fold at which each symbol joins."""

from collections.abc import Sequence
from datetime import date

import numpy as np
from numpy.typing import NDArray

from sacmt5.errors import UserError
from sacmt5.history.bars import Times
from sacmt5.history.load import History
from sacmt5.market.folds import ONE_SPLIT_TEST_SHARE, first_days, first_test_bar
from sacmt5.runs.enough import fewest_bars
from sacmt5.runs.ideas import bars_for_scaling
from sacmt5.runs.tracks import Track
from sacmt5.steps.settings import Settings

NEARLY = 0.8
"""A symbol that has this much of the oldest one's past, but for holidays, starts with it."""


def schedule(
    tracks: Sequence[Track], settings: Settings, held_back_from: date | None
) -> tuple[tuple[date, ...], dict[str, date]]:
    """Each fold's first day, and that of each symbol that is long enough to have one.

    `held_back_from` is the first day that a user's model can't have learned.
    """
    oldest = min(tracks, key=lambda track: (track.bar_days[0], -len(track.bars)))
    newest = max((track.bar_days for track in tracks), key=lambda days: days[-1])
    bars_a_day = round(len(oldest.bars) / len(np.unique(oldest.bar_days)))
    days = np.r_[
        oldest.bar_days, np.unique(newest[newest > oldest.bar_days[-1]]).repeat(bars_a_day)
    ]
    test_share = (settings if settings.walk_forward is None else held_back(settings)).test_share
    test_bar = first_test_bar(days, test_share, _fewest_learning_bars(oldest))
    test_bar = _after_the_warm_up(oldest.history, days, oldest.is_warm, test_bar)
    if held_back_from:
        test_bar = max(test_bar, _first_held_back_bar(oldest.history, days, held_back_from))
    fold_days = first_days(days, test_bar, settings.walk_forward)

    joins = {}
    for track in tracks:
        before = np.searchsorted(track.bar_days, np.array(fold_days, "datetime64[D]"))
        least = max(
            min(_fewest_learning_bars(track), NEARLY * test_bar),
            _warmed_bar(track.history, track.is_warm),
        )
        fits = (before >= least) & (len(track.bars) - before >= fewest_bars(track.history)[1])
        if len(tracks) == 1 or fits.any():
            joins[track.history.symbol] = fold_days[fits.argmax() if len(tracks) > 1 else 0]
    if not joins:
        raise UserError(
            "No symbol has enough bars both before a fold and after it. Give longer histories of "
            "the same dates."
        )
    return tuple(day for day in fold_days if day >= min(joins.values())), joins


def held_back(settings: Settings) -> Settings:
    """For choosing by something other than our own folds, which needs most of the bars."""
    return settings.changed(test_share=settings.test_share or ONE_SPLIT_TEST_SHARE)


def _fewest_learning_bars(track: Track) -> int:
    return max(
        fewest_bars(track.history)[0], bars_for_scaling(track.inputs, track.bar_days, track.is_warm)
    )


def _warmed_bar(history: History, is_warm: NDArray[np.bool_]) -> int:
    """The first that has a few warm bars before it."""
    return int(np.append(is_warm, True).argmax()) + fewest_bars(history)[0] // 3


def _after_the_warm_up(
    history: History, bar_days: Times, is_warm: NDArray[np.bool_], test_bar: int
) -> int:
    """An expression's long window can fill so late that the first fold has to wait for it."""
    test_bars, warm_bar = fewest_bars(history)[1], np.append(is_warm, True).argmax()
    if (least := _warmed_bar(history, is_warm)) <= test_bar:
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
