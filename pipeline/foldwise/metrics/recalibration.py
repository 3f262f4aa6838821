"""Logistic regressions of an outcome on the log odds predicted for it, for many subsets at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import special

from foldwise.metrics.subsets import BootstrapSamples, Subsets, Weights, weighted

MAX_STEPS = 60
SHORT_STEP = 0.25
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


class _Runs:
    """Subsets whose rows lie one after another, none of them empty. Their sums are several times quicker."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes, self.starts, self.count = sizes, np.cumsum(sizes) - sizes, len(sizes)

    def total(self, values: Weights) -> np.ndarray:
        return self.sizes if values is None else np.add.reduceat(values, self.starts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return each subset's value for each of its rows."""
        return np.repeat(values, self.sizes)


def _fit(rows: Outcomes, subsets: Subsets, fit_slope: bool) -> np.ndarray:
    subset = subsets.subset
    if (subset[1:] < subset[:-1]).any() or not (rows.weights is None or rows.weights.all()):
        order = np.argsort(subset, kind="stable")
        order = order if rows.weights is None else order[rows.weights[order] > 0]
        rows, subset = rows.take(order), subset[order]
    sizes = np.diff(np.searchsorted(subset, np.arange(subsets.count + 1)))
    lines = np.full((2, subsets.count), np.nan)
    if sizes.any():
        lines[:, sizes > 0] = _fit_runs(rows, _Runs(sizes[sizes > 0]), fit_slope)
    return lines


def _fit_runs(rows: Outcomes, runs: _Runs, fit_slope: bool) -> np.ndarray:
    line = _start(rows, runs, fit_slope)
    active = np.flatnonzero(np.isfinite(line[0]))
    kept = np.isfinite(line[0])
    for _ in range(MAX_STEPS):
        if not active.size:
            break
        if not kept.all():
            rows, runs = rows.take(runs.spread(kept)), _Runs(runs.sizes[kept])
        linear = runs.spread(line[1, active]) * rows.log_odds if fit_slope else rows.log_odds
        step = _newton_step(rows, linear + runs.spread(line[0, active]), runs, fit_slope)
        if not fit_slope:  # it can start where the likelihood is flat, and a full step would overshoot
            step = np.clip(step, -1, 1)
        line[:, active] += step
        kept = (np.abs(step) > TOLERANCE * np.maximum(1, np.abs(line[:, active]))).any(axis=0)
        active = active[kept]
    line[:, active] = np.nan
    return np.where(np.isfinite(line).all(axis=0), line, np.nan)


def _start(rows: Outcomes, runs: _Runs, fit_slope: bool) -> np.ndarray:
    """Return where Newton's method starts, or NaN where no finite line is best.

    That is one step from perfect calibration if the step is short, and else the line of a constant risk.
    """
    constant = special.logit(runs.total(weighted(rows.happened, rows.weights)) / runs.total(rows.weights))
    step = _newton_step(rows, rows.log_odds, runs, fit_slope)
    near = np.array([[0.0], [1.0]]) + np.nan_to_num(step).clip(-1, 1)
    if not fit_slope:
        return np.where(np.isfinite(constant), near, np.nan)
    line = np.where((np.abs(step) < SHORT_STEP).all(axis=0), near, [constant, np.zeros(runs.count)])
    return np.where(_overlap(rows, runs), line, np.nan)


def _overlap(rows: Outcomes, runs: _Runs) -> np.ndarray:
    """Return where no threshold separates the two outcomes. Elsewhere the best slope is infinite."""
    sides = [np.where(side, rows.log_odds, np.nan) for side in (rows.happened, ~rows.happened)]
    low, high = ([end.reduceat(side, runs.starts) for side in sides] for end in (np.fmin, np.fmax))
    return (low[0] < high[1]) & (low[1] < high[0])


def _newton_step(
    rows: Outcomes, linear: np.ndarray, subsets: _Runs | BootstrapSamples, fit_slope: bool
) -> np.ndarray:
    x, fitted = rows.log_odds, 1 / (1 + np.exp(-linear))
    residual = weighted(rows.happened - fitted, rows.weights)
    variance = weighted(fitted * (1 - fitted), rows.weights)
    gradient, curvature = subsets.total(residual), subsets.total(variance)
    if not fit_slope:
        return np.array([gradient / curvature, np.zeros(subsets.count)])
    variance *= x
    centre = subsets.total(variance) / curvature
    variation = subsets.total(variance * x) - centre**2 * curvature
    slope = (subsets.total(residual * x) - centre * gradient) / variation
    return np.array([gradient / curvature - centre * slope, slope])
