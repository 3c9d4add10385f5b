import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from sacmt5.evidence.ledger import LEDGER, count_try
from sacmt5.inputs.ideas import with_features
from sacmt5.market.costs import Costs
from sacmt5.market.simulated import simulate_bars
from tests.markets import EURUSD, market_of

BARS, OTHER = (simulate_bars(years=2, seed=seed).bars for seed in (1, 2))
EARLY, MIDDLE, LATE = range(6000, 8000), range(7990, 10_010), range(10_000, 12_000)


@pytest.fixture(autouse=True)
def ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("SACMT5_HOME", str(tmp_path))
    return tmp_path / LEDGER


def look(model, test=EARLY, symbol="EURUSD", bars=BARS, weight=1, costs=None, **rules):
    contract = EURUSD.model_copy(update={"symbol": symbol})
    return count_try([market_of(bars, costs, contract, **rules)], [test], model, weight)


def spread(points, **others):
    return Costs(spread_points=points, **others)


def test_an_identical_rerun_counts_once(ledger):
    assert [look(model) for model in "aabba"] == [1, 1, 2, 2, 2]
    assert len(ledger.read_text().split()) == 2


def test_other_models_count_on_overlapping_bars_of_any_real_market():
    look("a")
    assert look("b", symbol="GBPUSD", bars=OTHER) == 2
    assert look("c", LATE) == 1
    assert look("demo", MIDDLE, "SIMULATED") == 1
    assert look("d", MIDDLE, "EURUSD.m") == 4


def test_a_basket_is_one_try_and_each_part_of_it_another():
    markets = [market_of(bars) for bars in (BARS, OTHER)]
    assert [count_try(markets, [EARLY, MIDDLE], "a") for _ in range(2)] == [1, 1]
    assert count_try(markets[1:], [MIDDLE], "a") == 2


def test_less_risk_or_another_deposit_is_no_try_and_more_risk_or_fixed_lots_is():
    sizes = [
        {},
        {"risk_percent": 2, "deposit": 1e6},
        {"risk_percent": 6},
        {"max_lots": 0.01},
        {"max_leverage": 1},
    ]
    assert [look("a", **{"max_lots": None} | size) for size in sizes] == [1, 1, 2, 3, 4]


def test_every_window_of_one_model_is_a_try_but_its_rivals_stay_with_theirs():
    assert look("a", weight=20) == 20
    assert look("a", LATE) == 2
    assert look("a", range(4000, 5000), "GBPUSD", OTHER) == 3
    assert look("a", range(6500, 8000)) == 23


def test_a_look_keeps_its_largest_weight():
    assert [look("a", weight=weight) for weight in (5, 20, 1)] == [5, 20, 20]
    assert look("b") == 21


def test_lower_lots_and_higher_costs_are_no_try_and_the_reverse_are():
    assert look("a", costs=spread(10), max_lots=1) == 1
    assert look("a", costs=spread(30), max_lots=0.5, deposit=500) == 1
    assert look("a", costs=spread(20), max_lots=1) == 1
    assert look("a", costs=spread(9), max_lots=1) == 2
    assert look("a", costs=spread(10), max_lots=2) == 3
    assert look("a", costs=spread(30, swap_long_points_per_night=5)) == 4
    assert look("a", costs=spread(30), stop_loss_percent=1) == 5
    assert look("a", costs=spread(10), max_lots=1) == 5


def test_a_spread_that_is_wider_only_on_average_is_a_try():
    look("a", costs=spread(12))
    column = replace(BARS, spread_points=np.where(BARS.hour == 0, 200.0, 10.0))
    assert look("a", bars=column) == 2


def test_the_start_may_move_to_the_next_day_but_not_creep():
    starts = range(EARLY.start, EARLY.start + 144, 24)
    tries = [look("a", range(start, EARLY.stop)) for start in starts]
    assert (tries[1], tries[-1]) == (1, 2)


@pytest.mark.parametrize(
    ("stored", "symbol", "tries"),
    [
        ("EURUSD", "EURUSDm", 4),
        ("FTMO", "EURUSD", 4),
        ("SIMULA", "EURUSD", 1),
    ],
)
def test_a_format_1_look_still_counts(ledger, stored, symbol, tries):
    dates = {"first": "2015-01-01T00:00:00", "last": "2017-01-01T00:00:00"}
    line = "\n" + json.dumps({"market": stored, **dates, "fingerprint": "f", "weight": 3})
    ledger.write_text(line)
    assert look("a", symbol=symbol) == tries
    assert look("b", symbol="renamed") == tries + 1
    assert ledger.read_text().startswith(line)


@pytest.mark.parametrize("damage", [b'\n{"market":"EURUSD","fir', b"\n\xff\x00\x00", b"\n[1]\n"])
def test_a_damaged_line_loses_no_other_look(ledger, damage):
    look("a")
    ledger.write_bytes(ledger.read_bytes() + damage)
    assert [look(model) for model in "bc"] == [2, 3]


def test_commands_at_the_same_time_each_see_the_others():
    with ThreadPoolExecutor(8) as pool:
        counts = pool.map(lambda model: look(str(model)), range(16))
    assert sorted(counts) == list(range(1, 17))


def test_each_new_feature_is_a_try():
    def look_with(model, *texts):
        spec = with_features(
            market_of(BARS).inputs, dict(zip("abc", texts, strict=False)), "EURUSD"
        )
        return count_try([market_of(BARS, inputs=spec)], [EARLY], model)

    assert look_with("one", "hour < 8") == 1
    assert [look_with("three", "hour<8", "atr(5)", "atr(9)") for _ in range(2)] == [3, 3]
    assert look_with("another seed", "hour < 8", "atr(5)", "atr(9)") == 4
