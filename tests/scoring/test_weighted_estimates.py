"""Row weights in the bootstrap's estimates and in the analysis of costs, against sums made here."""

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier

from support import evaluate

ROWS = 150
RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(ROWS, 2))
WEIGHTS = RANDOM.lognormal(size=ROWS)
Y = (X[:, 0] + RANDOM.normal(size=ROWS) * WEIGHTS > 0.3).astype(int)  # heavy rows are harder
DEPTHS = {"stump": 1, "deep": 4}


def tree(name):
    return DecisionTreeClassifier(max_depth=DEPTHS[name], random_state=0)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return evaluate(
        {"d": {"X": X, "y": Y, "weight": WEIGHTS, "positive": 1}},
        {name: tree(name) for name in DEPTHS},
        {"name": "bootstrap", "replicates": 6},
        out=tmp_path_factory.mktemp("weighted") / "study",
        cache=False,
        workers=1,
    )


def test_the_bootstrap_estimates_weigh_each_row_once(results):
    def wrong(rows):
        return tree("deep").fit(X[rows], Y[rows], sample_weight=WEIGHTS[rows]).predict(X) != Y

    def mean(values, rows=slice(None)):
        return np.average(values[rows], weights=WEIGHTS[rows])

    errors, tests, mixed = np.zeros(ROWS), np.zeros(ROWS), []
    for train, test in results.splits("d"):
        missed = wrong(train)
        errors[test] += missed[test]
        tests[test] += 1
        mixed.append(0.632 * mean(missed, test) + 0.368 * mean(missed, train))
    oob, missed = mean(errors / np.maximum(tests, 1), tests > 0), wrong(np.arange(ROWS))
    apparent, share, predicted_share = mean(missed), mean(Y), mean(Y ^ missed)
    chance = share * (1 - predicted_share) + (1 - share) * predicted_share
    assert apparent < oob < chance
    plus = 0.632 / (1 - 0.368 * (oob - apparent) / (chance - apparent))
    expected = {
        "oob": oob,
        "apparent": apparent,
        "no_information": chance,
        "b632": 0.632 * oob + 0.368 * apparent,
        "b632plus": plus * oob + (1 - plus) * apparent,
        "per_replicate": np.mean(mixed),
    }
    [found] = results.bootstrap.query("model == 'deep' and metric == 'accuracy'").to_dict("records")
    assert {name: 1 - found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_costs_cross_where_the_weighted_errors_balance(results):
    [entry] = results.analyse()["costs"]["entries"]
    counts = {}
    for name in DEPTHS:
        found = results.predictions("d", name)
        matrix = confusion_matrix(found.y_true, found.y_pred, sample_weight=WEIGHTS[found.row])
        counts[name] = dict(zip(["tn", "fp", "fn", "tp"], matrix.ravel(), strict=True))
        assert entry["models"][name] == pytest.approx(counts[name], abs=1e-9)
    [corner] = entry["crossovers"]
    below, above = counts[corner["below"]], counts[corner["above"]]
    assert corner["ratio"] == pytest.approx((above["fp"] - below["fp"]) / (below["fn"] - above["fn"]))
    assert entry["weighted"] and above["fn"] < below["fn"]
