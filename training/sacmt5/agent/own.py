"""Policies with no SAC in them, from raw bars to a position: rules, baselines, users' models.

Each is plain data, so a run stores it as JSON, and opening one runs no code.
"""

from datetime import date
from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter

from sacmt5.agent.wrapper import Wrapper, days_reached, held_position, in_groups, symbol_index
from sacmt5.backend import Tensor, ops, tf
from sacmt5.inputs.language.parser import parse
from sacmt5.inputs.language.scope import Scope
from sacmt5.inputs.measures import lookup, windows_of
from sacmt5.inputs.spec import CLOSE, SYMBOL, InputSpec, Parts, Singles
from sacmt5.market.features import Features, observed, row_features, with_hours
from sacmt5.market.scaling import Scaling
from sacmt5.record import Record


class Unlearned(Record):
    wrapper: Wrapper
    scalings: tuple[Scaling, ...]
    """For each symbol."""

    @property
    def symbols(self) -> int:
        return len(self.scalings)

    @property
    def inputs(self) -> InputSpec:
        return self.wrapper.inputs

    @property
    def first_days(self) -> tuple[date, ...]:
        """Those on which its graph changes."""
        return tuple(sorted({*self.wrapper.first_days, *dict(self.wrapper.later_guards)}))

    def answer(self, rows: Tensor) -> list[Tensor]:
        return self.answer_and_plan(rows)[:-1]

    def answer_and_plan(self, rows: Tensor) -> list[Tensor]:
        """The actor's output: the target in whole lot steps, then as it was before rounding."""
        parts = self.inputs.split(rows)
        plan = self.plan(parts)
        wanted = self.wanted(parts, plan)
        outputs = self.wrapper.target(parts, wanted), self.wrapper.guarded(parts, wanted)
        return [ops.concatenate(outputs, axis=1), plan]

    def answers(self, rows: Singles) -> list[Singles]:
        return in_groups(self.answer, self.inputs, rows)

    def plan(self, parts: Parts) -> Tensor:
        """All that it makes of the market, with shape (rows, n)."""
        raise NotImplementedError

    def wanted(self, parts: Parts, plan: Tensor) -> Tensor:
        """The position, in -1..1, with shape (rows, 1)."""
        return plan

    def _features(self, parts: Parts) -> Features:
        return row_features(self.inputs, parts, self._usual(parts), self.scalings[0].guarded_hours)

    def _usual(self, parts: Parts) -> Tensor:
        return tf.gather(np.stack([one.usual for one in self.scalings]), symbol_index(parts))


class Rule(Unlearned):
    kind: Literal["rule"] = "rule"
    expression: str
    symbol: str | None
    """A lone traded one, which the expression may name."""

    def plan(self, parts: Parts) -> Tensor:
        spec = self.inputs
        rule = parse(self.expression, spec.timeframe, traded=self.symbol, others=spec.others)
        scope = Scope(
            windows_of(spec, parts.feeds),
            parts.now,
            spec.timeframe,
            guarded_hours=self.scalings[0].guarded_hours,
            usual=self._usual(parts),
        )
        return ops.clip(scope(rule), -1, 1)


class Direction(Unlearned):
    """The momentum and reversal baselines. Unlike an expression, they read a dipped close too."""

    kind: Literal["direction"] = "direction"
    bars: int
    side: Literal[-1, 1]

    def plan(self, parts: Parts) -> Tensor:
        close = windows_of(self.inputs, parts.feeds)[None, self.inputs.decision][:, CLOSE]
        return self.side * ops.sign(close[:, -1:] - close[:, -1 - self.bars, None])


class Linear(Unlearned):
    """The ridge and hour-of-day baselines: a forecast for each fold, followed within a band."""

    kind: Literal["linear"] = "linear"
    fold_days: tuple[date, ...]
    weights: list[list[float]]
    """Like the next two, one symbol's folds after another's."""
    offsets: list[float]
    bands: list[float]

    @property
    def first_days(self) -> tuple[date, ...]:
        return self.fold_days

    def plan(self, parts: Parts) -> Tensor:
        fold = ops.relu(days_reached(parts, self.fold_days) - 1)
        fold += len(self.fold_days) * parts.now[:, SYMBOL, None]
        weights = lookup(np.array(self.weights, np.float32), fold[:, 0])
        offset, band = (lookup(np.array(x, np.float32), fold) for x in (self.offsets, self.bands))
        forecast = ops.sum(with_hours(self._features(parts)) * weights, 1, keepdims=True) + offset
        return ops.clip(ops.concatenate([forecast - band, forecast + band], axis=1), -1, 1)

    def wanted(self, parts: Parts, plan: Tensor) -> Tensor:
        low, high = ops.split(plan, 2, axis=1)
        return ops.maximum(low, ops.minimum(held_position(parts), high))


class Imported(Unlearned):
    """A user's ONNX model. Keras has what comes before it and after it, and export joins them."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    kind: Literal["model"] = "model"
    content: bytes

    def answer(self, rows: Tensor) -> list[Tensor]:
        """The actor's output, where the rows end with the model's answer. Then the observation."""
        parts = self.inputs.split(rows)
        observation = [observed(self._features(parts)), held_position(parts)]
        return [*super().answer(rows), ops.concatenate(observation, axis=1)]

    def plan(self, parts: Parts) -> Tensor:
        return parts.position


OwnPolicy = Rule | Direction | Linear | Imported
OWN_POLICY = TypeAdapter[OwnPolicy](Annotated[OwnPolicy, Field(discriminator="kind")])
