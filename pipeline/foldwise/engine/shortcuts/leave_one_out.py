"""Leave-one-out for least squares and ridge, from one fit: the residual over one minus the leverage."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from foldwise.engine.rows import Data, Rows
from foldwise.engine.shortcuts.shortcut import Served, Shortcut, is_dense_double, is_positive
from foldwise.engine.work import Setup
from foldwise.models.model import Model
from foldwise.models.preparation import Preparer
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split

_KNOWN = {
    "fit_intercept",
    "copy_X",
    "tol",
    "n_jobs",
    "positive",
    "alpha",
    "max_iter",
    "solver",
    "random_state",
}
# scikit-learn drops directions below `tol` times the largest, and ridge solves the normal equations,
# which square the condition number. Well short of either, both agree with the exact solution.
WORST_CONDITION = 1e4


def family(model: Model, split: Split, setup: Setup) -> Hashable | None:
    linear = model.estimator
    if type(linear) not in (LinearRegression, Ridge) or not vars(linear).keys() <= _KNOWN:
        return None
    if len(split.test) != 1 or split.given_train is not None or linear.positive is not False:
        return None
    if (setup.change is not None and split.role != "inner") or type(linear.fit_intercept) is not bool:
        return None
    if type(linear) is Ridge:
        exact = is_positive(linear.alpha) and linear.solver in ("auto", "cholesky", "svd")
        return "ridge" if exact and model.preparation.scale == "none" else None
    # Scaling moves no least-squares prediction, provided that an intercept takes up the shift.
    return "least squares" if linear.fit_intercept or model.preparation.scale == "none" else None


def serve(models: Sequence[Model], rows: Rows) -> Iterator[Served]:
    for position, model in enumerate(models):
        if model not in rows.data.memo:
            rows.data.memo[model] = _held_out_predictions(model, rows.data)
        predictions, coefficients = rows.data.memo[model]
        if predictions is not None and np.isfinite(y_pred := predictions[rows.split.test]).all():
            yield Served(position, Predictions(y_pred), size=(coefficients, "coefficients"))


def _held_out_predictions(model: Model, data: Data) -> tuple[np.ndarray | None, int]:
    """Each row's prediction by the fit without it; NaN where that fit would be ill-conditioned."""
    dataset, linear = data.dataset, model.estimator
    if not is_dense_double(dataset.X) or dataset.rows <= len(dataset.columns) + 2:
        return None, 0
    preparer = Preparer(model.preparation, dataset.columns)
    X, y = preparer.fit_transform(dataset.X.copy(), complete=True), dataset.y.astype(float)
    if linear.fit_intercept:
        X, y = X - X.mean(axis=0), y - y.mean()
    left, singular, _ = np.linalg.svd(X, full_matrices=False)
    alpha = getattr(linear, "alpha", 0.0)
    with np.errstate(divide="ignore", invalid="ignore"):
        shrinkage = singular**2 / (singular**2 + alpha)
        leverage = (left**2) @ shrinkage + (1 / len(y) if linear.fit_intercept else 0)
        residuals = (y - left @ (shrinkage * (left.T @ y))) / (1 - leverage)
        condition = np.sqrt((singular[0] ** 2 + alpha) / (singular[-1] ** 2 + alpha) / (1 - leverage))
    worst = WORST_CONDITION if alpha else min(WORST_CONDITION, 0.01 / max(linear.tol, 1e-12))
    sound = (condition < worst) & _levels_stay(dataset.X, preparer.categorical)
    return np.where(sound, dataset.y - residuals, np.nan), X.shape[1] + linear.fit_intercept


def _levels_stay(X: np.ndarray, categorical: Sequence[int]) -> np.ndarray:
    """The rows whose removal takes no level with it, which would change the encoding."""
    stay = np.ones(len(X), dtype=bool)
    for position in categorical:
        _, level, counts = np.unique(X[:, position], return_inverse=True, return_counts=True)
        stay &= counts[level] > 1
    return stay


SHORTCUT = Shortcut("leave-one-out in closed form", family, serve, fewest=1)
