"""One trial's training. Only workers import this, since it loads TensorFlow."""

import threading
from dataclasses import replace
from functools import lru_cache

import numpy as np

from sacmt5.agent.fit import fit
from sacmt5.agent.settings import AgentSettings
from sacmt5.agent.training_set import TrainingSet, prepare
from sacmt5.evidence.overfitting import BLOCKS
from sacmt5.market.market import Market
from sacmt5.steps.settings import Settings
from sacmt5.sweep.trial import Score

_one_at_a_time = threading.Lock()
"""Trials of one shape share a compiled learner, and a worker may have several threads."""


def score(market: Market, settings: Settings) -> Score:
    """`market` holds the learning bars alone."""
    with _one_at_a_time:
        training_set = _training_set(market, settings.agent)
        fitted = fit(training_set, settings.sac, seed=settings.seed)
    # By bar, so that trials with different folds still share their blocks.
    block = (
        (training_set.decisions.bar - market.first_bar)
        * BLOCKS
        // (len(market.bars) - market.first_bar)
    )
    profit = fitted.validation_profit
    return Score(
        validation_sharpe=fitted.curves[-1]["validation_sharpe"],
        block_sums=np.bincount(block, profit, BLOCKS).tolist(),
        block_squares=np.bincount(block, profit**2, BLOCKS).tolist(),
    )


def _training_set(market: Market, agent: AgentSettings) -> TrainingSet:
    """As `prepare` gives it. The screen is its slow part, and doesn't depend on risk aversion."""
    return replace(
        _prepared(market, agent.model_copy(update={"risk_aversion": 0.0})), settings=agent
    )


@lru_cache(maxsize=8)
def _prepared(market: Market, agent: AgentSettings) -> TrainingSet:
    return prepare(market, len(market.bars), agent)
