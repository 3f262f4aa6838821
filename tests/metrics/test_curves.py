import numpy as np
import pytest
from sklearn import calibration
from sklearn.metrics import average_precision_score, roc_auc_score

from foldwise.metrics.curves import STEPS, calibration_curve, mean_curves, simplify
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


def test_calibration_equals_scikit_learns():
    random = np.random.default_rng(1)
    probability = random.random(500)
    happened = random.random(500) < probability**2
    share, mean = calibration.calibration_curve(happened, probability, n_bins=10)
    np.testing.assert_allclose(calibration_curve(two_classes(happened, probability), 1, 10, 1), [mean, share])


def test_calibration_leaves_out_nearly_empty_bins():
    mean, share = calibration_curve(two_classes(np.arange(9) < 2, np.array([0.1] * 8 + [0.9])), 1, 5, 5)
    assert (mean.tolist(), share.tolist()) == ([pytest.approx(0.1)], [0.25])
