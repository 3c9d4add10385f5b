import math
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest

from sacmt5.agent import experience
from sacmt5.agent.training_set import TrainingSets
from sacmt5.market.bands import Bands
from sacmt5.market.costs import Costs
from sacmt5.market.feature_history import feature_history
from sacmt5.market.policies import replay, without_guards
from sacmt5.market.reward import unit_in_price
from sacmt5.market.simulated import fading_move, no_signal, simulate_bars
from sacmt5.market.simulator import simulate
from sacmt5.progress import silent
from sacmt5.runs.experiment import Experiment
from sacmt5.runs.walk import walk_forward
from sacmt5.steps.settings import load_settings
from tests.markets import changed_from, market_of, with_dip

QUICK = load_settings("quick")


def positions_after_learning(market, end_bar, settings=QUICK):
    settings = settings.model_copy(update={"rules": market.rules})
    days = (market.decision_days[end_bar].item(),)
    experiment = Experiment(
        settings=settings,
        markets=[market],
        fold_days=days,
        first_days=days,
        notes=(),
        bars_paths=(),
    )
    walk = walk_forward(experiment, silent)
    policy = walk.bands(0)[0].policy(market)
    return walk, simulate(market, policy, range(end_bar, len(market.bars)))


def two_at_once(past, hour):
    return 0.2 * math.tanh(past[-3:].sum()) * (1 if hour < 12 else -1)


@pytest.mark.parametrize(
    ("signal", "version", "source"),
    [(fading_move, 2019, "8 h move"), (fading_move, 2018, "8 h move"), (two_at_once, 2019, "hour")],
)
def test_a_planted_edge_is_found_and_named(signal, version, source):
    made = simulate_bars(signal, years=4)
    settings = QUICK.changed(sac={"version": version})
    walk, books = positions_after_learning(market_of(made.bars), 18_000, settings)
    assert np.corrcoef(books["position"], (made.drift / made.volatility)[18_000:])[0, 1] > 0.6
    assert source in next(iter(walk.folds[0].signals))


def test_the_rollover_dip_is_traded_only_with_the_guard_off():
    bars = with_dip(simulate_bars(no_signal, years=4).bars, points=40)
    _, guarded = positions_after_learning(market_of(bars), 18_000)
    _, unguarded = positions_after_learning(market_of(bars, rollover_guard=False), 18_000)
    bought = [
        books["position"].diff()[books.index.hour < 2].sum() for books in (guarded, unguarded)
    ]
    assert bought[0] == 0
    assert bought[1] > 100
    sharpe = [
        b["net"].mean() / (b["net"].std() + 1e-12) * math.sqrt(6240) for b in (guarded, unguarded)
    ]
    assert sharpe[0] < 2 < 4 < sharpe[1]


def test_nothing_fitted_depends_on_the_test_bars():
    bars = simulate_bars(years=1).bars
    day = bars.time[4008].item().date()
    plain, doubled = (
        TrainingSets([market_of(some, max_lots=None)], [day], QUICK.agent).until(day)
        for some in (bars, changed_from(bars, 4008, 2))
    )
    np.testing.assert_array_equal(plain.observation.volatility, doubled.observation.volatility)
    np.testing.assert_array_equal(
        plain.preprocessor.screen.weights, doubled.preprocessor.screen.weights
    )
    np.testing.assert_array_equal(plain.observation.inputs, doubled.observation.inputs)
    np.testing.assert_array_equal(plain.decisions.profit, doubled.decisions.profit)


def test_the_training_reward_is_the_simulators_profit():
    costs = Costs(
        commission_per_lot_per_side=3, slippage_points_per_lot=2, swap_long_points_per_night=4
    )
    market = without_guards(market_of(simulate_bars(years=0.2).bars, costs, max_lots=2))
    usual = np.full(24, 1e-3, np.float32)
    found = experience.decisions(market, feature_history(market, usual), usual).before(1000)
    steps = np.random.default_rng(0).integers(-200, 201, len(market.bars))
    books = simulate(market, replay(steps), range(found.bar[0], 1100))
    by_decision = np.add.reduceat(books["net"].to_numpy(), np.r_[found.bar, 999] - found.bar[0])[
        :-1
    ]
    positions = steps[found.bar] / 200
    reward = found.cost_rates.net(positions * found.profit, positions)
    money = reward * 200_000 * unit_in_price(market, usual)[found.bar]
    np.testing.assert_allclose(money, by_decision, atol=1e-6)


def test_no_member_draws_from_its_own_block():
    follows_on = SimpleNamespace(follows_on=np.arange(12) != 10)  # A stretch starts at row 10.
    learned = experience.learned_rows(follows_on, np.repeat([0, 1, 2, 0], 3), members=3, stride=1)
    rows = experience.draw(np.random.default_rng(0), learned, (50, 8, 2))["row"]
    drawn = [set(rows[:, member].ravel()) for member in range(3)]
    # The row before a member's block only ever serves as the next one.
    assert drawn == [{3, 4, 5, 6, 7}, {0, 1, 6, 7, 8, 10}, {0, 1, 2, 3, 4, 10}]


def test_a_refit_finds_what_screening_all_the_bars_again_would():
    market = market_of(simulate_bars(years=1).bars)
    first, later = date(2015, 5, 1), date(2015, 12, 1)
    stepwise, at_once = (TrainingSets([market], [first], QUICK.agent) for _ in range(2))
    earlier = stepwise.until(first).forecast.expected
    added, whole = (sets.until(later).forecast.expected for sets in (stepwise, at_once))
    np.testing.assert_allclose(added, whole, atol=1e-4)
    assert np.abs(added[:, : earlier.shape[1]] - earlier).max() > 0.01


def test_a_band_moves_the_position_only_to_its_nearer_edge():
    bands = Bands(low=np.array([-0.2, 0.3, 0.1, -0.9]), high=np.array([0.2, 0.6, 0.5, -0.4]))
    assert bands.follow().tolist() == [0, 0.3, 0.3, -0.4]
