"""Running a plan to its end. Only this process writes the cache."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import cloudpickle
import joblib
import numpy as np

from foldwise.engine.cache import Cache
from foldwise.engine.plan import CasePlan
from foldwise.engine.schedule import Schedule
from foldwise.engine.supervisor import LocalExecutor
from foldwise.engine.work import Batch, Executor, Finished, Job
from foldwise.errors import InputError
from foldwise.models.fingerprint import user_sources
from foldwise.models.model import Model
from foldwise.models.sources import Sources
from foldwise.models.user_code import user_code_by_value
from foldwise.resampling.split import Split
from foldwise.study.study import Study


@contextlib.contextmanager
def open_executor(study: Study) -> Iterator[Executor]:
    execution = study.execution
    workers = execution.workers or joblib.cpu_count()  # which heeds a container's or a Slurm job's limits
    sources = _sources(study)
    executor: Executor
    if execution.engine == "dask":
        from foldwise.engine.dask import DaskExecutor

        executor = DaskExecutor(execution, workers, study.packages, sources)
    else:
        executor = LocalExecutor(workers, execution.timeout, sources)
    with user_code_by_value(even_if_importable=execution.engine == "dask"):
        try:
            yield executor
        finally:
            executor.close()


def execute(
    plans: Sequence[CasePlan],
    executor: Executor,
    cache: Cache | None,
    watch: Callable[[list[Finished]], None],
) -> int:
    """Fill in every outcome, and count the outer fits computed. `watch` hears of each fit's end."""
    computed = 0
    schedule = Schedule(plans, _pickles(plans), executor.slots, executor.streams)
    while schedule or executor.busy:
        while schedule and executor.busy < executor.slots:
            job = schedule.next_job()
            executor.submit(job, plans[job.case].case.dataset)
        served = []
        for finished in executor.collect():
            plan = plans[finished.case]
            if cache is not None and finished.outcome.status == "ok":
                cache.write(
                    plan.cell_keys[finished.model], plan.split_keys[finished.split_number], finished.outcome
                )
            computed += (
                finished.outcome.status == "ok" and plan.case.splits[finished.split_number].role == "outer"
            )
            for case, model, number in schedule.finish(finished):
                plans[case].outcomes[model][number] = finished.outcome
                served.append(Finished(case, number, model, finished.outcome, finished.seconds))
        watch(served)
    return computed


def fit_on_all_rows(plans: Sequence[CasePlan], executor: Executor) -> Iterator[Finished]:
    """Refit, for keeping, each model that did not fail on a data set as the user gave it."""
    pickles, jobs = _pickles(plans), []
    for number, plan in enumerate(plans):
        everything = np.arange(plan.case.dataset.rows)
        split = Split(len(everything), everything[:1], everything, role="all")
        for position, model in enumerate(plan.case.models):
            sound = all(outcome and outcome.status == "ok" for outcome in plan.outcomes[position])
            if sound and not plan.case.record.variant:
                batch, sources = Batch(0, split, (position,)), user_sources(_estimators([model]))
                jobs.append(Job(number, plan.setup, {position: pickles[model]}, (batch,), sources))
    while jobs or executor.busy:
        while jobs and executor.busy < executor.slots:
            job = jobs.pop()
            executor.submit(job, plans[job.case].case.dataset)
        yield from executor.collect()


def _sources(study: Study) -> Sources:
    """Workers run the user's files as they are now, so an edit during the study cannot get into the cache."""
    models = {model for case in study.cases for model in case.models}
    return user_sources([_estimators(models), study.extra_metrics])


def _estimators(models: Iterable[Model]) -> list[Any]:
    return [one.estimator for model in models for one in (model, *model.candidates)]


def _pickles(plans: Sequence[CasePlan]) -> dict[Model, bytes]:
    pickles = {}
    for model in {model for plan in plans for model in plan.case.models}:
        try:
            pickles[model] = cloudpickle.dumps(model)
        except Exception as error:
            raise InputError(
                f"Model {model.name!r} cannot be sent to a worker process: {error}. "
                "Open files, locks and connections belong in fit, not in the estimator's settings or globals."
            ) from None
    return pickles
