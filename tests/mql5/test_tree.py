"""The tree that export writes."""

import re
from pathlib import Path

import pytest

from sacmt5.errors import UserError
from sacmt5.export.expert import MONEY, expert_inputs, expert_path, write_tree
from sacmt5.market.rules import Rules
from tests.mql5.scripted import EURUSD, deployment, scripted_models


def contents(tree):
    files = (path for path in tree.rglob("*") if path.is_file())
    return {path.relative_to(tree): path.read_bytes() for path in files}


def test_two_runs_share_only_the_library_which_is_the_shipped_source(tmp_path):
    for seed, name in enumerate(("EURUSD_0123abcd", "EURUSD_4567cdef")):
        write_tree(tmp_path / str(seed), deployment(name=name), scripted_models(seed))
    first, second = contents(tmp_path / "0"), contents(tmp_path / "1")
    shipped = contents(Path(__file__).parents[2] / "mql5" / "sacmt5" / "expert")
    shared = {Path("Include", path.name): first[path] for path in first.keys() & second.keys()}
    assert (
        shared.pop(Path("Include", MONEY.name)).split()
        == shipped[Path("Money", MONEY.name)].split()
    )
    assert shared == {path: text for path, text in shipped.items() if path.parts[0] == "Include"}
    assert first[expert_path("EURUSD_0123abcd")] == shipped[Path("Experts", "Target.mq5")]
    models = sorted(path.name for path in first if path.suffix == ".onnx")
    assert models == [f"EURUSD_H1_D1_{role}.onnx" for role in ("actor", "critic1", "critic2")]


def test_the_longest_name_and_symbol_fit_the_platforms_limits(desk, kind):
    symbol = "Volatility 100 (1s) Index.pro"
    contract = EURUSD.model_copy(update={"symbol": symbol})
    run = desk.install(name="V" * 20 + "_0123abcd", contract=contract)
    desk.connect(symbol=symbol)
    desk.terminal.login = 10**12
    desk.start(kind, run=run, Deployment="d" * 200)
    assert desk.bar(1) == 0.1


def test_a_name_that_would_be_code_is_refused():
    with pytest.raises(UserError, match="MQL5 name"):
        deployment(name="a(){}")


def test_the_largest_rules_that_python_takes_are_ones_that_the_ea_takes(desk, kind):
    fields = Rules.model_json_schema()["properties"]
    fields["max_lots"] = fields["max_lots"]["anyOf"][0]
    numbers = {name: field for name, field in fields.items() if field["type"] != "boolean"}
    largest = {
        name: it.get("maximum") or it["exclusiveMaximum"] - 1e-9 for name, it in numbers.items()
    }
    desk.install(rules=Rules(**largest | {"max_lots": 100}))
    assert desk.start(kind).running
    with pytest.raises(UserError, match=r"more steps of 0\.01 lots than an EA can count"):
        deployment(rules=Rules(**largest))


def test_a_library_from_another_release_is_refused(desk):
    header = desk.tree / "Include" / "sacmt5" / "runs" / f"{desk.run.name}.mqh"
    header.write_text(re.sub(r"format = \d+", "format = 1", header.read_text("ascii")), "ascii")
    assert not desk.start().running
    assert "Export it again" in desk.log


def test_the_manual_lists_every_input():
    manual = (Path(__file__).parents[2] / "docs" / "experts.md").read_text("utf-8")
    listed = set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE))
    assert {
        *expert_inputs(deployment(), "target"),
        *expert_inputs(deployment(), "wizard"),
    } <= listed
