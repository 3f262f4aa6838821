"""Calibration: whether probabilities can be taken at face value. Its metrics, and the points of its plot."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from foldwise.metrics.batch import Batch
from foldwise.metrics.metric import UNIT_RANGE, Metric
from foldwise.metrics.probabilistic import MIN_PROBABILITY
from foldwise.metrics.subsets import weighted
from foldwise.metrics.weights import effective_size
from foldwise.stats.proportions import wilson

ECE_BINS = 10
HISTOGRAM_BINS = 25
_AXIS_ENDS = (0.05, 0.1, 0.25, 0.5, 1.0)


def forecasts(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probability of the positive class, and whether the row is of it.

    With more than two classes, it is each row's most probable class.
    """
    y_score, positive = np.asarray(batch.predictions.y_score, dtype=float), batch.context.positive
    if positive is None:
        return y_score.max(axis=1), batch.rows.y == y_score.argmax(axis=1)
    return y_score[:, positive], batch.rows.y == positive


def _equal_width_bin(probability: np.ndarray, bins: int) -> np.ndarray:
    """A probability on an edge goes to the lower bin, as in scikit-learn."""
    return np.clip(np.ceil(np.nan_to_num(probability) * bins - 1e-9).astype(int) - 1, 0, bins - 1)


def _ece(batch: Batch) -> np.ndarray:
    probability, happened = forecasts(batch)
    gaps = batch.tally(_equal_width_bin(probability, ECE_BINS), ECE_BINS, happened - probability)
    return np.abs(gaps).sum(axis=1) / batch.sizes


def _ece_by_chance(batch: Batch) -> float:
    """Return the ECE that noise alone gives: a normal gap's mean size is sqrt(2 / pi) of its deviation."""
    probability, happened = forecasts(batch)
    squares = weighted((happened - probability) ** 2, batch.weights)
    variances = batch.tally(_equal_width_bin(probability, ECE_BINS), ECE_BINS, squares)[0]
    return float(np.sqrt(2 / np.pi * variances).sum() / batch.sizes[0])


def _line(batch: Batch, *, fit_slope: bool) -> np.ndarray:
    probability, happened = forecasts(batch)
    # If every probability is 0 or 1, the line would only show where they were clipped.
    uncertain = batch.mean((probability > 0) & (probability < 1)) > 0
    if not uncertain.any():
        return np.full(batch.subsets.count, np.nan)
    clipped = np.clip(probability, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
    log_odds = np.log(clipped / (1 - clipped))
    intercept, slope = batch.recalibration(log_odds, happened, fit_slope=fit_slope)
    return np.where(uncertain, slope if fit_slope else intercept, np.nan)


_metric = partial(Metric, task="classification", needs="proba", higher_is_better=False, always_pooled=True)

SLOPE = _metric(
    "calibration_slope",
    description="slope of the outcome on the predicted log odds; under 1, the risks are too extreme",
    undefined="the probabilities separate the classes, are all equal, or are all 0 or 1",
    ideal=1.0,
    two_classes_only=True,
    needs_varying_scores=True,
    formula=partial(_line, fit_slope=True),
)
INTERCEPT = _metric(
    "calibration_intercept",
    description="shift of the log odds that makes the mean risk right; under 0, the risks are too high",
    undefined="the test rows are all of one class, or the probabilities are all 0 or 1",
    ideal=0.0,
    two_classes_only=True,
    formula=partial(_line, fit_slope=False),
)
ECE = _metric(
    "ece",
    description=f"expected calibration error: mean gap of probability and outcome in {ECE_BINS} bins",
    bounds=UNIT_RANGE,
    formula=_ece,
    chance_excess=_ece_by_chance,
)

METRICS = (SLOPE, INTERCEPT, ECE)


class Reliability(NamedTuple):
    """One model's calibration plot. The first four have an entry for each bin."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    histogram: np.ndarray  # shape (2, HISTOGRAM_BINS): shares of all rows, that came true and that did not
    end: float  # the histogram runs from 0 to this


def reliability(batch: Batch, row: np.ndarray, bins: int, alpha: float) -> Reliability:
    """Return the plot of a whole batch, in up to `bins` bins of equally many rows. Ties share a bin.

    `row` has the row number of each prediction, because a row that is tested again is no new evidence.
    """
    probability, happened = forecasts(batch)
    weights = weighted(np.ones(len(row)), batch.weights)
    edges = np.quantile(probability[weights > 0], np.arange(1, bins) / bins)
    bin_of_row = np.searchsorted(edges, probability)
    sizes, predicted, observed = (
        batch.tally(bin_of_row, bins, values)[0] for values in (None, probability, happened)
    )
    points = []
    for filled in np.flatnonzero(sizes):
        inside, share = bin_of_row == filled, min(1.0, observed[filled] / sizes[filled])
        rows = effective_size(np.bincount(row[inside], weights[inside]))
        if batch.rows.groups is not None:
            groups = batch.rows.groups[inside]
            rows = min(rows, _rows_in_groups(groups, weights[inside], happened[inside], share))
        points.append([predicted[filled] / sizes[filled], share, *wilson(share, rows, alpha)])
    columns = np.array(points).T
    highest = max(columns[3].max(), probability[weights > 0].max())
    end = next((end for end in _AXIS_ENDS if highest <= end), 1.0)
    codes = _equal_width_bin(probability / end, HISTOGRAM_BINS) + HISTOGRAM_BINS * ~happened
    histogram = batch.tally(codes, 2 * HISTOGRAM_BINS).reshape(2, -1) / batch.sizes[0]
    return Reliability(columns[0], columns[1], columns[2], columns[3], histogram, end)


def _rows_in_groups(groups: np.ndarray, weights: np.ndarray, happened: np.ndarray, share: float) -> float:
    """Return the number of independent rows whose share would vary as much as it does between the groups."""
    units = int(np.count_nonzero(np.bincount(groups, weights)))
    errors = np.bincount(groups, weights * (happened - share)) / weights.sum()
    if units < 2 or not 0 < share < 1:
        return units
    return share * (1 - share) / max(float(errors @ errors) * units / (units - 1), np.finfo(float).tiny)
