"""Whole runs on baskets of twelve correlated symbols, whose edges are as faint as real ones."""

import sys

import pandas as pd

from benchmarks import kinds
from benchmarks.harness import FRESH_SEEDS, across_cores, scratch, show
from benchmarks.markets import baskets
from sacmt5.history.load import History
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

CASES = {"faint": (10, {}), "mixed": (10, {}), "slow": (10, {}), "noise": (20, {"shrink": False})}
"""Each with its count of seeds, and its agent's settings."""
ACCOUNT = {"rules": {"deposit": 1_000_000}, "costs": {"swap_percent": 0.73}}
"""The swap is the scorer's."""


def measure(name, seed):
    basket = baskets.simulate(baskets.KINDS[name], seed)
    histories = [History(symbol=symbol, bars=kinds.to_bars(one)) for symbol, one in basket.items()]
    with scratch() as folder:
        settings = load_settings(seed=seed, agent=CASES[name][1], **ACCOUNT)
        summary = train(histories, folder / "run", settings).summary
        positions = pd.read_csv(folder / "run" / "positions.csv", parse_dates=["time"])
    return {
        "basket": name,
        "edge": summary.verdict == "edge",
        "traded": summary.test.trades > 0,
        "captured": baskets.score(basket, positions)["captured"],
        "sharpe": summary.test.sharpe,
        "volatility": summary.test.volatility,
        "objections": summary.objections,
    }


def main(names):
    jobs = [(name, FRESH_SEEDS[0] + n) for name in names for n in range(CASES[name][0])]
    runs = across_cores(measure, jobs).astype({"captured": float}).groupby("basket", sort=False)
    means = runs[["captured", "sharpe", "volatility"]].mean()
    show("Baskets", runs[["edge", "traded"]].sum().assign(runs=runs.size()).join(means))


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
