"""Cost-complexity pruning (Breiman, Friedman, Olshen and Stone 1984) on the arrays of a grown tree.

One number for each node, the penalty at which it becomes a leaf, describes every pruning of a tree.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

LEAF = -1  # scikit-learn's child of a leaf
_ROUNDING = 1e-12


def collapse_penalties(left: np.ndarray, right: np.ndarray, risk: np.ndarray) -> np.ndarray:
    """For each node, the least penalty per leaf at which it is no longer split; 0 for a leaf.

    `risk` is a node's training loss were it a leaf. Children are numbered after their parents.
    """
    penalties = [0.0] * len(left)
    risks = risk.tolist()
    inner = np.flatnonzero(left != LEAF)
    nodes = list(zip(inner.tolist(), left[inner].tolist(), right[inner].tolist(), strict=True))
    # A subtree's heap holds its branches that collapse as one: (-penalty, loss saved, splits).
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node, low, high in reversed(nodes):
        few, branches = sorted((heaps.pop(low, []), heaps.pop(high, [])), key=len)
        for branch in few:
            heapq.heappush(branches, branch)
        saved, splits = max(risks[node] - risks[low] - risks[high], 0.0), 1
        while branches and -branches[0][0] >= saved / splits:  # a stronger branch falls with this node
            _, more_saved, more_splits = heapq.heappop(branches)
            saved, splits = saved + more_saved, splits + more_splits
        penalties[node] = saved / splits
        heapq.heappush(branches, (-penalties[node], saved, splits))
        heaps[node] = branches
    for node, low, high in nodes:
        penalties[low] = min(penalties[low], penalties[node])
        penalties[high] = min(penalties[high], penalties[node])
    return np.array(penalties)


def sum_over_leaves(tree: Any, penalties: np.ndarray, amounts: np.ndarray, at: np.ndarray) -> np.ndarray:
    """For each penalty of the ascending `at`, the sum of the nodes' `amounts` over that pruning's leaves."""
    first = np.searchsorted(at, penalties)
    # A node is a leaf from its own collapse until its parent's.
    end = np.full(len(penalties), len(at))
    inner = tree.children_left != LEAF
    end[tree.children_left[inner]] = end[tree.children_right[inner]] = first[inner]
    ever = first < end
    gained, lost = (np.bincount(ends[ever], amounts[ever], len(at) + 1) for ends in (first, end))
    return np.cumsum(gained - lost)[:-1]


class HeldOutLosses(NamedTuple):
    """A tree grown without one fold, and how each of its nodes, were it a leaf, would do on that fold."""

    tree: Any  # with `children_left` and `children_right`
    penalties: np.ndarray
    losses: np.ndarray  # summed over the fold's rows that reach the node
    squared_losses: np.ndarray


def cross_validated_penalty(
    penalties: np.ndarray, folds: Iterable[HeldOutLosses], rows: int, se_rule: float
) -> float:
    """The largest of `penalties` whose held-out loss is within `se_rule` standard errors of the least.

    One tree a fold serves every penalty. `folds` is not read if there is nothing to choose.
    """
    steps = np.unique(penalties)
    if len(steps) < 2:
        return 0.0
    # Each pruning is best over a range of penalties; the range's geometric middle stands for it.
    middles = np.append(np.sqrt(steps[:-1] * steps[1:]), np.inf)
    moments = np.zeros((2, len(middles)))
    for fold in folds:
        for moment, amounts in zip(moments, (fold.losses, fold.squared_losses), strict=True):
            moment += sum_over_leaves(fold.tree, fold.penalties, amounts, middles)
    loss, square = np.maximum(moments, 0) / rows
    error = np.sqrt(np.maximum(square - loss**2, 0) / rows)
    best = np.flatnonzero(loss <= loss.min() * (1 + _ROUNDING))[-1]
    allowed = (loss[best] + se_rule * error[best]) * (1 + _ROUNDING)
    return float(steps[np.flatnonzero(loss <= allowed)[-1]])


@dataclass(frozen=True, eq=False)
class PrunedTree:
    """The nodes that survive a pruning, and nothing of the rest, so that its size in bytes is true."""

    left: np.ndarray
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray  # for each node, the class frequencies or the mean

    @property
    def n_leaves(self) -> int:
        return int(np.sum(self.left == LEAF))

    def predict(self, X: Any) -> np.ndarray:
        """The `value` of each row's leaf. X is float32, as when the tree was grown."""
        node = np.zeros(X.shape[0], dtype=np.intp)
        rows = np.flatnonzero(self.left[node] != LEAF)
        while rows.size:
            here = node[rows]
            cells = X[rows, self.feature[here]]
            x = cells.toarray().ravel() if sparse.issparse(cells) else np.asarray(cells).ravel()
            go_left = np.where(np.isnan(x), self.missing_left[here], x <= self.threshold[here])
            node[rows] = np.where(go_left, self.left[here], self.right[here])
            rows = rows[self.left[node[rows]] != LEAF]
        return self.value[node]


def prune(tree: Any, penalties: np.ndarray, penalty: float) -> PrunedTree:
    """The smallest subtree of a scikit-learn `tree` whose loss plus `penalty` per leaf is least."""
    split = penalties > penalty
    kept = np.sort(np.concatenate([[0], tree.children_left[split], tree.children_right[split]]))
    left, right = (
        np.where(split[kept], np.searchsorted(kept, children[kept]), LEAF)
        for children in (tree.children_left, tree.children_right)
    )
    missing_left = tree.missing_go_to_left[kept].astype(bool)
    return PrunedTree(
        left, right, tree.feature[kept], tree.threshold[kept], missing_left, tree.value[kept, 0]
    )
