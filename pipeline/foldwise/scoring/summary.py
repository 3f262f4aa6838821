"""Scoring all models on one data set: every metric's value, with its interval."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from foldwise.metrics.metric import Metric
from foldwise.scoring.aggregate import Score, aggregate, seed_values
from foldwise.scoring.cell import CellResult, CellScorer, SplitScores, one_line
from foldwise.scoring.design import Design
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.methods import interval


@dataclass(frozen=True, eq=False)
class DatasetScores:
    """All that is derived from one data set's predictions."""

    design: Design
    split_scores: dict[str, list[SplitScores]]  # by model; failed ones have none
    summary: dict[str, dict[str, Score]] = field(default_factory=dict)  # by model and metric
    margins: dict[tuple[str, str], float] = field(default_factory=dict)  # see `Interval`
    by_seed: dict[tuple[str, str], dict[int, float]] = field(default_factory=dict)  # under `model_seeds`


def applicable_metrics(design: Design, metrics: Iterable[Metric], ranking: str | None) -> list[Metric]:
    """Return those of `metrics` that apply to a data set. The one that ranks needs no costs to be listed."""
    context = design.context
    metrics = {metric.name: metric for metric in metrics}.values()  # a user's own may replace a built-in one
    if not design.keeps_predictions:
        return [metric for metric in metrics if metric.needs == "fit"]
    return [
        metric
        for metric in metrics
        if metric.suits(context.task)
        and (context.costs is not None or not metric.uses_costs or metric.name == ranking)
    ]


def score_dataset(
    design: Design,
    models: Sequence[str],
    cell_of: Callable[[str], CellResult],
    metrics: Sequence[Metric],
    stored: Mapping[str, Mapping[str, SplitScores]],
    alpha: float,
    seed: int,
) -> DatasetScores:
    """Score each model. `stored` has the scores of extra metrics that lack their code, by model and metric.

    Whether a metric is pooled depends on all models, so cells are visited twice. `cell_of` fetches
    one each time, which keeps a single model's predictions in memory.
    """
    split_scores = {
        model: CellScorer(design, cell).score_all(metrics, stored.get(model, {}))
        for model in models
        if (cell := cell_of(model)).status == "ok"
    }
    values = _aggregate_each_metric(split_scores, design)
    found = DatasetScores(design, split_scores)
    for model in models:
        cell = cell_of(model)
        if cell.status != "ok":
            failed = Score(status=cell.status, reason=cell.reason)
            found.summary[model] = {metric.name: failed for metric in metrics}
            continue
        row = found.summary[model] = {}
        for scores in split_scores[model]:
            score, margin = _with_interval(values[model, scores.name], scores, cell, design, alpha, seed)
            row[scores.name], found.margins[model, scores.name] = score, margin
            if scores.seeds and scores.label is None:
                each = seed_values(scores, score, design)
                found.by_seed[model, scores.name] = dict(zip(cell.seeds, each, strict=True))
    return found


def _aggregate_each_metric(
    split_scores: Mapping[str, Sequence[SplitScores]], design: Design
) -> dict[tuple[str, str], Score]:
    by_metric: dict[str, dict[str, SplitScores]] = {}
    for model, of_model in split_scores.items():
        for scores in of_model:
            by_metric.setdefault(scores.name, {})[model] = scores
    return {
        (model, name): score
        for name, by_model in by_metric.items()
        for model, score in zip(by_model, aggregate(list(by_model.values()), design), strict=True)
    }


def _with_interval(
    score: Score,
    scores: SplitScores,
    cell: CellResult,
    design: Design,
    alpha: float,
    seed: int,
) -> tuple[Score, float]:
    """Return `score` with its interval, or with the reason why it has none; and the margin of error."""
    reasons, margin = [score.reason], math.nan
    if not math.isnan(score.value) and scores.label is not None:
        reasons.append("per-class values have no interval")
    elif not math.isnan(score.value):
        found = interval(MetricScores.of_one_model(design, scores, score, cell.test_by_seed, seed), 0, alpha)
        score, margin = replace(score, low=float(found.low), high=float(found.high)), found.margin
        reasons.append(found.note)
    return replace(score, reason=one_line("; ".join(filter(None, reasons)))), margin


class ScoreLookup:
    """A summary, indexed by data set, model and metric."""

    def __init__(self, scores: Mapping[tuple[str, str, str], Score]) -> None:
        self._scores = scores
        self._failures = {key[:2]: score for key, score in scores.items() if score.status != "ok"}
        self._by_cell: dict[tuple[str, str], dict[str, Score]] = {}
        for (dataset, model, metric), score in scores.items():
            self._by_cell.setdefault((dataset, model), {})[metric] = score

    def score(self, dataset: str, model: str, metric: str) -> Score:
        """Return the score. One that does not exist is NaN, with the cell's failure if it failed."""
        return self._scores.get((dataset, model, metric)) or self._failures.get((dataset, model), Score())

    def values(self, datasets: Sequence[str], models: Sequence[str], metric: str) -> np.ndarray:
        """Return the values of `metric`, data sets by models."""
        values = [self.score(dataset, model, metric).value for dataset in datasets for model in models]
        return np.array(values, dtype=float).reshape(len(datasets), len(models))

    def of_cell(self, dataset: str, model: str) -> dict[str, Score]:
        """Return all scores of one cell, by metric, in the order of the summary."""
        return self._by_cell.get((dataset, model), {})

    def metrics_on(self, datasets: Iterable[str]) -> set[str]:
        """Return the metrics for which some model has a value on one of `datasets`."""
        wanted = set(datasets)
        return {
            metric
            for (dataset, _, metric), score in self._scores.items()
            if dataset in wanted and not math.isnan(score.value)
        }
