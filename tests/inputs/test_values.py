import numpy as np
import pandas as pd
import pytest
import talib

from sacmt5.market.dips import ROLLOVER_HOURS
from tests.inputs.values import BARS, GOLD, LAST_BARS, days_of, values
from tests.markets import with_dip

HIGH, LOW, CLOSE, DAYS = BARS.high, BARS.low, BARS.close, days_of(BARS)
LAST_CLOSED_DAY = np.searchsorted(DAYS.time, BARS.time.astype("datetime64[D]")) - 1


@pytest.mark.parametrize(
    ("text", "expected", "tolerance"),
    [
        ("sma(close, 20)", talib.SMA(CLOSE, 20), 1e-7),
        ("ema(close, 20)", talib.EMA(CLOSE, 20), 1e-6),
        ("std(close, 20)", talib.STDDEV(CLOSE, 20), 1e-8),
        ("zscore(close, 20)", (CLOSE - talib.SMA(CLOSE, 20)) / talib.STDDEV(CLOSE, 20), 1e-5),
        ("highest(high, 20)", talib.MAX(HIGH, 20), 0),
        ("lowest(low, 20)", talib.MIN(LOW, 20), 0),
        ("close - lag(close, 20)", talib.MOM(CLOSE, 20), 1e-9),
        ("rsi(close, 14)", talib.RSI(CLOSE, 14), 0.01),
        ("rsi(close, 2)", talib.RSI(CLOSE, 2), 0.01),
        ("atr(14)", talib.ATR(HIGH, LOW, CLOSE, 14), 1e-7),
        ("GOLD.atr(14)", talib.ATR(GOLD.high, GOLD.low, GOLD.close, 14), 1e-7),
        ("sma(rsi(close, 14), 5)", talib.SMA(talib.RSI(CLOSE, 14), 5), 0.01),
        (
            "ema(close, 12) - ema(close, 26) - ema(ema(close, 12) - ema(close, 26), 9)",
            talib.MACD(CLOSE, 12, 26, 9)[2],
            1e-6,
        ),
        ("lag(highest(high, 21), 3)", np.roll(talib.MAX(HIGH, 21), 3), 0),
        ("lag(lowest(low, 21), 3)", np.roll(talib.MIN(LOW, 21), 3), 0),
        ("sma(std(close, 900), 900)", talib.SMA(talib.STDDEV(CLOSE, 900), 900), 1e-8),
        ("std(close / GOLD.close, 50)", talib.STDDEV(CLOSE / GOLD.close, 50), 1e-8),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_indicators_match_ta_lib(text, expected, tolerance):
    np.testing.assert_allclose(values(text), expected[LAST_BARS - 1], rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("text", "expected", "tolerance"),
    [
        ("sma(D1.close, 200)", talib.SMA(DAYS.close, 200), 1e-7),
        ("D1.atr(14)", talib.ATR(DAYS.high, DAYS.low, DAYS.close, 14), 1e-6),
        ("rsi(D1.close, 14)", talib.RSI(DAYS.close, 14), 0.01),
        # A year holds only 2.5 of its time constants.
        ("ema(D1.close, 200)", talib.EMA(DAYS.close, 200), 0.01),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_daily_indicators_match_ta_lib_on_the_closed_days(text, expected, tolerance):
    expected = expected[LAST_CLOSED_DAY[LAST_BARS]]
    np.testing.assert_allclose(values(text), expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    "text",
    [
        "7 // 2 + -7 // 2 + 7 % 3 + -7 % 3 + 0.75 % 0.25",
        "2 ** 3 ** 2 - (-2) ** 3 + 9 ** 0.5 + 2 ** -1 + 0 ** 0",
        "(hour % 4 == 0) + 2 * (8 <= hour < 16) + 4 * (weekday != 2)",
        "hour > 3 and weekday < 2 or not hour >= 1",
        "day_of_month if hour <= 5 else -days_left_in_month",
        "min(hour, 9, day_of_month) + max(hour, 9) + abs(3 - hour) + True",
    ],
)
def test_arithmetic_is_pythons(text):
    expected = [
        eval(
            text,
            {
                "hour": time.hour,
                "weekday": time.day_of_week,
                "day_of_month": time.day,
                "days_left_in_month": time.days_in_month - time.day,
            },
        )
        for time in pd.DatetimeIndex(BARS.time[LAST_BARS])
    ]
    np.testing.assert_allclose(values(text), expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("clip(5, -1, 2) + where(0, 10, 20) + sign(-3) + log(1) + tanh(0)", 2 + 20 - 1),
        ("close / 0 + log(0) + log(-1) + (-4) ** 0.5 + 0 ** -1 + 3 % 0 + 3 // 0", 0),
        ("zscore(1.1, 20) + std(1.1, 20) + move(1.1, 5) + move(-close, 1) * 0", 0),
        ("rsi(1.1, 14)", 50),
        ("1e30 * 1e30 * 1e30", 1e30),
        ("(0.1 + 0.2 == 0.3) + (0.1 + 0.2 > 0.3) + sign(0.3 - 0.1 - 0.2)", 1),
    ],
)
def test_values_worked_out_by_hand(text, expected):
    np.testing.assert_array_equal(values(text), np.float32(expected))


@pytest.mark.parametrize(
    "text",
    [
        "close - D1.close",
        "close / sma(D1.high, 3) + H4.low",
        "hour + weekday",
        "GOLD.H4.open - low",
        "zscore(close, 13) + move(close / GOLD.close, 4) + ema(low, 3)",
    ],
)
def test_an_earlier_value_is_what_it_was_then_even_across_timeframes_and_short_sessions(text):
    session = BARS[(BARS.hour >= 10) & (BARS.hour < 17) & (BARS.time.astype(int) % 11 > 0)]
    for bars in (BARS, session):
        at = np.arange(len(bars) - 100, len(bars))
        np.testing.assert_allclose(
            values(f"lag({text}, 30)", bars, at=at), values(text, bars, at=at - 30), atol=1e-7
        )


@pytest.mark.parametrize("x", ["close", "GOLD.high", "H4.close", "D1.close", "close / GOLD.close"])
def test_a_move_has_the_sign_of_the_change_and_a_deviation_near_one(x):
    at = np.arange(500, len(BARS), 13)
    move = values(f"move({x}, 4)", at=at)
    np.testing.assert_array_equal(np.sign(move), values(f"sign({x} - lag({x}, 4))", at=at))
    assert 0.75 < move.std() < 1.3


def test_no_price_shows_the_rollovers_dip():
    text = " + ".join(
        f"sma({symbol}{price}, 30)"
        for symbol in ("", "GOLD.")
        for price in ("open", "high", "low", "close")
    )
    dipped, at = (with_dip(BARS), with_dip(GOLD)), LAST_BARS
    guarded = {"guarded_hours": ROLLOVER_HOURS}
    np.testing.assert_array_equal(values(text, *dipped, at, **guarded), values(text, **guarded))
    assert (values(text, *dipped) < values(text)).all()
