"""Five repeats of 2-fold cross-validation, with Alpaydin's F test."""

from __future__ import annotations

import numpy as np

from foldwise.errors import InputError
from foldwise.references import ALPAYDIN_1999
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme, Traits, register
from foldwise.resampling.schemes.kfold import RepeatedKFold
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import SplitDependence, SplitTest
from foldwise.stats.student import Estimate, five_by_two_f
from foldwise.validation import Switch

REPEATS, FOLDS = 5, 2


class CombinedF(SplitTest):
    """The combined F test. It gives no interval, so those stay the corrected t's."""

    def applies(self, scores: np.ndarray, dependence: SplitDependence) -> bool:
        in_order = np.array_equal(dependence.repeat, np.repeat(np.arange(REPEATS), FOLDS))
        return in_order and len(dependence.distinct) == REPEATS * FOLDS and not np.isnan(scores).any()

    def p_values(self, differences: np.ndarray, estimate: Estimate) -> np.ndarray:
        _, p = five_by_two_f(differences.reshape(-1, REPEATS, FOLDS))
        return np.where(np.isnan(p), estimate.p, p)


FIVE_BY_TWO_F = CombinedF(
    "five_by_two_f",
    "5x2 cross-validation F test",
    "the combined 5×2 cross-validation F test",
    (ALPAYDIN_1999,),
)


@register
class FiveByTwo(Scheme):
    """Halve the rows in five different ways, and test each half on a fit to the other."""

    name = "five_by_two"

    stratify: Switch = True

    @property
    def traits(self) -> Traits:
        return Traits(test=FIVE_BY_TWO_F, time_ordered=False)

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        splits = self._as_kfold().split(inputs, random)
        if len(splits) < REPEATS * FOLDS:
            raise InputError(
                f"{inputs.where} has {inputs.count_units(inputs.units)}, too few to be halved evenly "
                "in the five different ways that five_by_two needs. Use resampling=loo or resampling=auto."
            )
        return splits

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        return self._as_kfold().describe(inputs, formal)

    def _as_kfold(self) -> RepeatedKFold:
        return RepeatedKFold(folds=FOLDS, repeats=REPEATS, stratify=self.stratify)
