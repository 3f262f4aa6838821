"""A model fitted on all rows, for use on new ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from foldwise.data.dataset import Column
from foldwise.data.raw_rows import encode_rows, tidy_rows
from foldwise.models.preparation import Preparer
from foldwise.models.readout import Readout
from foldwise.models.sources import Sources
from foldwise.predictions import Predictions


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model fitted on all rows, which takes new rows as the user's file has them."""

    estimator: Any
    preparer: Preparer | None  # None when the estimator takes the raw columns
    columns: tuple[Column, ...]
    labels: np.ndarray | None  # the classes as the user wrote them
    sources: Sources  # for what the user's estimator imports as it predicts
    positive: int | None = None
    threshold: float | None = None
    costs: np.ndarray | None = None  # set when deciding by least expected cost
    raw_columns: tuple[Any, ...] = ()  # of the user's own DataFrame, when the estimator takes that
    readout: Readout | None = None  # a model saved by 1.0.0 has none

    def predict(self, rows: Any) -> np.ndarray:
        """Return the predicted labels or values, by the model's decision rule if it has one."""
        y_pred = self._predict(rows).y_pred
        return y_pred if self.labels is None else self.labels[y_pred]

    def predict_proba(self, rows: Any) -> pd.DataFrame:
        """Return the probabilities, with a column for each label."""
        predictions = self._predict(rows)
        if predictions.score_kind != "proba":
            raise ValueError(f"{type(self.estimator).__name__} gives no probabilities.")
        return pd.DataFrame(predictions.y_score, columns=self.labels)

    def _predict(self, rows: Any) -> Predictions:
        if self.preparer is not None:
            with sklearn.config_context(transform_output="default"):  # whatever the caller has set
                X = self.preparer.transform(encode_rows(rows, self.columns).copy())
        elif self.raw_columns:
            X = rows[list(self.raw_columns)]
        else:
            X = tidy_rows(rows, self.columns)
        with self.sources.in_use():
            return (self.readout or self._plain_readout()).predict(self.estimator, X)[0]

    def _plain_readout(self) -> Readout:
        classes = 0 if self.labels is None else len(self.labels)
        known = np.arange(classes) if classes else None
        return Readout(classes, known, positive=self.positive, threshold=self.threshold, costs=self.costs)
