"""Soft Actor-Critic over batches of transitions, many updates to each compiled call."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sacmt5.backend import Tensor, keras, ops, tf
from sacmt5.errors import UserError
from sacmt5.sac import losses
from sacmt5.sac.networks import Architecture
from sacmt5.sac.settings import SacSettings

MAX_ALPHA = 1e4
METRICS = ("critic_loss", "actor_loss", "q1", "q2", "temperature", "entropy", "reward")


class Transitions(NamedTuple):
    """Shaped (members, batch, ...). Only the networks look inside an observation."""

    observation: Any
    action: Tensor
    reward: Tensor
    next_observation: Any
    terminal: Tensor


class Learner:
    """Builds and compiles once. `reset` starts a new training with any settings of that shape.

    `transitions(source, draw)` makes one batch inside the compiled loop.
    """

    def __init__(
        self,
        architecture: Architecture,
        *,
        version: int,
        transitions: Callable[[Any, Any], Transitions],
    ) -> None:
        self.architecture, self.transitions = architecture, transitions
        self.actor = architecture.actor()
        self.critics = [architecture.critic(), architecture.critic()]
        self.value = architecture.value() if version == 2018 else None
        self.tracked = self.critics if self.value is None else [self.value]
        build_target = architecture.critic if self.value is None else architecture.value
        self.targets = [build_target() for _ in self.tracked]
        self.log_alpha = keras.Variable(np.zeros(architecture.members, np.float32))

        self._critic_weights = [w for critic in self.critics for w in critic.weights]
        self._value_weights = [] if self.value is None else self.value.weights
        self._weights = [
            *self._critic_weights,
            *self._value_weights,
            *self.actor.weights,
            self.log_alpha,
        ]
        self.optimizer = keras.optimizers.Adam(epsilon=1e-8)
        self.optimizer.build(self._weights)
        self._compiled = tf.function(self._updates, jit_compile=True, autograph=False)

    def reset(
        self,
        settings: SacSettings,
        *,
        seed: int,
        action_scale: ArrayLike = 1.0,
        weights: Sequence[Sequence[ArrayLike]] = (),
    ) -> None:
        """`action_scale` is half the width of each action's range, in its own units.

        `weights` are the actor's and each critic's, where they are not to start at random.
        """
        self.settings, self.seed = settings, seed
        log_scale = np.log(action_scale) * np.ones(self.architecture.actions)
        hyperparameters = {
            "gamma": settings.gamma,
            "tau": settings.tau,
            "decay": settings.critic_weight_decay,
            "tunes_alpha": settings.tunes_alpha,
            "target_entropy": reachable_entropy(settings.target_entropy, log_scale),
            "log_scale": log_scale,
        }
        self.hyperparameters = {
            name: np.asarray(value, np.float32) for name, value in hyperparameters.items()
        }
        for variable in self.optimizer.variables:
            variable.assign(np.zeros(variable.shape, variable.dtype))
        rng = np.random.default_rng(seed)
        for network in [self.actor, *self.critics] + ([self.value] if self.value else []):
            network.randomise(rng)
        for network, given in zip([self.actor, *self.critics], weights, strict=False):
            network.set_weights(given)
        for target, tracked in zip(self.targets, self.tracked, strict=True):
            target.set_weights(tracked.get_weights())
        self.log_alpha.assign(np.full(self.log_alpha.shape, math.log(settings.alpha), np.float32))

    @property
    def updates_done(self) -> int:
        return int(self.optimizer.iterations)

    @property
    def state(self) -> list[Any]:
        """Every variable that a checkpoint must hold."""
        targets = [w for target in self.targets for w in target.weights]
        return [*self._weights, *targets, *self.optimizer.variables]

    def learn(self, source: Any, draws: Any) -> dict[str, float]:
        """One update for each entry along the first axis of `draws`. Returns mean metrics."""
        settings, count = self.settings, len(tf.nest.flatten(draws)[0])
        left = 1 - (self.updates_done + np.arange(count)) / settings.updates
        rates = settings.learning_rate * (left if settings.anneal else np.ones(count))
        # Seeded by the step, so that a resumed training draws what an unbroken one would.
        rng = np.random.default_rng([self.seed, self.updates_done])
        shape = (count, 2, settings.batch_size, self.architecture.actions)
        noises = rng.standard_normal(shape, np.float32)
        means = self._compiled(
            source, (draws, noises, rates.astype(np.float32)), self.hyperparameters
        )
        metrics = dict(zip(METRICS, means.numpy().tolist(), strict=True))
        metrics["entropy_bonus"] = metrics["temperature"] * metrics["entropy"]
        _require_healthy(metrics, self.updates_done)
        return metrics

    def objectives(
        self, batch: Transitions, noise: Tensor, hyperparameters: Any
    ) -> dict[str, Tensor]:
        """Each member's losses and metrics. `noise` is a draw for s, then a draw for s'."""
        alpha = ops.stop_gradient(ops.exp(self.log_alpha))[:, None]

        def soft_value(observation: Any, critics: Any, noise: Tensor) -> tuple[Tensor, Tensor]:
            mean, log_std = self.actor(observation)
            action, log_prob = losses.squashed_sample(
                mean=mean, log_std=log_std, noise=noise, log_scale=hyperparameters["log_scale"]
            )
            q1, q2 = (critic(observation, action) for critic in critics)
            return losses.soft_value(q1=q1, q2=q2, log_prob=log_prob, alpha=alpha), log_prob

        value, log_prob = soft_value(batch.observation, self.critics, noise[0])
        if self.value is None:
            next_value, _ = soft_value(batch.next_observation, self.targets, noise[1])
            value_loss = 0.0
        else:
            next_value = self.targets[0](batch.next_observation)
            value_loss = losses.regression_loss(self.value(batch.observation), value)
        y = losses.critic_target(
            reward=batch.reward,
            terminal=batch.terminal,
            next_value=next_value,
            gamma=hyperparameters["gamma"],
        )
        q1, q2 = (critic(batch.observation, batch.action) for critic in self.critics)
        return {
            "critic_loss": losses.regression_loss(q1, y) + losses.regression_loss(q2, y),
            "value_loss": value_loss,
            "actor_loss": losses.actor_loss(value),
            "temperature_loss": losses.temperature_loss(
                log_alpha=self.log_alpha,
                log_prob=log_prob,
                target_entropy=hyperparameters["target_entropy"],
            ),
            "q1": q1,
            "q2": q2,
            "temperature": alpha,
            "entropy": losses.entropy(log_prob),
            "reward": batch.reward,
        }

    def _update(
        self, batch: Transitions, noise: Tensor, rate: Tensor, hyperparameters: Any
    ) -> Tensor:
        # All gradients are taken at the same weights, where the papers step the critics first.
        # That changes no fixed point, and lets the compiler share the forward passes.
        found = self.objectives(batch, noise, hyperparameters)
        gradients = [
            gradient
            for loss, weights in (
                (found["critic_loss"], self._critic_weights),
                (found["value_loss"], self._value_weights),
                (found["actor_loss"], self.actor.weights),
                (found["temperature_loss"] * hyperparameters["tunes_alpha"], [self.log_alpha]),
            )
            if weights
            for gradient in tf.gradients(loss, [weight.value for weight in weights])
        ]
        self.optimizer.learning_rate = rate
        self.optimizer.apply(gradients, self._weights)
        for weight in self._critic_weights:
            weight.assign(weight * (1 - rate * hyperparameters["decay"]))
        for target, tracked in zip(self.targets, self.tracked, strict=True):
            for old, new in zip(target.weights, tracked.weights, strict=True):
                old.assign(old + hyperparameters["tau"] * (new - old))
        return ops.stack([ops.mean(found[name]) for name in METRICS])

    def _updates(self, source: Any, steps: Any, hyperparameters: Any) -> Tensor:
        count = steps[-1].shape[0]

        def body(index: Tensor, total: Tensor) -> tuple[Tensor, Tensor]:
            draw, noise, rate = tf.nest.map_structure(lambda x: tf.gather(x, index), steps)
            metrics = self._update(self.transitions(source, draw), noise, rate, hyperparameters)
            return index + 1, total + metrics

        _, total = tf.while_loop(lambda index, _: index < count, body, (0, tf.zeros(len(METRICS))))
        return total / count


def reachable_entropy(target: float | None, log_scale: NDArray[np.float64]) -> float:
    """The uniform policy has the most entropy, so a higher target drives alpha up for ever."""
    if target is None:
        return float(np.sum(log_scale - 1))
    most = float(np.sum(log_scale + math.log(2)))
    if target >= most:
        raise UserError(
            f"sac.target_entropy is {target:g}, but these actions reach at most {most:.3f} nats "
            "(ln 2 for each action in -1..1). Set a lower one."
        )
    return target


def _require_healthy(metrics: dict[str, float], update: int) -> None:
    if metrics["temperature"] > MAX_ALPHA:
        raise UserError(
            f"The temperature ran away to {metrics['temperature']:.3g} by update {update:,}, so "
            "training stopped. Lower sac.target_entropy, or set sac.automatic_alpha = false."
        )
    if not all(map(math.isfinite, metrics.values())):
        raise UserError(
            f"The loss became NaN by update {update:,}, so training stopped and nothing was "
            "exported. Lower sac.learning_rate, and check the bars with: sacmt5 inspect"
        )
