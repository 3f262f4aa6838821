"""WEKA's ARFF, dense and sparse. SciPy's reader takes neither sparse rows, strings nor accents."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.declared import Attribute, declared_table
from foldwise.data.readers.layout import Record
from foldwise.data.table import ROW_WEIGHT, RawTable, check_distinct_names, format_names
from foldwise.errors import InputError

_NumberedLine = tuple[int, str]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"""{_QUOTED}|%.*|[{{}},]|[^\s{{}},%'"][^\s{{}},%]*|\S""")
_SPECIAL = re.compile(r"""['"%{}]""")
_WEIGHT = re.compile(r"\{\s*([^\s{},'\"]+)\s*\}\s*(?:%[^'\"]*)?$")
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
    attributes, notices = _header(lines, source)
    rows, weights = _split_off_weights(list(lines), source)
    if rows and rows[0][1].startswith("{"):
        table = _sparse_table(rows, attributes, source, options)
    else:
        records = (
            (number, _dense_row(line, attributes, f"{source}, line {number}")) for number, line in rows
        )
        table = declared_table(records, attributes, source, options)
    if (weights != 1).any():
        table = replace(
            table, columns=table.columns | {ROW_WEIGHT: weights}, row_columns={"weight": ROW_WEIGHT}
        )
    return table.with_notices(*notices)


def _split_off_weights(rows: list[_NumberedLine], source: str) -> tuple[list[_NumberedLine], np.ndarray]:
    """Return the rows without a closing weight such as {0.5}, and the weights; 1 where a row has none."""
    weights = np.ones(len(rows))
    for i, (number, line) in enumerate(rows):
        match = _WEIGHT.search(line) if "}" in line else None
        if match and match.start() and not _is_in_comment(line, match.start()):
            weights[i] = _number(match[1], ROW_WEIGHT, f"{source}, line {number}")
            rows[i] = number, line[: match.start()].rstrip().removesuffix(",")
    return rows, weights


def _is_in_comment(line: str, position: int) -> bool:
    return "%" in line and any(token[0] == "%" for token in _TOKEN.findall(line, 0, position))


def _dense_row(line: str, attributes: Sequence[Attribute], where: str) -> list[str | None]:
    if not line.startswith("{"):
        return _values(line, len(attributes), where)
    pairs = _pairs(line, len(attributes), where)
    return [pairs.get(j, _omitted(attribute)) for j, attribute in enumerate(attributes)]


def _omitted(attribute: Attribute) -> str | None:
    """Return the value that a sparse row means by leaving an attribute out."""
    return attribute.levels[0] if attribute.levels else "0" if attribute.kind == "numeric" else None


def _header(lines: Iterator[_NumberedLine], source: str) -> tuple[list[Attribute], list[Notice]]:
    attributes: list[Attribute] = []
    weighted: list[str] = []
    for number, line in lines:
        where = f"{source}, line {number}"
        if line.lower().startswith("@data") and attributes:
            message = f"{source}: ignored the attribute weights of {format_names(weighted)}."
            return attributes, [Notice("note", "attribute_weights", message)] if weighted else []
        if match := _ATTRIBUTE.fullmatch(line):
            name, kind = _unquote(match[1]), match[2]
            if (weight := _WEIGHT.search(kind)) and weight.start():
                kind = kind[: weight.start()]
                weighted.append(name)
            attributes.append(_attribute(name, kind, where))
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
            f"{where}: attribute {name!r} has the type {kind[:40]!r}. Use numeric, string, date or {{a,b,c}}."
        )
    pattern = " ".join(map(_unquote, _tokens(kind[len(word) :], where))) if word == "date" else ""
    return Attribute(name, _KINDS[word], date_pattern=pattern)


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
    """Return the values of a dense row, or with `width` 0 the levels of a declaration.

    Commas separate them, so a value may hold unquoted spaces. If that does not give `width` values, any
    run of commas and spaces separates them, as in WEKA.
    """
    if "," in line and not _SPECIAL.search(line):  # the usual row, without the cost of tokens
        values = [value.strip() for value in line.split(",")]
        if len(values) == width + 1 and not values[-1]:
            values.pop()
        if len(values) == width:
            return [None if value in ("?", "") else value for value in values]
    tokens = _tokens(line, where)
    if "{" in tokens or "}" in tokens:
        raise InputError(f"{where}: a value contains a brace. Put that value in quotes.")
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            groups.append([])
        else:
            groups[-1].append(token)
    if len(groups) == width + 1 and not groups[-1]:
        groups.pop()
    words = [[token] for token in tokens if token != ","]
    if "," not in tokens or len(groups) != width == len(words):
        groups = words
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


def _all_pairs(line: str, width: int, where: str) -> dict[int, str | None]:
    """Return the values of a dense row among sparse ones by their index."""
    if len(values := _values(line, width, where)) != width:
        raise InputError(f"{where}: expected {width} values, or {{index value, ...}}. Correct it.")
    return dict(enumerate(values))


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
    omitted = {j: _omitted(attribute) for j, attribute in dense.items()}
    records: list[Record] = []
    data: list[float] = []
    indices: list[int] = []
    starts = [0]
    for number, line in rows:
        where = f"{source}, line {number}"
        pairs = (
            _pairs(line, len(attributes), where)
            if line[0] == "{"
            else _all_pairs(line, len(attributes), where)
        )
        records.append((number, [pairs.get(j, omitted[j]) for j in dense]))
        stored = [j for j in pairs if in_matrix[j]]
        data += [_number(pairs[j], attributes[j].name, where) for j in stored]
        indices += stored
        starts.append(len(indices))
    matrix = sparse.csr_matrix((data, indices, starts), shape=(len(rows), len(attributes)), dtype=float)
    names = tuple(attribute.name for j, attribute in enumerate(attributes) if in_matrix[j])
    table = declared_table(records, list(dense.values()), source, options)
    return replace(table, matrix=matrix[:, np.array(in_matrix)], matrix_names=names)


def _number(text: str | None, name: str, where: str) -> float:
    try:
        return np.nan if text is None else float(text)
    except ValueError:
        raise InputError(f"{where}: {name!r} holds numbers, but this is {text!r}. Correct it.") from None
