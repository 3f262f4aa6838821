"""Reading any data file as a table: decompress it, find its format, decode its text and call the reader."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.columns.numbers import read_numbers
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions, parse_options
from foldwise.data.readers import c45, statistical
from foldwise.data.readers.arff import looks_like_arff, read_arff
from foldwise.data.readers.delimited import read_delimited
from foldwise.data.readers.excel import read_excel
from foldwise.data.readers.parquet import read_parquet
from foldwise.data.readers.svmlight import looks_like_svmlight, read_svmlight
from foldwise.data.table import MEGABYTE, RawTable, check_decompressed_size
from foldwise.decoding import UTF_8, WINDOWS_1252, decode
from foldwise.errors import InputError, suggest
from foldwise.limits import Limits

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_MAX_UNMEASURED_BYTES = 256 * MEGABYTE
_BINARY_FORMAT_BY_START = {b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel", b"PAR1\x15": "parquet"}
_TEXT_FORMAT_BY_SUFFIX = {".arff": "arff", ".svm": "svmlight", ".svmlight": "svmlight", ".libsvm": "svmlight"}


def load_table(
    path: Path,
    options: ReadOptions,
    limits: Limits,
    header_hint: str | None = None,
    label_columns: Collection[str] = (),
) -> RawTable:
    """Read a file as a RawTable, with its text as it was written.

    `header_hint` is the name of a column, which helps to find the header. The `label_columns` are never
    parsed as numbers.
    """
    if format_suffix(path) == ".names" and options.format in (None, "c45") and path.is_file():
        path, options = _c45_data_file(path), options.model_copy(update={"format": "c45"})
    source, data = path.name, _read_bytes(path, limits)
    file_format = options.format or _binary_format(data)
    if file_format == "excel":
        table = read_excel(data, source, options, limits, header_hint)
    elif file_format == "parquet":
        table = read_parquet(data, source, limits)
    elif file_format == "r":
        table = statistical.read_r(data, source, options)
    elif file_format in statistical.STARTS:
        table = statistical.read_package_file(data, source, file_format, options)
    else:
        return _read_text(path, data, options, limits, header_hint, label_columns)
    return replace(table, format=file_format)


def _read_text(
    path: Path,
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    header_hint: str | None,
    label_columns: Collection[str],
) -> RawTable:
    source = path.name
    data, notices = _as_utf8(data, source, options.encoding)
    file_format = options.format or _text_format(path, data, options)
    if file_format == "c45":
        try:
            declarations = _read_c45_names(path, options, limits)
        except InputError as error:
            if options.format:
                raise
            # Many .names files are descriptions in prose.
            notices.append(Notice("note", "names_file", f"Read as plain text. {error}"))
            file_format = "csv"
    if file_format == "c45":
        table = c45.read_c45(data, source, declarations, options)
    elif file_format == "arff":
        table = read_arff(data, source, options)
    elif file_format == "svmlight":
        table = read_svmlight(data, source, limits)
    else:
        table = read_delimited(data, source, options, header_hint, label_columns)
    return replace(table, format=file_format).with_notices(*notices)


def read_table(
    path: Path, options: Mapping[str, Any] | ReadOptions | None = None, limits: Limits | None = None
) -> pd.DataFrame:
    """Read a file as a DataFrame. `options` are the reader keys of an entry.

    A column of nothing but numbers and missing values becomes floats. Any other stays text, without
    surrounding spaces, and only its empty cells are missing; one that the file declares nominal is a
    category. What was skipped or assumed is in `attrs["notices"]`. Sparse columns are made dense.
    """
    options = parse_options(options, Path(path).name)
    table = load_table(Path(path), options, limits or Limits())
    frame = pd.DataFrame({name: _typed_column(table, name, options) for name in table.columns})
    if table.matrix is not None:
        frame = pd.concat([pd.DataFrame(table.matrix.toarray(), columns=table.matrix_names), frame], axis=1)
    frame.attrs["notices"] = table.notices
    return frame


def _typed_column(table: RawTable, name: str, options: ReadOptions) -> Any:
    column = table.columns[name]
    if cells.is_datetime(column):
        return column
    if name not in table.categorical:
        numbers = read_numbers(table, name, options)
        if not numbers.unparsed.any() and not numbers.codes:
            return numbers.values
    rows, texts = cells.distinct(cells.as_text(column))
    values = np.array([cells.clean_text(text) or None for text in texts.to_pylist()], dtype=object)[rows]
    if name in table.ordered:
        return pd.Categorical(
            values, list(dict.fromkeys(map(cells.clean_text, table.ordered[name]))), ordered=True
        )
    return pd.Categorical(values) if name in table.categorical else values


# Paths and formats


def resolve_path(path: str, base: Path) -> Path:
    """Return the file that an entry's `path` names, relative to `base`. An address is refused."""
    if "://" in path or "\0" in path:
        raise InputError("A data set's path must name a file on this machine. Download the file first.")
    return base / (Path.home() / path[2:] if path.startswith("~/") else path)


def without_compression(path: Path) -> Path:
    """Return `path` without a final suffix such as .gz."""
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED_SUFFIXES else path


def format_suffix(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case: .csv for DATA.CSV.gz."""
    return without_compression(path).suffix.lower()


def _binary_format(data: bytes) -> str | None:
    found = [name for start, name in _BINARY_FORMAT_BY_START.items() if data.startswith(start)]
    found += [name for name, start in statistical.STARTS.items() if start.match(data)]
    return found[0] if found else None


def _text_format(path: Path, data: bytes, options: ReadOptions) -> str:
    if named := _TEXT_FORMAT_BY_SUFFIX.get(format_suffix(path)):
        return named
    if options.separator or options.columns or options.header is not None:
        return "csv"
    if looks_like_arff(data):
        return "arff"
    if looks_like_svmlight(data):
        return "svmlight"
    return "c45" if format_suffix(path) in c45.SUFFIXES and c45.sibling(path, ".names") else "csv"


def c45_test_file(path: Path, table: RawTable) -> Path | None:
    """Return the STEM.test beside `path`, if there is one and `table` was read from it as C4.5 data."""
    is_c45 = (
        table.target is not None
        and format_suffix(path) in (".names", ".data")
        and c45.sibling(path, ".names")
    )
    return c45.sibling(path, ".test") if is_c45 else None


def _c45_data_file(path: Path) -> Path:
    if (found := c45.sibling(path, ".data")) is None:
        raise InputError(f"{path}: this declares the attributes, but {path.stem}.data is not beside it.")
    return found


def _read_c45_names(path: Path, options: ReadOptions, limits: Limits) -> c45.Names:
    if (found := c45.sibling(path, ".names")) is None:
        raise InputError(
            f"{path}: C4.5 data need their attributes declared in {path.stem}.names beside them."
        )
    data, _ = _as_utf8(_read_bytes(found, limits), found.name, options.encoding)
    return c45.read_names(data, found.name)


# Bytes


def _read_bytes(path: Path, limits: Limits) -> bytes:
    """Return the file's content, decompressed if its first bytes say so, whatever its suffix."""
    try:
        if not path.is_file():
            raise InputError(_why_not_a_file(path))
        with path.open("rb") as file:
            opener = _decompressor(file.read(10), path)
        return path.read_bytes() if opener is None else _decompress(opener, path, limits)
    except PermissionError:
        raise InputError(f"{path}: no permission to read it. Check its access rights.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(
            f"{path}: cannot be read ({error}). If it is damaged, copy or save it again."
        ) from None


def _why_not_a_file(path: Path) -> str:
    if path.exists():
        return f"{path}: this is not a file. Name the data file itself."
    neighbours = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
    return f"{path}: there is no such file. {suggest(path.name, neighbours, 'Check the path.')}"


def _decompressor(start: bytes, path: Path) -> Callable[[Path], Any] | None:
    if start.startswith(b"\x1f\x8b"):
        return gzip.open
    if re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", start):
        return bz2.open
    if start.startswith(b"\xfd7zXZ\0"):
        return lzma.open
    return _open_only_member if start.startswith(b"PK") and path.suffix.lower() == ".zip" else None


def _open_only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{path.name}: the archive holds {len(names)} files. Unpack it and name one.")
        return archive.open(names[0])


def _decompress(opener: Callable[[Path], Any], path: Path, limits: Limits) -> bytes:
    """Return the decompressed content, or refuse it as soon as it passes the limit.

    Large content is measured before it is kept, because the limit may be more than the machine's memory.
    """
    with opener(path) as stream:
        start = stream.read(_MAX_UNMEASURED_BYTES)
        size = len(start)
        check_decompressed_size(size, path.name, limits)
        while chunk := stream.read(MEGABYTE):
            size += len(chunk)
            check_decompressed_size(size, path.name, limits)
    if size == len(start):
        return start
    del start
    with opener(path) as stream:
        return stream.read(size)


def _as_utf8(data: bytes, source: str, encoding: str | None) -> tuple[bytes, list[Notice]]:
    """Return `data` as UTF-8 without a byte-order mark, and a notice if the encoding had to be assumed."""
    text, used = decode(data, source, encoding)
    start = text[:4096]
    controls = len(re.findall(r"[\x01-\x08\x0e-\x19]", start))
    # A binary file that starts with a zero can pass for UTF-16, but then has no lines.
    if controls > len(start) / 50 or (0 in data[:2] and not re.search(r"[\r\n]", text)):
        raise InputError(f"{source}: this is not text. Save it as CSV, Excel or Parquet, or set format.")
    if re.search(r"(\x00[^\x00]){6}", start):
        raise InputError(
            f"{source}: every other byte is zero, as in UTF-16 without a byte-order mark. "
            "Set encoding=utf-16-le or encoding=utf-16-be, or save the file as UTF-8."
        )
    if used == UTF_8:
        return data, []
    notices = []
    if used == WINDOWS_1252 and used != encoding:
        message = f"{source} is not UTF-8 and was read as Windows-1252. If letters look wrong, set encoding."
        notices.append(Notice("note", "encoding", message))
    return text.encode(), notices
