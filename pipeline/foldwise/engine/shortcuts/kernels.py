"""One distance matrix for every gamma of an RBF support vector machine, and one kernel for every C."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
import sklearn
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, SVR

from foldwise.engine.shortcuts.shortcut import (
    SharedPrediction,
    Shortcut,
    is_dense_double,
    is_positive_number,
    parameters_except,
)
from foldwise.engine.split_data import SplitData
from foldwise.engine.work import FitContext
from foldwise.models.model import Model
from foldwise.resampling.split import Split

_KNOWN = (
    *("kernel", "degree", "coef0", "tol", "shrinking", "cache_size", "verbose", "max_iter", "epsilon", "nu"),
    *("probability", "class_weight", "decision_function_shape", "break_ties", "random_state"),
)
# Beyond this, gamma magnifies the rounding of the squared distances into the kernel's digits.
MAX_EXPONENT = 1e6


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Group RBF machines that differ only in C and gamma, if their kernel fits in memory."""
    svm = model.estimator
    if type(svm) not in (SVC, SVR) or svm.kernel != "rbf" or svm.max_iter != -1:
        return None
    if getattr(svm, "probability", False) is True:  # the parameter goes in scikit-learn 1.11
        return None
    if not (is_positive_number(svm.C) and (is_positive_number(svm.gamma) or svm.gamma in ("scale", "auto"))):
        return None
    if not _fits_in_memory(context.train_size(split), len(split.test), context):
        return None
    return parameters_except(svm, ("C", "gamma"), _KNOWN)


def _fits_in_memory(train: int, predicted: int, context: FitContext) -> bool:
    """Return whether the distances and the kernel fit, for the training and the predicted rows."""
    return 2 * 8 * train * (train + predicted) <= context.kernel_mb * 2**20


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Fit each machine on a precomputed kernel."""
    inputs = data.preprocessed(models[0].preparation)
    size = len(data.y)
    if not (is_dense_double(inputs.X_train) and is_dense_double(inputs.X_predict)):
        return
    if not _fits_in_memory(size, len(data.predict_rows), data.context):
        return
    # The solver puts the rows in this order anyway. Given so, it reads the kernel in runs and not at random.
    order = np.arange(size) if data.train_classes is None else np.argsort(data.y, kind="stable")
    X, y = inputs.X_train[order], data.y[order]
    by_gamma: dict[float, list[int]] = {}
    for position, model in enumerate(models):
        by_gamma.setdefault(_gamma(model.estimator.gamma, inputs.X_train), []).append(position)
    distances = euclidean_distances(np.vstack([X, inputs.X_predict]), X, squared=True)
    np.fill_diagonal(distances, 0)
    kernel, longest = np.empty_like(distances), np.einsum("ij,ij->i", X, X).max()
    for gamma, positions in by_gamma.items():
        if gamma * longest <= MAX_EXPONENT:
            np.exp(np.multiply(distances, -gamma, out=kernel), out=kernel)
            machines = {position: models[position] for position in positions}
            yield from _along_c(machines, kernel[:size], y, kernel[size:], data)


def _along_c(
    machines: dict[int, Model], train: np.ndarray, y: np.ndarray, predicted: np.ndarray, data: SplitData
) -> Iterator[SharedPrediction]:
    """A solution with no multiplier at the bound meets the optimality conditions of every larger C too."""
    unbounded, order = False, sorted(machines, key=lambda position: machines[position].estimator.C)
    for position in order:
        if not unbounded:
            svm, readout = copy.copy(machines[position].estimator), data.readout(machines[position])
            svm.kernel = "precomputed"
            # The machines differ only in C, which `group_key` has checked, so the first is checked for all.
            with sklearn.config_context(assume_finite=True, skip_parameter_validation=position != order[0]):
                predictions, _ = readout.predict(svm.fit(train, y), predicted)
            unbounded = svm.class_weight is None and np.abs(svm.dual_coef_).max(initial=0) < svm.C
        yield SharedPrediction(position, predictions, size=(len(svm.support_), "support vectors"))


def _gamma(gamma: float | str, X: np.ndarray) -> float:
    if gamma == "scale":
        return float(1 / (X.shape[1] * X.var())) if X.var() else 1.0
    return 1 / X.shape[1] if gamma == "auto" else float(gamma)


SHORTCUT = Shortcut("one distance matrix for every gamma, one kernel for every C", group_key, predict_all)
