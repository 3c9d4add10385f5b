"""A rule and a Stable-Baselines3 policy, from `train` to both EAs in the double."""

import gymnasium
import pytest

from sacmt5.history.load import write_bars
from sacmt5.market.simulated import simulate_bars
from sacmt5.steps.library import ENVIRONMENT
from sacmt5.steps.reconcile import reconcile
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train
from tests.mql5.test_trained_parity import NO_LIMITS, Case


@pytest.fixture(scope="module")
def bars_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("bars") / "EURUSD_H1.csv"
    write_bars(simulate_bars(years=0.75, seed=3).bars, path)
    return path


def assert_parity(policy, bars_file, folder):
    run = train(bars_file, folder / "run", load_settings(policy=policy))
    case = Case(run, bars_file)
    result, _ = case.compare(folder, **NO_LIMITS)
    found = reconcile(run.folder, result.journal)
    assert found.agreeing_bars == found.tested_bars == run.summary.tested.bars
    case.compare(folder, "wizard")


def test_a_rule(bars_file, tmp_path):
    assert_parity(
        "(50 - rsi(close, 6)) / 30 + sign(close - sma(close, 200)) / 4", bars_file, tmp_path
    )


@pytest.mark.slow
def test_the_ridge_baseline(trained_bars_file, tmp_path):
    assert_parity("ridge", trained_bars_file, tmp_path)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:Converting a tensor")
def test_the_stable_baselines3_example(bars_file, tmp_path):
    pytest.importorskip("stable_baselines3")
    from examples.stable_baselines3_sac import export, learn

    env, path = gymnasium.make(ENVIRONMENT, bars=bars_file), tmp_path / "sac.onnx"
    export(learn(env, steps=2000), env, path)
    assert_parity(path, bars_file, tmp_path)
