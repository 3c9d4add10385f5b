"""The commands that learn and judge. Each imports its work late, so that --help is instant."""

from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sacmt5.cli import options
from sacmt5.cli.costs_from import with_journal_costs
from sacmt5.cli.output import console, progress_display
from sacmt5.progress import Progress

if TYPE_CHECKING:
    from sacmt5.steps.run_folder import Run

commands = typer.Typer()


@commands.command()
def demo(
    out: options.Out = None,
    basket: Annotated[bool, typer.Option("--basket", help="Four symbols, and one policy.")] = False,
) -> None:
    """See the whole path on a simulated market. Needs no terminal or file."""
    from sacmt5.steps import train as step

    with progress_display() as progress:
        run = step.demo(out, basket=basket, progress=progress)
    print_run(run)
    console.print(
        "\nThis market is simulated, with an edge far above any real one. Next, try yours:\n"
        "  sacmt5 run EURUSD            with MetaTrader 5 on this machine\n"
        "  sacmt5 train EURUSD_H1.csv   with bars exported from View > Symbols > Bars"
    )


@commands.command()
@options.with_settings(options.FILE | options.TRADING | options.LEARNING | options.POLICY)
def train(
    bars: options.BasketArgument,
    out: options.Out = None,
    preset: options.Preset = None,
    config: options.Config = None,
    daily: options.Daily = None,
    others: options.With = None,
    costs_from: options.CostsFrom = None,
    scheduler: options.Scheduler = None,
    *,
    overrides: options.Tree,
) -> None:
    """Learn from bars, judge the policy, and export it with its EAs and a report."""
    from sacmt5.steps import train as step

    overrides = with_journal_costs(costs_from, config, overrides, bars)
    settings = options.settings(preset, config, overrides, *bars)
    with progress_display() as progress, _executor(scheduler, progress) as executor:
        run = step.train(
            bars,
            out,
            settings,
            daily=daily,
            others=others or (),
            progress=progress,
            executor=executor,
        )
    print_run(run)


@commands.command()
def retrain(
    run: options.RunArgument,
    bars: options.BasketArgument,
    out: options.Out = None,
    others: options.With = None,
    clock: options.ClockName = None,
    day_first: options.DayFirst = None,
) -> None:
    """Add a fold on newer bars. The earlier folds stay as they are, and it is no new try."""
    from sacmt5.steps import retrain as step

    with progress_display() as progress:
        newer = step.retrain(
            run, bars, out, others=others or (), clock=clock, day_first=day_first, progress=progress
        )
    print_run(newer)


@commands.command()
@options.with_settings(options.FILE | options.TRADING)
def evaluate(
    run: options.RunArgument,
    bars: options.BasketArgument,
    out: Annotated[Path, typer.Option(help="A new folder for the positions and the report.")],
    config: Annotated[
        Path | None, typer.Option(help="A TOML file of costs, rules or contract terms to change.")
    ] = None,
    daily: options.Daily = None,
    others: options.With = None,
    costs_from: options.CostsFrom = None,
    *,
    overrides: options.Tree,
) -> None:
    """Judge a run's exported policy on other bars, costs or sizes."""
    from sacmt5.cli.verdict import print_verdict
    from sacmt5.steps import evaluate as step
    from sacmt5.steps.run_folder import REPORT

    overrides = with_journal_costs(costs_from, config, overrides, bars)
    options.require_config_fits(config, overrides, *bars)
    with progress_display() as progress:
        result = step.evaluate(
            run,
            bars,
            out,
            config=config,
            daily=daily,
            others=others or (),
            progress=progress,
            **overrides,
        )
    print_verdict(result.summary)
    console.print(f"\nReport: {result.folder / REPORT}")


@commands.command()
def export(run: options.RunArgument) -> None:
    """Write a run's ONNX files and MQL5 tree again from its saved weights."""
    from sacmt5.steps.export import export_run

    with progress_display() as progress:
        exported = export_run(run, progress=progress)
    _print_models(exported)


def _executor(scheduler: str | None, progress: Progress) -> AbstractContextManager[Executor | None]:
    if scheduler is None:
        return nullcontext()
    from sacmt5.sweep.run import require_extra

    require_extra("--scheduler")
    from sacmt5.sweep.cluster import executor_at

    return executor_at(scheduler, progress)


def print_run(run: "Run") -> None:
    from sacmt5.cli.verdict import print_verdict
    from sacmt5.steps.run_folder import REPORT

    print_verdict(run.summary)
    console.print()
    _print_models(run)
    console.print(f"Report:     {run.folder / REPORT}")


def _print_models(run: "Run") -> None:
    from sacmt5.export.runtime import file_name
    from sacmt5.steps.run_folder import TREE

    console.print("ONNX models, checked against Keras, as onnxruntime reads them:")
    for role, signature in run.summary.models.items():
        ports = (signature.input, signature.output)
        shapes = " -> ".join(f"{port.name} {list(port.shape)} {port.type}" for port in ports)
        name = file_name(run.summary.label, run.summary.inputs, role)
        console.print(f"  {name}: {shapes}")
    console.print(f"\nRun:        {run.folder}\nMQL5 tree:  {run.folder / TREE}")
