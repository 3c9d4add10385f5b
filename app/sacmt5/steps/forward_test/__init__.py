"""Running a run's EA in the Strategy Tester, and holding the result against Python's."""

import itertools
import shutil
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path, PureWindowsPath

from sacmt5.errors import UserError
from sacmt5.export.expert import ExpertKind, expert_inputs, expert_path
from sacmt5.files import new_folder, write_whole
from sacmt5.progress import Progress, silent
from sacmt5.report.write import ForwardFigures, add_forward_test
from sacmt5.runs.expert import deployment_of
from sacmt5.steps.compile import build
from sacmt5.steps.forward_test.figures import agreement, doubts, side_by_side, unseen_days
from sacmt5.steps.forward_test.real_ticks import settle_verdict
from sacmt5.steps.reconcile import Reconciliation, find_journals, reconcile
from sacmt5.steps.run_folder import Run, open_run
from sacmt5.terminal.locate import Terminal, choose_terminal
from sacmt5.terminal.locks import sole_use
from sacmt5.terminal.report import StrategyReport
from sacmt5.terminal.tester import TICK_MODELS, Request, run_tester

FORWARD, JOURNAL, RECONCILIATION = "forward", "journal.csv", "reconciliation.json"


@dataclass(frozen=True, kw_only=True)
class Options:
    """Whatever is None comes from the run."""

    expert: ExpertKind = "target"
    from_date: date | None = None
    to_date: date | None = None
    """Both dates are the server's, and are included. By default they span the unseen test."""
    symbol: str | None = None
    tick_model: str = "real-ticks"
    deposit: int | None = None
    leverage: int = 100
    time_limit_minutes: float = 60
    replace: bool = False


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
    request, chosen = _request(opened, options), choose_terminal(terminal)
    with sole_use(opened.folder, progress):
        names = (opened.folder / FORWARD / f"{options.expert}_{n}" for n in itertools.count(1))
        folder = next(name for name in names if not name.exists())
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
        doubted = list(doubts(opened.summary, options.tick_model, report, found))
        notes = [agreement(reconciliation), *doubted] if reconciliation else doubted
        upgrade = None
        if reconciliation and options.tick_model == "real-ticks":
            upgrade = settle_verdict(opened, report, reconciliation)
        notes += [upgrade] if upgrade else []
        figures = side_by_side(opened, options.expert, options.tick_model, report, notes)
        return ForwardTest(
            folder=folder,
            report=report,
            figures=figures,
            reconciliation=reconciliation,
            doubts=tuple(doubted),
            upgrade=upgrade,
            page=add_forward_test(opened.folder, figures),
        )


def _request(run: Run, options: Options) -> Request:
    summary = run.summary
    if options.tick_model not in TICK_MODELS:
        raise UserError(f"--model is one of {', '.join(TICK_MODELS)}, not {options.tick_model}.")
    first_unseen, last_tested = unseen_days(summary)
    first = options.from_date or first_unseen
    # After the run's own bars, the test can go on to yesterday.
    yesterday = date.today() - timedelta(days=1)
    last = options.to_date or (last_tested if first <= last_tested else yesterday)
    if first > last:
        raise UserError(
            f"There are no days from {first} to {last} to test. These models have seen nothing "
            f"from {first_unseen} on. Choose other dates with --from and --to."
        )
    source = PureWindowsPath(expert_path(summary.name, options.expert))
    return Request(
        expert=source.relative_to("Experts").with_suffix(".ex5"),
        inputs=expert_inputs(deployment_of(summary), options.expert),
        symbol=options.symbol or summary.contract.symbol,
        # The EA reads H1 bars, and a test on open prices serves nothing finer than its period.
        timeframe=summary.inputs.timeframe.hourly_or_finer,
        from_date=first,
        to_date=min(last, date.max - timedelta(days=1)) + timedelta(days=1),
        tick_model=options.tick_model,
        deposit=options.deposit or max(round(summary.rules.deposit), 1),
        currency=summary.contract.account_currency,
        leverage=options.leverage,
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
