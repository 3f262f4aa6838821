"""The splits that come with the data."""

from __future__ import annotations

from typing import Any

import numpy as np

from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.resampling import overlap
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme, Traits, register
from foldwise.resampling.schemes.five_by_two import FIVE_BY_TWO_F, REPEATS
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T


@register
class Predefined(Scheme):
    """Use a given test set, given pairs of files, a fold column or a role column."""

    name = "predefined"
    advice = "Correct the given splits, or draw new ones with resampling=repeated_kfold."
    tunes_on_valid_rows = True

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=False, given_splits=True)

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        return GivenSplits(five_by_two=True) if self.are_five_by_two(inputs) else self, ""

    def are_five_by_two(self, inputs: SplitInputs) -> bool:
        """Return whether the given splits halve the rows five times, as the combined F test needs."""
        if len(inputs.given_splits) != 2 * REPEATS:
            return False
        return overlap.are_halves(_pairs(inputs), self.in_repeats(inputs))

    def in_repeats(self, inputs: SplitInputs) -> overlap.Repeats:
        """Return the positions of the given splits of each repeat."""
        return overlap.as_repeats(_pairs(inputs), inputs.rows)

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        pairs = _pairs(inputs)
        return [
            Split.of(inputs.rows, *pairs[position], repeat, fold)
            for repeat, positions in enumerate(self.in_repeats(inputs))
            for fold, position in enumerate(positions)
        ]

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        given = _pairs(inputs)
        if len(given) == 1:
            what = "the given test set" + ("" if formal else f" of {count(len(given[0][1]), 'row')}")
            if self.tunes_on_valid_rows and (valid := inputs.row_data.valid) is not None:
                return f"{what}, with {count(int(valid.sum()), 'validation row')}"
            return what
        repeats = self.in_repeats(inputs)
        if 1 < len(repeats) < len(given) and overlap.are_partitions(given, repeats):
            return f"{len(repeats)} {'repeats of' if formal else 'x'} {len(repeats[0])} given folds"
        return count(len(given), "given split")

    def time_gap(self, has_time: bool) -> int | None:
        """With a time column, the given test rows are taken to lie in the future."""
        return 0 if has_time else None


class GivenSplits(Predefined):
    """Given splits with what was found out about them. Its fields are findings, and not settings."""

    five_by_two: bool = False

    @property
    def settings(self) -> dict[str, Any]:
        return {}

    @property
    def traits(self) -> Traits:
        test = FIVE_BY_TWO_F if self.five_by_two else CORRECTED_T
        return Traits(test=test, time_ordered=False, given_splits=True)


def _pairs(inputs: SplitInputs) -> overlap.Pairs:
    if not inputs.given_splits:
        raise InputError(
            f"{inputs.where} comes with no test set or folds, which resampling=predefined needs. "
            "Give it a test_path, a fold_column or a role_column, or use resampling=auto."
        )
    return [
        (_row_numbers(inputs, train, number), _row_numbers(inputs, test, number))
        for number, (train, test) in enumerate(inputs.given_splits, start=1)
    ]


def _row_numbers(inputs: SplitInputs, side: np.ndarray, number: int) -> np.ndarray:
    rows = np.asarray(side)
    whole = rows.ndim == 1 and rows.dtype.kind in "iu"
    if rows.size and not (whole and rows.min() >= 0 and rows.max() < inputs.rows):
        raise InputError(
            f"{inputs.where}: given split {number} holds something other than row numbers. "
            f"Give whole numbers from 0 to {inputs.rows - 1}."
        )
    return rows.astype(np.intp, copy=False)
