"""Both EAs against Python on every timeframe, on servers with and without Sunday bars."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.expert import expert_path, write_tree
from sacmt5.history.clock import parse_clock
from sacmt5.history.timeframes import D1, H4, TIMEFRAMES
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.spec import BAR_FIELDS, EPOCH, NO_BAR, WEEKDAY, InputSpec
from sacmt5.market.costs import SWAP_POINTS
from sacmt5.market.market import open_market
from sacmt5.market.rules import Rules
from sacmt5.steps.reconcile.journal import read_journal
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.watch.books import account_books
from tests.history.files import in_zone, loaded, market
from tests.mql5.double.broker import REJECTED
from tests.mql5.parity import assert_same_trading, python_books, reversals, served
from tests.mql5.scripted import COSTS, EURUSD, deployment, scripted_models
from tests.mql5.tester import build, run_expert
from tests.watch.made_up import FORMAT1

ZONES = {"NY+7": ("America/New_York", 7), "UTC": ("UTC", 0), "NY": ("America/New_York", 0)}
RULES = Rules(
    max_lots=0.1,
    stop_loss_percent=0.2,
    stop_pause_hours=6,
    daily_loss_percent=0,
    max_drawdown_percent=0,
)
BY_RISK = RULES.model_copy(update={"max_lots": None, "risk_percent": 15.0})
NO_SWAP = COSTS.model_copy(update=dict.fromkeys(SWAP_POINTS, 0))
CASES = {
    "M5": ("5min", 2),
    "M15": ("15min", 3),
    "M30": ("30min", 4),
    "H4": ("h", 22),
    "D1": ("h", 16),
}


def compare(
    folder,
    name,
    frame,
    clock,
    kind="target",
    start=None,
    first_day=None,
    known_from=None,
    rebuilt_from=EPOCH,
):
    """`known_from` is where the terminal's history starts, and Python's starts at `first_day`.

    On UTC the size is by risk, and on the other clocks it is fixed.
    """
    rules = BY_RISK if clock == "UTC" else RULES
    first_day = first_day or frame["time"].min().date() + timedelta(1)
    own = frame[frame["time"] >= str(first_day - timedelta(1))]
    history = loaded(own, folder, timeframe=name, clock=clock)
    spec = InputSpec.of(TIMEFRAMES[name], first_day, rebuilt_from)
    # An H4 bar on UTC holds the rollover, and doesn't say whether its stop came before the swap.
    costs = NO_SWAP if (name, clock, kind) == ("H4", "UTC", "target") else COSTS
    terms = {"clock": history.clock, "contract": EURUSD, "costs": costs}
    traded = open_market(
        history.bars,
        days=feed_days(spec, history.bars, history.days),
        inputs=spec,
        rules=rules,
        **terms,
    )
    first_date = np.datetime64(start) if start else traded.dates[traded.first_bar] + 86_400
    first_bar = int(np.searchsorted(traded.dates, first_date))

    run, models = (
        deployment(clock=history.clock, inputs=spec, rules=rules),
        scripted_models(0, spec),
    )
    write_tree(folder / "MQL5", run, models)
    rows, timeframe = served(frame[frame["time"] >= (known_from or "1970")], traded)
    result = run_expert(
        build(folder / "MQL5", expert_path(run.name, kind)),
        rows,
        start=pd.Timestamp(history.clock.to_server(traded.bars.time)[first_bar]),
        common_files=folder / "Common",
        timeframe=timeframe,
        inputs={"Deposit": rules.deposit},
        **terms,
    )
    books = python_books(kind, models.actor, traded, first_bar)
    assert_same_trading(result, books, traded)
    assert reversals(books) >= 5
    if kind == "target":
        assert_watch_finds_the_profit(result.journal, traded)
    return books


def assert_watch_finds_the_profit(journal, traded):
    """Up to the last decision, where the terminal's equity marks a position at the bid or ask."""
    terms = {name: getattr(traded, name) for name in ("clock", "contract", "costs", "inputs")}
    summary = open_run(FORMAT1 / "run").summary.with_terms(**terms, tested_steps=10)
    summary = summary.model_copy(update={"rules": traded.rules})
    books = account_books(read_journal(journal), summary)
    last = pd.read_csv(journal).query("kind == 'decision'").iloc[-1]
    spread_money = (abs(last["holding"]) / 100 + abs(last["lots"])) * last["spread"] / 2
    unpaid = spread_money + abs(last["lots"]) * traded.costs.commission_per_lot_per_side
    assert 10_000 + books["own_net"][:-1].sum() - unpaid == pytest.approx(last["equity"], abs=0.01)


def on_server(clock, step, weeks, start="2023-02-27"):
    frame = market(weeks, step=step, start=start)
    frame = frame.assign(time=in_zone(frame["time"], *ZONES[clock]))
    # Whole H4 bars go missing. A gap inside one would fill a stop at a price that it doesn't show.
    piece, _ = pd.factorize(frame["time"].dt.floor("4h" if step == "h" else step))
    return frame[(np.random.default_rng(0).random(len(frame)) > 0.01)[piece]]


@pytest.mark.parametrize("clock", ["NY+7", "UTC"])
@pytest.mark.parametrize("name", CASES)
def test_the_target_ea_makes_pythons_profit(name, clock, tmp_path):
    books = compare(tmp_path, name, on_server(clock, *CASES[name]), clock)
    assert books["stopped"].any()


@pytest.mark.parametrize("name", ["M15", "H4", "D1"])
def test_so_does_the_wizard_ea(name, tmp_path):
    compare(tmp_path, name, on_server("UTC", *CASES[name]), "UTC", "wizard")


@pytest.mark.parametrize("clock", ZONES)
def test_a_daily_policy_trades_once_a_day_and_never_in_the_rollover(clock, tmp_path):
    books = compare(tmp_path, "D1", on_server(clock, "h", 12), clock, "wizard")
    orders = books.index[books["orders"] > 0][:-1]
    assert len(set(orders.date)) == len(orders) > 10
    assert not orders.hour.isin([0, 1]).any()


@pytest.mark.parametrize("rebuilt_from", [None, date(2023, 4, 5)])
def test_days_may_be_the_servers_own_or_only_the_earlier_ones(rebuilt_from, tmp_path):
    frame = on_server("UTC", "h", 16)
    compare(tmp_path, "D1", frame, "UTC", start="2023-04-06", rebuilt_from=rebuilt_from)


def test_a_tester_with_only_a_year_of_history_sees_what_python_saw(tmp_path):
    frame = on_server("UTC", "h", 90, start="2022-06-06")
    compare(tmp_path, "D1", frame, "UTC", start="2024-01-02", known_from="2023-01-01")


def test_a_terminal_with_more_history_than_the_run_sees_what_python_saw(tmp_path):
    compare(tmp_path, "H1", on_server("NY+7", "h", 20), "NY+7", first_day=date(2023, 6, 1))


def test_a_short_history_is_filled_out_and_marked(desk):
    desk.start()
    desk.bar(0.5)
    days = desk.rows[-1][desk.run.inputs.places.feeds[1]].reshape(-1, BAR_FIELDS)
    assert days[-18:, WEEKDAY].tolist() == [NO_BAR, 4, *[0, 1, 2, 3, 4] * 3, 0]


def test_a_daily_ea_that_was_off_at_its_hour_decides_once_it_is_back(desk):
    desk.connect(history_bars=600)
    desk.run = desk.install(inputs=InputSpec.of(D1))
    desk.start()
    assert [desk.bar(1), desk.bar(-1)] == [0.1, 0.1]
    desk.restart()
    assert desk.bar(-1) == 0.1
    assert [desk.bar(-1, at="2024-01-17 01:00"), desk.bar(-1)] == [0.1, -0.1]


def test_an_h4_ea_does_not_trade_bars_that_start_at_other_hours(desk):
    desk.connect(history_bars=1200)
    desk.run = desk.install(inputs=InputSpec.of(H4), clock=parse_clock("UTC"))
    desk.start(ServerClock=1)
    assert desk.bar(1, at="2024-01-16 12:00") == 0
    assert "H4 bars start at other hours" in desk.log


def test_a_series_that_the_terminal_had_unloaded_is_not_taken_for_empty(desk):
    desk.start()
    desk.terminal.own.idle_periods.add(D1.mt5_code)
    assert desk.bar(1) == 0.1
    days = desk.rows[-1][desk.run.inputs.places.feeds[1]].reshape(-1, BAR_FIELDS)
    assert (days[:, WEEKDAY] > NO_BAR).sum() == 17


def test_a_daily_target_outlasts_an_hour_of_rejections(desk):
    desk.connect(history_bars=600)
    desk.run = desk.install(inputs=InputSpec.of(D1))
    desk.start()
    desk.broker.script += [REJECTED] * 5
    assert [desk.bar(1), desk.tick(after=10, count=100), desk.bar(-1)] == [0, 0, 0.1]


def test_a_daily_target_that_a_rule_refused_is_dropped_as_in_python(desk):
    desk.connect(history_bars=600)
    desk.run = desk.install(inputs=InputSpec.of(D1))
    desk.start(MaxSpreadBp=2)
    assert [desk.bar(1, spread=100), desk.bar(1)] == [0, 0]


def test_on_h4_a_rally_inside_a_bar_is_no_new_peak(desk):
    desk.connect(history_bars=1200)
    desk.run = desk.install(inputs=InputSpec.of(H4))
    desk.start(MaxDrawdownPercent=1, StopLossPercent=0, DailyLossPercent=0)
    assert desk.bar(1, at="2024-01-16 12:00") == 0.1
    assert [desk.bar(1, bid=1.12), desk.bar(1, bid=1.1), desk.bar(1, bid=1.089)] == [0.1, 0.1, 0]
