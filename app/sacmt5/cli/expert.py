"""The command that checks a running EA."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sacmt5.cli.output import console

if TYPE_CHECKING:
    from sacmt5.steps.reconcile import Reconciliation

commands = typer.Typer()


@commands.command()
def reconcile(
    run: Annotated[Path, typer.Argument(help="The run that the EA came from.")],
    journal: Annotated[Path, typer.Argument(help="The EA's CSV file, from Common/Files/sacmt5.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Compare an EA's decisions, from the tester or an account, with Python's."""
    from sacmt5.steps import reconcile as step

    found = step.reconcile(run, journal)
    if as_json:  # Escaped to ASCII, so that it survives any code page.
        console.print(json.dumps(found.model_dump(mode="json"), indent=2))
    else:
        print_reconciliation(found)


def print_reconciliation(found: "Reconciliation") -> None:
    from rich.table import Table

    from sacmt5.steps.reconcile.causes import ADVICE

    # Rounded down, so that 100% means every bar.
    percent = 1000 * found.agreeing_bars // found.bars / 10
    console.print(
        f"{found.agreeing_bars:,} of {found.bars:,} bars agree ({percent:g}%), from "
        f"{found.first:%Y-%m-%d %H:%M} to {found.last:%Y-%m-%d %H:%M} server time. "
        f"{found.tested_bars:,} were also compared with the run's own test.",
        style="bold yellow" if found.causes else "bold green",
    )
    if first := found.first_disagreement:
        console.print(
            f"The first that doesn't is {first.time:%Y-%m-%d %H:%M}. {first.detail} "
            f"Likely cause: {first.cause}."
        )
    for cause, bars in found.causes.items():
        console.print(f"- {cause.capitalize()}, on {bars:,} of them. {ADVICE[cause]}")
    for symbol, (agreeing, bars) in found.symbols.items():
        if agreeing < bars and len(found.symbols) > 1:
            console.print(f"- On {symbol}, {agreeing:,} of {bars:,} bars agree.")
    for note in found.notes:
        console.print(f"- {note}")

    table = Table(f"Costs in {found.currency}", box=None)
    for heading in ("Paid", "Assumed"):
        table.add_column(heading, justify="right")
    sides = (found.costs_paid, found.costs_assumed)
    for charge in found.costs_paid:
        table.add_row(charge.capitalize(), *(f"{side[charge]:z,.2f}" for side in sides))
    table.add_row("Total", *(f"{sum(side.values()):z,.2f}" for side in sides))
    console.print(table)
