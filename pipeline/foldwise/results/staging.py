"""Writing a folder's files so that a full disk damages nothing that was there before."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from foldwise.errors import InputError
from foldwise.outfolder import write_remedy
from foldwise.results import tables

STAGE = ".unfinished"
_OURS = ("manifest.json", "study.yaml", *tables.SCHEMAS, "models.json", "datasets")


class Stage:
    """New files, kept in a subfolder until all are complete."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / STAGE
        self._digests: dict[str, Any] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._digests

    def append(self, name: str, content: bytes) -> None:
        """Add `content` to the end of the file `name`."""
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("ab") as file:
            file.write(content)
        self._digests.setdefault(name, hashlib.sha256()).update(content)

    def digests(self) -> dict[str, str]:
        """Return the SHA-256 of each file so far."""
        return {name: digest.hexdigest() for name, digest in self._digests.items()}


@contextmanager
def staged(folder: Path) -> Iterator[Stage]:
    """Replace the results in `folder` with the files appended to the stage, or leave them as they were."""
    stage = Stage(folder)
    shutil.rmtree(stage.path, ignore_errors=True)  # left by a run that was killed
    try:
        with _disk_errors(folder):
            yield stage
            _swap(folder, stage.path)
    finally:
        shutil.rmtree(stage.path, ignore_errors=True)


def _swap(folder: Path, stage: Path) -> None:
    """The old manifest leaves first and the new one arrives last, so a mixture never passes as whole."""
    (stage / "earlier").mkdir()
    moves = [(folder / name, stage / "earlier" / name) for name in _OURS if name != "study.yaml"]
    moves += [(stage / name, folder / name) for name in reversed(_OURS)]
    done = []
    try:
        for source, target in moves:
            if os.path.lexists(source):
                source.replace(target)
                done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            if target.name != "study.yaml":  # the same study; it marks the folder as this study's
                target.replace(source)
        raise


@contextmanager
def _disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write the results to {folder}: {error.strerror or error}. Earlier results there are "
            f"unharmed. {write_remedy(error)}, then run the same command: cached fits are not redone."
        ) from None
