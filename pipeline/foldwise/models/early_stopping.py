"""Fitting a boosting library until its loss on other rows stops falling, and keeping its best round.

The libraries are recognised by their modules, so that none is imported unless it is used.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight

from foldwise.models.row_arguments import WEIGHTS, fit_steps, is_pipeline, reaching

_CATBOOST_LIMITS = ("iterations", "n_estimators", "num_boost_round", "num_trees")
_CATBOOST_DEFAULT_LIMIT = 1000


@dataclass(frozen=True, eq=False)
class Rows:
    """Inputs, targets and weights, as an estimator takes them."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None


@dataclass(frozen=True)
class Booster:
    """A library that can stop early."""

    module: str  # where its estimators' `fit` is defined
    limit: str  # its parameter for the greatest number of rounds
    # Takes the estimator, the rows to learn from and to stop on, and the rounds to wait for a gain.
    # Returns the number of rounds that it kept, and the greatest number that it could have run.
    fit: Callable[[Any, Rows, Rows, int], tuple[int, int]]
    own_settings: tuple[str, ...] = ()  # its own names for the rounds to wait


def booster_of(estimator: Any) -> Booster | None:
    """Return the library whose `fit` the estimator has. A subclass with a `fit` of its own has none."""
    module = getattr(estimator.fit, "__module__", None) or ""
    return next((booster for booster in BOOSTERS if module.startswith(booster.module)), None)


def fit_until_best(
    estimator: Any, X: Any, y: np.ndarray, offered: Mapping[str, np.ndarray], stopping: Rows, patience: int
) -> int:
    """Fit the estimator in place, and return the number of rounds that it keeps.

    A pipeline's steps learn from `X` alone and then transform the stopping rows, which skip its samplers.
    Classes must be numbered from 0 without a gap.
    """
    given = reaching(estimator, offered)
    if WEIGHTS not in given:
        stopping = replace(stopping, weights=None)
    while is_pipeline(estimator):
        X, y, given = fit_steps(estimator, X, y, given)
        for _, step in estimator.steps[:-1]:
            if hasattr(step, "transform") and not hasattr(step, "fit_resample"):
                stopping = replace(stopping, X=step.transform(stopping.X))
        estimator = estimator.steps[-1][1]
    booster = booster_of(estimator)
    assert booster is not None, "other estimators are refused with the study"
    kept, limit = booster.fit(estimator, Rows(X, y, given.get(WEIGHTS)), stopping, patience)
    if limit - kept < patience:
        message = f"It reached its limit of {limit:,} rounds before it stopped early. Raise {booster.limit}."
        warnings.warn(message, ConvergenceWarning, stacklevel=1)
    return kept


def _weighted_by_class(estimator: Any, learning: Rows, stopping: Rows, ignored: Collection[str] = ()) -> Rows:
    """Give the stopping rows the class weights of the fit, as CatBoost does by itself.

    Otherwise the loss that is watched is not the one that falls, and may be lowest after the first round.
    `ignored` are the parameters that the library accepts and does not use.
    """
    if not is_classifier(estimator):
        return stopping
    settings = {name: value for name, value in estimator.get_params().items() if name not in ignored}
    counts = np.bincount(learning.y)
    factors = compute_class_weight(settings.get("class_weight"), classes=np.arange(len(counts)), y=learning.y)
    if len(counts) == 2:
        factors[1] *= settings.get("scale_pos_weight") or 1
        if settings.get("is_unbalance"):
            factors *= counts.max() / counts
    if (factors == 1).all():
        return stopping
    own = 1 if stopping.weights is None else stopping.weights
    return replace(stopping, weights=own * factors[stopping.y])


def _fit_lightgbm(estimator: Any, learning: Rows, stopping: Rows, patience: int) -> tuple[int, int]:
    stopping = _weighted_by_class(estimator, learning, stopping)
    watched: dict[str, Any] = {"eval_set": [(stopping.X, stopping.y)]}
    if "eval_X" in inspect.signature(estimator.fit).parameters:  # from 4.7, which deprecates eval_set
        watched = {"eval_X": stopping.X, "eval_y": stopping.y}
    if stopping.weights is not None:
        watched["eval_sample_weight"] = [stopping.weights]
    estimator.set_params(early_stopping_round=patience)
    estimator.fit(learning.X, learning.y, sample_weight=learning.weights, **watched)
    return int(estimator.best_iteration_), int(estimator.booster_.params["num_iterations"])


def _fit_xgboost(estimator: Any, learning: Rows, stopping: Rows, patience: int) -> tuple[int, int]:
    from xgboost.callback import EarlyStopping

    stopping = _weighted_by_class(estimator, learning, stopping, ignored=("class_weight", "is_unbalance"))
    own = estimator.callbacks
    # Its own early_stopping_rounds would leave the trees after the best round in the model.
    estimator.early_stopping_rounds = None
    estimator.callbacks = [*(own or ()), EarlyStopping(rounds=patience, save_best=True)]
    estimator.fit(
        learning.X,
        learning.y,
        sample_weight=learning.weights,
        eval_set=[(stopping.X, stopping.y)],
        sample_weight_eval_set=None if stopping.weights is None else [stopping.weights],
        verbose=False,
    )
    estimator.callbacks = own
    return int(estimator.best_iteration) + 1, estimator.get_num_boosting_rounds()


def _fit_catboost(estimator: Any, learning: Rows, stopping: Rows, patience: int) -> tuple[int, int]:
    from catboost import Pool

    settings = estimator.get_params()
    kinds = {name: settings.get(name) for name in ("cat_features", "text_features", "embedding_features")}
    estimator.fit(
        learning.X,
        learning.y,
        sample_weight=learning.weights,
        eval_set=Pool(stopping.X, stopping.y, weight=stopping.weights, **kinds),
        early_stopping_rounds=patience,
        use_best_model=True,
    )
    limit = next((settings[name] for name in _CATBOOST_LIMITS if name in settings), _CATBOOST_DEFAULT_LIMIT)
    return int(estimator.tree_count_), limit


def _fit_histogram(estimator: Any, learning: Rows, stopping: Rows, patience: int) -> tuple[int, int]:
    stopping = _weighted_by_class(estimator, learning, stopping)
    estimator.set_params(early_stopping=True, n_iter_no_change=patience)
    estimator.fit(
        learning.X,
        learning.y,
        sample_weight=learning.weights,
        X_val=stopping.X,
        y_val=stopping.y,
        sample_weight_val=stopping.weights,
    )
    kept = int(estimator.validation_score_[1:].argmax()) + 1  # the first score is that of no tree at all
    del estimator._predictors[kept:]  # scikit-learn has no public way back to its best round
    return kept, estimator.max_iter


BOOSTERS = (
    Booster(
        "lightgbm.",
        "n_estimators",
        _fit_lightgbm,
        ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"),
    ),
    Booster("xgboost.", "n_estimators", _fit_xgboost, ("early_stopping_rounds",)),
    Booster("catboost.", "iterations", _fit_catboost, ("early_stopping_rounds",)),
    Booster("sklearn.ensemble._hist_gradient_boosting", "max_iter", _fit_histogram),
)
