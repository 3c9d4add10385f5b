"""The per-user record of every look at test bars. Each look is another chance to be lucky."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from pydantic import NaiveDatetime, PositiveInt, ValidationError

from sacmt5.evidence.price_print import PricePrint
from sacmt5.files import home
from sacmt5.history.catalogue import FILE_WORDS
from sacmt5.history.markets import aliases, identify
from sacmt5.market.market import Market
from sacmt5.market.rules import ACCOUNT_RULES
from sacmt5.record import Record

LEDGER = "tries.jsonl"
PRINT_LEAD = np.timedelta64(364, "D")
"""A print starts a year early, so that tests which barely overlap still have days to compare."""
START_SLACK = timedelta(days=4)
"""A run's test starts in mid-day, and --from can only name the next day, perhaps a Monday."""
CHARGE_SLACK = 1e-3
"""For the rounding of stored charges."""
NOT_A_TRY = {"max_lots", *ACCOUNT_RULES}
"""The rules that change no trade that the verdict sees, and the size, which is compared apart."""


class Look(Record):
    """Format 1 has only the first five fields."""

    market: str
    first: NaiveDatetime
    last: NaiveDatetime
    fingerprint: str
    """Of all that decides the trades, but for the size and the costs."""
    weight: PositiveInt
    model: str | None = None
    units: float = 0
    """The size of a full position."""
    charges: tuple[float, ...] = ()
    """Each kind's mean in each hour of the day, as a price, so in no account's currency."""
    prices: PricePrint | None = None
    same_try_as: str | None = None
    """The identity of the look that a retraining went on from."""
    first_model: str | None = None
    """The model that this one was retrained from, however many times."""
    ideas: tuple[str, ...] = ()
    """A hash of each of the user's features."""

    @property
    def lineage(self) -> str | None:
        return self.first_model or self.model

    @property
    def identity(self) -> str:
        own = self.model_dump_json(include={"first", "last", "fingerprint", "units", "charges"})
        return self.same_try_as or hashlib.sha256(own.encode()).hexdigest()


def count_try(
    market: Market, test: range, model: str, weight: int = 1, continues: Sequence[str] = ()
) -> int:
    """Record a look by `model`, a hash, at the bars `test`. Return the tries that it is one of.

    `weight` is how many this one is worth, for a model that was chosen from several. A model that
    only adds folds to one of the hashes in `continues` is that model's first try again.
    """
    first, last = market.bars.time[[test[0], test[-1]]].tolist()
    lead_bar = np.searchsorted(market.bars.time, market.bars.time[test.start] - PRINT_LEAD)
    look = Look(
        market=identify(market.contract.symbol).market,
        first=first,
        last=last,
        fingerprint=_fingerprint(market, model, first, last),
        weight=weight,
        model=model,
        units=round(market.max_lots * market.contract.units_per_lot, 9),
        charges=_charges(market, first, last),
        prices=PricePrint.of(market.bars[lead_bar : test.stop]),
        ideas=tuple(_hashed(feature.expression) for feature in market.inputs.features),
    )
    path = home() / LEDGER
    with FileLock(path.with_suffix(".lock")):
        looks = _read(path)
        if begun := next((one for one in looks if one.model in continues), None):
            weight = begun.weight
            look = look.model_copy(update={"same_try_as": begun.identity, "weight": weight})
        if kin := next((one for one in looks if one.model in (model, *continues)), None):
            look = look.model_copy(
                update={"first_model": kin.first_model if kin.model == model else kin.lineage}
            )
        # A repeat is stored as the try that it repeats, so small steps can't add up to a free one.
        if repeated := next((one for one in looks if _repeats(look, one, market)), None):
            look = repeated.model_copy(update={"market": look.market, "weight": weight})
        if look not in looks:
            with path.open("ab") as file:
                # The newline goes first, to end any line that a killed command left open.
                file.write(b"\n" + look.model_dump_json().encode())
    return _tries(look, [*looks, look], market.contract.symbol)


def _repeats(look: Look, earlier: Look, market: Market) -> bool:
    """Whether it is the earlier try again, at a size no larger and at costs that are no lower."""
    if (look.model, look.last) != (earlier.model, earlier.last) or look.model is None:
        return False
    if abs(look.first - earlier.first) > START_SLACK or look.units > earlier.units:
        return False
    if earlier.fingerprint != _fingerprint(market, look.model, earlier.first, earlier.last):
        return False
    now, before = _charges(market, earlier.first, earlier.last), earlier.charges
    return len(now) == len(before) and all(
        new >= old - CHARGE_SLACK * abs(old) for new, old in zip(now, before, strict=True)
    )


def _tries(look: Look, looks: list[Look], symbol: str) -> int:
    """Whatever overlaps it on its market, and every other look by its model."""
    by_prices = [
        bool(look.prices and other.prices and look.prices.matches(other.prices)) for other in looks
    ]
    names = {other.market for other, same in zip(looks, by_prices, strict=True) if same}
    names.add(look.market)
    old_names = {_format_1_name(name) for one in names for name in (symbol, *aliases(one))}
    old_names.update(FILE_WORDS.split())  # FTMO or DATA was a file's first word: any market's.

    weights: dict[str, int] = {}
    ideas: set[str] = set()
    for other, same_prices in zip(looks, by_prices, strict=True):
        name = identify(other.market).market
        if other.prices:
            same_market = same_prices or name == look.market
        else:
            same_market = name in names or other.market in old_names
        overlaps = same_market and other.first <= look.last and look.first <= other.last
        if overlaps or other.lineage == look.lineage:
            # The rivals that a model was chosen from never saw its other windows.
            # An idea may have come from looking at the test's charts, so each new one is a try.
            weight = max(other.weight, len(set(other.ideas) - ideas)) if overlaps else 1
            ideas.update(other.ideas if overlaps else ())
            weights[other.identity] = max(weight, weights.get(other.identity, 0))
    return sum(weights.values())


def _hashed(expression: str) -> str:
    return hashlib.sha256("".join(expression.split()).encode()).hexdigest()[:16]


def _compared(market: Market, first: datetime, last: datetime) -> NDArray[np.bool_]:
    """The bars that a look shares with any that could repeat it."""
    time = market.bars.time
    return (time >= np.datetime64(first + START_SLACK)) & (time <= np.datetime64(last))


def _fingerprint(market: Market, model: str, first: datetime, last: datetime) -> str:
    bars = market.bars[_compared(market, first, last)]
    parts = (
        model,
        replace(bars, spread_points=np.zeros(0)).sha256(),
        market.rules.model_dump_json(exclude=NOT_A_TRY),
        market.contract.model_dump_json(include={"point", "lot_step"}),
    )
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _charges(market: Market, first: datetime, last: datetime) -> tuple[float, ...]:
    """By the hour: a spread that is wide only at rollover has a high mean, and costs little."""
    rows = _compared(market, first, last)
    hour = market.bars.hour[rows]
    bars_by_hour = np.maximum(np.bincount(hour, minlength=24), 1)
    means = [np.bincount(hour, charge[rows], 24) / bars_by_hour for charge in market.cost_rates]
    prices = np.concatenate(means) / market.contract.money_per_price_per_lot
    return tuple(float(f"{price:z.4g}") for price in prices)


def _format_1_name(symbol: str) -> str:
    """What release 0.1.0 stored: VOLATI for Volatility 75 Index, and BITCOI for Bitcoin."""
    for text in (symbol, symbol.upper()):
        if stem := re.search(r"[A-Z]{6}|[A-Z]+\d+|[A-Z]{3,}", text):
            return stem[0]
    return symbol.upper()


def _read(path: Path) -> list[Look]:
    looks = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValidationError):  # One damaged line must not cost the rest.
            looks.append(Look.model_validate_json(line))
    return looks
