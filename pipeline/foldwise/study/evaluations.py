"""An evaluation is one data set as a study uses it: with its splits, its checks and its models."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from foldwise.data.checks import check_dataset
from foldwise.data.dataset import Dataset, Notice
from foldwise.data.row_marks import marks_of_dataset
from foldwise.data.source_rows import SourceRows
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models.model import Model
from foldwise.resampling.checks import split_notices
from foldwise.resampling.draw import outer_splits, resolve, tuning_notices
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.schemes.bootstrap import uses_training_error
from foldwise.resampling.split import Split, splits_fingerprint
from foldwise.results.records import DatasetRecord
from foldwise.results.uneven_classes import warning_before_fitting
from foldwise.study.adapt import adapt_model
from foldwise.study.early_stopping import stopping_notices
from foldwise.study.features import given_noise
from foldwise.study.seeds import is_randomised, reseeded
from foldwise.variants.noise_attributes import NoiseAttributes
from foldwise.variants.variant import TrainingVariant, Variant

MAX_COLUMNS_RECORDED = 1000


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The models of one task on one data set, or on one variant of it."""

    record: DatasetRecord
    dataset: Dataset
    resampling: Scheme
    splits: tuple[Split, ...]
    models: tuple[Model, ...]
    metric: Metric  # the one that ranks
    context: MetricContext
    change: TrainingVariant | None = None  # applied to the training rows of each split
    source_rows: SourceRows | None = None  # kept apart from `dataset`, which goes to the workers
    importance: Metric | None = None  # in which the importance of its inputs is measured, if it is
    further_seeds: tuple[int, ...] = ()  # of `model_seeds`, after the study's own

    def further_seeds_of(self, model: Model) -> tuple[int, ...]:
        """Return the seeds with which a model is fitted again. A variant that is only timed needs none."""
        return self.further_seeds if is_randomised(model) and self.record.keeps_predictions else ()

    @cached_property
    def reseeded(self) -> dict[Model, dict[int, Model]]:
        """Each model under each of its further seeds."""
        return {
            model: {seed: reseeded(model, seed) for seed in self.further_seeds_of(model)}
            for model in self.models
        }

    @property
    def only_split(self) -> Split | None:
        """Its outer split, if there is just one."""
        outer = [split for split in self.splits if split.role == "outer"]
        return outer[0] if len(outer) == 1 else None


def make_evaluation(
    dataset: Dataset,
    resampling: Scheme,
    models: Sequence[Model],
    metric: Metric,
    costs: np.ndarray | None,
    seed: int,
    limits: Limits,
) -> Evaluation:
    """Draw the splits of `dataset`, adapt the models to it, and gather what the user should know."""
    source_rows, dataset = dataset.source_rows, replace(dataset, source_rows=None)
    scheme, description = resolve(resampling, dataset)
    check_fits(scheme.planned_splits * len(models), limits)
    splits = tuple(outer_splits(scheme, dataset, seed))
    noise = dataset.about.get("noise_attributes", 0) if dataset.noisy_copy_of else 0
    models = [given_noise(model, dataset, noise) for model in models]
    adapt = partial(
        adapt_model, dataset=dataset, metric=metric, has_costs=costs is not None, traits=scheme.traits
    )
    adapted = [adapt(model) for model in models]
    notices = [*dataset.notices, *check_dataset(dataset), *split_notices(dataset, scheme, splits)]
    notices += [notice for _, found in adapted for notice in found]
    notices += [
        found for model in models for found in tuning_notices(model.name, model.inner, scheme, dataset)
    ]
    notices += _metric_notices(models, metric) + stopping_notices(models, scheme, dataset, splits[0])
    record = DatasetRecord(
        name=dataset.name,
        task=dataset.task,
        rows=dataset.rows,
        splits_fingerprint=splits_fingerprint(splits),
        resampling={"name": scheme.name, **scheme.settings, "description": description},
        resampling_phrase=scheme.describe(SplitInputs.of(dataset), formal=True),
        resampling_traits=scheme.traits.as_record(),
        target=dataset.target,
        classes=dataset.classes,
        label_type=dataset.label_type,
        positive=None if dataset.positive is None else dataset.classes[dataset.positive],
        costs=None if costs is None else tuple(map(tuple, costs.tolist())),
        family=dataset.family or dataset.name,
        variant=NoiseAttributes.kind if dataset.noisy_copy_of else "",
        base=dataset.noisy_copy_of,
        level=dataset.about.get("noise_attributes", 0),
        train_rows=float(np.mean([split.train_size for split in splits if split.role == "outer"])),
        notices=_notice_records(notices),
        about=dataset.about,
        subgroups={name: found.levels for name, found in source_rows.subgroups.items()}
        if source_rows
        else {},
        row_marks=marks_of_dataset(dataset),
        family_is_declared=dataset.family_is_declared,
        **_input_facts(dataset),
    )
    design = record.design(dataset.row_data, splits)
    if warning := warning_before_fitting(metric, design):
        uneven = Notice("warning", "uneven_classes", warning)
        record = replace(record, notices=_notice_records([*notices, uneven]))
    ready = tuple(model.with_later_candidates(lambda candidate: adapt(candidate)[0]) for model, _ in adapted)
    return Evaluation(record, dataset, scheme, splits, ready, metric, design.context, source_rows=source_rows)


def variant_evaluations(
    base: Evaluation, variants: Sequence[Variant], seed: int, limits: Limits
) -> Iterator[Evaluation]:
    """Yield `variants` of `base`. They keep its splits, so that a difference is due to the change alone."""
    record = base.record
    if record.variant:
        return
    for variant in variants:
        _check_estimate(record, variant)
        dataset = variant.change_dataset(base.dataset, seed, limits)
        sizes = [variant.train_size(split) for split in base.splits if split.role == "outer"]
        levels = [other.level for other in variants if type(other) is type(variant)]
        changed = replace(
            record,
            name=variant.name_for(record.name),
            variant=variant.kind,
            base=record.name,
            level=float(variant.level),
            train_rows=float(np.mean(sizes)),
            notices=_notice_records(variant.notices(record.name, record.train_rows, levels)),
            **({} if dataset is base.dataset else _input_facts(dataset)),
        )
        change = variant if isinstance(variant, TrainingVariant) else None
        added = len(dataset.columns) - len(base.dataset.columns)
        models = tuple(given_noise(model, dataset, added) for model in base.models)
        splits = tuple(
            split for split in base.splits if variant.keeps_predictions or split.role != "variance"
        )
        yield replace(base, record=changed, dataset=dataset, splits=splits, models=models, change=change)


def check_refit(refit: str | None, evaluations: Iterable[Evaluation]) -> None:
    """Refuse `refit=train` where no data set has one set of training rows."""
    if refit == "train" and all(evaluation.only_split is None for evaluation in evaluations):
        raise InputError(
            "refit=train needs one test set to leave out, but here each row is tested in turn. "
            "Leave out refit, or give a test_path or a role_column."
        )


def check_fits(fits: int, limits: Limits) -> None:
    """Refuse a study that needs more fits than the limit."""
    if fits > limits.fits:
        raise InputError(
            f"The study needs at least {fits:,} fits, and the limit is {limits.fits:,}. "
            "Use fewer splits or settings, or raise limits.fits."
        )


def _check_estimate(record: DatasetRecord, variant: Variant) -> None:
    estimate = record.traits.bootstrap_estimate
    if variant.changes_training_rows and variant.keeps_predictions and uses_training_error(estimate):
        raise InputError(
            f"On {record.name!r}, the bootstrap's estimate {estimate} counts the score on the training "
            f"rows, which {variant.config_key} changes. "
            "Set resampling.estimate=oob, or choose another resampling."
        )


def _notice_records(notices: Iterable[Notice]) -> tuple[dict[str, str], ...]:
    return tuple(asdict(notice) for notice in dict.fromkeys(notices))


def _metric_notices(models: Sequence[Model], metric: Metric) -> list[Notice]:
    methods = {"proba": ["predict_proba"], "score": ["predict_proba", "decision_function"]}.get(metric.needs)
    if methods is None:
        return []
    lacking = [
        model.name
        for model in models
        if not (model.calibration or any(hasattr(model.estimator, name) for name in methods))
    ]
    message = (
        f"{metric.name} will be undefined for {', '.join(lacking)}: no {' or '.join(methods)}. "
        "Such a model is not ranked; to include it, choose another metric."
    )
    return [Notice("warning", "metric_undefined", message)] if lacking else []


def _input_facts(dataset: Dataset) -> dict[str, Any]:
    """Return the fields of a DatasetRecord that depend on the inputs."""
    missing = dataset.count_missing()
    columns = tuple(
        {"name": column.name, "kind": column.kind, "levels": len(column.levels), "missing": int(count)}
        for column, count in zip(dataset.columns[:MAX_COLUMNS_RECORDED], missing, strict=False)
    )
    return {"inputs": len(dataset.columns), "fingerprint": dataset.fingerprint, "columns": columns}
