import itertools

import numpy as np
import pytest
from scipy import stats

from analysis_support import cell, data, stored
from comparison_support import compare_scores
from foldwise.comparison.compare import compare_results

GRADED = np.random.default_rng(1).normal([0, -0.5, -1, -3], 1, (9, 4)).round(1)


def by_enumeration(scores, model):
    ranks = stats.rankdata(-scores, axis=1)
    leads = ranks[:, [model]] - np.delete(ranks, model, axis=1)

    def largest(signs):
        return max(lead @ signs / np.sqrt(lead @ lead) for lead in leads.T)

    flips = [largest(np.array(signs)) for signs in itertools.product([1, -1], repeat=len(scores))]
    return np.mean(np.array(flips) >= flips[0] - 1e-9)


def test_p_best_is_the_share_of_all_sign_flips():
    found = compare_scores(GRADED)
    assert found["p_best"][found["best"]] == 1
    for model in found["models"][1:]:
        assert found["p_best"][model] == by_enumeration(GRADED, int(model[1]))
    assert found["may_be_best"] == [model for model, p in found["p_best"].items() if p > 0.05]
    assert "m3" not in found["may_be_best"]


def test_with_two_models_it_is_the_one_sided_sign_test_also_when_signs_are_drawn():
    scores = np.column_stack([np.arange(30) < 20, np.full(30, 0.5)])
    expected = stats.binomtest(20, 30, alternative="greater").pvalue
    assert compare_scores(scores)["p_best"]["m1"] == pytest.approx(expected, abs=0.007)


def test_six_data_sets_rule_models_out_though_no_pair_can_differ():
    six, four = (compare_scores(np.tile([3.0, 2.0, 1.0], (blocks, 1))) for blocks in (6, 4))
    assert six["may_be_best"] == ["m0"] and len(six["not_separated_from_best"]) == 3
    assert "m1 and m2 are ruled out as the best" in six["verdict"] and "significantly" not in six["verdict"]
    assert len(four["may_be_best"]) == 3 and "too few data sets to rule any model out" in four["verdict"]


def test_neither_the_direction_nor_the_order_of_the_models_matters():
    turned = compare_scores(-GRADED[:, ::-1], higher_is_better=False)["p_best"]
    assert {f"m{3 - int(model[1])}": p for model, p in turned.items()} == compare_scores(GRADED)["p_best"]


def test_the_verdict_stays_short_with_many_models():
    scores = np.random.default_rng(0).normal(np.linspace(0, -4, 40), 1, (14, 40))
    assert len(compare_scores(scores)["verdict"]) < 400


def test_the_worst_shortfall_and_the_interval_of_the_mean():
    scores = np.array([[0.9, 0.8, np.nan], [0.6, 0.65, 0.1], [0.7, 0.7, 0.2]])
    found = compare_scores(scores)
    assert found["worst_shortfall"] == pytest.approx({"m0": 0.05, "m1": 0.1, "m2": None})
    assert found["worst_shortfall_on"] == {"m0": "d1", "m1": "d0", "m2": "d0"}
    estimate = found["estimates"]["m0"]
    expected = stats.ttest_1samp(scores[:, 0], 0).confidence_interval()
    assert (estimate["low"], estimate["high"]) == pytest.approx(tuple(expected))
    assert (estimate["score"], found["estimates"]["m2"]["score"]) == ("mean", "mean_rank")


def test_with_a_unit_the_shortfall_is_a_share_of_the_best_score():
    found = compare_scores([[1.0, 1.5], [1000.0, 1010.0]], False, {"scale_dependent": True})
    assert found["relative_shortfall"] and found["worst_shortfall"] == {"m0": 0, "m1": 0.5}
    assert found["worst_shortfall_on"] == {"m0": None, "m1": "d0"}


def test_entries_on_the_same_rows_count_once_and_are_not_called_noisy_copies():
    sets = [
        data(name, {"a": cell(5), "b": cell(9)}, family=name[0]) for name in ("x", "x_without_age", "y", "z")
    ]
    (found,) = compare_results(stored(*sets))
    assert found["verdict"].startswith("Over 3 data sets, a has") and "paper_style" not in found
    assert found["notes"] == [
        "x and x_without_age are on the same rows, so they are averaged and count once."
    ]
