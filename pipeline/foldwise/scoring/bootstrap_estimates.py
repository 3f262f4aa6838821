"""The four bootstrap estimates of a score, from one set of replicates (Efron and Tibshirani 1997)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.metrics.batch import Batch
from foldwise.metrics.metric import Loss, Metric

OUT_OF_BAG_WEIGHT, IN_BAG_WEIGHT = 0.632, 0.368


@dataclass(frozen=True)
class BootstrapEstimates:
    """The columns of bootstrap.csv, all in the metric's own unit and direction."""

    b632: float = np.nan
    b632plus: float = np.nan
    per_replicate: float = np.nan
    oob: float = np.nan
    apparent: float = np.nan
    no_information: float = np.nan


@dataclass(frozen=True, eq=False)
class Replicates:
    """One model's predictions under the bootstrap."""

    test: Batch  # the out-of-bag rows, a subset for each replicate
    row: np.ndarray  # the row number of each row of `test`
    train: Batch | None  # each replicate's own training rows, copies included
    apparent: Batch | None  # one fit on all rows, tested on all rows

    def estimate(self, metric: Metric, scores: np.ndarray) -> BootstrapEstimates:
        """Return the estimates, given the out-of-bag `scores`. Only a mean loss has a .632+ form."""
        if metric.loss:
            return self._estimate_loss(metric, metric.loss)
        counted = self.test.sizes > 0
        if metric.needs == "prediction" and not metric.source:
            oob = float(metric.score(self._by_row)[0])
        else:  # scores of different fits cannot be ranked together, and a user's function takes whole rows
            oob = mean_score(metric, scores[counted])
        apparent = float(metric.score(self.apparent)[0]) if self.apparent else np.nan
        train = metric.score(self.train) if self.train else np.nan
        return BootstrapEstimates(
            b632=OUT_OF_BAG_WEIGHT * oob + IN_BAG_WEIGHT * apparent,
            per_replicate=mean_score(metric, (OUT_OF_BAG_WEIGHT * scores + IN_BAG_WEIGHT * train)[counted]),
            oob=oob,
            apparent=apparent,
        )

    @cached_property
    def _by_row(self) -> Batch:
        """The out-of-bag predictions, weighted so that each row counts once in all."""
        copies = 1 / np.bincount(self.row)[self.row]
        return Batch.whole(self.test.rows, self.test.predictions, self.test.context, copies)

    def _estimate_loss(self, metric: Metric, loss: Loss) -> BootstrapEstimates:
        """Form the estimates on the mean loss, and only then turn them into RMSE, accuracy and so on."""

        def mean_loss(batch: Batch | None) -> float:
            with np.errstate(invalid="ignore"):
                return mean_score(metric, loss.mean(batch)[batch.sizes > 0]) if batch else np.nan

        oob, apparent = mean_loss(self._by_row), mean_loss(self.apparent)
        chance = loss.no_information(self.apparent) if self.apparent else np.nan
        b632 = OUT_OF_BAG_WEIGHT * oob + IN_BAG_WEIGHT * apparent
        per_replicate = OUT_OF_BAG_WEIGHT * mean_loss(self.test) + IN_BAG_WEIGHT * mean_loss(self.train)
        b632plus = np.nan if np.isnan(chance) else b632 + _overfitting_term(apparent, oob, chance)
        losses = np.array([b632, b632plus, per_replicate, oob, apparent, chance])
        return BootstrapEstimates(*metric.from_loss(losses, self.apparent or self._by_row).tolist())


def mean_score(metric: Metric, scores: np.ndarray) -> float:
    """Return the mean of `scores`. Only a metric of rankings may leave out those that are undefined."""
    if metric.needs == "score":
        scores = scores[~np.isnan(scores)]
    return float(scores.mean()) if len(scores) else np.nan


def _overfitting_term(apparent: float, oob: float, chance: float) -> float:
    """Return what .632+ adds to .632. The guards keep the relative overfitting rate within [0, 1]."""
    if not (oob > apparent and chance > apparent):
        return 0.0
    excess = min(oob, chance) - apparent
    rate = excess / (chance - apparent)
    return excess * IN_BAG_WEIGHT * OUT_OF_BAG_WEIGHT * rate / (1 - IN_BAG_WEIGHT * rate)
