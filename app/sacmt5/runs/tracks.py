"""Each symbol's bars and feeds within the dates asked for, before the folds are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sacmt5.history.bars import Bars, Times
from sacmt5.history.history import History
from sacmt5.history.timeframes import D1
from sacmt5.inputs.feeds import FeedBars, decision_days, feed_dates, feed_days
from sacmt5.inputs.ideas import with_features
from sacmt5.inputs.others import other_feeds, with_others
from sacmt5.inputs.spec import InputSpec
from sacmt5.market.row import Rows
from sacmt5.runs.enough import fewest_bars, is_enough, require_enough
from sacmt5.runs.given import Given, read_given
from sacmt5.runs.ideas import features_of
from sacmt5.steps.settings import Settings


@dataclass(frozen=True, kw_only=True, eq=False)
class Track:
    history: History
    bars: Bars
    days: Bars
    other_bars: FeedBars
    inputs: InputSpec
    notes: list[str]

    @cached_property
    def bar_days(self) -> Times:
        return decision_days(self.inputs, self.bars, self.history.clock)

    @cached_property
    def is_warm(self) -> NDArray[np.bool_]:
        return Rows(self.inputs, self.bars, self.days, self.history.clock, self.other_bars).is_warm


def tracks_of(histories: Sequence[History], settings: Settings) -> tuple[list[Track], Given | None]:
    """Of those with enough bars. Also the policy that the settings name, which shapes the feeds."""
    spans = [between(one.bars, settings.from_date, settings.to_date) for one in histories]
    used = [
        (one, one.bars[span.start : span.stop]) for one, span in zip(histories, spans, strict=True)
    ]
    longest, bars = max(used, key=lambda pair: len(pair[1]) / sum(fewest_bars(pair[0])))
    require_enough(longest, len(bars), settings)

    assert longest.timeframe
    traded = longest.symbol if len(histories) == 1 else None
    layout = with_others(InputSpec.of(longest.timeframe), longest)
    layout = with_features(layout, features_of(settings), traded)
    given = read_given(settings.policy, traded, layout) if settings.policy else None
    layout = given.inputs if given else layout
    kept = (pair for pair in used if pair[0] is longest or is_enough(pair[0], len(pair[1])))
    return [
        _track(*pair, layout, keeps_earlier_days=not settings.from_date) for pair in kept
    ], given


def closed_days(spec: InputSpec, bars: Bars, days: Bars, history: History) -> Bars:
    """Those of the D1 feed that the last bar can see. Its own may be a part."""
    first, last = (
        np.datetime64(spec.first_day or date.min),
        feed_dates(spec, bars[-1:], history.clock)[0],
    )
    return days[(days.time >= first) & (days.time < last)]


def between(bars: Bars, first_day: date | None, last_day: date | None) -> range:
    """The bars from one day to another, both included."""
    days = bars.time.astype("datetime64[D]")
    start = np.searchsorted(days, np.datetime64(first_day or date.min))
    return range(start, np.searchsorted(days, np.datetime64(last_day or date.max), side="right"))


def _track(history: History, bars: Bars, layout: InputSpec, *, keeps_earlier_days: bool) -> Track:
    """The EA is told how far back Python could see."""
    assert history.timeframe and history.days is not None
    is_hourly = bars.timeframe.hours <= 1
    first_date = (bars.time if is_hourly else history.clock.to_server(bars.time))[0].item().date()
    first_day = first_whole_day = first_date + timedelta(days=bars.timeframe != D1)
    if keeps_earlier_days and len(history.days) and history.days.time[0].item().date() < first_date:
        first_day = history.days.time[0].item().date()
    dates = InputSpec.of(history.timeframe, first_day, first_whole_day if is_hourly else None)
    inputs = layout.model_copy(update=dates.model_dump(include={"first_day", "rebuilt_from"}))
    days = closed_days(inputs, bars, feed_days(inputs, bars, history.days), history)
    other_bars, notes = other_feeds(inputs, history, bars)
    return Track(
        history=history, bars=bars, days=days, other_bars=other_bars, inputs=inputs, notes=notes
    )
