"""Opening a tracking store: creating, checking and locking it, and explaining why it cannot be used."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import socket
import sqlite3
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from filelock import FileLock, Timeout

from foldwise.formatting import shell_command
from foldwise.tracking.uri import TrackingUri, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

ARTIFACTS = "mlflow_artifacts"  # the folder beside a SQLite store
LOCK_TIMEOUT = 600  # seconds
MAX_CAUSE_LENGTH = 300

# How long a server may stay silent, in seconds, unless the user has set MLflow's variable.
CHECK_TIMEOUT = 8  # when asked whether it is there
REQUEST_TIMEOUT = 50
UPLOAD_TIMEOUT = 600  # it may pass a file on to slower storage before it answers
MAX_UPLOAD_SECONDS = 3600  # for all the files of a run or a model, which can be gigabytes
_TIMEOUT_VARIABLE = "MLFLOW_HTTP_REQUEST_TIMEOUT"

# How MLflow words a server's refusal of a call, and of an upload.
_REFUSALS = (
    re.compile(
        r"endpoint (?P<path>\S+) failed with error code (?P<status>\d+) .*?body: '(?P<reply>.*)'", re.S
    ),
    re.compile(
        r"^(?P<status>\d+) \w+ Error: .*? url: \w+://[^/]*(?P<path>\S+)(?: Response text: )?(?P<reply>.*)",
        re.S,
    ),
)
_LOGIN_REFUSED = "the login was refused; set MLFLOW_TRACKING_USERNAME and _PASSWORD, or _TOKEN"

_NETWORK_CAUSES = (
    ("onnection refused", "the connection was refused"),
    ("timed out|timeout expired", "no answer came in time"),
    ("NameResolutionError|could not translate host", "the host's name is not known"),
    ("Connection (aborted|reset)|server closed the connection", "the connection was cut"),
    ("^UNAUTHENTICATED", _LOGIN_REFUSED),
)

# The tables and columns in which MLflow keeps absolute paths to artifacts.
_PATH_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("experiments", "artifact_location"),
)


class StoreError(Exception):
    """The store can be reached, but cannot take runs. The message says what to do."""


class Store:
    """One experiment in one tracking store, opened on first use.

    `keep_waiting` is told, during a long wait, how many seconds more than usual the work may take.
    """

    def __init__(
        self, uri: TrackingUri, experiment: str | None, keep_waiting: Callable[[float], None] = lambda _: None
    ) -> None:
        self.uri = uri
        self.experiment = experiment
        self._keep_waiting, self._extra_seconds = keep_waiting, 0
        self._lock = FileLock(_lock_file(uri))
        self._users_timeout = os.environ.get(_TIMEOUT_VARIABLE)
        # Processes that share a lock share this id. So the one that holds the lock knows that an open run
        # with its id was abandoned.
        self.writer_id = "file" if uri.file else _digest(socket.gethostname() + self._lock.lock_file)

    @cached_property
    def client(self) -> MlflowClient:
        """MLflow's client for this store. The first use creates a SQLite store, or repairs a moved one."""
        from mlflow import MlflowClient

        if self.uri.is_server:
            _log_in(self.uri.login)
            return MlflowClient(self.uri.without_login)
        if not self.uri.is_database:
            return MlflowClient(self.uri.raw)
        import mlflow.store.tracking.sqlalchemy_store  # noqa: F401  (slow, so not while holding the lock)

        file, url = self.uri.file, sqlalchemy_url(self.uri)
        with self.lock():  # the client gives an empty database its tables
            if file and not sqlite_store_exists(file):
                create_sqlite_store(file)
            _check_database(url)
            if file:
                _repair_artifact_paths(file)
            return MlflowClient(url)

    @contextlib.contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other foldwise processes from writing. The system frees the lock of a killed process."""
        deadline = time.monotonic() + LOCK_TIMEOUT
        while True:
            with contextlib.suppress(Timeout):
                self._lock.acquire(timeout=1)
                break
            if time.monotonic() > deadline:
                raise StoreError(f"another process has held {self._lock.lock_file} for too long")
            self.heartbeat()
        try:
            yield
        finally:
            self._lock.release()

    def heartbeat(self) -> None:
        """Show that the work goes on."""
        self._keep_waiting(self._extra_seconds)

    def check(self) -> None:
        """Raise if the store cannot be used. If no experiment is named, nothing is added to the store."""
        with self._waiting(CHECK_TIMEOUT):
            if self.experiment is None:
                self.client.search_experiments(max_results=1)
            else:
                self.experiment_id()

    @contextlib.contextmanager
    def writing(self) -> Iterator[str]:
        """Check the store and lock it, and yield the experiment's id."""
        with self._waiting(CHECK_TIMEOUT):
            experiment_id = self.experiment_id()
        with self.lock(), self._waiting(REQUEST_TIMEOUT):
            yield experiment_id

    @contextlib.contextmanager
    def uploading(self) -> Iterator[None]:
        """Allow the enclosed calls the time that large files take."""
        self._extra_seconds = MAX_UPLOAD_SECONDS
        self.heartbeat()
        try:
            with self._waiting(UPLOAD_TIMEOUT):
                yield
        finally:
            self._extra_seconds = 0
            self.heartbeat()

    @contextlib.contextmanager
    def _waiting(self, seconds: int) -> Iterator[None]:
        """Set the timeout of the enclosed requests. MLflow reads its variable anew for each."""
        outer = os.environ.get(_TIMEOUT_VARIABLE)
        os.environ[_TIMEOUT_VARIABLE] = self._users_timeout or str(seconds)
        try:
            yield
        finally:
            del os.environ[_TIMEOUT_VARIABLE]
            if outer is not None:
                os.environ[_TIMEOUT_VARIABLE] = outer

    def experiment_id(self) -> str:
        """Return the experiment's id, after creating the experiment if it is new."""
        assert self.experiment is not None
        found = self.client.get_experiment_by_name(self.experiment)
        if found is None:
            with self.lock():
                found = self.client.get_experiment_by_name(self.experiment)
                if found is None:
                    return self.client.create_experiment(self.experiment, self._artifact_location())
        if found.lifecycle_stage != "active":
            raise StoreError(
                f"the experiment {self.experiment!r} was deleted, and MLflow keeps its name. Choose another "
                "with tracking.experiment=NAME, or set MLFLOW_TRACKING_URI to this store and run "
                f"`mlflow experiments restore -x {found.experiment_id}`"
            )
        return found.experiment_id

    def explain(self, error: Exception) -> str:
        """Return a sentence, free of secrets, that says why the store cannot be used."""
        return f"MLflow at {self.uri} cannot be used: {self.cause_of(error)}."

    def cause_of(self, error: Exception) -> str:
        """Return the cause of `error` as a clause, free of secrets."""
        if isinstance(error.__context__, StoreError):  # MLflow wraps what is raised during a request
            error = error.__context__
        cause = self.uri.redact_secrets(str(error))
        if refusal := next(filter(None, (pattern.search(cause) for pattern in _REFUSALS)), None):
            return _explain_refusal(int(refusal["status"]), refusal["path"], refusal["reply"])
        if not isinstance(error, StoreError):
            known = [plain for pattern, plain in _NETWORK_CAUSES if re.search(pattern, cause)]
            cause = known[0] if known else cause.strip().partition("\n")[0][:MAX_CAUSE_LENGTH]
        return cause.rstrip(".") or type(error).__name__

    def _artifact_location(self) -> str | None:
        """Choose a new experiment's folder of artifacts, for which a database's default is ./mlruns."""
        if self.uri.file:
            return _artifacts_beside(self.uri.file)
        if self.uri.is_database:
            return (Path.cwd() / "outputs" / ARTIFACTS).as_uri()
        return None  # a server chooses for itself


def _explain_refusal(status: int, path: str, reply: str) -> str:
    """Quote a server's reply, since one status has many causes, and add the remedy where that is known."""
    if status == 401:
        return _LOGIN_REFUSED
    quoted = textwrap.shorten(re.sub(r"<[^<>]*>", " ", reply), MAX_CAUSE_LENGTH, placeholder="...")
    cause = f"it answered {status} to {path.rstrip('.')}" + (f': "{quoted}"' if quoted else "")
    if status == 403 and "host header" in reply.lower():
        return f"{cause}. Start the server with this host's name in --allowed-hosts"
    if status == 403:
        return f"{cause}. Check the login and its permissions"
    if status == 404 and "/experiments/" in path:
        return f"{cause}. Check that this is the address of an MLflow server"
    if status == 404:
        return f"{cause}. The server may be of an older MLflow; saved models need version 3"
    return cause


def sqlalchemy_url(uri: TrackingUri) -> str:
    """Return a database's URI as the installed SQLAlchemy needs it. Its default PostgreSQL driver varies."""
    if uri.file:
        return _sqlite_url(uri.file)
    driver = "psycopg2" if find_spec("psycopg2") or not find_spec("psycopg") else "psycopg"
    return re.sub(r"^postgresql://", f"postgresql+{driver}://", uri.raw)


def _check_database(url: str) -> None:
    """Fail at once where MLflow would retry for minutes, or would upgrade another version's tables."""
    import sqlalchemy
    from mlflow.store.tracking.sqlalchemy_store import SqlRun

    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ImportError as error:
        package = "psycopg2-binary" if error.name == "psycopg2" else error.name
        raise StoreError(f"its driver is missing. Run `pip install {package}`") from None
    tables = set(sqlalchemy.inspect(engine).get_table_names())
    if tables and "experiments" not in tables and url.startswith("sqlite"):
        raise StoreError("its tables are not MLflow's. Choose another file with tracking.uri")
    if "alembic_version" in tables:
        with engine.connect() as connection:
            _check_revision(
                connection.scalar(sqlalchemy.text("SELECT version_num FROM alembic_version")), url
            )
        if not tables.issuperset(SqlRun.metadata.tables):
            raise StoreError(
                "some of its tables are missing. Restore a backup, or choose another store with tracking.uri"
            )


def _check_revision(revision: str | None, url: str) -> None:
    """Refuse the tables of another version of MLflow, which calls a newer store out of date too."""
    import mlflow.store.db_migrations
    from alembic.script import ScriptDirectory

    migrations = ScriptDirectory(mlflow.store.db_migrations.__path__[0])
    if revision == migrations.get_current_head():
        return
    if revision and revision not in {script.revision for script in migrations.walk_revisions()}:
        raise StoreError(
            f"its tables are those of a newer MLflow than this one, {mlflow.__version__}. Run "
            "`pip install --upgrade mlflow`, or choose another store with tracking.uri"
        )
    raise StoreError(
        "its tables are those of an older MLflow. Back it up and run "
        f"`{shell_command(['mlflow', 'db', 'upgrade', url])}`, or choose another store with tracking.uri"
    )


def _log_in(login: str) -> None:
    """Give MLflow a server's login through its variables, so that no URL that it builds can hold it."""
    if login not in ("", "***"):  # as in a command that we printed
        user, _, password = login.partition(":")
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(user)
        if password:
            os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(password)


def _lock_file(uri: TrackingUri) -> Path:
    if uri.file:
        return uri.file.with_name(f".{uri.file.name}.lock")
    name = _digest(f"{os.path.expanduser('~')} {uri}".rstrip("/"))
    return Path(tempfile.gettempdir()) / f"foldwise-{name}.lock"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


# The SQLite store: one file, with its artifacts in a folder beside it


def sqlite_store_exists(file: Path) -> bool:
    """Whether `file` exists and is not empty."""
    return file.exists() and file.stat().st_size > 0


def create_sqlite_store(file: Path) -> None:
    """Create an empty store atomically. The caller holds the store's lock.

    MLflow builds its tables in dozens of migrations, and a file that is left between two of them is
    unusable for good. So they run on a draft, which needs no journal and is renamed when complete.
    """
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
    from sqlalchemy import Engine, event

    def turn_journal_off(connection: sqlite3.Connection, _record: object) -> None:
        connection.executescript("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF")

    draft = file.with_name(f".{file.name}.draft")
    draft.unlink(missing_ok=True)
    event.listen(Engine, "connect", turn_journal_off)
    try:
        SqlAlchemyStore(_sqlite_url(draft), _artifacts_beside(file)).engine.dispose()
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if not sqlite_store_exists(file):
            draft.replace(file)
    finally:
        event.remove(Engine, "connect", turn_journal_off)
        draft.unlink(missing_ok=True)


def _repair_artifact_paths(file: Path) -> None:
    """Point the store at the artifacts beside it, if both were moved or copied from another folder.

    This takes SQL, because MLflow stores absolute paths and has no call that changes them.
    """
    new = _artifacts_beside(file)
    # The timeout is as long as MLflow waits for another writer.
    with contextlib.closing(sqlite3.connect(file, timeout=20)) as database, database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        if "experiments" not in tables:
            return
        locations = {uri or "" for (uri,) in database.execute("SELECT artifact_location FROM experiments")}
        for old in [uri for uri in locations - {new} if _moved_with(file, uri)]:
            for table, column in _PATH_COLUMNS:
                if table in tables:
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                        {"new": new, "old": old},
                    )


def _moved_with(file: Path, location: str) -> bool:
    """Whether the artifacts that the store expects at `location` now belong beside `file`."""
    if not (location.startswith("file:") and location.endswith(f"/{ARTIFACTS}")):
        return False  # foldwise did not choose it
    # If the file was moved alone, its artifacts are still at `location`.
    return (file.parent / ARTIFACTS).is_dir() or not Path(url2pathname(urlsplit(location).path)).is_dir()


def _artifacts_beside(file: Path) -> str:
    return (file.parent / ARTIFACTS).as_uri()


def _sqlite_url(file: Path) -> str:
    """Escape the path only if SQLAlchemy decodes it again, as it does from version 2.1 on."""
    from sqlalchemy.engine import make_url

    escaped = sqlite_uri(file)
    return escaped if make_url(escaped).database == file.as_posix() else f"sqlite:///{file.as_posix()}"
