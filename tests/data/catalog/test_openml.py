import hashlib
import json
import time

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import _openml, fetch_openml

from foldwise.data.catalog.registry import load_registry
from foldwise.data.catalog.sources import load_named, statuses
from foldwise.errors import InputError
from registry_support import closed_address, isolate, serving

ATTRIBUTES = {"id": "numeric", "dose": "numeric", "ward": "{1,2,3}", "outcome": "{well,ill}"}
DENSE = "".join(f"{row},{row}.5,{row % 3 + 1},{'well' if row % 4 else 'ill'}\n" for row in range(12))
SPARSE = "{0 1,1 0.5,3 ill}\n{0 2,2 2}\n{0 3,1 2.5,2 3}\n{0 4,2 3,3 ill}\n"


def point_the_fetcher_at(address, monkeypatch):
    monkeypatch.setenv("FOLDWISE_OPENML_URL", f"{address}/api/v1")


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between the fetcher's retries
    with serving() as running:
        point_the_fetcher_at(running.address, monkeypatch)
        yield running


def publish(server, rows=DENSE, attributes=ATTRIBUTES, **changes):
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in attributes.items())
    arff = f"@relation visits\n{header}@data\n{rows}".encode()
    description = {
        "id": "7",
        "name": "visits",
        "version": "1",
        "status": "active",
        "format": "ARFF",
        "description": "Visits",
        "licence": "CC0",
        "creator": ["The clinic", "The lab"],
        "url": f"{server.address}/data/7/visits.arff",
        "md5_checksum": hashlib.md5(arff).hexdigest(),
        "default_target_attribute": "outcome",
        **changes,
    }
    features = [
        {
            "index": str(index),
            "name": name,
            "data_type": "numeric" if kind == "numeric" else "nominal",
            "is_target": json.dumps(name == "outcome"),
            "is_row_identifier": json.dumps(name == "id"),
            "is_ignore": "false",
            "number_of_missing_values": "0",
        }
        for index, (name, kind) in enumerate(attributes.items())
    ]
    qualities = [{"name": "NumberOfInstances", "value": str(rows.count("\n"))}]
    answers = {
        "7": {"data_set_description": description},
        "features/7": {"data_features": {"feature": features}},
        "qualities/7": {"data_qualities": {"quality": qualities}},
    }
    server.pages |= {f"/api/v1/json/data/{path}": json.dumps(body).encode() for path, body in answers.items()}
    server.pages["/data/7/visits.arff"] = arff


def load(**overrides):
    return load_named(load_registry(), "openml:7", overrides)


def test_a_data_set_arrives_with_its_kinds_and_credit(server):
    publish(server, DENSE.replace("11.5", "?"))
    dataset = load()

    assert (dataset.name, dataset.target, dataset.classes) == ("openml:7", "outcome", ("ill", "well"))
    assert [(column.name, column.levels) for column in dataset.columns] == [
        ("dose", ()),
        ("ward", ("1", "2", "3")),
    ]
    assert np.array_equal(dataset.X[:, 0], [*np.arange(11) + 0.5, np.nan], equal_nan=True)
    assert dataset.y.tolist() == [0, 1, 1, 1] * 3
    assert (dataset.about["credit"], dataset.about["licence"]) == ("The clinic, The lab", "CC0")


def test_once_fetched_it_is_at_hand_offline(server, monkeypatch):
    publish(server)
    assert statuses(load_registry(), ["openml:7"]) == {"openml:7": "to download"}
    first = load()
    point_the_fetcher_at(closed_address(), monkeypatch)
    server.pages.clear()

    assert statuses(load_registry(), ["openml:7"]) == {"openml:7": "at hand"}
    assert load().fingerprint == first.fingerprint


def test_another_target_and_a_group_can_be_named(server):
    publish(server)
    dataset = load(target="Dose", group="ward")

    assert dataset.task == "regression" and [column.name for column in dataset.columns] == ["outcome"]
    assert len(set(dataset.groups)) == 3


def test_sparse_data_stay_sparse_and_levels_do_not_become_amounts(server):
    publish(server, SPARSE, format="Sparse_ARFF")
    dataset = load()

    assert sparse.issparse(dataset.X)
    assert [column.name for column in dataset.columns] == ["dose", "ward=1", "ward=2", "ward=3"]
    assert dataset.X.toarray().tolist() == [[0.5, 1, 0, 0], [0, 0, 1, 0], [2.5, 0, 0, 1], [0, 0, 0, 1]]
    assert [dataset.classes[label] for label in dataset.y] == ["ill", "well", "well", "ill"]


def test_a_withdrawn_data_set_is_a_warning(server):
    publish(server, status="deactivated")
    assert [each.message for each in load().notices if each.level == "warning"] == [
        "OpenML marks these data as deactivated. Look for a newer version."
    ]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"default_target_attribute": None}, "no default target"),
        ({"default_target_attribute": "ward,outcome"}, "several targets"),
        ({"md5_checksum": "0" * 32}, "md5 checksum"),
    ],
)
def test_an_unusable_data_set_is_refused(server, changes, expected):
    publish(server, **changes)
    with pytest.raises(InputError, match=expected):
        load()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(412, "answered 412.*Check the id"), (503, "answered 503"), (b"<html>", "web page")],
)
def test_a_bad_answer_is_one_clear_error(server, answer, expected):
    server.pages["/api/v1/json/data/7"] = answer
    with pytest.raises(InputError, match=f"OpenML data set 7: .*{expected}"):
        load()


def test_offline_is_one_clear_error(monkeypatch):
    point_the_fetcher_at(closed_address(), monkeypatch)
    with pytest.raises(InputError, match="cannot reach OpenML"):
        load()


def test_the_other_targets_of_several_are_not_inputs(server):
    publish(server, default_target_attribute="ward,outcome")

    assert [column.name for column in load(target="outcome").columns] == ["dose"]


def test_a_column_that_the_description_marks_is_left_out_unless_it_is_given_a_use(server):
    publish(server, ignore_attribute='"id","ward"')

    assert [column.name for column in load().columns] == ["dose"]
    assert len(set(load(group="ward").groups)) == 3


def test_integers_with_fractions_or_gaps_and_dates_are_read(server):
    attributes = {"dose": "integer", "day": 'date "yyyy-MM-dd"', "outcome": "{well,ill}"}
    publish(server, "?,2020-01-31,ill\n1.75,2021-02-01,well\n3,2022-03-01,ill\n", attributes)

    dataset = load()

    assert np.array_equal(dataset.X[:, 0], [np.nan, 1.75, 3], equal_nan=True)
    assert {column.date[0] for column in dataset.columns[1:]} == {"day"}


@pytest.mark.parametrize("inputs", [628, 110])
def test_phenetyl1_is_found_by_name_checked_by_shape_and_called_unverified(server, inputs):
    found = {"data": {"dataset": [{"did": 9}, {"did": 7}]}}
    search = "/api/v1/json/data/list/data_name/PHENETYL1/limit/2/status/active"
    server.pages[search] = json.dumps(found).encode()
    values = np.random.default_rng(0).random((22, inputs + 1))
    attributes = dict.fromkeys([*(f"oz{number}" for number in range(inputs)), "outcome"], "numeric")
    publish(server, "".join(",".join(map(str, row)) + "\n" for row in values), attributes)

    if inputs == 628:
        assert "is not verified" in load_named(load_registry(), "phenetyl1").notices[0].message
    else:
        with pytest.raises(InputError, match="110 inputs instead of 628"):
            load_named(load_registry(), "phenetyl1")


def test_what_scikit_learns_fetcher_left_in_the_cache_is_used(server, monkeypatch, tmp_path):
    """That is the cache of release 1.0.0."""
    publish(server)
    for name in "_DATA_INFO", "_DATA_FEATURES", "_DATA_QUALITIES":
        monkeypatch.setattr(_openml, name, f"{server.address}/api/{getattr(_openml, name).split('/api/')[1]}")
    fetched = fetch_openml(data_id=7, data_home=tmp_path / "downloads", parser="liac-arff")
    monkeypatch.delenv("FOLDWISE_OPENML_URL")

    assert statuses(load_registry(), ["openml:7"]) == {"openml:7": "at hand"}  # so nothing is asked for
    assert np.array_equal(load().X[:, 0], fetched.data.dose)
