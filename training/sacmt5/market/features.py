"""What the policy sees. Written once, in Keras ops: training and the ONNX graph both run this."""

from typing import NamedTuple

import numpy as np

from sacmt5.backend import Tensor, ops
from sacmt5.history.timeframes import DAY_SECONDS, H1
from sacmt5.inputs import measures
from sacmt5.inputs.measures import RANGE_PER_DEVIATION, lookup
from sacmt5.inputs.spec import (
    CLOSE,
    DAY_OF_MONTH,
    DAYS_LEFT,
    HIGH,
    HOUR,
    LONGEST_MOVE_BARS,
    LOW,
    NO_BAR,
    NOW_HOUR,
    NOW_WEEKDAY,
    WEEKDAY,
    YEAR_BARS,
    InputSpec,
    Parts,
)
from sacmt5.market.dips import ROLLOVER_HOURS, DayOfBars, Hours

# Half an octave apart, so that some horizon is close to any that matters.
MOVE_BARS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, LONGEST_MOVE_BARS)
MOVE_DAYS = (*MOVE_BARS[1:-1], 250)
CHANNEL_BARS = (24, 120)
HALF_LIFE_BARS, HALF_LIFE_DAYS = (6, 40, 400), (60,)
SMALLEST_LEVEL, SMALLEST_DAILY_DEVIATION = 0.05, 1e-4
LIMIT = 4.0
VOLATILITY_RANGE = (0.3, 10.0)
"""A dead market must not look free of risk, nor one bad price swamp the training."""
MID_MONTH = 15

_ANGLES = np.arange(24)[:, None] * np.pi / 12 * [1, 2]
CLOCK_FACE = np.c_[np.sin(_ANGLES), np.cos(_ANGLES)].astype(np.float32)
"""Each hour as two sines and two cosines."""


class Features(NamedTuple):
    """The market as seen at a bar's open. Each field has shape (bars, n)."""

    values: Tensor
    """One column for each of `feature_names`, each near zero with a deviation near one."""
    volatility: Tensor
    """The forecast for the coming bar, as a multiple of the typical bar's."""
    hour: Tensor
    weekday: Tensor
    month_place: Tensor
    """From 0 on the first day to 30 on the last, whatever the month's length."""
    state: Tensor
    """The article's 3 * row + column, from the last bar's and day's changes: up, flat or down."""


class DailyFeatures(NamedTuple):
    """What changes only once a day."""

    values: Tensor
    closes: Tensor
    """Of the last three days, newest first."""


def fast_names(spec: InputSpec) -> tuple[str, ...]:
    """Those of the decision timeframe's own window."""

    def span(bars: int) -> str:
        hours = bars * spec.timeframe.hours
        if spec.is_daily:
            return f"{bars} day"
        return f"{hours:.0f} h" if round(hours, 6) % 1 == 0 else f"{60 * hours:.0f} min"

    days = () if spec.is_daily else ("today's move", "yesterday's move", "move two days ago")
    return (
        *(f"{span(bars)} move" for bars in MOVE_BARS),
        *days,
        *(f"place in {span(bars)} channel" for bars in CHANNEL_BARS),
        *("close within last bar", "volatility burst", "volatility trend"),
    )


def feature_names(spec: InputSpec) -> tuple[str, ...]:
    names = [*fast_names(spec)]
    if spec.has_days and not spec.is_daily:
        names += [*(f"{days} day move" for days in _move_days(spec)), "place in the year's channel"]
    if spec.has_calendar:
        names += ["day of the month", "days left in the month"]
    return tuple(names)


def daily_features(spec: InputSpec, window: Tensor) -> DailyFeatures:
    """From the D1 feed, for a policy that decides more often."""
    close, is_real = window[:, CLOSE], ops.cast(window[:, WEEKDAY, 1:] > NO_BAR, "float32")
    high, low = measures.true_range(window[:, HIGH, 1:], window[:, LOW, 1:], close)
    deviation = measures.recent_means(ops.log(high / low), is_real, HALF_LIFE_DAYS)
    deviation = ops.maximum(deviation / RANGE_PER_DEVIATION, SMALLEST_DAILY_DEVIATION)
    moves = measures.moves(measures.log_returns(close), _move_days(spec)) / deviation
    values = ops.concatenate([moves, measures.place_in_channel(close, YEAR_BARS)], axis=1)
    return DailyFeatures(values, _last_three(close))


def features(
    spec: InputSpec,
    window: Tensor,
    daily: DailyFeatures | None,
    now: Tensor,
    usual: Tensor,
    guarded_hours: Hours,
) -> Features:
    """From the decision timeframe's closed bars. `usual` is each hour's usual deviation."""
    now_hour, now_weekday = now[:, NOW_HOUR, None], now[:, NOW_WEEKDAY, None]
    price, is_clean = _clean_closes(spec, window, guarded_hours)
    recent = window[:, :, -is_clean.shape[1] :]
    before, last = price[:, -2:-1], price[:, -1:]
    high, low = measures.true_range(recent[:, HIGH], recent[:, LOW], price)
    usual_then = lookup(usual, recent[:, HOUR])

    ranges = ops.log(high / low) / (RANGE_PER_DEVIATION * usual_then)
    levels = ops.maximum(measures.recent_means(ranges, is_clean, HALF_LIFE_BARS), SMALLEST_LEVEL)
    fast, level, slow = levels[:, :1], levels[:, 1:2], levels[:, 2:]

    moves = [measures.moves(measures.log_returns(price) / usual_then, MOVE_BARS)]
    day_closes = _day_closes(spec, window, daily, now_weekday)
    if not spec.is_daily:
        day_deviation = ops.sqrt(ops.sum(usual * usual) / spec.timeframe.hours)
        day_ends = ops.concatenate([last, day_closes[:, :2]], axis=1)
        moves.append(ops.log(day_ends / day_closes) / day_deviation)
    values = [
        ops.concatenate(moves, axis=1) / level,
        *(measures.place_in_channel(price, bars) for bars in CHANNEL_BARS),
        measures.place(last, low[:, -1:], high[:, -1:]) * is_clean[:, -1:],
        6 * ops.log(fast / level),
        10 * ops.log(level / slow),
    ]
    if daily is not None:
        values.append(daily.values)
    month_place = ops.zeros_like(now_hour)
    if spec.has_calendar:
        day, days_left = now[:, DAY_OF_MONTH, None], now[:, DAYS_LEFT, None]
        values += [(day - MID_MONTH) / 9, (days_left - MID_MONTH) / 9]
        month_place = ops.where(day > MID_MONTH, 2 * MID_MONTH - days_left, day - 1)

    bar_row = 1 - ops.sign(last - before)
    day_column = 1 - ops.sign(day_closes[:, :1] - day_closes[:, 1:2])
    return Features(
        values=ops.clip(ops.concatenate(values, axis=1), -LIMIT, LIMIT),
        volatility=ops.clip(level * lookup(usual, now_hour) / ops.mean(usual), *VOLATILITY_RANGE),
        hour=now_hour,
        weekday=now_weekday,
        month_place=month_place,
        state=3 * bar_row + day_column,
    )


def row_features(spec: InputSpec, parts: Parts, usual: Tensor, guarded_hours: Hours) -> Features:
    """From the rows that the exported models take."""
    steps, *days = measures.windows_of(spec, parts).values()
    window = days[0] if spec.is_daily else steps
    daily = daily_features(spec, days[0]) if days and not spec.is_daily else None
    return features(spec, window, daily, parts.now, usual, guarded_hours)


def observed(seen: Features) -> Tensor:
    """The environment's observation, but for the position held."""
    clock = lookup(CLOCK_FACE, seen.hour[:, 0])
    return ops.concatenate([seen.values, clock, ops.log(seen.volatility)], axis=1)


def with_hours(seen: Features) -> Tensor:
    """What the ridge baseline reads: the features, then 24 columns that mark the hour."""
    return ops.concatenate([seen.values, lookup(np.eye(24, dtype="f4"), seen.hour[:, 0])], axis=1)


def _clean_closes(spec: InputSpec, window: Tensor, guarded_hours: Hours) -> tuple[Tensor, Tensor]:
    """A bar that closes on a dipped bid takes the last clean close. The first only supply those.

    Also 1 for each bar after the first whose range can be trusted, and 0 for the others.
    """
    day = DayOfBars(spec.timeframe, guarded_hours)
    furthest = int(day.bars_to_clean_close.max())
    spare, close = max(furthest, len(ROLLOVER_HOURS)), window[:, CLOSE]
    price, place = close[:, spare:], day.place(window[:, HOUR, spare:])
    back = lookup(day.bars_to_clean_close.astype(np.float32), place)
    for bars in range(1, furthest + 1):
        price = ops.where(back > bars - 0.5, close[:, spare - bars : -bars], price)
    if spec.is_daily:
        return price, ops.cast(window[:, WEEKDAY, spare + 1 :] > NO_BAR, "float32")
    return price, lookup(day.is_clean.astype(np.float32), place[:, 1:])


def _day_closes(
    spec: InputSpec, window: Tensor, daily: DailyFeatures | None, now_weekday: Tensor
) -> Tensor:
    """From the window where it spans them, since its days are the same on any server."""
    if spec.is_daily:
        return _last_three(window[:, CLOSE])
    if daily is not None and _window_days(spec) < 4:
        return daily.closes
    return measures.daily_closes(window[:, CLOSE], window[:, WEEKDAY], now_weekday)


def _last_three(close: Tensor) -> Tensor:
    return ops.concatenate([close[:, -1:], close[:, -2:-1], close[:, -3:-2]], axis=1)


def _window_days(spec: InputSpec) -> float:
    return LONGEST_MOVE_BARS * spec.timeframe.seconds / DAY_SECONDS


def _move_days(spec: InputSpec) -> tuple[int, ...]:
    return tuple(days for days in MOVE_DAYS if days > _window_days(spec))


NAMES = feature_names(InputSpec.of(H1))
"""On H1, the default timeframe."""
