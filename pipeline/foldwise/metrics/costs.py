"""Misclassification costs: from the user's labels to a matrix, and the metric that uses it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from foldwise.data.label_matching import is_exactly, match_label, require_labels
from foldwise.errors import InputError
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import NON_NEGATIVE, Loss, Metric
from foldwise.predictions import Predictions

_FORM = "Write them as {actual: {predicted: cost}}, such as {ill: {healthy: 10}, healthy: {ill: 1}}."


def cost_matrix(costs: Mapping[Any, Any], classes: Sequence[str], where: str) -> np.ndarray:
    """Return the matrix [actual, predicted]. Unless listed, a correct answer costs 0 and a wrong one 1."""
    _check_form(costs, where)
    matrix = 1 - np.eye(len(classes))
    for i, (actual, row) in zip(require_labels(costs, classes, where), costs.items(), strict=True):
        for j, (predicted, cost) in zip(require_labels(row, classes, where), row.items(), strict=True):
            if isinstance(cost, bool) or not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
                raise InputError(
                    f"{where}: the cost of predicting {predicted!r} for {actual!r} is {cost!r}. "
                    "Give a number, 0 or more."
                )
            matrix[i, j] = cost
    return matrix


def shared_costs(costs: Mapping[Any, Any], classes: Sequence[Sequence[str]]) -> list[np.ndarray | None]:
    """Return a study's `costs` for each data set, given their `classes`: None where they name other labels.

    Another case or type of a label counts only if no data set has the labels as they are written, so that
    costs meant for "yes" do not reach a second data set with "True". Costs that suit none are refused.
    """
    _check_form(costs, "costs")
    if not any(classes):
        raise InputError("`costs` are for classification, and there is no classification data set.")
    labels = [*costs, *(label for row in costs.values() for label in row)]
    suits = [all(any(is_exactly(label, name) for name in names) for label in labels) for names in classes]
    if not any(suits):
        suits = [all(match_label(label, names) is not None for label in labels) for names in classes]
    if not any(suits):
        suits = [bool(names) for names in classes]  # so that `cost_matrix` names the unknown label
    return [
        cost_matrix(costs, names, "costs") if suited else None
        for names, suited in zip(classes, suits, strict=True)
    ]


def _check_form(costs: Any, where: str) -> None:
    if not isinstance(costs, Mapping) or not costs:
        raise InputError(f"{where}: the costs are {costs!r}. {_FORM}")
    for actual, row in costs.items():
        if not isinstance(row, Mapping) or not row:
            raise InputError(f"{where}: the costs of {actual!r} are {row!r}. {_FORM}")


def _cost(y_true: np.ndarray, predictions: Predictions, context: MetricContext) -> np.ndarray:
    assert context.costs is not None
    return context.costs[y_true, predictions.y_pred]


def _cost_range(context: MetricContext) -> tuple[float, float] | None:
    return None if context.costs is None else (float(context.costs.min()), float(context.costs.max()))


COST = Metric(
    "cost",
    task="classification",
    needs="prediction",
    higher_is_better=False,
    description="mean cost per row, by `costs`",
    bounds=NON_NEGATIVE,
    narrowed_bounds=_cost_range,
    scale_dependent=True,
    uses_costs=True,
    loss=Loss(_cost),
)
