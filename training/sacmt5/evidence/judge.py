"""Put a policy through the test bars, beside the baselines and under stress, and judge it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence import baselines
from sacmt5.evidence.books import account_books, by_date, by_day, metrics_of, performance, timing
from sacmt5.evidence.coarseness import FEWEST_STEPS, is_another_strategy, size_advice, usual_steps
from sacmt5.evidence.evaluation import Evaluation, Metrics, Performance, Share
from sacmt5.evidence.objections import Case, objections
from sacmt5.evidence.ridge import ridge_policies
from sacmt5.evidence.risk import assess_risk
from sacmt5.evidence.stress import stress_books
from sacmt5.evidence.verdict import decide, significance
from sacmt5.evidence.warnings import account_warnings, profit_warnings
from sacmt5.export.stages import TESTING
from sacmt5.market.folds import Fold
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, without_guards, without_halts
from sacmt5.market.portfolio import days_a_year
from sacmt5.market.simulator import CHARGES, Leg, Policy, simulate, simulate_together
from sacmt5.market.sizing import Sizes
from sacmt5.progress import Progress, silent

__all__ = ["Backtest", "BacktestResult", "Evaluation", "judge"]

PROGRESS_BARS = 500


@dataclass(frozen=True, kw_only=True, eq=False)
class Backtest:
    """One symbol's."""

    market: Market
    test: range
    policy: Policy
    """The exported actor. The same bar and holding must always give the same target."""
    folds: Sequence[Fold] = ()
    """The policy's, on which the baselines learn too. Those before the symbol joined are empty."""
    sized_policy: Callable[[Market], Policy] | None = None
    """`policy` for the same market in other lot steps."""
    sampled_policy: Policy | None = None
    learn_policy: Policy | None = None
    """A cheap equivalent of `policy`, for drawing the equity on the learning bars."""
    members: Sequence[Policy] = ()
    features: NDArray[Any] | None = None
    """For the ridge baseline: one row for each of the market's bars, known at its open."""
    baseline_sizes: Sizes | None = None
    """Where the market's were fitted to the policy's own positions."""
    seen_bars: int = 0
    """Test bars that the models had learned from."""

    @property
    def learn(self) -> range:
        """The bars that the first fold learned from. It may be empty."""
        return self.folds[0].learn if self.folds else range(0)


@dataclass(frozen=True, kw_only=True, eq=False)
class SymbolResult:
    backtest: Backtest
    books: pd.DataFrame
    """The policy's, on the test bars."""
    test: Performance
    share: Share


@dataclass(frozen=True, kw_only=True, eq=False)
class BacktestResult:
    judgement: Evaluation
    symbols: Sequence[SymbolResult]
    books: pd.DataFrame
    """These and the others are `account_books`."""
    learn_books: pd.DataFrame | None
    baseline_books: dict[str, pd.DataFrame]

    @property
    def markets(self) -> list[Market]:
        return [symbol.backtest.market for symbol in self.symbols]


def judge(*backtests: Backtest, tries: int = 1, progress: Progress = silent) -> BacktestResult:
    """One verdict on the account that trades all these symbols."""
    legs = [Leg(one.market, _remembering(one, progress), one.test) for one in backtests]
    markets, tests = [leg.market for leg in legs], [leg.bars for leg in legs]
    progress(TESTING)
    watched = [leg._replace(market=without_halts(leg.market)) for leg in legs]
    books = account_books(own_books := simulate_together(watched, loss_limits=True))
    own_tests = [
        performance([own], [leg.market], [leg.bars])
        for own, leg in zip(own_books, legs, strict=True)
    ]

    def measured(policies: Iterable[Policy]) -> Metrics:
        return metrics_of(account_books(list(map(simulate, markets, policies, tests))), markets)

    progress("Comparing with baselines, and under stress")
    baseline_books, timed = _baseline_books(backtests), list(map(timing, own_books, markets, tests))
    stressed = list(map(stress_books, own_books, markets, tests, (leg.policy for leg in legs)))
    case = Case(
        markets=markets,
        bars=tests,
        test=performance(own_books, markets, tests) if len(legs) > 1 else own_tests[0],
        own_tests=own_tests,
        shown=significance(
            by_day(books["net"]),
            by_day(account_books(timed)["net"]),
            days_a_year=days_a_year(markets, books.index),
            tries=tries,
        ),
        stress={name: metrics_of(one, markets) for name, one in _together(stressed).items()},
        own_stress=[
            {name: metrics_of(one, [market]) for name, one in own.items()}
            for own, market in zip(stressed, markets, strict=True)
        ],
        risk=assess_risk(own_books, legs),
        seen_bars=sum(one.seen_bars for one in backtests),
        daily=by_date(books["net"]),
        coarse_advice=size_advice(markets, tests) if _is_too_coarse(backtests, books) else None,
    )
    against = objections(case)
    verdict, reasons = decide(case, against)
    sampled = [one.sampled_policy for one in backtests if one.sampled_policy]
    years = books.groupby(pd.DatetimeIndex(books.index).year)
    judgement = Evaluation(
        verdict=verdict,
        reasons=reasons,
        objections=tuple(against),
        warnings=account_warnings(case.risk, markets[0].rules) + profit_warnings(case),
        test=case.test,
        significance=case.shown,
        risk=case.risk,
        sampled=measured(sampled) if sampled else None,
        baselines={name: metrics_of(other, markets) for name, other in baseline_books.items()},
        stress=case.stress,
        by_year={str(year): metrics_of(part, markets) for year, part in years},
        by_member=tuple(map(measured, zip(*(one.members for one in backtests), strict=True))),
    )
    learned = [
        simulate(one.market, one.learn_policy, one.learn)
        for one in backtests
        if one.learn and one.learn_policy
    ]
    each = zip(backtests, own_books, own_tests, _shares(own_books), strict=True)
    return BacktestResult(
        judgement=judgement,
        symbols=[
            SymbolResult(backtest=one, books=own, test=test, share=share)
            for one, own, test, share in each
        ],
        books=books,
        learn_books=account_books(learned) if learned else None,
        baseline_books=baseline_books,
    )


def _remembering(backtest: Backtest, progress: Progress) -> Policy:
    """Later passes mostly repeat the first one's questions, and the actor is the slow part."""
    if isinstance(backtest.policy, BandPolicy):
        return backtest.policy

    @cache
    def policy(bar: int, held_steps: int) -> int:
        if (bar - backtest.test.start) % PROGRESS_BARS == 0:
            progress(TESTING, bar - backtest.test.start, len(backtest.test))
        return backtest.policy(bar, held_steps)

    return policy


def _together(each: Sequence[dict[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    # Only a finer bar can be lacking, and the symbol's own then stands in.
    return {
        name: account_books([one.get(name, one["one_bar_late"]) for one in each])
        for name in max(each, key=len)
    }


def _is_too_coarse(backtests: Sequence[Backtest], books: pd.DataFrame) -> bool:
    if min(usual_steps(one.market, one.test) for one in backtests) >= FEWEST_STEPS:
        return False
    unrounded = [
        simulate(fine := one.market.with_fine_steps(), one.sized_policy(fine), one.test)
        for one in backtests
        if one.sized_policy
    ]
    return bool(unrounded) and is_another_strategy(
        by_day(books["net"]), by_day(account_books(unrounded)["net"])
    )


def _shares(own_books: Sequence[pd.DataFrame]) -> list[Share]:
    daily = (
        pd.concat([by_date(own["net"]) for own in own_books], axis=1, sort=True)
        .fillna(0)
        .to_numpy()
    )
    parts = np.array(
        [
            daily.sum(axis=0),
            [own[list(CHARGES)].to_numpy().sum() for own in own_books],
            daily.sum(axis=1) @ (daily - daily.mean(axis=0)),
        ]
    )
    totals = parts.sum(axis=1, keepdims=True)
    shares = parts / np.where(totals, totals, np.inf)
    return [Share(profit=profit, costs=costs, risk=risk) for profit, costs, risk in shares.T]


def _baseline_books(backtests: Sequence[Backtest]) -> dict[str, pd.DataFrame]:
    markets, spec = list(map(_baseline_market, backtests)), backtests[0].market.inputs
    folds, features = (
        [one.folds for one in backtests],
        [one.features for one in backtests if one.features is not None],
    )
    policies: dict[str, Iterable[Policy]] = {
        "flat": map(baselines.flat_policy, markets),
        "buy_and_hold": map(baselines.hold_policy, markets),
        "momentum": map(baselines.momentum_policy, markets),
        "reversal": map(baselines.reversal_policy, markets),
    }
    if spec.has_days:
        policies["yearly_momentum"] = map(baselines.yearly_momentum_policy, markets)
    if folds[0] and not spec.is_daily:
        policies["hour_of_day"] = map(baselines.hour_policy, markets, folds)
    if folds[0] and features:
        policies["ridge"] = ridge_policies(markets, features, folds)
    never_closed = [
        without_guards(market.with_rules(flat_over_weekend=False)) for market in markets
    ]
    held = {"buy_and_hold": never_closed, "yearly_momentum": never_closed}
    tests = [one.test for one in backtests]
    return {
        name: account_books(list(map(simulate, held.get(name, markets), each, tests)))
        for name, each in policies.items()
    }


def _baseline_market(backtest: Backtest) -> Market:
    """A full position is the account's risk, which a small deposit must not round away."""
    market = backtest.market
    if market.rules.max_lots:
        return market
    return market.changed(sizes=backtest.baseline_sizes or market.sizes).with_fine_steps()
