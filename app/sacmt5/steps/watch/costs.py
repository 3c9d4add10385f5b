"""What an account paid, against what its test assumed."""

import math
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import pandas as pd

from sacmt5.evidence.books import by_day
from sacmt5.evidence.summary import Summary
from sacmt5.market.simulator import CHARGES
from sacmt5.steps.watch.books import ASSUMED
from sacmt5.steps.watch.findings import Cost

COST_MARGIN = 0.5
"""An edge was shown to outlast costs that are this share higher, and no more."""
FEWEST_ORDERS, RECENT_ORDERS, FEWEST_COST_DAYS = 20, 100, 5


def too_dear(books: pd.DataFrame, summary: Summary, journal: Path) -> str | None:
    """Over the latest orders, so that a broker who widens the spread is soon noticed."""
    recent = books[books["orders"][::-1].cumsum()[::-1] <= RECENT_ORDERS]
    recent = books[books.index >= min([*recent.index[:1], books.index[-1] - timedelta(weeks=2)])]
    paid, assumed = recent[list(CHARGES)].sum(axis=1), recent[ASSUMED].sum(axis=1)
    excess = by_day(paid - assumed - COST_MARGIN * assumed.abs())
    if recent["orders"].sum() < FEWEST_ORDERS or len(excess) < FEWEST_COST_DAYS:
        return None
    if excess.sum() <= 3 * excess.std(ddof=1) * math.sqrt(len(excess)):
        return None
    return (
        f"Since {recent.index[0]:%Y-%m-%d} it has paid {paid.sum():,.2f} "
        f"{summary.contract.account_currency} where the test assumed {assumed.sum():,.2f}. To see "
        f'what is left at these costs, give evaluate --costs-from "{journal}".'
    )


def costs_paid(books: pd.DataFrame, summary: Summary, *, shadow: bool) -> Iterator[Cost]:
    """Points are each symbol's own, and money is the account's."""

    def cost(
        total: "pd.Series[float]", name: str, unit: str, size: float, symbol: str | None = None
    ) -> Cost:
        paid = None if shadow and name != "spread" else total[name] / size
        assumed = total[f"assumed_{name}"] / size
        return Cost(name=name, symbol=symbol, unit=unit, paid=paid, assumed=assumed)

    for index, symbol in enumerate(summary.symbols):
        own = books[books["symbol"] == index].sum()
        if a_point := own["money_a_point"]:
            name = symbol.contract.symbol if summary.is_basket else None
            yield cost(own, "spread", "points", a_point / 2, name)
            yield cost(own, "slippage", "points an order", a_point, name)
    total, money = books.sum(), summary.contract.account_currency
    if lots := total["traded_lots"]:
        yield cost(total, "commission", f"{money} a lot a side", lots)
        yield cost(total, "swap", f"{money} in all", 1)
