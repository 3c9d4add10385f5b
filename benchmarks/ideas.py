"""What a user's own features and other symbols add, and what useless ones cost."""

import math
import sys

import numpy as np

from benchmarks import kinds
from benchmarks.harness import FRESH_SEEDS, across_cores, history_of, show, trained
from benchmarks.markets import baskets, planted
from sacmt5.history.load import History

# The three spans don't overlap, so no pair of them predicts anything.
TRIPLE = planted.Kind(
    lambda past: (
        0.12 * math.tanh(past.move(6)) * np.sign(past.yesterday * sum(past.moves[-120:-48]))
    )
)
RIGHT = {
    "triple": "move(close, 6) * sign(D1.close - lag(D1.close, 1)) * sign(lag(move(close, 72), 48))"
}
# None looks at the direction of the last twelve bars, which is all that `revert` depends on.
USELESS = {
    **{f"old_move_{n}": f"lag(move(close, {n}), 24)" for n in (1, 6, 24, 100)},
    **{f"old_rsi_{n}": f"lag(rsi(close, {n}), 48)" for n in (2, 7, 14)},
    **{f"old_zscore_{n}": f"lag(zscore(close, {n}), 24)" for n in (20, 100)},
    **{f"range_{n}": f"atr({n}) / close" for n in (5, 24)},
    **{f"squeeze_{n}": f"std(close, {n}) / std(close, 200)" for n in (10, 50)},
    **{f"old_trend_{n}": f"lag(D1.close / sma(D1.close, {n}) - 1, 2)" for n in (20, 50)},
    "old_macd": "lag(ema(close, 12) - ema(close, 26), 24)",
    "day_range": "(D1.high - D1.low) / D1.atr(14)",
    "london": "10 <= hour < 19",
    "friday": "weekday == 4",
    "month_end": "days_left_in_month < 3",
}
DIP_HUNTING = {
    "midnight_fall": "(hour < 3) * move(close, 1)",
    "wick": "(min(open, close) - low) / atr(24)",
    "from_the_days_close": "(close - D1.close) / D1.atr(14)",
    "rsi": "rsi(close, 2)",
}
CASES = {
    "triple": (TRIPLE, RIGHT),
    "revert": (planted.KINDS["revert"], USELESS),
    "rollover": (planted.KINDS["rollover"], DIP_HUNTING),
}


def measure(case, helped, seed):
    summary, score = _lead(helped, seed) if case == "lead" else _alone(case, helped, seed)
    return {
        "case": case,
        "helped": helped,
        "seed": seed,
        "captured": score["captured"],
        "edge": summary.verdict == "edge",
        "mattered": sum(idea.mattered for idea in summary.ideas.values()),
    }


def _alone(case, helped, seed):
    kind, features = CASES[case]
    market = planted.simulate(kind, seed, years=10)
    summary, positions = trained(history_of(market), seed=seed, features=features if helped else {})
    return summary, planted.score(market, positions[market.index[len(market) * 2 // 3] :])


def _lead(helped, seed):
    basket = baskets.simulate(baskets.KINDS["lead"], seed)
    others = (history_of(basket["EURUSD"]),) if helped else ()
    history = History(symbol="GBPUSD", bars=kinds.to_bars(basket["GBPUSD"]), others=others)
    summary, positions = trained(history, seed=seed)
    lots = positions.rename("lots").reset_index().assign(symbol="GBPUSD")
    return summary, baskets.score(basket, lots)


def main(cases):
    jobs = [(c, helped, s) for c in cases for helped in (False, True) for s in FRESH_SEEDS[:3]]
    rows = across_cores(measure, jobs).astype({"captured": float})
    totals = {"captured": ["mean", "min"], "edge": "sum", "mattered": "sum"}
    show("The last third of the bars", rows.groupby(["case", "helped"], sort=False).agg(totals))


if __name__ == "__main__":
    main(sys.argv[1:] or ["lead", *CASES])
