"""What a Dask worker holds and runs."""

import os
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from distributed import WorkerPlugin, get_worker

from sacmt5.errors import UserError
from sacmt5.market.market import Market
from sacmt5.runs.experiment import Experiment, versions
from sacmt5.steps.settings import Settings
from sacmt5.sweep.space import with_values
from sacmt5.sweep.trial import Trial

BLAS_THREADS = {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
"""Read when a process starts, and set by Dask's nanny. BLAS rounds differently with more."""
TENSORFLOW_THREADS = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}


class FirstFold(NamedTuple):
    """All that a trial is given: the symbols that trade from the test's first day, until then."""

    markets: tuple[Market, ...]
    day: date
    settings: Settings

    @classmethod
    def of(cls, experiment: Experiment) -> "FirstFold":
        day, markets = experiment.fold_days[0], list[Market]()
        for market, first_day in zip(experiment.markets, experiment.first_days, strict=True):
            if first_day == day:
                inputs = market.inputs.model_copy(update={"symbol_index": len(markets)})
                own = replace(market, inputs=inputs, sizes=market.sizes[:1])
                markets.append(own.until(market.first_bar_from(day)))
        return cls(tuple(markets), day, experiment.settings)


@dataclass(eq=False)
class LearningBars(WorkerPlugin):
    """A plugin reaches each worker once, even one that joins late.

    Scattered data would be lost with the last worker to hold it, and dropped between batches.
    """

    folds: dict[str, FirstFold]
    versions: dict[str, str]

    @classmethod
    def of(cls, experiments: dict[str, Experiment]) -> "LearningBars":
        return cls({name: FirstFold.of(one) for name, one in experiments.items()}, versions())


def run_trial(plugin_name: str, trial: Trial) -> Trial:
    """The trial with its score or its error. An unfit worker raises, as no trial is to blame."""
    worker = get_worker()
    given = worker.plugins[plugin_name]
    assert isinstance(given, LearningBars)
    require_fit(worker.address, given.versions)
    os.environ.update(TENSORFLOW_THREADS)
    from sacmt5.sweep.scoring import score  # Late, so that TensorFlow starts with one thread.

    fold = given.folds[trial.symbol]
    settings = with_values(fold.settings, trial.values)
    try:
        return trial.model_copy(update={"score": score(fold.markets, fold.day, settings)})
    except Exception as error:
        cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        return trial.model_copy(update={"error": " ".join(cause.split())})


def require_fit(address: str, wanted_versions: dict[str, str]) -> None:
    """Refuse a worker that would give other numbers than the rest."""
    for package, version in versions().items():
        if version != wanted_versions.get(package):
            raise UserError(
                f"The worker at {address} has {package} {version}, and this machine has "
                f"{wanted_versions.get(package)}. Install the same on both, and start it again."
            )
    if any(os.environ.get(name) != threads for name, threads in BLAS_THREADS.items()):
        raise UserError(
            f"The worker at {address} is not held to one thread, so its results would differ. "
            f"Start it without --no-nanny, or set {', '.join(BLAS_THREADS)} to 1 for it."
        )
