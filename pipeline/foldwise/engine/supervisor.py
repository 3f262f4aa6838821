"""Running jobs in supervised worker processes, so that a crash or an overrun costs only the fit at fault.

A `Supervisor` watches one worker. `LocalExecutor` has one for each of this machine's workers, and the Dask
executor one for each job that is running.
"""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import wait

import cloudpickle

from foldwise.data.dataset import Dataset
from foldwise.engine import processes
from foldwise.engine.work import Finished, Job
from foldwise.engine.worker import Started, send_dataset
from foldwise.models.sources import Sources
from foldwise.predictions import FitResult

MAX_WAIT_SECONDS = 0.25  # for a message from a worker, before the caller gets its turn again
MAX_LOAD_SECONDS = 120  # on top of the timeout: importing a model's libraries is not part of its fit
MAX_WORKERS_ON_WINDOWS = 60  # before Python 3.13, `wait` takes little more than this many connections there
PAUSE_SECONDS = 0.004  # lets messages pile up, since waking for each one costs a tenth of a small fit
MIN_FITS_TO_PAUSE = 4  # a worker with fewer left may soon need its next job

_SIGNAL_HINTS = {"SIGKILL": ", most likely for lack of memory", "SIGSEGV": ", a segmentation fault"}
_WINDOWS_CRASHES = {
    0xC0000005: "an access violation",
    0xC0000017: "lack of memory",
    0xC00000FD: "a stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "an abort or a buffer overrun",
}


class LocalExecutor:
    """The `Executor` for this machine's cores."""

    streams = True

    def __init__(self, workers: int, timeout: float | None, sources: Sources) -> None:
        if sys.platform == "win32" and sys.version_info < (3, 13):
            workers = min(workers, MAX_WORKERS_ON_WINDOWS)
        self.slots = workers
        self._supervisors = [Supervisor(timeout, sources) for _ in range(workers)]

    @property
    def busy(self) -> int:
        """The number of jobs submitted and not yet ended."""
        return sum(supervisor.busy for supervisor in self._supervisors)

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Give the job to an idle worker, if possible one that already holds the data set."""
        idle = (supervisor for supervisor in self._supervisors if not supervisor.busy)
        chosen = max(idle, key=lambda supervisor: supervisor.dataset_fingerprint == job.context.fingerprint)
        chosen.submit(job, dataset)

    def collect(self) -> list[Finished]:
        """Wait briefly for the busy workers, and return the fits that have ended."""
        busy = [supervisor for supervisor in self._supervisors if supervisor.busy]
        if all(supervisor.fits_left >= MIN_FITS_TO_PAUSE for supervisor in busy):
            time.sleep(PAUSE_SECONDS)
        return collect_from(busy)

    def close(self) -> None:
        """Stop every worker."""
        for supervisor in self._supervisors:
            supervisor.stop()


def collect_from(busy: Sequence[Supervisor]) -> list[Finished]:
    """Wait briefly for a message or a deadline of these busy workers, and return the fits that have ended."""
    until_deadline = min(supervisor.deadline for supervisor in busy) - time.monotonic()
    connections = [supervisor.worker.connection for supervisor in busy]
    ready = wait(connections, max(0.0, min(until_deadline, MAX_WAIT_SECONDS)))
    now = time.monotonic()
    due = [
        supervisor
        for supervisor in busy
        if supervisor.worker.connection in ready or now > supervisor.deadline
    ]
    return [finished for supervisor in due for finished in supervisor.collect()]


class Supervisor:
    """Runs one job at a time in a worker process, and replaces the worker when it dies or overruns.

    The worker announces each piece of work before it starts, which tells the supervisor what to blame.
    """

    def __init__(self, timeout: float | None, sources: Sources) -> None:
        self.dataset_fingerprint = ""  # of the data set that the worker holds
        self._timeout, self._sources = timeout, sources
        self._worker: processes.WorkerProcess | None = None
        self._submitted: tuple[Job, Dataset] | None = None
        self._unfinished: dict[int, None] = {}  # an ordered set of tickets
        self._running: list[int] = []
        self._shared = False  # whether the running fits are served by a shortcut
        self._clock_start = 0.0

    @property
    def worker(self) -> processes.WorkerProcess:
        """The worker process, which exists at least while the supervisor is busy."""
        assert self._worker is not None
        return self._worker

    @property
    def busy(self) -> bool:
        """Whether the job has fits that have not ended."""
        return bool(self._unfinished)

    @property
    def fits_left(self) -> int:
        """The number of the job's fits that have not ended."""
        return len(self._unfinished)

    @property
    def deadline(self) -> float:
        """The `time.monotonic()` at which the running work overruns. Shared work has the time of one fit."""
        return self._clock_start + self._timeout if self._timeout and self._running else math.inf

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Send the job to the worker. Start a worker and send the data set first, where needed."""
        self._submitted = job, dataset
        self._unfinished = dict.fromkeys(job.tickets)
        self._running = []
        if self._died_while_idle():
            self.stop()
        is_new = self._worker is None
        if is_new:
            self._worker = processes.WorkerProcess(processes.START_METHOD)
        connection = self.worker.connection
        with contextlib.suppress(OSError):  # the worker has died, which `collect` will find
            if is_new:
                connection.send(self._sources)
            if self.dataset_fingerprint != job.context.fingerprint:
                send_dataset(connection, dataset)
                self.dataset_fingerprint = job.context.fingerprint
            connection.send_bytes(cloudpickle.dumps(job))

    def collect(self) -> list[Finished]:
        """Return the fits that have ended, without waiting. A crash or an overrun ends the fit at fault."""
        finished = []
        try:
            while self._unfinished and self.worker.connection.poll():
                message = self.worker.connection.recv()
                if isinstance(message, Started):
                    self._note_start(message)
                else:
                    del self._unfinished[message.ticket]
                    self._running = [fit for fit in self._running if fit in self._unfinished]
                    finished.append(message)
        except (EOFError, OSError):
            return finished + self._recover(FitResult("failed", describe_exit(self.stop())))
        if time.monotonic() > self.deadline:
            self.stop()
            reason = f"stopped after timeout={self._timeout:g} seconds"
            return finished + self._recover(FitResult("timeout", reason))
        return finished

    def stop(self) -> int:
        """Stop the worker, if there is one, and return its exit code."""
        if self._worker is None:
            return 0
        worker, self._worker, self.dataset_fingerprint = self._worker, None, ""
        if self.busy:  # a program that the fit has started would go on taking a core
            worker.kill_descendants()
        return worker.stop()

    def _died_while_idle(self) -> bool:
        try:  # an idle worker sends nothing, so anything to read is the end of the connection
            return self._worker is not None and self._worker.connection.poll()
        except OSError:  # how Windows reports it
            return True

    def _note_start(self, message: Started) -> None:
        self._running = list(message.tickets)
        self._shared = message.work == "shared"
        self._clock_start = time.monotonic() + (MAX_LOAD_SECONDS if message.work == "loading" else 0)

    def _recover(self, result: FitResult) -> list[Finished]:
        """Give `result` to the fit at fault, and the rest of the job to a new worker.

        If shared work was running, no fit is blamed yet: those of its split are redone one by one. If nothing
        was announced, the next fit is blamed, so that a worker that always dies cannot stall the study.
        """
        assert self._submitted is not None
        job, dataset = self._submitted
        shared = set(self._running) if self._shared else set()
        blamed = [] if shared else self._running or [next(iter(self._unfinished))]
        for ticket in blamed:
            del self._unfinished[ticket]
        batches = []
        for batch in job.batches:
            models = {ticket: model for ticket, model in batch.models.items() if ticket in self._unfinished}
            if models:
                batches.append(replace(batch, models=models, share=batch.share and shared.isdisjoint(models)))
        self._running = []
        if batches:
            self.submit(replace(job, batches=tuple(batches)), dataset)
        return [Finished(ticket, result) for ticket in blamed]


def describe_exit(code: int) -> str:
    """Return the reason to record for a fit whose worker ended with this exit code."""
    if code in _WINDOWS_CRASHES:
        return f"the worker process crashed with code 0x{code:X}, which means {_WINDOWS_CRASHES[code]}"
    if code >= 0:
        return f"the worker process ended with exit code {code}"
    try:
        name = signal.Signals(-code).name
    except ValueError:
        name = f"signal {-code}"
    return f"the worker process was killed by {name}{_SIGNAL_HINTS.get(name, '')}"
