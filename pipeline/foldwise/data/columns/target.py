"""Reading the target: the task that it poses, its classes and the positive one."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.columns.labels import na_values_among_numbers
from foldwise.data.columns.numbers import Numbers, check_finite, read_numbers, unparsed_error
from foldwise.data.columns.orders import read_levels, without_unused_levels
from foldwise.data.dataset import Notice, Task
from foldwise.data.entry import Entry
from foldwise.data.label_matching import require_label
from foldwise.data.table import RawTable, format_names, format_setting
from foldwise.errors import InputError
from foldwise.formatting import count

LabelType = Literal["text", "int", "float", "bool"]
MAX_NUMBERED_CLASSES = 20
_MIN_ROWS_PER_CLASS = 10
_LABEL_TYPE_BY_DTYPE: dict[str, LabelType] = {"b": "bool", "i": "int", "u": "int", "f": "float"}


@dataclass(frozen=True)
class Target:
    """The column to predict, as numbers."""

    name: str
    task: Task
    y: np.ndarray  # positions in `classes`, or float targets
    present: np.ndarray  # false for the rows without a target
    classes: tuple[str, ...] = ()
    label_type: LabelType = "float"
    notices: tuple[Notice, ...] = ()

    def without_missing(self) -> Target:
        """Return the target of the rows that have one."""
        return replace(self, y=self.y[self.present], present=self.present[self.present])


def read_target(table: RawTable, name: str, entry: Entry, declared: Task | None) -> Target:
    """Read the column `name` as the target. `declared` is the task that its declared kind implies, if any."""
    if cells.is_datetime(table.columns[name]):
        raise InputError(f"{table.source}: the target {name!r} holds dates. Use classes or numbers.")
    if name in table.nested:
        raise InputError(f"{table.source}: the target {name!r} holds lists or records. Give one value a row.")
    numbers = read_numbers(table, name, entry.options)
    task, reason = entry.task or declared, ""
    if task is None:
        task, reason = _infer_task(numbers, entry)
    if task == "regression":
        if any(table.lookup(key) == name for key in entry.ordered):
            raise InputError(
                f"{table.source}: the target {name!r} is listed under ordered, which makes it classes, but "
                "the task is regression. Keep one."
            )
        if numbers.unparsed.any():
            raise unparsed_error(
                table, name, numbers.unparsed, "numbers", ", or task=classification for labels"
            )
        check_finite(table, name, numbers.values)
        target = Target(name, "regression", numbers.values, ~np.isnan(numbers.values))
    else:
        target = _read_classes(table, name, entry)
    notices = (_task_notice(name, target.task, reason), *target.notices) if reason else target.notices
    return replace(target, notices=notices)


def read_exact_target(y: pd.Series, table: RawTable, entry: Entry) -> Target:
    """Read a target that was given as an array, taking its labels exactly as scikit-learn would.

    `table` holds the same values as its column "y". A missing value is refused.
    """
    name = "y" if y.name is None else str(y.name)
    if (missing := y.isna().to_numpy()).any():
        raise InputError(
            f"{table.locate(int(missing.argmax()))}: y has no value ({count(int(missing.sum()), 'row')} in "
            "all). Remove those rows, so that the row numbers in the results are those of your arrays."
        )
    values = np.asarray(
        y.infer_objects() if isinstance(y.dtype, np.dtype) else y.astype(object).infer_objects()
    )
    task, reason = entry.task, ""
    if task is None:
        are_labels = values.dtype.kind not in "iuf" or y.dtype == "category" or entry.positive is not None
        task, reason = (
            ("classification", "holds labels") if are_labels or y.empty else _task_of_numbers(values)
        )
    if task == "regression" or values.dtype.kind == "M":
        target = read_target(table, "y", entry.model_copy(update={"task": task}), None)
        if not target.present.all():
            raise unparsed_error(table, "y", ~target.present, "numbers")
    else:
        kind = _LABEL_TYPE_BY_DTYPE.get(values.dtype.kind, "text")
        labels, codes = np.unique(values.astype(str) if kind == "text" else values, return_inverse=True)
        if isinstance(y.dtype, pd.CategoricalDtype) and y.dtype.ordered:
            _, first, codes = np.unique(y.cat.codes, return_index=True, return_inverse=True)
            labels = (values.astype(str) if kind == "text" else values)[first]
        classes = tuple(str(cells.cell_text(label)) for label in labels.tolist())
        target = Target(name, "classification", codes, ~missing, classes, kind)
    return replace(target, name=name, notices=(_task_notice(name, target.task, reason),) if reason else ())


def _infer_task(numbers: Numbers, entry: Entry) -> tuple[Task, str]:
    """Return the task that a column poses, and the reason as a phrase."""
    values = numbers.values[~np.isnan(numbers.values)]
    if numbers.codes or numbers.unparsed.sum() >= len(values):
        return "classification", "holds labels"
    if entry.positive is not None:
        return "classification", "has a positive class"
    task, reason = _task_of_numbers(values)
    return task, "holds labels" if task == "classification" and numbers.unparsed.any() else reason


def _task_of_numbers(values: np.ndarray) -> tuple[Task, str]:
    """Return the task that a numeric target poses, and the reason as a phrase."""
    distinct, sizes = np.unique(values, return_counts=True)
    if (distinct != np.floor(distinct)).any():
        return "regression", "holds fractional numbers"
    reason = f"holds {count(len(distinct), 'different whole number')} in {count(len(values), 'row')}"
    few = len(distinct) <= MAX_NUMBERED_CLASSES and 3 * len(distinct) <= len(values)
    # Many numbered classes (letters, faces) run without gaps and have no thin tails, unlike a count.
    numbered = distinct[0] in (0, 1) and distinct[-1] - distinct[0] + 1 == len(distinct)
    even = sizes.min() >= _MIN_ROWS_PER_CLASS and sizes.max() <= 1.5 * sizes.min()
    return ("classification" if len(distinct) <= 2 or few or (numbered and even) else "regression"), reason


def _task_notice(name: str, task: Task, reason: str) -> Notice:
    other = "regression" if task == "classification" else "classification"
    advice = f" If that is wrong, set task={other}." if "number" in reason else ""
    return Notice("note", "task", f"The task is {task}, since the target {name!r} {reason}.{advice}")


def _read_classes(table: RawTable, name: str, entry: Entry) -> Target:
    declared = name in table.categorical
    usual_na = cells.MISSING_LABELS | na_values_among_numbers(table, name, entry.options)
    if name in table.ordered:  # its order tells a class from a mark
        usual_na |= cells.MISSING_TEXT
    labels = without_unused_levels(
        read_levels(table, name, entry.options, frozenset() if declared else usual_na)
    )
    notices = []
    if labels.merged:
        message = (
            f"The labels {format_names(labels.merged)} also occur with extra spaces, which were ignored."
        )
        notices.append(Notice("note", "label_spaces", message))
    ambiguous = [label for label in labels.levels if label in cells.MISSING_TEXT | {"None"}]
    ambiguous = [label for label in ambiguous if label not in entry.options.not_missing]
    if ambiguous and not declared and name not in table.ordered:
        message = (
            f"The target {name!r} has the label {format_names(ambiguous)}, which is taken as a class. "
            f"If it stands for no value, set {format_setting('missing', *entry.options.missing, *ambiguous)}."
        )
        notices.append(Notice("warning", "label_or_missing", message))
    kind = _label_type(labels.levels)
    return Target(
        name, "classification", labels.codes, labels.codes >= 0, labels.levels, kind, tuple(notices)
    )


def _label_type(classes: tuple[str, ...]) -> LabelType:
    if set(classes) == {"False", "True"}:
        return "bool"
    return "int" if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in classes) else "text"


def check_target(where: str, target: Target) -> None:
    """Refuse a target with under two rows or classes, or with nearly as many classes as rows."""
    name, y = target.name, target.y
    if len(y) < 2:
        raise InputError(f"{where}: {count(len(y), 'row')} with a value for {name!r}. At least 2 are needed.")
    if target.task == "classification" and len(target.classes) < 2:
        raise InputError(
            f"{where}: the target {name!r} is {target.classes[0]!r} in every row. Two classes are needed."
        )
    if len(target.classes) > MAX_NUMBERED_CLASSES and len(target.classes) > 0.9 * len(y):
        raise InputError(
            f"{where}: the target {name!r} has {len(target.classes):,} different labels in {len(y):,} rows "
            f"({format_names(target.classes, 4)}), so they are not classes. Name another target; or, if "
            "these are measurements, write them as plain numbers and set task=regression."
        )


def choose_positive(
    where: str, classes: tuple[str, ...], y_train: np.ndarray, wanted: str | None
) -> tuple[int | None, list[Notice]]:
    """Return the position of the positive class, or None unless there are two classes.

    It is the class `wanted`, else the rarer one; of two equal ones, the later, as in scikit-learn.
    """
    if wanted is None:
        if len(classes) != 2:
            return None, []
        sizes = np.bincount(y_train, minlength=2)
        positive = int(sizes[1] <= sizes[0])
        why = "the later of two classes of equal size" if sizes[0] == sizes[1] else "the rarer one"
        message = f"The positive class is {classes[positive]!r}, {why}. Set positive to choose the other."
        return positive, [Notice("note", "positive", message)]
    if len(classes) != 2:
        found = (
            f"there are {len(classes)} classes ({format_names(classes)})"
            if classes
            else "the task is regression"
        )
        raise InputError(f"{where}: positive is {wanted!r}, but {found}. It applies to two classes only.")
    return require_label(wanted, classes, f"{where}: positive"), []
