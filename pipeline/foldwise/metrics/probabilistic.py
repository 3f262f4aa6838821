"""Metrics of a classifier's scores: how well they rank the rows, and how good they are as probabilities."""

from __future__ import annotations

from functools import partial

import numpy as np

from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.metric import NON_NEGATIVE, UNIT_RANGE, Loss, Metric
from foldwise.predictions import Predictions

MIN_PROBABILITY = np.finfo(float).eps  # where scikit-learn clips the log loss

_ranking = partial(
    Metric,
    task="classification",
    needs="score",
    higher_is_better=True,
    bounds=UNIT_RANGE,
    undefined="no test row, or every test row, is of {which}",
)
_probability = partial(Metric, task="classification", needs="proba", higher_is_better=False)


def _roc_auc(batch: Batch, classes: list[int]) -> np.ndarray:
    return batch.curve_areas(classes)[0]


def _average_precision(batch: Batch, classes: list[int]) -> np.ndarray:
    return batch.curve_areas(classes)[1]


def _log_loss(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    assert predictions.y_score is not None
    of_actual = predictions.y_score[np.arange(len(y_true)), y_true]
    return -np.log(np.clip(of_actual.astype(float), MIN_PROBABILITY, 1 - MIN_PROBABILITY))


def _brier(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    assert predictions.y_score is not None
    errors = predictions.y_score.astype(float)
    errors[np.arange(len(errors)), y_true] -= 1
    squares = np.einsum("ij,ij->i", errors, errors)
    return squares / 2 if context.classes == 2 else squares


def _brier_range(context: MetricContext) -> tuple[float, float] | None:
    return UNIT_RANGE if context.classes == 2 else None


ROC_AUC = _ranking(
    "roc_auc",
    description="area under the ROC curve",
    of_classes=_roc_auc,
    is_roc_area=True,
)
AVERAGE_PRECISION = _ranking(
    "average_precision",
    description="area under the precision-recall curve, in steps",
    of_classes=_average_precision,
)
LOG_LOSS = _probability(
    "log_loss",
    description="mean of -ln(probability given to the actual class)",
    bounds=NON_NEGATIVE,
    loss=Loss(_log_loss),
)
BRIER = _probability(
    "brier",
    description="mean squared error of the probabilities",
    bounds=(0.0, 2.0),
    narrowed_bounds=_brier_range,
    loss=Loss(_brier),
)

METRICS = (ROC_AUC, AVERAGE_PRECISION, LOG_LOSS, BRIER)
