"""Search spaces, the study's `tuning`, and the account that the results give of them."""

import importlib.util
import re
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import yaml

from foldwise import InputError
from foldwise.config.presets import preset, preset_names
from foldwise.models.model import EarlyStopping
from foldwise.report.methods import describe_methods
from foldwise.results.stored import load_results
from foldwise.tracking.planning import plan_study
from support import THREE_FOLDS, call, evaluate, study

RANGE = {"C": {"loguniform": [0.1, 10]}}
NEED_PACKAGES = ("c45", "c45_rules", "catboost", "ebm", "lightgbm", "xgboost")
random = np.random.RandomState(0)
X = random.normal(size=(30, 3))
LABELS, VALUES = np.arange(30) % 2, X[:, 0] + random.normal(size=30)


def models_of(models, datasets="iris", **config):
    [evaluation] = study(datasets=datasets, models=models, resampling=THREE_FOLDS, **config).evaluations
    return {model.name: model for model in evaluation.models}


def tuned_keys(model):
    return sorted(model.candidates[0].setting)


def test_only_presets_without_hyperparameters_lack_a_space():
    lacking = [name for name in preset_names("model") if "space" not in preset("model", name)]
    assert lacking == ["dummy", "lda", "linear"]


def test_the_manual_gives_the_presets_spaces():
    page = (Path(__file__).parents[2] / "docs" / "tuning.md").read_text().partition("| Preset | Space |")[2]
    documented = {
        name.strip("`"): yaml.safe_load("{" + space.replace("`", "") + "}")
        for names, space in re.findall(r"^\| (.+) \| (.+) \|$", page.partition("\n## ")[0], re.MULTILINE)
        for name in names.split(", ")
    }
    presets = {name: preset("model", name) for name in preset_names("model")}
    assert documented == {
        name: settings["space"] for name, settings in presets.items() if "space" in settings
    }


@pytest.mark.parametrize("y", [LABELS, VALUES], ids=["classification", "regression"])
def test_every_space_can_be_fitted_on_few_rows(y):
    names = [n for n in preset_names("model") if "space" in preset("model", n) and n not in NEED_PACKAGES]
    models = {name: {"tune": "auto"} for name in names}
    models |= {name: {"tune": "auto", "estimator": {"n_estimators": 2}} for name in ("forest", "extra_trees")}
    models |= {name: {"tune": "auto", "estimator": {"max_iter": 2}} for name in ("boosting", "mlp")}
    tuning = {"draws": 3, "resampling": "holdout"}
    fits = evaluate((X, y), models, "holdout", tuning=tuning, workers=1).fits
    assert set(fits.status) == {"ok"} and fits.chosen.all() and "left out" not in str(list(fits.warnings))


def test_what_the_user_sets_or_compares_is_not_searched():
    models = models_of(
        {
            "svm_rbf": {"tune": "auto", "estimator": {"C": 1.0}},  # the preset's own value
            "knn": {"tune": "auto", "grid": {"weights": ["distance"]}},
            "boosting": {"tune": "auto", "early_stopping": True},
        },
        tuning={"draws": 2},
    )
    assert tuned_keys(models["svm_rbf"]) == ["gamma"]
    assert {candidate.estimator.C for candidate in models["svm_rbf"].candidates} == {1}
    assert tuned_keys(models["knn(weights=distance)"]) == ["n_neighbors"]
    assert "max_iter" not in tuned_keys(models["boosting"])
    assert {candidate.estimator.max_iter for candidate in models["boosting"].candidates} == {2000}


def test_a_regressor_has_its_own_keys():
    [model] = models_of({"svm_rbf": {"tune": "auto"}}, "diabetes").values()
    assert tuned_keys(model) == ["C", "gamma", "regressor.epsilon"] and len(model.candidates) == 30
    assert all(one.estimator.epsilon == one.setting["regressor.epsilon"] for one in model.candidates)


def test_neighbours_are_limited_by_the_inner_training_rows():
    config = {"models": {"knn": {"tune": "auto"}}, "resampling": THREE_FOLDS, "learning_curve": [0.2]}
    whole, fifth = study(datasets="iris", **config).evaluations  # 80 and 16 rows to learn from
    most = [max(one.estimator.n_neighbors for one in each.models[0].candidates) for each in (whole, fifth)]
    assert most == [35, 7] and whole.models[0].key != fifth.models[0].key
    assert "narrowed_search" in [notice["code"] for notice in fifth.record.notices]


def test_lograndint_is_uniform_in_the_logarithm_with_both_ends():
    tree = {"tune": {"max_depth": {"lograndint": [1, 7]}}, "tuning": {"draws": 300}}
    drawn = Counter(one.setting["max_depth"] for one in models_of({"tree": tree})["tree"].candidates)
    assert sorted(drawn) == list(range(1, 8))
    thirds = [drawn[1], drawn[2] + drawn[3], sum(drawn[k] for k in range(4, 8))]
    assert thirds == pytest.approx([100] * 3, abs=25)


def test_a_model_overrides_the_studys_tuning_key_by_key():
    models = models_of(
        {
            "svm_rbf": {"tune": RANGE},
            "svm_linear": {"tune": RANGE, "tuning": {"draws": 2}},
            "logistic": {"tune": {"C": [1, 2, 3, 4, 5]}, "tuning": {"method": "grid"}},
            "knn": {"calibrate": "sigmoid"},
            "lda": {},
        },
        tuning={"method": "race", "draws": 4, "resampling": "holdout"},
    )
    searches = [(model.search.method, len(model.candidates)) for model in models.values() if model.search]
    assert searches == [("race", 4), ("race", 2), ("grid", 5)]
    assert [model.inner and model.inner.name for model in models.values()] == ["holdout"] * 4 + [None]


def test_a_key_covers_a_method_that_can_change_the_choice():
    def key(**tuning):
        return models_of({"svm_rbf": {"tune": RANGE}}, tuning={"draws": 3} | tuning)["svm_rbf"].key

    assert key() == key(method="random") != key(method="race")


def test_a_studys_tuning_without_a_tuned_model_is_warned_of():
    [evaluation] = study(datasets="iris", models="lda", tuning={"draws": 5}).evaluations
    assert any("tuning.draws changes nothing" in notice["message"] for notice in evaluation.record.notices)


def test_the_record_gives_early_stopping_unless_it_is_tuned():
    models = {
        "boosting": {"early_stopping": {"rounds": 5}, "tune": {"max_depth": [1, 2]}},
        "tuned": {"preset": "boosting", "tune": {"early_stopping.rounds": [3, 10]}},
        "own": {"preset": "boosting", "tune": {"early_stopping": [True, False]}},
    }
    records = study(datasets="iris", models=models, resampling=THREE_FOLDS).models
    assert [one.early_stopping for one in records] == [{"rounds": 5, "fraction": 0.15}, {"tuned": True}, {}]


def test_only_a_mapping_in_a_grid_is_our_early_stopping():
    models = models_of({"boosting": {"grid": {"early_stopping": [True, {"rounds": 5}]}}})
    own, ours = models.values()
    assert (own.estimator.early_stopping, own.early_stopping) == (True, None)
    assert (ours.estimator.early_stopping, ours.early_stopping) == ("auto", EarlyStopping(5, 0.15))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "lda", "tune": "auto"}, "has no search space"),
        ({"estimator": {"_target_": "sklearn.svm.NuSVC"}, "tune": "auto"}, "has no search space"),
        ({"estimator": {"C": 2, "gamma": 1}, "tune": "auto"}, "nothing left to choose"),
        ({"tune": True}, "or auto for the preset's own"),
        ({"tune": "auto", "tuning": {"method": "grid"}}, "has a range to draw from"),
        ({"tune": {"C": [1, 2]}, "tuning": {"method": "grid", "draws": 1}}, "`draws` does not apply"),
        ({"tune": RANGE, "tuning": {"method": "racing"}}, "Did you mean 'race'"),
        ({"tune": [RANGE, RANGE], "tuning": {"method": "tpe"}}, "searches one space"),
        ({"tune": {"degree": {"lograndint": [0, 3]}}}, r"Give \[low, high\]"),
        ({"tune": RANGE, "tuning": {"method": "tpe", "draws": 50}}, "at least 150 fits"),
        ({"early_stopping": {"fraction": 15}}, "a share between 0 and 1"),
    ],
)
def test_a_search_that_cannot_run_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        models_of({"m": {"preset": "svm_rbf"} | settings}, limits={"fits": 100})


def test_tpe_without_optuna_is_refused_with_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert importlib.util.find_spec("optuna") is None
    with pytest.raises(InputError, match="pip install optuna"):
        models_of({"svm_rbf": {"tune": RANGE}}, tuning={"method": "tpe"})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("auto") / "out"
    design = ["resampling=2", "tuning.draws=3", "tuning.resampling=3", "workers=1", "cache=false"]
    assert call("-m", "dataset=iris", "model=svm_rbf", "model.tune=auto,null", *design, f"out={out}") == 0
    return out


def test_study_yaml_spells_out_the_space_and_repeats_the_study(folder):
    config = yaml.safe_load((folder / "study.yaml").read_text())
    assert config["models"]["svm_rbf"]["space"] == preset("model", "svm_rbf")["space"]
    assert {one.name: one.keys for one in study(**config).models} == {
        name: one.keys for name, one in load_results(folder).models.items()
    }
    assert "space" not in study(datasets="iris", models="svm_rbf").text


def test_the_methods_state_the_search(folder):
    assert (
        "using stratified 3-fold cross-validation; the setting with the best accuracy was then "
        "refitted on that training set. For svm_rbf(tune=auto), we tried 3 settings drawn at random from "
        "C (log-uniform from 0.1 to 1000) and gamma (log-uniform from 0.0001 to 1)."
    ) in describe_methods([], load_results(folder)).paragraph


def test_a_tuned_run_logs_what_was_chosen_and_not_the_presets_value(folder):
    results = load_results(folder)
    tuned, plain = plan_study(results).runs.values()
    chosen = [one["C"] for one in results.fits.chosen if one]
    assert plain.params["C"] == "1.0" and "C" not in tuned.params and tuned.params["kernel"] == "rbf"
    assert float(tuned.params["chosen.C"]) == chosen[0]
    assert tuned.params["chosen_in"] == f"{chosen.count(chosen[0])} of 2 splits"
    assert [float(row.split(",")[2]) for row in tuned.files["chosen.csv"].decode().splitlines()[1:]] == chosen
