"""How many fits are left and how long they take: for sizing jobs, and for saying how long to wait."""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from foldwise.engine.store import Fit, Task
from foldwise.models.model import Model
from foldwise.predictions import FitResult
from foldwise.study.evaluations import Evaluation


class Kind(NamedTuple):
    """Fits that take about as long as each other: a model's inner fits on one data set, or its other ones."""

    evaluation: Evaluation
    model: Model
    inner: bool

    @classmethod
    def of(cls, fit: Fit, inner: bool = False) -> Kind:
        return cls(fit.evaluation, fit.model, inner)

    @property
    def size(self) -> float:
        """The data set's training rows times its inputs."""
        record = self.evaluation.record
        return max(1.0, record.train_rows * record.inputs)


@dataclass(slots=True)
class _Tally:
    left: int = 0
    done: int = 0
    seconds: float = 0.0
    latest: float = 0.0
    planned: int = 0  # the inner fits of the searches that have ended
    spared: int = 0  # those of them that a race did without


class Workload:
    """The fits to do, by kind. `inner` counts the inner fits so far: "computed", "cached" and "failed"."""

    def __init__(self, to_do: Counter[Kind]) -> None:
        self.inner: Counter[str] = Counter()
        self.total, self.done = sum(to_do.values()), 0
        self._tallies = {kind: _Tally(left) for kind, left in to_do.items()}
        self._latest_kind: dict[tuple[str, bool], Kind] = {}  # by model, to guess from other data sets
        self._spent = self._started = self._ended = 0.0

    def note(self, task: Task, result: FitResult, seconds: float | None) -> None:
        """Count a task as done. `seconds` is None if another task was the same work."""
        if task.inner:
            self.inner[
                "failed" if result.status != "ok" else "cached" if seconds is None else "computed"
            ] += 1
        kind = Kind.of(task.fit, task.inner is not None)
        tally = self._tally(kind)
        if tally.left and (task.inner or not task.fit.model.is_tuned):  # see `note_end`
            tally.left, self.done = tally.left - 1, self.done + 1
        if seconds is not None:
            tally.done, tally.seconds, tally.latest = tally.done + 1, tally.seconds + seconds, seconds
            self._latest_kind[kind.model.key, kind.inner] = kind
            self._spent, self._ended = self._spent + seconds, time.monotonic()
            self._started = min(self._started or self._ended, self._ended - seconds)

    def note_cached(self, task: Task, was_counted: bool) -> None:
        """Count a task that a search found in the cache. The plan cannot count those of TPE beforehand."""
        if task.inner:
            self.inner["cached"] += 1
            self._drop(self._tally(Kind.of(task.fit, inner=True)), 0 if was_counted else 1)

    def note_search(self, fit: Fit, planned: int, spared: int) -> None:
        """Take off the inner fits that a search has done without, and expect the like of the others."""
        tally = self._tally(Kind.of(fit, inner=True))
        tally.planned, tally.spared = tally.planned + planned, tally.spared + spared
        self._drop(tally, spared)

    def note_end(self, fit: Fit) -> None:
        """Count a tuned fit as done. After a model's last, none of its inner fits are left either."""
        if (tally := self._tally(Kind.of(fit))).left:
            tally.left, self.done = tally.left - 1, self.done + 1
        if not tally.left:
            inner = self._tally(Kind.of(fit, inner=True))
            self._drop(inner, inner.left)

    def recent_seconds(self, kind: Kind) -> float | None:
        """Return the time of the latest such fit, if any. Of inner fits, which differ, it is the mean."""
        if (tally := self._tallies.get(kind)) is None or not tally.done:
            return None
        return tally.seconds / tally.done if kind.inner else tally.latest

    def guessed_seconds(self, kind: Kind) -> float | None:
        """Return the mean time of such a fit; or else of the model's inner fits, or on another data set."""
        others = (self._latest_kind.get((kind.model.key, inner)) for inner in (kind.inner, True))
        for like in (kind, kind._replace(inner=True), *others):
            if like and (tally := self._tallies.get(like)) and tally.done:
                return tally.seconds / tally.done * kind.size / like.size
        return None

    def seconds_left(self) -> tuple[float, bool]:
        """Return the wall time that the rest will take, and whether that covers every model.

        The time of the fits becomes wall time at the rate so far, which allows for the number of workers,
        for other programs on the machine and for the engine's own work.
        """
        seconds, complete = 0.0, True
        for kind, tally in self._tallies.items():
            if tally.left and (each := self.guessed_seconds(kind)) is not None:
                seconds += each * tally.left * (1 - tally.spared / max(1, tally.planned))
            elif tally.left:
                complete = False
        return seconds * (self._ended - self._started) / self._spent if self._spent else 0.0, complete

    @property
    def is_measured(self) -> bool:
        """Whether every model that has fits left has been timed on each of its data sets."""
        timed = {kind[:2] for kind, tally in self._tallies.items() if tally.done}
        return all(kind[:2] in timed for kind, tally in self._tallies.items() if tally.left)

    def _drop(self, tally: _Tally, fits: int) -> None:
        fits = min(fits, tally.left)
        tally.left, self.total = tally.left - fits, self.total - fits

    def _tally(self, kind: Kind) -> _Tally:
        return self._tallies.get(kind) or self._tallies.setdefault(kind, _Tally())
