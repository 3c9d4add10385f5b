"""Starting, seeing and closing the platform's programs."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

import psutil

from sacmt5.errors import UserError
from sacmt5.terminal import wine

TERMINAL, EDITOR = "terminal64.exe", "metaeditor64.exe"
CLOSING_SECONDS = 20


def command_line(
    program: Path, files: Mapping[str, Path], *, portable: bool, cwd: Path
) -> str | list[str]:
    """`program /switch:file ...`, spelt in the one way that the platform accepts.

    The quotes must come after the colon. A list of arguments can't say that, so Windows gets one
    string. Wine can't say it at all, so it gets paths relative to `cwd`, which need no quotes.
    """
    flags = ["/portable"] if portable else []
    if wine.ON_WINDOWS:
        switches = [f'/{name}:"{path}"' for name, path in files.items()]
        return " ".join([f'"{program}"', *switches, *flags])
    switches = [f"/{name}:{PureWindowsPath(path.relative_to(cwd))}" for name, path in files.items()]
    return [wine_command(), str(program), *switches, *flags]


def wine_command() -> str:
    if found := shutil.which("wine"):
        return found
    raise UserError(
        "Outside Windows, MetaTrader's programs start through Wine, and `wine` is not on PATH. "
        "Install Wine, or add the folder of the one that runs your terminal to PATH."
    )


@contextmanager
def started(
    program: Path, files: Mapping[str, Path], *, portable: bool, cwd: Path
) -> Iterator[subprocess.Popen[bytes]]:
    """The program runs no longer than the block does."""
    prefix = wine.prefix_of(program)
    in_prefix = {"WINEPREFIX": str(prefix)} if prefix in program.parents else {}
    process = subprocess.Popen(
        command_line(program, files, portable=portable, cwd=cwd),
        cwd=cwd,
        env=os.environ | in_prefix,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield process
    finally:
        if process.poll() is None:
            close([psutil.Process(process.pid)])
        process.wait()


def open_terminals() -> dict[psutil.Process, Path]:
    """Each running terminal, with its install folder."""
    found = {}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if program := _terminal_program(process):
                found[process] = program.resolve().parent
    return found


def _terminal_program(process: psutil.Process) -> Path | None:
    if wine.ON_WINDOWS:
        try:
            program = Path(process.exe())  # Readable even for an elevated process.
        except OSError:  # Windows Python inside Wine can read only the command line.
            program = Path(*process.cmdline()[:1])
        return program if program.name.lower() == TERMINAL else None
    # Wine shows the Windows path as the command, or a loader's name and then the path.
    for word in process.cmdline()[:2]:
        if PureWindowsPath(word).name.lower() == TERMINAL:
            prefix = Path(process.environ().get("WINEPREFIX") or Path.home() / ".wine")
            return process.cwd() / wine.local_path(word, prefix)
    return None


def close(processes: Sequence[psutil.Process]) -> None:
    """Ask first, so that a terminal can save its history. Then insist, helpers included."""
    helpers = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            helpers += process.children(recursive=True)
            if wine.ON_WINDOWS:  # There `terminate` kills, while this closes the window.
                # No pipe: under Wine the desktop that it starts inherits one, and holds it open.
                nowhere = subprocess.DEVNULL
                subprocess.run(
                    ["taskkill", "/PID", str(process.pid)], stdout=nowhere, stderr=nowhere
                )
            else:
                process.terminate()
    _, stubborn = psutil.wait_procs(processes, CLOSING_SECONDS)
    for process in [*stubborn, *helpers]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(stubborn, CLOSING_SECONDS)
