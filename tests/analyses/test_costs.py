from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis_support import analysed, analyses_of, cell, data, failed, stored
from foldwise.analyses.costs import cost_curve, crossovers

LOW_C, HIGH_C = {"tp": 56, "fn": 17, "fp": 12, "tn": 3166}, {"tp": 63, "fn": 10, "fp": 20, "tn": 3158}
THREE = {"strict": cell(17, 2), "middle": cell(10, 10), "lax": cell(5, 30), "poor": cell(20, 20)}


def test_abes_counts_cross_at_eight_sevenths():
    (found,) = crossovers({"high": HIGH_C, "low": LOW_C})
    assert found == {"ratio": 8 / 7, "fraction": "8/7", "below": "low", "above": "high"}
    assert cost_curve(LOW_C, 8 / 7) == pytest.approx(cost_curve(HIGH_C, 8 / 7))
    assert cost_curve(LOW_C, [0, 1, 1e12]) == pytest.approx([12 / 3178, 29 / 3251, 17 / 73])


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=8))
def test_crossovers_name_the_cheapest_model_at_every_ratio(errors):
    models = {f"m{i}": {"tp": 9 - fn, "fn": fn, "fp": fp, "tn": 9 - fp} for i, (fn, fp) in enumerate(errors)}
    found = crossovers(models)
    assert all(a["ratio"] < b["ratio"] and a["above"] == b["below"] for a, b in pairwise(found))
    for ratio in (Fraction(step, 11) for step in range(1, 110)):
        costs = {name: counts["fp"] + ratio * counts["fn"] for name, counts in models.items()}
        passed = [corner["above"] for corner in found if corner["ratio"] < ratio]
        winner = passed[-1] if passed else found[0]["below"] if found else f"m{errors.index(min(errors))}"
        assert costs[winner] == min(costs.values())


@pytest.mark.parametrize(
    ("miss", "sentence"),
    [
        (
            1,
            "strict costs least until a missed 'ill' costs 8/7 (1.143) times a false alarm; just above",
        ),
        (2, "middle costs least while a missed 'ill' costs 8/7 (1.143) to 4 times a false alarm; just below"),
        (10, "lax costs least once a missed 'ill' costs over 4 times a false alarm; just below that middle"),
    ],
)
def test_the_sentence_is_about_the_declared_ratio(miss, sentence):
    entry, text = analysed("costs", data("x", THREE, costs=((0, 1), (miss, 0))))
    assert entry["ratio"] == miss and sentence in text
    assert entry["models"]["strict"] == {"tp": 132, "fn": 68, "fp": 8, "tn": 192}


def test_the_positive_class_may_be_the_first():
    entry, _ = analysed("costs", data("x", THREE, positive="healthy", costs=((0, 1), (10, 0))))
    assert (entry["ratio"], entry["cheapest"]) == (0.1, "lax")
    assert [corner["fraction"] for corner in entry["crossovers"]] == ["1/4", "7/8"]


def test_a_model_that_always_wins_and_one_that_failed():
    entry, text = analysed("costs", data("x", {"a": cell(1, 1), "b": cell(2, 2), "c": failed()}))
    assert list(entry["models"]) == ["a", "b"] and "no model costs less than a" in text


def test_regression_has_no_costs():
    assert "costs" not in analyses_of(stored(data("x", THREE, "regression")))


def test_crossovers_of_fractional_counts_are_exact_too():
    counts = {"a": {"fp": 0.1, "fn": 0.7}, "b": {"fp": 0.3, "fn": 0.4}, "c": {"fp": 1.1, "fn": 0.1}}
    found = [(corner["ratio"], corner["above"]) for corner in crossovers(counts)]
    assert found == [(pytest.approx(2 / 3), "b"), (pytest.approx(8 / 3), "c")]
