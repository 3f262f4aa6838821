"""Which of a data set's inputs a model is given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the config imports this module, and a typo in it is refused before pandas is imported
    from foldwise.data.dataset import Column


@dataclass(frozen=True)
class Features:
    """The inputs that `keep` names, or all if it is empty, less those that `drop` names."""

    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.keep or self.drop)

    def __str__(self) -> str:
        return "; ".join(f"{verb} {', '.join(names)}" for verb, names in vars(self).items() if names)

    def positions(self, columns: Sequence[Column]) -> list[int]:
        """Return the positions of the chosen `columns`, in the data set's order."""
        if not self:
            return list(range(len(columns)))
        keep, drop = set(self.keep), set(self.drop)
        return [
            position
            for position, names in enumerate(map(names_of, columns))
            if drop.isdisjoint(names) and not (keep and keep.isdisjoint(names))
        ]


ALL_FEATURES = Features()


def source_of(column: Column) -> str:
    """Return the name of the user's column that an input comes from."""
    return column.date[0] if column.date else column.name


def names_of(column: Column) -> tuple[str, str]:
    """Return the names that refer to an input: its own, and that of the user's column."""
    return column.name, source_of(column)
