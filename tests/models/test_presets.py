import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.datasets import load_wine, make_regression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from foldwise.cli.commands.models import tasks
from foldwise.models.model import ENCODINGS, IMPUTATIONS, SCALINGS
from foldwise.models.size import model_bytes, model_size
from foldwise.paths import CONF
from foldwise.yamlfile import read_yaml
from models_support import PRESETS, build

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def cases(keep):
    return [
        pytest.param(name, key, marks=[pytest.mark.slow] if name.startswith("c45") else [])
        for name, preset in PRESETS.items()
        for key in ("estimator", "regressor")
        if key in preset and keep(name, preset[key]["_target_"])
    ]


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_has_only_known_keys_and_values(name):
    preset = PRESETS[name]

    assert set(preset) - {"regressor", "space"} == {"description", "estimator", "scale", "encode", "impute"}
    assert preset["scale"] in SCALINGS and preset["encode"] in ENCODINGS and preset["impute"] in IMPUTATIONS


@pytest.mark.parametrize(("name", "key"), cases(lambda name, target: True))
def test_a_preset_learns_from_awkward_columns_and_has_a_size(name, key, capfd):
    """A constant column, a repeated one, and a class with fewer rows than there are inputs."""
    estimator = build(name, key)
    if is_classifier(estimator):
        X, y = load_wine(return_X_y=True)
        X, y = X[:138], y[:138]
    else:
        X, y = make_regression(138, 3, random_state=0)
        y = scale(y)
    X = scale(np.column_stack([X, X[:, 0], np.ones(len(X))]))

    estimator.fit(X, y)

    assert estimator.score(X, y) > 0.8 or name == "dummy"
    value, unit = model_size(estimator)
    assert value >= 1 and unit and model_bytes(estimator) > 100
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", PRESETS)
def test_the_listed_tasks_are_those_of_the_estimators(name):
    estimators = [build(name, key) for key in ("estimator", "regressor") if key in PRESETS[name]]
    kinds = {"classification": is_classifier, "regression": is_regressor}

    assert tasks(PRESETS[name]) == ", ".join(
        task for task, test in kinds.items() if any(map(test, estimators))
    )


@pytest.mark.parametrize(
    ("name", "key"), cases(lambda name, target: target.startswith("foldwise") and not name.endswith("_0se"))
)
def test_our_estimators_keep_scikit_learns_contract(name, key):
    checks = check_estimator(build(name, key), on_skip=None, on_fail=None)

    assert len(checks) > 40
    assert [
        (check["check_name"], check["exception"]) for check in checks if check["status"] == "failed"
    ] == []


def test_pda_is_discriminant_analysis_with_a_ridge_on_the_pooled_covariance():
    X, y = load_wine(return_X_y=True)
    X = scale(X)
    means = np.array([X[y == label].mean(axis=0) for label in range(3)])
    within = np.cov((X - means[y]).T, bias=True)
    penalised = 0.9 * within + 0.1 * np.trace(within) / 13 * np.eye(13)

    assert build("pda").fit(X, y).coef_ == pytest.approx(means @ np.linalg.inv(penalised))


@pytest.mark.parametrize(
    ("full", "base"), [("lim2000_full", "lim2000"), ("lim2000_full_scaling", "lim2000_scaling")]
)
def test_the_full_lim_studies_add_only_quest_and_fact(full, base):
    full, base = (read_yaml(CONF / "experiment" / f"{name}.yaml") for name in (full, base))
    added = {"quest_0se": {}, "quest_1se": {}, "fact": {}}

    assert added.keys().isdisjoint(base["models"])
    assert full == base | {"name": full["name"], "models": base["models"] | added}
