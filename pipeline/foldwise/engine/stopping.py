"""A split's training rows, less those on which boosting is stopped."""

from __future__ import annotations

import numpy as np

from foldwise.engine.split_data import SplitData
from foldwise.models.early_stopping import Rows
from foldwise.models.fitted import Labels
from foldwise.models.model import Preparation
from foldwise.resampling.stopping import stopping_split


class LearningData(SplitData):
    """The same split with fewer training rows, so that no preprocessing learns from the stopping rows."""

    def __init__(self, whole: SplitData, fraction: float) -> None:
        super().__init__(whole.source, whole.split, whole.context)
        context, train, y = whole.context, whole.train, whole.y
        learning, stopping = stopping_split(
            fraction, context.resampling, whole.dataset, train, y, context.seed
        )
        self._learning = train[learning], y[learning]
        self._stopping = train[stopping], y[stopping]

    @property
    def train(self) -> np.ndarray:
        return self._learning[0]

    @property
    def y(self) -> np.ndarray:
        return self._learning[1]

    def stopping_rows(self, preparation: Preparation, labels: Labels | None) -> Rows:
        """Return the stopping rows, preprocessed as test rows are and with the classes called `labels`."""
        (rows, y), weights = self._stopping, self.dataset.row_data.fit_weight
        X = self.inputs_of(self.dataset, rows, preparation, self.preprocessed(preparation).preparer)
        return Rows(
            X, y.copy() if labels is None else np.array(labels)[y], None if weights is None else weights[rows]
        )
