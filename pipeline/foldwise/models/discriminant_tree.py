"""What QUEST and FACT share: a tree that splits one input at a time, be it numeric or categorical."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_INPUT: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    """Sends each row to a branch by one input. A missing value is replaced by `fill` first."""

    feature: int
    fill: float  # the mean of the node's training rows, or their commonest level
    cuts: np.ndarray | None = None  # ascending; a number goes to the first branch whose cut it does not pass
    by_distance: bool = False  # the cuts apply to the distance from `fill`
    branch_of_level: dict[float, int] | None = None  # a level that the node never saw counts as missing

    @classmethod
    def on_numbers(cls, feature: int, x: np.ndarray, cuts: np.ndarray, by_distance: bool = False) -> Rule:
        """Return the rule that cuts a numeric input, whose values at the node are `x`."""
        return cls(feature, float(np.nanmean(x)), cuts, by_distance)

    @classmethod
    def on_levels(cls, feature: int, codes: np.ndarray, scores: np.ndarray, cuts: np.ndarray) -> Rule:
        """Return the rule that sorts levels as `cuts` sort the `scores` of their rows."""
        known = ~np.isnan(codes)
        levels, first, counts = np.unique(codes[known], return_index=True, return_counts=True)
        branches = np.searchsorted(cuts, scores[known][first])
        # Of equally common levels the first to occur is taken, so that their names do not matter.
        commonest = levels[np.lexsort((first, -counts))[0]]
        return cls(feature, commonest, branch_of_level=dict(zip(levels, branches.tolist(), strict=True)))

    def branches(self, x: np.ndarray) -> np.ndarray:
        """Return the branch of each value."""
        if self.branch_of_level is not None:
            levels = np.fromiter(self.branch_of_level, float)
            places = np.searchsorted(levels, np.where(np.isin(x, levels), x, self.fill))
            return np.fromiter(self.branch_of_level.values(), np.intp)[places]
        assert self.cuts is not None
        x = np.where(np.isnan(x), self.fill, x)
        return np.searchsorted(self.cuts, np.abs(x - self.fill) if self.by_distance else x)

    def describe(self, branch: int, name: str, levels: Sequence[Any] | None, ordered: bool) -> str:
        """Return the condition that leads to `branch`, in words."""
        if self.branch_of_level is not None:
            codes = [int(code) for code, to in self.branch_of_level.items() if to == branch]
            return f"{name} in {{{', '.join(str(levels[code] if levels else code) for code in codes)}}}"
        assert self.cuts is not None
        cuts = [f"{cut:.6g}" for cut in self.cuts]
        if self.by_distance:
            name = f"|{'position of ' if ordered else ''}{name} - {self.fill:.6g}|"
        elif ordered and levels:
            cuts = [str(levels[int(cut)]) for cut in self.cuts]
        if branch == 0:
            return f"{name} <= {cuts[0]}"
        if branch == len(cuts):
            return f"{name} > {cuts[-1]}"
        return f"{cuts[branch - 1]} < {name} <= {cuts[branch]}"


@dataclass(eq=False, slots=True)
class Node:
    """A node's training rows in each class and, unless it is a leaf, its rule and its children's numbers."""

    counts: np.ndarray
    rule: Rule | None = None
    children: tuple[int, ...] = ()


def descend(nodes: Sequence[Node], X: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the number of each node that rows of `X` reach, with those rows."""
    waiting = [(0, np.arange(len(X)))]
    while waiting:
        number, rows = waiting.pop()
        yield number, rows
        if (rule := nodes[number].rule) is not None:
            branches = rule.branches(X[rows, rule.feature])
            reached = [rows[branches == branch] for branch in range(len(nodes[number].children))]
            waiting += [pair for pair in zip(nodes[number].children, reached, strict=True) if pair[1].size]


class DiscriminantTree(ClassifierMixin, BaseEstimator):
    """The base of both classifiers. A subclass says by which rule a node splits.

    The categorical inputs are a DataFrame's columns of categories or text, and the columns at the positions
    `categorical_features`. Categories with an order count as numbers: their positions in it.
    """

    size_unit_ = "leaves"
    categorical_features: Sequence[int] | None
    max_depth: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the shares of the classes among the training rows of each row's leaf."""
        check_is_fitted(self)
        X = validate_data(self, self._coded(X), reset=False, **_INPUT)
        counts = np.empty((len(X), len(self.classes_)))
        for number, rows in descend(self.nodes_, X):
            if self.nodes_[number].rule is None:
                counts[rows] = self.nodes_[number].counts
        return counts / counts.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        """Return the commonest class of each row's leaf."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def to_text(self, class_names: Sequence[Any] | None = None) -> str:
        """Return the tree with a line for each branch. A leaf gives its class and its rows in each class."""
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in range(self.n_features_in_)])
        classes = self.classes_ if class_names is None else class_names
        lines, waiting = [], [(0, -1, "all rows")]
        while waiting:
            number, depth, line = waiting.pop()
            node = self.nodes_[number]
            if node.rule is None:
                line += f": {classes[int(node.counts.argmax())]} ({', '.join(map(str, node.counts))})"
            else:
                at = node.rule.feature
                about = names[at], self.levels_.get(at), at in self.levels_ and not self.is_categorical_[at]
                for branch, child in reversed(list(enumerate(node.children))):
                    waiting.append((child, depth + 1, node.rule.describe(branch, *about)))
            if number or node.rule is None:
                lines.append("|   " * depth + line)
        return "\n".join(lines)

    def _choose_rule(self, X: np.ndarray, y: np.ndarray) -> Rule | None:
        """Return the rule that splits a node of these rows, or None to leave it a leaf."""
        raise NotImplementedError

    def _learn_inputs(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the inputs as numbers, with levels numbered from 0, and the classes' positions."""
        if self.max_depth is not None:
            check_scalar(self.max_depth, "max_depth", Integral, min_val=1)
        self.levels_: dict[int, list[Any]] = {}
        ordered = []
        named = list(self.categorical_features if self.categorical_features is not None else ())
        if named or isinstance(X, pd.DataFrame):
            frame = pd.DataFrame(X)
            if not all(isinstance(at, int | np.integer) and 0 <= at < frame.shape[1] for at in named):
                raise ValueError(
                    f"categorical_features is {named}. Give positions from 0 to {frame.shape[1] - 1}."
                )
            for at, (_, column) in enumerate(frame.items()):
                if at in named or column.dtype.kind == "O":
                    categories = pd.Categorical(column)
                    self.levels_[at] = categories.categories.tolist()
                    ordered += [at] if categories.ordered and at not in named else []
        X, y = validate_data(self, self._coded(X), y, **_INPUT)
        check_classification_targets(y)
        self.is_categorical_ = np.isin(np.arange(X.shape[1]), list(self.levels_.keys() - ordered))
        self.classes_, y = np.unique(y, return_inverse=True)
        return X, y

    def _coded(self, X: Any) -> Any:
        """Replace levels by their numbers, and a level that training lacked by NaN."""
        if not self.levels_:
            return X
        frame = pd.DataFrame(X, copy=True)
        for at, levels in self.levels_.items():
            if at < frame.shape[1]:  # scikit-learn's check reports too few columns
                codes = pd.Index(levels, dtype=object).get_indexer(frame.iloc[:, at].astype(object))
                frame.isetitem(at, np.where(codes < 0, np.nan, codes))
        return frame

    def _grow(self, X: np.ndarray, y: np.ndarray) -> list[Node]:
        """Return the nodes of the full tree. Children are numbered after their parents."""
        classes = len(self.classes_)
        nodes = [Node(np.bincount(y, minlength=classes))]
        waiting = [(nodes[0], np.arange(len(y)), 0)]
        while waiting:
            node, rows, depth = waiting.pop()
            if depth == self.max_depth or np.count_nonzero(node.counts) < 2:
                continue
            if (rule := self._choose_rule(X[rows], y[rows])) is None:
                continue
            branches = rule.branches(X[rows, rule.feature])
            sizes = np.bincount(branches, minlength=2 if rule.cuts is None else len(rule.cuts) + 1)
            if not sizes.all():  # the values differ by no more than rounding
                continue
            node.rule, node.children = rule, tuple(range(len(nodes), len(nodes) + len(sizes)))
            for branch in range(len(sizes)):
                part = rows[branches == branch]
                nodes.append(Node(np.bincount(y[part], minlength=classes)))
                waiting.append((nodes[-1], part, depth + 1))
        return nodes

    def _keep(self, nodes: list[Node]) -> None:
        self.nodes_ = nodes
        self.model_size_ = sum(node.rule is None for node in nodes)
