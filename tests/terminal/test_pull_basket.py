import json
from pathlib import Path

import numpy as np
import pytest

from sacmt5.history.load import load_history, symbol_of
from sacmt5.steps.pull import folders_of, pull_each

SINCE = ("--from", "2016-09-01")


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_symbols_trouble_is_reported_and_the_rest_are_saved(sacmt5, package):
    package.symbols = ("EURUSD.m", "AUDUSD.m", "GBPUSD.m")
    package.own_hourly = {"AUDUSD.m": package.hourly[:0]}
    code, printed = sacmt5("pull", "EURUSD", "NZDUSD", "AUDUSD", "GBPUSD", "--out", "fx", *SINCE)
    assert (code, package.connections) == (1, 1)
    assert "NZDUSD: The broker has no symbol" in printed and "\nAUDUSD: " in printed
    saved = {folder.name: symbol_of(folder) for folder in Path("fx").iterdir()}
    assert saved == {"EURUSD": "EURUSD.m", "GBPUSD": "GBPUSD.m"}


def test_a_baskets_folder_takes_one_more_symbol_and_is_inspected_as_one(sacmt5, package):
    package.symbols = ("EURUSD", "AUDUSD", "GBPUSD")
    code, printed = sacmt5("pull", "EURUSD", "GBPUSD", "--out", "fx", *SINCE)
    assert code == 0 and f'train "{Path("fx/EURUSD")}" "{Path("fx/GBPUSD")}"' in printed
    assert sacmt5("pull", "AUDUSD", "--out", "fx", *SINCE)[0] == 0
    found = json.loads(sacmt5("inspect", "fx", "--json")[1])
    assert [one["symbol"] for one in found] == ["AUDUSD", "EURUSD", "GBPUSD"]

    code, printed = sacmt5("pull", "EURUSD", "GBPUSD", "--out", "fx/EURUSD")
    assert code == 1 and "holds one symbol's history" in printed
    Path("fx/EURUSD/H1.csv").write_text("?")
    code, printed = sacmt5("inspect", "fx")
    assert code == 1 and f"Error: {Path('fx/EURUSD')}" in printed
    assert printed.count("2016-09-01 to 2016-12-14") == 2


def test_a_market_that_never_closes_takes_the_clock_that_another_shows(package):
    always = package.hourly[-3000:].copy()
    always["time"] = always["time"][-1] - 3600 * (len(always) - 1 - np.arange(len(always)))
    package.symbols, package.own_hourly = ("BTCUSD", "EURUSD"), {"BTCUSD": always}
    assert pull_each(folders_of(["BTCUSD"], Path("alone"))).pulled["BTCUSD"].clock is None
    coin, pair = pull_each(folders_of(package.symbols)).pulled.values()
    assert coin.clock == pair.clock and coin.new_bars == coin.bars
    assert load_history(coin.folder).clock.eras == pair.clock.eras
