"""Handing out the fits still to do: large data first, long fits first, small fits in bulk."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from foldwise.engine.plan import CasePlan
from foldwise.engine.shortcuts.catalog import group_models
from foldwise.engine.work import Batch, Finished, Job
from foldwise.models.model import Model

JOB_SECONDS = 0.2  # long enough to dwarf a message, short enough to keep the workers level
MOST_BATCHES = 500


class Schedule:
    """Hands out each piece of work once: fits with the same key wait for the first of them."""

    def __init__(
        self, plans: Sequence[CasePlan], pickles: dict[Model, bytes], slots: int, streams: bool
    ) -> None:
        self._plans, self._pickles, self._slots, self._streams = plans, pickles, slots, streams
        self._seconds: dict[tuple[int, int], float] = {}  # of the latest fit, by data set and model
        self._seconds_per_cell: dict[str, float] = {}  # by model key, over the size of the data
        self._twins: dict[tuple[str, bytes], list[tuple[int, int, int]]] = {}
        self._queues: deque[tuple[int, deque[Batch]]] = deque()
        for case in sorted(range(len(plans)), key=lambda case: -self._size(case)):
            if batches := self._batches(case):
                self._queues.append((case, batches))

    def __bool__(self) -> bool:
        return bool(self._queues)

    def next_job(self) -> Job:
        case, queue = self._queues[0]
        if len(queue) < 2 * self._slots or not self._streams:
            self._divide_first(case, queue)
        batches = [queue.popleft()]
        seconds = self._expected(case, batches[0].models)
        room = min(MOST_BATCHES, len(queue) // self._slots)
        while (
            len(batches) <= room
            and (seconds := seconds + self._expected(case, queue[0].models)) < JOB_SECONDS
        ):
            batches.append(queue.popleft())
        if not queue:
            self._queues.popleft()
        plan = self._plans[case]
        wanted = {model for batch in batches for model in batch.models}
        pickles = {model: self._pickles[plan.case.models[model]] for model in wanted}
        return Job(case, plan.setup, pickles, tuple(batches))

    def finish(self, finished: Finished) -> list[tuple[int, int, int]]:
        """Note the time taken, and give the (case, model, split number) of every fit that this one serves."""
        plan = self._plans[finished.case]
        self._seconds[finished.case, finished.model] = finished.seconds
        self._seconds_per_cell[plan.case.models[finished.model].key] = finished.seconds / self._size(
            finished.case
        )
        return self._twins.pop((plan.cell_keys[finished.model], plan.split_keys[finished.split_number]))

    def _batches(self, case: int) -> deque[Batch]:
        plan, batches = self._plans[case], deque[Batch]()
        for number, split in enumerate(plan.case.splits):
            models = []
            for model, outcomes in enumerate(plan.outcomes):
                if outcomes[number] is None:
                    twins = self._twins.setdefault((plan.cell_keys[model], plan.split_keys[number]), [])
                    if not twins:
                        models.append(model)
                    twins.append((case, model, number))
            if models:
                batches.append(Batch(number, split, tuple(models)))
        return batches

    def _divide_first(self, case: int, queue: deque[Batch]) -> None:
        """Break a long batch into the parts that share no fit, so that no worker ends the study alone."""
        if len(queue[0].models) == 1 or self._expected(case, queue[0].models) < JOB_SECONDS:
            return
        plan, batch = self._plans[case], queue.popleft()
        groups = group_models([plan.case.models[model] for model in batch.models], batch.split, plan.setup)
        parts = [tuple(batch.models[position] for position in members) for _, members in groups]
        parts.sort(key=lambda part: self._guessed(case, part))
        queue.extendleft(replace(batch, models=part) for part in parts)

    def _expected(self, case: int, models: Sequence[int]) -> float:
        return sum(self._seconds.get((case, model), JOB_SECONDS) for model in models)

    def _guessed(self, case: int, positions: Sequence[int]) -> float:
        """Seconds, from other data sets if need be. Until it is timed, a model with more parts is longer."""
        total = 0.0
        for position in positions:
            model = self._plans[case].case.models[position]
            parts = max(1, len(model.candidates)) * (10 if hasattr(model.estimator, "n_estimators") else 1)
            per_cell = self._seconds_per_cell.get(model.key, 1e-5 * parts)
            total += self._seconds.get((case, position), per_cell * self._size(case))
        return total

    def _size(self, case: int) -> int:
        one = self._plans[case].case
        rows = one.splits[0].train_size if one.change is None else one.change.train_size(one.splits[0])
        return max(1, rows * len(one.dataset.columns))
