"""Wilcoxon's signed-rank test and its Bayesian counterpart, for many pairs of models at once.

The inputs have a row for each pair and a column for each block. They are gains: more is better, and a
failure is -inf, so that it is the largest loss.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from foldwise.stats.ranks import average_ranks, differences, rounding_error

MAX_EXACT_BLOCKS = 500  # the exact distribution costs the cube of this
PRIOR_WEIGHT = 0.5


@dataclass(frozen=True, eq=False)
class WilcoxonTest:
    """The outcome for each pair. Wins and losses are those of its first model."""

    wins: np.ndarray
    ties: np.ndarray
    losses: np.ndarray
    won_ranks: np.ndarray  # the sum of the ranks of the wins
    lost_ranks: np.ndarray
    ranks: np.ndarray  # pairs by blocks; 0 for a tie

    @cached_property
    def p(self) -> np.ndarray:
        lower_tail = _exact_tail if self.ranks.shape[1] <= MAX_EXACT_BLOCKS else _normal_tail
        return np.minimum(1.0, 2 * lower_tail(self.ranks, np.minimum(self.won_ranks, self.lost_ranks)))


def wilcoxon(a: np.ndarray, b: np.ndarray, *, relative: bool = False) -> WilcoxonTest:
    """Run the two-sided test over all sign flips, with Pratt's rule: zeros are ranked, then left out.

    With `relative`, each difference is divided by the mean size of its two scores, so that no block
    counts for more because of its unit.
    """
    gain = differences(a, b)
    tolerance = np.maximum(rounding_error(a), rounding_error(b))
    if relative:
        size = np.where(np.isfinite(gain) & (gain != 0), (np.abs(a) + np.abs(b)) / 2, 1.0)
        gain, tolerance = gain / size, tolerance / size
    ranks = average_ranks(np.abs(gain), np.where(gain == 0, 0.0, tolerance)) * (gain != 0)
    won, lost = (ranks * (gain > 0)).sum(axis=1), (ranks * (gain < 0)).sum(axis=1)
    wins, ties, losses = ((np.sign(gain) == sign).sum(axis=1) for sign in (1, 0, -1))
    return WilcoxonTest(wins, ties, losses, won, lost, ranks)


def blocks_needed(tests: int, alpha: float) -> int:
    """Return the fewest blocks on which the least exact p, 2 / 2^blocks, survives Holm's adjustment."""
    return int(np.ceil(np.log2(2 * tests / alpha)))


def _exact_tail(ranks: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """P(sum of a random subset of the ranks <= observed). Pairs with the same ranks share the work."""
    doubled = np.sort(np.rint(2 * ranks).astype(np.int64), axis=1)
    limits = np.rint(2 * observed).astype(np.int64)
    alike: dict[bytes, list[int]] = {}
    for pair, row in enumerate(doubled):
        alike.setdefault(row.tobytes(), []).append(pair)
    tail = np.empty(len(ranks))
    for pairs in alike.values():
        steps = doubled[pairs[0]]
        tail[pairs] = _subset_sum_distribution(steps[steps > 0], limits[pairs].max())[limits[pairs]]
    return tail


def _subset_sum_distribution(steps: np.ndarray, limit: int) -> np.ndarray:
    ways = np.zeros(limit + 1)
    ways[0] = 1.0
    reach = 0
    for step in steps[steps <= limit].tolist():
        reach = min(reach + step, limit)
        ways[step : reach + 1] += ways[: reach + 1 - step]
    return np.cumsum(ways) / 2.0 ** len(steps)


def _normal_tail(ranks: np.ndarray, observed: np.ndarray) -> np.ndarray:
    sd = np.sqrt((ranks**2).sum(axis=1)) / 2
    return special.ndtr((observed - ranks.sum(axis=1) / 2) / np.where(sd > 0, sd, 1.0))


def bayesian_signed_rank(a: np.ndarray, b: np.ndarray, rope: float, draws: int, seed: int) -> np.ndarray:
    """Return the probabilities that each `a` is better, equivalent and worse (Benavoli et al. 2017).

    Each is the share of posterior draws in which that region has the most mass. A sum of two differences
    that lies on the rope's edge counts half to either side.
    """
    gains = np.pad(differences(a, b), ((0, 0), (1, 0)))  # the prior's pseudo-observation at zero
    tolerance = np.pad(np.maximum(rounding_error(a), rounding_error(b)), ((0, 0), (1, 0)))
    concentration = np.r_[PRIOR_WEIGHT, np.ones(a.shape[1])]
    weights = np.random.default_rng(seed).dirichlet(concentration, draws).astype(np.float32)
    shares = np.empty((len(gains), 3))
    for pair, gain in enumerate(gains):
        with np.errstate(invalid="ignore"):
            sums = np.nan_to_num(gain[:, None] + gain)  # a failure on each side cancels
        edge = tolerance[pair][:, None] + tolerance[pair]
        better, worse = (_mass_above(side, 2 * rope, edge, weights) for side in (sums, -sums))
        masses = np.stack([better, 1 - better - worse, worse])
        largest = masses == masses.max(axis=0)
        shares[pair] = (largest / largest.sum(axis=0)).mean(axis=1)
    return shares


def _mass_above(sums: np.ndarray, bound: float, tolerance: np.ndarray, weights: np.ndarray) -> np.ndarray:
    above = ((sums > bound + tolerance).astype(np.float32) + (sums >= bound - tolerance)) / 2
    return np.einsum("ij,ij->i", weights @ above, weights)
