import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comparison_support import as_sets, cases, compare_scores, near, table_of


def compare_case(reference, case, **choices):
    return compare_scores(table_of(reference, case), case["input"]["higher_is_better"], **choices)


def ladder(datasets, models, step=0.03, noise=0.004):
    """Each model is a step better than the next, on data sets of very different difficulty."""
    random = np.random.default_rng(0)
    levels = random.uniform(0.5, 0.9, (datasets, 1))
    return levels - step * np.arange(models) + random.normal(0, noise, (datasets, models))


def pair_of(comparison, a, b):
    return next(pair for pair in comparison["pairs"] if (pair["a"], pair["b"]) == (a, b))


def test_mean_ranks_match_the_reference(reference):
    for case in cases(reference, "friedman"):
        assert compare_case(reference, case)["mean_ranks"] == near(case["expected"]["mean_ranks"], case)


def test_wilcoxon_with_holm_and_its_groups_match_the_reference(reference):
    for case in cases(reference, "wilcoxon_holm"):
        comparison = compare_case(reference, case)
        for found, expected in zip(comparison["pairs"], case["expected"]["pairs"], strict=True):
            assert found.items() >= {k: v for k, v in expected.items() if not isinstance(v, dict)}.items()
            assert found["p_wilcoxon"] == near(expected["p"]["exact_pratt"], case), case["id"]
            assert found["p_wilcoxon_holm"] == near(expected["p_holm"]["exact_pratt"], case)
        assert as_sets(comparison["groups"]) == as_sets(case["expected"]["groups"]), case["id"]


@pytest.mark.parametrize("alpha", ["0.05", "0.10"])
def test_nemenyi_matches_the_reference(reference, alpha):
    for case in cases(reference, "mean_rank_posthoc"):
        comparison, expected = compare_case(reference, case, alpha=float(alpha)), case["expected"]
        assert comparison["nemenyi"]["cd"] == near(expected["cd_nemenyi"][alpha], case)
        found = [pair["p_nemenyi"] for pair in comparison["pairs"]]
        assert found == near([pair["p_nemenyi"] for pair in expected["pairs"]], case)
        (with_best,) = (group for group in expected["nemenyi_groups"][alpha] if comparison["best"] in group)
        assert set(comparison["nemenyi"]["equivalent_to_best"]) == set(with_best)


@pytest.mark.parametrize("alpha", ["0.05", "0.10"])
def test_tukey_matches_the_reference(reference, alpha):
    for case in cases(reference, "tukey_hsd"):
        comparison, expected = compare_case(reference, case, alpha=float(alpha)), case["expected"]
        tukey = comparison["tukey"]
        for key in ("F", "p_F", "means"):
            assert tukey[key] == near(expected[key], case)
        assert tukey["hsd"] == near(expected["hsd"][alpha], case)
        assert [p["p_tukey"] for p in comparison["pairs"]] == near([p["p"] for p in expected["pairs"]], case)
        best = (max if case["input"]["higher_is_better"] else min)(expected["means"].values())
        within = {name for name, mean in expected["means"].items() if abs(mean - best) <= tukey["hsd"]}
        assert set(tukey["equivalent_to_best"]) == within


def test_33_models_on_32_data_sets_at_ten_percent():
    assert round(compare_scores(ladder(32, 33), alpha=0.1)["nemenyi"]["cd"], 3) == 8.659


@given(st.integers(0, 1000))
def test_groups_and_the_models_level_with_the_best_agree_with_the_tests(seed):
    random = np.random.default_rng(seed)
    comparison = compare_scores(np.round(random.normal(np.arange(5) * 0.4, random.random(5), (14, 5)), 1))
    for pair in comparison["pairs"]:
        together = any({pair["a"], pair["b"]} <= set(group) for group in comparison["groups"])
        assert together == (pair["p_wilcoxon_holm"] > 0.05)
        if comparison["best"] in (pair["a"], pair["b"]):
            assert together == ({pair["a"], pair["b"]} <= set(comparison["not_separated_from_best"]))


def test_direction_only_mirrors_the_result():
    scores = ladder(12, 3)
    high, low = compare_scores(scores, rope=0.01), compare_scores(-scores, False, rope=0.01)
    assert high["pairs"] == low["pairs"]
    assert high["best"] == low["best"] == "m0"
    assert low["pairs"][0]["bayes"]["a_better"] > 0.99


def test_tukey_is_blocked_by_data_set():
    scores = ladder(15, 3, step=0.01)
    shifted = scores + 5 * (np.arange(15) == 3)[:, None]
    plain, moved = ([pair["p_tukey"] for pair in compare_scores(s)["pairs"]] for s in (scores, shifted))
    assert plain == pytest.approx(moved)
    assert max(plain) < 0.001


def test_a_missing_cell_takes_the_worst_rank_and_the_verdict_says_so():
    scores = ladder(15, 7)
    scores[4, 0] = np.nan
    comparison = compare_scores(scores, rope=0.01)
    assert comparison["mean_ranks"]["m0"] == pytest.approx((14 + 7) / 15)
    assert comparison["friedman"]["p_F"] < 0.001
    assert pair_of(comparison, "m0", "m6")["losses"] == 1
    assert comparison["tukey"]["F"] == compare_scores(np.delete(scores, 4, axis=0))["tukey"]["F"]
    assert comparison["failed"] == [{"dataset": "d4", "model": "m0"}]
    for words in ("worst rank", "largest loss", "only the 14 complete data sets"):
        assert words in comparison["notes"][0]
    assert "m0 has a failed or undefined score on 1 of them" in comparison["verdict"]


def test_a_model_that_always_fails_comes_last_and_leaves_no_tukey_test():
    scores = ladder(10, 3)
    scores[:, 0] = np.nan
    comparison = compare_scores(scores)
    assert comparison["models"] == ["m1", "m2", "m0"]
    assert comparison["tukey"]["hsd"] is None
    assert "Fewer than two" in comparison["tukey"]["reason"]


def test_a_data_set_without_any_score_is_left_out():
    scores = np.vstack([ladder(8, 2), [np.nan, np.nan]])
    comparison = compare_scores(scores)
    assert comparison["verdict"].startswith("Over 8 data sets")
    assert "No model has a score on d8" in comparison["notes"][0]


def test_five_data_sets_are_too_few():
    comparison = compare_scores(ladder(5, 3))
    assert "too few data sets to find any difference pair by pair (3 models need 7" in comparison["verdict"]
    assert not comparison["can_reject"]
    assert comparison["not_separated_from_best"] == ["m0", "m1", "m2"]
    assert comparison["friedman"]["F"] is None
    assert comparison["notes"] == []


def test_identical_models_have_p_one_and_are_not_called_equal():
    comparison = compare_scores(np.repeat(ladder(10, 1), 2, axis=1))
    (pair,) = comparison["pairs"]
    assert (
        pair["p_wilcoxon_holm"] == pair["p_nemenyi"] == pair["p_tukey"] == comparison["friedman"]["p_F"] == 1
    )
    assert comparison["verdict"] == (
        "Over 10 data sets, m0 and m1 tie for the best mean rank by score (1.50); no model is ruled out as "
        "the best. Pair by pair, m0 is not significantly different from any other model "
        "(Wilcoxon signed-rank test, alpha 0.05)."
    )


def test_a_control_is_corrected_for_its_own_pairs_only():
    scores = ladder(8, 5)
    assert not compare_scores(scores)["can_reject"]
    comparison = compare_scores(scores, control="m1")
    assert [(p["a"], p["b"], p["wins"]) for p in comparison["pairs"]] == [
        ("m1", "m0", 0), ("m1", "m2", 8), ("m1", "m3", 8), ("m1", "m4", 8),
    ]  # fmt: skip
    assert {pair["p_wilcoxon_holm"] for pair in comparison["pairs"]} == {4 * 2 / 2**8}
    assert (
        "the control, m1, is significantly better than m2, m3 and m4, and is significantly worse than m0"
        in (comparison["verdict"])
    )


def test_a_control_does_not_make_the_worst_level_with_the_best():
    assert compare_scores(ladder(15, 4), control="m1")["not_separated_from_best"] == ["m0"]


def test_the_unit_of_one_data_set_does_not_matter():
    scores = ladder(10, 3, step=-0.004)
    rescaled = scores * 10.0 ** np.arange(10)[:, None]
    plain, other = (compare_scores(s, False, {"scale_dependent": True}) for s in (scores, rescaled))
    assert (plain["pairs"], plain["verdict"]) == (other["pairs"], other["verdict"])
    assert plain["tukey"]["means"] == {}


def test_copies_are_one_block_and_the_papers_count_is_labelled():
    originals = ladder(16, 4, step=0.001)
    scores = pd.DataFrame(np.vstack([originals, originals - 0.02])).rename(index=str, columns="m{}".format)
    families = {name: f"f{int(name) % 16}" for name in scores.index}
    comparison = compare_scores(scores, table={"families": families}, alpha=0.1)
    alone, counted_twice = compare_scores(originals, alpha=0.1), compare_scores(scores, alpha=0.1)
    assert comparison["blocks"]["f3"] == ["3", "19"]
    assert (comparison["friedman"], comparison["nemenyi"]) == (alone["friedman"], alone["nemenyi"])
    paper = comparison["paper_style"]
    assert paper["blocks"] == 32
    assert "overstates significance" in paper["label"]
    assert all(paper[key] == counted_twice[key] for key in ("mean_ranks", "friedman", "nemenyi", "tukey"))
    assert "paper_style" not in alone


def test_one_model_is_described_and_not_tested():
    comparison = compare_scores([[0.7], [0.9], [0.8]])
    assert "ranges from 0.7 on d0 to 0.9 on d1" in comparison["verdict"]
    assert "pairs" not in comparison


def test_a_pair_stores_its_winner_and_standard_error():
    scores = ladder(12, 2)
    scores = np.column_stack([scores[:, ::-1], scores[:, 0] + np.resize([0.001, -0.001], 12)])
    pairs = compare_scores(scores)["pairs"]
    assert [pair["winner"] for pair in pairs] == ["m1", "m2", None]
    assert pairs[0]["se"] == pytest.approx(np.std(scores[:, 0] - scores[:, 1], ddof=1) / 12**0.5)
    assert [pair["winner"] for pair in compare_scores(scores, False)["pairs"]] == ["m0", "m0", None]
