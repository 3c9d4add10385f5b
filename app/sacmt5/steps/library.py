"""The library route: train elsewhere on our environment, and be judged by our evaluator.

Importing this registers the environment, so `gymnasium.make(ENVIRONMENT, bars=...)` works.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from sacmt5.errors import UserError
from sacmt5.evidence.judge import Backtest, BacktestResult, judge
from sacmt5.evidence.ledger import count_try
from sacmt5.export.checks import MOST_ROUNDING_FLIPS
from sacmt5.export.user_model import UserModel
from sacmt5.files import write_whole
from sacmt5.history.load import History
from sacmt5.market.environment import MarketEnv
from sacmt5.market.features import observation_names
from sacmt5.market.folds import Fold
from sacmt5.market.simulator import simulate
from sacmt5.market.wrappers import through_wrappers
from sacmt5.runs.basket import read_basket
from sacmt5.runs.experiment import period, set_up
from sacmt5.runs.split import held_back
from sacmt5.runs.stamps import Stamp, record_environment, require_size, stamped
from sacmt5.steps.settings import DEFAULTS, Settings
from sacmt5.steps.train import demo_history

ENVIRONMENT = "sacmt5/Market-v0"
TRIAL_BARS, POSITION_TOLERANCE = 200, 1e-3

gymnasium.register(ENVIRONMENT, entry_point=f"{__name__}:make_environment")


def make_environment(
    bars: Path | str | History | None = None,
    settings: Settings = DEFAULTS,
    others: Sequence[Path | str | History] = (),
) -> MarketEnv:
    """Its episodes stay inside the learning bars. Without `bars` it is the demo's market."""
    settings = held_back(settings).model_copy(update={"policy": None})
    experiment = set_up(read_basket(bars or demo_history(), settings, others=others), settings)
    if len(experiment.markets) > 1:
        raise UserError("An environment has one symbol, and these bars are a basket. Give one's.")
    [market], [test] = experiment.markets, experiment.tests
    env = MarketEnv(market, test.start, risk_aversion=settings.agent.risk_aversion)
    record_environment(_stamp(env))
    return env


def stamp_model(
    env: gymnasium.Env[Any, Any], path: Path | str, position: Callable[[Any], Any] | None = None
) -> None:
    """Check the ONNX file of a policy that learned in `env`, and write in it what `env` held back.

    `position` is the policy as `judge_policy` takes it, and the file must then answer as it does.
    """
    own, path = _market_env(env), Path(path)
    model, stamp = UserModel.read(path), _stamp(own)
    require_size(model, path, stamp)
    bars = np.linspace(own.market.first_bar, own.end_bar - 1, TRIAL_BARS).astype(int)
    steps = np.random.default_rng(0).uniform(-1, 1, TRIAL_BARS) * own.market.allowed_steps[bars]
    observations = np.stack(list(map(own.observe, bars, steps.round())))
    model.require_finite(observations)
    if position is not None:
        expected = list(map(own.as_position(through_wrappers(env, position)), bars, observations))
        differences = np.abs(model.positions(observations)[:, 0] - expected)
        if np.mean(differences > POSITION_TOLERANCE) > MOST_ROUNDING_FLIPS:
            raise UserError(
                f"{path} differs from the policy by up to {differences.max():.2g} of a full "
                "position. Export its deterministic action, with whatever the environment's "
                "wrappers do to observations and actions inside the model."
            )
    elif through_wrappers(env, model.positions) != model.positions:
        raise UserError(
            "This environment's wrappers change its observations or actions, so the model must do "
            "the same inside itself. Give stamp_model the policy as well, to check that it does."
        )
    write_whole(path, stamped(model.content, stamp))


def judge_policy(env: gymnasium.Env[Any, Any], position: Callable[[Any], Any]) -> BacktestResult:
    """Judge a deterministic function from observation to position on the bars `env` held back.

    It gets `env`'s observations and gives `env`'s actions, with the wrappers applied.
    """
    own = _market_env(env)
    market, test = own.market, range(own.end_bar, len(own.market.bars))
    policy = cache(own.as_policy(through_wrappers(env, position)))
    # A function has no settings to hash, so its trades tell one try from another.
    trades = simulate(market, policy, test)["steps"].to_numpy().tobytes()
    tries = count_try([market], [test], hashlib.sha256(trades).hexdigest())
    folds = [Fold(range(market.first_bar, test.start), test)]
    backtest = Backtest(market=market, test=test, folds=folds, policy=policy, features=own.features)
    return judge(backtest, tries=tries)


def _market_env(env: gymnasium.Env[Any, Any]) -> MarketEnv:
    if not isinstance(own := env.unwrapped, MarketEnv):
        raise TypeError(f"This needs the {ENVIRONMENT} environment, not {own}.")
    return own


def _stamp(env: MarketEnv) -> Stamp:
    market = env.market
    return Stamp(
        symbol=market.contract.symbol,
        learned=period([market], [range(env.end_bar)]),
        held_back_from=market.decision_days[env.end_bar].item(),
        inputs=market.inputs,
        scaling=env.scaling,
        observation=observation_names(market.inputs),
    )
