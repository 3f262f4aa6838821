"""Whole studies on the benchmark files, against figures computed elsewhere."""

import pytest

import foldwise
from registry_support import isolate

# The error of always predicting the most frequent training class.
PLURALITY = {
    "bcw": 0.350,
    "cmc": 0.573,
    "dna": 0.492,
    "hea": 0.444,
    "bos": 0.658,
    "led": 0.900,
    "bld": 0.420,
    "pid": 0.333,
    "sat": 0.770,
    "seg": 0.857,
    "smo": 0.305,
    "thy": 0.073,
    "veh": 0.742,
    "vot": 0.386,
    "wav": 0.667,
    "tae": 0.656,
}
SIMULATED = {"led": 4000, "wav": 3000}  # test rows
TABLE_1_4 = {"mackey_glass", "orange_juice", "abalone", "boston5", "boston14", "pyrimidines", "triazines"}


@pytest.fixture(autouse=True)
def _only_the_files_at_hand(benchmark_data, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("FOLDWISE_DATA", str(benchmark_data))


def study(dataset, model, resampling):
    return foldwise.evaluate(
        datasets=[dataset], models=[model], resampling=resampling, tracking=False, workers=1
    )


def figures(results, metric, column="value"):
    summary = results.summary
    return summary[summary["metric"] == metric].set_index("dataset")[column].to_dict()


def test_the_dummy_has_the_plurality_errors():
    errors = figures(study("lim2000", "dummy", "lim"), "error", "pooled")

    assert errors.keys() == PLURALITY.keys()
    for name, expected in PLURALITY.items():
        # A simulated set has the recipe's error only in expectation: allow two standard errors.
        spread = 2 * (expected * (1 - expected) / SIMULATED[name]) ** 0.5 if name in SIMULATED else 0.00051
        assert errors[name] == pytest.approx(expected, abs=spread), name


def test_lda_on_satimage_misclassifies_what_it_does_in_r():
    predictions = study("satimage", "lda", "auto").predictions("satimage", "lda")
    assert (len(predictions), (predictions["y_true"] != predictions["y_pred"]).sum()) == (2000, 343)


@pytest.mark.slow
def test_leave_one_out_regression_on_abalone_has_the_errors_of_r():
    results = study("abalone", "linear", "loo")
    found = [figures(results, metric)["abalone"] for metric in ("mae", "rmse", "nrmse")]
    assert found == pytest.approx([1.584845, 2.216689, 0.687605], abs=1e-6)


def test_table_1_4_runs_without_the_sets_that_were_not_supplied():
    results = study("abe_regression", "ridge", {"name": "auto", "repeats": 1})

    assert figures(results, "nrmse").keys() == TABLE_1_4
    assert set(results.manifest["left_out"]) == {"water_stationary", "water_nonstationary", "phenetylamines"}
