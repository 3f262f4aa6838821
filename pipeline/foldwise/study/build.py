"""From a config to a Study. Whatever can be refused is refused here, before any fit."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np

from foldwise.config.datasets import DatasetSpec, parse_datasets
from foldwise.config.grids import MANY_MODELS, GridPoint, ModelSet, parse_models
from foldwise.config.schema import StudyConfig
from foldwise.data.catalog.registry import load_registry
from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError, check_choice
from foldwise.metrics.catalog import DEFAULT_METRICS, METRICS, find_metric, find_ranking_metric
from foldwise.metrics.costs import cost_matrix, shared_costs
from foldwise.metrics.custom import load_extra_metric
from foldwise.metrics.metric import Metric
from foldwise.resampling.draw import outer_splits, resolve
from foldwise.resampling.scheme import Scheme
from foldwise.results.records import Settings
from foldwise.study.adapt import without_costs
from foldwise.study.datasets import LoadedDataset, load_datasets
from foldwise.study.designs import apply_design, parse_design
from foldwise.study.evaluations import (
    Evaluation,
    check_fits,
    check_refit,
    make_evaluation,
    variant_evaluations,
)
from foldwise.study.features import check_features
from foldwise.study.importance import with_importance
from foldwise.study.inner_splits import inner_phrases, with_spaces_that_fit
from foldwise.study.instantiate import add_code_folders, locate
from foldwise.study.models import ModelBuilder, count_settings
from foldwise.study.seeds import further_seeds, is_randomised
from foldwise.study.study import Study
from foldwise.study.study_yaml import study_yaml
from foldwise.study.unused_settings import check_settings, shadowed_presets, unused_tuning
from foldwise.variants import requested_variants

DEFAULT_DATASETS = {"classification": ["default"], "regression": ["diabetes", "friedman1", "mackey_glass"]}
LINEAR_MODELS = {"classification": "logistic", "regression": "ridge"}
MAX_ROWS_FOR_KERNELS = 20_000  # beyond this a support vector machine takes longer than all the others


def build_study(config: StudyConfig) -> Study:
    """Load the data, build the models and draw the splits that `config` asks for."""
    add_code_folders(config.code_folders)
    resampling = parse_design(config.resampling, "resampling")
    extra_metrics = tuple(load_extra_metric(spec, locate) for spec in config.extra_metrics)
    metrics = METRICS | {metric.name: metric for metric in extra_metrics}
    config = _with_metric_names(config, metrics)
    builder = ModelBuilder(config.seed, metrics, config.limits, config.model_seeds or 1)

    registry = load_registry(config.registry_file, config.limits)
    specs = _default_datasets(config.models, builder) if config.datasets is None else config.datasets
    loaded, left_out = load_datasets(specs, config.entry_overrides, registry)
    datasets = [item.dataset for item in loaded]
    models = config.models or _default_models(datasets, config)

    ranking = _ranking_metrics(config.metric, metrics, datasets)
    evaluations, without_models = _evaluations(config, loaded, models, builder, resampling, ranking)
    check_refit(config.refit, evaluations)
    if config.importance:
        evaluations = with_importance(evaluations, config.limits)
    running = {model.name for evaluation in evaluations for model in evaluation.models}
    left_out |= without_models
    left_out |= {p.name: "no data set is of its task" for p in models.points if p.name not in running}

    name = str(config.name or (datasets[0].name if len(datasets) == 1 else "study"))
    ranked_by: dict[str, str] = {
        evaluation.dataset.task: evaluation.metric.name for evaluation in evaluations
    }
    inner = inner_phrases(evaluations)
    return Study(
        settings=_settings(config, name, ranked_by, running),
        evaluations=tuple(evaluations),
        models=tuple(
            builder.record(point, ranked_by, inner.get(point.name, ()))
            for point in models.points
            if point.name in running
        ),
        extra_metrics=extra_metrics,
        left_out=left_out,
        execution=config.execution,
        limits=config.limits,
        text=study_yaml(config, name, resampling, loaded, models, evaluations),
    )


def _evaluations(
    config: StudyConfig,
    loaded: Sequence[LoadedDataset],
    model_set: ModelSet,
    builder: ModelBuilder,
    resampling: Scheme,
    ranking: Mapping[str, Metric],
) -> tuple[list[Evaluation], dict[str, str]]:
    """Return each data set and its variants with their splits and models, and those that no model suits."""
    evaluations: list[Evaluation] = []
    left_out, points = {}, model_set.points
    variants = requested_variants(config)
    all_costs = _cost_matrices(loaded, config.costs)
    datasets = [item.dataset for item in loaded]
    suited = {task: builder.suited(points, task) for task in ranking}
    designs = {
        item.dataset: apply_design(item.scheme or resampling, item.dataset, config.seed, config.limits)
        for item in loaded
        if suited[item.dataset.task]
    }
    fits = sum(_least_fits(*designs[given], suited[given.task], variants, config.seed) for given in designs)
    check_fits(fits, config.limits)
    unused = {task: check_settings(suited[task], task, ranking) for task in ranking}
    for item, costs in zip(loaded, all_costs, strict=True):
        dataset, metric = item.dataset, ranking[item.dataset.task]
        models = [model for point in suited[dataset.task] if (model := builder.for_task(point, dataset.task))]
        if not models:
            left_out[dataset.name] = f"it is for {dataset.task}, and none of the models is"
            continue
        if metric.uses_costs and costs is None:
            raise InputError(
                f"{metric.name} needs costs for {dataset.name!r}. Add costs: {{ACTUAL: {{PREDICTED: 10}}}}."
            )
        notices: list[Notice] = []
        if costs is None and any(other is not None for other in all_costs):
            models, notices = without_costs(models)
        notices += unused[dataset.task] + check_features(models, dataset, datasets)
        dataset, scheme = designs[dataset]
        if item.scheme and resampling.is_asked_for and not resampling.is_same_as(item.scheme):
            notices.append(_override_notice("resampling"))
        if config.costs and item.costs and config.costs != item.costs:
            notices.append(_override_notice("costs"))
        if builder.model_seeds > 1 and not any(map(is_randomised, models)):
            message = "`model_seeds` changes nothing here: no model has an unset random_state that it uses."
            notices.append(Notice("warning", "unused_seeds", message))
        notices += unused_tuning(config.tuning, points) + shadowed_presets(model_set)
        if notices:
            dataset = replace(dataset, notices=(*dataset.notices, *notices))
        evaluation = make_evaluation(dataset, scheme, models, metric, costs, config.seed, config.limits)
        evaluation = replace(evaluation, further_seeds=further_seeds(config.seed, config.model_seeds))
        evaluations += [evaluation, *variant_evaluations(evaluation, variants, config.seed, config.limits)]
    if not evaluations:
        raise _no_model_suits(loaded[0].dataset, points[0])
    evaluations = [with_spaces_that_fit(evaluation, config.seed) for evaluation in evaluations]
    fits = sum(
        len(evaluation.splits) * model.settings_tried * (1 + len(evaluation.further_seeds_of(model)))
        for evaluation in evaluations
        for model in evaluation.models
    )
    check_fits(fits, config.limits)
    return evaluations, left_out


def _least_fits(
    dataset: Dataset, requested: Scheme, points: Sequence[GridPoint], variants: Sized, seed: int
) -> int:
    """Count a data set's fits from the settings, so that too many are refused before any model is built."""
    scheme, _ = resolve(requested, dataset)
    splits, settings = scheme.planned_splits, count_settings(points)
    if splits == 1 and settings > MANY_MODELS:  # the data may decide, as with leave-one-out
        splits = len(outer_splits(scheme, dataset, seed))
    return splits * settings * (1 if dataset.noisy_copy_of else 1 + len(variants))


def _override_notice(key: str) -> Notice:
    message = f"Its entry has its own `{key}`, so the study's `{key}` is not used here."
    return Notice("note", "entry_setting", message)


def _no_model_suits(dataset: Dataset, point: GridPoint) -> InputError:
    other = "regression" if dataset.task == "classification" else "classification"
    return InputError(
        f"{dataset.name!r} is for {dataset.task}, and {point.name!r} is for {other}. Choose "
        f"another model (`foldwise models` lists them); or, if the task is wrong, set task={other}."
    )


def _default_datasets(models: ModelSet | None, builder: ModelBuilder) -> Sequence[DatasetSpec]:
    """Return the default data sets for classification, and for regression if a model does only that."""
    if models is None:
        return parse_datasets(DEFAULT_DATASETS["classification"])
    classifiers = len(builder.suited(models.points, "classification"))
    tasks = ["classification"] * (classifiers > 0) + ["regression"] * (classifiers < len(models.points))
    return parse_datasets([name for task in sorted(tasks) for name in DEFAULT_DATASETS[task]])


def _default_models(datasets: Sequence[Dataset], config: StudyConfig) -> ModelSet:
    linear = dict.fromkeys(LINEAR_MODELS[dataset.task] for dataset in datasets)
    is_small = max(dataset.rows for dataset in datasets) <= MAX_ROWS_FOR_KERNELS
    names = ["dummy", *linear, "knn", "tree", "svm_rbf" if is_small else "boosting", "forest"]
    return parse_models(names, config.limits.fits, config.feature_sets)


def _with_metric_names(config: StudyConfig, metrics: Mapping[str, Metric]) -> StudyConfig:
    """Return `config` with each metric under its own name, and check that it names no other."""
    show = [find_metric(name, metrics, "show").name for name in config.show]
    ranking = None if config.metric is None else find_ranking_metric(config.metric, metrics, "metric").name
    return config.model_copy(update={"show": show, "metric": ranking})


def _ranking_metrics(
    name: str | None, metrics: Mapping[str, Metric], datasets: Sequence[Dataset]
) -> dict[str, Metric]:
    """Return the metric that ranks each task. A task that `name` does not suit keeps its default."""
    tasks = dict.fromkeys(dataset.task for dataset in datasets)
    if name is not None and not any(metrics[name].suits(task) for task in tasks):
        dataset = datasets[0]
        raise InputError(
            f"metric={name} is for {metrics[name].task}, and {dataset.name!r} is for {dataset.task}. Choose "
            f"another, such as {DEFAULT_METRICS[dataset.task]}; or, if the task is wrong, "
            f"set task={metrics[name].task}."
        )
    return {
        task: metrics[name if name and metrics[name].suits(task) else DEFAULT_METRICS[task]] for task in tasks
    }


def _cost_matrices(loaded: Sequence[LoadedDataset], of_study: Any) -> list[np.ndarray | None]:
    """Return each data set's costs: its entry's own, or else the study's if it has the classes they name."""
    classes = [item.dataset.classes for item in loaded]
    shared = shared_costs(of_study, classes) if of_study else [None] * len(loaded)
    return [
        cost_matrix(item.costs, item.dataset.classes, f"{item.dataset.name}: costs") if item.costs else matrix
        for item, matrix in zip(loaded, shared, strict=True)
    ]


def _settings(config: StudyConfig, name: str, metrics: dict[str, str], models: Collection[str]) -> Settings:
    control = None if config.control is None else str(config.control)
    if control is not None:
        check_choice(control, sorted(models), "control")
    return Settings(
        name=name,
        metrics=metrics,
        seed=int(config.seed),
        alpha=config.alpha,
        control=control,
        rope=config.rope,
        time_budget=config.time_budget,
        percent=config.percent,
        show=tuple(config.show),
        share=config.share,
    )
