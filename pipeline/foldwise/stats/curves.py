"""The uncertainty of the areas under the ROC and precision-recall curves."""

from __future__ import annotations

import numpy as np


def delong(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the AUC of each row of `scores`, and DeLong's covariance matrix of them, in O(n log n).

    A higher score means positive, and a tie counts one half. Each class needs two rows.
    """
    of_positives = np.array([_share_below(row[is_positive], row[~is_positive]) for row in scores])
    of_negatives = np.array([_share_below(row[~is_positive], row[is_positive]) for row in scores])
    covariance = sum(np.cov(shares) / shares.shape[1] for shares in (of_positives, of_negatives))
    return of_positives.mean(axis=1), np.atleast_2d(covariance)


def _share_below(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    others = np.sort(others)
    below = np.searchsorted(others, values, "left") + np.searchsorted(others, values, "right")
    return below / (2 * len(others))


def curve_influences(
    score: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the two areas, and their derivatives by each row's weight, of shape (2, rows).

    With these, the areas of a bootstrap sample are a weighted sum and need no sort. For the ROC area the
    variance that results is DeLong's. Both classes must occur.
    """
    _, step = np.unique(-score, return_inverse=True)
    positives, negatives = (
        np.bincount(step, side if weights is None else side * weights) for side in (is_positive, ~is_positive)
    )
    tp, fp = positives.cumsum(), negatives.cumsum()
    all_positives, all_negatives = tp[-1], fp[-1]

    negatives_below = 1 - (fp - negatives / 2) / all_negatives
    positives_above = (tp - positives / 2) / all_positives
    roc = positives @ negatives_below / all_positives
    on_roc = np.where(
        is_positive,
        (negatives_below[step] - roc) / all_positives,
        (positives_above[step] - roc) / all_negatives,
    )

    predicted_positive = tp + fp
    precision = tp / predicted_positive
    average = positives @ precision / all_positives
    # A row is also counted in the precision at every lower threshold.
    gain, loss = ((positives * part / predicted_positive)[::-1].cumsum()[::-1] for part in (1.0, precision))
    on_average = (is_positive * (precision + gain - average)[step] - loss[step]) / all_positives
    return np.array([roc, average]), np.stack([on_roc, on_average])
