"""The analyses of real fits, through the public API."""

import json

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import foldwise

QUIETLY = {"quiet": True, "workers": 1, "tracking": {"enabled": False}}


def stored_analyses(results):
    return json.loads((results.folder / "analysis.json").read_text())


def test_abes_tables_and_their_crossover(benchmark_data):
    results = foldwise.evaluate(experiment="abe_thyroid", **QUIETLY)
    table = results.summary.pivot(index="model", columns="metric", values="value")
    low, high = "svm_rbf(C=100)", "svm_rbf(C=2000)"
    counts, rates = ["tp", "fn", "fp", "tn"], ["accuracy", "precision", "recall", "fpr"]
    assert table.loc[[low, high], counts].to_numpy().tolist() == [[56, 17, 12, 3166], [63, 10, 20, 3158]]
    assert list(100 * table.loc[low, rates]) == pytest.approx([99.11, 82.35, 76.71, 0.38], abs=0.005)
    assert list(100 * table.loc[high, rates]) == pytest.approx([99.08, 75.90, 86.30, 0.63], abs=0.005)
    costs = stored_analyses(results)["costs"]
    assert costs["entries"][0]["crossovers"] == [
        {"ratio": 8 / 7, "fraction": "8/7", "below": low, "above": high}
    ]
    assert "8/7 (1.143)" in costs["sentences"][0]


def test_one_study_gives_every_analysis():
    results = foldwise.evaluate(
        ["wdbc"],
        {"tree": {}, "knn": {"tune": {"n_neighbors": [1, 9]}, "tuning": {"resampling": "holdout"}}},
        {"name": "kfold", "folds": 2},
        noise={"attributes": 5, "labels": [0.3]},
        learning_curve=[0.05],
        scaling=[400, 800, 1600],
        share=False,
        **QUIETLY,
    )
    found = {name: analysis["entries"] for name, analysis in stored_analyses(results).items()}
    assert (
        " ".join(found)
        == "recommendation precision time size noise learning_curves scaling decision_curves costs tuning"
    )
    attributes, labels = found["noise"]
    assert attributes["kind"] == "noise_attributes" and abs(attributes["models"]["tree"]["change"]) < 0.05
    assert labels["models"]["tree"]["change"] > 0.1 and labels["models"]["tree"]["size_ratio"] > 2
    assert [point["train_rows"] for point in found["learning_curves"][0]["models"]["tree"]] == [14, 284.5]
    assert [point["size"] for point in found["scaling"][0]["models"]["knn"]["points"]] == [400, 800, 1600]
    assert sum(value["splits"] for value in found["tuning"][0]["parameters"]["n_neighbors"]) == 2


@pytest.mark.parametrize("change", [{"learning_curve": [0.3]}, {"noise": {"labels": [0.3]}}])
def test_changed_training_rows_are_bootstrapped_out_of_bag_only(change):
    bootstrap = {"name": "bootstrap", "replicates": 3}
    with pytest.raises(foldwise.InputError, match=r"Set resampling\.estimate=oob"):
        foldwise.evaluate(["iris"], ["knn"], bootstrap, **change, **QUIETLY)
    results = foldwise.evaluate(["iris"], ["knn"], bootstrap | {"estimate": "oob"}, **change, **QUIETLY)
    assert results.summary.dataset.nunique() == 2 and set(results.bootstrap.dataset) == {"iris"}


def test_a_model_that_only_the_632_estimate_flatters_is_not_recommended():
    data = make_classification(800, 8, n_clusters_per_class=1, class_sep=1.5, flip_y=0.55, random_state=0)
    bootstrap = {"name": "bootstrap", "replicates": 30}
    settings = {"metric": "error", "percent": True, "rope": 0.01, **QUIETLY}
    results = foldwise.evaluate({"d": data}, ["nearest_neighbor", "lda"], bootstrap, **settings)
    (comparison,) = results.compare().comparisons
    assert (comparison["best"], comparison["better_than_best"]) == ("nearest_neighbor", ["lda"])
    assert comparison["datasets"]["d"]["winners"][0]["low"] is None
    assert comparison["may_be_best"] == ["lda"]
    (sentence,) = stored_analyses(results)["recommendation"]["sentences"]
    assert sentence.startswith("Use lda: it is significantly better than nearest_neighbor")
    differences = (results.folder / "tables/differences-d.md").read_text()
    assert "out-of-bag error" in differences and "±1%" in differences
    assert "%" not in (results.folder / "tables/scores-error.csv").read_text()


def test_the_cheapest_by_pooled_counts_is_told_from_the_best_by_mean_cost():
    """Each model is wrong on one group: one on 4 of its 10 rows, the other on 10 of its 100."""
    groups, y = np.repeat([0, 1], [10, 100]), np.arange(110) % 2
    X = np.column_stack([y, y]).astype(float)
    X[:4, 0], X[10:20, 1] = 1 - y[:4], 1 - y[10:20]
    models = {
        name: make_pipeline(make_column_transformer(("passthrough", [column])), GaussianNB())
        for column, name in enumerate(["few", "spread"])
    }
    folds = {"name": "kfold", "folds": 2}
    results = foldwise.evaluate({"d": (X, y, groups)}, models, folds, costs={1: {0: 2}}, **QUIETLY)
    (sentence,) = stored_analyses(results)["costs"]["sentences"]
    assert "less than few" in sentence and sentence.endswith("by which spread is best.")
