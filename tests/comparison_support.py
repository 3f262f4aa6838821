"""Reading the reference cases, and making tables and studies with known predictions."""

import json

import numpy as np
import pandas as pd
import pytest

from foldwise.comparison.compare import compare_table
from foldwise.data.dataset import RowData
from foldwise.predictions import FitResult, Predictions
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord
from foldwise.results.write import DatasetFits
from foldwise.score_tables.table import ScoreTable


def cases(reference, name):
    found = json.loads((reference / f"{name}.json").read_text())["cases"]
    assert found
    return found


def near(expected, case):
    """Within the case's own tolerance."""
    tolerance = case["tolerance"]
    expected = np.inf if isinstance(expected, str) else expected
    return pytest.approx(expected, abs=tolerance["abs"], rel=tolerance["rel"])


def table_of(reference, case):
    return pd.read_csv(reference / case["input"]["table"], index_col="dataset")


def compare_scores(scores, higher_is_better=True, table=None, **choices):
    """The comparison of a matrix or DataFrame, data sets by models."""
    if not isinstance(scores, pd.DataFrame):
        scores = pd.DataFrame(scores).rename(index="d{}".format, columns="m{}".format)
    (comparison,) = compare_table(
        ScoreTable("t.csv", "score", higher_is_better, scores, **table or {}), **choices
    )
    json.dumps(comparison, allow_nan=False)
    return comparison


def as_sets(groups):
    return {frozenset(group) for group in groups}


def predicted(y, scores, *, tests=None, groups=None, scheme="predefined", name="data"):
    """Two-class results in which each model's decision value for each row is given.

    By default all of `y` is one test set. `tests` gives the test rows of each fold instead.
    """
    y, rows = np.asarray(y, dtype=int), len(y)
    if tests is None:  # the training rows are never read, so two stand in for them
        y, splits = np.r_[y, 0, 1], [Split(rows + 2, np.arange(rows))]
        groups = None if groups is None else np.r_[groups, max(groups) + 1, max(groups) + 1]
    else:
        per_repeat = round(rows / np.mean([len(test) for test in tests]))
        splits = [Split(rows, test, None, *divmod(at, per_repeat)) for at, test in enumerate(tests)]
    record = DatasetRecord(
        name, "classification", len(y), 1, name, "", {"name": scheme, "description": scheme},
        classes=("0", "1"), label_type="int", positive="1",
    )  # fmt: skip
    outcomes = {
        model: [_outcome(np.asarray(d, float)[s.test]) for s in splits] for model, d in scores.items()
    }
    return DatasetFits(record, RowData(y, groups), splits, outcomes)


def decisions(y, right):
    """Decision values that are right on the rows where `right` is true."""
    return np.where(np.asarray(y) == np.asarray(right), 1.0, -1.0)


def _outcome(decision):
    scores = np.column_stack([-decision, decision])
    return FitResult(test=Predictions((decision > 0).astype(int), scores, "decision"))
