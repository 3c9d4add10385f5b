"""A Strategy Tester result beside Python's, and what a trader should know before trusting it."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from sacmt5.evidence.metrics import drawdowns
from sacmt5.evidence.summary import Summary
from sacmt5.export.expert import ExpertKind
from sacmt5.inputs.spec import symbol_named
from sacmt5.report.write import ForwardFigures
from sacmt5.steps.reconcile import Reconciliation
from sacmt5.steps.run_folder import BOOKS, Run
from sacmt5.terminal.report import Deal, StrategyReport

DAY = timedelta(days=1)
CHEAPER_SHARE = 0.95
"""Costs below this share of those assumed are flagged. Rounding and slippage explain the rest."""
GOOD_QUALITY_PERCENT = 90
NO_FIGURE = "-"

Deals = dict[str, list[Deal]]
"""By the run's name for their symbol."""


def unseen_days(summary: Summary) -> tuple[date, date]:
    """The first whole day of the run's test that the models never saw, and its last day.

    Both are the server's. For a refit of format 1 the first comes after the last.
    """
    learned, first_tested, last_tested = (
        _server_day(summary, time)
        for time in (summary.learned.last, summary.tested.first, summary.tested.last)
    )
    first = max(learned + DAY, first_tested) if summary.trades_learned_bars else first_tested
    return first, last_tested


def tested_deposit(summary: Summary) -> int:
    """The tester takes whole numbers."""
    return max(round(summary.rules.deposit), 1)


def has_tested_size(summary: Summary, report: StrategyReport) -> bool:
    return bool(summary.rules.max_lots) or report.deposit == tested_deposit(summary)


def deals_by_symbol(summary: Summary, report: StrategyReport, given: dict[str, str]) -> Deals:
    """`given` are the broker's names that the user gave. One that fits no symbol stays as it is."""
    symbols = [one.contract.symbol for one in summary.symbols]
    own = {theirs: ours for ours, theirs in given.items()}
    found: Deals = {symbol: [] for symbol in symbols}
    for deal in report.deals:
        if name := deal.symbol:
            name = own.get(name) or symbol_named(name, symbols) or name
            found.setdefault(name if summary.is_basket else symbols[0], []).append(deal)
    return found


def side_by_side(
    run: Run,
    kind: ExpertKind,
    tick_model: str,
    report: StrategyReport,
    deals: Deals,
    notes: list[str],
) -> ForwardFigures:
    money = report.currency
    net, drawdown, orders = _python_figures(run, kind, report) or (NO_FIGURE,) * 3
    fall = report.equity_drawdown
    rows: list[tuple[str, str | int | float, str | int | float]] = [
        (f"Net profit, {money}", report.net_profit, net),
        (f"Largest fall in equity, {money}", NO_FIGURE if fall is None else fall, drawdown),
        ("Deals, or Python's orders (a reversal is two deals)", report.total_deals, orders),
    ]
    if run.summary.is_basket and kind == "target":
        books = _python_books(run, report)
        for symbol, own in deals.items():
            made = sum(deal.profit + deal.commission + deal.swap for deal in own)
            ours = None if books is None else books[books["symbol"] == symbol]
            net, orders = (NO_FIGURE,) * 2 if ours is None else _net_and_orders(ours)
            rows.append((f"{symbol}: net profit, {money}", round(float(made), 2), net))
            rows.append((f"{symbol}: deals, or orders", len(own), orders))
    dates = f"{report.from_date} to {report.to_date - DAY}"
    label = "overlaps training" if _overlaps_training(run.summary, report) else "unseen dates"
    return ForwardFigures(
        title=f"Strategy Tester: {kind} EA, {tick_model}, {dates} ({label})",
        time=[deal.time for deal in report.deals],
        balance=[deal.balance for deal in report.deals],
        rows=rows,
        notes=notes,
    )


def _python_figures(
    run: Run, kind: ExpertKind, report: StrategyReport
) -> tuple[float, float, int] | None:
    """Net profit, the largest fall and orders on the report's dates, if the run tested them."""
    summary = run.summary
    if kind == "wizard":
        # Only the whole test's figure is kept, which in format 1 may be of several models.
        first_unseen, last_tested = unseen_days(summary)
        is_the_test = (
            first_unseen - _server_day(summary, summary.tested.first) <= DAY
            and (report.from_date, report.to_date) == (first_unseen, last_tested + DAY)
            and has_tested_size(summary, report)
        )
        if summary.is_basket or not is_the_test:
            return None
        whole, deposit = summary.stress["direction_only"], summary.rules.deposit
        return whole.net_return * deposit, whole.max_drawdown * deposit, whole.trades
    if (books := _python_books(run, report)) is None:
        return None
    net, orders = _net_and_orders(books)
    profit = np.r_[0, books.groupby("time")["net"].sum().cumsum()]
    return net, float(drawdowns(profit).max()), orders


def _python_books(run: Run, report: StrategyReport) -> pd.DataFrame | None:
    """On the report's dates, if the run tested them at that size. It may be shared without them."""
    summary, path = run.summary, run.folder / BOOKS
    first_unseen, last_tested = unseen_days(summary)
    is_tested = first_unseen <= report.from_date and report.to_date <= last_tested + DAY
    if not (is_tested and has_tested_size(summary, report) and path.is_file()):
        return None
    books = pd.read_csv(path, parse_dates=["time"], converters={"symbol": str})
    days = summary.clock.to_server(books["time"].to_numpy("datetime64[s]")).astype("datetime64[D]")
    return books[(days >= np.datetime64(report.from_date)) & (days < np.datetime64(report.to_date))]


def _net_and_orders(books: pd.DataFrame) -> tuple[float, int]:
    return float(books["net"].sum()), int(books["orders"].sum())


def agreement(found: Reconciliation) -> str:
    causes = ", ".join(f"{cause} ({bars:,})" for cause, bars in found.causes.items())
    rest = f" Likely causes of the rest: {causes}." if causes else ""
    return f"The EA and Python agree on {found.agreeing_bars:,} of {found.bars:,} bars.{rest}"


def doubts(
    run: Run,
    kind: ExpertKind,
    tick_model: str,
    report: StrategyReport,
    deals: Deals,
    found: Reconciliation | str,
) -> Iterator[str]:
    """`found` is the reconciliation, or the reason why there is none."""
    summary = run.summary
    if not has_tested_size(summary, report):
        yield (
            f"The run is sized for a deposit of {summary.rules.deposit:,.0f}, and this pass for "
            f"{report.deposit:,.0f}, so Python has no profit to show. For that, give sacmt5 "
            "evaluate the same --deposit."
        )
    if _overlaps_training(summary, report):
        yield (
            f"These dates overlap training, which ran to {summary.learned.last:%Y-%m-%d}. "
            "The result says nothing of unseen markets."
        )
    elif report.to_date > unseen_days(summary)[1] + DAY:
        yield (
            f"Python has no profit to show: its test ended on {summary.tested.last:%Y-%m-%d}. "
            "For that, pull the later bars and use sacmt5 evaluate."
        )
    if isinstance(found, str):
        yield f"This test could not be reconciled with Python's decisions. {found}"
        # The report shows commission, but not the spread.
        what, paid = "commission", -sum(deal.commission for deal in report.deals)
        assumed = sum(
            deal.lots * (one.costs.commission_per_lot_per_side or 0)
            for one in summary.symbols
            for deal in deals[one.contract.symbol]
        )
    else:
        what = "costs"
        paid, assumed = sum(found.costs_paid.values()), sum(found.costs_assumed.values())
    if assumed - paid > (1 - CHEAPER_SHARE) * abs(assumed) + 0.01:
        yield (
            f"The tester's costs were lower than those assumed: {paid:z,.2f} {report.currency} of "
            f"{what} against {assumed:,.2f}. Its profit is flattered by the difference."
        )
    if tick_model != "real-ticks":
        yield "Without real ticks the tester charges minimum spreads, which flatter it."
    if (quality := quality_percent(report)) is not None and quality < GOOD_QUALITY_PERCENT:
        yield (
            f"The tester's history quality was {report.history_quality}. It made up the rest of "
            "the ticks, with minimum spreads."
        )
    if not report.total_deals:
        yield "The EA made no trades."
    elif summary.is_basket and kind == "wizard":
        yield f"The wizard EA trades only its chart's symbol, {report.symbol}, and not the basket."
    elif summary.is_basket and (books := _python_books(run, report)) is not None:
        traded = books[books["orders"] > 0]["symbol"].unique()
        if idle := ", ".join(symbol for symbol in traded if not deals[symbol]):
            yield (
                f"The EA made no trades in {idle}, and Python did. If the broker has another name "
                "for one, give it with --broker-symbol."
            )


def quality_percent(report: StrategyReport) -> int | None:
    digits = re.match(r"\d+", report.history_quality)
    return int(digits[0]) if digits else None


def _overlaps_training(summary: Summary, report: StrategyReport) -> bool:
    """With folds it can't, since each day's weights were learned before it."""
    return summary.trades_learned_bars and report.from_date <= _server_day(
        summary, summary.learned.last
    )


def _server_day(summary: Summary, standard_time: datetime) -> date:
    server_times = summary.clock.to_server(np.array([standard_time], "datetime64[s]"))
    return date.fromisoformat(str(server_times[0].astype("datetime64[D]")))
