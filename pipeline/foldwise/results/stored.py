"""A study's results as a Python object. Files are read when they are first asked for."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.data.source_rows import SourceRows
from foldwise.errors import InputError, check_choice
from foldwise.formatting import count
from foldwise.predictions import Predictions
from foldwise.resampling.split import Split
from foldwise.results import parquet, tables
from foldwise.results.folder import Folder
from foldwise.results.importance import OTHER_COSTS, InputImportance, csv_rows
from foldwise.results.index import ResultsIndex
from foldwise.results.options import Presentation
from foldwise.results.rows import fold_names, implied_source_rows, rows_frame, unite_source_rows
from foldwise.results.subgroups import stored_extra_scores, subgroup_rows
from foldwise.scoring.cell import CellResult, CellScorer
from foldwise.scoring.design import Design
from foldwise.scoring.seeds import seed_mean
from foldwise.scoring.summary import DatasetScores, ScoreLookup, applicable_metrics, score_dataset


class StoredResults:
    """The results in one folder, or in several that were merged (`folder` is then the first)."""

    def __init__(self, index: ResultsIndex) -> None:
        self.index = index
        self.folder = index.folders[0].path
        self.manifest = index.manifest
        self.settings = index.settings
        self.datasets = index.datasets
        self.models = index.models
        self.metrics = index.metrics
        self.presentation = Presentation()
        # Where that selects or renames: the results with the hidden models too, and as they were before.
        self.with_hidden: StoredResults = self
        self.unselected: StoredResults = self
        self._designs: dict[str, Design] = {}
        self._source_rows: dict[str, SourceRows | None] = {}

    def __repr__(self) -> str:
        sizes = f"{count(len(self.models), 'model')} on {count(len(self.datasets), 'data set')}"
        return f"<{type(self).__name__}: {sizes}, in {self.folder}>"

    @property
    def hidden_models(self) -> list[str]:
        """The models that a report leaves out. Adjustments for many tests still count them."""
        return [model for model in self.with_hidden.models if model not in self.models]

    @property
    def hidden_datasets(self) -> list[str]:
        """The data sets that a report leaves out, by their stored names and without their variants."""
        records, names = self.unselected.datasets, self.presentation.names
        originals = (name for name, record in records.items() if record.base not in records)
        return [name for name in originals if names.get(name, name) not in self.datasets]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each data set, model and metric."""
        return self._table(tables.SUMMARY)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each data set, model, outer split and metric."""
        return self._table(tables.SCORES)

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """The value under each seed, for each data set, metric and model that `model_seeds` refitted."""
        return self._table(tables.SEEDS)

    @cached_property
    def bootstrap(self) -> pd.DataFrame:
        """All four estimates of each score, for the data sets that were bootstrapped."""
        return self._table(tables.BOOTSTRAP)

    @cached_property
    def subgroups(self) -> pd.DataFrame:
        """A row for each data set, model, level of a subgroup column and metric."""
        return self._table(tables.SUBGROUPS)

    @cached_property
    def importance(self) -> pd.DataFrame:
        """A row for each data set, model and input: how much worse the score gets when that is shuffled."""
        return self._table(tables.IMPORTANCE)

    def importance_estimates(self, dataset: str) -> list[InputImportance]:
        """Return what lies behind a data set's rows of `importance`, in the metric of its own study."""
        found = []
        for model, (folder, stored_name) in self.index.cells[dataset].items():
            other_costs = folder.datasets[dataset].costs != self.datasets[dataset].costs
            for row in folder.importance(dataset, stored_name):
                if other_costs and self.metrics[row.metric].uses_costs:
                    row = InputImportance(model, row.input, row.metric, reason=OTHER_COSTS)
                found.append(row._replace(model=model))
        return found

    @cached_property
    def lookup(self) -> ScoreLookup:
        """The summary, indexed by data set, model and metric."""
        return tables.index_summary(self.summary)

    @cached_property
    def fits(self) -> pd.DataFrame:
        """A row for each fit: its status, times, size, chosen hyperparameters and warnings."""
        cells, seeds = [parquet.FITS.empty_table()], []
        for dataset, locations in self.index.cells.items():
            for model, (folder, stored_name) in locations.items():
                for number, seed in enumerate(self.seeds_of(dataset, model)):
                    table = folder.fits(dataset, stored_name, number)
                    table = table.set_column(0, "dataset", pa.repeat(dataset, table.num_rows))
                    cells.append(table.set_column(1, "model", pa.repeat(model, table.num_rows)))
                    seeds.append(seed)
        table = pa.concat_tables(cells)
        frame = table.drop_columns(["chosen", "warnings"]).to_pandas(ignore_metadata=True, use_threads=False)
        chosen: list[dict] = [
            {} if text == "{}" else json.loads(text) for text in table["chosen"].to_pylist()
        ]
        frame["chosen"] = pd.Series(chosen, dtype=object)
        frame["warnings"] = pd.Series(map(tuple, table["warnings"].to_pylist()), dtype=object)
        if self.seeded_models(self.datasets):
            frame["seed"] = np.repeat(seeds, [cell.num_rows for cell in cells[1:]])
        if names := self._fold_groups():
            keys = zip(*(frame[key] for key in ("dataset", "role", "repeat", "fold")), strict=True)
            frame[tables.FOLD_GROUP.name] = [names.get(key, "") for key in keys]
        return frame

    def _fold_groups(self) -> dict[tuple, str]:
        return {
            (dataset, split.role, split.repeat, split.fold): name
            for dataset, record in self.datasets.items()
            if "group" in record.about
            for split, name in zip(self.design(dataset).outer, self.fold_names(dataset), strict=False)
        }

    def splits(self, dataset: str) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return (train, test) row numbers of each outer split; usable as scikit-learn's `cv=`."""
        return [(split.train.copy(), split.test.copy()) for split in self.design(dataset).outer]

    def split_objects(self, dataset: str) -> list[Split]:
        """Return the outer splits. They spell out their training rows only on demand."""
        return self.design(dataset).outer

    def groups(self, dataset: str) -> np.ndarray | None:
        """Return a group number for each row, or None if no group was declared."""
        return self.design(dataset).row_data.groups

    def rows(self, dataset: str) -> pd.DataFrame:
        """Return row, source_row, then id, group, weight and the subgroup columns as the user wrote them."""
        row_data = self.design(dataset).row_data
        return rows_frame(self.source_rows(dataset) or implied_source_rows(self.datasets[dataset], row_data))

    def source_rows(self, dataset: str) -> SourceRows | None:
        """Return what the folders store of a data set's rows as the user knows them, if anything."""
        if dataset not in self._source_rows:
            stored = [
                folder.source_rows(dataset) for folder in self.index.folders if dataset in folder.datasets
            ]
            self._source_rows[dataset] = unite_source_rows(stored)
        return self._source_rows[dataset]

    def fold_names(self, dataset: str) -> list[str]:
        """Return the one group that each outer split tests, or "". It is empty if no split tests just one."""
        design = self.design(dataset)
        if design.row_data.groups is None:
            return []
        return fold_names(design.outer, design.row_data, self.source_rows(dataset))

    def predictions(self, dataset: str, model: str, seed: int | None = None) -> pd.DataFrame:
        """Return repeat, fold, row, y_true, y_pred, then proba_<label> or decision_<label>.

        They are of the study's own seed, unless `seed` names another of `model_seeds`.
        """
        by_seed, design = self.predictions_by_seed(dataset, model), self.design(dataset)
        seeds = self.seeds_of(dataset, model)
        if seed is not None and seed not in seeds:
            raise InputError(
                f"Model {model!r} was not fitted with the seed {seed!r} on {dataset!r}. "
                f"Choose from: {', '.join(map(str, seeds))}."
            )
        predictions = by_seed[0 if seed is None else seeds.index(seed)]
        rows, labels = design.test, design.context.labels
        columns = {
            "repeat": design.repeat[rows.split],
            "fold": design.fold[rows.split],
            "row": rows.row,
            "y_true": rows.data.y if labels is None else labels[rows.data.y],
            "y_pred": predictions.y_pred if labels is None else labels[predictions.y_pred],
        }
        if predictions.y_score is not None:
            for label, scores in zip(design.context.class_names, predictions.y_score.T, strict=True):
                columns[f"{predictions.score_kind}_{label}"] = scores
        return pd.DataFrame(columns)

    def confusion(self, dataset: str, model: str) -> pd.DataFrame:
        """Return the rows of each actual class (down) by predicted class (across), over a repeat's splits.

        With several repeats or seeds it is their mean, as tp, fn, fp and tn are.
        """
        counts, design = self.confusion_counts(dataset, model), self.design(dataset)
        classes = list(design.context.class_names)
        return pd.DataFrame(
            counts if design.repeats == 1 else counts / design.repeats,
            index=pd.Index(classes, name="actual"),
            columns=pd.Index(classes, name="predicted"),
        )

    def confusion_counts(self, dataset: str, model: str) -> np.ndarray:
        """Return the same as an array, summed over the repeats."""
        by_seed, design = self.predictions_by_seed(dataset, model), self.design(dataset)
        if not design.context.classes:
            raise InputError(f"Data set {dataset!r} is for regression, so it has no confusion matrix.")
        return seed_mean([design.batch(predictions).confusion() for predictions in by_seed])

    def seeds_of(self, dataset: str, model: str) -> tuple[int, ...]:
        """Return the seeds with which a model was fitted on a data set. The first is its study's own."""
        folder, stored_name = self.index.cells[dataset][model]
        return folder.seeds[dataset, stored_name]

    def seeded_models(self, datasets: Iterable[str]) -> dict[str, int]:
        """Return the models that were fitted with several seeds on any of `datasets`, and with how many."""
        return {
            model: seeds
            for dataset in datasets
            for model in self.models_on(dataset)
            if (seeds := len(self.seeds_of(dataset, model))) > 1
        }

    def design(self, dataset: str) -> Design:
        """Return the rows and splits that a data set's models share."""
        if dataset not in self._designs:
            check_choice(dataset, self.datasets, "dataset")
            folder = next(folder for folder in self.index.folders if dataset in folder.datasets)
            self._designs[dataset] = folder.design(self.datasets[dataset])
        return self._designs[dataset]

    def models_on(self, dataset: str) -> list[str]:
        """Return the models that were run on a data set, whether or not they failed."""
        return list(self.index.cells[dataset])

    def test_predictions(self, dataset: str, model: str) -> Predictions:
        """Return a model's predictions for the rows `design(dataset).test`, with classes as positions."""
        return self.predictions_by_seed(dataset, model)[0]

    def predictions_by_seed(self, dataset: str, model: str) -> list[Predictions]:
        """Return the same for each of the model's seeds."""
        cell = self._cell(dataset, model)
        if cell.status != "ok":
            raise InputError(
                f"Model {model!r} has no predictions on {dataset!r} ({cell.status}): {cell.reason}"
            )
        if cell.test is None:
            raise InputError(f"Data set {dataset!r} was grown to measure time, and has no predictions.")
        return cell.test_by_seed

    def variance_scores(self, dataset: str, models: Sequence[str], metric: str) -> np.ndarray | None:
        """Return the scores on the splits that serve only the standard errors, models by splits, if any."""
        design, locations = self.design(dataset), self.index.cells[dataset]
        if not design.variance_splits or self.metrics[metric].needs == "fit":
            return None
        scores = np.full((len(models), len(design.variance_splits)), np.nan)
        for position, model in enumerate(models):
            if np.isfinite(self.lookup.score(dataset, model, metric).value):
                folder, name = locations[model]
                if stored := folder.extra_scores(dataset).get(name, {}).get(metric):
                    scores[position] = stored.variance
                else:
                    scorer = CellScorer(design, self._cell(dataset, model))
                    scores[position] = scorer.variance_scores(self.metrics[metric])
        return scores

    def _cell(self, dataset: str, model: str) -> CellResult:
        design = self.design(dataset)
        check_choice(model, self.index.cells[dataset], f"Models on data set {dataset!r}")
        folder, stored_name = self.index.cells[dataset][model]
        return folder.cell(dataset, stored_name, design)

    def _table(self, name: str) -> pd.DataFrame:
        if self.index.rescored:
            return tables.to_frame(name, self._rescored_pieces.pop(name, []))
        return self.index.folders[0].table(name)

    @cached_property
    def _rescored_pieces(self) -> dict[str, list[pa.Table]]:
        """The tables that a study with these options would have written."""
        pieces = defaultdict(list)
        folds = {dataset: self.fold_names(dataset) for dataset in self.datasets}
        named_folds = any(folds.values())
        for dataset, record in self.datasets.items():
            scored = self._rescore(dataset)
            subgroups = self._rescore_subgroups(dataset, scored)
            names = folds[dataset] if named_folds else None
            inputs = csv_rows(dataset, self.importance_estimates(dataset), self.settings.alpha)
            for name, piece in tables.table_pieces(record, scored, subgroups, names, inputs):
                pieces[name].append(piece)
        return pieces

    def _rescore_subgroups(self, dataset: str, scored: DatasetScores) -> list[tuple]:
        record, locations, design = self.datasets[dataset], self.index.cells[dataset], scored.design
        if not record.subgroups:
            return []
        return subgroup_rows(
            record,
            scored,
            self.source_rows(dataset),
            {model: partial(self._cell, dataset, model) for model in locations},
            applicable_metrics(design, self.metrics.values(), self.settings.metrics.get(record.task)),
            stored_extra_scores(dataset, locations, self.settings.alpha),
            self.settings.alpha,
            self.settings.seed,
        )

    def _rescore(self, dataset: str) -> DatasetScores:
        locations, design = self.index.cells[dataset], self.design(dataset)
        folders = {location.folder for location in locations.values()}
        extra = {folder: folder.extra_scores(dataset) for folder in folders}
        ranking = self.settings.metrics.get(design.context.task)
        return score_dataset(
            design,
            list(locations),
            lambda model: self._cell(dataset, model),
            applicable_metrics(design, self.metrics.values(), ranking),
            {model: extra[folder].get(name, {}) for model, (folder, name) in locations.items()},
            self.settings.alpha,
            self.settings.seed,
        )


def load_results(folder: str | os.PathLike[str], **options: Any) -> StoredResults:
    """Open a results folder, perhaps under other `ComparisonOptions`. It runs no code and changes no file."""
    return StoredResults(ResultsIndex.of(Folder(Path(folder).expanduser())).with_options(**options))
