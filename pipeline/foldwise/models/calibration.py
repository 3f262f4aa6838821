"""Turning a model's scores into probabilities, by maps that are learned from held-out rows.

Each class is calibrated against the rest, and the results are scaled to sum to 1, as in scikit-learn's
`CalibratedClassifierCV`.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special
from sklearn.isotonic import IsotonicRegression

from foldwise.models.fitted import from_probabilities
from foldwise.predictions import Predictions, ScoreKind


@dataclass(frozen=True)
class Sigmoid:
    """A logistic curve of the score."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: np.ndarray, is_class: np.ndarray, weights: np.ndarray) -> Sigmoid:
        """Fit Platt's targets, which stop short of 0 and 1 so that the slope stays finite."""
        inside, outside = weights[is_class].sum(), weights[~is_class].sum()
        targets = np.where(is_class, (inside + 1) / (inside + 2), 1 / (outside + 2))
        shares = weights / weights.sum()
        center = shares @ scores
        spread = np.sqrt(shares @ (scores - center) ** 2)
        base_rate = float(special.logit(shares @ targets))
        if spread <= 1e-12 * np.abs(scores).max():  # equal but for rounding
            return cls(0.0, base_rate)
        inputs = np.column_stack([(scores - center) / spread, np.ones(len(scores))])

        def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            logits = inputs @ coefficients
            gradient = (shares * (special.expit(logits) - targets)) @ inputs
            return shares @ (np.logaddexp(0, logits) - targets * logits), gradient

        options = {"gtol": 1e-10, "ftol": 1e-15}
        found = optimize.minimize(loss, [0, base_rate], jac=True, method="L-BFGS-B", options=options).x
        return cls(float(found[0] / spread), float(found[1] - found[0] * center / spread))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(special.expit(self.slope * scores + self.intercept))


@dataclass(frozen=True, eq=False)
class Isotonic:
    """A rising line through points, which is level beyond its ends."""

    scores: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def fit(cls, scores: np.ndarray, is_class: np.ndarray, weights: np.ndarray) -> Isotonic:
        """Fit the rising curve of least squared error."""
        fitted = IsotonicRegression().fit(scores, is_class.astype(float), weights)
        return cls(fitted.X_thresholds_, fitted.y_thresholds_)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(scores, self.scores, self.probabilities))


CURVES: dict[str, type[Sigmoid] | type[Isotonic]] = {"sigmoid": Sigmoid, "isotonic": Isotonic}


@dataclass(frozen=True, eq=False)
class Calibration:
    """A curve for each class that the training rows held. Of two classes, the second has the only one."""

    train_classes: np.ndarray
    curves: dict[int, Sigmoid | Isotonic]
    score_kind: ScoreKind  # what the curves take

    @classmethod
    def fit(
        cls,
        method: str,
        held_out: Predictions,
        y: np.ndarray,
        weights: np.ndarray | None,
        train_classes: np.ndarray,
    ) -> Calibration:
        """Learn from the scores of rows that the models behind them did not see.

        A row counts for a class only if its model knew the class, and so gave it a finite score.
        """
        if held_out.y_score is None:
            raise ValueError("`calibrate` needs a score for each class, and the fitted model gives none")
        weights = np.ones(len(y)) if weights is None else weights
        curves = {}
        for position in train_classes[1:] if len(train_classes) == 2 else train_classes:
            scores = held_out.y_score[:, position]
            if (rows := np.isfinite(scores) & (weights > 0)).any():
                curves[int(position)] = CURVES[method].fit(scores[rows], y[rows] == position, weights[rows])
        if not curves:
            raise ValueError("`calibrate` has nothing to learn from: the inner test rows all have weight 0")
        return cls(train_classes, curves, held_out.score_kind)

    def apply(self, predictions: Predictions) -> Predictions:
        """Return the calibrated probabilities, and the most probable classes."""
        scores = predictions.y_score
        if scores is None or predictions.score_kind != self.score_kind:
            raise ValueError("`calibrate` needs one kind of score, and the inner fits gave another")
        known = self.train_classes
        probabilities = np.zeros((len(scores), len(known)))
        for position, curve in self.curves.items():
            finite = np.isfinite(scores[:, position])
            probabilities[finite, np.searchsorted(known, position)] = curve(scores[finite, position])
        if len(known) == 2:
            probabilities[:, 0] = 1 - probabilities[:, 1]
        else:
            probabilities[~probabilities.any(axis=1)] = 1
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return from_probabilities(probabilities, known, scores.shape[1])
