"""Learn each fold of an experiment in turn."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sacmt5.agent.agent import Agent, FoldWeights
from sacmt5.agent.fit import Fit, fit
from sacmt5.agent.training_set import TrainingSet, TrainingSets
from sacmt5.agent.validation import bands, validation_sharpe
from sacmt5.backend import ops
from sacmt5.evidence.summary import MATTERS_FROM, FoldSummary, Idea
from sacmt5.files import home
from sacmt5.market.bands import Bands
from sacmt5.progress import Progress
from sacmt5.runs.experiment import Experiment
from sacmt5.sac.checkpoint import Checkpoint, Curves

LEAST_SIGNAL_SHARE, MOST_SIGNALS = 0.05, 4


@dataclass(frozen=True, kw_only=True, eq=False)
class Walk:
    experiment: Experiment
    agent: Agent
    folds: list[FoldSummary]
    """Without what each made on its test bars."""
    curves: Curves
    """Of the folds just learned, end to end."""
    training_sets: TrainingSets
    last_set: TrainingSet

    def bands(self) -> tuple[Bands, list[Bands]]:
        """The ensemble's policy at every bar, and each member's. The first fold's go back too."""
        agent, plans, first = self.agent, [], 0
        for weights, (_, test) in zip(agent.folds, self.experiment.folds, strict=True):
            if bars := range(first, test.stop):
                observation = self.training_sets.observation(weights.preprocessor, bars)
                plans.append(agent.plans(weights, observation))
            first = test.stop
        joined = ops.concatenate(plans, axis=1)
        members = [Bands(*edges) for edges in zip(*bands(agent.kind, joined), strict=True)]
        return bands(agent.kind, ops.mean(joined, axis=0)), members


def checkpoints() -> Path:
    return home() / "checkpoints"


def walk_forward(
    experiment: Experiment,
    progress: Progress,
    earlier: tuple[FoldWeights, ...] = (),
    earlier_summaries: tuple[FoldSummary, ...] = (),
) -> Walk:
    """The `earlier` folds are an older run's, and stay as they are."""
    settings, market = experiment.settings, experiment.market
    progress("Working out the features")
    training_sets = TrainingSets(market, experiment.test.start, settings.agent)
    weights, summaries, curves = [*earlier], [*earlier_summaries], Curves()
    for index, (learn, _) in list(enumerate(experiment.folds))[len(earlier) :]:
        told = partial(_tell, progress, f"Fold {index + 1} of {len(experiment.folds)}")
        told("Screening the inputs")
        training_set = training_sets.until(learn.stop)
        fitted = fit(
            training_set,
            settings.sac,
            seed=settings.seed,
            before=weights[-1] if weights else None,
            checkpoint=Checkpoint(checkpoints() / f"{experiment.training_key}-{index}.npz"),
            progress=told,
        )
        weights.append(fitted.weights)
        summaries.append(_summary(experiment, index, training_set, fitted))
        done = curves[-1]["update"] if curves else 0
        curves += [point | {"update": done + point["update"]} for point in fitted.curves]
    agent = Agent(
        kind_name=settings.agent.kind,
        inputs=market.inputs,
        usual_volatility=training_sets.usual_volatility,
        guarded_hours=market.guarded_hours,
        folds=tuple(weights),
        first_days=experiment.first_days,
    )
    return Walk(
        experiment=experiment,
        agent=agent,
        folds=summaries,
        curves=curves,
        training_sets=training_sets,
        last_set=training_set,
    )


def _tell(
    progress: Progress, fold: str, stage: str, done: float = 0, total: float | None = None
) -> None:
    progress(f"{fold}: {stage}", done, total)


def _summary(
    experiment: Experiment, index: int, training_set: TrainingSet, fitted: Fit
) -> FoldSummary:
    market, shares = experiment.market, list(training_set.input_shares.items())[:MOST_SIGNALS]
    steps = Bands(*fitted.bands.policy(market.allowed_steps).edges.T).follow()
    return FoldSummary(
        first_day=experiment.first_days[index],
        learned_bars=experiment.folds[index].learn.stop,
        trust=fitted.trust,
        mean_lots=np.abs(steps).mean() * market.contract.lot_step,
        validation_sharpe=validation_sharpe(training_set, fitted.validation_profit),
        signals={name: share for name, share in shares if share >= LEAST_SIGNAL_SHARE},
        ideas={
            name: Idea(mattered=evidence >= MATTERS_FROM, evidence=evidence, share=share)
            for name, (evidence, share) in training_set.ideas.items()
        },
        test=None,
    )
