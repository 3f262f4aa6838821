"""Leave-one-out for least squares and ridge, from one fit: the residual over one minus the leverage."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from foldwise.engine.shortcuts.shortcut import SharedPrediction, Shortcut, is_dense_double, is_positive_number
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.work import FitContext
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
MAX_CONDITION = 1e4


def group_key(model: Model, split: Split, context: FitContext) -> Hashable | None:
    """Take least squares and ridge on a split that leaves out one row, where the closed form is exact."""
    linear = model.estimator
    if type(linear) not in (LinearRegression, Ridge) or not vars(linear).keys() <= _KNOWN:
        return None
    if len(split.test) != 1 or split.given_train is not None or linear.positive is not False:
        return None
    if context.change_on(split) or model.preparation.sparse or type(linear.fit_intercept) is not bool:
        return None
    if type(linear) is Ridge:
        exact = is_positive_number(linear.alpha) and linear.solver in ("auto", "cholesky", "svd")
        return "ridge" if exact and model.preparation.scale == "none" else None
    # Scaling moves no least-squares prediction, provided that an intercept takes up the shift.
    return "least squares" if linear.fit_intercept or model.preparation.scale == "none" else None


def predict_all(models: Sequence[Model], data: SplitData) -> Iterator[SharedPrediction]:
    """Look up the test row among the predictions that one fit on all rows gives."""
    for position, model in enumerate(models):
        if model not in data.source.memo:
            data.source.memo[model] = _held_out_predictions(model, data.source)
        predictions, coefficients = data.source.memo[model]
        if predictions is not None and np.isfinite(y_pred := predictions[data.split.test]).all():
            yield SharedPrediction(position, Predictions(y_pred), size=(coefficients, "coefficients"))


def _held_out_predictions(model: Model, source: WorkerDataset) -> tuple[np.ndarray | None, int]:
    """Return each row's prediction by the fit without it; NaN where that fit would be ill-conditioned."""
    dataset, linear = source.dataset, model.estimator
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
    worst = MAX_CONDITION if alpha else min(MAX_CONDITION, 0.01 / max(linear.tol, 1e-12))
    accurate = (condition < worst) & _levels_stay(dataset.X, preparer.categorical)
    return np.where(accurate, dataset.y - residuals, np.nan), X.shape[1] + linear.fit_intercept


def _levels_stay(X: np.ndarray, categorical: Sequence[int]) -> np.ndarray:
    """Return the rows whose removal takes no level with it, which would change the encoding."""
    stay = np.ones(len(X), dtype=bool)
    for position in categorical:
        _, level, counts = np.unique(X[:, position], return_inverse=True, return_counts=True)
        stay &= counts[level] > 1
    return stay


SHORTCUT = Shortcut("leave-one-out in closed form", group_key, predict_all, min_models=1)
