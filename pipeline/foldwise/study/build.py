"""From a config to a Study. Whatever can be refused is refused here, before any fit."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from foldwise.data.dataset import Notice
from foldwise.data.registry import load_registry
from foldwise.errors import InputError, check_choice
from foldwise.metrics.catalog import METRICS, load_extra_metric
from foldwise.metrics.metric import Metric
from foldwise.resampling.schemes import parse_resampling
from foldwise.results.costs import cost_matrix, names_only
from foldwise.results.records import Settings
from foldwise.study.adapt import without_costs
from foldwise.study.cases import check_fits, make_case, variants_of
from foldwise.study.config import execution_of, limits_of
from foldwise.study.datasets import Loaded, entry_overrides, load_datasets
from foldwise.study.files import LITERAL_KEYS, escaped
from foldwise.study.models import ModelBuilder
from foldwise.study.presets import defaults
from foldwise.study.specs import Spec, Variant, by_name, full_spec, variants
from foldwise.study.study import Case, Study
from foldwise.study.targets import add_code_folders, describe
from foldwise.yamlfile import dump_yaml

DEFAULT_METRICS = {"classification": "accuracy", "regression": "rmse"}
DEFAULT_DATASETS = {"classification": ["default"], "regression": ["diabetes", "friedman1", "mackey_glass"]}
LINEAR_MODELS = {"classification": "logistic", "regression": "ridge"}
MOST_ROWS_FOR_KERNELS = 20_000  # beyond this a support vector machine takes longer than all the others

# These say how a study is run, not what it is, so study.yaml leaves them out.
_NOT_RECORDED = ("out", "tracking", "engine", "workers", "cache", "save_models")
_FOLDED_INTO_ENTRIES = ("target", "group", "positive", "entry")


def build_study(config: Mapping[str, Any]) -> Study:
    """`config` is the result of `complete`."""
    limits, execution = limits_of(config["limits"]), execution_of(config)
    add_code_folders([Path.cwd(), *config["python_path"]])
    resampling = parse_resampling(config["resampling"], "resampling")
    extra = tuple(load_extra_metric(spec) for spec in config["extra_metrics"])
    metrics = METRICS | {metric.name: metric for metric in extra}
    for name in [*config["show"], *filter(None, [config["metric"]])]:
        check_choice(name, metrics, "metric")
    builder = ModelBuilder(config["seed"], metrics, limits)
    specs = _specs(config["models"]) if config["models"] is not None else None
    named = _variants(specs or {}, limits.fits)

    registry = load_registry(config["registry"] and Path(config["registry"]).expanduser(), limits)
    datasets = config["datasets"]
    if datasets is None:
        for key in entry_overrides(config):
            raise InputError(
                f"{key} is set, but no data are named. Name the file: foldwise visits.csv target=outcome."
            )
        datasets = _default_datasets(named, builder)
    loaded, left_out = load_datasets({**config, "datasets": datasets}, registry)
    if specs is None:
        specs = _specs(_default_models(loaded))
        named = _variants(specs, limits.fits)

    ranking = _ranking_metrics(config["metric"], metrics, loaded)
    cases: list[Case] = []
    all_costs = _costs(loaded, config["costs"])
    for one, costs in zip(loaded, all_costs, strict=True):
        dataset, metric = one.dataset, ranking[one.dataset.task]
        models = [model for variant in named if (model := builder.for_task(variant, dataset.task))]
        if not models:
            left_out[dataset.name] = f"it is for {dataset.task}, and none of the models is"
            continue
        if metric.name == "cost" and costs is None:
            raise InputError(
                f"metric=cost needs costs for {dataset.name!r}: costs: {{ACTUAL: {{PREDICTED: 10}}}}."
            )
        if costs is None and any(other is not None for other in all_costs):
            models, notices = without_costs(models)
            dataset = replace(dataset, notices=(*dataset.notices, *notices))
        scheme = (
            parse_resampling(one.resampling, f"{dataset.name}: resampling") if one.resampling else resampling
        )
        own = _outweighing(one, scheme != resampling and resampling.name != "auto", config["costs"])
        dataset = replace(dataset, notices=(*dataset.notices, *own)) if own else dataset
        case = make_case(dataset, scheme, models, metric, costs, config["seed"], limits)
        cases += [case, *variants_of(case, config, limits)]
    _check_cases(cases, loaded, named)
    check_fits(sum(len(c.splits) * max(1, len(m.candidates)) for c in cases for m in c.models), limits)

    running = {model.name for case in cases for model in case.models}
    left_out |= {one.name: "no data set is of its task" for one in named if one.name not in running}
    name = str(config["name"] or (loaded[0].dataset.name if len(loaded) == 1 else "study"))
    return Study(
        settings=_settings(config, name, {case.dataset.task: case.metric.name for case in cases}, running),
        cases=tuple(cases),
        models=tuple(builder.record(variant) for variant in named if variant.name in running),
        extra_metrics=extra,
        left_out=left_out,
        execution=execution,
        limits=limits,
        text=_study_file(
            {**config, "name": name, "resampling": {"name": resampling.name, **resampling.settings}},
            loaded,
            specs,
        ),
    )


def _outweighing(one: Loaded, other_scheme: bool, costs: Any) -> list[Notice]:
    differs = {"resampling": other_scheme, "costs": costs and one.costs and costs != one.costs}
    message = "Its entry has its own `{0}`, so the study's `{0}` is not used here."
    return [Notice("note", "entry_setting", message.format(key)) for key in differs if differs[key]]


def _specs(models: Any) -> dict[str, Spec]:
    specs = {name: full_spec(name, given) for name, given in by_name(models).items()}
    if not specs:
        raise InputError("`models` is empty. Name a model, or leave the key out for the default panel.")
    return specs


def _variants(specs: Mapping[str, Spec], most: int) -> list[Variant]:
    found = [variant for name, spec in specs.items() for variant in variants(name, spec, most)]
    if len({variant.name for variant in found}) < len(found):
        raise InputError("models: a grid gives one model the name of another. Rename one of them.")
    return found


def _default_datasets(named: Sequence[Variant], builder: ModelBuilder) -> list[str]:
    if not named or any(builder.for_task(variant, "classification") for variant in named):
        regressors = [variant for variant in named if not builder.for_task(variant, "classification")]
        return DEFAULT_DATASETS["classification"] + (DEFAULT_DATASETS["regression"] if regressors else [])
    return DEFAULT_DATASETS["regression"]


def _default_models(loaded: Sequence[Loaded]) -> list[str]:
    linear = dict.fromkeys(LINEAR_MODELS[one.dataset.task] for one in loaded)
    small = max(one.dataset.rows for one in loaded) <= MOST_ROWS_FOR_KERNELS
    return ["dummy", *linear, "knn", "tree", "svm_rbf" if small else "boosting", "forest"]


def _ranking_metrics(
    name: str | None, metrics: Mapping[str, Metric], loaded: Sequence[Loaded]
) -> dict[str, Metric]:
    """In a mixed study `metric` ranks its own task, and the other task keeps its default."""
    tasks = dict.fromkeys(one.dataset.task for one in loaded)
    if name is not None and not any(metrics[name].suits(task) for task in tasks):
        dataset = loaded[0].dataset
        raise InputError(
            f"metric={name} is for {metrics[name].task}, and {dataset.name!r} is for {dataset.task}. Choose "
            f"another, such as {DEFAULT_METRICS[dataset.task]}; or, if the task is wrong, "
            f"set task={metrics[name].task}."
        )
    return {
        task: metrics[name if name and metrics[name].suits(task) else DEFAULT_METRICS[task]] for task in tasks
    }


def _costs(loaded: Sequence[Loaded], of_study: Any) -> list[np.ndarray | None]:
    """An entry's own costs; else the study's, on the data sets that have the classes it names."""
    classes = [one.dataset.classes for one in loaded]
    takes = [bool(of_study and labels and names_only(of_study, labels, "costs")) for labels in classes]
    if of_study and not any(takes):
        if not any(classes):
            raise InputError("`costs` are for classification, and no data set is. Leave them out.")
        cost_matrix(of_study, next(filter(None, classes)), "costs")  # raises, naming the label
    chosen = [one.costs or (of_study if taken else None) for one, taken in zip(loaded, takes, strict=True)]
    return [
        cost_matrix(costs, one.dataset.classes, f"{one.dataset.name}: costs") if costs else None
        for one, costs in zip(loaded, chosen, strict=True)
    ]


def _check_cases(cases: Sequence[Case], loaded: Sequence[Loaded], named: Sequence[Variant]) -> None:
    if not cases:
        dataset = loaded[0].dataset
        other = "regression" if dataset.task == "classification" else "classification"
        raise InputError(
            f"{dataset.name!r} is for {dataset.task}, and {named[0].name!r} is for {other}. Choose "
            f"another model (`foldwise models` lists them); or, if the task is wrong, set task={other}."
        )


def _settings(config: Mapping[str, Any], name: str, metrics: dict[str, str], models: set[str]) -> Settings:
    control = None if config["control"] is None else str(config["control"])
    if control is not None:
        check_choice(control, sorted(models), "control")
    return Settings(
        name=name,
        metrics=metrics,
        seed=int(config["seed"]),
        alpha=float(config["alpha"]),
        control=control,
        rope=config["rope"],
        time_budget=config["time_budget"],
        percent=config["percent"],
        show=tuple(config["show"]),
        share=config["share"],
    )


def _study_file(config: Mapping[str, Any], loaded: Sequence[Loaded], specs: Mapping[str, Spec]) -> str:
    """The study with nothing left to a default that a later release might change, presets included."""
    study = {key: config[key] for key in defaults() if key in config}
    study = {key: value for key, value in study.items() if key not in (*_NOT_RECORDED, *_FOLDED_INTO_ENTRIES)}
    study |= {"datasets": [one.entry for one in loaded], "models": dict(specs)}
    study["registry"] = config["registry"] and Path(config["registry"]).expanduser().absolute()
    study["python_path"] = _folders_used([Path.cwd(), *config["python_path"]], describe(study))
    study["extra_metrics"] = [
        describe({"_target_": spec}) if callable(spec) else spec for spec in config["extra_metrics"]
    ]
    plain = {key: value for key, value in describe(study).items() if value not in (None, [], {})}
    return dump_yaml({key: value if key in LITERAL_KEYS else escaped(value) for key, value in plain.items()})


def _folders_used(folders: Sequence[Any], study: Any) -> list[str]:
    """Those that hold a module which the study names."""
    text = repr([study["models"], study["extra_metrics"]])
    files = [
        Path(file)
        for name, module in list(sys.modules.items())
        if f"'{name}." in text and (file := getattr(module, "__file__", None))
    ]
    homes = {file.parent.parent if file.stem == "__init__" else file.parent for file in files}
    return sorted({str(folder) for folder in map(Path, folders) if folder in homes})
