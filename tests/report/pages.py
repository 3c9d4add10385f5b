"""Reports of known policies, with no training."""

import json
import re
from dataclasses import replace
from datetime import date, datetime
from types import SimpleNamespace

import numpy as np
import pytest

from sacmt5.evidence.books import account_books, performance
from sacmt5.evidence.judge import Backtest, judge
from sacmt5.evidence.learning import Learning, PolicyTable
from sacmt5.evidence.risk import assess_risk
from sacmt5.evidence.summary import FoldSummary, Summary
from sacmt5.export.runtime import ROLES, Port, Signature
from sacmt5.market.bands import Bands
from sacmt5.market.costs import Costs
from sacmt5.market.market import FINE_STEPS
from sacmt5.market.policies import without_halts
from sacmt5.market.simulator import Leg, simulate_together
from sacmt5.report.write import ForwardFigures, write_report
from sacmt5.runs.experiment import on_one_account, period
from sacmt5.runs.results import symbol_summaries, with_results
from tests.evidence.backtests import (
    CONTRACT,
    PRICES,
    backtest_of,
    informed_steps,
    market_on,
    simulation,
)

DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
on_each_screen = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
FOLD_DAYS = date(2016, 7, 4), date(2017, 1, 2), date(2017, 7, 3), date(2017, 12, 30)
EFFECTS = {
    "move_8h": {"EURUSD": 1, "USDJPY": 0.9, "XAUUSD": 0.5},
    "hour_of_day": {"EURUSD": -0.6, "USDJPY": 1, "XAUUSD": 0.1},
}
CURVES = "critic_loss actor_loss q1 q2 temperature entropy reward entropy_bonus validation_sharpe"
LEARNING = Learning(
    updates=[100, 200, 300],
    curves={name: [0.3, 0.2, 0.25] for name in CURVES.split()},
    input_importance={"move_8h": 0.7, "hour": 0.3},
    tables=[PolicyTable(title="Q", columns=["Buy", "Sell"], rows=["Up"], numbers=[[0.25, -0.5]])],
)
FORWARD = ForwardFigures(
    title="Forward test",
    time=[datetime(2024, 1, 2), datetime(2024, 1, 3)],
    balance=[10_000, 10_012.5],
    rows=[("Net profit, USD", 12.5, 13.25), ("Deals", 1200, None)],
    notes=["The tester used real ticks."],
)


def banded(wanted, market=None, half_width=0.1, **changes):
    """A backtest of a policy that, like the actor, rounds its band to the size that it is given."""
    market = market or market_on(simulation().bars)
    wanted = np.broadcast_to(wanted, len(market.bars))
    edges = np.clip([wanted - half_width, wanted + half_width], -1, 1)
    bands = Bands(*np.rint(edges * FINE_STEPS) / FINE_STEPS)  # So that no size falls on a half.
    policies = {"policy": bands.policy(market), "sized_policy": bands.policy}
    return backtest_of(wanted * market.allowed_steps, market, **policies | changes)


def basket(**rules):
    """Sized by risk: a pair, one quoted in yen, and gold, which rests each day and joins late."""
    bars, hour = simulation().bars, simulation().bars.hour
    yen = {"symbol": "USDJPY", "point": 1e-3, "account_per_quote": 1 / 110}
    gold = {"symbol": "XAUUSD", "point": 0.01, "units_per_lot": 100}
    opens = (hour > 2) & (hour < 23) & (np.arange(len(bars)) > 5000)
    markets, wanted = [], []
    for n, (terms, level, rows) in enumerate(
        [({}, 1, slice(None)), (yen, 100, slice(None)), (gold, 1000, opens)]
    ):
        # The same path from a later start, so that the three differ.
        order, contract = np.arange(len(bars)) + 1200 * n, CONTRACT.model_copy(update=terms)
        prices = {name: level * getattr(simulation(4).bars, name)[order] for name in PRICES}
        costs = Costs(commission_per_lot_per_side=n, slippage_points_per_lot=0.5)
        given = {"max_lots": None, "deposit": 100_000} | rules
        markets.append(market_on(replace(bars, **prices)[rows], costs, contract, **given))
        wanted.append(0.6 * informed(4)[order][rows])
    joins = [FOLD_DAYS[0], FOLD_DAYS[0], FOLD_DAYS[1]]
    markets = on_one_account(markets, [False] * 3, joins, FOLD_DAYS)
    return [
        banded(own, one, learn=range(240, start), test=range(start, len(one.bars)))
        for own, one, day in zip(wanted, markets, joins, strict=True)
        if (start := one.first_bar_from(day))
    ]


def informed(years=3):
    return informed_steps(years) / 10


def half_informed(skill=0.22):
    """Mostly a slow wander of its own, so that its profit could be luck."""
    noise = np.random.default_rng(3).normal(size=len(informed()))
    return skill * informed() + np.convolve(noise, np.full(100, 0.05), "same")


def folds(*mean_lots, **changes):
    """Half a year each, over the test of `banded`, and one after it."""
    return [
        FoldSummary(
            first_day=day,
            learned_bars=9000,
            trust=float(lots > 0),
            mean_lots=lots,
            validation_sharpe=0.3,
            signals={"move_8h": 0.6, "hour_of_day": 0.25, "distance_from_high_240h": 0.1},
            test=None,
        ).model_copy(update=changes)
        for day, lots in zip(FOLD_DAYS, mean_lots, strict=True)
    ]


def drawn(page, title):
    """The lines that a chart now shows, by name, and its layout as Plotly worked it out."""
    chart = page.locator(f".chart[aria-label^='{title}']")
    # As one text, which Playwright passes far faster than so many values.
    lines = json.loads(chart.evaluate("chart => JSON.stringify(chart.data)"))
    ranges = chart.evaluate("chart => [chart.layout.xaxis.range, chart.layout.yaxis.range]")
    return {line["name"]: line for line in lines if line["x"]}, *ranges


def summary_of(result, **changes):
    markets, port = result.markets, Port(name="row", shape=(1, 1447), type="tensor(float)")
    about = {
        "name": "EURUSD_0000abcd",
        "label": "EURUSD",
        "simulated": False,
        "learned": period(markets),
        "tested": period(markets, [symbol.backtest.test for symbol in result.symbols]),
        "symbols": symbol_summaries(result, [None] * len(markets)),
        "rules": markets[0].rules,
        "notes": (),
        "models": dict.fromkeys(ROLES, Signature(input=port, output=port)),
        "models_sha256": "0",
        "versions": {"sacmt5": "0"},
    }
    folds = with_results(changes.pop("folds", ()), result)
    return Summary(**dict(result.judgement) | about | changes, folds=folds)


def write_run(folder, result, learning=LEARNING, bars=(), **changes):
    """Of a backtest, or of the result that `judge` gave."""
    folder.mkdir(exist_ok=True)
    result = judge(result) if isinstance(result, Backtest) else result
    summary = summary_of(result, **changes)
    write_report(folder, summary, result, learning, run=folder, bars=bars)
    (folder / "summary.json").write_text(summary.model_dump_json(), "utf-8")
    return summary


def rows_of(page, table="#reader"):
    rows = page.locator(f"{table} tbody tr")
    cells = rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.innerText))")
    return [[" ".join(cell.split()) for cell in row] for row in cells]


def type_in(page, **values):
    for name, value in values.items():
        page.fill(f"[name={name}]", str(value))


def figure(page, name):
    return float(re.match(r"[-+\d,.]+", page.inner_text(f"[name={name}]"))[0].replace(",", ""))


def losses_on(page):
    return [figure(page, name) for name in ("net", "volatility", "drawdown", "badYear", "worstDay")]


def losses_of(judged, deposit=10_000):
    test, risk = judged.test, judged.risk
    shares = test.volatility * deposit, test.max_drawdown * deposit
    return [test.net_money, *shares, risk.bad_year_drawdown_money, risk.worst_day_money]


def at_size(*backtests, **rules):
    """The same policy's books, test and risk, simulated under these rules."""
    markets = [without_halts(one.market.with_rules(**rules)) for one in backtests]
    tests = [one.test for one in backtests]
    policies = [one.sized_policy(market) for one, market in zip(backtests, markets, strict=True)]
    books = simulate_together(legs := list(map(Leg, markets, policies, tests)), loss_limits=True)
    test, risk = performance(books, markets, tests), assess_risk(books, legs)
    return SimpleNamespace(books=account_books(books), test=test, risk=risk)
