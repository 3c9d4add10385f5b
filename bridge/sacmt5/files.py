"""Writing so that a crash leaves either the old content or the new, never a part."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import platformdirs
from filelock import FileLock

from sacmt5.errors import UserError


def home() -> Path:
    """The per-user state folder."""
    folder = Path(os.environ.get("SACMT5_HOME") or platformdirs.user_state_dir("sacmt5", False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_whole(path: Path, content: bytes) -> None:
    """Create or replace one file."""
    with _draft_beside(path) as draft:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def require_unused(folder: Path) -> None:
    """Refuse a place where `new_folder` would fail, before the work that would then be lost."""
    _clear_abandoned_drafts(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists, and is never overwritten. Choose another --out.")
    place = folder.resolve()
    if place == Path.cwd().resolve() or os.path.ismount(place):
        raise UserError(
            f"{place} is the working folder or a drive, so a finished folder can't take its place. "
            f'Name a new one inside it: --out "{folder / "run"}"'
        )
    above = next((parent for parent in place.parents if parent.exists()), place)
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise UserError(f"{above} is not a folder that you can write in. Choose another --out.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a hidden draft, which becomes `folder` only if the block ends well."""
    require_unused(folder)
    folder = folder.resolve()  # A link to an empty folder stays a link.
    with _draft_beside(folder) as draft:
        draft.mkdir()
        yield draft
        require_unused(folder)
        if folder.exists():
            folder.rmdir()  # Windows won't rename onto even an empty folder.
        draft.rename(folder)


def final_path(path: Path) -> Path:
    """The whole path that something in a draft of `new_folder` will have once that is done."""
    parts = path.resolve().parts
    return Path(*(re.sub(r"^\.(.+)\.[0-9a-f]{8}\.draft$", r"\1", part) for part in parts))


@contextmanager
def _draft_beside(path: Path) -> Iterator[Path]:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_abandoned_drafts(path.parent)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    with _holding(draft):
        yield draft


def _clear_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(f".*.{'[0-9a-f]' * 8}.draft"):
        with suppress(OSError), _holding(draft):  # Fails while its command runs.
            pass


@contextmanager
def _holding(draft: Path) -> Iterator[None]:
    """Lock a draft, and remove it afterwards. The system frees the lock of a killed command."""
    lock = draft.with_suffix(".lock")
    with ExitStack() as afterwards, FileLock(lock, timeout=0):
        afterwards.callback(_remove, lock)  # Once it is closed, for Windows.
        try:
            yield
        finally:
            _remove(draft)


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
