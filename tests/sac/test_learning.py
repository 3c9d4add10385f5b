import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from scipy.optimize import minimize

from sacmt5.errors import UserError
from sacmt5.sac import checkpoint
from sacmt5.sac.learner import Learner, Transitions
from sacmt5.sac.networks import plain_architecture
from sacmt5.sac.online import score, train_on
from sacmt5.sac.settings import SacSettings

SMALL = SacSettings(
    batch_size=128,
    updates=1200,
    learning_rate=0.004,
    tau=0.05,
    critic_weight_decay=0,
    alpha=0.05,
    gamma=0.5,
)


class Echo(gymnasium.Env):
    """Pays up to 1 for answering 10 + 4x, where x was seen a step before the pay arrives."""

    observation_space = spaces.Box(-5, 5, (2,))
    action_space = spaces.Box(5, 15, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.miss = self.np_random.uniform(-1, 1), None
        return np.float32([self.x, -1]), {}

    def step(self, action):
        if self.miss is None:
            self.miss = abs(action[0] - 10 - 4 * self.x) / 2
            return np.float32([0, self.miss]), 0.0, False, False, {}
        return np.float32([0, 0]), 1 - self.miss, True, False, {}


@pytest.mark.parametrize("version", [2018, 2019])
def test_each_version_learns_a_delayed_reward_in_the_environments_own_units(version):
    settings = SMALL.model_copy(update={"version": version, "gamma": 0.9})
    trained = train_on(Echo(), settings)
    steady, sampled = (score(trained, Echo(), episodes=50, sampled=s) for s in (False, True))
    assert steady.reward > 0.85  # Always answering 10 earns 0.
    assert steady.entropy_bonus == 0 != sampled.entropy_bonus
    assert sampled.reward < steady.reward
    assert (trained.alpha == pytest.approx(0.05)) == (version == 2018)


class Steady(gymnasium.Env):
    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, truly_ends):
        self.truly_ends = truly_ends

    def reset(self, *, seed=None, options=None):
        return np.float32([0]), {}

    def step(self, action):
        return np.float32([0]), 1.0, self.truly_ends, not self.truly_ends, {}


@pytest.mark.parametrize(("truly_ends", "q"), [(True, 1), (False, 1 / (1 - 0.5))])
def test_a_true_end_differs_from_a_cut_off(truly_ends, q):
    changes = {"updates": 500, "alpha": 1e-4, "automatic_alpha": False}
    trained = train_on(Steady(truly_ends), SMALL.model_copy(update=changes))
    assert trained.curves[-1]["q1"] == pytest.approx(q, abs=0.02)


@pytest.fixture(scope="module")
def learner():
    architecture = plain_architecture(inputs=1, actions=1, hidden_units=(32, 32))
    return Learner(architecture, version=2019, transitions=lambda _, batch: batch)


def pay(action):
    return -2 * (action - 0.4) ** 2


def one_step_batches(seed):
    action = np.random.default_rng(seed).uniform(-1, 1, (100, 1, 128, 1)).astype(np.float32)
    reward = pay(action[..., 0])
    return Transitions(0 * action, action, reward, 0 * action, np.ones_like(reward))


def teach(learner, calls, **changes):
    learner.reset(SMALL.model_copy(update={"updates": 100 * calls} | changes), seed=0)
    return [learner.learn((), one_step_batches(call)) for call in range(calls)]


def test_a_one_step_task_reaches_the_soft_optimum_found_by_integration(learner):
    alpha, z = 0.2, np.linspace(-7, 7, 2801)
    normal = np.exp(-z * z / 2) / np.sqrt(2 * np.pi)

    def soft_value(mean, log_std):
        u = mean + np.exp(log_std) * z
        density = normal / np.exp(log_std) * np.cosh(u) ** 2
        return np.trapezoid(normal * (pay(np.tanh(u)) - alpha * np.log(density)), z)

    best = minimize(lambda x: -soft_value(*x), [0, -1])
    actions = np.linspace(-1, 1, 2001)
    ceiling = alpha * np.log(np.trapezoid(np.exp(pay(actions) / alpha), actions))

    teach(learner, 20, alpha=alpha, automatic_alpha=False)
    learned = [float(x[0, 0, 0]) for x in learner.actor(np.zeros((1, 1, 1), np.float32))]
    np.testing.assert_allclose(learned, best.x, atol=0.03)
    assert soft_value(*learned) == pytest.approx(-best.fun, abs=1e-3)
    assert soft_value(*learned) == pytest.approx(ceiling, abs=0.02)  # The best of any policy.


def test_the_temperature_brings_the_entropy_to_its_target(learner):
    curves = teach(learner, 25, target_entropy=-0.5, learning_rate=0.01)
    assert curves[-1]["entropy"] == pytest.approx(-0.5, abs=0.05)


def test_targets_move_by_tau_toward_the_critics(learner):
    teach(learner, 1, tau=1.0)
    np.testing.assert_allclose(
        learner.targets[1].weights[0], learner.critics[1].weights[0], atol=1e-6
    )
    teach(learner, 1, tau=1e-9)
    moved = np.array(learner.targets[1].weights[0])
    learner.reset(SMALL, seed=0)
    np.testing.assert_allclose(moved, learner.critics[1].weights[0], atol=1e-6)


def test_an_unreachable_entropy_is_refused_in_the_actions_own_units(learner):
    settings = SacSettings(target_entropy=1.0)
    with pytest.raises(UserError, match=r"target_entropy is 1.*at most 0\.693"):
        learner.reset(settings, seed=0)
    learner.reset(settings, seed=0, action_scale=2.0)  # Four wide, so up to ln 4.


def test_a_runaway_temperature_stops_the_run(learner):
    with pytest.raises(UserError, match="temperature ran away"):
        teach(learner, 30, target_entropy=0.692, learning_rate=0.1, anneal=False)


def test_training_resumed_from_a_checkpoint_ends_the_same(learner, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    saved = checkpoint.Checkpoint(tmp_path / "saved.npz")
    curves = teach(learner, 2, updates=300)
    saved.offer(learner, curves)
    unbroken = learner.learn((), one_step_batches(2))

    learner.reset(learner.settings, seed=0)
    assert saved.restore(learner) == curves
    assert learner.learn((), one_step_batches(2)) == unbroken

    saved.path.write_bytes(saved.path.read_bytes()[:1000])
    assert saved.restore(learner) == []
