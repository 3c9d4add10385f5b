"""What a finished sweep found."""

from dataclasses import dataclass
from pathlib import Path

from sacmt5.evidence.overfitting import Overfitting
from sacmt5.steps.run_folder import Run
from sacmt5.sweep.folder import Plan
from sacmt5.sweep.trial import Trial


@dataclass(frozen=True, kw_only=True)
class Finding:
    symbol: str
    """Or a basket's name."""
    trials: list[Trial]
    winner: Trial | None
    """None if every trial failed."""
    run: Run | None
    """The winner, trained again and tested."""
    overfitting: Overfitting | None
    """None unless at least two trials differ."""
    importance: dict[str, float]

    @property
    def failed(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.score]

    @property
    def sharpes(self) -> list[float]:
        return [trial.score.validation_sharpe for trial in self.trials if trial.score]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    folder: Path
    plan: Plan
    findings: list[Finding]
    """In the order given. Sorting by the test would invite choosing on it."""
