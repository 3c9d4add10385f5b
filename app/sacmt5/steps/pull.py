"""Pulling a symbol's history and terms from the terminal into a folder."""

import calendar
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass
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


def default_folder(symbol: str, parent: Path = Path("history")) -> Path:
    return parent / re.sub(r"\W", "_", symbol)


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
    wanted = H1 if timeframe is None else timeframe_named(timeframe)
    out = Path(out or default_folder(symbol))
    given_clock = parse_clock(clock) if clock else None
    if from_date and to_date and from_date > to_date:
        raise UserError(f"--from {from_date} is after --to {to_date}. Swap them.")
    import_package()
    chosen = _terminal(terminal)
    with ExitStack() as held:
        held.enter_context(sole_use(out, progress))
        old = store.load(out)
        if chosen:
            held.enter_context(sole_use(chosen.install, progress))
        progress("Connecting to the terminal")
        link = held.enter_context(connect(chosen, login))
        new, notes = _download(link, symbol, wanted, old, from_date, to_date, given_clock, progress)
        store.save(out, new)
    assert new.contract
    hourly = new.bars["H1"]["time"]
    return Pulled(
        folder=out,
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
    link: Link,
    asked: str,
    wanted: Timeframe,
    old: store.Stored,
    from_date: date | None,
    to_date: date | None,
    clock: Clock | None,
    progress: Progress,
) -> tuple[store.Stored, list[str]]:
    link.online_terminal()  # Offline, it would seem to lack the symbol.
    symbol, account = link.select_symbol(asked), link.ask_optional("account_info")
    server = account.server if account else None
    if old.source and old.source.server and not server:
        raise UserError(
            f"The account could not be read{link.why('account_info')}, so this may not be "
            f"{old.source.server}, whose history the folder holds. Log in, and pull again."
        )
    _require_same_source(old.source, symbol, server)
    notes = [f"At this broker, {asked} is called {symbol}."] if symbol != asked else []
    from_date = from_date or (old.source.from_date if old.source else None)

    progress(f"Pulling H1 bars of {symbol}")
    now = server_now(link, symbol)
    while True:
        opens = _span(from_date, to_date, now)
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
        if finer == wanted or finer.name in old.bars:
            progress(f"Pulling {finer.name} bars of {symbol}")
            bars[finer.name] = download.finer(finer, hourly)
    notes += download.notes

    times = hourly["time"].to_numpy().astype("datetime64[s]")
    clock_was_given = bool(clock or (old.source and old.source.clock_was_given))
    clock = clock or old.clock
    if not (clock and clock_was_given):
        try:
            clock = detect_clock(hourly.assign(time=times), symbol).clock
        except UserError as error:
            notes += [] if clock else [str(error)]

    progress("Reading the contract, past deals and ticks")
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
