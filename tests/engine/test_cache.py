"""Nothing is computed twice, and nothing stale is reused."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris

from foldwise.cli.main import main
from foldwise.engine.cache import Cache, cache_files
from foldwise.predictions import FitResult, Predictions
from support import evaluate, value

OWN = """
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

class Constant(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        from my_helper import ANSWER
        self.classes_, self.answer_ = np.unique(y), ANSWER
        return self

    def predict(self, X):
        return np.full(len(X), self.answer_)
"""


def computed(*arguments, **settings):
    return evaluate(*arguments, **settings).manifest["fits"]["computed"]


def test_exactly_the_affected_fits_are_redone():
    load_iris(as_frame=True).frame.to_csv("flowers.csv", index=False)
    datasets = [{"path": "flowers.csv", "target": "target"}, "wine"]
    assert computed(datasets, ["lda", "tree"]) == 12
    assert computed(datasets, ["lda", "tree"], metric="f1", alpha=0.1, workers=1) == 0
    assert computed(datasets, {"other_name": {"preset": "lda"}, "knn": {}}) == 6
    assert computed(datasets, {"lda": {}, "tree": {"estimator": {"max_depth": 2}}}) == 6
    assert computed(datasets, {"lda": {"scale": "minmax"}}) == 6
    assert computed(datasets, ["lda"], {"name": "kfold", "folds": 5}) == 10
    assert computed(datasets, ["lda"], seed=1) == 6
    assert computed(datasets, ["lda"], cache=False) == 6
    Path("flowers.csv").write_text(Path("flowers.csv").read_text().replace("5.1,3.5", "5.2,3.5", 1))
    assert computed(datasets, ["lda", "tree"]) == 6


def test_the_same_model_under_two_names_is_fitted_once():
    assert evaluate(["iris"], {"a": "lda", "b": "lda"}).manifest["fits"] == {
        "planned": 6, "computed": 3, "cached": 3, "failed": 0,
    }  # fmt: skip


def test_editing_an_estimator_or_what_it_imports_refits_it_alone():
    Path("my_models.py").write_text(OWN)
    Path("my_helper.py").write_text("ANSWER = 0")
    models = ["lda", "my_models.Constant"]
    first = evaluate(["wine"], models)
    assert computed(["wine"], models) == 0
    Path("my_helper.py").write_text("ANSWER = 0 + 1")
    second = evaluate(["wine"], models)
    assert second.manifest["fits"]["computed"] == 3
    assert value(second, models[1]) > value(first, models[1])
    Path("my_models.py").write_text(OWN.replace("self.answer_)", "2)"))
    assert value(evaluate(["wine"], models), models[1]) < value(first, models[1])


def test_a_class_with_no_file_counts_by_its_code_and_the_values_it_uses():
    def constant(answer):
        class Constant(ClassifierMixin, BaseEstimator):
            def fit(self, X, y):
                return self

            def predict(self, X):
                return np.full(len(X), answer)

        return {"m": Constant()}

    assert [computed(["wine"], constant(answer)) for answer in (0, 0, 1)] == [3, 0, 3]


def test_a_damaged_cache_is_recomputed():
    whole = evaluate(["wine"], ["lda", "knn"])
    cut, flipped = (file.path for file in cache_files(Path("outputs/cache")))
    cut.write_bytes(cut.read_bytes()[:-20])
    flipped.write_bytes(flipped.read_bytes()[:300] + b"\xff" * 9 + flipped.read_bytes()[309:])
    again = evaluate(["wine"], ["lda", "knn"])
    assert again.manifest["fits"]["computed"] == 2
    pd.testing.assert_frame_equal(whole.predictions("wine", "knn"), again.predictions("wine", "knn"))
    assert computed(["wine"], ["lda", "knn"]) == 0


@given(st.integers(0, 2000), st.integers(0, 2000), st.binary(max_size=30))
def test_any_damage_loses_records_but_alters_none(tmp_path_factory, start, stop, junk):
    cache, keys = Cache(tmp_path_factory.mktemp("cache")), [bytes([i]) * 16 for i in range(5)]
    for i, key in enumerate(keys):
        cache.write("cell", key, FitResult(test=Predictions(np.arange(3.0) + i), chosen={"C": i}))
    [file] = cache_files(cache.folder)
    content = file.path.read_bytes()
    file.path.write_bytes(content[:start] + junk + content[stop:])
    cache.write("cell", b"later" + bytes(11), FitResult(test=Predictions(np.zeros(1))))
    for key, outcome in cache.read("cell", keys).items():
        assert (outcome.test.y_pred.tolist(), outcome.chosen) == (
            [key[0], key[0] + 1, key[0] + 2],
            {"C": key[0]},
        )
    assert cache.read("cell", [b"later" + bytes(11)])


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_under_the_cache_does_not_end_the_study(capsys):
    evaluate(["iris"], ["lda"])
    [file] = cache_files(Path("outputs/cache"))
    file.path.unlink()
    cache = Cache(file.path.parent)
    (cache.folder / "full.fits").symlink_to("/dev/full")
    cache.write("full", bytes(16), FitResult())
    assert "No space left" in cache.problem

    Path("blocked").write_text("a file where the cache should be")
    assert computed(["iris"], ["lda"], cache="blocked") == 3
    assert "cannot be cached" in capsys.readouterr().err


def test_the_cache_command(capsys):
    evaluate(["iris"], ["lda", "knn", "tree"])
    os.utime(cache_files(Path("outputs/cache"))[0].path, (0, 0))
    for arguments, left in (
        ([], "3 files"),
        (["prune"], "2 files"),
        (["prune", "mb=0.008"], "1 file"),
        (["clear"], "0 files"),
    ):
        assert main(["cache", *arguments]) == 0
        assert left in capsys.readouterr().out.splitlines()[-1]


def test_a_helper_imported_through_importlib_counts_too():
    by_name = "import importlib; ANSWER = importlib.import_module('my_helper').ANSWER"
    Path("my_models.py").write_text(OWN.replace("from my_helper import ANSWER", by_name))
    for answer in ("0", "0 + 1"):
        Path("my_helper.py").write_text(f"ANSWER = {answer}")
        assert computed(["wine"], ["my_models.Constant"]) == 3
