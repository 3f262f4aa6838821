import contextlib
import re
import shlex
import sqlite3

import pytest

from foldwise.tracking.store import Store


def problem_of(uri):
    store = Store(uri, "foldwise")
    with pytest.raises(Exception) as caught:
        store.check()
    return store.explain(caught.value)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("UPDATE alembic_version SET version_num = 'of_the_future'", "a newer MLflow"),
        ("DROP TABLE logged_model_tags", "tables are missing"),
    ],
)
def test_a_store_that_no_upgrade_would_help_is_left_as_it_is(change, message, store):
    with contextlib.closing(sqlite3.connect(store.file)) as database, database:
        database.execute(change)
    before = store.file.read_bytes()
    assert message in problem_of(store) and "db upgrade" not in problem_of(store)
    assert store.file.read_bytes() == before


def test_an_older_store_is_not_upgraded_unasked_and_the_advice_works(store):
    import mlflow.db
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    command.downgrade(_get_alembic_config(store.raw), "-1")
    before = store.file.read_bytes()
    [advice] = re.findall("`mlflow db (.*)`", problem_of(store))
    assert store.file.read_bytes() == before
    mlflow.db.commands(shlex.split(advice), standalone_mode=False)
    Store(store, "foldwise").check()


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
