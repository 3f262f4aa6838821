"""Estimates with a Student distribution: the corrected resampled t test and the 5x2 F test."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from foldwise.stats.ranks import ROUNDING


@dataclass(frozen=True, eq=False)
class Estimate:
    """Values with standard errors. With infinite `df` the distribution is normal."""

    value: np.ndarray
    se: np.ndarray
    df: np.ndarray | float = np.inf

    @property
    def p(self) -> np.ndarray:
        """Two-sided, against a true value of 0. It is 1 for a value of 0, even with no spread."""
        with np.errstate(divide="ignore", invalid="ignore"):
            t = np.where((self.value == 0) & (self.se == 0), 0.0, np.abs(self.value) / self.se)
        return 2 * special.stdtr(self.df, -t)

    def interval(self, alpha: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of the two-sided interval at level 1 - `alpha`."""
        half = special.stdtrit(self.df, 1 - alpha / 2) * self.se
        return self.value - half, self.value + half

    def widened_by(self, other: Estimate) -> Estimate:
        """Add the variance of `other`, on Welch and Satterthwaite's degrees of freedom."""
        se = np.hypot(self.se, other.se)
        with np.errstate(divide="ignore", invalid="ignore"):
            df = se**4 / (self.se**4 / self.df + other.se**4 / other.df)
        return Estimate(self.value, se, np.where(se > 0, df, self.df))

    def regions(self, rope: float) -> np.ndarray:
        """Return the posterior probabilities of being above, within and below ±`rope`, on the last axis."""
        with np.errstate(divide="ignore", invalid="ignore"):
            above, below = (
                np.where(self.se == 0, side > rope, special.stdtr(self.df, (side - rope) / self.se))
                for side in (self.value, -self.value)
            )
        return np.stack([above, np.maximum(0.0, 1 - above - below), below], axis=-1)


def corrected_t(scores: np.ndarray, test_train_ratio: float) -> Estimate:
    """Return the mean over the last axis, with Nadeau and Bengio's variance s^2 (1/J + n_test/n_train).

    NaN marks a split that does not count. With fewer than two that do, the standard error is NaN.
    """
    defined = ~np.isnan(scores)
    splits = defined.sum(axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(defined, scores, 0.0).sum(axis=-1) / splits
        variance = (np.where(defined, scores - mean[..., None], 0.0) ** 2).sum(axis=-1) / (splits - 1)
        se = np.sqrt(variance * (1 / splits + test_train_ratio))
    se = np.where(se <= ROUNDING * np.abs(mean), 0.0, se)
    return Estimate(mean, np.where(splits > 1, se, np.nan), np.maximum(splits - 1.0, 1.0))


def five_by_two_f(differences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return Alpaydin's combined F and its p-value. The last two axes are 5 repeats by 2 folds.

    Both are NaN when the two folds of every repeat agree, unless all differences are 0. On small data a
    single row in each fold can do that, and an infinite F would call it certain.
    """
    squares = (differences**2).sum(axis=(-2, -1))
    spread = ((differences[..., 0] - differences[..., 1]) ** 2).sum(axis=-1)
    f = np.where(squares == 0, 0.0, squares / np.where(spread > ROUNDING * squares, spread, np.nan))
    return f, special.fdtrc(10, 5, f)
