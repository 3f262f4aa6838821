"""Scoring a study's fits and writing them as a results folder."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.data.dataset import RowData
from foldwise.data.source_rows import SourceRows
from foldwise.errors import InputError
from foldwise.metrics.catalog import METRICS
from foldwise.metrics.metric import Metric
from foldwise.predictions import FitResult
from foldwise.resampling.split import Split
from foldwise.results import importance, parquet, tables
from foldwise.results.families import with_families
from foldwise.results.records import FORMAT, DatasetRecord, ModelRecord, Settings, encode_manifest
from foldwise.results.rows import fold_names
from foldwise.results.staging import Stage, staged
from foldwise.results.stored import StoredResults, load_results
from foldwise.results.subgroups import subgroup_rows
from foldwise.scoring.cell import CellResult
from foldwise.scoring.design import Design
from foldwise.scoring.summary import DatasetScores, applicable_metrics, score_dataset


@dataclass(frozen=True, eq=False)
class DatasetFits:
    """All that a study has computed on one data set."""

    record: DatasetRecord
    row_data: RowData
    splits: Sequence[Split]
    fits: Mapping[str, Sequence[FitResult]]  # by model: one for each split, role "all" included
    source_rows: SourceRows | None = None
    probed: Mapping[str, importance.ProbedFits] = field(default_factory=dict)  # by model
    # Of the models with several seeds: the same by seed, starting with those in `fits`.
    by_seed: Mapping[str, Mapping[int, Sequence[FitResult]]] = field(default_factory=dict, kw_only=True)

    def cell(self, design: Design, model: str) -> CellResult:
        """Join a model's fits, under all its seeds."""
        if model in self.by_seed:
            return CellResult.of_seeds(design, self.by_seed[model])
        return CellResult.of(design, self.fits[model])


def write_results(
    folder: Path,
    settings: Settings,
    models: Sequence[ModelRecord],
    datasets: Iterable[DatasetFits],
    manifest: Mapping[str, Any],
    study_yaml: str,
    extra_metrics: Sequence[Metric] = (),
    named_folds: bool = False,
) -> StoredResults:
    """Write a results folder, in place of any earlier results in it, and open it.

    `datasets` may be a generator: one data set is held at a time, and `manifest` is read after the last.
    `named_folds` says that one of them has `fold_names`.
    """
    positions = {model.name: position for position, model in enumerate(models)}
    with staged(folder) as stage:
        for name in (tables.SUMMARY, tables.SCORES):
            stage.append(name, tables.csv_header(name, named_folds))
        records, cells = [], []
        for position, dataset in enumerate(datasets):
            record = replace(dataset.record, family=dataset.record.family or dataset.record.name)
            scored = _score(dataset, settings, extra_metrics)
            subgroups = _score_subgroups(dataset, scored, settings, extra_metrics)
            folds = fold_names(dataset.splits, dataset.row_data, dataset.source_rows) if named_folds else None
            inputs = _write_importance(stage, position, dataset, scored, settings.alpha)
            for name, piece in tables.table_pieces(record, scored, subgroups, folds, inputs):
                header = b"" if name in stage else tables.csv_header(name)
                stage.append(name, header + tables.csv_lines(name, piece))
            cells.append(_write_parquet(stage, position, dataset, scored, positions))
            records.append(record)
        entries = [
            vars(record) | {"cells": own} for record, own in zip(with_families(records), cells, strict=True)
        ]
        ours = {
            "settings": settings,
            "datasets": entries,
            "models": list(models),
            "extra_metrics": [metric.as_record() for metric in extra_metrics],
            "files": stage.digests(),
        }
        stage.append("study.yaml", study_yaml.encode(errors="backslashreplace"))
        stage.append("manifest.json", encode_manifest({"format": FORMAT, **manifest, **ours}))
    return load_results(folder)


def summarize(dataset: DatasetFits, settings: Settings, extra_metrics: Sequence[Metric] = ()) -> pd.DataFrame:
    """Return one data set's rows of summary.csv, without writing anything."""
    pieces = tables.table_pieces(dataset.record, _score(dataset, settings, extra_metrics))
    return tables.to_frame(tables.SUMMARY, [next(piece for name, piece in pieces if name == tables.SUMMARY)])


def _metrics(design: Design, settings: Settings, extra_metrics: Sequence[Metric]) -> list[Metric]:
    ranking = settings.metrics.get(design.context.task)
    return applicable_metrics(design, [*METRICS.values(), *extra_metrics], ranking)


def _score(dataset: DatasetFits, settings: Settings, extra_metrics: Sequence[Metric]) -> DatasetScores:
    names = [metric.name for metric in extra_metrics]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"extra_metrics: two metrics are called {twice[0]!r}. Give one of them a `name`.")
    design = dataset.record.design(dataset.row_data, dataset.splits)
    return score_dataset(
        design,
        list(dataset.fits),
        partial(dataset.cell, design),
        _metrics(design, settings, extra_metrics),
        {},
        settings.alpha,
        settings.seed,
    )


def _score_subgroups(
    dataset: DatasetFits, scored: DatasetScores, settings: Settings, extra_metrics: Sequence[Metric]
) -> list[tuple]:
    metrics = _metrics(scored.design, settings, extra_metrics)
    cells = {model: partial(dataset.cell, scored.design, model) for model in dataset.fits}
    return subgroup_rows(
        dataset.record, scored, dataset.source_rows, cells, metrics, {}, settings.alpha, settings.seed
    )


def _write_importance(
    stage: Stage, position: int, dataset: DatasetFits, scored: DatasetScores, alpha: float
) -> list[tuple]:
    """Write the estimates of importance, if there are any, and return their rows of importance.csv."""
    if found := importance.measure_importance(scored.design, dataset.probed, scored.summary):
        table = importance.importance_table(found)
        stage.append(parquet.dataset_file(position, "importance"), parquet.to_bytes(table))
    return importance.csv_rows(dataset.record.name, found, alpha)


def _write_parquet(
    stage: Stage, position: int, dataset: DatasetFits, scored: DatasetScores, models: Mapping[str, int]
) -> list[dict[str, Any]]:
    """Write one data set's Parquet files, and return the manifest's entry for each of its cells."""
    design = scored.design
    files = {
        "rows": parquet.rows_table(design),
        "splits": parquet.splits_table(design.splits),
        "fits": parquet.fits_table(dataset.record.name, design.splits, dataset.fits),
    }
    if dataset.source_rows is not None:
        files["source_rows"] = parquet.source_rows_table(dataset.source_rows)
    if (extra := parquet.extra_scores_table(scored)).num_rows:
        files["extra_scores"] = extra
    if dataset.by_seed:
        files["seed_fits"] = parquet.seed_fits_table(dataset.record.name, design.splits, dataset.by_seed)
    for kind, table in files.items():
        stage.append(parquet.dataset_file(position, kind), parquet.to_bytes(table))
    entries: list[dict[str, Any]] = []
    for model in dataset.fits:
        cell = dataset.cell(design, model)
        entries.append({"model": model, "status": cell.status, "reason": cell.reason})
        if model in dataset.by_seed:
            entries[-1]["seeds"] = list(dataset.by_seed[model])
        for number, one in enumerate((cell, *cell.other_seeds)):
            if one.test is not None:
                name = parquet.predictions_file(position, models[model], number)
                stage.append(name, parquet.predictions_bytes(design, one))
        del cell, one  # before the next is built
    return entries
