"""From a row for each score, with the columns dataset, repeat, fold, model and value, to tables of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from foldwise.data.table import RawTable, format_names, normalize_name
from foldwise.errors import InputError
from foldwise.formatting import count, join_names

KEYS = ["dataset", "repeat", "fold"]
IMPUTED = "imputed"  # an optional column
MAX_NAMES = 4


def check_scores(table: RawTable, long: pd.DataFrame) -> None:
    """Refuse a second score in one place, and a table without any. `long` is indexed by `table`'s rows."""
    again = long[long.duplicated([*KEYS, "model"])]
    if len(again):
        row = again.iloc[0]
        where = "".join(f", {key} {row[key]}" for key in ("repeat", "fold") if row[key])
        raise InputError(
            f"{table.locate(again.index[0])}: a second score for {row['model']!r} on {row['dataset']!r}"
            f"{where}. If the rows are folds, number them in columns `fold` and `repeat`; if they are "
            "different data sets, name them apart."
        )
    if long["value"].isna().all():
        raise InputError(f"{table.source}: every score is missing. Check that the table was saved in full.")


def scores_by_split(rows: pd.DataFrame, models: Sequence[str]) -> pd.DataFrame:
    """Return one data set's scores, with a row for each (repeat, fold) and a column for each model."""
    split, splits = pd.MultiIndex.from_frame(rows[KEYS[1:]]).factorize()
    scores = np.full((len(splits), len(models)), np.nan)
    scores[split, pd.Index(models).get_indexer(rows["model"])] = rows["value"]
    return pd.DataFrame(scores, splits.set_names(KEYS[1:]), models)


def mean_scores(by_split: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return each model's mean score, with a row for each data set."""
    return pd.DataFrame({dataset: mean_over_splits(scores) for dataset, scores in by_split.items()}).T


def mean_over_splits(scores: pd.DataFrame) -> pd.Series:
    """A split that no model has a score for is undefined. One that a model lacks fails its cell."""
    values = scores.to_numpy(float)
    defined = ~np.isnan(values).all(axis=1)
    return pd.Series(values[defined].mean(axis=0) if defined.any() else values[0], scores.columns)


def imputed_cells(long: pd.DataFrame) -> tuple[tuple[str, str], ...]:
    """Return each data set and model that has an imputed score on any split."""
    if IMPUTED not in long:
        return ()
    rows = long[long[IMPUTED]]
    return tuple(dict.fromkeys(zip(rows["dataset"], rows["model"], strict=True)))


def describe_imputed(cells: Sequence[tuple[str, str]]) -> list[str]:
    """Return a note on the imputed cells, if there are any."""
    if not cells:
        return []
    tally = Counter(model for _, model in cells)
    models = join_names((f"{model} ({number:,})" for model, number in tally.most_common()), MAX_NAMES)
    return [
        f"The table marks {count(len(cells), 'score')} as imputed, that is, filled in by its authors and not "
        f"the method's own: {models}. They are ranked as they stand."
    ]


def plain_name(name: str) -> str:
    """Return a name without its case, its way of joining words, or a final full stop."""
    return re.sub(r"[ _-]+", " ", normalize_name(str(name))).removesuffix(".")


def describe_look_alikes(long: pd.DataFrame) -> list[str]:
    """Return a note on each set of models, or of data sets, whose names may be one spelled in two ways."""
    notes = []
    for key, what in (("model", "models"), ("dataset", "data sets")):
        spellings: dict[str, list[str]] = {}
        for name in long[key].unique():
            spellings.setdefault(plain_name(name), []).append(name)
        notes += [
            f"{format_names(names)} are taken as different {what}. If they are the same, spell them alike."
            for names in spellings.values()
            if len(names) > 1
        ]
    return notes[:MAX_NAMES]
