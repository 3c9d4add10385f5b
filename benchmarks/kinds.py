"""The kinds of planted market that the benchmarks use, and the share of an edge captured."""

import math

import numpy as np
import pandas as pd

from benchmarks.markets import planted
from sacmt5.history.bars import Bars

NAMED = ("revert", "session", "regime")
EDGELESS = ("noise", "costly", "rollover")
TUNED = ("trend", "breakout", "night")
UNTUNED = ("drift", "pair", "shock", "fade")


def sign(x):
    return math.copysign(1, x)


# Each gives the next bar's expected return, in units of its volatility.
OWN_KINDS = {
    # The last week's move goes on.
    "trend": lambda past: 0.07 * math.tanh(past.move(110)),
    # Only a large day-long move goes on.
    "breakout": lambda past: 0.15 * sign(past.move(20)) * (abs(past.move(20)) > 1.3),
    # Moves come back at night and go on by day.
    "night": lambda past: 0.11 * math.tanh(past.move(5)) * (1 if 9 <= past.hour < 19 else -1),
    # A slow trend, net of the last day.
    "drift": lambda past: 0.08 * math.tanh(past.move(170) - 0.5 * past.move(28)),
    # The last hours' move goes on while the last three days were up, and comes back otherwise.
    "pair": lambda past: 0.10 * sign(past.move(7)) * math.tanh(2 * past.move(75)),
    # Only a sharp fall comes back.
    "shock": lambda past: 0.35 * (past.move(5) < -1.4) - 0.028,
    # Reversal that halves every four years.
    "fade": lambda past: -0.2 * 0.5 ** (len(past.moves) / 25_000) * math.tanh(past.move(18)),
}


def make(kind, seed, years=10):
    """Bars with their true drift. `kind` is a name, or a function like those in OWN_KINDS."""
    recipe = planted.KINDS.get(kind) or planted.Kind(OWN_KINDS.get(kind, kind))
    return planted.simulate(recipe, seed, years)


def to_bars(market):
    prices = {name: market[name].to_numpy().round(5) for name in ("open", "high", "low", "close")}
    return Bars(
        time=market.index.to_numpy().astype("datetime64[s]"),
        spread_points=market.spread.to_numpy(np.float64),
        **prices,
    )


def score(market, positions):
    """`positions` are those of the market's last bars. Only its last third is scored."""
    held = np.asarray(positions)[-(len(market) // 3) :]
    return planted.score(market, pd.Series(held, market.index[-len(held) :]))
