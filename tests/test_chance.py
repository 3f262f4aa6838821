"""On noise, no way of running a study lifts a score above chance.

Every patient has two identical rows and the tree memorises, so seeing a test row or its twin shows.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold

from support import evaluate

PATIENTS = 900
# The fewest patients behind a score are the 200 or so of one sex in the test part. Their weighted score
# has a standard error of 0.04, and a leak gives over 0.75.
LIMIT = 0.62
METRICS = ["accuracy", "roc_auc"]
TREE = {"preset": "tree", "estimator": {"min_samples_leaf": 1}}
TUNED = TREE | {"tune": {"max_depth": [12, None]}}
DECIDED = TREE | {"calibrate": "sigmoid", "decide": {"tune": "f1"}}
CASES = {
    "weights": (TUNED, 3, {"weight": "w"}),
    "calibration and a threshold": (DECIDED, 3, {"weight": "w"}),
    "feature sets": (TREE, 3, {"feature_sets": {"all": {}, "few": {"keep": ["a", "b"]}}}),
    "subgroups under the bootstrap": (TREE, {"name": "bootstrap", "replicates": 4, "estimate": "oob"}, {}),
    "roles and tuning": (TUNED, None, {"role_column": "part", "weight": "w"}),
    "a splitter": (TUNED, GroupKFold(3, shuffle=True), {}),
}


def noise():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(PATIENTS, 3)), columns=list("abc")).assign(
        patient=np.arange(PATIENTS),
        sex=random.choice(["f", "m"], PATIENTS),
        w=random.uniform(0.5, 2, PATIENTS),
        part=random.choice(["train", "valid", "test"], PATIENTS, p=[0.35, 0.2, 0.45]),
        y=random.permutation(np.arange(PATIENTS) % 2),
    )
    return pd.concat([table, table], ignore_index=True)


def scores(table, model, resampling, settings):
    results = evaluate(
        {"noise": table}, {"m": model}, resampling, target="y", subgroups=["sex"], workers=1, **settings
    )
    found = pd.concat([results.summary, results.subgroups])
    return found[found.metric.isin(METRICS)].value.to_numpy()


@pytest.mark.parametrize("case", CASES)
def test_noise_stays_at_chance(case):
    model, resampling, settings = CASES[case]
    found = scores(noise(), model, resampling, {"group": "patient", **settings})
    assert len(found) >= 3 * len(METRICS) and (found < LIMIT).all()


@pytest.mark.parametrize("case", ["calibration and a threshold", "roles and tuning"])
def test_a_leak_would_show(case):
    table = noise().drop(columns="patient")
    table.loc[PATIENTS:, "part"] = "train"
    assert (scores(table, *CASES[case]) > LIMIT).all()
