"""Ranks in which scores that differ only by floating-point rounding are tied."""

from __future__ import annotations

import numpy as np

# Far above the rounding error of a mean over folds, far below any difference that data can show.
ROUNDING = 1e-12


def rounding_error(values: np.ndarray) -> np.ndarray:
    """Return how far each value may be from another and still count as equal to it."""
    return ROUNDING * np.where(np.isfinite(values), np.abs(values), 0.0)


def differences(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return `a - b`, exactly 0 where the two are equal but for rounding, or are the same infinity."""
    with np.errstate(invalid="ignore"):
        raw = np.subtract(a, b)
    tied = (a == b) | (np.abs(raw) <= np.maximum(rounding_error(a), rounding_error(b)))
    return np.where(tied, 0.0, raw)


def average_ranks(values: np.ndarray, tolerance: np.ndarray | None = None) -> np.ndarray:
    """Return ranks along the last axis, 1 for the least; values within `tolerance` share their mean rank."""
    values = np.asarray(values, dtype=float)
    tolerance = rounding_error(values) if tolerance is None else tolerance
    order = np.argsort(values, axis=-1, kind="stable")
    ordered, tolerance = np.take_along_axis(values, order, -1), np.take_along_axis(tolerance, order, -1)
    with np.errstate(invalid="ignore"):  # two infinities have the gap NaN, which is no gap
        gap = np.diff(ordered, axis=-1) > np.maximum(tolerance[..., 1:], tolerance[..., :-1])

    size = values.shape[-1]
    place = np.arange(1, size + 1)
    edge = np.ones((*values.shape[:-1], 1), dtype=bool)
    first = np.maximum.accumulate(np.where(np.concatenate([edge, gap], -1), place, 0), axis=-1)
    ends = np.where(np.concatenate([gap, edge], -1), place, size)
    last = np.minimum.accumulate(ends[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, (first + last) / 2, -1)
    return ranks


def as_gains(scores: np.ndarray, higher_is_better: bool) -> np.ndarray:
    """Return scores turned so that more is better, with -inf for a missing one."""
    return np.where(np.isnan(scores), -np.inf, scores if higher_is_better else -scores)
