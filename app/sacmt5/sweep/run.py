"""Search settings on the learning bars of each symbol or basket, then test each winner once."""

from collections.abc import Sequence
from contextlib import nullcontext
from importlib import metadata, util
from pathlib import Path

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.overfitting import overfitting
from sacmt5.progress import Progress, silent
from sacmt5.runs.basket import Sources
from sacmt5.runs.experiment import versions
from sacmt5.runs.others import Source
from sacmt5.runs.split import held_back
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.steps.settings import DEFAULTS, Settings, Tree
from sacmt5.steps.train import train
from sacmt5.sweep.entrants import Entrant, read_entrants
from sacmt5.sweep.folder import TABLE, Plan, SweepFolder, open_sweep, winner_folder
from sacmt5.sweep.report import write_sweep_report
from sacmt5.sweep.results import Finding, Sweep
from sacmt5.sweep.space import load_space, with_values
from sacmt5.sweep.trial import Trial, best

BATCH = 10
EXTRA = ("optuna", "dask", "distributed")


def sweep(
    bars: Sources,
    out: Path | str,
    settings: Settings = DEFAULTS,
    *,
    trials: int,
    basket: bool = False,
    others: Sequence[Source] = (),
    space: Path | str | Tree | None = None,
    batch: int = BATCH,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Run `trials` trials on each of `bars`, or go on with the stopped sweep at `out`.

    With `basket`, each trial is one policy on all of `bars`, as it is on a folder of symbols.
    `space` is a TOML file or its tables, and `settings` holds all that it doesn't change. Without
    a `scheduler` address this starts `workers` processes, so a script needs the `__main__` guard.
    `others` are the bars of symbols that are only inputs, to each of `bars`.
    """
    _require_sound(settings, trials=trials, batch=batch, scheduler=scheduler, workers=workers)
    from sacmt5.sweep import cluster  # Late, as these need the extra.
    from sacmt5.sweep.search import Search
    from sacmt5.sweep.worker import LearningBars

    if settings.policy:
        raise UserError("A sweep tunes SAC, and the settings name another policy. Take it out.")
    settings = held_back(settings)  # The winner's first fold starts where the trials' bars end.
    searched = load_space(space, settings)
    progress("Reading the bars")
    sources = [bars] if isinstance(bars, Source) else bars
    entrants = read_entrants(sources, others, settings, as_one=basket)
    plan = Plan(
        trials=trials,
        batch=batch,
        bars={name: entrant.sha256() for name, entrant in entrants.items()},
        settings=settings,
        space=searched,
        versions=versions() | {"optuna": metadata.version("optuna")},
    )
    search = Search(searched, settings)
    with open_sweep(Path(out), plan) as folder:
        if at_once := sum(min(batch, len(folder.missing(name))) for name in entrants):
            progress("Connecting to the scheduler" if scheduler else "Starting the workers")
            workers = min(workers or cluster.affordable_workers(), at_once)
            learning = LearningBars.of({name: one.experiment for name, one in entrants.items()})
            with nullcontext(scheduler) if scheduler else cluster.local_cluster(workers) as address:
                cluster.run_trials(address, learning, folder, search, progress)
        folder.write_table()
        findings = [
            _conclude(folder, name, entrant, search.importance(folder.trials(name)), progress)
            for name, entrant in entrants.items()
        ]
        if not any(finding.winner for finding in findings):
            raise UserError(
                f"Every trial failed, so nothing was tested: see {folder.path / TABLE}. Change the "
                f"space and choose another --out. The first said: {findings[0].trials[0].error}"
            )
        result = Sweep(folder=folder.path, plan=plan, findings=findings)
        write_sweep_report(result)
    return result


def require_extra(purpose: str) -> None:
    if missing := [package for package in EXTRA if not util.find_spec(package)]:
        raise UserError(
            f"{purpose} needs {' and '.join(missing)}, from the sweep extra. In the sacmt5 folder, "
            'run: pip install ".[sweep]" (or: uv sync --extra sweep)'
        )


def _require_sound(
    settings: Settings, *, trials: int, batch: int, scheduler: str | None, workers: int | None
) -> None:
    require_extra("A sweep")
    for option, count in {"--trials": trials, "--batch": batch, "--workers": workers}.items():
        if count is not None and count < 1:
            raise UserError(f"{option} is {count}. Give 1 or more.")
    if scheduler and workers:
        raise UserError("--workers sizes a local cluster. Leave it out, or leave out --scheduler.")
    if settings.agent.members < 2:
        raise UserError(
            f"The {settings.agent.kind} agent learns from every learning bar, so it has no "
            "held-out blocks to rank trials on. Sweep the default agent, or use: sacmt5 train"
        )


def _conclude(
    folder: SweepFolder,
    name: str,
    entrant: Entrant,
    importance: dict[str, float],
    progress: Progress,
) -> Finding:
    trials = folder.trials(name)
    winner, scores = best(trials), [trial.score for trial in trials if trial.score]
    return Finding(
        symbol=name,
        trials=trials,
        winner=winner,
        run=_test_once(folder, name, entrant, winner, progress) if winner else None,
        overfitting=overfitting(
            np.array([score.block_sums for score in scores]),
            np.array([score.block_squares for score in scores]),
        ),
        importance=importance,
    )


def _test_once(
    folder: SweepFolder, name: str, entrant: Entrant, winner: Trial, progress: Progress
) -> Run:
    """A run appears whole or not at all, and the ledger counts a repeat of it once."""
    plan, out = folder.plan, winner_folder(folder.path, name)
    if out.exists() and any(out.iterdir()):
        return open_run(out)

    def labelled(stage: str, done: float = 0, total: float | None = None) -> None:
        progress(f"The winner on {name}: {stage}", done, total)

    markets = f" on each of {len(plan.bars)} markets" if len(plan.bars) > 1 else ""
    note = (
        f"These settings are trial {winner.number} of a sweep of {plan.trials:,}{markets}, chosen "
        "on held-out blocks of the learning bars. The verdict counts every trial as a try."
    )
    return train(
        entrant.basket.histories,
        out,
        with_values(entrant.settings, winner.values),
        progress=labelled,
        tries=plan.all_trials,
        search=plan.sha256(),
        notes=(*entrant.basket.notes, note),
    )
