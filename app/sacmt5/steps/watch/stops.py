"""Signs that the EA is not trading all that it should."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from sacmt5.evidence.summary import Summary
from sacmt5.market.sessions import LONGEST_EXCHANGE_HOLIDAY_WEEKDAYS, LONGEST_HOLIDAY_WEEKDAYS
from sacmt5.steps.reconcile.journal import Stretch, by_symbol

ACCOUNT_HALTS = {
    "SAC_DRAWDOWN_LIMIT": "A loss limit has halted it until you set ResumeFrom.",
    "SAC_REAL_ACCOUNT": "It may not trade on this real account.",
    "SAC_TRADING_OFF": "Algo trading is off.",
}
FOREIGN_POSITION = "SAC_FOREIGN_POSITION"


def halts(stretches: list[Stretch], summary: Summary) -> Iterator[str]:
    """A symbol's market may be shut, so it is held against the others, and given longer."""
    last_turns = {index: own[-1].turns[-1] for index, own in by_symbol(stretches).items()}
    newest = max(turn.bar_time for turn in last_turns.values())
    results = {turn.outcome.result for turn in last_turns.values() if turn.bar_time == newest}
    yield from (reason for result, reason in ACCOUNT_HALTS.items() if result in results)
    for index, symbol in enumerate(one.contract.symbol for one in summary.symbols):
        turn = last_turns.get(index)
        since = (turn or stretches[0].turns[0]).bar_time.date()
        if is_long_before(since, newest.date(), LONGEST_EXCHANGE_HOLIDAY_WEEKDAYS):
            yield (
                f"It has decided nothing on {symbol} since {since}, so this is not the basket that "
                "was tested. The terminal's Experts tab says why."
            )
        elif turn and turn.outcome.result == FOREIGN_POSITION:
            yield f"The netting account holds a position in {symbol} that isn't its own."


def silence(stretches: list[Stretch], today: date) -> str | None:
    last = max(stretch.turns[-1].bar_time for stretch in stretches)
    if not is_long_before(last.date(), today):
        return None
    return (
        f"The journal's last decision was on {last:%Y-%m-%d}. Unless the market has been shut, "
        "check that the terminal and the EA are running."
    )


def is_long_before(day: date, today: date, weekdays: int = LONGEST_HOLIDAY_WEEKDAYS) -> bool:
    return bool(np.busday_count(day + timedelta(days=1), today) > weekdays)
