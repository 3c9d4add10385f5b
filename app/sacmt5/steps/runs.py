"""The runs in a folder."""

from datetime import datetime
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.evidence.evaluation import Verdict
from sacmt5.record import Record
from sacmt5.steps.run_folder import SUMMARY, Run, open_run

MODELS = Path("models")


class Listed(Record):
    folder: Path
    name: str
    symbol: str
    """Or a word for the basket."""
    symbols: tuple[str, ...]
    timeframe: str
    verdict: Verdict
    objections: tuple[str, ...]
    sharpe: float
    sharpe_low: float
    """The 95% interval."""
    sharpe_high: float
    net_return: float
    max_drawdown: float
    trades: int
    tries: int
    tested_from: datetime
    tested_to: datetime
    simulated: bool
    has_models: bool
    """False for a folder that `evaluate` wrote."""


class Listing(Record):
    runs: tuple[Listed, ...]
    """In the order of their folders' names."""
    problems: tuple[str, ...]
    """One for each folder that looks like a run and can't be opened."""


def list_runs(folder: Path | str = MODELS) -> Listing:
    """At any depth, so a sweep's winners are among them."""
    folder, runs, problems = Path(folder), [], []
    if not folder.is_dir() and folder != MODELS:
        raise UserError(f"There is no folder {folder}. Give the one that holds your runs.")
    for path in sorted(folder.rglob(SUMMARY)):
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            continue  # A run that is still being written is hidden.
        try:
            runs.append(_listed(open_run(path.parent)))
        except (UserError, OSError) as error:
            problems.append(str(error))
    return Listing(runs=tuple(runs), problems=tuple(problems))


def _listed(run: Run) -> Listed:
    summary, test = run.summary, run.summary.test
    return Listed(
        folder=run.folder,
        name=summary.name,
        symbol=summary.label,
        symbols=tuple(one.contract.symbol for one in summary.symbols),
        timeframe=summary.inputs.decision,
        verdict=summary.verdict,
        objections=summary.objections,
        sharpe=test.sharpe,
        sharpe_low=summary.significance.low,
        sharpe_high=summary.significance.high,
        net_return=test.net_return,
        max_drawdown=test.max_drawdown,
        trades=test.trades,
        tries=summary.significance.tries,
        tested_from=summary.tested.first,
        tested_to=summary.tested.last,
        simulated=summary.simulated,
        has_models=run.has_models,
    )
