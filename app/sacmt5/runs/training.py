"""Carry out an experiment: fit before each test slice, judge the exported actors, write the run."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sacmt5.agent.fit import Fit, fit
from sacmt5.agent.training_set import prepare
from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import Summary
from sacmt5.export.checks import ExportError
from sacmt5.export.convert import export_models
from sacmt5.export.runtime import Model, Models, actor_policy, safe_name
from sacmt5.files import home, new_folder
from sacmt5.market.simulated import SIMULATED
from sacmt5.market.simulator import Policy
from sacmt5.progress import Progress
from sacmt5.runs.article_tables import write_states
from sacmt5.runs.experiment import GAP_BARS, Experiment, period, versions
from sacmt5.runs.expert import write_expert
from sacmt5.runs.learning import describe, size_note
from sacmt5.runs.results import write_results
from sacmt5.runs.tensorboard_log import write_tensorboard
from sacmt5.runs.weights import write_weights
from sacmt5.sac.checkpoint import Checkpoint
from sacmt5.steps.run_folder import CONFIG, REFIT, Run, open_run


def run_experiment(
    experiment: Experiment, folder: Path, *, progress: Progress, tries: int, notes: tuple[str, ...]
) -> Run:
    settings, market, test = experiment.settings, experiment.market, experiment.test
    fingerprint = experiment.fingerprint
    checkpoints = home() / "checkpoints"

    def fit_until(end_bar: int) -> Fit:
        progress("Screening the inputs")
        checkpoint = Checkpoint(checkpoints / f"{experiment.training_key}-{end_bar}.npz")
        training_set = prepare(market, end_bar, settings.agent)
        return fit(
            training_set, settings.sac, seed=settings.seed, checkpoint=checkpoint, progress=progress
        )

    slices = max(settings.walk_forward, 1)
    starts = [test.start + len(test) * index // slices for index in range(slices)]
    ends = [start - GAP_BARS * bool(settings.walk_forward) for start in starts]
    fits = [fit_until(end) for end in ends]
    refit = fit_until(test.stop) if settings.refit else None

    progress("Exporting to ONNX")
    try:
        exported = [export_models(one.agent) for one in fits]
        refit_models = refit and export_models(refit.agent)
    except ExportError as error:
        raise UserError(
            f"{error} The training is saved in {checkpoints}, and the same command goes on from it."
        ) from error
    models, actors = exported[-1], [one.actor for one in exported]
    # `evaluate` knows the last model by its hash, and never repeats a test that joins several.
    tries = count_try(market, test, fingerprint if slices > 1 else models.sha256(), weight=tries)
    result = judge(_backtest(experiment, fits, actors, starts, ends[0], tries), progress)

    progress("Writing the run")
    notes = (*notes, *_method_notes(experiment))
    with new_folder(folder) as draft:
        if refit and refit_models:
            _write(draft / REFIT, experiment, result, refit, refit_models, test.stop, notes)
        _write(draft, experiment, result, fits[-1], models, ends[-1], notes)
    for path in checkpoints.glob(f"{experiment.training_key}-*.npz"):
        path.unlink(missing_ok=True)
    return open_run(folder)


def _backtest(
    experiment: Experiment,
    fits: list[Fit],
    actors: list[Model],
    starts: list[int],
    first_end_bar: int,
    tries: int,
) -> Backtest:
    market, seed = experiment.market, experiment.settings.seed
    ensembles, members = zip(*(one.bands() for one in fits), strict=True)

    def joined(policies: Sequence[Policy]) -> Policy:
        if len(policies) == 1:
            return policies[0]
        return lambda bar, held_steps: policies[bisect_right(starts, bar) - 1](bar, held_steps)

    seen = fits[0].training_set.features
    return Backtest(
        market=market,
        learn=range(market.first_bar, first_end_bar),
        test=experiment.test,
        policy=joined([actor_policy(actor, market) for actor in actors]),
        sized_policy=lambda sized: joined([actor_policy(actor, sized) for actor in actors]),
        sampled_policy=joined([actor_policy(actor, market, noise_seed=seed) for actor in actors]),
        learn_policy=ensembles[0].policy(market.allowed_steps),
        members=[
            joined([bands.policy(market.allowed_steps) for bands in by_slice])
            for by_slice in zip(*members, strict=True)
        ],
        features=np.c_[seen.values, seen.hour // 1 == np.arange(24)],
        tries=tries,
    )


def _write(
    folder: Path,
    experiment: Experiment,
    result: BacktestResult,
    fitted: Fit,
    models: Models,
    end_bar: int,
    notes: tuple[str, ...],
) -> None:
    market = experiment.market
    is_refit = end_bar == experiment.test.stop
    identity = hashlib.sha256((experiment.fingerprint + models.sha256()).encode()).hexdigest()
    summary = Summary(
        **dict(result.judgement),
        name=f"{safe_name(market.contract.symbol)}_{identity[:8]}",
        simulated=market.contract.symbol == SIMULATED,
        refit=is_refit,
        learned=period(market.bars, range(end_bar)),
        tested=period(market.bars, experiment.test),
        clock=market.clock,
        inputs=market.inputs,
        contract=market.contract,
        costs=market.costs,
        rules=market.rules,
        guarded_hours=market.guarded_hours,
        notes=(*experiment.notes, *notes, *size_note(fitted)),
        models={role: model.signature for role, model in models.by_role().items()},
        models_sha256=models.sha256(),
        bars_sha256=market.bars.sha256(),
        versions=versions(),
    )
    folder.mkdir(exist_ok=True)
    (folder / CONFIG).write_text(experiment.settings.to_toml(), "utf-8")
    write_weights(folder, summary.name, fitted.agent)
    write_expert(folder, summary, models)
    write_tensorboard(folder / "tensorboard", fitted.curves)
    if fitted.agent.kind_name == "article":
        write_states(folder / "states.csv", fitted)
    write_results(folder, summary, result, describe(fitted), run=folder, bars=experiment.bars_path)


def _method_notes(experiment: Experiment) -> list[str]:
    settings, notes = experiment.settings, []
    if settings.walk_forward:
        notes.append(
            f"Walk-forward: the test joins {settings.walk_forward} slices, each traded by a model "
            f"that stopped learning {GAP_BARS} bars before it. The run holds the last model."
        )
    if settings.refit:
        last = experiment.market.bars.time[-1].astype("datetime64[D]")
        notes.append(
            f"The model in the {REFIT} folder learned from all the bars. The verdict is about the "
            f"method, not about that model, whose unseen period starts after {last}."
        )
    return notes
