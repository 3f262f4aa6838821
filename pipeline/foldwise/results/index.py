"""What a set of results consists of, where each cell is stored, and other options laid over it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from foldwise.errors import InputError, check_choice
from foldwise.metrics.catalog import METRICS, REPLACEABLE, find_ranking_metric
from foldwise.metrics.costs import shared_costs
from foldwise.metrics.metric import Metric
from foldwise.results.folder import Folder
from foldwise.results.options import ComparisonOptions
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.tables import SUMMARY
from foldwise.validation import validate


class CellLocation(NamedTuple):
    """Where a cell is stored."""

    folder: Folder
    model: str  # its name in that folder


@dataclass(frozen=True, eq=False)
class ResultsIndex:
    """The records of one results folder, or of several that were merged."""

    folders: tuple[Folder, ...]
    manifest: dict[str, Any]
    settings: Settings
    datasets: dict[str, DatasetRecord]
    models: dict[str, ModelRecord]
    metrics: dict[str, Metric]
    cells: dict[str, dict[str, CellLocation]]  # by data set and model
    rescored: bool = False  # the stored tables do not hold, so they are derived from the predictions

    @classmethod
    def of(cls, folder: Folder) -> ResultsIndex:
        """Return the index of one folder as it was written."""
        cells = {
            name: {model: CellLocation(folder, model) for model in models}
            for name, models in folder.cells.items()
        }
        metrics = METRICS | folder.extra_metrics
        return cls(
            (folder,), folder.manifest, folder.settings, folder.datasets, folder.models, metrics, cells
        )

    def with_options(self, **given: Any) -> ResultsIndex:
        """Return the same predictions under other `ComparisonOptions`."""
        options = validate(ComparisonOptions, given)
        datasets = self.datasets if options.costs is None else _with_costs(self.datasets, options.costs)
        changes = {key: value for key, value in options if value is not None and hasattr(self.settings, key)}
        if options.metric is not None:
            changes["metrics"] = self.settings.metrics | _ranking(options.metric, self.metrics, datasets)
        if options.control is not None:
            check_choice(options.control, self.models, "control")
        settings = replace(self.settings, **changes)
        rescored = (
            self.rescored
            or settings.alpha != self.settings.alpha
            or self._lacks_any([*settings.metrics.values(), *settings.show])
            or any(record.costs != self.datasets[name].costs for name, record in datasets.items())
        )
        return replace(self, settings=settings, datasets=datasets, rescored=rescored)

    def _lacks_any(self, metrics: Iterable[str]) -> bool:
        """Return whether one of `metrics` is newer than the stored summary, as in a folder of 1.0.0."""
        newer = REPLACEABLE.intersection(metrics)
        return bool(newer) and not newer <= set(self.folders[0].table(SUMMARY)["metric"])


def _with_costs(datasets: Mapping[str, DatasetRecord], costs: Mapping[Any, Any]) -> dict[str, DatasetRecord]:
    """Give the costs to the data sets that have their labels. The others keep their own."""
    matrices = shared_costs(costs, [record.classes for record in datasets.values()])
    return {
        name: record if matrix is None else replace(record, costs=tuple(map(tuple, matrix.tolist())))
        for (name, record), matrix in zip(datasets.items(), matrices, strict=True)
    }


def _ranking(
    name: str, metrics: Mapping[str, Metric], datasets: Mapping[str, DatasetRecord]
) -> dict[str, str]:
    """Return `name` for each task that the metric can rank."""
    name = find_ranking_metric(name, metrics, "metric").name
    tasks = dict.fromkeys(record.task for record in datasets.values())
    suited = {task: name for task in tasks if metrics[name].suits(task)}
    if not suited:
        valid = [metric.name for metric in metrics.values() if any(map(metric.suits, tasks))]
        raise InputError(
            f"metric: {name} is for {metrics[name].task}, and these results are of {' and '.join(tasks)}. "
            f"Choose from: {', '.join(valid)}."
        )
    lacking = [record.name for record in datasets.values() if record.task in suited and record.costs is None]
    if metrics[name].uses_costs and lacking:
        raise InputError(
            f"metric: {name} needs costs, and data set {lacking[0]!r} has none. "
            "Give them as costs={actual: {predicted: cost}}."
        )
    return suited
