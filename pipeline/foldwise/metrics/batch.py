"""What a metric is computed from: rows, their predictions, and the subsets of them to score."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from foldwise.metrics.recalibration import Outcomes, recalibrate
from foldwise.metrics.subsets import BootstrapSamples, Subsets, Thresholds, weighted
from foldwise.metrics.weights import unit_of
from foldwise.predictions import Predictions

if TYPE_CHECKING:
    from foldwise.data.dataset import RowData

_ROUNDING = 1e-14  # of a sum of weights, as a share of it


@dataclass(frozen=True, eq=False)
class MetricContext:
    """What a metric must know of the data set. Classes are positions from 0."""

    task: str
    class_names: tuple[str, ...] = ()
    positive: int | None = None  # the class that precision and its like refer to; None for macro averages
    costs: np.ndarray | None = None  # [actual, predicted]
    present: tuple[int, ...] | None = None  # the classes that macro averages cover; None for all
    labels: np.ndarray | None = None  # each class in the type that it had in the user's data

    @property
    def classes(self) -> int:
        return len(self.class_names)

    @property
    def averaged(self) -> list[int]:
        """The classes of a macro average."""
        return list(range(self.classes) if self.present is None else self.present)

    @property
    def reported(self) -> list[int]:
        """The classes behind a per-class metric's one value: the positive one, or else `averaged`."""
        return self.averaged if self.positive is None else [self.positive]


@dataclass(frozen=True, eq=False)
class Batch:
    """Rows to be scored on several subsets at once. Metrics that are scored on one batch share its sums.

    Every sum over rows, in a metric, a curve or a tuned threshold, is one of the methods here. So this is
    the one place that decides how much a row counts. Results have an entry for each subset, and the
    counts have shape (subsets, classes), for each class against the rest.

    A row counts by its `score_weight`. Sums are in units of `weight_unit`, which cancels in any rate.
    """

    rows: RowData
    predictions: Predictions
    context: MetricContext
    subsets: Subsets | BootstrapSamples
    copies: np.ndarray | None = None  # how often each row counts, on top of its weight; None for once
    _areas: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def whole(
        cls,
        rows: RowData,
        predictions: Predictions,
        context: MetricContext,
        copies: np.ndarray | None = None,
    ) -> Batch:
        """Return a batch with all rows in one subset."""
        return cls(rows, predictions, context, Subsets(np.zeros(len(rows), dtype=np.intp), 1), copies)

    @cached_property
    def weight_unit(self) -> float:
        """The weight that counts as one row. Times this, a count is a sum of the user's own weights."""
        return 1.0 if self.rows.score_weight is None else unit_of(self.rows.score_weight)

    @cached_property
    def weights(self) -> np.ndarray | None:
        """How much each row counts; None for once each."""
        if self.rows.score_weight is None:
            return self.copies
        return weighted(self.rows.score_weight / self.weight_unit, self.copies)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.subsets.total(self.weights)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Return the mean of a value of each row."""
        return self.subsets.total(weighted(values, self.weights)) / self.sizes

    def variance(self, values: np.ndarray) -> np.ndarray:
        """Return the variance of a value of each row, with divisor n."""
        return self.subsets.variance(values, self.weights)

    def tally(self, codes: np.ndarray, size: int, values: np.ndarray | None = None) -> np.ndarray:
        """Return the number of rows, or the sum of their `values`, for each code below `size`."""
        return self.subsets.tally(
            codes, size, self.weights if values is None else weighted(values, self.weights)
        )

    def thresholds(self, position: int) -> Thresholds:
        """Return the counts at each threshold on the scores of one class against the rest."""
        assert isinstance(self.subsets, Subsets) and self.predictions.y_score is not None
        score = self.predictions.y_score[:, position]
        return self.subsets.thresholds(score, self.rows.y == position, self.weights)

    def recalibration(self, log_odds: np.ndarray, happened: np.ndarray, *, fit_slope: bool) -> np.ndarray:
        """Return the intercept and the slope of a logistic regression of `happened` on `log_odds`."""
        return recalibrate(Outcomes(log_odds, happened, self.weights), self.subsets, fit_slope=fit_slope)

    def confusion(self) -> np.ndarray:
        """Return the rows of each actual class (down) and predicted class (across), over all subsets."""
        classes = self.context.classes
        cells = self.tally(self.rows.y * classes + self.predictions.y_pred, classes**2).sum(axis=0)
        cells = cells.reshape(classes, classes)
        return cells.astype(int) if self.weights is None else cells * self.weight_unit

    @cached_property
    def positives(self) -> np.ndarray:
        return self.tally(self.rows.y, self.context.classes)

    @cached_property
    def negatives(self) -> np.ndarray:
        return complement_counts(self.positives)

    @cached_property
    def predicted_positives(self) -> np.ndarray:
        return self.tally(self.predictions.y_pred, self.context.classes)

    @cached_property
    def predicted_negatives(self) -> np.ndarray:
        return complement_counts(self.predicted_positives)

    @cached_property
    def tp(self) -> np.ndarray:
        # Three tallies stand in for confusion matrices, which would take classes squared for each subset.
        wrong = self.context.classes
        codes = np.where(self.rows.y == self.predictions.y_pred, self.rows.y, wrong)
        return self.tally(codes, wrong + 1)[:, :wrong]

    @cached_property
    def fn(self) -> np.ndarray:
        return self._remainder(self.positives, self.tp)

    @cached_property
    def fp(self) -> np.ndarray:
        return self._remainder(self.predicted_positives, self.tp)

    @cached_property
    def tn(self) -> np.ndarray:
        return self._remainder(self.negatives, self.fp)

    @cached_property
    def target_variance(self) -> np.ndarray:
        return self.variance(self.rows.y)

    def curve_areas(self, classes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the ROC area and the average precision of each of `classes` against the rest."""
        y_score = self.predictions.y_score
        assert y_score is not None
        for position in classes:
            if position not in self._areas:
                score, is_positive = y_score[:, position], self.rows.y == position
                self._areas[position] = self.subsets.curve_areas(score, is_positive, self.weights)
        roc, precision = np.stack([self._areas[position] for position in classes], axis=-1)
        positives, negatives = self.positives[:, classes], self.negatives[:, classes]
        return share(roc, positives * negatives), share(precision, np.where(negatives > 0, positives, 0))

    def _remainder(self, whole: np.ndarray, part: np.ndarray) -> np.ndarray:
        """Return `whole - part`, and exactly zero where two sums of weights differ only by rounding."""
        rest = whole - part
        return rest if self.weights is None else np.where(rest > _ROUNDING * self.sizes[:, None], rest, 0.0)


def complement_counts(counts: np.ndarray) -> np.ndarray:
    """Return, from the rows of each class on the last axis, the rows of all other classes."""
    return counts.sum(axis=-1, keepdims=True) - counts


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Return `top / bottom`, and NaN where `bottom` is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Return the `ratio` of a part to its whole, which the rounding of weights must not take past 0 or 1."""
    return np.clip(ratio(part, whole), 0, 1)
