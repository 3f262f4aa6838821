"""Win rates and Elo ratings of models that all meet on every block, from their ranks.

Each pair plays one game on each block, and a tie is half a win. In such a round robin, Bradley and Terry's
likelihood depends on the games only through each model's total of wins, which its mean rank gives.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, logit

MEAN_RATING = 1000.0
POINTS_PER_LOGIT = 400 / np.log(10)  # a lead of 400 points is odds of 10 to 1
MIN_BLOCKS, MAX_MODELS = 5, 200  # for intervals
MIN_DRAWS, MAX_DRAWS = 200, 1_000
DRAWS_BUDGET = 500_000  # draws x models x models; also the size of a batch of fits
MAX_STEPS = 100


def win_rates(mean_ranks: np.ndarray) -> np.ndarray:
    """Return the share of its games that each model wins. The models are along the last axis."""
    models = mean_ranks.shape[-1]
    return (models - mean_ranks) / (models - 1)


def ratings(mean_ranks: np.ndarray, blocks: int) -> np.ndarray:
    """Return the Elo ratings that maximise the likelihood, by Newton's method.

    Each model is given one more game, tied and shared out among its opponents, so that a model that wins or
    loses everything has a finite rating.
    """
    models = mean_ranks.shape[-1]
    extra = 1 / (models - 1)
    rates = (blocks * win_rates(mean_ranks) + extra / 2) / (blocks + extra)
    # This start is less spread out than the solution, and from there the steps do not overshoot.
    strength = logit(rates) * (models - 1) / models
    for _ in range(MAX_STEPS):
        chance = expit(strength[..., :, None] - strength[..., None, :])
        gradient = (models - 1) * rates - (chance.sum(axis=-1) - 0.5)
        weight = chance * (1 - chance)
        # Only differences are determined. The constant holds the mean strength where it is.
        information = weight.sum(axis=-1)[..., None] * np.eye(models) - weight + 1 / models
        step = np.linalg.solve(information, gradient[..., None])[..., 0]
        strength = strength + step
        if np.abs(step).max() < 1e-5:  # the next would be about its square
            return MEAN_RATING + POINTS_PER_LOGIT * (strength - strength.mean(axis=-1, keepdims=True))
    raise ArithmeticError("The Elo ratings did not converge.")


def rating_intervals(ranks: np.ndarray, alpha: float, seed: int) -> np.ndarray:
    """Return the low ends, then the high ones, of percentile intervals from resampling the blocks.

    `ranks` is blocks by models. The ends are NaN with too few blocks or too many models, and for a model
    whose rank never varies, of which resampling can tell nothing.
    """
    blocks, models = ranks.shape
    if blocks < MIN_BLOCKS or models > MAX_MODELS:
        return np.full((2, models), np.nan)
    batch = DRAWS_BUDGET // models**2
    draws = int(np.clip(batch, MIN_DRAWS, MAX_DRAWS))
    counts = np.random.default_rng(seed).multinomial(blocks, np.full(blocks, 1 / blocks), draws)
    means = counts @ ranks / blocks
    drawn = np.vstack([ratings(means[start : start + batch], blocks) for start in range(0, draws, batch)])
    ends = np.quantile(drawn, [alpha / 2, 1 - alpha / 2], axis=0)
    return np.where(np.ptp(ranks, axis=0) > 0, ends, np.nan)
