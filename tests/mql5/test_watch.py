"""`watch` and `--costs-from` on journals that the exported EA wrote on an account."""

import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from sacmt5.cli.main import app
from sacmt5.errors import UserError
from sacmt5.export.expert import expert_path
from sacmt5.history.money import in_currency
from sacmt5.history.readers.cells import PRICES
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.journal_costs import journal_costs
from sacmt5.steps.reconcile import find_journals
from sacmt5.steps.run_folder import TREE, open_run
from sacmt5.steps.watch import watch
from tests.mql5.double.broker import Broker
from tests.mql5.double.terminal import Chart, Terminal
from tests.mql5.tester import build
from tests.watch.made_up import FORMAT1

HISTORY_BARS = 600
BARS = simulate_bars(years=0.2, seed=3).bars.to_frame().reset_index()
BARS["time"] += pd.Timedelta(weeks=500)


class NewCard(Chart):
    has_old_graphics_card = False  # The EA of format 1 starts on no other.


class Account:
    def __init__(self, run, folder, contract=None, **terms):
        self.run, self.folder, self.next_bar = run, folder, HISTORY_BARS
        self.broker = Broker(contract=contract or run.summary.contract, **terms)
        self.terminal = Terminal(self.broker, BARS[:HISTORY_BARS], folder / "Common")
        self.built = build(run.folder / TREE, expert_path(run.summary.name))

    def start(self, **inputs):
        self.terminal.crash()
        self.terminal.attach(self.built, inputs, chart_type=NewCard)
        return self

    def play(self, count, spread=8):
        for bar in BARS[self.next_bar : self.next_bar + count].itertuples():
            prices = (getattr(bar, name) for name in PRICES)
            self.terminal.play(int(bar.time.timestamp()), *prices, spread)
        self.next_bar += count
        return self

    @property
    def journal(self):
        self.terminal.crash()
        return find_journals(self.folder / "Common", self.run.summary.name)[-1]

    def watch(self):
        return watch(self.run.folder, self.journal, self.folder / "watch.html")

    def end_flat(self):
        """The EA closes for the weekend, and so the balance holds all that it made."""
        assert not self.broker.positions
        return self.broker.balance - 10_000


TERMS = {"commission_per_lot": 3.5, "swap_points": (-7, -7)}
WEEK = 120


def test_its_profit_is_the_brokers_across_restarts_sizes_and_a_deposit(trained_run, tmp_path):
    account = Account(trained_run, tmp_path, **TERMS).start().play(40)
    assert account.broker.positions
    account.terminal.crash()
    account.play(12).broker.balance += 5000
    account.start(MaxLots=0.5, FlatOverWeekend=True).play(WEEK - 52)
    found = account.watch()
    assert found.profit.own_net_money == pytest.approx(account.end_flat() - 5000, abs=0.005)
    assert {cost.name: cost.paid for cost in found.costs}["commission"] == pytest.approx(3.5)


@pytest.fixture(scope="module")
def plain(trained_run, tmp_path_factory):
    return Account(trained_run, tmp_path_factory.mktemp("plain"), **TERMS).start().play(48).watch()


def test_another_size_or_currency_is_brought_to_the_tests(trained_run, plain, tmp_path):
    in_yen = in_currency(trained_run.summary.contract, "JPY", 1.1)
    terms = TERMS | {"commission_per_lot": 3.5 * in_yen.account_per_quote, "balance": 1e8}
    account = Account(trained_run, tmp_path, in_yen, volume_step=0.1, volume_min=0.1, **terms)
    profit = account.start(Deposit=100_000 * in_yen.account_per_quote).play(48).watch().profit
    assert abs(plain.profit.net_money) > 1
    assert profit.net_money == pytest.approx(plain.profit.net_money)
    assert profit.own_net_money == pytest.approx(10 * plain.profit.net_money)


def test_fixed_lots_are_brought_to_the_size_by_risk_and_noted(trained_run, plain, tmp_path):
    found = Account(trained_run, tmp_path, **TERMS).start(MaxLots=1).play(48).watch()
    assert found.profit.net_money == pytest.approx(plain.profit.net_money, rel=0.1)
    assert found.profit.own_net_money > 2 * found.profit.net_money
    assert any("MaxLots fixes a size" in note for note in found.notes)


def test_a_shadow_makes_on_paper_what_the_account_makes(trained_run, tmp_path):
    real, shadow = (
        Account(trained_run, tmp_path / str(on)).start(Shadow=on).play(20).watch()
        for on in (False, True)
    )
    assert shadow.shadow
    assert shadow.profit.orders > 3
    assert shadow.profit.net_money == pytest.approx(real.profit.net_money, abs=0.02)
    assert [cost.paid for cost in shadow.costs] == [pytest.approx(8), None, None, None]


def test_a_position_closed_by_hand_is_noted(trained_run, tmp_path):
    account = Account(trained_run, tmp_path).start().play(40)
    account.broker.close(*account.broker.positions, magic=0)
    assert any("by hand" in note for note in account.play(3).watch().notes)


def test_the_ea_of_format_1_is_watched(tmp_path):
    account = Account(open_run(FORMAT1 / "run"), tmp_path, **TERMS)
    found = account.start(FlatOverWeekend=True).play(WEEK).watch()
    assert found.profit.own_net_money == pytest.approx(account.end_flat(), abs=0.005)


def test_a_dear_brokers_costs_are_noticed_and_reach_evaluate(
    trained_run, trained_bars_file, tmp_path
):
    four_percent = (-0.04 / 365,) * 2
    account = Account(trained_run, tmp_path, commission_per_lot=3.5, swap_shares=four_percent)
    assert account.start().play(3 * WEEK, spread=22).watch().status == "costly"
    [shown] = journal_costs(account.journal)
    assert shown.spread_bp == pytest.approx(2.2 / BARS["open"][HISTORY_BARS], rel=0.03)
    assert shown.swap_percent == pytest.approx(4, rel=0.3)

    def evaluate(out, *more):
        command = ["evaluate", trained_run.folder, trained_bars_file, "--out", tmp_path / out]
        command += ["--from", "2016-11-01", "--costs-from", account.journal, *more]
        CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
        return json.loads((tmp_path / out / "summary.json").read_bytes())["costs"]

    costs = evaluate("shown")
    assert (costs["spread_bp"], costs["swap_percent"]) == (shown.spread_bp, shown.swap_percent)
    assert costs["commission_per_lot_per_side"] == 3.5
    costs = evaluate("typed", "--spread", 5, "--commission", 0)
    assert (costs["spread_points"], costs["commission_per_lot_per_side"]) == (5, 0)
    with pytest.raises(UserError, match="the costs of EURUSD, and these bars are XAUUSD"):
        evaluate("gold", "--symbol", "XAUUSD")


def test_train_takes_the_costs_of_a_journal_of_format_1(monkeypatch):
    def train(bars, out, settings, **more):
        raise SystemExit(settings.costs.model_dump_json())

    monkeypatch.setattr("sacmt5.steps.train.train", train)
    command = [
        "train",
        str(FORMAT1 / "EURUSD_H1.csv"),
        "--costs-from",
        str(FORMAT1 / "journal.csv"),
    ]
    costs = json.loads(CliRunner().invoke(app, command).stdout)
    assert costs["spread_bp"] == pytest.approx(0.8 / 1.12, rel=0.01)
    assert costs["swap_percent"] is None
