import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from foldwise.errors import InputError
from foldwise.results.stored import load_results
from metrics_support import extra_metric
from results_support import fit_dataset, make_results, write

X, Y = load_iris(return_X_y=True)
WARD = (X[50:130, :2], np.where(Y[50:130] == 2, "ill", "healthy"))
MODELS = {"bayes": GaussianNB(), "svm": SVC(), "broken": SVC(C=-1), "ridge": Ridge()}


@pytest.fixture(scope="module")
def fitted():
    data = {
        "ward": (*WARD, {"groups": np.arange(80) // 2}),
        "iris": (X, Y),
        "width": (X[:, :3], X[:, 3]),
        "grown": (X, Y, {"variant": "growth", "base": "iris", "level": 300}),
    }
    return [
        fit_dataset(name, one, MODELS, {"name": "repeated_kfold", "folds": 3}) for name, one in data.items()
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory, fitted):
    return write(tmp_path_factory.mktemp("study"), fitted, extra_metrics=[extra_metric(sk.max_error)])


def test_records_come_back_as_they_were(results, fitted):
    assert list(results.datasets.values()) == [replace(one.record, family=one.record.name) for one in fitted]
    assert results.settings.metrics == {"classification": "accuracy", "regression": "rmse"}
    assert np.array_equal(results.groups("ward"), np.arange(80) // 2) and results.groups("iris") is None


def test_predictions_are_those_of_the_plain_estimator_on_the_stored_splits(results):
    rows = results.predictions("ward", "svm")
    assert list(rows) == ["repeat", "fold", "row", "y_true", "y_pred", "decision_healthy", "decision_ill"]
    for (train, test), (_, part) in zip(
        results.splits("ward"), rows.groupby(["repeat", "fold"]), strict=True
    ):
        svm = SVC().fit(WARD[0][train], WARD[1][train])
        assert part["row"].tolist() == test.tolist() and part["y_true"].tolist() == WARD[1][test].tolist()
        assert part["y_pred"].tolist() == svm.predict(WARD[0][test]).tolist()
        assert np.array_equal(part["decision_ill"], svm.decision_function(WARD[0][test]))
        assert np.array_equal(part["decision_healthy"], -part["decision_ill"])
    assert list(results.predictions("width", "ridge")) == ["repeat", "fold", "row", "y_true", "y_pred"]


@pytest.mark.parametrize("labels", [[-1, 10], [0.5, 2.0], [False, True], ["007", "7"]])
def test_labels_have_the_sources_type(tmp_path, labels):
    y = np.array(labels)[Y[:100]]
    results = make_results(tmp_path, {"d": (X[:100], y, {"task": "classification"})}, {"m": GaussianNB()})
    rows = results.predictions("d", "m").sort_values("row")
    assert list(map(repr, rows["y_true"].tolist())) == list(map(repr, y.tolist()))
    assert rows["y_pred"].tolist() == y.tolist() and f"proba_{labels[0]}" in rows


def test_fits_keep_choices_warnings_and_failures(tmp_path, fitted):
    iris = fitted[1]
    tuned = [replace(fit, chosen={"C": np.float64(2)}, warnings=("slow",)) for fit in iris.fits["svm"]]
    fits = write(tmp_path, [replace(iris, fits=iris.fits | {"svm": tuned})]).fits.set_index("model")
    assert fits.loc["svm", "chosen"].tolist() == [{"C": 2.0}] * 6
    assert fits.loc["svm", "warnings"].tolist() == [("slow",)] * 6
    assert fits.loc["svm", "fold"].tolist() == [0, 1, 2] * 2
    assert (
        set(fits.loc["broken", "status"]) == {"failed"}
        and "'C' parameter" in fits.loc["broken", "reason"].iloc[0]
    )


def test_what_is_not_there_is_explained(results):
    assert "broken" not in set(results.scores["model"])
    for call, arguments, message in [
        (results.predictions, ("iris", "broken"), "no predictions on 'iris'.*'C' parameter"),
        (results.predictions, ("iris", "bays"), "Did you mean 'bayes'"),
        (results.predictions, ("grown", "bayes"), "grown to measure time"),
        (results.splits, ("irs",), "Did you mean 'iris'"),
        (results.confusion, ("width", "ridge"), "no confusion matrix"),
    ]:
        with pytest.raises(InputError, match=message):
            call(*arguments)


def test_other_costs_and_alpha_equal_a_study_that_had_them(tmp_path, results, fitted):
    ward = replace(fitted[0], record=replace(fitted[0].record, costs=((0, 1), (10, 0))))
    afresh = write(tmp_path, [ward, *fitted[1:]], alpha=0.2, extra_metrics=[extra_metric(sk.max_error)])
    before = (results.folder / "summary.csv").read_bytes()

    again = load_results(results.folder, costs={"ill": {"healthy": 10}}, alpha=0.2)

    pd.testing.assert_frame_equal(again.summary, afresh.summary, check_exact=True)
    pd.testing.assert_frame_equal(again.scores, afresh.scores, check_exact=True)
    assert (results.folder / "summary.csv").read_bytes() == before
    rows = again.summary.query("dataset == 'ward' and model == 'svm'").set_index("metric")
    assert rows.loc["cost", "pooled"] == pytest.approx(
        (10 * rows.loc["fn", "value"] + rows.loc["fp", "value"]) / 80
    )
    assert again.summary["low"].iloc[0] > results.summary["low"].iloc[0]


def test_another_metric_ranks_the_task_that_it_suits(results):
    again = load_results(results.folder, metric="max_error", control="svm", rope=0.01, time_budget=5)
    assert again.settings == replace(
        results.settings,
        metrics={"classification": "accuracy", "regression": "max_error"},
        control="svm",
        rope=0.01,
        time_budget=5,
    )


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "cost"}, "cost needs costs"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"rope": "wide"}, "Give a number"),
        ({"control": "svn"}, "Did you mean 'svm'"),
        ({"costs": {"il": {"healthy": 3}}}, "Did you mean 'ill'"),
    ],
)
def test_refused_choices(results, choices, message):
    with pytest.raises(InputError, match=message):
        load_results(results.folder, **choices)


def test_results_can_be_pickled(results):
    again = pickle.loads(pickle.dumps(results))
    assert again.predictions("iris", "bayes").equals(results.predictions("iris", "bayes"))
