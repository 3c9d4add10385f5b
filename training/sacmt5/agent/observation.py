"""What the networks are given at a decision, and the part of the reward that is known then."""

from typing import NamedTuple

from sacmt5.backend import Tensor, tf
from sacmt5.market.market import CostRates
from sacmt5.market.reward import risk_penalty


class Observation(NamedTuple):
    """Shaped (members, batch, n). Money is in a typical bar's moves of a full position."""

    inputs: Tensor
    volatility: Tensor
    """The deviation of a full position's profit up to the next decision."""
    cost_rates: CostRates
    """With a full position as its one lot."""
    risk_aversion: Tensor
    held: Tensor
    """The position on arrival, -1..1."""

    @classmethod
    def bare(cls, inputs: Tensor, volatility: Tensor) -> "Observation":
        """All that an actor's plan depends on."""
        fields = (inputs, volatility, CostRates(0.0, 0.0, 0.0, 0.0, 0.0), 0.0, 0.0)
        return cls(*tf.nest.map_structure(tf.convert_to_tensor, fields))

    def known_cost(self, position: Tensor) -> Tensor:
        """The charges for moving to `position`, and the penalty for its risk."""
        penalty = risk_penalty(position * self.volatility, self.risk_aversion)
        return sum(self.cost_rates.charges(self.held, position)) + penalty
