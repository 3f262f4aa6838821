"""The probe that shuffles each input among the test rows, for `importance`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.data.dataset import Dataset
from foldwise.engine.fitting import FitError, FittedModel
from foldwise.engine.split_data import SplitData
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models.features import source_of
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.predictions import Predictions
from foldwise.results.importance import FINDING
from foldwise.scoring.importance import MAX_BUNDLES, PERMUTATIONS, Shuffles, SplitImportance
from foldwise.study.importance import inputs_of_model

MAX_CELLS = 2_000_000  # permutations are predicted in one call while their inputs hold fewer values


@dataclass(eq=False)
class PermuteInputs:
    """Its finding has a row for each of `inputs_of_model`: see `results.importance.FINDING`."""

    metric: Metric
    key: str | None
    name: str = FINDING

    @classmethod
    def of(cls, metric: Metric, context: MetricContext, seed: int) -> PermuteInputs:
        """Return the probe, with a key that covers all that a score depends on."""
        costs = context.costs.tolist() if metric.uses_costs and context.costs is not None else None
        code = metric.source and (digest(metric), repr(context.labels))
        parts = (metric.name, code, context.positive, context.present, costs, seed, PERMUTATIONS, MAX_BUNDLES)
        return cls(metric, repr(parts))

    def examine(self, model: Model, fitted: FittedModel, data: SplitData) -> np.ndarray:
        dataset, names = data.dataset, inputs_of_model(model, data.dataset)
        shuffles = Shuffles(dataset.row_data, data.split.test, data.context.seed)
        found = np.tile([np.nan, np.nan, 0.0], (len(names), 1))
        if len(shuffles.rows) < 2:
            return found
        assert fitted.predictions is not None
        split = SplitImportance(shuffles, self.metric, data.context.metric_context, fitted.predictions)
        if split.problem and self.metric.source:  # it may not raise next time, so it is not to be cached
            raise FitError(split.problem)
        positions: dict[str, list[int]] = {name: [] for name in names}
        for position, column in enumerate(dataset.columns):
            positions.get(source_of(column), []).append(position)
        tested = dataset.take(shuffles.rows)
        calls = min(PERMUTATIONS, PERMUTATIONS * tested.X.size // MAX_CELLS + 1)
        for row, (name, own) in zip(found, positions.items(), strict=True):
            parts = []
            for donors in np.array_split(shuffles.donors, calls):
                copy = _shuffled(dataset, np.tile(shuffles.rows, len(donors)), donors.ravel(), name, own)
                X = data.inputs_of(copy, np.arange(copy.rows), fitted.preparation, fitted.preparer)
                parts.append(fitted.predict(X))
            row[:] = *split.measure(Predictions.concatenate(parts)), _varies(tested, name, own)
        return found


def _shuffled(
    dataset: Dataset, rows: np.ndarray, donors: np.ndarray, name: str, positions: Sequence[int]
) -> Dataset:
    """Return `rows` with the donors' values of the user's column `name`, whose parts are at `positions`."""
    taken = dataset.take(rows)
    X, frame = taken.X, taken.frame
    if sparse.issparse(X):
        moved = np.isin(np.arange(X.shape[1]), positions)
        own, given = X.tocoo(), dataset.X[donors].tocoo()
        stays, moves = ~moved[own.col], moved[given.col]  # stored zeros stay stored: XGBoost tells them apart
        values, *places = (
            np.concatenate([getattr(own, part)[stays], getattr(given, part)[moves]])
            for part in ("data", "row", "col")
        )
        X = type(X)((values, tuple(places)), shape=X.shape)
    else:
        X[:, positions] = dataset.X[np.ix_(donors, np.array(positions, dtype=np.intp))]
    if frame is not None and dataset.frame is not None:
        frame = frame.reset_index(drop=True)
        for label in (label for label in dataset.frame if str(label) == name):
            frame[label] = dataset.frame[label].iloc[donors].reset_index(drop=True)
    return replace(taken, X=X, frame=frame)


def _varies(tested: Dataset, name: str, positions: Sequence[int]) -> bool:
    """Return whether the rows differ in the user's column, so that a shuffle can change anything."""
    if not positions:  # such as free text, which only a model that takes the user's DataFrame gets
        assert tested.frame is not None
        return tested.frame.rename(columns=str)[name].astype(str).nunique(dropna=False) > 1
    values = tested.X[:, positions]
    return not pd.DataFrame(values.toarray() if sparse.issparse(values) else values).duplicated()[1:].all()
