"""An EA's decisions, from the tester or an account, against Python's."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from sacmt5.errors import UserError
from sacmt5.evidence.summary import Summary
from sacmt5.history.clock import HOUR
from sacmt5.history.clock.detection import detect_clock
from sacmt5.history.resampling import bar_opens
from sacmt5.history.timeframes import D1, H1
from sacmt5.market.market import Market
from sacmt5.market.rules import ACCOUNT_RULES
from sacmt5.market.simulator import CHARGES
from sacmt5.record import Record
from sacmt5.steps.reconcile.journal import NEWS_RESULTS, Stretch, Turn, read_journal
from sacmt5.steps.reconcile.replay import Replayed, costs_of, replay_market, replay_stretch
from sacmt5.steps.run_folder import POSITIONS, Run, open_run

Cause = Literal[
    "other bars",
    "another clock",
    "a rejected order",
    "a limit",
    "a news pause",
    "another position",
    "no decision",
    "another answer",
]

ADVICE: dict[Cause, str] = {
    "other bars": "The EA was right for the bars and spreads that it saw, but they aren't the "
    "run's. Train on this broker's own history.",
    "another clock": "The server's hours aren't the ones expected. Set the EA's ServerClock, or "
    "train on this broker's own history.",
    "a rejected order": "The order didn't fill within the bar. The journal's order rows have the "
    "server's codes.",
    "a limit": "A safety rule acted on one side only. The test leaves the loss limits off, and "
    "knows nothing of the ticks inside a bar.",
    "a news pause": "The EA held its order back until the bar was over. The test knows nothing "
    "of news.",
    "another position": "The netting account held a position that wasn't the EA's. Close it.",
    "no decision": "The EA wasn't running, had no ticks, or was waiting for history.",
    "another answer": "The terminal's models gave another answer to the same bars. Export and "
    "compile again. Once in thousands of bars, it is a rounding that fell the other way.",
}
ORDER_TROUBLES = (
    *("OFFLINE", "TRADING_OFF", "MARKET_CLOSED", "UNCONFIRMED", "NO_MARGIN", "REJECTED"),
    *("NEAR_STOP", "EXPOSURE_LIMIT", "REAL_ACCOUNT"),
)


class Disagreement(Record):
    time: datetime
    """The bar's open, on the server's clock."""
    cause: Cause
    detail: str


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
    agreeing_bars: int
    tested_bars: int
    """Those that were also held against the run's own test."""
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
    return stretches


def reconcile(run_folder: Path | str, journal: Path | str) -> Reconciliation:
    """Replay the journal with the run's models. On the test's dates, compare with the test too."""
    run = open_run(run_folder)
    stretches = read_own_journal(run.summary, Path(journal))
    summary, models = run.summary, run.models()
    true_clock = _true_clock(stretches)
    test = _Test(run, "another clock" if true_clock else "other bars")
    verdicts: list[Disagreement | None] = []
    for index, stretch in enumerate(stretches):
        market = replay_market(stretch, summary)
        if index:
            verdicts += _missed(stretch, after=stretches[index - 1].turns[-1])
        is_as_tested = test.has_settings_of(stretch, market)
        for replayed in replay_stretch(stretch, market, models):
            found = _against_replay(replayed, stretch.setup.lot_step)
            verdicts.append(test.check(replayed, found) if is_as_tested else found)

    delays = tuple(_news_delays(stretches))
    disagreements = [verdict for verdict in verdicts if verdict]
    paid, assumed = np.sum([costs_of(stretch, summary) for stretch in stretches], axis=0).tolist()
    return Reconciliation(
        journal=Path(journal),
        first=stretches[0].turns[0].bar_time,
        last=stretches[-1].turns[-1].bar_time,
        bars=len(verdicts),
        agreeing_bars=len(verdicts) - len(disagreements),
        tested_bars=test.compared_bars,
        causes=dict(Counter(found.cause for found in disagreements).most_common()),
        first_disagreement=next(iter(disagreements), None),
        costs_paid=dict(zip(CHARGES, paid, strict=True)),
        costs_assumed=dict(zip(CHARGES, assumed, strict=True)),
        currency=summary.contract.account_currency,
        news_delays=delays,
        notes=tuple(_notes(run, stretches[-1], true_clock, delays)),
    )


def _against_replay(replayed: Replayed, lot_step: float) -> Disagreement | None:
    turn = replayed.turn
    if replayed.same_clock and replayed.same_answer and replayed.steps == turn.outcome.holding:
        return None
    result = turn.outcome.result.removeprefix("SAC_")
    cause: Cause = "a limit"
    if not replayed.same_clock:
        cause = "another clock"
    elif not replayed.same_answer:
        cause = "another answer"
    elif turn.outcome.result in NEWS_RESULTS:
        cause = "a news pause"
    elif result in ORDER_TROUBLES:
        cause = "a rejected order"
    elif result == "FOREIGN_POSITION":
        cause = "another position"
    code = f", code {turn.retcode}" if turn.retcode else ""
    detail = _holdings(turn, replayed.steps, lot_step) + f" (result {turn.outcome.result}{code})."
    return Disagreement(time=turn.bar_time, cause=cause, detail=detail)


def _holdings(turn: Turn, python_steps: int, lot_step: float) -> str:
    ours, theirs = (steps * lot_step for steps in (python_steps, turn.outcome.holding))
    return f"The EA held {theirs:g} lots, and Python {ours:g}"


def _missed(stretch: Stretch, *, after: Turn) -> list[Disagreement]:
    times = (bar.time for bar in stretch.bars[: len(stretch.bars) - len(stretch.turns) + 1])
    return [
        Disagreement(time=time, cause="no decision", detail="The journal has no decision for it.")
        for time in times
        if time > after.bar_time
    ]


class _Test:
    """The run's own positions. The replay alone can't tell that the EA was served other bars."""

    def __init__(self, run: Run, suspect: Cause) -> None:
        self.summary, self.compared_bars = run.summary, 0
        self._suspect = suspect
        self._last_cause: Cause | None = None
        self._last_holding = 0
        allowed_steps = run.summary.contract.whole_steps(run.summary.rules.max_lots)
        positions = pd.read_csv(run.folder / POSITIONS)
        steps = (positions["position"] * allowed_steps).round().astype(int)
        held = steps.where(~positions["stopped"].astype(bool), 0).shift(fill_value=0)
        times = pd.to_datetime(positions["time"]).to_numpy("datetime64[s]")
        self._held_and_steps = dict(zip(times, zip(held, steps, strict=True), strict=True))

    def has_settings_of(self, stretch: Stretch, market: Market) -> bool:
        """A refit's models were never tested, and the loss limits are no part of any test."""
        ours, theirs = (it.rules.model_dump(exclude=ACCOUNT_RULES) for it in (self.summary, market))
        same_step = stretch.setup.lot_step == self.summary.contract.lot_step
        return ours == theirs and same_step and not (self.summary.refit or stretch.setup.samples)

    def check(self, replayed: Replayed, found: Disagreement | None) -> Disagreement | None:
        """`found`, or else a difference from the test."""
        turn = replayed.turn
        stamp = replayed.standard_time
        if self.summary.inputs.is_daily:
            if turn.decision.note == "waits":
                self.compared_bars += bool(self.compared_bars)
                return found
            stamp = bar_opens(
                np.array(
                    [stamp if self.summary.inputs.rebuilt_from else turn.bar_time], "datetime64[s]"
                ),
                D1,
            )[0]
        held, steps = self._held_and_steps.get(stamp, (None, 0))
        # An EA that starts inside the test starts flat, so the comparison waits until they meet.
        if held is None or not (self.compared_bars or held == turn.decision.held):
            return found
        self.compared_bars += 1
        if not found and steps != turn.outcome.holding:
            detail = _holdings(turn, steps, self.summary.contract.lot_step) + " in the run's test."
            # A difference lingers, since the policy is told what it holds.
            closed_inside_last_bar = held == self._last_holding != turn.decision.held
            cause = self._last_cause or ("a limit" if closed_inside_last_bar else self._suspect)
            found = Disagreement(time=turn.bar_time, cause=cause, detail=detail)
        self._last_cause = found.cause if found else None
        self._last_holding = turn.outcome.holding
        return found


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


def _notes(
    run: Run, latest: Stretch, true_clock: str | None, delays: tuple[Delay, ...]
) -> Iterator[str]:
    if waits := [delay.minutes for delay in delays if delay.minutes is not None]:
        yield (
            f"The news pause delayed the order on {len(waits):,} of the bars, by up to "
            f"{max(waits):.0f} minutes. The test has no such delay."
        )
    if true_clock:
        yield f"The bars' weekends suggest the clock {true_clock}, which the EA didn't use."
    theirs, ours = latest.setup.units_per_lot, run.summary.contract.units_per_lot
    if theirs != ours:
        yield f"A lot is {theirs:g} units at this broker, and {ours:g} in the run."
    if latest.setup.shadow:
        yield "The EA was in shadow mode, so its positions are on paper and it paid nothing."
