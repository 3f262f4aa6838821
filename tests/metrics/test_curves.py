from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from foldwise.metrics.curves import STEPS, mean_curves, net_benefit, simplify
from metrics_support import two_classes


def scored_rows(rows, decimals):
    random = np.random.default_rng(0)
    positive = random.random(rows) < 0.3
    return positive, np.round(random.normal(positive * 1.2), decimals), random.integers(0, 5, rows)


@pytest.mark.parametrize("decimals", [0, 1, 9], ids=["many ties", "some ties", "no ties"])
def test_areas_are_the_mean_scores_over_splits(decimals):
    positive, score, split = scored_rows(400, decimals)
    for heights, metric in zip(
        mean_curves(two_classes(positive, score, split), 1),
        (roc_auc_score, average_precision_score),
        strict=True,
    ):
        expected = np.mean([metric(positive[split == fold], score[split == fold]) for fold in range(5)])
        x, y = simplify(heights)
        assert np.trapezoid(y, x) == pytest.approx(expected, abs=0.003)


def test_a_model_that_knows_only_its_training_prior_lies_on_the_diagonal():
    positive, _, split = scored_rows(100, 0)
    prior = np.array([positive[split != fold].mean() for fold in range(5)])[split]
    assert roc_auc_score(positive, prior) < 0.47  # what one pooled curve would show
    np.testing.assert_allclose(mean_curves(two_classes(positive, prior, split), 1)[0], STEPS, atol=1e-12)


def test_splits_with_one_class_are_left_out():
    positive, score = np.array([False, False, True, False, True]), np.array([0.9, 0.8, 0.7, -np.inf, 0.1])
    roc, precision = mean_curves(two_classes(positive, score, np.array([0, 0, 1, 1, 2])), 1)
    assert roc.min() == precision.min() == 1
    assert mean_curves(two_classes(positive, score, np.arange(5)), 1) is None


def test_thinning_keeps_the_shape():
    heights = np.sqrt(STEPS) * 0.8 + 0.2 * (STEPS > 0.5)
    x, y = simplify(heights)
    assert len(x) < len(STEPS) / 4
    assert np.abs(np.interp(STEPS, x, y) - heights).max() < 0.003


def test_net_benefit_is_that_of_treating_the_rows_at_or_over_each_threshold():
    rng = np.random.default_rng(0)
    risk, weights = rng.integers(11, size=300) / 10, rng.lognormal(size=300)
    ill, thresholds = rng.random(300) < risk, np.array([0.05, 0.2, 0.5, 0.95])
    batch = replace(two_classes(ill, risk), copies=weights)
    expected = [np.average((risk >= t) * np.where(ill, 1, -t / (1 - t)), weights=weights) for t in thresholds]
    np.testing.assert_allclose(net_benefit(batch, 1, thresholds), expected)
