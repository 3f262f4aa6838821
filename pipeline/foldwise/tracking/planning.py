"""Planning the MLflow runs of a study from its results: one for each data set and model, and a summary.

What is built here is public (docs/mlflow.md). The two keys are also stored in users' runs, so a change
to what they digest would make every later delivery repeat the runs of earlier releases.
"""

from __future__ import annotations

import csv
import io
import json
import math
import statistics
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from foldwise.analyses.registry import ANALYSIS_FILE
from foldwise.comparison.compare import COMPARISON_FILE, hidden_by_report, read_comparison
from foldwise.comparison.schema import Comparison
from foldwise.errors import InputError
from foldwise.formatting import to_cell
from foldwise.metrics.catalog import DEFAULT_METRICS
from foldwise.results.records import DatasetRecord, ModelRecord
from foldwise.results.searches import tuned_keys, without_tuned
from foldwise.results.stored import StoredResults
from foldwise.scoring.aggregate import Score
from foldwise.tracking.runs import (
    MAX_NAME_LENGTH,
    DatasetAndModel,
    InputPlan,
    RunPlan,
    StudyPlan,
    as_note,
    as_text,
    digest,
    flatten,
    metric_key,
    safe_name,
)
from foldwise.tracking.uri import TrackingUri

MAX_CLASSES = 10  # for per-class metrics; the summary run's summary.csv has them for any number
MAX_COLUMNS = 200  # in a data set's schema
MAX_LEVELS = MAX_INPUTS = 100  # with a metric of their own; the summary run's files have them all
MAX_POINTS = 100  # in a series: MLflow stores a row for each, and leave-one-out has thousands

_ALSO_AS_SERIES = ("f1", "roc_auc", "r2")  # besides the ranking metric and the task's default one

_SUMMARY_FILES = (
    "report.html",
    "summary.csv",
    "bootstrap.csv",
    "seeds.csv",
    "subgroups.csv",
    "importance.csv",
    COMPARISON_FILE,
    ANALYSIS_FILE,
)
_SUMMARY_FOLDERS = ("tables", "figures")
# These can hold a URI. The manifest is renamed, or the folder of artifacts would pass for a results folder.
_REDACTED_FILES = {"study.yaml": "study.yaml", "manifest.json": "study-manifest.json"}


def plan_study(results: StoredResults) -> StudyPlan:
    """Return the plans of the models' runs, complete with their series and files."""
    with _reading(results):
        runs, scores = _plan_runs(results), results.scores
        rows_by_run = scores.groupby(["dataset", "model"], sort=False).indices
        # Without columns of text, since `take` can copy the whole of one for each run.
        texts = [column for column in ("metric", "group") if column in scores]
        scores = scores[["repeat", "fold", "value", *texts]].astype(dict.fromkeys(texts, "category"))
        for (dataset, model), rows in rows_by_run.items():
            run = runs[dataset, model]
            runs[dataset, model] = _with_split_scores(run, results, dataset, model, scores.take(rows))
        if any(model.tune or model.early_stopping for model in results.models.values()):
            for (dataset, model), fits in results.fits.groupby(["dataset", "model"], sort=False):
                runs[dataset, model] = _with_choices(runs[dataset, model], results.models[model], fits)
        return StudyPlan(_study_key(results, runs.values()), runs)


def study_key(results: StoredResults) -> str:
    """Return the key that `plan_study` gives the study, without reading its scores or predictions."""
    with _reading(results):
        return _study_key(results, _plan_runs(results).values())


def plan_summary(results: StoredResults, key: str, uri: TrackingUri) -> RunPlan:
    """Return the plan of the run that stands for the whole study, with its verdict, tests and report.

    A rebuilt report gets a run of its own, because MLflow cannot change a parameter or remove a metric.
    """
    with _reading(results):
        comparisons, is_rebuilt = read_comparison(results.folder)
        params = _summary_params(results, comparisons)
        tags = {"kind": "summary", "results_folder": as_text(results.folder.resolve())}
        files = _summary_files(results.folder.resolve(), uri)
        recommended = _recommendations(files)
        answers = [entry["answer"] for entry in recommended if entry.get("answer")]
        hidden = hidden_by_report(results, comparisons) if is_rebuilt else {}
        params |= flatten(hidden, "hidden.")
        tags["mlflow.note.content"] = as_note(
            *(f"This report leaves out these {kind}: {', '.join(names)}." for kind, names in hidden.items()),
            *answers,
            *(comparison["verdict"] for comparison in comparisons),
        )
        to_use = {entry["task"]: entry.get("use") for entry in recommended}
        metrics: dict[str, float] = {}
        for comparison in comparisons:
            prefix = f"{comparison['task']}/" if len(comparisons) > 1 else ""
            tags[f"{prefix}best"] = as_text(comparison["best"])
            if use := to_use.get(comparison["task"]):
                tags[f"{prefix}use"] = as_text(use)
            metrics |= {prefix + name: value for name, value in _rank_statistics(comparison).items()}
        start_time, duration = _start_and_duration(results)
        if is_rebuilt:
            key += "-" + digest([files.get("report.html", b"").hex(), sorted(files)])
            start_time, duration = int(1000 * time.time()), 0
        return RunPlan(
            key=key,
            name=f"{params['study'][:200]} ({'rebuilt summary' if is_rebuilt else 'summary'})",
            status="FINISHED",
            start_time=start_time,
            duration=duration,
            params=params,
            tags=tags,
            metrics=metrics,
            files=files,
        )


@contextmanager
def _reading(results: StoredResults) -> Iterator[None]:
    """Turn a fault in the parts of a folder that have no checksum into a message that names the folder."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"The results in {results.folder} cannot be logged ({type(error).__name__}: {error})."
        ) from None


# The run of one model on one data set


def _plan_runs(results: StoredResults) -> dict[DatasetAndModel, RunPlan]:
    """Plan each run as far as the summary tells, which is all but its series and two of its files."""
    pairs = [(dataset, model) for dataset in results.datasets for model in results.models_on(dataset)]
    inputs = {name: _plan_input(dataset) for name, dataset in results.datasets.items()}
    start_time, duration = _start_and_duration(results)
    seed, runs = results.settings.seed, {}
    by_level, by_input = _subgroup_metrics(results), _importance_metrics(results)
    for position, (dataset_name, model_name) in enumerate(pairs, 1):
        dataset, model = results.datasets[dataset_name], results.models[model_name]
        scores = results.lookup.of_cell(dataset_name, model_name)
        # Any score has the model's status and the reason for a failure, even one that was not computed.
        default = results.lookup.score(dataset_name, model_name, DEFAULT_METRICS[dataset.task])
        succeeded = default.status == "ok"
        params, tags = _params(dataset, model, seed), _tags(dataset, model, default.status, default.reason)
        pair = dataset_name, model_name
        metrics = _metrics(results, dataset, scores) | by_level.get(pair, {}) | by_input.get(pair, {})
        runs[pair] = RunPlan(
            key=_run_key(dataset, model, seed, default),
            name=f"{tags['dataset'][:120]} / {tags['model'][:120]}",
            status="FINISHED" if succeeded else "FAILED",
            start_time=start_time - position,  # the UI lists the latest first: this keeps the study's order
            duration=duration,
            params=params,
            tags=tags,
            metrics=metrics if succeeded else {},
            files=_config_file(params),
            dataset=inputs[dataset_name],
        )
    return runs


def _run_key(dataset: DatasetRecord, model: ModelRecord, seed: int, score: Score) -> str:
    """Digest a run's content. No other model or data set enters it, so a wider study shares the run.

    `score`, by the task's default metric, is included because an estimator that draws its own random
    numbers gives other scores from the same inputs.
    """
    data = [dataset.name, dataset.fingerprint, dataset.splits_fingerprint, dataset.variant, dataset.level]
    scoring = [dataset.positive, dataset.costs, dataset.resampling.get("estimate")]
    outcome = [f"{score.value:.6g}", f"{score.sd:.6g}"]
    fitted = [model.name, model.keys.get(dataset.task), seed, score.status, outcome]
    if model.model_seeds > 1:
        fitted.append(model.model_seeds)
    return f"{digest(data)}-{digest([scoring, fitted])}"


def _study_key(results: StoredResults, runs: Iterable[RunPlan]) -> str:
    """Digest a study's settings and scores. Times and sizes vary, so they count only if they rank."""
    ranking = results.settings.metrics.values()
    ignored = {name for name, metric in results.metrics.items() if metric.needs == "fit"} - set(ranking)
    scores = {
        run.key: {key: f"{value:.6g}" for key, value in run.metrics.items() if key not in ignored}
        for run in runs
    }
    # The settings as they were stored: a field that `Settings` gains later must not move an old study's key.
    return digest([results.manifest["settings"] | {"name": None}, scores], 12)


def _params(dataset: DatasetRecord, model: ModelRecord, seed: int) -> dict[str, str]:
    """Give each setting the same key in every run, whether it came from a preset, a grid or a sweep."""
    resampling = {key: value for key, value in dataset.resampling.items() if key != "description"}
    settings = {
        "dataset": dataset.name,
        "model": model.name,
        "base_model": model.base,
        "seed": seed,
        "resampling": resampling.pop("name"),
        **without_tuned(model.preparation, model),
        "tune": model.tune or None,
        "tuning": model.tuning or None,
        "decide": model.decide,
        "calibrate": model.calibrate,
        "model_seeds": model.model_seeds if model.model_seeds > 1 else None,
        "features": None if "features" in model.point else model.features or None,  # a point names its set
        "positive": dataset.positive,
        "costs": dataset.costs,
    }
    if dataset.variant:
        settings[dataset.variant] = dataset.level
    params = flatten(_without_none(settings)) | flatten(_without_none(resampling), "resampling.")
    params |= flatten(model.early_stopping, "early_stopping.")
    for key, value in flatten(without_tuned(model.params, model) | model.point).items():
        clashes = params.get(key, value) != value
        params[f"estimator.{key}" if clashes else key] = value
    return params


def _tags(dataset: DatasetRecord, model: ModelRecord, status: str, reason: str) -> dict[str, str]:
    values = {
        "kind": "model",
        "dataset": dataset.name,
        "model": model.name,
        "task": dataset.task,
        "base_model": model.base,
        "family": dataset.family,
        "outcome": status,
        "estimator": model.estimator.get(dataset.task, ""),
    }
    tags = {name: as_text(value) for name, value in values.items()}
    if status != "ok":
        tags |= {"reason": as_text(reason), "mlflow.note.content": as_note(reason)}
    return tags


def _main_metrics(results: StoredResults, dataset: DatasetRecord) -> tuple[str, str]:
    """Return the ranking metric and the task's default one, which are often the same."""
    default = DEFAULT_METRICS[dataset.task]
    return results.settings.metrics.get(dataset.task, default), default


def _metrics(results: StoredResults, dataset: DatasetRecord, scores: Mapping[str, Score]) -> dict[str, float]:
    """Put the ranking metric first, because the UI's compare view opens on the first that was stored."""
    main = [name for name in _main_metrics(results, dataset) if name in scores]
    with_per_class = len(dataset.classes) <= MAX_CLASSES
    names = [name for name in (*main, *scores) if with_per_class or name in results.metrics]
    metrics = {metric_key(name): scores[name].value for name in names}
    for name in main:
        key, score = metric_key(name), scores[name]
        metrics |= {f"sd/{key}": score.sd, f"low/{key}": score.low, f"high/{key}": score.high}
    return metrics


def _subgroup_metrics(results: StoredResults) -> dict[DatasetAndModel, dict[str, float]]:
    """Return each run's ranking metric on the levels of its subgroup columns."""
    if not any(dataset.subgroups for dataset in results.datasets.values()):
        return {}
    ranking = {name: _main_metrics(results, dataset)[0] for name, dataset in results.datasets.items()}
    table = results.subgroups[results.subgroups["metric"] == results.subgroups["dataset"].map(ranking)]
    return _metrics_by_run(table, "subgroup", ["column", "level"], MAX_LEVELS)


def _importance_metrics(results: StoredResults) -> dict[DatasetAndModel, dict[str, float]]:
    """Return the importance of each run's most important inputs."""
    table = results.importance.sort_values("value", ascending=False, kind="stable")
    return _metrics_by_run(table, "importance", ["input"], MAX_INPUTS)


def _metrics_by_run(
    table: pd.DataFrame, kind: str, columns: Sequence[str], most: int
) -> dict[DatasetAndModel, dict[str, float]]:
    """Return the first `most` values of each run, under keys such as `subgroup/accuracy/sex/male`."""
    found: dict[DatasetAndModel, dict[str, float]] = {}
    rows = table.groupby(["dataset", "model"]).head(most)[["dataset", "model", "metric", "value", *columns]]
    for dataset, model, metric, value, *names in rows.itertuples(index=False):
        parts = (safe_name(name, MAX_NAME_LENGTH // len(names)) for name in names)
        found.setdefault((dataset, model), {})["/".join([kind, safe_name(metric), *parts])] = float(value)
    return found


def _plan_input(dataset: DatasetRecord) -> InputPlan:
    schema = None
    if 0 < len(dataset.columns) <= MAX_COLUMNS:
        columns = [
            {"name": as_text(column["name"]), "type": "double" if column["kind"] == "numeric" else "string"}
            for column in dataset.columns
        ]
        schema = json.dumps({"mlflow_colspec": columns})
    return InputPlan(
        name=as_text(dataset.name)[:400],
        digest=dataset.fingerprint[:32],
        source=json.dumps({"tags": flatten(dataset.about)}),
        schema=schema,
        profile=json.dumps({"num_rows": dataset.rows, "num_elements": dataset.rows * dataset.inputs}),
    )


def _with_split_scores(
    run: RunPlan, results: StoredResults, dataset: str, model: str, scores: pd.DataFrame
) -> RunPlan:
    """Add the series, scores.csv and confusion.csv. `scores` is the run's part of `results.scores`."""
    record, values = results.datasets[dataset], scores["value"].to_numpy()
    codes, names = pd.factorize(scores["metric"])
    by_metric = {name: values[codes == code] for code, name in enumerate(names)}
    splits = {column: scores[column].to_numpy()[codes == 0] for column in ("repeat", "fold")}
    # A series has a key of its own, because MLflow shows a key's last step: here, the last split's score.
    series = {
        f"folds/{metric_key(name)}": _points(by_metric[name])
        for name in (*_main_metrics(results, record), *_ALSO_AS_SERIES)
        if name in by_metric
    }
    columns = [*splits.items(), *by_metric.items()]
    if "group" in scores:  # the one group that each split tests
        groups = scores["group"].to_numpy()[codes == 0]
        columns.append(
            ("group", np.array([to_cell(name) if isinstance(name, str) else "" for name in groups]))
        )
    files = {"scores.csv": _scores_csv(columns)}
    if record.classes and record.keeps_predictions:
        files["confusion.csv"] = _confusion_csv(results.confusion(dataset, model))
    return replace(run, series=series, files=run.files | files)


def _with_choices(run: RunPlan, model: ModelRecord, fits: pd.DataFrame) -> RunPlan:
    """Add the setting that most splits chose, the median of the rounds, and chosen.csv with every choice."""
    fits = fits[fits["role"] == "outer"].drop_duplicates(["repeat", "fold"])  # the first seed's
    rows = [row for row in zip(fits["repeat"], fits["fold"], fits["chosen"], strict=True) if row[2]]
    if not rows or not (model.tune or model.early_stopping):
        return run
    choices, keys, params = [chosen for *_, chosen in rows], tuned_keys(model), {}
    if keys:
        settings = Counter(json.dumps({key: one[key] for key in keys if key in one}) for one in choices)
        [(setting, splits)] = settings.most_common(1)
        params = flatten(json.loads(setting), "chosen.") | {"chosen_in": f"{splits} of {len(rows)} splits"}
    if "rounds" not in keys and (rounds := [one["rounds"] for one in choices if "rounds" in one]):
        params["chosen.rounds"] = as_text(statistics.median_low(rounds))
    names = list(dict.fromkeys(name for chosen in choices for name in chosen))
    table = [["repeat", "fold", *map(to_cell, names)]]
    table += [
        [str(repeat), str(fold), *(_cell(one.get(name, "")) for name in names)] for repeat, fold, one in rows
    ]
    params = run.params | params
    return replace(
        run, params=params, files=run.files | _config_file(params) | {"chosen.csv": _csv_lines(table)}
    )


def _cell(value: Any) -> str:
    return to_cell(as_text(value)) if isinstance(value, str) else as_text(value)


def _config_file(params: Mapping[str, str]) -> dict[str, bytes]:
    return {"config.json": (json.dumps(params, indent=1, ensure_ascii=False) + "\n").encode()}


def _points(scores: np.ndarray) -> list[tuple[int, float]]:
    """Return (split, score) for the finite scores, thinned evenly to at most MAX_POINTS."""
    steps = range(0, len(scores), math.ceil(len(scores) / MAX_POINTS))
    return [(step, float(scores[step])) for step in steps if math.isfinite(scores[step])]


def _scores_csv(columns: Sequence[tuple[str, np.ndarray]]) -> bytes:
    """Arrow writes the numbers, as it does in the study's own scores.csv."""
    names = [to_cell(name) for name, _ in columns]
    table = pa.table([pa.array(values, from_pandas=True) for _, values in columns], names=names)
    body = io.BytesIO()
    pyarrow.csv.write_csv(table, body, pyarrow.csv.WriteOptions(include_header=False))
    return _csv_lines([names]) + body.getvalue()


def _confusion_csv(confusion: pd.DataFrame) -> bytes:
    labels = [to_cell(label) for label in confusion.columns]
    rows = (
        [label, *(f"{count:.12g}" for count in counts)]
        for label, counts in zip(labels, confusion.to_numpy().tolist(), strict=True)
    )
    return _csv_lines([["actual \\ predicted", *labels], *rows])


def _csv_lines(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


# The summary run


def _summary_params(results: StoredResults, comparisons: Sequence[Comparison]) -> dict[str, str]:
    settings = results.settings
    swept = dict.fromkeys(key for model in results.models.values() for key in flatten(model.point))
    params = {
        "seed": settings.seed,
        "alpha": settings.alpha,
        "control": settings.control,
        "rope": settings.rope,
        "time_budget": settings.time_budget,
        "study": settings.name,
        "metric": ", ".join(settings.metrics.values()),
        "datasets": len(results.datasets),
        "models": len(results.models),
        "grid": ", ".join(swept) or None,
    }
    if comparisons:  # `foldwise report` may have rewritten them with other options than the study's
        first = comparisons[0]
        params |= {"alpha": first["alpha"], "control": first["control"], "rope": first["rope"]}
        params["metric"] = ", ".join(comparison["metric"] for comparison in comparisons)
    return flatten(_without_none(params))


def _recommendations(files: Mapping[str, bytes]) -> list[dict[str, Any]]:
    """Return the recommendation for each task. Those of release 1.0.0 have no `answer` and no `use`."""
    analyses = json.loads(files.get(ANALYSIS_FILE, b"{}"))
    return list((analyses.get("recommendation") or {}).get("entries", []))


def _rank_statistics(comparison: Comparison) -> dict[str, float]:
    """Return the mean ranks, Friedman's p and the critical difference, where the comparison has them."""
    ranks = comparison.get("mean_ranks") or {}
    statistics = {f"mean_rank/{safe_name(model)}": rank for model, rank in ranks.items()}
    if friedman := comparison.get("friedman"):
        statistics["friedman_p"] = friedman["p_F"]
    if nemenyi := comparison.get("nemenyi"):
        statistics["critical_difference"] = nemenyi["cd"]
    return _without_none(statistics)


def _summary_files(folder: Path, uri: TrackingUri) -> dict[str, bytes]:
    """Read the summary run's artifacts. A link out of the folder, which may be a stranger's, is skipped."""
    paths = [folder / name for name in (*_SUMMARY_FILES, *_REDACTED_FILES)]
    paths += [path for name in _SUMMARY_FOLDERS for path in (folder / name).rglob("*")]
    files = {}
    for path in paths:
        if not (path.is_file() and path.resolve().is_relative_to(folder)):
            continue
        if path.name in _REDACTED_FILES:
            content = uri.redact_uris(path.read_text(encoding="utf-8")).encode()
            path = path.with_name(_REDACTED_FILES[path.name])
        else:
            content = path.read_bytes()
        files[path.relative_to(folder).as_posix()] = content
    return files


def _start_and_duration(results: StoredResults) -> tuple[int, int]:
    """Return when the study began, which may be long before its delivery, and its length in milliseconds."""
    started = time.time()
    with suppress(KeyError, TypeError, ValueError):
        started = datetime.fromisoformat(results.manifest["created"]).timestamp()
    return int(started * 1000), int(1000 * (results.manifest.get("seconds") or 0))


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
