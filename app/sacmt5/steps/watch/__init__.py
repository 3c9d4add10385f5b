"""Whether a live or shadow account is doing what its run's test promised."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.evidence.books import by_day, trading_days
from sacmt5.evidence.coarseness import FEWEST_STEPS
from sacmt5.evidence.metrics import Z, drawdowns, sharpe
from sacmt5.evidence.objections import count
from sacmt5.evidence.sequential import ALARM_WEALTH, PROOF_WEALTH, Promise, evidence_of_decay
from sacmt5.evidence.summary import Summary
from sacmt5.market.rules import ACCOUNT_RULES, SIZE_RULES
from sacmt5.steps.reconcile import read_own_journal
from sacmt5.steps.reconcile.journal import Stretch, by_symbol
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.watch import confirming, stops
from sacmt5.steps.watch.books import account_books
from sacmt5.steps.watch.costs import costs_paid, too_dear
from sacmt5.steps.watch.findings import Profit, Status, Watch
from sacmt5.steps.watch.page import write_page

__all__ = ["Watch", "watch"]

FIRST_DAYS = 20


def watch(
    run_folder: Path | str,
    journal: Path | str,
    out: Path | str | None = None,
    *,
    today: date | None = None,
) -> Watch:
    """Write the page at `out`, or else in the run's folder `watch`. Nothing else is changed."""
    run, journal = open_run(run_folder), Path(journal)
    run.require_trained()
    page = Path(out or run.folder / "watch" / f"{journal.stem}.html")
    if page.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The page can't be written at {page}. Give --out a name ending in .html.")
    summary = run.summary
    stretches, is_from_tester = read_own_journal(summary, journal), journal.match("tester_*")
    whole = account_books(stretches, summary)
    data_end = max(summary.learned.last, summary.tested.last)
    books = whole[whole.index >= data_end + timedelta(seconds=summary.inputs.timeframe.seconds)]

    tested = by_day(run.books()["net"])
    promise = Promise.of(tested, summary.significance.tries)
    days = _days(books, promise, float(tested.mean()))
    finished = days[days.index < _first_open_day(books)] if len(books) else days
    decay, edge = (float(finished[name].to_numpy().max(initial=1)) for name in ("decay", "edge"))
    alarm_day = min(
        (day.date() for day in finished[finished["decay"] >= ALARM_WEALTH].index), default=None
    )
    profit = _profit(books, days, summary) if len(books) else None
    today = today or date.today()
    silence = None if is_from_tester else stops.silence(stretches, today)
    # An old journal that has only just been copied is being looked back on.
    is_left = stops.is_long_before(date.fromtimestamp(journal.stat().st_mtime), today)

    troubles: list[tuple[Status, str | None]] = [
        ("alarm", _alarm(alarm_day) if alarm_day else None),
        ("costly", too_dear(whole, summary, journal)),
        *(("stopped", reason) for reason in stops.halts(stretches, summary)),
        ("stopped", silence if is_left else None),
    ]
    found = [(status, reason) for status, reason in troubles if reason]
    if not alarm_day and summary.verdict == "edge":
        found.append(_standing(len(days), decay))
    elif not alarm_day:
        found += _proof(summary, stretches, books, edge, is_from_tester=is_from_tester)

    result = Watch(
        run=summary.name,
        verdict=summary.verdict,
        journal=journal,
        page=page,
        shadow=stretches[-1].setup.shadow,
        status=found[0][0],
        reasons=(*(reason for _, reason in found), *_against_the_range(profit, summary)),
        currency=summary.contract.account_currency,
        profit=profit,
        costs=tuple(costs_paid(whole, summary, shadow=stretches[-1].setup.shadow)),
        evidence_of_decay=decay,
        evidence_of_edge=edge,
        alarm_day=alarm_day,
        notes=(
            *([silence] if silence and not is_left else []),
            *_notes(summary, stretches, whole, books),
        ),
    )
    write_page(result, summary, days)
    return result


def _first_open_day(books: pd.DataFrame) -> np.datetime64:
    """A bet on it could be won now, and lost later: tonight, or when a shut market opens."""
    rows = books.assign(day=trading_days(books.index))
    last = rows[rows.index > rows.index[-1] - timedelta(weeks=2)].groupby("symbol").tail(1)
    return np.datetime64(min([rows["day"].iloc[-1], *last["day"][last["position"] != 0]]))


def _days(books: pd.DataFrame, promise: Promise, tested_mean: float) -> pd.DataFrame:
    """Each forward day's profit, the tested range of the sum so far, and the evidence."""
    daily, age = by_day(books["net"]), np.arange(1, len(set(trading_days(books.index))) + 1)
    # The days' own luck, and the error in the test's mean, which adds up.
    reach = Z * promise.deviation * np.sqrt(promise.persistence * (age + age**2 / promise.days))
    columns = {
        "net": daily,
        "expected": tested_mean * age,
        "low": tested_mean * age - reach,
        "high": tested_mean * age + reach,
        "decay": evidence_of_decay(daily, promise),
        "edge": confirming.evidence_of_edge(books, promise),
    }
    return pd.DataFrame(columns, index=pd.DatetimeIndex(np.unique(trading_days(books.index))))


def _profit(books: pd.DataFrame, days: pd.DataFrame, summary: Summary) -> Profit:
    last = days.iloc[-1]
    return Profit(
        first=books.index[0],
        last=books.index[-1],
        days=len(days),
        orders=int(books["orders"].sum()),
        net_money=books["net"].sum(),
        own_net_money=books["own_net"].sum(),
        expected_money=last["expected"],
        low_money=last["low"],
        high_money=last["high"],
        sharpe=sharpe(days["net"].to_numpy(), summary.test.days / summary.test.years),
        drawdown_money=drawdowns(books["net"].groupby(level=0).sum().to_numpy().cumsum()).max(),
    )


def _alarm(day: date) -> str:
    return (
        f"By {day} the results had fallen too far short of the test. That happens to at most 1 in "
        f"{ALARM_WEALTH:.0f} accounts whose edge holds, however often they are looked at. Run "
        "reconcile to see whether the EA traded as it should, and train on newer bars."
    )


def _standing(days: int, decay: float) -> tuple[Status, str]:
    if days < FIRST_DAYS:
        return "too-early", f"It takes {FIRST_DAYS} trading days after the run's data."
    return "on-track", (
        f"The evidence that the edge has gone has reached {decay:.1f}, and the alarm is at "
        f"{ALARM_WEALTH:.0f}. A faint edge can be gone for years before that shows."
    )


def _against_the_range(profit: Profit | None, summary: Summary) -> Iterator[str]:
    if profit:
        made, low, high = profit.net_money, profit.low_money, profit.high_money
        place = "below" if made < low else "above" if made > high else "within"
        yield (
            f"In {count(profit.days, 'trading day')} it made {made:+z,.2f} "
            f"{summary.contract.account_currency} at the tested size. That is {place} the tested "
            f"range of {low:+z,.2f} to {high:+z,.2f}, which holds 19 accounts in 20 on any one day."
        )


def _proof(
    summary: Summary,
    stretches: list[Stretch],
    books: pd.DataFrame,
    edge: float,
    *,
    is_from_tester: bool,
) -> list[tuple[Status, str]]:
    if obstacle := confirming.obstacle(summary, stretches, is_from_tester=is_from_tester):
        return [("unproven", f"This journal can't confirm the run. {obstacle}")]
    reached = f"The evidence of an edge on the forward bars has reached {edge:,.1f}"
    if edge < PROOF_WEALTH:
        return [("unproven", f"{reached}, and it takes {PROOF_WEALTH:.0f}.")]
    if doubts := confirming.doubts(summary, stretches, books):
        more = f"{reached}, but they don't pass the verdict's other checks."
        return [("unproven", reason) for reason in (more, *doubts)]
    luck = f"With no edge, at most 1 account in {PROOF_WEALTH:.0f} ever reaches {PROOF_WEALTH:.0f}."
    return [("confirmed", f"{reached}. {luck} They pass the verdict's other checks too.")]


def _notes(
    summary: Summary, stretches: list[Stretch], whole: pd.DataFrame, forward: pd.DataFrame
) -> Iterator[str]:
    setup = stretches[-1].setup
    if earlier := len(whole) - len(forward):
        yield (
            f"{earlier:,} of the journal's {count(len(whole), 'bar')} are not after the run's "
            "data, so only their costs count."
        )
    if setup.shadow:
        yield (
            "A shadow fills on paper, at the real quotes. Its slippage, commission and swap are "
            "the run's."
        )
    if by_hand := int(whole["by_hand"].sum()):
        yield (
            f"On {count(by_hand, 'bar')} the position changed without a deal of the EA's, as when "
            "it is closed by hand. Those changes are counted at the next decision's price."
        )
    free = {"rollover_guard", *SIZE_RULES, *ACCOUNT_RULES}
    changed = [
        name
        for name, value in setup.rules
        if name not in free and value != getattr(summary.rules, name)
    ]
    if changed:
        yield f"The EA's inputs differ from the test's in: {', '.join(changed)}."
    if setup.rules.max_lots and not summary.rules.max_lots:
        yield "MaxLots fixes a size that the test set by risk, so it is not the tested strategy."
    for index, own in by_symbol(stretches).items():
        symbol, steps = summary.symbols[index], np.median([t.allowed_steps for t in own[-1].turns])
        if steps < FEWEST_STEPS <= (symbol.tested_steps or 0):
            yield (
                f"A full position of {symbol.contract.symbol} is {steps:g} of the broker's lot "
                f"steps, and was {symbol.tested_steps} in the test, so it is another strategy."
            )
    recent = forward[forward.index > forward.index.max() - timedelta(weeks=4)]
    if len(recent) < len(forward) and not recent["position"].any():
        yield (
            "It has held nothing for four weeks, which counts neither for it nor against it. The "
            f"test was flat {summary.test.time_flat:.0%} of the time."
        )
