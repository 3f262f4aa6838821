import csv
import json
import signal
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from foldwise.errors import InputError
from foldwise.results.records import Settings
from foldwise.results.stored import load_results
from foldwise.results.write import summarize
from results_support import fit_dataset, make_results, write

X, Y = load_iris(return_X_y=True)
BAYES = {"bayes": GaussianNB()}


@pytest.fixture(scope="module")
def fitted():
    return fit_dataset("iris", (X, Y), BAYES, {"name": "kfold", "folds": 3})


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_has_the_public_files_and_columns(tmp_path, fitted):
    write(tmp_path, [fitted])
    files = contents(tmp_path)
    assert set(files) == {
        *("summary.csv", "scores.csv", "manifest.json", "study.yaml"),
        *(f"datasets/0/{name}.parquet" for name in ("rows", "splits", "fits", "predictions-0")),
    }
    assert files["summary.csv"].startswith(
        b"dataset,model,resampling,metric,value,sd,low,high,pooled,how,splits,status,reason\niris,bayes,kfold,"
    )
    assert files["scores.csv"].startswith(b"dataset,model,resampling,repeat,fold,metric,value\n")
    manifest = json.loads(files["manifest.json"])
    assert (manifest["format"], manifest["fits"]["planned"]) == (1, 3)
    assert manifest["datasets"][0]["splits_fingerprint"] == fitted.record.splits_fingerprint


@settings(max_examples=10)
@given(name=st.text(min_size=1, max_size=6))
@example(name="007")
@example(name="NA")
@example(name="=1+1")
@example(name="'-1")
@example(name='a,"b"\r\n')
@example(name="../up")
def test_names_stay_text_and_floats_come_back_exactly(tmp_path_factory, fitted, name):
    record = replace(
        fitted.record, name=name, classes=(name, "other" + name, "third" + name), label_type="text"
    )
    renamed = replace(fitted, record=record, fits={name: fitted.fits["bayes"]})
    results = write(tmp_path_factory.mktemp("names"), [renamed])

    expected = summarize(renamed, Settings())
    pd.testing.assert_frame_equal(results.summary, expected, check_exact=True, check_dtype=False)
    for table in (results.scores, results.fits):
        assert set(table["dataset"]) == set(table["model"]) == {name}
    times = results.scores.query("metric == 'fit_seconds'")["value"]
    assert times.tolist() == [fit.fit_seconds for fit in fitted.fits["bayes"]]
    for file in ("summary.csv", "scores.csv"):
        with (results.folder / file).open(newline="", encoding="utf-8") as lines:
            assert not any(
                row[at].startswith(("=", "+", "-", "@")) for row in csv.reader(lines) for at in (0, 1)
            )


def test_the_manifest_is_strict_json_whatever_the_settings(tmp_path, fitted):
    about = {"limit": float("inf"), "count": np.int64(3), "odd": "\udce9"}
    results = write(tmp_path, [replace(fitted, record=replace(fitted.record, about=about))])
    json.loads((tmp_path / "manifest.json").read_bytes(), parse_constant=pytest.fail)
    assert results.datasets["iris"].about == {"limit": "inf", "count": 3, "odd": "\udce9"}


@pytest.mark.parametrize(
    ("scheme", "stored"), [("loo", 0), ("kfold", 0), ("time_series", 2), ("bootstrap", 21)]
)
def test_training_rows_are_stored_only_when_they_are_not_the_rest(tmp_path, scheme, stored):
    fitted = fit_dataset("iris", (X[::5], Y[::5]), BAYES, scheme)
    results = write(tmp_path, [fitted])
    trains = pq.read_table(tmp_path / "datasets/0/splits.parquet")["train"]
    assert len(trains) - trains.null_count == stored
    outer = [split for split in fitted.splits if split.role == "outer"]
    for (train, test), split in zip(results.splits("iris"), outer, strict=True):
        assert np.array_equal(train, split.train) and np.array_equal(test, split.test)


def test_an_earlier_run_is_replaced_whole(tmp_path, fitted):
    make_results(tmp_path, {"a": (X, Y), "b": (X, Y)}, BAYES, {"name": "bootstrap", "replicates": 2})
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / ".unfinished").mkdir()
    (tmp_path / ".unfinished" / "summary.csv").write_text("left by a killed run")
    write(tmp_path, [fitted])
    fresh = write(tmp_path.with_name(tmp_path.name + "-fresh"), [fitted])
    assert contents(tmp_path) == contents(fresh.folder) | {"notes.txt": b"mine"}


def test_a_disk_that_takes_no_more_damages_nothing(tmp_path, fitted):
    resource = pytest.importorskip("resource")
    write(tmp_path, [fitted], seed=1)
    before = contents(tmp_path)
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot write the results.*Free some space"):
            write(tmp_path, [fitted], seed=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert contents(tmp_path) == before
    assert load_results(tmp_path).settings.seed == 1
