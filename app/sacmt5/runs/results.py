"""Write what a test found: the positions, the books, the report and the summary."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sacmt5.evidence.books import metrics_of
from sacmt5.evidence.judge import BacktestResult
from sacmt5.evidence.learning import Learning
from sacmt5.evidence.summary import FoldSummary, Summary
from sacmt5.files import write_whole
from sacmt5.market.folds import folds_of
from sacmt5.market.simulator import CHARGES
from sacmt5.report.write import write_report
from sacmt5.steps.run_folder import BOOKS, FORMAT, POSITIONS, SUMMARY


def write_results(
    folder: Path,
    summary: Summary,
    result: BacktestResult,
    learning: Learning | None = None,
    *,
    run: Path,
    bars: Path | None,
    flat_from: int | None = None,
) -> None:
    """`run` holds the models, and `bars` were tested. The report's commands name both.

    The positions start at the bar `flat_from`, where that is before the first fold.
    """
    positions = _positions(result, result.backtest.test.start if flat_from is None else flat_from)
    write_whole(folder / POSITIONS, positions.to_csv(lineterminator="\n").encode())
    books = result.books[["orders", "gross", *CHARGES, "net"]].round(6)
    write_whole(folder / BOOKS, books.to_csv(lineterminator="\n").encode())
    write_report(folder, summary, result, learning, run=run, bars=bars)
    write_summary(folder, summary)  # Last, since it is what makes a folder a run.


def with_results(folds: Sequence[FoldSummary], result: BacktestResult) -> tuple[FoldSummary, ...]:
    """Each with what it made on the bars of this test."""
    market, first = result.backtest.market, result.backtest.test.start
    tests = (test for _, test in folds_of(market, [fold.first_day for fold in folds]))
    parts = (result.books[max(bars.start - first, 0) : max(bars.stop - first, 0)] for bars in tests)
    return tuple(
        fold.model_copy(update={"test": metrics_of(books, market) if len(books) else None})
        for fold, books in zip(folds, parts, strict=True)
    )


def write_summary(folder: Path, summary: Summary) -> None:
    current = summary.model_copy(update={"format": FORMAT})
    write_whole(folder / SUMMARY, (current.model_dump_json(indent=2) + "\n").encode())


def _positions(result: BacktestResult, first_bar: int) -> pd.DataFrame:
    """A row for each bar of the policy's timeframe. A daily one is stamped with its date."""
    market, rows = result.backtest.market, slice(first_bar, result.backtest.test.stop)
    books = result.books[["position", "steps"]].assign(stopped=result.books["stopped"].astype(int))
    books = books.reindex(pd.DatetimeIndex(market.bars.time[rows], name="time"), fill_value=0)
    books = books.astype({"stopped": bool})
    if market.inputs.is_daily:
        decides = ~market.frozen[rows]
        closed = (
            (books["stopped"] | (books["steps"] == 0)).groupby(decides.cumsum()).transform("any")
        )
        books = books.assign(stopped=books["stopped"] | (closed & (books["steps"] != 0)))
        books = books.set_axis(pd.DatetimeIndex(market.dates[rows], name="time"))[decides]
    return (
        books[["position", "stopped"]]
        .astype({"stopped": int})
        .assign(
            symbol=market.contract.symbol, lots=(books["steps"] * market.contract.lot_step).round(8)
        )
    )
