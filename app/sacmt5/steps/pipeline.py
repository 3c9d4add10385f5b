"""From symbols' names to a forward-tested EA: pull, train, compile and test."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.files import require_unused
from sacmt5.progress import Progress, silent
from sacmt5.runs.basket import require_fit
from sacmt5.steps.compile import Build, compile_run
from sacmt5.steps.forward_test import ForwardTest, Options, forward_test
from sacmt5.steps.pull import Pulled, default_folder, folders_of, pull_each
from sacmt5.steps.run_folder import Run
from sacmt5.steps.settings import Settings
from sacmt5.steps.train import train
from sacmt5.terminal.link import EXPORT_BY_HAND, Login, import_package
from sacmt5.terminal.locate import NoTerminalError, choose_terminal, terminal_at
from sacmt5.terminal.locks import sole_use

__all__ = ["Build", "ForwardTest", "Pulled", "Step", "run_pipeline"]

Step = Pulled | Run | ForwardTest | Build


def run_pipeline(
    symbol: str | Sequence[str],
    out: Path | None = None,
    settings: Settings | None = None,
    *,
    history: Path | None = None,
    others: Sequence[Path | str] = (),
    terminal: Path | None = None,
    test_terminal: Path | None = None,
    login: Login | None = None,
    options: Options | None = None,
    progress: Progress = silent,
) -> Iterator[Step]:
    """Yield each step's result as it finishes. Whatever would block a later step is found first.

    Several symbols are one basket, each in a folder of its own under `history`.
    The EA is tested, in `test_terminal` if one is given, and then built in `terminal`, for a demo
    account. Each of `others` is a file or folder of bars, or else a symbol to pull beside `symbol`.
    """
    settings, options = settings or Settings(), options or Options()
    symbols = [symbol] if isinstance(symbol, str) else list(dict.fromkeys(symbol))
    require_fit(len(symbols), settings)
    if out:
        require_unused(out)
    import_package()
    second = terminal_at(test_terminal) if test_terminal else None
    try:
        own = choose_terminal(terminal, besides=second)
    except NoTerminalError as error:
        raise NoTerminalError(f"{error} {EXPORT_BY_HAND}") from None
    tester = second or own
    own.require_tools()
    tester.require_tools()
    with sole_use(tester.install, progress):  # Another command's terminal will close by itself.
        tester.require_closed("--test-terminal")

    folders, others = folders_of(symbols, history), others or settings.with_symbols
    for name in (str(other) for other in others if not Path(other).exists()):
        folders.setdefault(name, default_folder(name, folders[symbols[0]].parent))
    pulls = pull_each(
        folders,
        timeframe=settings.timeframe,
        from_date=settings.from_date,
        to_date=None if settings.inherits_to_date else settings.to_date,
        terminal=own.install,
        login=login,
        clock=settings.clock,
        progress=progress,
    )
    yield from pulls.pulled.values()
    pulls.require_all()  # A smaller basket would be another policy, and cost a try.

    if len(symbols) == 1:
        settings = settings.changed(symbol=pulls.pulled[symbols[0]].contract.symbol)
    run = train(
        [folders[name] for name in symbols],
        out,
        settings,
        others=[folders.get(str(other), Path(other)) for other in others],
        progress=progress,
    )
    yield run

    left = [f'forward-test "{run.folder}" --terminal "{tester.install}"']
    left += [f'compile "{run.folder}" --terminal "{own.install}"']
    try:
        yield forward_test(run.folder, tester.install, options, progress=progress)
        left.pop(0)
        yield compile_run(run.folder, own.install, replace=options.replace, progress=progress)
    except UserError as error:
        commands = "".join(f"\n  sacmt5 {command}" for command in left)
        raise UserError(f"{error}\nThe run is saved. To go on from here:{commands}") from error
