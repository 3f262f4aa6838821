"""Which models may have the best expected rank: subset selection by a max-t sign-flip test."""

from __future__ import annotations

import math

import numpy as np
from scipy import special

MAX_EXACT_BLOCKS = 13
DRAWS = 9_999
POWER = 0.8
_TOLERANCE = 1e-4  # above the rounding of single precision, which halves the time for many models


def p_best(ranks: np.ndarray, seed: int) -> np.ndarray:
    """Return, for each model, the p-value of "no model has a better expected rank".

    `ranks` is blocks by models. The statistic is the largest standardised lead of any rival. All rivals get
    the same signs, so that the test allows for their number and for how alike they are. If no rival
    leads, p is 1.
    """
    blocks, models = ranks.shape
    signs, p = _signs(blocks, seed), np.empty(models)
    for model in range(models):
        leads = ranks[:, model] - ranks.T
        lengths = np.linalg.norm(leads, axis=1, keepdims=True)
        largest = ((leads / np.where(lengths > 0, lengths, 1)).astype(np.float32) @ signs).max(axis=0)
        p[model] = np.mean(largest >= largest[0] - _TOLERANCE)
    return p


def _signs(blocks: int, seed: int) -> np.ndarray:
    """Return blocks by patterns of signs. The first pattern leaves the data as they are."""
    if blocks <= MAX_EXACT_BLOCKS:
        flipped = (np.arange(2**blocks) >> np.arange(blocks)[:, None]) & 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(blocks, DRAWS + 1))
        flipped[:, 0] = 0
    return (1 - 2 * flipped).astype(np.float32)


def least_blocks(alpha: float) -> int:
    """Return the fewest blocks on which `p_best` can be `alpha` or less."""
    return math.ceil(-math.log2(alpha))


def blocks_to_rule_out(leads: np.ndarray, models: int, alpha: float) -> float:
    """Forecast the blocks that rule a model out with the chance POWER, from a rival's `leads` in rank."""
    if leads.mean() <= 0:
        return math.inf
    z = special.ndtri(1 - alpha / (models - 1))
    needed = ((z + special.ndtri(POWER)) * leads.std(ddof=1) / leads.mean()) ** 2 + z**2 / 2
    # With a third model, the pattern that flips every sign can reach the statistic too.
    return max(math.ceil(needed), least_blocks(alpha if models == 2 else alpha / 2))
