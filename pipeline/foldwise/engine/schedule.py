"""Handing out fits as jobs: large data first, long fits first, small fits in bulk."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

import cloudpickle

from foldwise.data.dataset import Dataset
from foldwise.engine.plan import Fit, Plan
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.work import Executor, Finished, FitContext, Job, SplitBatch
from foldwise.errors import InputError
from foldwise.models.model import Model
from foldwise.resampling.split import Split

JOB_SECONDS = 0.2  # long enough to dwarf a message, short enough to keep the workers evenly loaded
MAX_BATCHES = 500


@dataclass(frozen=True, eq=False)
class _Queue:
    """The batches still to be sent for one data set."""

    context: FitContext
    dataset: Dataset
    batches: deque[SplitBatch]
    size: int  # training rows times inputs


class Schedule:
    """Hands out each piece of work once: fits with the same cache key wait for the first of them."""

    def __init__(self, plan: Plan, fits: Sequence[Fit], executor: Executor) -> None:
        self._plan, self._slots, self._streams = plan, executor.slots, executor.streams
        self._seconds: dict[tuple[Hashable, Model], float] = {}  # of the latest fit, by evaluation and model
        self._seconds_per_size: dict[str, float] = {}  # by model key, to guess from other data sets
        same_work: dict[Hashable, list[Fit]] = {}
        for fit in fits:
            same_work.setdefault(plan.cache_key(fit) or fit, []).append(fit)
        self._waiting = list(same_work.values())  # by ticket
        self._queues = deque(sorted(self._make_queues(), key=lambda queue: -queue.size))

    def __bool__(self) -> bool:
        return bool(self._queues)

    def next_job(self) -> tuple[Job, Dataset]:
        """Return the next job, with the data set that it is on."""
        queue = self._queues[0]
        waiting = queue.batches
        if len(waiting) < 2 * self._slots or not self._streams:
            self._divide_first(queue)
        batches = [waiting.popleft()]
        seconds, room = self._expected(batches[0]), min(MAX_BATCHES, len(waiting) // self._slots)
        while len(batches) <= room and (seconds := seconds + self._expected(waiting[0])) < JOB_SECONDS:
            batches.append(waiting.popleft())
        if not waiting:
            self._queues.popleft()
        return Job(queue.context, tuple(batches)), queue.dataset

    def finish(self, finished: Finished) -> list[Fit]:
        """Note the time taken, and return the fit that was computed and then all others that it serves."""
        fit = self._fit(finished.ticket)
        self._seconds[fit.evaluation, fit.model] = finished.seconds
        self._seconds_per_size[fit.model.key] = finished.seconds / self._size(fit)
        return self._waiting[finished.ticket]

    def _make_queues(self) -> Iterable[_Queue]:
        pickles: dict[Model, bytes] = {}
        batches: dict[FitContext, dict[Split, SplitBatch]] = {}
        for ticket, (fit, *_) in enumerate(self._waiting):
            if fit.model not in pickles:
                pickles[fit.model] = _pickle(fit.model)
            by_split = batches.setdefault(self._plan.context(fit.evaluation, fit.probes), {})
            if fit.split not in by_split:
                by_split[fit.split] = SplitBatch(fit.split, {})
            by_split[fit.split].models[ticket] = pickles[fit.model]
        for context, by_split in batches.items():
            waiting = deque(by_split.values())
            first = self._fit(min(waiting[0].models))
            yield _Queue(context, first.evaluation.dataset, waiting, self._size(first))

    def _divide_first(self, queue: _Queue) -> None:
        """Break a long batch into the parts that share no fit, so that no worker ends the study alone."""
        batch = queue.batches[0]
        if len(batch.models) == 1 or self._expected(batch) < JOB_SECONDS:
            return
        tickets = list(batch.models)
        groups = group_models([self._fit(ticket).model for ticket in tickets], batch.split, queue.context)
        parts = [[tickets[position] for position in members] for _, members in groups]
        parts.sort(key=lambda part: sum(self._guessed(self._fit(ticket)) for ticket in part))
        queue.batches.popleft()
        queue.batches.extendleft(
            replace(batch, models={ticket: batch.models[ticket] for ticket in part}) for part in parts
        )

    def _expected(self, batch: SplitBatch) -> float:
        """Return the batch's seconds. A model that has not been timed counts as a whole job."""
        fits = map(self._fit, batch.models)
        return sum(self._seconds.get((fit.evaluation, fit.model), JOB_SECONDS) for fit in fits)

    def _guessed(self, fit: Fit) -> float:
        """Return its seconds, from other data sets if need be. Untimed, a model of more parts is longer."""
        model = fit.model
        parts = max(1, len(model.candidates)) * (10 if hasattr(model.estimator, "n_estimators") else 1)
        per_size = self._seconds_per_size.get(model.key, 1e-5 * parts)
        return self._seconds.get((fit.evaluation, model), per_size * self._size(fit))

    def _fit(self, ticket: int) -> Fit:
        return self._waiting[ticket][0]

    def _size(self, fit: Fit) -> int:
        rows = self._plan.context(fit.evaluation, fit.probes).train_size(fit.split)
        return max(1, rows * len(fit.evaluation.dataset.columns))


def _pickle(model: Model) -> bytes:
    try:
        return cloudpickle.dumps(model)
    except Exception as error:
        raise InputError(
            f"Model {model.name!r} cannot be sent to a worker process: {error}. "
            "Open files, locks and connections belong in fit, not in the estimator's parameters or globals."
        ) from None
