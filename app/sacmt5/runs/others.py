"""Reading the bars that `--with` names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.history.cleaning import Notes
from sacmt5.history.clock import UnknownClock, parse_clock
from sacmt5.history.load import History, open_source
from sacmt5.history.raw import RawHistory
from sacmt5.history.timeframes import H1, H4
from sacmt5.inputs.leaks import fits_better
from sacmt5.inputs.spec import MOST_OTHER_SYMBOLS, symbol_named
from sacmt5.steps.settings import Settings

Source = Path | str | History


def with_sources(history: History, sources: Sequence[Source], settings: Settings) -> History:
    """With these as its other symbols, beside any that it has."""
    sources = [sources] if isinstance(sources, Source) else sources
    if len(sources) > MOST_OTHER_SYMBOLS:
        raise UserError(
            f"A run takes {MOST_OTHER_SYMBOLS} other symbols at most. Leave out some --with."
        )
    others = list(history.others)
    for source in sources:
        try:
            others.append(
                source if isinstance(source, History) else _read(Path(source), history, settings)
            )
        except UserError as error:
            raise UserError(f"--with {source}: {error}") from error
    return replace(history, others=tuple(others))


def require_named_in_config(history: History, settings: Settings) -> None:
    given = [other.symbol for other in history.others]
    if missing := [name for name in settings.with_symbols if not symbol_named(name, given)]:
        raise UserError(
            f"The settings also read {', '.join(missing)}. Give the bars with --with, or take "
            "with_symbols out of a copy of the config."
        )


def _read(path: Path, traded: History, settings: Settings) -> History:
    raw = open_source(path, day_first=settings.day_first, timeframe=settings.timeframe)
    raw = replace(raw, timeframe=traded.timeframe or raw.timeframe)
    if named := symbol_named(raw.symbol or path.stem, list(settings.with_clocks)):
        other = replace(raw, clock=parse_clock(settings.with_clocks[named])).clean(Notes())
    else:
        other = _on_likeliest_clock(raw, traded, is_given=settings.clock is not None)
    if (
        raw.timeframe == H4
        and raw.table.step_seconds <= H1.seconds
        and other.clock.eras != traded.clock.eras
    ):
        # Its hours, to be cut where the traded symbol's bars are.
        return replace(raw, clock=other.clock, timeframe=H1).clean(Notes())
    return other


def _on_likeliest_clock(raw: RawHistory, traded: History, *, is_given: bool) -> History:
    """Its own bars' clock, or `--clock`, unless the two symbols' moves show otherwise."""
    try:
        own = raw.clean(Notes())
    except UnknownClock as error:
        if is_given:
            return replace(raw, clock=traded.clock).clean(Notes())
        raise UserError(f"{error} For this file alone, use with_clocks in --config.") from error
    if own.clock.eras == traded.clock.eras:
        return own
    alike = replace(raw, clock=traded.clock).clean(Notes())
    obeys = is_given and (traded.clock.contradicted or not alike.clock.contradicted)
    first, second = (alike, own) if obeys else (own, alike)
    return second if fits_better(traded.bars, second.bars, first.bars) else first
