"""The feeds' windows at each bar, as `Feed.mqh` copies them in the EA."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sacmt5.history.bars import Bars, Floats, Times
from sacmt5.history.clock import STANDARD, Clock
from sacmt5.history.resampling import as_bars, bar_opens, resampled, server_rows
from sacmt5.history.timeframes import D1, TIMEFRAMES
from sacmt5.inputs.spec import (
    BAR_FIELDS,
    CLOSE,
    HOUR,
    NO_BAR,
    OPEN,
    WEEKDAY,
    YEAR_DAYS,
    Feed,
    FeedKey,
    InputSpec,
    Singles,
)

Indices = NDArray[np.intp]
FeedBars = Mapping[FeedKey, Bars]
"""Intraday bars are on the standard clock, and days have their dates."""
LONG_AGO = np.datetime64("1700-01-01", "s")


class Windows(NamedTuple):
    """One feed, as seen at the open of each of a market's bars."""

    distinct: Singles
    """Shape (windows, bars * BAR_FIELDS): each as it lies in the row."""
    of_bar: Indices
    """Which of those each bar sees."""
    real_bars: Indices
    """How many bars of each are history. The older ones only fill space."""


def bar_table(bars: Bars) -> Singles:
    # A journal's bars are as the server had them, and some open or close outside their range.
    high = np.max([bars.open, bars.high, bars.close], axis=0)
    low = np.min([bars.open, bars.low, bars.close], axis=0)
    fields = (bars.open, high, low, bars.close, bars.time_of_day, bars.weekday)
    return np.stack(fields, axis=1).astype(np.float32)


def now_table(opens: Times, symbol_index: int, sized_for: Floats | float) -> Singles:
    time = pd.DatetimeIndex(opens)
    day = opens.astype("datetime64[D]").astype(np.int64)
    hour = time.hour + time.minute / 60
    fields = (hour, time.day_of_week, time.day, time.days_in_month - time.day, day)
    return np.stack(np.broadcast_arrays(*fields, symbol_index, sized_for), axis=1, dtype=np.float32)


def feed_dates(spec: InputSpec, bars: Bars, clock: Clock) -> Times:
    """The day of the D1 feed that each bar lies in."""
    return bar_opens(bars.time if spec.rebuilt_from else clock.to_server(bars.time), D1)


def decision_days(spec: InputSpec, bars: Bars, clock: Clock) -> Times:
    """The day in the row at each bar, which picks the fold."""
    return (feed_dates(spec, bars, clock) if spec.is_daily else bars.time).astype("datetime64[D]")


def feed_days(spec: InputSpec, bars: Bars, servers: Bars) -> Bars:
    """The D1 feed's bars. `servers` are the server's own."""
    if spec.rebuilt_from is None or bars.timeframe == D1:
        return servers
    rebuilt = resampled(server_rows(bars, STANDARD), D1).iloc[1:]  # The first may be a part.
    rebuilt = rebuilt[rebuilt["time"] >= pd.Timestamp(spec.rebuilt_from)]
    earlier = server_rows(servers, STANDARD)
    earlier = earlier[~(earlier["time"] >= rebuilt["time"].min())]
    return as_bars(pd.concat([earlier, rebuilt])[earlier.columns], D1)


def feed_bars(feed: Feed, given: FeedBars, spec: InputSpec) -> Bars:
    """Longer intraday bars are built on the standard clock, to be the same on any server."""
    if feed.key in given:
        return given[feed.key]
    timeframe, steps = TIMEFRAMES[feed.timeframe], given[feed.symbol, spec.decision]
    # The first may be a part.
    return as_bars(resampled(server_rows(steps, STANDARD), timeframe).iloc[1:], timeframe)


def laid_on(traded: Bars, other: Bars) -> tuple[Bars, Times]:
    """The other symbol at each of the traded one's bars, and the time of the bar that it shows.

    That time is the earliest possible where the other's history has not begun.
    """
    index = np.searchsorted(other.time, traded.time, "right") - 1
    shown, is_stale = index.clip(0), other.time[index] != traded.time
    prices = {
        name: np.where(is_stale, other.close[shown], getattr(other, name)[shown])
        for name in ("open", "high", "low", "close")
    }
    return replace(traded, **prices), np.where(index < 0, LONG_AGO, other.time[shown])


def feed_windows(
    spec: InputSpec, feed: Feed, given: FeedBars, opens: Times, dates: Times
) -> Windows:
    """At bars with these opening times, which lie in these days."""
    bars = feed_bars(feed.model_copy(update={"symbol": None}), given, spec)
    shown = bars.time
    if feed.symbol:
        bars, shown = laid_on(bars, feed_bars(feed, given, spec))
    table = bar_table(bars)
    if feed.timeframe == D1.name:
        distinct, of_bar = np.unique(dates, return_inverse=True)
        end = np.searchsorted(bars.time, distinct)
        first = np.maximum(np.searchsorted(shown, oldest_days(spec, distinct)), end - feed.bars)
        windows = day_windows(table, first, end, feed.bars)
        return Windows(windows.reshape(len(distinct), -1), of_bar, end - first)
    if feed == spec.feeds[0]:
        end = np.arange(len(opens))
    else:
        is_longer = feed.timeframe != spec.decision  # H4 bars to trade on keep the server's hours.
        end = np.searchsorted(bars.time, bar_opens(opens, bars.timeframe) if is_longer else opens)
    padded = np.r_[np.ones((feed.bars, BAR_FIELDS), np.float32), table].ravel()
    windows = sliding_window_view(padded, feed.bars * BAR_FIELDS)[::BAR_FIELDS]
    first_real = np.searchsorted(shown, LONG_AGO, "right")
    return Windows(windows, end, np.minimum(np.arange(len(windows)) - first_real, feed.bars))


def oldest_days(spec: InputSpec, dates: Times) -> Times:
    """On each date, the earliest that a D1 feed may hold."""
    oldest = dates - np.timedelta64(YEAR_DAYS, "D")
    if spec.first_day:
        first_day = np.datetime64(spec.first_day, "s")
        return np.where(dates >= first_day, np.maximum(oldest, first_day), oldest)
    return oldest


def day_windows(table: Singles, first: Indices, end: Indices, bars: int) -> Singles:
    """Shape (dates, bars, BAR_FIELDS). A short one is filled with flat bars at its first open."""
    index = end[:, None] + np.arange(-bars, 0)
    table = table if len(table) else np.ones((1, BAR_FIELDS), np.float32)
    windows: Singles = table[np.maximum(index, first[:, None]).clip(max=len(table) - 1)]
    missing = index < first[:, None]
    windows[missing, OPEN : CLOSE + 1] = windows[missing, OPEN, None]
    windows[missing, HOUR], windows[missing, WEEKDAY] = 0, NO_BAR
    return windows
