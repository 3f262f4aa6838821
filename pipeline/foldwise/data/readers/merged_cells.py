"""Merged cells, which a workbook stores in their first cell alone."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

SheetRow = tuple[int, list[Any]]  # its number from 1, and its cells


@dataclass(frozen=True)
class Merge:
    """A range of merged cells. Rows count from 1 and columns from 0, and both ends belong to it."""

    top: int
    left: int
    bottom: int
    right: int


def fill_down(rows: Sequence[SheetRow], merges: Iterable[Merge], margin: int) -> int:
    """Copy each merged value down its first column, and return the number of cells filled.

    `rows` start at the sheet's column `margin`.
    """
    filled = 0
    for merge in merges:
        covered, j = _covered(rows, merge), merge.left - margin
        if covered and 0 <= j < len(covered[0]) and covered[0][j] is not None:
            for row in covered[1:]:
                row[j] = covered[0][j]
                filled += 1
    return filled


def fill_across(rows: Sequence[SheetRow], merges: Iterable[Merge], margin: int, names: Sequence[str]) -> int:
    """Copy each merged value into the named columns that it spans, and return the number of cells filled.

    A value that is alone in its row is a heading or a note, and stays where it is.
    """
    filled = 0
    for merge in merges:
        left, right = merge.left - margin, min(merge.right - margin, len(names) - 1)
        for row in _covered(rows, merge) if 0 <= left < right else ():
            if row[left] is not None and sum(cell is not None for cell in row) > 1:
                for j in filter(names.__getitem__, range(left + 1, right + 1)):
                    row[j] = row[left]
                    filled += 1
    return filled


def _covered(rows: Sequence[SheetRow], merge: Merge) -> list[list[Any]]:
    """Return the rows that `merge` spans, or none if its first row is not among `rows`."""
    start = bisect_left(rows, merge.top, key=lambda row: row[0])
    spanned = rows[start : bisect_right(rows, merge.bottom, key=lambda row: row[0])]
    return [row for _, row in spanned] if spanned and spanned[0][0] == merge.top else []
