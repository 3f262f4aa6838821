"""CART: a tree grown large, then pruned to the size that cross-validation supports."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.models.pruning import HeldOutLosses, collapse_penalties, cross_validated_penalty, prune

_INPUT: dict[str, Any] = {"dtype": np.float32, "accept_sparse": "csr", "ensure_all_finite": "allow-nan"}


def deal_folds(strata: np.ndarray, groups: Any, folds: int, random_state: Any) -> np.ndarray:
    """A fold number for each row. Groups are shuffled, sorted by their first row's stratum and dealt out."""
    groups = np.arange(len(strata)) if groups is None else np.asarray(groups)
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    if len(first_rows) < 2:
        raise ValueError(
            "The tree's size is chosen by cross-validation, but all training rows belong to one group. "
            "Train on more groups, or use the preset 'tree'."
        )
    order = check_random_state(random_state).permutation(len(first_rows))
    order = order[np.argsort(strata[first_rows[order]], kind="stable")]
    return (np.argsort(order) % folds)[group_of_row]


class _Cart(BaseEstimator):
    """What both kinds of tree share. A subclass supplies the grower and the loss."""

    size_unit_ = "leaves"

    def __init__(
        self,
        se_rule: float = 1.0,
        folds: int = 10,
        min_samples_split: int = 5,
        min_samples_leaf: int = 1,
        max_depth: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.se_rule = se_rule
        self.folds = folds
        self.min_samples_split = min_samples_split
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, y: np.ndarray, strata: np.ndarray, groups: Any) -> Self:
        check_scalar(self.se_rule, "se_rule", Real, min_val=0)
        check_scalar(self.folds, "folds", Integral, min_val=2)
        check_consistent_length(y, groups)
        grown, penalties = self._grow(X, y)
        held_out = self._held_out(X, y, strata, groups)
        self.alpha_ = cross_validated_penalty(penalties, held_out, len(y), self.se_rule)
        self.tree_ = prune(grown.tree_, penalties, self.alpha_)
        self.model_size_ = self.tree_.n_leaves
        return self

    def _grow(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """A large tree, and its nodes' collapse penalties as loss per training row."""
        grown = self._grower(
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            max_depth=self.max_depth,
            random_state=self.random_state,
        ).fit(X, y)
        tree = grown.tree_
        return grown, collapse_penalties(tree.children_left, tree.children_right, self._risk(tree)) / len(y)

    def _held_out(self, X: Any, y: np.ndarray, strata: np.ndarray, groups: Any) -> Iterator[HeldOutLosses]:
        fold_of_row = deal_folds(strata, groups, self.folds, self.random_state)
        for fold in np.unique(fold_of_row):
            held = fold_of_row == fold
            grown, penalties = self._grow(X[~held], y[~held])
            rows, nodes = grown.decision_path(X[held]).nonzero()
            losses = self._losses(grown, nodes, y[held][rows])
            sums = (np.bincount(nodes, amounts, len(penalties)) for amounts in (losses, losses**2))
            yield HeldOutLosses(grown.tree_, penalties, *sums)

    def _leaf_values(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.tree_.predict(validate_data(self, X, reset=False, **_INPUT))


class CartClassifier(ClassifierMixin, _Cart):
    """A tree grown by the Gini index and pruned by misclassification cost (Breiman et al. 1984).

    It keeps the smallest pruning whose cross-validated error is within `se_rule` standard errors of the
    least. scikit-learn's `ccp_alpha` prunes by impurity instead, which gives other subtrees.
    """

    _grower = DecisionTreeClassifier

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` stay together in the inner folds."""
        X, y = validate_data(self, X, y, **_INPUT)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        return self._fit(X, y, y, groups)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._leaf_values(X)

    def predict(self, X: Any) -> np.ndarray:
        best = self._leaf_values(X).argmax(axis=1)
        return self.classes_[best]

    @staticmethod
    def _risk(tree: Any) -> np.ndarray:
        # Whole counts keep equal penalties exactly equal.
        return np.rint(tree.n_node_samples * (1 - tree.value[:, 0].max(axis=1)))

    @staticmethod
    def _losses(grown: Any, nodes: np.ndarray, y: np.ndarray) -> np.ndarray:
        labels = grown.classes_[grown.tree_.value[:, 0].argmax(axis=1)]
        return (labels[nodes] != y).astype(float)


class CartRegressor(RegressorMixin, _Cart):
    """A regression tree, grown and pruned by squared error, with the same rule as `CartClassifier`."""

    _grower = DecisionTreeRegressor

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rows that share a value of `groups` stay together in the inner folds."""
        X, y = validate_data(self, X, y, y_numeric=True, **_INPUT)
        return self._fit(X, y.astype(float), np.zeros(len(y)), groups)

    def predict(self, X: Any) -> np.ndarray:
        return self._leaf_values(X)[:, 0]

    @staticmethod
    def _risk(tree: Any) -> np.ndarray:
        return tree.n_node_samples * tree.impurity

    @staticmethod
    def _losses(grown: Any, nodes: np.ndarray, y: np.ndarray) -> np.ndarray:
        return (grown.tree_.value[nodes, 0, 0] - y) ** 2
