"""The importance of inputs in a results folder: estimates that hold at any alpha, and importance.csv."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from foldwise.metrics.metric import Metric
from foldwise.predictions import FitResult
from foldwise.scoring.aggregate import Score
from foldwise.scoring.cell import one_line
from foldwise.scoring.design import Design
from foldwise.scoring.importance import estimate_importance
from foldwise.stats.student import Estimate

# The key in `FitResult.extras` of an array with a row for each input. Its columns are the loss of score,
# the variance of that loss, and whether the input varies among the test rows.
FINDING = "importance"
OTHER_COSTS = "it was measured under other costs; run the study again with these"
_TEXT = ("model", "input", "metric", "reason")


class InputImportance(NamedTuple):
    """One input of one model on one data set: a row of importance.parquet."""

    model: str
    input: str
    metric: str
    value: float = np.nan
    se: float = np.nan
    df: float = np.nan
    reason: str = ""  # why it has no value, or no interval

    def interval(self, alpha: float) -> tuple[float, float]:
        """Return the ends of its interval, which are NaN if it has none."""
        low, high = Estimate(np.array(self.value), np.array(self.se), self.df).interval(alpha)
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class ProbedFits:
    """One model's fits on the outer splits, each with its `FINDING`."""

    metric: Metric
    inputs: Sequence[str]
    fits: Sequence[FitResult]


def measure_importance(
    design: Design, probed: Mapping[str, ProbedFits], summary: Mapping[str, Mapping[str, Score]]
) -> list[InputImportance]:
    """Return the importance of every input to each model. `summary` is by model and metric."""
    return [
        row
        for model, found in probed.items()
        for row in _of_model(design, model, found, summary[model][found.metric.name])
    ]


def _of_model(design: Design, model: str, probed: ProbedFits, score: Score) -> Iterator[InputImportance]:
    metric = probed.metric
    failure = next((one_line(fit.reason) for fit in probed.fits if fit.status != "ok"), None)
    if failure is not None or np.isnan(score.value):
        reason = score.reason if np.isnan(score.value) else f"it failed on the shuffled rows: {failure}"
        yield from (InputImportance(model, name, metric.name, reason=reason) for name in probed.inputs)
        return
    losses, variances, varies = np.stack([fit.extras[FINDING] for fit in probed.fits]).T
    estimate = estimate_importance(design, metric, losses, variances)
    numbers = np.column_stack([estimate.value, estimate.se, estimate.df]).tolist()
    for name, (value, se, df), can_move in zip(probed.inputs, numbers, varies.any(axis=1), strict=True):
        row = InputImportance(model, name, metric.name)
        if not can_move:
            yield row._replace(reason="the test rows of a split all have the same value, so none can move")
        elif np.isnan(value):
            yield row._replace(reason=f"{metric.name} is undefined on the test rows of each split")
        else:
            reason = "no interval: too few independent splits or test rows" if np.isnan(se) else ""
            yield row._replace(value=value, se=se, df=df, reason=reason)


def csv_rows(dataset: str, found: Sequence[InputImportance], alpha: float) -> list[tuple]:
    """Return one data set's rows of importance.csv."""
    return [(dataset, row.model, row.input, row.metric, row.value, *row.interval(alpha)) for row in found]


def importance_table(found: Sequence[InputImportance]) -> pa.Table:
    """Return the content of importance.parquet."""
    return pa.Table.from_pylist([row._asdict() for row in found], _SCHEMA)


def read_importance(table: pa.Table) -> list[InputImportance]:
    """Return the rows of importance.parquet."""
    return [InputImportance(**row) for row in table.select(_SCHEMA.names).cast(_SCHEMA).to_pylist()]


_SCHEMA = pa.schema(
    [
        pa.field(name, pa.string() if name in _TEXT else pa.float64(), False)
        for name in InputImportance._fields
    ]
)
