"""What `make compare-release` counts as a difference, shown on altered copies of a stored folder."""

import json
import math
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from release.differences import differences, read_folder, steady
from support import ROOT

FORMAT_1 = ROOT / "tests/fixtures/format_1"


@pytest.fixture(scope="module")
def stored():
    return read_folder(FORMAT_1)


@pytest.fixture
def places(stored):
    """Copy the folder to `copy`, and give a function that lists where the copy now differs."""
    shutil.copytree(FORMAT_1, "copy")
    return lambda: [found.where for found in differences(stored, read_folder(Path("copy")))]


def read_summary():
    return pd.read_csv("copy/summary.csv")


@pytest.mark.parametrize(
    ("release", "today"),
    [
        ({"p": 0.3}, {"p": 0.1 + 0.2, "se": 1}),
        ([math.nan, math.inf, None], [math.nan, math.inf, None]),
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}),
        (steady({"notes": []}), steady({"notes": ["A note."]})),
        (steady({"notices": [{"code": "a"}]}), steady({"notices": [{"code": "b"}, {"code": "a"}]})),
    ],
)
def test_rounding_and_added_keys_are_not_differences(release, today):
    assert list(differences(release, today)) == []


@pytest.mark.parametrize(
    ("release", "today"),
    [
        (0.3, 0.3000001),
        (0.3, math.nan),
        (None, 0.0),
        (1, 1.0),
        (1, True),
        ({"p": None}, {}),
        (["a"], ["a", "b"]),
        ({"a": []}, {"a": {}}),
        (steady({"notes": ["A note."]}), steady({"notes": []})),
        (steady({"reason": ""}), steady({"reason": "It failed."})),
        (steady({"notices": [{"code": "a"}]}), steady({"notices": [{"code": "b"}]})),
    ],
)
def test_another_value_or_type_a_missing_key_and_a_longer_list_are_differences(release, today):
    assert len(list(differences(release, today))) == 1


def test_times_wording_and_additions_are_not_compared(places):
    summary = read_summary().assign(added=1)
    summary.loc[summary.metric == "fit_seconds", ["value", "sd"]] *= 2
    summary["reason"] += " in other words"
    pd.concat([summary[:1].assign(metric="added"), summary]).to_csv("copy/summary.csv", index=False)
    content = json.loads(Path("copy/comparison.json").read_bytes())
    content["comparisons"][0] |= {"verdict": "Other words.", "added": 1}
    Path("copy/comparison.json").write_text(json.dumps(content))
    Path("copy/added.csv").write_text("a\n")
    assert places() == []


def test_a_changed_interval_p_value_or_prediction_and_a_missing_file_are_named(places):
    summary = read_summary()
    summary.loc[0, "low"] += 1e-7
    summary.to_csv("copy/summary.csv", index=False)
    content = json.loads(Path("copy/comparison.json").read_bytes())
    content["comparisons"][1]["per_dataset"]["friedman1"][2]["p"] *= 1.000001
    Path("copy/comparison.json").write_text(json.dumps(content))
    table = pq.read_table("copy/datasets/1/predictions-0.parquet")
    predictions = table.to_pydict()
    predictions["y_pred"][7] += 1e-6
    pq.write_table(pa.table(predictions, table.schema), "copy/datasets/1/predictions-0.parquet")
    Path("copy/tables/models.tex").unlink()
    assert places() == [
        "comparison.json > comparisons > 1 > per_dataset > friedman1 > 2 > p",
        "datasets/1/predictions-0.parquet > y_pred > values > 7",
        "summary.csv > threenorm / knn / accuracy > low",
        "tables/models.tex",
    ]


def test_a_lost_reason_and_rows_in_another_order_are_differences(places):
    summary = read_summary()
    summary.loc[(summary.model == "broken") & (summary.metric == "f1"), "reason"] = None
    summary[::-1].to_csv("copy/summary.csv", index=False)
    assert places() == ["summary.csv > threenorm / broken / f1 > reason", "summary.csv > order"]
