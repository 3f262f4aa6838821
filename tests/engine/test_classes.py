"""The classes as an estimator sees them, and the scores that it gives for them."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from foldwise import InputError
from support import evaluate, study

random = np.random.RandomState(0)
ILL = random.rand(120) < 0.25
X = random.normal(size=(120, 2)) + ILL[:, None]
THREE = np.arange(120) % 3
TWO_FOLDS = {"name": "kfold", "folds": 2}


def plain(results, dataset, model, X, y, method="predict"):
    splits = results.splits(dataset)
    return np.concatenate([getattr(clone(model).fit(X[a], y[a]), method)(X[b]) for a, b in splits])


def notices(entry, model):
    pd.DataFrame(X, columns=["a", "b"]).assign(y=entry["y"]).to_csv("d.csv", index=False)
    entry = entry | {"path": "d.csv", "target": "y"}
    del entry["y"]
    [evaluation] = study(datasets=[entry], models={"m": model}).evaluations
    return {notice["code"]: notice["message"] for notice in evaluation.record.notices}


def test_settings_that_mean_class_one_mean_the_positive_class():
    def models(ill, well):
        weights = {"class_weight": [{ill: 0.1, well: 1}, {ill: 3, well: 1}]}
        scorer = make_scorer(f1_score, pos_label=ill)
        return {
            "xgboost": XGBClassifier(n_estimators=3, max_depth=2, scale_pos_weight=9),
            "lightgbm": LGBMClassifier(n_estimators=5, min_child_samples=5, scale_pos_weight=9, verbose=-1),
            "monotone": DecisionTreeClassifier(max_depth=2, monotonic_cst=[1, 1], random_state=0),
            "threshold": FixedThresholdClassifier(GaussianNB(), threshold=0.1),
            "search": GridSearchCV(LogisticRegression(), weights, scoring="recall", cv=2),
            "named": GridSearchCV(LogisticRegression(), weights, scoring=scorer, cv=2),
            "tuned": TunedThresholdClassifierCV(GaussianNB(), scoring="f1", cv=2, thresholds=9),
        }

    entry = {"name": "d", "X": X, "y": np.where(ILL, "ill", "well"), "positive": "ill"}
    results = evaluate([entry], models("ill", "well"), TWO_FOLDS)
    for name, model in models(1, 0).items():
        found, y = results.predictions("d", name), ILL.astype(int)
        assert ((found.y_pred == "ill") == plain(results, "d", model, X, y)).all(), name
        expected = plain(results, "d", model, X, y, "predict_proba")[:, 1]
        assert found.proba_ill.to_numpy() == pytest.approx(expected, abs=1e-3), name


def test_the_cache_tells_one_positive_class_from_the_other():
    model = {"m": FixedThresholdClassifier(GaussianNB(), threshold=0.1)}
    entry = {"name": "d", "X": X, "y": np.where(ILL, "ill", "well")}
    ill, well = (
        (
            evaluate([entry | {"positive": label}], model, TWO_FOLDS).predictions("d", "m").y_pred == "ill"
        ).sum()
        for label in ("ill", "well")
    )
    assert well < ILL.sum() < ill


def test_the_user_is_told_which_class_a_setting_means():
    search = GridSearchCV(GaussianNB(), {}, scoring="f1")
    named, numbered = ({"y": np.where(ILL, *labels)} for labels in (("ill", "well"), (0, 1)))
    assert "scoring applies to the positive class, 'ill'" in notices(named, search)["positive_class"]
    assert "the class '1', as in scikit-learn" in notices(numbered, search)["label_positions"]
    assert "positive class, '0'" in notices(numbered | {"positive": 0}, search)["positive_class"]
    assert "'ill' is 0" in notices(named, clone(search).set_params(scoring=lambda *_: 0))["label_positions"]
    for_all = notices(named, clone(search).set_params(scoring="f1_macro"))
    assert not {"positive_class", "label_positions"} & set(for_all)


def test_a_class_that_the_training_rows_lack_changes_nothing_by_its_name():
    found = []
    for rare in ("aaa", "zzz"):
        y = np.append(rare, np.where(ILL, "ill", "well")[1:])
        shares = dict(sorted({rare: 0.1, "ill": 0.6, "well": 0.3}.items()))
        models = {
            "xgboost": XGBClassifier(n_estimators=3),
            "weighted": LogisticRegression(class_weight={rare: 2, "ill": 5}),
            "priors": GaussianNB(priors=list(shares.values())),
        }
        frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=y, fold=np.arange(120) % 2)
        results = evaluate(
            [{"name": "d", "data": frame, "target": "y", "fold_column": "fold"}], models, "predefined"
        )
        assert set(results.fits.status) == {"ok"}
        lacking = [results.predictions("d", name).query("fold == 0") for name in models]
        assert all((rows[f"proba_{rare}"] == 0).all() for rows in lacking)
        found.append(np.array([rows.proba_ill for rows in lacking]))
    assert found[0] == pytest.approx(found[1])
    expected = GaussianNB(priors=[2 / 3, 1 / 3]).fit(X[1::2], y[1::2]).predict_proba(X[::2])[:, 0]
    assert found[0][2] == pytest.approx(expected)


class Wrapper(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.inner_ = SVC(decision_function_shape="ovo").fit(X, y)
        return self

    def predict(self, X):
        return self.inner_.predict(X)

    def decision_function(self, X):
        return self.inner_.decision_function(X)


def test_values_for_pairs_of_classes_never_pass_as_scores():
    pairs = SVC(decision_function_shape="ovo")
    pairwise = {
        "search": GridSearchCV(make_pipeline(StandardScaler(), pairs), {"svc__C": [1]}, cv=2),
        "nested": make_pipeline(StandardScaler(), make_pipeline(pairs)),
        "stack": StackingClassifier([("a", GaussianNB())], pairs, cv=2),
        "own": Wrapper(),
    }
    by_class = {
        "rest": OneVsRestClassifier(pairs),
        "member": StackingClassifier([("a", pairs)], SVC(), cv=2),
        "chosen": GridSearchCV(pairs, {"decision_function_shape": ["ovr"]}, cv=2),
        "bag": BaggingClassifier(pairs, n_estimators=2),
    }
    results = evaluate({"d": (X + 3 * THREE[:, None], THREE)}, pairwise | by_class, TWO_FOLDS)
    assert set(results.fits.status) == {"ok"}
    auc = results.summary.query("metric == 'roc_auc'").set_index("model").value
    assert auc.reindex(list(pairwise)).isna().all() and (auc[list(by_class)] > 0.7).all()


@pytest.mark.parametrize("labels", [("ill", "well"), (1, 2)])
def test_a_frozen_classifier_keeps_its_own_labels_and_columns(labels):
    frame, y = pd.DataFrame(X, columns=["a", "b"]), np.where(ILL, *labels)
    fitted = make_pipeline(StandardScaler(), LogisticRegression()).fit(frame[:40], y[:40])
    models = {"m": FrozenEstimator(fitted), "wrapped": CalibratedClassifierCV(FrozenEstimator(fitted), cv=2)}
    results = evaluate({"d": (frame[40:], y[40:])}, models, TWO_FOLDS)
    assert set(results.fits.status) == {"ok"} and not any(results.fits.warnings)
    found = results.predictions("d", "m").sort_values("row")
    assert found.y_pred.tolist() == fitted.predict(frame[40:]).tolist()
    assert found[f"proba_{labels[0]}"].to_numpy() == pytest.approx(fitted.predict_proba(frame[40:])[:, 0])
    assert "frozen" in [notice["code"] for notice in results.datasets["d"].notices]
    with pytest.raises(InputError, match="was fitted on the classes"):
        evaluate({"d": (frame, THREE)}, models)
