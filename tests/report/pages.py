"""Reports of known policies, with no training."""

from datetime import date, datetime

import numpy as np
import pytest

from sacmt5.evidence.judge import judge
from sacmt5.evidence.learning import Learning, PolicyTable
from sacmt5.evidence.summary import FoldSummary, Period, Summary
from sacmt5.export.runtime import ROLES, Port, Signature
from sacmt5.market.bands import Bands
from sacmt5.report.write import ForwardFigures, write_report
from sacmt5.runs.results import with_results
from tests.evidence.backtests import backtest_of, informed_steps, market_on, simulation

DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
on_each_screen = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])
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
    bands = Bands(*np.clip([wanted - half_width, wanted + half_width], -1, 1))

    def sized_policy(sized):
        return bands.policy(sized.allowed_steps)

    policies = {"policy": sized_policy(market), "sized_policy": sized_policy}
    return backtest_of(wanted * market.allowed_steps, market, **policies | changes)


def informed(years=3):
    return informed_steps(years) / 10


def half_informed(skill=0.22):
    """Mostly a slow wander of its own, so that its profit could be luck."""
    noise = np.random.default_rng(3).normal(size=len(informed()))
    return skill * informed() + np.convolve(noise, np.full(100, 0.05), "same")


def folds(*mean_lots):
    """Half a year each, over the test of `banded`, and one after it."""
    days = date(2016, 7, 4), date(2017, 1, 2), date(2017, 7, 3), date(2017, 12, 30)
    return [
        FoldSummary(
            first_day=day,
            learned_bars=9000,
            trust=float(lots > 0),
            mean_lots=lots,
            validation_sharpe=0.3,
            signals={"move_8h": 0.6, "hour_of_day": 0.25, "distance_from_high_240h": 0.1},
            test=None,
        )
        for day, lots in zip(days, mean_lots, strict=True)
    ]


def drawn(page, title):
    """The lines that a chart now shows, by name, and its layout as Plotly worked it out."""
    chart = page.locator(f".chart[aria-label^='{title}']")
    lines = chart.evaluate("chart => chart.data.map(({name, x, y}) => ({name, x, y}))")
    ranges = chart.evaluate("chart => [chart.layout.xaxis.range, chart.layout.yaxis.range]")
    return {line["name"]: line for line in lines if line["x"]}, *ranges


def summary_of(evidence, **changes):
    market, port = evidence.backtest.market, Port(name="row", shape=(1, 1447), type="tensor(float)")
    time = market.bars.time

    def period(bars):
        first, last = time[np.clip([bars.start, bars.stop - 1], 0, None)].tolist()
        return Period(first=first, last=last, bars=len(bars))

    about = {
        "name": "EURUSD_0000abcd",
        "simulated": False,
        "learned": period(evidence.backtest.learn),
        "tested": period(evidence.backtest.test),
        "clock": market.clock,
        "contract": market.contract,
        "costs": market.costs,
        "rules": market.rules,
        "notes": (),
        "models": dict.fromkeys(ROLES, Signature(input=port, output=port)),
        "models_sha256": "0",
        "bars_sha256": "0",
        "versions": {"sacmt5": "0"},
    }
    folds = with_results(changes.pop("folds", ()), evidence)
    return Summary(**dict(evidence.judgement) | about | changes, folds=folds)


def write_run(folder, backtest, learning=LEARNING, bars=None, **changes):
    folder.mkdir(exist_ok=True)
    evidence = judge(backtest)
    summary = summary_of(evidence, **changes)
    write_report(folder, summary, evidence, learning, run=folder, bars=bars)
    (folder / "summary.json").write_text(summary.model_dump_json(), "utf-8")
    return summary
