"""Simulated markets whose true edge is known. The demo, the tests and the benchmarks use them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sacmt5.history.bars import Bars, Floats

Signal = Callable[[Floats, int], float]
"""(earlier returns in units of their volatility, the opening hour) -> the next one's mean."""

SIMULATED = "SIMULATED"
"""The demo's symbol. A run on it is labelled as simulated, and never trades real money."""

HOURLY_VOLATILITY = 9e-4
BARS_A_YEAR = 52 * 5 * 24


def is_simulated(symbol: str) -> bool:
    """The demo's basket numbers them."""
    return symbol.rstrip("0123456789") == SIMULATED


def no_signal(past: Floats, hour: int) -> float:
    return 0.0


def fading_move(past: Floats, hour: int) -> float:
    """The last eight hours' move partly comes back. No real market is this generous."""
    return -0.13 * math.tanh(past[-8:].sum() / math.sqrt(8))


@dataclass(frozen=True)
class Simulation:
    bars: Bars
    drift: Floats
    """Each bar's true expected return."""
    volatility: Floats


def simulate_bars(
    signal: Signal = fading_move,
    *,
    years: float = 6,
    seed: int = 0,
    first_price: float = 1.1,
    digits: int = 5,
    spread_points: float = 8,
    shared_shocks: Floats | float = 0,
) -> Simulation:
    """Weekday H1 bars with fat tails, busy and quiet hours, and volatility that wanders."""
    rng = np.random.default_rng(seed)
    count = round(years * BARS_A_YEAR)
    hours = pd.date_range("2015-01-05", periods=count * 7 // 5 + 168, freq="h")
    times = hours[hours.day_of_week < 5][:count]
    hour = times.hour.to_numpy()
    wander = pd.Series(np.r_[0, rng.normal(0, 8, count - 1)]).ewm(alpha=0.003, adjust=False).mean()
    busy = 0.65 + 0.8 * np.exp(-(((hour - 14) / 5.5) ** 2))
    volatility = HOURLY_VOLATILITY * busy * np.exp(wander.to_numpy())

    scores, means = rng.standard_t(7, count) * math.sqrt(5 / 7), np.zeros(count)
    scores = (scores + shared_shocks) / np.sqrt(1 + np.var(shared_shocks))
    for bar in range(1, count):
        means[bar] = signal(scores[:bar], hour[bar])
        scores[bar] += means[bar]
    path = first_price * np.exp(np.r_[0, np.cumsum(scores * volatility)])
    above, below = rng.rayleigh(0.3, (2, count)) * volatility
    bars = Bars(
        time=times.to_numpy().astype("datetime64[s]"),
        open=path[:-1].round(digits),
        high=(np.maximum(path[:-1], path[1:]) * (1 + above)).round(digits),
        low=(np.minimum(path[:-1], path[1:]) * (1 - below)).round(digits),
        close=path[1:].round(digits),
        spread_points=np.full(count, float(spread_points)),
    )
    return Simulation(bars, means * volatility, volatility)


def simulate_basket(symbols: int = 4, years: float = 6, seed: int = 0) -> list[Bars]:
    """Correlated symbols that share a weaker `fading_move`. The last has a shorter history."""
    shocks = np.random.default_rng([seed, symbols]).normal(0, 0.6, round(years * BARS_A_YEAR))
    bars = [
        simulate_bars(
            lambda past, hour: 0.6 * fading_move(past, hour),
            years=years,
            seed=symbols * seed + index + 1,
            first_price=1.1 + 0.1 * index,
            shared_shocks=shocks,
        ).bars
        for index in range(symbols)
    ]
    return [*bars[:-1], bars[-1][len(shocks) // 3 :]]
