"""What the policy sees. Written once, in Keras ops: training and the ONNX graph both run this."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sacmt5.backend import Tensor, ops, tf
from sacmt5.history.timeframes import D1, DAY_SECONDS, H1
from sacmt5.inputs import measures
from sacmt5.inputs.ideas import expressions
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.scope import BuiltInScope, Scope
from sacmt5.inputs.language.window import Window
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import (
    CLOSE,
    DAY_OF_MONTH,
    DAYS_LEFT,
    LONGEST_MOVE_BARS,
    NOW_HOUR,
    NOW_WEEKDAY,
    SIZED_FOR,
    SYMBOL,
    WEEKDAY,
    YEAR_BARS,
    FeedKey,
    InputSpec,
    Parts,
    built_in_bars,
)
from sacmt5.market.dips import Hours

Windows = Mapping[FeedKey, Tensor]

# Half an octave apart, so that some horizon is close to any that matters.
MOVE_BARS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, LONGEST_MOVE_BARS)
MOVE_DAYS = (*MOVE_BARS[1:-1], 250)
CHANNEL_BARS = (24, 120)
BURST_HALF_LIFE_BARS, TREND_HALF_LIFE_BARS = 6, 400
DAY_MOVES = ("today's move", "yesterday's move", "move two days ago")
RANGE_MEASURES = ("close within last bar", "volatility burst", "volatility trend")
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
    """The forecast for the coming bar, as a multiple of `typical_deviation`."""
    regime: Tensor
    """That deviation, as a multiple of the learning bars'. It is 1 where the size is fixed."""
    hour: Tensor
    weekday: Tensor
    month_place: Tensor
    """From 0 on the first day to 30 on the last, whatever the month's length."""
    state: Tensor
    """The article's 3 * row + column, from the last bar's and day's changes: up, flat or down."""


class Column(NamedTuple):
    """One of the features."""

    name: str
    expression: str | None
    """None for the few that the language can't say."""
    is_slow: bool = False
    """It changes only once a day, for a policy that decides more often."""
    symbol: str | None = None
    """The other symbol whose built-in feature it is."""
    is_users: bool = False

    @property
    def is_built_on_prices(self) -> bool:
        return not self.is_users and "close" in (self.expression or "close")


def columns(spec: InputSpec) -> list[Column]:
    """The traded symbol's, then each other symbol's, then the user's own."""
    own = _price_columns(spec)
    others = [
        column._replace(name=f"{symbol} {column.name}", symbol=symbol)
        for symbol in spec.others
        for column in own
        if column.expression
    ]
    if spec.has_calendar:
        own += [
            Column("day of the month", f"(day_of_month - {MID_MONTH}) / 9", True),
            Column("days left in the month", f"(days_left_in_month - {MID_MONTH}) / 9", True),
        ]
    users = [
        Column(feature.name, expression.text, expression.is_slow, is_users=True)
        for feature, expression in zip(spec.features, expressions(spec), strict=True)
    ]
    return [*own, *others, *users]


def feature_names(spec: InputSpec) -> tuple[str, ...]:
    return tuple(column.name for column in columns(spec))


def features(
    spec: InputSpec, windows: Windows, now: Tensor, usual: Tensor, guarded_hours: Hours
) -> Features:
    """From each feed's closed bars. `usual` is each hour's usual deviation."""
    scopes = {
        symbol: BuiltInScope(
            _as_traded(windows, symbol),
            now,
            spec.timeframe,
            guarded_hours=guarded_hours,
            usual=usual,
        )
        for symbol in (None, *spec.others)
    }
    window = scopes[None].window(None, spec.timeframe)
    now_hour, now_weekday = now[:, NOW_HOUR, None], now[:, NOW_WEEKDAY, None]
    day_closes = _day_closes(spec, windows, now_weekday)
    beyond = _beyond_the_language(spec, window, day_closes, usual)
    values = [
        scopes[symbol](parse(text, spec.timeframe)) if text else beyond[name]
        for name, text, _, symbol, is_users in columns(spec)
        if not is_users
    ]
    if spec.features:
        tables = np.array([(one.centres, one.scales) for one in spec.features], np.float32)
        centres, scales = (lookup(table.T, now[:, SYMBOL]) for table in tables.swapaxes(0, 1))
        values.append((users_values(spec, windows, now, usual, guarded_hours) - centres) / scales)

    month_place = ops.zeros_like(now_hour)
    if spec.has_calendar:
        day, days_left = now[:, DAY_OF_MONTH, None], now[:, DAYS_LEFT, None]
        month_place = ops.where(day > MID_MONTH, 2 * MID_MONTH - days_left, day - 1)
    typical = typical_deviation(spec, now, usual)
    volatility = window.level * lookup(usual, now_hour) / typical
    bar_row = 1 - ops.sign(window.close[:, -1:] - window.close[:, -2:-1])
    day_column = 1 - ops.sign(day_closes[:, :1] - day_closes[:, 1:2])
    return Features(
        values=ops.clip(ops.concatenate(values, axis=1), -LIMIT, LIMIT),
        volatility=ops.clip(volatility, *VOLATILITY_RANGE),
        regime=typical / ops.mean(usual),
        hour=now_hour,
        weekday=now_weekday,
        month_place=month_place,
        state=3 * bar_row + day_column,
    )


def typical_deviation(spec: InputSpec, now: Tensor, usual: Tensor) -> Tensor:
    """Of a decision bar: what the size was set for, or the learning bars' where it is fixed."""
    if spec.now_fields <= SIZED_FOR:
        return 0 * now[:, :1] + ops.mean(usual)
    sized_for = now[:, SIZED_FOR, None] * (spec.timeframe.hours / 24) ** 0.5
    return tf.where(sized_for > 0, sized_for, ops.mean(usual))


def users_values(
    spec: InputSpec, windows: Windows, now: Tensor, usual: Tensor, guarded_hours: Hours
) -> Tensor:
    """A column for each of the user's own features, before it is scaled."""
    scope = Scope(windows, now, spec.timeframe, guarded_hours=guarded_hours, usual=usual)
    return ops.concatenate([scope(expression) for expression in expressions(spec)], axis=1)


def row_features(spec: InputSpec, parts: Parts, usual: Tensor, guarded_hours: Hours) -> Features:
    """From the rows that the exported models take."""
    return features(spec, measures.windows_of(spec, parts.feeds), parts.now, usual, guarded_hours)


def observed(seen: Features) -> Tensor:
    """The environment's observation, but for the position held."""
    clock = lookup(CLOCK_FACE, seen.hour[:, 0])
    return ops.concatenate([seen.values, clock, ops.log(seen.volatility)], axis=1)


def observation_names(spec: InputSpec) -> tuple[str, ...]:
    clock = (
        "sine of the hour",
        "sine of twice the hour",
        "cosine of the hour",
        "cosine of twice the hour",
    )
    return (*feature_names(spec), *clock, "log volatility", "position held")


def with_hours(seen: Features) -> Tensor:
    """What the ridge baseline reads: the features, then 24 columns that mark the hour."""
    return ops.concatenate([seen.values, lookup(np.eye(24, dtype="f4"), seen.hour[:, 0])], axis=1)


def _price_columns(spec: InputSpec) -> list[Column]:
    def span(bars: int) -> str:
        hours = bars * spec.timeframe.hours
        if spec.is_daily:
            return f"{bars} day"
        return f"{hours:.0f} h" if round(hours, 6) % 1 == 0 else f"{60 * hours:.0f} min"

    found = [
        *(Column(f"{span(n)} move", f"move(close, {n})") for n in MOVE_BARS),
        *(Column(name, None) for name in DAY_MOVES if not spec.is_daily),
        *(Column(f"place in {span(n)} channel", _channel("close", n)) for n in CHANNEL_BARS),
        *(Column(name, None) for name in RANGE_MEASURES),
    ]
    if spec.has_days and not spec.is_daily:
        found += [Column(f"{n} day move", f"move(D1.close, {n})", True) for n in _move_days(spec)]
        found.append(Column("place in the year's channel", _channel("D1.close", YEAR_BARS), True))
    return found


def _channel(x: str, bars: int) -> str:
    """From -1.5 at the lowest to 1.5 at the highest, and 0 where they are equal."""
    low, high = f"lowest({x}, {bars})", f"highest({x}, {bars})"
    return f"1.5 * (({x} - {low}) - ({high} - {x})) / ({high} - {low} + 1e-6 * {x})"


def _beyond_the_language(
    spec: InputSpec, window: Window, day_closes: Tensor, usual: Tensor
) -> dict[str, Tensor]:
    """These need each hour's usual deviation, or to know which bars the dip touched."""
    last, level = window.close[:, -1:], window.level
    day_deviation = level * ops.sqrt(ops.sum(usual * usual) / spec.timeframe.hours)
    day_ends = ops.concatenate([last, day_closes[:, :2]], axis=1)
    day_moves = ops.log(day_ends / day_closes) / day_deviation
    high, low = (edge[:, -1:] for edge in window.true_range)
    values = (
        *(day_moves[:, day : day + 1] for day in range(len(DAY_MOVES))),
        measures.place(last, low, high) * window.is_clean[:, -1:],
        6 * ops.log(window.level_over(BURST_HALF_LIFE_BARS) / level),
        10 * ops.log(level / window.level_over(TREND_HALF_LIFE_BARS)),
    )
    return dict(zip((*DAY_MOVES, *RANGE_MEASURES), values, strict=True))


def _as_traded(windows: Windows, symbol: str | None) -> Windows:
    """One symbol's feeds, without the older bars that only a user's features read."""
    return {
        (None, name): window[:, :, -built_in_bars(name) :]
        for (owner, name), window in windows.items()
        if owner == symbol
    }


def _day_closes(spec: InputSpec, windows: Windows, now_weekday: Tensor) -> Tensor:
    """The last three, newest first.

    They come from the decisions' own bars where those span them, to be the same on any server.
    """
    if spec.is_daily or (spec.has_days and _window_days(spec) < 4):
        close = windows[None, D1.name][:, CLOSE]
        return ops.concatenate([close[:, -1:], close[:, -2:-1], close[:, -3:-2]], axis=1)
    window = _as_traded(windows, None)[None, spec.decision]
    return measures.daily_closes(window[:, CLOSE], window[:, WEEKDAY], now_weekday)


def _window_days(spec: InputSpec) -> float:
    return LONGEST_MOVE_BARS * spec.timeframe.seconds / DAY_SECONDS


def _move_days(spec: InputSpec) -> tuple[int, ...]:
    return tuple(days for days in MOVE_DAYS if days > _window_days(spec))


NAMES = feature_names(InputSpec.of(H1))
"""On H1, the default timeframe."""
