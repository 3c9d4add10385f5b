"""`reconcile` on a basket's journal, beside a test that Python made of the same bars."""

import pandas as pd
import pytest
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.reconcile.journal import by_symbol, read_journal
from sacmt5.steps.run_folder import POSITIONS
from tests.mql5.baskets import compare
from tests.mql5.test_basket_parity import MODELS, RULES, SYMBOLS, installed
from tests.mql5.tester import Traded, run_expert, server_bars

START = pd.Timestamp("2023-04-06 03:00")


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.built, self.markets = installed(folder, rates_move=False)
        found = compare(self.built, MODELS.actor, self.markets, START, folder)
        self.journal, self.books = (
            found.result.journal,
            dict(zip(SYMBOLS, found.books, strict=True)),
        )
        positions = (
            books[["stopped"]].assign(symbol=symbol, lots=books["steps"] * market.contract.lot_step)
            for (symbol, books), market in zip(self.books.items(), self.markets, strict=True)
        )
        pd.concat(positions).to_csv(folder / POSITIONS)

    def reconcile(self, count=None, **inputs):
        """Another pass, at a broker that has only so many of the symbols."""
        first, *rest = (Traded(server_bars(it), it.contract) for it in self.markets[:count])
        options = {"start": START, "deposit": RULES.deposit, "common_files": self.folder / "Common"}
        result = run_expert(
            self.built, first.bars, contract=first.contract, basket=rest, inputs=inputs, **options
        )
        return reconcile(self.folder, result.journal)


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("basket"))


def test_every_symbol_agrees_and_pays_what_was_assumed(bench):
    found = reconcile(bench.folder, bench.journal)
    assert found.symbols == {symbol: (len(it), len(it)) for symbol, it in bench.books.items()}
    assert (found.tested_bars, found.notes) == (found.bars, ())
    for charge in ("spread", "commission"):
        assert found.costs_paid[charge] == pytest.approx(found.costs_assumed[charge])
    journals = by_symbol(read_journal(bench.journal))
    assert [stretch.setup.symbol for [stretch] in journals.values()] == list(SYMBOLS)


def test_a_symbol_that_was_left_out_does_not_agree(bench):
    found = bench.reconcile(4)
    assert list(found.causes) == ["no decision"]
    assert found.first_disagreement.symbol == "BTCUSD"
    printed = CliRunner().invoke(app, ["reconcile", str(bench.folder), str(found.journal)]).output
    assert "On BTCUSD, 0 of" in printed and "decided nothing on BTCUSD" in printed


def test_another_deposit_is_replayed_but_not_held_against_the_test(bench):
    found = bench.reconcile(Deposit=300_000)
    assert (found.agreement, found.tested_bars) == (1, 0)
    assert "another deposit" in found.notes[0]


def test_another_size(bench, tmp_path):
    rows = pd.read_csv(bench.journal, dtype=str)
    rows.loc[rows.index[rows["kind"] == "decision"][-1], "allowed"] = "7"
    rows.to_csv(tmp_path / "changed.csv", index=False)
    assert reconcile(bench.folder, tmp_path / "changed.csv").causes == {"another size": 1}


@pytest.mark.parametrize(
    ("right", "wrong"), [("symbol_index=4", "symbol_index=5"), (',"GER40"\n', ',"GER4"\n')]
)
def test_a_symbol_that_is_not_the_runs_is_refused(bench, tmp_path, right, wrong):
    before, _, after = bench.journal.read_text("utf-8").rpartition(right)
    (tmp_path / "wrong.csv").write_text(before + wrong + after, "utf-8")
    with pytest.raises(UserError, match="as the EA wrote it"):
        reconcile(bench.folder, tmp_path / "wrong.csv")
