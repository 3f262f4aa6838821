"""The quick fit of a standard scaler is scikit-learn's own, to the last digit."""

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from foldwise.models.standardizing import fit_scaler


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [1, 7, 1000])
@pytest.mark.parametrize("missing", [False, True])
def test_it_sets_what_scikit_learn_would(order, rows, missing):
    X = np.random.RandomState(rows).normal(size=(rows, 6)) * [1, 1e-9, 1e9, 0, 1e-17, 1e-12]
    X = np.array(X + np.array([0, 0, 5, 0.1, 0.3, 1e3]), order=order)
    if missing:
        X[1::3, 0] = np.nan
    ours, before = StandardScaler(), X.copy()
    fit_scaler(ours, X)
    np.testing.assert_equal(vars(ours), vars(StandardScaler().fit(X)))
    np.testing.assert_array_equal(X, before)
