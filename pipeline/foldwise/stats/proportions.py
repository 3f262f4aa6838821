"""Intervals and tests for shares of rows."""

from __future__ import annotations

import numpy as np
from scipy import special

from foldwise.stats.student import Estimate


def wilson(share: float, rows: float, alpha: float) -> tuple[float, float]:
    """Return Wilson's score interval, without continuity correction."""
    z = float(special.ndtri(1 - alpha / 2))
    shrink = 1 + z * z / rows
    centre = (share + z * z / (2 * rows)) / shrink
    half = z * (max(0.0, share * (1 - share)) / rows + (z / (2 * rows)) ** 2) ** 0.5 / shrink
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def binomial_error(share: float, rows: float) -> float:
    """Return sqrt(p (1 - p) / N), the standard error in the rule of Lim, Loh and Shih."""
    return float(np.sqrt(max(0.0, share * (1 - share)) / rows))


def mcnemar(only_a: np.ndarray, only_b: np.ndarray) -> np.ndarray:
    """Return the exact two-sided p-value, from the counts of rows that only one of two models gets right."""
    fewer, more = np.minimum(only_a, only_b), np.maximum(only_a, only_b)
    return np.where(fewer == more, 1.0, np.minimum(1.0, 2 * special.betainc(more, fewer + 1, 0.5)))


def paired_shares(only_a: np.ndarray, only_b: np.ndarray, rows: float) -> Estimate:
    """Return the difference of two shares of the same rows, for its interval.

    One row is added to each kind of disagreement, so that few disagreements do not pass for certainty.
    """
    a, b = (only_a + 1) / (rows + 2), (only_b + 1) / (rows + 2)
    return Estimate(a - b, np.sqrt((a + b - (a - b) ** 2) / (rows + 2)))
