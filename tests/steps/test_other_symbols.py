"""`--with`: reading another symbol's bars, and laying them beside the traded one's."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.history.clock import parse_clock
from sacmt5.history.load import History, load_history
from sacmt5.history.raw import RawHistory
from sacmt5.inputs.spec import CLOSE
from sacmt5.steps.settings import DEFAULTS
from tests.history.files import PRICES, in_zone, longer, market, save
from tests.markets import experiment_of, windows_at

WEEKS = 20
TRADED = market(WEEKS)


def related(frame=TRADED, seed=1):
    """Its returns have a correlation of 0.7 with the frame's."""
    noise = np.exp(np.random.default_rng(seed).normal(0, 1e-3, len(frame) + 1).cumsum())
    open_, close = frame["open"] * noise[:-1], frame["close"] * noise[1:]
    high, low = np.maximum(open_, close) * 1.0002, np.minimum(open_, close) * 0.9998
    return frame.assign(open=open_, high=high, low=low, close=close).round(dict.fromkeys(PRICES, 5))


OTHER = related()


@pytest.fixture
def experiment(tmp_path):
    def with_other(other, traded=TRADED, name="GBPUSD.csv", **changes):
        settings = DEFAULTS.changed(**changes)
        files = [save(other, tmp_path, name)] if other is not None else []
        return experiment_of(save(traded, tmp_path), settings, others=files)

    return with_other


def last_rows(experiment):
    bars = np.arange(len(experiment.markets[0].bars))[-600::7]
    return experiment.markets[0].rows.many(bars, 0, 1)


@pytest.mark.parametrize("timeframe", ["H1", "H4"])
def test_a_file_on_another_clock_gives_the_same_rows(experiment, timeframe):
    traded = market(70 if timeframe == "H4" else WEEKS)
    other = related(traded)
    on_utc = other.assign(time=in_zone(other["time"], "UTC"))
    found = (experiment(bars, traded, timeframe=timeframe) for bars in (other, on_utc))
    np.testing.assert_array_equal(*(last_rows(one)[-30:] for one in found))


@pytest.mark.parametrize("true_clock", ["NY+7", "EU+2"])
def test_the_two_symbols_moves_settle_a_summer_time_that_was_misread(
    experiment, monkeypatch, true_clock
):
    """These clocks are an hour apart for two weeks of March. Detection or `--clock` is wrong."""
    on_europes = OTHER.assign(time=in_zone(OTHER["time"], "Europe/Athens"))
    other, given = (OTHER, None) if true_clock == "NY+7" else (on_europes, "NY+7")

    def misread(raw, *_):
        return raw.clock or parse_clock("EU+2" if raw.symbol == "GBPUSD" else "NY+7")

    monkeypatch.setattr(RawHistory, "_clock", misread)
    bars = experiment(other, clock=given).markets[0].other_bars["GBPUSD", "H1"]
    np.testing.assert_array_equal(bars.time, OTHER["time"][:-1])


def test_no_later_bar_of_it_changes_a_row_or_reaches_the_learning_market(experiment):
    whole = experiment(OTHER).markets[0]
    bar = len(whole.bars) - 30
    is_later = OTHER["time"] >= whole.bars.time[bar]
    changed = OTHER.assign(
        **{price: OTHER[price].mask(is_later, OTHER[price] + 0.002) for price in PRICES}
    )
    rows = experiment(changed).markets[0].rows
    np.testing.assert_array_equal(rows.at(bar, 0, 1), whole.rows.at(bar, 0, 1))
    assert (rows.at(bar + 1, 0, 1) != whole.rows.at(bar + 1, 0, 1)).any()
    assert windows_at(whole.rows, np.array([bar]))["GBPUSD", "H1"][0, CLOSE, -1] == np.float32(
        OTHER["close"][bar - 1]
    )
    known = whole.until(bar + 1)
    np.testing.assert_array_equal(known.rows.at(bar, 0, 1), whole.rows.at(bar, 0, 1))
    assert all(bars.time[-1] < whole.bars.time[bar] for bars in known.other_bars.values())


def test_only_the_shared_dates_are_used_and_the_run_says_so(experiment):
    found = experiment(OTHER[240:-120])
    assert len(found.markets[0].bars) == len(TRADED) - 360
    assert str(found.markets[0].inputs.first_day) == "2023-01-17"
    assert any("360 EURUSD bars outside those were left out" in note for note in found.notes)
    assert found.settings.with_symbols == ("GBPUSD",)
    assert found.training_key != experiment(related(seed=2)[240:-120]).training_key


def an_hour_early(frame, rows=slice(None)):
    """Its stamps are as they were, so only the prices show it."""
    early = frame.copy()
    early.loc[rows, PRICES] = frame[PRICES].shift(-1).ffill().loc[rows]
    return early


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (
            OTHER.assign(time=OTHER["time"] - pd.Timedelta(weeks=52)),
            {},
            "history of the same dates",
        ),
        (OTHER[-600:], {}, "shares 600 H1 bars with GBPUSD"),
        (longer(OTHER, "D"), {}, "--with .*GBPUSD.csv.*holds D1 bars"),
        (OTHER.drop(range(1200, 1560)), {}, "no bars between 2023-03-10 and 2023-04-03"),
        (OTHER, {"name": "EURUSDm.csv"}, "has already"),
        (None, {"with_symbols": ["GBPUSD"]}, "also read GBPUSD"),
        (an_hour_early(OTHER), {}, "GBPUSD foretells EURUSD's move 1 h later"),
        (an_hour_early(OTHER, slice(1200, 1439)), {}, "2 weeks, from 2023-03-13 to 2023-03-20"),
    ],
    ids=["dates", "short", "days", "hole", "twice", "missing", "early", "early weeks"],
)
def test_unfit_bars_are_refused(experiment, other, options, message):
    with pytest.raises(UserError, match=message):
        experiment(other, **options)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"--with .*DXY\.csv"):
        experiment_of(save(TRADED, tmp_path), DEFAULTS, others=[tmp_path / "DXY.csv"])


def test_days_that_close_after_the_traded_ones_are_refused(experiment):
    traded = market(100)
    other = related(traded)
    on_utc = longer(other.assign(time=in_zone(other["time"], "UTC")), "D")
    with pytest.raises(UserError, match="close at other hours"):
        experiment(on_utc, traded, timeframe="D1")
    as_days, as_hours = (
        experiment(bars, traded, timeframe="D1") for bars in (longer(other, "D"), other)
    )
    np.testing.assert_array_equal(last_rows(as_days), last_rows(as_hours))


def test_a_clock_that_the_bars_cannot_show_is_asked_for(experiment):
    coin = related(market(WEEKS, weekends=True), seed=3)[::-1].rename(
        columns={"open": "close", "close": "open"}
    )
    coin = coin.assign(time=coin["time"].to_numpy()[::-1])
    with pytest.raises(UserError, match="with_clocks"):
        experiment(coin, name="TOKEN.csv")
    for named in ({"with_clocks": {"TOKEN": "UTC"}}, {"clock": "NY+7"}):
        found = experiment(coin, name="TOKEN.csv", **named).markets[0]
        assert found.inputs.weekend_symbols == ("TOKEN",)
        assert found.other_bars["TOKEN", "H1"].hour[0] == (0 if "clock" in named else 2)


def test_histories_need_no_files(tmp_path):
    traded = load_history(save(TRADED, tmp_path))
    bars = replace(traded.bars, **{price: OTHER[price].to_numpy() for price in PRICES})
    others = [History(symbol="GBPUSD", bars=bars)]
    assert experiment_of(traded, others=others).markets[0].inputs.others == ("GBPUSD",)
