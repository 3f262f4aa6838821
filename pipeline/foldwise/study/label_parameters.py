"""Parameters that name labels, put in terms of the class positions that estimators are fitted on."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from sklearn.base import clone

from foldwise.data.dataset import Dataset, Notice
from foldwise.data.label_matching import is_spelled, require_labels
from foldwise.study.estimators import is_estimator, parameters

_BY_LABEL = ("class_weight", "sampling_strategy")
_SEARCHES = ("param_grid", "param_distributions")
_SCORES_ONE_CLASS = re.compile(r"(?:f1|fbeta|precision|recall|jaccard)(?!\w*(?:macro|micro|weighted))")


def label_parameters(estimator: Any, dataset: Dataset, where: str) -> tuple[dict[str, Any], list[Notice]]:
    """Return the parameters to set, at any depth, so that they name classes by position."""
    changes: dict[str, Any] = {}
    notices: list[Notice] = []
    if dataset.task != "classification":
        return changes, notices
    given = estimator.get_params()

    def translated(path: str, value: Any) -> Any:
        owner, _, name = path.rpartition("__")
        is_dummy = type(given.get(owner, estimator)).__name__ == "DummyClassifier"
        if name in _BY_LABEL and isinstance(value, Mapping):
            positions = _positions(list(value), dataset, f"{where}: {path}", notices)
            return dict(zip(positions, value.values(), strict=True))
        if value is not None and (name == "pos_label" or (name == "constant" and is_dummy)):
            return _positions([value], dataset, f"{where}: {path}", notices)[0]
        if is_estimator(value):  # a search's candidate
            own, found = label_parameters(value, dataset, where)
            notices.extend(found)
            return clone(value).set_params(**own)
        return _in_search(value, translated) if name in _SEARCHES else value

    for path, value in parameters(estimator, *_BY_LABEL, *_SEARCHES, "pos_label", "constant"):
        if (new := translated(path, value)) is not value:
            changes[path] = new
    for path, scoring in parameters(estimator, "scoring"):
        if _may_mistake_a_class(repr(scoring), dataset):
            message = (
                f"{where}: {path} sees the classes as 0, 1, ..., so its class 1 is {dataset.classes[1]!r}. "
                "If another is meant, give its position as the scorer's pos_label, or use `tune` or `decide`."
            )
            notices.append(Notice("warning", "label_positions", message))
    return changes, notices


def _in_search(grid: Any, translated: Callable[[str, Any], Any]) -> Any:
    if isinstance(grid, list | tuple):
        return [_in_search(part, translated) for part in grid]
    if not isinstance(grid, Mapping):
        return grid
    return {
        key: [translated(key, value) for value in values] if isinstance(values, list | tuple) else values
        for key, values in grid.items()
    }


def _may_mistake_a_class(scoring: str, dataset: Dataset) -> bool:
    """Return whether a scorer may mean another class. We can neither read nor set its positive one."""
    classes = dataset.classes
    if all(is_spelled(position, name) for position, name in enumerate(classes)):
        return False
    if "label" in scoring:
        return True
    one_is_right = is_spelled(1, classes[1]) or is_spelled(True, classes[1])
    return len(classes) == 2 and not one_is_right and bool(_SCORES_ONE_CLASS.search(scoring))


def _positions(labels: list[Any], dataset: Dataset, where: str, notices: list[Notice]) -> list[int]:
    """Return the classes that `labels` mean. Small numbers that no class is called count as positions."""
    classes = dataset.classes
    are_positions = all(type(label) is int and 0 <= label < len(classes) for label in labels)
    if labels and are_positions and not any(is_spelled(label, name) for label in labels for name in classes):
        meanings = ", ".join(f"{label} is {classes[label]!r}" for label in labels)
        notices.append(Notice("warning", "label_positions", f"{where} names classes by number: {meanings}."))
        return labels
    return require_labels(labels, classes, f"{where}, on {dataset.name!r}")
