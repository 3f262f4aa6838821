"""The mean over a model's seeds. Scores are averaged, never predictions, which would make an ensemble."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def seed_mean(by_seed: Sequence[ArrayLike]) -> np.ndarray:
    """Return the mean of the seeds' values. It is NaN if one is, and exact where they all agree."""
    if len(by_seed) == 1:
        return np.asarray(by_seed[0])
    values = np.array(by_seed, dtype=float)
    with np.errstate(invalid="ignore"):
        return np.where((values == values[0]).all(axis=0), values[0], values.mean(axis=0))
