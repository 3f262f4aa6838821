"""The largest forest or boosting run serves the smaller ones, which are its first trees."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from sklearn import ensemble
from sklearn.base import clone

from foldwise.engine.shortcuts.shortcut import (
    SharedPrediction,
    Shortcut,
    is_positive_integer,
    parameters_except,
)
from foldwise.engine.shortcuts.weighted_bins import sorting_bins_once
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.model import Model
from foldwise.resampling.split import Split

# The parameter that sets the size, and the attribute that holds the members.
_LAYOUTS = {
    ensemble.RandomForestClassifier: ("n_estimators", "estimators_"),
    ensemble.RandomForestRegressor: ("n_estimators", "estimators_"),
    ensemble.ExtraTreesClassifier: ("n_estimators", "estimators_"),
    ensemble.ExtraTreesRegressor: ("n_estimators", "estimators_"),
    ensemble.GradientBoostingClassifier: ("n_estimators", "estimators_"),
    ensemble.GradientBoostingRegressor: ("n_estimators", "estimators_"),
    ensemble.HistGradientBoostingClassifier: ("max_iter", "_predictors"),
    ensemble.HistGradientBoostingRegressor: ("max_iter", "_predictors"),
}
_KNOWN = (
    *("criterion", "max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"),
    *(
        "max_features",
        "max_leaf_nodes",
        "min_impurity_decrease",
        "ccp_alpha",
        "monotonic_cst",
        "class_weight",
    ),
    *("bootstrap", "max_samples", "oob_score", "n_jobs", "random_state", "verbose", "warm_start"),
    *("loss", "learning_rate", "subsample", "init", "alpha", "quantile", "l2_regularization", "max_bins"),
    *("categorical_features", "interaction_cst", "early_stopping", "scoring", "validation_fraction"),
    *("n_iter_no_change", "tol"),
)
_SET_BY_FORESTS = ("estimator", "estimator_params")


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Group seeded ensembles that differ only in their size."""
    estimator = model.estimator
    if type(estimator) not in _LAYOUTS:
        return None
    size, _ = _LAYOUTS[type(estimator)]
    if not is_positive_integer(getattr(estimator, size)) or type(estimator.random_state) is not int:
        return None
    if estimator.warm_start or getattr(estimator, "oob_score", False):
        return None
    return parameters_except(estimator, (size, *_SET_BY_FORESTS), _KNOWN)


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Fit the largest ensemble, and predict with its first members.

    Early stopping does no harm: whether a run stops at a step depends only on the steps before it.
    """
    inputs = data.preprocessed(models[0].preparation)
    size, members = _LAYOUTS[type(models[0].estimator)]
    largest = max((model.estimator for model in models), key=lambda estimator: getattr(estimator, size))
    with sorting_bins_once():
        fitted = clone(largest).fit(inputs.X_train, data.y, sample_weight=data.row_data.fit_weight)
    for position, model in enumerate(models):
        smaller = _first(fitted, size, members, getattr(model.estimator, size))
        yield SharedPrediction(position, data.readout(model).predict(smaller, inputs.X_predict)[0], smaller)


def _first(fitted: Any, size: str, members: str, count: int) -> Any:
    smaller = copy.copy(fitted)
    setattr(smaller, size, count)
    setattr(smaller, members, getattr(fitted, members)[:count])
    return smaller


SHORTCUT = Shortcut(
    "the largest forest or boosting run for the smaller sizes",
    group_key,
    predict_all,
    row_fields=frozenset({"fit_weight"}),
)
