"""Finished fits, kept by content.

Each file holds the fits of one model on one data set, or the inner fits within one training set. Records
are only ever appended, each with its own checksum, so a kill, a full disk or another study writing at the
same time costs at most a record.
"""

from __future__ import annotations

import contextlib
import json
import math
import os
import struct
import time
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from foldwise.predictions import FitResult, Predictions

SUFFIX = ".fits"
_MAGIC = b"\x89foldwise2"  # records of another layout are skipped, like damaged ones
# The magic, the split's key, the bytes of text, the bytes of arrays, and the checksum.
_HEADER = struct.Struct(f"<{len(_MAGIC)}s16sIQI")
_PREDICTIONS = ("test", "train")
_NOT_PLAIN = (*_PREDICTIONS, "extras", "left_out")  # the last is empty in all that is cached
_PLAIN = {one.name: getattr(FitResult(), one.name) for one in fields(FitResult) if one.name not in _NOT_PLAIN}
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class Cache:
    """A folder of finished fits."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problem = ""  # why fits could not be kept; the study goes on without

    def has(self, cell: str) -> bool:
        """Return whether any fits are kept in the file of `cell`."""
        return os.path.exists(os.path.join(self.folder, cell + SUFFIX))

    def read(self, cell: str, keys: Collection[bytes]) -> dict[bytes, FitResult]:
        """Return the results kept under `keys`. One that was timed alone wins over one that was shared."""
        path = self.folder / (cell + SUFFIX)
        try:
            content = path.read_bytes()
        except OSError:
            return {}
        with contextlib.suppress(OSError):
            path.touch()  # pruning goes by last use
        found: dict[bytes, FitResult] = {}
        for key, text, arrays in _records(content):
            if key in keys and not (key in found and found[key].alone):
                found[key] = _decode(text, arrays)
        return found

    def write(self, cell: str, key: bytes, result: FitResult) -> None:
        """Append one result to the file of `cell`. If that fails, `problem` says why."""
        path = os.path.join(self.folder, cell + SUFFIX)
        try:
            try:
                descriptor = os.open(path, _APPEND, 0o666)
            except FileNotFoundError:
                self.folder.mkdir(parents=True, exist_ok=True)
                descriptor = os.open(path, _APPEND, 0o666)
            try:
                os.write(descriptor, _encode(key, result))
            finally:
                os.close(descriptor)
        except OSError as error:
            self.problem = f"{self.folder}: {error.strerror}"


@dataclass(frozen=True)
class CacheFile:
    """One file of the cache."""

    path: Path
    size: int
    unused_days: float


def cache_files(folder: Path) -> list[CacheFile]:
    """Return the cache's files, longest unused first."""
    files = []
    for path in folder.glob("*" + SUFFIX):
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            files.append(CacheFile(path, status.st_size, (time.time() - status.st_mtime) / 86400))
    return sorted(files, key=lambda file: -file.unused_days)


def prune(folder: Path, days: float | None, max_bytes: float | None) -> list[CacheFile]:
    """Remove what has gone unused for `days`, then the longest unused until `max_bytes` are left."""
    files = cache_files(folder)
    left, removed = sum(file.size for file in files), []
    for file in files:
        if (days is not None and file.unused_days >= days) or (max_bytes is not None and left > max_bytes):
            file.path.unlink(missing_ok=True)
            left -= file.size
            removed.append(file)
    return removed


def _encode(key: bytes, result: FitResult) -> bytes:
    arrays = {f"extras.{name}": array for name, array in result.extras.items()}
    kinds = {}
    for part in _PREDICTIONS:
        if (predictions := getattr(result, part)) is not None:
            kinds[part], arrays[f"{part}.y_pred"] = predictions.score_kind, predictions.y_pred
            if predictions.y_score is not None:
                arrays[f"{part}.y_score"] = predictions.y_score
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    values = {name: getattr(result, name) for name in _PLAIN}
    values = {name: value for name, value in values.items() if not _is_default(value, _PLAIN[name])}
    text = json.dumps([values, kinds, layout], separators=(",", ":")).encode()
    body = b"".join([text, *(array.tobytes() for array in arrays.values())])
    checksum = zlib.crc32(body, zlib.crc32(key))
    return _HEADER.pack(_MAGIC, key, len(text), len(body) - len(text), checksum) + body


def _is_default(value: object, default: object) -> bool:
    return value == default or (isinstance(value, float) and math.isnan(value))


def _records(content: bytes) -> Iterator[tuple[bytes, memoryview, memoryview]]:
    """Yield the intact records. After damage, reading goes on at the next magic."""
    view, position = memoryview(content), content.find(_MAGIC)
    while 0 <= position <= len(content) - _HEADER.size:
        _, key, text_size, arrays_size, checksum = _HEADER.unpack_from(content, position)
        start = position + _HEADER.size
        body = view[start : start + text_size + arrays_size]
        intact = len(body) == text_size + arrays_size and zlib.crc32(body, zlib.crc32(key)) == checksum
        if intact:
            yield key, body[:text_size], body[text_size:]
        position = content.find(_MAGIC, start + len(body) if intact else position + 1)


def _decode(text: memoryview, content: memoryview) -> FitResult:
    values, kinds, layout = json.loads(bytes(text))
    arrays: dict[str, dict[str, np.ndarray]] = {"extras": {}}
    offset = 0
    for path, (dtype, shape) in layout.items():
        part, _, name = path.partition(".")
        array = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape).copy()
        arrays.setdefault(part, {})[name] = array
        offset += array.nbytes
    values |= {part: Predictions(**arrays[part], score_kind=kind) for part, kind in kinds.items()}
    return FitResult(**values | {"warnings": tuple(values.get("warnings", ())), "extras": arrays["extras"]})
