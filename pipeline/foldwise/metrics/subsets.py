"""Sums over many subsets of the same rows at once: the splits of a study, or the samples of a bootstrap."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Subsets:
    """Row i belongs to the subset `subset[i]`, one of `count`. Results have an entry for each subset."""

    subset: np.ndarray
    count: int

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.subset, minlength=self.count).astype(float)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Return the sum of `values`."""
        return np.bincount(self.subset, values, minlength=self.count)

    def tally(self, codes: np.ndarray, size: int) -> np.ndarray:
        """Return how often each code below `size` occurs: shape (subsets, size)."""
        flat = np.bincount(self.subset.astype(np.intp) * size + codes, minlength=self.count * size)
        return flat.reshape(self.count, size).astype(float)

    def variance(self, values: np.ndarray) -> np.ndarray:
        """Return the variance of `values`, with divisor n."""
        # Measured from one of the subset's own values, so that equal values give exactly zero.
        origin = np.zeros(self.count)
        origin[self.subset] = values
        shifted = values - origin[self.subset]
        return self.total(shifted**2) / self.sizes - (self.total(shifted) / self.sizes) ** 2

    def curve_areas(self, score: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the areas under the ROC and precision-recall curves, drawn in counts rather than rates."""
        order = np.argsort(-score)
        narrow = self.subset.astype(np.min_scalar_type(self.count))  # short integers get a radix sort
        order = order[np.argsort(narrow[order], kind="stable")]
        score, subset = score[order], self.subset[order]
        starts = np.flatnonzero(np.r_[True, (score[1:] != score[:-1]) | (subset[1:] != subset[:-1])])
        positives = np.add.reduceat(is_positive[order].astype(float), starts)
        negatives = np.diff(starts, append=len(score)) - positives
        steps = Subsets(subset[starts], self.count)
        roc, precision = _step_areas(positives, negatives, steps._cumsum(positives), steps._cumsum(negatives))
        return steps.total(roc), steps.total(precision)

    def rows(self) -> Iterator[np.ndarray]:
        """Yield the positions of each subset's rows."""
        order = np.argsort(self.subset, kind="stable")
        yield from np.split(order, np.cumsum(self.sizes.astype(int))[:-1])

    def _cumsum(self, values: np.ndarray) -> np.ndarray:
        """Return the cumulative sum within each subset. The subsets must be in order."""
        totals = self.total(values)
        return np.cumsum(values) - (np.cumsum(totals) - totals)[self.subset]


@dataclass(frozen=True, eq=False)
class WeightedSubsets:
    """Subset s counts row i `weights[s, i]` times. The methods are those of `Subsets`."""

    weights: np.ndarray

    @property
    def count(self) -> int:
        return len(self.weights)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    def total(self, values: np.ndarray) -> np.ndarray:
        return self.weights @ values.astype(float, copy=False)

    def tally(self, codes: np.ndarray, size: int) -> np.ndarray:
        return self._sum_by(codes, size, np.ones(len(codes))).T

    def variance(self, values: np.ndarray) -> np.ndarray:
        shifted = values - values[self.weights.argmax(axis=1), None]
        weighted = self.weights * shifted
        return (weighted * shifted).sum(axis=1) / self.sizes - (weighted.sum(axis=1) / self.sizes) ** 2

    def curve_areas(self, score: np.ndarray, is_positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        levels, step = np.unique(-score, return_inverse=True)
        # Only a step with a positive adds precision, and between two such steps the ROC curve is flat,
        # so each run of negatives can be one step.
        has_positive = np.bincount(step, is_positive, len(levels)) > 0
        step = np.cumsum(has_positive | np.r_[False, has_positive[:-1]])[step]
        positives, negatives = (
            self._sum_by(step, step.max() + 1, side.astype(float)) for side in (is_positive, ~is_positive)
        )
        roc, precision = _step_areas(positives, negatives, positives.cumsum(axis=0), negatives.cumsum(axis=0))
        return roc.sum(axis=0), precision.sum(axis=0)

    def rows(self) -> Iterator[np.ndarray]:
        """Yield the positions of each subset's rows, each as often as its weight, which must be whole."""
        positions = np.arange(self.weights.shape[1])
        for weights in self.weights:
            yield np.repeat(positions, weights.astype(int))

    @cached_property
    def _by_row(self) -> np.ndarray:
        return np.ascontiguousarray(self.weights.T)

    def _sum_by(self, codes: np.ndarray, size: int, values: np.ndarray) -> np.ndarray:
        """Return the weighted sum of `values` for each code: shape (size, subsets)."""
        members = sparse.csc_array((values, codes, np.arange(len(codes) + 1)), shape=(size, len(codes)))
        return members @ self._by_row


def _step_areas(
    positives: np.ndarray, negatives: np.ndarray, tp: np.ndarray, fp: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each step down the distinct scores adds to the two areas. A tie counts one half in ROC."""
    predicted_positive = tp + fp
    precision = np.divide(tp, predicted_positive, out=np.zeros_like(tp), where=predicted_positive > 0)
    return negatives * (tp - positives / 2), positives * precision
