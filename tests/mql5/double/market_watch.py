"""What an EA can ask about any symbol. Methods in capitals have their MQL5 names."""

import ctypes

from sacmt5.history.timeframes import D1, H1
from tests.mql5.double.quotes import SECONDS
from tests.mql5.double.services import write

UNKNOWN_SYMBOL, NOT_SELECTED = 4301, 4302
IDLE_SECONDS = 600


class MarketWatch:
    """A part of `Chart`."""

    def _quotes(self, symbol):
        """The tester adds a symbol to Market Watch at the first word of it. A terminal doesn't."""
        quotes = self.terminal.symbols.get(symbol)
        if quotes and (quotes.selected or self.terminal.tester):
            quotes.selected = True
            return quotes
        self.error = NOT_SELECTED if quotes else UNKNOWN_SYMBOL
        return None

    def _names(self, selected):
        known = self.terminal.symbols if self.terminal.knows_account else {}
        return [name for name, quotes in known.items() if quotes.selected or not selected]

    def _is_idle(self, quotes, period):
        """A series with no chart is unloaded once it has been left for a while."""
        left = self.broker.time - quotes.used_at.get(period, self.broker.time) > IDLE_SECONDS
        is_kept = quotes is self.terminal.symbols[self.charted] or self.terminal.tester
        return period in quotes.idle_periods or (left and not is_kept)

    def _is_synchronized(self, quotes):
        return self.terminal.synchronized and quotes.synchronized

    def SymbolsTotal(self, selected):
        return len(self._names(selected))

    def SymbolName(self, index, selected):
        return self._names(selected)[index]

    def SymbolSelect(self, symbol, select):
        if symbol not in self._names(selected=False):
            self.error = UNKNOWN_SYMBOL
            return False
        quotes = self.terminal.symbols[symbol]
        if not (quotes.selected or self.terminal.tester):
            quotes.idle_periods |= SECONDS.keys()
        quotes.selected = select or symbol == self.charted
        return quotes.selected == select

    def SymbolInfoTick(self, symbol, address):
        quotes = self._quotes(symbol)
        if quotes and (traded := self.broker.instruments.get(symbol)):
            return write(address, "qdd", traded.quoted_at, traded.bid, traded.ask)
        return bool(quotes) and write(address, "qdd", quotes.last_time, *[quotes.last_bid] * 2)

    def SeriesInfoInteger(self, symbol, period, asks_count):
        if not (quotes := self._quotes(symbol)):
            return 0
        if not asks_count:
            return self._is_synchronized(quotes)
        most = 1000 if period == D1.mt5_code else 10_000
        return 0 if self._is_idle(quotes, period) else len(quotes.series(period, most))

    def CopyRates(self, symbol, period, start, count, address):
        """As in recent builds, a request for more bars than there are gets none."""
        if not (quotes := self._quotes(symbol)):
            return -1
        quotes.idle_periods.discard(period)
        quotes.used_at[period] = self.broker.time
        rates = quotes.series(period or self.period, most=start + count)
        if start + count > len(rates):
            return -1
        rates = rates[len(rates) - start - count : len(rates) - start]
        ctypes.memmove(address, rates.ctypes.data, rates.nbytes)
        return count

    def bars_after(self, symbol, time):
        """While the history is loading, a request by dates gets only the newest bar."""
        if not (quotes := self._quotes(symbol)):
            return 0
        times = quotes.series(H1.mt5_code)["time"]
        return (times[0 if self._is_synchronized(quotes) else -1 :] > time).sum()
