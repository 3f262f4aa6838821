"""What splits that were made elsewhere amount to: repeats of folds, random holdouts, or steps in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

Pairs = Sequence[tuple[np.ndarray, np.ndarray]]  # training rows and test rows
Repeats = list[list[int]]  # for each repeat, the positions of its splits

_MAX_INTERLEAVED_REPEATS = 100


def as_repeats(pairs: Pairs, rows: int) -> Repeats:
    """Return the splits in repeats, each of which tests no row twice.

    A repeat ends when a row is tested again, unless another order of the splits gives complete partitions.
    """
    runs = _assign(pairs, rows, interleaved=False)
    if not are_partitions(pairs, runs, rows):
        gathered = _assign(pairs, rows, interleaved=True)
        if are_partitions(pairs, gathered, rows):
            return gathered
    return runs


def _assign(pairs: Pairs, rows: int, interleaved: bool) -> Repeats:
    repeats: Repeats = []
    still_open: list[tuple[list[int], np.ndarray]] = []  # each with the rows that it has tested
    for position, (_, test) in enumerate(pairs):
        found = next((repeat for repeat in still_open if not repeat[1][test].any()), None)
        if found is None:
            found = [], np.zeros(rows, dtype=bool)
            repeats.append(found[0])
            still_open = [*still_open[-_MAX_INTERLEAVED_REPEATS:], found] if interleaved else [found]
        found[0].append(position)
        found[1][test] = True
    return repeats


def are_partitions(pairs: Pairs, repeats: Repeats, rows: int) -> bool:
    """Return whether every repeat tests all the rows that any does, in as many folds as the others."""
    tested = np.zeros(rows, dtype=bool)
    for _, test in pairs:
        tested[test] = True
    shapes = {(len(repeat), sum(len(pairs[position][1]) for position in repeat)) for repeat in repeats}
    return shapes == {(len(repeats[0]), int(tested.sum()))}


def are_halves(pairs: Pairs, repeats: Repeats) -> bool:
    """Return whether each repeat has two folds of about one size, each tested on a fit to the other."""
    if any(len(repeat) != 2 for repeat in repeats):
        return False
    return all(
        np.array_equal(np.sort(pairs[one][0]), np.sort(pairs[other][1]))
        and len(pairs[one][1]) <= 1.5 * len(pairs[other][1])
        for repeat in repeats
        for one, other in (repeat, repeat[::-1])
    )


def least_lead(pairs: Pairs, step_of_row: np.ndarray) -> int:
    """Return the fewest steps from a split's last training row to its first test row.

    It is negative if a split trains on the future, and 0 if one has a step on both sides.
    """
    leads = (step_of_row[test].min() - step_of_row[train].max() for train, test in pairs if len(train) * len(test))
    return int(min(leads, default=-1))
