"""The results of a study's fits, as they come from the cache or from the workers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import sklearn

from foldwise.engine.cache import Cache
from foldwise.engine.keys import CacheKey, cell_key, split_key
from foldwise.engine.shortcuts.catalog import needs_time, typical_split
from foldwise.engine.spill import Spill
from foldwise.engine.work import FitContext, Inner, Probe, Refit
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.resampling.split import Split
from foldwise.study.evaluations import Evaluation
from foldwise.study.study import Study


class Fit(NamedTuple):
    """One model on one split of an evaluation's rows. Neither need be among the evaluation's own."""

    evaluation: Evaluation
    model: Model
    split: Split
    probes: tuple[Probe, ...] = ()


@dataclass(eq=False, slots=True)
class Task:
    """One estimator for a worker to fit: an untuned `fit` itself, or an inner or final fit of a tuned one."""

    fit: Fit
    work: Model | Refit
    split: Split
    context: FitContext
    key: CacheKey | None
    inner: Inner | None = None
    result: FitResult | None = None

    @property
    def model(self) -> Model:
        """The untuned model that is fitted."""
        return self.work.candidate if isinstance(self.work, Refit) else self.work


class FitStore:
    """The `results` that are known so far, in front of the cache."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.cache = Cache(study.execution.cache) if study.execution.cache else None
        self.results: dict[Fit, FitResult] = {}
        self._spill = Spill()
        self.context = cache(partial(_fit_context, study))  # a bound method would keep the results alive
        self._cell_key, self._split_key = cache(cell_key), cache(split_key)

    def cache_key(self, fit: Fit) -> CacheKey | None:
        """Return the content key of `fit`: fits with the same one are the same work. None is never cached."""
        if any(probe.key is None for probe in fit.probes):
            return None
        context = self.context(fit.evaluation, fit.probes)
        return self._cell_key(context, fit.model), self._split_key(context, fit.split)

    def task(self, fit: Fit) -> Task:
        """Return the task that is the whole of `fit`."""
        return Task(fit, fit.model, fit.split, self.context(fit.evaluation, fit.probes), self.cache_key(fit))

    def pending(self, fits: Iterable[Fit]) -> list[Fit]:
        """Return those of `fits` that must be computed, after taking from the cache what it has."""
        unknown = [fit for fit in fits if fit not in self.results]
        if self.cache is None:
            return unknown
        cells: dict[str, list[Fit]] = {}
        for fit in unknown:
            if key := self.cache_key(fit):
                cells.setdefault(key[0], []).append(fit)
        for of_cell in cells.values():  # one at a time, so that their class scores can go to the spill
            tasks = [self.task(fit) for fit in of_cell]
            self.look_up(tasks)
            for task in tasks:
                if task.result is not None:
                    self.record([task.fit], task.result)
        return [fit for fit in unknown if fit not in self.results]

    def look_up(self, tasks: Sequence[Task]) -> None:
        """Give each task the `result` that the cache has for it, if that will do."""
        if self.cache is None:
            return
        files: dict[str, dict[bytes, list[Task]]] = {}
        for task in tasks:
            if task.key:
                files.setdefault(task.key[0], {}).setdefault(task.key[1], []).append(task)
        for file, wanted in files.items():
            for key, result in self.cache.read(file, wanted).items():
                if all(_serves(result, task) for task in wanted[key]):
                    for task in wanted[key]:
                        task.result = result

    def save(self, key: CacheKey | None, result: FitResult) -> None:
        """Cache `result`, unless a failure shaped it: with more memory, say, it would differ."""
        if self.cache is not None and key and result.status == "ok" and not result.left_out:
            self.cache.write(*key, result)

    def record(self, fits: Iterable[Fit], result: FitResult) -> None:
        """Note the result that `fits` share."""
        self.results.update(dict.fromkeys(fits, self._spill.keep(result)))


def _serves(cached: FitResult, task: Task) -> bool:
    """Return whether a cached result will do. One from shared work may lack a time that is needed."""
    if cached.alone or not task.context.share:
        return cached.alone
    context = task.inner.context if task.inner else task.context
    return not (math.isnan(cached.fit_seconds) and needs_time(task.model, task.split, context))


def _fit_context(study: Study, evaluation: Evaluation, probes: tuple[Probe, ...]) -> FitContext:
    metrics = (model.tuning_metric or evaluation.metric for model in evaluation.models if model.candidates)
    users = {metric.name: metric for metric in metrics if metric.source}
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
        metric_digests={name: digest(metric) for name, metric in users.items()},
    )
