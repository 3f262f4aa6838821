import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_iris
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from foldwise.models import class_differences
from foldwise.models.class_differences import anova, chi_square_log_p, discriminant_coordinate, level_table


def test_the_tests_of_means_and_spreads_are_scipys_on_the_values_that_are_there():
    X, y = load_iris(return_X_y=True)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[y == 0, 1] = np.nan
    samples = [[part for c in range(3) if (part := x[(y == c) & ~np.isnan(x)]).size] for x in X.T]

    means = anova(X, y)

    assert means.f == pytest.approx([stats.f_oneway(*parts).statistic for parts in samples])
    assert means.log_p() == pytest.approx([np.log(stats.f_oneway(*parts).pvalue) for parts in samples])
    assert anova(means.deviations, y).log_p() == pytest.approx(
        [np.log(stats.levene(*parts, center="mean").pvalue) for parts in samples]
    )


def test_a_constant_has_no_test_and_a_perfect_input_the_least_p():
    y = np.arange(30) % 3
    X = np.column_stack([np.full(30, 0.1), np.full(30, np.nan), np.where(y == 0, y, np.nan), y / 10])

    assert np.array_equal(anova(X, y).log_p(), [np.nan, np.nan, np.nan, -np.inf], equal_nan=True)


def test_pearsons_test_leaves_out_absent_levels_and_classes():
    random = np.random.default_rng(0)
    codes, y = random.choice([0, 2, 5, np.nan], 200), random.choice([0, 3, 4], 200)
    table = stats.contingency.crosstab(codes[~np.isnan(codes)], y[~np.isnan(codes)]).count

    assert chi_square_log_p(level_table(codes, y)[1]) == pytest.approx(
        np.log(stats.chi2_contingency(table).pvalue)
    )


def test_p_values_too_small_for_a_float_keep_their_order(monkeypatch):
    y = np.arange(3000) % 3
    X = np.random.default_rng(0).normal(size=(3000, 1)) + y[:, None] * [0.7, 2, 3]
    table = np.array([[400, 100], [100, 400], [250, 250]])
    exact = anova(X, y).log_p(), chi_square_log_p(table)
    assert -np.inf < exact[0][2] < exact[0][1] < np.log(np.finfo(float).tiny)
    assert -np.inf < chi_square_log_p(table * 20) < chi_square_log_p(table * 10) < -1000

    monkeypatch.setattr(class_differences, "_DEEP_TAIL", 1)  # where both forms can be computed, they agree

    assert anova(X, y).log_p()[0] == pytest.approx(exact[0][0], abs=0.01)
    assert chi_square_log_p(table) == pytest.approx(exact[1], abs=0.01)


def test_the_discriminant_coordinate_is_that_of_lda_on_indicators():
    random = np.random.default_rng(0)
    codes = random.integers(6, size=500)
    y = (codes // 2 + (random.random(500) < codes / 8)) % 3
    indicators = np.eye(6)[codes]
    reference = LinearDiscriminantAnalysis().fit_transform(indicators, y)[:, 0]

    assert abs(np.corrcoef(discriminant_coordinate(codes * 1.0, y), reference)[0, 1]) == pytest.approx(1)
