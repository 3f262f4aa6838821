"""Many tests at once: adjusted p-values, and the groups of models that they leave together."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

MAX_GROUPS = 500


def holm(p: np.ndarray) -> np.ndarray:
    """Return Holm's step-down adjusted p-values. NaN marks a test not made, which is not counted."""
    p = np.asarray(p, dtype=float)
    tests = int(np.count_nonzero(~np.isnan(p)))
    order = np.argsort(p, kind="stable")[:tests]
    adjusted = np.full(p.shape, np.nan)
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(p[order] * np.arange(tests, 0, -1)))
    return adjusted


def unseparated_groups(separated: np.ndarray) -> list[list[int]]:
    """Return the maximal sets with no separated pair, given a symmetric boolean matrix.

    Their number can grow exponentially. Beyond MAX_GROUPS, fewer maximal sets are returned that still
    hold every pair that is not separated.
    """
    together = ~separated & ~np.eye(len(separated), dtype=bool)
    adjacency = [int.from_bytes(np.packbits(row, bitorder="little").tobytes(), "little") for row in together]
    found = list(islice(_maximal_cliques(adjacency), MAX_GROUPS + 1))
    if len(found) > MAX_GROUPS:
        found = _covering_cliques(adjacency)
    return sorted(list(_members(clique)) for clique in found if clique)


def _members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def _maximal_cliques(adjacency: list[int]) -> Iterator[int]:
    """Bron and Kerbosch's search with a pivot, on sets held as bits."""
    stack = [(0, (1 << len(adjacency)) - 1, 0)]
    while stack:
        clique, open_, closed = stack.pop()
        for node in _members(open_):
            if open_ & ~adjacency[node] == 1 << node:  # adjacent to all, so in every clique here
                clique, open_, closed = clique | 1 << node, open_ ^ 1 << node, closed & adjacency[node]
        if not open_:
            if not closed:
                yield clique
            continue
        _, pivot = max(((adjacency[node] & open_).bit_count(), node) for node in _members(open_ | closed))
        for node in _members(open_ & ~adjacency[pivot]):
            stack.append((clique | 1 << node, open_ & adjacency[node], closed & adjacency[node]))
            open_ ^= 1 << node
            closed |= 1 << node


def _covering_cliques(adjacency: list[int]) -> list[int]:
    uncovered = list(adjacency)
    cliques = [1 << node for node, others in enumerate(adjacency) if not others]
    for node in range(len(adjacency)):
        while uncovered[node]:
            clique, open_ = 1 << node, adjacency[node]
            while open_:
                added = next(_members(open_ & uncovered[node] or open_))
                clique |= 1 << added
                open_ &= adjacency[added]
            for member in _members(clique):
                uncovered[member] &= ~clique
            cliques.append(clique)
    return cliques
