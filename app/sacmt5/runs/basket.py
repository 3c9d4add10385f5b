"""Reading the bars that a command is given: one symbol's, or a basket's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sacmt5.errors import UserError
from sacmt5.history.basket import symbol_paths
from sacmt5.history.load import History, load_history, symbol_of
from sacmt5.history.markets import identify
from sacmt5.history.timeframes import H4, TIMEFRAMES
from sacmt5.inputs.spec import symbol_named
from sacmt5.market.portfolio import MOST_SYMBOLS
from sacmt5.runs.others import Source, with_sources
from sacmt5.steps.settings import Settings

Sources = Source | Sequence[Source]


class Basket(NamedTuple):
    """A lone symbol is a basket of one."""

    histories: tuple[History, ...]
    """All `at` one timeframe, and each with the symbols that are only inputs."""
    paths: tuple[Path, ...] = ()
    """As they were given, for the report's commands."""
    notes: tuple[str, ...] = ()


def read_basket(
    bars: Sources, settings: Settings, daily: Path | None = None, others: Sequence[Source] = ()
) -> Basket:
    given = [bars] if isinstance(bars, Source) else list(bars)
    sources, notes = list[Path | History](), list[str]()
    for source in given:
        if isinstance(source, History):
            sources.append(source)
        else:
            own, more_notes = symbol_paths(Path(source))
            sources += own
            notes += more_notes
    require_fit(len(sources), settings, daily)
    histories = [_read(source, settings, daily) for source in sources]
    defaults = [one.at(None).timeframe for one in histories]
    timeframe = TIMEFRAMES.get(settings.timeframe or "") or max(
        filter(None, defaults), key=lambda one: one.seconds
    )
    first, *rest = histories = [one.at(timeframe) for one in histories]
    _require_one_account(histories)
    first = with_sources(first, others, settings)
    paths = [one.path if isinstance(one, History) else Path(one) for one in given]
    return Basket(
        (first, *(replace(one, others=first.others) for one in rest)),
        tuple(filter(None, paths)) if all(paths) else (),
        tuple(notes),
    )


def matched(basket: Basket, symbols: Sequence[str]) -> tuple[dict[int, History], list[str]]:
    """By their places among a run's symbols. Also a note on those that the run doesn't trade."""
    if len(symbols) == len(basket.histories) == 1:
        return {0: basket.histories[0]}, []
    names = [symbol_named(one.symbol, symbols) for one in basket.histories]
    found = {
        symbols.index(name): one for name, one in zip(names, basket.histories, strict=True) if name
    }
    extra = ", ".join(
        one.symbol for name, one in zip(names, basket.histories, strict=True) if not name
    )
    if not found:
        raise UserError(
            f"The run trades {', '.join(symbols)}, and these bars are {extra}. Give its symbols, "
            "each named in its file's name."
        )
    return dict(sorted(found.items())), [
        f"The run doesn't trade {extra}, so that was left out."
    ] if extra else []


def _read(source: Path | History, settings: Settings, daily: Path | None) -> History:
    if isinstance(source, History):
        return source
    return load_history(
        source,
        symbol=settings.symbol,
        clock=settings.of_symbol(settings.symbol or symbol_of(source) or source.stem).clock,
        daily=daily,
        day_first=settings.day_first,
        timeframe=settings.timeframe,
    )


def require_fit(count: int, settings: Settings, daily: Path | None = None) -> None:
    if not 0 < count <= MOST_SYMBOLS:
        raise UserError(
            f"A run trades 1 to {MOST_SYMBOLS} symbols, and this has {count}. Give that many."
        )
    if count > 1 and (settings.symbol or daily):
        raise UserError(
            "--symbol, --daily and a config's symbol are of one market, and this is a basket. "
            "Leave them out, and put each symbol in its file's name: EURUSD_H1.csv"
        )


def _require_one_account(histories: Sequence[History]) -> None:
    """One EA trades them all, on one server."""
    seen: dict[str, History] = {}
    for one in histories:
        if (earlier := seen.setdefault(identify(one.symbol).market, one)) is not one:
            raise UserError(
                f"{earlier.path or earlier.symbol} and {one.path or one.symbol} are the same "
                "market. Give each once. Put the parts of one history in a folder, and give that."
            )
        first = histories[0]
        if (
            one.timeframe == H4
            and (one.clock.to_server(one.bars.time) != first.clock.to_server(one.bars.time)).any()
        ):
            raise UserError(
                f"{one.symbol} is on the clock {one.clock.name} and {first.symbol} on "
                f"{first.clock.name}, so no one server has these H4 bars. Give one broker's bars, "
                "or use H1 or D1."
            )
