"""The units of work that pass between the study and its workers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from foldwise.data.dataset import Dataset
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models.calibration import Calibration
from foldwise.models.model import Decision, Model
from foldwise.predictions import FitResult
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.split import Split
from foldwise.variants.variant import TrainingVariant


class Probe(Protocol):
    """Examines a fitted model in the worker, before it is discarded. It must be picklable."""

    name: str  # what it finds is `FitResult.extras[name]`
    key: str | None  # its part of the cache key: all that its finding depends on. None is never cached

    def __hash__(self) -> int: ...

    def examine(self, model: Any, fitted: Any, data: Any) -> np.ndarray:
        """Return what it finds, given the Model, FittedModel and SplitData. An error fails the fit."""


@dataclass(frozen=True, eq=False)
class FitContext:
    """What the fits on one data set have in common. The data themselves travel apart, by `fingerprint`."""

    fingerprint: str
    resampling: Scheme
    metric: Metric  # it tunes the models that name no other
    metric_context: MetricContext
    seed: int
    change: TrainingVariant | None = None
    share: bool = True
    kernel_mb: int = 512
    probes: tuple[Probe, ...] = ()
    row_fields: frozenset[str] = frozenset()  # the fields of RowData that the data set has
    sklearn_config: dict[str, Any] = field(default_factory=dict)  # the caller's `sklearn.get_config()`
    timed_split: str | None = None  # the fingerprint of the split on which forests are fitted alone
    # The digests of the user's metrics that tune, by name, from before the first fit: files may be edited.
    metric_digests: dict[str, str] = field(default_factory=dict)

    def is_timed(self, split: Split) -> bool:
        """Return whether its fits need times of their own. All do when the study ranks models by time."""
        return self.metric.is_time or split.fingerprint == self.timed_split

    def change_on(self, split: Split) -> TrainingVariant | None:
        """Return the change to make to the training rows. Inner splits lie within rows that have had it."""
        return None if split.role == "inner" else self.change

    def train_size(self, split: Split) -> int:
        """Return the number of rows that a model learns from."""
        change = self.change_on(split)
        return split.train_size if change is None else change.train_size(split)

    def predicts_training_rows(self, split: Split) -> bool:
        """Return whether the fit predicts those too, as the bootstrap's `per_replicate` estimate needs."""
        return split.role == "outer" and self.resampling.traits.with_replacement


@dataclass(frozen=True, eq=False)
class Inner:
    """What the inner fits of one search have in common. Their splits count within `outer`'s training rows."""

    outer: Split
    context: FitContext  # with the inner split that is timed, if any
    keeps: Literal["score", "y_pred", "predictions"]  # the least that the choice needs of each fit
    metric: Metric | None = None  # these two make the score
    decision: Decision | None = None


@dataclass(frozen=True, eq=False)
class Refit:
    """The final fit of a search: what it chose, to be fitted on the whole training set."""

    tuned: Model  # what the decision rule and the probes are given
    candidate: Model
    calibration: Calibration | None
    threshold: float | None


@dataclass(frozen=True, eq=False)
class SplitBatch:
    """Fits on one split. A ticket is a number that stands for one fit until it has finished."""

    split: Split
    models: dict[int, bytes]  # each ticket's cloudpickled untuned Model, or the batch's one Refit
    share: bool = True  # False after shared work has crashed, to find out which fit is at fault
    inner: Inner | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """Batches on one data set, sent together because small fits cost less than a message."""

    context: FitContext
    batches: tuple[SplitBatch, ...]

    @property
    def tickets(self) -> list[int]:
        return [ticket for batch in self.batches for ticket in batch.models]


@dataclass(frozen=True, eq=False, slots=True)
class Finished:
    """The end of one fit. `seconds` is the wall time that it took up, for scheduling only."""

    ticket: int
    result: FitResult
    seconds: float = 0.0


class Executor(Protocol):
    """Runs jobs somewhere. Every fit of a job comes back exactly once, whatever its estimator does."""

    slots: int  # jobs that it can hold at once
    streams: bool  # whether a fit is reported as it ends, or only with its whole job

    @property
    def busy(self) -> int:
        """The number of jobs submitted and not yet ended."""

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Start on `job`, without waiting."""

    def collect(self) -> list[Finished]:
        """Return the fits that have ended. It waits for some, but for less than a second."""

    def close(self) -> None:
        """Stop all work, and end the processes."""
