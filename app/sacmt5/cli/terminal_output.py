"""How the results of the terminal's commands are shown."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sacmt5.cli.expert import print_reconciliation
from sacmt5.cli.learn import print_run
from sacmt5.cli.output import console

if TYPE_CHECKING:
    from sacmt5.steps.compile import Build
    from sacmt5.steps.doctor import Check
    from sacmt5.steps.forward_test import ForwardTest
    from sacmt5.steps.pipeline import Step
    from sacmt5.steps.pull import Pulled
    from sacmt5.terminal.report import StrategyReport


def step(done: "Step") -> None:
    from sacmt5.steps.pipeline import Build, ForwardTest, Pulled

    match done:
        case Pulled():
            pulled(done)
        case ForwardTest():
            forward_test(done)
        case Build():
            build(done)
        case _:
            print_run(done)


def pulled(done: "Pulled") -> None:
    contract = done.contract
    counts = (f"{done.bars[name]:,} {name} ({done.new_bars[name]:,} new)" for name in done.bars)
    lines = {
        "Symbol": contract.symbol,
        "Bars": ", ".join(counts),
        "Server time": f"{done.first:%Y-%m-%d %H:%M} to {done.last:%Y-%m-%d %H:%M}",
        "Clock": done.clock.name if done.clock else "not known",
    }

    def term(label: str, text: str, *fields: str) -> None:
        lines[label] = f"{text} (assumed)" if set(fields) & set(contract.assumed) else text

    money = contract.account_currency
    lot = f"{contract.units_per_lot:,g} units, in steps of {contract.lot_step:g}"
    term("Lot", lot, "units_per_lot", "lot_step")
    worth = f"{contract.point * contract.money_per_price_per_lot:,.4g} {money} a lot"
    point = f"{contract.point:.10f}".rstrip("0").rstrip(".") + f", worth {worth}"
    term("Point", point, "point", "units_per_lot", "account_per_quote", "account_currency")
    if (long := contract.swap_long_points_per_night) is not None:
        swap = f"{long:z.2f} points a night long, {contract.swap_short_points_per_night:z.2f} short"
        term("Swap", swap, "swap_long_points_per_night")
    if (long := contract.swap_long_percent_a_year) is not None:
        swap = f"{long:z.2f}% a year long, {contract.swap_short_percent_a_year:z.2f}% short"
        term("Swap", f"{swap}, of each night's price", "swap_long_percent_a_year")
    if (commission := contract.commission_per_lot_per_side) is not None:
        charge = f"{commission:.2f} {money} a lot and side"
        term("Commission", charge, "commission_per_lot_per_side")
    if spreads := contract.spread_points_by_hour:
        spread = f"{min(spreads):g} to {max(spreads):g} points at a bar's open, by hour"
        term("Spread", spread, "spread_points_by_hour")
    _labelled(lines | {"Folder": str(done.folder)})
    _notes(done.notes)


def build(done: "Build") -> None:
    for kind, compiled in done.experts.items():
        console.print(f"Built the {kind} EA: {compiled.binary}")
        _notes(map(str, compiled.warnings))
    _notes(f"Kept a replaced file as {backup}" for backup in done.backups)
    summary = done.run.summary
    if summary.refit:
        console.print(
            f"{summary.name} learned from every bar up to {summary.learned.last:%Y-%m-%d}, so only "
            f"later dates can test it. The verdict, {summary.verdict}, is about the method."
        )
    symbols = ", ".join(one.contract.symbol for one in summary.symbols)
    chart = f"one {summary.inputs.timeframe.hourly_or_finer.name} chart of "
    chart += f"any of {symbols}" if summary.is_basket else symbols
    console.print(
        f"To try it, drag Expert Advisors > sacmt5 > {summary.name} from the Navigator onto "
        f"{chart}, on a demo account.{' It trades them all from there.' * summary.is_basket}"
    )


def forward_test(done: "ForwardTest") -> None:
    from rich.table import Table

    console.print(done.figures.title, style="bold")
    table = Table("", box=None)
    for heading in ("Tester", "Python"):
        table.add_column(heading, justify="right")
    for row in done.figures.rows:
        table.add_row(*map(_figure, row))
    console.print(table)
    if done.reconciliation:
        print_reconciliation(done.reconciliation)
    _notes(done.doubts)
    if done.upgrade:
        console.print(done.upgrade, style="bold green")
    _labelled({"Tester files": str(done.folder), "Report": str(done.page)})


def report(found: "StrategyReport") -> None:
    money = found.currency
    _labelled(
        {
            "EA": found.expert,
            "Symbol": f"{found.symbol} {found.period}",
            "Dates": f"{found.from_date} up to {found.to_date}",
            "Server": found.server,
            "History quality": found.history_quality,
            "Deposit": f"{_figure(found.deposit)} {money} at {found.leverage}",
            "Net profit": f"{_figure(found.net_profit)} {money}",
            "Equity drawdown": f"{_figure(found.equity_drawdown)} {money}",
            "Profit factor": _figure(found.profit_factor),
            "Sharpe ratio": _figure(found.sharpe),
            "Trades": _figure(found.total_trades),
            "Deals": _figure(found.total_deals),
        }
    )


def checks(found: "list[Check]") -> None:
    for check in found:
        mark = "ok" if check.passed else "FAILED"
        console.print(
            f"{mark:<8}{check.name:<13}{check.finding}", style=None if check.passed else "yellow"
        )
    failed = [check for check in found if not check.passed]
    if failed and not any(check.needed_to_train for check in failed):
        console.print("\nTraining and exporting from a file work without any of these.")


def _figure(value: str | int | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:z,.2f}"


def _labelled(lines: dict[str, str]) -> None:
    width = max(map(len, lines)) + 2
    for label, text in lines.items():
        console.print(f"{label:<{width}}{text}")


def _notes(notes: Iterable[str]) -> None:
    for note in notes:
        console.print(f"- {note}")
