"""Carry out an experiment: learn or build its policy, judge that as exported, write the run."""

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sacmt5.agent.agent import Agent
from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import FoldSummary, Summary
from sacmt5.export.checks import ExportError
from sacmt5.export.convert import export_models
from sacmt5.export.runtime import Models, safe_name
from sacmt5.export.stages import Policies, policies_of
from sacmt5.files import new_folder
from sacmt5.inputs.spec import EPOCH
from sacmt5.market.features import Features, with_hours
from sacmt5.market.market import Market
from sacmt5.market.portfolio import Spread
from sacmt5.market.simulated import is_simulated
from sacmt5.progress import Progress
from sacmt5.runs.article_tables import write_states
from sacmt5.runs.experiment import Experiment, period, versions
from sacmt5.runs.expert import write_expert
from sacmt5.runs.kept_bars import write_bars
from sacmt5.runs.learning import describe
from sacmt5.runs.own_policy import Candidate, build_policy, sized_to_the_risk, sizing_bars
from sacmt5.runs.results import size_notes, symbol_summaries, with_results, write_results
from sacmt5.runs.tensorboard_log import write_tensorboard
from sacmt5.runs.walk import LearnedFold, Walk, checkpoints, walk_forward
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
    search: str | None = None,
    spread: Spread = map,
) -> Run:
    """The folds of the run that is `continued` are kept, and only the later ones are learned."""
    walk, markets, tests = None, experiment.markets, experiment.tests
    if experiment.given:
        progress("Building the policy")
        candidate = build_policy(experiment, experiment.given)
    else:
        earlier = _earlier_folds(continued) if continued else ()
        walk = walk_forward(experiment, progress, earlier, spread)
        features = [symbol.features for symbol in walk.training_sets.symbols]
        candidate = Candidate(walk.agent, features, period(markets))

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
    asked = tests if walk else sizing_bars(experiment, candidate)
    exported = policies_of(models.actor, markets, asked, progress, spread)
    markets = walk.markets if walk else sized_to_the_risk(experiment, exported, asked)
    continues = continued.summary.all_models_sha256 if continued else ()
    tries = count_try(markets, tests, models.sha256(), tries, continues, search)
    backtests = map(partial(_backtest, experiment, walk), markets, exported, candidate.features)
    result = judge(*backtests, tries=tries, progress=progress)

    progress("Writing the run")
    summary = _summary(experiment, candidate, walk.folds if walk else [], result, models, notes)
    with new_folder(folder) as draft:
        _write_config(draft, experiment)
        write_weights(draft, summary.name, candidate.policy)
        write_expert(draft, summary, models)
        if walk:
            _write_learning(draft, walk)
        learning = describe(walk) if walk else None
        write_results(draft, summary, result, learning, run=draft, bars=experiment.bars_paths)
    for path in checkpoints().glob(f"{experiment.training_key}-*.npz"):
        path.unlink(missing_ok=True)
    return open_run(folder)


def _earlier_folds(run: Run) -> list[LearnedFold]:
    agent, sizes = (
        read_weights(run),
        zip(*(symbol.sizes for symbol in run.summary.symbols), strict=True),
    )
    assert isinstance(agent, Agent)
    return list(map(LearnedFold, agent.folds, sizes, run.summary.folds))


def _backtest(
    experiment: Experiment,
    walk: Walk | None,
    market: Market,
    exported: Policies,
    features: Features,
) -> Backtest:
    index = market.inputs.symbol_index
    backtest = Backtest(
        market=market,
        test=experiment.tests[index],
        folds=experiment.folds[index],
        policy=exported.exact(market),
        sized_policy=exported.exact,
        features=np.asarray(with_hours(features)),
        baseline_sizes=experiment.markets[index].sizes,
    )
    if not walk:  # Only SAC samples, and has an ensemble.
        return backtest
    ensemble, members = walk.bands(index)
    return replace(
        backtest,
        sampled_policy=exported.sampled(market, experiment.settings.seed),
        learn_policy=ensemble.policy(market),
        members=[bands.policy(market) for bands in members],
    )


def _write_config(folder: Path, experiment: Experiment) -> None:
    """With the user's model beside it, so that it repeats the run wherever that is moved."""
    settings = experiment.settings
    if experiment.given and experiment.given.model:
        (folder / USER_MODEL).write_bytes(experiment.given.model.content)
        settings = settings.changed(policy=USER_MODEL)
    (folder / CONFIG).write_text(settings.to_toml(), "utf-8")


def _write_learning(folder: Path, walk: Walk) -> None:
    write_bars(folder, walk.markets)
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
    market = experiment.markets[0]
    identity = hashlib.sha256((experiment.fingerprint + models.sha256()).encode()).hexdigest()
    first_days = [day if day > EPOCH else None for day in candidate.policy.wrapper.first_days]
    return Summary(
        **dict(result.judgement),
        name=f"{safe_name(experiment.label)}_{identity[:8]}",
        label=experiment.label,
        simulated=any(is_simulated(one.contract.symbol) for one in experiment.markets),
        learned=candidate.learned,
        tested=period(experiment.markets, experiment.tests),
        folds=with_results(folds, result),
        ideas=folds[-1].ideas if folds else {},
        policy=candidate.source,
        symbols=symbol_summaries(result, first_days or [None] * len(result.symbols)),
        rules=market.rules,
        guarded_hours=market.guarded_hours,
        later_guards=market.later_guards,
        notes=(*candidate.notes, *size_notes(result), *experiment.notes, *notes),
        models={role: model.signature for role, model in models.by_role().items()},
        models_sha256=models.sha256(),
        versions=versions(),
    )
