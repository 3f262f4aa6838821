"""Which data sets, models and inputs the key `importance` covers, and what it refuses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foldwise.data.dataset import Dataset
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.catalog import DEFAULT_METRICS, METRICS
from foldwise.models.frames import own_columns
from foldwise.models.model import Model, Preparation
from foldwise.study.evaluations import Evaluation


def with_importance(evaluations: Sequence[Evaluation], limits: Limits) -> list[Evaluation]:
    """Ask for importance on the data sets as given, in the ranking metric unless that is a time or a size."""
    names = {evaluation.record.name for evaluation in evaluations}
    asked = []
    for evaluation in evaluations:
        if evaluation.record.base not in names:
            _check(evaluation, limits)
            default = METRICS[DEFAULT_METRICS[evaluation.dataset.task]]
            metric = default if evaluation.metric.needs == "fit" else evaluation.metric
            evaluation = replace(evaluation, importance=metric)
        asked.append(evaluation)
    return asked


def inputs_of_model(model: Model, dataset: Dataset) -> list[str]:
    """Return the user's columns that the model, or any of its candidates, is given."""
    preparations = dict.fromkeys(one.preparation for one in model.candidates or (model,))
    return list(dict.fromkeys(name for one in preparations for name in _inputs(one, dataset)))


def _inputs(preparation: Preparation, dataset: Dataset) -> list[str]:
    if preparation.pairwise:  # the columns of a kernel are rows, not inputs
        return []
    names = [dataset.columns[i].source for i in preparation.features.positions(dataset.columns)]
    return names + (list(map(str, own_columns(dataset, preparation))) if preparation.encode == "none" else [])


def _check(evaluation: Evaluation, limits: Limits) -> None:
    name, dataset = evaluation.record.name, evaluation.dataset
    if all(len(split.test) < 2 for split in evaluation.splits if split.role == "outer"):
        raise InputError(
            f"importance shuffles an input among a split's test rows, and each split of {name!r} tests one "
            "row. Use resampling=repeated_kfold with folds of several rows, or leave out importance."
        )
    for model in evaluation.models:
        if (inputs := len(inputs_of_model(model, dataset))) > limits.importance_inputs:
            raise InputError(
                f"importance predicts the test rows again for each input. {model.name} has {inputs:,} inputs "
                f"on {name!r}, and the limit is {limits.importance_inputs:,}. Give it fewer with `features`, "
                "or raise limits.importance_inputs."
            )
