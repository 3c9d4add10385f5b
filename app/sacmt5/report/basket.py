"""What a basket's symbols have in common, in words for the terminal and the report."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sacmt5.evidence.summary import FoldSummary, Summary

LEAST_EFFECT = 1 / 3
"""Of the strongest symbol's. A symbol with less is not said to have the effect."""
MOST_NAMED = 5


class Effect(NamedTuple):
    name: str
    reach: str
    """The symbols that have it, in words."""
    folds: int
    """How many had it among their signals."""


def fold_with_effects(summary: Summary) -> FoldSummary | None:
    """The newest that trades. What a flat one found was too doubtful to use."""
    return next((fold for fold in reversed(summary.folds) if fold.mean_lots and fold.effects), None)


def effects(summary: Summary, fold: FoldSummary) -> list[Effect]:
    return [
        Effect(
            name,
            ", and ".join(_reach(by_symbol)),
            sum(name in one.effects for one in summary.folds),
        )
        for name, by_symbol in fold.effects.items()
    ]


def profit_or_loss(summary: Summary) -> str:
    """What the symbols' shares are of."""
    return "Loss" if summary.test.net_money < 0 else "Profit"


def _reach(by_symbol: Mapping[str, float]) -> Iterator[str]:
    def named(symbols: list[str]) -> str:
        more = len(symbols) - MOST_NAMED
        return ", ".join(symbols[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")

    alike = [symbol for symbol, effect in by_symbol.items() if effect >= LEAST_EFFECT]
    others = [symbol for symbol in by_symbol if symbol not in alike]
    if len(alike) == 1:
        yield f"on {alike[0]} alone"
    elif not others:
        yield f"shared by all {len(alike)}"
    else:
        which = named(alike) if len(alike) <= len(others) else f"all but {named(others)}"
        yield f"shared by {len(alike)} of {len(by_symbol)}: {which}"
    if opposite := [symbol for symbol in others if by_symbol[symbol] <= -LEAST_EFFECT]:
        yield f"reversed on {named(opposite)}"
