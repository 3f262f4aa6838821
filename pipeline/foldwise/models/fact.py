"""FACT, after Loh and Vanichsetakul (JASA 83, 1988). docs/models.md lists what was not verified."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from foldwise.models.class_differences import anova, discriminant_coordinate
from foldwise.models.discriminant_tree import DiscriminantTree, Rule


class FactClassifier(DiscriminantTree):
    """A tree that splits the input with the largest F ratio by linear discriminant analysis.

    A node has up to one branch for each class. The tree is not pruned: a node stays a leaf if its split
    would not lower the training error, or if fewer than two classes have `min_class_rows` rows in it.
    """

    def __init__(
        self,
        f_threshold: float = 4.0,
        min_class_rows: int = 5,
        max_depth: int | None = None,
        categorical_features: Sequence[int] | None = None,
    ) -> None:
        self.f_threshold = f_threshold
        self.min_class_rows = min_class_rows
        self.max_depth = max_depth
        self.categorical_features = categorical_features

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree."""
        check_scalar(self.f_threshold, "f_threshold", Real, min_val=0)
        check_scalar(self.min_class_rows, "min_class_rows", Integral, min_val=1)
        self._keep(self._grow(*self._learn_inputs(X, y)))
        return self

    def _choose_rule(self, X: np.ndarray, y: np.ndarray) -> Rule | None:
        counts = np.bincount(y)
        if np.count_nonzero(counts >= self.min_class_rows) < 2:
            return None
        numbers = X.copy()
        for at in np.flatnonzero(self.is_categorical_):
            numbers[:, at] = discriminant_coordinate(X[:, at], y)
        if (choice := self._choose_input(numbers, y)) is None:
            return None
        feature, by_distance = choice
        x, values = X[:, feature], numbers[:, feature]
        if by_distance:
            values = np.abs(values - np.nanmean(values))
        known = ~np.isnan(x)
        cuts = _cuts(values[known], y[known])
        if self.is_categorical_[feature]:
            rule = Rule.on_levels(feature, x, values, cuts)
        else:
            rule = Rule.on_numbers(feature, x, cuts, by_distance)
        branches = rule.branches(x)
        correct = sum(np.bincount(y[branches == branch]).max() for branch in np.unique(branches))
        return rule if correct > counts.max() else None

    def _choose_input(self, X: np.ndarray, y: np.ndarray) -> tuple[int, bool] | None:
        """Return the input to split, and whether its classes differ in spread rather than in mean."""
        means = anova(X, y)
        if np.isnan(means.f).all():
            return None
        if np.nanmax(means.f) < self.f_threshold:
            spreads = np.where(np.isnan(means.f), np.nan, anova(means.deviations, y).f)
            if np.any(spreads >= self.f_threshold):
                return int(np.nanargmax(spreads)), True
        return int(np.nanargmax(means.f)), False


def _cuts(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the boundaries of linear discriminant analysis between the classes that it gives any row to."""
    _, y, counts = np.unique(y, return_inverse=True, return_counts=True)
    means = np.bincount(y, x) / counts
    variance = np.square(x - means[y]).sum() / max(len(x) - len(counts), 1)
    winners = np.unique(np.argmax(2 * variance * np.log(counts) - (x[:, None] - means) ** 2, axis=1))
    winners = winners[np.argsort(means[winners])]
    means, counts = means[winners], counts[winners]
    return (means[:-1] + means[1:]) / 2 - variance * np.diff(np.log(counts)) / np.diff(means)
