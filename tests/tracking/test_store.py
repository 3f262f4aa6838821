import contextlib
import sqlite3

import pytest

from foldwise.tracking.store import Store


def problem_of(uri):
    store = Store(uri, "foldwise")
    with pytest.raises(Exception) as caught:
        store.check()
    return store.explain(caught.value)


def test_another_versions_store_is_not_upgraded_unasked(store):
    with contextlib.closing(sqlite3.connect(store.file)) as database:
        database.execute("DROP TABLE logged_model_tags")
    before = store.file.read_bytes()
    assert "mlflow db upgrade" in problem_of(store)
    assert store.file.read_bytes() == before


def test_a_file_that_is_no_database_is_named_and_kept(store):
    store.file.write_text("my notes\n" * 100)
    assert f"MLflow at {store.file} cannot be used" in problem_of(store)
    assert "not a database" in problem_of(store)
    assert store.file.read_text() == "my notes\n" * 100


def test_somebody_elses_database_gets_no_tables(store):
    store.file.unlink()
    with contextlib.closing(sqlite3.connect(store.file)) as database:
        database.execute("CREATE TABLE patients (name)")
    before = store.file.read_bytes()
    assert "not MLflow's" in problem_of(store)
    assert store.file.read_bytes() == before
