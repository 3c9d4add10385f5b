"""Train Stable-Baselines3's SAC on our environment, and take it through our verdict to the EAs.

uv run --group sb3 examples/stable_baselines3_sac.py [BARS [OUT]]
"""

import sys
from pathlib import Path

import gymnasium
import torch
from stable_baselines3 import SAC

from sacmt5.steps.library import ENVIRONMENT, stamp_model
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import demo_history, train


class Deterministic(torch.nn.Module):
    """The actor without its noise, since the EA must repeat the test."""

    def __init__(self, actor):
        super().__init__()
        self.actor = actor

    def forward(self, observation):
        return self.actor(observation, deterministic=True)


def learn(env, steps=33_000):
    torch.set_num_threads(1)  # The networks are too small to share out.
    return SAC(
        "MlpPolicy",
        env,
        policy_kwargs={"net_arch": [32, 32]},
        gamma=0.8,
        ent_coef=0.005,
        batch_size=512,
        learning_rate=1e-3,
        tau=0.02,
        learning_starts=steps * 3 // 4,
        train_freq=200,
        gradient_steps=50,
        seed=0,
        device="cpu",
    ).learn(steps)


def export(model, env, path):
    observation = torch.zeros(1, *env.observation_space.shape)
    actor = Deterministic(model.actor)
    torch.onnx.export(actor, (observation,), path, opset_version=17, dynamo=False)
    # Checks the file against the model, and writes in it which bars `env` held back.
    stamp_model(env, path, lambda seen: model.predict(seen, deterministic=True)[0])


def main(bars=None, out=None):
    bars, path = bars or demo_history(), Path("sb3_sac.onnx")
    env = gymnasium.make(ENVIRONMENT, bars=bars)
    export(learn(env), env, path)
    run = train(bars, out, load_settings(policy=path))  # sacmt5 train BARS --policy sb3_sac.onnx
    print(run.summary.verdict, *run.summary.reasons, f"The EAs are in {run.folder}", sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
