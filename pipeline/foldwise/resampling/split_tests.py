"""How a scheme gets a standard error and a p-value from the scores of its splits."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from foldwise.references import NADEAU_2003, Reference
from foldwise.stats.student import Estimate, corrected_t


@dataclass(frozen=True)
class StatisticalTest:
    """What a test is called in comparison.json, in a verdict and in a methods paragraph."""

    name: str
    title: str
    phrase: str  # completes "The models were compared by"; the citations follow it
    references: tuple[Reference, ...] = ()


@dataclass(frozen=True, eq=False)
class SplitDependence:
    """How far the scores of the splits depend on one another."""

    distinct: np.ndarray  # positions of the splits, with identical ones listed once
    test_train_ratio: float  # test rows over training rows; the smaller, the more the training sets overlap
    repeat: np.ndarray  # the repeat of each split


class SplitTest(StatisticalTest):
    """Inference from one score for each split: Nadeau and Bengio's corrected t, unless overridden.

    Scores have the splits on their last axis, and NaN where they are undefined. A scheme with statistics
    of its own subclasses this in its own file, and gets both its intervals and its tests from that.
    """

    def applies(self, scores: np.ndarray, dependence: SplitDependence) -> bool:
        """Return whether these models' scores can be compared. If not, the corrected t test is used."""
        return True

    def estimate(self, scores: np.ndarray, dependence: SplitDependence) -> Estimate:
        """Return the mean of one model's scores, or of two models' differences, with its standard error."""
        mean = corrected_t(scores, dependence.test_train_ratio).value
        spread = corrected_t(scores[..., dependence.distinct], dependence.test_train_ratio)
        return Estimate(mean, spread.se, spread.df)

    def from_variance_splits(
        self, scores: np.ndarray, repeat: np.ndarray, groups: int | None
    ) -> tuple[np.ndarray, float]:
        """Return standard errors and their degrees of freedom, for a scheme with splits of role "variance".

        `scores` and `repeat` are of those splits. `groups` is the number of groups, if any are declared.
        """
        raise NotImplementedError

    def p_values(self, differences: np.ndarray, estimate: Estimate) -> np.ndarray:
        """Return the two-sided p-value of each row of `differences`, whose `estimate` is given."""
        return estimate.p


CORRECTED_T = SplitTest(
    "corrected_t", "corrected resampled t test", "the corrected resampled t test", (NADEAU_2003,)
)
