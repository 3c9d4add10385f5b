"""Whole runs on each timeframe, and their blindness to later bars."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.history.clock import parse_clock
from sacmt5.history.history import History
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.settings import DEFAULTS, load_settings
from sacmt5.steps.train import train
from tests.history.files import PRICES, in_zone, loaded, market, save
from tests.markets import experiment_of

SMALL = load_settings("quick", agent={"shrink": False}, costs={"spread_points": 4})


def daily_file(frame, folder):
    """As Yahoo writes one."""
    days = frame.resample("D", on="time")[PRICES].agg(
        {"open": "first", "high": "max", "low": "min", "close": "last"}
    )
    days = days.dropna().rename(columns=str.title).rename_axis("Date")
    return save(days.assign(**{"Adj Close": days["Close"]}).reset_index(), folder, "EURUSD.csv")


@cache
def bars_of(name, folder):
    frame = market(160) if TIMEFRAMES[name].hours >= 1 else market(8, step="5min")
    frame = frame.assign(time=in_zone(frame["time"], "UTC"))
    return loaded(frame, folder, timeframe=name, clock=parse_clock("UTC"))


def doubled_from(bars, first):
    factor = 1 + (np.arange(len(bars)) >= first)
    return replace(bars, **{price: getattr(bars, price) * factor for price in PRICES})


@pytest.mark.parametrize("name", TIMEFRAMES)
def test_no_later_bar_of_any_feed_is_in_an_earlier_row(name, tmp_path):
    history = bars_of(name, tmp_path)
    before = experiment_of(history, DEFAULTS).markets[0]
    last = len(before.bars) - 1
    for cut in np.random.default_rng(0).integers(before.first_bar, last, 4):
        today = np.searchsorted(history.days.time, before.dates[cut])
        bars, days = doubled_from(history.bars, cut), doubled_from(history.days, today)
        after = experiment_of(replace(history, bars=bars, days=days), DEFAULTS).markets[0]
        for bar in range(max(cut - 30, before.first_bar), cut + 1):
            np.testing.assert_array_equal(after.rows.at(bar, 0, 1), before.rows.at(bar, 0, 1))
        assert (after.rows.at(last, 0, 1) != before.rows.at(last, 0, 1)).any()


@pytest.fixture(scope="module")
def daily_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("daily")
    return train(daily_file(market(160), folder), folder / "run", SMALL)


def test_a_short_daily_file_with_no_clock_trains(daily_run):
    assert (daily_run.summary.inputs.decision, daily_run.summary.test.days) == ("D1", 539)
    assert list(daily_run.folder.rglob("EURUSD_D1_actor.onnx"))
    positions = pd.read_csv(daily_run.folder / "positions.csv")
    assert positions["time"][0] == str(daily_run.summary.folds[0].first_day)
    np.testing.assert_array_equal(np.sign(positions["lots"]), np.sign(positions["position"]))
    assert set(positions["symbol"]) == {"EURUSD"}


def test_a_daily_run_on_hourly_bars_decides_alike_and_trades_after_the_rollover(
    daily_run, tmp_path
):
    file, first = save(market(160), tmp_path), daily_run.summary.tested.first.date()
    no_stop = {"from_date": first, "rules": {"stop_loss_percent": 0}}
    hourly = evaluate(daily_run.folder, file, tmp_path / "hourly", **no_stop).folder
    (tmp_path / "days").mkdir()
    days = daily_file(market(160), tmp_path / "days")
    daily = evaluate(daily_run.folder, days, tmp_path / "daily", **no_stop).folder
    assert (hourly / "positions.csv").read_text() == (daily / "positions.csv").read_text()
    books = pd.read_csv(hourly / "books.csv", parse_dates=["time"])[:-1]
    assert set(books["time"][books["orders"] > 0].dt.hour) == {2}


def test_a_run_is_evaluated_on_its_own_timeframe_alone(daily_run, tmp_path):
    with pytest.raises(UserError, match=r"decides on D1 bars.*--timeframe H4"):
        evaluate(daily_run.folder, save(market(160), tmp_path), tmp_path / "out", timeframe="h4")


def test_the_weekend_rule_is_refused_on_bars_that_cannot_test_it(tmp_path):
    history = History(symbol="EURUSD", bars=loaded(market(160), tmp_path).bars)
    with pytest.raises(UserError, match="which H4 bars can't test"):
        experiment_of(history, DEFAULTS.changed(timeframe="H4", rules={"flat_over_weekend": True}))


def test_evaluate_says_where_its_days_fall_short_of_the_eas(daily_run, tmp_path):
    frame = market(160)
    late = save(frame[frame["time"] >= "2024-06-03"], tmp_path)
    notes = evaluate(daily_run.folder, late, tmp_path / "short").summary.notes
    assert any("under a year of days" in note and "--from 2025-06-03" in note for note in notes)
    (tmp_path / "days").mkdir()
    daily = daily_file(frame, tmp_path / "days")
    whole = evaluate(daily_run.folder, late, tmp_path / "whole", daily=daily).summary
    assert not any("under a year of days" in note for note in whole.notes)


def test_a_history_that_the_warm_up_would_use_up_is_refused(tmp_path):
    history = loaded(market(2, step="5min")[:1600], tmp_path, timeframe="M5", clock="UTC")
    with pytest.raises(UserError, match=r"too few: training needs at least 2,868"):
        experiment_of(history, DEFAULTS)
