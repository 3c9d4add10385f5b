"""The clock that best fits all the evidence, or a request for it."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.history.bars import Floats
from sacmt5.history.clock import (
    CLOCK_SPELLINGS,
    HOUR,
    STANDARD,
    SUNDAYS,
    Clock,
    Era,
    Hours,
    SummerTime,
    UnknownClock,
    evidence,
)
from sacmt5.history.clock.evidence import MOST_HOURS_CUT, YEAR_WEEKS, Weeks

ERAS = [
    Era(winter_utc_offset_hours=hours, summer_time=rule)
    for rule in get_args(SummerTime)
    for hours in range(-12, 15)
]
RARITY_PENALTY = {"NY+7": 0.0, "UTC": 0.6, "EU+2": 1.2} | dict.fromkeys(
    ("EU+1", "EU+0", "UTC+2", "UTC+3", "NY", "UTC-5"), 1.8
)
"""Where the bars fit several clocks, the commonest wins."""
RARE_PENALTY = 3.0
RARITY = np.array([RARITY_PENALTY.get(era.name, RARE_PENALTY) for era in ERAS])
RARITY_WEEKS = 30
"""A rare clock must earn its place again this often, or noise would choose among those that tie."""
CHANGE_PENALTY = 20.0
LEAST_WEEKS = 3
MOST_CANDIDATES = 8
PLAIN_NATS_A_WEEK = 1.0
"""A misfit that is this much worse, week after week, is neither chance nor a feed's habit."""

WITNESSES = {
    "the weekends": (evidence.weekends, 1),
    "the daily break": (evidence.daily_break, 1),
    "the spread's daily peak": (evidence.spread_peak, 0),
    "the bid's dip": (evidence.bid_dip, MOST_HOURS_CUT),
    "the day's shape of volatility": (evidence.days_shape, 1),
    "the times' zone labels": (evidence.zone_labels, 0),
}
"""Each with the hours by which it may differ from the rest before the user is asked."""


@dataclass(frozen=True, eq=False)
class Detection:
    clock: Clock
    weeks: Weeks

    def plainly_beats(self, other: Clock) -> bool:
        """Whether `other` fits plainly worse, over most of the bars or of their last two years."""
        ours, theirs = (_shifts(clock, self.weeks) for clock in (self.clock, other))
        worse = np.diff(_misfit(self.weeks, np.stack([ours, theirs])), axis=0)[0]
        return any(
            np.mean(ours[part] != theirs[part]) > 0.5 and worse[part].mean() > PLAIN_NATS_A_WEEK
            for part in (slice(None), slice(-2 * YEAR_WEEKS, None))
        )

    @property
    def may_be_an_hour_out(self) -> bool:
        """As with short weeks and featureless prices: did they open late, or close early?"""
        shifts = _shifts(self.clock, self.weeks) + np.array([[0], [-1], [1]])
        ours, *others = _misfit(self.weeks, shifts)[:, -YEAR_WEEKS:].mean(axis=1)
        return bool(min(others) - ours < PLAIN_NATS_A_WEEK / 2)

    def require_no_guess(self) -> None:
        """A week may open anywhere inside a long bar, so several clocks give the same weeks.

        Most servers keep the standard one, which is believed unless the prices speak against it.
        """
        weeks = self.weeks
        if weeks.bar_hours == 1 or evidence.has_true_labels(weeks):
            return
        if self.clock == STANDARD and not evidence.day_moves_with_the_seasons(weeks):
            return
        misfit = _misfit_by_era(weeks).mean(axis=1)
        likely = np.argsort(misfit + RARITY / RARITY_WEEKS, kind="stable")[:MOST_CANDIDATES]
        raise UnknownClock(
            f"The clock of these bars can't be told: bars of {weeks.bar_hours} hours hide the hour "
            f"at which a week opens. It may be {', '.join(ERAS[era].name for era in likely)}, or "
            "have changed. Name it with --clock, or give the server's H1 bars, which show it, "
            "with --timeframe H4."
        )


def detect_clock(rows: pd.DataFrame, symbol: str = "", bar_hours: int = 1) -> Detection:
    """From a `time`, and any of open, high, low, spread, ask and utc_offset_hours."""
    weeks = Weeks(rows, symbol, bar_hours)
    _require_whole_weeks(weeks)
    path = _cheapest_path(_misfit_by_era(weeks), RARITY)
    later = (
        ERAS[path[change]].model_copy(update={"since": SUNDAYS[weeks.sundays[change]].item()})
        for change in np.flatnonzero(np.diff(path)) + 1
    )
    clock = Clock(eras=(ERAS[path[0]], *later))
    _require_agreement(clock, weeks)
    return Detection(clock, weeks)


def _shifts(clock: Clock, weeks: Weeks) -> Hours:
    wednesdays = SUNDAYS[weeks.sundays] + 72 * HOUR
    return (clock.to_standard(wednesdays) - wednesdays) // HOUR


def _misfit(weeks: Weeks, shifts: Hours) -> Floats:
    total: Floats = np.sum([witness(weeks, shifts) for witness, _ in WITNESSES.values()], axis=0)
    return total


def _misfit_by_era(weeks: Weeks) -> Floats:
    return _misfit(weeks, np.array([era.weekly_shifts()[weeks.sundays] for era in ERAS]))


def _unknown(reason: str) -> UnknownClock:
    return UnknownClock(
        f"The clock of these bars can't be told: {reason}. Name it with --clock: {CLOCK_SPELLINGS}."
    )


def _require_whole_weeks(weeks: Weeks) -> None:
    opens, closes = weeks.ends
    never_closed = closes - opens > 6 * 24
    if never_closed.sum() > 2 * LEAST_WEEKS and never_closed.mean() > 0.1:
        raise _unknown("this market doesn't close at weekends")
    if weeks.is_whole.sum() >= max(LEAST_WEEKS, len(opens) / 4):
        return
    if len(opens) <= 2 * LEAST_WEEKS:
        raise _unknown(f"there are too few, under {LEAST_WEEKS} whole weeks (training needs years)")
    raise _unknown("this market doesn't trade round the clock from Monday to Friday")


def _require_agreement(clock: Clock, weeks: Weeks) -> None:
    moves = np.arange(-MOST_HOURS_CUT, MOST_HOURS_CUT + 1)
    shifts = _shifts(clock, weeks) + moves[:, None]
    plain = max(PLAIN_NATS_A_WEEK * len(weeks.sundays), CHANGE_PENALTY)
    for name, (witness, leeway_hours) in WITNESSES.items():
        misfit = witness(weeks, shifts).sum(axis=1)
        if misfit[abs(moves) <= leeway_hours].min() - misfit.min() > plain:
            hours = abs(moves[misfit == misfit.min()]).min()
            raise _unknown(
                f"most of the evidence says {clock.name}, but by {name} that is {hours} h out"
            )
    if evidence.weekends(weeks, shifts)[:, weeks.is_whole].mean(axis=1).min() > 6:
        raise _unknown("their weeks don't run from Sunday evening to Friday evening in New York")


def _cheapest_path(misfit: Floats, rarity: Floats) -> NDArray[np.intp]:
    """Viterbi's algorithm: each week's era, for the least misfit, rarity and change in all."""
    weekly_rarity = rarity / RARITY_WEEKS
    total, came_from = rarity, []
    for week in misfit.T:
        by_changing = total.min() + CHANGE_PENALTY + rarity
        came_from.append(np.where(total <= by_changing, np.arange(len(total)), total.argmin()))
        total = np.minimum(total, by_changing) + week + weekly_rarity
    path = [total.argmin()]
    for earlier in reversed(came_from[1:]):
        path.append(earlier[path[-1]])
    return np.array(path[::-1])
