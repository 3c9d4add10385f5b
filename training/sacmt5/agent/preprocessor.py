"""From the features to what the networks are given."""

from typing import NamedTuple

import numpy as np

from sacmt5.agent.observation import Observation
from sacmt5.agent.screen import SIGNALS, Screen
from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import Singles
from sacmt5.market.features import CLOCK_FACE, Features
from sacmt5.market.market import CostRates

INPUTS = SIGNALS + CLOCK_FACE.shape[1] + 3
VOLATILITY_WEIGHT = 0.3
"""Volatility is there only to set the band's width, so it starts with less say than a signal."""


class Preprocessor(NamedTuple):
    """What a fold fits before its networks, on its learning bars alone."""

    usual_cost_rates: Singles
    """In the reward's units: shape (symbols, 24 hours, len(CostRates._fields))."""
    relative_costs: Singles
    """Shape (symbols, 3), and 0 for a lone one: the log of the cost of a trade, and each swap."""
    hour_factors: Singles
    """Shape (symbols, 24). They turn a bar's volatility into that of the time a position lasts."""
    screen: Screen | None
    """None for the article's agent, whose one input is the state's index."""
    risk_aversion: Singles

    def observation(
        self, features: Features, columns: Tensor, symbol: Tensor, held: Tensor
    ) -> Observation:
        """Of one symbol's bars. `columns` are the basis's, centred: shape (columns, bars)."""
        cost_rates = lookup(tf.gather(self.usual_cost_rates, symbol), features.hour[:, 0])
        return Observation(
            inputs=network_inputs(self.screen, self.relative_costs, features, columns, symbol),
            volatility=self.volatility(features, symbol),
            cost_rates=CostRates(*tf.split(cost_rates[None], len(CostRates._fields), axis=-1)),
            risk_aversion=ops.convert_to_tensor(self.risk_aversion, "float32"),
            held=held,
        )

    def volatility(self, features: Features, symbol: Tensor) -> Tensor:
        return (features.volatility * lookup(tf.gather(self.hour_factors, symbol), features.hour))[
            None
        ]


def network_inputs(
    screen: Screen | None,
    relative_costs: Tensor,
    features: Features,
    columns: Tensor,
    symbol: Tensor,
) -> Tensor:
    if screen is None:
        return features.state[None]
    # Where the hour matters, it tells the policy what is coming. Elsewhere it is noise.
    hour_share = screen.hour_share[:, None, None]
    clock = lookup(CLOCK_FACE, features.hour[:, 0])[None] * hour_share
    # A band's width depends only on the volatility against the cost, so they share an input.
    calm = ops.log(features.volatility * features.regime) * np.array([1, 0, 0], np.float32)
    costs = (calm - tf.gather(relative_costs, symbol))[None]
    costs *= tf.fill(hour_share.shape, VOLATILITY_WEIGHT)
    return ops.concatenate([screen.signals(columns, symbol), clock, costs], axis=-1)
