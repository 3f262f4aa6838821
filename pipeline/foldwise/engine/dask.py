"""The executor for a Dask cluster.

A Dask worker runs each job in a supervised worker process, as the local engine does. So an estimator that
crashes or overruns ends one fit, and never the Dask worker.
"""

from __future__ import annotations

import contextlib
import logging
import queue
import re
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import cloudpickle

from foldwise.config.schema import Execution
from foldwise.data.dataset import Dataset
from foldwise.engine.supervisor import MAX_WAIT_SECONDS, Supervisor, collect_from
from foldwise.engine.work import Finished, Job
from foldwise.errors import InputError
from foldwise.models.sources import Sources
from foldwise.predictions import FitResult

JOBS_PER_THREAD = 2  # one runs while the next is on its way
MAX_ATTEMPTS = 4  # a job that the cluster has lost this often is taken to be the cause
MAX_IDLE_SECONDS = 10  # that a worker process waits for its study's next job; the study may have been killed
SECONDS_BETWEEN_CHECKS = 2


# In the study's process


@dataclass(frozen=True)
class _Submission:
    job: Job
    dataset: Dataset
    attempt: int = 1


class DaskExecutor:
    """The `Executor` for a Dask cluster. Without an address, it starts one with `workers` workers here."""

    streams = False

    def __init__(
        self, execution: Execution, workers: int, packages: Collection[str], sources: Sources
    ) -> None:
        self._fit_timeout, self._cluster_timeout = execution.timeout, execution.wait
        self._packages = sorted(packages)
        self._pickled_sources = cloudpickle.dumps(sources)
        self._study_id = uuid.uuid4().hex
        self._resources = contextlib.ExitStack()
        self._submissions: dict[Any, _Submission] = {}  # by future
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._scattered: dict[str, Any] = {}  # the future of each data set, by fingerprint
        self._verified_workers: set[str] = set()
        self._demand: Any = None  # the future of an empty task
        try:
            self._client = self._connect(execution.address, workers)
            self._check_workers()
        except BaseException:
            self._resources.close()
            raise

    @property
    def busy(self) -> int:
        """The number of jobs submitted and not yet ended."""
        return len(self._submissions)

    def submit(self, job: Job, dataset: Dataset) -> None:
        """Send the job to the cluster, with the data set if the cluster lacks it."""
        self._send(_Submission(job, dataset))

    def collect(self) -> list[Finished]:
        """Wait briefly for a job to end, and return the fits of all that have."""
        if time.monotonic() - self._last_check > SECONDS_BETWEEN_CHECKS:
            self._check_workers()
        futures = []
        with contextlib.suppress(queue.Empty):
            futures.append(self._done.get(timeout=MAX_WAIT_SECONDS))
            while True:
                futures.append(self._done.get_nowait())
        return [fit for future in futures for fit in self._result(future)]

    def close(self) -> None:
        """Stop this study's jobs and worker processes, and disconnect."""
        with contextlib.suppress(Exception):  # the scheduler may be gone
            self._client.cancel(list(self._submissions))
            self._client.run(_end_study, self._study_id, on_error="ignore")
        self._resources.close()

    def _connect(self, address: str | None, workers: int) -> Any:
        try:
            from distributed import Client, LocalCluster
        except ImportError:
            raise InputError("engine=dask needs Dask. Install it with: pip install distributed") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # what matters becomes a row or an error
        cluster: Any = address
        if address is None:
            # Threads suffice, since the fits run in processes of ours. It also spares users a main guard.
            cluster = self._resources.enter_context(
                LocalCluster(
                    n_workers=workers,
                    threads_per_worker=1,
                    processes=False,
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                    memory_limit=None,
                    silence_logs=logging.CRITICAL,
                )
            )
        elif not re.fullmatch(r"(\w+://)?([\w.-]+|\[[\w:]+\]):\d+", address):
            raise InputError("engine.address is not a scheduler's address. Write it as tcp://HOST:PORT.")
        try:
            return self._resources.enter_context(
                Client(cluster, timeout=self._cluster_timeout, set_as_default=False)
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
                "or leave out engine.address for a local cluster."
            ) from None

    def _check_workers(self) -> None:
        """Wait for a Dask worker if there is none, verify those that have joined, and count the slots."""
        try:
            if not self._client.nthreads():
                # An adaptive cluster starts a worker only for a task, and our jobs need one for their data.
                self._demand = self._client.submit(int, pure=False)
                self._client.wait_for_workers(1, timeout=self._cluster_timeout)
            threads = self._client.nthreads()
            joined = [worker for worker in threads if worker not in self._verified_workers]
            versions = {}
            if joined:
                versions = self._client.run(
                    _version_probe(), self._packages, workers=joined, on_error="ignore"
                )
        except Exception as error:
            raise InputError(
                f"The Dask cluster is gone, or has had no worker for {self._cluster_timeout:g} s "
                f"({type(error).__name__}). Start workers or raise engine.wait, then repeat the command: "
                "finished fits are in the cache."
            ) from None
        for worker, theirs in versions.items():
            self._verify_versions(worker, theirs)
        self.slots = JOBS_PER_THREAD * max(1, sum(threads.values()))
        self._last_check = time.monotonic()

    def _verify_versions(self, worker: str, theirs: dict[str, str]) -> None:
        ours = _version_probe()(self._packages)
        differences = [
            f"{name} {theirs[name]} (here {ours[name]})" for name in ours if theirs[name] != ours[name]
        ]
        if differences:
            raise InputError(
                f"The Dask worker {worker} has {', '.join(differences)}. Its numbers could differ, "
                "so install the same versions on every machine."
            )
        self._verified_workers.add(worker)

    def _send(self, submission: _Submission) -> None:
        fingerprint = submission.job.context.fingerprint
        scattered = self._scattered.get(fingerprint)
        if scattered is None or scattered.status in ("lost", "cancelled", "error"):
            self._check_workers()  # an adaptive cluster may have let the last one go
            # Dask passes it on to each worker that needs it, and the worker keeps it.
            [self._scattered[fingerprint]] = self._client.scatter([submission.dataset], hash=False)
        future = self._client.submit(
            _run_job,
            cloudpickle.dumps(submission.job),
            self._scattered[fingerprint],
            self._fit_timeout,
            self._pickled_sources,
            self._study_id,
            pure=False,
        )
        self._submissions[future] = submission
        future.add_done_callback(self._done.put)

    def _result(self, future: Any) -> list[Finished]:
        """Return the fits of a job that has ended, or none if the job has to be sent again."""
        submission = self._submissions.pop(future)
        try:
            worker, fits = future.result(timeout=self._cluster_timeout)
        except Exception as error:
            self._check_workers()
            if submission.attempt >= MAX_ATTEMPTS:
                reason = f"the cluster lost this fit {MAX_ATTEMPTS} times ({type(error).__name__})"
                return _all_failed(submission.job, reason)
            self._send(replace(submission, attempt=submission.attempt + 1))
            return []
        if worker not in self._verified_workers:
            self._check_workers()
        if worker not in self._verified_workers:  # it left before its versions were known
            self._send(submission)
            return []
        return list(fits)


def _all_failed(job: Job, reason: str) -> list[Finished]:
    return [Finished(ticket, FitResult("failed", reason)) for ticket in job.tickets]


def _version_probe() -> Callable[[list[str]], dict[str, str]]:
    """Return a function that gives the versions of Python and of the named packages.

    A nested function is sent as code, so it also runs on a Dask worker that lacks foldwise.
    """

    def versions(packages: list[str]) -> dict[str, str]:
        import importlib
        import sys

        found = {"Python": f"{sys.version_info.major}.{sys.version_info.minor}"}
        for package in packages:
            try:
                found[package] = str(getattr(importlib.import_module(package), "__version__", "installed"))
            except ImportError:
                found[package] = "missing"
        return found

    return versions


# On each Dask worker. A worker process serves one study only, so that it holds no module of an earlier one.

_idle: dict[Supervisor, tuple[str, float]] = {}  # the id of its study, and when its last job ended
_ended_studies: set[str] = set()
_lock = threading.Lock()


def _run_job(
    pickled_job: bytes, dataset: Dataset, timeout: float | None, pickled_sources: bytes, study_id: str
) -> tuple[str, list[Finished]]:
    """Run a job to its end, and return the Dask worker's address and the job's fits."""
    from distributed import get_worker

    worker, finished = get_worker(), []
    task = worker.state.tasks[worker.get_current_task()]
    with _borrowed_supervisor(study_id, timeout, pickled_sources) as supervisor:
        supervisor.submit(cloudpickle.loads(pickled_job), dataset)
        while supervisor.busy:
            # Dask cancels the tasks of a client that has gone, but cannot stop one that runs.
            if study_id in _ended_studies or task.state == "cancelled":
                raise RuntimeError("the study no longer waits for this job")
            finished += collect_from([supervisor])
    return worker.address, finished


@contextlib.contextmanager
def _borrowed_supervisor(
    study_id: str, timeout: float | None, pickled_sources: bytes
) -> Iterator[Supervisor]:
    """Lend one of the study's idle supervisors, or a new one, and keep it for the study's next job."""
    with _lock:
        supervisor = next((idle for idle, (owner, _) in _idle.items() if owner == study_id), None)
        if supervisor is None:
            supervisor = Supervisor(timeout, cloudpickle.loads(pickled_sources))
        _idle.pop(supervisor, None)
    try:
        yield supervisor
    finally:
        with _lock:
            if supervisor.busy or study_id in _ended_studies:
                supervisor.stop()
            else:
                _idle[supervisor] = study_id, time.monotonic()
                _start_cleanup_thread()


@cache  # so that there is only one
def _start_cleanup_thread() -> None:
    def clean_up() -> None:
        while True:
            time.sleep(SECONDS_BETWEEN_CHECKS)
            _stop_unused_supervisors()

    threading.Thread(target=clean_up, daemon=True).start()


def _stop_unused_supervisors() -> None:
    with _lock:
        for supervisor, (study_id, idle_since) in list(_idle.items()):
            if study_id in _ended_studies or time.monotonic() - idle_since > MAX_IDLE_SECONDS:
                del _idle[supervisor]
                supervisor.stop()


def _end_study(study_id: str) -> None:
    _ended_studies.add(study_id)
    _stop_unused_supervisors()
