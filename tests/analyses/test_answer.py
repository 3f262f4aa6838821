import numpy as np
import pytest
from scipy import stats

from analysis_support import analysed, cell, data, failed

SLOW, CLOSE, ERRATIC = [10, 9, 11, 9], [11, 9, 12, 10], [5, 18, 8, 15]


def panel(**changes):
    cells = {"slow": cell(SLOW, seconds=50), "close": cell(CLOSE, seconds=5), "erratic": cell(ERRATIC)}
    return data("x", cells | {"dummy": cell(50, seconds=0.01)} | changes)


def use(*datasets, **settings):
    entry, text = analysed("recommendation", *datasets, **settings)
    return entry["use"], text


def test_the_leader_is_named_with_its_interval_though_a_faster_model_is_not_separated():
    model, text = use(panel())
    assert model == "slow" and text.startswith("Use slow: it has the best accuracy, 0.9025 (95% interval 0.8")
    assert "Its lead over close and erratic could be chance." in text


def test_a_faster_model_is_chosen_exactly_when_its_bound_is_within_rope():
    def bound(rival):
        gaps = (np.array(CLOSE) - rival) / 100
        return gaps.mean() + stats.t.ppf(1 - 0.05 / 2, 3) * gaps.std(ddof=1) * (1 / 4 + 1 / 3) ** 0.5

    needed = max(bound(SLOW), bound(ERRATIC))  # erratic may be the true best, so it counts as a rival
    for options in ({}, {"control": "dummy"}, {"metrics": {"classification": "error"}}):
        assert use(panel(), rope=needed - 1e-4, **options)[0] == "slow"
        model, text = use(panel(), rope=needed + 1e-4, **options)
        assert model == "close" and "trains faster (5 s a fit against 50 s)" in text
    assert use(panel(), rope=0.9)[0] == "erratic"  # the fastest, but never the baseline


def test_over_data_sets_rope_needs_a_common_scale():
    def sets(task):
        return [
            data(f"x{i}", {"slow": cell(10, seconds=50), "quick": cell(11 + i % 2)}, task) for i in range(5)
        ]

    model, text = use(*sets("classification"), rope=0.03)
    assert model == "quick" and "At worst, on x1, it is 0.02 behind" in text
    model, text = use(*sets("regression"), rope=0.9)
    assert model == "slow" and "each data set has its own scale" in text


def test_the_budget_comes_before_the_score():
    model, text = use(panel(), time_budget=10)
    assert model == "close" and "The best of all, slow, takes longer" in text
    model, text = use(panel(), time_budget=0.1)
    assert model is None and text.startswith("No model that is ahead of the baseline is known to train")


def test_an_unbeaten_baseline_is_said_first():
    model, text = use(data("x", {"a": cell(ERRATIC), "dummy": cell(12)}))
    assert model == "a" and text.startswith("No model is shown to beat dummy")
    model, text = use(data("x", {"a": cell(12), "dummy": cell(12)}))
    assert model is None and text.startswith("No model beats dummy")


def test_a_baseline_that_loses_on_each_of_too_few_data_sets_is_beaten():
    sets = [data(name, {"a": cell(SLOW), "dummy": cell(50)}) for name in "xy"]
    assert use(*sets)[1].startswith("Use a: it ranks first by accuracy over 2 data sets")


def test_a_tie_and_a_failure_of_the_leader_are_said():
    assert "ties with b for the best" in use(data("x", {"a": cell(SLOW), "b": cell(SLOW[::-1])}))[1]
    sets = [data(f"x{i}", {"a": cell(5) if i else failed(), "b": cell(9)}) for i in range(3)]
    assert use(*sets)[1].endswith("It has no score on x0.")


def test_the_forecasts_of_rows_and_repeats():
    entry, text = analysed("precision", data("x", {"a": cell(SLOW), "b": cell(ERRATIC)}), rope=0.05)
    se = np.std(np.subtract(SLOW, ERRATIC) / 100, ddof=1) * (1 / 4 + 1 / 3) ** 0.5
    assert entry["rows"][0]["rows"] == pytest.approx(
        400 * (stats.t.ppf([0.975, 0.8], 3).sum() * se / 0.05) ** 2, abs=1
    )
    assert entry["repeats"]["narrowing"] == pytest.approx(1 - (1 / 3 / (1 / 4 + 1 / 3)) ** 0.5)
    assert entry["repeats"]["hopeless"] and "no number of repeats" in text
    entry, text = analysed("precision", data("x", {"a": cell(10), "b": cell([11, 14, 12, 15])}))
    assert entry["repeats"]["enough"] == 10 and "10 repeats (now 1)" in text


def test_the_forecast_of_data_sets():
    errors = [11, 11, 11, 11, 9, 9]
    entry, _ = analysed(
        "precision", *(data(f"x{i}", {"a": cell(10), "b": cell(e)}) for i, e in enumerate(errors))
    )
    leads, z = np.sign(np.array(errors) - 10), stats.norm.ppf(0.95)
    assert entry["datasets"] == {
        "b": np.ceil(((z + 0.8416) * leads.std(ddof=1) / leads.mean()) ** 2 + z**2 / 2)
    }


def test_the_forecast_is_about_the_baseline_until_it_is_beaten():
    cells = {"a": cell(ERRATIC), "b": cell(12), "dummy": cell(14)}
    assert analysed("precision", data("x", cells))[0]["rival"] == "dummy"
    assert analysed("precision", data("x", cells | {"dummy": cell(50)}))[0]["rival"] == "b"


def test_a_pair_shown_to_be_within_rope_is_settled():
    assert analysed("precision", panel())[0]["rival"] == "close"
    assert analysed("precision", panel(), rope=0.03)[0]["rival"] == "erratic"


def test_the_data_sets_on_which_the_baseline_loses_are_named():
    sets = [data(name, {"a": cell(SLOW), "dummy": cell(e)}) for name, e in {"x": 50, "y": 10}.items()]
    text = use(*sets)[1]
    assert text.startswith("No model is shown to beat dummy") and "on x, a model does beat it" in text


def test_an_answer_that_rests_on_one_entry_of_a_family_names_it():
    sets = [data(name, {"a": cell(SLOW), "b": cell(30)}, family="f") for name in "xy"]
    assert use(*sets)[1].startswith("Use a: it has the best accuracy on x, 0.9025")
