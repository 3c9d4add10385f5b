"""The command that looks at a history."""

from typing import TYPE_CHECKING, Annotated

import typer

from sacmt5.cli.options import BasketArgument, ClockName, Daily, DayFirst, Symbol, TimeframeName
from sacmt5.cli.output import console, errors, print_json, print_table

if TYPE_CHECKING:
    from sacmt5.history.contract import Contract
    from sacmt5.steps.inspect import Inspection, Inspections

commands = typer.Typer()


@commands.command()
def inspect(
    bars: BasketArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")] = False,
    symbol: Symbol = None,
    clock: ClockName = None,
    daily: Daily = None,
    day_first: DayFirst = None,
    timeframe: TimeframeName = None,
) -> None:
    """Show what a history holds and what is wrong with it. Several symbols get a line each."""
    from sacmt5.steps import inspect as step

    each = step.inspect_each(
        bars, symbol=symbol, clock=clock, daily=daily, day_first=day_first, timeframe=timeframe
    )
    if len(each.found) == 1 and not each.unread:
        [found] = each.found.values()
        if as_json:
            print_json(found.model_dump(mode="json"))
        else:
            console.print("\n".join(_describe(found)))
    elif as_json:
        print_json(
            [{"path": str(path), **one.model_dump(mode="json")} for path, one in each.found.items()]
        )
    else:
        _print_several(each)
    for note in each.notes:
        errors.print(f"Note: {note}")
    for path, cause in each.unread.items():
        errors.print(f"Error: {path}: {cause}")
    raise typer.Exit(1 if each.unread else 0)


def _print_several(each: "Inspections") -> None:
    rows = [
        (
            one.symbol or path.name,
            one.timeframe,
            f"{one.first:%Y-%m-%d} to {one.last:%Y-%m-%d}",
            one.cleaned.clock if one.cleaned else "-",
            f"{one.rows:,}",
            f"{one.cleaned.bars:,} {one.cleaned.timeframe}" if one.cleaned else "-",
        )
        for path, one in each.found.items()
    ]
    print_table(("Symbol", "Bars", "Dates", "Clock"), ("As written", "Cleaned"), rows)
    symbols_by_note: dict[str, list[str]] = {}
    for (symbol, *_), one in zip(rows, each.found.values(), strict=True):
        problems = [f"Not ready for training. {one.problem}"] if one.problem else []
        for note in (*one.notes, *problems):
            symbols_by_note.setdefault(note, []).append(symbol)
    console.print()
    for note, symbols in symbols_by_note.items():
        console.print(f"- {'All' if len(symbols) == len(rows) else ', '.join(symbols)}: {note}")
    console.print("Times are on each file's clock. Inspect one alone to see its contract.")


def _describe(found: "Inspection") -> list[str]:
    lines = [
        f"Symbol      {found.symbol or 'not known'}",
        f"As written  {found.rows:,} {found.timeframe} bars, "
        f"{found.first:%Y-%m-%d %H:%M} to {found.last:%Y-%m-%d %H:%M}",
        f"Prices      first open {found.first_open:.10g}, last close {found.last_close:.10g}",
    ]
    if cleaned := found.cleaned:
        lines += [
            f"Clock       {cleaned.clock}",
            f"Cleaned     {cleaned.bars:,} {cleaned.timeframe} bars on {cleaned.days:,} days, "
            f"{cleaned.first:%Y-%m-%d %H:%M} to {cleaned.last:%Y-%m-%d %H:%M} (New York + 7 h)",
            "",
            *_describe_contract(cleaned.contract),
        ]
    if found.notes:
        lines += ["", "Found (times are on the file's clock)", *(f"- {n}" for n in found.notes)]
    if found.problem:
        lines += ["", f"Not ready for training. {found.problem}"]
    return lines


def _describe_contract(contract: "Contract") -> list[str]:
    terms = contract.model_dump(
        exclude={"symbol", "assumed", "spread_points_by_hour"}, exclude_none=True
    )
    advice = " (correct what is assumed under [contract] in --config)" if contract.assumed else ""
    lines = [f"Contract{advice}"]
    for name, value in terms.items():
        shown = f"{value:.8f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
        lines.append(f"  {name:<29}{shown:<12}{'assumed' * (name in contract.assumed)}".rstrip())
    return lines
