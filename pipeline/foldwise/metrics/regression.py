"""Metrics of predicted values."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from foldwise.metrics.batch import Batch, MetricContext, ratio
from foldwise.metrics.metric import NON_NEGATIVE, Loss, Metric
from foldwise.predictions import Predictions

_CONSTANT = "the test rows' targets are all equal"

_metric = partial(Metric, task="regression", needs="prediction", higher_is_better=False, bounds=NON_NEGATIVE)


def _absolute_error(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    return np.abs(y_true - predictions.y_pred)


def _absolute_error_of_pairs(batch: Batch) -> float:
    """Weigh each step between the sorted values by the share of pairs that span it."""
    sides = batch.rows.y, batch.predictions.y_pred
    points = np.unique(np.concatenate(sides))
    tallies = (batch.tally(np.searchsorted(points, side), len(points))[0] for side in sides)
    first, second = (np.cumsum(tally)[:-1] / batch.sizes[0] for tally in tallies)
    return float(np.diff(points) @ (first * (1 - second) + second * (1 - first)))


def _squared_error(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    return (y_true - predictions.y_pred) ** 2


def _squared_error_of_pairs(batch: Batch) -> float:
    y_true, y_pred = batch.rows.y, batch.predictions.y_pred
    return float((batch.variance(y_true) + batch.variance(y_pred) + batch.mean(y_true - y_pred) ** 2)[0])


def _rmse(mse: np.ndarray, batch: Batch) -> np.ndarray:
    return np.sqrt(mse)


def _r2(mse: np.ndarray, batch: Batch) -> np.ndarray:
    return 1 - ratio(mse, batch.target_variance)


def _nrmse(mse: np.ndarray, batch: Batch) -> np.ndarray:
    """Divide RMSE by the targets' standard deviation (Abe, eq. 1.31), with ddof=0: their mean scores 1."""
    return np.sqrt(ratio(mse, batch.target_variance))


_SQUARED_ERROR = Loss(_squared_error, _squared_error_of_pairs)

MAE = _metric(
    "mae",
    description="mean absolute error",
    scale_dependent=True,
    loss=Loss(_absolute_error, _absolute_error_of_pairs),
)
RMSE = _metric(
    "rmse",
    description="root mean squared error",
    scale_dependent=True,
    loss=_SQUARED_ERROR,
    from_loss=_rmse,
)
NRMSE = _metric(
    "nrmse",
    description="RMSE over the standard deviation of the test rows' targets",
    undefined=_CONSTANT,
    loss=_SQUARED_ERROR,
    from_loss=_nrmse,
)
R2 = _metric(
    "r2",
    description="share of the targets' variance that is explained",
    undefined=_CONSTANT,
    higher_is_better=True,
    bounds=(-math.inf, 1.0),
    loss=_SQUARED_ERROR,
    from_loss=_r2,
)

METRICS = (MAE, RMSE, NRMSE, R2)
