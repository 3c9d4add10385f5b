"""Weeks get cut and padded, so the prices must have their say on the clock."""

import numpy as np
import pandas as pd
import pytest

from sacmt5.history.clock import UnknownClock, parse_clock
from sacmt5.history.load import load_history
from sacmt5.history.origin import Origin
from tests.history.files import PRICES, assert_bars, in_zone, loaded, longer, market, save

WEEKS = 104
RANGES = [6, 6, 5, 8, 8, 7, 6, 6, 7, 11, 15, 13, 11, 11, 12, 18, 17, 18, 13, 10, 9, 9, 7, 6]


def with_spread_peak(frame, hour=0):
    return frame.assign(spread=np.where(frame["time"].dt.hour == hour, 40, frame["spread"]))


def with_dip(frame):
    hour = frame["time"].dt.hour
    frame = frame.assign(
        open=frame["open"] - 6e-4 * hour.isin([0, 1]),
        close=frame["close"] - 6e-4 * hour.isin([23, 0]),
    )
    return frame.assign(low=frame[PRICES].min(axis=1)).round(dict.fromkeys(PRICES, 5))


def with_a_currencys_day(frame):
    wick = 2e-4 * np.take(RANGES, frame["time"].dt.hour)
    frame = frame.assign(high=frame["high"] + wick, low=frame["low"] - wick)
    return frame.round(dict.fromkeys(PRICES, 5))


def without_fridays_last(frame, hours):
    time = frame["time"].dt
    return frame[(time.day_of_week < 4) | (time.hour < 24 - hours)]


def on(frame, *zone):
    return frame.assign(time=in_zone(frame["time"], *zone))


def test_a_standard_feed_without_fridays_last_two_bars_is_still_standard(tmp_path):
    frame = without_fridays_last(market(WEEKS), 2)
    assert loaded(frame, tmp_path).clock.name == "NY+7"
    assert not loaded(frame, tmp_path, clock="NY+7").clock.contradicted


@pytest.mark.parametrize("sign", [with_spread_peak, with_dip, with_a_currencys_day])
def test_each_sign_in_the_prices_tells_an_early_close_from_a_late_open(sign, tmp_path):
    frame = without_fridays_last(sign(market(WEEKS)), 1)
    # By their times alone, these weeks fit the commoner NY+7 just as well, opening an hour late.
    history = loaded(on(frame, "America/New_York", 8), tmp_path)
    assert history.clock.name == "NY+8"
    assert_bars(history.bars, frame)


def test_a_feed_that_once_had_a_daily_break_is_not_read_an_hour_out_ever_after(tmp_path):
    frame = with_spread_peak(market(2 * WEEKS))
    frame = frame[(frame["time"].dt.hour > 0) | (frame["time"] > "2025")]
    assert loaded(frame, tmp_path).clock.name == "NY+7"


def test_a_week_that_was_cut_and_padded_to_look_whole_is_seen_through(tmp_path):
    every_hour = with_a_currencys_day(market(WEEKS, weekends=True))
    server = every_hour.assign(time=every_hour["time"] - pd.Timedelta(hours=1))
    assert loaded(server[server["time"].dt.day_of_week < 5], tmp_path).clock.name == "NY+6"


def test_labels_that_follow_the_seasons_are_believed(tmp_path):
    frame = market(40).query("time.dt.day_of_week > 0 or time.dt.hour > 1")
    frame = without_fridays_last(frame, 1)
    london = in_zone(frame["time"], "UTC").dt.tz_localize("UTC").dt.tz_convert("Europe/London")
    assert loaded(frame.assign(time=london), tmp_path).clock.name == "EU+0"


def test_it_asks_where_the_evidence_disagrees(tmp_path):
    frame = with_spread_peak(market(WEEKS), hour=3)
    with pytest.raises(UnknownClock, match=r"by the spread's daily peak that is 3 h out.*--clock"):
        loaded(frame, tmp_path)
    assert not loaded(frame, tmp_path, clock="NY+7").clock.contradicted


def test_a_named_clock_is_contradicted_by_the_prices_even_where_the_weeks_allow_it(tmp_path):
    frame = without_fridays_last(with_spread_peak(market(WEEKS)), 1)
    assert loaded(frame, tmp_path, clock="NY+6").clock.contradicted


def test_a_market_that_came_to_trade_at_weekends_keeps_them(tmp_path):
    frame = market(WEEKS, weekends=True)
    frame = frame[(frame["time"].dt.day_of_week < 5) | (frame["time"] > "2024-09")]
    with pytest.raises(UnknownClock, match="doesn't close at weekends"):
        loaded(frame, tmp_path, "BTCUSD.csv")
    assert_bars(loaded(frame, tmp_path, "BTCUSD.csv", clock="NY+7").bars, frame)


@pytest.mark.parametrize(("was_given", "clock"), [(False, "NY+7"), (True, "NY+6")])
def test_a_clock_that_a_pull_only_detected_is_detected_again(was_given, clock, tmp_path):
    save(with_spread_peak(market(20)), tmp_path, "H1.csv")
    origin = Origin(symbol="EURUSD", server=None, from_date="2023-01-01", clock_was_given=was_given)
    (tmp_path / "source.json").write_text(origin.model_dump_json())
    (tmp_path / "clock.json").write_text(parse_clock("NY+6").model_dump_json())
    assert load_history(tmp_path).clock.name == clock


@pytest.mark.parametrize(
    ("name", "zone"), [("UTC", "UTC"), ("EU-1", "Atlantic/Azores"), ("EU+1", "Europe/Berlin")]
)
def test_h4_bars_whose_weeks_fit_several_clocks_need_theirs_named(name, zone, tmp_path):
    frame = longer(on(with_a_currencys_day(market(WEEKS)), zone), "4h")
    with pytest.raises(UnknownClock, match="Name it with --clock") as asked:
        loaded(frame, tmp_path)
    assert f" {name}," in str(asked.value)
    clock = loaded(frame, tmp_path, clock=name).clock
    assert (clock.name, clock.contradicted) == (name, False)
    assert loaded(frame, tmp_path, clock="UTC-5").clock.contradicted


@pytest.mark.parametrize("hours", [2, 3])
def test_h4_bars_with_standard_weeks_are_standard_unless_their_day_moves(hours, tmp_path):
    frame = market(3 * WEEKS)
    moves = np.log(frame["close"] / frame["open"]) * np.take(RANGES, frame["time"].dt.hour) / 10
    close = 1.1 * np.exp(moves.cumsum())
    ends = pd.DataFrame({"open": close.shift(fill_value=1.1), "close": close}).round(5)
    frame = frame.assign(**ends, high=ends.max(axis=1), low=ends.min(axis=1))
    assert loaded(longer(frame, "4h"), tmp_path).clock.name == "NY+7"
    shut_at_its_own_weekends = on(frame, "UTC", hours).query("time.dt.day_of_week < 5")
    with pytest.raises(UnknownClock, match=rf"UTC\+{hours},"):
        loaded(longer(shut_at_its_own_weekends, "4h"), tmp_path)


def test_h4_bars_with_true_labels_need_no_question(tmp_path):
    frame = longer(on(market(WEEKS), "Europe/Berlin"), "4h")
    labelled = frame.assign(time=frame["time"].dt.tz_localize("Europe/Berlin"))
    assert loaded(labelled, tmp_path).clock.name == "EU+1"
