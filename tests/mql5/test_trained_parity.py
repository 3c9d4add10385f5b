"""Trained and exported runs, over their whole test, against the simulator.

The broker serves each file's own rows, uncleaned and on their own clock.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.expert import RULE_INPUTS, expert_path
from sacmt5.history.load import load_history, symbol_of, write_bars
from sacmt5.history.readers.table import read_table
from sacmt5.inputs.feeds import feed_days
from sacmt5.inputs.others import aligned, other_feeds
from sacmt5.market.costs import SWAP_POINTS
from sacmt5.market.market import open_market
from sacmt5.runs.others import with_sources
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import TREE, Run
from sacmt5.steps.settings import DEFAULTS, load_settings
from sacmt5.steps.train import train
from tests.mql5.parity import assert_same_trading, python_books, reversals, served
from tests.mql5.tester import build, run_expert, server_bars

FILES = {
    "EURUSD": "EURUSD_H1_copyrates_2020_2026.csv",
    "USDJPY": "USDJPY_H1_mt5_2021_2026.parquet",
    "XAUUSD": "XAUUSD_H1_mt5_2019_2026.csv",
}
NO_LIMITS = {"daily_loss_percent": 0, "max_drawdown_percent": 0}


@dataclass
class Case:
    run: Run
    file: Path
    others: tuple[Path, ...] = ()
    """From the same server."""
    bars_before: int = 0
    """The tester starts so many bars before the run's test."""

    def compare(self, folder, kind="target", hedging=False, **rules):
        """`rules` reach the EA as inputs, and the costs are the run's but for slippage."""
        summary = self.run.summary
        history = load_history(self.file, timeframe=summary.inputs.decision, clock=summary.clock)
        history = aligned(with_sources(history, self.others, DEFAULTS))
        market = open_market(
            history.bars,
            other_bars=other_feeds(summary.inputs, history, history.bars)[0],
            days=feed_days(summary.inputs, history.bars, history.days),
            inputs=summary.inputs,
            clock=summary.clock,
            contract=summary.contract,
            costs=summary.costs.model_copy(update={"slippage_points_per_lot": 0}),
            rules=summary.rules.model_copy(update=rules),
            guarded_hours=summary.guarded_hours,
            later_guards=summary.later_guards,
        ).changed(sizes=summary.symbols[0].sizes)
        inputs = {name: rules[field] for name, field in RULE_INPUTS.items() if field in rules}
        first_tested = market.bars.time.searchsorted(np.datetime64(summary.tested.first))
        cleaned, first_bar = server_bars(market), first_tested - self.bars_before
        rows, timeframe = served(read_table(self.file).rows, market)
        # The tester has bars only from the first day of the year before it starts.
        rows, *others = (
            one[one["time"].dt.year >= cleaned["time"][first_bar].year - 1]
            for one in (rows, *(read_table(file).rows for file in self.others))
        )
        result = run_expert(
            build(self.run.folder / TREE, expert_path(summary.name, kind)),
            rows,
            others={
                symbol: bars.assign(first_tick_seconds=np.arange(len(bars)) % 3)
                for symbol, bars in zip(summary.inputs.others, others, strict=True)
            },
            timeframe=timeframe,
            contract=market.contract,
            costs=market.costs,
            clock=market.clock,
            inputs=inputs | {"Deposit": market.rules.deposit},
            start=cleaned["time"][first_bar],
            end=cleaned["time"].iloc[-1] + pd.Timedelta(seconds=market.bars.timeframe.seconds),
            hedging=hedging,
            deposit=market.rules.deposit,
            common_files=folder / "Common",
        )
        books = python_books(kind, self.run.models().actor, market, first_bar)
        assert_same_trading(result, books, market)
        assert books["orders"].sum() >= 200
        assert reversals(books) >= 20
        return result, books


def test_a_run_before_its_first_fold_through_each_and_after_its_bars(
    trained_run, longer_bars, tmp_path
):
    write_bars(longer_bars[:-1000], tmp_path / "EURUSD_H1.csv")
    case, tested = (
        Case(trained_run, tmp_path / "EURUSD_H1.csv", bars_before=120),
        trained_run.summary.tested,
    )
    result, books = case.compare(tmp_path, hedging=True, **NO_LIMITS)
    assert not books["orders"][:120].any()
    assert books["orders"][120 + tested.bars :].sum() > 50
    found = reconcile(trained_run.folder, result.journal)
    assert (found.agreeing_bars, found.tested_bars) == (len(books), tested.bars)
    case.compare(tmp_path, "wizard")


def trade_eagerly(file, symbol, folder, preset="quick", others=(), **changes):
    """With next to no costs, and no shrinking, a policy trades even without an edge."""
    costs = {"spread_points": 1, "slippage_points_per_lot": 0}
    settings = load_settings(preset, symbol=symbol, agent={"shrink": False}, costs=costs)
    return train(file, folder, settings.changed(**changes), others=others)


@pytest.fixture(scope="module", params=FILES)
def real(request, shared, tmp_path_factory):
    file = shared / "data" / FILES[request.param]
    # The yen fell throughout, so at one lot step it takes a steep swap to make a policy go short.
    steep = {"swap_long_points_per_night": -150, "swap_short_points_per_night": 150}
    swaps = steep if request.param == "USDJPY" else {}
    folder = tmp_path_factory.mktemp("run")
    run = trade_eagerly(file, request.param, folder, costs=swaps, rules={"max_lots": 0.1})
    # It is then charged as any run is: the file's spreads over a floor, and a commission too.
    costs = run.summary.costs.model_copy(
        update={"spread_points": None, "commission_per_lot_per_side": 3.5}
    )
    return Case(replace(run, summary=run.summary.with_terms(costs=costs)), file)


@pytest.mark.slow
@pytest.mark.parametrize("max_lots", [0.01, 0.05, 1])
def test_real_bars(real, tmp_path, hedging, max_lots):
    real.compare(tmp_path, hedging=hedging, max_lots=max_lots, deposit=10_000_000)


@pytest.mark.slow
def test_real_bars_through_stops_and_loss_limits(real, tmp_path, hedging):
    rules = {"stop_loss_percent": 0.4, "daily_loss_percent": 0.3, "max_drawdown_percent": 8}
    _, books = real.compare(tmp_path, hedging=hedging, max_lots=1, deposit=100_000, **rules)
    assert books["stopped"].any()
    assert (books["halted"] == "daily-loss").any()


@pytest.mark.slow
def test_real_bars_with_the_wizard_ea(real, tmp_path, hedging):
    real.compare(tmp_path, "wizard", hedging, deposit=10_000_000)


@pytest.mark.slow
def test_the_article_preset(shared, tmp_path):
    file = shared / "data" / FILES["EURUSD"]
    free = {"spread_points": 0, "swap_long_points_per_night": 0, "swap_short_points_per_night": 0}
    run = trade_eagerly(file, "EURUSD", tmp_path / "run", "article", costs=free)
    assert run.summary.models["actor"].output.shape == (1, 7)
    for kind in ("target", "wizard"):
        Case(run, file).compare(tmp_path, kind)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "timeframe"),
    [
        ("others/EURUSD_M15.parquet", "M15"),
        ("others/EURUSD_H4.csv", "H4"),  # These three are from a server with Sunday bars.
        ("EURUSD_D1_mt5_2019_2026.csv", "D1"),
        ("EURUSD_H1_mt5_2019_2026.csv", "D1"),
        ("fx_h1/GBPUSD_H1.csv", "H4"),
        ("fx_h1/GBPUSD_H1.csv", "D1"),
    ],
)
def test_real_bars_of_other_timeframes(shared, tmp_path, name, timeframe):
    # A daily bar on UTC holds the rollover, and doesn't say whether its stop came before the swap.
    points = (0, 0) if "_D1_" in name else (-3, -1)
    file, swap = shared / "data" / name, dict(zip(SWAP_POINTS, points, strict=True))
    changes = {"timeframe": timeframe, "costs": swap, "rules": NO_LIMITS}
    changes["clock"] = "EU-1, UTC from 2024-03-31" if "_H4" in name else None
    case = Case(trade_eagerly(file, None, tmp_path / "run", **changes), file)
    result, _ = case.compare(tmp_path)
    found = reconcile(case.run.folder, result.journal)
    assert found.agreeing_bars == found.bars
    assert found.tested_bars > 0.98 * found.bars
    case.compare(tmp_path, "wizard", hedging=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "other", "timeframe"),
    [
        ("EURUSD_H1_mt5_2019_2026.csv", "XAUUSD_H1_mt5_2019_2026.csv", "H1"),
        ("XAUUSD_H1_mt5_2019_2026.csv", "EURUSD_H1_mt5_2019_2026.csv", "D1"),
        ("fx_h1/GBPUSD_H1.csv", "others/GER40_H1_202401020200_202512300900.csv", "H1"),
    ],
)
def test_real_bars_with_another_symbol(shared, tmp_path, name, other, timeframe):
    """Gold rests each day, the index keeps a session, and each has holidays of its own."""
    file, others = shared / "data" / name, (shared / "data" / other,)
    rules = NO_LIMITS | {"deposit": 100_000}
    changes = {"timeframe": timeframe, "rules": rules, "walk_forward": 1}
    changes["clock"] = "EU-1, UTC from 2024-03-31" if "_mt5_" in name else None
    changes["features"] = {"ratio": f"zscore(close / {symbol_of(others[0])}.close, 20)"}
    case = Case(trade_eagerly(file, None, tmp_path / "run", others=others, **changes), file, others)
    result, _ = case.compare(tmp_path)
    found = reconcile(case.run.folder, result.journal)
    assert found.agreeing_bars == found.bars
    assert found.tested_bars > 0.98 * found.bars
