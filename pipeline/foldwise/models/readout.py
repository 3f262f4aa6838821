"""All that lies between a fitted estimator and a model's predictions, for test rows and new rows alike."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sklearn

from foldwise.models.calibration import Calibration
from foldwise.models.decisions import least_cost_labels, threshold_labels
from foldwise.models.fitted import Labels, predict
from foldwise.predictions import Predictions


@dataclass(frozen=True, eq=False)
class Readout:
    """How an estimator is asked, and how its answer is calibrated and then turned into a decision."""

    classes: int  # of the data set; 0 for regression
    train_classes: np.ndarray | None
    labels: Labels | None = None
    config: dict[str, Any] = field(default_factory=dict)  # scikit-learn's settings during the fit
    prefers_decision: bool = False  # a calibration starts from decision values, where there are any
    calibration: Calibration | None = None
    positive: int | None = None
    threshold: float | None = None
    costs: np.ndarray | None = None  # set when deciding by least expected cost

    def predict(self, estimator: Any, X: Any) -> tuple[Predictions, float]:
        """Return the predictions for the estimator's inputs `X`, and the time that it took to label them."""
        with sklearn.config_context(**self.config):
            predictions, seconds = predict(
                estimator, X, self.train_classes, self.classes, self.labels, self.prefers_decision
            )
        if self.calibration is not None:
            predictions = self.calibration.apply(predictions)
        return self.decide(predictions), seconds

    def decide(self, predictions: Predictions) -> Predictions:
        """Return `predictions` with the labels that the costs or the threshold give, if either is set."""
        if predictions.y_score is not None and self.costs is not None:
            return replace(predictions, y_pred=least_cost_labels(predictions.y_score, self.costs))
        if predictions.y_score is not None and self.threshold is not None and self.positive is not None:
            y_pred = threshold_labels(predictions.y_score, self.threshold, self.positive)
            return replace(predictions, y_pred=y_pred)
        return predictions
