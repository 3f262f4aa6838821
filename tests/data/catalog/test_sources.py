import gzip

import numpy as np
import pytest
from sklearn import datasets

from foldwise.data.catalog.download import Unavailable
from foldwise.data.catalog.registry import load_registry
from foldwise.data.catalog.sources import load_entry, load_named
from foldwise.errors import InputError
from registry_support import isolate, registry_with, serving, sha256

VISITS = b"patient,dose,outcome\n" + b"".join(
    b"p%d,%d.5,%s\n" % (row // 4, row, b"well" if row % 3 else b"ill") for row in range(12)
)


@pytest.fixture(autouse=True)
def data(monkeypatch, tmp_path):
    return isolate(monkeypatch, tmp_path)[0]


@pytest.fixture(scope="module")
def registry():
    return load_registry()


def labels(dataset):
    return np.array(dataset.classes)[dataset.y]


def names(dataset):
    return [column.name for column in dataset.columns]


def save(path, rows, inputs, header=True):
    table = np.random.default_rng(rows).normal(size=(rows, inputs + 1)).round(4)
    heading = ",".join([*(f"x{j}" for j in range(inputs)), "dose"]) if header else ""
    np.savetxt(path, table, fmt="%.4f", delimiter=",", header=heading, comments="")
    return table


@pytest.mark.parametrize(
    ("name", "loader"),
    [
        ("iris", "iris"),
        ("wine", "wine"),
        ("wdbc", "breast_cancer"),
        ("digits", "digits"),
        ("diabetes", "diabetes"),
    ],
)
def test_scikit_learns_sets_keep_their_rows_and_labels(registry, name, loader):
    dataset, bunch = load_named(registry, name), getattr(datasets, f"load_{loader}")()

    assert np.array_equal(dataset.X, bunch.data) and names(dataset) == list(bunch.feature_names)
    if name == "diabetes":
        assert dataset.task == "regression" and np.array_equal(dataset.y, bunch.target)
    else:
        assert np.array_equal(labels(dataset), bunch.target_names[bunch.target].astype(str))


def test_the_positive_class_is_the_rarer_unless_named(registry):
    plain, turned = load_named(registry, "wdbc"), load_named(registry, "wdbc", {"positive": "benign"})

    assert [each.classes[each.positive] for each in (plain, turned)] == ["malignant", "benign"]
    assert plain.fingerprint == turned.fingerprint and turned.about["credit"] == plain.about["credit"]


def test_another_target_makes_the_old_one_an_input(registry):
    iris, petals = load_named(registry, "iris"), load_named(registry, "iris", {"target": "Petal width (cm)"})

    assert petals.task == "regression" and np.array_equal(petals.y, iris.X[:, 3])
    assert petals.columns[-1].levels == iris.classes


def test_overrides_keep_the_given_test_set_and_the_noise(registry):
    whole, less = (
        load_named(registry, "led_noise"),
        load_named(registry, "led_noise", {"drop": ["top"], "group": "middle"}),
    )

    assert names(less)[:5] == [name for name in names(whole)[:7] if name not in ("top", "middle")]
    assert np.array_equal(less.groups == less.groups[0], whole.X[:, 3] == whole.X[0, 3])
    assert np.array_equal(less.given_splits[0][1], whole.given_splits[0][1]) and np.array_equal(
        less.y, whole.y
    )
    assert (less.name, less.noisy_copy_of, len(less.columns)) == ("led_noise", "led", 22)
    assert all(column.kind == "categorical" for column in less.columns)


def test_a_path_is_relative_to_the_registry_and_takes_overrides(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "v.csv").write_bytes(VISITS)
    entry = {"name": "visits", "path": "v.csv", "target": "outcome", "shape": {"rows": 12, "inputs": 2}}
    registry = registry_with(
        folder, entry | {"credit": "The clinic", "family": "clinic", "resampling": "loo"}
    )
    grouped = load_named(registry, "visits", {"group": "patient", "positive": "well"})

    assert names(grouped) == ["dose"] and len(set(grouped.groups)) == 3
    assert (grouped.about["credit"], grouped.family, grouped.positive) == ("The clinic", "clinic", 1)


def test_an_address_gives_the_same_data_as_a_path(tmp_path):
    test = VISITS.replace(b".5", b".25")
    packed = gzip.compress(VISITS)
    (tmp_path / "a.csv").write_bytes(VISITS)
    (tmp_path / "b.csv").write_bytes(test)
    with serving() as server:
        server.pages |= {"/a.csv.gz?token=hunter2": packed, "/b.csv": test}
        entry = {"name": "far", "url": f"{server.address}/a.csv.gz?token=hunter2", "sha256": sha256(packed)}
        entry |= {"test_url": f"{server.address}/b.csv", "test_sha256": sha256(test), "target": "outcome"}
        far = load_entry(load_registry(), entry, tmp_path)
    near = load_entry(load_registry(), {"path": "a.csv", "test_path": "b.csv", "target": "outcome"}, tmp_path)

    assert far.fingerprint == near.fingerprint and far.given_splits[0][1].tolist() == list(range(12, 24))
    assert "/a.csv.gz" in far.about["source"] and "hunter2" not in str(far.about)


def test_a_set_not_supplied_says_what_to_supply(registry, data):
    with pytest.raises(Unavailable) as caught:
        load_named(registry, "water_stationary")

    assert "water_stationary_train.csv (241 rows) and water_stationary_test.csv (237 rows)" in str(
        caught.value
    )
    assert "10 inputs" in str(caught.value) and str(data) in str(caught.value)


@pytest.mark.parametrize("header", [True, False])
def test_a_set_is_supplied_by_putting_its_files_in_the_data_folder(registry, data, header):
    train = save(data / "water_nonstationary_train.csv", 45, 10, header)
    with pytest.raises(Unavailable, match=r"put water_nonstationary_test\.csv"):
        load_named(registry, "water_nonstationary")
    test = save(data / "water_nonstationary_test.csv", 40, 10, header)
    dataset = load_named(registry, "water_nonstationary")

    assert np.array_equal(np.c_[dataset.X, dataset.y], np.r_[train, test])
    assert dataset.task == "regression" and len(dataset.given_splits[0][1]) == 40


def test_a_set_is_supplied_by_an_entry_of_its_name(tmp_path):
    table = save(tmp_path / "qsar.csv", 22, 628)
    entry = {"name": "phenetylamines", "path": "qsar.csv", "target": "x0"}

    for dataset in (
        load_named(registry_with(tmp_path, entry), "phenetylamines"),
        load_entry(load_registry(), entry, tmp_path),
    ):
        assert np.array_equal(dataset.y, table[:, 0])


def test_a_look_alike_is_refused_however_it_is_supplied(registry, data):
    save(data / "phenetylamines.csv", 23, 10)
    entry = {"name": "phenetylamines", "path": "phenetylamines.csv", "target": "dose"}

    for attempt in entry, {"name": "phenetylamines"}, {"name": "phenetylamines", "target": "x1"}:
        with pytest.raises(InputError, match="23 rows instead of 22, 10 inputs instead of 628") as caught:
            load_entry(registry, attempt, data)
        assert not isinstance(caught.value, Unavailable)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({}, "has no source"),
        ({"path": "v.csv", "sklearn": "iris"}, "has path and sklearn"),
        ({"path": "v.csv", "traget": "outcome"}, "Did you mean 'target'"),
        ({"sklearn": "iris", "separator": ";"}, "unknown key 'separator'"),
        ({"sklearn": "irs"}, "Did you mean 'iris'"),
        ({"sklearn": "iris", "positive": "setosa"}, "two classes only"),
        ({"sklearn": "iris", "shape": [150, 4]}, "give whole numbers"),
        ({"sklearn": "iris", "shape": {"row": 150}}, "Did you mean 'rows'"),
        ({"sklearn": "iris", "shape": {"classes": 2}}, "3 classes instead of 2"),
        ({"supply": "v.csv"}, "name the file to look for"),
        ({"noisy_copy_of": "mine", "noise": {"count": 1}}, "noisy copy of itself"),
        ({"noisy_copy_of": "irs", "noise": {"count": 1}}, "Did you mean 'iris'"),
        ({"noisy_copy_of": "iris", "noise": {"count": 1}, "seed": -1}, "seed is -1"),
        ({"url": "http://127.0.0.1/v.csv", "sha256": sha256(VISITS), "recipe": "bws"}, "Did you mean 'b"),
        ({"url": "http://127.0.0.1/v.csv", "sha256": sha256(VISITS), "recipe": "pid"}, "does not fit v.csv"),
    ],
)
def test_a_bad_entry_is_refused(tmp_path, data, entry, expected):
    (data / "v.csv").write_bytes(VISITS)
    with pytest.raises(InputError, match=expected):
        load_named(registry_with(tmp_path, {"name": "mine", **entry}), "mine")
