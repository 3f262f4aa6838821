"""The rows of subgroups.csv for one data set."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from foldwise.data.source_rows import SourceRows
from foldwise.metrics.metric import Metric
from foldwise.results import tables
from foldwise.results.index import CellLocation
from foldwise.results.records import DatasetRecord
from foldwise.scoring.cell import CellResult, one_line
from foldwise.scoring.inference import Interval
from foldwise.scoring.level_scores import LevelScore, levels_of
from foldwise.scoring.methods import NO_CODE
from foldwise.scoring.summary import DatasetScores

# The scores of extra metrics whose code is not at hand: by model, column, level and metric.
StoredScores = Mapping[tuple[str, str, str, str], LevelScore]


def subgroup_rows(
    record: DatasetRecord,
    overall: DatasetScores,
    source_rows: SourceRows | None,
    cells: Mapping[str, Callable[[], CellResult]],
    metrics: Iterable[Metric],
    stored: StoredScores,
    alpha: float,
    seed: int,
) -> list[tuple]:
    """Score each model on each level. `cells` fetches one model's predictions at a time."""
    if source_rows is None or not source_rows.subgroups or not record.compared:
        return []
    levels = {
        (column, name): level
        for column, subgroups in source_rows.subgroups.items()
        for name, level in zip(subgroups.levels, levels_of(overall.design, subgroups, seed), strict=True)
    }
    scored: Sequence[Metric] = [metric for metric in metrics if metric.needs != "fit"]
    rows = []
    for model, fetch in cells.items():
        cell = fetch()
        # What keeps a metric from being computed on all rows holds for every level.
        problems = {scores.name: scores.problem for scores in overall.split_scores.get(model, ())}
        for (column, name), level in levels.items():
            if cell.test is None:
                scores = [LevelScore(rows=level.rows, reason=f"{cell.status}: {cell.reason}")] * len(scored)
            else:
                scores = level.scores(scored, cell.test_by_seed, alpha)
            for metric, score in zip(scored, scores, strict=True):
                if problem := problems.get(metric.name):
                    score = LevelScore(rows=level.rows, reason=one_line(problem))
                elif cell.test is not None and not metric.computable:
                    score = stored.get((model, column, name, metric.name), score)
                rows.append((record.name, model, column, name, metric.name, *score))
    return rows


def stored_extra_scores(dataset: str, locations: Mapping[str, CellLocation], alpha: float) -> StoredScores:
    """Return what the folders store of their extra metrics. An interval holds only at their own alpha."""
    found = {}
    models = {(folder, stored_name): model for model, (folder, stored_name) in locations.items()}
    for folder in {folder for folder, _ in models if folder.extra_metrics}:
        table = folder.table(tables.SUBGROUPS)
        table = table[(table["dataset"] == dataset) & table["metric"].isin(list(folder.extra_metrics))]
        for _, stored_name, column, level, metric, *values in table.itertuples(index=False, name=None):
            score = LevelScore(*values)
            if folder.settings.alpha != alpha and not math.isnan(score.low):
                score = LevelScore(score.value, rows=score.rows, reason=Interval(reason=NO_CODE).note)
            if model := models.get((folder, stored_name)):
                found[model, column, level, metric] = score
    return found
