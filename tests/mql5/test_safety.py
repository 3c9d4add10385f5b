"""The target EA's safety rules. One lot gains or loses a dollar a point."""

import math

import pytest

from tests.mql5.double.broker import BY_STOP, BY_STOP_OUT, DONE, REJECTED
from tests.mql5.double.terminal import H4, REAL


def test_a_real_account_is_refused_with_the_verdict_until_allowed(desk, kind):
    desk.terminal.trade_mode = REAL
    assert not desk.start(kind).running
    assert 'verdict is "no-edge"' in desk.log
    desk.start(kind, AllowRealAccount=True)
    assert desk.bar(1) == 0.1


def test_a_simulated_run_never_trades_a_real_account(desk, kind):
    desk.install(simulated=True)
    desk.terminal.trade_mode = REAL
    assert not desk.start(kind, AllowRealAccount=True).running
    assert "simulated market" in desk.log


def test_an_account_that_logs_in_after_the_start_is_checked_too(desk, kind):
    desk.terminal.login = 0
    assert desk.start(kind).running
    desk.terminal.login, desk.terminal.trade_mode = 42, REAL
    assert desk.bar(1) == 0
    assert "real account" in desk.log


def test_a_real_account_is_refused_before_each_opening(desk, kind):
    desk.start(kind)
    desk.bar(0.5)
    held, desk.terminal.trade_mode = desk.broker.lots, REAL
    assert desk.bar(1) == held
    assert desk.bar(-1) >= 0
    assert "real account" in desk.log


@pytest.mark.parametrize("login", [0, 42], ids=["first login", "saved login"])
def test_a_start_before_the_login_does_not_take_a_hedging_account_for_netting(desk, kind, login):
    desk.broker.hedging = True
    desk.terminal.knows_account, desk.terminal.login = False, login
    assert desk.start(kind).running
    desk.terminal.knows_account, desk.terminal.login = True, 42
    for target in (1, 0, -1, 1, 0):
        desk.bar(target)
        assert len(desk.broker.positions) == abs(target)
    desk.trade_by_hand(0.5)
    assert desk.bar(1) == 0.6
    assert not desk.start(kind).running


def test_a_saved_login_to_a_real_account_is_not_taken_for_a_demo(desk, kind):
    desk.terminal.knows_account, desk.terminal.trade_mode = False, REAL
    chart = desk.start(kind)
    desk.terminal.knows_account = True
    assert [desk.bar(1), chart.running] == [0, False]


def test_another_size_of_lot_is_refused_with_the_size_that_has_the_tested_risk(desk, kind):
    desk.broker.contract = desk.broker.contract.model_copy(update={"units_per_lot": 10_000})
    assert not desk.start(kind).running
    assert "set MaxLots to 1 and UnitsPerLot to 10000." in desk.log
    desk.start(kind, MaxLots=1, UnitsPerLot=10_000)
    assert desk.bar(1) == 1


def test_a_refusal_reaches_the_testers_log(desk, kind):
    desk.connect(tester=True)
    assert not desk.start(kind, MaxLots=0.001).running
    assert "MaxLots is below" in desk.log


def test_the_tester_runs_whatever_the_account(desk):
    desk.connect(tester=True)
    desk.terminal.trade_mode = REAL
    desk.start()
    assert desk.bar(1) == 0.1


def test_a_wide_spread_blocks_growth_but_no_reduction(desk):
    desk.start(MaxLots=1)  # 10 bp of 1.1 is 110 points.
    assert desk.bar(0.5, spread=110) == 0.5
    assert [desk.bar(target, spread=111) for target in (1, 0.2, -1)] == [0.5, 0.2, 0]
    assert "spread" in desk.chart.panel
    assert desk.tick(spread=20) == -1


def test_the_stop_is_set_at_the_opening_and_stays_as_the_size_changes(desk, hedging):
    desk.broker.hedging = hedging
    desk.start()
    desk.bar(0.5)
    desk.bar(1, bid=1.12)
    assert {held.sl for held in desk.broker.positions} == {1.067}  # 3% below 1.1.
    desk.bar(-1, bid=1.2)
    assert {held.sl for held in desk.broker.positions} == {1.236}


def test_a_stop_that_the_server_dropped_is_set_again(desk):
    desk.broker.keeps_order_stops = False
    desk.start()
    desk.bar(1)
    assert desk.broker.positions[0].sl == 1.067


def test_a_stop_that_cannot_be_set_is_tried_each_minute(desk):
    desk.broker.keeps_order_stops = False
    desk.broker.script += [DONE, REJECTED]
    desk.start()
    desk.bar(1)
    desk.tick(after=59)
    assert (desk.broker.positions[0].sl, "has no stop" in desk.log) == (0, True)
    desk.tick()
    assert desk.broker.positions[0].sl == 1.067


def test_it_touches_every_variable_again_since_the_terminal_deletes_idle_ones(desk):
    desk.start()
    desk.bar(1)
    kept = {name: value for name, value in desk.terminal.variables.items() if value}
    desk.terminal.variables.clear()
    desk.chart.remove()
    assert desk.terminal.variables == kept


def test_an_old_deposit_that_reaches_the_history_late_moves_no_limit(desk):
    desk.broker.transfer(50_000)
    desk.terminal.hidden_deals = len(desk.broker.deals)
    desk.start()
    desk.bar(0)
    desk.terminal.hidden_deals = 0
    assert desk.bar(1) == 0.1


def test_the_pause_after_a_stop_counts_from_its_bar_and_outlasts_a_restart(desk):
    desk.start(StopPauseHours=3)
    desk.bar(1)
    assert desk.tick(after=1800, bid=1.06) == 0
    desk.restart(StopPauseHours=3)
    assert [desk.bar(1), desk.bar(-1), desk.bar(1)] == [0, 0, 0.1]


def test_a_stop_that_was_hit_while_the_ea_was_off_pauses_it(desk):
    desk.start()
    desk.bar(1)
    desk.terminal.crash()
    desk.tick(after=1800, bid=1.06)
    desk.start()
    assert desk.bar(1, bid=1.1) == 0
    assert "stop was hit" in desk.chart.panel


@pytest.mark.parametrize("reason", [BY_STOP, BY_STOP_OUT])
def test_a_stop_whose_deal_has_no_magic_number_pauses_it(desk, reason):
    desk.start()
    desk.bar(1)
    desk.broker.close(desk.broker.positions[0], reason=reason, magic=0)
    assert desk.bar(1) == 0


def test_a_stop_pauses_it_even_before_the_deal_is_in_the_history(desk):
    desk.start()
    desk.bar(1)
    desk.terminal.hidden_deals = 1
    assert desk.bar(1, bid=1.06) == 0


def test_the_daily_loss_limit_closes_and_outlasts_a_restart(desk):
    desk.start(MaxLots=1)
    desk.bar(1)
    assert desk.tick(bid=1.09501) == 1
    assert desk.tick(bid=1.0949) == 0
    assert desk.broker.equity == pytest.approx(9490)
    desk.restart(MaxLots=1)
    assert desk.bar(1) == 0
    assert "daily loss limit" in desk.chart.panel
    [baseline] = (money for name, money in desk.terminal.variables.items() if "DAY_EQUITY" in name)
    assert baseline == 10_000
    assert desk.bar(1, at="2024-01-17 00:00") == 1


def test_a_loss_before_the_firms_reset_counts_toward_the_old_day(desk):
    desk.start(MaxLots=1, DayStartHour=1)
    desk.bar(1)
    desk.tick(bid=1.097)
    assert desk.bar(1, at="2024-01-17 00:00") == 1
    assert desk.tick(after=1800, bid=1.0949) == 0
    assert desk.bar(1) == 1


def test_a_restart_across_the_reset_does_not_take_a_lower_baseline(desk):
    desk.start(MaxLots=1, DayStartHour=1)
    desk.bar(1, at="2024-01-16 23:00")
    desk.restart(MaxLots=1, DayStartHour=1)
    assert desk.bar(1, at="2024-01-17 03:00", bid=1.097) == 1
    assert desk.tick(bid=1.0949) == 0  # 5.1% below 10,000, though only 2.2% below 9,700.


def test_a_gain_made_before_the_reset_while_the_ea_was_off_raises_the_baseline(desk):
    desk.start(MaxLots=1)
    desk.bar(1, at="2024-01-16 20:00")
    desk.terminal.crash()
    desk.bar(1, at="2024-01-17 00:00", bid=1.11)
    desk.start(MaxLots=1)
    assert desk.bar(1, at="2024-01-17 03:00", bid=1.105) == 1
    assert desk.tick(bid=1.1045) == 0  # 5% below the 11,000 with which the day began.


def test_the_drawdown_limit_counts_from_the_peak_and_halts_until_it_is_lifted(desk):
    inputs = {"MaxLots": 1, "DailyLossPercent": 0, "StopLossPercent": 0}
    desk.start(**inputs)
    desk.bar(1)
    desk.bar(1, bid=1.12)
    assert [desk.tick(bid=1.09601), desk.tick(bid=1.096)] == [1, 0]  # 20% below 12,000.
    desk.restart(**inputs)
    assert desk.bar(1, at="2024-01-18 10:00") == 0
    assert "set ResumeFrom to 2024.01.18 10:01." in desk.chart.panel
    desk.restart(**inputs, ResumeFrom="2024.01.18 11:30")
    assert [desk.bar(1), desk.bar(1)] == [0, 1]
    # The new peak is 9,600, and the same input doesn't lift the next halt.
    assert [desk.tick(bid=1.07681), desk.tick(bid=1.0768)] == [1, 0]
    desk.restart(**inputs, ResumeFrom="2024.01.18 11:30")
    assert desk.bar(1) == 0


def test_a_limit_closes_whatever_the_spread(desk):
    desk.start(MaxLots=1)
    desk.bar(1)
    assert desk.tick(bid=1.09, spread=500) == 0


def test_a_withdrawal_is_no_loss_and_a_deposit_hides_none(desk):
    desk.start(MaxLots=1)
    desk.bar(1)
    desk.broker.transfer(-5000)
    assert desk.tick() == 1
    desk.broker.transfer(5000)
    assert desk.tick(bid=1.0949) == 0


def test_it_can_be_flat_over_the_weekend(desk, kind):
    desk.start(kind, FlatOverWeekend=True)
    times = ("2024-01-19 21:00", "2024-01-19 22:00", "2024-01-19 23:00", "2024-01-22 02:00")
    assert [desk.bar(1, at=time) for time in times] == [0.1, 0, 0, 0.1]


def test_a_shadow_decides_and_logs_but_sends_nothing(desk):
    desk.terminal.trade_mode = REAL
    desk.start(Shadow=True)
    for target in (1, -0.5):
        desk.bar(target, spread=10)
    assert not desk.broker.requests
    decisions = desk.journal("decision")[["held", "holding"]]
    assert decisions.to_numpy().tolist() == [[0, 10], [10, -5]]


def test_a_shadow_runs_beside_the_deployment_and_leaves_it_alone(desk):
    desk.start()
    assert desk.start(Shadow=True, MaxLots=1).running
    assert desk.bar(1) == 0.1


@pytest.mark.parametrize("answer", [math.nan, math.inf, 7.0, None])
def test_a_bad_answer_never_opens_or_adds(desk, kind, answer):
    desk.start(kind)
    assert [desk.bar(answer), desk.tick(after=100)] == [0, 0]
    assert "no usable answer" in desk.log
    held = desk.bar(0.5)
    assert desk.bar(answer) == held > 0


def test_the_limits_still_act_while_the_models_fail(desk):
    desk.start(MaxLots=1)
    desk.bar(1)
    assert desk.bar(math.nan, bid=1.09) == 0


def test_a_deployment_runs_on_one_chart_only(desk, kind):
    first = desk.start(kind)
    assert not desk.start(kind).running
    assert "another chart" in desk.log
    assert desk.start(kind, Deployment="second").running
    first.remove()
    assert desk.start(kind).running


def test_a_retrained_model_takes_over_the_position_and_the_limits(desk):
    desk.broker.hedging = True
    desk.start(MaxLots=1)
    desk.bar(1)
    desk.tick(bid=1.097)
    desk.chart.remove()
    desk.start(run=desk.install(seed=1, name="EURUSD_4567cdef"), MaxLots=1)
    assert desk.bar(1) == 1
    assert len(desk.broker.requests) == 1
    assert desk.tick(bid=1.0949) == 0


def test_another_account_starts_with_no_memory_of_the_first(desk):
    desk.start(MaxLots=1)
    desk.bar(1)
    assert desk.tick(bid=1.09) == 0
    desk.terminal.server, desk.broker.deals = "Other-Demo", []
    desk.restart(MaxLots=1)
    assert desk.bar(1) == 1


def test_a_restart_or_a_new_chart_period_does_not_decide_a_bar_twice(desk):
    desk.start()
    desk.bar(1)
    desk.target = -1
    desk.chart.change_period(H4)
    assert desk.tick() == 0.1
    desk.restart()
    assert [desk.tick(), desk.bar(-1)] == [0.1, -0.1]


def test_a_decision_that_is_still_pending_outlasts_a_crash(desk):
    desk.start()
    assert desk.bar(1, spread=500) == 0
    desk.restart()
    desk.target = -1
    assert desk.tick() == 0.1
    assert len(desk.rows) == 1


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("StopLossPercent", (0, 99.9), (-0.1, 100)),
        ("DailyLossPercent", (0, 99.9), (-0.1, 100)),
        ("MaxDrawdownPercent", (0, 99.9), (-0.1, 100)),
        ("MaxLossPercent", (0, 99.9), (-0.1, 100)),
        ("StopPauseHours", (0,), (-1,)),
        ("MaxSpreadBp", (0,), (-0.1,)),
        ("StartingBalance", (0,), (-0.1,)),
        ("DayStartHour", (0, 23), (-1, 24)),
        ("NewsPauseMinutes", (0, 240), (-1, 241)),
        ("MaxLots", (0.01, 100_000), (0, 0.009, 1e7, 1e300)),
        ("RiskPercent", (0.1, 100), (0, 101)),
        ("MaxLeverage", (0.1, 1000), (0, 1001)),
        ("Deposit", (0, 1e14), (-1,)),
        ("ServerClock", (0, 5), (-1, 6)),
        ("ServerUtcHours", (-12, 14), (-13, 15)),
        ("ResumeFrom", ("", "2024.01.16 10:00"), ("now", "2024.01.16")),
    ],
)
def test_an_input_out_of_range_is_refused_by_name(desk, name, right, wrong):
    built = desk.build()
    assert all(desk.restart(built=built, **{name: value}).running for value in right)
    assert not any(desk.restart(built=built, **{name: value}).running for value in wrong)
    assert name in desk.log


def test_the_panel_shows_the_state_and_warns_beyond_the_tested_drawdown(desk):
    desk.start(MaxLots=1)
    desk.bar(0.5)
    decision = desk.journal("decision").iloc[0]
    assert desk.chart.panel.splitlines() == [
        "sacmt5 EURUSD_0123abcd, deployment main",
        "Verdict: no-edge",
        "Model age: 3302 days",
        f"EURUSD: target 0.5, held 0.5 of 1 lots, Q values {decision.q1:.4f} and {decision.q2:.4f}",
    ]
    desk.tick(bid=1.094)
    assert "drawdown is 3.0%, and the test's worst was 2.0%" in desk.chart.panel
