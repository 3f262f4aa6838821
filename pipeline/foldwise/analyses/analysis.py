"""What an analysis is, and what it is computed from."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np
import pandas as pd

from foldwise.comparison.compare import compare_results
from foldwise.comparison.schema import Comparison
from foldwise.document.blocks import Block
from foldwise.document.view import View
from foldwise.formatting import finite_or_none
from foldwise.results.stored import StoredResults
from foldwise.scoring.aggregate import Score
from foldwise.stats.student import Estimate
from foldwise.variants.variant import Variant

MAX_SENTENCES = 3  # of one analysis in the terminal; the report has all
MIN_SECONDS = 1e-6  # a coarse clock reads 0 for a quick fit, and 0 has no logarithm
_CELL = ["dataset", "model"]

Entry = TypeVar("Entry")


class Findings(TypedDict, Generic[Entry]):
    """One analysis's part of analysis.json.

    All values are plain JSON, and a number that is not known is None. Mappings by model or by data set follow
    the study's order.
    """

    sentences: list[str]  # for the terminal and the report; there may be none
    notes: list[str]  # how to read the tables and figures; for the report only
    entries: list[Entry]  # the numbers; an analysis without entries does not apply, and is left out


def _no_blocks(view: View, shown: Any) -> list[Block]:
    return []


@dataclass(frozen=True)
class Analysis(Generic[Entry]):
    """How one analysis is computed, and how the report shows it. `registry.register` adds it to every study.

    Its section of the report has its sentences, the overview, the blocks of each entry, and its notes.
    """

    key: str  # in analysis.json
    title: str  # of its section; analyses with the same title share one
    compute: Callable[[AnalysisInput], Findings[Entry]]
    entry_blocks: Callable[[View, Entry], list[Block]] = _no_blocks
    overview_blocks: Callable[[View, Findings[Entry]], list[Block]] = _no_blocks
    opens_report: bool = False  # its sentences go under the verdict instead
    beside_predictions: bool = False  # an entry's blocks go with the figures of its "dataset" instead
    of_variants: bool = False  # it is about changed data, so the report shows it after the others


@dataclass(frozen=True, eq=False)
class AnalysisInput:
    """A study's results and comparisons, with its times and sizes averaged for each data set and model."""

    results: StoredResults
    comparisons: Sequence[Comparison]

    def score(self, dataset: str, model: str, metric: str) -> Score:
        """Return a row of the summary. Its numbers are NaN if there is none."""
        return self.results.lookup.score(dataset, model, metric)

    def with_hidden(self, comparison: Comparison) -> Comparison:
        """Return the comparison as it would be with the models that a report hides, if it hides any."""
        if "hidden_models" not in comparison:
            return comparison
        return next(whole for whole in self._with_hidden if whole["task"] == comparison["task"])

    @cached_property
    def _with_hidden(self) -> list[Comparison]:
        return compare_results(self.results.with_hidden)

    @cached_property
    def fits(self) -> pd.DataFrame:
        """The outer fits of each model on the data sets where none of its fits failed.

        A mean over the fits that survived would flatter a model.
        """
        fits = self.results.fits.astype(dict.fromkeys(_CELL, str))
        all_ok = (fits["status"] == "ok").groupby([fits[key] for key in _CELL]).transform("all")
        return fits[all_ok & (fits["role"] == "outer")]

    def succeeded(self, dataset: str, model: str) -> bool:
        """Return whether the model ran on the data set, and none of its fits failed."""
        return (dataset, model) in self._measures

    def measure(self, dataset: str, model: str, name: str) -> float:
        """Return the mean of a measure over the splits that have it, or NaN.

        The measures are fit_seconds, log_seconds (its logarithm to base 10), predict_seconds, model_size,
        model_bytes, and shared: the share of fits that shared work with others, and so have no time. Two
        are not means: timed_fits counts the fits with a time, and log_seconds_variance is over those.
        """
        return self._measures.get((dataset, model), {}).get(name, math.nan)

    def measure_table(self, datasets: Sequence[str], models: Sequence[str], name: str) -> np.ndarray:
        """Return a measure with a row for each data set and a column for each model."""
        return np.array([[self.measure(dataset, model, name) for model in models] for dataset in datasets])

    def size_unit(self, datasets: Sequence[str], model: str) -> str:
        """Return the unit of the model's size, or "" unless it has the same one on all these data sets."""
        units = {self._measures.get((dataset, model), {}).get("unit", "") for dataset in datasets} - {""}
        return units.pop() if len(units) == 1 else ""

    def models_on(self, datasets: Sequence[str]) -> list[str]:
        """Return the models that ran on any of the data sets, with success or not."""
        ran = {model for dataset in datasets for model in self.results.models_on(dataset)}
        return [model for model in self.results.models if model in ran]

    def datasets_by_task(self) -> dict[str, list[str]]:
        """Return, for each task, the data sets whose training rows were left as they are."""
        tasks: dict[str, list[str]] = {}
        for name, record in self.results.datasets.items():
            if not (record.change and record.change.changes_training_rows):
                tasks.setdefault(record.task, []).append(name)
        return tasks

    def variants_by_base(self, kind: type[Variant]) -> dict[str, list[str]]:
        """Return, for each data set that has variants of this kind, their names by rising level."""
        records = [record for record in self.results.datasets.values() if isinstance(record.change, kind)]
        names: dict[str, list[str]] = {record.base: [] for record in records}
        for record in sorted(records, key=lambda record: record.level):
            names[record.base].append(record.name)
        return names

    def is_baseline(self, model: str) -> bool:
        """Return whether the model is one of scikit-learn's dummies, which ignore the inputs."""
        paths = self.results.with_hidden.models[model].estimator.values()
        return any(path.startswith("sklearn.dummy.") for path in paths)

    def in_percent(self, metric: str) -> bool:
        """Return whether sentences give this metric in percent."""
        return self.results.settings.percent and self.results.metrics[metric].proportion

    def heading(self, subject: str, task: str) -> str:
        """Return how a sentence opens: 'Time:', or 'Time (regression):' in a study with both tasks."""
        tasks = {record.task for record in self.results.datasets.values()}
        return f"{subject} ({task}):" if len(tasks) > 1 else f"{subject}:"

    @cached_property
    def _measures(self) -> dict[tuple[str, str], dict[str, Any]]:
        seconds = self.fits["fit_seconds"].clip(lower=MIN_SECONDS)
        units = self.fits["size_unit"].astype(object)
        fits = self.fits.assign(
            fit_seconds=seconds,
            log_seconds=np.log10(seconds),
            shared=~self.fits["alone"].astype(bool) & seconds.isna(),
            unit=units.where(units != ""),
        )
        cells = fits.groupby(_CELL, sort=False)
        means = ["fit_seconds", "log_seconds", "predict_seconds", "model_size", "model_bytes", "shared"]
        table = cells[means].mean()
        table["log_seconds_variance"] = cells["log_seconds"].var()
        table["timed_fits"] = cells["log_seconds"].count()
        one_unit = cells["unit"].nunique() == 1  # tuning can choose between models of different kinds
        table["unit"] = cells["unit"].first().where(one_unit, "")
        table["model_size"] = table["model_size"].where(one_unit)
        slowdown = np.array([self._machine_slowdown(*cell) for cell in table.index])
        table[["fit_seconds", "predict_seconds"]] /= slowdown.reshape(-1, 1)
        table["log_seconds"] -= np.log10(slowdown)
        return table.to_dict("index")

    def _machine_slowdown(self, dataset: str, model: str) -> float:
        """Return how much slower than the first folder's machine the model's own was, in merged results.

        Two benchmarks of one machine differ by noise alone, so its times are left as they are.
        """
        manifests = self.results.manifest, self.results.index.cells[dataset][model].folder.manifest
        first, own = (dict(manifest.get("machine", {})) for manifest in manifests)
        own_seconds, first_seconds = own.pop("benchmark_seconds", None), first.pop("benchmark_seconds", None)
        return own_seconds / first_seconds if own_seconds and first_seconds and own != first else 1.0


def common_rows(table: np.ndarray) -> np.ndarray:
    """Mark the rows (data sets) in which most of the columns (models) that have any number have one."""
    known = ~np.isnan(table)
    return 2 * known.sum(axis=1) > known.any(axis=0).sum()


def geometric_mean(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each model's geometric mean over the marked `rows`.

    It is NaN unless the model has a number in all of them. Otherwise one that timed out on the large
    data sets would look fast.
    """
    if not rows.any():
        return np.full(table.shape[1], np.nan)
    with np.errstate(divide="ignore"):
        return table[rows][0] if rows.sum() == 1 else np.exp(np.log(table[rows]).mean(axis=0))


def argmin_model(models: Sequence[str], values: Sequence[float | None] | np.ndarray) -> str | None:
    """Return the first model with the least value, or None if no value is known."""
    known = np.array(values, dtype=float)
    return None if np.isnan(known).all() else models[int(np.nanargmin(known))]


def student_interval(value: float, se: float, df: int, alpha: float) -> tuple[float | None, float | None]:
    """Return Student's interval around `value`, at a confidence of 1 - `alpha`."""
    low, high = Estimate(np.array(value), np.array(se), df).interval(alpha)
    return finite_or_none(float(low)), finite_or_none(float(high))


def split_sentences(sentences: list[str]) -> tuple[list[str], list[str]]:
    """Split `sentences` into the few for the terminal and the rest, which become notes in the report."""
    if len(sentences) <= MAX_SENTENCES:
        return sentences, []
    shown, rest = sentences[: MAX_SENTENCES - 1], sentences[MAX_SENTENCES - 1 :]
    return [*shown[:-1], f"{shown[-1]} The report has {len(rest)} more like this."], rest
