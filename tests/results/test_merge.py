import itertools
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC

from foldwise.errors import InputError
from foldwise.outfolder import MARKER
from foldwise.results.merge import find_results, merge_results
from metrics_support import extra_metric
from results_support import fit_dataset, make_results, model_record, write
from support import evaluate

X, Y = (part[50:130] for part in load_iris(return_X_y=True))
BAYES, THREE = {"bayes": GaussianNB()}, {"name": "kfold", "folds": 3}


@pytest.fixture
def study(tmp_path):
    numbers = itertools.count()

    def run(models=BAYES, data=(X, Y), resampling=THREE, name="pair", **options):
        return make_results(tmp_path / str(next(numbers)), {name: data}, models, resampling, **options).folder

    return run


def without_times(table):
    return table[~table["metric"].str.endswith("_seconds")].reset_index(drop=True)


def test_a_merge_equals_one_study_of_all_the_models(study):
    dummy = {"dummy": DummyClassifier()}
    merged, whole = (
        merge_results([study(), study(BAYES | dummy), study(dummy)]),
        merge_results([study(BAYES | dummy)]),
    )
    assert list(merged.models) == ["bayes", "dummy"] and len(merged.fits) == 6
    pd.testing.assert_frame_equal(without_times(merged.summary), without_times(whole.summary))
    pd.testing.assert_frame_equal(without_times(merged.scores), without_times(whole.scores))
    assert set(merged.summary.query("metric == 'precision'")["how"]) == {"pooled"}


def test_different_data_sets_are_joined(study):
    merged = merge_results([study(), study(data=(X[:, :2], Y), name="narrow", resampling="holdout")])
    assert list(merged.models) == ["bayes"]
    assert [len(merged.splits(name)) for name in merged.datasets] == [3, 1]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            {"resampling": {"name": "kfold", "folds": 5}},
            "splits differ: 3 folds in .*0, against 5 folds in .*1",
        ),
        ({"resampling": "holdout"}, "splits differ: kfold, 3 folds in .* against holdout"),
        ({"data": (X[1:], Y[1:])}, "data differ: 80 rows in .* against 79 rows"),
        ({"data": (X + 1, Y)}, "data differ: values with fingerprint"),
        ({"data": (X, Y, {"positive": "1"})}, "positive class differs: '2' in .* against '1'"),
    ],
)
def test_scores_that_are_no_pairs_are_refused(study, other, message):
    with pytest.raises(InputError, match=message):
        merge_results([study(), study(**other)])


def test_clashing_costs_must_be_settled(study):
    folders = [study(data=(X, Y, {"costs": ((0, 1), (miss, 0))})) for miss in (2, 5)]
    with pytest.raises(InputError, match="different costs"):
        merge_results(folders)
    assert merge_results(folders, costs={2: {1: 7}}).datasets["pair"].costs == ((0, 1), (7, 0))
    assert merge_results([study(), folders[0]]).datasets["pair"].costs == ((0, 1), (2, 0))


def test_namesakes_are_told_apart_by_the_settings_that_differ(study):
    folders = [study({"svm": SVC(C=C, gamma=0.5)}, control="svm") for C in (0.01, 10, 0.01)]
    merged = merge_results(folders)
    assert {name: model.point for name, model in merged.models.items()} == {
        "svm(C=0.01)": {"C": 0.01},
        "svm(C=10)": {"C": 10},
    }
    assert merged.settings.control == "svm(C=0.01)" and set(merged.fits["model"]) == set(merged.models)
    assert merged.predictions("pair", "svm(C=10)").equals(
        merge_results([folders[1]]).predictions("pair", "svm")
    )


def test_namesakes_with_equal_settings_are_told_apart_by_folder(tmp_path):
    fitted, record = fit_dataset("pair", (X, Y), BAYES, THREE), model_record("bayes", GaussianNB())
    for name in ("before", "after"):
        write(tmp_path / name, [fitted], [replace(record, keys={"classification": name})])
    merged = merge_results([tmp_path / "before", tmp_path / "after"])
    assert list(merged.models) == ["bayes(folder=before)", "bayes(folder=after)"]


def test_a_model_tuned_for_two_metrics_is_two_models(tmp_path):
    fitted = fit_dataset("pair", (X, Y), BAYES, THREE)
    record = replace(model_record("bayes", GaussianNB()), tune={"var_smoothing": [0.1, 1]})
    for at, metric in enumerate(["f1", "recall", "f1"]):
        write(tmp_path / str(at), [fitted], [record], metrics={"classification": metric})
    assert list(merge_results(find_results(tmp_path)).models) == [
        "bayes(tuned_for=f1)",
        "bayes(tuned_for=recall)",
    ]


def test_a_sweep_and_its_widening_share_their_common_models(study):
    narrow = {f"svm(C={C})": {"C": C} for C in (2, 3)}
    wide = {f"svm(C=3, gamma={gamma})": {"C": 3, "gamma": gamma} for gamma in (0.1, 0.5)}
    first = study({name: SVC(**point, gamma=0.1) for name, point in narrow.items()}, points=narrow)
    second = study({name: SVC(**point) for name, point in wide.items()}, points=wide)
    assert list(merge_results([first, second]).models) == ["svm(C=2, gamma=0.1)", *wide]


def test_twins_within_one_study_stay_two(study):
    assert list(
        merge_results([study(BAYES | {"twin": GaussianNB()}), study({"twin": GaussianNB()})]).models
    ) == [
        "bayes",
        "twin",
    ]


def test_a_finished_cell_timed_alone_is_preferred(tmp_path):
    fitted = fit_dataset("pair", (X, Y), BAYES, THREE)
    for name, changes in {
        "a": {"status": "timeout"},
        "b": {"alone": False, "fit_seconds": np.nan},
        "c": {},
    }.items():
        outcomes = [replace(fit, **changes) for fit in fitted.fits["bayes"]]
        write(tmp_path / name, [replace(fitted, fits={"bayes": outcomes})])
    assert merge_results(find_results(tmp_path)).summary.set_index("metric").loc["fit_seconds", "value"] > 0


def test_an_extra_metric_that_one_study_lacks_is_nan_there(study):
    def beta(value):
        return [extra_metric({"_target_": sk.fbeta_score, "params": {"beta": value}})]

    first = study(extra_metrics=beta(1))
    rows = merge_results([first, study({"svm": SVC()})]).summary.set_index(["metric", "model"])
    assert rows.loc[("fbeta_score", "bayes"), "value"] == pytest.approx(rows.loc[("f1", "bayes"), "value"])
    assert "was not computed" in rows.loc[("fbeta_score", "svm"), "reason"]
    with pytest.raises(InputError, match=r"not the same.*beta=1.*beta=2"):
        merge_results([first, study(extra_metrics=beta(2))])


def test_times_from_different_machines_get_a_warning(study):
    folders = [study(), study({"svm": SVC()})]
    assert merge_results(folders).datasets["pair"].notices == ()
    manifest = json.loads((folders[1] / "manifest.json").read_text())
    (folders[1] / "manifest.json").write_text(json.dumps(manifest | {"machine": {"cores": 64}}))
    assert merge_results(folders).datasets["pair"].notices[0]["code"] == "machines"


def test_finding_results_leaves_no_unfinished_job_out(study, tmp_path):
    with pytest.raises(InputError, match="no results in or below"):
        find_results(tmp_path)
    folders = [study(), study()]
    assert find_results(tmp_path) == folders and find_results(folders[0]) == folders[:1]
    (folders[1] / "manifest.json").unlink()
    with pytest.raises(InputError, match="incomplete"):
        merge_results(find_results(tmp_path))
    (tmp_path / "2").mkdir()
    (tmp_path / "2" / MARKER).write_text("a study that was killed")
    assert tmp_path / "2" in find_results(tmp_path)


def test_a_model_that_lacked_costs_does_not_pass_for_one_that_decided_by_them():
    models = {"lda": {"decide": "min_cost"}}
    iris, wine = (
        {"name": name, "costs": {a: {b: 9}}}
        for name, a, b in (("iris", "setosa", "virginica"), ("wine", "class_0", "class_1"))
    )
    folders = [evaluate(datasets, models).folder for datasets in ([iris, "wine"], [wine])]
    with pytest.raises(InputError, match="where models that decide by cost did not"):
        merge_results(folders)
