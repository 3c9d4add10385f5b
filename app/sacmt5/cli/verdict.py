"""The report's short version, for the terminal."""

from rich.table import Column, Table

from sacmt5.cli.output import console
from sacmt5.evidence.evaluation import Metrics
from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.evidence.verdict import HEADLINES
from sacmt5.report import basket, folds, ideas, labels

STYLES = {"edge": "bold green", "no-edge": "bold red", "inconclusive": "bold yellow"}
MOST_FOLDS, NEWEST_FOLDS, MOST_BASKET_NOTES = 12, 6, 6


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
        f"\n{labels.market_name(summary)}, tested {tested.first:%Y-%m-%d} to "
        f"{tested.last:%Y-%m-%d}, after costs, at {labels.size_in_words(summary)}:"
    )
    console.print(_comparison(summary))
    if unrounded := labels.baseline_size(summary):
        console.print(unrounded)
    if test.trades:
        console.print(
            f"Net {test.net_money:+,.2f} {currency}, deepest drawdown "
            f"{test.max_drawdown * rules.deposit:,.2f} {currency}. Long {test.time_long:.0%} of "
            f"the time, short {test.time_short:.0%}, flat {test.time_flat:.0%}."
        )
    if test.trades and test.volatility is not None:
        asked = "" if rules.max_lots else f", against the {rules.risk_percent:g}% asked for"
        console.print(
            f"Volatility {test.volatility:.1%} a year{asked}. Peak leverage "
            f"{summary.risk.peak_leverage:.2f}."
        )
    if summary.is_basket and test.trades:
        _print_symbols(summary)
    if summary.folds:
        _print_folds(summary)
    if summary.ideas:
        console.print(_ideas(summary))
        console.print(f"{ideas.EXPLANATION}\n")
    _print_terms(summary)
    notes = summary.notes[:MOST_BASKET_NOTES] if summary.is_basket else summary.notes
    for note in notes:
        console.print(f"Note: {note}")
    if more := len(summary.notes) - len(notes):
        console.print(f"The report has these notes and {more} more.")


def _table(first: str, *figures: str) -> Table:
    return Table(first, *(Column(heading, justify="right") for heading in figures), box=None)


def _print_symbols(summary: Summary) -> None:
    shares = (f"{kind} share" for kind in (basket.profit_or_loss(summary), "Cost", "Risk"))
    table = _table("Symbol", "Sharpe", "Net return", *shares)
    for one in summary.symbols:
        table.add_row(one.contract.symbol, *_made(one.test), *(f"{x:z,.0%}" for _, x in one.share))
    console.print()
    console.print(table)
    if fold := basket.fold_with_effects(summary):
        for effect in basket.effects(summary, fold):
            console.print(f"The effect of {effect.name} is {effect.reach}.")


def _print_folds(summary: Summary) -> None:
    table = _table(
        "From", "Mean lots" if summary.rules.max_lots else "Size", "Sharpe", "Net return"
    )
    table.add_column("Signals")
    hidden = -NEWEST_FOLDS if len(summary.folds) > MOST_FOLDS else 0
    for fold, size in list(zip(summary.folds, folds.sizes(summary), strict=True))[hidden:]:
        figures = folds.size_figure(summary, size), *_made(fold.test)
        table.add_row(str(fold.first_day), *figures, folds.signals_in_words(fold))
    console.print("\nEach fold learned from all the bars before its first day:")
    console.print(table)
    if earlier := [fold.test.net_return for fold in summary.folds[:hidden] if fold.test]:
        console.print(
            f"The report has the {len(earlier)} before those: {sum(one > 0 for one in earlier)} "
            f"made money and {sum(one < 0 for one in earlier)} lost, {sum(earlier):+z.2%} in all."
        )
    console.print(f"{folds.what_trades_next(summary)}\n", style="bold")


def _made(test: Metrics | None) -> tuple[str, str]:
    return (f"{test.sharpe:z.2f}", f"{test.net_return:+z.2%}") if test else ("", "")


def _ideas(summary: Summary) -> Table:
    table = Table(*ideas.HEADINGS, box=None)
    for line in ideas.idea_lines(summary):
        table.add_row(*line)
    return table


def _print_terms(summary: Summary) -> None:
    first, currency = summary.symbols[0], summary.contract.account_currency
    if summary.is_basket:
        paid = ", ".join(f"{name} {x:z,.2f}" for name, x in summary.test.charges_money.items())
        charged = f"{paid} {currency}. The report has each symbol's terms"
        guessed = [names for one in summary.symbols if (names := _guesses(one))]
        assumed = ", ".join(dict.fromkeys(name for names in guessed for name in names))
        where = f"for {len(guessed)} of them (change under [symbols.NAME.contract] in --config)"
    else:
        charged = (
            f"spread {first.test.mean_spread_points:.1f} points on average, commission "
            f"{first.costs.commission_per_lot_per_side or 0:g} {currency} a lot a side, "
            f"swap {labels.swap_in_words(first)}"
        )
        assumed = ", ".join(
            f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in _guesses(first).items()
        )
        where = "(change under [contract] in --config)"
    console.print(f"Costs: {charged}.")
    if assumed:
        console.print(f"Assumed {where}: {assumed}.")


def _guesses(symbol: SymbolSummary) -> dict[str, object]:
    contract = symbol.contract
    return contract.model_dump(include=set(contract.assumed) - {"spread_points_by_hour"})


def _comparison(summary: Summary) -> Table:
    outcomes: dict[str, Metrics | None] = {
        "This policy": summary.test,
        "Sampled actions": summary.sampled,
    }
    if summary.test.trades:
        outcomes |= {
            labels.STRESSES[name]: summary.stress[name]
            for name in ("costs_x1.5", "one_bar_late", "direction_only")
        }
    for name in ("buy_and_hold", "yearly_momentum", "ridge"):
        outcomes[labels.BASELINES[name]] = summary.baselines.get(name)
    table = _table("", "Sharpe", "Net return", "Max drawdown", "Trades")
    for label, one in outcomes.items():
        if one:
            figures = (
                f"{one.sharpe:z.2f} {one.net_return:+.2%} {one.max_drawdown:.2%} {one.trades:,}"
            )
            table.add_row(label, *figures.split())
    return table
