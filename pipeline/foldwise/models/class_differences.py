"""How the classes differ on one input at a time: the statistics by which QUEST and FACT choose and code it.

Classes and levels are numbered from 0. A missing value is NaN, and is left out of its column's statistic.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

_ROUNDING = 1e-20  # a sum of squares below this share of the values' own is rounding error
_DEEP_TAIL = 1e-280  # p-values underflow not far below this


class Anova(NamedTuple):
    """A one-way analysis of variance of each column by class."""

    f: np.ndarray  # NaN for a column that is constant, or that has values in one class only
    between_df: np.ndarray
    within_df: np.ndarray
    deviations: np.ndarray  # each value's distance from its class's mean. Their ANOVA is Levene's test

    def log_p(self) -> np.ndarray:
        """Return the logarithm of each column's p-value, which can be far below the smallest float."""
        a, b = self.within_df / 2, self.between_df / 2
        with np.errstate(all="ignore"):
            x = a / (a + b * self.f)
            p = special.betainc(a, b, x)
            # The incomplete beta function's series, summed as if it were geometric.
            tail = a * np.log(x) + b * np.log1p(-x) - special.betaln(a, b)
            tail -= np.log(a * (1 - x * (a + b) / (a + 1)))
            return np.where(p < _DEEP_TAIL, tail, np.log(p))


def anova(X: np.ndarray, y: np.ndarray) -> Anova:
    """Compare the class means of every column of `X`."""
    known = ~np.isnan(X)
    members = (y == np.unique(y)[:, None]).astype(float)
    counts = members @ known
    values = np.where(known, X, 0.0)
    noise = _ROUNDING * np.square(values).sum(axis=0)
    means = members @ values / np.maximum(counts, 1)
    deviations = np.abs(X - members.T @ means)
    rows, classes = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    between = (counts * (means - values.sum(axis=0) / np.maximum(rows, 1)) ** 2).sum(axis=0)
    within = np.square(deviations).sum(axis=0, where=known)
    between[between <= noise] = 0
    within[within <= noise] = 0
    between_df, within_df = classes - 1, np.maximum(rows - classes, 1)
    with np.errstate(all="ignore"):
        f = np.where(between_df > 0, between / between_df / (within / within_df), np.nan)
    return Anova(f, between_df, within_df, deviations)


def level_table(codes: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the levels that occur, and their counts in each of the classes that occur with them."""
    known = ~np.isnan(codes)
    levels, classes = codes[known].astype(np.intp), y.max() + 1
    cells = (levels.max(initial=0) + 1) * classes
    table = np.bincount(levels * classes + y[known], minlength=cells).reshape(-1, classes)
    present = np.flatnonzero(table.any(axis=1))
    return present, table[present][:, table.any(axis=0)]


def chi_square_log_p(table: np.ndarray) -> float:
    """Return the logarithm of the p-value of Pearson's test of independence; NaN for one row or column."""
    if min(table.shape) < 2:
        return np.nan
    a, x = (table.shape[0] - 1) * (table.shape[1] - 1) / 2, np.square(_residuals(table)).sum() / 2
    if (p := special.gammaincc(a, x)) >= _DEEP_TAIL:
        return float(np.log(p))
    # The first step of the incomplete gamma function's continued fraction.
    return float(a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a))


def discriminant_coordinate(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Replace each level by its first discriminant coordinate (CRIMCOORD); by 0 if the levels do not differ.

    It is the first axis of a correspondence analysis, which needs no matrix of indicators.
    """
    levels, table = level_table(codes, y)
    scores = np.zeros(levels.max(initial=0) + 1)
    if min(table.shape) >= 2:
        axes, strengths, _ = np.linalg.svd(_residuals(table), full_matrices=False)
        if strengths[0] ** 2 > _ROUNDING * table.sum():
            # Rounded, so that levels with the same shares of the classes get the very same number.
            scores[levels] = np.round(axes[:, 0] * np.sqrt(table.sum() / table.sum(axis=1)), 10)
    return np.where(np.isnan(codes), np.nan, scores[np.nan_to_num(codes).astype(np.intp)])


def _residuals(table: np.ndarray) -> np.ndarray:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return (table - expected) / np.sqrt(expected)
