"""Asking a fitted estimator for its predictions, and refusing answers that make no sense."""

from __future__ import annotations

import time
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from foldwise.predictions import Predictions

# Their `predict` is the argmax of their `predict_proba`, so one call gives both.
_VOTERS = (KNeighborsClassifier, DecisionTreeClassifier, RandomForestClassifier, ExtraTreesClassifier)
# So is theirs, unless rounding has made the two highest probabilities equal.
_SCORERS = (GaussianNB, LinearDiscriminantAnalysis, LogisticRegression)


def predict(
    estimator: Any, X: Any, train_classes: np.ndarray | None, classes: int
) -> tuple[Predictions, float]:
    """Return the estimator's predictions for `X`, and the CPU time of the call that gave `y_pred`.

    `train_classes` lists those of the data set's `classes` that the training rows held; None for regression.
    """
    start = time.process_time()
    if type(estimator) in (*_VOTERS, *_SCORERS):
        probabilities = estimator.predict_proba(X)
        seconds = time.process_time() - start
        highest = probabilities == probabilities.max(axis=1, keepdims=True)
        valid = highest.shape[1] == len(estimator.classes_) and highest.any(axis=1).all()
        if valid and (type(estimator) in _VOTERS or highest.sum() == X.shape[0]):
            return from_probabilities(probabilities, estimator.classes_, classes), seconds
        start = time.process_time()
    answer = estimator.predict(X)
    seconds = time.process_time() - start
    y_pred = _checked(answer, (X.shape[0],), "predict")
    if train_classes is None:
        return Predictions(y_pred), seconds
    known = np.asarray(getattr(estimator, "classes_", train_classes), dtype=int)
    return _with_scores(estimator, X, _as_positions(y_pred, classes), known, classes), seconds


def from_probabilities(probabilities: np.ndarray, known: np.ndarray, classes: int) -> Predictions:
    """Return the most probable classes with their probabilities. `known` gives the class of each column."""
    y_pred = known[probabilities.argmax(axis=1)].astype(np.int32)
    return Predictions(y_pred, _spread(probabilities, known, classes, 0.0), "proba")


def _with_scores(estimator: Any, X: Any, y_pred: np.ndarray, known: np.ndarray, classes: int) -> Predictions:
    if hasattr(estimator, "predict_proba"):
        probabilities = _checked(estimator.predict_proba(X), (len(y_pred), len(known)), "predict_proba")
        _check_probabilities(probabilities)
        return Predictions(y_pred, _spread(probabilities, known, classes, 0.0), "proba")
    if hasattr(estimator, "decision_function") and not _is_pairwise(estimator, len(known)):
        values = _decision_values(estimator.decision_function(X), len(y_pred), len(known))
        return Predictions(y_pred, _spread(values, known, classes, -np.inf), "decision")
    return Predictions(y_pred)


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


def _is_pairwise(estimator: Any, classes: int) -> bool:
    """One value for each pair of classes says nothing of one class, though with three the shape fits."""
    final = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    return classes > 2 and getattr(final, "decision_function_shape", None) == "ovo"


def _spread(values: np.ndarray, positions: np.ndarray, classes: int, absent: float) -> np.ndarray:
    spread = np.full((len(values), classes), absent)
    spread[:, positions] = values
    return spread
