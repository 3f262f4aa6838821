"""What every section needs to show scores: where to look them up, each model's style, and the units.

The scores are a study's, or those of a table made elsewhere.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from foldwise.comparison.schema import Comparison
from foldwise.comparison.schema import deciding_dataset as deciding_dataset
from foldwise.document.blocks import PUBLISHED_MARK, Cell, file_name
from foldwise.formatting import MAX_DECIMALS, NumberFormat, is_finite, join_names, or_nan, score_format
from foldwise.metrics.metric import Metric
from foldwise.plot.charts import IntervalRow
from foldwise.plot.style import Style, model_styles
from foldwise.results.records import DatasetRecord
from foldwise.scoring.aggregate import MEAN, Score
from foldwise.scoring.summary import ScoreLookup

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults
    from foldwise.score_tables.table import ScoreTable


@dataclass(frozen=True)
class View:
    """Scores, and the choices of how to show them that all sections share."""

    lookup: ScoreLookup
    metrics: Mapping[str, Metric]
    styles: Mapping[str, Style]  # by model, in the study's order
    several_tasks: bool = False
    percent: bool = False
    digits: int | None = None  # the decimals of scores; by default they suit the values
    records: Mapping[str, DatasetRecord] = field(default_factory=dict)  # none for a table made elsewhere
    show: Sequence[str] = ()  # the metrics that the study asks to see beside the ranking one
    has_intervals: bool = False
    is_weighted: Callable[[str], bool] = lambda dataset: False  # whether its rows count by their weights
    published: frozenset[str] = frozenset()  # the models of a table that a study was joined with
    imputed: frozenset[tuple[str, str]] = frozenset()  # (data set, model)

    def score(self, dataset: str, model: str, metric: str) -> Score:
        """Return a row of the summary. Its numbers are NaN if there is none."""
        return self.lookup.score(dataset, model, metric)

    def metrics_on(self, datasets: Sequence[str]) -> list[str]:
        """Return the metrics that some model has a value for, without the values for single classes."""
        present = self.lookup.metrics_on(datasets)
        return [name for name in self.metrics if name in present]

    def uses_training_error(self, dataset: str, metric: str) -> bool:
        """Return whether the scores mix in the error on training rows, which tests and curves never do."""
        return any(self.score(dataset, model, metric).uses_training_error for model in self.styles)

    def best_first(self, values: Mapping[str, float | None], metric: str) -> list[str]:
        """Order the models by their values of `metric`. Those without one come last."""
        gains = self.metrics[metric].gains(np.array([or_nan(value) for value in values.values()]))
        costs = dict(zip(values, (-gains).tolist(), strict=True))
        return sorted(costs, key=lambda model: costs[model] if is_finite(costs[model]) else math.inf)

    def ranked(self, comparison: Comparison, dataset: str) -> list[str]:
        """Return the models that have a score on `dataset`, starting with the comparison's best there."""
        on_dataset = comparison["datasets"][dataset]
        values = {model: value for model, value in on_dataset["values"].items() if value is not None}
        models = self.best_first(values, comparison["metric"])
        return sorted(models, key=lambda model: model != on_dataset["best"])

    def in_percent(self, metric: str) -> bool:
        """Return whether people are shown this metric in percent."""
        return self.percent and metric in self.metrics and self.metrics[metric].proportion

    def score_format(self, scores: Iterable[float | None], metric: str) -> NumberFormat:
        """Return the format in which a table or a figure gives these scores of `metric`."""
        form = score_format(scores, self.in_percent(metric))
        if self.digits is None or (self.metrics[metric].is_count and not form.decimals):
            return form
        # Beside percentages, a score such as r2 needs two more decimals to be as precise.
        is_beside_percent = self.percent and not self.in_percent(metric)
        return replace(form, decimals=min(self.digits + 2 * is_beside_percent, MAX_DECIMALS))

    def label(self, metric: str) -> str:
        """Return the metric's name for an axis or a caption, with "(%)" if it is shown in percent."""
        return f"{metric} (%)" if self.in_percent(metric) else metric

    def score_notes(self, datasets: Iterable[str], *metrics: str) -> list[str]:
        """Return what a caption must say of such scores: which class they are for, and any weights."""
        datasets = list(datasets)
        notes = self._class_notes(datasets, metrics)
        weighted = [dataset for dataset in datasets if self.is_weighted(dataset)]
        if weighted and any(self.metrics[metric].needs != "fit" for metric in metrics):
            notes.append(
                f"Scores{'' if weighted == datasets else f' on {join_names(weighted)}'} are weighted."
            )
        return notes

    def _class_notes(self, datasets: Sequence[str], metrics: Sequence[str]) -> list[str]:
        by_class = [name for name in metrics if self.metrics[name].of_classes]
        records = [self.records[name] for name in datasets if name in self.records]
        positives = {record.name: record.positive for record in records if record.positive is not None}
        averaged = [record.name for record in records if record.classes and record.positive is None]
        notes = []
        if positives and (by_class or any(self.metrics[name].two_classes_only for name in metrics)):
            which = [f"{label} on {name}" for name, label in positives.items()]
            if len(records) == 1:
                which = list(positives.values())
            notes.append(f"The positive class is {join_names(which, None)}.")
        if averaged and by_class:
            where = "With more than two classes" if len(records) == 1 else f"On {join_names(averaged, None)}"
            what = "is a macro average" if len(by_class) == 1 else "are macro averages"
            notes.append(
                f"{where}, {join_names(by_class, None)} {what}: the mean over the classes, with each class "
                "in turn as the positive one."
            )
        return notes

    def metric_cell(self, metric: str) -> Cell:
        """Return the heading of a column of this metric."""
        return Cell(self.label(metric), csv_text=metric)

    def model_label(self, model: str) -> str:
        """Return the model's name, marked if its scores are published ones."""
        return f"{model} {PUBLISHED_MARK}" if model in self.published else model

    def published_note(self) -> list[str]:
        """Return the sentence for a caption that explains that mark, if it is used."""
        return [f"{PUBLISHED_MARK}\xa0marks a published result."] if self.published else []

    def model_cell(self, model: str) -> Cell:
        """Return a cell with the model's marker and name."""
        label = self.model_label(model)
        return Cell(label, style=self.styles[model], csv_text="" if label == model else model)

    def interval_row(
        self,
        model: str,
        form: NumberFormat,
        value: float | None,
        low: float | None,
        high: float | None,
        *,
        bold: bool = False,
        signed: bool = False,
    ) -> IntervalRow:
        """Return a model's row of an interval chart, in the unit of `form`."""
        middle, start, end = (form.factor * or_nan(number) for number in (value, low, high))
        return IntervalRow(
            self.model_label(model), self.styles[model], middle, start, end, form(value, signed), bold
        )

    def file_name(self, task: str | None, *parts: str) -> str:
        """Name the files of a table or figure about one task. The task is added if the study has both."""
        return file_name(*parts, task) if task and self.several_tasks else file_name(*parts)


def study_view(results: StoredResults, comparisons: Sequence[Comparison]) -> View:
    """Return the view of a study's summary."""
    styles = model_styles(results.with_hidden.models)  # so that hiding a model recolours no other
    return View(
        results.lookup,
        results.metrics,
        {model: styles[model] for model in results.models},
        several_tasks=len(comparisons) > 1,
        percent=results.settings.percent,
        digits=results.presentation.digits,
        records=results.datasets,
        show=results.settings.show,
        has_intervals=True,
        is_weighted=lambda dataset: results.design(dataset).row_data.score_weight is not None,
    )


def comparison_view(comparisons: Sequence[Comparison], table: ScoreTable | None = None) -> View:
    """Return the view of the ranking metric's values in `comparisons`. A `table` with folds adds spreads."""
    spreads = {dataset: folds.std().to_dict() for dataset, folds in table.folds.items()} if table else {}
    scores = {
        (dataset, model, comparison["metric"]): Score(
            or_nan(value), sd=spreads.get(dataset, {}).get(model, math.nan), how=MEAN
        )
        for comparison in comparisons
        for dataset, on_dataset in comparison["datasets"].items()
        for model, value in on_dataset["values"].items()
    }
    metrics = {
        comparison["metric"]: Metric(
            comparison["metric"], "any", "prediction", comparison["higher_is_better"]
        )
        for comparison in comparisons
    }
    styles = model_styles(model for _, model, _ in scores)
    return View(
        ScoreLookup(scores),
        metrics,
        styles,
        several_tasks=len(comparisons) > 1,
        published=frozenset(model for one in comparisons for model in one.get("published", ())),
        imputed=frozenset(
            (cell["dataset"], cell["model"]) for one in comparisons for cell in one.get("imputed", ())
        ),
    )
