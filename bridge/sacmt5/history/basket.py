"""The symbols that a path holds: a path for each."""

from pathlib import Path

from sacmt5.errors import UserError
from sacmt5.history.load import is_pulled
from sacmt5.history.markets import identify
from sacmt5.history.readers.parts import Part, parts_of


def symbol_paths(path: Path) -> tuple[list[Path], list[str]]:
    """A folder of several symbols' files or folders gives each of them. No bars are read.

    Also a note on the files beside them that are named as no symbol.
    """
    found, unnamed = _within(path) if path.is_dir() and not is_pulled(path) else ([path], [])
    names = ", ".join(file.name for file in unnamed)
    note = f"In {path}, these show no symbol in their names, and were left out: {names}."
    return found, [note] if unnamed else []


def _within(folder: Path) -> tuple[list[Path], list[Path]]:
    files = list(dict.fromkeys(part.file for part in parts_of(folder)))
    by_market: dict[str, list[Path]] = {}
    for file in files:
        by_market.setdefault(
            identify(symbol).market if (symbol := Part(file).symbol) else "", []
        ).append(file)
    unnamed = by_market.pop("", [])
    inner = [
        one for one in sorted(folder.iterdir()) if one.is_dir() and not one.name.startswith(".")
    ]
    inner = [one for one in inner if is_pulled(one) or (not files and parts_of(one))]
    if not inner and len(by_market) < 2:
        return [folder], []
    for one, *more in by_market.values():
        if more:
            raise UserError(
                f"{folder} holds several symbols, and {one.name} and {more[0].name} are of one. "
                "Give each symbol one file, or a folder of its own."
            )
    return [*(file for [file] in by_market.values()), *inner], unnamed
