"""A parsed expression: what it is made of, and which closed bars it reads."""

from collections.abc import Mapping
from dataclasses import dataclass

from sacmt5.history.timeframes import Timeframe
from sacmt5.inputs.spec import FeedKey


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Price:
    field: str
    symbol: str | None
    """None for the traded one."""
    timeframe: Timeframe


@dataclass(frozen=True)
class Calendar:
    """Of the bar that is opening."""

    field: str


@dataclass(frozen=True)
class Apply:
    """An operator or a plain function, bar by bar."""

    name: str
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Compare:
    """A chain, such as 8 <= hour < 16."""

    operators: tuple[str, ...]
    arguments: tuple["Node", ...]


@dataclass(frozen=True)
class Over:
    """A function of the values that `x` took after each of the timeframe's last bars."""

    name: str
    x: "Node"
    n: int
    timeframe: Timeframe


Node = Number | Price | Calendar | Apply | Compare | Over


@dataclass(frozen=True, kw_only=True, eq=False)
class Expression:
    text: str
    root: Node
    timeframe: Timeframe
    """The decisions'."""
    windows: Mapping[FeedKey, int]
    """The closed bars that it needs, for `InputSpec.extended`."""
    memory: Mapping[Timeframe, float]
    """How far back its exponential averages reach, in time constants."""
    is_slow: bool
    """It changes only once a day, for a policy that decides more often."""
