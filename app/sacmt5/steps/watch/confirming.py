"""Whether forward bars show the edge that a run's test could not."""

import numpy as np
import pandas as pd

from sacmt5.evidence.books import by_day, with_costs
from sacmt5.evidence.judge import Backtest, judge
from sacmt5.evidence.objections import FEWEST_DAYS
from sacmt5.evidence.sequential import Promise, evidence_of_gain
from sacmt5.evidence.summary import Summary
from sacmt5.history.bars import Floats
from sacmt5.market.policies import replay
from sacmt5.steps.reconcile.journal import Stretch, by_symbol
from sacmt5.steps.watch.books import quoted_market

ANSWERED_BY_QUOTES = frozenset({"assumed_spread"})
ANSWERED_BY_DEALS = ANSWERED_BY_QUOTES | {"late_fill"}
ASKED_AGAIN = frozenset({"short_test", "activity", "timing", "costs", "few_bars"})
"""More bars can answer these. Any other objection stands, however the forward bars go."""


def evidence_of_edge(books: pd.DataFrame, promise: Promise) -> Floats:
    """As in the verdict, both the profit and the part of it that timing made must beat luck."""
    positions = books.groupby("symbol")["position"]
    holding = positions.cumsum() / (positions.cumcount() + 1) * books["long_gross"]
    profits = books["net"], with_costs(books, 1)["net"] - holding
    wealths = [
        evidence_of_gain(by_day(profit), promise.deviation, promise.persistence)
        for profit in profits
    ]
    return np.asarray(np.min(wealths, axis=0))


def obstacle(summary: Summary, stretches: list[Stretch], *, is_from_tester: bool) -> str | None:
    """Why no amount of this journal can confirm the run."""
    if summary.verdict == "no-edge":
        return "The run's verdict is no-edge, which forward bars don't overturn."
    if summary.contract.asset_class is None:
        return "Release 0.1.0 trained this run, and made too few checks. Train it again."
    standing = set(summary.objections) - ASKED_AGAIN - _answered(stretches)
    if summary.risk.drawdown_halt or summary.risk.wiped_out:
        standing.add("size")
    if standing == {"late_fill"}:
        return "The test's profit needs each bar's first price, and a shadow has no real fills."
    if standing:
        names = ", ".join(sorted(standing))
        return f"Forward trading doesn't answer these objections in the run's verdict: {names}."
    if is_from_tester:
        return "A tester's pass can be repeated until it looks good. Use evaluate on those bars."
    if any(stretch.setup.samples for stretch in stretches):
        return "The EA's input Sample was on, so it did not trade the tested policy."
    return None


def doubts(summary: Summary, stretches: list[Stretch], books: pd.DataFrame) -> tuple[str, ...]:
    """The verdict's own checks, on the forward bars. A test within luck's reach skipped some."""
    if len(by_day(books["net"])) < FEWEST_DAYS:
        return (f"A verdict needs {FEWEST_DAYS} trading days.",)
    journals, groups = by_symbol(stretches), books.groupby("symbol")
    backtests = (_backtest(summary, journals[own["symbol"].iloc[0]], own) for _, own in groups)
    found = judge(*backtests).judgement
    reasons = zip(found.objections, found.reasons, strict=False)
    standing = tuple(reason for name, reason in reasons if name not in _answered(stretches))
    if found.significance.low <= 0:  # The checks on prices were not reached.
        return (*standing, "The Sharpe ratio's 95% interval on the forward bars still holds zero.")
    return standing


def _backtest(summary: Summary, stretches: list[Stretch], books: pd.DataFrame) -> Backtest:
    """One symbol's forward positions, at the commission that it paid."""
    commission = max(books["commission"].sum() / max(books["traded_lots"].sum(), 1e-9), 0)
    costs = summary.symbols[stretches[0].setup.symbol_index].costs
    market = quoted_market(
        stretches, summary, costs.model_copy(update={"commission_per_lot_per_side": commission})
    )
    test = range(len(market.bars) - len(books), len(market.bars))
    steps = books["position"].clip(-1, 1).to_numpy() * market.allowed_steps[test.start :]
    return Backtest(market=market, test=test, policy=replay(steps, test.start))


def _answered(stretches: list[Stretch]) -> frozenset[str]:
    on_paper = any(stretch.setup.shadow for stretch in stretches)
    return ANSWERED_BY_QUOTES if on_paper else ANSWERED_BY_DEALS
