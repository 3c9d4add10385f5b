"""A terminal: its account, its symbols and its charts, and the ticks that drive them."""

import bisect
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sacmt5.history.clock import STANDARD
from sacmt5.history.timeframes import TIMEFRAMES
from tests.mql5.double.broker import DAY
from tests.mql5.double.chart import Chart
from tests.mql5.double.quotes import Quotes

M15, H1, H4 = 15, 16385, 16388
DEMO, REAL = 0, 2
HOUR = 3600
MODERATE, HIGH = 2, 3


@dataclass(frozen=True)
class Event:
    """An entry in the economic calendar, at a time on the server's clock."""

    time: int
    currency: str
    importance: int = HIGH


class Terminal:
    """`history` is a frame of the closed bars that it starts with, on the server's `clock`.

    They are of `timeframe`, and it makes the longer timeframes from them.
    """

    def __init__(
        self, broker, history, common_files, *, clock=STANDARD, tester=False, timeframe="H1"
    ):
        self.bar_seconds = TIMEFRAMES[timeframe].seconds
        self.broker, self.common_files, self.clock = broker, Path(common_files), clock
        self.common_files.mkdir(parents=True, exist_ok=True)
        self.tester, self.optimizing = tester, False
        self.login, self.server, self.trade_mode = 1234567, "Double-Demo", DEMO
        self.connected = self.algo_trading = self.synchronized = self.lists_sessions = True
        self.knows_account = True
        """Until it has logged in, all but the login's number reads 0: a netting demo account."""
        self.calendar, self.calendar_answers, self.pushed = [], True, []
        self.has_phone = True
        self.hidden_deals = 0
        """This many of the newest deals haven't reached the terminal yet."""
        self.lead_seconds = 0
        """How much newer than this symbol's last quote another's is."""
        self.statistics = None
        self.variables, self.saved_variables, self.charts, self.log = {}, {}, [], []
        self.own = Quotes(history, self.bar_seconds, selected=True)
        self.symbols = {broker.contract.symbol: self.own}
        broker.quoted_at = self.own.last_time
        broker.bid = broker.ask = self.own.last_bid
        starts, self._shifts = zip(*clock.table(), strict=True)
        self._shift_starts = np.array(starts, "datetime64[s]").astype(np.int64).tolist()

    def list_symbol(self, name, history):
        """One more at the broker, which is not in Market Watch. Its ticks wake no EA."""
        self.symbols[name] = Quotes(history, self.bar_seconds)
        return self.symbols[name]

    def offer(self, instrument, history):
        """The same, for one that the account can trade."""
        quotes = self.list_symbol(instrument.contract.symbol, history)
        instrument.quoted_at = quotes.last_time
        instrument.bid = instrument.ask = quotes.last_bid
        self.broker.offer(instrument)

    def attach(self, built, inputs=None, *, period=H1, chart_type=None, symbol=None):
        """Put an EA on a new chart. `chart.running` says whether it agreed to start."""
        symbol = symbol or self.broker.contract.symbol
        self.symbols[symbol].selected = True
        chart = (chart_type or Chart)(self, built, inputs or {}, period, symbol)
        self.charts.append(chart)
        chart.start()
        return chart

    def crash(self):
        """No EA is told, and variables that weren't flushed are lost."""
        for chart in list(self.charts):
            chart.unload()
        self.variables = dict(self.saved_variables)

    def migrate(self):
        """As to a hosted terminal, which gets the charts and none of the global variables."""
        self.saved_variables = {}
        self.crash()

    def tick(self, time, bid, spread_points, *, jumped=True):
        """Of the broker's first symbol."""
        self.quote(time, {self.broker.contract.symbol: (bid, spread_points)}, jumped=jumped)

    def quote(self, time, ticks, *, jumped=True):
        """A bid and a spread for each symbol that ticks in this second. None may."""
        for quotes in self.symbols.values():
            quotes.catch_up(time)
        prices = {}
        for symbol, (bid, spread_points) in ticks.items():
            self.symbols[symbol].tick(time, bid, spread_points)
            point = self.broker.instruments[symbol].contract.point
            prices[symbol] = bid, bid + spread_points * point
        self.broker.quote(time, prices, day=self.standard_time(time) // DAY, jumped=jumped)
        for chart in list(self.charts):
            chart.wake(ticks)

    def play(self, time, *bar):
        """One of the first symbol's: open, high, low, close and spread. The lots held."""
        return self.play_all(time, {self.broker.contract.symbol: bar})[self.broker.contract.symbol]

    def play_all(self, time, bars):
        """Each symbol's bar as four ticks, with the price that hurts it first. The lots held."""
        self.quote(time, {symbol: (bar[0], bar[-1]) for symbol, bar in bars.items()})
        lots = {symbol: self.broker.instruments[symbol].lots for symbol in bars}
        paths = {}
        for symbol, (*prices, spread_points) in bars.items():
            worst, *_, best = sorted(prices, reverse=lots[symbol] < 0)
            paths[symbol] = [(bid, spread_points) for bid in (worst, best, prices[-1])]
        for third in range(3):
            seconds = min(self.bar_seconds * (third + 1) // 3, self.bar_seconds - 1)
            ticks = {symbol: path[third] for symbol, path in paths.items()}
            self.quote(time + seconds, ticks, jumped=False)
        for symbol, bar in bars.items():
            self.symbols[symbol].store(time, *bar)
        return lots

    def standard_time(self, time):
        return time + HOUR * self._shifts[bisect.bisect_right(self._shift_starts, time) - 1]
