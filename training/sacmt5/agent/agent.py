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
from sacmt5.backend import Tensor, keras, ops, tf
from sacmt5.inputs.measures import lookup
from sacmt5.inputs.spec import BAR_FIELDS, DAY, EPOCH, HOUR, NOW_HOUR, InputSpec, Parts, Singles
from sacmt5.market.dips import Hours, follows_break
from sacmt5.market.features import Features, daily_features, features
from sacmt5.sac.networks import Network

KINDS: dict[str, Kind] = {"band": Band(), "article": Article()}


class FoldWeights(NamedTuple):
    """All that one fold learned."""

    preprocessor: Preprocessor
    networks: list[list[Singles]]
    """The actor's weights, then each critic's."""
    size: Singles
    """What the evidence made of the policy: its band is multiplied by this."""
    is_guarded: Singles
    """1 for each of the 24 hours in which the bid dips."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Agent:
    kind_name: str
    inputs: InputSpec
    usual_volatility: Singles
    """By hour. With `guarded_hours` it is the first fold's, so the features never change."""
    guarded_hours: Hours
    """Empty where the rollover guard is off."""
    folds: tuple[FoldWeights, ...]
    first_days: tuple[date, ...]
    """From which each fold trades. Format 1 has none, and its one fold trades on any day."""

    @property
    def kind(self) -> Kind:
        return KINDS[self.kind_name]

    def answer(self, rows: Tensor) -> list[Tensor]:
        """What the actor and each critic output, by the first row's fold.

        The rows end with the position to be valued.
        """
        parts = self.inputs.split(rows)
        fold, has_begun = self.folds[0], None
        if self.first_days:
            begun = ops.sum(ops.cast(parts.now[0, DAY] >= self._day_numbers, "float32"))
            index, has_begun = ops.cast(ops.relu(begun - 1), "int32"), begun > 0
            fold = tf.nest.map_structure(lambda *each: _picked(each, index), *self.folds)
        observation = self._observation(parts, fold.preprocessor)
        action = self.kind.action(parts.position[None], observation.held)
        with self._holding(fold):
            q1, q2 = (
                ops.mean(critic(observation, action), 0)[:, None] for critic in self._networks[1:]
            )
            return [self._act(parts, observation, fold, has_begun), q1, q2]

    def answers(self, rows: Singles) -> list[Singles]:
        """`answer`, for rows of any folds."""
        days = self.inputs.split(rows).now[:, DAY] if self.first_days else np.zeros(len(rows))
        folds = np.searchsorted(self._day_numbers, days, side="right")
        found = [self.answer(tf.constant(rows[folds == fold])) for fold in np.unique(folds)]
        order = np.argsort(np.argsort(folds, kind="stable"))
        return [np.concatenate(outputs)[order] for outputs in zip(*found, strict=True)]

    def plans(self, fold: FoldWeights, observation: Observation) -> Tensor:
        """Each member's, at the fold's size."""
        with self._holding(fold):
            return fold.size * self.kind.plan(self._networks[0], observation)[0]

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

    @property
    def _day_numbers(self) -> Singles:
        return np.array([(day - EPOCH).days for day in self.first_days], np.float32)

    def _holding(self, fold: FoldWeights) -> AbstractContextManager[Any]:
        """Within it, the networks have this fold's weights."""
        variables = [weight for network in self._networks for weight in network.weights]
        values = tf.nest.flatten(fold.networks)
        scope: AbstractContextManager[Any] = keras.StatelessScope(
            zip(variables, values, strict=True)
        )
        return scope

    def _act(
        self, parts: Parts, observation: Observation, fold: FoldWeights, has_begun: Tensor
    ) -> Tensor:
        """The target in whole lot steps, then the means, then the log deviations."""
        held, allowed, spec = observation.held[0], parts.allowed, self.inputs
        plan, log_std = (ops.mean(x, 0) for x in self.kind.plan(self._networks[0], observation))
        mean = self.kind.mean(fold.size * plan, held)
        noise = parts.noise[:, : mean.shape[-1]]
        action = ops.tanh(mean + ops.minimum(fold.size, 1.0) * ops.exp(log_std) * noise)
        target = ops.round(self.kind.position(action, held) * allowed) / allowed
        if self.guarded_hours and not spec.is_daily:  # A daily policy is asked only after the dip.
            hour = parts.now[:, NOW_HOUR, None]
            last_hour = parts.feeds[0][:, HOUR - BAR_FIELDS, None]
            dipped = (lookup(fold.is_guarded, hour) > 0) | follows_break(
                hour, last_hour, spec.timeframe
            )
            target = tf.where(dipped, held, target)
        if has_begun is not None:
            target = tf.where(has_begun, target, 0.0)
        return ops.concatenate([target, mean, log_std], axis=1)

    def _observation(self, parts: Parts, fitted: Preprocessor) -> Observation:
        seen, columns = self._features(parts), None
        if fitted.screen is not None:  # Whole rows are far quicker to gather, so they are turned.
            columns = ops.transpose(Basis(self.inputs)(seen) - fitted.screen.centre)
        return fitted.observation(seen, columns, ops.clip(parts.held / parts.allowed, -1, 1)[None])

    def _features(self, parts: Parts) -> Features:
        spec = self.inputs
        steps, *days = (
            ops.transpose(ops.reshape(part, (-1, feed.bars, BAR_FIELDS)), (0, 2, 1))
            for part, feed in zip(parts.feeds, spec.feeds, strict=True)
        )
        window = days[0] if spec.is_daily else steps
        daily = daily_features(spec, days[0]) if days and not spec.is_daily else None
        return features(spec, window, daily, parts.now, self.usual_volatility, self.guarded_hours)


def _picked(each_folds: tuple[Any, ...], index: Tensor) -> Tensor:
    return None if each_folds[0] is None else tf.gather(np.stack(each_folds), index)
