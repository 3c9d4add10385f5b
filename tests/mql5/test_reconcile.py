"""`reconcile` on journals that the exported EA wrote, with each cause made to happen."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.export.expert import expert_path
from sacmt5.history.clock import parse_clock
from sacmt5.history.load import load_history
from sacmt5.market.market import open_market
from sacmt5.steps.reconcile import find_journals, reconcile
from sacmt5.steps.run_folder import TREE
from tests.mql5.double.broker import REJECTED, Broker
from tests.mql5.double.quotes import PRICES
from tests.mql5.double.terminal import Event, Terminal
from tests.mql5.tester import build, run_expert, server_bars

BARS = 120


class Bench:
    def __init__(self, run, file, folders):
        self.run, self.folders, summary = run, folders, run.summary
        terms = {name: getattr(summary, name) for name in ("clock", "contract", "costs", "rules")}
        self.bars = server_bars(open_market(load_history(file).bars, **terms))
        self.first = len(self.bars) - summary.tested.bars
        self.built = build(run.folder / TREE, expert_path(summary.name))

    def journal(self, bars=None, *, skip=0, count=BARS, folder=None, **options):
        bars = self.bars if bars is None else bars
        start, end = bars["time"][[self.first + skip, self.first + skip + count]]
        options = {"contract": self.run.summary.contract, "costs": self.run.summary.costs} | options
        folder = folder or self.folders.mktemp("tester") / "Common"
        options |= {"start": start, "end": end, "common_files": folder}
        return run_expert(self.built, bars, **options).journal

    def reconcile(self, *bars, **options):
        return reconcile(self.run.folder, self.journal(*bars, **options))


@pytest.fixture(scope="module")
def bench(trained_run, trained_bars_file, tmp_path_factory):
    return Bench(trained_run, trained_bars_file, tmp_path_factory)


@pytest.fixture(scope="module")
def journal(bench):
    return bench.journal(count=12)


def test_a_faithful_pass_agrees_on_every_bar_and_pays_what_was_assumed(bench):
    found = bench.reconcile()
    assert (found.bars, found.tested_bars, found.agreement) == (BARS, BARS, 1)
    assert found.first_disagreement is None
    assert found.notes == ()
    assert found.costs_paid["spread"] == pytest.approx(found.costs_assumed["spread"])
    assert found.costs_paid["spread"] > 1
    assert found.costs_paid["slippage"] == pytest.approx(0, abs=1e-6)


def test_it_replays_alone_on_dates_after_the_runs(bench):
    later = bench.bars.assign(time=bench.bars["time"] + pd.Timedelta(weeks=500))
    found = bench.reconcile(later)
    assert (found.agreement, found.tested_bars) == (1, 0)


@pytest.mark.parametrize(
    "inputs",
    [
        {"Sample": True},
        {"Shadow": True, "StopLossPercent": 0.05},
        {"MaxLots": 0.37, "FlatOverWeekend": True},
        {"StopLossPercent": 0.05, "StopPauseHours": 3},
    ],
    ids=str,
)
def test_it_replays_with_the_eas_own_inputs(bench, inputs):
    found = bench.reconcile(inputs=inputs)
    assert (found.agreement, found.tested_bars) == (1, 0)


def test_a_pass_that_starts_inside_the_test_is_not_blamed_for_starting_flat(bench):
    found = bench.reconcile(skip=200)
    assert found.agreement == 1
    assert found.tested_bars > 0


def test_dearer_trading_shows_beside_what_was_assumed(bench):
    costs = bench.run.summary.costs.model_copy(update={"commission_per_lot_per_side": 3.5})
    found = bench.reconcile(costs=costs)
    deals = pd.read_csv(found.journal).query("kind == 'deal'")
    assert found.costs_paid["commission"] == pytest.approx(3.5 * deals["lots"].abs().sum())
    assert found.costs_paid["swap"] == pytest.approx(-deals["swap"].sum())
    assert found.costs_assumed["commission"] == 0 < found.costs_paid["commission"]


def test_other_bars(bench):
    nudge = np.random.default_rng(0).normal(0, 5e-4, len(bench.bars)).round(5)
    found = bench.reconcile(bench.bars.assign(**{p: bench.bars[p] + nudge for p in PRICES}))
    assert list(found.causes) == ["other bars"]


def test_another_clock(bench):
    early = bench.bars.assign(time=bench.bars["time"] - pd.Timedelta(hours=1))
    found = bench.reconcile(early, count=600)
    assert list(found.causes) == ["another clock"]
    assert "suggest the clock" in found.notes[0]


def test_a_rejected_order(bench):
    found = bench.reconcile(prepare=lambda terminal: terminal.broker.script.extend([REJECTED] * 4))
    first_order = pd.read_csv(found.journal).query("kind == 'order'")["time"].iloc[0]
    assert list(found.causes) == ["a rejected order"]
    assert found.first_disagreement.time == pd.Timestamp(first_order)
    assert "code 10006" in found.first_disagreement.detail


def test_an_order_that_fills_later_in_its_bar_agrees(bench):
    found = bench.reconcile(prepare=lambda terminal: terminal.broker.script.append(REJECTED))
    assert found.agreement == 1


def test_a_clock_that_the_ea_was_given_is_replayed(bench):
    clock = parse_clock("EU+1")
    served = bench.bars.assign(time=clock.to_server(bench.bars["time"].to_numpy("datetime64[s]")))
    found = bench.reconcile(served, clock=clock, inputs={"ServerClock": 3, "ServerUtcHours": 1})
    assert (found.agreement, found.tested_bars) == (1, BARS)


@pytest.mark.parametrize(
    ("rejections", "events", "late_minutes", "minutes"),
    [(0, [0], 0, 20), (1, [20], 20, 20), (0, [0, 20, 40, 55], 0, None)],
)
def test_the_news_pause_shows_as_a_delay(bench, journal, rejections, events, late_minutes, minutes):
    first_order = pd.Timestamp(pd.read_csv(journal).query("kind == 'order'")["time"].iloc[0])

    def go_live(terminal):
        terminal.tester = False
        terminal.broker.script += [REJECTED] * rejections
        terminal.calendar = [Event(int(first_order.timestamp()) + 60 * it, "USD") for it in events]

    found = bench.reconcile(count=12, inputs={"NewsPauseMinutes": 4}, prepare=go_live)
    delay = found.news_delays[0]
    assert (delay.time, delay.minutes) == (
        first_order + pd.Timedelta(minutes=late_minutes),
        minutes,
    )
    assert list(found.causes) == ([] if minutes else ["a news pause"])
    assert any("by up to 20 minutes" in note for note in found.notes) == bool(minutes)


def test_a_limit(bench):
    found = bench.reconcile(inputs={"DailyLossPercent": 0.05})
    assert list(found.causes) == ["a limit"]
    assert "SAC_DAILY_LOSS_LIMIT" in found.journal.read_text("utf-8")


def test_another_answer(bench, journal, tmp_path):
    rows = pd.read_csv(journal, dtype=str)
    rows.loc[rows.index[rows["kind"] == "decision"][-1], "q2"] = "99"
    rows.to_csv(tmp_path / "changed.csv", index=False)
    assert reconcile(bench.run.folder, tmp_path / "changed.csv").causes == {"another answer": 1}


def test_an_account_keeps_one_journal_across_a_crash_that_cuts_a_line(bench, tmp_path):
    bars = bench.bars.assign(time=bench.bars["time"] + pd.Timedelta(weeks=500))
    broker = Broker(contract=bench.run.summary.contract)
    terminal = Terminal(broker, bars[:300], tmp_path / "Common")

    def play(rows):
        for bar in rows.itertuples():
            prices = (getattr(bar, name) for name in PRICES)
            terminal.play(int(bar.time.timestamp()), *prices, bar.spread_points)

    terminal.attach(bench.built, {"Deployment": 'a "b", ц'})
    play(bars[300:310])
    terminal.crash()
    [journal] = find_journals(tmp_path / "Common", bench.run.summary.name)
    journal.write_bytes(journal.read_bytes() + b'decision,2024.01.0,"')
    play(bars[310:313])
    terminal.attach(bench.built, {"Deployment": 'a "b", ц'})
    play(bars[313:320])
    terminal.crash()
    found = reconcile(bench.run.folder, journal)
    assert (found.bars, found.causes) == (20, {"no decision": 3})
    assert 'Deployment=a ""b"", ц' in journal.read_text("utf-8")


def test_each_tester_pass_has_its_own_journal_and_an_optimisation_none(bench, tmp_path):
    common = tmp_path / "Common"
    journals = [bench.journal(count=1, folder=common) for _ in range(2)]
    bench.journal(count=1, folder=common, prepare=lambda one: setattr(one, "optimizing", True))
    assert find_journals(common, bench.run.summary.name) == journals
    assert journals[0] != journals[1]


def test_the_command_prints_the_share_and_the_costs(bench, journal):
    arguments = ["reconcile", str(bench.run.folder), str(journal)]
    printed = CliRunner().invoke(app, arguments).output
    assert "12 of 12 bars agree (100%)" in printed
    assert "Assumed" in printed
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).output)["bars"] == 12


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "time,position\n", "not a journal"),
        (lambda text: text.replace("sha256=", "sha256=0"), "other models"),
        (lambda text: text.replace("\nbar,", "\nbar;", 1), "damaged at line [23][0-9]"),
        (lambda text: text[: text.index("\ndecision")], "no decisions"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(bench, journal, tmp_path, change, message):
    (tmp_path / "wrong.csv").write_text(change(journal.read_text("utf-8")), "utf-8")
    with pytest.raises(UserError, match=message):
        reconcile(bench.run.folder, tmp_path / "wrong.csv")


@given(
    st.one_of(st.integers(0, 27), st.integers(-40, -1)),
    st.integers(0, 23),
    st.sampled_from(
        ["", "0", "-1", "nan", "1e308", "x", '"', "\0", "9999.01.01 00:00:00", "MaxLots=0"]
    ),
)
def test_a_damaged_journal_gives_a_result_or_a_plain_error(bench, journal, line, column, text):
    lines = [each.split(",") for each in journal.read_text("utf-8").splitlines()]
    lines[line][column] = text
    damaged = journal.with_name("damaged.csv")
    damaged.write_text("\n".join(map(",".join, lines)), "utf-8")
    try:
        assert reconcile(bench.run.folder, damaged).bars >= 11
    except UserError as error:
        assert damaged.name in str(error)
