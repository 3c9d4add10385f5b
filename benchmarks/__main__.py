"""uv run --group peers python -m benchmarks [NAME ...]. docs/benchmarks.md has the method."""

import subprocess
import sys

NAMES = (
    "speed",
    "edge",
    "timeframes",
    "walking",
    "pooling",
    "ideas",
    "verdicts",
    "false_edges",
    "verdict_power",
    "watching",
    "real",
    "real_baskets",
    "pendulum",
    "dqn",
    "sweeps",
    "reading",
)

if __name__ == "__main__":
    for name in sys.argv[1:] or NAMES:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
