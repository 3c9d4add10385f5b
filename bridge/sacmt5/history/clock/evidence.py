"""What bars show of their clock.

Each function gives a misfit: how unlikely each week is, in nats, if its bars need so many hours
added to reach the standard clock. Its shape is (clocks, weeks), like that of `shifts`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.history.bars import Floats, Times
from sacmt5.history.clock import HOUR, SUNDAYS, Hours, parse_clock, row_in_force
from sacmt5.history.markets import identify

WEEK_HOURS = 120
"""From 17:00 on Sunday to 17:00 on Friday in New York: Monday to Friday on the standard clock."""
MOST_HOURS_CUT = 4
YEAR_WEEKS = 53

SPREAD_PEAK_CHANCE = np.r_[0.6, 0.1, np.full(21, 0.2 / 21), 0.1]
"""That the day's widest spread falls in each standard hour."""
DIP = np.r_[-0.1, 0.3, np.zeros(21), -0.2]
"""Each hour's mean return, in deviations: the bid falls into the rollover and then recovers."""
CURRENCYS_DAY = (
    {8: 0.15, 9: 0.45, 10: 0.25, 11: -0.1, 12: -0.1, 18: -0.3, 19: -0.25},
    {15: 0.4, 17: 0.1},
)
WALL_STREETS_DAY = ({9: 0.3, 10: 0.3, 11: -0.1, 12: -0.2}, {15: 0.3, 16: 0.7, 18: -0.25})
"""The change in log range from the hour before: what follows Europe's clock (Frankfurt's and
London's openings, the fix), then what follows America's (the 08:30 news, the 09:30 opening)."""
WESTERN_DAY = np.r_[np.zeros(6), np.ones(16), np.zeros(2)]
"""The other hours follow Asia's clock, or the broker's dip."""
LEAST_CORRELATION, LEAST_T = 0.55, 4.5
LEAST_SEASON_WEEKS, LEAST_SEASONAL_TILT = 8, 0.1


@dataclass(frozen=True, eq=False)
class Weeks:
    """Bars on their own clock. A column that is missing gives no evidence."""

    rows: pd.DataFrame
    symbol: str = ""
    bar_hours: int = 1

    @cached_property
    def time(self) -> Times:
        return self.rows["time"].to_numpy()

    @cached_property
    def _numbered(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        return np.unique(row_in_force(SUNDAYS, self.time), return_inverse=True)

    @property
    def sundays(self) -> NDArray[np.intp]:
        """Each week's place in `SUNDAYS`."""
        return self._numbered[0]

    @property
    def of_bar(self) -> NDArray[np.intp]:
        return self._numbered[1]

    @cached_property
    def hour(self) -> Hours:
        return self.time.astype("datetime64[h]").astype(np.int64) % 24

    @cached_property
    def ends(self) -> tuple[Hours, Hours]:
        """When each week opened and closed, in hours from its Monday's midnight."""
        first = np.unique(self.of_bar, return_index=True)[1]
        last = np.r_[first[1:], len(self.time)] - 1
        midnight = SUNDAYS[self.sundays] + 24 * HOUR
        return (self.time[first] - midnight) // HOUR, (
            self.time[last] - midnight
        ) // HOUR + self.bar_hours

    @cached_property
    def is_whole(self) -> NDArray[np.bool_]:
        """Neither cut short by a holiday or a gap, nor running through the weekend."""
        opens, closes = self.ends
        whole: NDArray[np.bool_] = (
            abs(closes - opens - WEEK_HOURS) <= MOST_HOURS_CUT + self.bar_hours - 1
        )
        return whole

    def sums(self, values: Floats | NDArray[np.bool_]) -> Floats:
        """Shape (weeks, 24), by the hour of the bars' own clock."""
        cells = 24 * len(self.sundays)
        return (
            np.bincount(24 * self.of_bar + self.hour, values, cells).reshape(-1, 24).astype(float)
        )

    @cached_property
    def bars_by_hour(self) -> Floats:
        return self.sums(np.ones(len(self.time)))


def weekends(weeks: Weeks, shifts: Hours) -> Floats:
    """Feeds often cut an hour or two from the week, and some pad it with one."""
    opens, closes = weeks.ends

    def usual(by_week: Hours, quantile: float) -> Floats:
        year = _over_a_year(np.where(weeks.is_whole, by_week, np.nan).T)
        return year.quantile(quantile).to_numpy().T

    misfit = np.zeros(shifts.shape)
    for end, missing in ((-opens, opens + shifts), (closes, WEEK_HOURS - closes - shifts)):
        stops_at_own_midnight = (end % 24 == 0) & (end >= usual(end, 0.95))
        is_cut_all_year = missing <= usual(missing, 0.25)
        # The week may begin or end anywhere inside a long bar.
        padded = np.minimum(1.5 * np.minimum(missing + weeks.bar_hours - 1, 0) ** 2, 12)
        cases = [missing <= 0, stops_at_own_midnight, is_cut_all_year]
        misfit += np.select(cases, [padded, 0.25, 0.3], default=2.0)
    return np.where(weeks.is_whole, misfit, 0.0)


def daily_break(weeks: Weeks, shifts: Hours) -> Floats:
    """A market that rests each day does so at the rollover."""
    count = weeks.bars_by_hour
    is_shut = count <= 1
    rests = is_shut.any(axis=1) & (count.max(axis=1) >= 4) & (weeks.bar_hours == 1)
    return _at_shifts(1.5 * ~is_shut * rests[:, None], np.eye(24)[0], shifts)


def spread_peak(weeks: Weeks, shifts: Hours) -> Floats:
    """A currency's spread is widest at the rollover. An index's follows its exchange."""
    rows = weeks.rows
    spread = rows["ask"] - rows["open"] if "ask" in rows else rows.get("spread")
    if spread is None or weeks.bar_hours > 1:
        return np.zeros(shifts.shape)
    mean = weeks.sums(spread.fillna(0).clip(0).to_numpy()) / weeks.bars_by_hour.clip(1)
    widest = mean.max(axis=1, keepdims=True)
    stands_out = widest > 1.5 * np.sort(mean)[:, -4:-3]
    peak = (mean == widest) & stands_out & (weeks.bars_by_hour.min(axis=1, keepdims=True) > 1)
    return _at_shifts(peak, np.log(SPREAD_PEAK_CHANCE[0] / SPREAD_PEAK_CHANCE), shifts)


def bid_dip(weeks: Weeks, shifts: Hours) -> Floats:
    """Only a hint, since brokers' dips differ in length and other patterns can pass for one."""
    if "open" not in weeks.rows or weeks.bar_hours > 1:
        return np.zeros(shifts.shape)
    rose = np.sign(np.diff(weeks.rows["open"], append=weeks.rows["open"].iloc[-1]))
    return _at_shifts(weeks.sums(rose), -DIP / 2, shifts)


def days_shape(weeks: Weeks, shifts: Hours) -> Floats:
    """Counted only in years whose days have the expected shape, on some clock."""
    if "high" not in weeks.rows or weeks.bar_hours > 1:
        return np.zeros(shifts.shape)
    height = np.log(weeks.rows["high"] / weeks.rows["low"]).to_numpy()
    log_range = np.log(height + 0.1 * height.mean() + 1e-12)
    follows = np.r_[False, np.diff(weeks.time) == HOUR]
    steps = weeks.sums(np.diff(log_range, prepend=0) * follows) / weeks.sums(follows).clip(1)
    steps = _sharp(steps)

    listed = identify(weeks.symbol)
    is_american = listed.asset_class in ("index", "share") and listed.quote == "USD"
    day = WALL_STREETS_DAY if is_american else CURRENCYS_DAY

    year = _over_a_year(steps)
    usual, deviation = year.mean().to_numpy(), max(float(steps.std(axis=0).mean()), 0.25)
    noise = deviation / np.sqrt(year.count().to_numpy()[:, 0])
    counted = _is_like(usual, _expected_steps(*day), noise)
    # For some weeks a year America has summer time and Europe doesn't.
    as_usual, europe_late = (_at_shifts(steps, _expected_steps(*day, h), shifts) for h in (0, 1))
    fit = np.where(_weekly_shifts("EU+2", weeks) > 0, europe_late, as_usual)
    misfit: Floats = -fit / deviation**2 * counted
    return misfit


def has_true_labels(weeks: Weeks) -> bool:
    """A label that never changes is often a lie. One that follows the seasons was worked out."""
    return "utc_offset_hours" in weeks.rows and weeks.rows["utc_offset_hours"].nunique() > 1


def zone_labels(weeks: Weeks, shifts: Hours) -> Floats:
    if not has_true_labels(weeks):
        return np.zeros(shifts.shape)
    offset_hours = weeks.rows["utc_offset_hours"].groupby(weeks.of_bar).median().to_numpy()
    labelled_shifts = _weekly_shifts("UTC", weeks) - offset_hours
    return np.where(abs(shifts - labelled_shifts) > 0.5, 6.0, 0.0)


def day_moves_with_the_seasons(weeks: Weeks) -> bool:
    """For long bars that seem to be on the standard clock, where New York's hours stay put.

    Its morning straddles 16:00. Without summer time, an hour of it changes sides twice a year.
    """
    if "high" not in weeks.rows:
        return False
    height = weeks.sums(np.log(weeks.rows["high"] / weeks.rows["low"]).to_numpy())
    before, after = height[:, 12:16].sum(axis=1), height[:, 16:20].sum(axis=1)
    counted = weeks.is_whole & (before > 0) & (after > 0)
    tilt = np.log(before[counted] / after[counted])
    is_summer = (_weekly_shifts("UTC+2", weeks) > 0)[counted]
    seasons = tilt[is_summer], tilt[~is_summer]
    if min(map(len, seasons)) < LEAST_SEASON_WEEKS:
        return False
    change = seasons[0].mean() - seasons[1].mean()
    noise = np.sqrt(sum(season.var(ddof=1) / len(season) for season in seasons))
    return bool(change > max(LEAST_SEASONAL_TILT, 3 * noise))


def _weekly_shifts(clock: str, weeks: Weeks) -> Hours:
    return parse_clock(clock).eras[0].weekly_shifts()[weeks.sundays]


def _expected_steps(
    europe: dict[int, float], america: dict[int, float], europe_late_hours: int = 0
) -> Floats:
    east, west = (np.array([one.get(hour, 0.0) for hour in range(24)]) for one in (europe, america))
    expected: Floats = _sharp(np.roll(east, europe_late_hours) + west) * WESTERN_DAY
    return expected


def _is_like(steps: Floats, expected: Floats, noise: Floats) -> NDArray[np.bool_]:
    """For each week: at some shift the two are well correlated, and not by chance."""
    along = steps @ _rolled(expected) / np.linalg.norm(expected)
    length = np.sqrt(steps**2 @ _rolled(WESTERN_DAY))
    like = (along > LEAST_CORRELATION * length) & (along > LEAST_T * noise[:, None])
    return np.asarray(like.any(axis=1))


def _at_shifts(
    by_own_hour: Floats | NDArray[np.bool_], by_standard_hour: Floats, shifts: Hours
) -> Floats:
    """The sum over a week's hours of each reading, times a weight for its standard hour."""
    by_shift = by_own_hour @ _rolled(by_standard_hour)
    misfit: Floats = by_shift[np.arange(len(by_shift)), shifts % 24]
    return misfit


def _rolled(by_standard_hour: Floats) -> Floats:
    """Indexed by (own hour, shift)."""
    return np.stack([np.roll(by_standard_hour, -hour) for hour in range(24)])


def _sharp(by_hour: Floats) -> Floats:
    """Less the slow swell of the day, which differs by market and fixes no hour."""
    swell: Floats = np.mean([np.roll(by_hour, hours, axis=-1) for hours in range(-2, 3)], axis=0)
    return by_hour - swell


def _over_a_year(by_week: Floats) -> "pd.api.typing.Rolling[pd.DataFrame]":
    return pd.DataFrame(by_week).rolling(YEAR_WEEKS, center=True, min_periods=1)
