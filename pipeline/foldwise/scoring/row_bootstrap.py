"""A bootstrap of stored predictions over test rows or groups, at a cost that hardly grows with the rows.

A unit is a row, or a declared group, with all the predictions made for it. Beyond MAX_UNITS they are
put at random into that many bundles, which leaves the variance of a sum as it was.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from foldwise.metrics.batch import Batch
from foldwise.metrics.metric import Metric
from foldwise.metrics.subsets import BootstrapSamples
from foldwise.predictions import Predictions
from foldwise.scoring.design import Design

REPLICATES = 1_000
MAX_UNITS = 1_000
# A user's metric is called once for each replicate, so it gets as many as the budget of rows allows.
MIN_CALLS, MAX_CALLS, ROWS_BUDGET = 50, 200, 5_000_000


@dataclass(frozen=True, eq=False)
class RowBootstrap:
    """The same bootstrap samples of the test rows for every model on a data set."""

    design: Design
    unit: np.ndarray  # of each stacked test row
    counts: np.ndarray  # shape (replicates, units): how often each was drawn

    @property
    def df(self) -> int:
        return self.counts.shape[1] - 1

    def replicates_for(self, metric: Metric) -> int:
        """Return the number of samples on which `metric` is scored."""
        calls = int(np.clip(ROWS_BUDGET // len(self.unit), MIN_CALLS, MAX_CALLS))
        return calls if metric.source else REPLICATES

    def scores(self, metric: Metric, predictions: Predictions, *, left_out: bool = False) -> np.ndarray:
        """Return the score on each sample or, with `left_out`, on the units that it did not draw."""
        batch = _batch(self, predictions, self.replicates_for(metric), left_out)
        scores = metric.score(batch)
        if not metric.is_count:
            return scores
        whole = len(self.unit) if batch.weights is None else batch.weights.sum()
        return scores * (whole / self.design.repeats) / np.where(batch.sizes > 0, batch.sizes, np.nan)

    def standard_error(self, scores: np.ndarray) -> np.ndarray:
        """Return it over the last axis; NaN when the score is undefined on half of the samples or more."""
        defined = np.isfinite(scores)
        kept = defined.sum(axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            mean = np.where(defined, scores, 0.0).sum(axis=-1) / kept
            variance = (np.where(defined, scores - mean[..., None], 0.0) ** 2).sum(axis=-1) / (kept - 1)
            # The bootstrap's variance is short by the factor (units - 1) / units.
            se = np.sqrt(variance * (self.df + 1) / self.df)
        return np.where(2 * kept > scores.shape[-1], np.where(se > 1e-12 * np.abs(mean), se, 0.0), np.nan)

    @cached_property
    def left_out(self) -> np.ndarray:
        return (self.counts == 0).astype(float)


@lru_cache(maxsize=1)
def row_bootstrap(design: Design, seed: int) -> RowBootstrap:
    """Return the samples for `design`. The latest are kept, so go through the data sets one by one."""
    groups = design.test.data.groups
    name = design.test.row if groups is None else groups
    # A row of weight zero adds nothing wherever it is put, and must not be a unit of its own.
    _, unit = np.unique(np.where(design.counted, name, name[design.counted.argmax()]), return_inverse=True)
    unit, units = bundle_units(unit, MAX_UNITS, [seed, 1])
    return RowBootstrap(design, unit, _draw_counts(units, seed))


def bundle_units(unit: np.ndarray, limit: int, seed: Sequence[int]) -> tuple[np.ndarray, int]:
    """Return each row's unit and the number of units, after merging them at random if over `limit`."""
    units = int(unit.max()) + 1
    if units <= limit:
        return unit, units
    return np.random.default_rng(seed).permutation(units)[unit] % limit, limit


@lru_cache(maxsize=2)
def _draw_counts(units: int, seed: int) -> np.ndarray:
    drawn = np.random.default_rng([seed, 2]).integers(units, size=(REPLICATES, units))
    cells = (drawn + units * np.arange(REPLICATES)[:, None]).ravel()
    return np.bincount(cells, minlength=drawn.size).reshape(drawn.shape).astype(float)


@lru_cache(maxsize=1)
def _batch(bootstrap: RowBootstrap, predictions: Predictions, replicates: int, left_out: bool) -> Batch:
    """Kept, so that the metrics of one cell share its counts."""
    copies, design = bootstrap.left_out if left_out else bootstrap.counts, bootstrap.design
    subsets = BootstrapSamples(copies[:replicates], bootstrap.unit)
    return Batch(design.test.data, predictions, design.context, subsets)
