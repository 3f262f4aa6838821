"""The result files of the AutoML Benchmark and of TabArena, as their authors write them.

In both, `fold` is the position of a split among all the repeats and folds of an OpenML task, from 0.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from foldwise.data import cells
from foldwise.data.entry import ReadOptions
from foldwise.data.readers.files import load_table
from foldwise.data.table import RawTable, normalize_name
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.catalog import METRICS
from foldwise.score_tables import columns
from foldwise.score_tables.long_form import IMPUTED, check_scores
from foldwise.score_tables.metric_names import meaning_of
from foldwise.score_tables.published import METRIC_ERROR, Published

TABARENA_TASKS = "curated_tabarena_dataset_metadata.csv"
_OWN_METRICS = {"binary": "roc_auc", "multiclass": "log_loss", "regression": "rmse"}


def read_benchmark(table: RawTable, path: Path, options: ReadOptions) -> Published | None:
    """Return the scores in `table`, or None if it has the columns of neither benchmark."""
    names_models = any(map(table.lookup, columns.ROLE_NAMES["model"]))  # then `framework` is something else
    if all(map(table.lookup, ("id", "task", "framework", "fold", "result"))) and not names_models:
        return _automl_benchmark(table, path, options)
    if all(map(table.lookup, ("dataset", "fold", "method", METRIC_ERROR, "metric", "problem_type"))):
        return _tabarena(table, path, options)
    return None


def _labels(table: RawTable, **names: str) -> pd.DataFrame:
    labels = {key: columns.read_names(table, table.find(name, key)) for key, name in names.items()}
    return pd.DataFrame(labels).assign(repeat="")


def _automl_benchmark(table: RawTable, path: Path, options: ReadOptions) -> Published:
    """Read the columns named for metrics. `result` repeats one of them, and `imp_result` fills its gaps."""
    labels = _labels(table, dataset="task", model="framework", fold="fold")
    ids = columns.read_task_ids(table, table.find("id", "the tasks"), bare=False)
    labels["task_id"] = pd.Series(ids, dtype=object)
    if (budget := table.lookup("constraint")) and len(set(budgets := columns.read_names(table, budget))) > 1:
        labels["model"] += [f" ({name})" for name in budgets]
    scores = {
        meaning.metric: meaning.convert(
            columns.read_scores(table, name, options, meaning.higher_is_better), f"{table.source}: {name}"
        )[0]
        for name in table.columns
        if (meaning := meaning_of(name))
    }
    if not scores:
        raise InputError(
            f"{table.source} looks like the AutoML Benchmark's results, but has none of its columns auc, "
            "logloss, acc and rmse, which say what `result` is. Give the file as it was published."
        )
    check_scores(table, labels.assign(value=np.fmax.reduce(list(scores.values()))))
    labels["kind"] = _kinds(table, "type")
    # Only binary tasks have an AUC, so in this order each data set's own metric comes first.
    order = [metric for metric in dict.fromkeys([*_OWN_METRICS.values(), *scores]) if metric in scores]
    long = pd.concat(labels.assign(metric=metric, value=scores[metric]) for metric in order)
    notes = ("Read as results of the AutoML Benchmark, which uses 10-fold cross-validation.",)
    return Published.of(path.name, long, notes=notes, test_train_ratio=1 / 9, tuned_for_own_metric=True)


def _kinds(table: RawTable, name: str) -> list[str | None]:
    if (column := table.lookup(name)) is None:
        return [None] * table.rows
    kinds = (normalize_name(text or "") for text in cells.as_text(table.columns[column]).to_pylist())
    return [kind if kind in _OWN_METRICS else None for kind in kinds]


def _tabarena(table: RawTable, path: Path, options: ReadOptions) -> Published:
    long = _labels(table, dataset="dataset", model="method", fold="fold", metric="metric")
    long["kind"] = _kinds(table, "problem_type")
    long["value"] = columns.read_scores(
        table, table.find(METRIC_ERROR, "scores"), options, higher_is_better=False
    )
    check_scores(table, long)
    for name, rows in long.groupby("metric").groups.items():
        if (meaning := meaning_of(name)) is None:
            raise InputError(f"{table.locate(rows[0])}: the metric {name!r} is not known. Remove its rows.")
        long.loc[rows, "metric"] = meaning.metric
        if METRICS[meaning.metric].higher_is_better:
            long.loc[rows, "value"] = 1 - long.loc[rows, "value"]
    if flags := table.lookup(IMPUTED):
        long[IMPUTED] = columns.read_flags(table, flags)
    if (tasks := path.with_name(TABARENA_TASKS)).is_file():
        long = long.join(_tabarena_tasks(tasks), on="dataset")
        about_tasks = f"Its OpenML tasks are those in {tasks.name}."
    else:
        about_tasks = f"Its OpenML tasks are known only if {tasks.name} lies beside it."
    note = f"Read as results of TabArena, which uses repeated 3-fold cross-validation. {about_tasks}"
    return Published.of(path.name, long, notes=(note,), test_train_ratio=1 / 2, tuned_for_own_metric=True)


def _tabarena_tasks(path: Path) -> pd.DataFrame:
    """Return the task and the shape of each data set, by name."""
    options = ReadOptions()
    table = load_table(path, options, Limits(), "dataset_name", ["dataset_name"])
    wanted = {"task_id": "task_id", "rows": "num_instances", "inputs": "num_features"}
    facts = {
        fact: columns.read_scores(table, table.find(name, "TabArena's tasks"), options, False)
        for fact, name in wanted.items()
    }
    facts["inputs"] = facts["inputs"] - 1  # OpenML counts the target
    frame = pd.DataFrame(facts, columns.read_names(table, table.find("dataset_name", "TabArena's tasks")))
    return frame[~frame.index.duplicated()]
