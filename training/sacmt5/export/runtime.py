"""The exported models as onnxruntime runs them. Nothing here needs TensorFlow."""

import hashlib
import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnxruntime

from sacmt5.errors import UserError
from sacmt5.inputs.spec import NOISE_SLOTS, InputSpec, Singles
from sacmt5.market.market import Market
from sacmt5.market.simulator import Policy
from sacmt5.record import Record

ROLES = ("actor", "critic1", "critic2")
NOT_FINITE_ADVICE = (
    "A position must be a finite number. Check whether the model's training diverged, and whether "
    "it divides by an input or takes its logarithm."
)


class Port(Record):
    """An input or an output."""

    name: str
    shape: tuple[int, ...]
    type: str


class Signature(Record):
    input: Port
    output: Port


@dataclass(frozen=True)
class Model:
    """One ONNX file."""

    content: bytes

    @cached_property
    def session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # One row is too little work to share out.
        return onnxruntime.InferenceSession(self.content, options, ["CPUExecutionProvider"])

    @cached_property
    def signature(self) -> Signature:
        first, last = (
            Port(name=port.name, shape=port.shape, type=port.type)
            for [port] in (self.session.get_inputs(), self.session.get_outputs())
        )
        return Signature(input=first, output=last)

    def __call__(self, row: Singles) -> Singles:
        """From a row of shape (1, n) to a flat output."""
        output: Singles = self.session.run(None, {self.signature.input.name: row})[0][0]
        return output


@dataclass(frozen=True)
class Models:
    actor: Model
    critic1: Model | None = None
    critic2: Model | None = None
    """A rule, or a model trained elsewhere, has no critics."""

    @property
    def critics(self) -> list[Model]:
        return [critic for critic in (self.critic1, self.critic2) if critic]

    def by_role(self) -> dict[str, Model]:
        return dict(zip(ROLES, [self.actor, *self.critics], strict=False))

    def sha256(self) -> str:
        contents = (model.content for model in self.by_role().values())
        return hashlib.sha256(b"".join(contents)).hexdigest()


def safe_name(symbol: str) -> str:
    """A broker's symbol may hold characters that a file name or an MQL5 identifier can't."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", symbol).strip("_")
    return (name if name[:1].isalpha() else f"S{name}")[:20]


def file_name(symbol: str, spec: InputSpec, role: str) -> str:
    return f"{safe_name(symbol)}_{spec.label}_{role}.onnx"


def actor_policy(actor: Model, market: Market, *, noise_seed: int | None = None) -> Policy:
    """What the EA does on each bar. With a seed it samples; without, it is deterministic."""
    rows, rng = market.rows, np.random.default_rng(noise_seed)

    def policy(bar: int, held_steps: int) -> int:
        row = rows.at(bar, held_steps, allowed_steps := int(market.allowed_steps[bar]))
        if noise_seed is not None:
            row[0, market.inputs.places.noise] = rng.standard_normal(NOISE_SLOTS)
        if not math.isfinite(position := float(actor(row)[0])):
            time = market.bars.time[bar]
            raise UserError(f"The policy answers {position} at {time}. {NOT_FINITE_ADVICE}")
        return round(position * allowed_steps)

    return policy
