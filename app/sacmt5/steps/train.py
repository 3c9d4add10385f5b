"""Learn, judge, export and report."""

import uuid
from collections.abc import Sequence
from concurrent.futures import Executor
from datetime import datetime
from pathlib import Path

from sacmt5.export.runtime import safe_name
from sacmt5.files import require_unused
from sacmt5.history.load import History
from sacmt5.market.simulated import SIMULATED, simulate_bars, simulate_basket
from sacmt5.progress import Progress, silent
from sacmt5.runs.basket import Sources, read_basket
from sacmt5.runs.experiment import set_up
from sacmt5.steps.run_folder import Run
from sacmt5.steps.settings import DEFAULTS, Settings


def train(
    bars: Sources,
    out: Path | str | None = None,
    settings: Settings = DEFAULTS,
    *,
    daily: Path | None = None,
    others: Sequence[Path | str | History] = (),
    progress: Progress = silent,
    executor: Executor | None = None,
    tries: int = 1,
    search: str | None = None,
    notes: tuple[str, ...] = (),
) -> Run:
    """Train on a file, a pulled folder or a `History`, and write the run at `out`.

    Several of those, or a folder of several symbols, are one basket.

    `daily` is a D1 file to check the bars against, and `others` are the bars of symbols that are
    only inputs. If you chose these settings from several, give their number as `tries`: the verdict
    allows for it. Runs that share those tries count them once, if you name them one `search`.
    `notes` are added to the report. An `executor`, such as a Dask client's, is given each symbol's
    features and the test of its folds.
    """
    if out is not None:
        require_unused(Path(out))
    progress("Reading the bars")
    experiment = set_up(read_basket(bars, settings, daily, others), settings)
    folder = Path(out or new_run_folder(experiment.label))

    progress("Starting TensorFlow")
    from sacmt5.runs.training import run_experiment  # Late, so that bad input is refused at once.

    return run_experiment(
        experiment,
        folder,
        progress=progress,
        tries=tries,
        search=search,
        notes=notes,
        spread=executor.map if executor else map,
    )


def demo(
    out: Path | str | None = None, *, basket: bool = False, progress: Progress = silent
) -> Run:
    """`train` on a simulated market with an edge that no real market has, or on several."""
    if not basket:
        return train(demo_history(), out, progress=progress)
    histories = [
        History(symbol=f"{SIMULATED}{n}", bars=bars) for n, bars in enumerate(simulate_basket(), 1)
    ]
    return train(histories, out, DEFAULTS.changed(rules={"deposit": 100_000}), progress=progress)


def demo_history() -> History:
    return History(symbol=SIMULATED, bars=simulate_bars().bars)


def new_run_folder(symbol: str) -> Path:
    """The random end keeps apart two commands that start in the same minute."""
    name = f"{safe_name(symbol)}_{datetime.now():%Y%m%d_%H%M}_{uuid.uuid4().hex[:4]}"
    return Path("models", name)
