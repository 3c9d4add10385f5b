"""Sizing by risk, on a market whose volatility is 10% a year.

The run risks 11% of 10,000 dollars. So a full position is worth 11,000, which is 10 steps of 1,100.
"""

import math
from datetime import date

import pytest

from sacmt5.inputs.spec import SIZED_FOR
from sacmt5.market.rules import Rules
from sacmt5.market.sizing import Size
from tests.mql5.double.broker import Instrument
from tests.mql5.scripted import EURUSD, SPEC, traded_symbol
from tests.mql5.wizard import assemble

SWING = 0.1 / math.sqrt(260)
BY_RISK = Rules(risk_percent=11)


def sized(desk, **changes):
    desk.run = desk.install(**{"rules": BY_RISK, "verdict": "edge"} | changes)
    desk.connect(swing=SWING)


def with_terms(desk, **terms):
    desk.broker.contract = desk.broker.contract.model_copy(update=terms)


@pytest.mark.parametrize(
    ("inputs", "lots"),
    [
        ({}, 0.1),
        ({"RiskPercent": 22.6}, 0.21),  # 20.55 steps go to the nearest.
        ({"Deposit": 30_000}, 0.3),
        ({"MaxLeverage": 0.87}, 0.07),  # 7.9 steps go down, since it is a cap.
        ({"MaxLots": 0.5}, 0.5),
    ],
    ids=str,
)
def test_a_full_position_has_the_risk_that_was_asked_for(desk, kind, inputs, lots):
    sized(desk)
    desk.start(kind, **inputs)
    assert [desk.bar(1), desk.bar(-1)] == [lots, -lots]
    sized_for = desk.rows[-1][SPEC.places.now][SIZED_FOR]
    assert sized_for == (0 if "MaxLots" in inputs else pytest.approx(SWING, rel=1e-4))


def test_lots_come_from_the_brokers_own_terms(desk, kind):
    sized(desk)
    with_terms(desk, units_per_lot=1000)
    desk.broker.volume_step = desk.broker.volume_min = 0.1
    desk.start(kind)
    assert desk.bar(1) == 10


def test_by_default_a_smaller_account_is_sized_for_its_own_equity(desk, kind):
    built, held = None, []
    for balance in (1_000_000, 7500, 7400, 2000):
        desk.terminal.crash()
        sized(desk)
        desk.broker.balance, built = balance, built or desk.build(kind)
        desk.start(built=built)
        held.append(desk.bar(1))
    assert held == [0.1, 0.1, 0.07, 0.02]


def test_so_is_an_account_in_another_currency(desk, kind):
    sized(desk)
    with_terms(desk, account_currency="JPY", account_per_quote=150)
    desk.broker.balance = 150 * 6000
    desk.start(kind)
    assert desk.bar(1) == 0.06


def test_the_size_holds_for_the_day_and_then_follows_a_withdrawal(desk):
    sized(desk)
    desk.start()
    desk.bar(1)
    desk.broker.transfer(-5000)
    assert [desk.bar(1), desk.bar(1, at="2024-01-17 09:00"), desk.bar(1)] == [0.1, 0.1, 0.05]


def falling_size(desk):
    sizes = tuple(
        Size(first_day=date(2024, 1, day), risk_share=share, leverage_share=1)
        for day, share in ((1, 1), (17, 0.5))
    )
    sized(desk, symbols=(traded_symbol(rules=BY_RISK, sizes=sizes),))


def test_a_size_that_has_fallen_is_cut_only_after_the_rollover_even_across_a_restart(desk, kind):
    falling_size(desk)
    desk.start(kind)
    desk.bar(1)
    assert [desk.bar(1, at="2024-01-16 23:00"), desk.bar(1)] == [0.1, 0.1]
    desk.restart(kind)
    assert [desk.tick(), desk.bar(1), desk.bar(1)] == [0.1, 0.1, 0.05]


def test_a_migration_in_the_rollover_neither_cuts_nor_adds(desk):
    falling_size(desk)
    desk.start()
    desk.bar(1)
    desk.bar(1, at="2024-01-16 23:00")
    desk.migrate()
    desk.terminal.synchronized = False
    assert [desk.bar(1), desk.tick(after=61)] == [0.1, 0.1]
    desk.terminal.synchronized = True
    assert [desk.tick(), desk.bar(1), desk.bar(1)] == [0.1, 0.1, 0.05]


@pytest.mark.parametrize(("deposit", "steps"), [(4000, 4), (400, 0)])
def test_a_coarse_size_loses_the_verdict_and_names_the_deposit_that_it_needs(desk, deposit, steps):
    sized(desk)
    desk.start(Deposit=deposit)
    assert desk.bar(1) == steps / 100
    [alert] = desk.pushed
    assert f"is {steps} of the broker's steps of 0.01 lots" in alert
    assert "5 take a deposit of 500" in alert  # 5,000 and a rounding.
    desk.restart(Deposit=deposit)
    desk.tick()
    assert "Verdict: none" in desk.chart.panel and "edge" not in desk.chart.panel


def test_the_wizard_ea_says_so_when_it_can_open_nothing(desk):
    sized(desk)
    desk.start("wizard", Deposit=400)
    assert desk.bar(1) == 0
    assert "take a deposit of" in desk.pushed[0]


@pytest.mark.parametrize(
    ("rules", "inputs", "lot_step", "keeps"),
    [
        (BY_RISK, {"Deposit": 5000}, 0.01, True),
        (BY_RISK, {}, 0.1, False),
        (BY_RISK, {"MaxLots": 0.1}, 0.01, False),
        (Rules(risk_percent=3.3), {}, 0.01, True),  # The test too would hold 3 steps today.
        (Rules(max_lots=0.1), {"MaxLots": 0.05}, 0.01, True),
        (Rules(max_lots=0.1), {"MaxLots": 0.04}, 0.01, False),
        (Rules(max_lots=0.02), {}, 0.01, True),
    ],
)
def test_which_sizes_keep_the_verdict(desk, rules, inputs, lot_step, keeps):
    sized(desk, rules=rules)
    desk.broker.volume_min = lot_step
    desk.start(**inputs)
    desk.bar(1)
    assert ("Verdict: edge" in desk.chart.panel, not desk.pushed) == (keeps, keeps)


def test_nothing_is_decided_while_the_terminal_cannot_value_a_lot(desk, kind, monkeypatch):
    sized(desk)
    desk.start(kind)
    with monkeypatch.context() as patch:
        patch.setattr(Instrument, "money", lambda *_: 0.0)
        assert desk.bar(1) == 0
    assert "what a lot is worth" in desk.log
    assert desk.tick() == 0.1


def test_the_journal_has_each_decisions_size(desk):
    sized(desk)
    desk.start(Deposit=20_000)
    desk.bar(0.5)
    columns = ["target", "allowed", "deposit", "worth", "symbol"]
    assert desk.journal("decision")[columns].to_numpy().tolist() == [
        [10, 20, 20_000, 100_000, "EURUSD"]
    ]


def test_a_users_ea_sizes_by_risk_with_the_money_module(desk):
    sized(desk)
    inputs = {"Signal_SAC0123abcd_RiskPercent": 33, "Signal_ThresholdClose": 0}
    desk.start(built=assemble(desk.tree, money="SAC"), **inputs)
    assert [desk.bar(0.5), desk.bar(-1), desk.bar(-1, bid=1.15)] == [0.3, -0.3, -0.3]
    assert len(desk.broker.requests) == 2


def test_of_two_runs_the_money_module_takes_the_smaller_size(desk):
    sized(desk)
    desk.install(seed=1, name="EURUSD_4567cdef", rules=Rules(max_lots=0.2))
    desk.start(built=assemble(desk.tree, money="SAC"))
    assert desk.bar(1) == 0.1


def test_a_run_with_a_fixed_size_cannot_be_sized_by_risk(desk, kind):
    assert not desk.start(kind, MaxLots=0).running
    assert "has a fixed size" in desk.log


def test_another_size_of_lot_is_refused_once_the_size_is_fixed(desk):
    sized(desk, contract=EURUSD.model_copy(update={"units_per_lot": 1_000_000}))
    assert not desk.start(MaxLots=0.1).running
    assert "A lot is 100000 units here" in desk.log
