"""The histories of the symbols that are only inputs, made fit to lie beside the traded one's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sacmt5.errors import UserError
from sacmt5.history.bars import Bars
from sacmt5.history.clock import STANDARD
from sacmt5.history.history import History, WrongTimeframe
from sacmt5.history.markets import identify
from sacmt5.history.resampling import bar_opens
from sacmt5.history.timeframes import D1, H1
from sacmt5.inputs.feeds import FeedBars, feed_dates, feed_days, laid_on
from sacmt5.inputs.leaks import check_timing
from sacmt5.inputs.spec import LONGEST_SILENCE_DAYS, FeedKey, InputSpec, symbol_named

FEWEST_SHARED_DAYS = 7


def aligned(history: History, *, in_basket: bool = False) -> History:
    """With its other symbols on its timeframe and clock, and only the dates that all of them have.

    It must be `at` its timeframe already. A basket may read one of its own symbols.
    """
    _require_distinct(history.others if in_basket else (history, *history.others))
    others = tuple(_like(history, other) for other in history.others)
    for other in others:
        history = _within(history, other)
    return replace(history, others=others)


def with_others(spec: InputSpec, history: History) -> InputSpec:
    weekend_symbols = tuple(other.symbol for other in history.others if _trades_weekends(other))
    spec = spec.extended([other.symbol for other in history.others])
    return spec.model_copy(update={"weekend_symbols": weekend_symbols})


def as_the_runs(spec: InputSpec, history: History) -> History:
    """With the other symbols that a run reads, in its order and under its names."""
    given = {other.symbol: other for other in history.others}
    found = [symbol_named(symbol, list(given)) for symbol in spec.others]
    if None in found or len(found) != len(history.others):
        raise UserError(
            f"The run also reads {_listed(spec.others)}, and --with gives {_listed(list(given))}. "
            "Give one --with for each that it reads, with the symbol in the file's name."
        )
    others = [
        replace(given[str(name)], symbol=own) for name, own in zip(found, spec.others, strict=True)
    ]
    for other in others:
        if (expected := other.symbol in spec.weekend_symbols) != _trades_weekends(other):
            raise UserError(
                f"The run read {other.symbol} bars {'with' if expected else 'without'} weekends. "
                "Give --with the same kind."
            )
    return replace(history, others=tuple(others))


def other_feeds(spec: InputSpec, history: History, used: Bars) -> tuple[FeedBars, list[str]]:
    """What `Rows` needs of an `aligned` history's other symbols at these bars, and any notes."""
    feeds: dict[FeedKey, Bars] = {}
    notes = []
    for other in history.others:
        assert other.days is not None
        _require_no_hole(other, used)
        feeds[other.symbol, D1.name] = feed_days(spec, other.bars, other.days)
        if not spec.is_daily:
            feeds[other.symbol, spec.decision] = other.bars
        notes += [f"{other.symbol}: {note}" for note in other.notes]
        notes += check_timing(history.symbol, used, other)
    last_day = feed_dates(spec, used[-1:], history.clock)[0]
    return known_at(feeds, used.time[-1], last_day), notes


def known_at(feeds: FeedBars, time: np.datetime64, day: np.datetime64) -> FeedBars:
    """Only the bars that had closed at this open, in this day."""
    return {
        key: bars[bars.time < (day if key[1] == D1.name else time)] for key, bars in feeds.items()
    }


def _require_distinct(histories: Sequence[History]) -> None:
    seen = set()
    for other in histories:
        if (market := identify(other.symbol).market) in seen:
            raise UserError(
                f"--with gives {other.symbol}, which the run has already. Give each symbol once, "
                "with its name in its file's: EURUSD_H1.csv"
            )
        seen.add(market)


def _like(traded: History, other: History) -> History:
    """An EA reads every symbol from one server, so long bars must close at the same moments."""
    own = other.bars.timeframe
    is_long = own.seconds > H1.seconds
    clock = STANDARD if is_long and traded.bars.timeframe.hours <= 1 else traded.clock
    opens = clock.to_server(other.bars.time)
    keeps_days = (other.clock.to_server(other.bars.time) == opens).all()
    try:
        like = replace(other, clock=clock, days=other.days if keeps_days else None)
        like = like.at(traded.timeframe)
    except WrongTimeframe as error:
        raise WrongTimeframe(f"--with {other.symbol}: {error}") from None
    if is_long and (bar_opens(opens, own) != opens).any():
        raise UserError(
            f"The {own.name} bars of {other.symbol} are on the clock {other.clock.name}, so they "
            f"close at other hours than the run's, on {clock.name}. Give --with its H1 bars."
        )
    return like


def _within(history: History, other: History) -> History:
    assert history.days is not None
    assert other.days is not None
    coarser = max(history.bars.timeframe, other.bars.timeframe, key=lambda one: one.seconds)
    opens = bar_opens(history.bars.time, coarser)
    first, last = bar_opens(other.bars.time[[0, -1]], coarser)
    bars = history.bars[(opens >= first) & (opens <= last)]
    if len(np.unique(bar_opens(bars.time, D1))) < FEWEST_SHARED_DAYS or not len(other.days):
        raise UserError(
            f"The {other.symbol} bars {_span(other.bars)}, and the {history.symbol} bars "
            f"{_span(history.bars)}. Give --with a history of the same dates."
        )
    notes = history.notes
    if left_out := len(history.bars) - len(bars):
        notes += (
            f"The {other.symbol} bars {_span(other.bars)}, so {left_out:,} {history.symbol} bars "
            "outside those were left out.",
        )
    days = history.days[history.days.time >= other.days.time[0]]
    return replace(history, bars=bars, days=days, notes=notes)


def _require_no_hole(other: History, used: Bars) -> None:
    shown = laid_on(used, other.bars)[1]
    silent = (used.time - shown > np.timedelta64(LONGEST_SILENCE_DAYS, "D")) & (
        shown >= other.bars.time[0]
    )
    if silent.any():
        since = shown[silent.argmax()]
        until = other.bars.time[other.bars.time > since][0]
        raise UserError(
            f"{other.symbol} has no bars between {_day(since)} and {_day(until)}, and an EA stops "
            f"deciding after {LONGEST_SILENCE_DAYS} days of that. Give --with a whole history, or "
            "keep to one side of the hole with --from or --to."
        )


def _trades_weekends(other: History) -> bool:
    return other.has_weekends or bool(other.known_contract and other.known_contract.trades_weekends)


def _listed(symbols: Sequence[str]) -> str:
    return ", ".join(symbols) or "no other symbol"


def _span(bars: Bars) -> str:
    return f"run from {_day(bars.time[0])} to {_day(bars.time[-1])}"


def _day(time: np.datetime64) -> str:
    return str(time.astype("datetime64[D]"))
