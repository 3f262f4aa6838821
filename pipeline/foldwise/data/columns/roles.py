"""The role column, which says whether each row is for training, for validation or for the test."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np

from foldwise.data import cells
from foldwise.data.columns.labels import read_labels
from foldwise.data.dataset import Dataset, Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.table import RawTable
from foldwise.errors import InputError
from foldwise.formatting import count

_ROLES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("valid", "validation", "validate", "val", "dev"), "valid"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def with_roles(dataset: Dataset, table: RawTable, name: str, options: ReadOptions) -> Dataset:
    """Return `dataset` with the one split of its role column. Validation rows are among those that train."""
    labels = read_labels(table, name, options, cells.MISSING_TEXT)
    words = [level.lower() for level in labels.levels]
    meanings, notices = _ROLES, []
    if words and all(word in _FLAGS for word in words):
        marks_test = _roles_in(name) in ({"test"}, {"valid"})
        marked, others = ("test", "train") if marks_test else ("train", "test")
        meanings = {word: marked if flag else others for word, flag in _FLAGS.items()}
        message = f"{name!r} is read as a flag: true marks the {marked} rows, and false the {others} rows."
        notices.append(Notice("note", "role_flag", message))
    role = np.array([*(meanings.get(word, "") for word in words), ""])[labels.codes]  # -1 is missing
    if (unknown := np.flatnonzero(role == "")).size:
        row = int(unknown[0])
        written = "no value" if labels.codes[row] < 0 else repr(labels.levels[labels.codes[row]])
        raise InputError(
            f"{table.locate(row)}: the role column {name!r} has {written} ({count(len(unknown), 'row')} "
            "without a role). Write train, valid or test in every row, or true for training and false for "
            "test. For fold numbers, set fold_column."
        )
    for needed in ("train", "test"):
        if needed not in role:
            raise InputError(
                f"{table.source}: the role column {name!r} marks no row with a target as {needed}. "
                "It needs train and test rows; valid rows only tune."
            )
    return replace(
        dataset,
        row_data=replace(dataset.row_data, valid=role == "valid" if "valid" in role else None),
        given_splits=((np.flatnonzero(role != "test"), np.flatnonzero(role == "test")),),
        notices=(*dataset.notices, *notices),
        about=dataset.about | {"role_column": name},
    )


def looks_like_roles(name: str, words: list[str]) -> bool:
    """Return whether a column with these lower-case values seems to hold roles, and not fold numbers."""
    if all(word in _FLAGS for word in words):
        return words[0].isalpha() or bool(_roles_in(name))  # 0 and 1 may well be two folds
    return any(_ROLES.get(word) == "test" for word in words)


def _roles_in(name: str) -> set[str]:
    """Return the roles that a column's name mentions, as is_test does."""
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    return {_ROLES[word] for word in words & _ROLES.keys()}
