import numpy as np

from foldwise.stats.selection import bias_corrected_best, resample_folds


def test_the_correction_removes_the_optimism_of_equal_candidates():
    random, best, corrected = np.random.default_rng(0), [], []
    for _ in range(200):
        scores = random.normal(0.7, 0.1, (30, 10))
        means = scores.mean(axis=1)
        drawn, left_out = resample_folds(scores, np.zeros(10), 200, seed=0)
        best.append(means.max())
        corrected.append(bias_corrected_best(means.argmax(), means.max(), drawn, left_out, 0.05)[0])
    assert np.mean(best) > 0.75
    assert abs(np.mean(corrected) - 0.7) < 0.01


def test_a_candidate_that_always_wins_is_not_corrected():
    scores = np.random.default_rng(0).random((3, 10)) + np.array([[0], [5], [0]])
    corrected, low, high = bias_corrected_best(
        1, 5.5, *resample_folds(scores, np.zeros(10), 200, seed=0), 0.05
    )
    assert low < corrected == 5.5 < high


def test_splits_that_share_test_rows_are_not_resampled():
    assert resample_folds(np.ones((2, 5)), np.arange(5), 100, seed=0) is None
