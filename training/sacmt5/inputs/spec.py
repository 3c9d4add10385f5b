"""The one input of the exported models: closed bars and the account's state, as a flat row.

    for each feed, its bars x (open, high, low, close, hour, weekday), oldest first
    hour, weekday, day of the month, days left in it, days since 1970    of the bar that is opening
    symbol, sized for      its index in the run; the daily deviation that set its size, or 0
    held, allowed          in lot steps; held is negative when short
    NOISE_SLOTS x noise    standard normal draws, or zeros for the deterministic policy

Times are on the standard clock, but for a D1 bar's, which is its date. Hours have fractions, and
Monday is 0. A critic takes one more number: the position, -1..1. The actor returns the target
position, then its means, then its log deviations.

Another symbol's feed is laid on the traded symbol's bars of that timeframe, place for place. Each
place holds its bar of the same time, or a flat bar at its last close where it had none.
"""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from sacmt5.errors import UserError
from sacmt5.history.markets import identify
from sacmt5.history.timeframes import D1, H1, H4, TIMEFRAMES, Timeframe, TimeframeName
from sacmt5.record import Record

Singles = NDArray[np.float32]
FeedKey = tuple[str | None, TimeframeName]
"""A symbol, or None for the traded one, and a timeframe."""

BAR_FIELDS = 6
OPEN, HIGH, LOW, CLOSE, HOUR, WEEKDAY = range(BAR_FIELDS)
NOW_FIELDS = 7
NOW_HOUR, NOW_WEEKDAY, DAY_OF_MONTH, DAYS_LEFT, DAY, SYMBOL, SIZED_FOR = range(NOW_FIELDS)
NOISE_SLOTS = 3

LONGEST_MOVE_BARS = 232
MOST_GUARDED_HOURS = 7
"""In a row. A window has that much to spare, to look past them for a clean close."""
YEAR_BARS, YEAR_DAYS = 260, 364
"""The D1 feed looks back no further than either, since the tester may hold only a year."""
EPOCH = date(1970, 1, 1)
NO_BAR = -1
"""The weekday of the flat bars that fill the D1 feed where history is short."""
MOST_OTHER_SYMBOLS, MOST_BARS_IN_ALL = 8, 12_000
LONGEST_SILENCE_DAYS = 14
"""Another symbol's last close stands in for no longer. It outlasts any holiday."""
MOST_WARM_UP_DAYS = 200
"""Any market has as many in a year. A longer window starts with flat bars until it fills."""


def most_bars(timeframe: TimeframeName) -> int:
    """In one feed. A year of history holds them."""
    return {"D1": YEAR_BARS, "H4": 1200}.get(timeframe, 2000)


def built_in_bars(name: TimeframeName) -> int:
    """The newest bars of a feed that the built-in features read."""
    spare_bars = MOST_GUARDED_HOURS * max(round(1 / TIMEFRAMES[name].hours), 1)
    return YEAR_BARS if name == D1.name else LONGEST_MOVE_BARS + 1 + spare_bars


def symbol_named(word: str, symbols: Sequence[str]) -> str | None:
    """The one that an expression means: EURUSD for EURUSD.m, GOLD for XAUUSD, BRK_B for BRK.B."""
    spelled = (one for one in symbols if word in (one, re.sub(r"\W+", "_", one).strip("_")))
    same_market = (one for one in symbols if identify(one).market == identify(word).market)
    return next(chain(spelled, same_market), None)


class Feed(Record):
    """A window of bars. Each is in it only once it has closed."""

    symbol: str | None = None
    """None for the traded one."""
    timeframe: TimeframeName
    bars: int = Field(ge=1, le=10_000)

    @property
    def key(self) -> FeedKey:
        return self.symbol, self.timeframe

    @property
    def name(self) -> str:
        """As the EA's journal has it."""
        return f"{self.symbol} {self.timeframe}" if self.symbol else self.timeframe


class Feature(Record):
    """A user's own input: (the expression's value - centre) / scale, by the traded symbol."""

    name: str
    expression: str
    centres: tuple[float, ...] = (0,)
    scales: tuple[PositiveFloat, ...] = (1,)


class Parts(NamedTuple):
    """Of some rows, as arrays or tensors. Each has shape (rows, n)."""

    feeds: list[Any]
    now: Any
    held: Any
    allowed: Any
    noise: Any
    position: Any


class InputSpec(Record):
    decision: TimeframeName
    feeds: tuple[Feed, ...] = Field(
        min_length=1, max_length=len(TIMEFRAMES) * (1 + MOST_OTHER_SYMBOLS)
    )
    """The bars at whose opens the policy may trade, then D1 bars, then any others."""
    needed_days: int = Field(default=0, ge=0, le=MOST_WARM_UP_DAYS)
    """What expressions need of the D1 feeds."""
    weekend_symbols: tuple[str, ...] = ()
    """Those of the other symbols whose weekend bars count."""
    features: tuple[Feature, ...] = ()
    traded: str | None = None
    """The traded symbol, since features may name it. It is unset without them, and in a basket."""
    symbol_index: int = Field(default=0, ge=0)
    """Each of a basket's symbols has a spec of its own, and all have one `layout`."""
    now_fields: int = Field(default=NOW_FIELDS, ge=2, le=NOW_FIELDS)
    first_day: date | None = None
    """Of the run's history. The EA may have older days, and leaves them out as training had to."""
    rebuilt_from: date | None = None
    """From this day the D1 feed is built of H1 bars, on the standard clock, so that it is the same
    on any server. Earlier days, or all where it is unset, are the server's own D1 bars."""

    @classmethod
    def of(
        cls, timeframe: Timeframe, first_day: date | None = None, rebuilt_from: date | None = EPOCH
    ) -> Self:
        """H4 bars belong to one server's clock anyway, so their days are that server's."""
        # A daily policy has two hours, by which the EA tells that the market has just reopened.
        bars = 2 if timeframe == D1 else built_in_bars(timeframe.name)
        feeds = Feed(timeframe=timeframe.step.name, bars=bars), Feed(timeframe="D1", bars=YEAR_BARS)
        return cls(
            decision=timeframe.name,
            feeds=feeds,
            first_day=first_day,
            rebuilt_from=None if timeframe == H4 else rebuilt_from,
        )

    def extended(
        self, others: Sequence[str] = (), needs: Mapping[FeedKey, int] | None = None
    ) -> Self:
        """With the built-in feeds of other symbols, and at least the bars in `needs`."""
        others, needs = list(dict.fromkeys([*self.others, *others])), needs or {}
        if len(others) > MOST_OTHER_SYMBOLS:
            raise UserError(
                f"A run takes {MOST_OTHER_SYMBOLS} other symbols at most, and this has "
                f"{len(others)}. Leave out some --with."
            )
        bars = {feed.key: feed.bars for feed in self.feeds}
        built_in = {
            (symbol, name): built_in_bars(name)
            for symbol in others
            for name in (self.decision, D1.name)
        }
        for (symbol, name), count in [*built_in.items(), *needs.items()]:
            self._require_feed(symbol, name, count, others)
            for key in ((None, name), (symbol, name)):  # It is laid on the traded symbol's bars.
                # With two bars each window overlaps the last, so the journal adds only what is new.
                bars[key] = max(bars.get(key, 2), count)
        if (total := sum(bars.values())) > MOST_BARS_IN_ALL:
            raise UserError(
                f"The inputs need {total:,} bars in all, and a run takes {MOST_BARS_IN_ALL:,}. "
                "Shorten the longest windows, or put them on a longer timeframe."
            )
        days = [count for (_, name), count in needs.items() if name == D1.name]
        feeds = (Feed(symbol=symbol, timeframe=name, bars=n) for (symbol, name), n in bars.items())
        needed_days = min(max([self.needed_days, *days]), MOST_WARM_UP_DAYS)
        return self.model_validate(
            self.model_dump() | {"feeds": tuple(feeds), "needed_days": needed_days}
        )

    def _require_feed(
        self, symbol: str | None, name: TimeframeName, bars: int, others: Sequence[str]
    ) -> None:
        if symbol is not None and symbol not in others:
            raise UserError(f"The run has no bars of {symbol}. Add them with --with.")
        if TIMEFRAMES[name].seconds < self.timeframe.seconds:
            raise UserError(
                f"A policy that decides on {self.decision} bars can't read {name} bars. "
                f"Use {self.decision} or longer ones, or pass --timeframe {name}."
            )
        if bars > most_bars(name):
            raise UserError(
                f"That needs {bars:,} {name} bars, and a feed holds {most_bars(name):,} at most. "
                "Shorten the window."
            )

    @property
    def others(self) -> tuple[str, ...]:
        """The symbols that are only inputs."""
        return tuple(dict.fromkeys(feed.symbol for feed in self.feeds if feed.symbol))

    @property
    def other_keys(self) -> list[FeedKey]:
        """Their feeds that come from a history. Any others are built of these."""
        return [
            feed.key
            for feed in self.feeds
            if feed.symbol and feed.timeframe in (self.decision, D1.name)
        ]

    @property
    def timeframe(self) -> Timeframe:
        return TIMEFRAMES[self.decision]

    @property
    def is_daily(self) -> bool:
        return self.timeframe == D1

    @property
    def window_bars(self) -> int:
        return self.feeds[0].bars

    @property
    def has_days(self) -> bool:
        return len(self.feeds) > 1

    @property
    def has_calendar(self) -> bool:
        return self.now_fields > DAYS_LEFT

    @property
    def warm_up_days(self) -> int:
        """The closed days that a decision needs, besides a full first feed."""
        return max(self.needed_days, 20 if self.is_daily else 3) if self.has_days else 0

    def least_bars(self, feed: Feed) -> int:
        """With fewer in it, there is no decision."""
        return self.warm_up_days if feed.timeframe == D1.name else feed.bars

    @cached_property
    def places(self) -> Parts:
        """Where each part lies in a critic's row, as slices."""
        sizes = [BAR_FIELDS * feed.bars for feed in self.feeds]
        ends = accumulate([*sizes, self.now_fields, 1, 1, NOISE_SLOTS, 1], initial=0)
        *feeds, now, held, allowed, noise, position = (slice(*pair) for pair in pairwise(ends))
        return Parts(feeds, now, held, allowed, noise, position)

    @property
    def row_size(self) -> int:
        """The actor's."""
        return int(self.places.noise.stop)

    def split(self, rows: Any) -> Parts:
        feeds, *others = self.places
        return Parts([rows[:, place] for place in feeds], *(rows[:, place] for place in others))

    @property
    def layout(self) -> Self:
        """Without the dates, the sessions and the index, which the models don't depend on."""
        dates = {"first_day": None, "rebuilt_from": None}
        return self.model_copy(update={**dates, "weekend_symbols": (), "symbol_index": 0})

    @property
    def label(self) -> str:
        """For the models' file names."""
        return "D1" if self.is_daily else f"{self.decision}_D1"


FORMAT_1 = InputSpec(decision=H1.name, feeds=(Feed(timeframe=H1.name, bars=240),), now_fields=2)
