import shutil

import numpy as np
import pandas as pd
import pytest

import foldwise
from foldwise.errors import InputError
from foldwise.results.rows import rows_frame
from support import ROOT, evaluate, study


def visits(rows=60, start=0):
    random = np.random.default_rng(start)
    return pd.DataFrame(
        {
            "visit": [f"{number:04}" for number in range(start, start + rows)],
            "site": np.resize(["north", "=south", "east"], rows),
            "age": random.integers(30, 80, rows),
            "weight": random.normal(70, 9, rows).round(1),
            "w": random.integers(1, 5, rows) / 2,
            "y": np.resize(["ill", "well"], rows),
        }
    )


def rows_of(**entry):
    return rows_frame(study(datasets=[{"target": "y", **entry}], models=["dummy"]).evaluations[0].source_rows)


def test_predictions_join_the_users_tables_after_rows_were_dropped(tmp_path):
    first, second = visits(), visits(30, start=60)
    first.loc[[0, 7], "y"] = second.loc[3, "y"] = None
    first.to_csv(tmp_path / "a.csv", index=False)
    second.to_csv(tmp_path / "b.csv", index=False)
    entry = {"path": str(tmp_path / "a.csv"), "test_path": str(tmp_path / "b.csv"), "target": "y"}
    results = evaluate([entry | {"id": "visit", "weight": "w", "subgroups": ["site"]}], ["dummy"], "auto")
    rows = foldwise.load(results.folder).rows("a")
    assert list(rows) == ["row", "source_row", "id", "weight", "site", "file", "file_row"]
    own = pd.concat([first, second], ignore_index=True).loc[rows.source_row]
    assert rows[["id", "weight", "site"]].values.tolist() == own[["visit", "w", "site"]].values.tolist()
    joined = results.predictions("a", "dummy").merge(rows, on="row")
    assert set(joined.file) == {"b.csv"} and list(joined.y_true) == list(second.y[joined.file_row])
    record = results.datasets["a"]
    assert record.about["id"] == "visit"
    assert [column["name"] for column in record.columns] == ["site", "age", "weight"]


@pytest.mark.parametrize(
    ("written", "read"),
    [("7", 7), ("007", "007"), ("1.10", "1.10"), ("9007199254740993", 9007199254740993), ("NA", "NA")],
)
def test_an_id_keeps_its_spelling(tmp_path, written, read):
    visits().assign(visit=[written, *map(str, range(100, 159))]).to_csv(tmp_path / "a.csv", index=False)
    assert rows_of(path=str(tmp_path / "a.csv"), id="visit").id.tolist()[0] == read


def test_the_empty_rows_of_a_sheet_count_as_they_do_in_pandas(tmp_path):
    visits().reindex([0, 1, -1, *range(2, 60)]).to_excel(tmp_path / "a.xlsx", index=False)
    rows = rows_of(path=str(tmp_path / "a.xlsx"), id="visit")
    assert list(
        pd.read_excel(tmp_path / "a.xlsx", dtype=str, engine="openpyxl").visit[rows.source_row]
    ) == list(rows.id)


def test_arrays_and_frames_give_their_own_values():
    frame = visits().assign(visit=list(map(str, range(60))))
    keys = {"id": "visit", "weight": "w", "subgroups": [{"weight": [70]}]}
    for entry in (
        {"in_memory": frame, "target": "y", "group": "site"},
        {"in_memory": (frame.drop(columns="y"), frame.y, "site")},
    ):
        [evaluation] = study(datasets=[{"name": "d", **entry, **keys}], models=["dummy"]).evaluations
        rows = rows_frame(evaluation.source_rows)
        assert list(rows) == ["row", "source_row", "id", "group", "weight", "weight_subgroup"]
        assert rows.iloc[:, 2:].values.tolist() == frame[["visit", "site", "w", "weight"]].values.tolist()
        assert evaluation.dataset.source_rows is None and list(evaluation.dataset.frame) == ["age", "weight"]


def test_ids_and_subgroups_change_no_fingerprint(tmp_path):
    visits().to_csv(tmp_path / "a.csv", index=False)
    entry = {"path": str(tmp_path / "a.csv"), "target": "y", "drop": ["site"]}
    more = {"name": "more", "id": "visit", "subgroups": ["site", {"age": 50}]}
    plain, full = study(datasets=[entry, entry | more], models=["dummy"]).evaluations
    assert plain.record.fingerprint == full.record.fingerprint
    assert full.record.subgroups == {"site": ("=south", "east", "north"), "age": ("under 50", "50 or more")}


def test_a_repeated_id_is_a_warning():
    entry = {"name": "d", "in_memory": visits(), "target": "y", "id": "site"}
    [evaluation] = study(datasets=[entry], models=["dummy"]).evaluations
    assert any(
        "repeats an earlier value in 57 rows" in notice["message"] for notice in evaluation.record.notices
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"id": "y"}, "is the target"),
        ({"subgroups": ["sight"]}, "no column 'sight' for subgroups"),
        ({"subgroups": ["age"]}, "Say where to cut it"),
        ({"subgroups": [{"site": [1]}]}, "numbers, which subgroups cuts"),
        ({"subgroups": [{"age": ["old"]}]}, "Give a list of numbers"),
        ({"subgroups": ["site", "site"]}, "twice"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        rows_of(name="d", in_memory=visits(), **keys)


def test_folds_that_are_whole_groups_carry_the_name():
    frame = visits()
    results = evaluate({"d": frame}, ["dummy"], "loo", target="y", group="site")
    names = [frame.site[test[0]] for _, test in results.splits("d")]
    for loaded in (results, foldwise.load(results.folder, alpha=0.1)):
        assert list(loaded.scores.query("metric == 'accuracy'").group) == names == list(loaded.fits.group)
    assert sorted(pd.read_csv(results.folder / "tables/held_out_groups-d.csv").site) == [
        "'=south",
        "east",
        "north",
    ]


def test_a_folder_of_the_first_release_gives_what_it_has(tmp_path):
    manifest = next((ROOT / "tests/fixtures/format_1").rglob("manifest.json"))
    results = foldwise.load(shutil.copytree(manifest.parent, tmp_path / "old"))
    assert results.subgroups.empty and "group" not in results.scores
    for name, record in results.datasets.items():
        rows = results.rows(name)
        assert list(rows.row) == list(rows.source_row) == list(range(record.rows))
        assert ("group" in rows) == (results.groups(name) is not None)
