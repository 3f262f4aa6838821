"""Asking a fitted estimator for its predictions, and refusing answers that make no sense."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import AdaBoostClassifier, ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from foldwise.models.clock import work_seconds
from foldwise.predictions import Predictions

Labels = tuple[Any, ...]  # what an estimator calls each of the data set's classes, if not by its position

# Their `predict` is the argmax of their `predict_proba`, so one call gives both.
_VOTERS = (KNeighborsClassifier, DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier)
# So is theirs, unless rounding has made the two highest probabilities equal.
_SCORERS = (GaussianNB, LinearDiscriminantAnalysis, LogisticRegression)
# They give a decision value for each class, whatever their members give.
_OWN_COLUMNS = (OneVsOneClassifier, OneVsRestClassifier, AdaBoostClassifier)


def predict(
    estimator: Any,
    X: Any,
    train_classes: np.ndarray | None,
    classes: int,
    labels: Labels | None = None,
    prefers_decision: bool = False,
) -> tuple[Predictions, float]:
    """Return the estimator's predictions for `X`, and the CPU time of the call that gave `y_pred`.

    `train_classes` lists those of the data set's `classes` that the training rows held; None for regression.
    The scores are probabilities where there are any, unless it `prefers_decision` values.
    """
    start, by_decision = work_seconds(), prefers_decision and _has_decision_values(estimator, train_classes)
    if type(estimator) in (*_VOTERS, *_SCORERS) and labels is None and not by_decision:
        probabilities = estimator.predict_proba(X)
        seconds = work_seconds() - start
        highest = probabilities == probabilities.max(axis=1, keepdims=True)
        valid = highest.shape[1] == len(estimator.classes_) and highest.any(axis=1).all()
        if valid and (type(estimator) in _VOTERS or highest.sum() == X.shape[0]):
            return from_probabilities(probabilities, estimator.classes_, classes), seconds
    start = work_seconds()
    answer = estimator.predict(X)
    seconds = work_seconds() - start
    y_pred = _checked(answer if labels is None else _positions_of(answer, labels), (X.shape[0],), "predict")
    if train_classes is None:
        return Predictions(y_pred), seconds
    y_pred, known = _as_positions(y_pred, classes), _column_classes(estimator, train_classes, labels)
    if hasattr(estimator, "predict_proba") and not by_decision:
        probabilities = _checked(estimator.predict_proba(X), (len(y_pred), len(known)), "predict_proba")
        _check_probabilities(probabilities)
        return Predictions(y_pred, _spread(probabilities, known, classes, 0.0), "proba"), seconds
    if _has_decision_values(estimator, known):
        values = _decision_values(estimator.decision_function(X), len(y_pred), len(known))
        return Predictions(y_pred, _spread(values, known, classes, -np.inf), "decision"), seconds
    return Predictions(y_pred), seconds


def from_probabilities(probabilities: np.ndarray, known: np.ndarray, classes: int) -> Predictions:
    """Return the most probable classes with their probabilities. `known` gives the class of each column."""
    y_pred = known[probabilities.argmax(axis=1)].astype(np.int32)
    return Predictions(y_pred, _spread(probabilities, known, classes, 0.0), "proba")


def _column_classes(estimator: Any, train_classes: np.ndarray, labels: Labels | None) -> np.ndarray:
    """Return the position of the class that each column of the estimator's scores is for."""
    if labels is None:
        return np.asarray(getattr(estimator, "classes_", train_classes), dtype=int)
    return _positions_of(getattr(estimator, "classes_", sorted(labels[i] for i in train_classes)), labels)


def _positions_of(answer: Any, labels: Labels) -> np.ndarray:
    values = np.asarray(answer)
    positions = np.full(values.shape, -1)
    for position, label in enumerate(labels):
        positions[values == label] = position
    if (positions < 0).any():
        raise ValueError(f"predict returned {values[positions < 0][0]}, which is not a class given to fit")
    return positions


def _checked(answer: Any, shape: tuple[int, ...], method: str) -> np.ndarray:
    try:
        values = np.array(answer, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(
            f"{method} returned something other than numbers (classes are given to fit as 0, 1, ...)"
        ) from None
    if values.shape == (*shape, 1):
        values = values[..., 0]
    if values.shape != shape:
        raise ValueError(f"{method} returned shape {values.shape}, where {shape} was expected")
    if not np.isfinite(values).all():
        raise ValueError(f"{method} returned NaN or infinity")
    return values


def _as_positions(y_pred: np.ndarray, classes: int) -> np.ndarray:
    positions = y_pred.astype(int)
    wrong = (positions != y_pred) | (positions < 0) | (positions >= classes)
    if wrong.any():
        raise ValueError(
            f"predict returned {y_pred[wrong][0]:g}, and the classes given to fit are 0 to {classes - 1}"
        )
    return positions.astype(np.int32)


def _check_probabilities(probabilities: np.ndarray) -> None:
    if probabilities.min() < -1e-9 or np.abs(probabilities.sum(axis=1) - 1).max() > 1e-3:
        raise ValueError("predict_proba returned rows that are negative or do not sum to 1")


def _decision_values(answer: Any, rows: int, classes: int) -> np.ndarray:
    if classes == 2 and np.shape(answer) != (rows, 2):
        values = _checked(answer, (rows,), "decision_function")
        return np.column_stack([-values, values])
    values = _checked(answer, (rows, classes), "decision_function")
    return values - values[:, ::-1] if classes == 2 else values


def _has_decision_values(estimator: Any, known: np.ndarray | None) -> bool:
    """One value for each pair of classes says nothing of one class, though with three the shape fits."""
    if known is None or not hasattr(estimator, "decision_function"):
        return False
    return len(known) <= 2 or not _is_pairwise(estimator, set())


def _is_pairwise(estimator: Any, seen: set[int]) -> bool:
    """Return whether its decision values come from a one-against-one machine, however that is wrapped."""
    if id(estimator) in seen or isinstance(estimator, _OWN_COLUMNS):
        return False
    seen.add(id(estimator))
    if getattr(estimator, "decision_function_shape", None) == "ovo":
        return True
    return any(_is_pairwise(part, seen) for part in _answering_parts(estimator))


def _answering_parts(estimator: Any) -> list[Any]:
    """Return the estimators within it whose decision values it may pass on."""
    if hasattr(estimator, "steps"):
        return [step[1] for step in estimator.steps[-1:] if isinstance(step, tuple | list)]
    for name in ("best_estimator_", "final_estimator_"):
        if hasattr(estimator, name):
            return [getattr(estimator, name)]
    held = getattr(estimator, "__dict__", {}).values()
    parts = (part for value in held for part in (value[:1] if isinstance(value, list | tuple) else [value]))
    return [part for part in parts if hasattr(part, "decision_function")]


def _spread(values: np.ndarray, positions: np.ndarray, classes: int, absent: float) -> np.ndarray:
    spread = np.full((len(values), classes), absent)
    spread[:, positions] = values
    return spread
