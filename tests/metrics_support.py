"""Scoring plain arrays."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.custom import load_extra_metric
from foldwise.metrics.subsets import Subsets, WeightedSubsets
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
    return _score(metric, predicted, context, WeightedSubsets(np.asarray(weights, dtype=float)))


def extra_metric(spec):
    """As a study loads it."""
    add_code_folders([Path.cwd()])
    return load_extra_metric(spec, locate)


def _score(metric, predicted, context, subsets):
    return metric.score(Batch(RowData(predicted.y_true), Predictions(*predicted[1:]), context, subsets))
