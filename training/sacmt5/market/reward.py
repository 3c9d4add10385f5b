"""The reward is profit after costs, less a penalty for risk, in a unit that suits any market."""

from typing import Any

import numpy as np

from sacmt5.history.bars import Floats
from sacmt5.inputs.spec import Singles
from sacmt5.market.features import typical_deviation
from sacmt5.market.market import Market


def unit_in_price(market: Market, usual: Singles) -> Floats:
    """At each bar, a typical bar's move."""
    typical = typical_deviation(market.inputs, market.rows.now, usual)
    return np.asarray(typical, np.float64)[:, 0] * market.mid_open


def risk_penalty(deviation: Any, risk_aversion: Any) -> Any:
    return risk_aversion / 2 * deviation * deviation
