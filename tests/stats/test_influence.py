import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from foldwise.stats.curves import curve_influences


def test_influences_are_the_derivatives_of_scikit_learns_areas():
    random = np.random.default_rng(0)
    hit = random.random(25) < 0.4
    score = np.round(random.normal(hit, 1) * 2)  # with ties
    areas, influences = curve_influences(score, hit)
    step = 1e-6
    for area, influence, metric in zip(
        areas, influences, (roc_auc_score, average_precision_score), strict=True
    ):
        np.testing.assert_allclose(area, metric(hit, score))
        nudged = [metric(hit, score, sample_weight=1 + step * row) for row in np.eye(25)]
        np.testing.assert_allclose(influence, (np.array(nudged) - area) / step, atol=1e-6)
