import json
from datetime import date, timedelta

import pandas as pd
import pytest

from sacmt5.errors import UserError
from sacmt5.export.expert import expert_inputs
from sacmt5.history.clock import parse_clock
from sacmt5.history.load import load_history
from sacmt5.market.rules import Rules
from sacmt5.runs.expert import deployment_of
from sacmt5.steps.forward_test import Options, forward_test
from sacmt5.steps.forward_test.figures import unseen_days
from sacmt5.steps.forward_test.request import request_for
from tests.terminal.stand_in.package import rates_of

DAY = timedelta(days=1)
DEALS = [
    ("2016.11.01 10:00:00", "buy", "in", 0.1, 1.1, -0.1, 0, 0),
    ("2016.11.01 15:00:00", "sell", "out", 0.1, 1.101, -0.1, 0, 10),
]


def edit_summary(run_folder, **changes):
    summary = json.loads((run_folder / "summary.json").read_bytes())
    for name, change in changes.items():
        owner = summary["symbols"][0] if name == "costs" else summary
        owner[name] = owner[name] | change if isinstance(change, dict) else change
    (run_folder / "summary.json").write_text(json.dumps(summary))


def test_compile_installs_and_builds_both_experts(sacmt5, install, run_folder, trained_run):
    mine = install.data / "MQL5" / "Experts" / "Mine.mq5"
    mine.write_text("mine")
    code, printed = sacmt5("compile", run_folder)
    name = trained_run.summary.name
    assert code == 0 and f"{name}.ex5" in printed
    assert {path.stem for path in install.data.rglob("*.ex5")} == {name, f"{name}_Wizard"}
    assert mine.read_text() == "mine"

    deployed = next(install.data.rglob("ThisRun.mqh"))
    deployed.write_text("// The user's own sizes.")
    code, printed = sacmt5("compile", run_folder)
    assert code == 1 and "--replace" in printed
    assert sacmt5("compile", run_folder, "--replace")[0] == 0
    assert deployed.with_name("ThisRun.mqh.1.bak").read_text() == "// The user's own sizes."


def test_a_failed_build_tests_nothing_though_an_old_binary_is_there(sacmt5, install, run_folder):
    assert sacmt5("compile", run_folder)[0] == 0
    install.behave(editor="errors")
    code, printed = sacmt5("forward-test", run_folder)
    assert code == 1 and "line 26: error: undeclared identifier" in printed
    assert "terminal64.exe" not in [launch[0] for launch in install.launches()]
    assert not list((run_folder / "forward").iterdir())


def test_an_open_terminal_is_refused_and_left_open(install, run_folder):
    install.open()
    with pytest.raises(UserError, match=r"is open.*portable"):
        forward_test(run_folder)
    assert install.is_open() and len(install.launches()) == 1


def test_without_a_journal_the_figures_still_stand(sacmt5, install, run_folder, trained_run):
    summary = trained_run.summary
    old_journal = install.common_files / "sacmt5" / summary.name / "tester_1.csv"
    old_journal.parent.mkdir(parents=True)
    old_journal.write_text("last week's")
    install.behave(deals=DEALS, ini_overrides={"Quality": "12% real ticks"})
    edit_summary(run_folder, costs={"commission_per_lot_per_side": 3.5})
    code, printed = sacmt5("forward-test", run_folder)
    assert code == 0 and "9.80" in printed and "(unseen dates)" in printed
    assert "could not be reconciled" in printed and "no new journal" in printed
    assert "0.20 USD of commission against 0.70" in printed and "12% real ticks" in printed
    assert "could not be reconciled" in (run_folder / "report.html").read_text("utf-8")

    kept = run_folder / "forward" / "target_1"
    ini = (kept / "tester.ini").read_text("utf-16").splitlines()
    assert f"FromDate={summary.folds[0].first_day:%Y.%m.%d}" in ini
    assert f"ToDate={summary.tested.last + DAY:%Y.%m.%d}" in ini
    names = [line.split("=")[0] for line in (kept / "inputs.set").read_text("utf-16").splitlines()]
    assert names == list(expert_inputs(deployment_of(summary)))


def test_a_run_that_was_shared_without_its_prices_can_still_be_tested(sacmt5, install, run_folder):
    for name in ("books.csv", "report.html", "report.json"):
        (run_folder / name).unlink()
    install.behave(deals=DEALS)
    code, printed = sacmt5("forward-test", run_folder)
    assert code == 0 and "9.80" in printed


def test_options_reach_the_tester_and_seen_dates_are_labelled(sacmt5, install, run_folder):
    edit_summary(run_folder, folds=[])  # As in format 1, whose models trade the days they learned.
    code, printed = sacmt5(
        *("forward-test", run_folder, "--terminal", install.folder, "--expert", "wizard"),
        *("--from", "2015-06-01", "--to", "2016-06-30", "--model", "open-prices"),
        *("--deposit", 500, "--leverage", 30, "--symbol", "EURUSD.m"),
    )
    assert code == 0 and "2015-06-01 to 2016-06-30 (overlaps training)" in printed
    ini = set((run_folder / "forward/wizard_1/tester.ini").read_text("utf-16").splitlines())
    assert {"ToDate=2016.07.01", "Model=2", "Deposit=500", "Leverage=1:30"} <= ini
    assert "Symbol=EURUSD.m" in ini and any(line.endswith("_Wizard.ex5") for line in ini)
    assert "Deposit=500.0" in (run_folder / "forward/wizard_1/inputs.set").read_text("utf-16")
    assert "sized for a deposit of 10,000, and this pass for 500" in printed


def test_the_brokers_names_and_lot_reach_the_expert(trained_run):
    by_risk = trained_run.summary
    fixed = by_risk.model_copy(update={"rules": Rules(max_lots=0.1)})
    options = Options(broker_symbol="FIBER", with_symbols="GER40=DAX.c", units_per_lot=1000)
    request = request_for(fixed, options, listed=["EURUSD"])
    names = ("BrokerSymbol", "WithSymbols", "UnitsPerLot", "MaxLots")
    assert [request.inputs[name] for name in names] == ["FIBER", "GER40=DAX.c", 1000, 10]
    assert request.symbol == "FIBER"
    assert request_for(fixed, Options(), ["EURUSD.a", "EURUSD.b"]).symbol == "EURUSD"
    for wrong in (options, Options(broker_symbol="GBPUSD=CABLE"), Options(broker_symbol="A,B")):
        with pytest.raises(UserError, match=r"^--(units-per-lot|broker-symbol) "):
            request_for(by_risk, wrong, listed=[])


def test_the_unseen_days_are_the_servers(trained_run):
    def period(original, **times):
        return original.model_copy(update={key: pd.Timestamp(it) for key, it in times.items()})

    summary = trained_run.summary.with_terms(clock=parse_clock("UTC"))
    summary = summary.model_copy(
        update={
            "folds": (),
            "learned": period(summary.learned, last="2016-01-13 01:00"),
            "tested": period(summary.tested, first="2016-01-13 02:00", last="2016-12-14 01:00"),
        }
    )
    # In winter, 01:00 on the standard clock is 23:00 UTC on the day before.
    assert unseen_days(summary) == (date(2016, 1, 13), date(2016, 12, 13))


def test_a_refit_of_format_1_is_tested_only_after_them(install, run_folder):
    edit_summary(run_folder, folds=[], learned={"last": "2016-12-30T23:00:00"})
    assert forward_test(run_folder).report.from_date == date(2016, 12, 31)
    edit_summary(run_folder, learned={"last": f"{date.today()}T09:00:00"})
    with pytest.raises(UserError, match="no days"):
        forward_test(run_folder)


def test_a_tester_with_lower_costs_is_flagged(
    install, run_folder, trained_run, trained_bars_file, let_trade
):
    rates = rates_of(load_history(trained_bars_file).bars)
    rates["spread"] = 1
    let_trade(install, rates, contract=trained_run.summary.contract)
    tested = forward_test(run_folder, options=Options(to_date=date(2016, 5, 31)))
    assert tested.report.total_deals > 20
    [doubt] = tested.doubts
    assert "costs were lower than those assumed" in doubt
    _, testers_profit, pythons_profit = tested.figures.rows[0]
    assert testers_profit > pythons_profit
