"""The account's test at other sizes, for a page that has no room to trade it again itself."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sacmt5.evidence.books import account_books, by_day, trading_days
from sacmt5.evidence.coarseness import usual_steps
from sacmt5.evidence.judge import BacktestResult, SymbolResult
from sacmt5.evidence.metrics import drawdowns
from sacmt5.evidence.risk import daily_losses, unrounded_bands
from sacmt5.market.bands import Bands
from sacmt5.market.policies import without_halts
from sacmt5.market.rules import Rules
from sacmt5.market.simulator import Leg, simulate_together
from sacmt5.record import Record
from sacmt5.report.packing import MONEY_UNIT, Columns, packed

STEPS_TRIED, ROUND_DEPOSITS = (1, 2, 3, 4, 5, 7, 10, 20), (1, 2, 2.5, 5)
FEWEST_TRIED, MOST_TRIED, UNROUNDED_STEPS = 0.7, 45, 200
"""Lot steps in the middle symbol's usual full position."""
CAP_QUANTILES = np.arange(0.01, 1, 0.02)


class Outcome(Record):
    """The account's test at one size."""

    size: float
    """As a multiple of the tested one."""
    drawdown: float
    days: Columns


def bands_of(symbol: SymbolResult) -> Bands:
    backtest, position = symbol.backtest, symbol.books["position"].to_numpy()
    if not backtest.sized_policy:
        return Bands(position, position)
    return unrounded_bands(symbol.books, backtest.market, backtest.sized_policy, backtest.test)


def outcome_of(books: pd.DataFrame, deposit: float, size: float = 1) -> Outcome:
    """Of the account's books, kept with the loss limits watching."""
    net = by_day(books["net"])
    lowest = books["lowest_equity"].groupby(trading_days(books.index)).min().to_numpy()
    first_equity = deposit + net.cumsum() - net
    days = {
        "equity": packed(net.cumsum(), MONEY_UNIT, running=True),
        "low": packed((lowest - first_equity).clip(max=0), MONEY_UNIT),
        "loss": packed(daily_losses(books), MONEY_UNIT),
        "slippage": packed(by_day(books["slippage"]), MONEY_UNIT * size**2),
    }
    return Outcome(size=size, drawdown=drawdowns(books["net"].to_numpy().cumsum()).max(), days=days)


def middle_steps(result: BacktestResult) -> float:
    steps = [usual_steps(one.backtest.market, one.backtest.test) for one in result.symbols]
    return float(np.median(steps)) or 1


def sizes_to_try(rules: Rules, tested_steps: float) -> list[float]:
    """Those that people type, where rounding matters, and one from which all larger ones scale."""
    if rules.max_lots:
        sizes = [steps / tested_steps for steps in STEPS_TRIED]
    else:
        every = (one * 10**power / rules.deposit for power in range(15) for one in ROUND_DEPOSITS)
        sizes = [size for size in every if FEWEST_TRIED < size * tested_steps < MOST_TRIED]
    if tested_steps < UNROUNDED_STEPS / 2:
        sizes.append(UNROUNDED_STEPS / tested_steps)
    return [size for size in sizes if not math.isclose(size, 1)]


def other_outcomes(result: BacktestResult, bands: Sequence[Bands]) -> Iterator[Outcome]:
    backtests, rules = [symbol.backtest for symbol in result.symbols], result.markets[0].rules
    lots = float(max(market.wanted_lots[0] for market in result.markets))
    for size in sizes_to_try(rules, middle_steps(result)):
        resized = {"max_lots": size * lots} if rules.max_lots else {"deposit": size * rules.deposit}
        markets = [without_halts(market.with_rules(**resized)) for market in result.markets]
        legs = [
            Leg(market, own.policy(market, one.test.start), one.test)
            for market, own, one in zip(markets, bands, backtests, strict=True)
        ]
        books = account_books(simulate_together(legs, loss_limits=True))
        yield outcome_of(books, markets[0].rules.deposit, size)


def capped_from(result: BacktestResult) -> list[float]:
    """The risks, in percent, from which the leverage cap binds on more and more of the bars."""
    rules, ratios = result.markets[0].rules, []
    if rules.max_lots:
        return []
    for backtest in (symbol.backtest for symbol in result.symbols):
        rows = slice(backtest.test.start, backtest.test.stop)
        by_risk, by_cap = (lots[rows] for lots in backtest.market.lots_by_risk_and_cap)
        ratios.append(by_cap[by_risk > 0] / by_risk[by_risk > 0])
    return list(rules.risk_percent * np.quantile(np.concatenate(ratios), CAP_QUANTILES))
