"""Row weights in the fit, against scikit-learn with `sample_weight`."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from imblearn.ensemble import BalancedBaggingClassifier
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as with_sampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, precision_recall_curve
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from foldwise.data.build import from_arrays
from foldwise.models.row_arguments import fit_with, obstacle
from foldwise.report.methods import describe_methods
from foldwise.resampling.draw import inner_splits
from foldwise.resampling.schemes import parse_resampling
from support import evaluate, study

random = np.random.RandomState(0)
Y = (random.rand(120) < 0.4).astype(int)
X = random.normal(size=(120, 2)) + Y[:, None]
W = random.gamma(1, 1, 120) * (1 + 5 * Y)
FRAME = pd.DataFrame(X, columns=["a", "b"]).assign(y=Y, w=W)
ENTRY = {"name": "d", "data": FRAME, "target": "y", "weight": "w"}
TWO_FOLDS = {"name": "kfold", "folds": 2}
LOGISTIC = LogisticRegression()
SCALED = make_pipeline(StandardScaler(), LOGISTIC)
BOOSTED = ensemble.AdaBoostClassifier(n_estimators=3, random_state=0)


def weighted(model, key="sample_weight"):
    return clone(model).fit(X, Y, **{key: W})


def scaled():
    return weighted(SCALED, "logisticregression__sample_weight")


def stack(member):
    return ensemble.StackingClassifier([("a", member)], cv=2)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (make_pipeline("passthrough", SCALED), scaled),
        (GridSearchCV(SCALED, {"logisticregression__C": [1]}, scoring="roc_auc", cv=2), scaled),
        (GridSearchCV(SCALED, {"logisticregression": [LOGISTIC]}, cv=2), scaled),
        (ensemble.VotingClassifier([("a", SCALED)], voting="soft"), scaled),
        (FixedThresholdClassifier(SCALED), scaled),
        (GridSearchCV(make_pipeline(RFE(LOGISTIC, n_features_to_select=2), SCALED), {}, cv=2), scaled),
        (OneVsRestClassifier(LOGISTIC), lambda: weighted(LOGISTIC)),
        (GridSearchCV(BOOSTED, {}, cv=2), lambda: weighted(BOOSTED)),
        (stack(make_pipeline(GaussianNB())), lambda: weighted(stack(GaussianNB()))),
    ],
)
@pytest.mark.parametrize("routing", [False, True])
def test_weights_reach_an_estimator_at_any_depth(model, expected, routing):
    fitted = clone(model)
    with sklearn.config_context(enable_metadata_routing=routing):
        fit_with(fitted, X, Y, {"sample_weight": W})
    assert fitted.predict_proba(X) == pytest.approx(expected().predict_proba(X))


class Recorder(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None, sample_weight=None):
        self.seen_ = X[:, 0], groups, sample_weight
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)


def test_weights_and_groups_follow_the_rows_that_a_sampler_picks():
    rows = np.arange(120)
    model = with_sampler(RandomUnderSampler(random_state=0), Recorder())
    fit_with(model, rows[:, None], Y, {"sample_weight": W, "groups": rows // 3})
    picked, groups, weights = model[-1].seen_
    assert len(picked) < 120 and (groups == picked // 3).all() and (weights == W[picked]).all()


def test_what_cannot_get_weights_or_groups_is_named_before_fitting():
    FRAME.assign(site=np.arange(120) // 3).to_csv("d.csv", index=False)
    entry = {"path": "d.csv", "target": "y", "weight": "w", "group": "site"}
    models = {"knn": {}, "logistic": {}, "cart_1se": {"steps": {"smote": SMOTE()}}}
    [evaluation] = study(datasets=[entry], models=models).evaluations
    said = " ".join(notice["message"] for notice in evaluation.record.notices)
    assert "'knn' is fitted without the weights, since KNeighborsClassifier takes no sample_weight" in said
    assert "'cart_1se' cannot keep groups together" in said and "SMOTE returns cannot be traced" in said
    assert "'logistic'" not in said and f"The weights average {W.mean():.3g}" in said
    mixed = ensemble.VotingClassifier([("a", LOGISTIC), ("b", KNeighborsClassifier())])
    assert obstacle(mixed, "sample_weight") == "KNeighborsClassifier takes no sample_weight"
    assert obstacle(BalancedBaggingClassifier(), "sample_weight")


def test_shortcuts_and_tuning_give_scikit_learns_weighted_results():
    penalties = [0.001, 0.03, 1]
    tuning = {"resampling": TWO_FOLDS, "metric": "log_loss"}
    forests = {f"forest{n}": ensemble.RandomForestClassifier(n, random_state=0) for n in (2, 3)}
    machines = {f"svm{C}": SVC(C=C) for C in (1, 5)}
    neighbors = {f"knn{k}": KNeighborsClassifier(k) for k in (3, 5)}
    plain = forests | machines | neighbors
    tuned = {"estimator": LOGISTIC, "tune": {"C": penalties}, "tuning": tuning}
    decided = {"estimator": LOGISTIC, "decide": {"tune": "f1"}, "tuning": {"resampling": TWO_FOLDS}}
    results = evaluate([ENTRY], plain | {"tuned": tuned, "decided": decided}, TWO_FOLDS)
    assert set(results.fits.query("not alone").model) == {*forests, *neighbors}
    assert (
        "with the rows' weights, except for those that take none" in describe_methods([], results).paragraph
    )
    folds = parse_resampling(TWO_FOLDS, "")
    for fold, (train, test) in enumerate(results.splits("d")):
        x, y, w = X[train], Y[train], W[train]
        inner = inner_splits(folds, folds, from_arrays("d", X, Y), train, y, 0)

        def loss(C, x=x, y=y, w=w, inner=inner):
            fits = [(LogisticRegression(C=C).fit(x[s.train], y[s.train], w[s.train]), s.test) for s in inner]
            return sum(log_loss(y[rows], m.predict_proba(x[rows]), sample_weight=w[rows]) for m, rows in fits)

        pairs = [(one.train, one.test) for one in inner]
        held_out = cross_val_predict(
            LOGISTIC, x, y, cv=pairs, method="predict_proba", params={"sample_weight": w}
        )
        precision, recall, cuts = precision_recall_curve(y, held_out[:, 1], sample_weight=w)
        threshold = results.fits.query("model == 'decided'").chosen.iloc[fold]["threshold"]
        assert cuts[cuts >= threshold - 1e-9][0] == cuts[np.argmax(precision * recall / (precision + recall))]

        best = min(penalties, key=loss)
        assert results.fits.query("model == 'tuned'").chosen.iloc[fold] == {"C": best}
        for name, model in (plain | {"tuned": LogisticRegression(C=best)}).items():
            fitted = clone(model).fit(x, y, **({} if name in neighbors else {"sample_weight": w}))
            found = results.predictions("d", name).query("fold == @fold")
            assert found.y_pred.tolist() == fitted.predict(X[test]).tolist(), name


@pytest.mark.parametrize(("use", "weights"), [("fit", W), ("score", None)])
def test_leave_one_out_uses_the_weights_of_the_fit_alone(use, weights):
    entry = ENTRY | {"data": FRAME[:12], "target": "a", "weight_use": use}
    found = evaluate([entry], ["linear"], "loo").predictions("d", "linear").y_pred.iloc[0]
    inputs, own = FRAME[["b", "y"]].to_numpy(), None if weights is None else weights[1:12]
    expected = sklearn.linear_model.LinearRegression().fit(inputs[1:12], X[1:12, 0], own)
    assert found == pytest.approx(expected.predict(inputs[:1])[0])


def test_a_weighted_dummy_predicts_the_survey_mean(benchmark_data):
    import rdata

    schools = rdata.read_rda(benchmark_data / "cran-survey" / "api.rda")["apistrat"][["api00", "ell", "pw"]]
    schools = schools.astype(float).rename(columns=str)
    entry = {"name": "d", "data": schools, "test_data": schools[:5], "target": "api00", "weight": "pw"}
    predictions = evaluate([entry], ["dummy"], "predefined").predictions("d", "dummy")
    assert predictions.y_pred.to_numpy() == pytest.approx(662.287, abs=5e-4)
