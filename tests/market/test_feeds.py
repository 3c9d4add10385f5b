"""Further feeds: longer windows, longer timeframes and other symbols."""

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.export.probes import probe_rows
from sacmt5.history.bars import Bars
from sacmt5.history.timeframes import D1, H1, H4, M15, TIMEFRAMES
from sacmt5.inputs.feeds import feed_days, laid_on
from sacmt5.inputs.spec import CLOSE, HIGH, HOUR, NO_BAR, OPEN, WEEKDAY, InputSpec, symbol_named
from sacmt5.market.row import Rows
from tests.markets import windows_at

SPEC = InputSpec.of(H1).extended(["DAX"], {(None, "H4"): 70, ("DAX", "H4"): 30})
HOURS = pd.date_range("2024-01-01", "2024-03-01", freq="h", inclusive="left")
HOURS = HOURS[HOURS.day_of_week < 5]


def counting(times, timeframe=H1):
    """Each price is the hours since 2024 began, so it shows when it was known."""
    time = pd.DatetimeIndex(times).to_numpy("datetime64[s]")
    start = 1 + (time - np.datetime64("2024-01-01")) / np.timedelta64(1, "h")
    end = start + timeframe.hours
    return Bars(
        timeframe=timeframe,
        time=time,
        open=start,
        high=end,
        low=start,
        close=end,
        spread_points=0 * end,
    )


def rows_of(traded, other, spec=SPEC):
    def days(bars):
        return feed_days(spec, bars, counting([], D1))

    return Rows(
        spec, traded, days(traded), other_bars={("DAX", "H1"): other, ("DAX", "D1"): days(other)}
    )


@pytest.fixture(scope="module")
def rows():
    in_session = (HOURS.hour >= 10) & (HOURS.hour < 18) & (HOURS.day_of_year != 45)
    return rows_of(counting(HOURS), counting(HOURS[in_session]))


def test_another_symbol_is_flat_at_its_last_close_where_it_has_no_bar():
    traded = counting(["2024-01-01 00:00", "2024-01-01 01:00", "2024-01-01 05:00"])
    other = counting(["2024-01-01 00:00", "2024-01-01 03:00", "2024-01-01 06:00"])
    laid, _ = laid_on(traded, other)
    assert (laid.open.tolist(), laid.close.tolist()) == ([1, 2, 5], [2, 2, 5])
    assert (laid.time == traded.time).all()


def test_no_feed_shows_a_price_from_after_the_open_and_none_lags(rows):
    bars = np.flatnonzero(rows.is_warm)
    windows, now = windows_at(rows, bars), counting(HOURS).open[bars]
    for window in windows.values():
        assert (window[:, HIGH].max(axis=1) <= now).all()
    hour, mid_week = HOURS.hour[bars], HOURS.day_of_week[bars] == 3
    np.testing.assert_array_equal(
        windows[None, "H4"][:, CLOSE, -1][mid_week], (now - hour % 4)[mid_week]
    )
    open_too = mid_week & (hour > 10) & (hour <= 18)
    np.testing.assert_array_equal(windows["DAX", "H1"][open_too, CLOSE, -1], now[open_too])


def test_another_symbols_windows_have_the_traded_symbols_times(rows):
    windows = windows_at(rows, np.array([len(HOURS) - 1]))
    for name, bars in (("H1", 240), ("H4", 30), ("D1", 42)):
        np.testing.assert_array_equal(
            *(windows[symbol, name][0, HOUR:, -bars:] for symbol in (None, "DAX"))
        )
    # 14 February was its holiday, 11 weekdays before the 29th. It had closed on the 13th at 18:00.
    assert set(windows["DAX", "D1"][0, OPEN : CLOSE + 1, -11]) == {1 + 43 * 24 + 18}
    assert windows["DAX", "D1"][0, WEEKDAY, -43] == NO_BAR


def test_the_warm_up_follows_the_longest_need(rows):
    assert rows.is_warm.argmax() == 4 * (70 + 1)  # The first H4 bar might have been a part.
    late = rows_of(counting(HOURS), counting(HOURS[100:]))
    assert late.is_warm.argmax() == 100 + 240
    slow = SPEC.extended(needs={("DAX", "D1"): 30})
    assert rows_of(counting(HOURS), counting(HOURS), slow).is_warm.argmax() == 24 * (30 + 1)


def test_many_rows_are_each_bars_own(rows):
    bars, held = np.array([300, 301, 700]), np.array([-3, 0, 5])
    each = [rows.at(bar, steps, 10)[0] for bar, steps in zip(bars, held, strict=True)]
    np.testing.assert_array_equal(rows.many(bars, held, 10), each)


def test_needs_that_the_default_feeds_meet_leave_the_row_as_it_is():
    spec = InputSpec.of(H1)
    assert spec.extended(needs={(None, "H1"): 240}) == spec
    assert spec.extended(needs={(None, "H1"): 241}).row_size == spec.row_size + 6 == 3018


@pytest.mark.parametrize(
    ("others", "needs", "message"),
    [
        ([], {("DAX", "H1"): 5}, "--with"),
        ([], {(None, "M15"): 5}, "can't read M15"),
        ([], {(None, "D1"): 261}, "260 at most"),
        (list("ABCDEFGHI"), {}, "8 other symbols"),
        (list("ABCDEF"), {(name, "H1"): 2000 for name in "ABCDEF"}, "in all"),
    ],
)
def test_feeds_are_bounded(others, needs, message):
    with pytest.raises(UserError, match=message):
        InputSpec.of(H1).extended(others, needs)


def test_an_expression_names_a_symbol_without_the_brokers_decoration():
    symbols = ["EURUSD.m", "XAUUSD", "BRK.B"]
    found = [symbol_named(word, symbols) for word in ("EURUSD", "GOLD", "BRK_B", "GBPUSD")]
    assert found == [*symbols, None]


@pytest.mark.parametrize("timeframe", [M15, H4, D1])
def test_probes_fill_every_feed_with_prices(timeframe):
    longer = [name for name, one in TIMEFRAMES.items() if one.seconds >= timeframe.seconds]
    spec = InputSpec.of(timeframe).extended(["DAX"], {("DAX", name): 255 for name in longer})
    ordinary = probe_rows(spec)[-4:-3]
    for feed in spec.split(ordinary).feeds:
        assert (feed[:, CLOSE::6] > 1000).all()
