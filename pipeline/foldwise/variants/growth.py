"""Training sets of a given size, to measure how the time of a fit grows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from foldwise.data.dataset import Dataset, Notice
from foldwise.data.noise import check_generated_size
from foldwise.limits import Limits
from foldwise.references import LIM_2000
from foldwise.resampling.split import Split
from foldwise.variants.subsample import stratified_sample
from foldwise.variants.variant import TrainingVariant

REDRAWN_SHARE = 0.1  # of the targets, as in Lim, Loh and Shih; it keeps a grown set from being mere copies


class Growth(TrainingVariant):
    """`level` training rows: a sample of those there are or, for more, drawn with replacement."""

    kind = "growth"
    config_key = "scaling"
    expected = "whole numbers of rows, such as 1000"
    compared = False
    keeps_predictions = False
    references = (LIM_2000,)

    @classmethod
    def allows(cls, level: float) -> bool:
        return level >= 2 and level % 1 == 0

    @classmethod
    def methods_sentence(cls, levels: Sequence[float]) -> str:
        return (
            "Fit times were also measured on training sets of other sizes, grown where needed by "
            "drawing rows with replacement"
        )

    def name_for(self, base: str) -> str:
        return f"{base}@{self.level:.0f} rows"

    def change_dataset(self, dataset: Dataset, seed: int, limits: Limits) -> Dataset:
        """Refuse a size that cannot be held. The rows are drawn later, for each split."""
        per_row = dataset.X.size / dataset.rows + 2  # the stored inputs, the target and the row's number
        what = f"{self.config_key}: {self.level:,.0f} rows of {dataset.name}"
        check_generated_size(self.level * per_row, limits, what)
        return dataset

    def train_size(self, split: Split) -> int:
        return int(self.level)

    def notices(self, base: str, train_rows: float, levels: Sequence[float]) -> list[Notice]:
        if not min(levels) <= train_rows < max(levels):
            return []
        message = (
            f"scaling has sizes on both sides of the {train_rows:,.0f} training rows of {base}. Only the "
            "grown sets have redrawn labels, which can bend the line. Choose sizes on one side."
        )
        return [Notice("warning", "mixed_growth", message)]

    def draw(
        self, dataset: Dataset, split: Split, random: np.random.RandomState
    ) -> tuple[np.ndarray, np.ndarray]:
        train, size = split.train, self.train_size(split)
        if size <= len(train):
            rows = stratified_sample(dataset, train, size, random)
            return rows, dataset.y[rows]
        rows = train[random.randint(len(train), size=size, dtype=np.int64)]
        y = dataset.y[rows]
        values = dataset.y[train] if dataset.task == "regression" else np.unique(dataset.y[train])
        redrawn = np.flatnonzero(random.random_sample(size) < REDRAWN_SHARE)
        y[redrawn] = values[random.randint(len(values), size=len(redrawn), dtype=np.int64)]
        return rows, y
