"""Reading a table of scores made elsewhere: wide or long, with or without folds."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.columns.names import UNNAMED
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions, parse_options
from foldwise.data.readers.files import load_table
from foldwise.data.table import RawTable, format_names, normalize_name
from foldwise.errors import InputError, check_choice
from foldwise.formatting import count, from_cell
from foldwise.limits import Limits
from foldwise.metrics.catalog import ALIASES, METRICS
from foldwise.results.folder import Folder
from foldwise.results.tables import SCHEMAS
from foldwise.score_tables import columns
from foldwise.score_tables.benchmarks import read_benchmark
from foldwise.score_tables.long_form import (
    IMPUTED,
    KEYS,
    check_scores,
    describe_imputed,
    describe_look_alikes,
    imputed_cells,
    mean_scores,
    scores_by_split,
)
from foldwise.score_tables.metric_names import Meaning, base_metric_name, meaning_of
from foldwise.score_tables.published import METRIC_ERROR, Published
from foldwise.score_tables.table import ScoreTable

_VALUE_NAMES = ("value", "score", "result", "mean")
_NAME_WITH_UNIT = re.compile(r"(.*[_ ])?(r?mse|mae|time|seconds|cost|size|(squared|absolute)[_ ]error)")
_LOSS_NAME = re.compile(r"(.*[_ ])?(err|error|loss|logloss|mape|brier)([_ ]rate)?")
_USE_THE_FOLDER = (
    "this file lacks the predictions and the splits of its results folder, which the tests need. "
    "Compare the folder instead."
)


def read_score_table(
    path: Path,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    test_train_ratio: float | None = None,
    options: Mapping[str, Any] | None = None,
) -> ScoreTable:
    """Read a file of scores, with a column for each model (wide) or a row for each score (long).

    `metric` picks among the metrics of a long table, or names that of a wide one. `options` are the reader
    keys of a data set's entry, such as `sheet` and `decimal`.
    """
    if test_train_ratio is not None and not 0 < test_train_ratio < np.inf:
        raise InputError(f"test_train_ratio is {test_train_ratio!r}. Give a number above 0, such as 0.25.")
    table, read_options = _load(path, options)
    if benchmark := read_benchmark(table, path, read_options):
        is_true_of_the_file = higher_is_better is False and table.lookup(METRIC_ERROR)
        if higher_is_better is not None and not is_true_of_the_file:
            raise InputError(f"{path.name} says what its scores are, so leave out higher_is_better.")
        return benchmark.as_table(metric, test_train_ratio)
    home = path.resolve().parent
    is_our_table = home.name == "tables" and path.stem.startswith("scores-") and _is_results(home.parent)
    if is_our_table or any(list(table.columns) == schema.names for schema in SCHEMAS.values()):
        _refuse_copies(path, home.parent if is_our_table else home)
        table = _with_note(table, _USE_THE_FOLDER)
        metric = metric or (path.stem.split("-")[1] if is_our_table else None)
    roles = columns.find_roles(table)
    table = _without_summaries(table, roles)
    table, names, metric = _score_columns(table, roles, metric)
    higher_is_better, notes = _direction(metric, higher_is_better)
    long = _long_form(
        columns.strip_annotations(table, names), roles, names, read_options, higher_is_better, path.stem
    )
    by_split = _by_split(table, long)
    values, folds = mean_scores(by_split), {name: own for name, own in by_split.items() if len(own) > 1}
    imputed = imputed_cells(long)
    scale_dependent = _has_a_unit(metric)
    return ScoreTable(
        path.name,
        metric,
        higher_is_better,
        values,
        folds,
        notes=(
            *(notice.message for notice in table.notices),
            *notes,
            *_notes(values, folds, scale_dependent, test_train_ratio),
            *describe_imputed(imputed),
            *describe_look_alikes(long),
        ),
        scale_dependent=scale_dependent,
        families=dict(zip(long["dataset"], long["family"], strict=True)) if "family" in roles else {},
        test_train_ratio=test_train_ratio,
        imputed=imputed,
    )


def read_published(path: Path, metric: str | None, options: Mapping[str, Any] | None = None) -> Published:
    """Read a table to set beside a study, with its scores in our metrics.

    `metric` says what the scores are, if the table does not.
    """
    table, read_options = _load(path, options)
    if benchmark := read_benchmark(table, path, read_options):
        return benchmark
    roles = columns.find_roles(table)
    table, parts, notes = _without_summaries(table, roles), [], []
    for name, meaning in _known_metrics(table, roles, metric).items():
        rows, names, _ = _score_columns(table, roles, name)
        rows = columns.strip_annotations(rows, names)
        long = _long_form(rows, roles, names, read_options, meaning.higher_is_better, path.stem)
        _by_split(rows, long)
        ids: list[int | None] = [None] * rows.rows
        if column := roles.get("task_id") or roles.get("dataset"):
            ids = columns.read_task_ids(rows, column, bare="task_id" in roles)
        signed = np.concatenate([columns.has_percent_sign(rows, column) for column in names])
        values, said = meaning.convert(long["value"].to_numpy(), f"{table.source}: {name}", signed)
        parts.append(long.assign(metric=meaning.metric, value=values, task_id=pd.Series(ids, dtype=object)))
        notes += [*(notice.message for notice in rows.notices), *said]
    scores = pd.concat(parts)
    return Published.of(path.name, scores, notes=(*dict.fromkeys(notes), *describe_look_alikes(scores)))


def _known_metrics(table: RawTable, roles: Mapping[str, str], metric: str | None) -> dict[str, Meaning]:
    """Return the table's name for each metric that a study computes too."""
    found = list(table.columns) if "model" in roles else []
    if "metric" in roles:
        found = list(dict.fromkeys(columns.read_names(table, roles["metric"])))
    elif metric is not None and not any(map(meaning_of, found)):
        found = [metric]
    names: dict[str, tuple[str, Meaning]] = {}
    for name in found:
        meaning = meaning_of(name)
        if meaning and (first := names.setdefault(meaning.metric, (name, meaning))[0]) != name:
            raise InputError(f"{table.source} has {meaning.metric} as {first!r} and {name!r}. Keep one.")
    if names:
        return dict(names.values())
    if "metric" in roles or metric is not None:
        raise InputError(
            f"{table.source}: a study has no score like {format_names(found)} to set beside the table's. "
            "Use a name that `foldwise metrics` lists."
        )
    raise InputError(
        f"{table.source} does not say what its scores are. Add metric=NAME, such as metric=accuracy, "
        "metric=error or metric=1-auc."
    )


def _load(path: Path, options: Mapping[str, Any] | None) -> tuple[RawTable, ReadOptions]:
    read_options = parse_options(options, path.name)
    label_columns = [name for names in columns.ROLE_NAMES.values() for name in names]
    table = load_table(path, read_options, Limits(), "dataset", label_columns)
    if len(table.columns) < 2:
        raise InputError(
            f"{table.source}: a table of scores needs a column of data sets, and then one for each model. "
            f"{table.describe_columns()} If they were not told apart, set separator."
        )
    return table, read_options


def _is_results(folder: Path) -> bool:
    return (folder / "manifest.json").is_file() and (folder / "datasets").is_dir()


def _refuse_copies(path: Path, folder: Path) -> None:
    """Refuse a table of ours that has noisy copies or subsamples, which only the manifest tells apart."""
    if _is_results(folder):
        records = Folder(folder).datasets.values()
        if len({record.family for record in records}) < len(records):
            raise InputError(
                f"{path} lists noisy copies or subsamples, or data sets on the same rows, which would each "
                "be counted. "
                f"Compare the folder instead: foldwise compare {folder}"
            )


def _with_note(table: RawTable, message: str) -> RawTable:
    return table.with_notices(Notice("note", "layout", f"{table.source}: {message}"))


def _without_summaries(table: RawTable, roles: Mapping[str, str]) -> RawTable:
    """Drop the rows of means or ranks with which papers end a table."""
    for role in (role for role in KEYS if role in roles):
        names = columns.read_names(table, roles[role])
        # Among data sets, a name such as "SE" or "SD" is a summary only at the end.
        labels = list(takewhile(columns.is_summary, reversed(names)))[::-1] if role == "dataset" else names
        summaries = [name for name in dict.fromkeys(labels) if columns.is_summary(name)]
        kept = np.flatnonzero(~np.isin(names, summaries))
        if summaries and len(kept):
            table = _with_note(
                table.take(kept), f"skipped {format_names(summaries)} as a summary of the other rows."
            )
    return table


def _score_columns(
    table: RawTable, roles: Mapping[str, str], metric: str | None
) -> tuple[RawTable, list[str], str]:
    """Return the rows and the columns that hold the scores, and their metric."""
    if "metric" in roles:
        found = np.array(columns.read_names(table, roles["metric"]), dtype=object)
        metric = _choose_metric(table, metric, list(dict.fromkeys(found)))
        table = table.take(np.flatnonzero(found == metric))
    others = [name for name in table.columns if name not in (*roles.values(), f"{UNNAMED}1")]
    if "model" in roles:
        others = [name for name in others if name != table.lookup(IMPUTED)]
    names = [name for name in others if not columns.is_role_name(name) and columns.holds_scores(table, name)]
    if "model" not in roles:
        not_models = columns.non_model_columns(names)
        names = [name for name in names if name not in not_models]
    if not names:
        raise InputError(f"{table.source}: no column holds scores. {table.describe_columns()}")
    if "model" not in roles:
        if words := [name for name in others if name not in names]:
            table = _with_note(table, f"ignored {format_names(words)} as holding no scores.")
        return table, names, metric or "score"
    generic = [name for name in names if normalize_name(name) in _VALUE_NAMES]
    if metric not in names and (generic or len(names) == 1):
        name = (generic or names)[0]
        if metric is None or generic or "metric" in roles:
            return table, [name], metric or ("score" if generic else name)
    if metric is None and not roles.keys() & {"dataset", "fold"}:
        raise InputError(
            f"{table.source}: its rows are models. If the columns are data sets, turn the table so that each "
            f"row is one. If they are metrics, choose with metric=NAME among {format_names(names)}."
        )
    metric = _choose_metric(table, metric, names)
    return table, [metric], metric


def _choose_metric(table: RawTable, metric: str | None, found: list[str]) -> str:
    if metric is None and len(found) > 1:
        raise InputError(
            f"{table.source} holds several metrics: {format_names(found)}. Choose one with metric=NAME."
        )
    check_choice(metric or found[0], found, f"{table.source}, metric")
    return metric or found[0]


def _direction(metric: str, given: bool | None) -> tuple[bool, list[str]]:
    """Return whether higher is better, and a note if that was guessed from the name."""
    name = base_metric_name(metric)
    if given is not None:
        return given, []
    if name in METRICS or name in ALIASES:
        known = METRICS[ALIASES.get(name, name)]
        if known.ideal is None:
            return known.higher_is_better, []
        return True, [
            f"Higher scores are taken as better, but {name} is best at {known.ideal:g}. To rank by it, "
            "give its distance from that, with higher_is_better=false."
        ]
    if (meaning := meaning_of(name)) and meaning.form == "one_minus":
        return meaning.higher_is_better, []
    # scikit-learn negates its losses, and says so in their names.
    higher = "neg_" in name or not (_LOSS_NAME.fullmatch(name) or _NAME_WITH_UNIT.fullmatch(name))
    word, other = ("Higher", "false") if higher else ("Lower", "true")
    return higher, [f"{word} scores are taken as better; if they are not, add higher_is_better={other}."]


def _has_a_unit(metric: str) -> bool:
    name = base_metric_name(metric)
    return METRICS[name].scale_dependent if name in METRICS else bool(_NAME_WITH_UNIT.fullmatch(name))


def _long_form(
    table: RawTable, roles: Mapping[str, str], names: list[str], options: ReadOptions, higher: bool, stem: str
) -> pd.DataFrame:
    """Return a row for each score, indexed by its row in `table`."""
    defaults = {"dataset": stem, "repeat": "", "fold": ""}
    labels = {role: columns.read_names(table, name) for role, name in roles.items() if role != "task_id"}
    keys = pd.DataFrame(defaults | labels, index=range(table.rows))
    if "model" in roles and (flags := table.lookup(IMPUTED)):
        keys[IMPUTED] = columns.read_flags(table, flags)
    parts = [keys.assign(value=columns.read_scores(table, name, options, higher)) for name in names]
    if "model" not in roles:
        parts = [part.assign(model=from_cell(name)) for part, name in zip(parts, names, strict=True)]
    return pd.concat(parts)


def _by_split(table: RawTable, long: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return each data set's scores, splits by models, provided that the models have the same splits."""
    check_scores(table, long)
    models, by_split = list(dict.fromkeys(long["model"])), {}
    for dataset, rows in long.groupby("dataset", sort=False):
        by_split[dataset] = scores_by_split(rows, models)
        _refuse_unpaired(table, rows, len(by_split[dataset]))
    return by_split


def _refuse_unpaired(table: RawTable, rows: pd.DataFrame, splits: int) -> None:
    sizes = rows.groupby("model", sort=False).size()
    if sizes.min() < splits:
        fewest, most = sizes.idxmin(), sizes.drop(sizes.idxmin()).idxmax()
        how = "other ones" if sizes[fewest] == sizes[most] else f"{sizes[most]:,}"
        raise InputError(
            f"{table.source}: on {rows['dataset'].iloc[0]!r}, {fewest!r} has "
            f"{count(sizes[fewest], 'fold')} and {most!r} has {how}. Scores on different splits cannot be "
            "compared as pairs. Run the models on the same splits, or give a failed fold an empty score."
        )


def _notes(
    values: pd.DataFrame, folds: Mapping[str, pd.DataFrame], scale_dependent: bool, ratio: float | None
) -> list[str]:
    notes = []
    if ratio is None and any(scores.index.get_level_values(0).has_duplicates for scores in folds.values()):
        notes.append(
            "The folds of each repeat are taken as one cross-validation, the same for all models. For "
            "another design, give test_train_ratio, the test rows over the training rows."
        )
    levels = values.abs().median(axis=1).dropna()
    if not scale_dependent and levels.max() > max(1, 100 * levels.min()):
        notes.append(
            "The data sets' scores differ more than a hundredfold. If each has its own unit, name the metric "
            "(such as metric=rmse), so that the largest do not decide."
        )
    return notes
