"""What one fit gives: its predictions, and the facts that are kept with them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

ScoreKind = Literal["", "proba", "decision"]
Status = Literal["ok", "failed", "timeout"]

FIT_MEASURES = ("fit_seconds", "predict_seconds", "model_size", "model_bytes")  # fields of a FitResult


@dataclass(frozen=True, eq=False, slots=True)
class Predictions:
    """A model's output for some rows, from the worker through the cache and the folder to the metrics.

    `y_score` has a column for each of the data set's classes. A class that the training rows lacked has
    probability 0, or a decision value of -inf. A two-class decision value d is held as (-d, d).
    """

    y_pred: np.ndarray  # positions in the data set's classes, or float predictions
    y_score: np.ndarray | None = None
    score_kind: ScoreKind = ""  # empty without `y_score`

    def __len__(self) -> int:
        return len(self.y_pred)

    def take(self, rows: np.ndarray | slice) -> Predictions:
        """Return the predictions at those positions."""
        y_score = self.y_score
        return Predictions(self.y_pred[rows], None if y_score is None else y_score[rows], self.score_kind)

    @staticmethod
    def concatenate(parts: Sequence[Predictions], score_kind: ScoreKind | None = None) -> Predictions:
        """Join `parts` end to end, with scores of `score_kind`: by default, the kind that all can serve."""
        y_pred = np.concatenate([part.y_pred for part in parts])
        y_pred = y_pred.astype(np.intp if y_pred.dtype.kind in "iu" else float, copy=False)
        kind = common_score_kind(parts) if score_kind is None else score_kind
        y_score, start = None, 0
        for part in parts:  # one at a time, since each may come from a file
            if not kind or (scores := part.y_score) is None:
                return Predictions(y_pred)
            if y_score is None:
                y_score = np.empty((len(y_pred), scores.shape[1]))
            y_score[start : start + len(part)] = scores
            start += len(part)
        return Predictions(y_pred, y_score, kind)


def common_score_kind(parts: Sequence[Predictions]) -> ScoreKind:
    """Return the kind of score that all `parts` can serve.

    Tuning can pick candidates of both kinds. A probability also ranks rows, so it can pass as a decision.
    """
    kinds = {part.score_kind for part in parts}
    return "" if "" in kinds else "proba" if kinds == {"proba"} else "decision"


@dataclass(frozen=True, eq=False, slots=True)
class FitResult:
    """One model on one split. A fit that failed has a `reason` and no predictions."""

    status: Status = "ok"
    reason: str = ""
    test: Predictions | None = None  # in the order of the split's test rows
    train: Predictions | None = None  # of its training rows, if the scheme asks for those
    score: float = np.nan  # of an inner fit, in place of its predictions
    alone: bool = True  # False when work was shared. The times are then NaN, but for a timed split's search
    fit_seconds: float = np.nan  # CPU time
    predict_seconds: float = np.nan
    model_size: float = np.nan  # in `size_unit`
    size_unit: str = ""
    model_bytes: float = np.nan
    chosen: dict[str, Any] = field(default_factory=dict)  # tuned hyperparameters, and "threshold"
    warnings: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()  # failures that it went on without; with any, it is never cached
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # what probes found, by their names
