"""Fitting one of a finished study's models for use. Its folder holds no data, so they are read again."""

from __future__ import annotations

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from foldwise.config.files import read_study_file
from foldwise.config.interpolation import resolve_study
from foldwise.config.merge import as_list
from foldwise.config.schema import REFITS, parse_config
from foldwise.data.build import default_name
from foldwise.data.entry import ENTRY_KEYS, Entry, parse_entry
from foldwise.engine.plan import Plan
from foldwise.engine.run import run_rounds
from foldwise.engine.saving import SaveModel, final_fit
from foldwise.errors import InputError, check_choice
from foldwise.formatting import join_names
from foldwise.limits import Limits
from foldwise.models.saved import SavedModel
from foldwise.results.folder import Folder
from foldwise.results.stored import StoredResults
from foldwise.study.build import build_study
from foldwise.study.evaluations import Evaluation, check_refit
from foldwise.study.study import Study
from foldwise.terminal.console import say

_ONLY_FOR_SCORING = ("noise", "learning_curve", "scaling", "model_seeds", "importance", "control", "refit")


@dataclass(frozen=True, eq=False)
class FinalModel:
    """A fitted model, with how its training file was read."""

    model: SavedModel
    entry: Entry  # empty unless the study file itself names the data's file
    limits: Limits


def choose_dataset(results: StoredResults, dataset: str | None) -> str:
    """Return the data set that was asked for, or else the only one."""
    names = [name for name, record in results.datasets.items() if not record.variant]
    if dataset is None and len(names) != 1:
        raise InputError(f"Say which data set to train on, with dataset=NAME: {join_names(names, 20)}.")
    if dataset is not None:
        check_choice(dataset, names, "dataset")
    return names[0] if dataset is None else dataset


def choose_model(results: StoredResults, dataset: str, analyses: Any) -> str:
    """Return the only model, or else the one that `analyses` recommend for the data set's task."""
    models = results.models_on(dataset)
    if len(models) == 1:
        return models[0]
    for entry in analyses.get("recommendation", {}).get("entries", ()):
        if entry["task"] == results.datasets[dataset].task and entry.get("use") in models:
            return str(entry["use"])
    raise InputError(
        f"The study recommends no model, and its report says why. To use one all the same, name it with "
        f"model=NAME: {join_names(models, 20)}."
    )


def fit_final_model(
    results: StoredResults, dataset: str, model: str, refit: str | None = None, study: Study | None = None
) -> FinalModel:
    """Fit a model as the study did, tuning included. `study` is the one that ran, if it is still at hand."""
    if refit is not None:
        check_choice(refit, REFITS, "refit")
    results.test_predictions(dataset, model)  # refuses a model that is unknown or that failed
    folder, name = results.index.cells[dataset][model]
    settings = _study_file(folder)
    entries = [entry for entry in settings["datasets"] if _name_of(entry) == dataset]
    if study is None:
        study = _build_again(settings, entries, folder.models[name].base, dataset, name)
    evaluation = _evaluation(study, dataset, name)
    assert evaluation is not None
    _check_unchanged(folder, study, evaluation, name)

    check_refit(refit, [evaluation])
    chosen = next(one for one in evaluation.models if one.name == name)
    fit = final_fit(evaluation, chosen, refit or settings.get("refit"))
    execution = replace(study.execution, engine="local", cache=None)
    plan = Plan(replace(study, evaluations=(replace(evaluation, models=(chosen,)),), execution=execution))
    run_rounds(plan, [[fit]])
    if (result := plan.results[fit]).status != "ok":
        raise InputError(f"{model} could not be fitted on {dataset!r}: {result.reason}")
    for warning in (*result.left_out, *result.warnings):
        say(f"{model}: {warning}", "yellow", errors=True)
    written = entries[0] if entries and isinstance(entries[0], dict) and "path" in entries[0] else {}
    entry = parse_entry({key: value for key, value in written.items() if key in ENTRY_KEYS})
    return FinalModel(pickle.loads(result.extras[SaveModel.name].tobytes()), entry, study.limits)


def _study_file(folder: Folder) -> dict[str, Any]:
    file = folder.path / "study.yaml"
    return resolve_study(read_study_file(file), {}, {}, str(file), Limits())


def _name_of(entry: Any) -> str:
    if isinstance(entry, str):
        return entry
    return str(entry.get("name") or default_name(Path(as_list(entry["path"])[0])))


def _build_again(settings: dict[str, Any], entries: list[Any], base: str, dataset: str, model: str) -> Study:
    """Build the study with only that data set and model, so that the others' files need not be at hand."""
    whole = {key: value for key, value in settings.items() if key not in _ONLY_FOR_SCORING}
    whole["tracking"] = {"enabled": False}
    models = {name: given for name, given in whole["models"].items() if name == base}
    narrowed = whole | {"datasets": entries or whole["datasets"], "models": models or whole["models"]}
    try:
        study = build_study(parse_config(narrowed))
    except InputError:
        if narrowed == whole:
            raise
        study = build_study(parse_config(whole))  # its costs or metric may be meant for another data set
    if _evaluation(study, dataset, model) is None:
        raise InputError(f"study.yaml no longer has {model} on {dataset!r}. Run the study again.")
    return study


def _evaluation(study: Study, dataset: str, model: str) -> Evaluation | None:
    found = (one for one in study.evaluations if one.record.name == dataset)
    return next((one for one in found if any(other.name == model for other in one.models)), None)


def _check_unchanged(folder: Folder, study: Study, evaluation: Evaluation, model: str) -> None:
    record = folder.datasets[evaluation.record.name]
    # A copy digests its arrays anew. They may be the user's own, and have been changed in place.
    if replace(evaluation.dataset).fingerprint != record.fingerprint:
        raise InputError(
            f"The data of {record.name!r} have changed since the study, so its scores do not hold for a "
            "model fitted now. Restore them, or run the study again."
        )
    [keys] = (one.keys for one in study.models if one.name == model)
    if keys[record.task] != folder.models[model].keys[record.task]:
        say(
            f"The code, settings or libraries of {model} have changed since the study, so it may not do as "
            "it did there. To be sure, run the study again.",
            "yellow",
            errors=True,
        )
