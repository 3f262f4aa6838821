"""Wrong targets on a share of the training rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.data.dataset import Dataset
from foldwise.resampling.split import Split
from foldwise.variants.variant import TrainingVariant, Variant, percentages


class LabelNoise(TrainingVariant):
    """The share `level` of the training rows gets another class, or another row's target."""

    kind = "label_noise"
    config_key = "noise.labels"
    expected = "shares above 0 and below 1, such as 0.1"
    compared = True

    @classmethod
    def allows(cls, level: float) -> bool:
        return 0 < level < 1

    @classmethod
    def at(cls, levels: Any) -> list[Variant]:
        return super().at([level for level in levels if level != 0])  # 0 is the data set itself

    @classmethod
    def methods_sentence(cls, levels: Sequence[float]) -> str:
        return f"Label noise was added to {percentages(levels)} of the training rows only"

    def name_for(self, base: str) -> str:
        return f"{base}+{100 * self.level:g}% label noise"

    def draw(
        self, dataset: Dataset, split: Split, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        """Copies of a row keep the same target."""
        train = split.train
        rows, copy_of = np.unique(train, return_inverse=True)
        y = dataset.y[rows]
        values, own = np.unique(y, return_inverse=True)
        if dataset.task == "regression":
            values, own = y.copy(), np.arange(len(y))
        if len(values) > 1:
            changed = random.permutation(len(y))[: round(self.level * len(y))]
            shifts = random.randint(1, len(values), size=len(y), dtype=np.int64)
            y[changed] = values[(own + shifts)[changed] % len(values)]
        return train, y[copy_of]
