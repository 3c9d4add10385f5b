"""The report's short version, for the terminal."""

from rich.table import Table

from sacmt5.cli.output import console
from sacmt5.evidence.evaluation import Metrics
from sacmt5.evidence.summary import Summary
from sacmt5.evidence.verdict import HEADLINES
from sacmt5.report import ideas
from sacmt5.report.folds import signals_in_words, what_trades_next
from sacmt5.report.labels import BASELINES, STRESSES, swap_in_words, tested_lots

STYLES = {"edge": "bold green", "no-edge": "bold red", "inconclusive": "bold yellow"}


def print_verdict(summary: Summary) -> None:
    test, tested, rules = summary.test, summary.tested, summary.rules
    currency = summary.contract.account_currency
    market = " on a simulated market" if summary.simulated else ""
    console.print(
        f"Verdict{market}: {summary.verdict}. {HEADLINES[summary.verdict]}",
        style=STYLES[summary.verdict],
    )
    for reason in summary.reasons:
        console.print(f"- {reason}")
    for warning in summary.warnings:
        console.print(f"- Warning: {warning}", style="yellow")
    console.print(
        f"\n{summary.contract.symbol} {summary.inputs.decision}, "
        f"tested {tested.first:%Y-%m-%d} to {tested.last:%Y-%m-%d}, "
        f"after costs, at up to {tested_lots(summary)} lots "
        f"on {rules.deposit:,.0f} {currency}:"
    )
    console.print(_comparison(summary))
    if test.trades:
        console.print(
            f"Net {test.net_money:+,.2f} {currency}, deepest drawdown "
            f"{test.max_drawdown * rules.deposit:,.2f} {currency}. Long {test.time_long:.0%} of "
            f"the time, short {test.time_short:.0%}, flat {test.time_flat:.0%}."
        )
    if summary.folds:
        console.print("\nEach fold learned from all the bars before its first day:")
        console.print(_folds(summary))
        console.print(f"{what_trades_next(summary)}\n", style="bold")
    if summary.ideas:
        console.print(_ideas(summary))
        console.print(f"{ideas.EXPLANATION}\n")
    console.print(_terms(summary))
    for note in summary.notes:
        console.print(f"Note: {note}")


def _folds(summary: Summary) -> Table:
    table = Table("From", box=None)
    for heading in ("Mean lots", "Sharpe", "Net return"):
        table.add_column(heading, justify="right")
    table.add_column("Signals")
    for fold in summary.folds:
        made = (
            (f"{fold.test.sharpe:z.2f}", f"{fold.test.net_return:+z.2%}") if fold.test else ("", "")
        )
        table.add_row(str(fold.first_day), f"{fold.mean_lots:.3f}", *made, signals_in_words(fold))
    return table


def _ideas(summary: Summary) -> Table:
    table = Table(*ideas.HEADINGS, box=None)
    for line in ideas.idea_lines(summary):
        table.add_row(*line)
    return table


def _terms(summary: Summary) -> str:
    costs, contract = summary.costs, summary.contract
    charged = (
        f"Costs: spread {summary.symbols[0].test.mean_spread_points:.1f} points on average, commission "
        f"{costs.commission_per_lot_per_side or 0:g} {contract.account_currency} a lot a side, "
        f"swap {swap_in_words(summary)}."
    )
    guesses = contract.model_dump(include=set(contract.assumed) - {"spread_points_by_hour"})
    assumed = ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in guesses.items()
    )
    return (
        f"{charged}\nAssumed (change under [contract] in --config): {assumed}."
        if assumed
        else charged
    )


def _comparison(summary: Summary) -> Table:
    outcomes: dict[str, Metrics | None] = {
        "This policy": summary.test,
        "Sampled actions": summary.sampled,
    }
    if summary.test.trades:
        outcomes |= {
            STRESSES[name]: summary.stress[name]
            for name in ("costs_x1.5", "one_bar_late", "direction_only")
        }
    outcomes |= {BASELINES[name]: summary.baselines.get(name) for name in ("buy_and_hold", "ridge")}
    table = Table("", box=None)
    for heading in ("Sharpe", "Net return", "Max drawdown", "Trades"):
        table.add_column(heading, justify="right")
    for label, one in outcomes.items():
        if one:
            figures = (
                f"{one.sharpe:z.2f} {one.net_return:+.2%} {one.max_drawdown:.2%} {one.trades:,}"
            )
            table.add_row(label, *figures.split())
    return table
