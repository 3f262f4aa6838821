"""Metrics of predicted classes."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from foldwise.metrics.batch import Batch, MetricContext, complement_counts, ratio
from foldwise.metrics.metric import NON_NEGATIVE, UNIT_RANGE, Loss, Metric, Trials
from foldwise.predictions import Predictions

_metric = partial(Metric, task="classification", needs="prediction", higher_is_better=True, bounds=UNIT_RANGE)


def rate(name: str, trials: Trials, **facts: Any) -> Metric:
    """Return the metric that is the share of successes among one class's `trials`."""
    return _metric(
        name,
        higher_is_better=trials.correct,
        proportion=True,
        of_classes=trials.rate,
        trials=trials,
        support=trials.support,
        **facts,
    )


def _count(name: str, trials: Trials, description: str) -> Metric:
    return _metric(
        name,
        description=description,
        higher_is_better=trials.correct,
        bounds=NON_NEGATIVE,
        scale_dependent=True,
        is_count=True,
        of_classes=trials.count,
        trials=trials,
    )


def _zero_one(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    return (y_true != predictions.y_pred).astype(float)


def _accuracy(batch: Batch) -> np.ndarray:
    return batch.mean(batch.rows.y == batch.predictions.y_pred)


def _one_minus(error: np.ndarray, batch: Batch) -> np.ndarray:
    return 1 - error


def _balanced_accuracy(batch: Batch) -> np.ndarray:
    return _TRUE_POSITIVES.rate(batch, batch.context.averaged).mean(axis=1)


def _f1(batch: Batch, classes: list[int]) -> np.ndarray:
    return ratio(
        2 * batch.tp[:, classes], batch.positives[:, classes] + batch.predicted_positives[:, classes]
    )


def _mcc(batch: Batch) -> np.ndarray:
    actual, predicted = batch.positives, batch.predicted_positives
    spread = _disagreement(actual, actual) * _disagreement(predicted, predicted)
    return np.clip(ratio(_agreement_beyond_chance(batch), np.sqrt(spread)), -1, 1)


def _kappa(batch: Batch) -> np.ndarray:
    return ratio(_agreement_beyond_chance(batch), _disagreement(batch.positives, batch.predicted_positives))


def _agreement_beyond_chance(batch: Batch) -> np.ndarray:
    by_chance = (batch.positives * batch.predicted_positives).sum(axis=1)
    return batch.tp.sum(axis=1) * batch.positives.sum(axis=1) - by_chance


def _disagreement(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the number of pairs, one from each tally, whose classes differ. Exactly zero for one class."""
    return (first * complement_counts(second)).sum(axis=1)


_ZERO_ONE = Loss(_zero_one)
_TRUE_POSITIVES = Trials("positives", correct=True)

ACCURACY = _metric(
    "accuracy",
    description="share of rows classified correctly (recognition rate)",
    proportion=True,
    formula=_accuracy,
    loss=_ZERO_ONE,
    from_loss=_one_minus,
    trials=Trials("all", correct=True),
    complement="error",
    percent_name="recognition rate",
)
ERROR = _metric(
    "error",
    description="share of rows misclassified",
    higher_is_better=False,
    proportion=True,
    loss=_ZERO_ONE,
    trials=Trials("all", correct=False),
    complement="accuracy",
)
BALANCED_ACCURACY = _metric(
    "balanced_accuracy",
    description="mean of the classes' recalls",
    undefined="one of the classes has no test row",
    proportion=True,
    formula=_balanced_accuracy,
    support=_TRUE_POSITIVES.support,
)
PRECISION = rate(
    "precision",
    Trials("predicted_positives", correct=True),
    description="TP / (TP + FP)",
    undefined="no row is predicted as {which}",
)
RECALL = rate(
    "recall",
    _TRUE_POSITIVES,
    description="TP / (TP + FN), the true-positive rate",
    undefined="no test row is of {which}",
)
FPR = rate(
    "fpr",
    Trials("negatives", correct=False),
    description="FP / (FP + TN), the false-positive rate",
    undefined="every test row is of {which}",
)
SPECIFICITY = rate(
    "specificity",
    Trials("negatives", correct=True),
    description="TN / (TN + FP), the true-negative rate",
    undefined="every test row is of {which}",
    complement="fpr",
)
NPV = rate(
    "npv",
    Trials("predicted_negatives", correct=True),
    description="TN / (TN + FN), the negative predictive value",
    undefined="every row is predicted as {which}",
)
F1 = _metric(
    "f1",
    description="2 TP / (2 TP + FP + FN)",
    undefined="no test row is of {which}",
    proportion=True,
    of_classes=_f1,
    support=np.add,
    # On a split without positives, one false alarm turns F1 from undefined to 0, which says no more.
    pooled_with=RECALL,
)
MCC = _metric(
    "mcc",
    description="Matthews correlation of actual and predicted classes",
    undefined="the test rows, or the predictions, are all of one class",
    bounds=(-1.0, 1.0),
    formula=_mcc,
)
KAPPA = _metric(
    "kappa",
    description="Cohen's kappa: agreement beyond chance",
    undefined="the test rows and the predictions are all of the same class",
    bounds=(-1.0, 1.0),
    formula=_kappa,
)
COUNTS = (
    _count("tp", _TRUE_POSITIVES, "true positives"),
    _count("fn", Trials("positives", correct=False), "false negatives (misses)"),
    _count("fp", Trials("negatives", correct=False), "false positives (false alarms)"),
    _count("tn", Trials("negatives", correct=True), "true negatives"),
)

METRICS = (
    ACCURACY,
    ERROR,
    BALANCED_ACCURACY,
    PRECISION,
    RECALL,
    FPR,
    SPECIFICITY,
    NPV,
    F1,
    MCC,
    KAPPA,
    *COUNTS,
)
