"""The keys under which fits are cached. Fits with the same key are the same work."""

from __future__ import annotations

import hashlib
import pickle
from dataclasses import replace

from foldwise.engine.work import FitContext, Inner, Refit
from foldwise.metrics.metric import Metric
from foldwise.models.fingerprint import library_version
from foldwise.models.global_state import unusual_settings
from foldwise.models.model import Decision, Model
from foldwise.resampling.split import Split

CacheKey = tuple[str, bytes]  # of a file of the cache, and of the fit within it


def cell_key(context: FitContext, model: Model) -> str:
    """Digest all that a fit depends on but its split. Costs and the metric count only where they decide."""
    parts: list[object] = [model.key, *_data_parts(context)]
    if model.is_tuned or model.early_stopping:  # both split their training rows
        parts.append(context.resampling.tuning_key)
    if model.search and model.search.method == "tpe":  # each version proposes other settings
        parts.append(library_version("optuna"))
    metric = (model.tuning_metric or context.metric) if model.candidates else None
    parts += _scoring_parts(context, metric, model.decision)
    labels = [one.labels for one in (model, *model.candidates)]
    if any(labels):  # they follow the positive class, which is not in the fingerprint
        parts.append(labels)
    parts += [(probe.name, probe.key) for probe in context.probes]
    return _digest(parts).hex()


def split_key(context: FitContext, split: Split) -> bytes:
    """Digest what tells one fit from another among those of the same model on the same data."""
    return _digest([split.fingerprint, context.predicts_training_rows(split)])


def search_key(context: FitContext, model: Model, outer: Split) -> str:
    """Name the file of the inner fits within one training set.

    Searches over the same class of estimator share it, so a wider one finds the fits of a narrower one.
    """
    rows = [outer.fingerprint, context.resampling.tuning_key]  # the latter decides where boosting is stopped
    return _digest(["inner", type(model.estimator).__name__, *rows, *_data_parts(context)]).hex()


def scoring_key(context: FitContext, inner: Inner) -> bytes:
    """Digest what decides the output of an inner fit, besides its candidate and its rows."""
    return _digest([inner.keeps, *_scoring_parts(context, inner.metric, inner.decision), inner.decision])


def inner_key(scoring: bytes, candidate: Model, split: Split) -> bytes:
    """Digest what tells one inner fit from another within the file of `search_key`."""
    return _digest([scoring, candidate.key, candidate.labels, split.fingerprint])


def refit_key(context: FitContext, refit: Refit, split: Split) -> CacheKey:
    """Return the key of a search's final fit, which any search that makes the same choice can use."""
    cell = cell_key(context, replace(refit.candidate, decision=refit.tuned.decision))
    learned = pickle.dumps((refit.calibration, refit.threshold))
    return _digest(["refit", cell, refit.tuned.decision]).hex(), _digest([split_key(context, split), learned])


def _data_parts(context: FitContext) -> list[object]:
    change = context.change and [context.change.kind, float(context.change.level), context.seed]
    return [context.fingerprint, change, unusual_settings(context.sklearn_config)]


def _scoring_parts(context: FitContext, metric: Metric | None, decision: Decision | None) -> list[object]:
    parts: list[object] = []
    if metric is not None:
        parts += [metric.name, metric.source and context.metric_digests[metric.name]]
        if metric.pooled_with:  # that decides when the candidates' scores are pooled
            parts.append(metric.pooled_with.name)
    if metric is not None or decision is not None:
        parts.append(context.metric_context.positive)
    costs = context.metric_context.costs
    if costs is not None and any(one is not None and one.uses_costs for one in (metric, decision)):
        parts.append(costs.tolist())
    return parts


def _digest(parts: list[object]) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()[:16]
