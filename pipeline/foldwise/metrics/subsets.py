"""Sums over many subsets of the same rows at once: the splits of a study, or the samples of a bootstrap.

Every result has an entry for each subset. `weights` say how much each row counts; None means once each.
Only `Batch` calls these methods, so that it alone decides the weights.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from foldwise.stats.curves import curve_influences

MAX_POSITIVES_FOR_EXACT_AREAS = 100  # of a bootstrap sample; with more, a linear approximation serves

Weights = np.ndarray | None


class Thresholds(NamedTuple):
    """What a threshold at each distinct score would give: subset by subset, from the highest score down."""

    subset: np.ndarray
    score: np.ndarray
    positives: np.ndarray  # the positive rows with exactly that score
    negatives: np.ndarray
    tp: np.ndarray  # the positive rows with that score or a higher one
    fp: np.ndarray


@dataclass(frozen=True, eq=False)
class Subsets:
    """Row i belongs to the subset `subset[i]`, one of `count`."""

    subset: np.ndarray
    count: int

    def total(self, values: Weights) -> np.ndarray:
        """Return the sum of `values`; for None, the number of rows."""
        return np.bincount(self.subset, values, minlength=self.count).astype(float, copy=False)

    def tally(self, codes: np.ndarray, size: int, weights: Weights) -> np.ndarray:
        """Return how many rows have each code below `size`: shape (subsets, size)."""
        flat = np.bincount(self.subset.astype(np.intp) * size + codes, weights, minlength=self.count * size)
        return flat.reshape(self.count, size).astype(float, copy=False)

    def variance(self, values: np.ndarray, weights: Weights) -> np.ndarray:
        """Return the variance of `values`, with divisor n."""
        # Measured from one of the subset's own values, so that equal values give exactly zero.
        origin, counted = np.zeros(self.count), slice(None) if weights is None else weights > 0
        origin[self.subset[counted]] = values[counted]
        shifted, sizes = values - origin[self.subset], self.total(weights)
        mean, mean_square = (self.total(weighted(power, weights)) / sizes for power in (shifted, shifted**2))
        return mean_square - mean**2

    def thresholds(self, score: np.ndarray, is_positive: np.ndarray, weights: Weights) -> Thresholds:
        """Return the counts at each threshold, from which every curve and every tuned threshold follows."""
        order = np.argsort(-score)
        if weights is not None and weights.any():  # a row that does not count sets no threshold
            order = order[weights[order] > 0]
        narrow = self.subset.astype(np.min_scalar_type(self.count))  # short integers get a radix sort
        order = order[np.argsort(narrow[order], kind="stable")]
        score, subset, is_positive = score[order], self.subset[order], is_positive[order]
        starts = np.flatnonzero(np.r_[True, (score[1:] != score[:-1]) | (subset[1:] != subset[:-1])])
        weights = None if weights is None else weights[order]
        positives, negatives = (
            np.add.reduceat(weighted(side, weights), starts) for side in (is_positive, ~is_positive)
        )
        steps = Subsets(subset[starts], self.count)
        tp, fp = steps._cumsum(positives), steps._cumsum(negatives)
        return Thresholds(steps.subset, score[starts], positives, negatives, tp, fp)

    def curve_areas(self, score: np.ndarray, is_positive: np.ndarray, weights: Weights) -> np.ndarray:
        """Return the areas under the ROC and precision-recall curves, drawn in counts rather than rates."""
        subset, _, *counts = self.thresholds(score, is_positive, weights)
        return np.array([Subsets(subset, self.count).total(areas) for areas in _step_areas(*counts)])

    def rows(self) -> Iterator[np.ndarray]:
        """Yield the positions of each subset's rows."""
        order = np.argsort(self.subset, kind="stable")
        yield from np.split(order, np.cumsum(self.total(None).astype(int))[:-1])

    def _cumsum(self, values: np.ndarray) -> np.ndarray:
        """Return the cumulative sum within each subset. The subsets must be in order."""
        totals = self.total(values)
        return np.cumsum(values) - (np.cumsum(totals) - totals)[self.subset]


@dataclass(frozen=True, eq=False)
class BootstrapSamples:
    """Sample s holds row i `copies[s, unit[i]]` times. The methods are those of `Subsets`.

    Sums are taken within units first, so their cost hardly grows with the rows.
    """

    copies: np.ndarray
    unit: np.ndarray

    @property
    def count(self) -> int:
        return len(self.copies)

    def total(self, values: Weights) -> np.ndarray:
        return self.copies @ np.bincount(self.unit, values, self.copies.shape[1]).astype(float, copy=False)

    def tally(self, codes: np.ndarray, size: int, weights: Weights) -> np.ndarray:
        return self.copies @ Subsets(self.unit, self.copies.shape[1]).tally(codes, size, weights)

    def variance(self, values: np.ndarray, weights: Weights) -> np.ndarray:
        centred, sizes = values - np.average(values, weights=weights), self.total(weights)
        mean, mean_square = (self.total(weighted(power, weights)) / sizes for power in (centred, centred**2))
        return np.where(mean_square - mean**2 > 1e-12 * mean_square, mean_square - mean**2, 0.0)

    def curve_areas(self, score: np.ndarray, is_positive: np.ndarray, weights: Weights) -> np.ndarray:
        if weights is not None and not weights.all():
            counted = weights > 0
            samples = BootstrapSamples(self.copies, self.unit[counted])
            return samples.curve_areas(score[counted], is_positive[counted], weights[counted])
        if np.count_nonzero(is_positive) <= MAX_POSITIVES_FOR_EXACT_AREAS or is_positive.all():
            return self._exact_areas(score, is_positive, weights)
        areas, influences = curve_influences(score, is_positive, weights)
        sizes, whole = self.total(weights), len(score) if weights is None else weights.sum()
        roc, precision = (
            np.clip(area + self.total(weighted(influence, weights)) * whole / sizes, 0, 1)
            for area, influence in zip(areas, influences, strict=True)
        )
        positives = self.total(weighted(is_positive, weights))
        return np.array([roc * positives * (sizes - positives), precision * positives])

    def rows(self) -> Iterator[np.ndarray]:
        positions = np.arange(len(self.unit))
        for copies in self.copies:
            yield np.repeat(positions, copies.astype(int)[self.unit])

    def _exact_areas(self, score: np.ndarray, is_positive: np.ndarray, weights: Weights) -> np.ndarray:
        """Negatives that lie between the same two positives make one step, so few positives are quick."""
        cuts = np.unique(score[is_positive])[:MAX_POSITIVES_FOR_EXACT_AREAS]
        level = np.searchsorted(cuts, score, "left") + np.searchsorted(cuts, score, "right")
        levels, step = np.unique(-level, return_inverse=True)
        shape = (len(levels), self.copies.shape[1])
        positives, negatives = (
            sparse.csr_array((weighted(side, weights)[side], (step[side], self.unit[side])), shape)
            @ self.copies.T
            for side in (is_positive, ~is_positive)
        )
        areas = _step_areas(positives, negatives, positives.cumsum(axis=0), negatives.cumsum(axis=0))
        return np.array([area.sum(axis=0) for area in areas])


def weighted(values: np.ndarray, weights: Weights) -> np.ndarray:
    """Return each row's value times its weight, as floats."""
    return values.astype(float, copy=False) if weights is None else values * weights


def _step_areas(
    positives: np.ndarray, negatives: np.ndarray, tp: np.ndarray, fp: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each step down the distinct scores adds to the two areas. A tie counts one half in ROC."""
    predicted_positive = tp + fp
    precision = np.divide(tp, predicted_positive, out=np.zeros_like(tp), where=predicted_positive > 0)
    return negatives * (tp - positives / 2), positives * precision
