"""The workloads of speed.py as a careful user of scikit-learn would write them.

    python benchmarks/peer.py WORKLOAD

It runs on the splits in splits.pickle, and writes each model's score on each split to peer.json.
"""

import json
import pickle
import sys
from pathlib import Path

import pandas as pd
from sklearn import datasets, model_selection
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

DATASETS = {
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "wdbc": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}
MODELS = {
    "naive_bayes": GaussianNB(),
    "lda": LinearDiscriminantAnalysis(),
    "logistic": LogisticRegression(max_iter=1000),
    "knn": KNeighborsClassifier(),
    "tree": DecisionTreeClassifier(random_state=0),
}
SIX_SCORERS = [
    "accuracy",
    "balanced_accuracy",
    "precision_macro",
    "recall_macro",
    "f1_macro",
    "matthews_corrcoef",
]
TEN_SCORERS = [*SIX_SCORERS, "f1_weighted", "jaccard_macro", "roc_auc_ovr", "neg_log_loss"]

RBF_GRID = {"model__C": [0.1, 1, 10, 100, 1000], "model__gamma": [0.0001, 0.001, 0.003, 0.01, 0.03]}


def scaled(model):
    return Pipeline([("scale", StandardScaler()), ("model", model)])


def read_splits():
    """Return, by data set, each split's training rows, test rows and inner splits."""
    return pickle.loads(Path("splits.pickle").read_bytes())


def outer(splits):
    return [(train, test) for train, test, _ in splits]


def ten_by_ten(dataset, model, splits, n_jobs):
    X, y = load_as_foldwise_does(dataset)
    cv = outer(splits[dataset])
    return model_selection.cross_validate(
        scaled(MODELS[model]), X, y, cv=cv, scoring=TEN_SCORERS, n_jobs=n_jobs
    )


def panel(splits):
    models = {
        "dummy": DummyClassifier(),
        "logistic": scaled(MODELS["logistic"]),
        "knn": scaled(MODELS["knn"]),
        "tree": MODELS["tree"],
        "forest": RandomForestClassifier(random_state=0),
        "svm_rbf": scaled(SVC()),
    }
    for dataset, pairs in splits.items():
        X, y = load_as_foldwise_does(dataset)
        cv = outer(pairs)
        for name, model in models.items():
            scores = model_selection.cross_validate(model, X, y, cv=cv, scoring=SIX_SCORERS, n_jobs=2)
            yield dataset, name, scores["test_accuracy"].tolist()


def tuned(splits):
    searches = {
        "svm_rbf": (scaled(SVC()), RBF_GRID),
        "forest": (
            RandomForestClassifier(random_state=0),
            {"max_features": [2, 5], "min_samples_leaf": [1, 3, 9]},
        ),
    }
    for dataset, pairs in splits.items():
        X, y = load_as_foldwise_does(dataset)
        cv = outer(pairs)
        for name, (model, settings) in searches.items():
            search = model_selection.GridSearchCV(model, settings, cv=InnerSplits(X, pairs), n_jobs=2)
            yield dataset, name, model_selection.cross_validate(search, X, y, cv=cv)["test_score"].tolist()


def load_as_foldwise_does(dataset):
    """Number the classes in the order of their names, since that order settles tied votes."""
    bunch = DATASETS[dataset]()
    return bunch.data, bunch.target_names.argsort().argsort()[bunch.target]


class InnerSplits:
    """A splitter that gives each outer training set the inner splits that foldwise drew for it."""

    def __init__(self, X, pairs):
        self.by_rows = {X[train].tobytes(): inner for train, _, inner in pairs}

    def split(self, X, y=None, groups=None):
        return iter(self.by_rows[X.tobytes()])

    def get_n_splits(self, X, y=None, groups=None):
        return len(self.by_rows[X.tobytes()])


def folds(splits):
    for dataset in splits:
        for model in MODELS:
            yield dataset, model, ten_by_ten(dataset, model, splits, 2)["test_accuracy"].tolist()


def grid(splits):
    searches = [
        (SVC(), RBF_GRID),
        (KNeighborsClassifier(), {"model__n_neighbors": list(range(1, 50, 2))}),
        (RandomForestClassifier(random_state=0), {"model__n_estimators": [25, 50, 100, 150, 200]}),
    ]
    cv = outer(splits["digits"])
    for model, settings in searches:
        search = model_selection.GridSearchCV(
            scaled(model), settings, cv=cv, scoring=SIX_SCORERS, refit=False, n_jobs=2
        )
        found = search.fit(*load_as_foldwise_does("digits")).cv_results_
        for point, setting in enumerate(found["params"]):
            yield "digits", str(setting), [found[f"split{i}_test_accuracy"][point] for i in range(len(cv))]


def loo(splits):
    X = pd.read_csv("friedman.csv")
    y = X.pop("y").to_numpy()
    cv = model_selection.LeaveOneOut()
    predicted = model_selection.cross_val_predict(
        scaled(LinearRegression()), X.to_numpy(), y, cv=cv, n_jobs=2
    )
    yield "friedman", "linear", abs(predicted - y).tolist()


def heavy(splits):
    X, y = load_as_foldwise_does("digits")
    models = {
        "boosting": GradientBoostingClassifier(n_estimators=150, random_state=0),
        "forest": RandomForestClassifier(1000, random_state=0),
    }
    for name, model in models.items():
        scores = model_selection.cross_validate(scaled(model), X, y, cv=outer(splits["digits"]), n_jobs=2)
        yield "digits", name, scores["test_score"].tolist()


if __name__ == "__main__":
    workload = {one.__name__: one for one in (panel, tuned, folds, grid, loo, heavy)}[sys.argv[1]]
    Path("peer.json").write_text(json.dumps(list(workload(read_splits()))))
