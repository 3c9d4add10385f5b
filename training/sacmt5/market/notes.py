"""What a trader should know of how a market was set up, in plain sentences."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from sacmt5.market.costs import BASIS_POINT
from sacmt5.market.dips import ROLLOVER_HOURS
from sacmt5.market.market import Market

GIVE_THE_SPREAD = (
    "Give your broker's average spread with --spread or --spread-bp, and any --commission, or use "
    "`sacmt5 pull`, which samples its ticks."
)


def market_notes(market: Market) -> Iterator[str]:
    bars, contract, limit_bp = market.bars, market.contract, market.rules.max_spread_bp
    spread_bp = market.spread_points * contract.point / bars.open / BASIS_POINT
    if market.spread_assumed.mean() > 0.01:
        yield (
            f"{market.spread_assumed.mean():.0%} of the bars show no spread, or next to none, so "
            f"{np.median(spread_bp[market.spread_assumed]):.1f} bp is assumed. {GIVE_THE_SPREAD}"
        )
    if 0 < limit_bp < (usual_bp := np.median(spread_bp)):
        yield (
            f"The usual spread, {usual_bp:.0f} bp, is over rules.max_spread_bp ({limit_bp:g}), so "
            "on most bars nothing may open. Raise that in --config."
        )
    if set(market.guarded_hours) - set(ROLLOVER_HOURS):
        yield (
            f"The learning bars' bid dips at {hours_in_words(market.guarded_hours)}, so the policy "
            "doesn't trade then."
        )
    if market.before_hole.any():
        first = bars.time[market.before_hole][0].astype("datetime64[D]")
        yield (
            f"Holes in the bars, before which any position is closed: {market.before_hole.sum()}, "
            f"first after {first}."
        )


def merged_notes(by_symbol: Mapping[str, Iterable[str]]) -> list[str]:
    """Each once, with the symbols that it is about unless it is about them all."""
    owners: dict[str, list[str]] = {}
    for symbol, notes in by_symbol.items():
        for note in notes:
            owners.setdefault(note, []).append(symbol)
    return [
        note if len(set(symbols)) == len(by_symbol) else f"{', '.join(symbols)}: {note}"
        for note, symbols in owners.items()
    ]


def hours_in_words(hours: tuple[int, ...]) -> str:
    return ", ".join(f"{hour:02}:00" for hour in hours)
