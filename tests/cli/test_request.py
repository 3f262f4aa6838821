"""Forms of a setting on the command line that Hydra alone would misread."""

import json
from pathlib import Path

import pytest

from foldwise.cli.main import main


@pytest.fixture
def config(monkeypatch):
    """The config that a command line comes to."""
    seen = []
    monkeypatch.setattr("foldwise.cli.studies.plan_studies", lambda configs: seen.append(configs[""]) or 0)

    def config(*words):
        assert main(["plan", *words]) == 0
        return seen.pop()

    return config


def test_null_restores_a_default_over_a_study_file(config):
    changed = {
        "resampling": "loo",
        "engine": "dask",
        "costs": {"a": {"b": 2}},
        "noise": {"attributes": 2},
        "tracking": False,
        "limits": {"fits": 1000},
    }
    Path("s.yaml").write_text(json.dumps({"dataset": "iris", **changed}))
    reset, plain = config("s.yaml", *(f"{key}=null" for key in changed)), config("dataset=iris")
    assert [key for key in changed if getattr(reset, key) != getattr(plain, key)] == []


def test_a_whole_estimator_keeps_a_value_that_equals_the_presets(config):
    given = config("model=logistic", "model.estimator={_target_:sklearn.svm.LinearSVC,max_iter:1000}")
    assert given.models.points[0].spec.estimator["max_iter"] == 1000


def test_a_password_is_hidden_in_a_mapping_and_can_come_from_a_variable(config, capsys, monkeypatch):
    address = "http://ann:hunter2@127.0.0.1:9"
    assert main([f"tracking={{uri:'{address}'}}", "--cfg", "hydra"]) == 0
    assert "hunter2" not in capsys.readouterr().out
    assert config(f"tracking={{uri:'{address}'}}").tracking.uri == address
    monkeypatch.setenv("SECRET", "hunter2")
    assert config("tracking.uri=" + address.replace("hunter2", "${oc.env:SECRET}")).tracking.uri == address


def test_a_launcher_has_no_part_in_a_single_run():
    words = ["dataset=iris", "model=lda", "resampling=holdout", "tracking=false", "workers=1", "out=run"]
    assert main([*words, "hydra/launcher=joblib"]) == 0
    assert Path("run/manifest.json").is_file()
