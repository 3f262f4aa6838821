"""The child process that talks to MLflow: `LoggerProcess` is the parent's handle on it, and `main` its code.

The parent writes pickles to the child's standard input: the store's URI and the experiment, then requests.
The child writes lines of JSON, which unlike pickles survive what a start-up hook may print before them:

    {"problem": ...}    why the store cannot be used, or null once it can
    {"timeout": ...}    how many seconds the parent should wait for the next line
    {"reply": ...}      the result of `Finish` or `FindPage`, or {"error": ...}

The child exits on `Stop` or when its parent is gone, but first completes the run that it is writing.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import json
import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

from foldwise.tracking import search
from foldwise.tracking.runs import DatasetAndModel, RunPlan, StudyPlan
from foldwise.tracking.uri import TrackingUri

if TYPE_CHECKING:
    from foldwise.tracking.store import Store

# All in seconds.
START_TIMEOUT = 120.0  # for the child's first line
STEP_TIMEOUT = 60.0  # for one step of a delivery, such as a run
LAST_STEP_TIMEOUT = 10.0  # for the step in hand, once the child is to exit
EXIT_TIMEOUT = 15.0  # for a child to exit, after which it is killed
CHECK_INTERVAL = 3.0  # between checks of a remote store while the study fits
RETRY_WITHIN = 5.0  # work that fails sooner than this is tried once more

# Defaults, which the user's environment overrides.
_CLIENT_SETTINGS = {
    # MLflow would spend four minutes on a server that is down. It would also repeat requests that may
    # have arrived, and so create a run twice. We repeat whole deliveries instead.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "PGCONNECT_TIMEOUT": "5",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # which costs a request for each run
    "MLFLOW_UV_AUTO_DETECT": "false",  # or a saved model would carry the working folder's project files
}


@dataclass(frozen=True)
class LogRuns:
    """A request to write the runs of a study's models. It gets no reply."""

    study: StudyPlan


@dataclass(frozen=True)
class Finish:
    """A request to write whatever the store lacks of a study. The reply is a `Receipt`."""

    study: StudyPlan
    summary: RunPlan
    models: dict[DatasetAndModel, Path]  # pickle files


@dataclass(frozen=True)
class FindPage:
    """A request for the UI's page of a study, by default the latest. The reply is {"page": path or null}."""

    study_key: str | None
    experiment: str | None


class Stop:
    """A request to exit, which overtakes those that wait."""


Request = LogRuns | Finish | FindPage | Stop


# The parent's side


class EarlyLogger:
    """A logger process that imports MLflow while it is not yet known which store it is for, if any."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = _start_logger()

    def take(self) -> subprocess.Popen[bytes] | None:
        """Hand the process over to the first caller."""
        process, self._process = self._process, None
        return process

    def close(self) -> None:
        """End the process unless it was taken. It has written nothing."""
        if process := self.take():
            with process:
                process.kill()


class LoggerProcess:
    """A running logger process. Two threads serve its pipes, so only `ask` and `stop` ever block."""

    def __init__(self, uri: TrackingUri, experiment: str | None, early: EarlyLogger | None = None) -> None:
        self.problem: str | None = None  # why the store cannot be used, as last reported
        self._timeout = START_TIMEOUT
        self._stopping = False
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()  # None closes the pipe
        self._incoming: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self.process = (early and early.take()) or _start_logger()
        # The URI goes by pipe, because every user of the machine can read a command line.
        self._outgoing.put(pickle.dumps((uri, experiment)))
        threading.Thread(target=self._write_requests, args=(self.process.stdin,), daemon=True).start()
        threading.Thread(target=self._read_messages, args=(self.process.stdout,), daemon=True).start()

    @property
    def is_alive(self) -> bool:
        """Whether the process is still running."""
        return self.process.poll() is None

    def send(self, request: Request) -> None:
        """Send a request without waiting."""
        self._outgoing.put(pickle.dumps(request))

    def ask(self, request: Finish | FindPage) -> dict[str, Any]:
        """Send a request and return its reply. A child that stops showing progress is killed."""
        self.send(request)
        while True:
            try:
                message = self._incoming.get(timeout=self._timeout)
            except queue.Empty:
                self.process.kill()
                self.process.wait()
                return {"error": f"The MLflow store gave no answer for {self._timeout:.0f} s."}
            if "reply" in message:
                return message["reply"]
            self._timeout = message.get("timeout", self._timeout)

    def stop(self) -> None:
        """Ask the process to exit, and wait until it has."""
        self._stopping = True
        self.send(Stop())  # closing the pipe is not enough: a fork of this process may hold it open
        self._outgoing.put(None)
        wait_or_kill(self.process)

    def _write_requests(self, pipe: IO[bytes]) -> None:
        with contextlib.suppress(OSError), pipe:  # the other thread reports a dead child
            while (request := self._outgoing.get()) is not None:
                pipe.write(request)
                pipe.flush()

    def _read_messages(self, pipe: IO[bytes]) -> None:
        with pipe:
            for line in pipe:
                with contextlib.suppress(ValueError):  # a line that a start-up hook printed
                    self._receive(json.loads(line))
        ended = f"The process that writes to MLflow ended early (exit status {self.process.wait()})."
        if self.problem:
            ended = f"{self.problem} {ended}"
        if not self._stopping:
            self.problem = ended
        self._incoming.put({"reply": {"error": ended}})

    def _receive(self, message: Any) -> None:
        if not isinstance(message, dict):
            return
        if "problem" in message:
            self.problem = message["problem"]
        else:
            self._incoming.put(message)


def _start_logger() -> subprocess.Popen[bytes]:
    # MLflow's own log lines quote URIs, so they are dropped.
    return start_module(__name__, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def start_module(module: str, *arguments: str, **streams: Any) -> subprocess.Popen[bytes]:
    """Run a module's `main()` in a process that may import MLflow. It must exit when its input closes."""
    # foldwise's folder goes last: it may be site-packages, which must not hide the standard library.
    code = f"import sys; sys.path.append(sys.argv.pop(1)); from {module} import main; main()"
    return subprocess.Popen(
        [sys.executable, "-c", code, str(Path(__file__).resolve().parents[2]), *arguments],
        stdin=subprocess.PIPE,
        env=_child_environment(),
        # Ctrl-C goes to the whole process group, and would cut a run in half.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **streams,
    )


def wait_or_kill(process: subprocess.Popen[bytes]) -> None:
    """Wait for a process that was asked to exit, and kill it if it does not."""
    try:
        process.wait(EXIT_TIMEOUT)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _child_environment() -> dict[str, str]:
    """Turn MLflow's telemetry off, and keep a file in the working folder from replacing a library."""
    folders = [Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    return {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_DISABLE_AGENT_HINT": "1",
        **os.environ,
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": os.pathsep.join(str(folder) for folder in folders if folder != Path.cwd()),
    }


# The child's side


class Channel:
    """The child's end of the pipes. It also decides when the child exits."""

    def __init__(self) -> None:
        self.problem: str | None = None
        self.destination: queue.SimpleQueue[tuple[TrackingUri, str | None]] = queue.SimpleQueue()
        self.requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._output = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)  # what a library prints stays out of the pipe
        self._in_step = threading.Lock()
        self._exiting = False

    def listen(self) -> None:
        """Start to queue the parent's requests, and to watch for a reason to exit."""
        threading.Thread(target=self._read_requests, daemon=True).start()
        if os.name == "posix":
            threading.Thread(target=self._watch_parent, args=(os.getppid(),), daemon=True).start()
        for number in (signal.SIGINT, signal.SIGTERM):  # a batch system signals every process of a job
            signal.signal(number, lambda *_: threading.Thread(target=self._exit).start())

    def send(self, **message: Any) -> None:
        """Write one line to the parent."""
        with contextlib.suppress(OSError):  # the parent is gone, and another thread is about to notice
            self._output.write(json.dumps(message) + "\n")
            self._output.flush()

    def heartbeat(self, seconds: float = 0) -> None:
        """Tell the parent to keep waiting: for the time of one step, and `seconds` more."""
        self.send(timeout=STEP_TIMEOUT + seconds)

    def report(self, problem: str | None) -> None:
        """Tell the parent why the store cannot be used, or that it can."""
        self.problem = problem
        self.send(problem=problem)

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        """Put off any exit until the enclosed work is done."""
        if self._exiting:
            os._exit(0)
        with self._in_step:
            self.heartbeat()
            yield
            if self._exiting:
                os._exit(0)

    def _exit(self) -> NoReturn:
        self._exiting = True
        self._in_step.acquire(timeout=LAST_STEP_TIMEOUT)
        os._exit(0)  # all is committed, and tearing MLflow's modules down takes much of a second

    def _read_requests(self) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):  # the pipe has closed
            self.destination.put(pickle.load(sys.stdin.buffer))
            while not isinstance(request := pickle.load(sys.stdin.buffer), Stop):
                self.requests.put(request)
        self._exit()

    def _watch_parent(self, parent: int) -> None:
        """Exit when the parent is gone. The pipe does not show that if a fork of the parent lives on."""
        while os.getppid() == parent:
            time.sleep(0.5)
        self._exit()


def main() -> NoReturn:
    """Open the store, and serve the parent's requests."""
    gc.disable()  # imports leave no garbage worth looking for
    os.environ.update(_CLIENT_SETTINGS | dict(os.environ))
    logging.disable()
    channel = Channel()
    channel.listen()
    for module in ("mlflow", "mlflow.store.tracking.sqlalchemy_store"):  # what the default store needs
        if channel.destination.empty():
            with contextlib.suppress(Exception):  # `Store` meets it again, and it is reported then
                importlib.import_module(module)
    uri, experiment = channel.destination.get()

    # The child's modules are imported on use, since the parent imports this one on its way to start up.
    from foldwise.tracking.store import Store
    from foldwise.tracking.throttling import respecting_retry_after

    store = Store(uri, experiment, channel.heartbeat)
    with respecting_retry_after(store.heartbeat):
        _attempt(store.check, store, channel)
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        _serve(store, channel)


def _serve(store: Store, channel: Channel) -> NoReturn:
    from foldwise.tracking.writer import RunWriter

    writer = RunWriter(store, channel.step)
    while True:
        try:
            request = channel.requests.get(timeout=None if store.uri.file else CHECK_INTERVAL)
        except queue.Empty:
            _attempt(store.check, store, channel)
            continue
        match request:
            # While the store has a problem, this would only hold up `Finish`, which tries anyway.
            case LogRuns(study) if not channel.problem:
                _attempt(partial(writer.log_runs, study), store, channel)
            case Finish(study, summary, models):
                channel.send(reply=_attempt(partial(writer.finish, study, summary, models), store, channel))
            case FindPage():
                channel.send(reply=_attempt(partial(_find_page, store, request), store, channel))


def _find_page(store: Store, request: FindPage) -> dict[str, str | None]:
    summary = search.find_summary(store.client, request.study_key, request.experiment)
    if summary is None:
        return {"page": None}
    if store.uri.is_server:  # its UI may be of another version, and we may lack the right to write a view
        return {"page": search.filtered_page(summary.info.experiment_id, search.study_key_of(summary))}
    return {"page": search.save_view(store.client, summary)}


def _attempt(work: Callable[[], Any], store: Store, channel: Channel, *, retry: bool = True) -> Any:
    """Return the result of `work`, or {"error": ...}, and report the store's health."""
    from foldwise.tracking.store import StoreError

    started = time.monotonic()
    try:
        result = work()
    except Exception as error:
        if retry and not isinstance(error, StoreError) and time.monotonic() - started < RETRY_WITHIN:
            time.sleep(0.3)  # a busy server, or a race with another machine to create a row
            return _attempt(work, store, channel, retry=False)
        channel.report(store.explain(error))
        return {"error": channel.problem}
    channel.report(None)
    return result
