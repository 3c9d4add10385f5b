"""The hours that open on a dipped bid, where the policy may neither trade nor look.

Bars are bid prices. When the spread widens for a moment the bid dips, and a bar's minimum spread
doesn't show it. Nobody can buy at that bid, yet it is the strongest pattern in real data.
"""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.history.bars import Bars
from sacmt5.history.timeframes import Timeframe

Hours = tuple[int, ...]
Guards = tuple[tuple[date, Hours], ...]
"""The guarded hours from each day on, where later folds found more. A daily policy has none."""

ROLLOVER_HOURS: Hours = (0, 1)
LONGEST_DIP_HOURS = 3
ROLLOVER_T, DAYTIME_T = 2.5, 3.5
"""A dip is likely beside the rollover, so less evidence is asked there."""


def dipped_hours(bars: Bars) -> Hours:
    """The rollover, as far as these bars show it, and any other short dip. Give learning bars."""
    if bars.timeframe.hours > 1:
        return ROLLOVER_HOURS
    bars = bars[bars.time_of_day == bars.hour]
    returns = pd.Series(np.diff(np.log(bars.open)))
    limit = 4 * returns.std()
    by_hour = returns.clip(-limit, limit).groupby(bars.hour[:-1]).agg(["mean", "sem"])
    mean, error = by_hour.reindex(range(24)).fillna(0).to_numpy().T

    def stands_out(sign: int, neighbour: int, t: float) -> NDArray[np.bool_]:
        """A dip has sharp edges, which tell it from hours of steady drift."""
        step, step_error = mean - np.roll(mean, -neighbour), np.roll(error, -neighbour)
        is_sharp = sign * step > (t - 1) * np.hypot(error, step_error)
        return np.asarray((sign * mean > t * error) & is_sharp)

    falls, rises = stands_out(-1, -1, ROLLOVER_T), stands_out(1, 1, ROLLOVER_T)
    first = next((hour + 1 for hour in (21, 22) if falls[hour]), 24)
    last = next((hour for hour in (3, 2) if rises[hour]), ROLLOVER_HOURS[-1])
    hours = {*range(first, 24), *range(last + 1)}

    falls, rises = stands_out(-1, -1, DAYTIME_T), stands_out(1, 1, DAYTIME_T)
    for first in range(5, 22):
        ends = [hour for hour in range(first, min(first + LONGEST_DIP_HOURS, 22)) if rises[hour]]
        if falls[first - 1] and ends:
            hours |= set(range(first, ends[0] + 1))
    return tuple(sorted(hours))


def guards(
    bars: Sequence[Bars], first_days: Sequence[date], fold_days: Sequence[date]
) -> tuple[Hours, Guards]:
    """The first fold's hours. Then, from each later fold's day, those and any that it found.

    One set serves all the symbols. Each has a say from its own one of `first_days`.
    """

    def shown(day: date) -> set[int]:
        trading = (one for one, first in zip(bars, first_days, strict=True) if first <= day)
        return {
            hour for one in trading for hour in dipped_hours(one[one.time < np.datetime64(day)])
        }

    first_hours = tuple(sorted(shown(fold_days[0])))
    hours = [tuple(sorted({*first_hours, *shown(day)})) for day in fold_days[1:]]
    changes = zip(fold_days[1:], hours, [first_hours, *hours], strict=False)
    return first_hours, tuple((day, new) for day, new, old in changes if new != old)


def is_guarded(hours: Hours) -> NDArray[np.bool_]:
    """For each of the 24 hours."""
    return np.isin(np.arange(24), hours)


def follows_break(hour: Any, last_hour: Any, timeframe: Timeframe) -> Any:
    """The bid dips after any break, too.

    Plain operators, so that the simulator's arrays and the graph's tensors share the rule.
    """
    missed_hours, minute = hour - last_hour - timeframe.hours, 1 / 60
    return (abs(missed_hours) > minute) & (abs(missed_hours + 24) > minute)
