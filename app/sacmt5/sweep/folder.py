"""A sweep on disk: its plan, each trial as it finishes, and each symbol's winner."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import ValidationError

from sacmt5.errors import UserError
from sacmt5.export.runtime import safe_name
from sacmt5.files import write_whole
from sacmt5.record import Record
from sacmt5.steps.settings import Settings
from sacmt5.sweep.space import Space
from sacmt5.sweep.trial import Trial

PLAN, TABLE, LOCK = "sweep.json", "trials.csv", ".lock"
RESULTS = "trial-results"
"""No symbol's folder has a hyphen in its name."""
FIXED = {
    "bars": "other symbols or bars",
    "settings": "other settings or another seed",
    "space": "another space",
    "batch": "another --batch",
    "versions": "other versions of sacmt5 or its libraries",
}


class Plan(Record):
    """All that decides the trials."""

    format: Literal[1] = 1
    trials: int
    """On each symbol or basket."""
    batch: int
    bars: dict[str, str]
    """For each of those, by name, a hash of its bars and contracts."""
    settings: Settings
    space: Space
    versions: dict[str, str]

    @property
    def all_trials(self) -> int:
        return self.trials * len(self.bars)

    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class SweepFolder:
    """Get one from `open_sweep`."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self.path, self.plan = path, plan
        self._trials: dict[str, dict[int, Trial]] = {symbol: {} for symbol in plan.bars}
        for symbol, trials in self._trials.items():
            for number in range(1, plan.trials + 1):
                # A damaged result is only run again, and comes out the same.
                with suppress(FileNotFoundError, ValidationError):
                    stored = self._result_path(symbol, number).read_bytes()
                    trials[number] = Trial.model_validate_json(stored)

    @property
    def trials_done(self) -> int:
        return sum(map(len, self._trials.values()))

    def trials(self, symbol: str) -> list[Trial]:
        return [trial for _, trial in sorted(self._trials[symbol].items())]

    def missing(self, symbol: str) -> list[int]:
        return [n for n in range(1, self.plan.trials + 1) if n not in self._trials[symbol]]

    def add(self, trial: Trial) -> None:
        write_whole(self._result_path(trial.symbol, trial.number), trial.model_dump_json().encode())
        self._trials[trial.symbol][trial.number] = trial

    def write_table(self) -> None:
        rows = [
            {
                "symbol": symbol,
                "trial": trial.number,
                "state": "complete" if trial.score else "failed",
                "validation_sharpe": trial.score and trial.score.validation_sharpe,
                **trial.values,
                "error": trial.error,
            }
            for symbol in self.plan.bars
            for trial in self.trials(symbol)
        ]
        write_whole(self.path / TABLE, pd.DataFrame(rows).to_csv(index=False).encode())

    def _result_path(self, symbol: str, number: int) -> Path:
        return self.path / RESULTS / f"{safe_name(symbol)}-{number:04}.json"


def winner_folder(sweep: Path, symbol: str) -> Path:
    return sweep / safe_name(symbol)


@contextmanager
def open_sweep(path: Path, plan: Plan) -> Iterator[SweepFolder]:
    """Start a sweep at `path`, or go on with the one there. No other command can meanwhile."""
    taken = path.is_file() or any(path.glob("[!.]*"))
    if taken and not (path / PLAN).is_file():
        raise UserError(f"{path} already exists, and is not a sweep. Choose another --out.")
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK).acquire(timeout=0)
    except Timeout as error:
        raise UserError(
            f"Another sweep is running in {path}. Wait for it, or choose another --out."
        ) from error
    with lock:
        if (path / PLAN).exists():
            _require_same(path, plan)
        write_whole(path / PLAN, plan.model_dump_json(indent=2).encode())
        yield SweepFolder(path, plan)


def _require_same(path: Path, plan: Plan) -> None:
    try:
        stored = Plan.model_validate_json((path / PLAN).read_bytes())
    except ValidationError as error:
        raise UserError(
            f"{path / PLAN} is damaged, or is from another version of sacmt5. Restore it, or "
            "choose another --out."
        ) from error
    if changes := [
        words for name, words in FIXED.items() if getattr(stored, name) != getattr(plan, name)
    ]:
        raise UserError(
            f"The sweep in {path} was started with {' and '.join(changes)}: see its {PLAN}. "
            "Repeat the first command to go on with it, or choose another --out."
        )
    if plan.trials < stored.trials:
        raise UserError(
            f"The sweep in {path} was started with --trials {stored.trials}, and every trial "
            "counts in the verdict. Ask for at least as many, or choose another --out."
        )
    if plan.trials > stored.trials and any(winner_folder(path, s).exists() for s in plan.bars):
        raise UserError(
            f"The sweep in {path} has opened the test after {stored.trials} trials, so it can't "
            "grow. Choose another --out: the new verdict will count both sweeps."
        )
