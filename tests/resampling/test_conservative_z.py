import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import Ridge
from sklearn.metrics import median_absolute_error

import foldwise
from foldwise import InputError
from resampling_support import dataset_of, mixed, patients, splits_of
from support import evaluate

RANDOM = np.random.RandomState(0)
X = RANDOM.normal(size=(60, 3))
y = X[:, 0] + RANDOM.normal(size=60)
SMALL = {"name": "conservative_z", "repeats": 3, "halvings": 2, "test_size": 8}
RIDGES = {"weak": Ridge(0.1), "strong": Ridge(100.0)}


def typical_error(y_true, y_pred):
    return median_absolute_error(y_true, y_pred)


def by_hand(results, estimators, metric):
    """The estimate and standard error of one model or of a difference, as mlr3inferr computes them."""

    def score(split):
        fits = [each.fit(X[split.train], y[split.train]) for each in estimators]
        first, *others = [metric(y[split.test], fit.predict(X[split.test])) for fit in fits]
        return first - sum(others)

    scores = np.array([score(split) for split in results.design("data").splits])
    halves = scores[3:].reshape(2, 2, 3).mean(axis=2)
    return scores[:3].mean(), np.sqrt(((halves[:, 0] - halves[:, 1]) ** 2).sum() / (2 * 2))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conservative_z")
    extra = {"_target_": typical_error, "higher_is_better": False}
    models = {name: {"estimator": ridge, "scale": "none"} for name, ridge in RIDGES.items()}
    evaluate((X, y), models, SMALL, metric="mae", extra_metrics=[extra], out=folder, cache=False, workers=1)
    return foldwise.load(folder)


def mae(y_true, y_pred):
    return np.abs(y_true - y_pred).mean()


def test_the_interval_follows_the_formula(results):
    estimate, se = by_hand(results, [RIDGES["weak"]], mae)
    for found, alpha in ((results, 0.05), (foldwise.load(results.folder, alpha=0.2), 0.2)):
        score = found.lookup.score("data", "weak", "mae")
        low, high = stats.t.interval(1 - alpha, 2, estimate, se)
        assert (score.low, score.high) == pytest.approx((max(0, low), high))


@pytest.mark.parametrize(("name", "metric"), [("mae", mae), ("typical_error", typical_error)])
def test_the_paired_test_follows_the_formula(results, name, metric):
    diff, se = by_hand(results, RIDGES.values(), metric)
    [pair] = results.compare(metric=name).per_dataset["data"]
    assert pair["test"] == "conservative_z"
    assert (abs(pair["diff"]), pair["se"]) == pytest.approx((abs(diff), se))
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(diff) / se, 2))


def test_the_fits_in_the_halves_serve_only_the_variance(results):
    assert len(results.splits("data")) == 3
    assert len(results.predictions("data", "weak")) == 3 * 8
    assert set(results.scores.groupby(["model", "metric"]).size()) == {3}
    fits = results.fits.query("model == 'weak'")
    assert fits.role.value_counts().to_dict() == {"variance": 12, "outer": 3}
    timed = results.lookup.score("data", "weak", "fit_seconds")
    assert timed.value == pytest.approx(fits.query("role == 'outer'").fit_seconds.mean())
    assert results.manifest["fits"]["planned"] == 2 * 15


@pytest.mark.parametrize("dataset", [dataset_of(mixed(160, 80)), patients()])
def test_halves_are_disjoint_and_stratified_and_test_as_many_rows(dataset):
    splits = splits_of(dataset, "conservative_z", repeats=2, halvings=3)
    units = np.arange(240) if dataset.groups is None else dataset.groups
    assert {len(split.test) for split in splits} == {24}
    assert not any(set(units[split.train]) & set(units[split.test]) for split in splits)
    halves = [np.concatenate([split.train, split.test]) for split in splits[2::2]]
    assert len(halves) == 6
    for first, second in zip(halves[::2], halves[1::2], strict=True):
        assert sorted([*first, *second]) == list(range(240))
        assert not set(units[first]) & set(units[second])
        assert list(np.bincount(dataset.y[first])) == list(np.bincount(dataset.y[second]))


def test_few_groups_limit_the_degrees_of_freedom_and_every_fit_is_tuned():
    models = {"ridge": {"tune": {"alpha": [0.1, 10]}, "tuning": {"resampling": "holdout"}}, "dummy": {}}
    results = evaluate((X, y, np.arange(60) % 8), models, SMALL | {"repeats": 2, "halvings": 8}, workers=1)
    assert all(results.fits.query("model == 'ridge'").chosen)
    [pair] = results.compare().per_dataset["data"]
    assert pair["p"] == pytest.approx(2 * stats.t.sf(abs(pair["diff"]) / pair["se"], 7))


@pytest.mark.parametrize(
    ("groups", "settings", "message"),
    [(np.arange(60) % 3, {}, "needs 4 or more"), (None, {"test_size": 0.4}, "a third or less")],
)
def test_halves_that_cannot_be_split_are_refused(groups, settings, message):
    with pytest.raises(InputError, match=message):
        splits_of(dataset_of(y, groups=groups), "conservative_z", **settings)
