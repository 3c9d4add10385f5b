"""`report.html`: one file that opens offline."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import ValidationError

from sacmt5.errors import UserError
from sacmt5.evidence import verdict
from sacmt5.evidence.judge import BacktestResult
from sacmt5.evidence.learning import Learning
from sacmt5.evidence.summary import Summary
from sacmt5.files import final_path, write_whole
from sacmt5.report import advice, basket, folds, ideas, labels
from sacmt5.report.figures import ForwardFigures, Page
from sacmt5.report.learning_charts import importance_chart, learning_charts
from sacmt5.report.sizes import bands_of
from sacmt5.report.tape import tape_of
from sacmt5.report.trading_charts import forward_chart, monthly_returns, trading_charts

__all__ = ["ForwardFigures", "add_forward_test", "render", "write_report"]

REPORT, PAGE = "report.html", "report.json"
MOST_BYTES = 7_850_000
"""Short of 8 MB by the tape's scripts and a forward test."""


def write_report(
    folder: Path,
    summary: Summary,
    result: BacktestResult,
    learning: Learning | None,
    *,
    run: Path,
    bars: Sequence[Path],
) -> Path:
    """`run` holds the models, and `bars` were tested. The page's commands name both."""
    bands = list(map(bands_of, result.symbols))
    page = Page(
        charts=trading_charts(result, summary.folds),
        monthly_returns=monthly_returns(result),
        flat_reason=None if summary.test.trades else advice.flat_reason(summary, result, bands),
        learning=learning,
        run_path=str(final_path(run)),
        bars_paths=tuple(str(path.resolve()) for path in bars),
    )
    room_bytes = MOST_BYTES - len(_html(summary, page))
    page = page.model_copy(update={"tape": tape_of(result, bands, room_bytes)})
    return _write(folder, summary, page)


def add_forward_test(folder: Path, figures: ForwardFigures) -> Path:
    """Write a finished run's report again, with a Strategy Tester run in it."""
    summary, stored = (
        Summary.model_validate_json((folder / "summary.json").read_bytes()),
        folder / PAGE,
    )
    try:
        # A run that was shared without its prices still gets the verdict and the tables.
        page = Page.model_validate_json(stored.read_bytes()) if stored.exists() else Page()
    except ValidationError as error:
        raise UserError(
            f"{stored} is damaged. Restore it from a copy, or delete it to get a report without "
            "the charts of the test."
        ) from error
    forward = page.forward | {figures.title: figures}
    changes = {"forward": forward, "run_path": str(folder.resolve())}
    return _write(folder, summary, page.model_copy(update=changes))


def render(template: str, **context: object) -> str:
    """A page with all its text escaped. `plotly_js` is there for it to embed."""
    plotly_js = (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
    return _templates().get_template(template).render(plotly_js=plotly_js, **context)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("sacmt5.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["as"] = format
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates


def _html(summary: Summary, page: Page) -> bytes:
    return render(
        "report.html",
        run=summary,
        page=page,
        rule=verdict,
        labels=labels,
        advice=advice,
        basket=basket,
        ideas=ideas,
        folds=folds,
        forward_chart=forward_chart,
        learning_charts=learning_charts,
        importance_chart=importance_chart,
    ).encode()


def _write(folder: Path, summary: Summary, page: Page) -> Path:
    html = _html(summary, page)
    write_whole(folder / PAGE, page.model_dump_json().encode())
    write_whole(folder / REPORT, html)
    return folder / REPORT
