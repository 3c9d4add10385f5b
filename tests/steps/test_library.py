import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env

from sacmt5.errors import UserError
from sacmt5.market.features import NAMES
from sacmt5.market.policies import replay
from sacmt5.market.simulator import simulate
from sacmt5.market.wrappers import through_wrappers
from sacmt5.steps.library import ENVIRONMENT, judge_policy


@pytest.fixture(scope="module")
def env():
    return gymnasium.make(ENVIRONMENT)


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes(env):
    check_env(env.unwrapped)


def test_stable_baselines3s_checker_passes(env):
    pytest.importorskip("stable_baselines3.common.env_checker").check_env(env.unwrapped)


def test_an_episode_earns_the_simulators_money_and_is_cut_off_inside_the_learning_bars(env):
    own = env.unwrapped
    allowed = own.market.allowed_steps
    steps = np.random.default_rng(0).integers(-allowed, allowed + 1)
    env.reset(seed=3)
    first, money, cut_off = own.bar, 0.0, False
    while not cut_off:
        _, _, ended, cut_off, info = env.step(np.float32([steps[own.bar] / allowed[own.bar]]))
        money += info["money"]
        assert not ended
    assert own.bar < own.end_bar
    books = simulate(own.market, replay(steps), range(first, own.bar + 1))
    assert money == pytest.approx(books["net"].iloc[:-1].sum())


def test_a_plain_function_is_judged_on_the_test_bars(env):
    move = NAMES.index("8 h move")

    def against_the_move(observation):
        return np.clip(observation[-1], -observation[move] / 2 - 0.2, -observation[move] / 2 + 0.2)

    evidence = judge_policy(env, against_the_move)
    assert len(evidence.books) == len(env.unwrapped.market.bars) // 3
    assert evidence.judgement.verdict == "edge"
    assert judge_policy(env, lambda observation: 1).judgement.verdict != "edge"


@pytest.mark.parametrize(
    "action", [np.nan, np.float32([np.inf]), np.zeros(2), None, "1", (np.zeros(1), None)], ids=repr
)
def test_an_action_that_is_no_position_is_refused(env, action):
    env.reset(seed=0)
    for use in (env.unwrapped.step, lambda action: judge_policy(env, lambda observation: action)):
        with pytest.raises(UserError, match="must be one finite number"):
            use(action)


class WithBar(gymnasium.ObservationWrapper):
    def observation(self, observation):
        return np.append(observation, self.unwrapped.bar % 2)


class Smoothed(gymnasium.ActionWrapper):
    last = 0

    def action(self, action):
        self.last = (self.last + action) / 2
        return self.last


def test_stateless_wrappers_are_applied_in_the_order_of_training(env):
    wrapped = wrappers.TransformObservation(WithBar(env), lambda seen: 10 * seen, None)
    wrapped = wrappers.RescaleAction(wrappers.TimeLimit(wrapped, 50), np.float32(0), np.float32(20))
    wrapped = wrappers.TransformAction(wrapped, lambda action: action + 5, None)
    wrapped = wrappers.ClipReward(wrappers.RecordEpisodeStatistics(wrapped), -1, 1)
    books = judge_policy(wrapped, lambda seen: seen[-1:]).books
    # An odd bar is seen as 10, and 10 + 5 on a scale of 0..20 is half long. An even one is 5.
    test = np.arange(env.unwrapped.end_bar, len(env.unwrapped.market.bars))
    free = ~env.unwrapped.market.frozen[test]
    expected = np.rint(np.where(test % 2, 0.5, -0.5) * env.unwrapped.market.allowed_steps[test])
    assert (books["target_steps"] == expected)[free].all()


@pytest.mark.parametrize(
    ("wrap", "message"),
    [
        (lambda env: wrappers.FrameStackObservation(env, 2), "wrapper FrameStackObservation"),
        (lambda env: wrappers.StickyAction(env, 0.01), "wrapper StickyAction"),
        (wrappers.TimeAwareObservation, "wrapper TimeAwareObservation"),
        (Smoothed, "wrapper Smoothed"),
        (wrappers.NormalizeObservation, "Freeze it first"),
    ],
)
def test_a_wrapper_with_state_is_refused_by_name(env, wrap, message):
    with pytest.raises(UserError, match=message):
        judge_policy(wrap(wrappers.TimeLimit(env, 50)), lambda observation: 0)


def test_a_frozen_normaliser_is_applied(env):
    wrapped = wrappers.ClipAction(wrappers.NormalizeObservation(env))
    wrapped.set_wrapper_attr("update_running_mean", False)
    wrapped.env.obs_rms.var[:] = 4
    position = through_wrappers(wrapped, lambda seen: seen[:1])
    assert position(np.ones(env.observation_space.shape, np.float32)) == pytest.approx(0.5)


def test_stable_baselines3s_monitor_is_passed_over(env):
    monitor = pytest.importorskip("stable_baselines3.common.monitor").Monitor(env)
    assert through_wrappers(monitor, abs) is abs
