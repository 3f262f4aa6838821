"""The CSV tables of a results folder. Text stays text, and every float comes back exactly."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, fields
from operator import attrgetter

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from foldwise.formatting import from_cell, to_cell
from foldwise.results.records import DatasetRecord
from foldwise.scoring.aggregate import NO_PLUS_FORM, Score
from foldwise.scoring.bootstrap_estimates import BootstrapEstimates
from foldwise.scoring.cell import SplitScores, one_line
from foldwise.scoring.level_scores import LevelScore
from foldwise.scoring.summary import DatasetScores, ScoreLookup

SUMMARY, SCORES, BOOTSTRAP = "summary.csv", "scores.csv", "bootstrap.csv"
SEEDS, SUBGROUPS, IMPORTANCE = "seeds.csv", "subgroups.csv", "importance.csv"
OPTIONAL = (BOOTSTRAP, SEEDS, SUBGROUPS, IMPORTANCE)  # written only if they have rows
# The last column of scores.csv, if some split of the study tests one whole group: that group's name.
FOLD_GROUP = pa.field("group", pa.string())

_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_TEXT, _WHOLE, _REAL = pa.string(), pa.int64(), pa.float64()
_TYPES = dict.fromkeys(("dataset", "model", "resampling", "metric", "how", "status", "reason"), _TEXT)
_TYPES |= dict.fromkeys(("splits", "repeat", "fold", "rows", "seed"), _WHOLE)
_TYPES |= dict.fromkeys(("column", "level", "input"), _TEXT)
_SCORE_COLUMNS = [field.name for field in fields(Score)]
_ESTIMATE_COLUMNS = [field.name for field in fields(BootstrapEstimates)]


def _schema(*names: str) -> pa.Schema:
    return pa.schema([(name, _TYPES.get(name, _REAL)) for name in names])


SCHEMAS = {
    SUMMARY: _schema("dataset", "model", "resampling", "metric", *_SCORE_COLUMNS),
    SCORES: _schema("dataset", "model", "resampling", "repeat", "fold", "metric", "value"),
    SEEDS: _schema("dataset", "model", "seed", "metric", "value"),
    BOOTSTRAP: _schema("dataset", "model", "metric", *_ESTIMATE_COLUMNS, "reason"),
    SUBGROUPS: _schema("dataset", "model", "column", "level", "metric", *LevelScore._fields),
    IMPORTANCE: _schema("dataset", "model", "input", "metric", "value", "low", "high"),
}


def table_pieces(
    record: DatasetRecord,
    scored: DatasetScores,
    subgroups: Sequence[tuple] = (),
    fold_names: Sequence[str] | None = None,
    importance: Sequence[tuple] = (),
) -> Iterator[tuple[str, pa.Table]]:
    """Yield one data set's rows of each table, a piece at a time, each with the table's name.

    Unless `fold_names` is None, the scores get the column FOLD_GROUP.
    """
    scheme, columns_of = record.resampling["name"], attrgetter(*_SCORE_COLUMNS)
    summary = [
        (record.name, model, scheme, metric, *columns_of(score))
        for model, scores in scored.summary.items()
        for metric, score in scores.items()
    ]
    yield SUMMARY, _from_rows(SUMMARY, summary)
    for model in scored.split_scores:
        piece = _scores_piece(record, model, scored)
        if fold_names is not None:
            names = pa.array(fold_names or [""], _TEXT)
            each = np.arange(len(names)).repeat(piece.num_rows // len(names))
            piece = piece.append_column(FOLD_GROUP, names.take(each))
        yield SCORES, piece
    if scored.by_seed:
        rows = [
            (record.name, model, seed, metric, value)
            for (model, metric), values in scored.by_seed.items()
            for seed, value in values.items()
        ]
        yield SEEDS, _from_rows(SEEDS, rows)
    if subgroups:
        yield SUBGROUPS, _from_rows(SUBGROUPS, subgroups)
    if importance:
        yield IMPORTANCE, _from_rows(IMPORTANCE, importance)
    if record.change and record.change.changes_training_rows:
        return  # the stored training rows are not those that the models saw
    estimates = [
        (record.name, model, scores.name, *astuple(scores.estimates), _estimates_reason(scores))
        for model, of_model in scored.split_scores.items()
        for scores in of_model
        if scores.estimates
    ]
    if estimates:
        yield BOOTSTRAP, _from_rows(BOOTSTRAP, estimates)


def to_frame(name: str, pieces: Iterable[pa.Table]) -> pd.DataFrame:
    """Join the pieces of the table `name`."""
    return pa.concat_tables(list(pieces) or [SCHEMAS[name].empty_table()]).to_pandas(use_threads=False)


def index_summary(summary: pd.DataFrame) -> ScoreLookup:
    """Return the rows of a summary by data set, model and metric."""
    keys, columns = (
        zip(*(summary[name].tolist() for name in names), strict=True)
        for names in (("dataset", "model", "metric"), _SCORE_COLUMNS)
    )
    return ScoreLookup({key: Score(*values) for key, values in zip(keys, columns, strict=True)})


def csv_header(name: str, named_folds: bool = False) -> bytes:
    """Return the first line of the table `name`."""
    return ",".join(_stored_schema(name, named_folds).names).encode() + b"\n"


def csv_lines(name: str, piece: pa.Table) -> bytes:
    """Return a piece of the table `name` as CSV, with no text that a spreadsheet would run."""
    piece = _map_text(piece, to_cell)
    if name != SCORES:  # the tables that people open are quoted cell by cell, which Arrow cannot do
        rows = zip(*(column.to_pylist() for column in piece.columns), strict=True)
        return "".join(",".join(map(_csv_field, row)) + "\n" for row in rows).encode()
    try:
        return _write_csv(piece, "none")
    except pa.ArrowInvalid:  # Arrow quotes all text or none, so only a piece that needs quotes gets them
        return _write_csv(piece, "needed")


def parse_csv(name: str, content: bytes) -> pd.DataFrame:
    """Return the table `name` from its file's content."""
    schema = _stored_schema(name, content.startswith(csv_header(name, named_folds=True)))
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=16 << 20),
        csv.ParseOptions(newlines_in_values=True),
        csv.ConvertOptions(column_types=schema, null_values=[""], include_columns=schema.names),
    )
    return to_frame(name, [_map_text(table, from_cell)])


def _stored_schema(name: str, named_folds: bool) -> pa.Schema:
    return SCHEMAS[name].append(FOLD_GROUP) if named_folds and name == SCORES else SCHEMAS[name]


def _from_rows(name: str, rows: Sequence[tuple]) -> pa.Table:
    schema = SCHEMAS[name]
    columns = [
        pa.array([row[i] for row in rows], field.type, from_pandas=True) for i, field in enumerate(schema)
    ]
    return pa.table(columns, schema=schema)


def _scores_piece(record: DatasetRecord, model: str, scored: DatasetScores) -> pa.Table:
    design, whole = scored.design, [scores for scores in scored.split_scores[model] if scores.label is None]
    splits, metrics = len(design.outer), len(whole)
    columns = [
        *(pa.repeat(text, splits * metrics) for text in (record.name, model, record.resampling["name"])),
        np.repeat(design.repeat, metrics),
        np.repeat(design.fold, metrics),
        pa.array([scores.name for scores in whole]).take(np.tile(np.arange(metrics), splits)),
        pa.array(np.column_stack([scores.splits for scores in whole]).ravel(), from_pandas=True),
    ]
    return pa.table(columns, schema=SCHEMAS[SCORES])


def _estimates_reason(scores: SplitScores) -> str:
    if scores.problem or scores.metric.loss:
        return one_line(scores.problem)
    return f"{scores.name} {NO_PLUS_FORM}"


def _csv_field(value: str | float | None) -> str:
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"' if _NEEDS_QUOTES.search(value) else value
    return "" if value is None or math.isnan(value) else str(value)


def _write_csv(table: pa.Table, quoting: str) -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(table, sink, csv.WriteOptions(include_header=False, quoting_style=quoting))
    return sink.getvalue().to_pybytes()


def _map_text(table: pa.Table, convert: Callable[[str], str]) -> pa.Table:
    """Apply `convert` to every text, once for each distinct one."""

    def converted(column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        if column.type != _TEXT or all(convert(text) == text for text in column.unique().to_pylist()):
            return column
        coded = column.combine_chunks().dictionary_encode()
        return pa.array(map(convert, coded.dictionary.to_pylist()), _TEXT).take(coded.indices)

    return pa.table(list(map(converted, table.columns)), schema=table.schema)
