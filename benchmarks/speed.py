"""Updates a second, the whole `train` command, and one EA decision, beside the peers. All cores."""

import statistics
import sys
import time
import timeit
from itertools import product

import numpy as np
import pandas as pd

from benchmarks import kinds
from benchmarks.harness import FRESH_SEEDS, history_of, scratch, show, timed
from benchmarks.markets import planted
from sacmt5.export.probes import probe_rows
from sacmt5.history.timeframes import H1
from sacmt5.inputs.spec import InputSpec
from sacmt5.steps.run_folder import open_run
from sacmt5.steps.settings import load_settings
from tests.command import COMMAND

SBX_UPDATES = 35_000
ROUNDS = 3
SIZES = ((32, 512), (256, 256))
"""Hidden units and batch size."""


def peer_seconds(library, units, batch_size, updates, bare=False):
    """Once compiled, with a full replay buffer. `bare` leaves out its steps in the environment."""
    from benchmarks import peers

    env = peers.environment(kinds.make("revert", FRESH_SEEDS[0]))
    model = peers.tuned_sac(library, env, 0, units, batch_size=batch_size, learning_starts=5000)
    model.learn(5400)
    start = time.perf_counter()
    if bare:
        for _ in range(updates // 50):
            model.train(gradient_steps=50, batch_size=batch_size)
    else:
        model.learn(updates * peers.STEPS_AN_UPDATE, reset_num_timesteps=False)
    return time.perf_counter() - start


def market_seconds(units, batch_size, updates):
    """The product's own path, with its batch draws and validation, for each of its members."""
    from sacmt5.agent.fit import fit
    from sacmt5.agent.training_set import TrainingSets
    from sacmt5.runs.basket import read_basket
    from sacmt5.runs.experiment import set_up

    changes = {"hidden_units": (units, units), "batch_size": batch_size}
    settings = load_settings(sac=changes | {"updates": updates // 8})
    experiment = set_up(
        read_basket(history_of(kinds.make("revert", FRESH_SEEDS[0])), settings), settings
    )
    days = experiment.first_days
    training_set = TrainingSets(experiment.markets, days, settings.agent).until(days[0])
    fit(training_set, settings.sac.model_copy(update={"updates": 100}), seed=0)
    return timeit.timeit(lambda: fit(training_set, settings.sac, seed=0), number=1)


def plain_seconds(units, batch_size, updates):
    """The peers' own networks and 30 inputs, from a replay buffer, one member."""
    from sacmt5.sac.learner import Learner
    from sacmt5.sac.networks import plain_architecture
    from sacmt5.sac.replay import Replay
    from sacmt5.sac.settings import SacSettings

    rng, replay = np.random.default_rng(0), Replay(40_000, inputs=30, actions=1)
    for seen in rng.standard_normal((40_000, 2, 30)):
        replay.add(seen[0], np.tanh(seen[1, :1]), seen[1, 1], seen[1], 0)
    architecture = plain_architecture(inputs=30, actions=1, hidden_units=(units, units))
    learner = Learner(architecture, version=2019, transitions=lambda _, batch: batch)
    learner.reset(SacSettings(batch_size=batch_size, learning_rate=1e-3, anneal=False), seed=0)

    def call():
        learner.learn((), replay.sample(rng, (50, 1, batch_size)))

    call()
    return timeit.timeit(call, number=updates // 50)


def apart(function, *arguments):
    """In a process of its own, so that no other library's threads are about."""
    code = f"from benchmarks import speed; print(speed.{function.__name__}(*{arguments!r}))"
    _, gigabytes, output = timed([sys.executable, "-c", code])
    return float(output.split()[-1]), gigabytes


def market_flop(units, batch_size):
    """In one member's update. Forward passes: 2 of the actor and 4 of critics. Backward: 3."""
    first, rest = 13 * units, units * units + 3 * units
    return 2 * batch_size * (6 * (first + rest) + 3 * (first + 2 * rest))


def peak_flops():
    square = np.ones((4096, 4096), np.float32)
    return 2 * 4096**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=4))


def update_rates():
    """Each round takes the learners in turn, since a shared machine's speed drifts."""
    rows = []
    for (units, batch_size), turn in product(SIZES, range(ROUNDS)):
        sizes = (units, batch_size, 6400 if units == 32 else 1600)
        runs = {
            "sacmt5, market ensemble": (market_seconds, *sizes),
            "SBX": (peer_seconds, "SBX", *sizes),
            "sacmt5, plain networks": (plain_seconds, *sizes),
            "SBX, updates alone": (peer_seconds, "SBX", *sizes, True),
        } | ({} if turn else {"SB3": (peer_seconds, "SB3", *sizes)})
        for name, run in runs.items():
            seconds, gigabytes = apart(*run)
            rows.append((units, name, sizes[-1] / seconds, gigabytes))
            print(rows[-1], file=sys.stderr)
    table = pd.DataFrame(rows, columns=["units", "learner", "a second", "peak GB"])
    rates = table.groupby(["units", "learner"], sort=False).median()
    rates["x SBX"] = rates["a second"] / rates["a second"].xs("SBX", level="learner")
    show("Updates", rates)
    flops = rates["a second"][256, "sacmt5, market ensemble"] * market_flop(256, 256)
    peak = peak_flops()
    print(
        f"At 256 units: {flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {flops / peak:.0%} of peak"
    )


def whole_command():
    ours, theirs = [], []
    for seed in FRESH_SEEDS[:ROUNDS]:
        with scratch() as folder:
            planted.write_export(kinds.make("regime", seed), folder / "EURUSD.csv")
            ours.append(timed([*COMMAND, "train", folder / "EURUSD.csv", "--out", folder / "run"]))
            models = open_run(folder / "run").models()
        theirs.append(apart(peer_seconds, "SBX", 32, 512, SBX_UPDATES)[0])
    seconds, sbx = statistics.median(run[0] for run in ours), statistics.median(theirs)
    print(
        f"\ntrain: {seconds:.1f} s and {max(run[1] for run in ours):.2f} GB. "
        f"SBX, {SBX_UPDATES:,} updates: {sbx:.1f} s. Ratio {seconds / sbx:.2f}."
    )
    row = probe_rows(InputSpec.of(H1))[:1]

    def decide():
        models.actor(row[:, :-1]), models.critic1(row), models.critic2(row)

    decide()
    megabytes = sum(len(model.content) for model in models.by_role().values()) / 1e6
    print(f"One decision: {timeit.timeit(decide, number=1000):.3f} ms. Files: {megabytes:.2f} MB.")


def scaling():
    rows = {}
    for years in (10, 100):
        with scratch() as folder:
            market = kinds.make("revert", FRESH_SEEDS[0], years)
            planted.write_export(market, folder / "EURUSD.csv")
            command = [*COMMAND, "train", folder / "EURUSD.csv", "--clock", "NY+7"]
            rows[years] = timed([*command, "--out", folder / "run"])[:2]
    show("train, by years of bars", pd.DataFrame(rows, index=["seconds", "peak GB"]))


def main():
    update_rates()
    whole_command()
    scaling()


if __name__ == "__main__":
    main()
