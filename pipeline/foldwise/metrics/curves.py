"""The points of ROC, precision-recall and calibration curves, few enough to draw."""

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


def calibration_curve(batch: Batch, position: int | None, bins: int, min_rows: int) -> Curve:
    """Return the mean probability and the observed share in the equal-width bins that hold `min_rows`.

    The probability is that of one class or, for None, of each row's most probable class. Subsets are pooled.
    """
    y_score = np.asarray(batch.predictions.y_score)
    predicted = y_score.argmax(axis=1) if position is None else position
    probability = y_score[np.arange(len(y_score)), predicted]
    bin_of_row = np.clip(np.ceil(probability * bins - 1e-9).astype(int) - 1, 0, bins - 1)
    rows = np.bincount(bin_of_row, minlength=bins)
    kept = rows >= min(min_rows, rows.max())
    sizes, probabilities, happened = (
        batch.tally(bin_of_row, bins, values).sum(axis=0)[kept]
        for values in (None, probability, batch.rows.y == predicted)
    )
    return probabilities / sizes, happened / sizes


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
