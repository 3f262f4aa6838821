"""Leave one row, or one group, out."""

from __future__ import annotations

import numpy as np

from foldwise.resampling.inputs import SplitInputs, positions_by_label
from foldwise.resampling.scheme import Scheme, Traits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T


@register
class LeaveOneOut(Scheme):
    """Test each unit in turn on a fit to all the others."""

    name = "loo"

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=False, pools_predictions=True)

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        tests = positions_by_label(inputs.unit_of_row)
        return [Split(inputs.rows, test, fold=fold) for fold, test in enumerate(tests)]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        return "leave-one-out" if inputs.groups is None else "leave-one-group-out"
