"""A share of the training rows, for a learning curve."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldwise.data.dataset import Dataset
from foldwise.resampling.inputs import shuffled_within
from foldwise.resampling.split import Split
from foldwise.variants.variant import TrainingVariant, percentages


class Subsample(TrainingVariant):
    """Only the share `level` of the training rows is kept."""

    kind = "subsample"
    config_key = "learning_curve"
    expected = "shares above 0 and up to 1, such as 0.25"
    compared = False

    @classmethod
    def allows(cls, level: float) -> bool:
        return 0 < level <= 1

    @classmethod
    def methods_sentence(cls, levels: Sequence[float]) -> str:
        return f"Learning curves used {percentages(levels)} of the training rows"

    def name_for(self, base: str) -> str:
        return f"{base}@{100 * self.level:g}% of training rows"

    def train_size(self, split: Split) -> int:
        return min(split.train_size, max(2, round(self.level * split.train_size)))

    def draw(
        self, dataset: Dataset, split: Split, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = stratified_sample(dataset, split.train, self.train_size(split), random)
        return rows, dataset.y[rows]


def stratified_sample(
    dataset: Dataset, train: np.ndarray, size: int, random: np.random.RandomState
) -> np.ndarray:
    """Return `size` of the rows `train`: one of each class, and then the classes in proportion."""
    if dataset.task == "regression":
        return train[np.sort(random.permutation(len(train))[:size])]
    order = shuffled_within(dataset.y[train], random)
    y = dataset.y[train[order]]
    sizes = np.bincount(y)
    place = np.arange(len(y)) - (np.cumsum(sizes) - sizes)[y]
    progress = np.where(place == 0, -sizes[y], (place + 0.5) / sizes[y])
    return train[np.sort(order[np.argsort(progress, kind="stable")][:size])]
