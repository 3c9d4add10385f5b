"""Real baskets with the defaults, and the volatility that `--risk` gives on real symbols.

SACMT5_DATA names the folder of histories. Each run has its own ledger.
"""

import os
from pathlib import Path

from benchmarks.harness import across_cores, scratch, show
from sacmt5.steps.settings import load_settings
from sacmt5.steps.train import train

FUTURES = {"costs": {"spread_bp": 2, "swap_percent": 1}, "rules": {"deposit": 10_000_000}}
AT_USUAL_SIZE = {"agent": {"shrink": False}, "rules": {"deposit": 100_000}}
CASES = {
    "futures to 2009": ("futures_d1", FUTURES | {"to_date": "2009-12-31"}),
    "futures": ("futures_d1", FUTURES),
    "currencies": ("fx_h1", {"rules": {"deposit": 1_000_000}}),
    "EURUSD": ("EURUSD_H1_copyrates_2020_2026.csv", AT_USUAL_SIZE),
    "gold": ("XAUUSD_H1_mt5_2019_2026.csv", AT_USUAL_SIZE),
    "bitcoin": ("others/BTCUSD_H1.csv", AT_USUAL_SIZE | {"clock": "UTC"}),
}


def measure(name):
    path, settings = CASES[name]
    with scratch() as folder:
        bars = Path(os.environ["SACMT5_DATA"], path)
        summary = train(bars, folder / "run", load_settings(**settings)).summary
    return {
        "run": name,
        "test": f"{summary.tested.first:%Y-%m} to {summary.tested.last:%Y-%m}",
        "verdict": summary.verdict,
        "objections": " ".join(summary.objections),
        "Sharpe": summary.test.sharpe,
        "12-month rule": summary.baselines["yearly_momentum"].sharpe,
        "ridge": summary.baselines["ridge"].sharpe,
        "volatility %": 100 * summary.test.volatility,
        "reasons": summary.reasons,
    }


if __name__ == "__main__":
    runs = across_cores(measure, [(name,) for name in CASES]).set_index("run")
    show("Real baskets and risk", runs.drop(columns="reasons"))
