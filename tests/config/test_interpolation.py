"""`evaluate` reads a study file as the command does."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.naive_bayes import GaussianNB

import foldwise
from foldwise.api import study_config
from support import call, evaluate, fit_counts

STUDY = r"""
name: ${literal}
dataset: iris
seed: 2
alpha: null
resampling: {name: kfold, folds: '${seed}'}
rope: ${alpha}
learning_curve: ${oc.decode:${oc.env:SHARE}}
models:
  tree: {estimator: {max_depth: '${seed}'}, description: 'costs \${x} at depth ${.estimator.max_depth}'}
  knn: {grid: {n_neighbors: [1, '${resampling.folds}']}}
"""


def test_evaluate_and_the_command_give_the_same_study(monkeypatch):
    monkeypatch.setenv("SHARE", "0.5")
    Path("s.yaml").write_text(STUDY)
    results = evaluate(None, None, None, experiment="s.yaml", seed=3)
    assert call("s.yaml", "seed=3", "out=command") == 0

    assert (results.folder / "study.yaml").read_text() == Path("command/study.yaml").read_text()
    assert fit_counts("command") == {"planned": 18, "computed": 0, "cached": 18, "failed": 0}
    assert list(results.models) == ["tree", "knn(n_neighbors=1)", "knn(n_neighbors=3)"]
    assert results.models["tree"].description == "costs ${x} at depth 3"
    assert (results.settings.name, results.settings.rope) == ("${literal}", 0.05)

    again = study_config({"experiment": results.folder / "study.yaml"})
    assert again.models.points[0].spec.description == "costs ${x} at depth 3"


def test_values_from_python_are_seen_by_the_file_and_stay_as_they_are():
    Path("mine.yaml").write_text("{time_budget: '${seed}', tracking: {experiment: '${name}-${seed}'}}")
    X, y = load_iris(return_X_y=True)
    estimator = GaussianNB()
    config = study_config(
        {
            "experiment": "mine.yaml",
            "seed": np.int64(4),
            "datasets": (X, y),
            "models": {"m": {"estimator": estimator, "description": "${seed}"}},
            "tracking": {"uri": "a${b"},
        }
    )
    assert (config.time_budget, config.tracking.experiment, config.tracking.uri) == (4, "mine-4", "a${b")
    assert config.datasets[0].entry["in_memory"][0] is X
    [point] = config.models.points
    assert point.spec.estimator["_target_"] is estimator and point.spec.description == "${seed}"


@pytest.mark.parametrize(
    ("value", "message"),
    [("${nothing}", "'nothing' not found"), ("${", "write \\${"), ("${seed}", "Recursive interpolation")],
)
def test_what_cannot_be_resolved_is_refused_in_one_line(value, message):
    Path("s.yaml").write_text(f"seed: '{value}'")
    with pytest.raises(foldwise.InputError, match=r"^s\.yaml: seed cannot be read") as refused:
        foldwise.evaluate(experiment="s.yaml")
    assert message in str(refused.value) and "\n" not in str(refused.value)


def test_the_address_of_a_store_is_not_needed_without_tracking():
    Path("s.yaml").write_text("dataset: iris\nmodel: lda\ntracking: {uri: '${oc.env:NOT_SET}'}\n")
    assert not study_config({"experiment": "s.yaml", "tracking": False}).tracking.enabled
    with pytest.raises(foldwise.InputError, match="NOT_SET"):
        study_config({"experiment": "s.yaml"})


def test_a_long_password_in_a_misplaced_address_is_not_shown():
    with pytest.raises(foldwise.InputError, match=r"https://\*\*\*@127"):
        study_config({"dataset": "iris", "tracking": f"https://ann:{'secret' * 20}@127.0.0.1:1"})
