import numpy as np

from comparison_support import cases, near
from foldwise.stats.curves import delong


def test_delong_matches_proc(reference):
    for case in cases(reference, "delong"):
        given = case["input"]
        auc, covariance = delong(np.array(given["y"]) == 1, np.array([given["score_a"], given["score_b"]]))
        expected = [case["expected"][key] for key in ("auc_a", "auc_b", "var_a", "cov", "cov", "var_b")]
        assert [*auc, *covariance.ravel()] == near(expected, case), case["id"]
