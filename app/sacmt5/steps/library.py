"""The library route: train elsewhere on our environment, and be judged by our evaluator.

Importing this registers the environment, so `gymnasium.make(ENVIRONMENT, bars=...)` works.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import gymnasium

from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.history.load import History
from sacmt5.market.environment import MarketEnv
from sacmt5.market.simulator import simulate
from sacmt5.market.wrappers import through_wrappers
from sacmt5.runs.experiment import as_history, held_back, set_up
from sacmt5.steps.settings import DEFAULTS, Settings
from sacmt5.steps.train import demo_history

ENVIRONMENT = "sacmt5/Market-v0"

gymnasium.register(ENVIRONMENT, entry_point=f"{__name__}:make_environment")


def make_environment(
    bars: Path | str | History | None = None,
    settings: Settings = DEFAULTS,
    others: Sequence[Path | str | History] = (),
) -> MarketEnv:
    """Its episodes stay inside the learning bars. Without `bars` it is the demo's market."""
    history = as_history(bars or demo_history(), settings, others=others)
    experiment = set_up(history, held_back(settings))
    risk_aversion = settings.agent.risk_aversion
    return MarketEnv(experiment.market, experiment.test.start, risk_aversion=risk_aversion)


def judge_policy(env: gymnasium.Env[Any, Any], position: Callable[[Any], Any]) -> BacktestResult:
    """Judge a deterministic function from observation to position on the bars `env` held back.

    It gets `env`'s observations and gives `env`'s actions, with the wrappers applied.
    """
    own = env.unwrapped
    if not isinstance(own, MarketEnv):
        raise TypeError(f"judge_policy needs the {ENVIRONMENT} environment, not {own}.")
    market, test = own.market, range(own.end_bar, len(own.market.bars))
    policy = cache(own.as_policy(through_wrappers(env, position)))
    # A function has no settings to hash, so its trades tell one try from another.
    trades = simulate(market, policy, test)["steps"].to_numpy().tobytes()
    tries = count_try(market, test, hashlib.sha256(trades).hexdigest())
    learn = range(market.first_bar, test.start)
    return judge(
        Backtest(
            market=market, learn=learn, test=test, policy=policy, features=own.features, tries=tries
        )
    )
