"""A random test set, drawn once or several times."""

from __future__ import annotations

import numpy as np

from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.partitions import distinct_partitions, draw_test_side
from foldwise.resampling.scheme import Repeats, Scheme, TestSize, Traits, describe_splits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T
from foldwise.validation import Switch


@register
class Holdout(Scheme):
    """Hold out a share, or a number, of the rows."""

    name = "holdout"

    test_size: TestSize = 1 / 3
    repeats: Repeats = 1
    stratify: Switch = True

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=False)

    @property
    def planned_splits(self) -> int:
        return self.repeats

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        if self.test_size >= inputs.rows:
            raise InputError(
                f"{inputs.where} has {inputs.rows:,} rows, so a test set of {self.test_size:,} leaves none "
                "to train on. Lower resampling.test_size, or give it as a share such as 0.25."
            )
        inputs = inputs.stratified(self.stratify)
        share = self.test_size if self.test_size < 1 else self.test_size / inputs.rows
        sides = distinct_partitions(lambda: draw_test_side(inputs, share, random), self.repeats)
        return [Split(inputs.rows, np.flatnonzero(side), repeat=repeat) for repeat, side in enumerate(sides)]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        size = self.test_size
        rows = f"{100 * size:.3g}% of the rows" if size < 1 else count(int(size), "row")
        return describe_splits(
            f"holdout of {rows}", inputs, formal, repeats=self.repeats, stratify=self.stratify
        )
