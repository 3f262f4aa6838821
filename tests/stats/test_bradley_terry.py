import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression

from foldwise.stats.bradley_terry import rating_intervals, ratings, win_rates


def logistic_fit(ranks):
    """Bradley and Terry's model as a logistic regression on the single games."""
    models = ranks.shape[1]
    a, b = np.nonzero(~np.eye(models, dtype=bool))
    wins = ((ranks[:, a] < ranks[:, b]) + (ranks[:, a] == ranks[:, b]) / 2).sum(axis=0) + 0.5 / (models - 1)
    X = np.eye(models)[a] - np.eye(models)[b]
    fit = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-12, max_iter=10_000).fit(
        np.vstack([X, -X]), np.repeat([1, 0], len(X)), np.tile(wins, 2)
    )
    return 1000 + 400 / np.log(10) * (fit.coef_[0] - fit.coef_.mean())


@pytest.mark.parametrize(("blocks", "models", "spread"), [(2, 2, 1), (9, 4, 1), (30, 12, 0.3), (6, 5, 100)])
def test_the_ratings_are_those_of_a_logistic_regression_on_the_games(blocks, models, spread):
    scores = np.random.default_rng(blocks).normal(spread * np.arange(models), size=(blocks, models)).round()
    ranks = rankdata(scores, axis=1)
    assert ratings(ranks.mean(axis=0), blocks) == pytest.approx(logistic_fit(ranks), abs=0.05)


def test_two_models_by_hand():
    """Three wins and the extra tie are 3.5 to 0.5."""
    first, second = ratings(np.array([1.0, 2.0]), 3)
    assert first - second == pytest.approx(400 * np.log10(7))
    assert win_rates(np.array([1.0, 2.5, 2.5])).tolist() == [1, 0.25, 0.25]


@pytest.mark.parametrize(("blocks", "models"), [(2, 3), (5000, 3), (2, 150), (1000, 150)])
def test_an_order_that_never_varies_has_finite_ratings(blocks, models):
    found = ratings(np.arange(1.0, models + 1), blocks)
    assert np.isfinite(found).all()
    assert (np.diff(found) < 0).all()


def test_the_intervals_are_seeded_and_as_wide_as_the_binomial_says():
    first = np.repeat([1.0, 2.0], [280, 120])
    ranks = np.column_stack([first, 3 - first])
    low, high = rating_intervals(ranks, 0.05, seed=1)
    # A rating is half the difference, and the log odds have the variance 1 / (n p q).
    expected = 1.96 * 400 / np.log(10) / np.sqrt(400 * 0.7 * 0.3)
    assert high - low == pytest.approx([expected] * 2, rel=0.1)
    assert rating_intervals(ranks, 0.05, seed=1).tolist() == [low.tolist(), high.tolist()]


def test_there_is_no_interval_where_resampling_can_tell_nothing():
    ranks = np.array([[1, 2, 3], [1, 3, 2]] * 3, dtype=float)
    assert np.isnan(rating_intervals(ranks, 0.05, 0)).tolist() == [[True, False, False]] * 2
    assert np.isnan(rating_intervals(ranks[:4], 0.05, 0)).all()
