"""The Parquet files of format 1: their names, and their columns in both directions.

Files are named by position in the manifest, so no name that a user chose ever becomes a path.
"""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, fields, replace
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.data.dataset import RowData
from foldwise.data.source_rows import SourceRows, Subgroups
from foldwise.metrics.metric import Metric
from foldwise.predictions import FIT_MEASURES, FitResult, Predictions, ScoreKind
from foldwise.resampling.split import Split
from foldwise.results.records import to_json_types
from foldwise.scoring.bootstrap_estimates import BootstrapEstimates
from foldwise.scoring.cell import CellResult, SplitScores, one_line
from foldwise.scoring.design import Design
from foldwise.scoring.summary import DatasetScores

_TEXT, _REAL, _ROW = pa.string(), pa.float64(), pa.int32()
# The name of each part in a file, and in a CellResult and a Design.
_PARTS = {"test": "test", "train": "train", "all": "apparent", "variance": "variance"}
_ROW_COLUMNS = {field.name: field.name for field in fields(RowData)} | {"groups": "group"}
_SCORE_KINDS: tuple[ScoreKind, ...] = ("proba", "decision")
# The size of a row group of predictions. Only one group is copied at a time, in writing and in reading.
_BLOCK_SCORES, _MIN_BLOCK_ROWS = 1 << 20, 1 << 10

FITS = pa.schema(
    {"dataset": _TEXT, "model": _TEXT, "repeat": pa.int64(), "fold": pa.int64(), "role": _TEXT}
    | {"status": _TEXT, "reason": _TEXT, "alone": pa.bool_()}
    | dict.fromkeys(FIT_MEASURES, _REAL)
    | {"size_unit": _TEXT, "chosen": _TEXT, "warnings": pa.list_(_TEXT)}
)
_SCORES = {"reason": _TEXT} | dict.fromkeys(("splits", "repeats", "estimates", "variance"), pa.list_(_REAL))
_EXTRA = pa.schema(
    {"model": _TEXT, "metric": _TEXT} | _SCORES | {"margin": _REAL, "seeds": pa.list_(pa.struct(_SCORES))}
)


def dataset_file(position: int, kind: str) -> str:
    """Return the name of a data set's file. `kind` is rows, source_rows, splits, fits or extra_scores."""
    return f"datasets/{position}/{kind}.parquet"


def predictions_file(dataset: int, model: int, seed: int = 0) -> str:
    """Return the name of a cell's predictions. `seed` is a position among its seeds."""
    return f"datasets/{dataset}/predictions-{model}{f'-{seed}' if seed else ''}.parquet"


def to_bytes(table: pa.Table) -> bytes:
    """Return `table` as a Parquet file."""
    return _write(table.schema, [table])


def _write(schema: pa.Schema, blocks: Iterable[pa.Table]) -> bytes:
    sink = io.BytesIO()  # it hands over its bytes without a copy
    # Row numbers mostly rise in small steps, so their differences take next to no space.
    deltas = [field.name for field in schema if field.type == _ROW]
    deltas += [f"{field.name}.list.element" for field in schema if field.type == pa.large_list(_ROW)]
    with pq.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=[field.name for field in schema if field.type == _TEXT],
        column_encoding=dict.fromkeys(deltas, "DELTA_BINARY_PACKED"),
        write_statistics=False,
    ) as writer:
        for block in blocks:
            writer.write_table(block)
    return sink.getvalue()


def from_bytes(content: bytes) -> pa.Table:
    """Return the table in a Parquet file."""
    pa.default_memory_pool().release_unused()  # or Arrow keeps the memory of the last file beside this one
    return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def rows_table(design: Design) -> pa.Table:
    """Return rows.parquet: a column for each field of the row data."""
    arrays = design.row_data.arrays()
    arrays = {name: array.astype(np.int64) if _is_whole(array) else array for name, array in arrays.items()}
    arrays["y"] = arrays["y"].astype(np.int32 if design.context.classes else float)
    return pa.table({_ROW_COLUMNS[name]: array for name, array in arrays.items()})


def read_rows(table: pa.Table) -> RowData:
    """Invert `rows_table`."""
    stored = {name: column for name, column in _ROW_COLUMNS.items() if column in table.column_names}
    return RowData(**{name: _to_numpy(table[column]) for name, column in stored.items()})


def source_rows_table(source_rows: SourceRows) -> pa.Table:
    """Return source_rows.parquet. Subgroup columns go by position, since a user's name may be any of ours."""
    columns = dict(source_rows.columns)
    for position, subgroups in enumerate(source_rows.subgroups.values()):
        columns[f"subgroup_{position}"] = subgroups.values
        columns[f"level_{position}"] = pa.array(subgroups.codes, pa.int16())
    return pa.table(columns)


def read_source_rows(table: pa.Table, levels: Mapping[str, tuple[str, ...]]) -> SourceRows:
    """Invert `source_rows_table`, given the levels of each subgroup column."""
    columns = {name: table[name].combine_chunks() for name in table.column_names}
    subgroups = {
        name: Subgroups(
            columns.pop(f"subgroup_{position}"), names, _to_numpy(columns.pop(f"level_{position}"))
        )
        for position, (name, names) in enumerate(levels.items())
    }
    return SourceRows(columns, subgroups)


def splits_table(splits: Sequence[Split]) -> pa.Table:
    """Return splits.parquet. Training rows are left out where they are simply all the others."""
    trains = [
        None if split.given_train is None else Split.of(split.rows, split.train, split.test).given_train
        for split in splits
    ]
    return pa.table(
        {
            "repeat": pa.array([split.repeat for split in splits], pa.int64()),
            "fold": pa.array([split.fold for split in splits], pa.int64()),
            "role": [split.role for split in splits],
            "test": _row_lists([split.test for split in splits]),
            "train": _row_lists(trains),
        }
    )


def read_splits(table: pa.Table, rows: int) -> list[Split]:
    """Invert `splits_table`, for a data set of so many rows."""
    tests, trains = _read_row_lists(table["test"], rows), _read_row_lists(table["train"], rows)
    numbering = zip(*(table[name].to_pylist() for name in ("repeat", "fold", "role")), strict=True)
    return [
        Split(rows, test, train, *rest) for test, train, rest in zip(tests, trains, numbering, strict=True)
    ]


def predictions_bytes(design: Design, cell: CellResult) -> bytes:
    """Return the file of a cell's predictions, each with the split and the row that it is for."""
    parts = {part: one for part, name in _PARTS.items() if (one := getattr(cell, name)) is not None}
    kind = next((one.score_kind for one in parts.values() if one.y_score is not None), "")
    classes = design.context.classes
    scores = [f"{kind}_{position}" for position in range(classes if kind else 0)]
    columns = {"part": _TEXT, "split": _ROW, "row": _ROW, "y_pred": _ROW if classes else _REAL}
    schema = pa.schema(columns | dict.fromkeys(scores, _REAL))
    step = max(_MIN_BLOCK_ROWS, _BLOCK_SCORES // max(1, len(scores)))

    def blocks() -> Iterator[pa.Table]:
        for part, predictions in parts.items():
            rows = getattr(design, _PARTS[part])
            for start in range(0, len(predictions), step):
                block = slice(start, start + step)
                some = predictions.take(block)
                y_score = [pa.nulls(len(some))] * len(scores) if some.y_score is None else some.y_score.T
                arrays = [pa.repeat(part, len(some)), rows.split[block], rows.row[block], some.y_pred]
                yield pa.table([*arrays, *y_score], schema=schema)

    return _write(schema, blocks())


def read_predictions(source: IO[bytes], design: Design, cell: CellResult) -> CellResult:
    """Return `cell` with the predictions of `predictions_bytes`."""
    file = pq.ParquetFile(source, pre_buffer=False)
    names = file.schema_arrow.names
    kind: ScoreKind = next((kind for kind in _SCORE_KINDS if f"{kind}_0" in names), "")
    scores = [f"{kind}_{position}" for position in range(design.context.classes if kind else 0)]
    table = file.read(["part", "row", "y_pred", *scores[:1]], use_threads=False)
    y_score = _read_matrix(file, scores, table.num_rows) if scores else None
    found: dict[str, Any] = {}
    start = 0
    for run in table["part"].value_counts().to_pylist():  # each part is one run of rows
        attribute, part = _PARTS[run["values"]], table.slice(start, run["counts"])
        if not np.array_equal(part["row"].to_numpy(), getattr(design, attribute).row):
            raise ValueError("its rows are not those of the splits")
        found[attribute] = Predictions(_to_numpy(part["y_pred"]))
        if y_score is not None and not part[scores[0]].null_count:
            own = y_score[start : start + len(part)]
            found[attribute] = replace(found[attribute], y_score=own, score_kind=kind)
        start += len(part)
    return replace(cell, test=found.pop("test"), **found)


def _read_matrix(file: pq.ParquetFile, names: Sequence[str], rows: int) -> np.ndarray:
    """Return those columns side by side, reading one row group at a time."""
    matrix, start = np.empty((rows, len(names))), 0
    for group in range(file.num_row_groups):
        block = file.read_row_group(group, names, use_threads=False)
        np.stack([block[name].to_numpy() for name in names], axis=1, out=matrix[start : start + len(block)])
        start += len(block)
    return matrix


def fits_table(dataset: str, splits: Sequence[Split], cells: Mapping[str, Sequence[FitResult]]) -> pa.Table:
    """Return fits.parquet: a row for each model and split."""
    fits = [fit for cell in cells.values() for fit in cell]
    columns: dict[str, list[Any]] = {
        "dataset": [dataset] * len(fits),
        "model": [model for model, cell in cells.items() for _ in cell],
        "reason": [fit.reason and one_line(fit.reason) for fit in fits],
        "chosen": [json.dumps(to_json_types(fit.chosen)) if fit.chosen else "{}" for fit in fits],
        "warnings": [[one_line(warning) for warning in fit.warnings] for fit in fits],
    }
    for name in ("repeat", "fold", "role"):
        columns[name] = [getattr(split, name) for split in splits] * len(cells)
    for name in ("status", "alone", "size_unit", *FIT_MEASURES):
        columns[name] = [getattr(fit, name) for fit in fits]
    return pa.table(columns, schema=FITS)


def seed_fits_table(
    dataset: str, splits: Sequence[Split], cells: Mapping[str, Mapping[int, Sequence[FitResult]]]
) -> pa.Table:
    """Return seed_fits.parquet: the same with a column `seed`, for each seed after a model's first."""
    return pa.concat_tables(
        fits_table(dataset, splits, {model: fits}).append_column("seed", pa.repeat(seed, len(fits)))
        for model, by_seed in cells.items()
        for seed, fits in list(by_seed.items())[1:]
    )


def extra_scores_table(scored: DatasetScores) -> pa.Table:
    """Return the scores of the extra metrics, stored whole because a reader cannot compute them again."""
    rows = [
        {
            "model": model,
            "metric": scores.name,
            **_scores_row(scores),
            "margin": scored.margins[model, scores.name],
            "seeds": list(map(_scores_row, scores.seeds)),
        }
        for model, of_model in scored.split_scores.items()
        for scores in of_model
        if scores.metric.source
    ]
    return pa.Table.from_pylist(rows, schema=_EXTRA)


def read_extra_scores(table: pa.Table, metrics: Mapping[str, Metric]) -> dict[str, dict[str, SplitScores]]:
    """Return the scores of `extra_scores_table`, by model and metric."""
    found: dict[str, dict[str, SplitScores]] = {}
    for row in table.to_pylist():
        found.setdefault(row["model"], {})[row["metric"]] = _read_scores(row, metrics[row["metric"]])
    return found


def _scores_row(scores: SplitScores) -> dict[str, Any]:
    return {
        "reason": one_line(scores.problem),
        "splits": scores.splits,
        "repeats": scores.repeats,
        "variance": scores.variance,
        "estimates": scores.estimates and astuple(scores.estimates),
    }


def _read_scores(row: Mapping[str, Any], metric: Metric) -> SplitScores:
    return SplitScores(
        metric,
        np.array(row["splits"], dtype=float),
        np.array(row["repeats"], dtype=float),
        row["estimates"] and BootstrapEstimates(*row["estimates"]),
        row["reason"],
        variance=np.array(row["variance"], dtype=float) if row.get("variance") else None,
        seeds=tuple(_read_scores(seed, metric) for seed in row.get("seeds") or ()),
    )


def _row_lists(parts: Sequence[np.ndarray | None]) -> pa.Array:
    offsets = np.cumsum([0, *(0 if part is None else len(part) for part in parts)])
    present = [part for part in parts if part is not None]
    values = np.concatenate([np.empty(0, np.int32), *present], dtype=np.int32)
    return pa.LargeListArray.from_arrays(offsets, values, mask=pa.array([part is None for part in parts]))


def _read_row_lists(column: pa.ChunkedArray, rows: int) -> list[Any]:
    lists = column.combine_chunks()
    values, offsets = _to_numpy(lists.values), lists.offsets.to_pylist()
    if len(values) and not 0 <= values.min() <= values.max() < rows:
        raise ValueError("a split names a row that the data set lacks")
    absent = lists.is_null().to_pylist()
    return [None if absent[i] else values[offsets[i] : offsets[i + 1]] for i in range(len(lists))]


def _is_whole(array: np.ndarray) -> bool:
    return array.dtype.kind in "iu"


def _to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    values = column.to_numpy()
    return values.astype(np.intp) if _is_whole(values) else values
