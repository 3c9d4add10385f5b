"""Pulling symbols' histories and terms from the terminal, each into a folder."""

import calendar
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.history.clock import Clock, parse_clock
from sacmt5.history.clock.detection import detect_clock
from sacmt5.history.contract import Contract
from sacmt5.history.origin import Origin
from sacmt5.history.timeframes import DAY_SECONDS, H1, HOUR_SECONDS, Timeframe, timeframe_named
from sacmt5.progress import Progress, silent
from sacmt5.terminal import broker, store
from sacmt5.terminal.download import EPOCH, Download, moment
from sacmt5.terminal.link import Link, Login, connect, import_package
from sacmt5.terminal.locate import NoTerminalError, Terminal, choose_terminal, terminal_at
from sacmt5.terminal.locks import sole_use
from sacmt5.terminal.rates import server_now

DEFAULT_SPAN = timedelta(days=3653)  # Ten years.


@dataclass(frozen=True, kw_only=True)
class Pulled:
    folder: Path
    contract: Contract
    clock: Clock | None
    first: datetime
    last: datetime
    """The opens of the first and last H1 bars, on the server's clock."""
    bars: dict[str, int]
    """How many the folder holds, by timeframe."""
    new_bars: dict[str, int]
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Pulls:
    pulled: dict[str, Pulled]
    failed: dict[str, UserError]
    """Both by the symbol as it was asked for."""

    def require_all(self) -> None:
        if len(self.failed) == 1 and not self.pulled:
            raise next(iter(self.failed.values()))
        if self.failed:
            saved = f"\n{', '.join(self.pulled)} came, and nothing of that is lost."
            causes = "\n".join(f"{symbol}: {error}" for symbol, error in self.failed.items())
            raise UserError(f"Not every symbol was pulled.\n{causes}{saved * bool(self.pulled)}")


@dataclass(frozen=True, kw_only=True)
class _Wanted:
    timeframe: Timeframe
    from_date: date | None
    to_date: date | None
    clock: Clock | None
    """As the user gave it."""
    server_clock: Clock | None = None
    """As another symbol's bars showed it."""


def default_folder(symbol: str, parent: Path = Path("history")) -> Path:
    return parent / re.sub(r"\W", "_", symbol)


def folders_of(symbols: Sequence[str], out: Path | None = None) -> dict[str, Path]:
    """A lone symbol goes in `out` itself, unless that is a basket's folder."""
    if out is None:
        return {symbol: default_folder(symbol) for symbol in symbols}
    out = Path(out)
    holds_one, holds_several = (any(out.glob(at + store.SOURCE)) for at in ("", "*/"))
    if holds_one and len(symbols) > 1:
        raise UserError(
            f"{out} holds one symbol's history. Several go in a folder each, so give the folder "
            "above it, or a new one."
        )
    is_parent = len(symbols) > 1 or (holds_several and not holds_one)
    return {symbol: default_folder(symbol, out) if is_parent else out for symbol in symbols}


def pull(
    symbol: str,
    out: Path | None = None,
    *,
    timeframe: str | None = None,
    from_date: date | None = None,
    to_date: date | None = None,
    terminal: Path | None = None,
    login: Login | None = None,
    clock: str | None = None,
    progress: Progress = silent,
) -> Pulled:
    """Add what is new to the folder. The dates are the server's, and both are included.

    `timeframe` is the one to train on. Those that the folder holds already are extended too.
    """
    pulls = pull_each(
        folders_of([symbol], out),
        timeframe=timeframe,
        from_date=from_date,
        to_date=to_date,
        terminal=terminal,
        login=login,
        clock=clock,
        progress=progress,
    )
    pulls.require_all()
    return pulls.pulled[symbol]


def pull_each(
    folders: Mapping[str, Path],
    *,
    timeframe: str | None = None,
    from_date: date | None = None,
    to_date: date | None = None,
    terminal: Path | None = None,
    login: Login | None = None,
    clock: str | None = None,
    progress: Progress = silent,
) -> Pulls:
    """`pull` each symbol into its folder, in one connection. One that fails stops no other."""
    wanted = _Wanted(
        timeframe=H1 if timeframe is None else timeframe_named(timeframe),
        from_date=from_date,
        to_date=to_date,
        clock=parse_clock(clock) if clock else None,
    )
    if from_date and to_date and from_date > to_date:
        raise UserError(f"--from {from_date} is after --to {to_date}. Swap them.")
    import_package()
    chosen, pulled, failed = _terminal(terminal), dict[str, Pulled](), dict[str, UserError]()
    for folder in folders.values():
        store.own_files(folder)
    with sole_use(chosen.install, progress) if chosen else nullcontext():
        progress("Connecting to the terminal")
        with connect(chosen, login) as link:
            link.online_terminal()  # Offline, it would seem to lack the symbols.
            for symbol, folder in folders.items():
                try:
                    pulled[symbol] = _pull(link, symbol, folder, wanted, progress)
                except UserError as error:
                    failed[symbol] = error
            # A market that never closes shows no clock, but the server has only one.
            if shown := next((one.clock for one in pulled.values() if one.clock), None):
                for symbol, first in pulled.items():
                    if not first.clock:
                        with suppress(UserError):
                            known = replace(wanted, server_clock=shown)
                            again = _pull(link, symbol, first.folder, known, progress)
                            pulled[symbol] = replace(again, new_bars=first.new_bars)
    return Pulls(pulled=pulled, failed=failed)


def _pull(link: Link, symbol: str, folder: Path, wanted: _Wanted, progress: Progress) -> Pulled:
    link.failures.clear()  # They were another symbol's.
    with sole_use(folder, progress):
        old = store.load(folder)
        new, notes = _download(link, symbol, wanted, old, progress)
        store.save(folder, new)
    assert new.contract
    hourly = new.bars["H1"]["time"]
    return Pulled(
        folder=folder,
        contract=new.contract,
        clock=new.clock,
        first=moment(hourly.iloc[0]),
        last=moment(hourly.iloc[-1]),
        bars={name: len(bars) for name, bars in new.bars.items()},
        new_bars={name: len(bars) - len(old.bars.get(name, ())) for name, bars in new.bars.items()},
        notes=tuple(notes),
    )


def _terminal(folder: Path | None) -> Terminal | None:
    """None where no terminal is found, which leaves the search to the MetaTrader5 package."""
    if folder is not None:
        return terminal_at(folder)
    with suppress(NoTerminalError):
        return choose_terminal()
    return None


def _download(
    link: Link, asked: str, wanted: _Wanted, old: store.Stored, progress: Progress
) -> tuple[store.Stored, list[str]]:
    symbol, account = link.select_symbol(asked), link.ask_optional("account_info")
    server = account.server if account else None
    if old.source and old.source.server and not server:
        raise UserError(
            f"The account could not be read{link.why('account_info')}, so this may not be "
            f"{old.source.server}, whose history the folder holds. Log in, and pull again."
        )
    _require_same_source(old.source, symbol, server)
    notes = [f"At this broker, {asked} is called {symbol}."] if symbol != asked else []
    from_date = wanted.from_date or (old.source.from_date if old.source else None)

    progress(f"Pulling H1 bars of {symbol}")
    now = server_now(link, symbol)
    while True:
        opens = _span(from_date, wanted.to_date, now)
        download = Download(link=link, symbol=symbol, held=old.bars, opens=opens, now=now)
        hourly = download.hourly()
        # A terminal that was still catching up has moved on since.
        if (later := server_now(link, symbol)) - now < HOUR_SECONDS:
            break
        now = later
    download.check_hourly(hourly)

    progress(f"Pulling D1 bars of {symbol}")
    bars = {"H1": hourly, "D1": download.daily(hourly)}
    for finer in store.FINER:
        if finer == wanted.timeframe or finer.name in old.bars:
            progress(f"Pulling {finer.name} bars of {symbol}")
            bars[finer.name] = download.finer(finer, hourly)
    notes += download.notes

    times = hourly["time"].to_numpy().astype("datetime64[s]")
    clock_was_given = bool(wanted.clock or (old.source and old.source.clock_was_given))
    clock = wanted.clock or old.clock or wanted.server_clock
    if not (clock and clock_was_given):
        try:
            clock = detect_clock(hourly.assign(time=times), symbol).clock
        except UserError as error:
            notes += [] if clock else [str(error)]

    progress(f"Reading the contract, past deals and ticks of {symbol}")
    currency = account.currency if account else None
    contract, doubts = broker.read_contract(
        link, symbol, currency=currency, bar_times=times, clock=clock, now=now, old=old.contract
    )
    notes += doubts
    notes += [
        f"A request failed{link.why(function)}, and the pull did without it."
        for function in link.failures
        if not any(link.why(function) in note for note in notes)
    ]
    asked_from = moment(opens.start).date()
    source = Origin(
        symbol=symbol,
        server=server,
        from_date=min(asked_from, old.source.from_date) if old.source else asked_from,
        clock_was_given=clock_was_given,
    )
    new = store.Stored(source=source, contract=contract, clock=clock, bars=bars)
    return new, notes


def _require_same_source(old: Origin | None, symbol: str, server: str | None) -> None:
    if old and (old.symbol != symbol or (server and old.server and old.server != server)):
        raise UserError(
            f"That folder holds {old.symbol} from {old.server or 'another pull'}, and this is "
            f"{symbol} from {server or 'the terminal'}. Histories are never mixed: "
            "choose another folder."
        )


def _span(from_date: date | None, to_date: date | None, now: int) -> range:
    """The seconds in which the wanted bars open."""
    today = moment(now).date()
    last_day = max(min(to_date or today, today), EPOCH.date())
    first_day = max(from_date or last_day - DEFAULT_SPAN, EPOCH.date())
    start, last = (calendar.timegm(day.timetuple()) for day in (first_day, last_day))
    return range(start, min(last + DAY_SECONDS, now + 1))
