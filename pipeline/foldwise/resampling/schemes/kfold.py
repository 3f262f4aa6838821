"""k-fold cross-validation, once or repeated."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from foldwise.errors import InputError
from foldwise.resampling.inputs import SplitInputs, positions_by_label
from foldwise.resampling.partitions import distinct_partitions, draw_folds
from foldwise.resampling.scheme import Folds, Repeats, Scheme, Traits, describe_splits, register
from foldwise.resampling.schemes.loo import LeaveOneOut
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.validation import Switch


class CrossValidation(Scheme):
    """What the two schemes share. A subclass gives `folds`, `repeats` and `stratify`."""

    if TYPE_CHECKING:
        folds: int = 10
        repeats: int = 1
        stratify: bool = True

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=False)

    @property
    def planned_splits(self) -> int:
        return self.folds * self.repeats

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        """With a fold for each unit there is one partition only, and one-row folds must be pooled."""
        if self.folds != inputs.units:
            return self, ""
        if inputs.units == inputs.rows:
            return LeaveOneOut(), ""
        return KFold(folds=self.folds, stratify=self.stratify), ""

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        if self.folds > inputs.units:
            raise InputError(
                f"{inputs.where} has {inputs.count_units(inputs.units)}, too few for {self.folds:,} "
                f"folds. Set resampling.folds={inputs.units} or less, or use resampling=auto."
            )
        inputs = inputs.stratified(self.stratify)
        partitions = distinct_partitions(lambda: draw_folds(inputs, self.folds, random), self.repeats)
        return [
            Split(inputs.rows, test, repeat=repeat, fold=fold)
            for repeat, fold_of_row in enumerate(partitions)
            for fold, test in enumerate(positions_by_label(fold_of_row))
        ]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        what = f"{self.folds}-fold cross-validation"
        return describe_splits(what, inputs, formal, repeats=self.repeats, stratify=self.stratify)

    def for_tuning(self, inputs: SplitInputs) -> Scheme:
        return self.model_copy(update={"folds": min(self.folds, inputs.units)})

    def rare_class_advice(self, units: int) -> str:
        if 2 <= units < self.folds:
            return f"With resampling.folds={units} every fold can hold every class."
        return ""


@register
class KFold(CrossValidation):
    """Cross-validation on one partition of the rows."""

    name = "kfold"
    repeats: ClassVar[int] = 1  # type: ignore[misc]

    folds: Folds = 10
    stratify: Switch = True


@register
class RepeatedKFold(CrossValidation):
    """Cross-validation on several different partitions of the rows."""

    name = "repeated_kfold"

    folds: Folds = 10
    repeats: Repeats = 10
    stratify: Switch = True
