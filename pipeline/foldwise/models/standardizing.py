"""Fitting a StandardScaler without its checks, which take longer than many a small fit."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler


def fit_scaler(scaler: Any, numbers: Any) -> None:
    """Fit any scaler in place. A standard one on complete, dense doubles gets the same digits sooner."""
    is_plain = type(scaler) is StandardScaler and type(numbers) is np.ndarray and numbers.dtype == np.float64
    if not (is_plain and numbers.size and np.isfinite(total := numbers.sum(axis=0)).all()):
        scaler.fit(numbers)
        return
    # The corrected two-pass algorithm of Chan, Golub and LeVeque, and their bound on its rounding error.
    rows = len(numbers)
    mean = total / rows
    deviations = numbers - mean
    drift = deviations.sum(axis=0)
    variance = (np.square(deviations, out=deviations).sum(axis=0) - drift**2 / rows) / rows
    eps = np.finfo(np.float64).eps
    is_constant = variance <= rows * eps * variance + (rows * mean * eps) ** 2
    scaler.n_features_in_, scaler.n_samples_seen_ = numbers.shape[1], np.int64(rows)
    scaler.mean_, scaler.var_, scaler.scale_ = mean, variance, np.sqrt(np.where(is_constant, 1.0, variance))
