"""Faults planted in the MQL5, one at a time, to show that the checks can fail.

Each names the check that must catch it. That check passes on the source as it is shipped.
"""

from dataclasses import dataclass
from functools import partial

import pytest

from sacmt5.export.expert import expert_path
from tests.mql5 import test_basket as basket
from tests.mql5 import test_orders as orders
from tests.mql5 import test_other_symbols as others
from tests.mql5 import test_parity as parity
from tests.mql5 import test_policy as policy
from tests.mql5 import test_safety as safety
from tests.mql5 import test_signal as signal
from tests.mql5 import test_sizing as sizing
from tests.mql5.desk import Desk
from tests.mql5.double.broker import IOC, TIMEOUT
from tests.mql5.double.program import ProgramStopped
from tests.mql5.source import CompileError


@dataclass(frozen=True)
class Fault:
    file: str
    right: str
    wrong: str

    def plant(self, tree, name):
        is_expert = self.file in ("target", "wizard")
        path = expert_path(name, self.file) if is_expert else f"Include/sacmt5/{self.file}.mqh"
        source = (tree / path).read_text("ascii")
        if source.count(self.right) != 1:
            raise LookupError(f"{self.right!r} is not in {path} exactly once")
        (tree / path).write_text(source.replace(self.right, self.wrong), "ascii")


REFUSED = {
    "->": (Fault("SignalSAC", "m_symbol.Name(), tick", "m_symbol->Name(), tick"), "-> does not"),
    "reserved word": (Fault("Network", "ulong shape[2]", "ulong matrix[2]"), "reserved word"),
    "auto": (Fault("Limits", "const double rounding", "const auto rounding"), "this is C"),
    "array by value": (Fault("Network", "uchar &model[]", "uchar model[]"), "array is passed"),
    "struct by value": (Fault("Guard", "(const MqlTick &tick)", "(MqlTick tick)"), "object is"),
    "reference variable": (Fault("Row", "int next = 0;", "int &next = i;"), "reference var"),
    "member initialiser": (Fault("Lock", "int m_file;", "int m_file = -1;"), "initialised in"),
    "run-time size": (Fault("Feed", "MqlRates built[];", "MqlRates built[size];"), "size"),
    "MQL4": (Fault("Broker", "tick.ask : tick.bid", "Ask : Bid"), "this is MQL4"),
    "#if": (Fault("Lock", "#ifndef SACMT5_LOCK_MQH", "#if 1"), "directive"),
    "unmarked override": (
        Fault("SignalSAC", "Direction(void) override", "Direction(void)"),
        "overr",
    ),
    "narrowing": (Fault("Row", "= (float)value", "= value"), "precision"),
    "hidden global": (Fault("SignalSAC", "m_symbol.Name(), tick", "Symbol(), tick"), "too few"),
    "assigned input": (
        Fault("target", "options.policy.sizing.max_lots = MaxLots", "MaxLots = 1"),
        "assign",
    ),
    "wrong getter": (Fault("Book", "Double(POSITION_SL)", "Integer(POSITION_SL)"), "no matching"),
    "missing include": (Fault("Models", '"Network.mqh"', '"Networks.mqh"'), "can't open"),
}


@pytest.mark.parametrize(("fault", "message"), REFUSED.values(), ids=REFUSED)
def test_the_build_refuses(tmp_path, fault, message):
    with pytest.raises(CompileError, match=message):
        Desk(tmp_path, fault).build("wizard" if fault.file == "SignalSAC" else "target")


STOPPED = {
    "index out of range": (Fault("Series", "rates[copied - 1]", "rates[copied]"), "out of range"),
    "zero divide": (Fault("Terms", "MathMax(1, ToUnits(", "MathMin(0, ToUnits("), "zero divide"),
    "wrong format": (Fault("Panel", "age: %d days", "age: %s days"), "doesn't fit"),
    "leaked model": (Fault("Models", "m_critic2.Release();", ""), "left models"),
}


@pytest.mark.parametrize(("fault", "message"), STOPPED.values(), ids=STOPPED)
def test_the_platform_stops(tmp_path, fault, message):
    desk = Desk(tmp_path, fault)
    with pytest.raises(ProgramStopped, match=message):
        chart = desk.start()
        desk.bar(1)
        chart.remove()


same_trades = partial(parity.test_through_stops_and_daily_limits, hedging=True)
NOTICED = {
    "forming bar": (Fault("Series", "ArrayResize(rates, closed);", ""), same_trades),
    "reversed series": (
        Fault("Series", "AsSeries(rates, false)", "AsSeries(rates, true)"),
        same_trades,
    ),
    "wrong shape": (Fault("Network", "shape[0] = 1;", "shape[0] = 2;"), same_trades),
    "unsized output": (
        Fault("Network", "ArrayResize(output, m_output_size) != m_output_size", "false"),
        same_trades,
    ),
    "high for low": (
        Fault("Row", "SacPut(SacLow(bar)", "SacPut(SacHigh(bar)"),
        same_trades,
    ),
    "Sunday is 0": (Fault("Clock", "SAC_DAY_SECONDS + 3)", "SAC_DAY_SECONDS + 4)"), same_trades),
    "no ticket": (
        Fault("Broker", "request.position = ticket;", ""),
        orders.test_a_hedging_account_closes_its_oldest_position_first,
    ),
    "truncated target": (Fault("Policy", "(int)MathRound(", "(int)("), same_trades),
    "not told what it holds": (
        Fault("Leg", "Decide(broker.book.ToSteps(held),", "Decide(0,"),
        same_trades,
    ),
    "stop that moves": (
        Fault("Broker", "return book.stop_price > 0.0", "return false"),
        same_trades,
    ),
    "pause too long": (
        Fault("Guard", "standard_time < memory", "standard_time <= memory"),
        same_trades,
    ),
    "daily halt for good": (Fault("Limits", "memory.Set(SAC_DAILY_HALT, 0.0);", ""), same_trades),
    "unshifted clock": (
        Fault("Policy", ": clock.ToStandard(bar);", ": bar;"),
        partial(parity.test_through_every_rule_at_once_on_a_utc_server, seed=0),
    ),
    "weekend bars read": (
        Fault("Feed", "if(schedule.IsTraded(rates[i].time))", "if(true)"),
        parity.test_the_servers_weekend_bars_and_odd_highs_change_nothing,
    ),
    "self-test ignored": (
        Fault("Models", "tolerance = 0.001;", "tolerance = 1e9;"),
        partial(
            policy.test_the_self_test_refuses_a_model_that_is_not_the_exported_one,
            kind="target",
            role="critic2",
        ),
    ),
    "noise by integer division": (
        Fault("Row", "(double)second / uint_values", "(second / 4294967296)"),
        policy.test_sampling_draws_independent_gaussian_noise_that_the_seed_fixes,
    ),
    "lots floored": (
        Fault("Terms", " + 1e-9", ""),
        partial(orders.test_lots_round_down_to_the_step, max_lots=0.29, lots=0.29),
    ),
    "fixed filling mode": (
        Fault("Broker", "= Filling();", "= ORDER_FILLING_FOK;"),
        partial(
            orders.test_opens_and_closes_use_a_filling_mode_that_the_symbol_allows,
            kind="target",
            mask=IOC,
        ),
    ),
    "magic ignored": (
        Fault("Book", "PositionGetInteger(POSITION_MAGIC) == magic", "true"),
        orders.test_others_positions_on_a_hedging_account_are_left_alone,
    ),
    "timeout sent again": (
        Fault("Broker", "retcode == TRADE_RETCODE_TIMEOUT", "false"),
        partial(
            orders.test_an_order_that_fills_late_is_not_doubled,
            kind="target",
            retcode=TIMEOUT,
            hedging=True,
        ),
    ),
    "endless retries": (
        Fault("Broker", "ticket == 0 && m_failures >= SAC_QUICK_TRIES", "false"),
        orders.test_an_opening_is_tried_five_times_a_bar,
    ),
    "nothing flushed": (
        Fault("Memory", "GlobalVariablesFlush();", ""),
        partial(orders.test_a_crash_does_not_double_an_order_either, kind="target"),
    ),
    "spread blocks a close": (
        Fault("Leg", "MathMax(MathMin(held, 0), MathMin(target, MathMax(held, 0)))", "held"),
        safety.test_a_wide_spread_blocks_growth_but_no_reduction,
    ),
    "NaN accepted": (
        Fault("Network", "!MathIsValidNumber(output[i])", "false"),
        partial(safety.test_a_bad_answer_never_opens_or_adds, kind="target", answer=float("nan")),
    ),
    "real account allowed": (
        Fault("target", "AllowRealAccount = false;", "AllowRealAccount = true;"),
        partial(
            safety.test_a_real_account_is_refused_with_the_verdict_until_allowed, kind="target"
        ),
    ),
    "models loaded four times": (
        Fault("SignalSAC", "if(!m_is_loaded)\n         m_is_loaded =", "m_is_loaded ="),
        signal.test_repeated_validation_loads_each_model_once,
    ),
    "flat vote holds": (
        Fault("wizard", " || MoveTo(0.0, 0.0, 0.0)", ""),
        partial(
            signal.test_the_wizard_ea_trades_a_full_position_and_closes_when_the_policy_is_flat,
            hedging=False,
        ),
    ),
    "any symbol's position": (
        Fault("Book", " || PositionGetString(POSITION_SYMBOL) != symbol", ""),
        partial(
            orders.test_a_position_or_an_order_in_another_symbol_is_not_its_own,
            kind="target",
            hedging=True,
        ),
    ),
    "bid for ask": (
        Fault("Broker", "tick.ask : tick.bid", "tick.bid : tick.ask"),
        partial(orders.test_a_request_names_the_price_that_it_will_get, kind="target"),
    ),
    "yesterday's session": (
        Fault("Broker", "(SacWeekday(now) + 1) % 7", "SacWeekday(now)"),
        partial(
            orders.test_sessions_are_read_for_the_right_day_and_from_start_to_end, kind="target"
        ),
    ),
    "stop off the grid": (
        Fault("Stops", "MathRound(wanted / book.tick_size) * book.tick_size", "wanted"),
        partial(orders.test_a_stop_lies_on_the_grid_of_ticks, kind="target"),
    ),
    "another symbol's bar one late": (
        Fault("Feed", "while(list[end - 1].time > newest_place)", "while(--end < 0)"),
        partial(
            others.test_it_waits_a_moment_for_ticks_that_are_on_their_way,
            kind="target",
            proof="time",
        ),
    ),
    "ticks in flight": (
        Fault("Others", "SAC_IN_FLIGHT_SECONDS 2", "SAC_IN_FLIGHT_SECONDS 0"),
        partial(
            others.test_it_waits_a_moment_for_ticks_that_are_on_their_way,
            kind="target",
            proof="time",
        ),
    ),
    "no timer": (
        Fault("target", "g_trader.Poll(false);", ""),
        basket.test_a_symbol_trades_while_the_charts_is_shut,
    ),
    "stale quote traded": (
        Fault("Leg", "(has_changed && ", "(has_changed || "),
        basket.test_nothing_is_decided_or_opened_on_a_quote_that_has_stopped,
    ),
    "small account at full size": (
        Fault("Sizing", "fits ? run.sizing.deposit : equity", "fits ? run.sizing.deposit : 1e4"),
        partial(
            sizing.test_by_default_a_smaller_account_is_sized_for_its_own_equity, kind="target"
        ),
    ),
    "stock stop": (
        Fault("wizard", "StopLevelPips = 0.0;", "StopLevelPips = 50.0;"),
        signal.test_no_stock_rule_overrides_the_policy,
    ),
}


@pytest.mark.parametrize(("fault", "check"), NOTICED.values(), ids=NOTICED)
def test_a_test_notices(tmp_path, fault, check):
    with pytest.raises(AssertionError):
        check(Desk(tmp_path, fault))


@pytest.mark.parametrize("side", [1, -1])
def test_the_last_guard_holds_exposure_whatever_has_failed_before_it(tmp_path, kind, side):
    desk = Desk(tmp_path, Fault("Broker", ": wanted - book.units;", ": 6 * (wanted > 0 ? 1 : -1);"))
    desk.start(kind)
    assert [desk.bar(side), desk.bar(side)] == [side * 0.06] * 2
    assert "past its full size" in desk.log
