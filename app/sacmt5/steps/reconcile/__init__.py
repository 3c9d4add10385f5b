"""An EA's decisions, from the tester or an account, against Python's."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary
from sacmt5.export.runtime import Models
from sacmt5.history.clock import HOUR
from sacmt5.history.clock.detection import detect_clock
from sacmt5.history.resampling import bar_opens
from sacmt5.history.timeframes import H1
from sacmt5.market.simulator import CHARGES
from sacmt5.record import Record
from sacmt5.steps.reconcile.causes import Cause, Disagreement, against_replay, missed
from sacmt5.steps.reconcile.journal import NEWS_RESULTS, Setup, Stretch, by_symbol, read_journal
from sacmt5.steps.reconcile.replay import costs_of, replay_market, replay_stretch
from sacmt5.steps.reconcile.tested import Tested
from sacmt5.steps.run_folder import POSITIONS, open_run


class Delay(Record):
    time: datetime
    """When the news pause held an order back, on the server's clock."""
    minutes: float | None
    """Until the EA went on. None where the bar ended first."""


class Reconciliation(Record):
    journal: Path
    first: datetime
    last: datetime
    """Both on the server's clock."""
    bars: int
    """Each symbol's are counted."""
    agreeing_bars: int
    tested_bars: int
    """Those that were also held against the run's own test."""
    symbols: dict[str, tuple[int, int]] = Field(default_factory=dict)
    """Each one's agreeing bars, and all its bars."""
    causes: dict[Cause, int]
    """The bars that don't agree, by likely cause."""
    first_disagreement: Disagreement | None
    costs_paid: dict[str, float]
    costs_assumed: dict[str, float]
    """For the same deals. Both are in `currency`, and charges are positive."""
    currency: str
    news_delays: tuple[Delay, ...] = ()
    notes: tuple[str, ...]

    @property
    def agreement(self) -> float:
        """The share of bars that agree."""
        return self.agreeing_bars / self.bars


def find_journals(common_files_folder: Path, run_name: str) -> list[Path]:
    """A run's journals in the terminals' `Common/Files`, oldest first."""
    paths = Path(common_files_folder, "sacmt5", run_name).glob("*.csv")
    return sorted(paths, key=lambda path: (path.stat().st_mtime_ns, len(path.name), path.name))


def read_own_journal(summary: Summary, journal: Path) -> list[Stretch]:
    stretches = read_journal(journal)
    own = (summary.models_sha256, *summary.earlier_models_sha256)
    if any(stretch.setup.sha256 not in own for stretch in stretches):
        raise UserError(
            f"{journal} was written by other models than those of {summary.name}. "
            "Give the run whose name the journal's folder has."
        )
    if any(stretch.setup.symbol_index >= len(summary.symbols) for stretch in stretches):
        raise UserError(f"{journal} has a symbol that the run lacks. Give it as the EA wrote it.")
    return stretches


def reconcile(run_folder: Path | str, journal: Path | str) -> Reconciliation:
    """Replay the journal with the run's models. On the test's dates, compare with the test too."""
    run = open_run(run_folder)
    stretches = read_own_journal(run.summary, Path(journal))
    summary, models = run.summary, run.models()
    journals, positions = (
        by_symbol(stretches),
        pd.read_csv(run.folder / POSITIONS, dtype={"symbol": str}, keep_default_na=False),
    )
    true_clock = _true_clock(next(iter(journals.values())))
    first, last = stretches[0].turns[0].bar_time, max(it.turns[-1].bar_time for it in stretches)
    tests = [
        Tested(summary, symbol, positions, "another clock" if true_clock else "other bars")
        for symbol in summary.symbols
    ]
    verdicts = {
        test.symbol.contract.symbol: list(
            _verdicts(journals.get(index, []), test, models, first, last)
        )
        for index, test in enumerate(tests)
    }

    delays = tuple(sorted(_news_delays(stretches), key=lambda delay: delay.time))
    disagreements = sorted(filter(None, chain(*verdicts.values())), key=lambda found: found.time)
    bars = sum(map(len, verdicts.values()))
    paid, assumed = np.sum([costs_of(stretch, summary) for stretch in stretches], axis=0).tolist()
    return Reconciliation(
        journal=Path(journal),
        first=first,
        last=last,
        bars=bars,
        agreeing_bars=bars - len(disagreements),
        tested_bars=sum(test.compared_bars for test in tests),
        symbols={name: (own.count(None), len(own)) for name, own in verdicts.items()},
        causes=dict(Counter(found.cause for found in disagreements).most_common()),
        first_disagreement=next(iter(disagreements), None),
        costs_paid=dict(zip(CHARGES, paid, strict=True)),
        costs_assumed=dict(zip(CHARGES, assumed, strict=True)),
        currency=summary.contract.account_currency,
        news_delays=delays,
        notes=tuple(
            chain(_notes(stretches[-1].setup, true_clock, delays), _symbol_notes(tests, journals))
        ),
    )


def _verdicts(
    stretches: list[Stretch], test: Tested, models: Models, first: datetime, last: datetime
) -> Iterator[Disagreement | None]:
    """On each of one symbol's bars. `first` and `last` are the whole journal's."""
    yield from test.left_untraded(first, stretches[0].turns[0].bar_time if stretches else last)
    for index, stretch in enumerate(stretches):
        market, setup = replay_market(stretch, test.summary), stretch.setup
        if index:
            yield from missed(stretch, after=stretches[index - 1].turns[-1])
        is_as_tested = test.has_settings_of(setup, market)
        for replayed in replay_stretch(stretch, market, models):
            found = against_replay(replayed, setup)
            yield test.check(replayed, setup, found) if is_as_tested else found
    if stretches:
        yield from test.left_untraded(stretches[-1].turns[-1].bar_time, last)


def _true_clock(stretches: list[Stretch]) -> str | None:
    """The clock that the bars' weekends show, if for most of them it isn't the one the EA used."""
    shifts = {bar.time: bar.shift for stretch in stretches for bar in stretch.bars}
    shifts |= {bar.time: bar.shift for stretch in stretches for bar in stretch.skipped}
    times = np.array(sorted(shifts), "datetime64[s]")
    try:
        hours = pd.DataFrame({"time": np.unique(bar_opens(times, H1))})
        clock = detect_clock(
            hours, bar_hours=max(stretches[0].setup.bar_seconds // H1.seconds, 1)
        ).clock
    except UserError:
        return None
    used = np.array([shifts[time] for time in sorted(shifts)])
    return clock.name if np.mean(clock.to_standard(times) != times + used * HOUR) > 0.5 else None


def _news_delays(stretches: list[Stretch]) -> Iterator[Delay]:
    for turn in (turn for stretch in stretches for turn in stretch.turns):
        if turn.news_since:
            minutes = (turn.outcome.time - turn.news_since).total_seconds() / 60
            went_on = turn.outcome.result not in NEWS_RESULTS
            yield Delay(time=turn.news_since, minutes=minutes if went_on else None)


def _notes(latest: Setup, true_clock: str | None, delays: tuple[Delay, ...]) -> Iterator[str]:
    if waits := [delay.minutes for delay in delays if delay.minutes is not None]:
        yield (
            f"The news pause delayed the order on {len(waits):,} of the bars, by up to "
            f"{max(waits):.0f} minutes. The test has no such delay."
        )
    if true_clock:
        yield f"The bars' weekends suggest the clock {true_clock}, which the EA didn't use."
    if latest.shadow:
        yield "The EA was in shadow mode, so its positions are on paper and it paid nothing."


def _symbol_notes(tests: list[Tested], journals: dict[int, list[Stretch]]) -> Iterator[str]:
    for index, contract in enumerate(test.symbol.contract for test in tests):
        if index not in journals:
            yield f"The EA decided nothing on {contract.symbol}. Its Experts tab says why."
        elif (theirs := journals[index][-1].setup.units_per_lot) != contract.units_per_lot:
            yield (
                f"A lot of {contract.symbol} is {theirs:g} units at this broker, and "
                f"{contract.units_per_lot:g} in the run."
            )
    if resized := [test.symbol.contract.symbol for test in tests if test.had_another_size]:
        yield (
            f"On {', '.join(resized)} the EA sized for another deposit, lot or exchange rate than "
            "the test did. Those bars were replayed, but not compared with the test."
        )
