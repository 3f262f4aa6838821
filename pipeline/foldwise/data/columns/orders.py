"""Columns whose levels have an order, declared by the key `ordered`, by the file or by a pandas dtype."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from foldwise.data import cells
from foldwise.data.columns.labels import Labels, read_labels
from foldwise.data.dataset import Notice
from foldwise.data.entry import ReadOptions
from foldwise.data.label_matching import match_label
from foldwise.data.table import RawTable, format_names
from foldwise.errors import InputError


def with_orders(table: RawTable, given: Mapping[str, tuple[str, ...]], options: ReadOptions) -> RawTable:
    """Return `table` with the orders that an entry gives, in place of any that its files declare.

    An order that one file declares is given up, with a warning, if another file has further levels.
    """
    orders, notices = {}, []
    for name, order in table.ordered.items():
        if name in given or name not in table.columns:
            continue
        levels = read_labels(table, name, options, ()).levels if table.parts else ()
        if others := [level for level, rank in zip(levels, _ranks(levels, order), strict=True) if rank < 0]:
            message = (
                f"The levels of {name!r} are taken as unordered, since the order that {table.source} "
                f"declares lacks {format_names(others)}. List them all under ordered."
            )
            notices.append(Notice("warning", "ordered", message))
        else:
            orders[name] = order
    return replace(table, ordered=orders | dict(given)).with_notices(*notices)


def read_levels(table: RawTable, name: str, options: ReadOptions, default_na: frozenset[str]) -> Labels:
    """Read a column as labels. If it is ordered, its levels are all the declared ones, in their order."""
    order = table.ordered.get(name)
    if order is None:
        return read_labels(table, name, options, default_na)
    labels = read_labels(table, name, options, default_na - set(order))
    ranks = _ranks(labels.levels, order)
    if -1 in ranks:
        code = ranks.index(-1)
        raise InputError(
            f"{table.locate(int(np.argmax(labels.codes == code)))}: column {name!r} has the level "
            f"{labels.levels[code]!r}, which is not in its order ({format_names(order)}). Add it under "
            "ordered, or list it under missing if it stands for no value."
        )
    spelled = dict(zip(ranks, labels.levels, strict=True))
    unused = {"", *labels.na_values, *table.missing_marks(name, options)}
    kept = [rank for rank, level in enumerate(order) if rank in spelled or level not in unused]
    codes = np.append(np.searchsorted(kept, ranks), -1)[labels.codes]
    return replace(labels, codes=codes, levels=tuple(spelled.get(rank, order[rank]) for rank in kept))


def without_unused_levels(labels: Labels) -> Labels:
    """Return `labels` with only the levels that some row has, in the same order."""
    used = np.unique(labels.codes[labels.codes >= 0])
    codes = np.where(labels.codes < 0, -1, np.searchsorted(used, labels.codes))
    return replace(labels, codes=codes, levels=tuple(labels.levels[code] for code in used))


def _ranks(levels: Sequence[str], order: Sequence[str]) -> list[int]:
    """Return the position in `order` of each of the `levels`, or -1.

    YAML may have changed a level's spelling, so those without an exact match are matched as labels are.
    """
    position = {cells.clean_text(level): rank for rank, level in enumerate(order)}
    ranks = {level: position.get(level, -1) for level in levels}
    for written, rank in position.items():
        unmatched = [] if written in ranks else [level for level in levels if ranks[level] < 0]
        if (found := match_label(written, unmatched)) is not None:
            ranks[unmatched[found]] = rank
    return list(ranks.values())
