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
    imputed: tuple[tuple[str, str], ...] = ()  # (data set, model): the score is not the model's own
    metrics: dict[str, str] = field(default_factory=dict)  # by data set, if `metric` stands for several

    # For a study joined with a published table.
    published: tuple[str, ...] = ()  # the table's models
    ratios: dict[str, float] = field(default_factory=dict)  # by data set: its own `test_train_ratio`
    untested: dict[str, str] = field(default_factory=dict)  # by data set: why it has no `folds`
    dropped: dict[str, str] = field(default_factory=dict)  # the study's other data sets, with the reason
    not_ranked: dict[str, str] = field(default_factory=dict)  # the study's other models, with the reason
