"""How much information weighted rows hold. Nothing here changes when all weights are scaled alike."""

from __future__ import annotations

import math

import numpy as np


def are_equal(weights: np.ndarray | None) -> bool:
    """Return whether all rows that count at all count the same."""
    return weights is None or bool(((weights == 0) | (weights == weights.max(initial=0))).all())


def unit_of(weights: np.ndarray) -> float:
    """Return a divisor that brings the largest weight near 1 without rounding, and equal weights to 1."""
    largest = float(weights.max(initial=0)) or 1.0
    return largest if are_equal(weights) else math.ldexp(0.5, math.frexp(largest)[1])


def effective_size(weights: np.ndarray) -> float:
    """Return Kish's (Σw)² / Σw²: the number of equal rows whose mean is as precise as the weighted mean."""
    weights = weights / unit_of(weights)
    return float(weights.sum() ** 2 / (weights @ weights)) if weights.any() else 0.0


def degrees_of_freedom(weights: np.ndarray) -> float:
    """Return those of a weighted mean's variance, after Satterthwaite: n - 1 for n equal weights.

    The variance is a sum with the squared weights, so it rests on fewer rows than the mean does.
    """
    return max(1.0, effective_size((weights / unit_of(weights)) ** 2) - 1)
