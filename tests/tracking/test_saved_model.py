import json
import subprocess
import sys

import cloudpickle
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import foldwise
from foldwise.errors import InputError
from foldwise.tracking.tracker import Tracker
from tracking_support import KNN, client_of, runs_in

WITHOUT_FOLDWISE = """
import importlib.util, json, os, sys
sys.path[:] = [folder for folder in sys.path if not os.path.isfile(f"{folder}/foldwise/__init__.py")]
assert not getattr(importlib.util.find_spec("foldwise"), "origin", None)
import mlflow, pandas
rows = pandas.DataFrame({"town": ["x", "y"], "age": [0, 39]})
print(json.dumps([list(mlflow.pyfunc.load_model(uri).predict(rows)) for uri in sys.argv[1:]]))
assert ".zip" in sys.modules["foldwise"].__file__
"""
CELL = ("iris", KNN[4])


@pytest.fixture
def fitted(tmp_path):
    rows = pd.DataFrame({"age": [20, 30, 60, 70], "town": ["x", "y", "x", "y"]})
    columns = make_column_transformer((SimpleImputer(), ["age"]), (OneHotEncoder(), ["town"]))
    model = make_pipeline(columns, LogisticRegression()).fit(rows, ["well", "well", "ill", "ill"])
    (tmp_path / "model.pkl").write_bytes(cloudpickle.dumps(model))
    return model, {CELL: tmp_path / "model.pkl"}


def test_pyfunc_predicts_from_raw_columns(store, deliver, study, fitted, monkeypatch):
    import mlflow

    model, files = fitted
    [(*cell, uri)] = deliver(study, files)["model_uris"]
    assert tuple(cell) == CELL
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.raw)
    loaded = mlflow.pyfunc.load_model(uri)
    new = pd.DataFrame({"town": ["y", "x", "x"], "age": [19.5, 80, np.nan], "extra": 1})
    assert list(loaded.predict(new)) == list(model.predict(new))
    np.testing.assert_array_equal(loaded.predict(new, {"method": "predict_proba"}), model.predict_proba(new))
    with pytest.raises(ValueError, match="Choose from: predict, predict_proba"):
        loaded.predict(new, {"method": "fit"})
    run = runs_in(client_of(store.raw))[f"iris / {KNN[4]}"]
    assert [f"models:/{output.model_id}" for output in run.outputs.model_outputs] == [uri]


def test_a_model_is_added_to_an_earlier_run_once(store, deliver, study, fitted):
    deliver(study)
    first, again = deliver(study, fitted[1]), deliver(study, fitted[1])
    assert (first["created"], first["model_uris"]) == (0, again["model_uris"])
    client = client_of(store.raw)
    [logged] = client.search_logged_models([first["experiment_id"]])
    client.delete_logged_model(logged.model_id)
    assert deliver(study, fitted[1])["model_uris"] != first["model_uris"]


def test_a_model_carries_its_requirements_and_no_file_of_the_project(store, study, fitted, tmp_path):
    for name in ("pyproject.toml", "uv.lock"):
        (tmp_path / name).write_text("# private")
    with Tracker() as tracker:
        assert tracker.finish(study, fitted[1]).ok
    [folder] = [file.parent for file in (tmp_path / "outputs").rglob("MLmodel")]
    files = {file.name for file in folder.rglob("*") if file.is_file()}
    code = {"foldwise_model_loader.py", f"foldwise-{foldwise.__version__}.zip"}
    assert files == {"MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt", "model.pkl", *code}
    requirements = (folder / "requirements.txt").read_text()
    assert f"scikit-learn=={sklearn.__version__}" in requirements.split()
    assert "foldwise" not in requirements and "lightgbm" not in requirements


def test_the_package_of_a_nested_estimator_is_required(deliver, study, tmp_path):
    import lightgbm

    (tmp_path / "model.pkl").write_bytes(cloudpickle.dumps(make_pipeline(lightgbm.LGBMClassifier())))
    deliver(study, {CELL: tmp_path / "model.pkl"})
    [requirements] = (tmp_path / "outputs").rglob("requirements.txt")
    assert f"lightgbm=={lightgbm.__version__}" in requirements.read_text().split()


def test_a_model_that_cannot_be_uploaded_costs_nothing_else(store, deliver, study, fitted, tmp_path):
    receipt = deliver(study, {("iris", "lda"): tmp_path / "gone.pkl", **fitted[1]})
    assert [tuple(cell) for *cell, _ in receipt["model_uris"]] == [CELL]
    [(*cell, cause)] = receipt["model_errors"]
    assert cell == ["iris", "lda"] and "gone.pkl" in cause
    client = client_of(store.raw)
    assert runs_in(client)["study (summary)"].info.status == "FINISHED"
    assert len(client.search_logged_models([receipt["experiment_id"]])) == 1


@pytest.mark.slow
def test_save_models_gives_a_model_of_the_users_file(store, monkeypatch):
    import mlflow

    visits = pd.DataFrame(
        {"age": np.arange(40.0), "town": list("xy") * 20, "outcome": ["well"] * 25 + ["ill"] * 15}
    )
    visits.loc[3, "age"] = np.nan
    visits.to_csv("visits.csv", index=False)
    entry = {"name": "visits", "path": "visits.csv", "target": "outcome"}
    results = foldwise.evaluate(
        [entry], ["logistic", "cart_0se"], resampling="holdout", save_models=True, workers=1
    )
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.raw)
    model = mlflow.pyfunc.load_model(results.model_uris["visits", "logistic"])
    new = pd.DataFrame({"town": ["x", "never seen", "y"], "age": [0, 39, None]})
    assert list(model.predict(new)) == ["well", "ill", "well"]
    assert list(model.predict(new, {"method": "predict_proba"})) == ["ill", "well"]

    command = [sys.executable, "-c", WITHOUT_FOLDWISE, *results.model_uris.values()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == [["well", "ill"]] * 2


@pytest.mark.slow
def test_refit_train_saves_the_scored_model_and_the_folder_remembers_it(store, monkeypatch):
    import mlflow

    rows = pd.DataFrame({"x": np.arange(40.0), "part": ["train"] * 30 + ["test"] * 10})
    rows["y"] = rows.x**2 / 7
    entry = {"data": rows, "target": "y", "role_column": "part"}
    results = foldwise.evaluate({"d": entry}, ["dummy"], save_models=True, refit="train", workers=1)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.raw)

    uris = foldwise.load(results.folder).model_uris

    assert list(uris) == [("d", "dummy")] and uris == results.model_uris
    predicted = mlflow.pyfunc.load_model(uris["d", "dummy"]).predict(rows[["x"]][30:])
    np.testing.assert_allclose(predicted, rows.y[:30].mean())
    (results.folder / "models.json").write_text("[{}]")
    with pytest.raises(InputError, match=r"models\.json is damaged"):
        dict(foldwise.load(results.folder).model_uris)
