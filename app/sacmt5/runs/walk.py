"""Learn each fold of an experiment in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sacmt5.agent.agent import Agent, FoldWeights
from sacmt5.agent.fit import Fit, fit
from sacmt5.agent.training_set import TrainingSet, TrainingSets
from sacmt5.agent.validation import bands, validation_sharpe
from sacmt5.agent.wrapper import Wrapper
from sacmt5.evidence.summary import MATTERS_FROM, FoldSummary, Idea
from sacmt5.files import home
from sacmt5.market.bands import Bands
from sacmt5.market.portfolio import (
    Portfolio,
    Spread,
    daily_results,
    days_a_year,
    fitted_sizes,
    with_sizes,
)
from sacmt5.market.sizing import Size
from sacmt5.progress import Progress
from sacmt5.runs.experiment import Experiment
from sacmt5.sac.checkpoint import Checkpoint, Curves

LEAST_SIGNAL_SHARE, MOST_SIGNALS = 0.05, 4


class LearnedFold(NamedTuple):
    weights: FoldWeights
    sizes: Sequence[Size]
    """Each symbol's."""
    summary: FoldSummary
    """Without what it made on its test bars."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Walk:
    experiment: Experiment
    agent: Agent
    markets: Portfolio
    """At the sizes that were fitted to the agent."""
    folds: list[FoldSummary]
    curves: Curves
    """Of the folds just learned, end to end."""
    training_sets: TrainingSets
    last_set: TrainingSet

    def bands(self, index: int) -> tuple[Bands, list[Bands]]:
        """At each bar of one symbol, the ensemble's and each member's. The first fold's go back."""
        agent, symbol, plans, first = self.agent, self.training_sets.symbols[index], [], 0
        for weights, (_, test) in zip(agent.folds, self.experiment.folds[index], strict=True):
            if test:
                bars, fitted = np.arange(first, test.stop), weights.preprocessor
                inputs = symbol.inputs(fitted.screen, fitted.relative_costs, bars)
                plans.append(
                    agent.plans(
                        weights,
                        inputs,
                        fitted.volatility(symbol.features, index)[:, first : test.stop],
                    )
                )
                first = test.stop
        joined = np.concatenate(plans, axis=1)
        members = [Bands(*edges) for edges in zip(*bands(agent.kind, joined), strict=True)]
        return bands(agent.kind, joined.mean(axis=0)), members


def checkpoints() -> Path:
    return home() / "checkpoints"


def wrapper_of(experiment: Experiment) -> Wrapper:
    market = experiment.markets[0]
    return Wrapper(
        inputs=market.inputs,
        guarded_hours=market.guarded_hours,
        later_guards=market.later_guards,
        first_days=experiment.first_days,
    )


def walk_forward(
    experiment: Experiment,
    progress: Progress,
    earlier: Sequence[LearnedFold] = (),
    spread: Spread = map,
) -> Walk:
    """The `earlier` folds are an older run's, and stay as they are."""
    settings, days = experiment.settings, experiment.fold_days
    progress("Working out the features")
    training_sets = TrainingSets(experiment.markets, experiment.first_days, settings.agent, spread)
    folds, curves = [*earlier], Curves()
    for index in range(len(earlier), len(days)):
        told = partial(_tell, progress, f"Fold {index + 1} of {len(days)}")
        told("Screening the inputs")
        training_set = training_sets.until(days[index])
        fitted = fit(
            training_set,
            settings.sac,
            seed=settings.seed,
            before=folds[-1].weights if folds else None,
            checkpoint=Checkpoint(checkpoints() / f"{experiment.training_key}-{index}.npz"),
            progress=told,
        )
        sizes = _sizes(experiment.markets, index, training_set, fitted)
        folds.append(
            LearnedFold(fitted.weights, sizes, _summary(experiment, sizes, training_set, fitted))
        )
        done = curves[-1]["update"] if curves else 0
        curves += [point | {"update": done + point["update"]} for point in fitted.curves]
    agent = Agent(
        kind_name=settings.agent.kind,
        wrapper=wrapper_of(experiment),
        usual_volatility=np.stack([symbol.usual_volatility for symbol in training_sets.symbols]),
        folds=tuple(fold.weights for fold in folds),
        first_days=days,
    )
    return Walk(
        experiment=experiment,
        agent=agent,
        markets=with_sizes(experiment.markets, [fold.sizes for fold in folds]),
        folds=[fold.summary for fold in folds],
        curves=curves,
        training_sets=training_sets,
        last_set=training_set,
    )


def _tell(
    progress: Progress, fold: str, stage: str, done: float = 0, total: float | None = None
) -> None:
    progress(f"{fold}: {stage}", done, total)


def _sizes(markets: Portfolio, fold: int, training_set: TrainingSet, fitted: Fit) -> list[Size]:
    """At which the members' usual positions, on the bars that they held out, had the risk."""
    even, found = [market.sizes[fold] for market in markets], training_set.decisions
    in_days = (
        fitted.usual_positions * found.profit * np.sqrt(markets[0].inputs.timeframe.hours / 24)
    )
    own = [found.symbol == index for index in range(len(markets))]
    results = daily_results(
        [found.time[rows].astype("datetime64[D]") for rows in own],
        [in_days[rows] / np.sqrt(one.days_a_year) for one, rows in zip(markets, own, strict=True)],
    )
    return fitted_sizes(even, results, days_a_year(markets, results.index))


def _summary(
    experiment: Experiment, sizes: list[Size], training_set: TrainingSet, fitted: Fit
) -> FoldSummary:
    markets, day, mean_lots, learned_bars = (
        with_sizes(experiment.markets, [sizes]),
        sizes[0].first_day,
        0.0,
        0,
    )
    for index, market in enumerate(markets):
        if (rows := training_set.decisions.symbol == index).any():
            learned_bars += (end_bar := market.first_bar_from(day))
            edges = np.rint(np.array(fitted.bands)[:, rows] * market.allowed_steps[end_bar - 1])
            mean_lots += np.abs(Bands(*edges).follow()).mean() * market.contract.lot_step
    sources = list(training_set.sources.items())[:MOST_SIGNALS]
    sources = [(name, source) for name, source in sources if source.share >= LEAST_SIGNAL_SHARE]
    trading = [
        (at, one.contract.symbol)
        for at, one in enumerate(markets)
        if experiment.first_days[at] <= day
    ]
    return FoldSummary(
        first_day=day,
        learned_bars=learned_bars,
        trust=fitted.trust,
        mean_lots=mean_lots,
        validation_sharpe=validation_sharpe(training_set, fitted.validation_profit),
        signals={name: source.share for name, source in sources},
        effects={
            name: {symbol: round(source.by_symbol[at], 2) for at, symbol in trading}
            for name, source in sources
            if len(markets) > 1
        },
        ideas={
            name: Idea(mattered=evidence >= MATTERS_FROM, evidence=evidence, share=share)
            for name, (evidence, share) in training_set.ideas.items()
        },
        test=None,
    )
