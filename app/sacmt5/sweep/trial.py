"""A trial's result, and the choice among results."""

from collections.abc import Iterable

from sacmt5.record import Record
from sacmt5.sweep.space import Values


class Score(Record):
    """From held-out blocks of the learning bars, after costs."""

    validation_sharpe: float
    block_sums: tuple[float, ...]
    """Of the profit at each time, in equal stretches of those that were scored."""
    block_squares: tuple[float, ...]


class Trial(Record):
    symbol: str
    """Or a basket's name."""
    number: int
    """From 1, on each symbol."""
    values: Values
    score: Score | None = None
    """None if it failed."""
    error: str = ""


def best(trials: Iterable[Trial]) -> Trial | None:
    """The earliest of those with the highest validation Sharpe ratio."""
    ranked = [(-t.score.validation_sharpe, t.number, t) for t in trials if t.score]
    return min(ranked, key=lambda entry: entry[:2])[-1] if ranked else None
