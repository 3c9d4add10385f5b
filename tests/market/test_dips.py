from dataclasses import replace

import numpy as np
import pytest

from sacmt5.history.load import History
from sacmt5.market.dips import dipped_hours
from sacmt5.market.feature_history import feature_history, usual_volatility
from sacmt5.market.features import NAMES
from sacmt5.market.simulated import no_signal, simulate_bars
from sacmt5.steps.settings import DEFAULTS
from tests.markets import experiment_of, market_of, with_dip

BARS = simulate_bars(no_signal, years=3).bars


@pytest.mark.parametrize("hours", [(0, 1), (0, 1, 2), (0, 1, 23), (0, 1, 2, 3, 22, 23), (0, 1, 15)])
def test_the_hours_that_dip_are_found_and_no_feature_sees_them(hours):
    dipped = with_dip(BARS, 40, hours)
    assert dipped_hours(dipped) == hours
    markets = [market_of(bars[:1000], guarded_hours=hours) for bars in (BARS, dipped)]
    usual, traded = usual_volatility(markets[0], 1000), ~np.isin(BARS.hour[:1000], hours)
    clean, seen = (feature_history(market, usual).values for market in markets)
    moves = [name.endswith("h move") for name in NAMES]
    np.testing.assert_allclose(
        seen[240:][traded[240:]][:, moves], clean[240:][traded[240:]][:, moves], atol=1e-4
    )


def test_hours_of_steady_drift_are_no_dip():
    def session(past, hour):
        return 0.15 * (int(14 <= hour < 20) - int(8 <= hour < 14))

    assert dipped_hours(simulate_bars(session, years=3).bars) == (0, 1)


def test_only_the_learning_bars_choose_the_hours():
    dipped = with_dip(BARS, 40, (0, 1, 2))
    market = experiment_of(History(symbol="EURUSD", bars=dipped), DEFAULTS).markets[0]
    assert set(market.bars.hour[market.frozen]) == {0, 1, 2}

    late = np.arange(len(BARS)) > len(BARS) * 2 / 3
    prices = {n: np.where(late, getattr(dipped, n), getattr(BARS, n)) for n in ("open", "close")}
    only_in_the_test = History(symbol="EURUSD", bars=replace(BARS, **prices))
    assert experiment_of(only_in_the_test, DEFAULTS).markets[0].guarded_hours == (0, 1)
