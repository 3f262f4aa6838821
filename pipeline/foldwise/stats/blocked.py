"""Tests of all models at once, on a matrix with a row for each block and a column for each model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.stats.ranks import ROUNDING, differences
from foldwise.stats.studentized_range import critical_range, range_tail


@dataclass(frozen=True)
class FriedmanTest:
    """The chi-square form of the test, and Iman and Davenport's F form."""

    chi2: float
    p_chi2: float
    F: float
    p_F: float


def friedman(ranks: np.ndarray) -> FriedmanTest:
    """Run Friedman's test with the tie correction, and Iman and Davenport's F from it.

    When everything is tied, p is 1. When all blocks agree, F is infinite and its p-value 0, which is an
    artefact of the approximation.
    """
    blocks, k = ranks.shape
    centred = ranks - (k + 1) / 2
    total = float((centred**2).sum())
    if total == 0:
        return FriedmanTest(0.0, 1.0, 0.0, 1.0)
    chi2 = (k - 1) * float((centred.sum(axis=0) ** 2).sum()) / total
    p_chi2 = float(special.chdtrc(k - 1, chi2))
    if (ranks == ranks[0]).all():
        return FriedmanTest(chi2, p_chi2, np.inf, 0.0)
    f = (blocks - 1) * chi2 / (blocks * (k - 1) - chi2)
    return FriedmanTest(chi2, p_chi2, f, float(special.fdtrc(k - 1, (k - 1) * (blocks - 1), f)))


def critical_difference(k: int, blocks: int, alpha: float) -> float:
    """Return Nemenyi's critical difference: the least difference in mean rank that is significant."""
    return critical_range(alpha, k) * _rank_error(k, blocks)


def nemenyi_p(rank_differences: np.ndarray, k: int, blocks: int) -> np.ndarray:
    """Return the p-values of Nemenyi's test for those differences in mean rank, among `k` models."""
    return range_tail(np.abs(rank_differences) / _rank_error(k, blocks), k)


def _rank_error(k: int, blocks: int) -> float:
    return float(np.sqrt(k * (k + 1) / (12 * blocks)))


@dataclass(frozen=True, eq=False)
class TukeyTest:
    """The fit of the additive model score = block + model."""

    means: np.ndarray
    F: float
    p_F: float
    df: int
    residual_sd: float
    blocks: int

    def hsd(self, alpha: float) -> float:
        """Return the least difference in mean score that is significant."""
        return critical_range(alpha, len(self.means), self.df) * self.residual_sd / self.blocks**0.5

    def p(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the p-values of the pairs of columns `a` and `b`."""
        gap = np.abs(differences(self.means[a], self.means[b]))
        with np.errstate(divide="ignore", invalid="ignore"):
            q = np.where(gap == 0, 0.0, gap * self.blocks**0.5 / self.residual_sd)
        return range_tail(q, len(self.means), self.df)


def tukey(scores: np.ndarray) -> TukeyTest:
    """Run Tukey's test blocked by row. Needs two rows or more, and no missing score."""
    blocks, k = scores.shape
    df = (blocks - 1) * (k - 1)
    within = scores - scores.mean(axis=1, keepdims=True)
    effects = within.mean(axis=0)
    rounding = ROUNDING * np.abs(scores).max()
    residual_sd = float(np.sqrt(((within - effects) ** 2).sum() / df))
    if np.abs(effects).max() <= rounding:
        f = 0.0
    elif residual_sd <= rounding:
        f, residual_sd = np.inf, 0.0
    else:
        f = float(blocks * (effects**2).sum() / (k - 1) / residual_sd**2)
    return TukeyTest(scores.mean(axis=0), f, float(special.fdtrc(k - 1, df, f)), df, residual_sd, blocks)
