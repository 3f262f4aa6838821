"""A data set with its splits, its checks and its models; and the variants that an analysis asks for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data.checks import check_dataset
from foldwise.data.dataset import Dataset, Notice
from foldwise.data.noise import with_noise_attributes
from foldwise.errors import InputError
from foldwise.limits import Limits
from foldwise.metrics.metric import Metric
from foldwise.models.model import Model
from foldwise.resampling.checks import split_notices
from foldwise.resampling.schemes import Resampling, draw_splits, resolve, splits_fingerprint
from foldwise.resampling.training import TrainingChange
from foldwise.results.cells import Design
from foldwise.results.records import DatasetRecord
from foldwise.study.adapt import for_dataset
from foldwise.study.study import Case

MOST_COLUMNS_RECORDED = 1000


def make_case(
    dataset: Dataset,
    resampling: Resampling,
    models: Sequence[Model],
    metric: Metric,
    costs: np.ndarray | None,
    seed: int,
    limits: Limits,
) -> Case:
    resolved = resolve(resampling, dataset)
    settings = resolved.settings
    drawn = (settings.get("folds") or 1) * (settings.get("repeats") or 1) * (settings.get("replicates") or 1)
    check_fits(drawn * len(models), limits)
    splits = tuple(draw_splits(resolved, dataset, seed))
    adapted = [for_dataset(model, dataset, metric, costs is not None, resolved.name) for model in models]
    notices = [*dataset.notices, *check_dataset(dataset), *split_notices(dataset, resolved, splits)]
    notices += [notice for _, found in adapted for notice in found]
    notices += _metric_notices(models, metric)
    record = DatasetRecord(
        name=dataset.name,
        task=dataset.task,
        rows=dataset.rows,
        inputs=len(dataset.columns),
        fingerprint=dataset.fingerprint,
        splits_fingerprint=splits_fingerprint(splits),
        resampling=resolved.as_record(),
        target=dataset.target,
        classes=dataset.classes,
        label_type=dataset.label_type,
        positive=None if dataset.positive is None else dataset.classes[dataset.positive],
        costs=None if costs is None else tuple(map(tuple, costs.tolist())),
        family=dataset.family or dataset.name,
        variant="noise_attributes" if dataset.noisy_copy_of else "",
        base=dataset.noisy_copy_of,
        level=dataset.about.get("noise_attributes", 0),
        train_rows=float(np.mean([split.train_size for split in splits if split.role == "outer"])),
        columns=_columns(dataset),
        notices=tuple(asdict(notice) for notice in dict.fromkeys(notices)),
        about=dataset.about,
    )
    context = Design(record, dataset.y, dataset.groups, splits).context
    return Case(record, dataset, resolved, splits, tuple(model for model, _ in adapted), metric, context)


def check_fits(fits: int, limits: Limits) -> None:
    if fits > limits.fits:
        raise InputError(
            f"The study needs at least {fits:,} fits, and the limit is {limits.fits:,}. "
            "Use fewer splits or settings, or raise limits.fits."
        )


def variants_of(case: Case, config: Mapping[str, Any], limits: Limits) -> Iterator[Case]:
    """They keep the splits of the data set, so that a difference is due to the change alone."""
    if case.record.variant:
        return
    if added := config["noise"]["attributes"]:
        if added > limits.encoded_columns:
            raise InputError(f"noise.attributes is {added:,}. Add fewer, or raise limits.encoded_columns.")
        noisy = with_noise_attributes(case.dataset, added, config["seed"])
        record = _variant(case, f"{case.record.name}+{added} noise attributes", "noise_attributes", added)
        record = replace(
            record, inputs=len(noisy.columns), fingerprint=noisy.fingerprint, columns=_columns(noisy)
        )
        yield replace(case, record=record, dataset=noisy)
    changes = [TrainingChange("label_noise", level) for level in config["noise"]["labels"] if level != 0]
    changes += [TrainingChange("subsample", level) for level in config["learning_curve"]]
    if changes and case.record.resampling.get("estimate", "oob") != "oob":
        raise InputError(
            f"On {case.record.name!r}, the bootstrap's estimate {case.record.resampling['estimate']} counts "
            "the score on the training rows, which noise.labels and learning_curve change. "
            "Set resampling.estimate=oob, or choose another resampling."
        )
    changes += [TrainingChange("growth", level) for level in config["scaling"]]
    for change in dict.fromkeys(changes):
        suffix = {
            "label_noise": f"+{100 * change.level:g}% label noise",
            "subsample": f"@{100 * change.level:g}% of training rows",
            "growth": f"@{change.level:.0f} rows",
        }[change.kind]
        record = _variant(case, case.record.name + suffix, change.kind, change.level)
        sizes = [change.size(split) for split in case.splits if split.role == "outer"]
        notices = _growth_notices(case, config["scaling"]) if change.kind == "growth" else ()
        record = replace(record, train_rows=float(np.mean(sizes)), notices=notices)
        yield replace(case, record=record, change=change)


def _growth_notices(case: Case, sizes: Sequence[float]) -> tuple[dict[str, str], ...]:
    rows = case.record.train_rows
    if not min(sizes) <= rows < max(sizes):
        return ()
    message = (
        f"scaling has sizes on both sides of the {rows:,.0f} training rows of {case.record.name}. Only the "
        "grown sets have redrawn labels, which can bend the line. Choose sizes on one side."
    )
    return (asdict(Notice("warning", "mixed_growth", message)),)


def _variant(case: Case, name: str, kind: Any, level: float) -> DatasetRecord:
    return replace(
        case.record, name=name, variant=kind, base=case.record.name, level=float(level), notices=()
    )


def _metric_notices(models: Sequence[Model], metric: Metric) -> list[Notice]:
    methods = {"proba": ["predict_proba"], "score": ["predict_proba", "decision_function"]}.get(metric.needs)
    lacking = [
        model.name
        for model in models
        if methods and not any(hasattr(model.estimator, name) for name in methods)
    ]
    if not lacking:
        return []
    message = f"{metric.name} will be undefined for {', '.join(lacking)}: no {' or '.join(methods or ())}."
    return [
        Notice("warning", "metric_undefined", f"{message} Such a model ranks last; choose another metric.")
    ]


def _columns(dataset: Dataset) -> tuple[dict[str, Any], ...]:
    columns = dataset.columns[:MOST_COLUMNS_RECORDED]
    X = dataset.X
    if sparse.issparse(X):
        missing = np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
    else:
        missing = np.isnan(X).sum(axis=0) if np.isnan(X.sum()) else np.zeros(X.shape[1], dtype=int)
    return tuple(
        {"name": column.name, "kind": column.kind, "levels": len(column.levels), "missing": int(gaps)}
        for column, gaps in zip(columns, missing, strict=False)
    )
