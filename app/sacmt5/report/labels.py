"""The names that the report and the terminal give to stored results."""

from sacmt5.evidence.summary import Summary
from sacmt5.market.costs import swaps

BASELINES = {
    "flat": "Flat",
    "buy_and_hold": "Buy and hold",
    "momentum": "Momentum",
    "reversal": "Reversal",
    "yearly_momentum": "12-month momentum",
    "hour_of_day": "Hour of day",
    "ridge": "Ridge regression",
}
STRESSES = {
    "costs_x1.5": "Costs x1.5",
    "costs_x2": "Costs x2",
    "one_bar_late": "One bar late",
    "finer_bar_late": "One finer bar late",
    "without_gaps": "Without the gaps between bars",
    "without_extremes": "Without the best and worst of each 200 bars",
    "without_rollover": "Without the hours of the rollover",
    "direction_only": "Direction only (wizard EA)",
}


def tested_lots(summary: Summary) -> float:
    """`max_lots` in whole lot steps, and without the dust of 29 * 0.01."""
    contract = summary.contract
    return round(
        (summary.symbols[0].tested_steps or contract.whole_steps(summary.rules.max_lots or 0))
        * contract.lot_step,
        8,
    )


def swap_in_words(summary: Summary) -> str:
    long, short = swaps(summary.costs, summary.contract)
    if long.words == short.words:
        return f"{long.words} on either side"
    return f"{long.words} long and {short.words} short"
