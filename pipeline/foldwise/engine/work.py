"""The units of work that pass between the study and its workers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from foldwise.data.dataset import Dataset
from foldwise.metrics.batch import MetricContext
from foldwise.metrics.metric import Metric
from foldwise.models.sources import Sources
from foldwise.predictions import FitResult
from foldwise.resampling.scheme import Scheme
from foldwise.resampling.split import Split
from foldwise.variants.variant import TrainingVariant


@dataclass(frozen=True, eq=False)
class Setup:
    """What the fits on one data set have in common. The data themselves travel apart, by `fingerprint`."""

    fingerprint: str
    resampling: Scheme
    metric: Metric
    context: MetricContext
    seed: int
    change: TrainingVariant | None = None
    share: bool = True
    kernel_mb: int = 512


@dataclass(frozen=True, eq=False)
class Batch:
    """Fits on one split. `split_number` and `models` are positions in the study's lists."""

    split_number: int
    split: Split
    models: tuple[int, ...]
    share: bool = True  # False after shared work has crashed, to find out which fit is at fault


@dataclass(frozen=True, eq=False)
class Job:
    """Batches on one data set, sent together because small fits cost less than a message."""

    case: int
    setup: Setup
    models: dict[int, bytes]  # cloudpickles
    batches: tuple[Batch, ...]
    save_with: Sources | None = None  # return each fitted model too, with these files in it


@dataclass(frozen=True, eq=False, slots=True)
class Finished:
    """One fit's end. `seconds` is the wall time it took up, for scheduling only."""

    case: int
    split_number: int
    model: int
    outcome: FitResult
    seconds: float = 0.0
    saved: bytes | None = None


class Executor(Protocol):
    """Runs jobs somewhere. Every fit of a job comes back exactly once, whatever its estimator does."""

    slots: int  # jobs that it can hold at once
    streams: bool  # whether a fit is reported as it ends, or only with its whole job

    @property
    def busy(self) -> int:
        """The number of jobs submitted and not yet ended."""

    def submit(self, job: Job, dataset: Dataset) -> None: ...

    def collect(self) -> list[Finished]:
        """The fits that have ended. Waits for news, but for less than a second."""

    def close(self) -> None: ...
