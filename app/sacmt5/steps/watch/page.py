"""The page that `watch` writes."""

import pandas as pd

from sacmt5.evidence.sequential import ALARM_WEALTH, PROOF_WEALTH
from sacmt5.evidence.summary import Summary
from sacmt5.files import write_whole
from sacmt5.report.figures import BLUE, GREEN, GREY, RED, Chart, axis, line, stamps
from sacmt5.report.write import render
from sacmt5.steps.watch.findings import Watch

DOTTED = {"width": 1, "dash": "dot"}


def write_page(found: Watch, summary: Summary, days: pd.DataFrame) -> None:
    charts = [_profit_chart(days), _evidence_chart(days[:-1], summary)] if len(days) > 2 else []
    write_whole(found.page, render("watch.html", found=found, run=summary, charts=charts).encode())


def _profit_chart(days: pd.DataFrame) -> Chart:
    bound = {"line": {"color": GREY, **DOTTED}, "legendgroup": "range"}
    return Chart(
        title="Profit against the tested range",
        caption="On any one day, 19 accounts in 20 whose edge holds are within the range. Many "
        "leave it at some time, so the status doesn't rest on it.",
        x=stamps(days.index),
        traces=[
            line("This account", days["net"].cumsum(), BLUE, width=2),
            line("The test's pace", days["expected"], GREY),
            line("Range", days["high"], GREY) | bound,
            line("Range", days["low"], GREY, showlegend=False) | bound,
        ],
        layout={"yaxis": axis("Money, at the tested size")},
    )


def _evidence_chart(days: pd.DataFrame, summary: Summary) -> Chart:
    tests = [("That it falls short", "decay", "Alarm", ALARM_WEALTH, RED)]
    if summary.verdict == "inconclusive":
        tests.append(("Of an edge", "edge", "More than luck", PROOF_WEALTH, GREEN))
    traces = []
    for name, column, level_name, level, colour in tests:
        dotted = {"line": {"color": colour, **DOTTED}}
        traces.append(line(name, days[column].clip(lower=0.01), colour, width=2))
        traces.append(line(level_name, [level] * len(days), colour) | dotted)
    return Chart(
        title="Evidence",
        caption="What a stake of 1 would have grown to, in bets on each finished day. Luck alone "
        "takes it to 20 at most once in 20 accounts, however often you look.",
        x=stamps(days.index),
        traces=traces,
        layout={"yaxis": axis("Times the stake", type="log", tickformat="~g")},
    )
