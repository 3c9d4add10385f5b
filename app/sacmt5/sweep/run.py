"""Search settings on the learning bars of each symbol, then test each symbol's winner once."""

import hashlib
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import metadata, util
from pathlib import Path

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.overfitting import overfitting
from sacmt5.export.runtime import safe_name
from sacmt5.history.load import History
from sacmt5.progress import Progress, silent
from sacmt5.runs.experiment import Experiment, as_history, set_up, versions
from sacmt5.runs.split import held_back
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.steps.settings import DEFAULTS, Settings, Tree
from sacmt5.steps.train import train
from sacmt5.sweep.folder import TABLE, Plan, SweepFolder, open_sweep, winner_folder
from sacmt5.sweep.report import write_sweep_report
from sacmt5.sweep.results import Finding, Sweep
from sacmt5.sweep.space import load_space, with_values
from sacmt5.sweep.trial import Trial, best

BATCH = 10
EXTRA = ("optuna", "dask", "distributed")

BarsOrPath = Path | str | History


def sweep(
    bars: BarsOrPath | Sequence[BarsOrPath],
    out: Path | str,
    settings: Settings = DEFAULTS,
    *,
    trials: int,
    others: Sequence[BarsOrPath] = (),
    space: Path | str | Tree | None = None,
    batch: int = BATCH,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Run `trials` trials on each of `bars`, or go on with the stopped sweep at `out`.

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
    histories, experiments = _read(
        [bars] if isinstance(bars, BarsOrPath) else bars, others, settings
    )
    plan = Plan(
        trials=trials,
        batch=batch,
        bars={symbol: _market_sha256(one) for symbol, one in experiments.items()},
        settings=settings,
        space=searched,
        versions=versions() | {"optuna": metadata.version("optuna")},
    )
    search = Search(searched, settings)
    with open_sweep(Path(out), plan) as folder:
        if at_once := sum(min(batch, len(folder.missing(symbol))) for symbol in histories):
            progress("Connecting to the scheduler" if scheduler else "Starting the workers")
            workers = min(workers or cluster.affordable_workers(), at_once)
            with nullcontext(scheduler) if scheduler else cluster.local_cluster(workers) as address:
                cluster.run_trials(address, LearningBars.of(experiments), folder, search, progress)
        folder.write_table()
        findings = [
            _conclude(folder, history, search.importance(folder.trials(symbol)), progress)
            for symbol, history in histories.items()
        ]
        if not any(finding.winner for finding in findings):
            raise UserError(
                f"Every trial failed, so nothing was tested: see {folder.path / TABLE}. Change the "
                f"space and choose another --out. The first said: {findings[0].trials[0].error}"
            )
        result = Sweep(folder=folder.path, plan=plan, findings=findings)
        write_sweep_report(result)
    return result


def _require_sound(
    settings: Settings, *, trials: int, batch: int, scheduler: str | None, workers: int | None
) -> None:
    if missing := [package for package in EXTRA if not util.find_spec(package)]:
        raise UserError(
            f"A sweep needs {' and '.join(missing)}, from the sweep extra. In the sacmt5 folder, "
            'run: pip install ".[sweep]" (or: uv sync --extra sweep)'
        )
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


def _read(
    sources: Sequence[BarsOrPath], others: Sequence[BarsOrPath], settings: Settings
) -> tuple[dict[str, History], dict[str, Experiment]]:
    if not sources:
        raise UserError("A sweep needs bars. Give at least one file or pulled folder.")
    if settings.symbol and len(sources) > 1:
        raise UserError(
            f"The symbol {settings.symbol} can't name {len(sources)} histories. Leave it out of "
            "the command and --config, and put each symbol in its file's name: EURUSD_H1.csv"
        )
    histories: dict[str, History] = {}
    experiments = {}
    for source in sources:
        try:
            history = as_history(source, settings, others=others)
            experiments[history.symbol] = set_up(history, settings)
        except UserError as error:
            name = source.symbol if isinstance(source, History) else source
            raise UserError(f"{name}: {error}") from error
        # Windows and macOS take EURUSDm and EURUSDM for one folder.
        if safe_name(history.symbol).lower() in (safe_name(s).lower() for s in histories):
            raise UserError(
                f"Two of the histories would share the folder {safe_name(history.symbol)}. "
                "Give each symbol once."
            )
        histories[history.symbol] = history
    return histories, experiments


def _market_sha256(experiment: Experiment) -> str:
    market = experiment.market
    parts = [market.bars.sha256(), market.contract.model_dump_json()]
    parts += [bars.sha256() for bars in market.other_bars.values()]
    return hashlib.sha256("".join(parts).encode()).hexdigest()


def _conclude(
    folder: SweepFolder, history: History, importance: dict[str, float], progress: Progress
) -> Finding:
    trials = folder.trials(history.symbol)
    winner, scores = best(trials), [trial.score for trial in trials if trial.score]
    return Finding(
        symbol=history.symbol,
        trials=trials,
        winner=winner,
        run=_test_once(folder, history, winner, progress) if winner else None,
        overfitting=overfitting(
            np.array([score.block_sums for score in scores]),
            np.array([score.block_squares for score in scores]),
        ),
        importance=importance,
    )


def _test_once(folder: SweepFolder, history: History, winner: Trial, progress: Progress) -> Run:
    """A run appears whole or not at all, and the ledger counts a repeat of it once."""
    plan, out = folder.plan, winner_folder(folder.path, history.symbol)
    if out.exists() and any(out.iterdir()):
        return open_run(out)

    def labelled(stage: str, done: float = 0, total: float | None = None) -> None:
        progress(f"The winner on {history.symbol}: {stage}", done, total)

    symbols = f" on each of {len(plan.bars)} symbols" if len(plan.bars) > 1 else ""
    note = (
        f"These settings are trial {winner.number} of a sweep of {plan.trials:,}{symbols}, chosen "
        "on held-out blocks of the learning bars. The verdict counts every trial as a try."
    )
    settings = with_values(plan.settings, winner.values)
    return train(history, out, settings, progress=labelled, tries=plan.all_trials, notes=(note,))
