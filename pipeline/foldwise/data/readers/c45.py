"""Quinlan's C4.5 files: STEM.names declares the attributes of STEM.data and STEM.test."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from foldwise.data.cells import PADDING
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.declared import Attribute, declared_table
from foldwise.data.readers.layout import Record
from foldwise.data.table import RawTable, format_names
from foldwise.errors import InputError, suggest

SUFFIXES = (".names", ".data", ".test")
# A backslash protects the next character, which is parked in a private plane while a line is split.
_PARKED = 0xF0000
_RESTORE = {_PARKED + code: code for code in range(128)}
_SELECTION = re.compile(r"\s*attributes\s+(excluded|included)\s*:(.*)", re.IGNORECASE)
_END = re.compile(r"\.(?=\s|$)")


@dataclass(frozen=True)
class Names:
    """What a .names file declares."""

    attributes: list[Attribute]  # in the order of the data
    target: str
    excluded: frozenset[str] = frozenset()  # C5.0 keeps these from the models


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


def read_names(data: bytes, source: str) -> Names:
    """Read a .names file."""
    classes, *declarations = _statements(data) or [""]
    if ":" in classes or not declarations:
        raise InputError(
            f"{source}: expected the classes, then 'name: type.' for each attribute. Correct it."
        )
    selection = _SELECTION.fullmatch(declarations[-1])
    attributes = [_attribute(text, source) for text in (declarations[:-1] if selection else declarations)]
    names = {attribute.name for attribute in attributes}
    excluded = _excluded(selection, names, source) if selection else frozenset()
    levels = tuple(map(_word, classes.split(",")))
    if len(levels) == 1 and levels[0] in names:  # C5.0 names the target among the attributes
        return Names(attributes, levels[0], excluded)
    target = "class" if "class" not in names else "class (target)"
    last = Attribute(target, "numeric") if levels == ("continuous",) else Attribute(target, "nominal", levels)
    return Names([*attributes, last], target, excluded)


def _excluded(selection: re.Match[str], names: set[str], source: str) -> frozenset[str]:
    """Return the attributes that C5.0's closing `attributes excluded:` or `included:` leaves out."""
    listed = set(map(_word, selection[2].split(","))) - {""}
    if unknown := sorted(listed - names):
        raise InputError(
            f"{source}: attributes {selection[1]} lists {unknown[0]!r}, which is not declared. "
            f"{suggest(unknown[0], sorted(names))}"
        )
    return frozenset(listed if selection[1].lower() == "excluded" else names - listed)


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
    levels = tuple(map(_word, kind.replace("[ordered]", "").split(",")))
    return Attribute(name, "nominal", levels, ordered="[ordered]" in kind)


def read_c45(data: bytes, source: str, names: Names, options: ReadOptions) -> RawTable:
    """Read a .data or .test file, given the result of `read_names`."""
    attributes, target = names.attributes, names.target
    table = declared_table(_records(data), attributes, source, options)
    used = {
        attribute.name: table.columns[attribute.name]
        for attribute in attributes
        if (attribute.kind != "ignored" and attribute.name not in names.excluded) or attribute.name == target
    }
    if excluded := sorted(names.excluded - {target}):
        message = f"Left out, as the .names file says: {format_names(excluded)}."
        table = table.with_notices(Notice("note", "names_file", message))
    return replace(table, columns=used, target=target)


def _records(data: bytes) -> Iterator[Record]:
    for number, line in _lines(data):
        words = map(_word, line.removesuffix(".").split(","))
        yield number, [None if word in ("?", "") else word for word in words]
