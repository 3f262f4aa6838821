"""What an estimator calls the classes, and its parameters that name them or mean the positive one."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from foldwise.data.dataset import Dataset, Notice
from foldwise.data.label_matching import is_spelled, require_labels
from foldwise.errors import InputError
from foldwise.formatting import join_names
from foldwise.models.fitted import Labels
from foldwise.study.estimators import SEARCHES, is_estimator, parameters, parts_of

# Given the labels that a parameter names, and its path, returns their new names: None for an absent class.
Rename = Callable[[list[Any], str], list[Any]]

_BY_LABEL = ("class_weight", "class_weights", "sampling_strategy")
_PRIORS = ("priors", "class_prior")
_IN_CLASS_ORDER = (*_PRIORS, "class_weights")
# They act on class 1. Each has the value at which it does nothing, besides None.
_OF_CLASS_ONE = {
    **dict.fromkeys(("scale_pos_weight", "pos_bagging_fraction", "neg_bagging_fraction"), 1),
    **dict.fromkeys(("monotonic_cst", "monotone_constraints")),
    "base_score": 0.5,
}
_SCORES_ONE_CLASS = re.compile(
    r"(?:f1|fbeta|precision|recall|jaccard|likelihood_ratio)(?!\w*(?:macro|micro|weighted))"
)


def label_parameters(estimator: Any, dataset: Dataset, where: str) -> tuple[dict[str, Any], list[Notice]]:
    """Return the parameters to set, at any depth, so that they name classes by position."""
    notices: list[Notice] = []
    if dataset.task != "classification":
        return {}, notices

    def rename(labels: list[Any], path: str) -> list[Any]:
        return _positions(labels, dataset, f"{where}: {path}", notices)

    return _renamed_parameters(estimator, rename, None), notices


def relabelled(estimator: Any, labels: Labels, present: Sequence[int]) -> Any:
    """Return a copy whose parameters name the classes `present` by `labels`, and leave out the others."""

    def rename(positions: list[Any], path: str) -> list[Any]:
        return [labels[position] if position in present else None for position in positions]

    changes = _renamed_parameters(estimator, rename, sorted(present, key=labels.__getitem__))
    return clone(estimator).set_params(**changes) if changes else clone(estimator)


def estimator_labels(estimator: Any, dataset: Dataset, where: str) -> tuple[Labels | None, list[Notice]]:
    """Return what the estimator must be told that the classes are called; None if their positions do."""
    notices: list[Notice] = []
    if frozen_parts(estimator):
        message = (
            f"{where} holds an estimator that was fitted beforehand, and is not fitted again. "
            "If it learned from any of these rows, its scores are too good."
        )
        notices.append(Notice("warning", "frozen", message))
    if dataset.task != "classification":
        return None, notices
    labels = _frozen_labels(estimator, dataset, where, notices)
    if labels is None and dataset.positive is not None:
        labels = _positive_last(estimator, dataset, where, notices)
    return labels, notices


def frozen_parts(estimator: Any) -> list[Any]:
    """Return the frozen estimators within it, itself included."""
    return [part for part in parts_of(estimator) if isinstance(part, FrozenEstimator)]


def _frozen_labels(estimator: Any, dataset: Dataset, where: str, notices: list[Notice]) -> Labels | None:
    """Return the labels that a frozen classifier was fitted on, in the order of the data set's classes."""
    pipelines = [part for part in parts_of(estimator) if isinstance(part, Pipeline)]
    transformers = {id(step) for pipeline in pipelines for _, step in pipeline.steps[:-1]}
    for frozen in frozen_parts(estimator):
        if id(frozen) not in transformers and hasattr(frozen, "classes_"):
            known = np.asarray(frozen.classes_).tolist()
            if len(known) != len(dataset.classes):
                raise InputError(
                    f"{where} was fitted on the classes {join_names(map(str, known))}, and {dataset.name!r} "
                    f"has {join_names(dataset.classes)}. A frozen classifier needs data with its own classes."
                )
            positions = _positions(known, dataset, f"{where}: the frozen classifier", notices)
            return tuple(known[positions.index(position)] for position in range(len(known)))
    return None


def _positive_last(estimator: Any, dataset: Dataset, where: str, notices: list[Notice]) -> Labels | None:
    """Make the positive class the last, class 1, for an estimator whose settings mean that one."""
    settings = list(_settings(estimator))
    first, second = dataset.classes
    names = dict.fromkeys(name for name, value, owner in settings if _means_class_one(name, value, owner))
    if not names:
        if dataset.positive == 0 and any(
            name == "scoring" and _is_own_scorer(value) for name, value, _ in settings
        ):
            message = (
                f"{where}: its scoring function sees the classes as 0 and 1, and the positive class "
                f"{first!r} is 0. If it means the positive class, have it use 0, or use `tune`."
            )
            notices.append(Notice("warning", "label_positions", message))
        return None
    subject = f"{where}: {join_names(names)} {'applies' if len(names) == 1 else 'apply'} to"
    is_guessed = any(notice.code == "positive" for notice in dataset.notices)
    is_one = is_spelled(1, second) or is_spelled(True, second)
    if is_one and dataset.positive == 1:
        return None
    if is_one and is_guessed:
        message = (
            f"{subject} the class {second!r}, as in scikit-learn, while the scores take the rarer {first!r} "
            "as positive. Set positive to have both mean the same class."
        )
        notices.append(Notice("warning", "label_positions", message))
        return None
    message = f"{subject} the positive class, {first if dataset.positive == 0 else second!r}."
    notices.append(Notice("warning" if is_guessed else "note", "positive_class", message))
    return (1, 0) if dataset.positive == 0 else None


def _settings(estimator: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield each parameter's name, value and owner, at any depth, and those that a search tries."""
    given = estimator.get_params()

    def tried(path: str, value: Any) -> Any:
        owner, _, name = path.rpartition("__")
        found.append((name, value, given.get(f"estimator__{owner}".rstrip("_"))))
        if is_estimator(value):
            found.extend(_settings(value))
        return value

    found: list[tuple[str, Any, Any]] = []
    for path, value in given.items():
        owner, _, name = path.rpartition("__")
        found.append((name, value, given.get(owner, estimator)))
        if name in SEARCHES:
            _in_search(value, tried)
    return iter(found)


def _means_class_one(name: str, value: Any, owner: Any) -> bool:
    if name in _OF_CLASS_ONE:
        return value is not None and not (np.isscalar(value) and value == _OF_CLASS_ONE[name])
    if name == "threshold" and type(owner).__name__ == "FixedThresholdClassifier":
        return value != "auto" and owner.pos_label is None
    return name == "scoring" and any(map(_scores_class_one, _scorers(value)))


def _scorers(scoring: Any) -> list[Any]:
    if isinstance(scoring, Mapping):
        return list(scoring.values())
    return list(scoring) if isinstance(scoring, list | tuple | set) else [scoring]


def _scores_class_one(scorer: Any) -> bool:
    """Return whether it is one of scikit-learn's scorers of a single class, and names none."""
    if isinstance(scorer, str):
        return bool(_SCORES_ONE_CLASS.search(scorer))
    if not _wraps_sklearn_metric(scorer):
        return False
    name, options = scorer._score_func.__name__, scorer._kwargs
    is_averaged = options.get("average", "binary") != "binary" and name != "average_precision_score"
    return bool(_SCORES_ONE_CLASS.search(name)) and not is_averaged and options.get("pos_label") is None


def _wraps_sklearn_metric(scorer: Any) -> bool:
    return str(getattr(getattr(scorer, "_score_func", None), "__module__", "")).startswith("sklearn.")


def _is_own_scorer(scoring: Any) -> bool:
    return any(callable(scorer) and not _wraps_sklearn_metric(scorer) for scorer in _scorers(scoring))


def _renamed_parameters(estimator: Any, rename: Rename, order: list[int] | None) -> dict[str, Any]:
    """Return the parameters that change when the classes are renamed, and then sort in `order`."""
    given = estimator.get_params()

    def single(label: Any, path: str) -> Any:
        if (new := rename([label], path)[0]) is None:
            raise ValueError(f"{path} names a class that these training rows lack")
        return new

    def scorer(value: Any, path: str) -> Any:
        options = getattr(value, "_kwargs", {})
        named = {}
        if options.get("pos_label") is not None:
            named["pos_label"] = single(options["pos_label"], path)
        if options.get("labels") is not None:
            named["labels"] = [new for new in rename(list(options["labels"]), path) if new is not None]
        if named:
            value = copy.copy(value)
            value._kwargs = options | named
        return value

    def translated(path: str, value: Any) -> Any:
        owner, _, name = path.rpartition("__")
        is_dummy = type(given.get(owner, estimator)).__name__ == "DummyClassifier"
        if name in _BY_LABEL and isinstance(value, Mapping):
            pairs = zip(rename(list(value), path), value.values(), strict=True)
            return {new: setting for new, setting in pairs if new is not None}
        if name in _IN_CLASS_ORDER and order is not None and np.ndim(value) == 1:
            kept = np.asarray(value, dtype=float)[order]
            return (kept / kept.sum() if name in _PRIORS else kept).tolist()
        if value is not None and (name == "pos_label" or (name == "constant" and is_dummy)):
            return single(value, path)
        if name == "scoring" and isinstance(value, Mapping):
            return {key: scorer(one, path) for key, one in value.items()}
        if name == "scoring":
            return scorer(value, path)
        if is_estimator(value) and not isinstance(value, FrozenEstimator):  # a search's candidate
            return clone(value).set_params(**_renamed_parameters(value, rename, order))
        return _in_search(value, translated) if name in SEARCHES else value

    names = (*_BY_LABEL, *_IN_CLASS_ORDER, *SEARCHES, "pos_label", "constant", "scoring")
    found = ((path, value, translated(path, value)) for path, value in parameters(estimator, *names))
    return {path: new for path, value, new in found if new is not value}


def _in_search(grid: Any, translated: Callable[[str, Any], Any]) -> Any:
    if isinstance(grid, list | tuple):
        return [_in_search(part, translated) for part in grid]
    if not isinstance(grid, Mapping):
        return grid
    return {
        key: [translated(key, value) for value in values] if isinstance(values, list | tuple) else values
        for key, values in grid.items()
    }


def _positions(labels: list[Any], dataset: Dataset, where: str, notices: list[Notice]) -> list[int]:
    """Return the classes that `labels` mean. Small numbers that no class is called count as positions."""
    classes = dataset.classes
    are_positions = all(type(label) is int and 0 <= label < len(classes) for label in labels)
    if labels and are_positions and not any(is_spelled(label, name) for label in labels for name in classes):
        meanings = ", ".join(f"{label} is {classes[label]!r}" for label in labels)
        notices.append(Notice("warning", "label_positions", f"{where} names classes by number: {meanings}."))
        return labels
    return require_labels(labels, classes, f"{where}, on {dataset.name!r}")
