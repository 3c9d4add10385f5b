"""The models' input at each of a market's bars. `sacmt5.inputs.spec` has its layout."""

import numpy as np
from numpy.typing import ArrayLike

from sacmt5.history.bars import Bars
from sacmt5.history.clock import STANDARD, Clock
from sacmt5.inputs.feeds import FeedBars, Indices, bar_table, feed_dates, feed_windows, now_table
from sacmt5.inputs.spec import BAR_FIELDS, FeedKey, InputSpec, Singles


class Rows:
    def __init__(
        self,
        spec: InputSpec,
        bars: Bars,
        days: Bars,
        clock: Clock = STANDARD,
        other_bars: FeedBars | None = None,
    ) -> None:
        """`other_bars` has each other symbol's days, and its bars of the decision timeframe."""
        self.spec, self.table = spec, bar_table(bars)
        dates = feed_dates(spec, bars, clock)
        self.now = now_table(dates if spec.is_daily else bars.time)[:, : spec.now_fields]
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

    @property
    def day_windows(self) -> Singles | None:
        """The traded symbol's, with shape (dates, bars, BAR_FIELDS)."""
        days = self.feeds.get((None, "D1"))
        return None if days is None else days.distinct.reshape(len(days.distinct), -1, BAR_FIELDS)

    def windows(self, bars: Indices) -> dict[FeedKey, Singles]:
        """Each feed at these bars' opens, with shape (len(bars), BAR_FIELDS, the feed's bars)."""
        return {
            key: feed.distinct[feed.of_bar[bars]].reshape(len(bars), -1, BAR_FIELDS).swapaxes(1, 2)
            for key, feed in self.feeds.items()
        }

    def many(self, bars: Indices, held_steps: ArrayLike, allowed_steps: ArrayLike) -> Singles:
        """Shape (len(bars), row_size), with no noise. The steps are one number, or one a bar."""
        return self._filled(bars, held_steps, allowed_steps)

    def at(self, bar: int, held_steps: int, allowed_steps: int) -> Singles:
        """Shape (1, row_size), with no noise."""
        return self._filled(bar, held_steps, allowed_steps)

    def _filled(
        self, bars: Indices | int, held_steps: ArrayLike, allowed_steps: ArrayLike
    ) -> Singles:
        places, rows = self.spec.places, np.zeros((np.size(bars), self.spec.row_size), np.float32)
        for place, feed in zip(places.feeds, self.feeds.values(), strict=True):
            rows[:, place] = feed.distinct[feed.of_bar[bars]]
        rows[:, places.now] = self.now[bars]
        rows[:, places.held.start], rows[:, places.allowed.start] = held_steps, allowed_steps
        return rows
