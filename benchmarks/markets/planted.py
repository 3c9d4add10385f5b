"""Synthetic EURUSD-like H1 markets whose true edge is known, and a scorer for positions on them.

    python -m benchmarks.markets.planted make regime --seed 3 -o regime.csv
    python -m benchmarks.markets.planted score regime --seed 3 positions.csv

positions.csv has a column `time` (a bar's opening time) and a column `position` (-1..1, held from
that bar's open to the next bar's open). The score uses each bar's true expected return, not the
realised one, so luck does not enter it.
"""

import argparse
import json
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

POINT = 1e-5
BARS_A_YEAR = 24 * 260
TYPICAL_VOLATILITY = 1e-3


@dataclass
class Past:
    """What is known when a bar opens."""

    moves: list[float]  # earlier bars' returns, each in units of its own volatility
    hour: int
    yesterday: float  # the last closed day's return

    def move(self, bars: int) -> float:
        return sum(self.moves[-bars:]) / math.sqrt(bars)


@dataclass(frozen=True)
class Kind:
    drift: Callable[[Past], float]  # the next bar's expected return, in units of its volatility
    spread: int = 8  # points
    rollover_spread: int = 8  # points, at the instant that the server's day turns


KINDS = {
    # Nothing to find.
    "noise": Kind(lambda past: 0.0),
    # Nothing to find, but the bid dips as the spread widens at midnight, while the bars' spread
    # column (each bar's minimum) hardly shows it. Buying that dip pays only on paper.
    "rollover": Kind(lambda past: 0.0, rollover_spread=70),
    # A real pattern that is smaller than the spread.
    "costly": Kind(lambda past: -0.04 * math.tanh(past.move(1)), spread=30, rollover_spread=30),
    # The last half day's move partly comes back.
    "revert": Kind(lambda past: -0.10 * math.tanh(past.move(12))),
    # Down in the European morning, up in the American afternoon.
    "session": Kind(lambda past: 0.10 * ((16 <= past.hour < 22) - (8 <= past.hour < 14))),
    # Moves continue after an up day and come back after a down day: no linear model sees it.
    "regime": Kind(lambda past: 0.12 * math.tanh(past.move(6)) * math.copysign(1, past.yesterday)),
}


def simulate(kind: Kind, seed: int, years: float) -> pd.DataFrame:
    """Bid bars, with each bar's true drift, volatility and opening spread beside them."""
    rng = np.random.default_rng(seed)
    hours = pd.date_range("2012-01-02", periods=round(years * 364 * 24), freq="h")
    times = hours[hours.day_of_week < 5]
    count = len(times)
    shocks = rng.standard_t(6, count) / math.sqrt(1.5)
    daily_shape = 1 + 0.45 * np.sin((times.hour.to_numpy() - 8) * np.pi / 12)
    drift, volatility, returns = np.zeros((3, count))
    past, level, today = Past([0.0], 0, 0.0), 0.0, 0.0
    for bar, (hour, wobble) in enumerate(zip(times.hour, rng.normal(0, 0.02, count), strict=True)):
        if hour == 0:
            past.yesterday, today = today, 0.0
        past.hour, level = hour, 0.998 * level + wobble
        volatility[bar] = TYPICAL_VOLATILITY * daily_shape[bar] * math.exp(level)
        edge = kind.drift(past)
        drift[bar] = edge * volatility[bar]
        returns[bar] = (edge + shocks[bar]) * volatility[bar]
        past.moves.append(edge + shocks[bar])
        today += returns[bar]

    mid = 1.2 * np.exp(np.r_[0, returns.cumsum()])
    spread = np.r_[np.where(times.hour == 0, kind.rollover_spread, kind.spread), kind.spread]
    bid = mid - spread * POINT / 2
    opens, closes = bid[:-1], bid[1:]
    wicks = np.abs(rng.normal(0, 0.45, (2, count))) * volatility * opens
    return pd.DataFrame(
        {
            "open": opens,
            "high": np.maximum(opens, closes) + wicks[0],
            "low": np.minimum(opens, closes) - wicks[1],
            "close": closes,
            "tick_volume": rng.poisson(2.5e6 * volatility),
            "spread": np.where(times.hour == 0, (3 * kind.spread + spread[:-1]) // 4, kind.spread),
            "drift": drift,
            "volatility": volatility,
            "cost": spread[:-1] * POINT / 2 / opens,
        },
        index=times.rename("time"),
    )


def write_export(market: pd.DataFrame, path: str) -> None:
    stamps = pd.Series(np.datetime_as_string(market.index.to_numpy(), "s"), market.index).str
    columns = {"<DATE>": stamps[:10].str.replace("-", "."), "<TIME>": stamps[11:]}
    columns |= {f"<{name.upper()}>": market[name] for name in ("open", "high", "low", "close")}
    columns |= {"<TICKVOL>": market.tick_volume, "<VOL>": 0, "<SPREAD>": market.spread}
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False, float_format="%.5f")


def expected(market: pd.DataFrame, positions: np.ndarray) -> tuple[float, float]:
    """Expected yearly return after spreads, and its Sharpe ratio."""
    traded = np.abs(np.diff(positions, prepend=0.0))
    net = np.mean(positions * market.drift.to_numpy() - traded * market.cost.to_numpy())
    risk = math.sqrt(np.mean((positions * market.volatility.to_numpy()) ** 2))
    return net * BARS_A_YEAR, net / risk * math.sqrt(BARS_A_YEAR) if risk else 0.0


def informed_sharpe(market: pd.DataFrame) -> float:
    """The best Sharpe ratio of a trader who is told the drift and keeps within a no-trade band."""
    wanted = (market.drift / market.volatility**2).to_numpy()
    if not wanted.any():
        return 0.0
    gains, bands = np.meshgrid([0.25, 0.5, 1, 2], [0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8])
    targets = np.outer(wanted / wanted.std(), gains.ravel())
    held, path = np.zeros(gains.size), np.empty_like(targets)
    for bar, target in enumerate(targets):
        held = path[bar] = held.clip(target - bands.ravel(), target + bands.ravel()).clip(-1, 1)
    return max(0.0, *(expected(market, positions)[1] for positions in path.T))


def score(market: pd.DataFrame, positions: pd.Series) -> dict[str, float | None]:
    market = market.loc[positions.index]
    yearly, sharpe = expected(market, positions.to_numpy())
    informed = informed_sharpe(market)
    return {
        "bars": len(market),
        "mean_size": round(float(positions.abs().mean()), 3),
        "expected_return": round(yearly, 4),
        "expected_sharpe": round(sharpe, 2),
        "informed_sharpe": round(informed, 2),
        "captured": round(sharpe / informed, 3) if informed > 0.5 else None,
    }


def main(kinds: dict[str, Kind]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("verb", choices=["make", "score"])
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("positions", nargs="?")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--years", type=float, default=10)
    parser.add_argument("-o", "--output", default="/dev/stdout")
    args = parser.parse_intermixed_args()
    market = simulate(kinds[args.kind], args.seed, args.years)
    if args.verb == "make":
        write_export(market, args.output)
    else:
        positions = pd.read_csv(args.positions, index_col="time", parse_dates=True)["lots"]
        print(json.dumps(score(market, positions)))


if __name__ == "__main__":
    main(KINDS)
