"""What the networks learn from: the screen's expected profit, in a unit that suits them.

A bar's own profit is over 99% noise. Its expectation teaches the same policy in far fewer updates.
"""

from typing import NamedTuple

import numpy as np

from sacmt5.agent.experience import Decisions
from sacmt5.agent.screen import Findings
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles

USUAL_EDGE, LARGEST_COST = 0.07, 0.1
"""In the reward's unit. The networks learn best at one scale."""
MOST_BENEFIT_OF_DOUBT = 1.6
TRADED_SHARE = 0.8
"""Of a signal's changes, about what its band lets through."""


class Forecast(NamedTuple):
    """Of a full long position's profit at each decision: shape (members, decisions)."""

    expected: Floats
    """Allowing for the chance that the signals are luck. This sets the size."""
    if_real: Floats
    """This sets the band, which would otherwise be too wide for an edge that is there."""
    reward_scale: float
    """Multiplies the profit and the charges."""
    risk_scale: float
    """Multiplies the risk aversion, so that a faint edge takes as large a position as a strong."""


def forecast(findings: Findings, signal: Singles, found: Decisions) -> Forecast:
    """`signal` is each member's sum of signals."""
    strength = findings.strength
    benefit = np.clip(findings.shown_strength.mean() / strength.mean(), 1, MOST_BENEFIT_OF_DOUBT)
    expected, edge = strength[:, None] * signal * found.volatility, benefit * strength.mean()
    rates, weights = found.cost_rates, weights_by_symbol(found, np.mean(signal**2, axis=0))
    cost = np.average(rates.half_spread_per_lot + rates.commission_per_lot, weights=weights) + 1e-12
    changes = np.abs(np.diff(signal, prepend=0)).mean(axis=0)
    turnover = np.average(changes, weights=weights * found.follows_on)
    net_edge = max(edge - TRADED_SHARE * cost * turnover, edge / 3)
    reward_scale = min(USUAL_EDGE / max(edge, 1e-3), LARGEST_COST / cost)
    return Forecast(
        expected, benefit * expected, reward_scale, reward_scale * net_edge / USUAL_EDGE
    )


def weights_by_symbol(found: Decisions, squares: Floats) -> Floats:
    """At each decision, its symbol's mean of these, so that idle symbols dilute no average."""
    means = np.bincount(found.symbol, squares) / np.bincount(found.symbol).clip(1)
    return np.asarray(means[found.symbol] + 1e-30)


def realised(found: Decisions) -> Forecast:
    """With no screen, the bars' own profit is all there is to learn from."""
    return Forecast(found.profit[None], found.profit[None], 1.0, 1.0)
