"""The studentized range, for thousands of values at once.

SciPy integrates twice for every value. Here the tail of the range of k normal variables is tabulated
once, and the outer integral is a trapezoid rule, which converges exponentially for so smooth a function.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import special

MAX_RANGE = 40.0  # its tail is below 1e-160
CHUNK_SIZE = 2_000


def range_tail(q: np.ndarray | float, k: int, df: float = np.inf) -> np.ndarray:
    """Return P(Q > q) for the studentized range of `k` means, with `df` degrees of freedom."""
    q = np.asarray(q, dtype=float)
    distinct, position = np.unique(q, return_inverse=True)
    scales, weights = _scale_distribution(df)
    log_tail = _log_tail_of_range(k)
    tail = np.empty(len(distinct))
    for start in range(0, len(distinct), CHUNK_SIZE):
        part = slice(start, start + CHUNK_SIZE)
        tail[part] = np.exp(log_tail(np.minimum(np.outer(distinct[part], scales), MAX_RANGE))) @ weights
    tail[distinct == 0] = 1.0
    tail[distinct == np.inf] = 0.0
    return np.minimum(tail, 1.0)[position].reshape(q.shape)


@lru_cache(maxsize=64)
def critical_range(alpha: float, k: int, df: float = np.inf) -> float:
    """Return the q that the studentized range exceeds with probability `alpha`."""
    from scipy.optimize import brentq

    high = 8.0
    while range_tail(high, k, df) > alpha:
        high *= 4
    return float(brentq(lambda q: range_tail(q, k, df) - alpha, 0.0, high, xtol=1e-10))


@lru_cache(maxsize=8)
def _log_tail_of_range(k: int) -> Callable[[np.ndarray], np.ndarray]:
    """P(range > w) = k * integral of phi(z) * (Phi(z)^(k-1) - (Phi(z) - Phi(z-w))^(k-1)) dz."""
    from scipy.interpolate import CubicSpline

    w = np.concatenate([np.arange(0, 10, 0.02), np.linspace(10, MAX_RANGE, 151)])
    step = 0.1
    z = w[:, None] / 2 + np.arange(-9, 9, step)  # a wide range most likely has its maximum near w / 2
    below = special.ndtr(z)
    with np.errstate(divide="ignore"):
        any_far = -np.expm1((k - 1) * np.log1p(-np.minimum(special.ndtr(z - w[:, None]) / below, 1.0)))
    density_of_maximum = k * np.exp(-z * z / 2) / np.sqrt(2 * np.pi) * below ** (k - 1)
    return CubicSpline(w, np.log((density_of_maximum * any_far).sum(axis=1) * step))


@lru_cache(maxsize=8)
def _scale_distribution(df: float) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights for s = sqrt(chi-square / df), evenly spaced in log s."""
    if np.isinf(df):
        return np.ones(1), np.ones(1)
    low = np.log(special.gammaincinv(df / 2, 1e-30) * 2 / df) / 2
    high = np.log(special.gammainccinv(df / 2, 1e-18) * 2 / df) / 2
    log_s = np.arange(low, high, min(0.04, 0.3 / np.sqrt(df)))
    weights = np.exp(df * (log_s - np.expm1(2 * log_s) / 2))
    return np.exp(log_s), weights / weights.sum()
