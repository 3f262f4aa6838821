from dataclasses import replace

import numpy as np
import pytest

from comparison_support import decisions, predicted
from foldwise.comparison.compare import compare_results
from foldwise.results.records import ModelRecord
from foldwise.results.stored import load_results
from results_support import write

ROWS = np.arange(200)
Y = ROWS % 2


def study(folder, models, change=lambda fit: fit):
    fitted = predicted(Y, models, tests=np.split(ROWS, 10))
    fitted = replace(fitted, fits={name: list(map(change, fits)) for name, fits in fitted.fits.items()})
    return write(folder, [fitted], [ModelRecord(name, name.partition("(")[0]) for name in models])


def winners(results):
    (comparison,) = compare_results(results)
    return {winner["base"]: winner for winner in comparison["datasets"]["data"]["winners"]}, comparison[
        "notes"
    ]


def test_the_best_of_many_guesses_falls_back_to_chance(tmp_path):
    random = np.random.default_rng(0)
    study(tmp_path, {f"guess(seed={seed})": random.normal(size=200) for seed in range(30)})
    for metric, sign in (("accuracy", 1), ("error", -1), ("roc_auc", 1), ("f1", 1)):
        found, notes = winners(load_results(tmp_path, metric=metric))
        (winner,) = found.values()
        assert (winner["base"], winner["candidates"]) == ("guess", 30)
        assert sign * (winner["value"] - 0.5) > 0.05
        assert sign * (winner["value"] - winner["corrected"]) > 0.03
        assert winner["low"] < 0.5 < winner["high"]
        assert "best of 30 settings is optimistic" in notes[-1]


def test_a_mean_auc_is_corrected_though_pooling_the_folds_would_choose_the_other_model(tmp_path):
    random = np.random.default_rng(3)
    drifting, steady = Y + random.normal(size=(2, 200))
    models = {"m(c=1)": steady, "m(c=2)": drifting + 10 * (ROWS // 20)}  # each fit on a scale of its own
    study(tmp_path, models)
    winner = winners(load_results(tmp_path, metric="roc_auc"))[0]["m"]
    assert winner["model"] == "m(c=2)"
    assert winner["corrected"] < winner["value"] - 0.003


def test_each_grid_and_all_models_have_a_winner_and_a_clear_one_keeps_its_score(tmp_path):
    random = np.random.default_rng(0)
    models = {f"weak(c={c})": decisions(Y, random.random(200) < 0.6) for c in range(5)}
    found, _ = winners(study(tmp_path, models | {"strong": decisions(Y, ROWS % 20 > 0)}))
    assert list(found) == ["weak", None]
    assert found["weak"]["corrected"] < found["weak"]["value"]
    assert (found[None]["model"], found[None]["corrected"]) == ("strong", pytest.approx(0.95))


def test_a_metric_without_predictions_is_corrected_over_folds(tmp_path):
    random = np.random.default_rng(0)
    models = {f"same(c={c})": decisions(Y, Y) for c in range(20)}
    study(tmp_path, models, lambda fit: replace(fit, fit_seconds=random.uniform(1, 3)))
    winner = winners(load_results(tmp_path, metric="fit_seconds"))[0]["same"]
    assert winner["corrected"] > winner["value"] + 0.1


def test_the_correction_holds_for_a_mean_over_very_unequal_folds(tmp_path):
    random, tests = np.random.default_rng(0), np.split(ROWS, [5, 12, 30, 80])
    names = [f"guess(seed={seed})" for seed in range(12)]
    sets = [
        predicted(Y, {model: random.normal(size=200) for model in names}, tests=tests, name=f"d{number}")
        for number in range(40)
    ]
    (comparison,) = compare_results(write(tmp_path, sets, [ModelRecord(name, "guess") for name in names]))
    found = [dataset["winners"][0] for dataset in comparison["datasets"].values()]
    assert np.mean([winner["value"] for winner in found]) > 0.58
    assert np.mean([winner["corrected"] for winner in found]) == pytest.approx(0.5, abs=0.025)
