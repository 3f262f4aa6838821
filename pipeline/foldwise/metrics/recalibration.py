"""Logistic regressions of an outcome on the log odds predicted for it, for many subsets at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.metrics.subsets import BootstrapSamples, Subsets, Weights, weighted

MAX_STEPS = 50
TOLERANCE = 1e-6  # of Newton's last step; the error that is left is about its square


class Outcomes(NamedTuple):
    """Rows with their predicted log odds, and whether what was predicted happened."""

    log_odds: np.ndarray
    happened: np.ndarray
    weights: Weights

    def take(self, rows: np.ndarray) -> Outcomes:
        weights = None if self.weights is None else self.weights[rows]
        return Outcomes(self.log_odds[rows], self.happened[rows], weights)


def recalibrate(rows: Outcomes, subsets: Subsets | BootstrapSamples, *, fit_slope: bool) -> np.ndarray:
    """Return the intercept and slope of greatest likelihood, of shape (2, subsets); NaN where there is none.

    Without `fit_slope` the slope is held at 1. A bootstrap sample takes one Newton step from the fit to all
    rows, which has the same variance as a full fit in large samples.
    """
    if isinstance(subsets, Subsets):
        return _fit(rows, subsets, fit_slope)
    line = _fit(rows, Subsets(np.zeros(len(rows.happened), dtype=np.intp), 1), fit_slope)
    return line + _newton_step(rows, line[0] + line[1] * rows.log_odds, subsets, fit_slope)


def _fit(rows: Outcomes, subsets: Subsets, fit_slope: bool) -> np.ndarray:
    if rows.weights is not None and not rows.weights.all():
        counted = rows.weights > 0
        rows, subsets = rows.take(counted), Subsets(subsets.subset[counted], subsets.count)
    sizes = subsets.total(rows.weights)
    line = np.zeros((2, subsets.count))
    line[0] = special.logit(subsets.total(weighted(rows.happened, rows.weights)) / sizes)
    if not fit_slope:
        predicted = subsets.total(weighted(special.expit(rows.log_odds), rows.weights)) / sizes
        line[0], line[1] = line[0] - special.logit(predicted), 1
    active = np.isfinite(line[0]) & (_overlap(rows, subsets) if fit_slope else True)
    line[:, ~active] = np.nan
    for _ in range(MAX_STEPS):
        if not active.any():
            break
        if not (kept := active[subsets.subset]).all():
            rows, subsets = rows.take(kept), Subsets(subsets.subset[kept], subsets.count)
        linear = line[0][subsets.subset] + line[1][subsets.subset] * rows.log_odds
        step = _newton_step(rows, linear, subsets, fit_slope)
        if not fit_slope:  # it can start where the likelihood is flat, and a full step would overshoot
            step = np.clip(step, -1, 1)
        line[:, active] += step[:, active]
        active &= (np.abs(step) > TOLERANCE * np.maximum(1, np.abs(line))).any(axis=0)
    return np.where(active | ~np.isfinite(line).all(axis=0), np.nan, line)


def _overlap(rows: Outcomes, subsets: Subsets) -> np.ndarray:
    """Return where no threshold separates the two outcomes. Elsewhere the best slope is infinite."""
    cell = 2 * subsets.subset + rows.happened
    low, high = np.full(2 * subsets.count, np.inf), np.full(2 * subsets.count, -np.inf)
    np.minimum.at(low, cell, rows.log_odds)
    np.maximum.at(high, cell, rows.log_odds)
    return (low[1::2] < high[::2]) & (low[::2] < high[1::2])


def _newton_step(
    rows: Outcomes, linear: np.ndarray, subsets: Subsets | BootstrapSamples, fit_slope: bool
) -> np.ndarray:
    x, fitted = rows.log_odds, 1 / (1 + np.exp(-linear))
    residual = weighted(rows.happened - fitted, rows.weights)
    spread = weighted(fitted * (1 - fitted), rows.weights)
    gradient, curvature = subsets.total(residual), subsets.total(spread)
    if not fit_slope:
        return np.array([gradient / curvature, np.zeros(subsets.count)])
    spread = spread * x
    centre = subsets.total(spread) / curvature
    variation = subsets.total(spread * x) - centre**2 * curvature
    slope = (subsets.total(residual * x) - centre * gradient) / variation
    return np.array([gradient / curvature - centre * slope, slope])
