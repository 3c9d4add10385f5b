"""The Strategy Tester's HTML report.

Its labels follow the terminal's language and its layout doesn't, so figures are found by position.
"""

import re
from datetime import date, datetime
from pathlib import Path

from lxml import etree, html

from sacmt5.errors import UserError
from sacmt5.record import Record
from sacmt5.terminal.text import decode

Row = list[str]

LARGEST_REPORT_BYTES = 500_000_000
RESULT_CELLS, DEAL_CELLS = 6, 13
_PERIOD = re.compile(r"(\w+) \((\d{4}\.\d\d\.\d\d) - (\d{4}\.\d\d\.\d\d)\)")
_LEVERAGE = re.compile(r"1:\d+")
_SERVER = re.compile(r"(.*) \(\w+ (\d+)\)")
_TIME = re.compile(r"\d{4}\.\d\d\.\d\d \d\d:\d\d.*")


class Deal(Record):
    """Money is in the account's currency. A negative commission or swap is a charge."""

    time: datetime
    """On the server's clock."""
    symbol: str
    type: str
    """`buy` or `sell`, or `balance` for the deposit."""
    direction: str
    lots: float
    price: float
    commission: float
    swap: float
    profit: float
    balance: float
    comment: str


class StrategyReport(Record):
    """A figure that the tester left empty is None."""

    expert: str
    symbol: str
    period: str
    from_date: date
    to_date: date
    """The first day that was not tested."""
    server: str
    build: int | None
    currency: str
    deposit: float
    leverage: str
    inputs: dict[str, str]
    history_quality: str
    bars: int
    net_profit: float
    gross_profit: float | None
    gross_loss: float | None
    profit_factor: float | None
    sharpe: float | None
    balance_drawdown: float | None
    """The largest fall, in money."""
    equity_drawdown: float | None
    on_tester: float | None
    total_trades: int
    """The deals that closed a position or a part of one."""
    total_deals: int
    deals: tuple[Deal, ...]


def read_report(path: Path | str) -> StrategyReport:
    path = Path(path)
    if path.stat().st_size > LARGEST_REPORT_BYTES:
        raise UserError(f"{path} is over {LARGEST_REPORT_BYTES:,} bytes. Test a shorter period.")
    try:
        return _parse(decode(path.read_bytes()))
    except (ValueError, LookupError, OverflowError, etree.LxmlError) as error:
        raise UserError(
            f"{path} is not a whole HTML report of one MetaTrader 5 test. In the Strategy Tester, "
            "right-click the Backtest tab and choose Report > HTML."
        ) from error


def _parse(text: str) -> StrategyReport:
    if "</html>" not in text[-1000:].lower():
        raise ValueError("cut short")
    rows = [
        [" ".join(cell.text_content().split()) for cell in row.iterchildren("td", "th")]
        for row in html.document_fromstring(text).iter("tr")
    ]
    first_result = [len(row) for row in rows].index(RESULT_CELLS)
    settings = [row[1] for row in rows[:first_result] if len(row) == 2]
    end = 1 + max(row for row, value in enumerate(settings) if _LEVERAGE.fullmatch(value))
    expert, symbol, period, *inputs, _company, currency, deposit, leverage = settings[:end]
    results = [row[1::2] for row in rows if len(row) == RESULT_CELLS and row[0]]
    bars, net, gains, losses, factor, recovery, ahpr, _ghpr, trades, deals, *_ = results
    if not (dates := _PERIOD.fullmatch(period)):
        raise ValueError("no period")
    server = _SERVER.fullmatch(rows[1][0])
    return StrategyReport(
        expert=expert,
        symbol=symbol,
        period="D1" if dates[1] == "Daily" else dates[1],
        from_date=_time(dates[2]).date(),
        to_date=_time(dates[3]).date(),
        server=server[1] if server else rows[1][0],
        build=int(server[2]) if server else None,
        currency=currency,
        deposit=_number(deposit),
        leverage=leverage,
        inputs=_inputs(inputs),
        history_quality=" ".join(settings[end:]),
        bars=int(_number(bars[0])),
        net_profit=_number(net[0]),
        gross_profit=_optional(gains[0]),
        gross_loss=_optional(losses[0]),
        profit_factor=_optional(factor[0]),
        sharpe=_optional(recovery[1]),
        balance_drawdown=_optional(gains[1]),
        equity_drawdown=_optional(gains[2]),
        on_tester=_optional(ahpr[2]),
        total_trades=int(_number(trades[0])),
        total_deals=int(_number(deals[0])),
        deals=tuple(_deal(row) for row in rows if _is_deal(row)),
    )


def _inputs(rows: list[str]) -> dict[str, str]:
    """Group headings are mixed in, and may hold an equals sign too."""
    pairs = (row.partition("=") for row in rows)
    return {name: value for name, equals, value in pairs if equals and name.isidentifier()}


def _is_deal(row: Row) -> bool:
    return len(row) == DEAL_CELLS and bool(_TIME.fullmatch(row[0]))


def _deal(row: Row) -> Deal:
    time, _, symbol, kind, direction, lots, price, _, commission, swap, profit, balance, note = row
    return Deal(
        time=_time(time),
        symbol=symbol,
        type=kind,
        direction=direction,
        lots=_number(lots or "0"),
        price=_number(price or "0"),
        commission=_number(commission or "0"),
        swap=_number(swap or "0"),
        profit=_number(profit or "0"),
        balance=_number(balance),
        comment=note,
    )


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace(".", "-", 2))


def _number(text: str) -> float:
    """`1 023.06`, or the first figure of `157.26 (14.00%)`."""
    return float(text.partition("(")[0].replace(" ", ""))


def _optional(text: str) -> float | None:
    return _number(text) if re.match(r"-?\d", text) else None
