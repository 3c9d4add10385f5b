from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sacmt5.backend import tf
from sacmt5.history.timeframes import H1
from sacmt5.inputs.measures import daily_closes
from sacmt5.inputs.spec import BAR_FIELDS, CLOSE, WEEKDAY, InputSpec
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import NAMES, features
from sacmt5.market.simulated import no_signal, simulate_bars
from tests.markets import changed_from, market_of, with_dip

SPEC = InputSpec.of(H1)
WINDOW_BARS = SPEC.window_bars
BARS = simulate_bars(no_signal, years=0.3).bars


def usual_of(bars):
    return usual_volatility(market_of(bars), len(bars))


USUAL = usual_of(BARS)


def seen_in(bars, usual=USUAL, **rules):
    return feature_history(market_of(bars, **rules), usual)


def windows(bars):
    """Each feed's, and the opening bar's fields, as the EA gives them."""
    rows = market_of(bars).rows
    parts = SPEC.split(
        np.concatenate([rows.at(bar, 0, 1) for bar in range(WINDOW_BARS, len(bars))])
    )
    feeds = (feed.reshape(len(feed), -1, BAR_FIELDS).transpose(0, 2, 1) for feed in parts.feeds)
    return *map(tf.constant, feeds), tf.constant(parts.now)


def check_against_pandas(bars):
    closes = bars.to_frame()["close"].astype(np.float32)
    times = closes.index[WINDOW_BARS:]
    seen = seen_in(bars, usual_of(bars))
    np.testing.assert_array_equal(seen.hour[WINDOW_BARS:, 0], times.hour)
    np.testing.assert_array_equal(seen.weekday[WINDOW_BARS:, 0], times.day_of_week)

    days = closes.resample("D").last().dropna()
    expected = pd.concat([days.shift(n) for n in (1, 2, 3)], axis=1).loc[times.normalize()]
    window, _, now = windows(bars)
    found = daily_closes(window[:, CLOSE], window[:, WEEKDAY], now[:, 1:2])
    np.testing.assert_array_equal(found, expected)

    traded = times.hour > 2  # Earlier, the dipped closes are masked.
    h1, d1 = np.sign(closes.diff().shift()[times]), np.sign(days.diff().shift()[times.normalize()])
    state = 3 * (1 - h1.to_numpy()) + (1 - d1.to_numpy())
    unbroken = traded & (times - closes.index[WINDOW_BARS - 2 : -2] == pd.Timedelta(hours=2))
    np.testing.assert_array_equal(seen.state[WINDOW_BARS:, 0][unbroken], state[unbroken])


def test_hours_days_and_states_match_pandas_on_every_bar_despite_holes():
    holiday = BARS.time.astype("datetime64[D]") == np.datetime64("2015-02-16")
    check_against_pandas(BARS[~holiday & (np.random.default_rng(0).random(len(BARS)) > 0.03)])


def test_hours_days_and_states_match_pandas_on_every_real_bar(shared):
    from sacmt5.history.load import load_history

    check_against_pandas(load_history(shared / "data/EURUSD_H1_copyrates_2020_2026.csv").bars)


def test_a_days_close_changes_nothing_until_it_has_closed():
    tuesday_23 = int(np.flatnonzero((BARS.weekday == 1) & (BARS.hour == 23))[5])
    before = seen_in(BARS).values
    after = seen_in(changed_from(BARS, tuesday_23, 1.004)).values
    np.testing.assert_array_equal(before[: tuesday_23 + 1], after[: tuesday_23 + 1])
    yesterday = NAMES.index("yesterday's move")
    assert after[tuesday_23 + 1, yesterday] > before[tuesday_23 + 1, yesterday] + 0.3


def test_the_eas_short_window_gives_the_features_of_the_full_history():
    hours, days, now = windows(BARS)
    alone = features(SPEC, {(None, "H1"): hours, (None, "D1"): days}, now, USUAL, ROLLOVER_HOURS)
    for short, full in zip(alone, seen_in(BARS), strict=True):
        np.testing.assert_allclose(short, full[WINDOW_BARS:], atol=1e-4)


def test_a_rising_hour_is_a_positive_move_so_the_series_runs_oldest_first():
    moves = seen_in(BARS).values[WINDOW_BARS:, NAMES.index("1 h move")]
    rose = np.sign(np.diff(BARS.close))[WINDOW_BARS - 2 : -1]
    traded = BARS.hour[WINDOW_BARS:] > 2
    np.testing.assert_array_equal(np.sign(moves)[traded], rose[traded])


def test_flat_prices_give_finite_features():
    flat = replace(BARS, **dict.fromkeys(["open", "high", "low", "close"], np.ones(len(BARS))))
    assert all(np.isfinite(field).all() for field in seen_in(flat, usual_of(flat)))


def test_the_rollover_dip_does_not_mislead_the_features():
    dipped, traded = with_dip(BARS), ~np.isin(BARS.hour, ROLLOVER_HOURS)
    assert usual_of(dipped) == pytest.approx(USUAL)

    def shift(guard):
        clean, misled = (seen_in(b, rollover_guard=guard) for b in (BARS, dipped))
        return np.abs(clean.values - misled.values)[traded, : NAMES.index("today's move")].max()

    assert shift(guard=True) == 0
    assert shift(guard=False) > 0.3


def test_slow_moves_and_the_calendar_match_pandas():
    bars = simulate_bars(no_signal, years=1.3).bars
    seen, time = seen_in(bars), pd.DatetimeIndex(bars.time)
    days = (
        bars.to_frame().resample("D").agg({"high": "max", "low": "min", "close": "last"}).dropna()
    )
    before = days["close"].shift()
    ranges = np.log(np.maximum(days["high"], before) / np.minimum(days["low"], before))
    scores = np.log(days["close"] / before) / (ranges.rolling(8).mean() / np.sqrt(8 / np.pi))
    for count in (12, 250):
        expected = scores.rolling(count).sum().shift()[time.normalize()] / np.sqrt(count)
        found = seen.values[:, NAMES.index(f"{count} day move")]
        np.testing.assert_allclose(found[-1500:], expected[-1500:], atol=1e-3)
    days_left = seen.values[WINDOW_BARS:, NAMES.index("days left in the month")] * 9 + 15
    np.testing.assert_allclose(days_left, (time.days_in_month - time.day)[WINDOW_BARS:], atol=1e-5)
    assert set(seen.month_place[WINDOW_BARS:][time.is_month_end[WINDOW_BARS:], 0]) == {30}
