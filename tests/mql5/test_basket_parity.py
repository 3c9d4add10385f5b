"""A basket's EA against the simulator, on symbols with their own hours and quote currencies."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sacmt5.export.expert import expert_path
from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.history.readers.cells import PRICES
from sacmt5.history.resampling import as_bars
from sacmt5.history.timeframes import H1
from sacmt5.market.market import open_market
from sacmt5.market.portfolio import converted
from sacmt5.market.rules import Rules
from sacmt5.market.sizing import Size
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.run_folder import TREE
from tests.mql5.baskets import assert_a_hard_test, compare
from tests.mql5.parity import assert_same_trading, python_books
from tests.mql5.scripted import COSTS, deployment, scripted_models, traded_symbol, write_run
from tests.mql5.tester import build, run_expert, server_bars

RULES = Rules(deposit=1_000_000, risk_percent=8, stop_loss_percent=0.4, daily_loss_percent=0.7)
START, RESTARTS = (
    pd.Timestamp("2023-03-22"),
    pd.date_range("2023-03-22 14:00", periods=10, freq="32h"),
)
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
        Size(first_day=date(2023, 3, 1), risk_share=0.4, leverage_share=0.3),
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
    options = {"chart": 2, "ending": ".m", "hedging": hedging, "restarts": RESTARTS}
    found = compare(built, MODELS.actor, markets, START, tmp_path, **options)
    assert_a_hard_test(found, restarts=RESTARTS)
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
