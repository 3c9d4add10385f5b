"""The costs that a journal shows, as settings for `train` and `evaluate`."""

from pathlib import Path
from typing import Any

import numpy as np

from sacmt5.errors import UserError
from sacmt5.market.costs import BASIS_POINT
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.record import Record
from sacmt5.steps.reconcile.journal import Setup, Turn, by_symbol, read_journal
from sacmt5.steps.reconcile.replay import spread_and_slippage
from sacmt5.steps.watch.books import standard_time, turns_of

FEWEST_QUOTES, FEWEST_NIGHTS = 20, 10


class JournalCosts(Record):
    """Shares of the price fit any history of the symbol, whatever its digits. None is unknown."""

    symbol: str
    currency: str | None
    spread_bp: float
    """With the slippage of both sides, which a journal of one size can't tie to the size."""
    commission_per_lot_per_side: float | None
    swap_percent: float | None
    """The mean over the nights held, on either side. A net credit counts as nothing."""

    def overrides(self) -> dict[str, Any]:
        """For `load_settings`, `Settings.changed` or `evaluate`, or one symbol's table there."""
        tree = {"costs": self.model_dump(exclude={"symbol", "currency"}, exclude_none=True)}
        if self.currency and self.commission_per_lot_per_side:
            tree["contract"] = {"account_currency": self.currency}
        return tree


def journal_costs(journal: Path | str) -> list[JournalCosts]:
    """Of each symbol that has been quoted often enough."""
    each = (turns_of(own) for own in by_symbol(read_journal(Path(journal))).values())
    if found := list(filter(None, map(_costs, each))):
        return found
    raise UserError(
        f"It takes {FEWEST_QUOTES} quotes of a symbol outside the rollover to show its spread, and "
        f"{journal} has fewer. Let the EA run for longer."
    )


def _costs(turns: list[tuple[Setup, Turn]]) -> JournalCosts | None:
    quoted = [
        turn.decision.spread * setup.point / turn.decision.bid
        for setup, turn in turns
        if standard_time(turn).hour not in ROLLOVER_HOURS
    ]
    if len(quoted) < FEWEST_QUOTES:
        return None
    deals = [
        (
            abs(deal.lots),
            -deal.commission,
            *spread_and_slippage(deal, order, turn, setup.point) / deal.price,
        )
        for setup, turn in turns
        for deal, order in turn.fills
        if deal.lots
    ]
    spread, commission = float(np.mean(quoted)), None
    if deals:
        lots, commissions, spreads, slippages = np.array(deals).T
        # Another policy's orders need not come when the spread is as narrow as it was for these.
        spread = max(spread, np.average(spreads, weights=lots))
        spread += 2 * max(np.average(slippages, weights=lots), 0)
        commission = round(max(commissions.sum() / lots.sum(), 0), 4)
    setup = turns[-1][0]
    return JournalCosts(
        symbol=setup.symbol,
        currency=setup.currency or None,
        spread_bp=round(spread / BASIS_POINT, 4),
        commission_per_lot_per_side=commission,
        swap_percent=_swap_percent(turns),
    )


def _swap_percent(turns: list[tuple[Setup, Turn]]) -> float | None:
    """From what the EA has closed, since a position shows its swap only then."""
    paid = closed_value_nights = open_value_nights = nights = 0.0
    day = standard_time(turns[0][1]).date()
    for setup, turn in turns:
        if not (worth := turn.decision.worth):  # Release 0.1.0 doesn't say what a lot is worth.
            continue
        lots, today = turn.decision.held * setup.lot_step, standard_time(turn).date()
        passed, day = (today - day).days, today
        value_nights = abs(lots) * worth * turn.decision.bid * passed
        open_value_nights = open_value_nights + value_nights if lots else 0.0
        nights += passed * bool(lots)
        for deal, _ in turn.fills:
            if deal.lots * lots < 0:
                closed = open_value_nights * min(-deal.lots / lots, 1)
                open_value_nights -= closed
                closed_value_nights += closed
                paid -= deal.swap
            lots += deal.lots
    if nights < FEWEST_NIGHTS or not closed_value_nights:
        return None
    return round(max(100 * 365 * paid / closed_value_nights, 0), 3)
