"""A sweep's `report.html`: the symbols side by side, and which settings matter."""

from html import escape
from itertools import cycle

from sacmt5.files import write_whole
from sacmt5.report.figures import BLUE, OTHERS, Chart, axis, short
from sacmt5.report.write import render
from sacmt5.steps.run_folder import REPORT
from sacmt5.sweep import words
from sacmt5.sweep.results import Sweep
from sacmt5.sweep.space import Range


def write_sweep_report(sweep: Sweep) -> None:
    charts = [_setting_chart(sweep, name) for name in sweep.plan.space]
    page = render("sweep.html", sweep=sweep, charts=charts, words=words)
    write_whole(sweep.folder / REPORT, page.encode())


def _setting_chart(sweep: Sweep, name: str) -> Chart:
    span = sweep.plan.space[name]
    scale = ("log" if span.log else "linear") if isinstance(span, Range) else "category"
    traces = []
    for finding, colour in zip(sweep.findings, cycle((BLUE, *OTHERS))):
        scored = [trial for trial in finding.trials if trial.score]
        values = [trial.values[name] for trial in scored]
        traces.append(
            {
                "name": escape(finding.symbol, quote=False),
                "x": list(map(str, values)) if scale == "category" else values,
                "y": short(finding.sharpes),
                "text": [f"Trial {trial.number}" for trial in scored],
                "mode": "markers",
                "marker": {
                    "color": colour,
                    "opacity": 0.75,
                    "size": [13 if trial is finding.winner else 7 for trial in scored],
                    "symbol": ["star" if trial is finding.winner else "circle" for trial in scored],
                },
            }
        )
    layout = {
        "xaxis": {"type": scale} | ({"dtick": "D2", "tickformat": "~g"} if scale == "log" else {}),
        "yaxis": axis("Validation Sharpe"),
        "hovermode": "closest",
        "showlegend": True,
    }
    return Chart(title=name, traces=traces, layout=layout)
