import pytest

from analysis_support import analysed, cell, data, failed
from foldwise.analyses.recommendation import pareto_set

WOBBLE = [4, 16, 7, 14]


def equivalents(*datasets, **settings):
    entry, _ = analysed("recommendation", *datasets, **settings)
    heading, _, text = entry["equivalents_sentence"].partition(": ")
    assert heading.startswith("Equivalents")
    return entry, text


def panel(**changes):
    """Three models that cannot be told apart, and one far behind."""
    return {
        "heavy": cell([10, 9, 11, 9], seconds=50, bytes=9000),
        "quick": cell(WOBBLE, seconds=2, bytes=5000),
        "small": cell([16, 5, 15, 7], seconds=8, bytes=200),
        "poor": cell(45, seconds=1, bytes=7000),
    } | changes


def many(task="classification", **changes):
    """Ten data sets on which the three good models take turns to win."""
    sets = []
    for number in range(10):
        errors = [10 + (number + shift) % 3 for shift in range(3)]
        cells = {
            "heavy": cell(errors[0], seconds=50, bytes=9000),
            "quick": cell(errors[1], seconds=2, bytes=5000),
            "small": cell(errors[2], seconds=8, bytes=200),
            "poor": cell(40 + number, seconds=1, bytes=7000),
        }
        sets.append(data(f"set{number}", cells | (changes if number == 9 else {}), task))
    return sets


def test_on_one_data_set_the_verdict_decides_who_is_equivalent():
    entry, text = equivalents(data("x", panel()))
    assert (
        entry["recommended"] == ["heavy", "quick", "small"] and entry["by_mean"] is entry["by_rank"] is None
    )
    assert text == (
        "of the 3 models that are not significantly different from the best, quick is the "
        "fastest (2 s) and small is the smallest (200 bytes)."
    )


def test_over_data_sets_a_model_must_be_equivalent_by_mean_and_by_rank():
    entry, _ = equivalents(*many())
    assert (
        set(entry["by_mean"])
        == set(entry["by_rank"])
        == set(entry["equivalent"])
        == {"heavy", "quick", "small"}
    )
    assert (entry["score"], entry["fastest"], entry["smallest"]) == ("mean", "quick", "small")


def test_equivalence_by_rank_is_not_enough():
    sets = [data(f"x{i}", {"a": cell(5), "b": cell(30 + i, seconds=0.1), "c": cell(45)}) for i in range(4)]
    entry, text = equivalents(*sets)
    assert "b" in entry["by_rank"] and entry["recommended"] == entry["by_mean"] == ["a"]
    assert entry["by_verdict"] == ["a", "b", "c"]
    assert text == (
        "a, which is the best. This leaves out b and c, which Tukey's or Nemenyi's test "
        "finds worse though the Wilcoxon signed-rank test does not."
    )


def test_the_sentence_names_only_the_tests_that_rule_a_model_out():
    def text_of(task, datasets):
        sets = [data(f"x{i}", {"a": cell(5), "b": cell(30 + i)}, task) for i in range(datasets)]
        return equivalents(*sets)[1]

    assert "b, which Tukey's test finds worse" in text_of("classification", 3)
    assert "b, which Tukey's and Nemenyi's tests find worse" in text_of("classification", 5)
    assert "b, which Nemenyi's test finds worse" in text_of("regression", 5)
    assert "leaves out" not in text_of("classification", 6)


def test_regression_goes_by_rank_since_its_errors_have_units():
    entry, _ = equivalents(*many("regression"))
    assert (entry["by_mean"], entry["score"], entry["higher_is_better"]) == (None, "mean_rank", False)
    assert set(entry["recommended"]) == {"heavy", "quick", "small"}


def test_the_budget_holds_on_every_data_set():
    entry, text = equivalents(*many(quick=cell(11, seconds=11)), time_budget=10)
    assert entry["over_budget"] == ["heavy", "quick"] and entry["recommended"] == ["small"]
    assert "small, which is not significantly different from the best and trains within 10 s a fit" in text


def test_when_no_equivalent_fits_the_budget_the_best_that_does_is_named():
    entry, text = equivalents(data("x", panel()), time_budget=1.5)
    assert (entry["recommended"], entry["fastest"], entry["fallback"]) == ([], None, "poor")
    assert text.endswith("The best that finished within 1.5 s a fit is poor.")


def test_a_model_with_a_failed_cell_is_not_recommended():
    entry, text = equivalents(*many(quick=failed()))
    assert text.endswith("A missing score rules out quick.")
    assert "quick" in entry["by_rank"] and "quick" not in entry["equivalent"] + entry["pareto"]
    assert entry["fastest"] == "small"


def test_a_missing_time_is_neither_fast_nor_within_a_budget():
    dataset = data("x", panel(quick=cell(WOBBLE, seconds=None)))
    entry, text = equivalents(dataset)
    assert "quick" in entry["recommended"] and entry["fastest"] == "small" and "missing for quick" in text
    assert equivalents(dataset, time_budget=100)[0]["recommended"] == ["heavy", "small"]


def test_without_any_times_size_still_counts():
    cells = {"a": cell(10, seconds=None), "b": cell(WOBBLE, seconds=None, bytes=5)}
    entry, _ = equivalents(data("x", cells))
    assert (entry["fastest"], entry["smallest"], entry["pareto_criteria"]) == (None, "b", ["score", "bytes"])


def test_a_baseline_is_pointed_out_but_never_picked():
    entry, text = equivalents(data("x", panel(dummy=cell(WOBBLE, seconds=0.001, bytes=1))))
    assert (entry["fastest"], entry["smallest"]) == ("quick", "small")
    assert "No test finds the baseline dummy worse than the best" in text


def test_the_pareto_set_follows_the_metrics_direction():
    dataset = data("x", panel(beaten=cell(20, seconds=9, bytes=300)))
    for metric in ("accuracy", "error"):
        entry, _ = equivalents(dataset, metrics={"classification": metric})
        assert entry["pareto"] == ["heavy", "quick", "small", "poor"]


def test_equal_models_do_not_dominate_each_other():
    assert pareto_set({"a": [1, 2], "twin": [1, 2], "b": [1, 3], "c": [0, 9]}) == ["a", "twin", "c"]


def test_a_model_that_fails_moves_no_other_models_mean():
    without, _ = equivalents(*many())
    entry, _ = equivalents(*many(poor=failed()))
    for model in ("heavy", "quick", "small"):
        assert entry["models"][model]["score"] == pytest.approx(without["models"][model]["score"])
    assert entry["models"]["poor"]["score"] is None and len(entry["by_mean"]) == 3
