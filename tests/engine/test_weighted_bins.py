"""Histogram boosting with weights gets scikit-learn's own bins from one sort of each column."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.ensemble._hist_gradient_boosting import binning
from threadpoolctl import threadpool_limits

from foldwise.engine.shortcuts import weighted_bins

RANDOM = np.random.RandomState(0)
ROWS, BINS = 120, 20
X = RANDOM.normal(size=(ROWS, 3))
X[:, 1] = X[:, 1].round(1)
X[::7, 2] = np.nan
WEIGHTS = {
    "uneven": RANDOM.lognormal(size=ROWS),
    "equal, so that edges fall between rows": np.ones(ROWS),
    "tenths, whose sums are rounded": np.full(ROWS, 0.1),
    "some zero": RANDOM.randint(0, 3, ROWS).astype(float),
}


def edges(weights):
    with threadpool_limits(1):
        model = HistGradientBoostingRegressor(max_iter=1, max_bins=BINS).fit(X, X[:, 0], weights)
    return np.concatenate(model._bin_mapper.bin_thresholds_).tolist()


@pytest.fixture
def sorts(monkeypatch):
    plain, calls = binning._weighted_percentile, []

    def counted(*arguments, **options):
        calls.append(arguments)
        return plain(*arguments, **options)

    monkeypatch.setattr(binning, "_weighted_percentile", counted)
    return calls


@pytest.mark.parametrize("case", WEIGHTS)
def test_the_edges_are_the_same_and_scikit_learn_is_left_as_it_was(case, sorts):
    with weighted_bins.sorting_bins_once():
        ours = edges(WEIGHTS[case])
    assert len(sorts) == 3
    assert ours == edges(WEIGHTS[case])
    assert len(sorts) == 3 + 3 * (BINS - 1)


def test_it_steps_aside_when_its_first_edge_differs(monkeypatch):
    monkeypatch.setattr(weighted_bins._SortedColumn, "percentile", lambda *_: 0.0)
    with weighted_bins.sorting_bins_once():
        ours = edges(WEIGHTS["uneven"])
    assert ours == edges(WEIGHTS["uneven"])
