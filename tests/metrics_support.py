"""Scoring plain arrays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.custom import load_extra_metric
from foldwise.metrics.subsets import BootstrapSamples, Subsets
from foldwise.predictions import Predictions
from foldwise.study.instantiate import add_code_folders, locate


class Predicted(NamedTuple):
    y_true: np.ndarray
    y_pred: np.ndarray
    y_score: np.ndarray | None = None
    score_kind: str = ""


def context_of(task, classes=0, *facts, **more):
    return MetricContext(task, tuple(map(str, range(classes))), *facts, **more)


def score(metric, y_true, y_pred, y_score, score_kind, context):
    predicted = Predicted(y_true, y_pred, y_score, score_kind)
    return score_splits(metric, predicted, context, np.zeros(len(y_true), dtype=int))[0]


def score_splits(metric, predicted, context, split):
    return _score(metric, predicted, context, Subsets(split, split.max() + 1))


def score_weighted(metric, predicted, context, weights):
    """A score for each row of `weights`."""
    subsets = Subsets(np.zeros(len(predicted.y_true), dtype=int), 1)
    return np.array(
        [_score(metric, predicted, context, subsets, row)[0] for row in np.asarray(weights, float)]
    )


def score_samples(metric, predicted, context, copies, weights=None):
    """A score for each row of `copies`, which says how often a sample holds each row."""
    samples = BootstrapSamples(np.asarray(copies, float), np.arange(len(predicted.y_true)))
    return _score(metric, predicted, context, samples, weights)


def two_classes(is_positive, score, subset=None, costs=None):
    """A batch in which the class 1 is the positive one, and has those scores."""
    y, subset = is_positive.astype(int), np.zeros(len(score), dtype=int) if subset is None else subset
    predictions = Predictions(y, np.column_stack([-score, score]), "decision")
    context = context_of("classification", 2, 1, costs)
    return Batch(RowData(y), predictions, context, Subsets(subset, subset.max() + 1))


def extra_metric(spec):
    """As a study loads it."""
    add_code_folders([Path.cwd()])
    return load_extra_metric(spec, locate)


def _score(metric, predicted, context, subsets, weights=None):
    return metric.score(
        Batch(RowData(predicted.y_true, score_weight=weights), Predictions(*predicted[1:]), context, subsets)
    )
