"""From scores to labels: least expected cost, or a threshold on the positive class's score."""

from __future__ import annotations

import numpy as np

from foldwise.metrics.batch import Batch
from foldwise.models.model import Decision


def least_cost_labels(probabilities: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Return the class of least expected cost for each row. `costs` is [actual, predicted]."""
    return np.asarray((probabilities @ costs).argmin(axis=1))


def least_cost_threshold(costs: np.ndarray, positive: int) -> float:
    """Return the probability above which predicting the positive class costs less (Elkan 2001)."""
    negative = 1 - positive
    false_alarm = costs[negative, positive] - costs[negative, negative]
    miss = costs[positive, negative] - costs[positive, positive]
    return float(false_alarm / (false_alarm + miss)) if false_alarm + miss else 0.5


def threshold_labels(y_score: np.ndarray, threshold: float, positive: int) -> np.ndarray:
    """Return the positive class where its score reaches `threshold`, and the other class elsewhere."""
    return np.where(y_score[:, positive] >= threshold, positive, 1 - positive)


def best_threshold(decision: Decision, batch: Batch) -> float:
    """Return the threshold that best meets the decision's goal on a whole batch; the highest, among equals.

    It lies midway between two scores, since new rows fall on either side of any one of them.
    """
    costs, positive = batch.context.costs, batch.context.positive
    assert positive is not None
    counts = batch.thresholds(positive)
    values, tp, fp = counts.score, np.append(0, counts.tp), np.append(0, counts.fp)
    thresholds = np.concatenate([[np.nextafter(values[0], np.inf)], _midpoints(values), values[-1:]])
    fn, tn = tp[-1] - tp, fp[-1] - fp
    if tp[-1] == 0:
        raise ValueError("the training rows hold no positive row, so no threshold can be tuned")
    if decision.goal == "recall":
        merit = tp / tp[-1] >= decision.recall
    elif decision.goal == "f1":
        merit = 2 * tp / (2 * tp + fp + fn)
    else:
        assert costs is not None
        p, n = positive, 1 - positive
        merit = -(tp * costs[p, p] + fn * costs[p, n] + fp * costs[n, p] + tn * costs[n, n])
    return float(thresholds[np.argmax(merit)])


def _midpoints(descending: np.ndarray) -> np.ndarray:
    higher, lower = descending[:-1], descending[1:]
    middle = higher / 2 + lower / 2
    return np.where(middle > lower, middle, higher)  # neighbouring floats have nothing between them
