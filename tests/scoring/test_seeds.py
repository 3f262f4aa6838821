"""`model_seeds`, against plain scikit-learn loops."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import foldwise
from foldwise import InputError
from foldwise.api import study_config
from foldwise.cli.side_by_side import print_side_by_side
from foldwise.runner import run_study
from foldwise.scoring.row_bootstrap import row_bootstrap
from foldwise.study.build import build_study
from support import evaluate

RANDOM = np.random.RandomState(0)
X = RANDOM.normal(size=(60, 3))
y = (X[:, 0] + 0.7 * RANDOM.normal(size=60) > 0).astype(int)
SEEDS = (4, 5, 6)
FOLDS = {"name": "kfold", "folds": 4}


def tree(seed=None):
    return ExtraTreeClassifier(max_depth=3, random_state=seed)


MODELS = {"tree": tree(), "logistic": LogisticRegression()}


class FailsWithFive(ExtraTreeClassifier):
    def fit(self, X, y):
        if self.random_state == 5:
            raise ValueError("unlucky")
        return super().fit(X, y)


def agreement(y_true, y_pred):
    return cohen_kappa_score(y_true, y_pred)


def run(resampling, models=MODELS, rows=slice(None), **keys):
    keys = {"seed": 4, "model_seeds": 3, "workers": 1, "cache": False} | keys
    return evaluate((X[rows], y[rows]), models, resampling, **keys)


def fitted(train):
    return [tree(seed).fit(X[train], y[train]) for seed in SEEDS]


def accuracies(splits):
    """Splits by seeds."""
    return np.array([[fit.score(X[test], y[test]) for fit in fitted(train)] for train, test in splits])


def of_logistic(splits):
    return np.array([LogisticRegression().fit(X[a], y[a]).score(X[b], y[b]) for a, b in splits])


def pair(results, **options):
    [found] = results.compare(**options)["per_dataset"]["data"]
    return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("seeds")


@pytest.fixture(scope="module")
def once(home):
    return run(FOLDS, model_seeds=None, out=home / "once", cache=home / "cache")


@pytest.fixture(scope="module")
def folds(home, once):
    extra = {"_target_": agreement, "higher_is_better": True}
    return run(FOLDS, out=home / "folds", cache=home / "cache", extra_metrics=[extra])


@pytest.fixture(scope="module")
def holdout(home):
    return run({"name": "holdout", "test_size": 0.5}, out=home / "holdout")


def test_the_score_is_the_mean_of_the_seeds_and_the_test_is_over_the_splits(folds):
    splits = folds.splits("data")
    by_hand = accuracies(splits)
    scores = folds.scores.query("model == 'tree' and metric == 'accuracy'")
    assert scores.value.tolist() == pytest.approx(by_hand.mean(axis=1))
    differences = by_hand.mean(axis=1) - of_logistic(splits)
    t = differences.mean() / np.sqrt(differences.var(ddof=1) * (1 / 4 + 1 / 3))
    assert pair(folds)["p"] == pytest.approx(2 * stats.t.sf(abs(t), 3))
    [entry] = folds.analyse()["seeds"]["entries"]
    assert entry["seeds"] == list(SEEDS) and entry["values"] == pytest.approx(by_hand.mean(axis=0))
    assert entry["sd"] == pytest.approx(by_hand.mean(axis=0).std(ddof=1)) and entry["sd"] > 0
    assert np.trace(folds.confusion("data", "tree")) == pytest.approx(60 * entry["mean"])


def test_only_new_seeds_are_fitted_and_the_first_is_the_studys_own(once, folds):
    assert folds.manifest["fits"] == {"planned": 16, "computed": 8, "cached": 8, "failed": 0}
    assert folds.fits.groupby("seed").size().to_dict() == {4: 8, 5: 4, 6: 4} and "seed" not in once.fits
    assert folds.predictions("data", "tree").equals(once.predictions("data", "tree"))
    last = [fitted(train)[2].predict(X[test]) for train, test in folds.splits("data")]
    assert folds.predictions("data", "tree", seed=6).y_pred.tolist() == np.concatenate(last).tolist()
    with pytest.raises(InputError, match="Choose from: 4, 5, 6"):
        folds.predictions("data", "tree", seed=0)
    assert "model_seeds: 3" in (folds.folder / "study.yaml").read_text()
    assert "model_seeds" not in (once.folder / "study.yaml").read_text()
    report = (folds.folder / "report.html").read_text()
    assert "with 3 random seeds on each split" in report and "the first seed alone" in report


def test_scoring_again_and_joining_folders_keep_the_seeds(once, folds):
    again = foldwise.load(folds.folder, alpha=0.1)
    assert again.seeds.equals(folds.seeds) and again.scores.equals(folds.scores)
    assert again.seeds.query("metric == 'agreement'").value.nunique() == 3
    joined = foldwise.load(once.folder, folds.folder)
    assert set(joined.models) == {"tree(model_seeds=1)", "tree(model_seeds=3)", "logistic"}
    score = joined.lookup.score("data", "tree(model_seeds=3)", "accuracy")
    assert score == folds.lookup.score("data", "tree", "accuracy")


def test_mcnemar_counts_each_row_once(holdout):
    [(train, test)] = holdout.splits("data")
    share = np.mean([fit.predict(X[test]) == y[test] for fit in fitted(train)], axis=0)
    gain = share - (LogisticRegression().fit(X[train], y[train]).predict(X[test]) == y[test])
    fewer, more = sorted([gain[gain > 0].sum(), -gain[gain < 0].sum()])
    assert abs(pair(holdout)["diff"]) == pytest.approx(abs(gain.mean()))
    assert pair(holdout)["p"] == pytest.approx(2 * special.betainc(more, fewer + 1, 0.5))


def test_delong_is_of_the_mean_area(holdout):
    [(train, test)] = holdout.splits("data")

    def wins(fit):
        risk = fit.predict_proba(X[test])[:, 1]
        return (1 + np.sign(np.subtract.outer(risk[y[test] == 1], risk[y[test] == 0]))) / 2

    gain = np.mean(list(map(wins, fitted(train))), axis=0) - wins(
        LogisticRegression().fit(X[train], y[train])
    )
    se = np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    assert pair(holdout, metric="roc_auc")["p"] == pytest.approx(2 * stats.norm.sf(abs(gain.mean()) / se))
    areas = [roc_auc_score(y[test], fit.predict_proba(X[test])[:, 1]) for fit in fitted(train)]
    assert holdout.lookup.score("data", "tree", "roc_auc").value == pytest.approx(np.mean(areas))


def test_the_row_bootstrap_averages_the_seeds_within_each_sample(holdout):
    [(train, test)] = holdout.splits("data")
    bootstrap = row_bootstrap(holdout.design("data"), 4)
    losses = np.mean([(fit.predict_proba(X[test])[:, 1] - y[test]) ** 2 for fit in fitted(train)], axis=0)
    means = bootstrap.counts[:, bootstrap.unit] @ losses / 30
    score = holdout.lookup.score("data", "tree", "brier")
    margin = stats.t.ppf(0.975, 29) * means.std(ddof=1) * np.sqrt(30 / 29)
    assert [score.value, score.high] == pytest.approx([losses.mean(), losses.mean() + margin])


def test_leave_one_out_pools_each_seed_apart():
    results = run("loo", {"tree": tree()}, rows=slice(16))
    predicted = np.array([[fit.predict(X[b])[0] for fit in fitted(a)] for a, b in results.splits("data")])
    expected = [f1_score(y[:16], of_seed) for of_seed in predicted.T]
    assert results.seeds.query("metric == 'f1'").value.tolist() == pytest.approx(expected)
    assert results.lookup.score("data", "tree", "f1").value == pytest.approx(np.mean(expected))


def test_the_bootstrap_estimates_are_means_over_the_seeds():
    results = run({"name": "bootstrap", "replicates": 3}, {"tree": tree()})
    [row] = results.bootstrap.query("metric == 'accuracy'").itertuples()
    assert row.apparent == pytest.approx(accuracies([(np.arange(60),) * 2]).mean())
    values = results.seeds.query("metric == 'accuracy'").value
    assert results.lookup.score("data", "tree", "accuracy").value == pytest.approx(values.mean())


def test_the_conservative_z_takes_its_variance_from_the_means():
    results = run({"name": "conservative_z", "repeats": 2, "halvings": 2, "test_size": 8})
    splits = [(split.train, split.test) for split in results.design("data").splits]
    gains = accuracies(splits).mean(axis=1) - of_logistic(splits)
    halves = gains[2:].reshape(2, 2, 2).mean(axis=2)
    assert pair(results)["se"] == pytest.approx(np.sqrt(((halves[:, 0] - halves[:, 1]) ** 2).sum() / 4))


def test_a_tuned_model_and_subgroups_use_every_seed_and_one_failure_fails_the_model():
    table = pd.DataFrame(X, columns=list("abc")).assign(y=y, site=["north", "south"] * 30)
    entry = {"data": table, "target": "y", "subgroups": ["site"], "drop": ["site"]}
    models = {"tuned": {"estimator": tree(), "tune": {"max_depth": [3]}}, "unlucky": FailsWithFive()}
    results = evaluate({"data": entry}, models, FOLDS, seed=4, model_seeds=3, workers=1, cache=False)
    values = results.seeds.query("model == 'tuned' and metric == 'accuracy'").value
    assert values.tolist() == pytest.approx(accuracies(results.splits("data")).mean(axis=0))
    north = [results.predictions("data", "tuned", seed).query("row % 2 == 0") for seed in SEEDS]
    [level] = results.subgroups.query("model == 'tuned' and level == 'north' and metric == 'accuracy'").value
    assert level == pytest.approx(np.mean([accuracy_score(rows.y_true, rows.y_pred) for rows in north]))
    failed = results.lookup.score("data", "unlucky", "accuracy")
    assert failed.status == "failed" and "with seed 5; 1 of 3 seeds failed" in failed.reason


def test_importance_is_that_of_the_first_seed():
    one, three = (run(FOLDS, {"tree": tree()}, model_seeds=seeds, importance=True) for seeds in (None, 3))
    assert three.importance.value.max() > 0 and three.importance.equals(one.importance)


def study(models, **keys):
    arguments = {"datasets": (X, y), "models": models, "resampling": FOLDS, "model_seeds": 3}
    return build_study(study_config(arguments | keys))


def test_only_models_that_use_an_unset_seed_are_fitted_again():
    once = {"fixed": tree(1), "logistic": LogisticRegression(), "svc": SVC(), "dummy": DummyClassifier()}
    again = {
        "saga": LogisticRegression(solver="saga"),
        "guess": DummyClassifier(strategy="uniform"),
        "shuffled": GridSearchCV(tree(1), {"max_depth": [1]}, cv=KFold(2, shuffle=True)),
    }
    built = study(once | again)
    assert {model.name for model in built.models if model.model_seeds == 3} == set(again)
    [evaluation] = built.evaluations
    shuffled = evaluation.models[-1]
    seeded = [shuffled, *evaluation.reseeded[shuffled].values()]
    assert [model.estimator.cv.random_state for model in seeded] == [0, 1, 2]
    assert "unused_seeds" in [notice["code"] for notice in study(once).evaluations[0].record.notices]


def test_the_limit_counts_the_seeds_and_bad_numbers_are_refused():
    with pytest.raises(InputError, match="at least 16 fits"):
        study(MODELS, limits={"fits": 15})
    for bad in (0, True, 2.5, [1, 2]):
        with pytest.raises(InputError, match="a number of seeds"):
            study(MODELS, model_seeds=bad)


def test_a_sweep_over_the_seed_ends_with_the_mean_and_spread(capsys):
    studies = {
        f"seed={seed}": study({"tree": tree()}, seed=seed, model_seeds=None, out=str(seed), workers=1)
        for seed in (1, 2)
    }
    runs = {label: run_study(one, None, quiet=True) for label, one in studies.items()}
    values = [one.results.lookup.score("data", "tree", "accuracy").value for one in runs.values()]
    print_side_by_side(runs)
    closing = " ".join(capsys.readouterr().out.split("Over 2 seeds")[1].split())
    assert f"{np.mean(values):#.4g}" in closing and f"{np.std(values, ddof=1):#.4g}" in closing
    assert "model_seeds=2" in closing
