"""Quinlan's C4.5 files: STEM.names declares the attributes of STEM.data and STEM.test."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from foldwise.data.cells import PADDING
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.declared import Attribute, declared_table
from foldwise.data.readers.layout import Record
from foldwise.data.table import RawTable
from foldwise.errors import InputError

SUFFIXES = (".names", ".data", ".test")
# A backslash protects the next character, which is parked in a private plane while a line is split.
_PARKED = 0xF0000
_RESTORE = {_PARKED + code: code for code in range(128)}
_END = re.compile(r"\.(?=\s|$)")


def sibling(path: Path, suffix: str) -> Path | None:
    """Return the file beside `path` with its stem and `suffix`, in either letter case and perhaps gzipped."""
    stem = path.with_suffix("") if path.suffix.lower() == ".gz" else path
    names = (stem.stem + ending + zipped for ending in (suffix, suffix.upper()) for zipped in ("", ".gz"))
    return next((path.with_name(name) for name in names if path.with_name(name).is_file()), None)


def _lines(data: bytes) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(data.splitlines(), 1):
        line = raw.decode()
        if "\\" in line:
            line = re.sub(r"\\([ -~])", lambda match: chr(_PARKED + ord(match[1])), line)
        if line := line.partition("|")[0].strip(PADDING):
            yield number, line


def _word(text: str) -> str:
    word = " ".join(text.split())
    return word if word.isascii() else word.translate(_RESTORE)


def _statements(data: bytes) -> list[str]:
    """Split a .names file into statements.

    A period ends one, but many files leave it out, so a line with a colon starts a new one too.
    """
    statements = [""]
    for _, line in _lines(data):
        if ":" in line:
            statements.append("")
        first, *others = _END.split(line)
        statements[-1] += " " + first
        statements += others
    return [statement for statement in statements if statement.strip()]


def read_names(data: bytes, source: str) -> tuple[list[Attribute], str]:
    """Read a .names file, and return the attributes in the order of the data and the name of the target."""
    classes, *declarations = _statements(data) or [""]
    if ":" in classes or not declarations:
        raise InputError(
            f"{source}: expected the classes, then 'name: type.' for each attribute. Correct it."
        )
    attributes = [_attribute(declaration, source) for declaration in declarations]
    names = {attribute.name for attribute in attributes}
    levels = tuple(map(_word, classes.split(",")))
    if len(levels) == 1 and levels[0] in names:  # C5.0 names the target among the attributes
        return attributes, levels[0]
    target = "class" if "class" not in names else "class (target)"
    last = Attribute(target, "numeric") if levels == ("continuous",) else Attribute(target, "nominal", levels)
    return [*attributes, last], target


def _attribute(declaration: str, source: str) -> Attribute:
    name, colon, kind = declaration.partition(":")
    name, word = _word(name), _word(kind).lower()
    if not (name and colon and word) or word.startswith("="):
        raise InputError(
            f"{source}: expected 'name: continuous.' or 'name: a, b, c.', but found "
            f"{_word(declaration)[:60]!r}. Correct it, or set format=csv to read the data without it."
        )
    if word == "continuous":
        return Attribute(name, "numeric")
    if word in ("ignore", "label"):
        return Attribute(name, "ignored")
    if word in ("date", "time", "timestamp"):
        return Attribute(name, "text")
    if re.fullmatch(r"discrete \d+", word):
        return Attribute(name, "nominal")
    return Attribute(name, "nominal", tuple(map(_word, kind.replace("[ordered]", "").split(","))))


def read_c45(data: bytes, source: str, names: tuple[list[Attribute], str], options: ReadOptions) -> RawTable:
    """Read a .data or .test file, given the result of `read_names`."""
    attributes, target = names
    table = declared_table(_records(data), attributes, source, options)
    used = {
        attribute.name: table.columns[attribute.name]
        for attribute in attributes
        if attribute.kind != "ignored" or attribute.name == target
    }
    return replace(table, columns=used, target=target)


def _records(data: bytes) -> Iterator[Record]:
    for number, line in _lines(data):
        words = map(_word, line.removesuffix(".").split(","))
        yield number, [None if word in ("?", "") else word for word in words]
