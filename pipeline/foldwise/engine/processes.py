"""Starting and stopping worker processes, from any script or notebook, so that none outlives the study.

On Linux, multiprocessing's fork server imports scikit-learn once and forks each worker. Elsewhere forking
is unsafe or impossible, and each worker is spawned. A study that has begun never forks: it may have run
OpenMP code, after which a forked child hangs. The command forks once before that, in `share_imports`.

This module imports nothing heavy, so that `warm_up` can be called before the study's own imports.
"""

from __future__ import annotations

import contextlib
import gc
import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from multiprocessing import forkserver, resource_tracker, spawn, util
from multiprocessing.connection import wait
from types import ModuleType
from typing import Any, Literal

StartMethod = Literal["forkserver", "spawn"]

START_METHOD: StartMethod = "forkserver" if sys.platform == "linux" else "spawn"
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}

_WORKER_MODULE = "foldwise.engine.worker"

_lock = threading.Lock()  # Dask's threads start and stop workers at the same time


def warm_up() -> None:
    """Start the fork server without waiting for it, so that its imports overlap the caller's work."""
    if START_METHOD == "forkserver":
        with _isolated_multiprocessing():
            _start_fork_server()


def share_imports() -> None:
    """Import what workers need, and make the fork server a copy of this process, so that it need not.

    That is safe only while no estimator can have run and no other thread holds a lock. Otherwise this is
    `warm_up`. Only the command calls it, since it leaves this process's OpenMP with one thread.
    """
    is_fresh = "sklearn" not in sys.modules and threading.active_count() == 1
    if not (START_METHOD == "forkserver" and is_fresh and os.path.isdir("/proc/self/fd")):
        warm_up()
        return
    environment = dict(os.environ)
    try:
        os.environ.update(ONE_THREAD)  # OpenMP reads it once, when it is loaded
        importlib.import_module(_WORKER_MODULE)
    finally:
        for name in ONE_THREAD:
            del os.environ[name]
        os.environ.update(environment)
    with _isolated_multiprocessing():
        resource_tracker.ensure_running()  # which stays a new, small Python
        with _replaced(util, "spawnv_passfds", _fork_python):
            _start_fork_server()


class WorkerProcess:
    """A new process that runs `worker.serve` on the other end of `connection`.

    It has this process's import path, working folder and environment as they are now, but one thread for
    BLAS and OpenMP, and no terminal.
    """

    def __init__(self, start_method: StartMethod) -> None:
        self.connection, worker_end = multiprocessing.Pipe()
        parent_pipe, self._parent_pipe = multiprocessing.Pipe(duplex=False)  # never written, only closed
        # At exit, close it before multiprocessing terminates the worker, which would spare a fit's programs.
        util.Finalize(self, self._parent_pipe.close, exitpriority=0)
        with worker_end, parent_pipe, _isolated_multiprocessing():
            if start_method == "forkserver" and not _start_fork_server():
                start_method = "spawn"
            context: Any = multiprocessing.get_context(start_method)
            self._process = context.Process(
                target=_run_worker,
                args=(worker_end, parent_pipe, os.getcwd(), dict(os.environ) | ONE_THREAD),
                daemon=True,  # or Python would wait for it at exit
            )
            self._process.start()

    def kill_descendants(self) -> None:
        """Kill the programs that the worker has started, including those that left its process group."""
        import psutil

        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    child.kill()

    def stop(self) -> int:
        """Kill the worker and its process group. Return its exit code, or minus the signal that ended it."""
        with _lock, self.connection, self._parent_pipe:
            self._process.kill()
            if sys.platform != "win32":
                with contextlib.suppress(ProcessLookupError, PermissionError):  # nothing is left of the group
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.join()
            return int(self._process.exitcode)


# In the study's process


@contextlib.contextmanager
def _isolated_multiprocessing() -> Iterator[None]:
    """Keep the processes that this thread starts apart from the user's script and use of multiprocessing.

    multiprocessing has no options for these three things, so the functions that do them are replaced:

    - It has a child run the main script again, and take the parent's default start method. That repeats a
      script without a main guard, and fails inside a joblib worker. Our children get only the import path.
    - It has one fork server for the whole program. Ours is separate, since its settings are not the user's.
    - It starts Python on the parent's terminal and with the parent's thread counts. See `_start_python`.
    """
    current = multiprocessing.current_process()
    with (
        _lock,
        _replaced(spawn, "get_preparation_data", lambda name: {"sys_path": _import_path()}),
        _replaced(forkserver, "connect_to_new_process", _fork_server(os.getpid()).connect_to_new_process),
        _replaced(util, "spawnv_passfds", _start_python),
    ):
        # A daemon, such as a Dask worker, may have no children lest it orphan them. Ours die with it.
        is_daemon, current.daemon = current.daemon, False
        try:
            yield
        finally:
            current.daemon = is_daemon


@contextlib.contextmanager
def _replaced(module: ModuleType, name: str, replacement: Callable[..., Any]) -> Iterator[None]:
    """Replace a module's function for the calls that this thread makes, but not those of a forked copy."""
    original, owner = getattr(module, name), threading.get_native_id()
    setattr(
        module, name, lambda *args: (replacement if threading.get_native_id() == owner else original)(*args)
    )
    try:
        yield
    finally:
        setattr(module, name, original)


@cache
def _fork_server(pid: int) -> forkserver.ForkServer:
    """Return the fork server of process `pid`. A forked copy of a study cannot use its parent's."""
    server = forkserver.ForkServer()
    server.set_forkserver_preload([_WORKER_MODULE])
    return server


def _start_fork_server() -> bool:
    """Start the fork server unless it is running, and return whether that was possible."""
    try:
        _fork_server(os.getpid()).ensure_running()
    except OSError:  # its socket lies in TMPDIR, whose path may be too long for one
        return False
    return True


def _start_python(executable: str, arguments: Sequence[str], descriptors: Sequence[int]) -> int:
    """Run one of multiprocessing's `python -c` commands on one thread and silently, and return its pid."""
    command = list(arguments)
    # Imports leave little garbage, and looking for it takes a fifth of their time. `serve` turns it back on.
    setup = f"import gc, sys; gc.disable(); sys.path[:] = {_import_path()!a}; "
    position = command.index("-c")
    command[position : position + 2] = ["-P", "-c", setup + command[position + 1]]
    process = subprocess.Popen(
        command,
        executable=executable,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=descriptors,
        env=os.environ | ONE_THREAD,
        start_new_session=True,  # Ctrl-C is for the study to handle
    )
    process.returncode = 0  # multiprocessing waits for it, so subprocess must not
    return process.pid


def _fork_python(executable: str, arguments: Sequence[str], descriptors: Sequence[int]) -> int:
    """Do as `_start_python`, in a copy of this process."""
    if pid := os.fork():
        return pid
    try:
        global _lock
        _lock = threading.Lock()  # the copy's is held for good
        gc.disable()
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Not closed, since objects that were copied with them could write to whatever took their numbers.
        nowhere = os.open(os.devnull, os.O_RDWR)
        for descriptor in set(map(int, os.listdir("/proc/self/fd"))) - {nowhere, *descriptors}:
            os.dup2(nowhere, descriptor, inheritable=descriptor <= 2)
        os.environ.update(ONE_THREAD)
        importlib.import_module("threadpoolctl").threadpool_limits(1)  # NumPy's BLAS was loaded earlier
        exec(arguments[arguments.index("-c") + 1], {})
    finally:
        os._exit(0)


def _import_path() -> list[str]:
    return [os.path.abspath(entry) for entry in sys.path]


# In the worker's process


def _run_worker(connection: Any, parent_pipe: Any, folder: str, environment: dict[str, str]) -> None:
    try:
        if sys.platform == "win32":  # where `_start_python` has no part
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        elif os.getpgrp() != os.getpid():
            os.setpgid(0, 0)
        _die_with_parent(parent_pipe)
        os.environ.clear()
        os.environ.update(environment)
        with contextlib.suppress(OSError):
            os.chdir(folder)
        # A fit may start processes of its own, as it would in a plain script.
        multiprocessing.current_process().daemon = False
        multiprocessing.set_start_method(None, force=True)

        from foldwise.engine.worker import serve

        serve(connection)
    finally:
        os._exit(1)  # without waiting for threads or children that a fit has left


def _die_with_parent(parent_pipe: Any) -> None:
    """Have this process group killed when `parent_pipe` closes, which it does however the study ends."""
    if sys.platform == "linux":  # the kernel sends the signal, so it also ends a fit that holds the GIL
        import fcntl

        fcntl.fcntl(parent_pipe, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(parent_pipe, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent_pipe, fcntl.F_SETFL, os.O_ASYNC)
        if parent_pipe.poll():  # it had closed already
            os._exit(1)
        return

    def watch() -> None:
        wait([parent_pipe])
        if sys.platform != "win32":
            os.killpg(0, signal.SIGKILL)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
