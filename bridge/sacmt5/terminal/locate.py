"""Finding the terminal: its install folder, and the data folder that holds its MQL5 tree."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.terminal import wine
from sacmt5.terminal.processes import EDITOR, TERMINAL, open_terminals, wine_command
from sacmt5.terminal.text import decode

SECOND_TERMINAL = (
    "To keep it open, test in a second one: copy its install folder, start the copy once with "
    "`terminal64.exe /portable`, log in, close it, and give the copy's folder"
)


class NoTerminalError(UserError):
    """There is no terminal to use, as opposed to one that misbehaves."""


@dataclass(frozen=True)
class Terminal:
    install: Path
    data: Path | None
    """None until the terminal has been started once."""

    @property
    def portable(self) -> bool:
        return self.data == self.install

    @property
    def program(self) -> Path:
        return _named(self.install, TERMINAL)

    def editor(self) -> Path:
        if (editor := _named(self.install, EDITOR)).is_file():
            return editor
        raise UserError(f"{self.install} has no {EDITOR}. Run MetaTrader 5's installer again.")

    def data_folder(self) -> Path:
        if self.data is None:
            raise UserError(
                f"The terminal in {self.install} has no data folder yet. "
                "Start it once (a copy with /portable), log in, and close it."
            )
        return self.data

    def require_tools(self) -> None:
        """All that it takes to compile and to test."""
        self.data_folder()
        self.editor()
        if not wine.ON_WINDOWS:
            wine_command()

    def common_files_folders(self) -> list[Path]:
        """Where EAs write shared files. A portable terminal uses the same place."""
        profiles = wine.profile_folders(wine.prefix_of(self.install))
        return [profile / "Common" / "Files" for profile in profiles]

    def symbols_with_history(self) -> list[str]:
        """On any of its servers. It is all that a closed terminal shows of their names."""
        folders = self.data_folder().glob("[Bb]ases/*/[Hh]istory/*/")
        return sorted({folder.name for folder in folders})

    def is_open(self) -> bool:
        return self.install in open_terminals().values()

    def require_closed(self, option: str) -> None:
        if self.is_open():
            raise UserError(
                f"The terminal in {self.install} is open, and its Strategy Tester can't be started "
                f"from outside until you close it. {SECOND_TERMINAL} as {option}."
            )


def terminal_at(folder: Path) -> Terminal:
    install = folder.expanduser().resolve()
    if install.is_file():
        install = install.parent
    if not _named(install, TERMINAL).is_file():
        raise NoTerminalError(
            f"{install} has no {TERMINAL}. Give the folder that MetaTrader 5 is installed in."
        )
    registered = _registered(wine.prefix_of(install))
    candidates = [data for data, origin in registered if origin == install] + [install]
    with_tree = [data for data in candidates if (data / "MQL5").is_dir()]
    return Terminal(install, max(with_tree, key=_last_used, default=None))


def find_terminals() -> list[Terminal]:
    """Those that are running, that have a data folder, or that lie in the usual places."""
    installs = set(open_terminals().values())
    for prefix in wine.known_prefixes():
        installs.update(origin for _, origin in _registered(prefix))
        for programs in wine.program_folders(prefix):
            installs.update(found.resolve().parent for found in programs.glob(f"*/{TERMINAL}"))
    return [terminal_at(path) for path in sorted(installs) if _named(path, TERMINAL).is_file()]


def choose_terminal(folder: Path | None = None, *, besides: Terminal | None = None) -> Terminal:
    """The terminal in `folder`, or else the only one on this machine."""
    if folder is not None:
        return terminal_at(folder)
    found = find_terminals()
    found = [terminal for terminal in found if terminal != besides] or found
    if not found:
        raise NoTerminalError(
            "No MetaTrader 5 terminal was found. Install one, or give its folder with --terminal."
        )
    if len(found) > 1:
        choices = "".join(f'\n  --terminal "{terminal.install}"' for terminal in found)
        raise UserError(f"There are {len(found)} terminals. Choose one:{choices}")
    return found[0]


def _registered(prefix: Path) -> Iterator[tuple[Path, Path]]:
    """Each data folder in the user's profile, with the install folder that it belongs to."""
    for profile in wine.profile_folders(prefix):
        for origin in sorted(profile.glob("*/origin.txt")):
            written = decode(origin.read_bytes()).strip("\0\r\n ")
            if written and "\0" not in written:
                yield origin.parent, wine.local_path(written, prefix).resolve()


def _last_used(data: Path) -> float:
    """A terminal that was started both with and without /portable has two data folders."""
    return max((log.stat().st_mtime for log in data.glob("[Ll]ogs/[0-9]*.log")), default=0)


def _named(folder: Path, name: str) -> Path:
    """The installer writes `MetaEditor64.exe`, and under Wine the file system minds the case."""
    return next((path for path in folder.glob("*") if path.name.lower() == name), folder / name)
