"""The way in: run an exported EA over bars, as the Strategy Tester would.

built = build(run_folder / "MQL5", expert_path(name, "target"))  # Raises CompileError.
result = run_expert(built, bars, contract=contract, common_files=tmp_path / "Common")
"""

from collections import defaultdict
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.history.clock import STANDARD
from sacmt5.history.contract import Contract
from sacmt5.history.timeframes import TIMEFRAMES
from sacmt5.market.costs import Costs, swaps
from tests.mql5.double.broker import OUT, Broker, Deal, Instrument
from tests.mql5.double.program import build
from tests.mql5.double.quotes import PRICES, epoch_seconds
from tests.mql5.double.terminal import Terminal

__all__ = ["Pass", "Traded", "build", "run_expert", "server_bars"]


@dataclass(frozen=True)
class Pass:
    started: bool
    """False if the EA refused to start. The log says why."""
    deals: pd.DataFrame
    """`Deal`'s columns, with times as datetimes. Type 0 buys and 1 sells. Entry 0 is in, 1 out."""
    bars: pd.DataFrame
    """By server time: the first symbol's `lots` after its first tick, and `equity` at the close."""
    lots: pd.DataFrame
    """The same for every symbol. It is NaN where one had no bar."""
    quote_profits: dict[str, float]
    """Each symbol's, before commission, in the currency of its prices."""
    profit: float
    """Net, with the last position closed at the end."""
    criterion: float | None
    """What OnTester returned."""
    log: list[str]
    journal: Path | None


@dataclass(frozen=True)
class Traded:
    """One of the broker's symbols, under its contract's name."""

    bars: pd.DataFrame
    contract: Contract
    costs: Costs | None = None

    @property
    def terms(self):
        contract, costs = self.contract, self.costs or Costs()
        return {
            "contract": contract,
            "volume_step": contract.lot_step,
            "volume_min": contract.lot_step,
            "commission_per_lot": costs.commission_per_lot_per_side or 0.0,
            "swap_points": tuple(-swap.fixed / contract.point for swap in swaps(costs, contract)),
            "swap_shares": tuple(-swap.share_of_price for swap in swaps(costs, contract)),
        }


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
    basket=(),
    restarts=(),
):
    """Trade the bars that open from `start` up to, but not including, `end`.

    `bars` has time (the server's), open, high, low, close and spread_points, and those before
    `start` are history. Commission and swap come from `costs`, and there is no slippage. Swap falls
    at the midnight that `clock` leads to. `prepare` may change the terminal before the EA starts.
    `others` has the bars of symbols that are only read, by name, and `basket` the further `Traded`.
    With `restarts` it is a live terminal, which crashes just before each of those times.
    """
    traded = [Traded(bars, contract, costs), *basket]
    start, end = start or bars["time"].min(), end or pd.Timestamp.max
    played = defaultdict(dict)
    for one in traded:
        rows = one.bars[(one.bars["time"] >= start) & (one.bars["time"] < end)]
        values = rows[[*PRICES, "spread_points"]].to_numpy(float).tolist()
        for time, bar in zip(epoch_seconds(rows).tolist(), values, strict=True):
            played[time][one.contract.symbol] = bar
    times = pd.to_datetime(seconds := sorted(played), unit="s").rename("time")

    broker = Broker(hedging=hedging, balance=deposit, **traded[0].terms)
    terminal = Terminal(
        broker,
        bars[bars["time"] < start],
        common_files,
        clock=clock,
        tester=not len(restarts),
        timeframe=timeframe,
    )
    broker.time = seconds[0]
    for one in basket:
        terminal.offer(Instrument(**one.terms), one.bars[one.bars["time"] < start])
    for name, rows in (others or {}).items():
        is_past = rows["time"] < times[0]
        terminal.list_symbol(name, rows[is_past]).expect(rows[~is_past])
    if prepare:
        prepare(terminal)
    chart = terminal.attach(built, inputs, period=TIMEFRAMES[timeframe].mt5_code)
    journals = (path for _, path, _ in chart.files.values() if path.suffix == ".csv")
    started, journal = chart.running, next(journals, None)

    held, equity = [], []
    for time, restarting in zip(seconds, times.isin(restarts), strict=True):
        if restarting:
            terminal.crash()
            chart = terminal.attach(built, inputs, period=chart.period)
        held.append(terminal.play_all(time, played[time]))
        equity.append(broker.equity)
    lots = pd.DataFrame(held, times, list(broker.instruments))
    by_bar = pd.DataFrame({"lots": lots[contract.symbol], "equity": equity})
    for instrument in broker.instruments.values():
        for position in list(instrument.positions):
            instrument.close(position)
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
    in_quote = {symbol: one.quote_profit for symbol, one in broker.instruments.items()}
    profit = broker.balance - deposit
    return Pass(started, deals, by_bar, lots, in_quote, profit, criterion, terminal.log, journal)
