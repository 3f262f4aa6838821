"""Random partitions of the rows, into folds or into two sides. Groups stay whole and classes even."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator

import numpy as np

from foldwise.resampling.inputs import SplitInputs, shuffled_within

MAX_GROUPS_ASSIGNED_GREEDILY = 500  # beyond this, a round robin balances about as well and is far quicker
MAX_RETRIES = 50  # draws in a row that bring nothing new, before we conclude that nothing new is left
_SHARE_SCALE = 2**20  # shares are integers, so that ties fall the same way on every machine


def distinct_partitions(draw: Callable[[], np.ndarray], wanted: int) -> Iterator[np.ndarray]:
    """Yield up to `wanted` results of `draw`, no two of which divide the rows in the same way."""
    seen: set[bytes] = set()
    retries = 0
    while len(seen) < wanted and retries < MAX_RETRIES:
        labels = draw()
        key = _partition_key(labels)
        if key in seen:
            retries += 1
            continue
        seen.add(key)
        retries = 0
        yield labels


def _partition_key(labels: np.ndarray) -> bytes:
    """Folds are renumbered by their first rows; the two sides of a holdout are not interchangeable."""
    if labels.dtype != bool:
        first = np.full(labels.max() + 1, len(labels))
        np.minimum.at(first, labels, np.arange(len(labels)))
        labels = np.argsort(np.argsort(first)).astype(np.min_scalar_type(len(first)))[labels]
    return hashlib.sha256(labels.tobytes()).digest()


def draw_folds(inputs: SplitInputs, folds: int, random: np.random.RandomState) -> np.ndarray:
    """Return a fold number for each row. No fold is empty, given at least as many units as folds."""
    if inputs.groups is None:
        return _round_robin(shuffled_within(inputs.stratum_of_unit, random), folds)
    if inputs.units <= MAX_GROUPS_ASSIGNED_GREEDILY:
        return _assign_greedily(inputs, folds, random)[inputs.unit_of_row]
    return _round_robin(_similar_groups_together(inputs, random), folds)[inputs.unit_of_row]


def _round_robin(order: np.ndarray, folds: int) -> np.ndarray:
    fold_of_unit = np.empty(len(order), dtype=np.intp)
    fold_of_unit[order] = np.arange(len(order)) % folds
    return fold_of_unit


def _similar_groups_together(inputs: SplitInputs, random: np.random.RandomState) -> np.ndarray:
    """Order the groups by their rarest class, then by roughly how many rows of it they have."""
    strata, units = inputs.stratum_of_unit, inputs.unit_of_row
    rare_rows = np.bincount(units[inputs.rarity_of_row == strata[units]], minlength=len(strata))
    order = np.argsort(-_jittered(rare_rows, 0.05, random), kind="stable")
    return order[np.argsort(strata[order], kind="stable")]


def _assign_greedily(inputs: SplitInputs, folds: int, random: np.random.RandomState) -> np.ndarray:
    """Assign groups greedily, largest first, to balance the classes across folds.

    Each step minimises the sum of the squared shares of each class, and of all rows, in a fold.
    """
    counts = np.zeros((inputs.units, len(inputs.class_sizes) + 1), dtype=np.int64)
    np.add.at(counts, (inputs.unit_of_row, inputs.rarity_of_row), 1)
    counts[:, -1] = inputs.unit_sizes
    shares = -(
        -counts * _SHARE_SCALE // np.maximum(counts.sum(axis=0), 1)
    )  # rounded up: empty folds fill first
    loads = np.zeros((folds, shares.shape[1]), dtype=np.int64)
    fold_of_unit = np.empty(inputs.units, dtype=np.intp)
    for unit in np.argsort(-_jittered(shares.max(axis=1), 0.5, random), kind="stable"):
        fold_of_unit[unit] = fold = (loads @ shares[unit]).argmin()
        loads[fold] += shares[unit]
    return fold_of_unit


def _jittered(sizes: np.ndarray, by: float, random: np.random.RandomState) -> np.ndarray:
    """Perturb the sizes. In strict order, unequal groups would give the same folds in every repeat."""
    return sizes * random.uniform(1 - by, 1 + by, len(sizes))


def draw_test_side(inputs: SplitInputs, share: float, random: np.random.RandomState) -> np.ndarray:
    """Return whether each row is held out: about `share` of every class, never a class's last unit."""
    order = shuffled_within(inputs.stratum_of_unit, random)
    held_out = np.zeros(inputs.units, dtype=bool)
    owed = 0.0  # what rounding leaves over from one class is made up in the next
    for members in np.split(order, np.flatnonzero(np.diff(inputs.stratum_of_unit[order])) + 1):
        sizes = inputs.unit_sizes[members]
        owed += share * sizes.sum()
        rows_before = np.cumsum(sizes) - sizes
        taken = np.abs(rows_before - owed).argmin()
        held_out[members[:taken]] = True
        owed -= rows_before[taken]
    if not held_out.any():
        held_out[order[-1]] = True
    return held_out[inputs.unit_of_row]
