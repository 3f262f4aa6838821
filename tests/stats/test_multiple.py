from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from comparison_support import as_sets, cases, near
from foldwise.stats.multiple import MAX_GROUPS, holm, unseparated_groups


def test_holm_matches_r(reference):
    for case in cases(reference, "p_adjust"):
        assert holm(np.array(case["input"]["p"])).tolist() == near(case["expected"]["holm"], case)


def test_holm_does_not_count_tests_that_were_not_made():
    np.testing.assert_array_equal(holm(np.array([0.01, np.nan, 0.04])), [0.02, np.nan, 0.04])


@given(st.integers(1, 7), st.integers(0, 10_000))
def test_groups_are_the_maximal_sets_found_by_brute_force(k, seed):
    upper = np.triu(np.random.default_rng(seed).random((k, k)) < 0.4, 1)
    separated = upper | upper.T
    subsets = (subset for size in range(1, k + 1) for subset in combinations(range(k), size))
    together = [frozenset(subset) for subset in subsets if not separated[np.ix_(subset, subset)].any()]
    assert as_sets(unseparated_groups(separated)) == {
        one for one in together if not any(one < other for other in together)
    }


def test_exponentially_many_groups_are_cut_to_a_cover():
    triple = np.arange(60) // 3  # 3^20 maximal sets
    separated = (triple[:, None] == triple) & ~np.eye(60, dtype=bool)
    found, covered = unseparated_groups(separated), np.zeros((60, 60), dtype=bool)
    for group in found:
        covered[np.ix_(group, group)] = True
    assert len(found) <= MAX_GROUPS
    assert {len(group) for group in found} == {20}
    np.testing.assert_array_equal(covered, ~separated)
