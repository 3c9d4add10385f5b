"""What the members earn on the blocks they never saw, and the size that this deserves."""

import math

import numpy as np

from sacmt5.agent.forecast import weights_by_symbol
from sacmt5.agent.kind import Kind
from sacmt5.agent.observation import Observation
from sacmt5.agent.training_set import TrainingSet
from sacmt5.backend import Tensor, ops
from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles
from sacmt5.market.bands import Bands
from sacmt5.sac.networks import Network

USUAL_BY_RISK, USUAL_IN_FIXED_LOTS = 0.3, 0.45
"""The root mean square aimed for, as a share of a full position. The rest is room for the strongest
signals. With fixed lots, room costs lot steps."""
LARGEST_SIZE = 3.0
DOUBTED_T, TRUSTED_T = 0.1, 1.3


def held_out_plans(kind: Kind, actor: Network, training_set: TrainingSet) -> Singles:
    """At each decision, from the member whose block it is in."""
    observation, blocks = training_set.observation, training_set.blocks
    members = np.arange(training_set.settings.members)[:, None]
    # Each member's rows come first in its line. The rest only fill it.
    rows = np.argsort(blocks != members, kind="stable")[:, : np.bincount(blocks).max()]
    inputs, volatility = observation.inputs[members, rows], observation.volatility[0, rows]
    own = Observation.bare(inputs, volatility)
    planned, is_own = np.asarray(kind.plan(actor, own)[0]), blocks[rows] == members
    plans = np.empty((len(blocks), planned.shape[-1]), np.float32)
    plans[rows[is_own]] = planned[is_own]
    return plans


def bands(kind: Kind, plan: Tensor) -> Bands:
    """Where a plan takes a full short, and a full long: (..., bars, n) -> (..., bars)."""
    ends = []
    for held in np.array([[-1], [1]], np.float32):
        action = ops.tanh(kind.mean(plan, held))
        ends.append(np.asarray(kind.position(action, held), np.float64)[..., 0])
    return Bands(*ends)


def net_profit(training_set: TrainingSet, positions: Floats) -> Floats:
    """At each time, of all the symbols."""
    found = training_set.decisions
    net = found.net(positions * found.profit, positions)
    return np.asarray(np.bincount(training_set.moments, net), float)


def validation_sharpe(training_set: TrainingSet, profit: Floats) -> float:
    return t_statistic(profit) / math.sqrt(training_set.years)


def expected_t(training_set: TrainingSet, positions: Floats) -> float:
    """The profit after costs that the forecasts promise on the fold's bars, in standard errors."""
    found, moments = training_set.decisions, training_set.moments
    forecast = training_set.forecast.expected[training_set.blocks, np.arange(len(positions))]
    risk = np.zeros((moments.max() + 1, len(training_set.correlation)))
    risk[moments, found.symbol] = positions * found.volatility
    variance = np.sum(risk @ training_set.correlation * risk) * training_set.share
    return float(
        found.net(positions * forecast * found.volatility, positions).sum()
        / (np.sqrt(variance) + 1e-12)
    )


def t_statistic(profit: Floats) -> float:
    return float(profit.sum() / (np.sqrt(np.square(profit).sum()) + 1e-12))


def usual_size(training_set: TrainingSet, positions: Floats) -> float:
    """The factor that brings the positions to the usual size, on the symbols that have them."""
    weights = weights_by_symbol(training_set.decisions, positions**2)
    rms = math.sqrt(np.average(positions**2, weights=weights))
    usual = USUAL_BY_RISK if training_set.by_risk else USUAL_IN_FIXED_LOTS
    return min(usual / (rms + 1e-9), LARGEST_SIZE)


def trust(t: float) -> float:
    """The share of the usual size, from an expected t. The forecasts already allow for luck."""
    return float(np.interp(t, [DOUBTED_T, TRUSTED_T], [0, 1]))
