"""The names that the report and the terminal give to stored results."""

from sacmt5.evidence.summary import Summary, SymbolSummary
from sacmt5.market.costs import swaps
from sacmt5.market.rules import Rules

BASELINES = {
    "flat": "Flat",
    "buy_and_hold": "Buy and hold",
    "momentum": "Momentum",
    "reversal": "Reversal",
    "yearly_momentum": "12-month momentum",
    "hour_of_day": "Hour of day",
    "ridge": "Ridge regression",
}
STRESSES = {
    "costs_x1.5": "Costs x1.5",
    "costs_x2": "Costs x2",
    "one_bar_late": "One bar late",
    "finer_bar_late": "One finer bar late",
    "without_gaps": "Without the gaps between bars",
    "without_extremes": "Without the best and worst of each 200 bars",
    "without_rollover": "Without the hours of the rollover",
    "direction_only": "Direction only (wizard EA)",
}


def market_name(summary: Summary) -> str:
    what = f"Basket of {len(summary.symbols)}," if summary.is_basket else summary.contract.symbol
    return f"{what} {summary.inputs.decision}"


def full_lots(symbol: SymbolSummary, rules: Rules) -> float:
    """Its usual full position in whole lot steps, and without the dust of 29 * 0.01."""
    contract = symbol.contract
    steps = contract.whole_steps(rules.max_lots) if rules.max_lots else symbol.tested_steps or 0
    return round(steps * contract.lot_step, 8)


def full_lots_in_digits(symbol: SymbolSummary, rules: Rules) -> str:
    decimals = len(f"{symbol.contract.lot_step:.10f}".rstrip("0").partition(".")[2])
    return f"{full_lots(symbol, rules):,.{decimals}f}"


def fixed_lots(summary: Summary) -> float:
    """`max_lots`, as far as any symbol's lot steps reach it."""
    return max(full_lots(symbol, summary.rules) for symbol in summary.symbols)


def size_in_words(summary: Summary) -> str:
    rules, each = summary.rules, " of each symbol" if summary.is_basket else ""
    size = f"a risk of {rules.risk_percent:g}% a year"
    if rules.max_lots:
        size = f"up to {fixed_lots(summary):g} lots{each}"
    return f"{size} on a deposit of {rules.deposit:,.0f} {summary.contract.account_currency}"


def baseline_size(summary: Summary) -> str:
    if summary.rules.max_lots:
        return ""
    return "The simple rules are unrounded, with a full position at the account's risk."


def swap_in_words(symbol: SymbolSummary) -> str:
    long, short = swaps(symbol.costs, symbol.contract)
    if long.words == short.words:
        return f"{long.words} on either side"
    return f"{long.words} long and {short.words} short"
