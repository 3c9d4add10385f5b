"""The rows that the target EA writes, read as plain CSV."""

import pandas as pd
import pytest

from tests.mql5.double.broker import REJECTED
from tests.mql5.double.chart import Chart
from tests.mql5.double.quotes import PRICES
from tests.mql5.scripted import WINDOW_BARS, scripted_models


def cells(desk, kind, *columns):
    return desk.journal(kind)[list(columns)].to_numpy().tolist()


def test_a_start_lists_the_models_the_contract_and_every_input(desk):
    inputs = {"Deployment": "two", "AllowRealAccount": True, "MaxLots": 0.5, "StopLossPercent": 2}
    inputs |= {"StopPauseHours": 3, "MaxSpreadBp": 4, "DailyLossPercent": 6, "MaxLossPercent": 7}
    inputs |= {"MaxDrawdownPercent": 8, "DayStartHour": 9, "NewsPauseMinutes": 10, "Seed": 11}
    inputs |= {"StartingBalance": 12, "ResumeFrom": "2024.01.01 10:00", "ServerClock": 4}
    inputs |= {"ServerUtcHours": 13, "FlatOverWeekend": False, "Sample": True, "Shadow": False}
    inputs |= {"RiskPercent": 14, "Deposit": 15, "MaxLeverage": 16}
    desk.start(**inputs)
    terms = {"symbol": "EURUSD", "point": "1e-05", "lot_step": 0.01, "units_per_lot": 100_000}
    terms |= {"currency": "USD", "symbol_index": 0}
    terms |= {"WithSymbols": "", "bar_seconds": 3600, "window_bars": 240}
    terms["sha256"] = scripted_models().sha256()
    written = {note.lower() for note in desk.journal("setting")["note"]}
    assert written == {f"{name}={value}".lower() for name, value in (inputs | terms).items()}
    assert len(desk.journal("start")) == 1


def test_a_decision_its_orders_its_later_progress_and_its_deals(desk):
    desk.broker.commission_per_lot, desk.broker.swap_points = 10, (-7, 0)
    desk.start(MaxLots=1)
    desk.broker.script.append(REJECTED)
    desk.bar(0.5, bid=1.2, spread=10)
    desk.tick(after=2, spread=20, count=2)
    desk.bar(0, at="2024-01-17 10:00", bid=1.201)
    desk.tick()
    outcome = ("held", "holding", "lots", "result", "bid", "spread", "equity")
    assert cells(desk, "decision", "shift", "target", *outcome) == [
        [0, 50, 0, 0, 0, "SAC_REJECTED", 1.2, 10, 10_000],
        [0, 0, 50, 0, -0.5, "SAC_DONE", 1.201, 0, 10_026.5],
    ]
    assert cells(desk, "update", *outcome) == [[0, 50, 0.5, "SAC_DONE", 1.2, 20, 9985]]
    assert cells(desk, "order", "lots", "result", "bid", "spread") == [
        [0.5, "10006", 1.2, 10],
        [0.5, "10009", 1.2, 20],
        [-0.5, "10009", 1.201, 0],
    ]
    deals = cells(desk, "deal", "lots", "price", "commission", "swap")
    assert deals == [[0.5, 1.2002, -5, 0], [-0.5, 1.201, -5, -3.5]]


def test_a_stop_is_marked_even_if_it_was_hit_while_the_ea_was_off(desk):
    desk.start()
    desk.bar(1)
    desk.tick()
    desk.chart.remove()
    desk.tick(bid=1.06)
    desk.start()
    desk.tick()
    assert desk.journal("deal")["note"].fillna("").tolist() == ["", "stop"]


def test_a_bar_is_written_with_its_prices_and_spread(desk):
    desk.start()
    desk.terminal.play(desk.broker.time + 3600, 1.1, 1.13, 1.09, 1.12, 7)
    desk.bar(0)
    assert cells(desk, "bar", "shift", *PRICES, "spread")[WINDOW_BARS:] == [
        [0, 1.1, 1.13, 1.09, 1.12, 7]
    ]


@pytest.mark.parametrize("revised", [*PRICES, "restart", "gap"])
def test_the_window_is_written_again_unless_it_has_only_moved_on(desk, revised):
    desk.start()
    desk.bar(0)
    desk.bar(0)
    if revised == "restart":
        desk.chart.change_period(desk.chart.period)
    elif revised == "gap":
        desk.terminal.synchronized = False
        desk.bar(0)
        desk.terminal.synchronized = True
    else:
        desk.terminal.own.rates[revised][desk.terminal.own.bars - WINDOW_BARS] = 1.2
    desk.bar(0)
    assert len(desk.journal("bar")) == 2 * WINDOW_BARS + 1


def test_each_weekend_bar_is_listed_once_after_each_start(desk):
    desk.start()
    for time in ("19 23", "20 00", "20 01", "22 00", "22 01"):
        desk.bar(0, at=f"2024-01-{time}:00")
    skipped = desk.journal("skipped")
    assert pd.to_datetime(skipped["time"]).dt.hour.tolist() == [0, 1]
    assert skipped["shift"].tolist() == [0, 0]
    desk.chart.change_period(desk.chart.period)
    desk.bar(0)
    assert len(desk.journal("skipped")) == 4


def test_a_tester_leaves_a_journal_that_another_has_only_just_written(desk, monkeypatch):
    desk.connect(tester=True)
    desk.start().remove()
    monkeypatch.setattr(Chart, "FileIsExist", lambda *_: False)
    assert [path.name for _, path, _ in desk.start().files.values()] == ["tester_2.csv"]


def test_a_tester_gives_up_on_a_folder_where_nothing_opens(desk, monkeypatch):
    tried = []
    monkeypatch.setattr(Chart, "FileOpen", lambda _, name, *__: tried.append(name) or -1)
    desk.connect(tester=True)
    assert desk.start().running
    assert len(set(tried)) == 100


def test_a_journal_that_cannot_be_opened_does_not_stop_the_trading(desk):
    (desk.terminal.common_files / "sacmt5").mkdir()
    (desk.terminal.common_files / "sacmt5" / desk.run.name).touch()
    desk.start()
    assert desk.bar(1) == 0.1
    assert "no journal can be opened" in desk.log
