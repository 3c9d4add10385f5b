"""Put a policy through the test bars, beside the baselines and under stress, and judge it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise, starmap
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from sacmt5.evidence import baselines
from sacmt5.evidence.books import by_date, by_day, days_a_year, metrics_of, performance, timing
from sacmt5.evidence.evaluation import Evaluation
from sacmt5.evidence.objections import Case, objections
from sacmt5.evidence.risk import assess_risk
from sacmt5.evidence.stress import stress_books
from sacmt5.evidence.verdict import decide, significance
from sacmt5.evidence.warnings import account_warnings, profit_warnings
from sacmt5.market.folds import Fold
from sacmt5.market.market import Market
from sacmt5.market.policies import BandPolicy, without_guards, without_halts
from sacmt5.market.simulator import Policy, simulate
from sacmt5.progress import Progress, silent

__all__ = ["Backtest", "BacktestResult", "Evaluation", "judge"]

TESTING, PROGRESS_BARS = "Testing the exported policy", 500


@dataclass(frozen=True, kw_only=True, eq=False)
class Backtest:
    market: Market
    learn: range
    """The bars that the first fold learned from. It may be empty."""
    test: range
    refits: Sequence[int] = ()
    """The test bars before which the policy learned again. The baselines do too."""
    policy: Policy
    """The exported actor. The same bar and holding must always give the same target."""
    sized_policy: Callable[[Market], Policy] | None = None
    """`policy` for the same market at another `max_lots`, so that the report can resize it."""
    sampled_policy: Policy | None = None
    learn_policy: Policy | None = None
    """A cheap equivalent of `policy`, for drawing the equity on the learning bars."""
    members: Sequence[Policy] = ()
    features: NDArray[Any] | None = None
    """For the ridge baseline: one row for each of the market's bars, known at its open."""
    tries: int = 1
    seen_bars: int = 0
    """Test bars that the models had learned from."""

    @property
    def folds(self) -> list[Fold]:
        later = [range(self.learn.start, bar) for bar in self.refits]
        tests = starmap(range, pairwise([self.test.start, *self.refits, self.test.stop]))
        return list(map(Fold, [self.learn, *later], tests))


@dataclass(frozen=True, kw_only=True, eq=False)
class BacktestResult:
    backtest: Backtest
    judgement: Evaluation
    books: pd.DataFrame
    """The policy's, on the test bars."""
    learn_books: pd.DataFrame | None
    baseline_books: dict[str, pd.DataFrame]


def judge(backtest: Backtest, progress: Progress = silent) -> BacktestResult:
    market, bars = backtest.market, backtest.test
    # Later passes mostly repeat the first one's questions, and the actor is the slow part.
    is_data = isinstance(backtest.policy, BandPolicy)
    policy = backtest.policy if is_data else cache(backtest.policy)

    def watched(bar: int, held_steps: int) -> int:
        if (bar - bars.start) % PROGRESS_BARS == 0:
            progress(TESTING, bar - bars.start, len(bars))
        return policy(bar, held_steps)

    progress(TESTING)
    with ThreadPoolExecutor(1) as beside:  # onnxruntime lets go of the interpreter while it runs.
        sampling = backtest.sampled_policy and beside.submit(
            simulate, market, backtest.sampled_policy, bars
        )
        books = simulate(
            without_halts(market), policy if is_data else watched, bars, loss_limits=True
        )
        sampled = sampling.result() if sampling else None

    progress("Comparing with baselines, and under stress")
    baseline_books = _baseline_books(backtest)
    stress = {
        name: metrics_of(stressed, market)
        for name, stressed in stress_books(books, market, bars, policy).items()
    }
    learn_books = None
    if backtest.learn and backtest.learn_policy:
        learn_books = simulate(market, backtest.learn_policy, backtest.learn)

    test, risk = performance(books, market, bars), assess_risk(books, market, bars, policy)
    shown = significance(
        by_day(books["net"]),
        timing(books, market, bars),
        days_a_year=days_a_year(market),
        tries=backtest.tries,
    )
    case = Case(
        market=market,
        bars=bars,
        test=test,
        shown=shown,
        stress=stress,
        risk=risk,
        seen_bars=backtest.seen_bars,
        daily=by_date(books["net"]),
    )
    against = objections(case)
    verdict, reasons = decide(case, against)
    years = books.groupby(pd.DatetimeIndex(books.index).year)
    judgement = Evaluation(
        verdict=verdict,
        reasons=reasons,
        objections=tuple(against),
        warnings=account_warnings(risk, market.rules) + profit_warnings(case),
        test=test,
        significance=shown,
        risk=risk,
        sampled=None if sampled is None else metrics_of(sampled, market),
        baselines={name: metrics_of(other, market) for name, other in baseline_books.items()},
        stress=stress,
        by_year={str(year): metrics_of(part, market) for year, part in years},
        by_member=tuple(
            metrics_of(simulate(market, one, bars), market) for one in backtest.members
        ),
    )
    return BacktestResult(
        backtest=backtest,
        judgement=judgement,
        books=books,
        learn_books=learn_books,
        baseline_books=baseline_books,
    )


def _baseline_books(backtest: Backtest) -> dict[str, pd.DataFrame]:
    market = backtest.market
    never_closed = market.rules.model_copy(update={"flat_over_weekend": False})
    runs = {
        "flat": (market, baselines.flat_policy(market)),
        "buy_and_hold": (
            without_guards(replace(market, rules=never_closed)),
            baselines.hold_policy(market),
        ),
        "momentum": (market, baselines.momentum_policy(market)),
        "reversal": (market, baselines.reversal_policy(market)),
    }
    if backtest.learn and not market.inputs.is_daily:
        runs["hour_of_day"] = (market, baselines.hour_policy(market, backtest.folds))
    if backtest.learn and backtest.features is not None:
        runs["ridge"] = (market, baselines.ridge_policy(market, backtest.features, backtest.folds))
    return {name: simulate(*run, backtest.test) for name, run in runs.items()}
