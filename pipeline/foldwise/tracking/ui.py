"""Serving MLflow's UI for a store, and finding a study's page in it. `main` is the server's process."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

from foldwise.errors import InputError
from foldwise.tracking.logger_process import FindPage, LoggerProcess, start_module, wait_or_kill
from foldwise.tracking.store import sqlalchemy_url, sqlite_store_exists
from foldwise.tracking.uri import TrackingUri, resolve_uri

HOST = "127.0.0.1"
DEFAULT_PORT = 5000
START_TIMEOUT = 300  # seconds
MAX_LOG_LINES = 8  # shown of a server that does not start


@dataclass(frozen=True)
class UiServer:
    """A running UI."""

    url: str
    process: subprocess.Popen[bytes]


def find_study_page(uri: TrackingUri, experiment: str | None, study_key: str | None) -> str | None:
    """Return the path of the UI's page for a study, by default the latest. None if the store lacks it."""
    if uri.file and not sqlite_store_exists(uri.file):
        raise InputError(
            f"There is no MLflow store at {uri}. Run a study here first, deliver one with "
            "`foldwise sync DIR`, or name another store with tracking.uri."
        )
    logger = LoggerProcess(uri, None)
    try:
        reply = logger.ask(FindPage(study_key, experiment))
    finally:
        logger.stop()
    if "error" in reply:
        raise InputError(reply["error"])
    return reply["page"]


@contextlib.contextmanager
def serve(uri: TrackingUri, port: int | None) -> Iterator[UiServer]:
    """Start MLflow's UI on loopback, yield it once it accepts requests, and stop it afterwards."""
    port = _choose_port(port)
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        process = start_module(__name__, str(port), stdout=log, stderr=log)
        assert process.stdin is not None
        try:
            process.stdin.write(uri.raw.encode() + b"\n")
            process.stdin.flush()
            if not _starts_listening(process, port):
                log.seek(0)
                last_lines = "".join(log.readlines()[-MAX_LOG_LINES:])
                raise InputError(f"MLflow's UI did not start. It said:\n{uri.redact_secrets(last_lines)}")
            yield UiServer(f"http://{HOST}:{port}", process)
        finally:
            with contextlib.suppress(OSError):
                process.stdin.close()
            wait_or_kill(process)


def _choose_port(wanted: int | None) -> int:
    if wanted is not None and not 0 <= wanted <= 65535:
        raise InputError(f"port: {wanted} is not a port. Give a number up to 65535, or 0 for any free port.")
    for port in (DEFAULT_PORT, 0) if wanted is None else (wanted,):
        with contextlib.suppress(OSError), socket.create_server((HOST, port)) as probe:
            return probe.getsockname()[1]
    raise InputError(f"port: {wanted} is in use or reserved. Choose another, or port=0 for any free port.")


def _starts_listening(process: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_TIMEOUT
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((HOST, port), timeout=1):
            return True
        time.sleep(0.1)
    return False


def main() -> None:
    """Run the server on the port in `argv`, for the URI on standard input, until that input closes."""
    uri = resolve_uri(sys.stdin.readline())
    threading.Thread(target=_exit_when_input_closes, daemon=True).start()
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ["MLFLOW_BACKEND_STORE_URI"] = sqlalchemy_url(uri)
    # With its job runners and four workers, the server takes six times the memory and start-up time.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")  # or it fetches the prices of language models
    from mlflow.cli import cli

    cli(["server", "--host", HOST, "--port", sys.argv[1], "--workers", "1"], prog_name="mlflow")


def _exit_when_input_closes() -> None:
    while os.read(0, 1024):
        pass
    if os.name == "posix":
        os.killpg(os.getpid(), signal.SIGTERM)  # the group is this process and its worker
    else:
        signal.raise_signal(signal.SIGTERM)
