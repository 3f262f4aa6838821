"""Forests from the compiled tree builder. On small data, most of a plain fit is Python around the trees."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import clone, is_classifier

from foldwise.engine.shortcuts.shortcut import (
    SharedPrediction,
    Shortcut,
    is_positive_integer,
    parameters_except,
)
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.column_parameters import place_column_parameters
from foldwise.models.fitted import from_probabilities
from foldwise.models.global_state import isolated
from foldwise.models.model import Model
from foldwise.models.size import model_bytes
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split

PILOT_TREES = 2  # the second shows that the seeds follow each other as the forest's do
MAX_ROWS = 10_000  # beyond this, the pilot's trees cost about as much as is saved

_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_KNOWN = (
    *("criterion", "max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"),
    *("max_features", "max_leaf_nodes", "min_impurity_decrease", "ccp_alpha", "class_weight"),
    *("bootstrap", "max_samples", "oob_score", "n_jobs", "random_state", "verbose", "warm_start"),
)


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Take seeded forests, and group those that differ only in their size."""
    forest = model.estimator
    if type(forest) not in _FORESTS or context.train_size(split) > MAX_ROWS:
        return None
    if not is_positive_integer(forest.n_estimators) or type(forest.random_state) is not int:
        return None
    if forest.warm_start or forest.oob_score or forest.verbose:
        return None
    # scikit-learn can change an array of constraints in place, from one tree to the next.
    if not isinstance(forest.monotonic_cst, list | tuple | dict | None):
        return None
    key = parameters_except(
        forest, ("n_estimators", "monotonic_cst", "estimator", "estimator_params"), _KNOWN
    )
    return key and (key, repr((forest.monotonic_cst, model.column_parameters)))


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Grow the largest forest, if its first trees are those of a small plain one, the pilot.

    Every fit is proved on its own rows and parameters, so none depends on what its worker did before.
    """
    # Imported here, so that a scikit-learn without these private names only makes the shortcut step aside.
    from foldwise.engine.shortcuts.tree_builder import TreeGrower, running_means

    inputs = data.preprocessed(models[0].preparation)
    sizes = [model.estimator.n_estimators for model in models]
    with isolated(data.context.sklearn_config):
        pilot = clone(models[0].estimator)
        pilot.n_estimators = proved = min(PILOT_TREES, max(sizes))
        place_column_parameters(pilot, models[0].column_parameters, inputs.preparer)
        pilot.fit(inputs.X_train, data.y, sample_weight=data.row_data.fit_weight)
        grower = TreeGrower(pilot, inputs.X_train, data.y)
        trees = grower.grow(proved)
        if not _has_trees(pilot, trees):
            return
        trees += grower.grow(max(sizes) - proved)
        means = running_means(pilot, trees, inputs.X_predict, {proved, *sizes})
        expected = (pilot.predict_proba if is_classifier(pilot) else pilot.predict)(inputs.X_predict)
    if not np.array_equal(means[proved], expected):
        return
    for position, size in enumerate(sizes):
        if not np.isfinite(mean := means[size]).all():
            continue
        if is_classifier(pilot):
            predictions = from_probabilities(mean, pilot.classes_, len(data.dataset.classes))
        else:
            predictions = Predictions(mean)
        yield SharedPrediction(position, predictions, _with_trees(pilot, trees[:size]))


def _has_trees(pilot: Any, trees: list[Any]) -> bool:
    """Return whether `trees` are the pilot's own in their seeds, their nodes and their bytes."""
    for ours, theirs in zip(trees, pilot.estimators_, strict=True):
        found, expected = ours.tree_.__getstate__(), theirs.tree_.__getstate__()
        if ours.random_state != theirs.random_state:
            return False
        if not all(np.array_equal(found[name], expected[name]) for name in expected):
            return False
    return model_bytes(trees) == model_bytes(pilot.estimators_)


def _with_trees(pilot: Any, trees: list[Any]) -> Any:
    forest = copy.copy(pilot)
    forest.n_estimators, forest.estimators_ = len(trees), trees
    return forest


SHORTCUT = Shortcut(
    "forests from the compiled tree builder, the largest for the smaller sizes",
    group_key,
    predict_all,
    min_models=1,
    row_fields=frozenset({"fit_weight"}),
    keeps_time=True,
)
