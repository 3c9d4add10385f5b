"""Running a run's EA in the Strategy Tester, and holding the result against Python's."""

import itertools
import shutil
from dataclasses import dataclass
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.export.expert import ExpertKind
from sacmt5.files import new_folder, write_whole
from sacmt5.progress import Progress, silent
from sacmt5.report.write import ForwardFigures, add_forward_test
from sacmt5.steps.compile import build
from sacmt5.steps.forward_test.figures import agreement, deals_by_symbol, doubts, side_by_side
from sacmt5.steps.forward_test.real_ticks import settle_verdict
from sacmt5.steps.forward_test.request import Options, broker_names, request_for
from sacmt5.steps.reconcile import Reconciliation, find_journals, reconcile
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.terminal.locate import Terminal, choose_terminal
from sacmt5.terminal.locks import sole_use
from sacmt5.terminal.report import StrategyReport
from sacmt5.terminal.tester import run_tester

__all__ = ["ForwardTest", "Options", "forward_test"]

FORWARD, JOURNAL, RECONCILIATION = "forward", "journal.csv", "reconciliation.json"


@dataclass(frozen=True, kw_only=True)
class ForwardTest:
    folder: Path
    """The tester's own report, its settings, and the EA's journal."""
    report: StrategyReport
    figures: ForwardFigures
    reconciliation: Reconciliation | None
    doubts: tuple[str, ...]
    """Reasons not to take the result at face value, in plain sentences."""
    upgrade: str | None
    """Why the run's verdict is now `edge`, where real ticks settled it."""
    page: Path
    """The run's report, which now shows this test."""


def forward_test(
    run: Path | str,
    terminal: Path | None = None,
    options: Options | None = None,
    *,
    progress: Progress = silent,
) -> ForwardTest:
    """Compile first, so that the tester can run only the file that was just built."""
    opened, options = open_run(run), options or Options()
    chosen, names = choose_terminal(terminal), broker_names(opened.summary, options)
    request = request_for(opened.summary, options, chosen.symbols_with_history())
    with sole_use(opened.folder, progress):
        folders = (opened.folder / FORWARD / f"{options.expert}_{n}" for n in itertools.count(1))
        folder = next(one for one in folders if not one.exists())
        with sole_use(chosen.install, progress), new_folder(folder) as draft:
            chosen.require_closed("--terminal")
            build(opened, chosen, [options.expert], replace=options.replace, progress=progress)
            progress("Running the Strategy Tester")
            earlier = _journals(chosen, opened)
            limit_seconds = 60 * options.time_limit_minutes
            report = run_tester(chosen, request, draft, time_limit_seconds=limit_seconds)
            if fresh := _journals(chosen, opened) - earlier:
                shutil.copyfile(max(fresh)[1], draft / JOURNAL)

        progress("Reconciling")
        found = _reconciled(opened, folder, options.expert)
        reconciliation = None if isinstance(found, str) else found
        deals = deals_by_symbol(opened.summary, report, names)
        doubted = list(doubts(opened, options.expert, options.tick_model, report, deals, found))
        notes = [agreement(reconciliation), *doubted] if reconciliation else doubted
        upgrade = None
        if reconciliation and options.tick_model == "real-ticks":
            upgrade = settle_verdict(opened, report, reconciliation)
        notes += [upgrade] if upgrade else []
        figures = side_by_side(opened, options.expert, options.tick_model, report, deals, notes)
        return ForwardTest(
            folder=folder,
            report=report,
            figures=figures,
            reconciliation=reconciliation,
            doubts=tuple(doubted),
            upgrade=upgrade,
            page=add_forward_test(opened.folder, figures),
        )


def _journals(terminal: Terminal, run: Run) -> set[tuple[int, Path]]:
    """Those of tester passes, with the time of writing. An account's grows while it trades."""
    return {
        (path.stat().st_mtime_ns, path)
        for folder in terminal.common_files_folders()
        for path in find_journals(folder, run.summary.name)
        if path.name.startswith("tester")
    }


def _reconciled(run: Run, folder: Path, kind: ExpertKind) -> Reconciliation | str:
    """Or else the reason why there is none."""
    if kind == "wizard":
        return "The wizard EA keeps no journal."
    if not (folder / JOURNAL).exists():
        return (
            "The EA left no new journal in the terminals' Common/Files/sacmt5 folder. The tester's "
            "Journal tab shows whether the EA started."
        )
    try:
        found = reconcile(run.folder, folder / JOURNAL)
    except UserError as error:
        return str(error)
    write_whole(folder / RECONCILIATION, found.model_dump_json(indent=2).encode())
    return found
