"""Every fold's ensemble, from raw bars to a position. The ONNX files are traces of this."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sacmt5.agent.article import Article
from sacmt5.agent.band import Band
from sacmt5.agent.basis import Basis
from sacmt5.agent.kind import Kind
from sacmt5.agent.observation import Observation
from sacmt5.agent.preprocessor import Preprocessor
from sacmt5.agent.wrapper import Wrapper, days_reached, held_position, in_groups, symbol_index
from sacmt5.backend import Tensor, keras, ops, tf
from sacmt5.inputs.spec import InputSpec, Parts, Singles
from sacmt5.market.bands import EDGE_STEPS
from sacmt5.market.features import row_features
from sacmt5.sac.networks import Network

KINDS: dict[str, Kind] = {"band": Band(), "article": Article()}


class FoldWeights(NamedTuple):
    """All that one fold learned."""

    preprocessor: Preprocessor
    networks: list[list[Singles]]
    """The actor's weights, then each critic's."""
    size: Singles
    """What the evidence made of the policy: its band is multiplied by this."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Agent:
    kind_name: str
    wrapper: Wrapper
    usual_volatility: Singles
    """By symbol and hour, from before each one's first fold, so the features never change."""
    folds: tuple[FoldWeights, ...]
    first_days: tuple[date, ...]
    """From which each fold trades. Format 1 has none, and its one fold trades on any day."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    @property
    def inputs(self) -> InputSpec:
        return self.wrapper.inputs

    @property
    def symbols(self) -> int:
        return len(self.usual_volatility)

    def answer(self, rows: Tensor) -> list[Tensor]:
        """What the actor and each critic output. The rows end with the position to be valued."""
        return self.answer_and_plan(rows)[:-1]

    def answer_and_plan(self, rows: Tensor) -> list[Tensor]:
        """By the first row's fold and symbol. The plan is all the actor makes of the market."""
        parts = self.inputs.split(rows)
        fold = self.folds[0]
        if self.first_days:
            index = ops.cast(ops.relu(days_reached(parts, self.first_days)[0, 0] - 1), "int32")
            fold = tf.nest.map_structure(lambda *each: _picked(each, index), *self.folds)
        observation = self._observation(parts, fold.preprocessor)
        action = self.kind.action(parts.position[None], observation.held)
        with self._holding(fold):
            q1, q2 = (
                ops.mean(critic(observation, action), 0)[:, None] for critic in self._networks[1:]
            )
            plan, log_std = (ops.mean(x, 0) for x in self.kind.plan(self._networks[0], observation))
        deviation = ops.minimum(fold.size, 1.0) * ops.exp(log_std)
        plan = ops.concatenate([fold.size * plan, log_std, deviation], axis=1)
        return [self._act(parts, plan, actions=log_std.shape[1]), q1, q2, plan]

    def answers(self, rows: Singles) -> list[Singles]:
        """`answer`, for rows of any folds and symbols."""
        return in_groups(self.answer, self.inputs, rows, self.first_days)

    def plans(self, fold: FoldWeights, inputs: Singles, volatility: Singles) -> Tensor:
        """Each member's, at the fold's size."""
        with self._holding(fold):
            return (
                fold.size
                * self.kind.plan(self._networks[0], Observation.bare(inputs, volatility))[0]
            )

    def networks(self, fold: FoldWeights) -> list[Network]:
        """The actor and each critic."""
        actor = fold.networks[0]
        hidden_units = [kernel.shape[1] for kernel in actor[: len(actor) // 2 - 1]]
        build = self.kind.architecture(len(actor[0]), hidden_units)
        networks = [build.actor(), build.critic(), build.critic()]
        for network, weights in zip(networks, fold.networks, strict=True):
            network.set_weights(weights)
        return networks

    @cached_property
    def _networks(self) -> list[Network]:
        with tf.init_scope():
            return self.networks(self.folds[0])

    def _holding(self, fold: FoldWeights) -> AbstractContextManager[Any]:
        """Within it, the networks have this fold's weights."""
        variables = [weight for network in self._networks for weight in network.weights]
        values = tf.nest.flatten(fold.networks)
        scope: AbstractContextManager[Any] = keras.StatelessScope(
            zip(variables, values, strict=True)
        )
        return scope

    def _act(self, parts: Parts, plan: Tensor, actions: int) -> Tensor:
        """The target in whole lot steps, then the means, then the log deviations."""
        sized, log_std, deviation = tf.split(
            plan, [plan.shape[1] - 2 * actions, actions, actions], axis=1
        )
        mean = traded = self.kind.mean(sized, held := held_position(parts))
        if self.kind_name == "band" and self.first_days:
            traded = self.kind.mean(ops.round(sized * EDGE_STEPS) / EDGE_STEPS, held)
        action = ops.tanh(traded + deviation * parts.noise[:, :actions])
        target = self.wrapper.target(parts, self.kind.position(action, held))
        return ops.concatenate([target, mean, log_std], axis=1)

    def _observation(self, parts: Parts, fitted: Preprocessor) -> Observation:
        usual = tf.gather(self.usual_volatility, symbol := symbol_index(parts))
        seen = row_features(self.inputs, parts, usual, self.wrapper.guarded_hours)
        columns = None
        if fitted.screen is not None:  # Whole rows are far quicker to gather, so they are turned.
            columns = ops.transpose(Basis(self.inputs)(seen) - fitted.screen.centre)
        return fitted.observation(seen, columns, symbol, held_position(parts)[None])


def _picked(each_folds: tuple[Any, ...], index: Tensor) -> Tensor:
    return None if each_folds[0] is None else tf.gather(np.stack(each_folds), index)
