"""The files that a history comes in: one, or those in a folder or an archive."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from sacmt5.errors import UserError
from sacmt5.history.markets import identify
from sacmt5.history.readers.cells import PARQUET, SPREADSHEETS, require_within_limit
from sacmt5.history.symbols import symbol_in_name

MAX_BYTES = 2_000_000_000
"""Of all the parts together, unpacked."""
MAX_FILES = 5_000
CHUNK_BYTES = 1_000_000

PLAIN_TEXT = (".txt", "")
TABLES = (".csv", ".tsv", ".dat", ".prn", *PARQUET, *SPREADSHEETS)
OTHER_ARCHIVES = (".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".zst")
BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""Python unpacks the others a whole block at a time, however large that turns out."""

_DATE_OR_PUNCTUATION = re.compile(r"(?:19|20)\d\d(?:[-_.]?(?:\d\d|q\d)){0,4}(?!\d)|[\W_]")


@dataclass(frozen=True)
class Part:
    file: Path
    member: zipfile.ZipInfo | None = None

    def __str__(self) -> str:
        return f"{self.member.filename} in {self.file}" if self.member else str(self.file)

    @property
    def gzipped(self) -> bool:
        return self._stored_name.lower().endswith(".gz")

    @property
    def name(self) -> PurePosixPath:
        """Once unpacked."""
        name = PurePosixPath(self._stored_name)
        return PurePosixPath(name.stem if self.gzipped else name.name)

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    @property
    def symbol(self) -> str | None:
        return symbol_in_name(self.name.stem) or symbol_in_name(self.file.stem)

    @property
    def _stored_name(self) -> str:
        return self.member.filename if self.member else self.file.name

    def open(self, bytes_before: int) -> pa.NativeFile:
        if self.suffix in (".zip", *OTHER_ARCHIVES) or (
            self.member and self.member.compress_type not in BOUNDED_METHODS
        ):
            raise UserError("only plain zip and gzip archives are opened. Unpack it first.")
        claimed = self.member.file_size if self.member else self.file.stat().st_size
        require_within_limit(bytes_before + claimed, MAX_BYTES, "bytes")
        if not self.member and not self.gzipped:
            return pa.OSFile(str(self.file))
        content = io.BytesIO()
        with self._stored() as stored:
            chunks = gzip.GzipFile(fileobj=stored) if self.gzipped else stored
            while content.write(chunks.read(CHUNK_BYTES)):  # An archive may claim any size.
                require_within_limit(bytes_before + content.tell(), MAX_BYTES, "bytes or more")
        return pa.BufferReader(pa.py_buffer(content.getvalue()))

    @contextmanager
    def _stored(self) -> Iterator[IO[bytes]]:
        with self.file.open("rb") as file, _unpacking():
            if self.member is None:
                yield file
            else:
                with zipfile.ZipFile(file) as archive, archive.open(self.member) as member:
                    yield member


@contextmanager
def reading(place: Path | Part) -> Iterator[None]:
    """Says which file a fault is in."""
    try:
        yield
    except UserError as error:
        raise UserError(f"Can't read {place}: {error}") from None


def parts_of(path: Path) -> list[Part]:
    """Those that may hold bars, by their names alone."""
    files = [path]
    if path.is_dir():
        files = [file for file in sorted(path.iterdir()) if _may_hold_bars(Part(file))]
        files = [file for file in files if not file.is_dir()]
    parts = []
    for file in files:
        with reading(file):
            if not file.is_file():
                raise UserError("there is no such file. Check the path.")
            parts += _members(file) if file.suffix.lower() == ".zip" else [Part(file)]
    with reading(path):
        require_within_limit(len(parts), MAX_FILES, "files")
    return parts


def symbol_in_names(path: Path) -> str | None:
    """From the files in a folder or an archive, or else from its own name."""
    shown = [part.symbol for part in parts_of(path)] if path.exists() else []
    return next(filter(None, [*shown, Part(path.absolute()).symbol]), None)


def require_one_symbol(parts: list[Part]) -> None:
    """Names that show no symbol must be alike but for their dates."""
    first_of: dict[str, Part] = {}
    for part in parts:
        own, outer = (
            _DATE_OR_PUNCTUATION.sub("", name.stem.lower())
            for name in (part.name, Part(part.file).name)
        )
        undated = own or outer
        if undated:
            first_of.setdefault(identify(part.symbol).market if part.symbol else undated, part)
    if len(first_of) > 1:
        one, other, *_ = first_of.values()
        raise UserError(
            f"{one} and {other} are named as different symbols. Give one file, or a folder with "
            "one symbol's files, named alike but for their dates. For a basket, list the files, or "
            "name each with its timeframe: AAPL_D1.csv"
        )


def _members(file: Path) -> list[Part]:
    with file.open("rb") as content, _unpacking():
        members = zipfile.ZipFile(content).infolist()
    parts = (Part(file, member) for member in members if not member.filename.endswith("/"))
    return sorted(filter(_may_hold_bars, parts), key=str)


def _may_hold_bars(part: Part) -> bool:
    """macOS and Excel leave files named ._bars.csv and ~$bars.xlsx."""
    hidden = part.name.name.startswith((".", "~$"))
    return not hidden and part.suffix in (*TABLES, *PLAIN_TEXT, ".zip", *OTHER_ARCHIVES)


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError) as error:
        raise UserError(f"it is damaged ({str(error)[:200]!r}). Download it again.") from None
    except RuntimeError:
        raise UserError("it needs a password, or another zip program. Unpack it first.") from None
