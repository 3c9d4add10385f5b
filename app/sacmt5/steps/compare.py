"""Runs side by side, on the dates that their tests share."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import combinations
from pathlib import Path

import pandas as pd

from sacmt5.errors import UserError
from sacmt5.evidence.books import trading_days
from sacmt5.evidence.evaluation import Metrics, Verdict
from sacmt5.evidence.metrics import drawdowns, sharpe, sharpe_difference
from sacmt5.evidence.objections import FEWEST_DAYS
from sacmt5.record import Record
from sacmt5.steps.run_folder import Run, open_run


class Side(Metrics):
    """One run on the shared dates."""

    folder: Path
    symbol: str
    """Or a word for the basket."""
    timeframe: str
    verdict: Verdict
    """On its whole test."""


class Difference(Record):
    """In the yearly Sharpe ratio, which doesn't depend on the size."""

    ahead: Path
    behind: Path
    sharpe: float
    low: float | None
    """The intervals of all the pairs hold together 95% of the time. None with too few days."""
    high: float | None
    more_than_luck: bool


class Comparison(Record):
    first: date
    last: date
    runs: tuple[Side, ...]
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]


def compare(run_folders: Sequence[Path | str]) -> Comparison:
    """It reads results that were seen already, so it adds no try to the ledger."""
    if len(run_folders) < 2:
        raise UserError("It takes two runs to compare. sacmt5 runs lists them.")
    runs = [open_run(folder) for folder in run_folders]
    whole = [run.books() for run in runs]
    days = [pd.DatetimeIndex(trading_days(books.index)) for books in whole]
    first, last = max(one[0] for one in days), min(one[-1] for one in days)
    if first > last:
        spans = (
            f"{run.folder} {one[0]:%Y-%m-%d} to {one[-1]:%Y-%m-%d}"
            for run, one in zip(runs, days, strict=True)
        )
        raise UserError(
            f"The tests share no dates: {'; '.join(spans)}. Use evaluate to test them on the same."
        )
    shared = [
        books.set_axis(day).sort_index(kind="stable")[first:last]
        for books, day in zip(whole, days, strict=True)
    ]
    # A market that was shut on a day made nothing on it.
    daily = pd.concat([books["net"].groupby(level=0).sum() for books in shared], axis=1, sort=True)
    results = daily.fillna(0).to_numpy().T
    days_a_year = max(run.summary.test.days / run.summary.test.years for run in runs)
    sides = [
        Side(
            folder=run.folder,
            symbol=run.summary.label,
            timeframe=run.summary.inputs.decision,
            verdict=run.summary.verdict,
            sharpe=sharpe(result, days_a_year),
            net_return=result.sum() / run.summary.rules.deposit,
            max_drawdown=drawdowns(books["net"].to_numpy().cumsum()).max(initial=0)
            / run.summary.rules.deposit,
            trades=int(books["orders"].sum()),
            days=books.index.nunique(),
        )
        for run, books, result in zip(runs, shared, results, strict=True)
    ]

    pairs = list(combinations(sorted(range(len(runs)), key=lambda one: -sides[one].sharpe), 2))
    differences = []
    for ahead, behind in pairs:
        low = high = None
        if min(sides[ahead].days, sides[behind].days) >= FEWEST_DAYS:
            low, high, _ = sharpe_difference(
                results[ahead], results[behind], days_a_year, len(pairs)
            )
        is_fair = not (_saw_its_test(runs[ahead]) or _saw_its_test(runs[behind]))
        differences.append(
            Difference(
                ahead=runs[ahead].folder,
                behind=runs[behind].folder,
                sharpe=sides[ahead].sharpe - sides[behind].sharpe,
                low=low,
                high=high,
                more_than_luck=is_fair and low is not None and low > 0,
            )
        )
    return Comparison(
        first=first.date(),
        last=last.date(),
        runs=tuple(sides),
        differences=tuple(differences),
        notes=tuple(_notes(runs, sides)),
    )


def _saw_its_test(run: Run) -> bool:
    return "learned_bars" in run.summary.objections


def _notes(runs: list[Run], sides: list[Side]) -> Iterator[str]:
    if min(side.days for side in sides) < FEWEST_DAYS:
        yield f"It takes {FEWEST_DAYS} shared days to tell a difference from luck."
    for run in filter(_saw_its_test, runs):
        yield f"{run.folder} learned from its test bars, so no difference from it counts."
    if len({run.summary.simulated for run in runs}) > 1:
        yield "Some of these markets are simulated, and some are real."
    costs = {(one.contract.symbol, one.costs) for run in runs for one in run.summary.symbols}
    if len(costs) > len(dict(costs)):
        yield "The runs assume different costs, which may be all that sets them apart."
    if max(sides, key=lambda side: side.sharpe).verdict != "edge":
        yield "The run in front has shown no edge of its own. Beating another run is not one."
