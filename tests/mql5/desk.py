"""A demo account to try one EA on, a tick at a time, with the policy's target set by the test."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from sacmt5.export.expert import expert_path, write_tree
from tests.mql5.double.broker import BUY, DEAL, SELL, Broker, Instrument, Request
from tests.mql5.double.chart import Chart
from tests.mql5.double.quotes import PRICES
from tests.mql5.double.terminal import H1, HOUR, Terminal
from tests.mql5.scripted import EURUSD, SPEC, deployment, scripted_models
from tests.mql5.tester import build

SELF_TEST_STEPS = 10_000
ALLOWED_FROM_END = SPEC.places.allowed.start - SPEC.row_size


def seconds(text):
    return int(pd.Timestamp(text).timestamp())


@cache
def _exported(run, seed):
    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), run, scripted_models(seed, run.inputs))
        files = filter(Path.is_file, Path(folder).rglob("*"))
        return {path.relative_to(folder): path.read_bytes() for path in files}


class Desk:
    """It starts at 09:00 on Tuesday 16 January 2024, with 10,000 dollars and EURUSD at 1.1.

    Someone else holds a position and a pending order in another symbol throughout.
    """

    def __init__(self, folder, fault=None):
        self.folder, self.fault = Path(folder), fault
        self.tree = self.folder / "MQL5"
        self.target, self.rows = 0.0, []
        self.run = self.install()
        self.connect()

    def install(self, seed=0, **changes):
        """Copy a run's tree over the terminal's, with the planted fault if there is one."""
        run = deployment(**changes)
        for path, content in _exported(run, seed).items():
            (self.tree / path).parent.mkdir(parents=True, exist_ok=True)
            (self.tree / path).write_bytes(content)
        if self.fault:
            self.fault.plant(self.tree, run.name)
        return run

    def connect(
        self, *, at="2024-01-16 09:00", history_bars=400, symbol="EURUSD", swing=0.0, **terminal
    ):
        """With a `swing`, the days close at 1.1 and that log return above it, turn about."""
        hours = pd.date_range(end=at, periods=2 * history_bars + 100, freq="h")[:-1]
        times = hours[hours.day_of_week < 5][-history_bars:]
        days_back = pd.factorize(times.date[::-1])[0][::-1] - (times[-1].hour < 23)
        price = 1.1 * np.exp(swing * (days_back.clip(0) % 2))
        self.history = pd.DataFrame({"time": times} | dict.fromkeys(PRICES, price))
        self.broker = Broker(contract=EURUSD.model_copy(update={"symbol": symbol}))
        self.terminal = Terminal(self.broker, self.history, self.folder / "Common", **terminal)
        self.terminal.tick(seconds(at), 1.1, 0)
        self.broker.trade_elsewhere()

    def offer(self, symbol, history=None, **terms):
        """One more to trade, with EURUSD's contract and past."""
        instrument = Instrument(contract=EURUSD.model_copy(update={"symbol": symbol}), **terms)
        self.terminal.offer(instrument, self.history if history is None else history)
        return instrument

    def build(self, kind="target", run=None):
        return build(self.tree, expert_path((run or self.run).name, kind))

    def start(
        self, kind="target", *, run=None, built=None, period=H1, old_card=True, on=None, **inputs
    ):
        desk = self

        class Scripted(Chart):
            has_old_graphics_card = old_card

            def infer(self, model, row):
                output = model(row)
                if len(output) > 1 and row[0, ALLOWED_FROM_END] != SELF_TEST_STEPS:
                    desk.rows.append(row[0])
                    if desk.target is None:
                        return None
                    output[0] = desk.target
                return output

        built = built or self.build(kind, run)
        self.chart = self.terminal.attach(
            built, inputs, period=period, chart_type=Scripted, symbol=on
        )
        return self.chart

    def restart(self, kind="target", **inputs):
        self.terminal.crash()
        return self.start(kind, **inputs)

    def migrate(self, kind="target", **inputs):
        self.terminal.migrate()
        return self.start(kind, **inputs)

    def bar(self, target, *, at=None, bid=None, spread=0):
        """The first tick of the next bar, on which the policy wants `target`. The lots held."""
        self.target = target
        time = seconds(at) if at else self.broker.time - self.broker.time % HOUR + HOUR
        self.terminal.tick(time, bid or self.broker.bid, spread)
        return self.broker.lots

    def tick(self, *, after=1, bid=None, spread=0, count=1):
        for _ in range(count):
            self.terminal.tick(self.broker.time + after, bid or self.broker.bid, spread)
        return self.broker.lots

    def trade_by_hand(self, lots, magic=0):
        side = BUY if lots > 0 else SELL
        self.broker.fill(Request(DEAL, self.broker.contract.symbol, magic, 0, side, abs(lots)))

    @property
    def log(self):
        return "\n".join(self.terminal.log)

    @property
    def pushed(self):
        return [text for _, text in self.terminal.pushed]

    @property
    def deals(self):
        return [deal for deal in self.broker.deals if deal.symbol == self.broker.contract.symbol]

    def journal(self, kind):
        [path] = self.terminal.common_files.rglob("*.csv")
        rows = pd.read_csv(path)
        return rows[rows["kind"] == kind]
