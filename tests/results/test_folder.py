import json
import shutil
import sys

import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

from foldwise.errors import InputError
from foldwise.results.stored import load_results
from metrics_support import extra_metric
from results_support import make_results

DATA, MODELS = {"iris": load_iris(return_X_y=True)}, {"bayes": GaussianNB()}
FILES = [
    "summary.csv",
    "scores.csv",
    "manifest.json",
    "datasets/0/splits.parquet",
    "datasets/0/predictions-0.parquet",
]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_results(tmp_path_factory.mktemp("original"), DATA, MODELS).folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_newer_format_is_refused(folder):
    (folder / "manifest.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match=r"format 2, which is newer.*Upgrade foldwise"):
        load_results(folder)


def test_keys_that_a_later_release_adds_are_passed_over(folder):
    edit_manifest(folder, lambda manifest: manifest["datasets"][0].update(novelty=1))
    assert load_results(folder).datasets["iris"].rows == 150


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_cut_short_or_missing_is_named(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-40])
    with pytest.raises(InputError, match=f"damaged: {name}"):
        load_results(folder)
    (folder / name).unlink()
    with pytest.raises(InputError, match=f"incomplete: .*{name}"):
        load_results(folder)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.pop("models"),
        lambda manifest: manifest.update(format="one"),
        lambda manifest: manifest.update(datasets=3),
        lambda manifest: manifest.update(files={}),
        lambda manifest: manifest["datasets"][0].update(rows="many"),
        lambda manifest: manifest["datasets"][0].update(positive="no such class"),
        lambda manifest: manifest["datasets"][0].update(resampling={}),
        lambda manifest: manifest["datasets"][0].update(resampling={"name": "kfold", "folds": None}),
        lambda manifest: manifest["datasets"][0].update(costs=[[1]]),
        lambda manifest: manifest["datasets"][0]["cells"][0].update(model="another"),
        lambda manifest: manifest["settings"].update(metrics={"classification": "vibes"}),
    ],
)
def test_a_manifest_that_makes_no_sense_is_refused(folder, change):
    edit_manifest(folder, change)
    with pytest.raises(InputError, match="damaged"):
        load_results(folder)


def test_something_else_is_no_results_folder(tmp_path):
    with pytest.raises(InputError, match="not a finished results folder"):
        load_results(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        load_results(tmp_path / "absent")


def test_a_folder_of_studies_is_refused_with_its_latest(original, tmp_path):
    for name in ("2026-01-02_zoo", "2026-03-04_iris"):
        shutil.copytree(original, tmp_path / name)
    with pytest.raises(InputError, match=r"such as .*2026-03-04_iris\.$"):
        load_results(tmp_path)


@pytest.mark.parametrize("name", ["summary.csv", "manifest.json", "datasets"])
def test_a_link_out_of_the_folder_is_not_followed(folder, tmp_path, name):
    (folder / name).rename(tmp_path / "outside")
    (folder / name).symlink_to(tmp_path / "outside")
    with pytest.raises(InputError, match="leads out of the folder"):
        load_results(folder)


def test_a_link_to_the_folder_itself_is_fine(folder, tmp_path):
    (tmp_path / "latest").symlink_to(folder)
    assert len(load_results(tmp_path / "latest").splits("iris")) == 5


def test_results_that_were_replaced_after_loading_are_not_mixed(folder):
    results = load_results(folder)
    make_results(folder, DATA, MODELS, "holdout")
    with pytest.raises(InputError, match="replaced"):
        results.predictions("iris", "bayes")


def test_loading_and_rescoring_import_no_extra_metric(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "their_code.py").write_text("def hit_score(a, b):\n    return (a == b).mean()\n")
    make_results(tmp_path / "theirs", DATA, MODELS, extra_metrics=[extra_metric("their_code.hit_score")])
    del sys.modules["their_code"]

    results = load_results(tmp_path / "theirs", metric="hit_score", alpha=0.1)

    values = results.summary.set_index("metric")["value"]
    assert values["hit_score"] == values["accuracy"] and results.metrics["hit_score"].higher_is_better
    assert "their_code" not in sys.modules
