"""What all models on one data set share: its rows, its splits, and how much information those hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.weights import are_equal, degrees_of_freedom, effective_size, unit_of
from foldwise.predictions import Predictions
from foldwise.resampling.scheme import Traits
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitDependence
from foldwise.stats.student import Estimate
from foldwise.variants.variant import Variant


@dataclass(frozen=True, eq=False)
class StackedRows:
    """The rows of several splits, one split after another. A model's predictions are stacked alike."""

    split: np.ndarray  # a position among those splits
    row: np.ndarray  # a row number of the data set
    data: RowData

    @classmethod
    def of(cls, row_data: RowData, parts: Sequence[np.ndarray]) -> StackedRows:
        """Stack `parts`, which hold the row numbers of one split each."""
        row = np.concatenate(parts)
        return cls(np.repeat(np.arange(len(parts)), [len(part) for part in parts]), row, row_data.take(row))


@dataclass(frozen=True, eq=False)
class Design:
    """The experimental design on one data set or, for tuning, within one training set."""

    row_data: RowData
    splits: Sequence[Split]  # the scored ones, and the bootstrap's split of role "all"
    traits: Traits
    context: MetricContext
    variant: Variant | None = None

    def with_tested_classes(self) -> Design:
        """Leave classes that no split tests out of macro averages, which they would make undefined."""
        if not self.context.classes:
            return self
        tested = np.concatenate([split.test for split in self.outer])
        present = tuple(np.flatnonzero(np.bincount(self.row_data.y[tested], self.weights[tested])).tolist())
        if not 2 <= len(present) < self.context.classes:
            return self
        return replace(self, context=replace(self.context, present=present))

    def batch(self, predictions: Predictions) -> Batch:
        """Return one model's predictions for the rows `test`, to be scored all together."""
        return Batch.whole(self.test.data, predictions, self.context)

    @property
    def keeps_predictions(self) -> bool:
        """False for a variant that only measures times and sizes."""
        return self.variant is None or self.variant.keeps_predictions

    @cached_property
    def outer(self) -> list[Split]:
        """The splits that are scored: a data set's outer splits, or in tuning the inner ones."""
        return [split for split in self.splits if split.is_scored]

    @cached_property
    def repeat(self) -> np.ndarray:
        """The repeat of each outer split."""
        return np.array([split.repeat for split in self.outer], dtype=np.int64)

    @cached_property
    def fold(self) -> np.ndarray:
        return np.array([split.fold for split in self.outer], dtype=np.int64)

    @cached_property
    def repeats(self) -> int:
        return len(np.unique(self.repeat))

    @cached_property
    def test(self) -> StackedRows:
        return StackedRows.of(self.row_data, [split.test for split in self.outer])

    @property
    def train(self) -> StackedRows:
        """The training rows. They are many times the data set, so they are not kept."""
        return StackedRows.of(self.row_data, [split.train for split in self.outer])

    @cached_property
    def apparent(self) -> StackedRows:
        """The rows of the bootstrap's fit and test on all rows."""
        return StackedRows.of(self.row_data, [split.test for split in self.splits if split.role == "all"])

    @cached_property
    def variance_splits(self) -> list[Split]:
        """The splits that serve only the standard errors. Most schemes have none."""
        return [split for split in self.splits if split.role == "variance"]

    @cached_property
    def variance(self) -> StackedRows:
        """Their test rows."""
        return StackedRows.of(self.row_data, [split.test for split in self.variance_splits])

    @cached_property
    def leaves_one_out(self) -> bool:
        """Also true of a scheme that comes to the same, such as given splits of one row each."""
        one_row_each = len(self.outer) > 1 and all(len(split.test) == 1 for split in self.outer)
        return self.traits.pools_predictions or (one_row_each and not self.traits.with_replacement)

    @cached_property
    def dependence(self) -> SplitDependence:
        first = {split.fingerprint: position for position, split in reversed(list(enumerate(self.outer)))}
        # Copies in a bootstrap sample bring nothing new.
        trained = np.mean([min(split.train_size, split.rows - len(split.test)) for split in self.outer])
        return SplitDependence(np.sort(list(first.values())), float(self._test_size / trained), self.repeat)

    @cached_property
    def tested_rows(self) -> np.ndarray:
        """The distinct test rows, without those of weight zero."""
        return np.flatnonzero(np.bincount(self.test.row[self.counted]))

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each row of the data set counts in a score, on a scale where the largest is near 1."""
        given = self.row_data.score_weight
        return np.ones(len(self.row_data)) if given is None else given / unit_of(given)

    @cached_property
    def counted(self) -> np.ndarray:
        """Which of the stacked test rows have a weight above zero."""
        return (self.weights > 0)[self.test.row]

    @cached_property
    def rows_per_split(self) -> float:
        """The mean number of such rows in an outer split."""
        return float(np.count_nonzero(self.counted) / len(self.outer))

    @cached_property
    def counted_splits(self) -> np.ndarray:
        """Which outer splits test such a row. The others have no score, and are left out of means."""
        return np.bincount(self.test.split, self.counted, len(self.outer)) > 0

    @cached_property
    def counted_repeats(self) -> np.ndarray:
        """Which repeats have such a split."""
        return np.isin(np.unique(self.repeat), self.repeat[self.counted_splits])

    @cached_property
    def has_unequal_weights(self) -> bool:
        """Whether the test rows that count have different weights."""
        return not are_equal(self.weights[self.tested_rows])

    @cached_property
    def split_weights(self) -> np.ndarray:
        """The mean weight of each outer split's test rows that count; 0 if none does."""
        split, splits = self.test.split, len(self.outer)
        rows = np.bincount(split, self.counted, splits)
        return np.bincount(split, self.weights[self.test.row], splits) / np.maximum(rows, 1)

    @cached_property
    def sample_size(self) -> float:
        """The number of rows behind a share of all test rows, as a binomial interval counts them."""
        return effective_size(self.weights[self.tested_rows])

    @cached_property
    def class_sample_sizes(self) -> np.ndarray:
        """The same for a share of the test rows of each class."""
        return _effective(*self._class_sums)

    def support_sizes(
        self, support: Callable[[np.ndarray, np.ndarray], np.ndarray], predictions: Predictions
    ) -> np.ndarray:
        """Return the same for the rows behind each class's value of a metric with this `support`."""
        of_stacked = self.weights[self.test.row]
        predicted = (
            np.bincount(predictions.y_pred, of_stacked**power, self.context.classes)
            * len(self.tested_rows)
            / np.count_nonzero(self.counted)
            for power in (1, 2)
        )
        return _effective(*map(support, self._class_sums, predicted))

    @cached_property
    def _class_sums(self) -> list[np.ndarray]:
        """The sums of the weights, and of their squares, over the distinct test rows of each class."""
        y, weights = self.row_data.y[self.tested_rows], self.weights[self.tested_rows]
        return [np.bincount(y, weights**power, self.context.classes) for power in (1, 2)]

    @property
    def class_shares(self) -> np.ndarray:
        """Each class's share of the stacked test rows."""
        batch = self.batch(Predictions(self.test.data.y))
        return batch.positives[0] / (batch.sizes[0] or 1)

    @cached_property
    def units(self) -> int:
        """The number of distinct test rows or, where groups are declared, of their groups."""
        return len(self.unit_weights)

    @cached_property
    def unit_weights(self) -> np.ndarray:
        """The weight of each of the `units`; for a group, the mean of its rows."""
        groups, weights = self.row_data.groups, self.weights[self.tested_rows]
        if groups is None:
            return weights
        _, group = np.unique(groups[self.tested_rows], return_inverse=True)
        return np.bincount(group, weights) / np.bincount(group)

    @cached_property
    def effective_units(self) -> float:
        """The number of equal units that hold as much information as the `units` do."""
        return effective_size(self.unit_weights)

    def weigh(self, estimate: Estimate) -> Estimate:
        """Allow for unequal weights in an estimate whose standard error comes from resampling the units.

        A heavy unit pulls the score towards itself, which hides its own error, and the variance rests on
        the few heaviest.
        """
        if not self.has_unequal_weights:
            return estimate
        leverage = (1 - 1 / self.units) / max(1 - 1 / self.effective_units, np.finfo(float).eps)
        df = np.minimum(estimate.df, self.weighted_df)
        return Estimate(estimate.value, estimate.se * leverage, df)

    @cached_property
    def weighted_df(self) -> float:
        """The most degrees of freedom that a variance can have, given the weights of the units."""
        return degrees_of_freedom(self.unit_weights)

    @property
    def has_independent_rows(self) -> bool:
        """Whether one fit predicts all test rows, each a unit that counts once, as exact tests need."""
        if len(self.outer) > 1 or self.has_unequal_weights:
            return False
        return self.units == np.count_nonzero(self.counted)

    @cached_property
    def reuses_test_set(self) -> bool:
        """Whether given splits test the very same rows. Their spread then hides that of sampling those."""
        if not self.traits.given_splits:
            return False
        return len({split.test.tobytes() for split in self.outer}) < len(self.dependence.distinct)

    @cached_property
    def variance_inflation(self) -> float:
        """The corrected t's variance, as a multiple of that of sampling the test rows alone.

        It allows for the overlap of the training sets when a pooled score is bootstrapped.
        """
        if len(self.outer) == 1:
            return 1.0
        factor = 1 / len(self.dependence.distinct) + self.dependence.test_train_ratio
        return max(1.0, float(factor * len(self.tested_rows) / self.rows_per_split))

    @cached_property
    def _test_size(self) -> float:
        return float(np.mean([len(split.test) for split in self.outer]))


def _effective(sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Return `effective_size` from sums of weights and of their squares."""
    return sums * (sums / np.where(squares > 0, squares, 1))
