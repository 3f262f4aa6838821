"""WEKA's ARFF, dense and sparse. SciPy's reader takes neither sparse rows, strings nor accents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from foldwise.data.entry import ReadOptions
from foldwise.data.readers.declared import Attribute, declared_table
from foldwise.data.readers.layout import Record
from foldwise.data.table import RawTable, check_distinct_names
from foldwise.errors import InputError

_NumberedLine = tuple[int, str]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*|\S""")
_SPECIAL = re.compile(r"""['"%{}]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "text", "date": "text"}


def looks_like_arff(data: bytes) -> bool:
    """Return whether the first line that is not a comment starts with @relation."""
    lines = (line.strip() for line in data[:65536].splitlines())
    return next((line for line in lines if line[:1] not in (b"", b"%")), b"").lower().startswith(b"@relation")


def read_arff(data: bytes, source: str, options: ReadOptions) -> RawTable:
    """Read an ARFF file from UTF-8 bytes. Its last attribute is the default target."""
    stripped = (line.decode().strip() for line in data.splitlines())
    lines = ((number, line) for number, line in enumerate(stripped, 1) if line[:1] not in ("", "%"))
    attributes = _header(lines, source)
    rows = list(lines)
    if rows and rows[0][1].startswith("{"):
        return _sparse_table(rows, attributes, source, options)
    records = ((number, _values(line, len(attributes), f"{source}, line {number}")) for number, line in rows)
    return declared_table(records, attributes, source, options)


def _header(lines: Iterator[_NumberedLine], source: str) -> list[Attribute]:
    attributes: list[Attribute] = []
    for number, line in lines:
        where = f"{source}, line {number}"
        if line.lower().startswith("@data") and attributes:
            return attributes
        if match := _ATTRIBUTE.fullmatch(line):
            attributes.append(_attribute(_unquote(match[1]), match[2], where))
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{where}: expected @attribute NAME TYPE, but found {line[:60]!r}. Correct it.")
    raise InputError(
        f"{source}: an ARFF file needs @attribute lines and then @data. Check that it is complete."
    )


def _attribute(name: str, kind: str, where: str) -> Attribute:
    if kind.startswith("{") and "}" in kind:
        levels = _values(kind[1 : kind.rindex("}")], 0, where)
        return Attribute(name, "nominal", tuple("?" if level is None else level for level in levels))
    word = re.split(r"\W", kind.lower())[0]
    if word not in _KINDS:
        raise InputError(
            f"{where}: attribute {name!r} has the type {kind[:40]!r}. Use numeric, string, date or "
            f"{{attribute,b,c}}."
        )
    return Attribute(name, _KINDS[word])


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _tokens(line: str, where: str) -> list[str]:
    tokens = []
    for match in _TOKEN.finditer(line):
        if match[0] in ("'", '"'):
            raise InputError(f"{where}: a quote is not closed. Close it, or write it as \\{match[0]}.")
        if match[0][0] != "%":
            tokens.append(match[0])
    return tokens


def _values(line: str, width: int, where: str) -> list[str | None]:
    """Return the values of a dense row. Commas separate them; if there is none, spaces do."""
    if "," in line and not _SPECIAL.search(line):
        values = [value.strip() for value in line.split(",")]
        if len(values) == width + 1 and not values[-1]:
            values.pop()
        return [None if value in ("?", "") else value for value in values]
    tokens = _tokens(line, where)
    if "{" in tokens or "}" in tokens:
        raise InputError(
            f"{where}: row weights, and sparse rows among dense ones, are not read. Remove them."
        )
    groups: list[list[str]] = [[]] if "," in tokens else [[token] for token in tokens]
    for token in tokens if "," in tokens else ():
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    return [None if group in ([], ["?"]) else " ".join(map(_unquote, group)) for group in groups]


def _pairs(line: str, width: int, where: str) -> dict[int, str | None]:
    """Return the values of a sparse row by their index."""
    tokens = [token for token in _tokens(line, where) if token != ","]
    indices, values = tokens[1:-1:2], tokens[2:-1:2]
    braced = tokens[:1] == ["{"] and tokens[-1] == "}" and len(indices) == len(values) and "}" not in values
    if not braced or not all(i.isdecimal() and len(i) < 12 and int(i) < width for i in indices):
        raise InputError(
            f"{where}: expected {{index value, ...}} with indices from 0 to {width - 1}. Correct it."
        )
    pairs = {
        int(i): None if value == "?" else _unquote(value) for i, value in zip(indices, values, strict=True)
    }
    if len(pairs) < len(indices):
        raise InputError(f"{where}: an index occurs twice. Keep one of its values.")
    return pairs


def _sparse_table(
    rows: list[_NumberedLine], attributes: Sequence[Attribute], source: str, options: ReadOptions
) -> RawTable:
    """Return sparse rows as a table, with the numeric and {0,1} attributes in its matrix.

    A nominal value that a row leaves out is the first level.
    """
    check_distinct_names([attribute.name for attribute in attributes], source)
    in_matrix = [
        attribute.kind == "numeric" or attribute.levels == ("0", "1") for attribute in attributes[:-1]
    ] + [False]
    dense = {j: attribute for j, attribute in enumerate(attributes) if not in_matrix[j]}
    omitted = {
        j: attribute.levels[0] if attribute.levels else "0" if attribute.kind == "numeric" else None
        for j, attribute in dense.items()
    }
    records: list[Record] = []
    data: list[float] = []
    indices: list[int] = []
    starts = [0]
    for number, line in rows:
        where = f"{source}, line {number}"
        pairs = _pairs(line, len(attributes), where)
        records.append((number, [pairs.get(j, omitted[j]) for j in dense]))
        stored = [j for j in pairs if in_matrix[j]]
        data += [_number(pairs[j], attributes[j], where) for j in stored]
        indices += stored
        starts.append(len(indices))
    matrix = sparse.csr_matrix((data, indices, starts), shape=(len(rows), len(attributes)), dtype=float)
    names = tuple(attribute.name for j, attribute in enumerate(attributes) if in_matrix[j])
    table = declared_table(records, list(dense.values()), source, options)
    return replace(table, matrix=matrix[:, np.array(in_matrix)], matrix_names=names)


def _number(text: str | None, attribute: Attribute, where: str) -> float:
    try:
        return np.nan if text is None else float(text)
    except ValueError:
        raise InputError(
            f"{where}: {attribute.name!r} holds numbers, but this is {text!r}. Correct it."
        ) from None
