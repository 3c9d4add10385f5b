"""One feed's closed bars as expressions see them: with no dipped bid, and a usual deviation."""

from functools import cached_property

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.timeframes import D1, Timeframe
from sacmt5.inputs import measures
from sacmt5.inputs.day import DayOfBars
from sacmt5.inputs.language import rolling
from sacmt5.inputs.measures import RANGE_PER_DEVIATION, lookup
from sacmt5.inputs.spec import (
    CLOSE,
    HIGH,
    HOUR,
    LOW,
    NO_BAR,
    NOW_HOUR,
    NOW_WEEKDAY,
    OPEN,
    WEEKDAY,
    built_in_bars,
)

HALF_LIFE_BARS, OTHER_HALF_LIFE_BARS = 40, 60
"""Of the usual deviation: on the decisions' timeframe, and on the longer ones."""
SMALLEST_LEVEL, QUIET_DAILY_DEVIATION = 0.05, 2e-3
FEWEST_SPARE_BARS = 2
OPENS_DIPPED = 0.25
LOCAL_BARS, QUIETEST_SHARE = 8, 0.3


class Window:
    """Each series has shape (rows, bars), oldest first. They end together, and may start apart."""

    def __init__(
        self,
        bars: Tensor,
        timeframe: Timeframe,
        guarded_hours: tuple[int, ...],
        usual: Tensor | None,
    ) -> None:
        """`bars` has shape (rows, BAR_FIELDS, bars). `usual` is each hour's deviation, if known."""
        self.bars, self.timeframe, self._usual = bars, timeframe, usual
        self._day = DayOfBars(timeframe, guarded_hours)
        self._furthest = int(self._day.bars_to_clean_close.max())
        self._changes: dict[str, Tensor] = {}

    @cached_property
    def close(self) -> Tensor:
        """A bar that closes on a dipped bid takes the last clean close."""
        raw, spare = self.bars[:, CLOSE], self._furthest
        close = raw[:, spare:]
        if spare:
            back = self._dips[:, spare:]
            for bars in range(1, spare + 1):
                close = ops.where(back > bars - 0.5, raw[:, spare - bars : -bars], close)
        return close

    @cached_property
    def open(self) -> Tensor:
        if not self._furthest:
            return self.bars[:, OPEN]
        raw = self.bars[:, OPEN, self._furthest :]
        dipped = self._by_time(self._day.opens_dipped)[:, self._furthest :] > 0
        # The first has no close before it. No expression reads it, but for the longest of dips.
        before = ops.concatenate([raw[:, :1], self.close[:, :-1]], axis=1)
        return ops.where(dipped, before, raw)

    @cached_property
    def high(self) -> Tensor:
        """A dip can't raise it."""
        raw = self.bars[:, HIGH, self._furthest :]
        return ops.maximum(raw, ops.maximum(self.open, self.close)) if self._furthest else raw

    @cached_property
    def low(self) -> Tensor:
        raw = self.bars[:, LOW, self._furthest :]
        if not self._furthest:
            return raw
        is_clean = self._dips[:, self._furthest :] < OPENS_DIPPED
        return ops.where(is_clean, raw, ops.minimum(self.open, self.close))

    @cached_property
    def is_clean(self) -> Tensor:
        """1 for each bar whose range can be trusted."""
        is_real = self.bars[:, WEEKDAY] > NO_BAR
        is_clean = is_real & (self._dips < OPENS_DIPPED) if self._furthest else is_real
        return ops.cast(is_clean, self.bars.dtype)

    @cached_property
    def true_range(self) -> tuple[Tensor, Tensor]:
        """The tops and bottoms of the bars on which the usual deviation is measured."""
        spare = 0 if self._usual is None else FEWEST_SPARE_BARS
        bars = built_in_bars(self.timeframe.name) - max(self._furthest, spare) - 1
        high, low = self.bars[:, HIGH, -bars:], self.bars[:, LOW, -bars:]
        return measures.true_range(high, low, self.close[:, -bars - 1 :])

    def level_over(self, half_life: int) -> Tensor:
        """The recent deviation, as a multiple of the usual one."""
        counted = self.is_clean[:, -self._ranges.shape[1] :]
        return ops.maximum(measures.recent_mean(self._ranges, counted, half_life), SMALLEST_LEVEL)

    @cached_property
    def level(self) -> Tensor:
        return self.level_over(OTHER_HALF_LIFE_BARS if self._usual is None else HALF_LIFE_BARS)

    def longer_bars_since(self, longer: Timeframe, bars: int, now: Tensor) -> Tensor:
        """How many bars of a longer timeframe have closed since each of the last `bars` did."""
        weekday, hour = (self.next_opening(field, bars, now) for field in (WEEKDAY, HOUR))
        period = 1000 * weekday + ops.round((hour + 0.01) / longer.hours - 0.5)
        period = ops.concatenate([period[:, :1], period], axis=1)
        closed = ops.cumsum(ops.abs(ops.sign(period[:, 1:] - period[:, :-1])), axis=1)
        return closed[:, -1:] - closed

    def next_opening(self, field: int, bars: int, now: Tensor) -> Tensor:
        """The HOUR or WEEKDAY of the bar that opened after each of the last `bars`."""
        opening = now[:, NOW_HOUR if field == HOUR else NOW_WEEKDAY, None]
        return ops.concatenate([self.bars[:, field, 1 - bars :], opening], axis=1)

    def change_since(self, field: str) -> Tensor:
        """The log change from each bar to the last, in usual deviations at the present level."""
        if field not in self._changes:
            returns = self._in_usual_deviations(measures.log_returns(getattr(self, field)))
            self._changes[field] = _sums_since(returns) / self.level
        return self._changes[field]

    @cached_property
    def moves(self) -> Tensor:
        """The built-in ones, from each close to the last, all scaled in one step of the graph."""
        since = self._steady_change_since() if self.timeframe == D1 else self.change_since("close")
        return since * np.arange(since.shape[1] - 1, -1, -1, dtype=np.float32).clip(1) ** -0.5

    def _steady_change_since(self) -> Tensor:
        """`change_since` of the closes, with each bar's return in the deviations of its own time.

        Over months, a few wild weeks would otherwise make most of the change.
        """
        returns = self._in_usual_deviations(measures.log_returns(self.close))
        local = rolling.total(self._ranges, LOCAL_BARS) / LOCAL_BARS
        return _sums_since(
            returns[:, -local.shape[1] :] / ops.maximum(local, QUIETEST_SHARE * self.level)
        )

    @cached_property
    def _dips(self) -> Tensor:
        """Two facts in one table, since a look-up for each bar is the graph's slowest step."""
        return self._by_time(self._day.bars_to_clean_close + OPENS_DIPPED * self._day.opens_dipped)

    @cached_property
    def _ranges(self) -> Tensor:
        high, low = self.true_range
        return self._in_usual_deviations(measures.log(high / low)) / RANGE_PER_DEVIATION

    def _in_usual_deviations(self, series: Tensor) -> Tensor:
        if self._usual is None:
            return series / (QUIET_DAILY_DEVIATION * (self.timeframe.hours / 24) ** 0.5)
        return series / self._usual_then[:, -series.shape[1] :]

    @cached_property
    def _usual_then(self) -> Tensor:
        return lookup(ops.cast(self._usual, self.bars.dtype), self.bars[:, HOUR])

    def _by_time(self, table: np.ndarray) -> Tensor:
        return lookup(table.astype(self.bars.dtype.name), self._day.place(self.bars[:, HOUR]))


def _sums_since(returns: Tensor) -> Tensor:
    padded = ops.concatenate([returns[:, :1], returns], axis=1)
    return tf.cumsum(padded, axis=1, exclusive=True, reverse=True)
