"""The rule by which Lim, Loh and Shih (2000) chose a scheme for each data set."""

from __future__ import annotations

from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme, Traits, register
from foldwise.resampling.schemes.kfold import KFold
from foldwise.resampling.schemes.predefined import Predefined

MIN_TEST_ROWS = 1_000


@register
class Lim(Scheme):
    """A large given test set, else one 10-fold cross-validation."""

    name = "lim"

    @property
    def traits(self) -> Traits:
        return Traits(test=None, time_ordered=False, given_splits=True)

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        if inputs.given_splits and min(len(test) for _, test in inputs.given_splits) >= MIN_TEST_ROWS:
            return Predefined(), f"{MIN_TEST_ROWS:,} test rows or more"
        chosen, _ = KFold(folds=max(2, min(10, inputs.units))).resolve(inputs)
        return chosen, f"no given test set of {MIN_TEST_ROWS:,} rows"
