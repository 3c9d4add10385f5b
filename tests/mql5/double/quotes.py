"""One symbol's ticks and bars, as the terminal holds them."""

from collections import deque

import numpy as np

from sacmt5.history.timeframes import TIMEFRAMES
from tests.mql5.double.program import ProgramStopped

SECONDS = {one.mt5_code: one.seconds for one in TIMEFRAMES.values()}
PRICES = ("open", "high", "low", "close")
RATES = np.dtype(
    {"names": ["time", *PRICES, "ticks", "spread", "volume"], "formats": list("qddddqiq")},
    align=True,
)


def epoch_seconds(frame):
    return frame["time"].to_numpy("datetime64[s]").astype(np.int64)


class Quotes:
    """`history` is a frame of the closed bars that it starts with, on the server's clock."""

    def __init__(self, history, bar_seconds, *, selected=False):
        self.bar_seconds, self.selected, self.synchronized = bar_seconds, selected, True
        self.idle_periods = set()
        """Unloaded, until a request builds them again."""
        self.used_at = {}
        self.bars = len(history)
        self.rates = np.zeros(self.bars + 1, RATES)
        self.rates["time"][:-1] = epoch_seconds(history)
        for name in PRICES:
            self.rates[name][:-1] = history[name]
        last = self.rates[self.bars - 1]
        self.last_time = int(last["time"]) + bar_seconds - 1 if self.bars else 0
        self.last_bid = float(last["close"])
        self._coming = deque()

    def tick(self, time, bid, spread_points=0):
        self.last_time, self.last_bid = time, bid
        opening = time - time % self.bar_seconds
        if self.bars == 0 or self.rates["time"][self.bars - 1] < opening:
            if self.bars == len(self.rates):
                self.rates = np.r_[self.rates, np.zeros(self.bars, RATES)]
            self.bars += 1
            self.store(opening, bid, bid, bid, bid, spread_points)
        forming = self.rates[self.bars - 1]
        forming["high"], forming["low"] = max(forming["high"], bid), min(forming["low"], bid)
        forming["close"] = bid

    def store(self, time, open_, high, low, close, spread_points=0):
        """The newest bar as it is written, even with a high below its close."""
        self.rates[self.bars - 1] = (time, open_, high, low, close, 0, spread_points, 0)

    def expect(self, bars):
        """Each opens at its `first_tick_seconds`, if it has those, and is whole as it ends."""
        delays = np.broadcast_to(bars.get("first_tick_seconds", 0), len(bars)).tolist()
        prices = bars[list(PRICES)].to_numpy(float).tolist()
        for time, delay, bar in zip(epoch_seconds(bars).tolist(), delays, prices, strict=True):
            self._coming.append((time + delay, bar[0], None))
            self._coming.append((time + self.bar_seconds - 1, bar[-1], (time, *bar)))

    def catch_up(self, now):
        while self._coming and self._coming[0][0] <= now:
            time, bid, whole = self._coming.popleft()
            self.tick(time, bid)
            if whole:
                self.store(*whole)

    def series(self, period, most=None):
        """The newest bars of a period, up to the one that is forming."""
        ratio, rest = divmod(SECONDS[period], self.bar_seconds)
        if rest:
            raise ProgramStopped("the double has no bars that short")
        rates = self.rates[max(self.bars - (most + 1) * ratio, 0) if most else 0 : self.bars]
        if ratio == 1 or not len(rates):
            return rates
        time = rates["time"] - rates["time"] % SECONDS[period]
        first = np.flatnonzero(np.diff(time, prepend=-1))
        longer = rates[first]
        longer["time"], longer["close"] = time[first], rates["close"][np.r_[first[1:], 0] - 1]
        longer["high"] = np.maximum.reduceat(rates["high"], first)
        longer["low"] = np.minimum.reduceat(rates["low"], first)
        return longer
