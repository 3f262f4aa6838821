import contextlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import datasets

from files_support import load_columns, said
from foldwise.data.build import from_arrays
from foldwise.data.catalog.download import Unavailable
from foldwise.data.catalog.registry import load_registry
from foldwise.data.catalog.sources import load_named
from foldwise.data.checks import check_dataset
from foldwise.limits import Limits

SUSPICIONS = {"id", "undeclared_group", "leak"}


def suspicions(dataset):
    return {notice.code for notice in (*dataset.notices, *check_dataset(dataset))} & SUSPICIONS


def patients(seed=0, spread=0.05):
    """60 patients with 4 rows each and a random label, in random order."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(60), 4))
    X = random.normal(size=(60, 5))[who] + random.normal(0, spread, (240, 5))
    return who, pd.DataFrame(X, columns=list("abcde")), random.integers(0, 2, 60)[who]


@pytest.mark.parametrize("name", ["patient", "k"])
@pytest.mark.parametrize("spell", [int, "P{}".format, "{:03}".format], ids=["number", "text", "padded"])
def test_an_undeclared_group_is_pointed_out_whatever_it_is_called(name, spell):
    who, inputs, y = patients()
    columns = {name: [spell(number) for number in who], **inputs, "y": y}
    message = said(check_dataset(load_columns(**columns)), "undeclared_group")
    assert "60 values with 4.0 rows" in message and f"group={name}" in message
    assert not suspicions(load_columns({"group": name}, **columns))


def test_either_alike_inputs_or_alike_targets_show_a_group():
    who, inputs, _ = patients()
    by_row = np.random.default_rng(1).integers(0, 2, 240)
    assert suspicions(from_arrays("d", inputs.assign(k=who), by_row)) == {"undeclared_group"}
    who, inputs, y = patients(spread=50)
    assert suspicions(from_arrays("d", inputs.assign(k=who), y)) == {"undeclared_group"}
    assert not suspicions(from_arrays("d", inputs.assign(k=who), by_row))


def test_a_row_counter_is_pointed_out():
    _, inputs, y = patients()
    assert "'k'" in said(check_dataset(from_arrays("d", inputs.assign(k=np.arange(240) + 500), y)), "id")


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, noise: y,
        lambda y, noise: 10 * y + noise,
        lambda y, noise: np.where(y, noise, np.nan),
        lambda y, noise: np.where(y, np.where(noise > 0, "a", "c"), np.where(noise > 0, "b", "d")),
    ],
    ids=["copy", "separating", "missing for one class", "levels"],
)
def test_an_input_that_gives_the_class_away(leak):
    _, inputs, y = patients()
    dataset = from_arrays("d", inputs.assign(bill=leak(y, inputs.a)), y)
    assert "given away by 'bill':" in said(check_dataset(dataset), "leak")


def test_an_input_that_gives_a_number_away_but_not_one_that_is_merely_good():
    _, inputs, _ = patients()
    y = np.exp(inputs.a + inputs.b)
    assert "'log'" in said(check_dataset(from_arrays("d", inputs.assign(log=-np.log(y)), y)), "leak")
    assert not suspicions(from_arrays("d", inputs.assign(good=np.log(y) + 0.2 * inputs.c), y))


@pytest.mark.parametrize("container", [sparse.csr_matrix, np.asarray])
def test_a_leak_is_found_among_very_many_inputs(container):
    random = np.random.default_rng(0)
    X, y = (random.random((60, 20_000)) < 0.02) * 1.0, random.integers(0, 2, 60)
    assert not suspicions(from_arrays("d", container(X), y))
    X[:, 12_345] = y
    assert "'x12345'" in said(check_dataset(from_arrays("d", container(X), y)), "leak")


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_sound_data_raise_no_suspicion(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    assert not suspicions(from_arrays(name, X, y))


@pytest.mark.slow
def test_no_registry_set_raises_a_suspicion(benchmark_data):
    registry, found = load_registry(None, Limits()), {}
    for name in registry.names:
        with contextlib.suppress(Unavailable):
            found[name] = suspicions(load_named(registry, name, {}))
    assert len(found) > 40
    assert {name: codes for name, codes in found.items() if codes} == {}


@pytest.mark.parametrize("container", [sparse.csr_matrix, np.asarray, np.asfortranarray])
def test_duplicates_are_counted_as_pandas_counts_them(container):
    random = np.random.default_rng(0)
    X, y = random.choice([0, 1, 2, np.nan], (200, 4)), random.integers(0, 2, 200)
    frame = pd.DataFrame(X).assign(y=y).fillna(9)
    dataset = replace(
        from_arrays("d", container(X), y), given_splits=((np.arange(150), np.arange(150, 200)),)
    )
    notices = check_dataset(dataset)
    shared = len(frame[150:].merge(frame[:150].drop_duplicates()))
    assert said(notices, "duplicates").startswith(f"{frame.duplicated().sum()} rows of 200 repeat")
    assert said(notices, "duplicates_across").startswith(f"{shared} of the 50 given test rows")
    assert said(notices, "missing_values").startswith(f"{np.isnan(X).sum()} missing values")
    assert {notice.level for notice in notices} == {"note"}


def test_labels_and_levels_that_differ_only_in_spelling():
    dataset = load_columns(city=["New York", "new  york", "Oslo"], y=["Ill", "ill", "well"])
    notices = check_dataset(dataset)
    assert "'Ill' and 'ill' differ" in said(notices, "label_spelling")
    assert "'New York' and 'new  york'" in said(notices, "level_spelling")
    assert said(check_dataset(from_arrays("d", [[1], [2]], ["a", "a "])), "label_spelling")
