"""One trial's training. Only workers import this, since it loads TensorFlow."""

import threading
from dataclasses import replace
from datetime import date
from functools import lru_cache

import numpy as np

from sacmt5.agent.fit import fit
from sacmt5.agent.settings import AgentSettings
from sacmt5.agent.training_set import TrainingSet, TrainingSets
from sacmt5.evidence.overfitting import BLOCKS
from sacmt5.market.market import Market
from sacmt5.steps.settings import Settings
from sacmt5.sweep.trial import Score

_one_at_a_time = threading.Lock()
"""Trials of one shape share a compiled learner, and a worker may have several threads."""


def score(markets: tuple[Market, ...], first_day: date, settings: Settings) -> Score:
    """`markets` hold the bars before that day alone."""
    with _one_at_a_time:
        training_set = _training_set(markets, first_day, settings.agent)
        fitted = fit(training_set, settings.sac, seed=settings.seed)
    profit = fitted.validation_profit
    # By count, since a long history is sampled in stretches, and equal periods could be empty.
    block = np.arange(len(profit)) * BLOCKS // len(profit)
    return Score(
        validation_sharpe=fitted.curves[-1]["validation_sharpe"],
        block_sums=np.bincount(block, profit, BLOCKS).tolist(),
        block_squares=np.bincount(block, profit**2, BLOCKS).tolist(),
    )


def _training_set(markets: tuple[Market, ...], day: date, agent: AgentSettings) -> TrainingSet:
    """The screen is its slow part, and doesn't depend on risk aversion."""
    screened = _screened(markets, day, agent.model_copy(update={"risk_aversion": 0.0}))
    return replace(screened, settings=agent)


@lru_cache(maxsize=8)
def _screened(markets: tuple[Market, ...], day: date, agent: AgentSettings) -> TrainingSet:
    return TrainingSets(markets, [day] * len(markets), agent).until(day)
