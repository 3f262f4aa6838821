import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.results.families import with_families
from support import evaluate, study


def table(seed, rows=150):
    """Tables of different seeds share their labels, dates and shuffled row numbers."""
    random, shared = np.random.default_rng(seed), np.random.default_rng(99)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    return frame.assign(
        ward=random.choice(["x", "y", "z"], rows),
        other=random.choice(["p", "q"], rows),
        day=np.arange(rows) / 7,
        number=shared.permutation(rows),
        y=shared.choice(["ill", "well"], rows),
    )


def families(*entries):
    named = [{"name": f"d{position}", **entry} for position, entry in enumerate(entries)]
    records = [evaluation.record for evaluation in study(datasets=named, models=["dummy"]).evaluations]
    return [record.family for record in with_families(records)]


def framed(frame, **keys):
    return {"in_memory": frame, "target": "y", **keys}


def test_entries_on_the_same_rows_are_one_family(tmp_path):
    frame = table(0)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_csv(tmp_path / "copy.csv", index=False, sep=";", decimal=",")
    file = {"path": str(tmp_path / "a.csv"), "target": "y"}
    assert set(
        families(
            file,
            file | {"drop": ["a", "b", "ward"]},
            file | {"drop": ["c", "d", "other"]},
            file | {"path": str(tmp_path / "copy.csv"), "drop": ["a"]},
            file | {"target": "other"},
            framed(frame[["a", "y"]]),
            framed(frame[["b", "c", "other"]], target="other"),
            {"in_memory": (frame[["c", "d"]].to_numpy(), frame.y.to_numpy())},
        )
    ) == {"d0"}


def test_a_sorted_copy_and_a_table_of_patterns_are_recognised():
    frame = table(0).drop(columns="number")
    assert families(framed(frame), framed(frame.sort_values("a"))) == ["d0", "d0"]
    factors = pd.DataFrame({"a": np.arange(64) % 4, "b": np.arange(64) // 4 % 4, "y": np.arange(64) // 32})
    assert families(framed(factors, drop=["a"]), framed(factors, drop=["b"])) == ["d0", "d0"]


@pytest.mark.parametrize("columns", [slice(None), ["a", "y"], ["ward", "day", "number", "y"]])
def test_the_same_labels_and_row_numbers_join_nothing(columns):
    assert families(*(framed(table(seed).loc[:, columns]) for seed in range(3))) == ["d0", "d1", "d2"]


def test_declared_families_stay_apart_and_take_in_the_rest():
    frame = table(0)
    assert families(framed(frame), framed(frame, family="one"), framed(frame, family="two")) == [
        "one",
        "one",
        "two",
    ]


def test_the_default_data_sets_stay_apart():
    records = [evaluation.record for evaluation in study(datasets=["default"], models=["dummy"]).evaluations]
    assert with_families(records) == records


def test_a_family_is_one_block_in_a_study_and_across_folders():
    first = evaluate({"all": table(0), "few": table(0)[["a", "y"]], "new": table(1)}, ["dummy"], target="y")
    assert first.compare()["blocks"] == {"all": ["all", "few"], "new": ["new"]}
    second = evaluate({"more": table(1)[["b", "y"]]}, ["dummy"], target="y")
    assert foldwise.load(first.folder, second.folder).compare()["blocks"]["new"] == ["new", "more"]
