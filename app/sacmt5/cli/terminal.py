"""The commands that use MetaTrader 5. Each imports its work late, so that --help is instant."""

import getpass
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from sacmt5.cli import options
from sacmt5.cli import terminal_output as show
from sacmt5.cli.output import console, print_json, progress_display
from sacmt5.progress import Progress

if TYPE_CHECKING:
    from sacmt5.terminal.link import Login

commands = typer.Typer()

SymbolArgument = Annotated[str, Argument(help="Such as EURUSD. The broker's suffix is found.")]
SymbolsArgument = Annotated[
    list[str], Argument(metavar="SYMBOL...", help="Such as EURUSD. The broker's suffix is found.")
]
Terminal = Annotated[
    Path | None,
    Option(metavar="DIR", help="The folder with terminal64.exe. Needed if there are several."),
]
History = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="The folder for the bars. Several symbols go to DIR/SYMBOL. [default: history/SYMBOL]",
    ),
]
Account = Annotated[
    int | None,
    Option(help="Another account than the saved one. Set SACMT5_PASSWORD, or type the password."),
]
Server = Annotated[str | None, Option(help="The broker's server, for --login.")]
Replace = Annotated[
    bool,
    Option("--replace", help="Overwrite the terminal's files where they differ, with backups."),
]
TickModel = Annotated[
    Literal["real-ticks", "every-tick", "ohlc", "open-prices"], Option(help="The tester's ticks.")
]
TimeLimit = Annotated[float, Option(metavar="MINUTES", min=0, help="Stop the tester after this.")]


@commands.command()
@options.with_settings(options.TRADING | options.LEARNING | options.POLICY)
def run(
    symbols: SymbolsArgument,
    out: options.Out = None,
    history: History = None,
    others: Annotated[
        list[str] | None,
        Option("--with", metavar="SYMBOL", help="Another to pull, or its bars, as an input only."),
    ] = None,
    terminal: Terminal = None,
    test_terminal: Annotated[
        Path | None,
        Option(metavar="DIR", help="A second terminal to test in, if yours stays open."),
    ] = None,
    login: Account = None,
    server: Server = None,
    preset: options.Preset = None,
    config: options.Config = None,
    model: TickModel = "real-ticks",
    time_limit: TimeLimit = 60,
    replace: Replace = False,
    *,
    overrides: options.Tree,
) -> None:
    """Pull, train, compile and forward-test. Several symbols are one basket."""
    from sacmt5.steps.forward_test import Options
    from sacmt5.steps.pipeline import run_pipeline

    lone = symbols[0] if len(symbols) == 1 else None
    settings = options.settings(preset, config, overrides | {"symbol": lone})
    displays: list[Progress] = []
    steps = run_pipeline(
        symbols,
        out,
        settings,
        history=history,
        others=others or (),
        terminal=terminal,
        test_terminal=test_terminal,
        login=_login(login, server),
        options=Options(tick_model=model, time_limit_minutes=time_limit, replace=replace),
        progress=lambda stage, done=0, total=None: displays[-1](stage, done, total),
    )
    while True:  # Each step has a display of its own, so that its result can be printed at once.
        with progress_display() as display:
            displays.append(display)
            step = next(steps, None)
        if step is None:
            break
        show.step(step)
        console.print()


@commands.command()
def pull(
    symbols: SymbolsArgument,
    out: History = None,
    timeframe: Annotated[
        str | None,
        Option(
            metavar="M5|M15|M30|H1|H4|D1",
            help="The one to train on. M5, M15 and M30 are saved beside H1 and D1.",
        ),
    ] = None,
    first: options.From = None,
    last: options.To = None,
    clock: options.ClockName = None,
    terminal: Terminal = None,
    login: Account = None,
    server: Server = None,
) -> None:
    """Save symbols' bars and terms, from the terminal. Ten years by default."""
    from sacmt5.steps import pull as step

    account = _login(login, server)
    with progress_display() as progress:
        pulls = step.pull_each(
            step.folders_of(symbols, out),
            timeframe=timeframe,
            from_date=first.date() if first else None,
            to_date=last.date() if last else None,
            terminal=terminal,
            login=account,
            clock=clock,
            progress=progress,
        )
    for pulled in pulls.pulled.values():
        show.pulled(pulled)
        console.print()
    pulls.require_all()
    folders = " ".join(f'"{pulled.folder}"' for pulled in pulls.pulled.values())
    option = f" --timeframe {timeframe.strip().upper()}" if timeframe else ""
    console.print(f"Next: sacmt5 train {folders}{option}")


@commands.command("compile")
def compile_(run: options.RunArgument, terminal: Terminal = None, replace: Replace = False) -> None:
    """Install a run in the terminal, and build its EAs in MetaEditor."""
    from sacmt5.steps.compile import compile_run

    with progress_display() as progress:
        build = compile_run(run, terminal, replace=replace, progress=progress)
    show.build(build)


@commands.command()
def forward_test(
    run: options.RunArgument,
    terminal: Terminal = None,
    expert: Annotated[Literal["target", "wizard"], Option(help="Which EA to test.")] = "target",
    first: options.From = None,
    last: options.To = None,
    symbol: Annotated[str | None, Option(help="The chart's, as the broker spells it.")] = None,
    broker_symbol: Annotated[
        str,
        Option(metavar="NAMES", help="Names that the EA can't find: GER40=DAX.c,XAUUSD=Bullion"),
    ] = "",
    with_symbols: Annotated[
        str, Option(metavar="NAMES", help="The same for symbols that are only inputs.")
    ] = "",
    units_per_lot: Annotated[
        float | None, Option(metavar="N", help="The broker's lot, if a fixed size counts another.")
    ] = None,
    model: TickModel = "real-ticks",
    deposit: Annotated[int | None, Option(min=1, help="[default: the run's]")] = None,
    leverage: Annotated[int, Option(min=1, help="100 is 1:100.")] = 100,
    time_limit: TimeLimit = 60,
    replace: Replace = False,
) -> None:
    """Run the Strategy Tester on the run's unseen dates, and reconcile it with Python."""
    from sacmt5.steps import forward_test as step

    chosen = step.Options(
        expert=expert,
        from_date=first.date() if first else None,
        to_date=last.date() if last else None,
        symbol=symbol,
        broker_symbol=broker_symbol,
        with_symbols=with_symbols,
        units_per_lot=units_per_lot,
        tick_model=model,
        deposit=deposit,
        leverage=leverage,
        time_limit_minutes=time_limit,
        replace=replace,
    )
    with progress_display() as progress:
        tested = step.forward_test(run, terminal, chosen, progress=progress)
    show.forward_test(tested)


@commands.command()
def read_report(
    report: Annotated[Path, Argument(help="A Strategy Tester report, saved as HTML.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every deal.")] = False,
) -> None:
    """Show a Strategy Tester report's figures, whatever its language."""
    from sacmt5.terminal import report as reader

    found = reader.read_report(report)
    if as_json:
        print_json(found.model_dump(mode="json"))
    else:
        show.report(found)


@commands.command()
def doctor(
    symbol: SymbolArgument = "EURUSD",
    terminal: Terminal = None,
    login: Account = None,
    server: Server = None,
) -> None:
    """Check what is installed and what is missing, with a fix for each fault."""
    from sacmt5.steps import doctor as step

    account = _login(login, server)
    with progress_display() as progress:
        checks = step.doctor(symbol, terminal, login=account, progress=progress)
    show.checks(checks)
    raise typer.Exit(0 if all(check.passed for check in checks) else 1)


def _login(account: int | None, server: str | None) -> "Login":
    """A password is never an option, which would leave it in the shell's history."""
    from sacmt5.terminal.link import Login

    password = os.environ.get("SACMT5_PASSWORD")
    if account and password is None and sys.stdin.isatty():
        password = getpass.getpass(f"Password of account {account} (Enter for the saved one): ")
    return Login(account, server, password)
