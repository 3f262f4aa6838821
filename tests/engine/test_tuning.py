import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.decomposition import PCA
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from foldwise import InputError
from foldwise.data.build import from_arrays
from foldwise.models.decisions import best_threshold
from foldwise.models.model import Decision
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.schemes import SCHEMES, parse_resampling
from metrics_support import two_classes
from support import THREE_FOLDS, evaluate, value

COSTS = {1: {0: 10}, 0: {1: 1}}


@pytest.mark.parametrize(("share", "draws", "metric", "scoring"), [
    (True, None, "accuracy", "accuracy"), (False, None, "f1", "f1_macro"), (True, 3, "error", "accuracy"),
])  # fmt: skip
def test_tuning_equals_scikit_learns_search(share, draws, metric, scoring):
    X, y = load_wine(return_X_y=True)
    tune = {"gamma": [0.01, 1.0], "C": [0.1, 1, 10], "pca.n_components": [1, 4]}
    tuning = {"resampling": THREE_FOLDS} | ({"draws": draws} if draws else {})
    model = {"preset": "svm_rbf", "steps": {"pca": PCA()}, "tune": tune, "tuning": tuning}
    results = evaluate({"d": (X, y)}, {"m": model}, share=share, metric=metric)

    # The step names sort as our keys do, so that ties between settings break alike.
    plain = Pipeline([("scale", StandardScaler()), ("pca", PCA()), ("m", SVC())])
    grid = {"m__C": tune["C"], "m__gamma": tune["gamma"], "pca__n_components": [1, 4]}
    folds, predictions = parse_resampling(THREE_FOLDS, ""), results.predictions("d", "m")
    for fold, (train, test) in enumerate(results.splits("d")):
        inner = [
            (s.train, s.test) for s in inner_splits(folds, folds, from_arrays("d", X, y), train, y[train], 0)
        ]
        search = GridSearchCV(plain, grid, cv=inner, scoring=scoring)
        if draws:
            search = RandomizedSearchCV(plain, grid, n_iter=draws, cv=inner, scoring=scoring, random_state=0)
        search.fit(X[train], y[train])
        assert list(results.fits.chosen[fold].values()) == [search.best_params_[key] for key in grid]
        assert predictions[predictions.fold == fold].y_pred.tolist() == search.predict(X[test]).tolist()


def test_shortcuts_serve_tuning_and_change_no_choice():
    models = {
        "svm_rbf": {"tune": {"C": [0.1, 1, 10], "gamma": [0.01, 1]}},
        "knn": {"tune": {"n_neighbors": [1, 9]}},
    }
    shared, alone = (evaluate(["wdbc"], models, share=share) for share in (True, False))
    assert not shared.fits.alone.any()
    assert alone.fits.alone.all() and alone.fits.fit_seconds.gt(0).all()
    assert shared.fits.chosen.tolist() == alone.fits.chosen.tolist()


@pytest.mark.parametrize("scheme", sorted(SCHEMES))
def test_random_labels_give_chance(scheme):
    random = np.random.RandomState(0)
    rows = 70 if scheme == "loo" else 400
    entry = {"X": random.normal(size=(rows, 5)), "y": random.permutation(np.arange(rows) % 2)}
    if scheme == "predefined":
        import pandas as pd

        frame = pd.DataFrame(entry["X"]).add_prefix("x").assign(y=entry["y"], fold=np.arange(rows) % 3)
        entry = {"data": frame, "target": "y", "fold_column": "fold"}
    small = {
        "repeated_kfold": {"repeats": 2},
        "auto": {"repeats": 1},
        "bootstrap": {"replicates": 10, "estimate": "oob"},
        "conservative_z": {"repeats": 5, "halvings": 2},
    }
    model = {"tune": {"n_neighbors": [1, 3, 9, 15]}, "tuning": {"resampling": THREE_FOLDS}}
    results = evaluate({"d": entry}, {"knn": model}, {"name": scheme, **small.get(scheme, {})})
    assert value(results, "knn") == pytest.approx(0.5, abs=0.18 if scheme == "loo" else 0.1)


class RefusesKnownRows(ClassifierMixin, BaseEstimator):
    """Fails if it is asked about a value of the first input that it was trained on."""

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.classes_, self.known_ = np.unique(y), set(X[:, 0])
        return self

    def predict(self, X):
        if self.setting and self.known_ & set(X[:, 0]):
            raise ValueError("seen before")
        return np.zeros(len(X))


@pytest.mark.parametrize(
    ("scheme", "grouped"), [({"name": "bootstrap", "replicates": 3}, False), ("kfold", True)]
)
def test_inner_folds_keep_copies_and_groups_together(scheme, grouped):
    unit = np.arange(120) // 4 if grouped else np.arange(120)
    data = (unit[:, None] + 0.5, unit % 2, *([unit] if grouped else []))
    results = evaluate(
        {"d": data}, {"m": {"estimator": RefusesKnownRows(), "tune": {"setting": [0, 1]}}}, scheme
    )
    assert (results.fits.status == "ok").all()
    assert not any(results.fits.warnings)  # a candidate that failed would have left one


def test_a_sampler_is_tuned_and_resamples_training_rows_only():
    X, y = make_classification(200, weights=[0.9], random_state=0)
    sampler = {"_target_": "imblearn.under_sampling.RandomUnderSampler"}
    model = {
        "preset": "logistic",
        "steps": {"under": sampler},
        "tune": {"under.sampling_strategy": [0.2, 1.0]},
    }
    results = evaluate({"d": (X, y)}, {"m": model, "logistic": {}}, metric="recall")
    assert sorted(results.predictions("d", "m").row) == list(range(200))
    assert value(results, "m", "recall") > value(results, "logistic", "recall")


def test_ranges_are_drawn_from():
    tune = {"C": {"loguniform": [0.1, 10]}}
    chosen = evaluate(["iris"], {"svm_rbf": {"tune": tune, "tuning": {"draws": 3}}}).fits.chosen
    assert all(0.1 < one["C"] < 10 for one in chosen)
    with pytest.raises(InputError, match="draws: 20"):
        evaluate(["iris"], {"svm_rbf": {"tune": tune}})


def test_min_cost_predicts_positive_at_a_probability_of_fifteen_percent():
    data = (np.random.RandomState(0).normal(size=(300, 2)), (np.arange(300) < 45).astype(int))
    results = evaluate(
        {"d": data}, {"dummy": {}, "wary": {"preset": "dummy", "decide": "min_cost"}}, costs=COSTS
    )
    assert (value(results, "dummy", "recall"), value(results, "wary", "recall")) == (0, 1)
    assert value(results, "dummy", "cost") == pytest.approx(1.5)
    assert value(results, "wary", "cost") == pytest.approx(0.85)
    assert results.fits.chosen.iloc[-1] == {"threshold": pytest.approx(1 / 11)}


def test_min_cost_with_three_classes():
    costs = {"versicolor": {"virginica": 50}, "virginica": {"setosa": 3}}
    results = evaluate(["iris"], {"logistic": {"decide": "min_cost"}}, costs=costs)
    table = results.predictions("iris", "logistic")
    expected = (table.iloc[:, 5:].to_numpy() @ [[0, 1, 1], [1, 0, 50], [3, 1, 0]]).argmin(axis=1)
    assert table.y_pred.tolist() == np.array(["setosa", "versicolor", "virginica"])[expected].tolist()


@pytest.mark.parametrize("decide", [{"tune": "cost"}, {"tune": "f1"}, {"recall": 0.9}])
def test_test_labels_do_not_move_a_tuned_threshold(decide):
    import pandas as pd

    X, y = make_classification(300, weights=[0.8], flip_y=0.1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    frame[:200].to_csv("train.csv", index=False)
    thresholds = []
    for labels in (y[200:], np.random.RandomState(0).permutation(y[200:])):
        frame[200:].assign(y=labels).to_csv("test.csv", index=False)
        entry = {"path": "train.csv", "test_path": "test.csv", "target": "y"}
        results = evaluate([entry], {"logistic": {"decide": decide}}, "predefined", costs=COSTS)
        thresholds.append(results.fits.chosen[0]["threshold"])
        table = results.predictions("train", "logistic")
        assert ((table.proba_1 >= thresholds[-1]) == (table.y_pred.astype(int) == 1)).all()
    assert thresholds[0] == thresholds[1] != 0.5


@pytest.mark.parametrize("seed", range(5))
def test_best_threshold_against_trying_every_one(seed):
    random = np.random.RandomState(seed)
    scores = random.rand(60).round(1)
    actual = random.rand(60) < scores
    tried, costs = [*np.unique(scores), 2], np.array([[0.0, 1], [4, 0]])

    def cost(at):
        return costs[actual.astype(int), (scores >= at).astype(int)].sum()

    def chosen(**goal):
        return best_threshold(Decision("tuned", **goal), two_classes(actual, scores, costs=costs))

    assert cost(chosen(goal="cost")) == min(map(cost, tried))
    assert f1_score(actual, scores >= chosen(goal="f1")) == max(
        f1_score(actual, scores >= at) for at in tried
    )
    highest = max(at for at in tried if (scores[actual] >= at).mean() >= 0.8)
    assert ((scores >= chosen(goal="recall", recall=0.8)) == (scores >= highest)).all()


def test_costs_refit_only_the_models_that_decide_by_them():
    data, models = (
        load_breast_cancer(return_X_y=True),
        {"lda": {}, "wary": {"preset": "lda", "decide": "min_cost"}},
    )
    evaluate({"d": data}, models, costs=COSTS)
    assert evaluate({"d": data}, models, costs={0: {1: 3}}).manifest["fits"]["computed"] == 3


@pytest.mark.parametrize(("dataset", "model", "message"), [
    ("wdbc", {"preset": "lda", "decide": "min_cost"}, "has no costs"),
    ("iris", {"preset": "lda", "decide": 0.3}, "needs two classes"),
    ("wdbc", {"preset": "lda", "decide": 30}, "not a probability"),
    ("wdbc", {"preset": "lda", "decide": "mincost"}, "Give min_cost"),
    ("wdbc", {"preset": "knn", "tune": {"n_neighbours": [1]}}, "Did you mean 'n_neighbors'"),
    ("wdbc", {"preset": "knn", "tuning": {"draws": 3}}, "nothing to tune"),
])  # fmt: skip
def test_refusals(dataset, model, message):
    with pytest.raises(InputError, match=message):
        evaluate([dataset], {"m": model})


class Lookup(ClassifierMixin, BaseEstimator):
    """Answers by the row number in its only input."""

    def __init__(self, answers="00000000"):
        self.answers = answers

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return np.array([int(self.answers[int(row) % 8]) for row in X[:, 0]])


def test_tuning_pools_f1_whenever_the_summary_does():
    """Of the two inner folds, y = 1100|0000, the second has no positives.

    Predicting 1100|1000 has a pooled F1 of 0.8 and a mean of 0.5; 1100|1111 has 0.5 and 0.5 too, so by the
    mean the first of them listed would win.
    """
    y = np.array([0, 1, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0])
    frame = pd.DataFrame({"row": np.arange(16) + 4.0, "y": y, "part": ["train"] * 12 + ["test"] * 4})
    model = {
        "estimator": Lookup(),
        "tune": {"answers": ["11001111", "11001000"]},
        "tuning": {"resampling": {"name": "time_series", "folds": 2, "test_size": 4}},
    }
    results = evaluate(
        frame,
        {"m": model},
        "predefined",
        target="y",
        fold_column="part",
        numeric=["row"],
        positive=1,
        metric="f1",
    )
    assert results.fits.chosen.tolist() == [{"answers": "11001000"}]
