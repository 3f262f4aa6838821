"""QUEST, after Loh and Shih (Statistica Sinica 7, 1997). docs/models.md lists what was not verified."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_consistent_length, check_scalar

from foldwise.models.cart import deal_folds
from foldwise.models.class_differences import anova, chi_square_log_p, discriminant_coordinate, level_table
from foldwise.models.discriminant_tree import DiscriminantTree, Node, Rule, descend
from foldwise.models.pruning import LEAF, HeldOutLosses, collapse_penalties, cross_validated_penalty


class QuestClassifier(DiscriminantTree):
    """A binary tree that chooses an input by significance tests, and only then its cut.

    So it does not favour inputs with many values, as a search over all cuts does. It is pruned as CART is:
    to the smallest tree whose cross-validated error is within `se_rule` standard errors of the least.
    `se_rule=None` leaves it unpruned.
    """

    def __init__(
        self,
        se_rule: float | None = 1.0,
        folds: int = 10,
        alpha: float = 0.05,
        min_samples_split: int = 5,
        max_depth: int | None = None,
        categorical_features: Sequence[int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.se_rule = se_rule
        self.folds = folds
        self.alpha = alpha
        self.min_samples_split = min_samples_split
        self.max_depth = max_depth
        self.categorical_features = categorical_features
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Grow and prune the tree. Rows that share a value of `groups` stay together in the inner folds."""
        check_scalar(self.alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither")
        check_scalar(self.min_samples_split, "min_samples_split", Integral, min_val=2)
        X, y = self._learn_inputs(X, y)
        check_consistent_length(y, groups)
        nodes = self._grow(X, y)
        if self.se_rule is not None:
            check_scalar(self.se_rule, "se_rule", Real, min_val=0)
            check_scalar(self.folds, "folds", Integral, min_val=2)
            penalties = _penalties(nodes)
            penalty = cross_validated_penalty(penalties, self._held_out(X, y, groups), len(y), self.se_rule)
            nodes = _pruned(nodes, penalties > penalty)
        self._keep(nodes)
        return self

    def _held_out(self, X: np.ndarray, y: np.ndarray, groups: Any) -> Iterator[HeldOutLosses]:
        fold_of_row = deal_folds(y, groups, self.folds, self.random_state)
        for fold in np.unique(fold_of_row):
            held = fold_of_row == fold
            nodes, actual = self._grow(X[~held], y[~held]), y[held]
            errors = np.zeros(len(nodes))
            for number, rows in descend(nodes, X[held]):
                errors[number] = np.count_nonzero(actual[rows] != nodes[number].counts.argmax())
            yield HeldOutLosses(_Children.of(nodes), _penalties(nodes), errors, errors)

    def _choose_rule(self, X: np.ndarray, y: np.ndarray) -> Rule | None:
        if len(y) < self.min_samples_split or (feature := self._choose_input(X, y)) is None:
            return None
        x, categorical = X[:, feature], self.is_categorical_[feature]
        values = discriminant_coordinate(x, y) if categorical else x
        known = ~np.isnan(x)
        cuts = np.array([_cut(values[known], y[known])])
        return Rule.on_levels(feature, x, values, cuts) if categorical else Rule.on_numbers(feature, x, cuts)

    def _choose_input(self, X: np.ndarray, y: np.ndarray) -> int | None:
        """Return the input on which the classes differ most surely, or None if no input can be tested."""
        numeric, log_p = np.flatnonzero(~self.is_categorical_), np.empty(X.shape[1])
        means = anova(X[:, numeric], y)
        log_p[numeric] = means.log_p()
        for feature in np.flatnonzero(self.is_categorical_):
            log_p[feature] = chi_square_log_p(level_table(X[:, feature], y)[1])
        if np.isnan(log_p).all():
            return None
        best = int(np.nanargmin(log_p))
        if log_p[best] < math.log(self.alpha / len(log_p)):
            return best
        # No means differ, but spreads may.
        spreads = np.where(np.isnan(means.f), np.nan, anova(means.deviations, y).log_p())
        if np.any(spreads < math.log(self.alpha / (len(log_p) + len(numeric)))):
            return int(numeric[np.nanargmin(spreads)])
        return best


def _cut(x: np.ndarray, y: np.ndarray) -> float:
    """Return where the weighted normal densities of two superclasses cross."""
    first = _in_first_superclass(x, y)
    larger, smaller = sorted((x[first], x[~first]), key=len, reverse=True)
    mean_a, mean_b = larger.mean(), smaller.mean()
    middle = (mean_a + mean_b) / 2
    if constant := [part[0] for part in (larger, smaller) if np.ptp(part) == 0]:
        # A density with no spread wins only at its own value, so the cut is between that and its neighbour.
        value = constant[0]
        beyond = x[x > value] if middle >= value else x[x < value]
        return float((value + beyond[np.abs(beyond - value).argmin()]) / 2 if beyond.size else value)
    # Measured from the larger superclass's mean, in which form the root nearer to it loses no digits.
    gap, var_a, var_b = mean_b - mean_a, larger.var(ddof=1), smaller.var(ddof=1)
    log_odds = math.log(len(larger) / len(smaller) * math.sqrt(var_b / var_a))
    a, half_b, c = var_a - var_b, -gap * var_a, gap**2 * var_a + 2 * var_a * var_b * log_odds
    if (discriminant := half_b**2 - a * c) <= 0:
        return float(middle)
    root = mean_a - c / (half_b + math.copysign(math.sqrt(discriminant), half_b))
    return float(root if x.min() <= root < x.max() else middle)


def _in_first_superclass(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Divide the rows in two by 2-means on the class means, started from the lowest and the highest."""
    _, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.bincount(y, x) / counts
    low = means <= (means.min() + means.max()) / 2
    if low.all():
        return y == counts.argmax()
    for _ in means:  # the boundary moves one way only, past at least one class each time
        moved = means <= (means[low].mean() + means[~low].mean()) / 2
        if moved.all() or not moved.any() or (moved == low).all():
            break
        low = moved
    return low[y]


class _Children(NamedTuple):
    """A binary tree's shape, under scikit-learn's names."""

    children_left: np.ndarray
    children_right: np.ndarray

    @classmethod
    def of(cls, nodes: Sequence[Node]) -> _Children:
        return cls(*np.array([node.children or (LEAF, LEAF) for node in nodes]).T)


def _penalties(nodes: Sequence[Node]) -> np.ndarray:
    """Return each node's collapse penalty, in errors per training row."""
    counts = np.array([node.counts for node in nodes])
    errors = (counts.sum(axis=1) - counts.max(axis=1)).astype(float)
    return collapse_penalties(*_Children.of(nodes), errors) / counts[0].sum()


def _pruned(nodes: Sequence[Node], still_split: np.ndarray) -> list[Node]:
    kept = sorted([0, *(child for node in compress(nodes, still_split) for child in node.children)])
    renumbered = {number: place for place, number in enumerate(kept)}
    return [
        Node(nodes[number].counts, nodes[number].rule, tuple(renumbered[c] for c in nodes[number].children))
        if still_split[number]
        else Node(nodes[number].counts)
        for number in kept
    ]
