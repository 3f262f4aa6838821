"""What all models on one data set share: its rows, its splits, and how much information those hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.predictions import Predictions
from foldwise.resampling.scheme import Traits
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitDependence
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
        present = tuple(np.flatnonzero(np.bincount(self.row_data.y[tested])).tolist())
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
        return [split for split in self.splits if split.role != "all"]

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
        """The distinct test rows."""
        return np.flatnonzero(np.bincount(self.test.row))

    @property
    def sample_size(self) -> float:
        """The number of rows behind a share of all test rows, as a binomial interval counts them."""
        return len(self.tested_rows)

    @cached_property
    def class_sample_sizes(self) -> np.ndarray:
        """The same for a share of the test rows of each class."""
        return np.bincount(self.row_data.y[self.tested_rows], minlength=self.context.classes)

    @property
    def class_shares(self) -> np.ndarray:
        """Each class's share of the stacked test rows."""
        batch = self.batch(Predictions(self.test.data.y))
        return batch.positives[0] / batch.sizes[0]

    @cached_property
    def units(self) -> int:
        """The number of distinct test rows or, where groups are declared, of their groups."""
        groups = self.row_data.groups
        return len(self.tested_rows if groups is None else np.unique(groups[self.tested_rows]))

    @property
    def has_independent_rows(self) -> bool:
        """Whether one fit predicts all test rows, each a unit that counts once, as exact tests need."""
        return len(self.outer) == 1 and self.units == len(self.outer[0].test)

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
        return max(1.0, float(factor * len(self.tested_rows) / self._test_size))

    @cached_property
    def _test_size(self) -> float:
        return float(np.mean([len(split.test) for split in self.outer]))
