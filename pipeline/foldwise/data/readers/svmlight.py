"""svmlight and LIBSVM files, through scikit-learn."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np

from foldwise.data.columns.inputs import check_width
from foldwise.data.table import RawTable
from foldwise.errors import InputError
from foldwise.limits import Limits

TARGET = "label"
_SNIFFED_BYTES = 1 << 16
_ROW = re.compile(rb"[+-]?[\d.]+(?:[eE][+-]?\d+)?(?:[ \t]+(?:qid|\d+):[-+.\w]+)*")


def looks_like_svmlight(data: bytes) -> bool:
    """Return whether the first rows are a label followed by index:value pairs."""
    start = data if len(data) <= _SNIFFED_BYTES else data[:_SNIFFED_BYTES].rpartition(b" ")[0]
    rows = [row for line in start.splitlines()[:100] if (row := line.partition(b"#")[0].strip())]
    return any(b":" in row for row in rows) and all(map(_ROW.fullmatch, rows))


def read_svmlight(data: bytes, source: str, limits: Limits) -> RawTable:
    """Read an svmlight file. Columns are named by their index, the target 'label' and the groups 'qid'."""
    lines = data.splitlines()
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.partition(b"#")[0].strip()]
    if not rows:
        raise InputError(f"{source}: the file is empty. Check that it was saved or exported in full.")
    try:
        X, y, queries = _load([line for _, line in rows])
    except (ValueError, OverflowError, IndexError) as error:
        raise InputError(
            f"{source}, line {_first_bad_line(rows)}: not a label followed by index:value pairs in rising "
            f"order ({error}). Correct the line, or set format if this is not an svmlight file."
        ) from None
    first = 0 if X.nnz and X.indices.min() == 0 else 1
    check_width(source, [], X.shape[1] - first, limits)
    columns = {TARGET: y, **({"qid": queries.astype(float)} if len(queries) == len(y) else {})}
    names = tuple(map(str, range(first, X.shape[1])))
    row_columns = {"group": "qid"} if "qid" in columns else {}
    numbers = np.array([number for number, _ in rows])
    return RawTable(
        source,
        columns,
        numbers,
        target=TARGET,
        row_columns=row_columns,
        matrix=X[:, first:],
        matrix_names=names,
    )


def _load(lines: list[bytes]) -> Any:
    from sklearn.datasets import load_svmlight_file

    data = b"\n".join(lines)
    X, y, *queries = load_svmlight_file(io.BytesIO(data), zero_based=True, query_id=b"qid:" in data)
    return X, y, queries[0] if queries else ()


def _first_bad_line(rows: list[tuple[int, bytes]]) -> int:
    """Return the first line that the parser refuses, found by bisection since it does not say."""
    while len(rows) > 1:
        half = rows[: len(rows) // 2]
        try:
            _load([line for _, line in half])
            rows = rows[len(half) :]
        except (ValueError, OverflowError, IndexError):
            rows = half
    return rows[0][0]
