"""The optimism of choosing the best of many: bootstrap bias correction (Tsamardinos et al. 2018)."""

from __future__ import annotations

import numpy as np


def bias_corrected_best(
    winner: int, value: float, drawn: np.ndarray, left_out: np.ndarray, alpha: float
) -> tuple[float, float, float]:
    """Return the winner's `value` without its optimism, and an interval's ends; NaN if undefined.

    `drawn` and `left_out` are candidates by replicates, and more is better. Each replicate chooses on the
    rows that it drew, and is scored on the others. The optimism is how far that falls short of `winner` on
    the same rows, so a candidate that always wins is not corrected at all.
    """
    chosen = np.where(np.isnan(drawn), -np.inf, drawn).argmax(axis=0)
    honest = left_out[chosen, np.arange(len(chosen))]
    shortfall = left_out[winner] - honest
    defined = np.isfinite(shortfall)
    if not defined.any():
        return np.nan, np.nan, np.nan
    corrected = value - max(0.0, float(shortfall[defined].mean()))
    low, high = np.quantile(honest[defined], [alpha / 2, 1 - alpha / 2]) - honest[defined].mean()
    return corrected, corrected + min(float(low), 0.0), corrected + max(float(high), 0.0)


def resample_folds(
    scores: np.ndarray, repeat: np.ndarray, replicates: int, seed: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return `drawn` and `left_out` from scores of candidates by splits; None if no repeat has two folds.

    Each replicate draws from the folds of one repeat, because only those share no test row.
    """
    repeats = [folds for number in np.unique(repeat) if len(folds := np.flatnonzero(repeat == number)) > 1]
    if not repeats:
        return None
    random, share = np.random.default_rng(seed), -(-replicates // len(repeats))
    drawn, left_out = [], []
    for folds in repeats:
        counts = random.multinomial(len(folds), np.full(len(folds), 1 / len(folds)), share).T
        drawn.append(_weighted_means(scores[:, folds], counts))
        left_out.append(_weighted_means(scores[:, folds], counts == 0))
    return np.hstack(drawn), np.hstack(left_out)


def _weighted_means(scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(scores) @ weights / (~np.isnan(scores) @ weights.astype(float))
