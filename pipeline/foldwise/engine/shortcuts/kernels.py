"""One distance matrix for every gamma of an RBF support vector machine, and one kernel for every C."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC, SVR

from foldwise.engine.rows import Rows
from foldwise.engine.shortcuts.shortcut import Served, Shortcut, is_dense_double, is_positive, settings_but
from foldwise.engine.work import Setup
from foldwise.models.fitted import predict
from foldwise.models.model import Model
from foldwise.resampling.split import Split

_KNOWN = (
    *("kernel", "degree", "coef0", "tol", "shrinking", "cache_size", "verbose", "max_iter", "epsilon", "nu"),
    *("probability", "class_weight", "decision_function_shape", "break_ties", "random_state"),
)
# Beyond this, gamma magnifies the rounding of the squared distances into the kernel's digits.
LARGEST_EXPONENT = 1e6


def family(model: Model, split: Split, setup: Setup) -> Hashable | None:
    svm = model.estimator
    if type(svm) not in (SVC, SVR) or svm.kernel != "rbf" or svm.max_iter != -1 or svm.probability is True:
        return None
    if not (is_positive(svm.C) and (is_positive(svm.gamma) or svm.gamma in ("scale", "auto"))):
        return None
    train = (
        split.train_size if setup.change is None or split.role == "inner" else setup.change.train_size(split)
    )
    if not _fits_in_memory(train, len(split.test), setup):
        return None
    return settings_but(svm, ("C", "gamma"), _KNOWN)


def _fits_in_memory(train: int, asked: int, setup: Setup) -> bool:
    """Distances and kernel, for the training and the asked rows."""
    return 2 * 8 * train * (train + asked) <= setup.kernel_mb * 2**20


def serve(models: Sequence[Model], rows: Rows) -> Iterator[Served]:
    prepared = rows.prepared(models[0].preparation)
    size = len(rows.y)
    if not (is_dense_double(prepared.train) and is_dense_double(prepared.asked)):
        return
    if not _fits_in_memory(size, len(rows.asked), rows.setup):
        return
    # The solver puts the rows in this order anyway. Given so, it reads the kernel in runs and not at random.
    order = np.arange(size) if rows.seen is None else np.argsort(rows.y, kind="stable")
    X, y = prepared.train[order], rows.y[order]
    by_gamma: dict[float, list[int]] = {}
    for position, model in enumerate(models):
        by_gamma.setdefault(_gamma(model.estimator.gamma, prepared.train), []).append(position)
    distances = euclidean_distances(np.vstack([X, prepared.asked]), X, squared=True)
    np.fill_diagonal(distances, 0)
    kernel, longest = np.empty_like(distances), np.einsum("ij,ij->i", X, X).max()
    for gamma, positions in by_gamma.items():
        if gamma * longest <= LARGEST_EXPONENT:
            np.exp(np.multiply(distances, -gamma, out=kernel), out=kernel)
            machines = {position: models[position].estimator for position in positions}
            yield from _along_c(machines, kernel[:size], y, kernel[size:], rows)


def _along_c(
    machines: dict[int, Any], train: np.ndarray, y: np.ndarray, asked: np.ndarray, rows: Rows
) -> Iterator[Served]:
    """A solution with no multiplier at the bound meets the optimality conditions of every larger C too."""
    unbounded = False
    for position in sorted(machines, key=lambda position: machines[position].C):
        if not unbounded:
            svm = clone(machines[position]).set_params(kernel="precomputed")
            with sklearn.config_context(assume_finite=True):
                prediction, _ = predict(svm.fit(train, y), asked, rows.seen, len(rows.dataset.classes))
            unbounded = svm.class_weight is None and np.abs(svm.dual_coef_).max(initial=0) < svm.C
        yield Served(position, prediction, size=(len(svm.support_), "support vectors"))


def _gamma(gamma: float | str, X: np.ndarray) -> float:
    if gamma == "scale":
        return float(1 / (X.shape[1] * X.var())) if X.var() else 1.0
    return 1 / X.shape[1] if gamma == "auto" else float(gamma)


SHORTCUT = Shortcut("one distance matrix for every gamma, one kernel for every C", family, serve)
