"""Growing a forest's trees with scikit-learn's compiled builder, without the checks around each one.

All our use of that private interface is here. Nothing in this module is trusted until `forests` has
compared its trees with scikit-learn's own.
"""

from __future__ import annotations

import math
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier
from sklearn.tree import _classes as compiled
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

MAX_INT = np.iinfo(np.int32).max


class TreeGrower:
    """Grows the trees of any forest that differs from the fitted `pilot` only in their number.

    The pilot has checked the data and the parameters, and has settled the weights and the sample sizes.
    """

    def __init__(self, pilot: Any, X: Any, y: np.ndarray) -> None:
        self._pilot, self._template = pilot, pilot.estimators_[0]
        self._X = check_array(X, dtype=np.float32, accept_sparse="csc", ensure_all_finite=False)
        if sparse.issparse(self._X):
            self._X.sort_indices()
        self._missing = self._template._compute_missing_values_in_feature_mask(self._X)
        self._classifies = is_classifier(pilot)
        targets = np.searchsorted(pilot.classes_, y) if self._classifies else y
        self._y = np.array(targets, dtype=float).reshape(-1, 1)
        self._classes = np.array([len(pilot.classes_) if self._classifies else 1], dtype=np.intp)
        self._weights = getattr(pilot, "_sample_weight", None)
        self._chances = None if self._weights is None else self._weights / self._weights.sum()
        self._min_leaf = self._rows(pilot.min_samples_leaf)
        self._min_split = max(self._rows(pilot.min_samples_split), 2 * self._min_leaf)
        self._signs = None
        if pilot.monotonic_cst is not None:  # the builder constrains the first class's probability
            self._signs = np.array(pilot.monotonic_cst, dtype=np.int8) * (-1 if self._classifies else 1)
        self._seeds = np.random.RandomState(pilot.random_state)
        self._random = np.random.RandomState(0)  # seeding it again costs a tenth of making another

    def grow(self, count: int) -> list[Any]:
        """Return the forest's next `count` trees, as fitted estimators."""
        return [self._fitted(seed) for seed in self._seeds.randint(MAX_INT, size=count).tolist()]

    def _fitted(self, seed: int) -> Any:
        template = self._template
        tree = object.__new__(type(template))
        vars(tree).update(vars(template), random_state=seed, tree_=self._build(seed))
        if self._classifies:  # each has its own, which counts in the forest's bytes
            tree.classes_, tree.n_classes_ = template.classes_.copy(), self._classes[0]
        if tree.ccp_alpha:
            tree._prune_tree()
        return tree

    def _build(self, seed: int) -> Any:
        tree, weights, rows = self._template, self._row_weights(seed), len(self._y)
        min_weight = 0.0
        if tree.min_weight_fraction_leaf:
            min_weight = tree.min_weight_fraction_leaf * (rows if weights is None else weights.sum())
        if self._classifies:
            criterion = compiled.CRITERIA_CLF[tree.criterion](1, self._classes)
        else:
            criterion = compiled.CRITERIA_REG[tree.criterion](1, rows)
        self._random.seed(seed)
        splitters = compiled.DENSE_SPLITTERS if type(self._X) is np.ndarray else compiled.SPARSE_SPLITTERS
        splitter = splitters[tree.splitter](
            criterion, tree.max_features_, self._min_leaf, min_weight, self._random, self._signs
        )
        limits = splitter, self._min_split, self._min_leaf, min_weight, tree.max_depth or MAX_INT
        if tree.max_leaf_nodes is None:
            builder = compiled.DepthFirstTreeBuilder(*limits, tree.min_impurity_decrease)
        else:
            builder = compiled.BestFirstTreeBuilder(*limits, tree.max_leaf_nodes, tree.min_impurity_decrease)
        nodes = compiled.Tree(self._X.shape[1], self._classes, 1)
        builder.build(nodes, self._X, self._y, weights, self._missing)
        return nodes

    def _row_weights(self, seed: int) -> np.ndarray | None:
        """Return how often each row is in the tree's bootstrap sample, or else the forest's weights."""
        pilot, rows = self._pilot, len(self._y)
        if not pilot.bootstrap:
            return None if self._weights is None else np.asarray(self._weights, dtype=float)
        self._random.seed(seed)
        if self._chances is None:
            drawn = self._random.randint(0, rows, pilot._n_samples_bootstrap)
        else:
            drawn = self._random.choice(rows, pilot._n_samples_bootstrap, p=self._chances)
        counts = np.bincount(drawn, minlength=rows).astype(float)
        if pilot.class_weight == "balanced_subsample":
            counts *= compute_sample_weight("balanced", self._y, indices=drawn)
        return counts

    def _rows(self, limit: Any) -> int:
        """Return a limit that is a number of rows, or a fraction of them, as a number."""
        return int(limit) if isinstance(limit, Integral) else math.ceil(limit * len(self._y))


def running_means(pilot: Any, trees: list[Any], X: Any, sizes: set[int]) -> dict[int, np.ndarray]:
    """Return the mean output of the first trees, for each of `sizes`. It adds in the forest's own order."""
    X = pilot._validate_X_predict(X)
    total, means = np.zeros((X.shape[0], trees[0].tree_.max_n_classes)), {}
    for size, tree in enumerate(trees, 1):
        total += tree.tree_.predict(X)
        if size in sizes:
            means[size] = (total if is_classifier(pilot) else total[:, 0]) / size
    return means
