"""Non-inferiority: which models are shown to be within `rope` of the best, whichever that is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from foldwise.comparison.fragility import is_calibrated, loss_differences
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.schema import Comparison, block_scores, deciding_dataset
from foldwise.comparison.study_scores import metric_scores
from foldwise.results.stored import StoredResults
from foldwise.scoring.inference import MetricScores, Pairs
from foldwise.scoring.methods import compare_pairs, why_no_standard_error
from foldwise.stats.student import Estimate, corrected_t

Differences = Callable[[Pairs], Estimate]  # a's score minus b's, for each pair


def on_one_dataset(scores: MetricScores, pairs: Pairs) -> Estimate:
    """Return the differences with the errors of the design's own test.

    That test is too liberal for unstable learners, so the error of the check for fragility counts where it
    is larger. It is in the metric's unit for a classifier, whose loss is then 0 or 1.
    """
    estimate = compare_pairs(scores, pairs).estimate
    if scores.design.context.classes and is_calibrated(scores):
        return replace(estimate, se=np.maximum(estimate.se, loss_differences(scores, pairs).se))
    return estimate


def over_blocks(scores: np.ndarray, pairs: Pairs) -> Estimate:
    """Return the mean differences over independent blocks. `scores` is blocks by models."""
    return corrected_t(pairs.differences(scores.T), test_train_ratio=0)


def shortfall_bounds(spec: ComparisonSpec, differences: Differences, candidates: Sequence[int]) -> np.ndarray:
    """Return an upper confidence bound on how far each candidate is behind the best of the other models.

    The bounds hold together at 1 - alpha, by Bonferroni's rule over the candidates. The rivals need no
    adjustment, since a candidate must pass against every one.
    """
    others = len(spec.models) - 1
    rivals = [rival for own in candidates for rival in range(others + 1) if rival != own]
    leads = differences(Pairs(np.array(rivals), np.repeat(candidates, others)))
    low, high = leads.interval(2 * spec.alpha / len(candidates))
    return (high if spec.higher_is_better else -low).reshape(-1, others).max(axis=1)


def study_shortfall_bounds(
    results: StoredResults, comparison: Comparison, models: list[str], candidates: list[str]
) -> dict[str, float] | None:
    """Return `shortfall_bounds` among `models`, or None if the design or the metric allows none."""
    metric = results.metrics[comparison["metric"]]
    spec = ComparisonSpec(
        models, metric.name, metric.higher_is_better, alpha=comparison["alpha"], seed=results.settings.seed
    )
    if "block_values" in comparison:
        if metric.scale_dependent:
            return None
        differences = partial(over_blocks, block_scores(comparison, models))
    else:
        (scores,) = metric_scores(results, spec, [results.datasets[deciding_dataset(comparison)]])
        if why_no_standard_error(scores):
            return None
        differences = partial(on_one_dataset, scores)
    bounds = shortfall_bounds(spec, differences, [models.index(model) for model in candidates])
    return dict(zip(candidates, bounds.tolist(), strict=True))
