"""The share of a planted edge that each learner captures, against its wall time on one core."""

import sys
import time

from benchmarks import kinds
from benchmarks.harness import FRESH_SEEDS, across_cores, history_of, show, trained
from benchmarks.markets import planted
from sacmt5.evidence.ridge import ridge_policies
from sacmt5.market.folds import Fold
from sacmt5.market.simulator import simulate

LEARNERS = ("sacmt5", "one split", "ridge", "SBX tuned", "SB3 tuned")
PEER_VARIANTS = (
    {},
    {"risk_aversion": 0.15},
    {"risk_aversion": 0.15, "ent_coef": 0.001},
    {"gamma": 0.5},
    {"learning_rate": 3e-3},
)


def measure(learner, kind, seed, changes=None):
    market = kinds.make(kind, seed)
    start = time.perf_counter()
    if learner in ("sacmt5", "one split"):  # The peers learn once, so only the second is like them.
        folds = 1 if learner == "one split" else None
        summary, positions = trained(history_of(market), seed=seed, walk_forward=folds)
        extra = {"seconds": time.perf_counter() - start, "edge": summary.verdict == "edge"}
        extra["whole test"] = planted.score(market, positions)["captured"]
        score = kinds.score(market, positions) | extra
        return {"learner": learner, "kind": kind, "seed": seed} | score

    from benchmarks import peers  # Late, so that our own figures need no peers installed.

    if learner == "ridge":
        env = peers.environment(market)
        fold = Fold(range(env.market.first_bar, env.end_bar), range(env.end_bar, len(market)))
        [policy] = ridge_policies([env.market], [env.features], [[fold]])
        positions = simulate(env.market, policy, range(env.end_bar, len(market)))["position"]
        score = {"seconds": time.perf_counter() - start} | kinds.score(market, positions)
    else:
        library, setting = learner.split()
        score = getattr(peers, setting)(library, market, seed, **changes or {})
    return {"learner": learner, "kind": kind, "seed": seed, "changes": str(changes)} | score


def main(learners):
    names = kinds.NAMED + kinds.UNTUNED
    jobs = [(one, kind, seed) for one in learners for kind in names for seed in FRESH_SEEDS]
    defaults = [one.replace("tuned", "default") for one in learners if "tuned" in one]
    jobs += [(one, kind, FRESH_SEEDS[0]) for one in defaults for kind in kinds.NAMED]
    rows = across_cores(measure, jobs)
    table = rows.pivot_table("captured", "learner", "kind", sort=False)
    show("Share captured", table.assign(seconds=rows.groupby("learner")["seconds"].median()))
    ours = rows[rows.learner.isin(LEARNERS[:2])].groupby(["learner", "kind"], sort=False)
    show(
        "sacmt5",
        ours.agg({"captured": "min", "whole test": "mean", "mean_size": "mean", "edge": "sum"}),
    )


def tune_peers():
    """On the kinds and the seed that our own defaults were tuned on."""
    names = ("revert", "regime", "breakout", "night")
    rows = across_cores(measure, [("SBX tuned", k, 0, v) for v in PEER_VARIANTS for k in names])
    show("SBX's variants", rows.pivot_table("captured", "changes", "kind", margins=True))


if __name__ == "__main__":
    tune_peers() if "--tune-peers" in sys.argv else main(sys.argv[1:] or LEARNERS)
