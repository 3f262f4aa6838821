"""foldwise from Python: `evaluate` runs a study, and `load` opens one that has run."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from foldwise.analyses.registry import analyse
from foldwise.comparison.compare import compare_results
from foldwise.config.datasets import IN_MEMORY
from foldwise.config.files import experiment_file, is_study_file, name_from_file, read_study_file
from foldwise.config.interpolation import resolve_study
from foldwise.config.merge import merge, without_keys
from foldwise.config.presets import defaults
from foldwise.config.schema import StudyConfig, parse_config, parse_limits
from foldwise.data.entry import ENTRY_KEYS
from foldwise.data.held_out import TEST_DATA
from foldwise.engine.processes import warm_up
from foldwise.errors import InputError, check_keys, short_repr, suggest
from foldwise.final_model import choose_dataset, choose_model, fit_final_model
from foldwise.models.saved import SavedModel
from foldwise.report.compose import comparison_html, results_html
from foldwise.report.write import write_html
from foldwise.results.merge import merge_results
from foldwise.results.model_uris import read_model_uris
from foldwise.results.options import ComparisonOptions, Presentation, split_options
from foldwise.results.selection import present
from foldwise.results.stored import StoredResults, load_results
from foldwise.runner import run_study
from foldwise.study.build import build_study
from foldwise.study.study import Study
from foldwise.terminal.console import say
from foldwise.tracking.tracker import Tracker

_USAGE = 'Write foldwise.evaluate((X, y), {"name": estimator}, resampling="kfold").'


@dataclass(frozen=True)
class Comparisons:
    """The content of comparison.json. With one task, its comparison's keys are attributes and items too."""

    comparisons: list[Any]

    @property
    def verdict(self) -> str:
        """The conclusion in words, for every task."""
        return " ".join(comparison["verdict"] for comparison in self.comparisons)

    def __getitem__(self, key: int | str) -> Any:
        if isinstance(key, int):
            return self.comparisons[key]
        if key == "comparisons":
            return self.comparisons
        if len(self.comparisons) > 1:
            raise KeyError(f"There is a comparison for each task: use [0][{key!r}] or [1][{key!r}].")
        if key not in self.comparisons[0]:
            raise KeyError(f"This comparison has no {key!r}. {suggest(key, self.comparisons[0])}")
        return self.comparisons[0][key]

    def __getattr__(self, key: str) -> Any:
        if key.startswith("_") or key == "comparisons":
            raise AttributeError(key)
        try:
            return self[key]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __len__(self) -> int:
        return len(self.comparisons)

    def __repr__(self) -> str:
        return self.verdict

    def _repr_html_(self) -> str:
        return comparison_html(self.comparisons)


class Results(StoredResults):
    """A study's scores, splits and predictions, and what can be concluded from them."""

    _study: Study | None = None  # of `evaluate`: no study file can repeat data or estimators from Python

    def __getstate__(self) -> dict[str, Any]:
        return without_keys(vars(self), "_study")

    @cached_property
    def model_uris(self) -> Mapping[tuple[str, str], str]:
        """Where MLflow keeps the models of a study with `save_models=True`, by (dataset, model)."""
        return read_model_uris(self.index)

    def fit(
        self, dataset: str | None = None, model: str | None = None, refit: str | None = None
    ) -> SavedModel:
        """Fit a model for use on new rows: by default the recommended one, on all rows of the only data set.

        After `load` this reads the data again, and runs the code that the folder's study.yaml names.
        """
        dataset = choose_dataset(self, dataset)
        model = choose_model(self, dataset, self.analyse()) if model is None else model
        return fit_final_model(self, dataset, model, refit, self._study).model

    def compare(self, **options: Any) -> Comparisons:
        """Return the tests and the verdict. `options`, such as `metric` or `alpha`, need no refit."""
        return Comparisons(compare_results(self._with_options(options)))

    def analyse(self, **options: Any) -> Any:
        """Return the content of analysis.json: the recommendation, times, sizes, noise, costs and tuning."""
        results = self._with_options(options)
        return analyse(results, compare_results(results))

    def report(self, path: str | os.PathLike[str] = "report.html", **options: Any) -> Path:
        """Write the report as one HTML file. It takes the options of `foldwise report`."""
        check_keys(options, [*ComparisonOptions.model_fields, *Presentation.model_fields], "The options")
        options, choices = split_options(options)
        results, file = present(self._with_options(options), choices), Path(path).expanduser()
        if file.suffix.lower() in (".pdf", ".tex", ".md", ".docx", ".csv", ".png", ".svg") or file.is_dir():
            raise InputError(
                f"The report is one HTML file, and {path} is not. Name one such as report.html; "
                "`foldwise report DIR formats=pdf` writes the tables and figures for a paper."
            )
        comparisons = compare_results(results)
        write_html(results, comparisons, analyse(results, comparisons), file)
        return file

    def _with_options(self, options: Mapping[str, Any]) -> StoredResults:
        check_keys(options, ComparisonOptions.model_fields, "The options")
        return StoredResults(self.index.with_options(**options)) if options else self

    def _repr_html_(self) -> str:
        comparisons = compare_results(self)
        return results_html(self, comparisons, analyse(self, comparisons))


def load(folder: str | os.PathLike[str], *more: str | os.PathLike[str], **options: Any) -> Results:
    """Open a results folder, or join several. It runs no stored code and changes no file."""
    check_keys(options, ComparisonOptions.model_fields, "foldwise.load")
    folders = (folder, *more)
    for given in folders:
        if not isinstance(given, str | os.PathLike):
            raise InputError(f"foldwise.load got {short_repr(given)}. Give folders one by one: load(a, b).")
    if more:
        return Results(merge_results(list(map(Path, folders)), **options).index)
    return Results(load_results(folder, **options).index)


def evaluate(
    datasets: Any = None, models: Any = None, resampling: Any = None, *, quiet: bool = False, **settings: Any
) -> Results:
    """Run a study on all cores, store it under outputs/ and log it to MLflow.

    `datasets` maps names to (X, y), (X, y, groups), DataFrames or entries, or lists names and files.
    `models` maps names to estimators or their settings, or lists presets. `resampling` is a scheme, a
    number of folds, a scikit-learn splitter or a list of index pairs. Every other key of a study
    file is a keyword; `experiment` takes a bundled study's name or a study file to start from.
    A failed fit raises nothing: it is a row of `summary` with its cause. `quiet` leaves only warnings.
    """
    warm_up()
    arguments = {"datasets": datasets, "models": models, "resampling": resampling, **settings}
    study = build_study(study_config(arguments))
    execution = study.execution
    with contextlib.ExitStack() as stack:
        tracker = None
        if execution.tracking:
            tracker = stack.enter_context(Tracker(execution.tracking_uri, execution.tracking_experiment))
        run = run_study(study, tracker, quiet=quiet)
    results = Results(run.results.index)
    results._study = study
    if run.delivery and not run.delivery.ok:
        say(run.delivery.message, "red", errors=True)
    return results


def study_config(arguments: Mapping[str, Any]) -> StudyConfig:
    """Return the config that the arguments of `evaluate` ask for. None stands for an argument left out."""
    given = {key: value for key, value in arguments.items() if value is not None}
    if stray := sorted(given.keys() & {"X", "y", "groups"}):
        raise InputError(
            f"foldwise.evaluate has no argument {stray[0]}. The data are (X, y) or (X, y, groups)."
        )
    for key in given.keys() & {"datasets", "dataset"}:
        given[key] = _entries(given[key])
    if of_entries := {
        key: given.pop(key) for key in (*ENTRY_KEYS, TEST_DATA) if key in given and key not in defaults()
    }:
        given["entry"] = {**given.get("entry", {}), **of_entries}
    if "experiment" in given:
        file = experiment_file(str(given.pop("experiment")))
        limits = parse_limits(given.get("limits", {}))
        study = resolve_study(read_study_file(file, limits), given, name_from_file(file), str(file), limits)
        given = merge(study, given)
    return parse_config(given)


def _entries(datasets: Any) -> list[Any]:
    """Return the data sets as a study file would list them, with data from Python inside their entries."""
    if _is_data(datasets):
        return [_entry("data", datasets)]
    if isinstance(datasets, str | Path) and is_study_file(datasets):
        raise InputError(
            f"{datasets} is a study file. Write foldwise.evaluate(experiment={str(datasets)!r})."
        )
    if isinstance(datasets, Mapping):
        if "path" in datasets and not _is_data(datasets["path"]):
            return [datasets]
        return [_entry(str(name), value) for name, value in datasets.items()]
    listed = datasets if isinstance(datasets, list | tuple) else [datasets]
    for item in listed:
        if not (_is_data(item) or isinstance(item, str | Path | Mapping)):
            raise InputError(
                f"The first argument is the data, and {short_repr(item)} is not a data set. {_USAGE}"
            )
    return [
        _entry(f"data{number}", item) if _is_data(item) else item for number, item in enumerate(listed, 1)
    ]


def _is_data(value: Any) -> bool:
    """Return whether `value` holds the data themselves: arrays, a DataFrame or a scikit-learn Bunch."""
    if isinstance(value, tuple):
        return len(value) in (2, 3) and not isinstance(value[0], str | Mapping | Path | tuple)
    if isinstance(value, Mapping):
        return hasattr(value.get("X", value.get("data")), "shape") and bool(value.keys() & {"y", "target"})
    return isinstance(value, pd.DataFrame)


def _entry(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, tuple | pd.DataFrame) and _is_data(value):
        return {"name": name, IN_MEMORY: value}
    if isinstance(value, str | Path):
        return {"name": name, "path": value} if str(value) != name else {"name": name}
    if not isinstance(value, Mapping | None):
        raise InputError(
            f"Data set {name!r} is {short_repr(value)}. Give a tuple (X, y), a DataFrame or an entry."
        )
    entry = dict(value or {})
    if "X" in entry:
        return {"name": name, IN_MEMORY: (entry.pop("X"), entry.pop("y", None)), **entry}
    if "data" in entry and not isinstance(entry.get("target"), str | None):  # a scikit-learn Bunch
        return {"name": name, IN_MEMORY: (entry["data"], entry["target"])}
    return {"name": name, **({IN_MEMORY: entry.pop("data")} if "data" in entry else {}), **entry}
