"""The largest forest or boosting run serves the smaller ones, which are its first trees."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from sklearn import ensemble
from sklearn.base import clone

from foldwise.engine.rows import Rows
from foldwise.engine.shortcuts.shortcut import Served, Shortcut, is_count, settings_but
from foldwise.engine.work import Setup
from foldwise.models.fitted import predict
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


def family(model: Model, split: Split, setup: Setup) -> Hashable | None:
    estimator = model.estimator
    if type(estimator) not in _LAYOUTS:
        return None
    size, _ = _LAYOUTS[type(estimator)]
    if not is_count(getattr(estimator, size)) or type(estimator.random_state) is not int:
        return None
    if estimator.warm_start or getattr(estimator, "oob_score", False):
        return None
    return settings_but(estimator, (size, *_SET_BY_FORESTS), _KNOWN)


def serve(models: Sequence[Model], rows: Rows) -> Iterator[Served]:
    """Early stopping does no harm: whether a run stops at a step depends on the steps before it alone."""
    prepared = rows.prepared(models[0].preparation)
    size, members = _LAYOUTS[type(models[0].estimator)]
    largest = max((model.estimator for model in models), key=lambda estimator: getattr(estimator, size))
    fitted = clone(largest).fit(prepared.train, rows.y)
    for position, model in enumerate(models):
        smaller = _first(fitted, size, members, getattr(model.estimator, size))
        yield Served(
            position, predict(smaller, prepared.asked, rows.seen, len(rows.dataset.classes))[0], smaller
        )


def _first(fitted: Any, size: str, members: str, count: int) -> Any:
    smaller = copy.copy(fitted)
    setattr(smaller, size, count)
    setattr(smaller, members, getattr(fitted, members)[:count])
    return smaller


SHORTCUT = Shortcut("the largest forest or boosting run for the smaller sizes", family, serve)
