"""Every shortcut gives the predictions of a plain fit, and steps aside where it could not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from foldwise.data.build import from_arrays
from foldwise.engine.fitting import fit_alone, fit_models
from foldwise.engine.split_data import SplitData, WorkerDataset
from foldwise.engine.work import FitContext
from foldwise.metrics.catalog import METRICS
from foldwise.models.model import Model, Preparation
from foldwise.resampling.schemes import SCHEMES
from foldwise.resampling.split import Split
from foldwise.variants.label_noise import LabelNoise
from metrics_support import context_of
from support import evaluate

SEEDS = st.integers(0, 10_000)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    with threadpool_limits(1):
        yield


def table(seed, classes=0, rows=60, rounded=False):
    random = np.random.RandomState(seed)
    X = random.normal(size=(rows, 4)) * random.uniform(0.5, 3, 4)
    signal = X[:, 0] + random.normal(size=rows)
    y = np.argsort(np.argsort(signal)) * classes // rows if classes else signal
    return (X.round() if rounded else X), y


def served(
    estimators, X, y, test=range(15), scale="none", tolerance=1e-6, train=None, encode="onehot", **setup
):
    """Which of the estimators shared work, after checking each against a fit of its own."""
    task = "classification" if is_classifier(estimators[0]) else "regression"
    dataset = from_arrays("d", X, y, task=task)
    common = {
        "resampling": SCHEMES["kfold"](),
        "metric": METRICS["mae"],
        "metric_context": context_of(task),
        "seed": 0,
    }
    rows = SplitData(
        WorkerDataset(dataset), Split(len(y), np.array(test), train), FitContext("", **common | setup)
    )
    models = [Model("m", one, Preparation(encode=encode, scale=scale)) for one in estimators]
    fits = dict(fit_models(models, rows, lambda *_: None))
    for position, model in enumerate(models):
        plain = fit_alone(model, rows)
        assert fits[position].reason == plain.reason
        if plain.predictions is None:
            continue
        ours, theirs = fits[position].predictions, plain.predictions
        if task == "regression":
            np.testing.assert_allclose(ours.y_pred, theirs.y_pred, atol=tolerance)
        else:
            np.testing.assert_allclose(ours.y_score, theirs.y_score, atol=tolerance)
            ranked = np.sort(theirs.y_score, axis=1)
            clear = (ranked[:, -1] - ranked[:, -2] > 2 * tolerance) | (ours.y_score == theirs.y_score).all(
                axis=1
            )
            np.testing.assert_array_equal(ours.y_pred[clear], theirs.y_pred[clear])
    return [not fits[position].alone for position in range(len(models))]


@given(
    SEEDS,
    st.sampled_from([0, 2, 3]),
    st.booleans(),
    st.sampled_from([1, 2]),
    st.sampled_from(["auto", "brute"]),
)
def test_neighbors(seed, classes, rounded, p, algorithm):
    kind = KNeighborsClassifier if classes else KNeighborsRegressor
    grid = [
        kind(k, weights=w, p=p, algorithm=algorithm)
        for k in (1, 2, 7, 30, 45)
        for w in ("uniform", "distance")
    ]
    shared = served(grid, *table(seed, classes, rounded=rounded))
    assert rounded or all(shared)


def test_neighbors_step_aside_at_ties_and_at_too_large_a_k():
    X, y = table(0, 2, rounded=True)
    assert served([KNeighborsClassifier(k) for k in (3, 5, 46)], X[:, :1], y) == [False] * 3


@settings(max_examples=20)
@given(SEEDS, st.sampled_from([0, 2]), st.sampled_from([None, "balanced"]))
def test_kernels(seed, classes, class_weight):
    def machine(**parameters):
        return (
            SVC(class_weight=class_weight, tol=1e-6, **parameters) if classes else SVR(tol=1e-6, **parameters)
        )

    grid = [machine(C=C, gamma=gamma) for C in (1000, 0.1, 10, 100) for gamma in ("scale", "auto", 2.0)]
    assert all(served(grid, *table(seed, classes), scale="standard", tolerance=1e-4))


def test_kernels_with_three_classes():
    assert all(served([SVC(C=C, tol=1e-7) for C in (1, 100, 1e4, 1e5)], *table(3, 3), tolerance=1e-4))


def test_kernels_step_aside_over_the_memory_budget():
    assert served([SVC(C=1), SVC(C=2)], *table(0, 2, rows=300), kernel_mb=1) == [False, False]


@pytest.mark.parametrize(
    ("kind", "size", "extra"),
    [
        (ensemble.RandomForestClassifier, "n_estimators", {"class_weight": "balanced_subsample"}),
        (ensemble.RandomForestRegressor, "n_estimators", {"max_samples": 0.5}),
        (ensemble.ExtraTreesClassifier, "n_estimators", {}),
        (ensemble.ExtraTreesRegressor, "n_estimators", {}),
        (ensemble.GradientBoostingClassifier, "n_estimators", {"subsample": 0.7}),
        (ensemble.GradientBoostingRegressor, "n_estimators", {"n_iter_no_change": 1, "learning_rate": 0.9}),
        (ensemble.HistGradientBoostingClassifier, "max_iter", {"min_samples_leaf": 3, "max_features": 0.5}),
        (ensemble.HistGradientBoostingRegressor, "max_iter", {"early_stopping": True, "n_iter_no_change": 1}),
    ],
)
@settings(max_examples=3)
@given(seed=SEEDS)
def test_ensembles(kind, size, extra, seed):
    grid = [kind(random_state=seed, **{size: count}, **extra) for count in (4, 1, 9)]
    assert all(served(grid, *table(seed, 3 if is_classifier(grid[0]) else 0)))


@given(SEEDS, st.integers(0, 59), st.booleans(), st.sampled_from(["none", "standard"]))
def test_leave_one_out(seed, row, intercept, scale):
    grid = [LinearRegression(fit_intercept=intercept), Ridge(3.0, fit_intercept=intercept)]
    shared = served(grid, *table(seed), test=[row], scale=scale)
    assert shared == [intercept or scale == "none", scale == "none"]


def test_leave_one_out_steps_aside_at_unit_leverage_and_deficient_rank():
    X, y = table(0)
    lone = np.column_stack([X, np.arange(60) == 7])
    assert served([LinearRegression()], lone, y, test=[7]) == [False]
    assert served([LinearRegression()], lone, y, test=[8]) == [True]
    assert served([LinearRegression()], np.column_stack([X, X[:, 0]]), y, test=[8]) == [False]


def pair(kind, varied, **settings):
    return [kind(**{varied: value}, **settings) for value in (1, 2)]


def knn(**settings):
    return pair(KNeighborsClassifier, "n_neighbors", **settings)


def forests(**settings):
    return pair(ensemble.RandomForestClassifier, "n_estimators", **{"random_state": 0} | settings)


X, CLASSES = table(0, 2)
TARGETS = table(0)[1]
WITH_A_GAP = np.where(np.arange(240).reshape(60, 4) == 99, np.nan, X)
LONE_LEVEL = pd.DataFrame({"x": X[:, 0], "level": ["b", *"ac" * 29, "d"]})
NEARLY_TIED = np.array([[0.0], [1.0], [-1 - 1e-14], *np.arange(5.0, 62)[:, None]])
NEAR_COPY = np.vstack([X[30] + 1e-7, X[1:]])
LONG_TIE = np.array([[0.0], *[[1.0]] * 59])
ONE_ROW = {"test": [0]}

# Each of these is refused by one guard alone.
ASIDE = {
    "neighbors nearly tied": (knn(), NEARLY_TIED, np.arange(60) % 2, ONE_ROW, [False, True]),
    "neighbors tied beyond the search": (knn(), LONG_TIE, np.arange(60) == 0, ONE_ROW, None),
    "neighbors too near to weigh": (knn(weights="distance"), NEAR_COPY, CLASSES, {}, None),
    "neighbors by cosine": (knn(metric="cosine"), X, CLASSES, {}, None),
    "neighbors with their own weights": (knn(weights=np.exp), X, CLASSES, {}, None),
    "neighbors in 32 bits": (knn(), X.astype("float32"), CLASSES, {}, None),
    "kernels cut short": (pair(SVC, "C", max_iter=5), X, CLASSES, {}, None),
    "kernels with probabilities": (pair(SVC, "C", probability=True, random_state=0), X, CLASSES, {}, None),
    "kernels other than rbf": (pair(SVC, "C", kernel="linear"), X, CLASSES, {}, None),
    "kernels far from the origin": (pair(SVC, "C", gamma=1.0), X + 1e6, CLASSES, {}, None),
    "kernels in 32 bits": (pair(SVC, "C"), X.astype("float32"), CLASSES, {}, None),
    "kernels with the bootstrap's rows": (
        pair(SVC, "C"), *table(0, 2, rows=230), {"resampling": SCHEMES["bootstrap"](), "kernel_mb": 1}, None,
    ),
    "ensembles scored out of bag": (forests(oob_score=True), X, CLASSES, {}, None),
    "ensembles without a seed": (forests(random_state=None, bootstrap=False), X[:, :1], CLASSES, {}, None),
    "leave_one_out of two rows": ([Ridge()], X, TARGETS, {"test": [0, 1]}, None),
    "leave_one_out of a part": ([Ridge()], X, TARGETS, ONE_ROW | {"train": np.arange(1, 30)}, None),
    "leave_one_out under noise": (
        [Ridge()], X, TARGETS, ONE_ROW | {"change": LabelNoise(0.2)}, None,
    ),
    "leave_one_out with a constraint": ([Ridge(positive=True)], X, TARGETS, ONE_ROW, None),
    "leave_one_out by iteration": ([Ridge(solver="lsqr")], X, TARGETS, ONE_ROW, None),
    "leave_one_out with a coarse tol": ([LinearRegression(tol=0.5)], X, TARGETS, ONE_ROW, None),
    "leave_one_out in 32 bits": ([Ridge()], X.astype("float32"), TARGETS, ONE_ROW, None),
    "leave_one_out with a gap": ([Ridge()], WITH_A_GAP, TARGETS, ONE_ROW, None),
    "leave_one_out of a level": ([Ridge()], LONE_LEVEL, TARGETS, ONE_ROW | {"encode": "ordinal"}, None),
}  # fmt: skip


@pytest.mark.parametrize("case", ASIDE)
def test_guard(case):
    estimators, inputs, y, settings, shared = ASIDE[case]
    assert served(estimators, inputs, y, **settings) == (shared or [False] * len(estimators))


@pytest.mark.parametrize("class_weight", [None, {0: 0.01, 1: 0.01}])
def test_guard_of_kernels_against_reusing_a_solution_at_its_bound(class_weight):
    machines = pair(SVC, "C", class_weight=class_weight, tol=1e-7)
    assert all(served(machines, X, CLASSES, tolerance=1e-5))


class MyNeighbors(KNeighborsClassifier):
    pass


def test_subclasses_unknown_parameters_and_invalid_values_are_fitted_alone():
    X, y = table(0, 2)
    assert served([MyNeighbors(1), MyNeighbors(3)], X, y) == [False, False]
    assert served([SVC(C=-1), SVC(C=1), SVC(C=2)], X, y) == [False, True, True]
    novel = [SVC(C=1), SVC(C=2)]
    for machine in novel:
        machine.new_parameter = 1
    assert served(novel, X, y) == [False, False]


def test_shared_fits_have_no_time_and_share_false_refits_them():
    models = {"knn": {"grid": {"n_neighbors": [1, 3]}}, "lda": {}}
    shared = evaluate(["wine"], models)
    assert shared.fits.groupby("model").fit_seconds.count().tolist() == [0, 0, 3]

    alone = evaluate(["wine"], models, share=False)
    assert alone.manifest["fits"] == {"planned": 9, "computed": 6, "cached": 3, "failed": 0}
    assert alone.fits.fit_seconds.notna().all()
    assert evaluate(["wine"], models).fits.fit_seconds.notna().all()


def test_all_step_aside_for_row_data_that_they_do_not_know():
    known, other = frozenset({"y", "groups"}), frozenset({"y", "other"})
    assert all(served([SVC(C=1), SVC(C=2)], *table(0, 2), tolerance=1e-2, row_fields=known))
    assert not any(served([SVC(C=1), SVC(C=2)], *table(0, 2), row_fields=other))
