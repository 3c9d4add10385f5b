"""What the policy class gives the models, and what it checks before it trades."""

import numpy as np
import pytest
from scipy import stats

from sacmt5.history.clock import parse_clock
from sacmt5.inputs.spec import BAR_FIELDS, CLOSE, HOUR
from tests.mql5.double.terminal import H4, M15
from tests.mql5.scripted import EURUSD, SPEC, scripted_models

UTC = parse_clock("UTC")


def test_the_row_holds_closed_bars_oldest_first(desk):
    desk.start(MaxLots=0.5, StopLossPercent=0)
    for bid in (1.10, 1.11, 1.13, 1.2):
        desk.bar(0.1, bid=bid)
    seen = desk.rows[-1]
    window = seen[SPEC.places.feeds[0]].reshape(-1, BAR_FIELDS)
    np.testing.assert_array_equal(window[-3:, CLOSE], np.float32([1.10, 1.11, 1.13]))
    assert window[-3:, HOUR].tolist() == [10, 11, 12]
    # 13:00 on a Tuesday, in symbol 0 at a fixed size, with 5 of 50 steps held and no noise.
    assert seen[SPEC.places.now.start :].tolist() == [13, 1, 16, 15, 19_738, 0, 0, 5, 50, 0, 0, 0]


def test_all_three_models_run_once_a_bar_on_a_shorter_chart_too(desk):
    chart = desk.start(period=M15)
    before = chart.inferences
    desk.bar(1)
    desk.tick(after=900, count=3)
    assert chart.inferences - before == 3


@pytest.mark.parametrize("role", ["actor", "critic1", "critic2"])
def test_the_self_test_refuses_a_model_that_is_not_the_exported_one(desk, kind, role):
    [path] = desk.tree.rglob(f"*_{role}.onnx")
    path.write_bytes(scripted_models(seed=1).by_role()[role].content)
    assert not desk.start(kind).running
    assert "Self-test failed" in desk.log


@pytest.mark.parametrize(
    ("learned", "charted", "fits"),
    [
        ("EURUSD", "EURUSDm", True),
        ("EURUSD", "EURUSD.PRO", True),
        ("EURUSD", "EURUSDECN", True),
        ("EURUSDm", "EURUSD.r", True),
        ("eurusd", "EURUSD", True),
        ('Золото "1"\\', 'Золото "1"\\', True),
        ("EURUSD", "GBPUSD", False),
        ("US30", "US3000", False),
        ("BTC/USD", "BTC/EUR", False),
        ("EURUSD", "EURUSD.xyz", True),
        ("EURUSD", "EUR/USD", True),
        ("XAUUSD", "GOLD", True),
        ("GOLD.a", "XAUUSDm", True),
        ("XAUUSD", "GOLDmicro", True),
        ("US30.cash", "DJ30.r", True),
        ("US30", "Wall Street 30", True),
        ("NAS100", "#USTEC", True),
        ("XAUUSD", "GOLD.NYSE", False),
        ("XAUUSD", "GoldmanSachs", False),
        ("XAUUSD", "#GOLD", False),
        ("BTCUSD", "Bitcoin Cash", False),
        ("GOOG", "GOOGL", False),
        ("Volatility 10 Index", "Volatility 100 Index", False),
    ],
)
def test_it_trades_only_its_own_symbol(desk, learned, charted, fits):
    desk.install(contract=EURUSD.model_copy(update={"symbol": learned}))
    desk.connect(symbol=charted)
    assert desk.start().running == fits
    assert desk.bar(1) == (0.1 if fits else 0)
    assert (f"learned {learned}." in desk.log) != fits


def test_a_name_that_is_not_listed_can_be_given(desk, kind):
    desk.connect(symbol="FIBER")
    assert not desk.start(kind, BrokerSymbol="CABLE").running
    assert "set BrokerSymbol to FIBER" in desk.log
    desk.start(kind, BrokerSymbol="FIBER")
    assert desk.bar(1) == 0.1


def test_the_models_stay_off_the_graphics_card(desk, kind):
    assert desk.start(kind, old_card=True).running


def test_it_refuses_a_test_above_h1(desk):
    desk.connect(tester=True)
    assert not desk.start(period=H4).running


def test_it_waits_while_history_is_short_and_says_why(desk):
    desk.connect(history_bars=237)
    desk.start()
    assert [desk.bar(1), desk.bar(1)] == [0, 0]
    assert "239 closed H1 bars of the 240 needed" in desk.chart.panel
    assert desk.bar(1) == 0.1
    assert "Not trading" not in desk.chart.panel


def test_it_waits_while_history_is_loading(desk):
    desk.start()
    desk.terminal.synchronized = False
    assert desk.bar(1) == 0
    desk.terminal.synchronized = True
    assert desk.tick() == 0.1


def test_a_weekend_bar_is_neither_traded_nor_read(desk):
    desk.start()
    desk.bar(0, at="2024-01-19 23:00")
    assert desk.bar(1, at="2024-01-21 23:00", bid=1.2) == 0
    assert desk.bar(1, bid=1.1) == 0.1
    assert np.float32(1.2) not in desk.rows[-1]


def test_a_market_that_never_closes_skips_only_the_hour_that_repeats(desk):
    desk.install(clock=UTC, contract=EURUSD.model_copy(update={"trades_weekends": True}))
    desk.connect(at="2024-11-02 22:00", clock=UTC)
    desk.start()
    assert [desk.bar(1), desk.bar(-1), desk.bar(0.5)] == [0.1, 0.1, 0.05]
    assert [seen[SPEC.places.now.start] for seen in desk.rows] == [2, 3]


def test_a_live_server_on_another_clock_is_refused_until_it_is_named(desk):
    desk.connect(clock=UTC)
    desk.start()
    assert desk.bar(1) == 0
    assert "clock is -2 h from the one expected" in desk.chart.panel
    desk.restart(ServerClock=2)
    assert desk.bar(1) == 0.1
    assert desk.rows[-1][SPEC.places.now.start] == 13  # 11:00 UTC, in winter.


@pytest.mark.parametrize(
    ("day", "hour"),
    [("2024-03-08", 12), ("2024-03-11", 13), ("2024-11-01", 13), ("2024-11-04", 12)],
)
@pytest.mark.parametrize("server_clock", [0, 2], ids=["from the run", "from the input"])
def test_a_utc_server_follows_new_yorks_summer_time(desk, day, hour, server_clock):
    desk.install(clock=UTC)
    desk.connect(at=f"{day} 09:00", clock=UTC)
    desk.start(ServerClock=server_clock)
    desk.bar(1)
    assert desk.rows[-1][SPEC.places.now.start] == hour


@pytest.mark.parametrize(
    ("name", "server_clock", "utc_hours"),
    [("NY+7", 1, 9), ("EU+2", 3, 2), ("EU+0", 3, 0), ("NY", 4, -5), ("UTC+3", 5, 3)],
)
def test_every_kind_of_clock_gives_pythons_hours(desk, kind, name, server_clock, utc_hours):
    clock, built = parse_clock(name), desk.build(kind)
    days = ("2024-03-07", "2024-03-12", "2024-04-02", "2024-10-29", "2024-11-05")
    for day in days:
        desk.terminal.crash()
        desk.connect(at=f"{day} 09:00", clock=clock)
        desk.start(built=built, ServerClock=server_clock, ServerUtcHours=utc_hours)
        desk.bar(1)
    standard = clock.to_standard(np.array([f"{day}T10" for day in days], "datetime64[s]"))
    assert [seen[SPEC.places.now.start] for seen in desk.rows] == [
        time.hour for time in standard.tolist()
    ]


def test_a_server_on_europes_summer_time_is_not_left_holding_in_march(desk, kind):
    desk.connect(at="2024-03-08 20:00", clock=parse_clock("EU+2"))
    desk.start(kind)
    assert desk.bar(1) == 0.1
    held = [desk.bar(1, at=f"2024-03-11 {hour}:00") for hour in range(5, 10)]
    assert held == [0.1, 0.1, 0.1, 0, 0]
    [pushed] = desk.pushed
    assert "No decision" in pushed and "ServerClock" in pushed


@pytest.mark.parametrize("cause", ["history", "models"])
def test_any_three_bars_without_a_decision_close_it_until_the_next_decision(desk, kind, cause):
    desk.start(kind)
    desk.bar(1)
    for _ in range(2):
        desk.terminal.synchronized, target = (False, 1) if cause == "history" else (True, None)
        assert [desk.bar(target), desk.tick(count=5), desk.bar(target)] == [0.1] * 3
        desk.restart(kind)
        assert [desk.bar(target), desk.bar(target)] == [0.1, 0]
        desk.terminal.synchronized = True
        assert desk.bar(1) == 0.1
    assert len(desk.pushed) == 2


def test_a_weekends_bars_do_not_count_as_undecided(desk, kind):
    desk.start(kind)
    desk.bar(1, at="2024-01-19 23:00")
    assert [desk.bar(1) for _ in range(6)] == [0.1] * 6


def test_in_the_tester_the_weekends_give_away_another_clock(desk):
    desk.install(clock=UTC)
    desk.connect(tester=True)
    desk.start()
    assert desk.bar(1) == 0
    assert "another clock" in desk.log


def noise(desk, bars, **inputs):
    desk.terminal.crash()
    desk.connect()
    desk.start(Sample=True, **inputs)
    desk.rows.clear()
    while len(desk.rows) < bars:
        desk.bar(0)
    return np.array(desk.rows)[:, SPEC.places.noise]


def test_sampling_draws_independent_gaussian_noise_that_the_seed_fixes(desk):
    draws = noise(desk, 400, Seed=7)
    assert stats.kstest(draws.ravel(), "norm").pvalue > 0.01
    correlations = np.corrcoef(np.c_[draws[1:], draws[:-1]].T) - np.eye(6)
    assert abs(correlations).max() < 0.2  # Four standard errors.
    np.testing.assert_array_equal(noise(desk, 5, Seed=7), draws[:5])
    assert not np.isin(noise(desk, 5, Seed=8), draws).any()
