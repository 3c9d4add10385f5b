"""run, doctor, and the thinner commands, as a user types them."""

import getpass
import json
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from sacmt5.history.clock import parse_clock
from sacmt5.history.contract import Contract
from sacmt5.history.load import symbol_of
from sacmt5.market.costs import Costs
from sacmt5.steps import pipeline
from sacmt5.steps.run_folder import open_run
from sacmt5.terminal.report import read_report
from tests.terminal.stand_in.package import rates_of, seconds
from tests.terminal.test_readers import PAGE


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def trainings(run_folder, monkeypatch):
    """Training hands back a stored run. The list holds the bars of each call."""
    calls = []

    def train(bars, out, settings, others, progress):
        calls.append((*bars, *others))
        return open_run(run_folder)

    monkeypatch.setattr(pipeline, "train", train)
    return calls


def test_run_goes_from_pull_to_a_reconciliation_with_no_differences(
    sacmt5, package, install, two_years, let_trade, tmp_path
):
    clock, package.now = parse_clock("UTC"), seconds("2016-12-14T00:20")
    package.install, package.symbols = install, ("EURUSD.m",)
    package.hourly = rates_of(two_years.bars, clock)
    package.hourly["spread"] = 12  # Above the floor, so that both sides charge the same.
    package.deals = [SimpleNamespace(symbol="EURUSD.m", type=0, volume=1, commission=-2.0, fee=0)]
    swaps = {"swap_long_points_per_night": -7, "swap_short_points_per_night": 2}
    let_trade(
        install,
        package.hourly[package.hourly["time"] <= package.now],
        contract=Contract(symbol="EURUSD.m", point=1e-5, units_per_lot=100_000),
        costs=Costs(commission_per_lot_per_side=2.0, **swaps),
        clock=clock,
    )
    (tmp_path / "trades.toml").write_text("test_share = 0.12\n[agent]\nshrink = false")

    out = tmp_path / "my run"
    settings = ("--preset", "quick", "--config", "trades.toml")
    code, printed = sacmt5("run", "EURUSD", "--out", out, *settings)
    assert code == 0, printed
    found = json.loads((out / "forward/target_1/reconciliation.json").read_bytes())
    assert found["agreeing_bars"] == found["bars"] > 1400
    assert found["tested_bars"] > found["bars"] - 24  # The server's first day starts earlier.
    report = read_report(out / "forward/target_1/tester.htm")
    assert report.symbol == "EURUSD.m" and report.total_deals > 100
    profits = re.search(r"Net profit, USD +(\S+) +(\S+)", printed).groups()
    testers, pythons = (float(profit.replace(",", "")) for profit in profits)
    # The tester starts flat at midnight, and has no slippage.
    assert testers == report.net_profit == pytest.approx(pythons, abs=5)
    assert "lower than those assumed" not in printed
    assert "Strategy Tester: target EA" in (out / "report.html").read_text("utf-8")

    name = open_run(out).summary.name
    built = {path.stem for path in install.data.rglob("*.ex5")}
    assert built == {name, f"{name}_Wizard"}
    assert report.expert == name
    assert not install.is_open()


@pytest.mark.parametrize(
    ("own_is_open", "second", "works"),
    [
        (False, None, True),
        (True, None, False),
        (True, "closed", True),
        (False, "closed", True),
        (True, "open", False),
        (False, "open", False),
    ],
)
def test_run_from_each_starting_state(
    sacmt5, package, new_install, trainings, own_is_open, second, works
):
    package.install = own = new_install()
    tester = new_install("Copy", portable=True) if second else own
    if own_is_open:
        own.open()
    if second == "open":
        tester.open()
    choice = ("--test-terminal", tester.folder) if second else ()
    code, printed = sacmt5("run", "EURUSD", *choice)
    assert (code, len(trainings)) == ((0, 1) if works else (1, 0)), printed
    assert any("/config:" in str(launch) for launch in tester.launches()) == works
    assert works or "--test-terminal" in printed
    assert own.is_open() == own_is_open
    assert not second or tester.is_open() == (second == "open")


def test_run_pulls_another_symbol_beside_its_own_or_takes_its_bars(
    sacmt5, package, install, trainings, trained_bars_file
):
    package.install, package.symbols = install, ("EURUSD.m", "GBPUSD.m")
    code, printed = sacmt5("run", "EURUSD", "--with", "GBPUSD", "--with", trained_bars_file)
    assert code == 0, printed
    [(own, pulled, file)] = trainings
    assert (pulled, file) == (own.with_name("GBPUSD"), trained_bars_file)
    assert symbol_of(pulled) == "GBPUSD.m"


def test_run_trains_a_basket_only_if_every_symbol_came(sacmt5, package, install, trainings):
    package.install, package.symbols = install, ("EURUSD.m", "GBPUSD.m")
    code, printed = sacmt5("run", "EURUSD", "NZDUSD", "GBPUSD", "--history", "fx")
    assert (code, trainings) == (1, []) and "NZDUSD: The broker has no symbol" in printed
    code, printed = sacmt5("run", "EURUSD", "GBPUSD", "--history", "fx", "--with", "GBPUSD")
    assert code == 0, printed
    assert trainings == [(Path("fx/EURUSD"), Path("fx/GBPUSD"), Path("fx/GBPUSD"))]


def test_without_a_terminal_run_stops_before_training(sacmt5, package, trainings, monkeypatch):
    for cause in ("No MetaTrader 5 terminal was found", "needs Windows"):
        code, printed = sacmt5("run", "EURUSD")
        assert (code, trainings) == (1, [])
        assert cause in printed and "Export Bars" in printed and "sacmt5 train" in printed
        monkeypatch.setitem(sys.modules, "MetaTrader5", None)


def test_a_failure_after_training_says_how_to_go_on(
    sacmt5, package, install, trainings, run_folder
):
    install.behave(tester="no account")
    code, printed = sacmt5("run", "EURUSD")
    assert code == 1 and f'sacmt5 forward-test "{run_folder}"' in printed


@pytest.mark.parametrize("source", ["environment", "prompt"])
def test_the_password_reaches_the_terminal_and_nothing_else(
    sacmt5, package, monkeypatch, tmp_path, source
):
    if source == "environment":
        monkeypatch.setenv("SACMT5_PASSWORD", "hunter2")
    else:
        monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
        monkeypatch.setattr(getpass, "getpass", lambda prompt: "hunter2")
    code, printed = sacmt5("pull", "EURUSD", "--login", 123, "--to", "2016-06-30")
    assert code == 0 and "2016-06-30 23:00" in printed and "hunter2" not in printed
    assert package.initialized_with[1] == {"login": 123, "password": "hunter2"}
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("history/*/*"))


def test_a_symbol_stays_text(sacmt5, package, tmp_path):
    package.symbols = ("../[bold]US 500$",)
    code, printed = sacmt5("pull", package.symbols[0])
    assert code == 0 and package.symbols[0] in printed
    assert len(list(tmp_path.glob("history/*/H1.csv"))) == 1


def test_read_report(sacmt5, tmp_path):
    (tmp_path / "a.htm").write_text(PAGE, encoding="utf-16")
    figures = json.loads(sacmt5("read-report", "a.htm", "--json")[1])
    names = ("symbol", "net_profit", "total_trades", "total_deals")
    assert [figures[name] for name in names] == ["EURUSD.m", 1080.8, 2, 3]
    assert "1,080.80 EUR" in sacmt5("read-report", "a.htm")[1]
    code, printed = sacmt5("read-report", "missing.htm")
    assert code == 1 and "missing.htm" in printed


@pytest.mark.parametrize(
    ("fault", "failed", "fix"),
    [
        ({}, [], "build 1"),
        ({"connected": False}, ["Connection"], "Login to Trade Account"),
        ({"symbols": ("GBPUSD",)}, ["Symbol"], "View > Symbols"),
        ({"maxbars": 5000}, ["History"], "Max bars in chart"),
        ("old build", ["Build"], "Help menu"),
        ("no editor", ["MetaEditor"], "installer"),
        ("two terminals", ["Terminal"], "--terminal"),
        ("no package", ["MetaTrader5"], "needs Windows"),
    ],
)
def test_doctor_names_each_fault_once_with_its_fix(
    sacmt5, package, install, new_install, monkeypatch, fault, failed, fix
):
    monkeypatch.setattr("sacmt5.steps.doctor.FEWEST_YEARS", 1.5)
    package.install = install
    monkeypatch.setattr("sacmt5.steps.doctor.OLDEST_BUILD", 2 if fault == "old build" else 1)
    if fault == "no editor":
        (install.folder / "MetaEditor64.exe").unlink()
    elif fault == "two terminals":
        new_install("Second")
    elif fault == "no package":
        monkeypatch.setitem(sys.modules, "MetaTrader5", None)
    elif fault != "old build":
        vars(package).update(fault)
    code, printed = sacmt5("doctor")
    assert re.findall(r"^FAILED +(\w+)", printed, re.MULTILINE) == failed
    assert code == len(failed) and fix in printed
    assert not install.is_open()
