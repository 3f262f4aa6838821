"""A model whose `preset` names another model of the same study."""

from pathlib import Path

import pytest
import yaml
from sklearn.neighbors import KNeighborsClassifier

import foldwise
from foldwise import InputError
from support import call

KNN = "sklearn.neighbors.KNeighborsClassifier"
MINE = {"estimator": {"_target_": KNN, "n_neighbors": 9, "p": 1}, "scale": "standard"}
ABLATION = {"preset": "mine", "estimator": {"p": 2}}
DESIGN = {"datasets": ["wine"], "resampling": {"name": "kfold", "folds": 2}}


def evaluated(models):
    return foldwise.evaluate(models=models, **DESIGN, tracking=False, workers=1, quiet=True)


def run(models, *arguments):
    Path("ablation.yaml").write_text(yaml.safe_dump({**DESIGN, "models": models}, sort_keys=False))
    assert call("ablation.yaml", *arguments, "out=run") == 0
    return foldwise.load("run")


def keys(results):
    """A model's key covers all that can change its predictions."""
    return {name: record.keys for name, record in results.models.items()}


def test_a_chain_in_any_order_gives_the_models_that_copied_settings_give():
    derived = evaluated(
        {"raw": {"preset": "l2", "scale": "none"}, "l2": ABLATION, "mine": MINE, "twin": "mine"}
    )
    l2 = MINE | {"estimator": MINE["estimator"] | {"p": 2}}
    copied = evaluated({"raw": l2 | {"scale": "none"}, "l2": l2, "mine": MINE, "twin": MINE})
    assert list(derived.models) == ["raw", "l2", "mine", "twin"]
    assert keys(derived) == keys(copied)
    assert keys(derived)["raw"] != keys(derived)["l2"] != keys(derived)["mine"]


def test_an_estimator_from_python_is_changed_in_a_copy():
    estimator = KNeighborsClassifier(9, p=1)
    found = keys(evaluated({"mine": estimator, "l2": ABLATION, "plain": KNeighborsClassifier(9, p=2)}))
    assert found["l2"] == found["plain"] != found["mine"]
    assert estimator.p == 1


def test_another_estimator_keeps_only_the_preprocessing():
    other = {"estimator": "sklearn.svm.SVC"}
    models = {"mine": MINE, "svm": {"preset": "mine", **other}, "plain": {**other, "scale": "standard"}}
    found = keys(evaluated(models))
    assert found["svm"] == found["plain"]


def test_a_bundled_presets_name_means_that_preset_even_if_a_model_has_it():
    results = evaluated({"knn": {"estimator": {"p": 1}}, "other": {"preset": "knn"}})
    assert keys(results)["other"] == keys(evaluated(["knn"]))["knn"] != keys(results)["knn"]
    [note] = [one for one in results.datasets["wine"].notices if one["code"] == "shadowed_preset"]
    assert "'other' starts from the bundled preset 'knn'" in note["message"]


def test_a_namesake_that_changes_nothing_for_the_other_model_gets_no_note():
    results = evaluated({"knn": {"estimator": {"p": 1}}, "other": {"preset": "knn", "estimator": {"p": 3}}})
    assert "shadowed_preset" not in [one["code"] for one in results.datasets["wine"].notices]


def test_a_value_takes_its_parameter_out_of_an_inherited_space():
    mine = MINE | {"space": {"p": [1, 3], "weights": ["uniform", "distance"]}, "tune": "auto"}
    assert evaluated({"mine": mine, "l2": ABLATION}).models["l2"].tune == {"weights": ["uniform", "distance"]}


def test_a_value_replaces_an_inherited_axis_and_the_description_stays_behind():
    mine = MINE | {"grid": {"p": [1, 3]}, "tune": {"n_neighbors": [1, 5]}, "tuning": {"metric": "f1"}}
    models = {
        "mine": mine | {"description": "With every part"},
        "l2": ABLATION,
        "fixed": {"preset": "mine", "estimator": {"n_neighbors": 3}},
    }
    found = evaluated(models).models
    assert list(found) == ["mine(p=1)", "mine(p=3)", "l2", "fixed(p=1)", "fixed(p=3)"]
    assert (found["l2"].params["p"], found["l2"].tune) == (2, {"n_neighbors": [1, 5]})
    assert (found["fixed(p=3)"].params["n_neighbors"], found["fixed(p=3)"].tune) == (3, {})
    assert found["l2"].description == ""


def test_overrides_reach_the_derived_model_and_study_yaml_repeats_it():
    models = {"mine": {"preset": "knn", "grid": {"n_neighbors": [1, 5]}}, "l2": ABLATION}
    first = run(models, "models.mine.estimator.n_neighbors=7", "models.raw={preset: l2, scale: none}")
    assert list(first.models) == [f"{name}(n_neighbors=7)" for name in ("mine", "l2", "raw")]
    raw = first.models["raw(n_neighbors=7)"]
    assert (raw.preset, raw.params["p"], raw.preparation["scale"]) == ("knn", 2, "none")
    assert call("run/study.yaml", "out=again") == 0
    assert keys(foldwise.load("again")) == keys(first)
    assert Path("again/study.yaml").read_text() == Path("run/study.yaml").read_text()


def test_a_sweep_reaches_the_derived_models_that_do_not_set_the_parameter():
    models = {"mine": MINE, "l2": ABLATION, "own": {"preset": "mine", "grid": {"p": [4]}}, "twin": "mine"}
    found = run(models, "-m", "models.mine.estimator.p=1,3", "models.l2.estimator.n_neighbors=2,4").models
    assert {name: (model.params["p"], model.params["n_neighbors"]) for name, model in found.items()} == {
        "mine(p=1)": (1, 9),
        "mine(p=3)": (3, 9),
        "l2(n_neighbors=2)": (2, 2),
        "l2(n_neighbors=4)": (2, 4),
        "own(p=4)": (4, 9),
        "twin(p=1)": (1, 9),
        "twin(p=3)": (3, 9),
    }


@pytest.mark.parametrize(
    ("models", "message"),
    [
        ({"c": "a", "a": {"preset": "b"}, "b": "a"}, r"form a cycle \(a -> b -> a\)"),
        ({"mine": MINE, "l2": {"preset": "mien"}}, "no model preset 'mien'. Did you mean 'mine'"),
        ({"mine": MINE, "l2": {"preset": "zzzz"}}, "another model of this study: mine"),
        ({"mine": {"preset": "mine"}}, "no model preset 'mine'"),
    ],
)
def test_a_preset_that_leads_nowhere_is_refused(models, message):
    with pytest.raises(InputError, match=message):
        evaluated(models)
