"""What a comparison takes from a study's results: its data sets, their scores, and notes on any gaps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import islice

import numpy as np
import pandas as pd

from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.verdict import MAX_NAMES, have
from foldwise.formatting import join_names
from foldwise.metrics.metric import Metric
from foldwise.predictions import Predictions
from foldwise.results.records import DatasetRecord
from foldwise.results.stored import StoredResults
from foldwise.scoring.aggregate import MEAN
from foldwise.scoring.inference import MetricScores
from foldwise.scoring.row_bootstrap import row_bootstrap

MAX_REASONS = 3


def compared_datasets(results: StoredResults) -> dict[str, list[DatasetRecord]]:
    """Return the data sets to compare on, by task. A data set comes before its noisy copies."""
    families: dict[tuple[str, str], list[DatasetRecord]] = {}
    for record in results.datasets.values():
        if record.compared:
            families.setdefault((record.task, record.family), []).append(record)
    by_task: dict[str, list[DatasetRecord]] = {}
    for (task, family), records in families.items():
        records.sort(key=lambda record: (bool(record.variant), record.name != family))
        by_task.setdefault(task, []).extend(records)
    return by_task


def not_ranked(results: StoredResults, metric: Metric, records: Sequence[DatasetRecord]) -> dict[str, str]:
    """Return the models that `metric` does not apply to, with the reason.

    They lack what it is computed from. A failed fit or an undefined score is the model's own doing, and
    ranks last instead.
    """
    reasons: dict[str, str] = {}
    for record in records:
        for model in results.models_on(record.name):
            score = results.lookup.score(record.name, model, metric.name)
            unscored = model not in reasons and score.status == "ok" and np.isnan(score.value)
            if unscored and _lacks_input(results, metric, record.name, model):
                reasons[model] = score.reason
    return {model: reasons[model] for model in results.models if model in reasons}


def _lacks_input(results: StoredResults, metric: Metric, dataset: str, model: str) -> bool:
    if metric.needs == "fit":
        return True
    if not metric.computable:
        folder, stored_name = results.index.cells[dataset][model]
        if metric.name not in folder.extra_scores(dataset).get(stored_name, {}):
            return True  # it is of a merged folder that was run without this metric
    if metric.needs == "prediction":
        return False
    predictions = results.test_predictions(dataset, model)
    return predictions.y_score is None or (metric.needs == "proba" and predictions.score_kind != "proba")


def describe_not_ranked(metric: str, reasons: Mapping[str, str]) -> list[str]:
    """Return a note for each reason why models are not ranked."""
    return [
        f"Not ranked, since {metric} does not apply: "
        f"{join_names([model for model in reasons if reasons[model] == reason], MAX_NAMES)} ({reason})."
        for reason in islice(dict.fromkeys(reasons.values()), MAX_REASONS)
    ]


def stored_intervals(results: StoredResults, spec: ComparisonSpec, dataset: str) -> np.ndarray:
    """Return the low ends of the models' intervals in the summary, and then the high ones."""
    scores = [results.lookup.score(dataset, model, spec.metric) for model in spec.models]
    return np.array([[score.low for score in scores], [score.high for score in scores]])


def metric_scores(
    results: StoredResults, spec: ComparisonSpec, records: Sequence[DatasetRecord]
) -> Iterator[MetricScores]:
    """Yield the models' scores on each data set."""
    table, models = results.scores, pd.Index(spec.models)
    tables = dict(
        iter(
            table[(table["metric"] == spec.metric) & table["model"].isin(models)].groupby(
                "dataset", sort=False
            )
        )
    )
    for record in records:
        design = results.design(record.name)
        summary = [results.lookup.score(record.name, model, spec.metric) for model in spec.models]
        by_split = np.full((len(models), len(design.outer)), np.nan)
        if (rows := tables.get(record.name)) is not None:
            folds = design.fold.max() + 1
            splits = pd.Index(design.repeat * folds + design.fold)
            columns = splits.get_indexer(rows["repeat"] * folds + rows["fold"])
            by_split[models.get_indexer(rows["model"]), columns] = rows["value"]
        yield MetricScores(
            design,
            results.metrics[spec.metric],
            next((score.how for score in summary if np.isfinite(score.value)), MEAN),
            np.array([score.value if np.isfinite(score.value) else np.nan for score in summary]),
            by_split,
            partial(_predictions, results, spec, record.name),
            spec.seed,
            cache(partial(_stored_errors, results, spec, record.name)),
            by_variance_split=results.variance_scores(record.name, spec.models, spec.metric),
            predictions_by_seed=partial(_predictions_by_seed, results, spec, record.name),
        )


def _predictions(results: StoredResults, spec: ComparisonSpec, dataset: str, model: int) -> Predictions:
    return results.test_predictions(dataset, spec.models[model])


def _predictions_by_seed(
    results: StoredResults, spec: ComparisonSpec, dataset: str, model: int
) -> list[Predictions]:
    return results.predictions_by_seed(dataset, spec.models[model])


def _stored_errors(results: StoredResults, spec: ComparisonSpec, dataset: str) -> np.ndarray:
    df, locations = row_bootstrap(results.design(dataset), spec.seed).df, results.index.cells[dataset]
    folders = {location.folder for location in locations.values()}
    stored = {folder: folder.extra_standard_errors(dataset, spec.metric, df) for folder in folders}
    errors = {model: stored[folder].get(name) for model, (folder, name) in locations.items()}
    return np.array([errors.get(model) for model in spec.models], dtype=float)


def study_notes(results: StoredResults, spec: ComparisonSpec, records: Sequence[DatasetRecord]) -> list[str]:
    """Return what a reader of the verdict should know about these results."""
    names = [record.name for record in records]
    notes = _undefined_notes(results, spec, names) + _absent_notes(results, spec.models, names)
    if results.settings.control not in (None, spec.control):
        notes.append(
            f"The control, {results.settings.control}, is not ranked for this task, so all pairs are tested."
        )
    elif spec.control is not None and _control_is_new(results, spec.control):
        notes.append(
            f"The control, {spec.control}, was named after the study had run. If it was chosen for its "
            "scores, its p-values are too small; those without a control allow for that."
        )
    families: dict[str, dict[str, None]] = {}
    for record in records:
        families.setdefault(record.fingerprint, {})[record.family] = None
    notes += [
        f"{join_names(alike, MAX_NAMES)} hold the same data, and counting each overstates significance."
        for alike in families.values()
        if len(alike) > 1
    ]
    if not results.metrics[spec.metric].comparable:
        fits = results.fits[results.fits["dataset"].isin(names)]
        if len(units := sorted(set(fits["size_unit"].dropna()) - {""})) > 1:
            notes.append(
                f"The sizes are in different units ({', '.join(units)}); metric=model_bytes has one."
            )
    return notes


def _control_is_new(results: StoredResults, control: str) -> bool:
    locations = (cells[control] for cells in results.index.cells.values() if control in cells)
    return all(folder.settings.control != stored_name for folder, stored_name in locations)


def _undefined_notes(results: StoredResults, spec: ComparisonSpec, datasets: list[str]) -> list[str]:
    """Say why models that were fitted have no score. Failed fits are reported elsewhere."""
    summary = results.summary
    rows = summary[(summary["metric"] == spec.metric) & summary["dataset"].isin(datasets)]
    rows = rows[(rows["status"] == "ok") & rows["value"].isna() & rows["model"].isin(spec.models)]
    return [
        f"{have(list(dict.fromkeys(alike['model'])))} no {spec.metric} on "
        f"{join_names(dict.fromkeys(alike['dataset']), MAX_NAMES)} ({reason})."
        for reason, alike in islice(rows.groupby("reason", sort=False), MAX_REASONS)
    ]


def _absent_notes(results: StoredResults, models: list[str], datasets: list[str]) -> list[str]:
    """Name the cells that merged folders left empty, which the verdict cannot tell from failures."""
    run = {name: set(results.models_on(name)) for name in datasets}
    absent = [model for model in models if any(model not in run[name] for name in datasets)]
    if not absent:
        return []
    lacking = [name for name in datasets if not run[name].issuperset(models)]
    return [
        f"{have(absent)} not been run on every data set, and a missing run counts as a failure. "
        f"For a fair comparison, run all models on {join_names(lacking, MAX_NAMES)}."
    ]
