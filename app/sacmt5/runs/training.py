"""Carry out an experiment: learn each fold, judge the exported actor, and write the run."""

import hashlib
from pathlib import Path

import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.evidence.summary import Summary
from sacmt5.export.checks import ExportError
from sacmt5.export.convert import export_models
from sacmt5.export.runtime import Model, Models, actor_policy, safe_name
from sacmt5.files import new_folder
from sacmt5.market.features import with_hours
from sacmt5.market.simulated import SIMULATED
from sacmt5.progress import Progress
from sacmt5.runs.article_tables import write_states
from sacmt5.runs.experiment import Experiment, period, versions
from sacmt5.runs.expert import write_expert
from sacmt5.runs.kept_bars import write_bars
from sacmt5.runs.learning import describe
from sacmt5.runs.results import with_results, write_results
from sacmt5.runs.tensorboard_log import write_tensorboard
from sacmt5.runs.walk import Walk, checkpoints, walk_forward
from sacmt5.runs.weights import read_weights, write_weights
from sacmt5.steps.run_folder import CONFIG, Run, open_run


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
    earlier = (read_weights(continued).folds, continued.summary.folds) if continued else ((), ())
    walk = walk_forward(experiment, progress, *earlier)

    progress("Exporting to ONNX")
    try:
        models = export_models(walk.agent)
    except ExportError as error:
        raise UserError(
            f"{error} The training is saved in {checkpoints()}, and the same command goes on "
            "from it."
        ) from error
    tries = count_try(
        experiment.market,
        experiment.test,
        models.sha256(),
        weight=tries,
        continues=continued.summary.all_models_sha256 if continued else (),
    )
    result = judge(_backtest(walk, models.actor, tries), progress)

    progress("Writing the run")
    summary = _summary(walk, result, models, notes)
    with new_folder(folder) as draft:
        (draft / CONFIG).write_text(experiment.settings.to_toml(), "utf-8")
        write_weights(draft, summary.name, walk.agent)
        write_bars(draft, experiment.market)
        write_expert(draft, summary, models)
        write_tensorboard(draft / "tensorboard", walk.curves)
        if walk.agent.kind_name == "article":
            write_states(draft / "states.csv", walk)
        write_results(draft, summary, result, describe(walk), run=draft, bars=experiment.bars_path)
    for path in checkpoints().glob(f"{experiment.training_key}-*.npz"):
        path.unlink(missing_ok=True)
    return open_run(folder)


def _backtest(walk: Walk, actor: Model, tries: int) -> Backtest:
    experiment, seen = walk.experiment, walk.training_sets.features
    market, (ensemble, members) = experiment.market, walk.bands()
    return Backtest(
        market=market,
        learn=experiment.folds[0].learn,
        test=experiment.test,
        refits=[test.start for _, test in experiment.folds[1:] if test],
        policy=actor_policy(actor, market),
        sized_policy=lambda sized: actor_policy(actor, sized),
        sampled_policy=actor_policy(actor, market, noise_seed=experiment.settings.seed),
        learn_policy=ensemble.policy(market.allowed_steps),
        members=[bands.policy(market.allowed_steps) for bands in members],
        features=np.asarray(with_hours(seen)),
        tries=tries,
    )


def _summary(walk: Walk, result: BacktestResult, models: Models, notes: tuple[str, ...]) -> Summary:
    experiment, market = walk.experiment, walk.experiment.market
    identity = hashlib.sha256((experiment.fingerprint + models.sha256()).encode()).hexdigest()
    return Summary(
        **dict(result.judgement),
        name=f"{safe_name(market.contract.symbol)}_{identity[:8]}",
        simulated=market.contract.symbol == SIMULATED,
        learned=period(market.bars, range(len(market.bars))),
        tested=period(market.bars, experiment.test),
        folds=with_results(walk.folds, result),
        clock=market.clock,
        inputs=market.inputs,
        contract=market.contract,
        costs=market.costs,
        rules=market.rules,
        guarded_hours=market.guarded_hours,
        later_guards=market.later_guards,
        notes=(*experiment.notes, *notes),
        models={role: model.signature for role, model in models.by_role().items()},
        models_sha256=models.sha256(),
        bars_sha256=market.bars.sha256(),
        versions=versions(),
    )
