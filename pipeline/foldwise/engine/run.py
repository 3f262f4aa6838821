"""Running fits, round by round. Only this process writes the cache."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import joblib

from foldwise.engine.plan import Fit, Plan
from foldwise.engine.schedule import Schedule
from foldwise.engine.supervisor import LocalExecutor
from foldwise.engine.work import Executor
from foldwise.models.fingerprint import user_sources
from foldwise.models.user_code import user_code_by_value
from foldwise.study.study import Study

# Called several times a second with the fits that have just ended, which may be none.
Watch = Callable[[Sequence[Fit]], None]


def run_rounds(plan: Plan, rounds: Iterable[Iterable[Fit]], watch: Watch = lambda fits: None) -> int:
    """Put the result of every fit of each round in `plan.results`, and count the outer fits computed.

    The next round is asked for when the last has ended, so a generator can choose it from the results so
    far. The workers start with the first fit that the cache lacks, and serve all rounds.
    """
    computed, executor = 0, None
    with contextlib.ExitStack() as stack:
        for fits in rounds:
            if pending := plan.pending(fits):
                executor = executor or stack.enter_context(open_executor(plan.study))
                computed += _run(plan, pending, executor, watch)
    return computed


@contextlib.contextmanager
def open_executor(study: Study) -> Iterator[Executor]:
    """Start the executor that the study asks for, and close it afterwards."""
    execution = study.execution
    workers = execution.workers or joblib.cpu_count()  # which heeds a container's or a Slurm job's limits
    # Workers run the user's files as they are now, so an edit during the study cannot get into the cache.
    sources = user_sources([study.estimators, study.extra_metrics])
    executor: Executor
    if execution.engine == "dask":
        from foldwise.engine.dask import DaskExecutor

        executor = DaskExecutor(execution, workers, study.packages, sources)
    else:
        executor = LocalExecutor(workers, execution.timeout, sources)
    with user_code_by_value(even_if_importable=execution.engine == "dask"), contextlib.closing(executor):
        yield executor


def _run(plan: Plan, fits: Sequence[Fit], executor: Executor, watch: Watch) -> int:
    computed, schedule = 0, Schedule(plan, fits, executor)
    while schedule or executor.busy:
        while schedule and executor.busy < executor.slots:
            executor.submit(*schedule.next_job())
        ended = []
        for finished in executor.collect():
            served = schedule.finish(finished)
            if finished.result.status == "ok":
                computed += served[0].split.role != "all"
                is_whole = not finished.result.left_out  # with more memory, say, it would differ
                if plan.cache is not None and is_whole and (key := plan.cache_key(served[0])):
                    plan.cache.write(*key, finished.result)
            plan.record(served, finished.result)
            ended += served
        watch(ended)
    return computed
