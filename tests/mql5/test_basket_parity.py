"""A basket's EA against the simulator, on symbols with their own hours and quote currencies."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.expert import expert_path
from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.history.load import load_history, write_bars
from sacmt5.history.readers.cells import PRICES
from sacmt5.history.resampling import as_bars
from sacmt5.history.timeframes import H1
from sacmt5.inputs.feeds import feed_days
from sacmt5.market.market import open_market
from sacmt5.market.portfolio import converted
from sacmt5.market.rules import Rules
from sacmt5.market.sizing import Size
from sacmt5.runs.expert import write_expert
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import TREE
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.mql5.baskets import assert_a_hard_test, compare
from tests.mql5.parity import CENT, assert_same_trading, python_books
from tests.mql5.scripted import COSTS, deployment, scripted_models, traded_symbol, write_run
from tests.mql5.test_trained_parity import trade_eagerly
from tests.mql5.tester import build, run_expert, server_bars

RULES = Rules(deposit=1_000_000, risk_percent=8, stop_loss_percent=0.4, daily_loss_percent=0.7)
START = pd.Timestamp("2023-03-22")
MODELS = scripted_models(any_price=True)
HOURS = pd.date_range("2023-02-20", "2023-04-06 22:00", freq="h")
WEEKDAYS = HOURS.day_of_week < 5
SYMBOLS = {
    # Its price, point, units, rate and lot step, and the hours in which it has bars.
    "EURUSD": (1.1, 1e-5, 100_000, 1, 0.01, WEEKDAYS),
    "USDJPY": (150, 1e-3, 100_000, 1 / 150, 0.01, WEEKDAYS),
    "GER40": (15_000, 0.1, 1, 1.1, 0.1, WEEKDAYS & (HOURS.hour >= 9) & (HOURS.day != 28)),
    "XAUUSD": (2000, 0.01, 100, 1, 0.01, WEEKDAYS & (HOURS.hour > 0) & (HOURS > "2023-03-13")),
    "BTCUSD": (30_000, 0.01, 1, 1, 0.01, HOURS.hour >= 0),
}


def made_up_market(index, symbol):
    price, point, units, rate, lot_step, is_open = SYMBOLS[symbol]
    rng = np.random.default_rng(index)
    path = price * np.exp(rng.normal(0, 4e-4, (is_open.sum(), 6)).cumsum().reshape(-1, 6))
    path = np.round(path / point) * point
    prices = path[:, 0], path.max(axis=1), path.min(axis=1), path[:, -1]
    spread = rng.choice([1, 2, 15], len(path), p=[0.7, 0.27, 0.03]) * round(price / 10_000 / point)
    rows = {"time": HOURS[is_open], "spread": spread} | dict(zip(PRICES, prices, strict=True))
    contract = Contract(
        symbol=symbol,
        point=point,
        units_per_lot=units,
        account_per_quote=rate,
        lot_step=lot_step,
        trades_weekends=symbol == "BTCUSD",
    )
    bars = as_bars(pd.DataFrame(rows), H1)
    market = open_market(bars, clock=STANDARD, contract=contract, costs=COSTS, rules=RULES)
    sizes = (
        Size(first_day=date(2023, 3, 1), risk_share=0.4, leverage_share=0.3, direction_share=0.6),
        Size(first_day=date(2023, 3, 30), risk_share=0.1 * (1 + index), leverage_share=0.01),
    )
    inputs = market.inputs.model_copy(update={"symbol_index": index})
    return replace(market, inputs=inputs, sizes=sizes)


def installed(folder, kind="target", *, rates_move):
    markets = [made_up_market(*each) for each in enumerate(SYMBOLS)]
    markets = converted(markets, [not rates_move] * len(markets))
    symbols = tuple(
        traded_symbol(it.contract, it.inputs, RULES, sizes=it.sizes, rate_path=it.rate_path)
        for it in markets
    )
    run = deployment(symbols=symbols, rules=RULES)
    write_run(folder, run, MODELS)
    return build(folder / TREE, expert_path(run.name, kind)), markets


@pytest.mark.parametrize(("rates_move", "hedging"), [(False, False), (True, True)])
def test_it_trades_what_python_did_through_restarts_and_a_limit(tmp_path, rates_move, hedging):
    built, markets = installed(tmp_path, rates_move=rates_move)
    assert sum(bool(market.rate_path) for market in markets) == 2 * rates_move
    options = {"chart": 2, "ending": ".m", "hedging": hedging, "restarts": 8}
    found = compare(built, MODELS.actor, markets, START, tmp_path, **options)
    assert_a_hard_test(found)
    assert all(books["stopped"].any() for books in found.books[:2])
    assert found.result.profit == pytest.approx(found.python_profit, rel=0.01)
    replayed = reconcile(tmp_path, found.result.journal)
    assert list(replayed.causes) == ["a limit"]
    assert [bars for _, bars in replayed.symbols.values()] == list(map(len, found.books))


def test_the_wizard_ea_trades_pythons_direction_at_each_days_size(tmp_path):
    built, markets = installed(tmp_path, "wizard", rates_move=False)
    market, bars = markets[1], server_bars(markets[1])
    terms = {"contract": market.contract, "costs": COSTS, "deposit": RULES.deposit}
    result = run_expert(built, bars, start=START, common_files=tmp_path / "Common", **terms)
    books = python_books("wizard", MODELS.actor, market, bars["time"].searchsorted(START))
    assert_same_trading(result, books, market)
    assert books["steps"].abs().nunique() > 5


REAL_FILES = {
    "EURUSD": "fx_h1/EURUSD_H1.csv",
    "USDCHF": "fx_h1/USDCHF_H1.csv",
    "EURGBP": "fx_h1/EURGBP_H1.csv",
    "EURJPY": "fx_h1/EURJPY_H1.csv",
    "XAUUSD": "XAUUSD_H1_mt5_2019_2026.csv",
    "GER40": "others/GER40_H1_202401020200_202512300900.csv",
    "US100": "others/US100.cash_H1_2021.01.21-2026.03.31",
    "BTCUSD": "others/BTCUSD_H1.csv",
}


@pytest.fixture(scope="module")
def real_files(shared, tmp_path_factory):
    """Their 2024, as one server on New York + 7 h would have it."""
    folder = tmp_path_factory.mktemp("real")
    files = [folder / f"{symbol}_H1.csv" for symbol in REAL_FILES]
    for (symbol, name), file in zip(REAL_FILES.items(), files, strict=True):
        clock = "UTC" if symbol == "BTCUSD" else None
        bars = load_history(shared / "data" / name, symbol=symbol, clock=clock).bars
        first, end = np.array(["2024-01-02", "2024-12-21"], "datetime64[s]")
        write_bars(bars[(bars.time >= first) & (bars.time < end)], file)
    return files


REAL_SETTINGS = {
    "clock": "NY+7",
    "rules": {"deposit": 1_000_000, "stop_loss_percent": 1, "daily_loss_percent": 0.565},
    "costs": {"swap_percent": 2, "commission_per_lot_per_side": 0.35, "slippage_points_per_lot": 0},
}


@pytest.fixture(scope="module")
def rule_run(real_files, tmp_path_factory):
    """A rule takes large positions in every symbol, which a policy with no edge doesn't."""
    rule = "(rsi(close, 24) - 50) / 15 + sign(close - sma(close, 200)) / 4"
    settings = load_settings(policy=rule, **REAL_SETTINGS)
    return train(real_files, tmp_path_factory.mktemp("rule") / "run", settings)


@pytest.mark.slow
@pytest.mark.parametrize("rates_move", [False, True], ids=["fixed rates", "moving rates"])
def test_real_symbols(rule_run, real_files, tmp_path, hedging, rates_move):
    """No bar's loss is near the limit, where a rate or a swap could part the two."""
    assert_a_hard_test(compare_real(rule_run, real_files, tmp_path, hedging, rates_move))


@pytest.mark.slow
def test_real_symbols_with_a_learned_policy(real_files, tmp_path):
    run = trade_eagerly(real_files, None, tmp_path / "run", walk_forward=2, **REAL_SETTINGS)
    found = compare_real(run, real_files, tmp_path, hedging=True, rates_move=False)
    assert sum(books["orders"].sum() >= 20 for books in found.books) >= 6


@pytest.mark.slow
def test_real_futures_with_only_daily_bars(shared, tmp_path):
    """Each has its own holidays, and one begins late. A day doesn't say when its stop came."""
    names = ("SP500", "BUND", "CORN", "NIKKEI", "WTI", "NATGAS")
    files = [tmp_path / f"{name}_D1.csv" for name in names]
    for file in files:
        bars = load_history(shared / "data" / "futures_d1" / file.name).bars
        first = "2005-03-01" if file == files[-1] else "2004-01-01"
        first, end = np.array([first, "2006-10-20"], "datetime64[s]")
        write_bars(bars[(bars.time >= first) & (bars.time < end)], file)
    rules = {"deposit": 10_000_000, "stop_loss_percent": 0}
    costs = REAL_SETTINGS["costs"] | {"spread_bp": 2}
    settings = load_settings(policy="move(close, 20) / 2", rules=rules, costs=costs)
    run = train(files, tmp_path / "run", settings)
    found = compare_real(run, files, tmp_path, hedging=False, rates_move=False)
    assert all(books["orders"].sum() >= 50 for books in found.books)


def compare_real(run, files, tmp_path, hedging, rates_move):
    """`-s` shows the figures."""
    summary = run.summary
    markets = []
    for symbol, file in zip(summary.symbols, files, strict=True):
        history = load_history(file, clock=symbol.clock)
        market = open_market(
            history.bars,
            days=feed_days(symbol.inputs, history.bars, history.days),
            inputs=symbol.inputs,
            clock=summary.clock,
            contract=symbol.contract,
            costs=symbol.costs,
            rules=summary.rules,
            guarded_hours=summary.guarded_hours,
            later_guards=summary.later_guards,
        )
        markets.append(market.changed(sizes=symbol.sizes))
    markets = converted(markets, [not rates_move] * len(markets))
    assert sum(bool(market.rate_path) for market in markets) == 4 * rates_move
    if not rates_move:
        summary = summary.with_terms(rate_path=())
    write_expert(tmp_path, summary, run.models())

    start = pd.Timestamp(summary.tested.first)
    built = build(tmp_path / TREE, expert_path(summary.name))
    options = {"chart": 5, "ending": ".r", "hedging": hedging, "restarts": 8}
    found = compare(built, run.models().actor, markets, start, tmp_path, **options)
    deals = found.result.deals
    converts = deals["symbol"].isin([f"{it.contract.symbol}.r" for it in markets if it.rate_path])
    gap, turned = found.result.profit - found.python_profit, deals["profit"][converts].abs().sum()
    halted_days = found.halted.index[found.halted].normalize().nunique()
    print(
        f"{sum(map(len, found.books)):,} bars, {len(deals):,} deals, "
        f"{len(found.restarts)} restarts, {halted_days} halted days: "
        f"the EA made {found.result.profit:,.2f} and Python {found.python_profit:,.2f}. "
        f"Gains and losses of {turned:,.0f} were converted."
    )
    assert abs(gap) <= CENT / 2 + 0.001 * turned
    if summary == run.summary:  # Or the run's test had other rates.
        assert set(reconcile(run.folder, found.result.journal).causes) <= {"a limit"}
    return found
