"""Train one fold's networks."""

import math
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from sacmt5.agent import experience, validation
from sacmt5.agent.agent import KINDS, FoldWeights
from sacmt5.agent.training_set import TrainingSet
from sacmt5.history.bars import Floats
from sacmt5.market.bands import Bands
from sacmt5.progress import Progress, silent
from sacmt5.sac.checkpoint import Checkpoint, Curves
from sacmt5.sac.learner import Learner
from sacmt5.sac.settings import SacSettings

UPDATES_A_CALL = 100
REFIT_SHARE = 1 / 4
"""Of the updates, for a fold that goes on from the one before."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Fit:
    weights: FoldWeights
    curves: Curves
    """Mean metrics for each compiled call, with `update` and `validation_sharpe`."""
    validation_profit: Floats
    """After costs at each time, from the one member that never saw it."""
    bands: Bands
    """Those members', at the size that the fold trades."""
    usual_positions: Floats
    """Theirs at each decision, if the evidence were trusted in full."""
    trust: float


@lru_cache(maxsize=8)
def compiled_learner(
    kind: str, members: int, hidden_units: tuple[int, ...], version: int
) -> Learner:
    """One for each shape, since compiling takes longer than training."""
    return Learner(
        KINDS[kind].architecture(members, hidden_units),
        version=version,
        transitions=partial(experience.transitions, KINDS[kind]),
    )


def fit(
    training_set: TrainingSet,
    sac: SacSettings,
    *,
    seed: int,
    before: FoldWeights | None = None,
    checkpoint: Checkpoint | None = None,
    progress: Progress = silent,
) -> Fit:
    """It goes on from the fold `before`, whose members never saw their own blocks either."""
    settings, kind = training_set.settings, KINDS[training_set.settings.kind]
    learner = compiled_learner(settings.kind, settings.members, sac.hidden_units, sac.version)
    if before and sac.version == 2019:  # A run doesn't keep the 2018 version's value network.
        calls = math.ceil(REFIT_SHARE * sac.updates / UPDATES_A_CALL)
        sac = sac.model_copy(update={"updates": min(calls * UPDATES_A_CALL, sac.updates)})
        learner.reset(sac, seed=seed, weights=before.networks)
    else:
        learner.reset(sac, seed=seed)
    stride = training_set.forecast.stride
    source = experience.pack(
        training_set.observation, training_set.profit, stride, training_set.capacity
    )
    rows = experience.learned_rows(
        training_set.decisions, training_set.blocks, settings.members, stride
    )

    def held_out() -> tuple[np.ndarray, Floats, Floats]:
        plans = validation.held_out_plans(kind, learner.actor, training_set)
        positions = validation.bands(kind, plans).follow()
        return plans, positions, validation.net_profit(training_set, positions)

    curves = checkpoint.restore(learner) if checkpoint else []
    stage = f"Resuming from update {learner.updates_done:,}" if curves else "Learning"
    validated = None
    while (done := learner.updates_done) < sac.updates:
        progress(stage, done, sac.updates)
        shape = min(UPDATES_A_CALL, sac.updates - done), sac.batch_size
        rng = np.random.default_rng([seed, done, len(training_set.blocks)])
        draws = experience.draw(rng, rows, (*shape, 1 + learner.architecture.actions))
        metrics, validated = learner.learn(source, draws), held_out()
        sharpe = validation.validation_sharpe(training_set, validated[-1])
        curves.append(metrics | {"update": learner.updates_done, "validation_sharpe": sharpe})
        if checkpoint:
            checkpoint.offer(learner, curves)

    plans, positions, profit = validated or held_out()
    trust, usual_size = 1.0, 1.0
    if settings.kind == "band":
        if settings.shrink:
            trust = validation.trust(validation.expected_t(training_set, positions))
        usual_size = validation.usual_size(training_set, positions)
    weights = FoldWeights(
        preprocessor=training_set.preprocessor,
        networks=[network.get_weights() for network in (learner.actor, *learner.critics)],
        size=np.array(trust * usual_size, np.float32),
    )
    return Fit(
        weights=weights,
        curves=curves,
        validation_profit=profit,
        bands=validation.bands(kind, trust * usual_size * plans),
        usual_positions=validation.bands(kind, usual_size * plans).follow(),
        trust=trust,
    )
