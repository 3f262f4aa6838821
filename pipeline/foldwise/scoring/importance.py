"""Permutation importance: what a score loses when one input is shuffled among a split's test rows."""

from __future__ import annotations

import zlib
from dataclasses import replace
from functools import cached_property

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.metric import Metric
from foldwise.metrics.subsets import BootstrapSamples, Subsets
from foldwise.predictions import Predictions
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.scoring.design import Design
from foldwise.scoring.inference import SplitWeights, estimate_over_splits
from foldwise.stats.multiple import holm
from foldwise.stats.ranks import differences
from foldwise.stats.student import Estimate

PERMUTATIONS = 5
MAX_BUNDLES = 20  # of the jackknife; a user's metric is called once for each


class Shuffles:
    """The permutations of one split's test rows. Every input and every model gets the same ones.

    Row `rows[i]` takes its value of the input from row `donors[k, i]` in permutation k. Rows of weight zero
    neither give nor take.
    """

    def __init__(self, row_data: RowData, test: np.ndarray, seed: int) -> None:
        weights = row_data.score_weight
        self.counted = np.arange(len(test)) if weights is None else np.flatnonzero(weights[test] > 0)
        self.rows = test[self.counted]
        self.data = row_data.take(self.rows)
        identity = self.rows if self.data.time is None else self.data.time  # the file's order may differ
        random = np.random.default_rng([seed, zlib.crc32(identity.astype(np.int64).tobytes())])
        self._orders = np.array([random.permutation(len(self.rows)) for _ in range(PERMUTATIONS)])
        self.donors = self.rows[self._orders]
        groups = self.data.groups
        unit = np.arange(len(self.rows)) if groups is None else np.unique(groups, return_inverse=True)[1]
        units = int(unit.max(initial=-1)) + 1
        self._bundles = min(units, MAX_BUNDLES)
        self._bundle = random.permutation(units)[unit] % MAX_BUNDLES

    @cached_property
    def stacked(self) -> np.ndarray:
        """The positions in `rows`, once for each permutation."""
        return np.tile(np.arange(len(self.rows)), PERMUTATIONS)

    @cached_property
    def by_permutation(self) -> Subsets:
        return Subsets(np.arange(PERMUTATIONS).repeat(len(self.rows)), PERMUTATIONS)

    @cached_property
    def jackknife(self) -> BootstrapSamples | None:
        """The samples of the stacked rows that each lack one bundle of rows or groups.

        A row acts on the importance twice, as itself and through the value that it gives, so both go.
        """
        if (size := self._bundles) < 2:
            return None
        kept = 1 - np.eye(size)
        pairs, unit = np.unique(self._bundle * size + self._bundle[self._orders], return_inverse=True)
        both_kept = kept[:, pairs // size] * kept[:, pairs % size]
        return BootstrapSamples(both_kept, unit.ravel())


class SplitImportance:
    """Measures the importance of one input after another, for one fit."""

    def __init__(
        self, shuffles: Shuffles, metric: Metric, context: MetricContext, predictions: Predictions
    ) -> None:
        """`predictions` are those of the split's test rows as they are."""
        self._shuffles, self._metric = shuffles, metric
        unshuffled = predictions.take(shuffles.counted[shuffles.stacked])
        self._batch = Batch(
            shuffles.data.take(shuffles.stacked), unshuffled, context, shuffles.by_permutation
        )
        self._scores, self.problem = metric.score_with_reason(self._batch)
        samples = shuffles.jackknife
        self._left_out = None if samples is None else self._on_samples(self._batch, samples)

    def measure(self, shuffled: Predictions) -> tuple[float, float]:
        """Return the mean loss of score over the permutations, and its variance from sampling the rows.

        `shuffled` has the predictions under one permutation after another. Either number may be NaN.
        """
        shuffles, batch = self._shuffles, replace(self._batch, predictions=shuffled)
        losses = differences(self._scores, self._metric.score(batch))
        loss = float(_mean_of_defined(losses)) * (1 if self._metric.higher_is_better else -1) + 0.0
        if shuffles.jackknife is None or self._left_out is None:
            return loss, np.nan
        left_out = differences(self._left_out, self._on_samples(batch, shuffles.jackknife))
        spread = _mean_of_defined((left_out - _mean_of_defined(left_out)) ** 2)
        return loss, float(spread * (len(left_out) - 1)) if np.isfinite(left_out).sum() > 1 else np.nan

    def _on_samples(self, batch: Batch, samples: BootstrapSamples) -> np.ndarray:
        """Score each sample. A count is scaled to the size of the test set."""
        batch = replace(batch, subsets=samples)
        scores = self._metric.score(batch)
        if self._metric.is_count:
            return scores * self._batch.sizes[0] / np.where(batch.sizes > 0, batch.sizes, np.nan)
        return scores


def estimate_importance(
    design: Design, metric: Metric, losses: np.ndarray, variances: np.ndarray
) -> Estimate:
    """Return each input's mean loss, with its standard error or NaN. The arrays are inputs by outer splits.

    Over several splits it is the corrected t, which allows for the overlap of the training sets. Splits
    can agree by accident: with two folds, a chance pattern that one teaches is the very one that the other
    tests. So the error is taken as at least that of sampling the test rows, each counted once.
    """
    dependence = design.dependence
    variance = _mean_of_defined(variances)
    df = max(1, min(design.units, MAX_BUNDLES) - 1)
    of_rows = design.weigh(Estimate(_mean_of_defined(losses), np.sqrt(variance), df))
    if len(dependence.distinct) == 1:  # rows close in time are not independent
        found = replace(of_rows, se=of_rows.se * np.nan) if design.traits.time_ordered else of_rows
    else:
        found = estimate_over_splits(CORRECTED_T, losses, dependence, SplitWeights.of(design, metric))
        least = of_rows.se * np.sqrt(design.rows_per_split / max(1, len(design.tested_rows)))
        se = np.where(least > found.se, least, found.se)
        found = Estimate(found.value, se, np.minimum(found.df, max(1, design.units - 1)))
        if design.reuses_test_set:
            found = found.widened_by(of_rows)
    scale = len(design.outer) / design.repeats if metric.is_count else 1  # a count is over a whole repeat
    se = np.where((found.se == 0) & (found.value != 0), np.nan, found.se)
    return Estimate(found.value * scale, se * scale, np.broadcast_to(found.df, se.shape).astype(float))


def is_needed(estimate: Estimate, alpha: float) -> np.ndarray:
    """Mark the inputs whose importance is above zero, by Holm's procedure over all of them."""
    return (holm(estimate.p) < alpha) & (estimate.value > 0)


def _mean_of_defined(values: np.ndarray) -> np.ndarray:
    """Return the mean over the last axis without its NaNs, and NaN if nothing is left."""
    defined = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(defined, values, 0.0).sum(axis=-1) / defined.sum(axis=-1)
