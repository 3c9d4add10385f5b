"""The default agent, which holds any size within a learned no-trade band."""

from collections.abc import Sequence

from sacmt5.agent.observation import Observation
from sacmt5.agent.preprocessor import INPUTS
from sacmt5.backend import Tensor, ops
from sacmt5.sac.networks import Architecture, EnsembleMLP, Network, Value

NEARLY_FULL = 0.9999
"""The tanh never reaches 1, so a full position is taken as this before the inverse."""
EXPLORED_RISK = 0.6
"""Any wider, and the critics' parabola fits worse near the band, which then comes out too wide."""


class BandActor(Network):
    """Stays put inside a band, and trades to its nearer edge from outside.

    That is the best policy under costs that grow with the amount traded, so it is built in.
    """

    def plan(self, observation: Observation) -> tuple[Tensor, Tensor]:
        centre, width, log_std = ops.split(self.mlps[0](observation.inputs), 3, axis=-1)
        half_width = ops.softplus(4 * width - 1) / 2
        edges = ops.concatenate([centre - half_width, centre + half_width], axis=-1)
        # The same edge deserves a smaller position when each bar risks more.
        return edges / observation.volatility, ops.clip(log_std - 2.5, -6, 1)

    def call(self, observation: Observation) -> tuple[Tensor, Tensor]:
        edges, log_std = self.plan(observation)
        return _into_band(edges, observation.held), log_std


def _into_band(edges: Tensor, held: Tensor) -> Tensor:
    held = ops.clip(held, -NEARLY_FULL, NEARLY_FULL)
    before_tanh = 0.5 * ops.log((1 + held) / (1 - held))
    return ops.minimum(ops.maximum(before_tanh, edges[..., :1]), edges[..., 1:])


class ParabolaCritic(Network):
    """Q = a learned parabola in the position's risk - the known cost.

    What follows a decision doesn't depend on the position before it, so the parabola doesn't.
    """

    def call(self, observation: Observation, action: Tensor) -> Tensor:
        level, slope, bend = ops.split(self.mlps[0](observation.inputs), 3, axis=-1)
        risk = action * observation.volatility
        # The charges are convex, so the true value is concave. Left free, the bend can feed itself.
        learned = level + (slope - ops.abs(1 + bend) * risk) * risk
        return ops.squeeze(0.1 * learned - observation.known_cost(action), -1)


class HeldValue(Value):
    def call(self, observation: Observation) -> Tensor:
        held = [observation.held, observation.held * observation.volatility]
        return 0.1 * super().call(ops.concatenate([observation.inputs, *held], axis=-1))


class Band:
    """One action: the position itself."""

    def architecture(self, members: int, hidden_units: Sequence[int]) -> Architecture:
        def mlp(extra_inputs: int, outputs: int) -> EnsembleMLP:
            sizes = [INPUTS + extra_inputs, *hidden_units, outputs]
            return EnsembleMLP(members, sizes, output_gain=0.1)

        return Architecture(
            members=members,
            actions=1,
            actor=lambda: BandActor(mlp(0, 3)),
            critic=lambda: ParabolaCritic(mlp(0, 3)),
            value=lambda: HeldValue(mlp(2, 1)),
        )

    def explore(self, observation: Observation, uniform: Tensor) -> tuple[Tensor, Tensor]:
        # Drawn in units of risk, so that wild bars don't drown out calm ones.
        positions = ops.clip(EXPLORED_RISK * uniform / observation.volatility, -1, 1)
        return positions[..., :1], positions[..., 1:]

    def position(self, action: Tensor, held: Tensor) -> Tensor:
        return action

    def action(self, position: Tensor, held: Tensor) -> Tensor:
        return position

    def plan(self, actor: Network, observation: Observation) -> tuple[Tensor, Tensor]:
        edges, log_std = actor.plan(observation)
        return edges, log_std

    def mean(self, plan: Tensor, held: Tensor) -> Tensor:
        return _into_band(plan, held)
