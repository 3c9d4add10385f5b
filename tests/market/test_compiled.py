"""The simulator's compiled loop, and the cache of its machine code."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sacmt5.history.clock import STANDARD
from sacmt5.market import simulator
from sacmt5.market.costs import Costs
from sacmt5.market.market import open_market
from sacmt5.market.policies import BandPolicy, direction_only, replay
from sacmt5.market.rules import Rules
from sacmt5.market.simulator import simulate
from tests.market.test_simulator import BARS, EURUSD

RULES = Rules(max_lots=1, stop_loss_percent=0.1, stop_pause_hours=2, daily_loss_percent=1)
MARKET = open_market(BARS, clock=STANDARD, contract=EURUSD, costs=Costs(), rules=RULES)

SIMULATE = """
import sys
import numpy as np
from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.market.costs import Costs
from sacmt5.market.market import open_market
from sacmt5.market.policies import replay
from sacmt5.market.rules import Rules
from sacmt5.market.simulated import simulate_bars
from sacmt5.market.simulator import simulate

assert "numba" not in sys.modules
market = open_market(
    simulate_bars(years=0.01).bars,
    clock=STANDARD,
    contract=Contract(symbol="EURUSD", point=1e-5, units_per_lot=1e5),
    costs=Costs(commission_per_lot_per_side=10),
    rules=Rules(max_lots=0.1),
)
books = simulate(market, replay(np.full(9, 10)), range(9))
from sacmt5.market.compiled import follow_bands

print(books["commission"].sum(), "kept" if follow_bands.stats.cache_hits else "compiled")
"""


@given(st.integers(0, 10**6), st.booleans(), st.booleans())
def test_bands_give_the_same_books_compiled_as_asked_bar_by_bar(seed, loss_limits, is_wizard):
    edges = np.sort(np.random.default_rng(seed).integers(-100, 101, (2, len(BARS) - 3)), axis=0)
    bands = BandPolicy(*edges, first_bar=3)
    both = [bands, lambda bar, held: bands(bar, held)]
    if is_wizard:
        both = [direction_only(policy, MARKET) for policy in both]
    compiled, asked = (simulate(MARKET, one, range(5, len(BARS)), loss_limits) for one in both)
    pd.testing.assert_frame_equal(compiled, asked, check_exact=True)


def test_bands_are_never_asked_from_python(monkeypatch):
    monkeypatch.setattr(BandPolicy, "__call__", None)
    bands = replay(np.full(9, 3))
    assert simulate(MARKET, bands, range(9))["steps"].max() == 3
    assert simulate(MARKET, direction_only(bands, MARKET), range(9))["steps"].max() == 100


@pytest.mark.parametrize("bars", [range(4, 9), range(5, 11)])
def test_bands_that_miss_a_bar_are_refused(bars):
    with pytest.raises(IndexError, match=r"range\(5, 10\)"):
        simulate(MARKET, replay(np.ones(5), first_bar=5), bars)


def test_a_band_that_is_not_a_number_is_refused():
    with pytest.raises(ValueError, match="finite"):
        replay(np.array([np.nan]))


@pytest.mark.slow
def test_the_cache_serves_a_read_only_install_and_follows_a_change_in_the_charges(tmp_path):
    market = tmp_path / "sacmt5" / "market"
    shutil.copytree(Path(simulator.__file__).parent, market, ignore=lambda *_: ["__pycache__"])
    (market / "__pycache__").touch()  # Not even root can write in a file.
    path = os.pathsep.join([str(tmp_path), *sys.path])
    environment = os.environ | {"PYTHONPATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}

    def at_once(processes, **changes):
        command = [sys.executable, "-c", SIMULATE]
        started = [
            subprocess.Popen(command, env=environment | changes, stdout=subprocess.PIPE, text=True)
            for _ in range(processes)
        ]
        return [process.communicate()[0].split() for process in started]

    assert [commission for commission, _ in at_once(2)] == ["2.0", "2.0"]
    assert at_once(1) == [["2.0", "kept"]]
    assert at_once(1, XDG_CACHE_HOME=str(market / "__pycache__")) == [["2.0", "compiled"]]
    source = market / "market.py"
    source.write_text(
        source.read_text().replace("commission_per_lot * ", "commission_per_lot * 2 * ")
    )
    assert at_once(1) == [["4.0", "compiled"]]
