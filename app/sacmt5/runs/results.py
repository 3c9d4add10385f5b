"""Write what a test found: the positions, the books, the report and the summary."""

import io
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sacmt5.evidence.books import MONEY, account_books, metrics_of
from sacmt5.evidence.coarseness import size_advice
from sacmt5.evidence.judge import BacktestResult, SymbolResult
from sacmt5.evidence.learning import Learning
from sacmt5.evidence.summary import FoldSummary, Summary, SymbolSummary
from sacmt5.files import write_whole
from sacmt5.market.folds import folds_of
from sacmt5.report.write import write_report
from sacmt5.steps.run_folder import BOOKS, FORMAT, POSITIONS, SUMMARY


def write_results(
    folder: Path,
    summary: Summary,
    result: BacktestResult,
    learning: Learning | None = None,
    *,
    run: Path,
    bars: Sequence[Path],
    flat_from: Sequence[int] = (),
) -> None:
    """`run` holds the models, and `bars` were tested. The report's commands name both.

    Each symbol's positions start at its bar in `flat_from`, where that is before its first fold.
    """
    first_bars = flat_from or [symbol.backtest.test.start for symbol in result.symbols]
    _write_table(folder / POSITIONS, map(_positions, result.symbols, first_bars))
    _write_table(folder / BOOKS, map(_books, result.symbols))
    write_report(folder, summary, result, learning, run=run, bars=bars)
    write_summary(folder, summary)  # Last, since it is what makes a folder a run.


def with_results(folds: Sequence[FoldSummary], result: BacktestResult) -> tuple[FoldSummary, ...]:
    """Each with what it made on the bars of this test."""
    days, by_symbol = [fold.first_day for fold in folds], []
    for symbol in result.symbols:
        first, tests = (
            symbol.backtest.test.start,
            (test for _, test in folds_of(symbol.backtest.market, days)),
        )
        by_symbol.append(
            [symbol.books[max(bars.start - first, 0) : max(bars.stop - first, 0)] for bars in tests]
        )
    parts = (account_books(each) for each in zip(*by_symbol, strict=True))
    return tuple(
        fold.model_copy(update={"test": metrics_of(books, result.markets) if len(books) else None})
        for fold, books in zip(folds, parts, strict=True)
    )


def symbol_summaries(
    result: BacktestResult, first_days: Sequence[date | None]
) -> tuple[SymbolSummary, ...]:
    return tuple(map(_symbol_summary, result.symbols, first_days))


def size_notes(result: BacktestResult) -> list[str]:
    """Unless the verdict has said it."""
    advice = size_advice(result.markets, [symbol.backtest.test for symbol in result.symbols])
    return [advice] if advice and "coarse" not in result.judgement.objections else []


def write_summary(folder: Path, summary: Summary) -> None:
    current = summary.model_copy(update={"format": FORMAT})
    write_whole(folder / SUMMARY, (current.model_dump_json(indent=2) + "\n").encode())


def _symbol_summary(result: SymbolResult, first_day: date | None) -> SymbolSummary:
    market, test = result.backtest.market, result.backtest.test
    return SymbolSummary(
        contract=market.contract,
        costs=market.costs,
        clock=market.clock,
        inputs=market.inputs,
        sizes=market.sizes,
        rate_path=market.rate_path,
        first_day=first_day,
        tested_steps=round(np.median(market.allowed_steps[test.start : test.stop])),
        bars_sha256=market.bars.sha256(),
        test=result.test,
        share=result.share,
    )


def _write_table(path: Path, by_symbol: Iterable[pd.DataFrame]) -> None:
    """Arrow writes a basket's million rows ten times as fast as pandas."""
    table = pd.concat(by_symbol).sort_index(kind="stable").reset_index()
    is_daily = (table["time"] == table["time"].dt.normalize()).all()
    columns = pa.Table.from_pandas(table, preserve_index=False)
    columns = columns.set_column(
        0, "time", columns[0].cast(pa.date32() if is_daily else pa.timestamp("s"))
    )
    plain = not any(set(symbol) & set(',"\r\n') for symbol in table["symbol"].unique())
    options = pa.csv.WriteOptions(include_header=False, quoting_style="none" if plain else "needed")
    pa.csv.write_csv(columns, rows := io.BytesIO(), options)
    write_whole(path, f"{','.join(table.columns)}\n".encode() + rows.getvalue())


def _books(result: SymbolResult) -> pd.DataFrame:
    return (
        result.books[["orders", *MONEY]]
        .round(6)
        .assign(symbol=result.backtest.market.contract.symbol)
    )


def _positions(result: SymbolResult, first_bar: int) -> pd.DataFrame:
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
