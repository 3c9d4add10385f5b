import numpy as np
import pytest

from sacmt5.export.runtime import actor_policy
from sacmt5.export.stages import policies_of
from sacmt5.market.policies import BandPolicy, without_guards
from sacmt5.market.simulator import simulate
from sacmt5.steps.settings import load_settings
from tests.markets import experiment_of


@pytest.mark.parametrize("size", [{}, {"deposit": 1e8}, {"max_lots": 0.1}, {"max_lots": 2000}])
def test_batches_trade_the_lots_of_one_row_at_a_time(trained_run, trained_bars_file, size):
    settings = load_settings(config=trained_run.folder / "config.toml", rules=size)
    experiment, actor = experiment_of(trained_bars_file, settings), trained_run.models().actor
    [market], change = experiment.markets, experiment.folds[0][1].test.start
    bars = range(change - 400, change + 400)
    policy = policies_of(actor, [market], [bars])[0].exact(market)
    assert isinstance(policy, BandPolicy)
    fast, plain = (
        simulate(market, one, bars)["steps"] for one in (policy, actor_policy(actor, market))
    )
    assert plain.nunique() > 6
    np.testing.assert_array_equal(fast, plain)


def test_sampling_in_stretches_is_nearly_sampling_bar_by_bar(trained_run, trained_bars_file):
    settings = load_settings(config=trained_run.folder / "config.toml", rules={"max_lots": 0.1})
    experiment, actor = experiment_of(trained_bars_file, settings), trained_run.models().actor
    market, bars = without_guards(experiment.markets[0]), experiment.tests[0][:2000]
    noises = np.random.default_rng([3, 0]).standard_normal((len(bars), 3))

    def plain(bar, held_steps):
        row = market.rows.at(bar, held_steps, 10)
        row[0, market.inputs.places.noise] = noises[bar - bars.start]
        return round(10 * float(actor(row)[0]))

    [exported] = policies_of(actor, [market], [bars])
    sampled, expected, exact = (
        simulate(market, one, bars)["steps"]
        for one in (exported.sampled(market, 3), plain, exported.exact(market))
    )
    assert (sampled == expected).mean() > 0.98 > 0.8 > (sampled == exact).mean()
