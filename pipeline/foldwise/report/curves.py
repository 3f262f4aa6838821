"""The points of ROC, precision-recall and calibration curves, few enough to draw."""

from __future__ import annotations

import numpy as np

Curve = tuple[np.ndarray, np.ndarray]  # x and y
STEPS = np.linspace(0, 1, 257)  # a figure has under twice as many pixels
TOLERANCE = 0.0008  # a quarter of a pixel


def mean_curves(
    is_positive: np.ndarray, score: np.ndarray, group: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the true-positive rate at each false-positive rate in STEPS, and the precision at each recall.

    Each group of rows has its own curves, and their heights are averaged, so the areas are the mean roc_auc
    and average precision over the groups. Groups with one class only are left out, as they are there.
    """
    rows, positives = np.bincount(group), np.bincount(group, is_positive)
    has_both_classes = (positives > 0) & (positives < rows)
    defined = np.flatnonzero(has_both_classes)
    if not defined.size:
        return None
    order = np.argsort(-score)
    order = order[np.argsort(group[order].astype(np.min_scalar_type(len(rows))), kind="stable")]
    score, group = score[order], group[order]

    # A threshold lies after the last of each run of equal scores.
    ends = np.flatnonzero(np.append((score[1:] != score[:-1]) | (group[1:] != group[:-1]), True))
    ends = ends[has_both_classes[group[ends]]]
    group = group[ends]
    true_positives = np.cumsum(is_positive[order])[ends] - (np.cumsum(positives) - positives)[group]
    predicted_positives = ends + 1 - (np.cumsum(rows) - rows)[group]
    recall = true_positives / positives[group]
    fpr = (predicted_positives - true_positives) / (rows - positives)[group]
    precision = true_positives / predicted_positives

    # The groups lie side by side on one axis, two apart, so that one search serves them all.
    starts, offsets = np.searchsorted(group, defined), 2 * defined[:, None]
    x, y = np.insert(2 * group + fpr, starts, 2 * defined), np.insert(recall, starts, 0)
    at_recall = np.searchsorted(2 * group + recall, offsets + np.maximum(STEPS, 1e-9))
    return np.interp(offsets + STEPS, x, y).mean(axis=0), precision[at_recall].mean(axis=0)


def calibration_curve(happened: np.ndarray, probability: np.ndarray, bins: int, min_rows: int) -> Curve:
    """Return the mean probability and the observed share in the equal-width bins that hold `min_rows`."""
    position = np.clip(np.ceil(probability * bins - 1e-9).astype(int) - 1, 0, bins - 1)
    rows = np.bincount(position, minlength=bins)
    kept = rows >= min(min_rows, rows.max())
    mean, share = (
        np.bincount(position, values, bins)[kept] / rows[kept] for values in (probability, happened)
    )
    return mean, share


def simplify(heights: np.ndarray) -> Curve:
    """Return the curve over STEPS without the points that lie on the line between their neighbours."""
    x, y = STEPS, heights
    for turn in range(12):
        at = np.arange(1 + turn % 2, len(x) - 1, 2)
        between = y[at - 1] + (y[at + 1] - y[at - 1]) * (x[at] - x[at - 1]) / (x[at + 1] - x[at - 1])
        kept = np.ones(len(x), dtype=bool)
        kept[at] = np.abs(y[at] - between) > TOLERANCE
        x, y = x[kept], y[kept]
    return x, y
