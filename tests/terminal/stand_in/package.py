"""A stand-in for the MetaTrader5 package. It is as strict about arguments as the real one.

It has no function that trades, so any attempt to send an order fails the test that makes it.
"""

from dataclasses import dataclass, field
from datetime import datetime
from types import SimpleNamespace

import numpy as np
import pandas as pd

from sacmt5.history.clock import STANDARD

M5, M15, M30, H1, H4, D1 = 5, 15, 30, 16385, 16388, 16408
SECONDS = {M5: 300, M15: 900, M30: 1800, H1: 3600, H4: 14_400, D1: 86_400}
RATE = np.dtype(
    {
        "names": ["time", "open", "high", "low", "close", "tick_volume", "spread", "real_volume"],
        "formats": ["<i8", "<f8", "<f8", "<f8", "<f8", "<u8", "<i4", "<u8"],
    }
)
TICK = np.dtype(
    {
        "names": ["time", "bid", "ask", "last", "volume", "time_msc", "flags", "volume_real"],
        "formats": ["<i8", "<f8", "<f8", "<f8", "<u8", "<i8", "<u4", "<f8"],
    }
)
BUY, SELL, FUTURES = 0, 1, 1
SUCCESS, INVALID, NOT_FOUND = (1, "Success"), (-2, "Terminal: Invalid params"), (-4, "Not found")
NO_CONNECTION = (-10004, "No IPC connection")
EURUSD = {
    "visible": False,
    "point": 1e-5,
    "digits": 5,
    "trade_contract_size": 100_000.0,
    "trade_tick_value": 1.0,
    "trade_tick_size": 1e-5,
    "trade_calc_mode": 0,
    "currency_base": "EUR",
    "currency_profit": "USD",
    "currency_margin": "EUR",
    "volume_min": 0.01,
    "volume_step": 0.01,
    "swap_mode": 1,
    "swap_long": -7.0,
    "swap_short": 2.0,
    "swap_rollover3days": 3,
}


def seconds(text):
    return int(np.datetime64(text, "s").astype(np.int64))


def deal(symbol, kind, volume=0.0, commission=0.0, *, fee=0.0, profit=0.0):
    return SimpleNamespace(
        symbol=symbol, type=kind, volume=volume, commission=commission, fee=fee, profit=profit
    )


def rates_of(bars, clock=STANDARD):
    rates = np.zeros(len(bars), RATE)
    rates["time"] = clock.to_server(bars.time).astype(np.int64)
    for price in ("open", "high", "low", "close"):
        rates[price] = getattr(bars, price)
    rates["tick_volume"], rates["spread"] = 100, bars.spread_points
    return rates


def five_minutes_of(hourly):
    """Each hour goes straight from its open to its close, with its high and low on the way."""
    parts = np.repeat(hourly[:, None], 12, axis=1)
    path = np.linspace(hourly["open"], hourly["close"], 13, axis=1).round(5)
    parts["time"] += SECONDS[M5] * np.arange(12)
    parts["open"], parts["close"] = path[:, :-1], path[:, 1:]
    parts["high"][:, 1:] = np.maximum(parts["open"], parts["close"])[:, 1:]
    parts["low"][:, :-1] = np.minimum(parts["open"], parts["close"])[:, :-1]
    return parts.ravel()


def merged(rates, seconds):
    frame = pd.DataFrame(rates).assign(time=rates["time"] // seconds * seconds)
    how = {"open": "first", "high": "max", "low": "min", "close": "last"}
    how |= {"tick_volume": "sum", "spread": "min", "real_volume": "sum"}
    return frame.groupby("time", as_index=False).agg(how).to_records(index=False).astype(RATE)


@dataclass
class Package:
    hourly: np.ndarray
    now: int
    """The last tick, on the server's clock. The bar that holds it is still forming."""
    finer: np.ndarray | None = None
    """The bars from which those below H1 are built. None: made up from `hourly`."""
    symbols: tuple = ("EURUSD",)
    own_hourly: dict = field(default_factory=dict)
    """By symbol, for those whose bars are not `hourly`."""
    terms: dict = field(default_factory=lambda: dict(EURUSD))
    maxbars: int = 100_000
    server: str = "Broker-Demo"
    connected: bool = True
    currency: str = "USD"
    account_per_quote: float = 1.0
    """The true exchange rate, which `order_calc_profit` uses whatever the tick value says."""
    deals: tuple = ()
    spread_of_hour: object = None
    """A function from the server's hour to the spread of its ticks, in points. None: no ticks."""
    widening: dict = field(default_factory=lambda: {0: 1})
    """Each hour's ticks: the seconds since its start, and the multiple of its spread."""
    fail: dict = field(default_factory=dict)
    """The error with which each of these functions returns None."""
    loading: list = field(default_factory=list)
    """The rows of H1 history that the next requests see, while the terminal is downloading."""
    breaks_after: int | None = None
    """The link is lost after this many requests for bars."""
    refusal: tuple | None = None
    install: object = None
    """The stand-in terminal that `initialize` starts if it isn't open."""

    def __post_init__(self):
        self.error, self.linked, self.selected = SUCCESS, False, set()
        self.initialized_with, self.connections, self.bars_served = None, 0, 0

    def __getattribute__(self, name):
        error = object.__getattribute__(self, "__dict__").get("fail", {}).get(name)
        return (lambda *_: self._fail(error)) if error else object.__getattribute__(self, name)

    def initialize(self, *path, **options):
        kinds = {"login": int, "password": str, "server": str, "timeout": int, "portable": bool}
        if any(type(it) is not str for it in path) or any(
            type(value) is not kinds[name] for name, value in options.items()
        ):
            return bool(self._fail(INVALID))
        self.initialized_with = (path, options)
        self.connections += 1
        if self.install and not self.install.is_open():
            self.install.open()
        self.linked, self.error = not self.refusal, self.refusal or SUCCESS
        return self.linked

    def shutdown(self):
        self.linked = False

    def last_error(self):
        return self.error

    def terminal_info(self):
        return self._reply(SimpleNamespace(connected=self.connected, maxbars=self.maxbars, build=1))

    def account_info(self):
        return self._reply(SimpleNamespace(server=self.server, currency=self.currency))

    def symbols_get(self):
        return self._reply(tuple(SimpleNamespace(name=name) for name in self.symbols))

    def symbol_info(self, name, /):
        return self._reply(SimpleNamespace(**self.terms) if name in self.symbols else None)

    def symbol_info_tick(self, name, /):
        return self._reply(SimpleNamespace(time=self.now) if name in self.selected else None)

    def symbol_select(self, name, enable, /):
        self.selected |= {name} & set(self.symbols)
        return name in self.symbols

    def order_calc_profit(self, action, symbol, volume, price_open, price_close, /):
        numbers = (volume, price_open, price_close)
        if type(action) is not int or action not in (BUY, SELL) or type(symbol) is not str:
            return self._fail(INVALID)
        if not all(isinstance(number, int | float) and number > 0 for number in numbers):
            return self._fail(INVALID)
        terms = SimpleNamespace(**self.terms)
        if terms.trade_calc_mode == FUTURES:
            money = terms.trade_tick_value / terms.trade_tick_size
        else:
            money = terms.trade_contract_size * self.account_per_quote
        gain = price_close - price_open if action == BUY else price_open - price_close
        return self._reply(round(gain * volume * money, 2) if symbol in self.selected else None)

    def history_deals_get(self, start, end, /):
        return self._reply(self.deals) if _dates(start, end) else self._fail(INVALID)

    def copy_rates_from_pos(self, symbol, timeframe, position, count, /):
        rates = self._rates(symbol, timeframe, self.now, position + count)
        return rates if rates is None else rates[:count]

    def copy_rates_from(self, symbol, timeframe, date, count, /):
        return self._rates(symbol, timeframe, date, count)

    def copy_ticks_range(self, symbol, start, end, flags, /):
        if not _dates(start, end):
            return self._fail(INVALID)
        if self.spread_of_hour is None:
            return self._fail(NOT_FOUND)
        bars = self.own_hourly.get(symbol, self.hourly)
        bars = bars[(bars["time"] >= start) & (bars["time"] <= end)]
        points = np.array([self.spread_of_hour(hour) for hour in bars["time"] // 3600 % 24])
        ticks = np.zeros((len(bars), len(self.widening)), TICK)
        ticks["time"] = bars["time"][:, None] + list(self.widening)
        ticks["time_msc"], ticks["bid"] = 1000 * ticks["time"], bars["open"][:, None]
        spreads = np.outer(points, list(self.widening.values())) * self.terms["point"]
        ticks["ask"] = ticks["bid"] + spreads
        return self._reply(ticks[ticks["time"] <= min(end, self.now)])

    def _rates(self, symbol, timeframe, date, count):
        if not _dates(date) or type(count) is not int or count >= self.maxbars:
            return self._fail(INVALID)
        if type(timeframe) is not int or timeframe not in SECONDS:
            return self._fail(INVALID)
        if self.breaks_after is not None:
            self.breaks_after -= 1
            self.linked &= self.breaks_after >= 0
        known = self.own_hourly.get(symbol, self.hourly)
        known = known[known["time"] <= self.now]
        known = known[self.loading.pop(0)] if self.loading else known
        if symbol not in self.selected or not len(known):
            return self._reply(None)
        if SECONDS[timeframe] < SECONDS[H1]:
            known = five_minutes_of(known) if self.finer is None else self.finer
            known = known[known["time"] <= self.now]
        served = (known if timeframe == H1 else merged(known, SECONDS[timeframe]))[-self.maxbars :]
        served = served[served["time"] <= date][-count:]
        self.bars_served += len(served)
        return self._reply(served)

    def _reply(self, reply):
        if not self.linked:
            return self._fail(NO_CONNECTION)
        self.error = NOT_FOUND if reply is None else SUCCESS
        return reply

    def _fail(self, error):
        self.error = error


def _dates(*values):
    return all(type(value) in (int, datetime) for value in values)
