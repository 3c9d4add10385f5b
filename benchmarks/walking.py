"""Whole runs that walk forward: on an edge as faint as a real one, on none, and on a dying one."""

import sys

import pandas as pd

from benchmarks.harness import across_cores, scratch, show
from benchmarks.markets import baskets
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

LONE = baskets.KINDS["lone"]
DEATH = pd.Timestamp("2021-12-31")
"""At 60% of the ten years."""
FIRST_SEED = 181
"""Earlier learners were measured on those below it."""


def dying(strength):
    return baskets.Kind(lambda past: strength * LONE.drift(past) * (past.time < DEATH), symbols=1)


CASES = {
    "lone": (LONE, 40, {}),
    "nothing": (baskets.Kind(lambda past: 0.0, symbols=1), 40, {"shrink": False}),
    "dies": (dying(2.7), 10, {}),
}
"""Each with its count of seeds, and its agent's settings. At 2.7 it is as strong as `revert`."""


def measure(name, seed):
    kind, _, agent = CASES[name]
    basket = baskets.simulate(kind, seed)
    with scratch() as folder:
        [file] = baskets.write(basket, folder)
        summary = train(file, folder / "run", load_settings(seed=seed, agent=agent)).summary
        positions = pd.read_csv(folder / "run" / "positions.csv", parse_dates=["time"])
    return {
        "market": name,
        "edge": summary.verdict == "edge",
        "passed the luck check": summary.significance.deflated_low > 0,
        "faded": "faded" in summary.objections,
        "traded": summary.test.trades > 0,
        "captured": baskets.score(basket, positions)["captured"] if name == "lone" else None,
        "objections": summary.objections,
    }


def main(names):
    jobs = [(name, FIRST_SEED + n) for name in names for n in range(CASES[name][1])]
    runs = across_cores(measure, jobs).astype({"captured": float}).groupby("market", sort=False)
    counts = runs[["edge", "passed the luck check", "faded", "traded"]].sum()
    show("Walking forward", counts.assign(runs=runs.size(), captured=runs["captured"].mean()))


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
