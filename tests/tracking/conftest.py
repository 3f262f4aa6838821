import contextlib
import os
import shutil
import uuid

import pytest

from foldwise.tracking.planning import plan_study, plan_summary
from foldwise.tracking.store import Store, create_sqlite_store
from foldwise.tracking.uri import resolve_uri
from tracking_support import write_study


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("empty") / "mlflow.db"
    create_sqlite_store(file)
    return file


@pytest.fixture
def store(empty_store, tmp_path):
    """The default store, ready made, since making one takes over a second."""
    (tmp_path / "outputs").mkdir()
    shutil.copy(empty_store, tmp_path / "outputs")
    return resolve_uri(None)


@pytest.fixture(scope="session")
def study(tmp_path_factory):
    """Two models on iris: with the summary, three runs."""
    return write_study(tmp_path_factory.mktemp("studies") / "small")


@pytest.fixture
def deliver(store):
    """What a tracker and its logger process do with results, done in this process."""
    from foldwise.tracking.writer import RunWriter

    def deliver(results, models=None, uri=store):
        study = plan_study(results)
        summary = plan_summary(results, study.key, uri)
        return RunWriter(Store(uri, "foldwise")).finish(study, summary, models or {})

    return deliver


@pytest.fixture
def experiment():
    """A name of its own for each test, since they share the servers."""
    return f"test {uuid.uuid4().hex[:8]}"


@pytest.fixture
def server():
    return _service("FOLDWISE_TEST_MLFLOW", "an mlflow server")


@pytest.fixture
def postgres():
    """An empty database."""
    cluster, name = _service("FOLDWISE_TEST_POSTGRES", "a PostgreSQL cluster"), f"test_{uuid.uuid4().hex}"
    import psycopg2

    with contextlib.closing(psycopg2.connect(cluster)) as connection:
        connection.autocommit = True
        connection.cursor().execute(f"CREATE DATABASE {name}")
    return f"{cluster.rpartition('/')[0]}/{name}"


def _service(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"needs {what} in {variable}: `source .ci/services` starts one")
    return os.environ[variable]
