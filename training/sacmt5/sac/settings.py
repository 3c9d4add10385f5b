"""The learner's settings. The defaults suit markets; `CONTROL` has the papers' own."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from sacmt5.record import Record


class SacSettings(Record):
    version: Literal[2018, 2019] = 2019
    """2018 bootstraps from a target value network, and 2019 from target critics."""
    hidden_units: tuple[PositiveInt, ...] = Field(default=(32, 32), min_length=1)
    """The ReLU layers of each network."""
    updates: PositiveInt = 400
    """Gradient steps for each member. A later fold goes on from the last, with a quarter."""
    batch_size: PositiveInt = 256
    """Transitions in each update."""
    learning_rate: PositiveFloat = 0.008
    """Adam's first step size."""
    anneal: bool = True
    """Let the step size fall to zero, which averages away the noise of the last batches."""
    critic_weight_decay: NonNegativeFloat = 0.01
    """AdamW's decay on the critics."""
    gamma: float = Field(default=0.97, ge=0, lt=1)
    """The discount for each step."""
    tau: float = Field(default=0.1, gt=0, le=1)
    """How far the target networks move in each update."""
    alpha: PositiveFloat = 0.002
    """The temperature, or its first value, in the reward's units."""
    automatic_alpha: bool | None = None
    """Tune the temperature toward `target_entropy`. Unset, 2019 does and 2018 doesn't."""
    target_entropy: float | None = None
    """In nats, for actions in their own units. Unset, it is -1 for each action in -1..1."""

    @property
    def tunes_alpha(self) -> bool:
        return self.version == 2019 if self.automatic_alpha is None else self.automatic_alpha


CONTROL = SacSettings(
    hidden_units=(256, 256),
    updates=800,
    batch_size=256,
    learning_rate=0.001,
    anneal=False,
    critic_weight_decay=0,
    gamma=0.99,
    tau=0.005,
    alpha=0.2,
)
