"""What a page is drawn from. Charts are plain plotly.js data, which costs nothing to import."""

from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from sacmt5.evidence.learning import Learning
from sacmt5.record import Record
from sacmt5.report.tape import Tape

Plotly = dict[str, Any]

BLUE, RED, GREEN, GREY = "#1d4ed8", "#c2410c", "#15803d", "#8b93a1"
OTHERS = ("#475569", "#d97706", "#9333ea", "#0d9488", "#db2777", "#4d7c0f")
SHADE = "#eef0f3"
"""`report.js` has a twin of each for a dark page."""


class Chart(Record):
    """Titles and captions are text. Plotly reads tags in its own labels, so those are escaped."""

    title: str
    caption: str = ""
    x: list[str] | list[int] = Field(default_factory=list)
    """Stored once for all the traces that have none of their own."""
    traces: list[Plotly]
    layout: Plotly
    zooms: bool = False
    """Its x holds dates, and it shows the same ones as the page's other charts that zoom."""
    rebased: bool = False
    """Its lines are running sums, which start from zero on the first day shown."""


class ForwardFigures(Record):
    """A Strategy Tester run. A later one with the same title replaces it."""

    title: str
    time: list[datetime]
    balance: list[float]
    rows: list[tuple[str, str | int | float | None, str | int | float | None]]
    """A label, the tester's value and Python's."""
    notes: list[str]


class Page(Record):
    """`report.json`: with the summary, all that it takes to write the report without the bars."""

    charts: dict[str, Chart] = Field(default_factory=dict)
    monthly_returns: dict[int, dict[int, float]] = Field(default_factory=dict)
    tape: Tape | None = None
    flat_reason: str | None = None
    learning: Learning | None = None
    forward: dict[str, ForwardFigures] = Field(default_factory=dict)
    run_path: str | None = None
    bars_paths: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """It has no tape, so its risk stays at the tested size. Its charts learn to zoom."""
        if not isinstance(stored, dict) or stored.pop("monthly_worst_days_money", None) is None:
            return stored
        for name, chart in stored["charts"].items():
            chart["zooms"] = name in ("equity", "drawdown", "positions")
            chart["rebased"] = name == "equity"
            chart["layout"].pop("showlegend", None)
            for trace in chart["traces"]:
                trace.pop("showlegend", None)
                if name == "positions" and trace["name"] == "Lots":
                    trace["name"] = "Lots, the day's average"
        return stored


def line(name: str, y: ArrayLike, colour: str, *, width: float = 1.5, **more: Any) -> Plotly:
    return {
        "name": name,
        "y": short(y),
        "mode": "lines",
        "line": {"color": colour, "width": width},
    } | more


def signed_bars(y: ArrayLike) -> Plotly:
    values = short(y)
    colours = [GREEN if value >= 0 else RED for value in values]
    return {"type": "bar", "name": "", "y": values, "marker": {"color": colours}}


def axis(title: str, **more: Any) -> Plotly:
    return {"title": {"text": title}} | more


def short(values: ArrayLike) -> list[float]:
    """Six digits are more than a screen shows, and keep twenty years of history small."""
    return [float(f"{value:.6g}") for value in np.round(np.asarray(values, np.float64), 9).tolist()]


def stamps(index: pd.Index, unit: str = "D") -> list[str]:
    texts: list[str] = index.to_numpy().astype(f"datetime64[{unit}]").astype(str).tolist()
    return texts
