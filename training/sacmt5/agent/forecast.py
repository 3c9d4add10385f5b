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
STEPS_A_SIGNAL, PAYBACKS_A_STEP, LONGEST_STRIDE = 4, 4, 48
HORIZON, PAYBACKS_A_HORIZON = 1.5, 8


class Forecast(NamedTuple):
    """Of each decision's return over its deviation, with shape (members, decisions)."""

    expected: Floats
    """Allowing for the chance that the signals are luck. This sets the size."""
    benefit: float = 1.0
    """Multiplies that for the band, which would otherwise be too wide for an edge that is there."""
    reward_scale: float = 1.0
    """Multiplies the profit and the charges."""
    risk_scale: float = 1.0
    """Multiplies the risk aversion, so that a faint edge takes as large a position as a strong."""
    horizon: float = 1.0
    """The decisions over which a position's risk is averaged. It can't follow each hour's."""
    stride: int = 1
    """The decisions in one of the learner's steps. Its critics fit a parabola, which is right only
    where a step's profit is near a trade's cost."""


def forecast(findings: Findings, signal: Singles, found: Decisions) -> Forecast:
    """`signal` is each member's sum of signals."""
    strength = findings.strength
    benefit = np.clip(findings.shown_strength.mean() / strength.mean(), 1, MOST_BENEFIT_OF_DOUBT)
    edge, squares = max(benefit * strength.mean(), 1e-9), np.mean(signal**2, axis=0)
    rates, weights = found.cost_rates, weights_by_symbol(found, squares) * found.follows_on
    cost = np.average(rates.half_spread_per_lot + rates.commission_per_lot, weights=weights) + 1e-12
    changes = np.diff(signal, prepend=0)
    turnover = np.average(np.abs(changes).mean(axis=0), weights=weights)
    net_edge = max(edge - TRADED_SHARE * cost * turnover, edge / 3)

    # 1 / (1 - autocorrelation), and the decisions that a usual signal takes to pay for a trade.
    persistence = 2 * (squares @ weights) / (np.mean(changes**2, axis=0) @ weights + 1e-30)
    payback = cost / edge
    stride = int(
        np.clip(min(persistence / STEPS_A_SIGNAL, PAYBACKS_A_STEP * payback), 1, LONGEST_STRIDE)
    )
    reward_scale = min(USUAL_EDGE / max(edge, 1e-3), LARGEST_COST * stride / cost)
    return Forecast(
        expected=strength[:, None] * signal,
        benefit=benefit,
        reward_scale=reward_scale,
        risk_scale=reward_scale * net_edge / USUAL_EDGE,
        horizon=max(min(HORIZON * persistence, PAYBACKS_A_HORIZON * payback), 1),
        stride=stride,
    )


def weights_by_symbol(found: Decisions, squares: Floats) -> Floats:
    """At each decision, its symbol's mean of these, so that idle symbols dilute no average."""
    means = np.bincount(found.symbol, squares) / np.bincount(found.symbol).clip(1)
    return np.asarray(means[found.symbol] + 1e-30)


def realised(found: Decisions) -> Forecast:
    """With no screen, the bars' own profit is all there is to learn from."""
    return Forecast((found.profit / found.volatility)[None])
