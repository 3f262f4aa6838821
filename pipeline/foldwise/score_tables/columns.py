"""What the columns of a table of scores are for, and the names and numbers in them."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.columns.names import UNNAMED
from foldwise.data.columns.numbers import check_finite, read_numbers, unparsed_error
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable, normalize_name
from foldwise.errors import InputError
from foldwise.formatting import from_cell

ROLE_NAMES = {
    "dataset": ("dataset", "datasets", "data set", "dataset name", "data", "problem"),
    "model": ("model", "model name", "classifier", "classifier name", "algorithm", "method", "learner"),
    "repeat": ("repeat", "repetition", "rep", "run", "seed"),
    "fold": ("fold", "split"),
    "metric": ("metric",),
    "family": ("family",),
    "task_id": ("task id", "openml task", "openml task id", "tid"),
}
_SPREAD = r"sd|se|sem|std|st(d|andard)?\.? ?(dev\.?|deviation|err|error)"
_SUMMARY = re.compile(
    r"(average|avg\.?|mean|median)( (ranks?|accuracy|error( rate)?|score|auc|f1))?"
    rf"|ranks?|wins|total|overall|min|max|{_SPREAD}"
)
_FOLD_NAME = re.compile(r"(fold|split|cv) ?\d+")
_ABOUT_THE_DATA = re.compile(
    r"n|(n |# ?|num |no\.? (of )?|number of )?(rows|instances|samples|examples|features|attributes|classes)"
)
_TASK_ID = re.compile(r"(openml-task:|\S*openml\.org/t/)?([0-9]{1,18})(?:\.0)?")
_FAILURES = r"(?i)^\s*(fail(ed|ure)?|error|time[ -]?out|timed out|oom|dnf)\s*$"
# What papers print after a score: a spread, a rank in brackets, or marks of significance.
_AFTER_A_SCORE = r"([\d%])\s*(?:(?:±|\+/?-)[\s\d.,%eE+-]+|\([\s\d.,%±]+\))?[\s*†•◦]*$"


def find_roles(table: RawTable) -> dict[str, str]:
    """Return the column of each role in the table. Unless one is so named, the first holds the data sets."""
    by_name = {_normalize(name): name for name in reversed(table.columns)}
    roles = {}
    for role, names in ROLE_NAMES.items():
        if found := [by_name[name] for name in names if name in by_name]:
            roles[role] = found[0]
    first, *others = table.columns
    if "task_id" in roles and first in roles.values():
        roles.setdefault("dataset", roles["task_id"])
    if "dataset" not in roles and first not in roles.values() and not _is_row_index(table, first, roles):
        rows = [label for label in read_names(table, first) if not is_summary(label)]
        # Folds share training rows, so as blocks they would overstate significance.
        are_folds = "fold" not in roles and all(_FOLD_NAME.fullmatch(_normalize(label)) for label in rows)
        roles["fold" if are_folds else "dataset"] = first
        if any(re.fullmatch(r"-?0?[.,]\d+|-?\d+[.,]\d+", label) for label in rows):
            raise InputError(
                f"{table.source}: the first column, {first!r}, should name the data sets, but holds scores. "
                "Put a column `dataset` before it, or a column `fold` if the rows are folds."
            )
    if "model" not in roles and len(others) == 2 and others[0] not in roles.values():
        repeats = len(set(read_names(table, first))) < table.rows
        if repeats and not holds_scores(table, others[0]):
            roles["model"] = others[0]
    return roles


def is_role_name(name: str) -> bool:
    """Return whether a column so named has a role. A second one, `seed` beside `repeat`, is not a model."""
    return any(_normalize(name) in names for names in ROLE_NAMES.values())


def is_summary(label: str) -> bool:
    """Return whether a row so labelled holds means, spreads or ranks of the other rows."""
    return bool(_SUMMARY.fullmatch(_normalize(label)))


def non_model_columns(names: list[str]) -> list[str]:
    """Return the numeric columns of a wide table that hold a model's spread or a data set's size."""
    plain = [" ".join(re.sub(r"[()]", " ", _normalize(name)).split()) for name in names]
    models = {name.removesuffix(" mean") for name in plain}

    def is_not_a_model(name: str) -> bool:
        beside = re.fullmatch(rf"(.+?) ({_SPREAD}|rank)", name)
        return bool((beside and beside[1] in models) or _ABOUT_THE_DATA.fullmatch(name))

    return [name for name, own in zip(names, plain, strict=True) if is_not_a_model(own)]


def _normalize(name: str) -> str:
    return re.sub(r"[_-]", " ", normalize_name(name))


def _is_row_index(table: RawTable, name: str, roles: dict[str, str]) -> bool:
    """Return whether the column is the index that pandas or R wrote beside a long table."""
    if not name.startswith(UNNAMED) or not roles.keys() & {"model", "fold"}:
        return False
    found = read_names(table, name)
    return len(set(found)) == len(found) and all(label.isdigit() for label in found)


def read_names(table: RawTable, name: str) -> list[str]:
    """Return a column as text. An empty cell is refused, as its score would belong nowhere."""
    found = [
        from_cell(cells.clean_text(text or "")) for text in cells.as_text(table.columns[name]).to_pylist()
    ]
    if "" in found:
        raise InputError(
            f"{table.locate(found.index(''))}: the cell in column {name!r} is empty. "
            "Fill it in, or remove the row."
        )
    return found


def read_task_ids(table: RawTable, name: str, bare: bool = True) -> list[int | None]:
    """Return the OpenML task that each cell names. Unless `bare`, a number alone names none."""
    texts = (text or "" for text in cells.as_text(table.columns[name]).to_pylist())
    matches = (_TASK_ID.fullmatch(text.strip()) for text in texts)
    return [int(match[2]) if match and (bare or match[1]) else None for match in matches]


def read_flags(table: RawTable, name: str) -> np.ndarray:
    """Return where a column says true, yes or 1."""
    texts = cells.as_text(table.columns[name]).to_pylist()
    return np.array([normalize_name(text or "") in ("true", "yes", "1", "1.0") for text in texts], dtype=bool)


def has_percent_sign(table: RawTable, name: str) -> np.ndarray:
    """Return where a column's cells are written as "95%", which `read_scores` reads as 0.95."""
    column = table.columns[name]
    return cells.matches(column, "[%％]") if cells.is_text(column) else np.zeros(table.rows, dtype=bool)


def strip_annotations(table: RawTable, names: list[str]) -> RawTable:
    """Return `table` with only the score left in cells like "0.95 ± 0.01", and "failed" emptied."""
    columns = dict(table.columns)
    for name in names:
        if cells.is_text(columns[name]):
            text = pc.replace_substring_regex(columns[name], _FAILURES, "")
            columns[name] = pc.replace_substring_regex(text, _AFTER_A_SCORE, r"\1")
    return replace(table, columns=columns, cache={})


def holds_scores(table: RawTable, name: str) -> bool:
    """Return False for a column of words, such as remarks. An empty one is a model that always failed."""
    column = table.columns[name]
    if not cells.is_text(column):
        return not cells.is_datetime(column)
    bare = strip_annotations(table, [name])
    if cells.matches(column, r"^[^\pL]*\d[^\pL]*$").any():
        return True
    numbers = read_numbers(bare, name, ReadOptions(decimal="."))
    return not numbers.unparsed.any() or bool(np.isfinite(numbers.values).any())


def read_scores(table: RawTable, name: str, options: ReadOptions, higher_is_better: bool) -> np.ndarray:
    """Return a column as numbers, with NaN for a missing score and for an infinitely bad one."""
    numbers = read_numbers(table, name, options)
    if numbers.unparsed.any():
        raise unparsed_error(table, name, numbers.unparsed, "scores")
    values = np.where(numbers.values == (-np.inf if higher_is_better else np.inf), np.nan, numbers.values)
    check_finite(table, name, values)
    return values
