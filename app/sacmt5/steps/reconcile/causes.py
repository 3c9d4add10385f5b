"""A bar on which the EA and Python differ, and the likely cause."""

from datetime import datetime
from typing import Literal

from sacmt5.record import Record
from sacmt5.steps.reconcile.journal import NEWS_RESULTS, Setup, Stretch, Turn
from sacmt5.steps.reconcile.replay import Replayed

Cause = Literal[
    "other bars",
    "another clock",
    "a rejected order",
    "a limit",
    "a news pause",
    "another position",
    "no decision",
    "another size",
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
    "another size": "The EA's full position isn't the one that its own days and deposit give. "
    "Export and compile again.",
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
    symbol: str = ""
    cause: Cause
    detail: str


def against_replay(replayed: Replayed, setup: Setup) -> Disagreement | None:
    turn = replayed.turn
    is_alike = replayed.same_clock and replayed.same_size and replayed.same_answer
    if is_alike and replayed.steps == turn.outcome.holding:
        return None
    result = turn.outcome.result.removeprefix("SAC_")
    cause: Cause = "a limit"
    if not replayed.same_clock:
        cause = "another clock"
    elif not replayed.same_size:
        cause = "another size"
    elif not replayed.same_answer:
        cause = "another answer"
    elif turn.outcome.result in NEWS_RESULTS:
        cause = "a news pause"
    elif result in ORDER_TROUBLES:
        cause = "a rejected order"
    elif result == "FOREIGN_POSITION":
        cause = "another position"
    code = f", code {turn.retcode}" if turn.retcode else ""
    detail = holdings(turn, replayed.steps, setup) + f" (result {turn.outcome.result}{code})."
    return Disagreement(time=turn.bar_time, symbol=setup.symbol, cause=cause, detail=detail)


def holdings(turn: Turn, python_steps: int, setup: Setup) -> str:
    ours, theirs = (steps * setup.lot_step for steps in (python_steps, turn.outcome.holding))
    return f"The EA held {theirs:g} lots of {setup.symbol}, and Python {ours:g}"


def undecided(time: datetime, symbol: str) -> Disagreement:
    detail = f"The journal has no decision on {symbol} for it."
    return Disagreement(time=time, symbol=symbol, cause="no decision", detail=detail)


def missed(stretch: Stretch, *, after: Turn) -> list[Disagreement]:
    times = (bar.time for bar in stretch.bars[: len(stretch.bars) - len(stretch.turns) + 1])
    return [undecided(time, stretch.setup.symbol) for time in times if time > after.bar_time]
