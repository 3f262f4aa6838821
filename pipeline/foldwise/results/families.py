"""Data sets on the same rows are one family, which counts once in a comparison over data sets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foldwise.results.records import DatasetRecord


def with_families(records: Sequence[DatasetRecord]) -> list[DatasetRecord]:
    """Return `records` with the families of those on the same rows joined, under the name of the first.

    A family that an entry names keeps its name, and two such families stay apart.
    """
    joined = {record.family: record.family for record in records}
    declared = {record.family for record in records if record.family_is_declared}
    marked = [record for record in records if record.row_marks and not record.variant]
    for position, record in enumerate(marked):
        for earlier in marked[:position]:
            first, second = joined[earlier.family], joined[record.family]
            if first == second or {first, second} <= declared:
                continue
            if (
                record.row_marks
                and earlier.row_marks
                and record.row_marks.shares_rows_with(earlier.row_marks)
            ):
                kept, ended = (second, first) if second in declared else (first, second)
                joined = {name: kept if family == ended else family for name, family in joined.items()}
    return [_moved(record, joined[record.family]) for record in records]


def _moved(record: DatasetRecord, family: str) -> DatasetRecord:
    if family == record.family or record.variant:
        return replace(record, family=family)
    message = (
        f"It is on the same rows as {family}, so they are one family and count once in a comparison over "
        "data sets. If they are independent, give each entry a `family` of its own."
    )
    notice = {"level": "note", "code": "same_rows", "message": message}
    others = (other for other in record.notices if other["code"] != notice["code"])
    return replace(record, family=family, notices=(*others, notice))
