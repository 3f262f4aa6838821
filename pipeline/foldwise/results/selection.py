"""Some of a study's models and data sets, perhaps under other names, for a report. No score changes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import pandas as pd

from foldwise.errors import InputError, check_choice
from foldwise.metrics.catalog import find_metric
from foldwise.results.index import CellLocation, ResultsIndex
from foldwise.results.options import Presentation
from foldwise.results.records import DatasetRecord, ModelRecord
from foldwise.results.stored import StoredResults

Record = TypeVar("Record", DatasetRecord, ModelRecord)


class _Selection(StoredResults):
    """The given records of `source`, each under the name that it has there."""

    def __init__(
        self, source: StoredResults, datasets: Mapping[str, DatasetRecord], models: Mapping[str, ModelRecord]
    ) -> None:
        self._source = source
        self._new_names = {
            "dataset": {name: record.name for name, record in datasets.items()},
            "model": {name: record.name for name, record in models.items()},
        }
        index, control = source.index, source.settings.control
        folders = {folder: folder.renamed(self._new_names["dataset"]) for folder in index.folders}
        cells = {
            record.name: {
                models[model].name: CellLocation(folders[folder], stored_name)
                for model, (folder, stored_name) in index.cells[dataset].items()
                if model in models
            }
            for dataset, record in datasets.items()
        }
        run = {model for of_dataset in cells.values() for model in of_dataset}
        super().__init__(
            replace(
                index,
                folders=tuple(folders.values()),
                settings=replace(index.settings, control=control and models[control].name),
                datasets={record.name: record for record in datasets.values() if cells[record.name]},
                models={record.name: record for record in models.values() if record.name in run},
                cells={dataset: of_dataset for dataset, of_dataset in cells.items() if of_dataset},
            )
        )

    def _table(self, name: str) -> pd.DataFrame:
        # Scoring fewer models anew could change a score: one model can cause a metric to be pooled for all.
        table: pd.DataFrame = getattr(self._source, name.removesuffix(".csv"))
        table = table.assign(**{key: table[key].map(names) for key, names in self._new_names.items()})
        return table.dropna(subset=list(self._new_names)).reset_index(drop=True)


def present(study: StoredResults, choices: Presentation) -> StoredResults:
    """Return the results as a report with these `choices` shows them."""
    if choices == Presentation():
        return study
    results = whole = StoredResults(_with_settings(study.index, choices))
    if choices.models or choices.datasets or choices.names:
        _check_names(study, choices.names)
        datasets = _renamed(study.datasets, choices.names, "data sets")
        models = _renamed(study.models, choices.names, "models")
        chosen = _chosen(study.datasets, choices.datasets, "datasets")
        results = whole = _Selection(whole, {name: datasets[name] for name in chosen}, models)
    if choices.models:
        shown = {models[name].name for name in _chosen(study.models, choices.models, "models")}
        if (control := whole.settings.control) not in (None, *shown):
            raise InputError(
                f"models leaves out {control!r}, the control that the others are tested against. "
                "Add it, or name another with control=."
            )
        results = _Selection(
            whole, whole.datasets, {name: record for name, record in whole.models.items() if name in shown}
        )
        if not results.models:
            raise InputError("None of these models was run on these data sets. Choose others.")
    results.presentation, results.with_hidden, results.unselected = choices, whole, study
    return results


def _with_settings(index: ResultsIndex, choices: Presentation) -> ResultsIndex:
    settings = index.settings
    if choices.percent is not None:
        settings = replace(settings, percent=choices.percent)
    if choices.show is not None:
        metrics = [find_metric(name, index.metrics, "show") for name in choices.show]
        for metric in metrics:
            if not any(metric.suits(record.task) for record in index.datasets.values()):
                raise InputError(
                    f"show: {metric.name} is for {metric.task}, and these results are not. Leave it out."
                )
        settings = replace(settings, show=tuple(dict.fromkeys(metric.name for metric in metrics)))
    return replace(index, settings=settings).with_options()


def _chosen(records: Mapping[str, Record], wanted: Sequence[str] | None, key: str) -> list[str]:
    """Return the names that `wanted` stands for, in its order. A base brings its grid or its variants."""
    if wanted is None:
        return list(records)
    members: dict[str, list[str]] = {}
    for name, record in records.items():
        is_variant = isinstance(record, DatasetRecord) and record.base in records
        members.setdefault(record.base if is_variant else name, []).append(name)
        if isinstance(record, ModelRecord) and record.base != name:
            members.setdefault(record.base, []).append(name)
    for name in wanted:
        check_choice(name, members, key)
    return list(dict.fromkeys(member for name in wanted for member in members[name]))


def _check_names(study: StoredResults, names: Mapping[str, str]) -> None:
    known = dict.fromkeys([*study.models, *(model.base for model in study.models.values()), *study.datasets])
    for name in names:
        check_choice(name, known, "names")


def _renamed(records: Mapping[str, Record], names: Mapping[str, str], kind: str) -> dict[str, Record]:
    """Return the records with new names, by their old ones. A base's new name goes to its members too."""
    renamed = {}
    for name, record in records.items():
        base = names.get(record.base, record.base)
        inherited = base + name.removeprefix(record.base) if name.startswith(record.base) else name
        changes: dict[str, Any] = {"name": names.get(name, inherited), "base": base}
        if isinstance(record, DatasetRecord):
            changes["family"] = names.get(record.family, record.family)
        renamed[name] = replace(record, **changes)
    for key in ("name", "base", "family"):  # the last two form grids and blocks, which must not merge
        changed = {
            getattr(records[name], key, None): getattr(new, key, None) for name, new in renamed.items()
        }
        for new_name, uses in Counter(changed.values()).items():
            if uses > 1:
                raise InputError(f"names would call {uses} {kind} {new_name!r}. Give each its own name.")
    return renamed
