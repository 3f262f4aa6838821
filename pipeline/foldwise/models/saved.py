"""A final model, for use on new rows."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse

from foldwise.data.dataset import Column
from foldwise.data.raw_rows import encode_rows
from foldwise.data.unseen_levels import unseen_levels
from foldwise.data.unusual_numbers import unusual_numbers
from foldwise.models.frames import frame_of_new_rows
from foldwise.models.model import Preparation
from foldwise.models.preparation import Preparer
from foldwise.models.readout import Readout
from foldwise.models.row_arguments import last_step
from foldwise.models.sources import Sources
from foldwise.predictions import Predictions

_AS_IN_1_0 = Preparation()  # for a model that was saved without one


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A fitted model that takes new rows as the user's file has them."""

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
    trained_on: str = "all rows"
    class_names: tuple[str, ...] = ()  # `labels` as text, as the results spell them
    seen_levels: Mapping[str, tuple[str, ...]] | None = None  # by column, in the training rows
    categories: Mapping[str, pd.Categorical] | None = None  # by column: the user's own, for each level
    ranges: np.ndarray | None = None  # the least and the greatest training value of each of `columns`

    def __repr__(self) -> str:
        kind = type(last_step(self.estimator)).__name__
        return f"<{type(self).__name__}: {kind}, fitted on {self.trained_on}>"

    @property
    def feature_names(self) -> list[str]:
        """The columns that the estimator gets, in the order of its coefficients; a pipeline's last step's."""
        if self.preparer is not None:
            names = self.preparer.feature_names
        else:
            names = list(map(str, getattr(self.estimator, "feature_names_in_", self.raw_columns)))
        for _, step in getattr(self.estimator, "steps", ())[:-1]:
            if hasattr(step, "transform"):  # a sampler leaves the columns alone
                given = None if hasattr(step, "feature_names_in_") else names
                names = list(map(str, step.get_feature_names_out(given)))
        return names

    @property
    def classes(self) -> list[Any]:
        """The labels of the estimator's `classes_`. Two-class coefficients are for the second of them."""
        if self.labels is None:
            return []
        called = list(
            self.readout.labels if self.readout and self.readout.labels else range(len(self.labels))
        )
        return self.labels[[called.index(name) for name in self.estimator.classes_]].tolist()

    def prediction_table(self, rows: Any) -> pd.DataFrame:
        """Return the column `prediction`, and then `proba_<label>` if the model gives probabilities."""
        predictions = self._predict(rows)
        if self.labels is None:
            return pd.DataFrame({"prediction": predictions.y_pred})
        table = {"prediction": self.labels[predictions.y_pred]}
        if predictions.y_score is not None and predictions.score_kind == "proba":
            names = self.class_names or self.labels
            table |= {f"proba_{name}": p for name, p in zip(names, predictions.y_score.T, strict=True)}
        return pd.DataFrame(table)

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
            given = encode_rows(rows, self.columns)
            with sklearn.config_context(transform_output="default"):  # whatever the caller has set
                X = self.preparer.transform(given.copy())
            if self.preparation.sparse and sparse.issparse(X) and np.isnan(X.data).any():
                X = X.toarray()  # trees take a missing value only so
        else:
            X = given = frame_of_new_rows(
                rows, self.columns, self.raw_columns, self.preparation, self.categories or {}
            )
        unseen = unseen_levels(rows, self.columns, self.seen_levels or {})
        for message in [*unseen, *unusual_numbers(given, self.columns, self.ranges)]:
            warnings.warn(message, stacklevel=3)
        with self.sources.in_use():
            return (self.readout or self._plain_readout()).predict(self.estimator, X)[0]

    def _plain_readout(self) -> Readout:
        classes = 0 if self.labels is None else len(self.labels)
        known = np.arange(classes) if classes else None
        return Readout(classes, known, positive=self.positive, threshold=self.threshold, costs=self.costs)
