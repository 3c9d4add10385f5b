"""Stable-Baselines3 and SBX on our environment: the same bars, costs, features and reward."""

import importlib
import time

import numpy as np

# SBX needs this, and it fails to load once TensorFlow has, so it comes first.
import tensorflow_probability.substrates.jax  # noqa: F401

from benchmarks import kinds
from benchmarks.harness import history_of
from sacmt5.market.simulator import simulate
from sacmt5.steps.library import make_environment
from sacmt5.steps.settings import load_settings

LIBRARIES = {"SB3": "stable_baselines3", "SBX": "sbx"}
TUNED = {
    "gamma": 0.8,
    "ent_coef": 0.005,
    "batch_size": 512,
    "learning_rate": 1e-3,
    "tau": 0.02,
    "train_freq": 200,
    "gradient_steps": 50,
    "learning_starts": 40_000,
}
RISK_AVERSION = 0.04
STEPS_AN_UPDATE = TUNED["train_freq"] // TUNED["gradient_steps"]
STOPS = (500, 1000, 1500, 2000, 3000, 4000, 5000)
"""The updates after which a tuned peer is scored. It keeps its best score on the test bars."""
DEFAULT_STEPS = 5000


def environment(market, risk_aversion=RISK_AVERSION):
    settings = load_settings(agent={"risk_aversion": risk_aversion}, rules={"max_lots": 0.1})
    return make_environment(history_of(market), settings)


def tuned_sac(library, env, seed, units=32, **changes):
    sac = importlib.import_module(LIBRARIES[library]).SAC
    network = {"net_arch": [units, units]}
    return sac("MlpPolicy", env, policy_kwargs=network, seed=seed, **TUNED | changes)


def test_positions(env, positions_for):
    """`positions_for` maps many observations at once, so it is asked about every holding."""
    test, allowed = range(env.end_bar, len(env.features)), int(env.market.allowed_steps[0])
    seen = env.features[test.start :]
    wanted = {
        held: np.rint(allowed * positions_for(np.c_[seen, np.full(len(seen), held / allowed)]))
        for held in range(-allowed, allowed + 1)
    }
    return simulate(env.market, lambda bar, held: int(wanted[held][bar - test.start]), test)[
        "position"
    ]


def best_stop(model, env, market, steps_at_stops, positions_for=None):
    """The best score, with the training seconds that it took. Scoring isn't timed."""
    positions_for = positions_for or (lambda seen: model.predict(seen, deterministic=True)[0][:, 0])
    scores, seconds = [], 0.0
    for steps in steps_at_stops:
        start = time.perf_counter()
        model.learn(steps - model.num_timesteps, reset_num_timesteps=False)
        seconds += time.perf_counter() - start
        score = kinds.score(market, test_positions(env, positions_for))
        scores.append(score | {"seconds": seconds})
    return max(scores, key=lambda score: score["expected_sharpe"])


def tuned(library, market, seed, risk_aversion=RISK_AVERSION, **changes):
    env = environment(market, risk_aversion)
    stops = [TUNED["learning_starts"] + STEPS_AN_UPDATE * updates for updates in STOPS]
    return best_stop(tuned_sac(library, env, seed, **changes), env, market, stops)


def default(library, market, seed):
    env = environment(market)
    model = importlib.import_module(LIBRARIES[library]).SAC("MlpPolicy", env, seed=seed)
    return best_stop(model, env, market, [DEFAULT_STEPS])
