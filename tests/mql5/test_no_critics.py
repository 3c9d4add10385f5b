"""EAs whose policy is an actor alone, as a user's rule or model is."""

import pandas as pd

from sacmt5.export.expert import expert_path, write_tree
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import TREE
from tests.mql5.parity import assert_same_trading, python_books, reversals
from tests.mql5.scripted import (
    COSTS,
    EURUSD,
    deployment,
    scripted_models,
    simulated_market,
    write_run,
)
from tests.mql5.tester import build, run_expert, server_bars

RUN, RULE = deployment(), scripted_models(is_rule=True)


def test_they_trade_as_python_does_and_the_journal_reconciles(tmp_path, kind):
    market = simulated_market(400)
    write_run(tmp_path, deployment(inputs=market.inputs), RULE)
    assert len(list(tmp_path.rglob("*.onnx"))) == 1
    bars = server_bars(market)
    built = build(tmp_path / TREE, expert_path(RUN.name, kind))
    start, common = bars["time"][market.first_bar], tmp_path / "Common"
    result = run_expert(built, bars, contract=EURUSD, costs=COSTS, start=start, common_files=common)
    books = python_books(kind, RULE.actor, market, market.first_bar)
    assert_same_trading(result, books, market)
    assert reversals(books) >= 5
    if kind == "target":
        assert pd.read_csv(result.journal)["q1"].isna().all()
        assert reconcile(tmp_path, result.journal).agreeing_bars == len(books)


def test_the_panel_shows_no_values_and_the_self_test_still_guards(desk):
    write_tree(desk.tree, RUN, RULE)
    chart = desk.start()
    desk.bar(1)
    assert "EURUSD: target" in chart.panel
    assert "Q values" not in chart.panel
    [path] = desk.tree.rglob(f"{RULE.sha256()[:16]}/*.onnx")
    path.write_bytes(scripted_models(1, is_rule=True).actor.content)
    assert not desk.restart().running
    assert "Self-test failed" in desk.log
