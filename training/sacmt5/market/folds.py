"""Walking forward: the days on which the policy learns again from all the bars before."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from sacmt5.history.bars import Times
from sacmt5.market.market import Market

FIRST_LEARNING_SHARE = 1 / 5
ONE_SPLIT_TEST_SHARE = 1 / 3
YEAR = np.timedelta64(8766, "h")


class Fold(NamedTuple):
    """A period of one market, as bars."""

    learn: range
    test: range


def folds_of(market: Market, fold_days: Sequence[date], first_day: date = date.min) -> list[Fold]:
    """Those before `first_day`, when the symbol joins its basket, are empty."""
    starts = [*map(market.first_bar_from, fold_days), len(market.bars)]
    return [
        Fold(range(market.first_bar, start), range(start, end))
        if day >= first_day
        else Fold(range(0), range(0))
        for day, (start, end) in zip(fold_days, pairwise(starts), strict=True)
    ]


def first_test_bar(days: Times, test_share: float | None, fewest_learning_bars: int) -> int:
    """The first of its day. `days` has each bar's."""
    if test_share is not None:
        return int(np.searchsorted(days, days[int(len(days) * (1 - test_share) + 1e-6)]))
    # In whole years, so that a few more months of bars seldom move a fold.
    years = max(round(FIRST_LEARNING_SHARE * (days[-1] - days[0]) / YEAR), 1)
    day = np.datetime64(pd.Timestamp(days[0]) + pd.DateOffset(years=years), "D")
    day = max(day, days[min(fewest_learning_bars, len(days) - 1)] + 1)
    return min(int(np.searchsorted(days, day)), first_test_bar(days, ONE_SPLIT_TEST_SHARE, 0))


def first_days(days: Times, test_bar: int, slices: int | None) -> tuple[date, ...]:
    """Of each fold: yearly, or so many equal slices. The last is the day after the bars."""
    if slices is None:
        first, count = pd.Timestamp(days[test_bar]), int((days[-1] - days[test_bar]) / YEAR) + 2
        years = [first + pd.DateOffset(years=year) for year in range(count)]
        starts = np.searchsorted(days, np.array(years, "datetime64[D]"))
    else:
        starts = np.linspace(test_bar, len(days), max(slices, 1), endpoint=False).astype(int)
    within = np.unique(days[starts[starts < len(days)]]).tolist()
    return (*within, days[-1].item() + timedelta(days=1))
