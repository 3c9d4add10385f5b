"""The models' input at each of a market's bars. `sacmt5.inputs.spec` has its layout."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from sacmt5.history.bars import Bars, Floats
from sacmt5.history.clock import STANDARD, Clock
from sacmt5.inputs.feeds import FeedBars, Indices, bar_table, feed_dates, feed_windows, now_table
from sacmt5.inputs.spec import BAR_FIELDS, CLOSE, InputSpec, Singles
from sacmt5.market.sizing import daily_deviation


class Rows:
    def __init__(
        self,
        spec: InputSpec,
        bars: Bars,
        days: Bars,
        clock: Clock = STANDARD,
        other_bars: FeedBars | None = None,
        *,
        by_risk: bool = False,
    ) -> None:
        """`other_bars` has each other symbol's days, and its bars of the decision timeframe."""
        self.spec, self.table = spec, bar_table(bars)
        dates = feed_dates(spec, bars, clock)
        self.date_of_bar = np.unique(dates, return_inverse=True)[1]
        given: FeedBars = {spec.feeds[0].key: bars, (None, "D1"): days, **(other_bars or {})}
        self.feeds = {
            feed.key: feed_windows(spec, feed, given, bars.time, dates) for feed in spec.feeds
        }
        # A server's day may close after the standard one, so it must not be yesterday's.
        self.is_warm = self.date_of_bar > 1
        """The bars at whose opens the feeds hold enough for a decision."""
        for feed, windows in zip(spec.feeds, self.feeds.values(), strict=True):
            self.is_warm &= windows.real_bars[windows.of_bar] >= spec.least_bars(feed)
        opens, sized_for = dates if spec.is_daily else bars.time, self.deviation if by_risk else 0
        self.now = now_table(opens, spec.symbol_index, sized_for)[:, : spec.now_fields]

    @cached_property
    def deviation(self) -> Floats:
        """At each bar, of the day's log return."""
        return daily_deviation(self.day_windows)[self.date_of_bar]

    @cached_property
    def last_day_close(self) -> Floats:
        return np.asarray(self.day_windows[self.date_of_bar, -1, CLOSE], float)

    @property
    def day_windows(self) -> Singles:
        """The traded symbol's, with shape (dates, bars, BAR_FIELDS)."""
        days = self.feeds[None, "D1"]
        return days.distinct.reshape(len(days.distinct), -1, BAR_FIELDS)

    def many(self, bars: Indices, held_steps: ArrayLike, allowed_steps: ArrayLike) -> Singles:
        """Shape (len(bars), row_size), with no noise. The steps are one number, or one a bar."""
        return self._filled(bars, held_steps, allowed_steps)

    def bare(self, bars: Indices, held_steps: ArrayLike, allowed_steps: ArrayLike) -> Singles:
        """`many`, with no prices: all that a graph reads once it has its plan."""
        rows, end = (
            self._filled(bars, held_steps, allowed_steps, feeds=0),
            self.spec.places.feeds[0].stop,
        )
        rows[:, end - BAR_FIELDS : end] = self.table[np.maximum(bars - 1, 0)]
        return rows

    def at(self, bar: int, held_steps: int, allowed_steps: int) -> Singles:
        """Shape (1, row_size), with no noise."""
        return self._filled(bar, held_steps, allowed_steps)

    def _filled(
        self,
        bars: Indices | int,
        held_steps: ArrayLike,
        allowed_steps: ArrayLike,
        feeds: int | None = None,
    ) -> Singles:
        places, rows = self.spec.places, np.zeros((np.size(bars), self.spec.row_size), np.float32)
        for place, feed in zip(places.feeds[:feeds], self.feeds.values(), strict=False):
            rows[:, place] = feed.distinct[feed.of_bar[bars]]
        rows[:, places.now], allowed = self.now[bars], np.maximum(allowed_steps, 1)
        rows[:, places.held.start], rows[:, places.allowed.start] = held_steps, allowed
        return rows
