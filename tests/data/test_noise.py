from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats

from foldwise.data.catalog.generators import generate
from foldwise.data.dataset import Column
from foldwise.data.noise import add_noise, parse_noise, with_noise_attributes
from foldwise.errors import InputError


@pytest.fixture
def dataset():
    return generate("two", {"name": "twonorm", "rows": 2000, "test_rows": 1000, "inputs": 3})


def test_a_noisy_copy_keeps_its_data_and_knows_its_origin(dataset):
    noisy = with_noise_attributes(dataset, 4, seed=0)
    again = with_noise_attributes(noisy, 1, seed=0)

    assert np.array_equal(noisy.X[:, :3], dataset.X) and np.array_equal(noisy.y, dataset.y)
    assert noisy.given_splits is dataset.given_splits
    assert noisy.fingerprint != dataset.fingerprint
    assert (noisy.name, noisy.family, noisy.noisy_copy_of) == ("two_noise", "two", "two")
    assert (again.family, again.noisy_copy_of) == ("two", "two_noise")
    assert [column.name for column in again.columns[3:]] == [f"noise{number}" for number in range(1, 6)]


def test_noise_is_standard_normal_and_new_even_under_a_seed_already_used(dataset):
    noisy = with_noise_attributes(with_noise_attributes(dataset, 2, seed=0), 2, seed=0)
    correlations = np.corrcoef(np.c_[noisy.X, noisy.y].T)

    assert stats.kstest(noisy.X[:, 3:].ravel(), "norm").pvalue > 0.001
    assert np.abs(correlations - np.eye(8))[3:7].max() < 0.07


def test_more_noise_extends_less_and_the_seed_changes_it(dataset):
    few, many, other = (
        with_noise_attributes(dataset, count, seed).X for count, seed in [(2, 5), (6, 5), (2, 6)]
    )
    assert np.array_equal(many[:, :5], few) and not np.array_equal(other, few)


def test_every_kind_covers_its_range(dataset):
    listed = [
        {"count": 1, "kind": "uniform", "low": -1, "high": 0.5},
        {"count": 1, "kind": "integers", "low": 1, "high": 10},
        {"count": 1, "kind": "categories", "low": 1, "high": 3},
    ]
    noisy = add_noise(dataset, parse_noise(listed, 100, "here"), seed=0)

    assert stats.kstest(noisy.X[:, 3], "uniform", (-1, 1.5)).pvalue > 0.001
    assert set(noisy.X[:, 4]) == set(range(1, 11)) and noisy.columns[4] == Column("noise2")
    assert set(noisy.X[:, 5]) == {0, 1, 2}
    assert noisy.columns[5] == Column("noise3", "categorical", ("1", "2", "3"))


def test_sparse_stays_sparse_and_float32_stays_float32(dataset):
    small = dataset.X.astype(np.float32)
    dense, thin = (
        with_noise_attributes(replace(dataset, X=X), 2, 0).X for X in (small, sparse.csr_matrix(small))
    )

    assert dense.dtype == thin.dtype == np.float32
    assert thin.format == "csr" and np.array_equal(thin.toarray(), dense)


def test_the_users_frame_gets_the_same_noise(dataset):
    frame = pd.DataFrame(dataset.X, columns=["x1", "x2", "x3"], index=np.arange(3000) % 7)
    noisy = with_noise_attributes(replace(dataset, frame=frame), 2, 0)

    assert np.array_equal(noisy.frame.to_numpy(), noisy.X) and frame.shape == (3000, 3)
    assert list(noisy.frame) == [column.name for column in noisy.columns]


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (None, "say how many"),
        ([], "say how many"),
        ({"count": 0}, "count is 0. Give the number of attributes"),
        ({"count": 101}, "limits.encoded_columns"),
        ({"count": 1, "kind": "unifrom"}, "Did you mean 'uniform'"),
        ({"count": 1, "low": 2}, "normal noise has no low"),
        ({"count": 1, "kind": "integers", "low": 0.5}, "two rising whole numbers"),
        ({"count": 1, "kind": "uniform", "low": 2}, "two rising numbers"),
        ({"count": 1, "kind": "categories", "high": 10**6}, "more than 1,000 categories"),
    ],
)
def test_bad_noise_is_refused(listed, expected):
    with pytest.raises(InputError, match=expected):
        parse_noise(listed, 100, "here")
