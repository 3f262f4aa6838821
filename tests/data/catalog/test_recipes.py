"""The bundled entries, on the real benchmark files."""

from functools import cache, partial

import numpy as np
import pytest
from scipy.io import arff

from foldwise.data.catalog.registry import load_registry
from foldwise.data.catalog.sources import declared_facts, load_named, shape_of
from foldwise.data.checks import check_dataset
from foldwise.data.raw_rows import to_frame
from registry_support import isolate

REGISTRY = load_registry()
load = cache(partial(load_named, REGISTRY))

# numeric inputs, categorical inputs, and the same for the added noise
LIM = {
    "bcw": (9, 0, 9, 0),
    "cmc": (2, 7, 6, 0),
    "dna": (0, 60, 0, 20),
    "hea": (7, 6, 7, 0),
    "bos": (12, 1, 12, 0),
    "led": (0, 7, 0, 17),
    "bld": (6, 0, 9, 0),
    "pid": (7, 0, 8, 0),
    "sat": (36, 0, 24, 0),
    "seg": (19, 0, 9, 0),
    "smo": (3, 5, 7, 0),
    "thy": (6, 15, 4, 10),
    "veh": (18, 0, 12, 0),
    "vot": (0, 16, 0, 14),
    "wav": (21, 0, 19, 0),
    "tae": (1, 4, 5, 0),
}


@pytest.fixture(autouse=True)
def _only_the_files_at_hand(benchmark_data, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    monkeypatch.setenv("FOLDWISE_DATA", str(benchmark_data))


def kinds(columns):
    categorical = sum(column.kind == "categorical" for column in columns)
    return len(columns) - categorical, categorical


def sizes(dataset):
    return [np.bincount(dataset.y[rows]).tolist() for rows in dataset.given_splits[0]]


@pytest.mark.parametrize(
    "name",
    [name for name, entry in REGISTRY.entries.items() if entry.keys().isdisjoint({"supply", "openml"})],
)
def test_every_entry_loads_with_its_shape_and_without_a_warning(name):
    dataset, facts = load(name), declared_facts(REGISTRY, name)

    assert {key: size for key, size in shape_of(dataset).items() if size} == facts["shape"]
    assert (dataset.name, dataset.task) == (name, facts["task"])
    assert np.isfinite(dataset.X).all() and dataset.about["source"]
    assert [each for each in (*dataset.notices, *check_dataset(dataset)) if each.level == "warning"] == []


@pytest.mark.parametrize("name", LIM)
def test_lims_sets_and_their_noisy_copies(name):
    plain, noisy = load(name), load(f"{name}_noise")
    width = len(plain.columns)

    assert (*kinds(plain.columns), *kinds(noisy.columns[width:])) == LIM[name]
    assert np.array_equal(noisy.X[:, :width], plain.X) and np.array_equal(noisy.y, plain.y)
    assert (noisy.noisy_copy_of, noisy.family) == (name, plain.family or name)


@pytest.mark.parametrize(
    ("name", "files", "target"),
    [
        ("thyroid", ["ann-train.data", "ann-test.data"], 21),
        ("satimage", ["sat.trn", "sat.tst"], 36),
        ("boston5", ["housing.data"], 4),
        ("boston14", ["housing.data"], 13),
        ("hea", ["heart.dat"], 13),
        ("seg", ["segment.dat"], 19),
    ],
)
def test_the_values_are_those_that_numpy_reads(benchmark_data, name, files, target):
    raw = np.vstack([np.loadtxt(next(benchmark_data.rglob(file))) for file in files])
    dataset = load(name)
    y = np.array(dataset.classes, dtype=float)[dataset.y] if dataset.classes else dataset.y

    assert np.array_equal(to_frame(dataset).to_numpy(float), np.delete(raw, target, axis=1))
    assert np.array_equal(y, raw[:, target])


def test_the_two_class_thyroid_is_abes():
    dataset = load("thyroid_binary")

    assert sizes(load("thyroid")) == [[93, 191, 3488], [73, 177, 3178]]
    assert sizes(dataset) == [[93, 3488], [73, 3178]] and dataset.classes[dataset.positive] == "1"
    training = dataset.X[dataset.given_splits[0][0]]
    assert [len(set(training[:, j])) for j in range(1, 16)] == [2] * 15  # so each is one indicator


def test_the_price_bands_have_their_sizes():
    assert np.bincount(load("bos").y).tolist() == [167, 173, 166]


def test_dna_decodes_to_the_splice_sites():
    dataset = load("dna")
    bases = to_frame(dataset)
    donors, acceptors = bases[dataset.y == 0], bases[dataset.y == 1]

    assert np.mean(donors["base31"] + donors["base32"] == "GT") > 0.98
    assert np.mean(acceptors["base29"] + acceptors["base30"] == "AG") > 0.98


def test_smo_keeps_every_row_and_stratifies_its_test_set(benchmark_data):
    raw, _ = arff.loadarff(next(benchmark_data.rglob("csb_ch13.arff")))
    dataset = load("smo")
    frame = to_frame(dataset)

    assert sizes(dataset) == [[98, 467, 1290], [53, 252, 695]]
    assert sorted(zip(dataset.y, frame["age"], frame["smoking"] == "current", strict=True)) == sorted(
        zip(raw["y"], raw["z8"], raw["z2"] == b"1", strict=True)
    )
    assert [len(column.levels) for column in dataset.columns if column.levels] == [2, 3, 2, 5, 2]


def test_a_question_mark_is_a_third_vote():
    assert (to_frame(load("vot")) == "?").sum().sum() == 392


def test_the_r_files_keep_rows_with_their_targets():
    usps, juice = load("usps"), load("orange_juice")
    ink = [usps.X[usps.y == digit].mean() for digit in range(10)]
    (train, test), X = juice.given_splits[0], juice.X - juice.X.mean(axis=0)
    weights = np.linalg.pinv(X[train], rcond=1e-3) @ (juice.y[train] - juice.y[train].mean())

    assert (usps.X.min(), usps.X.max(), np.argmin(ink)) == (-1, 1, 1)
    assert np.corrcoef(X[test] @ weights, juice.y[test])[0, 1] > 0.6


def test_a_list_of_columns_adds_to_the_entrys():
    dataset = load_named(REGISTRY, "hea", {"categorical": ["vessels"], "numeric": ["sex"], "drop": "age"})
    assert [column.name for column in dataset.columns if column.levels] == [
        *("chest_pain", "blood_sugar", "ecg", "angina", "vessels", "thal")
    ]
    assert len(dataset.columns) == 12


def test_another_target_brings_its_own_task():
    assert load_named(REGISTRY, "abalone", {"target": "sex"}).classes == ("F", "I", "M")
