"""The way in: run an exported EA over bars, as the Strategy Tester would.

built = build(run_folder / "MQL5", expert_path(name, "target"))  # Raises CompileError.
result = run_expert(built, bars, contract=contract, common_files=tmp_path / "Common")
"""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.history.clock import STANDARD
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.market.costs import Costs, swaps
from tests.mql5.double.broker import OUT, Broker, Deal
from tests.mql5.double.program import build
from tests.mql5.double.quotes import PRICES
from tests.mql5.double.terminal import Terminal

__all__ = ["Pass", "build", "run_expert", "server_bars"]


@dataclass(frozen=True)
class Pass:
    started: bool
    """False if the EA refused to start. The log says why."""
    deals: pd.DataFrame
    """`Deal`'s columns, with times as datetimes. Type 0 buys and 1 sells. Entry 0 is in, 1 out."""
    bars: pd.DataFrame
    """By server time: the `lots` held after the opening tick, and `equity` at the close."""
    profit: float
    """Net, with the last position closed at the end."""
    criterion: float | None
    """What OnTester returned."""
    log: list[str]
    journal: Path | None


def server_bars(market):
    """A market's bars as its server has them, with the spreads that the simulator charges."""
    frame = market.bars.to_frame().reset_index(drop=True)
    time = market.clock.to_server(market.bars.time)
    return frame.assign(time=time, spread_points=market.spread_points)


def run_expert(
    built,
    bars,
    *,
    contract,
    common_files,
    costs=None,
    clock=STANDARD,
    inputs=None,
    start=None,
    end=None,
    hedging=False,
    deposit=10_000.0,
    prepare=None,
    timeframe="H1",
    others=None,
):
    """Trade the bars that open from `start` up to, but not including, `end`.

    `bars` has time (the server's), open, high, low, close and spread_points, and those before
    `start` are history. Commission and swap come from `costs`, and there is no slippage. Swap falls
    at the midnight that `clock` leads to. `prepare` may change the terminal before the EA starts.
    `others` has the bars of the broker's other symbols, by name.
    """
    costs = costs or Costs()
    broker = Broker(
        contract=contract,
        hedging=hedging,
        balance=deposit,
        volume_step=contract.lot_step,
        volume_min=contract.lot_step,
        commission_per_lot=costs.commission_per_lot_per_side or 0.0,
        swap_points=tuple(-swap.fixed / contract.point for swap in swaps(costs, contract)),
        swap_shares=tuple(-swap.share_of_price for swap in swaps(costs, contract)),
    )
    earlier = bars["time"] < (start or bars["time"].min())
    played = bars[~earlier & (bars["time"] < (end or pd.Timestamp.max))]
    seconds = played["time"].to_numpy("datetime64[s]").astype(np.int64).tolist()
    terminal = Terminal(
        broker, bars[earlier], common_files, clock=clock, tester=True, timeframe=timeframe
    )
    broker.time = seconds[0]
    for name, rows in (others or {}).items():
        is_past = rows["time"] < played["time"].iloc[0]
        terminal.list_symbol(name, rows[is_past]).expect(rows[~is_past])
    if prepare:
        prepare(terminal)
    chart = terminal.attach(built, inputs, period=TIMEFRAMES[timeframe].mt5_code)
    journals = (path for _, path, _ in chart.files.values() if path.suffix == ".csv")
    started, journal = chart.running, next(journals, None)

    values = played[[*PRICES, "spread_points"]].to_numpy(float).tolist()
    rows = [
        (terminal.play(time, *bar), broker.equity)
        for time, bar in zip(seconds, values, strict=True)
    ]
    by_bar = pd.DataFrame(rows, index=played["time"], columns=["lots", "equity"])
    for position in list(broker.positions):
        broker.close(position)
    criterion = None
    if chart.running:
        change = by_bar["equity"].diff()
        terminal.statistics = {
            "STAT_TRADES": sum(deal.entry == OUT for deal in broker.deals),
            "STAT_SHARPE_RATIO": change.mean() / (change.std() or 1) * np.sqrt(52 * 120),
        }
        criterion = chart.program.event("OnTester")
        chart.remove()
    deals = pd.DataFrame(map(asdict, broker.deals), columns=[field.name for field in fields(Deal)])
    deals["time"] = pd.to_datetime(deals["time"], unit="s")
    return Pass(started, deals, by_bar, broker.balance - deposit, criterion, terminal.log, journal)
