"""What splits that were made elsewhere amount to: repeats of folds, random holdouts, or steps in time."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

Pairs = Sequence[tuple[np.ndarray, np.ndarray]]  # training rows and test rows
Repeats = list[list[int]]  # for each repeat, the positions of its splits


def as_repeats(pairs: Pairs, rows: int) -> Repeats:
    """Return the splits in repeats, each of which tests no row twice.

    A repeat ends when a row is tested again, unless they are complete partitions listed fold by fold.
    """
    runs: Repeats = [[]]
    tested = np.zeros(rows, dtype=bool)
    for position, (_, test) in enumerate(pairs):
        if tested[test].any():
            tested[:] = False
            runs.append([])
        tested[test] = True
        runs[-1].append(position)
    if len(runs) == 1 or are_partitions(pairs, runs):
        return runs
    repeats = int(np.bincount(np.concatenate([test for _, test in pairs])).max())
    by_fold = [list(range(repeat, len(pairs), repeats)) for repeat in range(min(repeats, len(pairs)))]
    return by_fold if are_partitions(pairs, by_fold) else runs


def are_partitions(pairs: Pairs, repeats: Repeats) -> bool:
    """Return whether all repeats test the same rows, each once, in the same number of folds."""
    tested = (np.sort(np.concatenate([pairs[position][1] for position in repeat])) for repeat in repeats)
    first = next(tested)
    return (
        len(set(map(len, repeats))) == 1
        and bool(np.diff(first).all())
        and all(np.array_equal(first, other) for other in tested)
    )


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
    leads = (
        step_of_row[test].min() - step_of_row[train].max() for train, test in pairs if len(train) * len(test)
    )
    return int(min(leads, default=-1))
