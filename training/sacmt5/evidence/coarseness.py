"""Whether the lot step leaves enough sizes for the policy to be itself, and what would."""

import math
from collections.abc import Sequence

import numpy as np

from sacmt5.history.bars import Floats
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Portfolio

ENOUGH_STEPS, FEWEST_STEPS = 10, 5
LEAST_LIKENESS = 0.9
"""The correlation of the daily results with those of the same positions unrounded."""


def usual_steps(market: Market, bars: range) -> float:
    """In a full position, before that is rounded."""
    return float(np.median(market.wanted_lots[bars.start : bars.stop]) / market.contract.lot_step)


def is_another_strategy(daily: Floats, unrounded: Floats) -> bool:
    lengths = np.linalg.norm(daily) * np.linalg.norm(unrounded)
    return bool(unrounded.any() and not daily @ unrounded > LEAST_LIKENESS * lengths)


def size_advice(markets: Portfolio, tests: Sequence[range]) -> str | None:
    """For the symbol that has the fewest steps, if those are too few."""
    steps, at = min(
        (usual_steps(*pair), at) for at, pair in enumerate(zip(markets, tests, strict=True))
    )
    contract, rules = markets[at].contract, markets[at].rules
    if not 0 < steps < ENOUGH_STEPS - 0.5:
        return None
    fix = f"--max-lots {ENOUGH_STEPS * contract.lot_step:g}"
    if not rules.max_lots:
        deposit = rules.deposit * ENOUGH_STEPS / steps
        unit = 10 ** (math.floor(math.log10(deposit)) - 1)
        needed = math.ceil(deposit / unit) * unit
        fix = f"At this risk, a deposit of {needed:,.0f} {contract.account_currency}"
    return (
        f"A full position of {contract.symbol} is only {steps:.2g} lot steps of "
        f"{contract.lot_step:g}, so sizes are coarse. {fix} gives ten."
    )
