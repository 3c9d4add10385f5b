"""Runs and journals whose true results are known, with no training."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.export.expert import RULE_INPUTS
from sacmt5.market.rules import Rules

FORMAT1 = Path(__file__).parents[1] / "format1"
STORED = json.loads((FORMAT1 / "run/summary.json").read_bytes())
HEADER = (FORMAT1 / "journal.csv").read_text("utf-8").split("\n")[0]
BAR_MOVE, BARS_A_DAY = 0.002, 6
DAY_MONEY = BAR_MOVE * math.sqrt(BARS_A_DAY) * 10_000
"""The deviation of a day at 0.1 lots."""


def noise(days, seed=0):
    """With no luck in it: the mean is 0, and the deviation 1."""
    draws = np.random.default_rng(seed).standard_normal(days)
    return (draws - draws.mean()) / draws.std()


def daily_money(sharpe, days=1300, seed=0):
    return DAY_MONEY * (noise(days, seed) + sharpe / math.sqrt(260))


def made_up_run(folder, daily=None, *, end="2020-12-31", **changes):
    """Its spread is 8 points and its swap 2.2 a night, at 0.1 lots."""
    daily = daily_money(3) if daily is None else daily
    days = pd.bdate_range(end=end, periods=len(daily), name="time")
    folder.mkdir(parents=True)
    pd.DataFrame({"orders": 2, "net": daily}, index=days).to_csv(folder / "books.csv")
    test = {"net_money": daily.sum(), "days": len(days), "years": len(days) / 260}
    summary = STORED | {
        "verdict": "edge",
        "test": STORED["test"] | test | {"mean_spread_points": 8},
        "tested": {"first": str(days[0]), "last": f"{days[-1]:%Y-%m-%d} 23:00", "bars": len(days)},
        "contract": STORED["contract"] | {"asset_class": "major"},
    }
    (folder / "summary.json").write_text(json.dumps(summary | changes))
    (folder / "config.toml").touch()
    return folder


def made_up_journal(
    path, sharpe, days=120, *, start="2021-01-04", spread=8, shadow=False, gaps=False, side=None
):
    """H4 bars, and a full position that may turn each day. `sharpe` is before costs."""
    hours = pd.date_range(start, periods=days * 9 + 60, freq="4h")
    times = hours[hours.day_of_week < 5][: days * BARS_A_DAY]
    sides = np.roll(np.random.default_rng(1).choice([-1, 1], days).repeat(BARS_A_DAY), 2)
    sides = sides if side is None else np.full(len(times), side)
    edge = sharpe / math.sqrt(260 * BARS_A_DAY)
    moves = BAR_MOVE * sides * (noise(len(times), seed=2) + edge)
    opens = (3 + np.r_[0, moves.cumsum()]).round(5)
    closes = (opens[1:] - gaps * BAR_MOVE * sides * edge).round(5)
    lines = [HEADER]

    def write(kind, time, **cells):
        cells |= {"kind": kind, "time": f"{time:%Y.%m.%d %H:%M:%S}", "shift": 0}
        lines.append(",".join(str(cells.get(name, "")) for name in HEADER.split(",")))

    def write_bar(time, first, last):
        ends = {"high": max(first, last), "low": min(first, last)}
        write("bar", time, open=first, close=last, spread=spread, **ends)

    settings = {name: getattr(Rules(max_lots=0.1), field) for name, field in RULE_INPUTS.items()}
    settings |= {"sha256": STORED["models_sha256"], "symbol": "EURUSD", "currency": "USD"}
    settings |= {"point": 1e-5, "lot_step": 0.01, "units_per_lot": 100_000, "window_bars": 2}
    settings |= {"bar_seconds": 14_400, "Shadow": shadow, "Sample": False, "ServerClock": 0}
    write("start", times[0])
    for name, value in settings.items():
        write("setting", times[0], note=f"{name}={value}")
    for hours_before in (8, 4):
        write_bar(times[0] - pd.Timedelta(hours=hours_before), 3, 3)
    held = 0
    for bar, (time, steps) in enumerate(zip(times, 10 * sides, strict=True)):
        quote, lots = {"bid": opens[bar], "spread": spread}, (steps - held) / 100
        if bar:
            write_bar(times[bar - 1], opens[bar - 1], closes[bar - 1])
        if lots and not shadow:
            write("order", time, result=10009, **quote)
        still = dict.fromkeys(("noise1", "noise2", "noise3"), 0)
        write("decision", time, held=held, holding=steps, result="SAC_DONE", **quote, **still)
        if lots and not shadow:
            price = opens[bar] + spread * 1e-5 * (lots > 0)
            write("deal", time, lots=lots, price=price, commission=0, swap=0)
        held = steps
    path.write_text("\n".join([*lines, ""]))
    return path
