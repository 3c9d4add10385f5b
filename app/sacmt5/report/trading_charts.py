"""Charts of what the policy did on the test bars."""

import calendar
from collections.abc import Sequence
from html import escape
from itertools import cycle

import pandas as pd

from sacmt5.evidence.books import trading_days
from sacmt5.evidence.judge import BacktestResult
from sacmt5.evidence.metrics import drawdowns
from sacmt5.evidence.summary import FoldSummary
from sacmt5.market.simulator import CHARGES
from sacmt5.report.figures import (
    BLUE,
    GREEN,
    GREY,
    OTHERS,
    RED,
    SHADE,
    Chart,
    ForwardFigures,
    Plotly,
    axis,
    line,
    signed_bars,
    stamps,
)
from sacmt5.report.labels import BASELINES


def trading_charts(result: BacktestResult, folds: Sequence[FoldSummary]) -> dict[str, Chart]:
    """A policy that never traded gets only the charts that would have something on them.

    A trace's `meta` names its line in `reader.js`, which draws one symbol's, and any bar by bar.
    """
    books, market = result.books, result.markets[0]
    charts = {"equity": _equity(result, folds), "price": _price()}
    if not result.judgement.test.trades:
        return charts

    money = escape(market.contract.account_currency)
    time = pd.DatetimeIndex(books.index)
    by_hour = books["net"].groupby(time.hour).sum()
    by_weekday = books["net"].groupby(time.day_of_week).sum()
    totals = [books["gross"].sum(), *(-books[name].sum() for name in CHARGES), books["net"].sum()]
    costs = signed_bars(totals)
    parts = zip(("gross", *CHARGES, "net"), totals, strict=True)
    names = [f"{name.capitalize()} {total:+z,.2f} " for name, total in parts]
    if len(by_hour) > 1:
        charts["hours"] = Chart(
            title="Net profit by hour",
            caption="The day turns at 17:00 New York. Swap is booked in its last hour.",
            x=by_hour.index.tolist(),
            traces=[signed_bars(by_hour)],
            layout={"xaxis": axis("Hour, New York + 7 h", dtick=3), "yaxis": axis(money)},
        )
    return charts | {
        "drawdown": _drawdown(result),
        "symbol": _symbol_profit(),
        "positions": _positions(),
        "weekdays": Chart(
            title="Net profit by weekday",
            x=[calendar.day_abbr[day] for day in by_weekday.index],
            traces=[signed_bars(by_weekday)],
            layout={"yaxis": axis(money)},
        ),
        "costs": Chart(
            title="Gross profit against each cost",
            traces=[costs | {"orientation": "h", "x": costs["y"], "y": names, "hoverinfo": "skip"}],
            layout={"xaxis": axis(money), "yaxis": {"autorange": "reversed"}, "height": 240},
        ),
    }


def monthly_returns(result: BacktestResult) -> dict[int, dict[int, float]]:
    """Shares of the deposit, by year and then by month."""
    time = pd.DatetimeIndex(trading_days(result.books.index))
    shares = result.books["net"] / result.markets[0].rules.deposit
    sums = shares.groupby([time.year, time.month]).sum()
    return {year: sums[year].to_dict() for year in time.year.unique()}


def forward_chart(figures: ForwardFigures, currency: str) -> Chart:
    balance = pd.Series(figures.balance, pd.DatetimeIndex(figures.time))
    daily = balance.groupby(pd.DatetimeIndex(balance.index).normalize()).last()
    return Chart(
        title="Balance in the Strategy Tester, at each day's end",
        x=stamps(daily.index),
        traces=[line("Balance", daily, BLUE, width=2)],
        layout={"yaxis": axis(escape(currency), hoverformat=",.2f"), "showlegend": True},
    )


def _equity(result: BacktestResult, folds: Sequence[FoldSummary]) -> Chart:
    deposit = result.markets[0].rules.deposit

    def percent(books: pd.DataFrame) -> "pd.Series[float]":
        return 100 * books["net"].groupby(trading_days(books.index)).sum().cumsum() / deposit

    tested = percent(result.books)
    others = {name: books for name, books in result.baseline_books.items() if name != "flat"}
    traces = [
        line(BASELINES[name], percent(books), colour, width=1, opacity=0.7)
        for (name, books), colour in zip(others.items(), cycle(OTHERS))
    ]
    traces.append(line("This policy", tested, BLUE, width=2.5, legendrank=1, meta="profit"))
    changes = [str(fold.first_day) for fold in folds if fold.test][1:]
    shapes = [_new_fold(day, in_legend=day == changes[0]) for day in changes]
    caption = "Every line starts from zero on the first day shown. Click a name to hide its line."
    if result.learn_books is not None:
        # A symbol that joins late goes on learning while the others are tested.
        learned = percent(result.learn_books[result.learn_books.index < result.books.index[0]])
        days = stamps(learned.index)
        name = "This policy, while learning"
        traces.append(line(name, learned, BLUE, x=days, legendrank=2))
        traces[-1]["line"]["dash"] = "dot"
        shapes.append(_shaded("Learning:<br>not evidence", days))
        caption += " All adds the learning bars, shaded, where a rising line proves nothing."
    return Chart(
        title="Profit after costs, % of the deposit",
        caption=caption,
        x=stamps(tested.index),
        traces=traces,
        layout={"shapes": shapes, "height": 380},
        zooms=True,
        rebased=True,
    )


def _new_fold(day: str, *, in_legend: bool) -> Plotly:
    place = {"x0": day, "x1": day, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    legend = {"name": "A new fold", "legendgroup": "folds", "showlegend": in_legend}
    return place | legend | {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dash"}}


def _shaded(name: str, days: list[str]) -> Plotly:
    place = {"x0": days[0], "x1": days[-1], "yref": "paper", "y0": 0, "y1": 1, "layer": "below"}
    label = {"text": name, "textposition": "top left"}
    return place | {"type": "rect", "fillcolor": SHADE, "line": {"width": 0}, "label": label}


def _drawdown(result: BacktestResult) -> Chart:
    books = result.books
    falls = pd.Series(drawdowns(books["net"].to_numpy().cumsum()))
    deposit = result.markets[0].rules.deposit
    percent = -100 * falls.groupby(trading_days(books.index)).max() / deposit
    return Chart(
        title="Drawdown, % of the deposit",
        x=stamps(percent.index),
        traces=[
            line(
                "Fall from the highest equity",
                percent,
                RED,
                fill="tozeroy",
                meta="drawdown",
                width=1,
            )
        ],
        layout={"height": 180, "showlegend": True},
        zooms=True,
    )


def _symbol_profit() -> Chart:
    return Chart(
        title="Its profit after costs, % of the deposit",
        traces=[line("This symbol", [], BLUE, meta="own_profit")],
        layout={"height": 200, "showlegend": True},
        zooms=True,
        rebased=True,
    )


def _price() -> Chart:
    orders = [
        {
            "name": name.capitalize(),
            "meta": name,
            "x": [],
            "y": [],
            "mode": "markers",
            "marker": {"symbol": f"triangle-{way}", "color": colour, "size": 9},
            "hovertemplate": "%{text}",
        }
        for name, way, colour in (("buy", "up", GREEN), ("sell", "down", RED))
    ]
    return Chart(
        title="Price",
        traces=[line("Bid", [], OTHERS[0], meta="bid"), *orders],
        layout={"yaxis": {"hoverformat": ".6~g"}, "height": 240, "showlegend": True},
        zooms=True,
    )


def _positions() -> Chart:
    traces = [
        line("Long", [], GREEN, width=1, fill="tozeroy", meta="long"),
        line("Short", [], RED, width=1, fill="tozeroy", meta="short"),
    ]
    for trace in traces:
        trace["line"]["shape"] = "vh"
    return Chart(
        title="Position, lots",
        caption="Each day's largest on either side, until the chart goes bar by bar.",
        traces=traces,
        layout={"yaxis": {"hoverformat": ",.6~g"}, "height": 200},
        zooms=True,
    )
