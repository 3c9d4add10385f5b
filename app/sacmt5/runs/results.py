"""Write what a test found: the positions, the books, the report and the summary."""

from pathlib import Path

import pandas as pd

from sacmt5.evidence.judge import BacktestResult
from sacmt5.evidence.learning import Learning
from sacmt5.evidence.summary import Summary
from sacmt5.files import write_whole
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
) -> None:
    """`run` holds the models, and `bars` were tested. The report's commands name both."""
    write_whole(folder / POSITIONS, _positions(result).to_csv(lineterminator="\n").encode())
    books = result.books[["orders", "gross", *CHARGES, "net"]].round(6)
    write_whole(folder / BOOKS, books.to_csv(lineterminator="\n").encode())
    write_report(folder, summary, result, learning, run=run, bars=bars)
    write_summary(folder, summary)  # Last, since it is what makes a folder a run.


def write_summary(folder: Path, summary: Summary) -> None:
    current = summary.model_copy(update={"format": FORMAT})
    write_whole(folder / SUMMARY, (current.model_dump_json(indent=2) + "\n").encode())


def _positions(result: BacktestResult) -> pd.DataFrame:
    """A row for each bar of the policy's timeframe. A daily one is stamped with its date."""
    market, bars = result.backtest.market, result.backtest.test
    books, rows = result.books, slice(bars.start, bars.stop)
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
