"""One neighbour search for every k."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors

from foldwise.engine.shortcuts.shortcut import (
    SharedPrediction,
    Shortcut,
    is_dense_double,
    is_positive_integer,
    parameters_except,
)
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.fitted import from_probabilities
from foldwise.models.model import Model
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split

_SEARCH = ("algorithm", "leaf_size", "metric", "metric_params", "n_jobs", "p")
LOOK_AHEAD = 8  # neighbours beyond the largest k, to see where a tie ends
# Squared distances from a matrix product err by a few eps times the squared length of the rows.
TIE = 1e-12
# Weights are 1 / distance, so that error must also be small beside the nearest distance.
NEAREST = 1e-7


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Group nearest-neighbour models that differ only in k and in their weights."""
    knn = model.estimator
    if type(knn) not in (KNeighborsClassifier, KNeighborsRegressor):
        return None
    plain_metric = knn.metric in ("euclidean", "manhattan") or (knn.metric == "minkowski" and knn.p in (1, 2))
    if not (is_positive_integer(knn.n_neighbors) and plain_metric and knn.metric_params is None):
        return None
    if knn.weights not in ("uniform", "distance"):
        return None
    return parameters_except(knn, ("n_neighbors", "weights"), (*_SEARCH, "radius"))


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Vote for each k from one search, unless a tie or rounding could change the result."""
    inputs = data.preprocessed(models[0].preparation)
    if not (is_dense_double(inputs.X_train) and is_dense_double(inputs.X_predict)):
        return
    width = min(len(data.y), max(model.estimator.n_neighbors for model in models) + LOOK_AHEAD)
    search = NearestNeighbors(
        n_neighbors=width, **{name: getattr(models[0].estimator, name) for name in _SEARCH}
    )
    distances, neighbors = search.fit(inputs.X_train).kneighbors(inputs.X_predict)
    targets = data.y[neighbors]
    scale = max(np.einsum("ij,ij->i", X, X).max() for X in (inputs.X_train, inputs.X_predict))
    ambiguous = _ambiguous(distances**2, targets, TIE * scale, sees_all=width == len(data.y))
    too_near = distances.min() ** 2 <= NEAREST * scale
    for position, model in enumerate(models):
        k, weighted = model.estimator.n_neighbors, model.estimator.weights == "distance"
        if k <= width and not ambiguous[k - 1] and not (weighted and too_near):
            weights = 1 / distances[:, :k] if weighted else np.ones((len(targets), k))
            yield SharedPrediction(position, _vote(targets[:, :k], weights, data), size=(len(data.y), "rows"))


def _ambiguous(squared: np.ndarray, targets: np.ndarray, tolerance: float, sees_all: bool) -> np.ndarray:
    """Return, for each k, whether some row's k-th neighbour ties with a later one of another target."""
    tied = np.diff(squared, axis=1) <= tolerance
    starts = np.column_stack([np.ones(len(tied), dtype=bool), ~tied])
    run = np.cumsum(starts.ravel()).reshape(starts.shape)
    mixed = np.zeros(run.max() + 1, dtype=bool)
    mixed[run[:, 1:][tied & (targets[:, 1:] != targets[:, :-1])]] = True
    if not sees_all:
        mixed[run[:, -1]] = True  # it may go on beyond the search
    return np.append((tied & mixed[run[:, 1:]]).any(axis=0), not sees_all)


def _vote(targets: np.ndarray, weights: np.ndarray, data: SplitData) -> Predictions:
    if data.train_classes is None:
        return Predictions((targets * weights).sum(axis=1) / weights.sum(axis=1))
    classes = len(data.dataset.classes)
    cells = targets + classes * np.arange(len(targets))[:, None]
    votes = np.bincount(cells.ravel(), weights.ravel(), classes * len(targets)).reshape(-1, classes)
    return from_probabilities(votes / votes.sum(axis=1, keepdims=True), np.arange(classes), classes)


# These estimators take no row weights, so their plain fits ignore them too.
SHORTCUT = Shortcut(
    "one neighbour search for every k", group_key, predict_all, row_fields=frozenset({"fit_weight"})
)
