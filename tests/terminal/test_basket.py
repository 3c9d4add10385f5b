"""One basket's EA, at a broker with other names: forward-test, then watch and --costs-from."""

import shutil
from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

from sacmt5.cli.costs_from import with_journal_costs
from sacmt5.export.expert import expert_path
from sacmt5.history.load import History
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.compare import compare
from sacmt5.steps.forward_test import Options, forward_test
from sacmt5.steps.reconcile.journal import read_journal
from sacmt5.steps.run_folder import TREE
from sacmt5.steps.runs import list_runs
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from sacmt5.steps.watch import confirming, watch
from sacmt5.steps.watch.books import account_books
from tests.mql5.tester import Traded, build, run_expert
from tests.terminal.stand_in.package import rates_of

END = date(2015, 10, 2)
NAMES = {"EURUSD": "EURUSD.m", "USDJPY": "USDJPY.m", "AUDUSD": "Aussie"}
SPREADS = {"EURUSD": 12, "USDJPY": 15, "AUDUSD": 20}
CONVERTERS = {"USDJPY.m": (("USDJPY.m", -1),)}


@pytest.fixture(scope="module")
def bars():
    """They go on for six weeks after the run's."""
    found = {}
    for seed, (symbol, spread) in enumerate(SPREADS.items()):
        own = simulate_bars(years=0.87, seed=seed).bars
        times = 100 if symbol == "USDJPY" else 1
        prices = {
            it: (times * getattr(own, it)).round(5) for it in ("open", "high", "low", "close")
        }
        found[symbol] = replace(own, **prices, spread_points=0 * own.spread_points + spread)
    return found


@pytest.fixture(scope="module")
def basket(bars, tmp_path_factory):
    settings = load_settings(
        policy="tanh(move(close, 12))",
        to_date=END,
        test_share=0.1,
        rules={"deposit": 200_000, "stop_loss_percent": 0},
        costs={"commission_per_lot_per_side": 2, "slippage_points_per_lot": 0},
    )
    histories = [History(symbol=symbol, bars=own) for symbol, own in bars.items()]
    return train(histories, tmp_path_factory.mktemp("basket"), settings)


def at_the_broker(basket):
    for one in basket.summary.symbols:
        symbol = one.contract.symbol
        yield symbol, one.contract.model_copy(update={"symbol": NAMES[symbol]}), one.costs


def test_one_pass_on_one_chart_matches_python_symbol_by_symbol(
    sacmt5, install, let_trade, basket, bars, tmp_path
):
    run = shutil.copytree(basket.folder, tmp_path / "run")
    (rates, contract, costs), *rest = (
        (rates_of(bars[symbol]), *terms) for symbol, *terms in at_the_broker(basket)
    )
    let_trade(install, rates, contract=contract, costs=costs, basket=rest, converters=CONVERTERS)
    install.keep_history_of("EURUSD.m")
    tested = forward_test(run, options=Options(broker_symbol="AUDUSD=Aussie"))
    assert (tested.report.symbol, tested.report.deposit, tested.doubts) == ("EURUSD.m", 200_000, ())
    found = tested.reconciliation
    assert found.agreeing_bars == found.bars == found.tested_bars == basket.summary.tested.bars
    rows = {label: figures for label, *figures in tested.figures.rows}
    for one in basket.summary.symbols:
        testers, pythons = rows[f"{one.contract.symbol}: net profit, USD"]
        assert pythons == pytest.approx(one.test.net_money, abs=0.01) and one.test.trades > 50
        # The tester converts yen at each deal's price, and Python at the day before's close.
        assert testers == pytest.approx(pythons, abs=25 if one.rate_path else 1)

    install.behave(deals=[("2015.09.21 10:00:00", "buy", "in", 0.1, 1.1, 0, 0, 0)], market=None)
    code, printed = sacmt5("forward-test", run)
    assert code == 0 and "no trades in USDJPY, AUDUSD, and Python did" in printed


@pytest.fixture(scope="module")
def account(basket, bars, tmp_path_factory):
    """The six weeks after the run's bars, with these inputs."""
    built = build(basket.folder / TREE, expert_path(basket.summary.name))

    def trade(weeks, **inputs):
        chart, *rest = (
            Traded(bars[symbol].to_frame().reset_index(), *terms)
            for symbol, *terms in at_the_broker(basket)
        )

        def convert(terminal):
            terminal.broker.instruments["USDJPY.m"].converters = CONVERTERS["USDJPY.m"]

        start = pd.Timestamp("2015-10-05")
        return run_expert(
            built,
            chart.bars,
            contract=chart.contract,
            costs=chart.costs,
            basket=rest,
            start=start,
            end=start + pd.Timedelta(weeks=weeks),
            deposit=200_000,
            inputs={"FlatOverWeekend": True} | inputs,
            prepare=convert,
            common_files=tmp_path_factory.mktemp("Common"),
        )

    return trade


@pytest.fixture(scope="module")
def plain(account):
    return account(1, BrokerSymbol="AUDUSD=Aussie")


def test_watch_judges_the_account_and_shows_each_symbols_costs(basket, plain, tmp_path):
    found = watch(basket.folder, plain.journal, tmp_path / "page.html")
    assert found.profit.days == 5 and found.status != "stopped"
    assert found.profit.net_money == pytest.approx(found.profit.own_net_money)
    assert found.profit.net_money == pytest.approx(plain.profit, abs=10)
    spreads = {one.symbol: (one.paid, one.assumed) for one in found.costs if one.name == "spread"}
    assert spreads == {symbol: pytest.approx((it, it)) for symbol, it in SPREADS.items()}
    assert "USDJPY slippage" in found.page.read_text("utf-8")


def test_the_verdicts_checks_are_given_the_positions_that_the_account_held(
    basket, plain, monkeypatch
):
    judged, judge = [], confirming.judge
    monkeypatch.setattr(confirming, "FEWEST_DAYS", 5)
    monkeypatch.setattr(confirming, "judge", lambda *each: judged.append(judge(*each)) or judged[0])
    stretches = read_journal(plain.journal)
    books = account_books(stretches, basket.summary)
    assert "verdict needs 60" in confirming.doubts(basket.summary, stretches, books)[0]
    for (_, own), symbol in zip(books.groupby("symbol"), judged[0].symbols, strict=True):
        assert symbol.test.net_money == pytest.approx(own["net"].sum(), abs=0.01)


def test_another_risk_or_deposit_is_brought_to_the_tested_size(basket, plain, account, tmp_path):
    large = account(1, BrokerSymbol="AUDUSD=Aussie", RiskPercent=7.5, Deposit=400_000.0)
    usual, found = (
        watch(basket.folder, one.journal, tmp_path / "page.html").profit for one in (plain, large)
    )
    assert found.net_money == pytest.approx(usual.net_money, rel=0.05)
    assert found.own_net_money == pytest.approx(3 * usual.net_money, rel=0.05)


def test_a_symbol_that_is_left_out_is_a_stop(basket, account, tmp_path):
    found = watch(basket.folder, account(2).journal, tmp_path / "page.html")
    assert found.status == "stopped" and "nothing on AUDUSD since 2015-10-05" in found.reasons[0]


def test_each_symbol_gets_its_own_costs_from_the_journal(plain, bars, tmp_path):
    (config := tmp_path / "own.toml").write_text("[symbols.USDJPY.costs]\nspread_points = 99")

    def costs(*symbols, **typed):
        paths = [tmp_path / f"{symbol}_H1.csv" for symbol in symbols]
        overrides = with_journal_costs(plain.journal, config, {"costs": typed}, paths)
        settings = load_settings(config=config, **overrides)
        return [settings.of_symbol(symbol).costs for symbol in symbols]

    euro, yen, pound = costs("EURUSD", "USDJPY", "GBPUSD")
    assert euro.spread_bp == pytest.approx(1.2 / bars["EURUSD"].close[-600], rel=0.03)
    assert yen.spread_bp == pytest.approx(150 / bars["USDJPY"].close[-600], rel=0.03)
    assert (yen.spread_points, yen.commission_per_lot_per_side, pound.spread_bp) == (None, 2, None)
    assert costs("USDJPY") == [yen]
    typed, _ = costs("EURUSD", "USDJPY", spread_points=5, commission_per_lot_per_side=0)
    assert (typed.spread_points, typed.spread_bp, typed.commission_per_lot_per_side) == (5, None, 0)


def test_runs_and_compare_take_the_whole_account(basket):
    [listed] = list_runs(basket.folder).runs
    assert (listed.symbol, listed.symbols) == ("BASKET_3", tuple(NAMES))
    side, test = compare([basket.folder] * 2).runs[0], basket.summary.test
    assert (side.symbol, side.trades) == ("BASKET_3", test.trades)
    assert (side.sharpe, side.max_drawdown) == pytest.approx((test.sharpe, test.max_drawdown))
