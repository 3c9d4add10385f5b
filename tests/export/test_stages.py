import numpy as np
import pytest

from sacmt5.export.runtime import actor_policy
from sacmt5.export.stages import policies_of
from sacmt5.history.load import load_history
from sacmt5.market.policies import BandPolicy
from sacmt5.market.simulator import simulate
from sacmt5.runs.experiment import set_up
from sacmt5.steps.settings import load_settings


@pytest.mark.parametrize("max_lots", [0.1, 3, 2000])
def test_batches_trade_the_lots_of_one_row_at_a_time(trained_run, trained_bars_file, max_lots):
    settings = load_settings(
        config=trained_run.folder / "config.toml", rules={"max_lots": max_lots}
    )
    experiment, actor = (
        set_up(load_history(trained_bars_file), settings),
        trained_run.models().actor,
    )
    market, change = experiment.market, experiment.folds[1].test.start
    bars = range(change - 400, change + 400)
    policy = policies_of(actor, market, bars).exact()
    assert isinstance(policy, BandPolicy)
    fast, plain = (
        simulate(market, one, bars)["steps"] for one in (policy, actor_policy(actor, market))
    )
    assert plain.nunique() > 8
    np.testing.assert_array_equal(fast, plain)


def test_sampling_in_stretches_is_sampling_bar_by_bar(trained_run, trained_bars_file):
    settings = load_settings(config=trained_run.folder / "config.toml")
    experiment, actor = (
        set_up(load_history(trained_bars_file), settings),
        trained_run.models().actor,
    )
    market, bars = experiment.market, experiment.test[:2000]
    noises = np.random.default_rng(3).standard_normal((len(bars), 3))

    def plain(bar, held_steps):
        row = market.rows.at(bar, held_steps, 10)
        row[0, market.inputs.places.noise] = noises[bar - bars.start]
        return round(10 * float(actor(row)[0]))

    exported = policies_of(actor, market, bars)
    sampled, expected, exact = (
        simulate(market, one, bars)["steps"]
        for one in (exported.sampled(3), plain, exported.exact())
    )
    assert (sampled == expected).mean() > 0.995 > 0.8 > (sampled == exact).mean()
