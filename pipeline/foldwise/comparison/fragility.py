"""A second test of the pairs, for learners whose predictions change from one repeat to the next.

The corrected t is too liberal for those. This check is a heuristic that was calibrated by simulation, and
not a published method, so it is made only in the designs that the simulations cover.
"""

from __future__ import annotations

import numpy as np

from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.results.uneven_classes import is_uneven
from foldwise.scoring.aggregate import MEAN
from foldwise.scoring.inference import MetricScores, Pairs
from foldwise.stats.ranks import differences
from foldwise.stats.student import Estimate

SLOPE, MAX_WIDENING = 5 / 9, 2.0  # both found by simulation


def is_calibrated(scores: MetricScores) -> bool:
    """Return whether these are repeated folds of independent rows, scored by a loss of each prediction."""
    design, metric = scores.design, scores.metric
    rows = design.row_data
    if metric.loss is None or metric.needs != "prediction" or metric.uses_costs or scores.how != MEAN:
        return False
    if design.traits.test is not CORRECTED_T or design.traits.time_ordered or design.repeats < 2:
        return False
    if rows.groups is not None or rows.score_weight is not None or rows.fit_weight is not None:
        return False
    if design.context.classes > 2 or is_uneven(design) or len(design.dependence.distinct) < len(design.outer):
        return False
    places = _places(scores)
    return len(places) == design.repeats * len(rows.y) and bool(np.bincount(places).max() == 1)


def _places(scores: MetricScores) -> np.ndarray:
    """Return where each stacked test row stands in a flat table of repeats by rows."""
    design = scores.design
    _, repeat = np.unique(design.repeat, return_inverse=True)
    return repeat[design.test.split] * len(design.row_data.y) + design.test.row


def loss_differences(scores: MetricScores, pairs: Pairs) -> Estimate:
    """Return a's mean loss minus b's, with an error that grows with the two models' instability."""
    design, loss, places = scores.design, scores.metric.loss, _places(scores)
    assert loss is not None
    rows, folds = len(design.row_data.y), len(design.outer) / design.repeats
    by_row, within = np.full((len(scores.values), rows), np.nan), np.full(len(scores.values), np.nan)
    for model in scores.scored:
        seeds = scores.seeds_of(model)
        losses = np.empty((len(seeds), design.repeats, rows))
        for of_seed, predictions in zip(losses, seeds, strict=True):
            of_seed.flat[places] = loss.of_rows(design.test.data.y, predictions, design.context)
        # The instability is that of one seed's fits, as in the simulations.
        by_row[model], within[model] = losses.mean(axis=(0, 1)), losses.var(axis=1, ddof=1).mean()
    (a, b), covariance = pairs, np.cov(by_row)
    between = covariance[a, a] + covariance[b, b]
    variance = np.maximum(differences(between, 2 * covariance[a, b]), 0.0)
    instability = np.divide(within[a] + within[b], between, out=np.zeros(len(a)), where=between > 0)
    widening = 1 + np.minimum(MAX_WIDENING, SLOPE * (folds - 1) * instability)
    return Estimate(pairs.differences(by_row.mean(axis=1)), np.sqrt(variance / rows * widening), rows - 1.0)
