"""Imputers and labels deep inside an estimator, against the plain estimator on the same splits."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, StackingClassifier, VotingClassifier
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from support import evaluate, value

random = np.random.RandomState(0)
Y = np.where(random.rand(150) < 0.3, 1, 2)
X = random.normal(size=(150, 2)) + 0.5 * Y[:, None]
GAPPY = np.where(((Y == 1) & (random.rand(150) < 0.8))[:, None] & [True, False], np.nan, X)
IMPUTING = make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())
TREE = DecisionTreeClassifier(max_depth=1, random_state=0)


def assert_recalls_are_plain(X, models):
    results = evaluate({"d": (X, Y)}, models)
    for name, model in models.items():
        plain = cross_val_score(model, X, Y, cv=results.splits("d"), scoring="recall").mean()
        assert value(results, name, "recall") == pytest.approx(plain), name
    return results


def test_gaps_reach_an_estimator_that_deals_with_them_at_any_depth():
    models = {
        "search": GridSearchCV(IMPUTING, {"logisticregression__C": [1, 10]}, cv=2),
        "calibrated": CalibratedClassifierCV(IMPUTING, cv=2),
        "vote": VotingClassifier([("a", IMPUTING), ("b", TREE)]),
        "stack": StackingClassifier([("a", IMPUTING)], LogisticRegression(), cv=2),
        "union": make_pipeline(make_union(SimpleImputer(), MissingIndicator()), LogisticRegression()),
        "scaled_tree": make_pipeline(StandardScaler(), TREE),
        "searched_imputer": GridSearchCV(
            Pipeline([("fill", "passthrough"), ("model", LogisticRegression())]),
            {"fill": [SimpleImputer(add_indicator=True)]},
            cv=2,
        ),
        "flagged": make_pipeline(
            make_union(SimpleImputer(), FunctionTransformer(np.isnan)), LogisticRegression()
        ),
        "default_stack": StackingClassifier([("a", IMPUTING)], cv=2),
        "searched_tree": GridSearchCV(TREE, {"max_depth": [1]}, cv=2),
    }
    results = assert_recalls_are_plain(GAPPY, models)
    assert {model.preparation["impute"] for model in results.models.values()} == {"none"}


def test_gaps_are_filled_where_any_part_would_fail_on_them():
    models = {
        "vote": VotingClassifier([("a", IMPUTING), ("b", LogisticRegression())]),
        "scaled": make_pipeline(StandardScaler(), LogisticRegression()),
        "boosted": AdaBoostClassifier(TREE, n_estimators=2),
        "union": make_pipeline(make_union(MaxAbsScaler(), MissingIndicator()), LogisticRegression()),
        "search": GridSearchCV(
            Pipeline([("model", TREE)]), {"model": [TREE, SVC()]}, cv=2, error_score="raise"
        ),
        "tree": make_pipeline(MaxAbsScaler(), TREE),
    }
    results = evaluate({"dense": (GAPPY, Y), "sparse": (sparse.csr_matrix(GAPPY), Y)}, models)
    assert set(results.summary.status) == {"ok"}


def test_labels_are_translated_at_any_depth():
    weights = {"logisticregression__class_weight": [{1: 5}, {1: 9}]}
    models = {
        "threshold": FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label=1),
        "search": GridSearchCV(IMPUTING, [weights], cv=2),
        "candidates": GridSearchCV(IMPUTING, {"logisticregression": [SVC(class_weight={1: 9})]}, cv=2),
        "constant": make_pipeline(StandardScaler(), DummyClassifier(strategy="constant", constant=1)),
    }
    assert_recalls_are_plain(X, models)


@pytest.mark.parametrize("labels", [Y, Y - 1, 2 * Y - 3])
def test_a_search_scores_the_class_that_scikit_learn_would(labels):
    grid = {"class_weight": [{labels.min(): 9}, {labels.max(): 9}]}
    scorings = {"plain": "recall", "named": make_scorer(f1_score, pos_label=labels.min())}
    models = {name: GridSearchCV(TREE, grid, scoring=scoring, cv=2) for name, scoring in scorings.items()}
    results = evaluate({"d": (X, labels)}, models)
    for name, model in models.items():
        plain = cross_val_score(model, X, labels, cv=results.splits("d"), scoring="accuracy").mean()
        assert value(results, name) == pytest.approx(plain), name
