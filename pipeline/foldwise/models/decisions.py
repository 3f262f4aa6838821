"""From scores to labels: least expected cost, or a threshold on the positive class's score."""

from __future__ import annotations

import numpy as np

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


def best_threshold(
    decision: Decision, is_positive: np.ndarray, scores: np.ndarray, costs: np.ndarray | None, positive: int
) -> float:
    """Return the threshold that best meets the decision's goal on these rows; the highest, among equals.

    It lies midway between two scores, since new rows fall on either side of any one of them.
    """
    order = np.argsort(-scores, kind="stable")
    ranked = scores[order]
    last_of_value = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    values = ranked[last_of_value]
    thresholds = np.concatenate([[np.nextafter(values[0], np.inf)], _midpoints(values), values[-1:]])
    tp = np.append(0, np.cumsum(is_positive[order])[last_of_value])
    fp = np.append(0, last_of_value + 1) - tp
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
