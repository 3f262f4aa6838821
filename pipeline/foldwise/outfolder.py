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

MARKER = ".foldwise"  # names the owner of a folder, so that only the same study may write there again
_IGNORED_FILES = {".DS_Store", "Thumbs.db", ".gitkeep", ".hydra", "multirun.yaml"}


def claim_folder(out: Path | None, name: str, owner: str = "comparison") -> Path:
    """Create the folder `out`, or a dated one if it is None, mark it as `owner`'s and return it.

    A folder that holds files is refused, unless it is already `owner`'s.
    """
    try:
        folder = _create_dated_folder(name) if out is None else Path(out).expanduser().absolute()
        _refuse_if_taken(folder, owner)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):  # fails now, and not after the fits, if it is read-only
            pass
        if _read_owner(folder) != owner:
            (folder / MARKER).write_text(owner, encoding="utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot write in {out or paths.outputs()}: {error.strerror}. Name another folder with out=."
        ) from None
    return folder


def release_if_unused(folder: Path) -> None:
    """Remove a claimed folder in which nothing was written, as after a refused or interrupted study."""
    if folder.is_dir() and [entry.name for entry in folder.iterdir()] == [MARKER]:
        (folder / MARKER).unlink()
        folder.rmdir()


def replace_file(path: Path, text: str) -> None:
    """Write a UTF-8 file whole or not at all."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(text.encode(errors="backslashreplace"))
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
    if not folder.exists() or _read_owner(folder) == owner:
        return
    held = sorted(entry.name for entry in folder.iterdir() if entry.name not in {*_IGNORED_FILES, MARKER})
    if held:
        what = (
            "the results of another study" if _read_owner(folder) else f"other files ({', '.join(held[:3])})"
        )
        raise InputError(
            f"out={folder} already holds {what}, which foldwise will not overwrite. "
            "Name a new or empty folder; finished fits come from the cache either way."
        )
