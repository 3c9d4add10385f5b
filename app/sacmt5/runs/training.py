"""Carry out an experiment: learn or build its policy, judge that as exported, write the run."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from sacmt5.agent.agent import Agent, FoldWeights
from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import FoldSummary, Summary
from sacmt5.export.checks import ExportError
from sacmt5.export.convert import export_models
from sacmt5.export.runtime import Models, safe_name
from sacmt5.export.stages import Policies, policies_of
from sacmt5.files import new_folder
from sacmt5.market.features import with_hours
from sacmt5.market.simulated import SIMULATED
from sacmt5.progress import Progress
from sacmt5.runs.article_tables import write_states
from sacmt5.runs.experiment import Experiment, period, versions
from sacmt5.runs.expert import write_expert
from sacmt5.runs.kept_bars import write_bars
from sacmt5.runs.learning import describe
from sacmt5.runs.own_policy import Candidate, build_policy
from sacmt5.runs.results import with_results, write_results
from sacmt5.runs.tensorboard_log import write_tensorboard
from sacmt5.runs.walk import Walk, checkpoints, walk_forward
from sacmt5.runs.weights import read_weights, write_weights
from sacmt5.steps.run_folder import CONFIG, USER_MODEL, Run, open_run


def run_experiment(
    experiment: Experiment,
    folder: Path,
    *,
    progress: Progress,
    tries: int,
    notes: tuple[str, ...],
    continued: Run | None = None,
) -> Run:
    """The folds of the run that is `continued` are kept, and only the later ones are learned."""
    walk = None
    if experiment.given:
        progress("Building the policy")
        candidate = build_policy(experiment, experiment.given)
    else:
        walk = walk_forward(experiment, progress, *_earlier_folds(continued))
        learned = period(experiment.market.bars, range(len(experiment.market.bars)))
        candidate = Candidate(walk.agent, walk.training_sets.features, learned)

    progress("Exporting to ONNX")
    try:
        models = export_models(candidate.policy)
    except ExportError as error:
        if walk is None:
            raise
        raise UserError(
            f"{error} The training is saved in {checkpoints()}, and the same command goes on from "
            "it."
        ) from error
    counted = count_try(
        experiment.market,
        experiment.test,
        models.sha256(),
        weight=tries,
        continues=continued.summary.all_models_sha256 if continued else (),
    )
    tries = max(counted, tries)  # A run may bring more of them than this machine's ledger knows.
    exported = policies_of(models.actor, experiment.market, experiment.test, progress)
    backtest = _backtest(experiment, candidate, exported, tries)
    result = judge(_with_members(backtest, walk, exported) if walk else backtest, progress)

    progress("Writing the run")
    summary = _summary(experiment, candidate, walk.folds if walk else [], result, models, notes)
    with new_folder(folder) as draft:
        _write_config(draft, experiment)
        write_weights(draft, summary.name, candidate.policy)
        write_expert(draft, summary, models)
        if walk:
            _write_learning(draft, walk)
        learning = describe(walk) if walk else None
        write_results(draft, summary, result, learning, run=draft, bars=experiment.bars_path)
    for path in checkpoints().glob(f"{experiment.training_key}-*.npz"):
        path.unlink(missing_ok=True)
    return open_run(folder)


def _earlier_folds(run: Run | None) -> tuple[tuple[FoldWeights, ...], tuple[FoldSummary, ...]]:
    if run and isinstance(agent := read_weights(run), Agent):
        return agent.folds, run.summary.folds
    return (), ()


def _backtest(
    experiment: Experiment, candidate: Candidate, exported: Policies, tries: int
) -> Backtest:
    return Backtest(
        market=experiment.market,
        learn=experiment.folds[0].learn,
        test=experiment.test,
        refits=[test.start for _, test in experiment.folds[1:] if test],
        policy=exported.exact(),
        sized_policy=exported.sized,
        features=np.asarray(with_hours(candidate.features)),
        tries=tries,
    )


def _with_members(backtest: Backtest, walk: Walk, exported: Policies) -> Backtest:
    """Only SAC samples, and has an ensemble."""
    market, (ensemble, members) = backtest.market, walk.bands()
    return replace(
        backtest,
        sampled_policy=exported.sampled(walk.experiment.settings.seed),
        learn_policy=ensemble.policy(market.allowed_steps),
        members=[bands.policy(market.allowed_steps) for bands in members],
    )


def _write_config(folder: Path, experiment: Experiment) -> None:
    """With the user's model beside it, so that it repeats the run wherever that is moved."""
    settings = experiment.settings
    if experiment.given and experiment.given.model:
        (folder / USER_MODEL).write_bytes(experiment.given.model.content)
        settings = settings.changed(policy=USER_MODEL)
    (folder / CONFIG).write_text(settings.to_toml(), "utf-8")


def _write_learning(folder: Path, walk: Walk) -> None:
    write_bars(folder, walk.experiment.market)
    write_tensorboard(folder / "tensorboard", walk.curves)
    if walk.agent.kind_name == "article":
        write_states(folder / "states.csv", walk)


def _summary(
    experiment: Experiment,
    candidate: Candidate,
    folds: list[FoldSummary],
    result: BacktestResult,
    models: Models,
    notes: tuple[str, ...],
) -> Summary:
    market = experiment.market
    identity = hashlib.sha256((experiment.fingerprint + models.sha256()).encode()).hexdigest()
    return Summary(
        **dict(result.judgement),
        name=f"{safe_name(market.contract.symbol)}_{identity[:8]}",
        simulated=market.contract.symbol == SIMULATED,
        learned=candidate.learned,
        tested=period(market.bars, experiment.test),
        folds=with_results(folds, result),
        ideas=folds[-1].ideas if folds else {},
        policy=candidate.source,
        clock=market.clock,
        inputs=market.inputs,
        contract=market.contract,
        costs=market.costs,
        rules=market.rules,
        guarded_hours=market.guarded_hours,
        later_guards=market.later_guards,
        notes=(*candidate.notes, *experiment.notes, *notes),
        models={role: model.signature for role, model in models.by_role().items()},
        models_sha256=models.sha256(),
        bars_sha256=market.bars.sha256(),
        versions=versions(),
    )
