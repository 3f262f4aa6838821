"""Handing out tasks as jobs: a sample first, then searches, large data and long fits; small fits in bulk."""

from __future__ import annotations

import itertools
import weakref
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum

import cloudpickle

from foldwise.data.dataset import Dataset
from foldwise.engine.keys import CacheKey
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.store import Task
from foldwise.engine.work import Executor, FitContext, Job, Refit, SplitBatch
from foldwise.engine.workload import Kind, Workload
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.resampling.split import Split

JOB_SECONDS = 0.2  # long enough to dwarf a message, short enough to keep the workers evenly loaded
MAX_BATCHES = 500
JOBS_AHEAD = 4  # for each worker: with less than this to hand out, another search is opened


class Priority(IntEnum):
    """The order of work. One split of each data set is a sample, which tells how long the study will take."""

    SAMPLE = 0
    SAMPLE_SEARCH = 1
    SEARCH = 2  # a search has steps that wait for each other, and the rest can fill the gaps
    REST = 3


class Schedule:
    """Hands out each piece of work once: tasks with the same cache key wait for the first of them."""

    def __init__(self, executor: Executor, workload: Workload) -> None:
        self._executor, self._workload = executor, workload
        self._tickets = itertools.count()
        self._waiting: dict[int, list[Task]] = {}  # by ticket
        self._ticket_of: dict[CacheKey, int] = {}
        self._queues: list[dict[FitContext, deque[SplitBatch]]] = [{} for _ in Priority]
        self._pickles: weakref.WeakKeyDictionary[Model | Refit, bytes] = weakref.WeakKeyDictionary()
        self._searching: dict[SplitBatch, float] = {}  # the searches' queued batches, with their seconds
        self._search_seconds = 0.0

    def __bool__(self) -> bool:
        return any(self._queues)

    def add(self, tasks: Iterable[Task], priority: Priority) -> None:
        """Queue `tasks` behind those of the same priority. Those on one split form a batch."""
        batches: dict[tuple[FitContext, Split], SplitBatch] = {}
        for task in tasks:
            if task.key and (ticket := self._ticket_of.get(task.key)) is not None:
                self._waiting[ticket].append(task)
                continue
            self._waiting[ticket := next(self._tickets)] = [task]
            if task.key:
                self._ticket_of[task.key] = ticket
            if (batch := batches.get((task.context, task.split))) is None:
                batch = batches[task.context, task.split] = SplitBatch(task.split, {}, inner=task.inner)
                self._queues[priority].setdefault(task.context, deque()).append(batch)
            batch.models[ticket] = self._pickled(task)
        for batch in batches.values() if priority in (Priority.SAMPLE_SEARCH, Priority.SEARCH) else ():
            # However long it is, it keeps only one worker busy.
            self._searching[batch] = min(JOB_SECONDS, max(JOB_SECONDS / MAX_BATCHES, self._expected(batch)))
            self._search_seconds += self._searching[batch]

    def wants_search(self) -> bool:
        """Return whether the open searches have too little queued to keep the workers busy."""
        return not self._searching or self._search_seconds < JOBS_AHEAD * self._executor.slots * JOB_SECONDS

    def next_job(self) -> tuple[Job, Dataset]:
        """Return the next job, with the data set that it is on."""
        queues, slots = next(filter(None, self._queues)), self._executor.slots
        context, waiting = next(iter(queues.items()))
        if sum(len(one.get(context, ())) for one in self._queues) < 2 * slots or not self._executor.streams:
            self._divide_first(waiting, context)
        batches = [self._pop(waiting)]
        seconds, room = self._expected(batches[0]), min(MAX_BATCHES, len(waiting) // slots)
        while len(batches) <= room and (seconds := seconds + self._expected(waiting[0])) < JOB_SECONDS:
            batches.append(self._pop(waiting))
        if not waiting:
            del queues[context]
        return Job(context, tuple(batches)), self._task(min(batches[0].models)).fit.evaluation.dataset

    def finish(self, ticket: int) -> list[Task]:
        """Return the task that was computed, and then all others that it serves."""
        tasks = self._waiting.pop(ticket)
        if tasks[0].key:
            del self._ticket_of[tasks[0].key]
        return tasks

    def _pop(self, waiting: deque[SplitBatch]) -> SplitBatch:
        self._search_seconds -= self._searching.pop(waiting[0], 0.0)
        return waiting.popleft()

    def _divide_first(self, waiting: deque[SplitBatch], context: FitContext) -> None:
        """Break a long batch into the parts that share no fit, so that no worker ends the study alone."""
        batch = waiting[0]
        if len(batch.models) == 1 or self._expected(batch) < JOB_SECONDS:
            return
        tickets = list(batch.models)
        models = [self._task(ticket).model for ticket in tickets]
        groups = group_models(models, batch.split, batch.inner.context if batch.inner else context)
        parts = [[tickets[position] for position in members] for _, members in groups]
        parts.sort(key=lambda part: sum(map(self._guessed, part)))
        self._pop(waiting)
        waiting.extendleft(
            replace(batch, models={ticket: batch.models[ticket] for ticket in part}) for part in parts
        )

    def _expected(self, batch: SplitBatch) -> float:
        """Return the batch's seconds. A model that has not been timed counts as a whole job."""
        known = (self._workload.recent_seconds(self._kind(ticket)) for ticket in batch.models)
        return sum(JOB_SECONDS if seconds is None else seconds for seconds in known)

    def _guessed(self, ticket: int) -> float:
        """Return its seconds, from other data sets if need be. Untimed, an ensemble is taken to be longer."""
        kind = self._kind(ticket)
        parts = 10 if hasattr(kind.model.estimator, "n_estimators") else 1
        return self._workload.guessed_seconds(kind) or 1e-5 * parts * kind.size

    def _task(self, ticket: int) -> Task:
        return self._waiting[ticket][0]

    def _kind(self, ticket: int) -> Kind:
        task = self._task(ticket)
        return Kind.of(task.fit, task.inner is not None)

    def _pickled(self, task: Task) -> bytes:
        if (pickled := self._pickles.get(task.work)) is None:
            try:
                pickled = self._pickles[task.work] = cloudpickle.dumps(task.work)
            except Exception as error:
                raise InputError(
                    f"Model {task.fit.model.name!r} cannot be sent to a worker process: {error}. Open files, "
                    "locks and connections belong in fit, not in the estimator's parameters or globals."
                ) from None
        return pickled
