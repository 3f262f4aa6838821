"""Racing: stopping the candidates that the inner splits so far show to be behind.

A race should choose what the full search would. That is a question about these rows, so the plain paired t
suits it. The survivors are no confidence set.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import special

from foldwise.resampling.split import Split

MIN_SPLITS = 3  # before the first look
MAX_STAGES = 10  # of splits that are not whole repeats; each further look is another chance to stop the best
LEVEL, LEVEL_OF_REPEATS = 0.05, 0.01  # one-sided
VARIANCE_FLOOR = 0.25  # times the median variance, since a few differences can agree by chance
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


def looks(splits: Sequence[Split]) -> tuple[list[int], float]:
    """Return the numbers of splits after which candidates may be stopped, and the level of each test.

    They are fixed beforehand, so the number of workers cannot matter.
    """
    if sizes := _whole_repeats(splits):
        return np.cumsum(sizes[:-1]).tolist(), LEVEL_OF_REPEATS
    stage = math.ceil(len(splits) / MAX_STAGES)
    return list(range(MIN_SPLITS * stage, len(splits), stage)), LEVEL


def spread_over_targets(splits: Sequence[Split], y: np.ndarray) -> list[Split]:
    """Return the splits in an order in which the first few cover the range of the targets `y`.

    Rows, groups and periods are often sorted by class, and on one class alone a model that knows no other
    would lead. Multiples of the golden ratio spread any number of them evenly.
    """
    if _whole_repeats(splits):
        return list(splits)
    ranked = sorted(splits, key=lambda split: -y[split.test].mean())
    return [ranked[rank] for rank in np.argsort(np.arange(len(ranked)) * _GOLDEN_RATIO % 1)]


def _whole_repeats(splits: Sequence[Split]) -> list[int]:
    """Return the splits in each repeat, if there are several repeats and each has enough for a look."""
    sizes = list(Counter(split.repeat for split in splits).values())
    return sizes if len(sizes) > 1 and min(sizes) >= MIN_SPLITS else []


def are_behind(gains: np.ndarray, level: float) -> np.ndarray:
    """Return which candidates to stop, from a row of scores for each, where more is better.

    A split on which no candidate has a score is passed over. A candidate that lacks another score runs on.
    """
    gains = gains[:, np.isfinite(gains).any(axis=0)]
    behind, splits = np.zeros(len(gains), dtype=bool), gains.shape[1]
    scored = np.flatnonzero(np.isfinite(gains).all(axis=1))
    if splits < MIN_SPLITS or len(scored) < 2:
        return behind
    leader = scored[gains[scored].mean(axis=1).argmax()]
    others = scored[scored != leader]
    differences = gains[leader] - gains[others]
    variances = differences.var(axis=1, ddof=1)
    errors = np.sqrt(np.maximum(variances, VARIANCE_FLOOR * np.median(variances)) / splits)
    behind[others] = differences.mean(axis=1) > special.stdtrit(splits - 1, 1 - level) * errors
    return behind
