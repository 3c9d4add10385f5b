"""Account money for a unit of each symbol's quote currency, where a basket's own prices tell it."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from sacmt5.history.bars import Bars, Floats, Times
from sacmt5.history.contract import Contract
from sacmt5.history.markets import identify

RatePath = tuple[tuple[int, int], ...]
"""Symbols by their index, each with the power of its price. Their product is the rate."""
LARGEST_SURPRISE = 3.0
"""A broker's rate that is further from the currency's shows prices in pence, or in another."""


def rate_path(contract: Contract, symbols: Sequence[str], last_closes: Sequence[float]) -> RatePath:
    """Directly, or through one other currency. It is empty where there is no way, or no need."""
    instrument, account = identify(contract.symbol), contract.account_currency
    if instrument.quote in (None, account) or contract.account_per_quote == 1:
        return ()

    def steps_from(currency: str | None) -> Iterator[tuple[tuple[int, int], str | None]]:
        for index, pair in enumerate(map(identify, symbols)):
            if pair.asset_class in ("major", "cross", "exotic") or pair == instrument:
                if pair.base == currency:
                    yield (index, 1), pair.quote
                elif pair.quote == currency and pair.base:
                    yield (index, -1), pair.base

    firsts = list(steps_from(instrument.quote))
    paths: Iterator[RatePath] = chain(
        ((first,) for first, end in firsts if end == account),
        ((one, two) for one, middle in firsts for two, end in steps_from(middle) if end == account),
    )
    path = next(paths, ())
    surprise = (
        np.prod([last_closes[at] ** power for at, power in path]) / contract.account_per_quote
    )
    is_credible = instrument.base or 1 / LARGEST_SURPRISE < surprise < LARGEST_SURPRISE
    return path if is_credible else ()


def daily_rates(path: RatePath, days: Sequence[Bars], dates: Times, fixed: float) -> Floats:
    """On those dates, from the last closes before them, as the EA's rows hold them."""
    rates = np.ones(len(dates))
    for index, power in path:
        closes = np.r_[np.nan, days[index].close.astype(np.float32)].astype(float)
        rates *= closes[np.searchsorted(days[index].time, dates)] ** power
    return np.where(np.isnan(rates) | (not path), fixed, rates)
