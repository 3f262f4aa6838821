"""The longest run of LightGBM or XGBoost serves the shorter ones, which are its first rounds."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from foldwise.engine.shortcuts.shortcut import SharedPrediction, Shortcut, is_positive_integer, key_of
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.column_parameters import place_column_parameters
from foldwise.models.global_state import isolated
from foldwise.models.model import Model
from foldwise.models.size import booster_leaves
from foldwise.resampling.split import Split

# By name, since the libraries are optional.
_LIGHTGBM = ("lightgbm.sklearn.LGBMClassifier", "lightgbm.sklearn.LGBMRegressor")
_XGBOOST = ("xgboost.sklearn.XGBClassifier", "xgboost.sklearn.XGBRegressor")
# Under these, a round depends only on the rounds before it. Early stopping, callbacks and other names for
# the number of rounds are not among them.
_KNOWN = (
    *("objective", "learning_rate", "max_depth", "min_child_weight", "reg_alpha", "reg_lambda", "max_bin"),
    *("subsample", "colsample_bytree", "colsample_bynode", "scale_pos_weight", "max_delta_step"),
    *("monotone_constraints", "interaction_constraints", "importance_type", "n_jobs", "random_state"),
    *("boosting_type", "class_weight", "num_leaves", "min_child_samples", "min_split_gain", "extra_trees"),
    *("subsample_for_bin", "subsample_freq", "verbose"),
    *("booster", "gamma", "colsample_bylevel", "max_leaves", "grow_policy", "tree_method", "base_score"),
    *("missing", "enable_categorical", "eval_metric", "verbosity"),
)
_ADDITIVE = {"gbdt", "gbtree", None}  # DART rescales earlier trees, and a linear booster keeps no rounds


@dataclass(frozen=True, eq=False)
class _FirstRounds:
    """A fitted estimator whose predictions are all made with the library's own `limit` on the rounds."""

    fitted: Any
    limit: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.fitted, name)
        return partial(found, **self.limit) if name.startswith(("predict", "decision")) else found


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Group seeded runs that differ only in their number of rounds."""
    estimator = model.estimator
    if _class_name(estimator) not in (*_LIGHTGBM, *_XGBOOST):
        return None
    if context.metric.needs == "fit":  # the shorter runs are never built, so they cannot be measured
        return None
    given = {name: value for name, value in estimator.get_params(deep=False).items() if value is not None}
    if not is_positive_integer(given.pop("n_estimators", None)) or type(given.get("random_state")) is not int:
        return None
    if not {given.get("boosting_type"), given.get("booster")} <= _ADDITIVE:
        return None
    given |= {name: repr(value) for name, value in given.items() if type(value) in (list, tuple)}
    key = key_of(estimator, given, _KNOWN)
    return key and (key, repr(model.column_parameters))


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Fit the longest run, and predict with its first rounds."""
    inputs = data.preprocessed(models[0].preparation)
    longest = max(models, key=lambda model: model.estimator.n_estimators)
    fitted = clone(longest.estimator)
    place_column_parameters(fitted, longest.column_parameters, inputs.preparer)
    fit = partial(fitted.fit, inputs.X_train, data.y, sample_weight=data.row_data.fit_weight)
    is_lightgbm = _class_name(fitted) in _LIGHTGBM
    with isolated(data.context.sklearn_config):
        kept: list[int] = []  # after each round, how many are in the model
        if is_lightgbm:  # it drops a round that finds no split, and goes on
            fit(callbacks=[lambda run: kept.append(run.model.current_iteration())])
        else:
            fit()
            kept += range(1, fitted.n_estimators + 1)
        leaves = np.reshape(booster_leaves(fitted), (kept[-1], -1))  # a round has a tree for each class
        for position, model in enumerate(models):
            rounds = kept[model.estimator.n_estimators - 1]
            limit = {"num_iteration": rounds} if is_lightgbm else {"iteration_range": (0, rounds)}
            predictions, _ = data.readout(model).predict(_FirstRounds(fitted, limit), inputs.X_predict)
            yield SharedPrediction(position, predictions, size=(float(leaves[:rounds].sum()), "leaves"))


def _class_name(estimator: Any) -> str:
    return f"{type(estimator).__module__}.{type(estimator).__name__}"


SHORTCUT = Shortcut(
    "the longest LightGBM or XGBoost run for the shorter ones",
    group_key,
    predict_all,
    row_fields=frozenset({"fit_weight"}),
    keeps_time=True,
)
