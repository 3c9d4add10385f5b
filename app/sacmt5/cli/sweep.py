"""sweep."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from sacmt5.cli import options
from sacmt5.cli.output import console, progress_display

if TYPE_CHECKING:
    from sacmt5.sweep.results import Sweep

commands = Typer()


@commands.command()
@options.with_settings(options.FILE | options.TRADING | options.LEARNING)
def sweep(
    bars: Annotated[
        list[Path],
        Argument(metavar="BARS...", help="Each is swept alone. A folder of symbols is a basket."),
    ],
    out: Annotated[Path, Option(help="A new folder, or that of a stopped sweep to go on with.")],
    trials: Annotated[int, Option(metavar="N", help="How many settings to try on each.")],
    basket: Annotated[bool, Option("--basket", help="Sweep one policy on all the BARS.")] = False,
    space: Annotated[
        Path | None, Option(metavar="TOML", help="The settings to search, in place of the usual.")
    ] = None,
    scheduler: options.Scheduler = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes on this machine. [default: one a core]")
    ] = None,
    batch: Annotated[
        int, Option(metavar="N", help="Trials that are proposed, and can run, at once on a symbol.")
    ] = 10,
    others: options.With = None,
    preset: options.Preset = None,
    config: options.Config = None,
    *,
    overrides: options.Tree,
) -> None:
    """Search settings on symbols or baskets, and test the winner of each once."""
    from sacmt5.sweep import run as step

    settings = options.settings(preset, config, overrides, *bars)
    with progress_display() as progress:
        result = step.sweep(
            bars,
            out,
            settings,
            trials=trials,
            basket=basket,
            others=others or (),
            space=space,
            batch=batch,
            scheduler=scheduler,
            workers=workers,
            progress=progress,
        )
    print_sweep(result)


def print_sweep(result: "Sweep") -> None:
    from sacmt5.evidence.verdict import HEADLINES
    from sacmt5.steps.run_folder import REPORT
    from sacmt5.sweep.folder import TABLE

    for finding in result.findings:
        if finding.winner and finding.run:
            summary = finding.run.summary
            console.print(
                f"{finding.symbol}: {summary.verdict}. {HEADLINES[summary.verdict]}\n"
                f"  Winner:       trial {finding.winner.number} of {len(finding.trials):,}, with a "
                f"validation Sharpe ratio of {max(finding.sharpes):z.2f}\n"
                f"  Test:         Sharpe ratio {summary.test.sharpe:z.2f}, net return "
                f"{summary.test.net_return:+.2%}, tries counted {summary.significance.tries:,}"
            )
            if luck := finding.overfitting:
                console.print(
                    f"  Overfitting:  probability {luck.probability:.0%}, and a "
                    f"{luck.loss_probability:.0%} chance of no profit"
                )
            for warning in summary.warnings:
                console.print(f"  Warning:      {warning}")
            console.print(f"  Run:          {finding.run.folder}")
        else:
            console.print(f"{finding.symbol}: every trial failed, so nothing was tested.")
        if failed := finding.failed:
            console.print(f"  Failed:       {len(failed):,}. The first said: {failed[0].error}")
        console.print()
    console.print(f"Trials:  {result.folder / TABLE}\nReport:  {result.folder / REPORT}")
