"""Running fits, round by round. Only this process writes the cache."""

from __future__ import annotations

import contextlib
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import joblib

from foldwise.engine.plan import Fit, Plan
from foldwise.engine.schedule import Priority, Schedule
from foldwise.engine.search import Search, Steps
from foldwise.engine.supervisor import LocalExecutor
from foldwise.engine.work import Executor, Finished
from foldwise.engine.workload import Kind
from foldwise.models.fingerprint import user_sources
from foldwise.models.user_code import user_code_by_value
from foldwise.predictions import FitResult
from foldwise.resampling.split import Split
from foldwise.study.evaluations import Evaluation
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
                computed += _Round(plan, pending, executor).run(watch)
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


class _Round:
    """The fits of one round. An untuned one is a task; a tuned one is a search, with steps of tasks.

    A search is opened when the workers need more to do, so few are held in memory at once.
    """

    def __init__(self, plan: Plan, fits: Sequence[Fit], executor: Executor) -> None:
        self._plan, self._executor, self._workload = plan, executor, plan.workload
        self._schedule = Schedule(executor, plan.workload)
        self._samples = _sample_splits(plan, fits)
        self._computed, self._ended = 0, list[Fit]()
        self._open: dict[Fit, _OpenSearch] = {}
        fits = sorted(fits, key=lambda fit: (not self._is_sample(fit), -Kind.of(fit).size))
        same_search: dict[Hashable, list[Fit]] = {}
        for fit in (fit for fit in fits if fit.model.is_tuned):
            same_search.setdefault(plan.cache_key(fit) or fit, []).append(fit)
        self._unopened = deque(same_search.values())
        for is_sample, untuned in groupby((fit for fit in fits if not fit.model.is_tuned), self._is_sample):
            self._schedule.add(map(plan.task, untuned), Priority.SAMPLE if is_sample else Priority.REST)

    def run(self, watch: Watch) -> int:
        """Do them all, and count the outer fits computed."""
        executor, schedule = self._executor, self._schedule
        while schedule or self._unopened or executor.busy:
            while executor.busy < executor.slots:
                while self._unopened and schedule.wants_search():
                    fits = self._unopened.popleft()
                    search = Search(self._plan, fits[0], self._workload)
                    self._open[fits[0]] = _OpenSearch(fits, search, search.steps())
                    self._advance(fits[0])
                if not schedule:
                    break
                executor.submit(*schedule.next_job())
            self._take(executor.collect() if executor.busy else [])
            ended, self._ended = self._ended, []
            watch(ended)
        return self._computed

    def _take(self, finished: Sequence[Finished]) -> None:
        """Cache all that has ended, and only then let searches go on, which an interrupt may cut short."""
        ready = []
        for one in finished:
            tasks, result = self._schedule.finish(one.ticket), one.result
            self._plan.save(tasks[0].key, result)
            for task in tasks:
                self._workload.note(task, result, one.seconds if task is tasks[0] else None)
                if task.fit.model.is_tuned and self._open[task.fit].search.receive(task, result):
                    ready.append(task.fit)
            if not tasks[0].fit.model.is_tuned:
                self._end([task.fit for task in tasks], result)
        for fit in ready:
            self._advance(fit)

    def _advance(self, fit: Fit) -> None:
        try:
            tasks = next(self._open[fit].steps)
        except StopIteration as end:
            fits = self._open.pop(fit).fits
            self._plan.save(self._plan.cache_key(fit), end.value)
            self._end(fits, end.value)
            for served in fits:
                self._workload.note_end(served)
        else:
            self._schedule.add(tasks, Priority.SAMPLE_SEARCH if self._is_sample(fit) else Priority.SEARCH)

    def _end(self, fits: Sequence[Fit], result: FitResult) -> None:
        self._computed += result.status == "ok" and fits[0].split.role != "all"
        self._plan.record(fits, result)
        self._ended += fits

    def _is_sample(self, fit: Fit) -> bool:
        return fit.split is self._samples[fit.evaluation]


class _OpenSearch(NamedTuple):
    fits: Sequence[Fit]  # all that it serves
    search: Search
    steps: Steps[FitResult]


def _sample_splits(plan: Plan, fits: Sequence[Fit]) -> dict[Evaluation, Split]:
    """Return a typical split of each evaluation: from the middle, and not the one that is timed."""
    splits: dict[Evaluation, dict[Split, None]] = {}
    for fit in fits:
        splits.setdefault(fit.evaluation, {})[fit.split] = None
    samples = {}
    for evaluation, own in splits.items():
        context = plan.context(evaluation, ())
        usual = [split for split in own if split.is_scored and not context.is_timed(split)] or list(own)
        samples[evaluation] = usual[len(usual) // 2]
    return samples
