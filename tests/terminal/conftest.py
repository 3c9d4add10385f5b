import os
import pickle
import shutil
import sys
from pathlib import Path

import pytest

from sacmt5.cli.main import main
from sacmt5.market.simulated import simulate_bars
from sacmt5.terminal import link, locate, processes, rates, tester
from tests.terminal.stand_in.install import Install, write_wine
from tests.terminal.stand_in.package import Package, rates_of, seconds


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    """No test finds, starts or closes a terminal that isn't its own."""
    for name in ("APPDATA", "PROGRAMFILES", "WINEPREFIX", "SACMT5_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    everyones = processes.open_terminals

    def own_terminals():
        return {it: folder for it, folder in everyones().items() if tmp_path in folder.parents}

    for module in (processes, locate):
        monkeypatch.setattr(module, "open_terminals", own_terminals)
    monkeypatch.setitem(sys.modules, "MetaTrader5", None)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    for module, name, wait_seconds in (
        (rates, "PAUSE_SECONDS", 0),
        (rates, "STEADY_SECONDS", 0),
        (rates, "PATIENCE_SECONDS", 0),
        (link, "POLL_SECONDS", 0),
        (link, "CONNECTING_SECONDS", 0.05),
        (tester, "POLL_SECONDS", 0.1),
    ):
        monkeypatch.setattr(module, name, wait_seconds)


@pytest.fixture
def new_install(tmp_path, monkeypatch):
    if sys.platform == "win32":
        pytest.skip("the stand-in programs are scripts, which Windows won't start as .exe files")
    write_wine(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    made = []

    def make(*arguments, prefix=".mt5", **options):
        made.append(Install(tmp_path / prefix, *arguments, **options))
        return made[-1]

    yield make
    for install in made:
        install.close()


@pytest.fixture
def install(new_install):
    return new_install()


@pytest.fixture
def run_folder(trained_run, tmp_path):
    return shutil.copytree(trained_run.folder, tmp_path / "my run é")


@pytest.fixture
def let_trade(tmp_path):
    """Have an install's tester run the EA over these bars, on these terms of `run_expert`.

    `basket` lists further (rates, contract, costs), and `converters` each symbol's way to its rate.
    """

    def arrange(install, rates, **terms):
        (tmp_path / "market").write_bytes(pickle.dumps((rates, terms)))
        install.behave(market=str(tmp_path / "market"))

    return arrange


@pytest.fixture
def sacmt5(monkeypatch, capsys):
    """The command, in this process: its exit code, and all that it printed."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["sacmt5", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, "".join(capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def two_years():
    """From Monday 2015-01-05 to Friday 2016-12-30."""
    return simulate_bars(years=2)


@pytest.fixture
def package(two_years, monkeypatch):
    stand_in = Package(rates_of(two_years.bars), now=seconds("2016-12-14T10:20"))
    monkeypatch.setitem(sys.modules, "MetaTrader5", stand_in)
    return stand_in
