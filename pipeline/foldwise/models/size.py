"""How large a fitted model is, in its own unit and in bytes.

Models are recognised by their fitted attributes, so that no optional library is imported.
"""

from __future__ import annotations

import math
import pickle
import re
from typing import Any

import cloudpickle
import numpy as np

Size = tuple[float, str]
UNKNOWN: Size = (math.nan, "")

_LIGHTGBM_LEAVES = re.compile(r"^num_leaves=(\d+)$", re.MULTILINE)


def model_size(fitted: Any) -> Size:
    """Return the size and its unit, such as (12.0, "leaves"), or (NaN, "") if no measure is known.

    An estimator states its own with the attributes `model_size_` and `size_unit_`.
    """
    measures = (
        _declared_size,
        _wrapped_size,
        _tree_size,
        _stored_row_count,
        _weight_count,
        _parameter_count,
        _ensemble_size,
    )
    for measure in measures:
        try:
            size = measure(fitted)
            if size is not None:
                return float(size[0]), size[1]
        except Exception:  # a user's attribute may hold or raise anything, and the fit itself is sound
            return UNKNOWN
    return UNKNOWN


def booster_leaves(fitted: Any) -> list[int]:
    """Return the number of leaves of each tree of an XGBoost or LightGBM estimator, in order."""
    if hasattr(fitted, "get_booster"):  # XGBoost
        return [tree.count(":leaf=") for tree in fitted.get_booster().get_dump()]
    return list(map(int, _LIGHTGBM_LEAVES.findall(fitted.booster_.model_to_string())))


def model_bytes(fitted: Any) -> float:
    """Return the length of the model's pickle, without holding it in memory; NaN if it cannot be pickled."""
    # Plain pickle goes first: it is faster, and leaves out the code of a class defined in a script.
    for pickler_class in (_Pickler, _CloudPickler):
        counter = _ByteCounter()
        pickler = pickler_class(counter, protocol=5)
        pickler.strings = {}
        try:
            pickler.dump(fitted)
        except Exception:
            continue
        return float(counter.total + sum(map(len, pickler.strings)))
    return math.nan


class _StringsByValue:
    """Makes a pickler count equal strings once, so that a model has the same length in every worker.

    Pickle itself stores each string object once, and which equal strings are one object varies.
    """

    strings: dict[str, int]

    def persistent_id(self, value: Any) -> int | None:
        """Return the number that stands for a string, and None for any other value."""
        return self.strings.setdefault(value, len(self.strings)) if type(value) is str else None


class _Pickler(_StringsByValue, pickle.Pickler):
    pass


class _CloudPickler(_StringsByValue, cloudpickle.Pickler):
    pass


class _ByteCounter:
    """A file that only counts what is written to it."""

    def __init__(self) -> None:
        self.total = 0

    def write(self, chunk: Any) -> None:
        """Count the chunk's bytes."""
        self.total += memoryview(chunk).nbytes


def _declared_size(fitted: Any) -> Size | None:
    if hasattr(fitted, "model_size_"):
        return fitted.model_size_, str(getattr(fitted, "size_unit_", "units"))
    return None


def _wrapped_size(fitted: Any) -> Size | None:
    """Return the size of the model inside a pipeline, a search or a threshold classifier."""
    if hasattr(fitted, "named_steps"):
        return model_size(fitted.steps[-1][1])
    if hasattr(fitted, "estimators_"):  # an ensemble's `estimator_` is its unfitted template
        return None
    for name in ("best_estimator_", "regressor_", "estimator_"):
        if hasattr(fitted, name):
            return model_size(getattr(fitted, name))
    return None


def _tree_size(fitted: Any) -> Size | None:
    if hasattr(fitted, "tree_"):
        return fitted.tree_.n_leaves, "leaves"
    if hasattr(fitted, "_predictors"):  # histogram boosting has no public view of its trees
        return sum(tree.get_n_leaf_nodes() for trees in fitted._predictors for tree in trees), "leaves"
    if hasattr(fitted, "get_booster") or hasattr(fitted, "booster_"):
        return sum(booster_leaves(fitted)), "leaves"
    if hasattr(fitted, "get_tree_leaf_counts"):  # CatBoost
        return fitted.get_tree_leaf_counts().sum(), "leaves"
    return None


def _stored_row_count(fitted: Any) -> Size | None:
    if hasattr(fitted, "support_") and hasattr(fitted, "dual_coef_"):
        return len(fitted.support_), "support vectors"
    if hasattr(fitted, "n_samples_fit_"):
        return fitted.n_samples_fit_, "rows"
    return None


def _weight_count(fitted: Any) -> Size | None:
    if hasattr(fitted, "coefs_"):
        return sum(layer.size for layer in (*fitted.coefs_, *fitted.intercepts_)), "weights"
    if hasattr(fitted, "coef_"):
        has_intercept = hasattr(fitted, "intercept_") and getattr(fitted, "fit_intercept", True)
        intercepts = np.size(fitted.intercept_) if has_intercept else 0
        return math.prod(np.shape(fitted.coef_)) + intercepts, "coefficients"
    if hasattr(fitted, "term_scores_"):  # an explainable boosting machine has one for each bin of each term
        return sum(map(np.size, fitted.term_scores_)) + np.size(fitted.intercept_), "coefficients"
    return None


def _parameter_count(fitted: Any) -> Size | None:
    """Count the parameters of a dummy, or of a model with a prior and a density for each class."""
    if hasattr(fitted, "rotations_"):
        classes, inputs = np.shape(fitted.means_)
        return classes * (1 + inputs + inputs * (inputs + 1) // 2), "parameters"
    parts = ("class_prior_", "theta_", "var_", "class_log_prior_", "constant_")
    found = [np.size(getattr(fitted, name)) for name in parts if hasattr(fitted, name)]
    found += [np.size(row) for row in getattr(fitted, "feature_log_prob_", ())]
    return (sum(found), "parameters") if found else None


def _ensemble_size(fitted: Any) -> Size | None:
    """Return the summed sizes of an ensemble's members, if they share a unit."""
    if hasattr(fitted, "calibrated_classifiers_"):
        members = [calibrated.estimator for calibrated in fitted.calibrated_classifiers_]
    elif hasattr(fitted, "estimators_"):
        grid = fitted.estimators_  # gradient boosting has a row a stage and a column a class
        members = list(grid.flat if isinstance(grid, np.ndarray) else grid)
    else:
        return None
    sizes = [model_size(member) for member in members]
    units = {unit for _, unit in sizes}
    return (sum(value for value, _ in sizes), units.pop()) if len(units) == 1 else None
