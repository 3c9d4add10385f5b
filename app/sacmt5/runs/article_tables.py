"""What the article shows: each state's rewards, policy and values."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.backend import ops
from sacmt5.evidence.learning import PolicyTable
from sacmt5.market.features import Features
from sacmt5.runs.walk import Walk

STATES = [f"H1 {h1}, D1 {d1}" for h1, d1 in product(["up", "flat", "down"], repeat=2)]
CHOICES = ["buy", "sell", "hold"]
DRAWS = 20_000


def write_states(path: Path, walk: Walk) -> None:
    """The first symbol's."""
    symbol = walk.training_sets.symbols[0]
    found = symbol.decisions_before(walk.experiment.first_days[0])
    states = symbol.features.state[found.bar, 0].astype(int)
    table = pd.DataFrame({"<STATE>": states, "<REWARD>": found.profit})
    table.to_csv(path, index=False, float_format="%.6f")


def state_tables(walk: Walk) -> list[PolicyTable]:
    """Of the first fold, which is the article's one split."""
    agent, seen = walk.agent, walk.training_sets.symbols[0].features
    actor, *critics = agent.networks(agent.folds[0])
    typical = Features(
        *(np.median(field, axis=0, keepdims=True).repeat(9, axis=0) for field in seen)
    )
    every_state = typical._replace(state=np.arange(9, dtype=np.float32)[:, None])
    observation = agent.folds[0].preprocessor.observation(
        every_state, None, 0, ops.zeros((1, 9, 1))
    )
    mean, log_std = (np.asarray(x)[0] for x in actor(observation))
    drawn = mean + np.exp(log_std) * np.random.default_rng(0).standard_normal((DRAWS, 9, 3))
    chances = np.eye(3)[drawn.argmax(axis=-1)].mean(axis=0)
    tables = {"Policy: the chance of each choice when sampling": chances}
    for number, critic in enumerate(critics, 1):
        actions = (
            agent.kind.action(ops.full((1, 9, 1), way), observation.held) for way in (1, -1, 0)
        )
        tables[f"Q of critic {number}"] = np.stack([critic(observation, a)[0] for a in actions], 1)
    return [
        PolicyTable(title=title, columns=CHOICES, rows=STATES, numbers=numbers.tolist())
        for title, numbers in tables.items()
    ]
