"""The points of ROC, precision-recall and decision curves, few enough to draw."""

from __future__ import annotations

import numpy as np

from foldwise.metrics.batch import Batch

Curve = tuple[np.ndarray, np.ndarray]  # x and y
STEPS = np.linspace(0, 1, 257)  # a figure has under twice as many pixels
TOLERANCE = 0.0008  # a quarter of a pixel


def mean_curves(batch: Batch, position: int) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the heights of one class's ROC and precision-recall curves at STEPS.

    Each subset has its own curves, and their heights are averaged, so the areas are the mean roc_auc and
    average precision over the subsets. Subsets with one class only are left out, as they are there.
    """
    has_both_classes = (batch.positives[:, position] > 0) & (batch.negatives[:, position] > 0)
    defined = np.flatnonzero(has_both_classes)
    if not defined.size:
        return None
    counts = batch.thresholds(position)
    subset, tp, fp = (
        column[has_both_classes[counts.subset]] for column in (counts.subset, counts.tp, counts.fp)
    )
    last = np.searchsorted(subset, subset, side="right") - 1  # so each curve ends at exactly 1
    recall, fpr, precision = tp / tp[last], fp / fp[last], tp / (tp + fp)

    # The subsets lie side by side on one axis, two apart, so that one search serves them all.
    starts, offsets = np.searchsorted(subset, defined), 2 * defined[:, None]
    x, y = np.insert(2 * subset + fpr, starts, 2 * defined), np.insert(recall, starts, 0)
    at_recall = np.searchsorted(2 * subset + recall, offsets + np.maximum(STEPS, 1e-9))
    return np.interp(offsets + STEPS, x, y).mean(axis=0), precision[at_recall].mean(axis=0)


def net_benefit(batch: Batch, position: int, thresholds: np.ndarray) -> np.ndarray:
    """Return (TP - FP t / (1 - t)) / rows at each rising threshold t on one class's probability.

    A row whose probability equals t is treated. Subsets are pooled.
    """
    reached = np.searchsorted(thresholds, np.asarray(batch.predictions.y_score)[:, position], side="right")
    counts = batch.tally(2 * reached + (batch.rows.y == position), 2 * len(thresholds) + 2).sum(axis=0)
    fp, tp = counts.reshape(-1, 2)[:0:-1].cumsum(axis=0)[::-1].T
    return (tp - fp * thresholds / (1 - thresholds)) / counts.sum()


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
