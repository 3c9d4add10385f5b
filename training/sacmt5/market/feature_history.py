"""The features at every bar of a market at once, and what scales them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from sacmt5.backend import tf
from sacmt5.inputs.day import DayOfBars
from sacmt5.inputs.feeds import Indices
from sacmt5.inputs.measures import RANGE_PER_DEVIATION, windows_of
from sacmt5.inputs.spec import InputSpec, Singles
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.market.features import Features, features, users_values
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Portfolio

BATCH_BARS = 1024
OUTLIERS = 0.005
"""The share of a feature's values, at each end, that may not set its scale."""


def usual_volatility(market: Market, end_bar: int) -> Singles:
    """The usual size of a decision bar's log return in each of the 24 hours, before `end_bar`."""
    bars = market.bars[:end_bar]
    if market.inputs.is_daily:
        bars = market.days[market.days.time < market.dates[end_bar - 1]]
    before, hour = bars.close[:-1], bars.hour[1:]
    high, low = np.maximum(bars.high[1:], before), np.minimum(bars.low[1:], before)
    # The dip inflates the hours round it, so they take their neighbours' figure.
    day = DayOfBars(bars.timeframe, market.guarded_hours or ROLLOVER_HOURS)
    clean = day.is_clean[day.place(bars.time_of_day[1:]).astype(int)]
    hours, index, counts = np.unique(hour[clean], return_inverse=True, return_counts=True)
    mean_range = np.bincount(index, np.log(high / low)[clean]) / counts
    shape = np.interp(np.arange(24), hours, mean_range, period=24)
    shape = np.maximum(shape, max(0.2 * shape.mean(), 1e-6))
    return (shape / RANGE_PER_DEVIATION).astype(np.float32)


def with_scaled_features(
    markets: Portfolio, end_bars: Sequence[int]
) -> tuple[tuple[Market, ...], dict[str, float]]:
    """Their specs have the centre and scale of each of the user's features, before `end_bars`.

    Also the value of each feature that never changed there, on some symbol.
    """
    spec, by_symbol = markets[0].inputs, []
    for market, end_bar in zip(markets, end_bars, strict=True):
        bars = np.arange(market.first_bar, end_bar)
        bars, usual = bars[~market.frozen[bars]], usual_volatility(market, end_bar)
        by_symbol.append(
            _in_batches(_users_values, market, bars, usual)[: len(bars)].T.astype(float)
        )
    features, constants = [], dict[str, float]()
    for feature, values in zip(spec.features, zip(*by_symbol, strict=True), strict=True):
        centres, scales = zip(*map(_centre_and_scale, values), strict=True)
        features.append(feature.model_copy(update={"centres": centres, "scales": scales}))
        if stuck := [x[0] for x in values if not np.ptp(x)]:
            constants[feature.name] = stuck[0]
    specs = [one.inputs.model_copy(update={"features": tuple(features)}) for one in markets]
    return tuple(
        one.changed(inputs=own) for one, own in zip(markets, specs, strict=True)
    ), constants


def feature_history(market: Market, usual: Singles) -> Features:
    """As arrays, with a row for each bar. Those before `market.first_bar` only fill space."""
    bars = index = np.arange(len(market.bars))
    if market.inputs.is_daily:
        _, bars, index = np.unique(market.rows.date_of_bar, return_index=True, return_inverse=True)
    bars = np.maximum(bars, market.inputs.window_bars)  # Earlier windows may hold no whole day.
    return Features(*(field[index] for field in _in_batches(_features, market, bars, usual)))


def _centre_and_scale(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [OUTLIERS, 1 - OUTLIERS])
    usual = values.clip(low, high) if low < high else values  # A rare event is no outlier.
    centre, scale = usual.mean(), usual.std() if np.ptp(usual) else 1.0
    # The sign of a change or of a distance means something, so such a feature keeps its zero.
    if low < 0 < high and abs(centre) < scale:
        centre, scale = 0.0, np.hypot(centre, scale)
    return float(centre), max(float(scale), 1e-30)


def batches(bars: Indices, size: int) -> Indices:
    """The last is filled out, so that one shape is compiled and rounds every row alike."""
    return np.pad(bars, (0, -len(bars) % size), "edge").reshape(-1, size)


def _in_batches(function: Any, market: Market, bars: Indices, usual: Singles) -> Any:
    layout, rows, parts = market.inputs.layout.model_dump_json(), market.rows, []
    for batch in batches(bars, BATCH_BARS):
        windows = [feed.distinct[feed.of_bar[batch]] for feed in rows.feeds.values()]
        parts.append(function(layout, windows, rows.now[batch], usual, market.guarded_hours))
    return tf.nest.map_structure(lambda *fields: np.concatenate(fields), *parts)


def _of_layout(function: Callable[..., Any], layout: str, windows: list[Any], *others: Any) -> Any:
    """The spec comes as text, by which TensorFlow can tell one that it has compiled before."""
    spec = InputSpec.model_validate_json(layout)
    return function(spec, windows_of(spec, windows), *others)


_features = tf.function(partial(_of_layout, features), jit_compile=True, autograph=False)
_users_values = partial(_of_layout, users_values)
"""On one fold's bars, compiling would take longer than it saves."""
