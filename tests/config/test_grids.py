"""A model's settings: over its preset, spread over its grid, and checked."""

import pytest

from foldwise import InputError
from foldwise.config.grids import key_of, parse_models, path_of
from foldwise.config.models import full_settings
from foldwise.models.model import Decision, Distribution

EXTRA_TREES = "sklearn.ensemble.ExtraTreesClassifier"


def specs(settings, name="forest"):
    return [point.spec for point in parse_models({name: settings}, max_points=10).points]


def test_the_settings_are_typed_over_the_preset():
    [spec] = specs(
        {
            "estimator": {"max_depth": 2},
            "scale": None,
            "steps": {"pca": "sklearn.decomposition.PCA"},
            "tune": {"max_features": {"uniform": [0.1, 1]}, "bootstrap": True},
            "tuning": {"draws": 3},
            "decide": {"recall": 0.9},
        }
    )
    assert (spec.preset, spec.estimator["n_estimators"], spec.estimator["max_depth"]) == ("forest", 100, 2)
    assert (spec.scale, spec.steps) == ("none", {"pca": {"_target_": "sklearn.decomposition.PCA"}})
    assert spec.tune == [{"max_features": Distribution("uniform", 0.1, 1), "bootstrap": [True]}]
    assert (spec.tuning.draws, spec.decide) == (3, Decision("tuned", goal="recall", recall=0.9))


def test_another_estimator_keeps_the_presets_preprocessing_and_only_a_regressor_of_its_own():
    [spec] = specs({"preset": "knn", "estimator": EXTRA_TREES})
    assert (spec.estimator, spec.regressor, spec.scale) == ({"_target_": EXTRA_TREES}, None, "standard")
    [spec] = specs({"preset": "knn", "estimator": EXTRA_TREES, "regressor": "a.B"})
    assert spec.regressor == {"_target_": "a.B"}


def test_in_a_grid_of_estimators_only_the_presets_own_keeps_its_regressor():
    own, other = specs({"grid": {"estimator": ["sklearn.ensemble.RandomForestClassifier", EXTRA_TREES]}})
    assert own.regressor == {"_target_": "sklearn.ensemble.RandomForestRegressor"}
    assert other.regressor is None


def test_a_value_that_the_grid_replaces_is_not_checked():
    found = specs({"decide": {"threshold": None}, "grid": {"decide.threshold": [0.3, 0.5]}})
    assert [spec.decide.threshold for spec in found] == [0.3, 0.5]


@pytest.mark.parametrize(
    ("dotted", "key"),
    [
        ("estimator.C", "C"),
        ("estimator.class_weight.ill", "class_weight.ill"),
        ("estimator.scale", "estimator.scale"),
        ("estimator.estimator.max_depth", "estimator.estimator.max_depth"),
        ("regressor.epsilon", "regressor.epsilon"),
        ("steps.pca.n_components", "pca.n_components"),
        ("steps.pca", "steps.pca"),
        ("scale", "scale"),
        ("tuning.draws", "tuning.draws"),
    ],
)
def test_the_key_that_a_sweep_gives_a_setting_leads_back_to_it(dotted, key):
    settings = full_settings("svm_rbf", {"estimator": {"class_weight": {"ill": 1}}, "steps": {"pca": "a.B"}})
    path = tuple(dotted.split("."))
    assert (key_of(path), path_of(key, settings)) == (key, path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scale": "standrd"}, "Did you mean 'standard'?"),
        ({"encode": "none", "scale": "standard"}, "Set scale and impute to none too"),
        ({"steps": ["a.B"]}, "give each step a name"),
        ({"decide": "cheapest"}, "Give min_cost, a threshold"),
        ({"tuning": {"draw": 3}}, "Did you mean 'draws'?"),
        ({"tuning": {"draws": 0}}, "tuning.draws is 0"),
        ({"tune": {"C": {"uniform": [1, 0]}}}, "Give [low, high]"),
        ({"tune": {"C": {"uniform": [0, 1]}}}, "Say how many draws"),
        ({"tune": {"decide": [0.3]}}, "cannot be tuned here"),
        ({"grid": {"a": range(4), "b": range(3)}}, "more than 10 points"),
    ],
)
def test_a_fault_names_the_model(settings, message):
    with pytest.raises(InputError, match=r"^Model 'forest'") as refused:
        specs(settings)
    assert message in str(refused.value)
