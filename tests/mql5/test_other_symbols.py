"""EAs that read further feeds: longer bars, and symbols that keep other hours."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.export.expert import expert_path
from sacmt5.history.timeframes import H1, TIMEFRAMES
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.others import aligned, other_feeds, with_others
from sacmt5.inputs.spec import BAR_FIELDS, CLOSE, InputSpec
from sacmt5.market.market import open_market
from sacmt5.runs.others import with_sources
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import TREE
from sacmt5.steps.settings import Settings
from tests.history.files import PRICES, in_zone, loaded, market, save
from tests.mql5.desk import seconds
from tests.mql5.double.chart import Chart
from tests.mql5.parity import assert_same_trading, python_books, reversals, served
from tests.mql5.scripted import EURUSD, deployment, scripted_models, write_run
from tests.mql5.test_timeframes import NO_SWAP, RULES, ZONES, on_server
from tests.mql5.tester import build, run_expert
from tests.mql5.wizard import assemble

START = "2023-02-27"
CASES = {
    "M15": ("15min", 2, {(None, "M30"): 9, ("INDEX", "H1"): 12, ("TOKEN", "H4"): 1}),
    "H1": ("h", 8, {(None, "H1"): 300, (None, "H4"): 40, ("INDEX", "H4"): 20}),
    "H4": ("h", 18, {("INDEX", "D1"): 45}),
    "D1": ("h", 14, {}),
}


def other_markets(step, weeks):
    """On the standard clock: an index with a session, holidays and stray bars, and a coin."""
    whole = market(weeks + 1, step=step, start="2023-02-20", weekends=True)
    rng = np.random.default_rng(1)
    backward = whole[::-1].rename(columns={"open": "close", "close": "open"})
    index, coin = (
        whole.assign(**{name: (backward[name].to_numpy() ** power).round(5) for name in PRICES})
        for power in (1.0, 0.7)
    )
    time = whole["time"].dt
    in_session = (time.day_of_week < 5) & time.hour.between(10, 22) & (time.day % 9 != 0)
    is_stray = (time.day_of_week == 6) & (time.hour == 23)
    index = index[(in_session & (rng.random(len(whole)) > 0.05)) | is_stray]
    odd = rng.random(len(index)) < 0.02
    return {"INDEX": index.assign(high=index["high"].mask(odd, index["low"])), "TOKEN": coin}


def on_clock(frame, clock):
    """The hour that summer time skips has no bar, and the one that it repeats has one."""
    new_york = (frame["time"] - pd.Timedelta(hours=7)).dt.tz_localize(
        "America/New_York", nonexistent="NaT", ambiguous="NaT"
    )
    frame = frame[new_york.notna()]
    return frame.assign(time=in_zone(frame["time"], *ZONES[clock]))


def compare(folder, name, clock, kind, monkeypatch, files_clock=None):
    """Besides the trades, every row that the EA built must be Python's, number for number."""
    step, weeks, needs = CASES[name]
    frame, others = on_server(clock, step, weeks, START), other_markets(step, weeks)
    files = [
        save(on_clock(bars, files_clock or clock), folder, f"{symbol}.csv")
        for symbol, bars in others.items()
    ]
    settings = Settings(with_clocks=dict.fromkeys(others, files_clock or clock))
    history = loaded(frame, folder, timeframe=name, clock=clock)
    history = aligned(with_sources(history, files, settings))
    spec = InputSpec.of(TIMEFRAMES[name], frame["time"].min().date() + timedelta(1))
    spec = with_others(spec, history).extended(needs=needs)
    terms = {"clock": history.clock, "contract": EURUSD, "costs": NO_SWAP}
    traded = open_market(
        history.bars,
        days=feed_days(spec, history.bars, history.days),
        other_bars=other_feeds(spec, history, history.bars)[0],
        inputs=spec,
        rules=RULES,
        **terms,
    )
    first_bar = int(np.searchsorted(traded.dates, traded.dates[traded.first_bar], "right"))
    run, models = (
        deployment(inputs=spec, rules=RULES, clock=history.clock),
        scripted_models(0, spec),
    )
    write_run(folder, run, models, NO_SWAP)

    seen = []
    monkeypatch.setattr(Chart, "infer", lambda _, model, row: seen.append(row[0]) or model(row))
    rows, timeframe = served(frame, traded)
    rng, opens = np.random.default_rng(0), history.clock.to_server(traded.bars.time)
    result = run_expert(
        build(folder / TREE, expert_path(run.name, kind)),
        rows,
        others={
            listed: on_clock(bars, clock).assign(
                first_tick_seconds=lambda it: rng.choice([0, 1, 400], len(it))
            )
            for listed, bars in zip(("INDEX.m", "TOKEN"), others.values(), strict=True)
        },
        start=pd.Timestamp(opens[first_bar]),
        end=pd.Timestamp(opens[-1]) + pd.Timedelta(seconds=traded.bars.timeframe.seconds),
        common_files=folder / "Common",
        timeframe=timeframe,
        **terms,
    )
    decisions = np.arange(first_bar, len(traded.bars))
    decisions = decisions[~traded.frozen[decisions]] if spec.is_daily else decisions
    actors_rows = np.array([row for row in seen if len(row) == spec.row_size][1:])
    feeds = slice(spec.places.held.start)
    np.testing.assert_array_equal(
        actors_rows[:, feeds], traded.rows.many(decisions, 0, 1)[:, feeds]
    )
    books = python_books(kind, models.actor, traded, first_bar)
    assert_same_trading(result, books, traded)
    assert reversals(books) >= 5
    return result


@pytest.mark.parametrize(
    ("name", "clock", "files_clock"),
    [
        ("M15", "NY+7", None),
        ("H1", "UTC", None),
        ("H1", "NY+7", "UTC"),
        ("H4", "UTC", None),
        ("D1", "UTC", None),
    ],
)
def test_the_target_ea_makes_pythons_profit_and_its_journal_reconciles(
    name, clock, files_clock, tmp_path, monkeypatch
):
    result = compare(tmp_path, name, clock, "target", monkeypatch, files_clock)
    found = reconcile(tmp_path, result.journal)
    assert found.agreement == 1
    rows = pd.read_csv(result.journal, usecols=["kind"])["kind"].value_counts()
    assert rows["bar"] < rows["decision"] + 300  # No window was written twice.


def test_so_does_the_wizard_ea(tmp_path, monkeypatch):
    compare(tmp_path, "H1", "UTC", "wizard", monkeypatch)


SPEC = InputSpec.of(H1).extended(["GBPUSD"])


def list_symbols(desk, *names, until="2024-01-16 08:00", symbol="EURUSD"):
    """Each is flat at a price of its own: 1.2, then 1.3. The last is returned."""
    desk.connect(symbol=symbol)
    desk.run = desk.install(inputs=SPEC)
    for place, name in enumerate(names):
        times = pd.date_range("2023-12-01", until, freq="h")
        flat = pd.DataFrame({"time": times} | dict.fromkeys(PRICES, 1.2 + place / 10))
        quotes = desk.terminal.list_symbol(name, flat)
    return quotes


def last_close(desk):
    return desk.rows[-1][SPEC.places.feeds[2]][CLOSE - BAR_FIELDS]


@pytest.mark.parametrize(
    ("chart", "listed", "inputs"),
    [
        ("EURUSD", ["GBPUSD.pro", "GBPUSD"], {}),
        ("EURUSD.pro", ["GBPUSD", "GBPUSD.pro"], {}),
        ("EURUSD", ["GBPJPY", "GBPUSDm"], {}),
        ("EURUSD", ["GBPUSD", "Cable"], {"WithSymbols": " Cable "}),
    ],
)
def test_it_finds_the_symbol_under_the_brokers_name_and_selects_it(
    desk, kind, chart, listed, inputs
):
    quotes = list_symbols(desk, *listed, symbol=chart)
    desk.start(kind, **inputs)
    assert quotes.selected
    assert desk.bar(1) == 0.1
    assert last_close(desk) == np.float32(1.3)


@pytest.mark.parametrize(
    ("listed", "given"),
    [(["GBPJPY"], ""), (["GBPUSD.a", "GBPUSD.b"], ""), (["GBPUSD"], "Cable"), (["GBPUSD"], "a,b")],
)
def test_it_does_not_start_on_a_guess(desk, kind, listed, given):
    list_symbols(desk, *listed)
    assert not desk.start(kind, WithSymbols=given).running
    assert "WithSymbols" in desk.log


def test_it_looks_for_the_symbol_only_after_the_login(desk, kind):
    list_symbols(desk, "GBPUSD")
    desk.terminal.knows_account = False
    assert desk.start(kind).running
    desk.terminal.knows_account = True
    assert desk.bar(1) == 0.1


def started(desk, kind="target"):
    """It has decided the bar of 09:00, and holds nothing."""
    quotes = list_symbols(desk, "GBPUSD")
    desk.start(kind)
    desk.tick(after=10, count=2)
    assert len(desk.rows) == 1
    return quotes


def test_it_waits_for_history_that_loads_late_and_names_it(desk, kind):
    quotes = started(desk, kind)
    quotes.synchronized = False
    assert [desk.bar(1), desk.tick(after=300)] == [0, 0]
    assert "load the GBPUSD H1 history" in desk.log
    quotes.synchronized = True
    assert desk.tick() == 0.1


def test_a_symbol_that_is_shut_or_was_hidden_delays_nothing(desk, kind):
    started(desk, kind).selected = False
    desk.tick(after=300, count=11)
    assert desk.bar(1) == 0.1


@pytest.mark.parametrize("proof", ["its next bar", "time"])
def test_it_waits_a_moment_for_ticks_that_are_on_their_way(desk, kind, proof):
    quotes = started(desk, kind)
    quotes.tick(seconds("2024-01-16 09:59:50"), 1.21)
    assert desk.bar(1) == 0
    quotes.tick(seconds("2024-01-16 09:59:59"), 1.22)
    if proof == "its next bar":
        quotes.tick(seconds("2024-01-16 10:00:00"), 1.23)
    assert desk.tick(after=1 if proof == "its next bar" else 2) == 0.1
    assert last_close(desk) == np.float32(1.22)


def test_an_ea_that_gets_only_each_bars_first_tick_never_waits(desk):
    quotes = list_symbols(desk, "GBPUSD")
    desk.start(built=assemble(desk.tree))
    for hour, target in (("09", 1), ("10", -1)):
        quotes.tick(seconds(f"2024-01-16 {hour}:59:50"), 1.21)
        assert desk.bar(target) == target / 10


def test_it_waits_a_while_for_a_bar_that_a_tick_promises(desk):
    quotes = started(desk)
    quotes.last_time = seconds("2024-01-16 09:30")
    assert [desk.bar(1), desk.tick(after=29), desk.tick()] == [0, 0, 0.1]


def test_a_symbol_that_has_expired_stops_the_decisions(desk, kind):
    list_symbols(desk, "GBPUSD", until="2024-01-02 10:00")
    desk.start(kind)
    assert [desk.bar(1), desk.bar(1)] == [0.1, 0.1]
    assert [desk.bar(1) for _ in range(4)][-1] == 0
    assert "no GBPUSD H1 bars since 2024.01.02" in desk.pushed[-1]


def test_a_bar_that_came_too_late_is_replayed_as_the_ea_saw_it(desk):
    quotes = list_symbols(desk, "GBPUSD")
    write_run(desk.folder, desk.run, scripted_models(0, SPEC))
    desk.terminal.attach(desk.build())
    desk.tick(after=10, count=2)
    desk.bar(0)
    quotes.tick(seconds("2024-01-16 09:00"), 1.2)
    quotes.tick(seconds("2024-01-16 09:30"), 1.21)
    desk.bar(0)
    desk.tick()
    [journal] = desk.terminal.common_files.rglob("*.csv")
    assert (found := reconcile(desk.folder, journal)).agreeing_bars == found.bars == 3

    lines = journal.read_text("utf-8").splitlines(keepends=True)
    journal.write_text("".join(line for line in lines if "GBPUSD D1" not in line), "utf-8")
    with pytest.raises(UserError, match="lacks the GBPUSD D1 bars"):
        reconcile(desk.folder, journal)
