"""The per-user record of every look at test bars. Each look is another chance to be lucky."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from pydantic import ConfigDict, NaiveDatetime, PositiveInt, ValidationError

from sacmt5.files import home
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Portfolio
from sacmt5.market.rules import ACCOUNT_RULES, SIZE_RULES
from sacmt5.market.simulated import SIMULATED
from sacmt5.record import Record

LEDGER = "tries.jsonl"
START_SLACK = timedelta(days=4)
"""A run's test starts in mid-day, and --from can only name the next day, perhaps a Monday."""
CHARGE_SLACK = 1e-3
"""For the rounding of stored charges."""


class Look(Record):
    """Format 1 has only the first five fields."""

    model_config = ConfigDict(extra="ignore")  # A later release's look is still a look.

    market: str
    first: NaiveDatetime
    last: NaiveDatetime
    fingerprint: str
    """Of all that decides the trades, but for the size and the costs."""
    weight: PositiveInt
    model: str | None = None
    size: float = 0
    """The risk, or else the units of a full position."""
    charges: tuple[float, ...] = ()
    """Each kind's mean in each hour of the day, as a price, so in no account's currency."""
    same_try_as: str | None = None
    """The identity of the look that a retraining went on from, or of the search that chose it."""
    first_model: str | None = None
    """The model that this one was retrained from, however many times."""
    ideas: tuple[str, ...] = ()
    """A hash of each of the user's features."""

    @property
    def lineage(self) -> str | None:
        return self.first_model or self.model

    @property
    def identity(self) -> str:
        own = self.model_dump_json(include={"first", "last", "fingerprint", "size", "charges"})
        return self.same_try_as or hashlib.sha256(own.encode()).hexdigest()

    @property
    def is_simulated(self) -> bool:
        return self.market.startswith(SIMULATED[:6])  # Format 1 kept six letters.


def count_try(
    markets: Portfolio,
    tests: Sequence[range],
    model: str,
    weight: int = 1,
    continues: Sequence[str] = (),
    search: str | None = None,
) -> int:
    """Record a look by `model`, a hash, at those bars. Return the tries that it is one of.

    `weight` is how many this one is worth, for a model that was chosen from several. A model that
    only adds folds to one of the hashes in `continues` is that model's first try again. The
    winners of one `search` each bring its whole weight, which is counted once.
    """
    ends = [one.bars.time[[test[0], test[-1]]] for one, test in zip(markets, tests, strict=True)]
    (first, *_, last), rules = np.sort(ends, axis=None).tolist(), markets[0].rules
    units = sum(one.wanted_lots[-1] * one.contract.units_per_lot for one in markets)
    look = Look(
        market=" ".join(one.contract.symbol for one in markets),
        first=first,
        last=last,
        fingerprint=_fingerprint(markets, model, first, last),
        weight=weight,
        model=model,
        size=round(units, 9) if rules.max_lots else rules.risk_percent,
        charges=_charges(markets, first, last),
        ideas=tuple(_hashed(feature.expression) for feature in markets[0].inputs.features),
    )
    path, least = home() / LEDGER, weight  # A run may bring more than this machine's ledger knows.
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
        if repeated := next((one for one in looks if _repeats(look, one, markets)), None):
            look = repeated.model_copy(update={"market": look.market, "weight": weight})
        if search:
            look = look.model_copy(update={"same_try_as": search})
        if look not in looks:
            with path.open("ab") as file:
                # The newline goes first, to end any line that a killed command left open.
                file.write(b"\n" + look.model_dump_json().encode())
    return max(_tries(look, [*looks, look]), least)


def _repeats(look: Look, earlier: Look, markets: Portfolio) -> bool:
    """Whether it is the earlier try again, at a size no larger and at costs that are no lower."""
    if (look.model, look.last) != (earlier.model, earlier.last) or look.model is None:
        return False
    if abs(look.first - earlier.first) > START_SLACK or look.size > earlier.size:
        return False
    if earlier.fingerprint != _fingerprint(markets, look.model, earlier.first, earlier.last):
        return False
    now, before = _charges(markets, earlier.first, earlier.last), earlier.charges
    return len(now) == len(before) and all(
        new >= old - CHARGE_SLACK * abs(old) for new, old in zip(now, before, strict=True)
    )


def _tries(look: Look, looks: list[Look]) -> int:
    """Whatever overlaps it, on any market, and every other look by its model."""
    weights: dict[str, int] = {}
    ideas: set[str] = set()
    for other in looks:
        overlaps = other.first <= look.last and look.first <= other.last
        overlaps &= other.is_simulated == look.is_simulated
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


def _fingerprint(markets: Portfolio, model: str, first: datetime, last: datetime) -> str:
    rules = markets[0].rules
    parts = [
        model,
        rules.model_dump_json(exclude=ACCOUNT_RULES | SIZE_RULES),
        str(not rules.max_lots),
    ]
    for market in markets:
        bars = market.bars[_compared(market, first, last)]
        parts.append(replace(bars, spread_points=np.zeros(0)).sha256())
        parts.append(market.contract.model_dump_json(include={"point", "lot_step"}))
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _charges(markets: Portfolio, first: datetime, last: datetime) -> tuple[float, ...]:
    """By the hour: a spread that is wide only at rollover has a high mean, and costs little."""
    means = []
    for market in markets:
        rows = _compared(market, first, last)
        hour = market.bars.hour[rows]
        bars_by_hour = np.maximum(np.bincount(hour, minlength=24), 1)
        prices = (charge / market.money_per_price_per_lot for charge in market.cost_rates)
        means += [np.bincount(hour, price[rows], 24) / bars_by_hour for price in prices]
    return tuple(float(f"{mean:z.4g}") for mean in np.concatenate(means))


def _read(path: Path) -> list[Look]:
    looks = []
    for line in path.read_bytes().splitlines() if path.exists() else []:
        with suppress(ValidationError):  # One damaged line must not cost the rest.
            looks.append(Look.model_validate_json(line))
    return looks
