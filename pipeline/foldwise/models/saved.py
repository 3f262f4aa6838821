"""A model fitted on all rows, for use on new ones."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse

from foldwise.data.dataset import Column
from foldwise.data.raw_rows import encode_rows
from foldwise.models.frames import frame_of_new_rows
from foldwise.models.model import Preparation
from foldwise.models.preparation import Preparer
from foldwise.models.readout import Readout
from foldwise.models.sources import Sources
from foldwise.predictions import Predictions

_AS_IN_1_0 = Preparation()  # for a model that was saved without one


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A model fitted on all rows, which takes new rows as the user's file has them."""

    estimator: Any
    preparer: Preparer | None  # None when the estimator takes the raw columns
    columns: tuple[Column, ...]  # those that the model uses
    labels: np.ndarray | None  # the classes as the user wrote them
    sources: Sources  # for what the user's estimator imports as it predicts
    positive: int | None = None
    threshold: float | None = None
    costs: np.ndarray | None = None  # set when deciding by least expected cost
    raw_columns: tuple[Any, ...] = ()  # of the user's own DataFrame, when the estimator takes that
    readout: Readout | None = None  # a model saved by 1.0.0 has none
    preparation: Preparation = _AS_IN_1_0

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
            if self.preparation.sparse and sparse.issparse(X) and np.isnan(X.data).any():
                X = X.toarray()  # trees take a missing value only so
        else:
            X = frame_of_new_rows(rows, self.columns, self.raw_columns, self.preparation)
        with self.sources.in_use():
            return (self.readout or self._plain_readout()).predict(self.estimator, X)[0]

    def _plain_readout(self) -> Readout:
        classes = 0 if self.labels is None else len(self.labels)
        known = np.arange(classes) if classes else None
        return Readout(classes, known, positive=self.positive, threshold=self.threshold, costs=self.costs)
