"""A Strategy Tester report with the real one's rows and cells."""

from html import escape
from itertools import accumulate

ENGLISH = {"net": "Total Net Profit", "trades": "Total Trades", "deals": "Deals"}


def _money(amount):
    return f"{amount:,.2f}".replace(",", " ")


def _row(*cells, tag="td"):
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"


def _figures(*pairs):
    cells = (
        f"<td nowrap>{label and label + ':'}</td><td nowrap><b>{escape(str(value))}</b></td>"
        for label, value in zip(pairs[::2], pairs[1::2], strict=True)
    )
    return f'<tr align="right">{"".join(cells)}</tr>'


def report_html(expert, keys, inputs, deals, words=ENGLISH):
    """Each deal is (time, type, direction, lots, price, commission, swap, profit).

    Its symbol follows, unless that is the chart's.
    """
    deposit = float(keys["Deposit"])
    changes = [sum(deal[5:8]) for deal in deals]
    balances = list(accumulate(changes, initial=deposit))
    fall = max(peak - now for peak, now in zip(accumulate(balances, max), balances, strict=True))
    gains, losses = sum(max(it, 0) for it in changes), sum(min(it, 0) for it in changes)
    maximal, relative = f"{_money(fall)} (1.00%)", f"1.00% ({_money(fall)})"
    trades = sum(deal[2] != "in" for deal in deals)
    period = {"D1": "Daily"}.get(keys["Period"], keys["Period"])
    summary = [
        _row("Strategy Tester Report"),
        _row("Broker-Demo (Build 5833)"),
        _row(""),
        _row("Settings"),
        _figures("Expert", expert),
        _figures("Symbol", keys["Symbol"]),
        _figures("Period", f"{period} ({keys['FromDate']} - {keys['ToDate']})"),
        _figures("Inputs", "=== Size ===="),
        *(_figures("", f"{name}={value}") for name, value in inputs.items()),
        _figures("Company", "Broker Ltd."),
        _figures("Currency", keys["Currency"]),
        _figures("Initial Deposit", _money(deposit)),
        _figures("Leverage", keys["Leverage"]),
        _row("Results"),
        _figures("History Quality", keys.get("Quality", "100% real ticks")),
        _figures("Bars", 1000, "Ticks", 4000, "Symbols", 1),
        _figures(words["net"], _money(sum(changes)), "Balance", "0.00", "Equity", "0.00"),
        _figures("Gross Profit", _money(gains), "Balance", maximal, "Equity", maximal),
        _figures("Gross Loss", _money(losses), "Balance", relative, "Equity", relative),
        _figures("Profit Factor", "1.00", "Expected Payoff", "0.00", "Margin Level", ""),
        _figures("Recovery Factor", "0.00", "Sharpe Ratio", "0.50", "Z-Score", "0.00 (0.00%)"),
        _figures("AHPR", "1.0000 (0.00%)", "LR Correlation", "0.00", "OnTester result", 0),
        _figures("GHPR", "1.0000 (0.00%)", "LR Standard Error", "0.00", "", ""),
        _figures(words["trades"], trades, "Short", "0 (0.00%)", "Long", "0 (0.00%)"),
        _figures("Total Deals", len(deals), "Profit", "0 (0.00%)", "Loss", "0 (0.00%)"),
        _figures("Correlation (Profits,MFE)", "0.00", "(Profits,MAE)", "0.00", "(MFE,MAE)", "0.00"),
    ]
    orders, listed = [], []
    for ticket, (time, kind, direction, lots, price, *money) in enumerate(deals, start=2):
        symbol = money.pop() if len(money) > 3 else keys["Symbol"]
        named, filled = (time, ticket, symbol, kind), f"{lots:g} / {lots:g}"
        orders.append(_row(*named, filled, price, "", "", time, "filled", ""))
        amounts = map(_money, [*money, balances[ticket - 1]])
        listed.append(_row(*named, direction, f"{lots:g}", price, ticket, *amounts, ""))
    paid_in = ("0.00", "0.00", _money(deposit), _money(deposit))
    totals = [sum(deal[column] for deal in deals) for column in (5, 6, 7)]
    history = [
        _row(*[""] * 13),
        _row("Orders", tag="th"),
        _row(*["Heading"] * 11),
        *orders,
        _row(words["deals"], tag="th"),
        _row(*["Heading"] * 13),
        _row(f"{keys['FromDate']} 00:00:00", 1, "", "balance", "", "", "", "", *paid_in, ""),
        *listed,
        _row("", *map(_money, [*totals, balances[-1]]), ""),
    ]
    tables = ("<table>\n" + "\n".join(rows) + "\n</table>" for rows in (summary, history))
    head = '<head><meta name="generator" content="strategy tester"></head>'
    return f"<!DOCTYPE html>\n<html>{head}<body>\n{''.join(tables)}\n</body></html>\n"
