"""A published table, whose data sets may each have a metric of their own."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from foldwise.errors import InputError
from foldwise.formatting import count, join_names
from foldwise.metrics.catalog import METRICS
from foldwise.score_tables.long_form import (
    MAX_NAMES,
    describe_imputed,
    imputed_cells,
    mean_scores,
    scores_by_split,
)
from foldwise.score_tables.metric_names import meaning_of
from foldwise.score_tables.table import ScoreTable

# TabArena's name for each data set's own metric, turned so that 0 is perfect: 1 - AUC, log loss or RMSE.
METRIC_ERROR = "metric_error"
_FACTS = {"task_id": int, "kind": str, "rows": int, "inputs": int}


@dataclass(frozen=True, eq=False)
class PublishedDataset:
    """One data set of a published table. A fact that the table does not give is None."""

    name: str
    scores: dict[str, pd.DataFrame]  # by our name of the metric: (repeat, fold) by models
    task_id: int | None = None  # on OpenML
    kind: str | None = None  # binary, multiclass or regression
    rows: int | None = None
    inputs: int | None = None

    @property
    def own_metric(self) -> str:
        """The metric that the table judges it by."""
        return next(iter(self.scores))

    def scores_in(self, metric: str) -> pd.DataFrame | None:
        """Return the scores in `metric`, if the table has it or one minus it."""
        if metric in self.scores:
            return self.scores[metric]
        complement = METRICS[metric].complement if metric in METRICS else ""
        return 1 - self.scores[complement] if complement in self.scores else None


@dataclass(frozen=True, eq=False)
class Published:
    """The scores of a published table, in our metrics."""

    name: str  # the file's
    models: list[str]
    datasets: list[PublishedDataset]
    imputed: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    test_train_ratio: float | None = None  # if the benchmark has one design
    tuned_for_own_metric: bool = False

    @classmethod
    def of(cls, name: str, long: pd.DataFrame, **about: Any) -> Published:
        """`long` also has the column `metric`, with a data set's own first, and may have its facts."""
        models, datasets = list(dict.fromkeys(long["model"])), []
        for dataset, rows in long.groupby("dataset", sort=False):
            scores = {
                metric: scores_by_split(own, models)
                for metric, own in rows.groupby("metric", sort=False)
                if own["value"].notna().any()
            }
            facts = {}
            for fact in _FACTS.keys() & set(rows):
                if len(given := rows[fact].dropna().unique()) > 1:
                    raise InputError(
                        f"{name}: {dataset!r} has the {fact} {given[0]} and also {given[1]}. If they are "
                        "different data sets, name them apart."
                    )
                facts[fact] = _FACTS[fact](given[0]) if len(given) else None
            if scores:
                datasets.append(PublishedDataset(dataset, scores, **facts))
        return cls(name, models, datasets, imputed_cells(long), **about)

    def find_metric(self, name: str) -> str:
        """Return our name for the metric that a user asks to rank by."""
        if name == METRIC_ERROR:
            return name
        meaning = meaning_of(name)
        if meaning and any(dataset.scores_in(meaning.metric) is not None for dataset in self.datasets):
            return meaning.metric
        present = dict.fromkeys(metric for dataset in self.datasets for metric in dataset.scores)
        raise InputError(
            f"{self.name} has no scores in {name}. It has {join_names(present, None)}; set metric to one of "
            "them, or leave it out."
        )

    def as_table(self, metric: str | None, test_train_ratio: float | None) -> ScoreTable:
        """Return the table alone: in `metric` where it has that, or else in each data set's own."""
        wanted = self.find_metric(metric) if metric else None
        by_split, metrics, lacking = {}, {}, []
        for dataset in self.datasets:
            chosen = dataset.own_metric if wanted in (None, METRIC_ERROR) else str(wanted)
            if (scores := dataset.scores_in(chosen)) is None:
                lacking.append(dataset.name)
            else:
                by_split[dataset.name], metrics[dataset.name] = scores, chosen
        notes = list(self.notes)
        if lacking:
            notes.append(
                f"Left out {count(len(lacking), 'data set')} without {wanted} in the table: "
                f"{join_names(lacking, MAX_NAMES)}."
            )
        return in_one_metric(
            self.name,
            by_split,
            metrics,
            notes,
            as_errors=wanted == METRIC_ERROR,
            imputed=tuple(cell for cell in self.imputed if cell[0] in by_split),
            test_train_ratio=test_train_ratio or self.test_train_ratio,
        )


def in_one_metric(
    name: str,
    by_split: Mapping[str, pd.DataFrame],
    metrics: Mapping[str, str],
    notes: Sequence[str],
    as_errors: bool,
    **about: Any,
) -> ScoreTable:
    """Return the table of `by_split`. If the data sets' `metrics` differ, each becomes an error."""
    tally = Counter(metrics.values())
    if as_errors or len(tally) > 1:
        by_split = {
            dataset: 1 - scores if METRICS[metrics[dataset]].higher_is_better else scores
            for dataset, scores in by_split.items()
        }
        parts = (
            f"{'1 - ' if METRICS[metric].higher_is_better else ''}{metric} on {count(number, 'data set')}"
            for metric, number in tally.most_common()
        )
        notes = [f"{METRIC_ERROR} is {join_names(parts, None)}.", *notes]
        metric, higher_is_better, scale_dependent = METRIC_ERROR, False, True
        about["metrics"] = dict(metrics)
    else:
        (metric,) = tally
        higher_is_better, scale_dependent = METRICS[metric].higher_is_better, METRICS[metric].scale_dependent
    return ScoreTable(
        name,
        metric,
        higher_is_better,
        mean_scores(by_split),
        {dataset: scores for dataset, scores in by_split.items() if len(scores) > 1},
        notes=(*notes, *_describe_gaps(by_split), *describe_imputed(about["imputed"])),
        scale_dependent=scale_dependent,
        **about,
    )


def _describe_gaps(by_split: Mapping[str, pd.DataFrame]) -> list[str]:
    gaps = [
        f"{model} on {dataset} ({missing:,} of {len(scores):,})"
        for dataset, all_splits in by_split.items()
        for scores in [all_splits.dropna(how="all")]
        for model, missing in scores.isna().sum().items()
        if 0 < missing < len(scores)
    ]
    if not gaps:
        return []
    return [
        "A model that lacks some of the folds has no score on that data set, since a mean over the others "
        f"would not be comparable: {join_names(gaps, MAX_NAMES)}."
    ]
