"""Which fits a study needs, the results that are known so far, and the keys under which they are cached."""

from __future__ import annotations

import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import sklearn

from foldwise.engine.cache import Cache
from foldwise.engine.importance import PermuteInputs
from foldwise.engine.shortcuts.catalog import group_models, needs_time, typical_split
from foldwise.engine.spill import Spill
from foldwise.engine.work import FitContext, Probe
from foldwise.models.fingerprint import digest
from foldwise.models.global_state import unusual_settings
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.resampling.split import Split
from foldwise.results.importance import ProbedFits
from foldwise.results.write import DatasetFits
from foldwise.study.evaluations import Evaluation
from foldwise.study.importance import inputs_of_model
from foldwise.study.study import Study

CacheKey = tuple[str, bytes]  # of the cell, and of the split within it


class Fit(NamedTuple):
    """One model on one split of an evaluation's rows. Neither need be among the evaluation's own."""

    evaluation: Evaluation
    model: Model
    split: Split
    probes: tuple[Probe, ...] = ()


class Plan:
    """The fits of a study, and their `results` as they come from the cache or from the workers."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.cache = Cache(study.execution.cache) if study.execution.cache else None
        self.results: dict[Fit, FitResult] = {}
        self._spill = Spill()
        self.context = cache(partial(_fit_context, study))  # a bound method would keep the results alive
        self._cell_key, self._split_key = cache(cell_key), cache(split_key)
        self.fits = [
            Fit(evaluation, seeded, split)
            for evaluation in study.evaluations
            for split in evaluation.splits
            for model in evaluation.models
            for seeded in (model, *evaluation.reseeded[model].values())
        ]
        self._probed: dict[Fit, Fit] = {}  # the same fit, with the probe for `importance`
        self._replaced: set[Fit] = set()  # those that are not done themselves, unless the probed one fails
        for evaluation in study.evaluations:
            self._add_importance(evaluation)
        self.fits = [*(fit for fit in self.fits if fit not in self._replaced), *self._probed.values()]
        self.pending(self.fits)
        self._score_probed()

    def rounds(self) -> Iterator[list[Fit]]:
        """Yield the study's fits, and then without their probe those that failed with it."""
        yield self.fits
        self._score_probed()
        if failed := {probed for probed in self._probed.values() if self.results[probed].status != "ok"}:
            again = [
                fit for fit, probed in self._probed.items() if probed in failed and fit in self._replaced
            ]
            self.fits = [*(fit for fit in self.fits if fit not in failed), *again]
            yield again

    def _add_importance(self, evaluation: Evaluation) -> None:
        """Probe the outer fits. One that shares a shortcut is done both ways, so that its score stays."""
        if evaluation.importance is None:
            return
        probe = PermuteInputs.of(evaluation.importance, evaluation.context, self.study.settings.seed)
        models = [model for model in evaluation.models if inputs_of_model(model, evaluation.dataset)]
        untuned = [model for model in evaluation.models if not model.is_tuned]
        for split in (split for split in evaluation.splits if split.role == "outer"):
            groups = group_models(untuned, split, self.context(evaluation, ()))
            sharing = {untuned[i] for shortcut, members in groups if shortcut is not None for i in members}
            for fit in (Fit(evaluation, model, split) for model in models):
                self._probed[fit] = fit._replace(probes=(probe,))
                if fit.model not in sharing:
                    self._replaced.add(fit)

    def _score_probed(self) -> None:
        for fit in self._replaced:
            if (result := self.results.get(self._probed[fit])) is not None and result.status == "ok":
                self.results[fit] = result

    def _importance(self, evaluation: Evaluation) -> dict[str, ProbedFits]:
        found = {}
        for model in evaluation.models:
            probed = (self._probed.get(Fit(evaluation, model, split)) for split in evaluation.splits)
            if evaluation.importance and (fits := [self.results[fit] for fit in probed if fit]):
                inputs = inputs_of_model(model, evaluation.dataset)
                found[model.name] = ProbedFits(evaluation.importance, inputs, fits)
        return found

    def pending(self, fits: Iterable[Fit]) -> list[Fit]:
        """Return those of `fits` that must be computed, after taking from the cache what it has."""
        unknown = [fit for fit in fits if fit not in self.results]
        if self.cache is None:
            return unknown
        cells: dict[str, dict[bytes, list[Fit]]] = {}
        for fit in unknown:
            if key := self.cache_key(fit):
                cells.setdefault(key[0], {}).setdefault(key[1], []).append(fit)
        for cell, wanted in cells.items():
            for split, result in self.cache.read(cell, wanted).items():
                if all(self._serves(result, fit) for fit in wanted[split]):
                    self.record(wanted[split], result)
        return [fit for fit in unknown if fit not in self.results]

    def record(self, fits: Iterable[Fit], result: FitResult) -> None:
        """Note the result that `fits` share."""
        self.results.update(dict.fromkeys(fits, self._spill.keep(result)))

    def _serves(self, cached: FitResult, fit: Fit) -> bool:
        """Return whether a cached result will do. One from shared work may lack a time that is needed."""
        if cached.alone or not self.study.settings.share:
            return cached.alone
        context = self.context(fit.evaluation, fit.probes)
        return not (math.isnan(cached.fit_seconds) and needs_time(fit.model, fit.split, context))

    def cache_key(self, fit: Fit) -> CacheKey | None:
        """Return the content key of `fit`: fits with the same one are the same work. None is never cached."""
        if any(probe.key is None for probe in fit.probes):
            return None
        context = self.context(fit.evaluation, fit.probes)
        return self._cell_key(context, fit.model), self._split_key(context, fit.split)

    def count(self, *statuses: str | None) -> int:
        """Count the study's fits on splits that have one of `statuses`, where None is "still to do"."""
        results = (self.results.get(fit) for fit in self.fits if fit.split.role != "all")
        return sum((result and result.status) in statuses for result in results)

    def finished(self, evaluation: Evaluation) -> DatasetFits:
        """Return the results of all of an evaluation's fits, ready to be scored."""

        def of(model: Model) -> list[FitResult]:
            return [self.results[Fit(evaluation, model, split)] for split in evaluation.splits]

        fits = {model.name: of(model) for model in evaluation.models}
        by_seed = {
            model.name: {seed: of(one) for seed, one in ({self.study.settings.seed: model} | others).items()}
            for model, others in evaluation.reseeded.items()
            if others
        }
        return DatasetFits(
            evaluation.record,
            evaluation.dataset.row_data,
            evaluation.splits,
            fits,
            evaluation.source_rows,
            self._importance(evaluation),
            by_seed=by_seed,
        )

    def shared_work(self) -> Counter[str]:
        """Count, for each kind of sharing, the outer fits that it is expected to serve."""
        served: Counter[str] = Counter()
        for evaluation in self.study.evaluations:
            context, first = replace(self.context(evaluation, ()), timed_split=None), evaluation.splits[0]
            splits = sum(split.role != "all" for split in evaluation.splits)
            untuned = [model for model in evaluation.models if not model.is_tuned]
            for shortcut, members in group_models(untuned, first, context):
                if shortcut is not None:
                    served[shortcut.description] += len(members) * (splits - shortcut.keeps_time)
            for model in evaluation.models:
                for shortcut in {shortcut for shortcut, _ in group_models(model.candidates, first, context)}:
                    if shortcut is not None and (shortcut.min_models > 1 or shortcut.keeps_time):
                        served[f"{shortcut.description}, while tuning"] += splits
            alike = Counter(model.preparation for model in untuned)
            if context.share and (together := sum(size for size in alike.values() if size > 1)):
                served["imputing, encoding and scaling once a split"] += together * splits
        return +served


def _fit_context(study: Study, evaluation: Evaluation, probes: tuple[Probe, ...]) -> FitContext:
    return FitContext(
        fingerprint=evaluation.dataset.fingerprint,
        resampling=evaluation.resampling,
        metric=evaluation.metric,
        metric_context=evaluation.context,
        seed=study.settings.seed,
        change=evaluation.change,
        share=study.settings.share,
        kernel_mb=study.limits.kernel_mb,
        probes=probes,
        row_fields=frozenset(evaluation.dataset.row_data.arrays()),
        sklearn_config=sklearn.get_config(),
        timed_split=typical_split(evaluation.splits),
    )


def cell_key(context: FitContext, model: Model) -> str:
    """Digest all that a fit depends on but its split. Costs and the metric count only where they decide."""
    parts: list[object] = [context.fingerprint, model.key]
    if context.change is not None:
        parts.append([context.change.kind, float(context.change.level), context.resampling.name])
    if model.is_tuned:
        parts.append(context.resampling.tuning_key)
    metric = (model.tuning_metric or context.metric) if model.candidates else None
    if metric is not None:
        parts += [metric.name, metric.source and digest(metric)]
        if metric.pooled_with:  # that decides when the candidates' scores are pooled
            parts.append(metric.pooled_with.name)
    if metric is not None or model.decision is not None:
        parts.append(context.metric_context.positive)
    costs = context.metric_context.costs
    if costs is not None and (model.decides_by_cost or (metric is not None and metric.uses_costs)):
        parts.append(costs.tolist())
    labels = [one.labels for one in (model, *model.candidates)]
    if any(labels):  # they follow the positive class, which is not in the fingerprint
        parts.append(labels)
    if settings := unusual_settings(context.sklearn_config):
        parts.append(settings)
    parts += [(probe.name, probe.key) for probe in context.probes]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def split_key(context: FitContext, split: Split) -> bytes:
    """Digest what tells one fit from another among those of the same model on the same data."""
    text = f"{split.fingerprint}|{context.predicts_training_rows(split)}"
    if context.change is not None:  # its random draws depend on which split this is
        text += f"|{split.role}|{split.repeat}|{split.fold}"
    return hashlib.sha256(text.encode()).digest()[:16]
