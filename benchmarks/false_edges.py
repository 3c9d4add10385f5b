"""How often whole runs say `edge` where there is nothing to earn, and the policy really trades.

`flaws` are simulated. `bids` needs SACMT5_DATA, a folder with bid and ask bars in bid_ask_h1.
"""

import os
import sys
from pathlib import Path

import pandas as pd

from benchmarks import kinds
from benchmarks.harness import FRESH_SEEDS, across_cores, scratch, show
from benchmarks.markets import planted
from benchmarks.markets.flaws import FLAWS, flawed
from sacmt5.steps.evaluate import evaluate
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

BROKERS_SWAP = {"swap_long_points_per_night": -7.2, "swap_short_points_per_night": 2.1}


def on_flaw(name, seed):
    """Through a file, as a user would. With `shrink` off, no policy can pass by staying flat."""
    market = flawed(FLAWS[name], seed) if name in FLAWS else kinds.make(name, seed, years=8)
    settings = load_settings(seed=seed, costs=BROKERS_SWAP, agent={"shrink": False})
    with scratch() as folder:
        planted.write_export(market, folder / "EURUSD_H1.csv")
        summary = train(folder / "EURUSD_H1.csv", folder / "run", settings).summary
    return {
        "market": name,
        "edge": summary.verdict == "edge",
        "traded": summary.test.trades > 0,
        "passed the luck check": summary.significance.deflated_low > 0,
        "Sharpe": summary.test.sharpe,
        "objections": " ".join(summary.objections),
    }


def on_bids(path):
    """Trained on the bid alone, then charged the real ask on the same test bars."""
    with scratch() as folder:
        both = pd.read_parquet(path)
        both.loc[:, ~both.columns.str.contains("ask")].to_parquet(folder / path.name)
        run = train(folder / path.name, folder / "run")
        first_day = run.summary.tested.first.date()
        real = evaluate(run.folder, path, folder / "real", from_date=first_day).summary
    return {
        "pair": path.stem,
        "on the bid": run.summary.verdict,
        "Sharpe": run.summary.test.sharpe,
        "at the ask": real.verdict,
        "real Sharpe": real.test.sharpe,
        "% a year": 100 * real.test.net_return / real.test.years,
    }


def flaws():
    jobs = [(name, seed) for name in (*FLAWS, *kinds.EDGELESS) for seed in FRESH_SEEDS]
    runs = across_cores(on_flaw, jobs).groupby("market", sort=False)
    table = runs[["edge", "traded", "passed the luck check"]].sum().join(runs["Sharpe"].max())
    objections = runs["objections"].agg(
        lambda found: " ".join(sorted(set(" ".join(found).split())))
    )
    show("Five runs each, with the highest Sharpe ratio", table.join(objections))


def bids():
    paths = sorted(Path(os.environ["SACMT5_DATA"], "bid_ask_h1").glob("*.parquet"))
    show("The bid alone", across_cores(on_bids, [(path,) for path in paths]).set_index("pair"))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("flaws", "bids"):
        {"flaws": flaws, "bids": bids}[name]()
