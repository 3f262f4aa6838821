from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from comparison_support import cases, near, table_of
from foldwise.stats.signed_rank import MAX_EXACT_BLOCKS, bayesian_signed_rank, blocks_needed, wilcoxon


def test_rank_sums_match_r(reference):
    for case in cases(reference, "wilcoxon_holm"):
        table = table_of(reference, case) * (1 if case["input"]["higher_is_better"] else -1)
        for pair in (pair for pair in case["expected"]["pairs"] if "rank_sums" in pair):
            test = wilcoxon(table[[pair["a"]]].to_numpy().T, table[[pair["b"]]].to_numpy().T)
            assert [test.won_ranks[0], test.lost_ranks[0]] == pair["rank_sums"]["pratt"]


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=9))
def test_p_is_the_share_of_sign_flips_as_extreme(gains):
    signed = stats.rankdata(np.abs(gains)) * np.sign(gains)
    flips = np.array(list(product([-1, 1], repeat=len(gains)))) @ signed
    base = np.linspace(0.2, 0.9, len(gains))[None]  # so that the differences carry rounding noise
    found = wilcoxon(base + np.array(gains) / 100, base).p[0]
    assert found == pytest.approx(np.mean(np.abs(flips) >= abs(signed.sum())))


def test_a_failure_is_the_largest_loss_and_two_failures_tie():
    a, b = np.array([[-np.inf, 0.9, 0.8, -np.inf]]), np.array([[0.1, 0.1, 0.7, -np.inf]])
    for relative in (False, True):
        test = wilcoxon(a, b, relative=relative)
        assert (test.wins[0], test.ties[0], test.losses[0], test.lost_ranks[0]) == (2, 1, 1, 4)


def test_very_many_blocks_get_the_normal_approximation():
    a, b = np.random.default_rng(0).integers(20, size=(2, 1, MAX_EXACT_BLOCKS + 1)).astype(float)
    expected = stats.wilcoxon(a[0], b[0], zero_method="pratt", method="asymptotic", correction=False).pvalue
    assert wilcoxon(a, b).p[0] == pytest.approx(expected)


@pytest.mark.parametrize(("tests", "alpha"), [(1, 0.05), (6, 0.05), (528, 0.1), (1, 0.125)])
def test_blocks_needed_is_the_least_that_can_reject(tests, alpha):
    def least_p(blocks):
        return wilcoxon(np.arange(1.0, blocks + 1)[None], np.zeros((1, blocks))).p[0] * tests

    needed = blocks_needed(tests, alpha)
    assert least_p(needed) <= alpha < least_p(needed - 1)


def test_the_bayesian_test_matches_baycomp(reference):
    for case in cases(reference, "bayes_signed_rank"):
        given, table = case["input"], table_of(reference, case)
        a, b = (table[[given[side]]].to_numpy().T for side in "ab")
        expected = [case["expected"][key] for key in ("p_a_greater", "p_rope", "p_b_greater")]
        assert bayesian_signed_rank(a, b, given["rope"], 50_000, 0)[0].tolist() == near(expected, case)
