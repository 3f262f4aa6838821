"""Claiming an output folder and writing files in it, without harm to what is there."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from foldwise import paths
from foldwise.errors import InputError
from foldwise.formatting import redact

MARKER = ".foldwise"  # names the owner of a folder, so that only the same study may write there again
LOCK = ".foldwise.lock"  # is there while a command writes, and means nothing once that has ended
_IGNORED_FILES = {".DS_Store", "Thumbs.db", ".gitkeep", ".hydra", "multirun.yaml", MARKER, LOCK}


@contextlib.contextmanager
def claim_folder(out: Path | None, name: str, owner: str = "comparison") -> Iterator[Path]:
    """Create the folder `out`, or a dated one if it is None, mark it as `owner`'s, and yield it locked.

    A folder that holds files is refused, unless it is already `owner`'s. If nothing was written by the
    end, as after a refused or interrupted study, the folder is removed.
    """
    owner = redact(owner)  # it may be a command line
    with _refusing_unwritable(out):
        folder = _create_dated_folder(name) if out is None else Path(out).expanduser().absolute()
        _refuse_if_taken(folder, owner)  # before a lock file is put among somebody's files
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):  # fails now, and not after the fits, if it is read-only
            pass
    try:
        with locked(folder):
            with _refusing_unwritable(out):
                _refuse_if_taken(folder, owner)  # another command may have come and gone meanwhile
                if _read_owner(folder) != owner:
                    (folder / MARKER).write_text(owner, encoding="utf-8")
            try:
                yield folder
            finally:
                if folder.is_dir() and holds_only_a_claim(folder):
                    (folder / MARKER).unlink()
    finally:
        with contextlib.suppress(OSError):  # unless it is empty
            folder.rmdir()


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands from writing in `folder`, or refuse if one is. A killed process frees its lock."""
    from filelock import FileLock, Timeout

    with contextlib.ExitStack() as stack:
        try:
            if folder.is_dir():
                stack.enter_context(FileLock(folder / LOCK, timeout=0))
                stack.callback(_remove_lock_file, folder)
        except Timeout:
            raise InputError(
                f"Another foldwise command is writing in {folder}. Wait until it has ended, or name "
                "another folder with out=."
            ) from None
        except (OSError, NotImplementedError):  # some clusters' file systems have no locks
            pass
        yield


def holds_only_a_claim(folder: Path) -> bool:
    """Return whether the folder was claimed, and nothing has been written in it."""
    return set(os.listdir(folder)) - {LOCK} == {MARKER}


def replace_file(path: Path, content: str | bytes) -> None:
    """Write a file whole or not at all. Text is written as UTF-8."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(
                content.encode(errors="backslashreplace") if isinstance(content, str) else content
            )
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turn an error while writing to `path` into an `InputError` that says what to do."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. {write_remedy(error)}.") from None


def write_remedy(error: OSError) -> str:
    """Return what the user can do about a failed write, as a sentence without its full stop."""
    if isinstance(error, PermissionError):  # Windows refuses to replace a file that Excel has open
        return "Close the file if another program has it open, or write elsewhere with out="
    return "Free some space, or write elsewhere with out="


def safe_name(name: str) -> str:
    """Return `name` in a form that can be part of a folder's name."""
    return re.sub(r"[^\w.=,-]+", "_", name).strip("._")[:80] or "study"


def short_path(path: Path) -> Path:
    """Return the path to show in the terminal: relative to the working folder, if it is inside it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


@contextlib.contextmanager
def _refusing_unwritable(out: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write in {out or paths.outputs()}: {error.strerror}. Name another folder with out=."
        ) from None


def _remove_lock_file(folder: Path) -> None:
    with contextlib.suppress(OSError):  # on Windows, filelock removes it once it is closed
        (folder / LOCK).unlink()


def _create_dated_folder(name: str) -> Path:
    """Create a folder under outputs/, numbered if another study took its name in the same second."""
    stem = f"{datetime.now():%Y-%m-%d_%H%M%S}_{safe_name(name)}"
    paths.outputs().mkdir(exist_ok=True)
    for attempt in itertools.count(1):
        folder = paths.outputs() / (stem if attempt == 1 else f"{stem}_{attempt}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def _read_owner(folder: Path) -> str:
    marker = folder / MARKER
    return marker.read_text(encoding="utf-8", errors="replace") if marker.is_file() else ""


def _refuse_if_taken(folder: Path, owner: str) -> None:
    if folder.is_file():
        raise InputError(f"out={folder} is a file. Name a new or empty folder.")
    if not folder.exists() or redact(_read_owner(folder)) == owner:
        return
    held = sorted(entry.name for entry in folder.iterdir() if entry.name not in _IGNORED_FILES)
    if held:
        what = (
            "the results of another study" if _read_owner(folder) else f"other files ({', '.join(held[:3])})"
        )
        raise InputError(
            f"out={folder} already holds {what}, which foldwise will not overwrite. "
            "Name a new or empty folder; finished fits come from the cache either way."
        )
