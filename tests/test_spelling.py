"""On the same splits, names and the order of models or timed rows change no score and no conclusion."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

from foldwise.metrics.catalog import METRICS
from support import evaluate

ROWS = 96
FEATURES = ("groups", "time", "missing", "categories", "costs", "threshold", "tuning", "classes", "weights")
# Each second spelling sorts in another order than the first.
CLASSES = (("ill", "well", "worse"), ("sick", "fit", "dying"))
LEVELS = (("a", "b", "c"), ("z", "x", "y"))
COLUMNS = (("age", "dose", "kind"), ("years", "mg", "arm"))
MODELS = (("first", "second", "third"), ("zeta", "mid", "alpha"))


def combination(seed):
    """Return the features of one study. Each pattern says in which of the six studies a feature is on."""
    patterns = ("111000", "110100", "110010", "110001", "101100", "101010", "101001", "100110", "100101")
    return {feature for feature, pattern in zip(FEATURES, patterns, strict=True) if pattern[seed] == "1"}


def table(seed, on, spelling):
    random = np.random.RandomState(seed)
    x, kind = random.normal(size=(ROWS, 2)), random.randint(3, size=ROWS)
    risk = x[:, 0] + 0.7 * kind + random.normal(size=ROWS)
    y = np.digitize(risk, np.quantile(risk, [0.35] if "threshold" in on or seed % 2 else [0.3, 0.62]))
    if "missing" in on:
        x[random.rand(ROWS, 2) < 0.1] = np.nan
    frame = pd.DataFrame(x, columns=COLUMNS[spelling][:2]).assign(y=np.array(CLASSES[spelling])[y])
    if "categories" in on:
        levels = pd.Series(np.array(LEVELS[spelling])[kind])
        frame[COLUMNS[spelling][2]] = levels.mask(random.rand(ROWS) < 0.1 * ("missing" in on))
    per_row = {
        "groups": ("group", np.arange(ROWS) // 4),
        "time": ("time", np.arange(ROWS)),
        "weights": ("weight", random.uniform(0.5, 3, ROWS)),
    }
    named = dict(per_row[feature] for feature in sorted(on & per_row.keys()))
    return frame.assign(**named), {key: key for key in named}


def models(on, spelling):
    rare = CLASSES[spelling][0]
    exact = {"tol": 1e-12, "solver": "newton-cholesky"}
    first = {"estimator": LogisticRegression(class_weight={rare: 3} if "classes" in on else None, **exact)}
    second = {"estimator": LogisticRegression(C=0.05, **exact)}
    if "tuning" in on:
        first |= {"tune": {"C": [0.01, 1]}, "tuning": {"resampling": "holdout"}}
    if "threshold" in on:
        first["decide"] = {"threshold": 0.3}
    if "costs" in on:
        second["decide"] = "min_cost"
    listed = list(zip(MODELS[spelling], [first, second, {"preset": "dummy"}], strict=True))
    return dict(listed[::-1] if spelling else listed)


def run(seed, spelling):
    on = combination(seed)
    frame, entry = table(seed, on, spelling)
    two_classes, (rare, common, _) = frame.y.nunique() == 2, CLASSES[spelling]
    rows = np.arange(ROWS)
    splits = [(rows[rows // 4 % 3 != fold], rows[rows // 4 % 3 == fold]) for fold in range(3)]
    if "time" in on:
        splits = TimeSeriesSplit(3, test_size=16)
        frame = frame.sample(frac=1, random_state=seed) if spelling else frame
    entry |= {"data": frame, "target": "y"} | ({"positive": rare} if two_classes else {})
    costs = {rare: {common: 4}} if "costs" in on else None
    return evaluate({"d": entry}, models(on, spelling), splits, costs=costs, workers=1)


def scores(results, spelling):
    """The summary without times and sizes, in the first spelling."""
    summary = results.summary
    summary = summary[~summary.metric.isin([name for name, m in METRICS.items() if m.needs == "fit"])]
    metric = summary.metric.replace(dict(zip(CLASSES[spelling], CLASSES[0], strict=True)), regex=True)
    model = summary.model.map(dict(zip(MODELS[spelling], MODELS[0], strict=True)))
    return summary.set_index([model, metric]).sort_index()[["value", "low", "high", "status"]]


def conclusions(results, spelling):
    name, found = dict(zip(MODELS[spelling], MODELS[0], strict=True)), results.compare()
    p = {frozenset((name[pair["a"]], name[pair["b"]])): pair["p_holm"] for pair in found.per_dataset["d"]}
    return p, {name[model] for model in found.datasets["d"]["not_separated_from_best"]}


def test_every_pair_of_features_is_tried_together_and_apart():
    tried = [combination(seed) for seed in range(6)]
    for one in FEATURES:
        for other in set(FEATURES) - {one}:
            assert {other in on for on in tried if one in on} == {True, False}


@pytest.mark.parametrize("seed", range(6))
def test_spelling_and_order_change_nothing(seed):
    plain, respelled = run(seed, 0), run(seed, 1)
    assert set(plain.fits.status) == {"ok"}
    pd.testing.assert_frame_equal(scores(plain, 0), scores(respelled, 1), rtol=1e-6, atol=1e-8)
    (p, leaders), (other_p, other_leaders) = conclusions(plain, 0), conclusions(respelled, 1)
    assert p == pytest.approx(other_p)
    assert leaders == other_leaders
