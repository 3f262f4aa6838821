"""What the user's own table says of each row. It goes to the results, and never to a fit."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa


@dataclass(frozen=True, eq=False)
class Subgroups:
    """A column that divides the rows into levels to score by."""

    values: pa.Array  # as the user wrote them
    levels: tuple[str, ...]
    codes: np.ndarray  # each row's position in `levels`


@dataclass(frozen=True, eq=False)
class SourceRows:
    """The columns that tie a data set's rows to the user's table. They are no part of its fingerprint."""

    # source_row; id, group and weight, if declared; file and file_row, if there are several files.
    columns: dict[str, pa.Array]
    subgroups: dict[str, Subgroups] = field(default_factory=dict)  # by the column's name


@dataclass(frozen=True)
class RowMarks:
    """Digests of a data set's first rows. Each field holds several, separated by spaces. See `row_marks`."""

    whole: str = ""  # of all columns together
    measured: str = ""  # of each irregular column of many fractions
    coded: str = ""  # of each other irregular column
    target: str = ""

    def shares_rows_with(self, other: RowMarks) -> bool:
        """Return whether the two data sets are on the same rows."""
        if _common(self.whole, other.whole):
            return True
        target = _common(self.target, other.target)
        measured, coded = (
            _common(self.measured, other.measured) - target,
            _common(self.coded, other.coded) - target,
        )
        shared = len(measured | coded)
        if target:
            return bool(measured) or shared >= 2
        # A few columns may have been added to unrelated tables, as noise from one seed is.
        narrower = min(len(f"{marks.measured} {marks.coded}".split()) for marks in (self, other))
        return shared >= 2 and 2 * shared > narrower


def _common(first: str, second: str) -> set[str]:
    return set(first.split()) & set(second.split())
