"""runs, compare and watch: the commands that read finished runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sacmt5.cli import options
from sacmt5.cli.output import console, errors, print_json, print_table

if TYPE_CHECKING:
    from sacmt5.steps.compare import Difference, Side
    from sacmt5.steps.runs import Listed

commands = typer.Typer()

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
FIGURES = ("Sharpe", "Net return", "Max drawdown", "Trades")


@commands.command()
def runs(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Searched at any depth.")] = Path(
        "models"
    ),
    as_json: AsJson = False,
) -> None:
    """List runs, with their verdicts and figures."""
    from sacmt5.steps.runs import list_runs

    listing = list_runs(folder)
    for problem in listing.problems:
        errors.print(f"Left out: {problem}")
    if as_json:
        print_json([run.model_dump(mode="json") for run in listing.runs])
    elif not listing.runs:
        console.print(f"There are no runs in {folder}. Make one with sacmt5 train or sacmt5 demo.")
    else:
        rows = [
            (
                f"{run.folder}{'' if run.has_models else ' (evaluation)'}",
                f"{run.symbol} {run.timeframe}",
                run.verdict,
                f"{run.tested_from:%Y-%m-%d} to {run.tested_to:%Y-%m-%d}",
                *_figures(run),
            )
            for run in listing.runs
        ]
        print_table(("Run", "Market", "Verdict", "Tested"), FIGURES, rows)


@commands.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="RUN...", help="Folders that train or evaluate wrote.")
    ],
    as_json: AsJson = False,
) -> None:
    """Set runs side by side on the dates that they share, and tell a difference from luck."""
    from sacmt5.steps import compare as step

    found = step.compare(folders)
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    console.print(f"On the shared dates, {found.first} to {found.last}, after costs:")
    rows = [
        (str(run.folder), f"{run.symbol} {run.timeframe}", run.verdict, *_figures(run))
        for run in found.runs
    ]
    print_table(("Run", "Market", "Its verdict"), FIGURES, rows)
    console.print()
    for difference in found.differences:
        console.print(f"- {_in_words(difference)}")
    for note in found.notes:
        console.print(f"Note: {note}")


@commands.command()
def watch(
    run: options.RunArgument,
    journal: Annotated[Path, typer.Argument(help="The EA's CSV file, from Common/Files/sacmt5.")],
    out: Annotated[
        Path | None, typer.Option(help="The page, which is replaced. [default: in RUN/watch]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Say whether a live or shadow account is doing what the test promised.

    It exits with 3 on an alarm, 4 on high costs, 5 if the EA has stopped, and else with 0.
    """
    from sacmt5.steps import watch as step

    found = step.watch(run, journal, out)
    if as_json:
        print_json(found.model_dump(mode="json"))
        raise typer.Exit(found.exit_code)
    colours = {"alarm": "red", "confirmed": "green", "on-track": "green"}
    style = f"bold {colours.get(found.status, 'yellow')}"
    console.print(f"Status: {found.status}. {found.headline}", style=style)
    for reason in found.reasons:
        console.print(f"- {reason}")
    if found.costs:
        rows = [
            (
                f"{cost.label}, {cost.unit}",
                "-" if cost.paid is None else f"{cost.paid:z,.2f}",
                f"{cost.assumed:z,.2f}",
            )
            for cost in found.costs
        ]
        console.print()
        print_table(("Cost",), ("Paid", "Assumed"), rows)
    for note in found.notes:
        console.print(f"Note: {note}")
    console.print(f"\nPage: {found.page}")
    raise typer.Exit(found.exit_code)


def _in_words(one: "Difference") -> str:
    lead = f"{one.ahead} leads {one.behind} by {one.sharpe:.2f} in the Sharpe ratio"
    if one.low is None:
        return f"{lead}."
    if one.low == one.high == 0:
        return f"{one.ahead} and {one.behind} are level."
    meaning = "more than luck" if one.more_than_luck else "not shown to be more than luck"
    return f"{lead} (95% interval {one.low:z.2f} to {one.high:z.2f}). That is {meaning}."


def _figures(run: "Listed | Side") -> list[str]:
    return f"{run.sharpe:z.2f} {run.net_return:+.2%} {run.max_drawdown:.2%} {run.trades:,}".split()
