import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.history.history import History
from sacmt5.history.load import load_history
from sacmt5.history.timeframes import TIMEFRAMES
from tests.history.files import PRICES, in_zone, loaded, longer, market, note, save


def in_utc(frame):
    return frame.assign(time=in_zone(frame["time"], "UTC"))


@pytest.mark.parametrize(
    ("name", "period"), [("M5", "5min"), ("M15", "15min"), ("M30", "30min"), ("H4", "4h")]
)
def test_bars_are_built_on_the_servers_clock_as_pandas_builds_them(name, period, tmp_path):
    frame = in_utc(market(12, step="5min"))
    history, expected = loaded(frame, tmp_path, timeframe=name), longer(frame, period)
    assert (history.bars.timeframe.name, history.clock.name) == (name, "UTC")
    np.testing.assert_array_equal(history.clock.to_server(history.bars.time), expected["time"])
    np.testing.assert_array_equal(history.bars.to_frame()[PRICES], expected[PRICES])


@pytest.mark.parametrize(
    ("period", "name"), [("15min", "H1"), ("h", "H1"), ("2h", "H4"), ("4h", "H4"), ("D", "D1")]
)
def test_the_default_is_h1_or_the_bars_own_where_they_are_longer(period, name, tmp_path):
    history = loaded(longer(market(30, step="15min"), period), tmp_path)
    assert (history.timeframe.name, history.clock.name) == (name, "NY+7")


def test_bars_that_are_too_long_are_refused(tmp_path):
    with pytest.raises(UserError, match="holds H1 bars, and M15 bars can't be made of those"):
        loaded(market(), tmp_path, timeframe="m15")
    with pytest.raises(UserError, match=r"no timeframe 'H2' here. Use M5, M15"):
        loaded(market(), tmp_path, timeframe="H2")
    history = History(symbol="EURUSD", bars=loaded(market(), tmp_path).bars)
    with pytest.raises(UserError, match="can't be made"):
        history.at(TIMEFRAMES["M5"])
    assert len(history.at(TIMEFRAMES["H4"]).bars) == 8 * 30


@pytest.mark.parametrize("period", ["h", "4h", "D"])
def test_the_days_of_a_server_on_utc_leave_out_its_sundays(period, tmp_path):
    frame = in_utc(market(30))
    history = loaded(longer(frame, period), tmp_path, clock="UTC" if period == "4h" else None)
    days = longer(frame, "D")
    days = days[days["time"].dt.day_of_week < 5]  # The first day, which may be a part, is one.
    assert history.clock.name == "UTC"
    assert not history.contract(history.bars).trades_weekends
    np.testing.assert_array_equal(history.days.time, days["time"])
    np.testing.assert_array_equal(history.days.to_frame()[PRICES], days[PRICES])


@pytest.mark.parametrize("hours", [-2, 0, 16], ids=["the evening before", "midnight", "the close"])
def test_a_vendors_days_get_their_dates(hours, tmp_path):
    days = longer(market(30), "D")
    history = loaded(days.assign(time=days["time"] + pd.Timedelta(hours=hours)), tmp_path)
    np.testing.assert_array_equal(history.bars.time, days["time"])
    assert note(history, "Daily bars show no hours")


def test_a_daily_file_supplies_the_days_before_the_other_bars(tmp_path):
    frame = market(30)
    daily = save(longer(frame, "D"), tmp_path, "D1.csv")
    history = loaded(frame[2400:], tmp_path, daily=daily)
    np.testing.assert_array_equal(history.days.close, longer(frame, "D")["close"])


def test_a_pulled_folder_gives_the_longest_bars_that_serve(tmp_path):
    frame = market(8, step="15min")
    save(longer(frame, "h"), tmp_path, "H1.csv")
    with pytest.raises(UserError, match=r"has no M30 bars.*pull SYMBOL --timeframe M30"):
        load_history(tmp_path, timeframe="M30")
    save(frame[1920:], tmp_path, "M15.csv")
    counts = {
        name: len(load_history(tmp_path, timeframe=name).bars) for name in ("M30", "H4", "D1")
    }
    assert counts == {"M30": 4 * 240, "H4": 8 * 30, "D1": 8 * 120}
