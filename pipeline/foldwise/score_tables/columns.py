"""What the columns of a table of scores are for, and the names and numbers in them."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from foldwise.data import cells
from foldwise.data.entry import ReadOptions
from foldwise.data.names import UNNAMED
from foldwise.data.numbers import check_finite, read_numbers, refuse_stray
from foldwise.data.table import Table, fold
from foldwise.errors import InputError
from foldwise.text import from_cell

ROLE_NAMES = {
    "dataset": ("dataset", "datasets", "data set", "dataset name", "data", "problem"),
    "model": ("model", "model name", "classifier", "classifier name", "algorithm", "method", "learner"),
    "repeat": ("repeat", "repetition", "rep", "run", "seed"),
    "fold": ("fold", "split"),
    "metric": ("metric",),
    "family": ("family",),
}
_SPREAD = r"sd|se|sem|std|st(d|andard)?\.? ?(dev\.?|deviation|err|error)"
_SUMMARY = re.compile(
    r"(average|avg\.?|mean|median)( (ranks?|accuracy|error( rate)?|score|auc|f1))?"
    rf"|ranks?|wins|total|overall|min|max|{_SPREAD}"
)
_A_FOLD = re.compile(r"(fold|split|cv) ?\d+")
_ABOUT_THE_DATA = re.compile(
    r"n|(n |# ?|num |no\.? (of )?|number of )?(rows|instances|samples|examples|features|attributes|classes)"
)
_FAILURES = r"(?i)^\s*(fail(ed|ure)?|error|time[ -]?out|timed out|oom|dnf)\s*$"
# What papers print after a score: a spread, a rank in brackets, or marks of significance.
_AFTER_A_SCORE = r"([\d%])\s*(?:(?:±|\+/?-)[\s\d.,%eE+-]+|\([\s\d.,%±]+\))?[\s*†•◦]*$"


def find_roles(table: Table) -> dict[str, str]:
    """The column of each role that the table has. Unless one is so named, the first holds the data sets."""
    by_name = {_plain(name): name for name in reversed(table.columns)}
    roles = {}
    for role, names in ROLE_NAMES.items():
        if found := [by_name[name] for name in names if name in by_name]:
            roles[role] = found[0]
    first, *others = table.columns
    if "dataset" not in roles and first not in roles.values() and not _numbers_the_rows(table, first, roles):
        rows = [label for label in labels(table, first) if not is_summary(label)]
        # Folds share training rows, so as blocks they would overstate significance.
        are_folds = "fold" not in roles and all(_A_FOLD.fullmatch(_plain(label)) for label in rows)
        roles["fold" if are_folds else "dataset"] = first
        if any(re.fullmatch(r"-?0?[.,]\d+|-?\d+[.,]\d+", label) for label in rows):
            raise InputError(
                f"{table.source}: the first column, {first!r}, should name the data sets, but holds scores. "
                "Put a column `dataset` before it, or a column `fold` if the rows are folds."
            )
    if "model" not in roles and len(others) == 2 and others[0] not in roles.values():
        repeats = len(set(labels(table, first))) < table.rows
        if repeats and not holds_scores(table, others[0]):
            roles["model"] = others[0]
    return roles


def names_a_role(name: str) -> bool:
    """True also of a second such column, such as `seed` beside `repeat`, which is still no model."""
    return any(_plain(name) in names for names in ROLE_NAMES.values())


def is_summary(label: str) -> bool:
    """Whether a row so labelled holds means, spreads or ranks of the other rows."""
    return bool(_SUMMARY.fullmatch(_plain(label)))


def remarks_among(names: list[str]) -> list[str]:
    """The numeric columns of a wide table that are no models: a model's spread, or a data set's size."""
    plain = [" ".join(re.sub(r"[()]", " ", _plain(name)).split()) for name in names]
    models = {name.removesuffix(" mean") for name in plain}

    def is_remark(name: str) -> bool:
        beside = re.fullmatch(rf"(.+?) ({_SPREAD}|rank)", name)
        return bool((beside and beside[1] in models) or _ABOUT_THE_DATA.fullmatch(name))

    return [name for name, own in zip(names, plain, strict=True) if is_remark(own)]


def _plain(name: str) -> str:
    return re.sub(r"[_-]", " ", fold(name))


def _numbers_the_rows(table: Table, name: str, roles: dict[str, str]) -> bool:
    """Whether the column is the index that pandas or R wrote beside a long table."""
    if not name.startswith(UNNAMED) or not roles.keys() & {"model", "fold"}:
        return False
    found = labels(table, name)
    return len(set(found)) == len(found) and all(label.isdigit() for label in found)


def labels(table: Table, name: str) -> list[str]:
    """The column as text. An empty cell is refused, as its score would belong nowhere."""
    found = [from_cell(cells.tidy(text or "")) for text in cells.as_text(table.columns[name]).to_pylist()]
    if "" in found:
        raise InputError(
            f"{table.place(found.index(''))}: the cell in column {name!r} is empty. "
            "Fill it in, or remove the row."
        )
    return found


def bare_scores(table: Table, names: list[str]) -> Table:
    """`table` with only the score left in cells like "0.95 ± 0.01", and nothing in those like "failed"."""
    columns = dict(table.columns)
    for name in names:
        if cells.is_text(columns[name]):
            text = pc.replace_substring_regex(columns[name], _FAILURES, "")
            columns[name] = pc.replace_substring_regex(text, _AFTER_A_SCORE, r"\1")
    return replace(table, columns=columns, memo={})


def holds_scores(table: Table, name: str) -> bool:
    """False for a column of words, such as remarks. One with nothing in it is a model that always failed."""
    column = table.columns[name]
    if not cells.is_text(column):
        return not cells.is_moments(column)
    bare = bare_scores(table, [name])
    if cells.matches(column, r"^[^\pL]*\d[^\pL]*$").any():
        return True
    numbers = read_numbers(bare, name, ReadOptions(decimal="."))
    return not numbers.stray.any() or bool(np.isfinite(numbers.values).any())


def scores(table: Table, name: str, options: ReadOptions, higher_is_better: bool) -> np.ndarray:
    """NaN for a missing score, and for an infinitely bad one."""
    numbers = read_numbers(table, name, options)
    if numbers.stray.any():
        raise refuse_stray(table, name, numbers.stray, "scores")
    values = np.where(numbers.values == (-np.inf if higher_is_better else np.inf), np.nan, numbers.values)
    check_finite(table, name, values)
    return values
