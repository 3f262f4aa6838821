"""The splits that come with the data."""

from __future__ import annotations

import numpy as np

from foldwise.errors import InputError
from foldwise.formatting import count
from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import Scheme, Traits, register
from foldwise.resampling.split import Split
from foldwise.resampling.split_tests import CORRECTED_T


@register
class Predefined(Scheme):
    """Use a given test set, given pairs of files, or a fold column."""

    name = "predefined"
    advice = "Correct the given splits, or draw new ones with resampling=repeated_kfold."

    @property
    def traits(self) -> Traits:
        return Traits(test=CORRECTED_T, time_ordered=False, given_splits=True)

    def split(self, inputs: SplitInputs, random: np.random.RandomState) -> list[Split]:
        """Number the given splits as folds of one repeat, until a row is tested again and starts the next."""
        if not inputs.given_splits:
            raise InputError(
                f"{inputs.where} comes with no test set or folds, which resampling=predefined needs. "
                "Give it a test_path or a fold_column, or use resampling=auto."
            )
        splits = []
        tested = np.zeros(inputs.rows, dtype=bool)
        repeat = fold = 0
        for number, pair in enumerate(inputs.given_splits, start=1):
            train, test = (_row_numbers(inputs, side, number) for side in pair)
            if tested[test].any():
                tested[:] = False
                repeat, fold = repeat + 1, 0
            tested[test] = True
            splits.append(Split.of(inputs.rows, train, test, repeat, fold))
            fold += 1
        return splits

    def describe(self, inputs: SplitInputs, formal: bool) -> str:
        given = inputs.given_splits
        if len(given) != 1:
            return count(len(given), "given split")
        return "the given test set" if formal else f"the given test set of {count(len(given[0][1]), 'row')}"

    def time_gap(self, has_time: bool) -> int | None:
        """With a time column, the given test rows are taken to lie in the future."""
        return 0 if has_time else None


def _row_numbers(inputs: SplitInputs, side: np.ndarray, number: int) -> np.ndarray:
    rows = np.asarray(side)
    whole = rows.ndim == 1 and rows.dtype.kind in "iu"
    if rows.size and not (whole and rows.min() >= 0 and rows.max() < inputs.rows):
        raise InputError(
            f"{inputs.where}: given split {number} holds something other than row numbers. "
            f"Give whole numbers from 0 to {inputs.rows - 1}."
        )
    return rows.astype(np.intp, copy=False)
