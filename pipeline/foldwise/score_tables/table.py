"""A table of scores made elsewhere."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """Imported scores. `values` has a row for each data set and a column for each model; NaN is missing."""

    name: str  # the file's name
    metric: str
    higher_is_better: bool
    values: pd.DataFrame
    # For a table with folds: by data set, a row for each (repeat, fold) and a column for each model.
    folds: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: tuple[str, ...] = ()  # how the file was understood
    scale_dependent: bool = False  # each data set has its own scale of scores
    families: dict[str, str] = field(default_factory=dict)  # by data set; a family is one block
    test_train_ratio: float | None = None  # None: that of cross-validation with the table's folds
