"""What could mislead: fragile pairs, models without the metric, uneven classes and a late control."""

import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import foldwise
from comparison_support import predicted
from foldwise.analyses.registry import analyse
from foldwise.api import study_config
from foldwise.comparison.compare import compare_results
from foldwise.comparison.fragility import loss_differences
from foldwise.comparison.margin import on_one_dataset
from foldwise.comparison.ranking import ComparisonSpec
from foldwise.comparison.study_scores import metric_scores
from foldwise.predictions import FitResult, Predictions
from foldwise.scoring.methods import compare_pairs
from foldwise.study.build import build_study
from foldwise.terminal.results import print_verdicts
from results_support import make_results, write

ROWS, FOLDS, REPEATS = 100, 10, 3
Y = np.arange(ROWS) % 2


def repeated(folder, wrong, groups=None):
    """`wrong` marks each model's errors, repeats by rows."""
    random = np.random.default_rng(0)
    tests = [np.sort(test) for _ in range(REPEATS) for test in random.permutation(ROWS).reshape(FOLDS, -1)]
    fits = predicted(Y, {}, tests=tests, groups=groups, scheme="repeated_kfold")
    for model, errors in wrong.items():
        fits.fits[model] = [FitResult(test=Predictions((Y ^ errors[s.repeat])[s.test])) for s in fits.splits]
    return write(folder, [fits])


def errors(steady, unsteady=0):
    """The first rows are always wrong, and so many others in each repeat, never the same ones."""
    wrong = np.tile(np.arange(ROWS) < steady, (REPEATS, 1))
    for repeat in range(REPEATS):
        wrong[repeat, steady + repeat * unsteady :][:unsteady] = True
    return wrong.astype(int)


def test_the_check_follows_its_formula(tmp_path):
    a, b = errors(10, 2), errors(20, 1)
    results = repeated(tmp_path, {"a": a, "b": b})
    spec = ComparisonSpec(["a", "b"], "accuracy", True)
    (scores,) = metric_scores(results, spec, list(results.datasets.values()))
    within = sum(one.var(axis=0, ddof=1).mean() for one in (a, b))
    between = sum(one.mean(axis=0).var(ddof=1) for one in (a, b))
    plain = stats.ttest_rel(a.mean(axis=0), b.mean(axis=0)).statistic
    expected = 2 * stats.t.sf(abs(plain) / np.sqrt(1 + 5 * within / between), ROWS - 1)
    assert loss_differences(scores, spec.pairs).p[0] == pytest.approx(expected)


def test_a_lead_that_rests_on_changing_predictions_is_fragile(tmp_path):
    steady, unsteady = (np.zeros((REPEATS, ROWS), int) for _ in "ab")
    steady[:, :20] = unsteady[:, 5:25] = 1
    unsteady[:, 25:45] = np.random.default_rng(3).random((REPEATS, 20)) < 0.55
    wrong = {"steady": steady, "unsteady": unsteady, "poor": errors(60)}
    results = repeated(tmp_path, wrong)
    (found,) = compare_results(results)
    (answer,) = analyse(results, [found])["recommendation"]["sentences"]
    assert "Its lead over unsteady needs confirming." in answer
    first, second, _ = found["per_dataset"]["data"]
    assert (first["winner"], first["fragile"]) == ("steady", True)
    assert (second["winner"], second["fragile"]) == ("steady", False)
    assert "from unsteady is fragile" in found["verdict"] and "resampling=conservative_z" in found["verdict"]


def test_the_margin_of_rope_takes_the_wider_error_of_unstable_learners(tmp_path):
    results = repeated(tmp_path, {"a": errors(10, 4), "b": errors(12, 4)})
    spec = ComparisonSpec(["a", "b"], "accuracy", True)
    (scores,) = metric_scores(results, spec, list(results.datasets.values()))
    checked = loss_differences(scores, spec.pairs).se[0]
    assert checked > compare_pairs(scores, spec.pairs).estimate.se[0]
    assert on_one_dataset(scores, spec.pairs).se[0] == checked


def test_with_groups_fragility_is_not_known(tmp_path):
    (found,) = compare_results(repeated(tmp_path, {"a": errors(5), "b": errors(50)}, np.arange(ROWS) // 2))
    assert [(pair["winner"], pair["fragile"]) for pair in found["per_dataset"]["data"]] == [("a", None)]


@pytest.fixture(scope="module")
def rare(tmp_path_factory):
    random, y = np.random.default_rng(0), (np.arange(300) % 16 == 0).astype(int)
    models = {
        "dummy": DummyClassifier(),
        "logistic": LogisticRegression(C=0.01),
        "svm": LinearSVC(class_weight="balanced"),
        "broken": LogisticRegression(C=-1),
    }
    data = {"d": (random.normal(size=(300, 2)) + y[:, None], y)}
    return foldwise.load(make_results(tmp_path_factory.mktemp("rare"), data, models).folder)


def test_a_model_without_probabilities_is_not_ranked_but_a_failure_ranks_last(rare, tmp_path):
    found = rare.compare(metric="log_loss")
    assert found.not_ranked == {"svm": "the model gives no probabilities"}
    assert found.models == ["logistic", "dummy", "broken"] and "svm" not in found.verdict
    assert (
        found.failed == [{"dataset": "d", "model": "broken"}] and found.datasets["d"]["values"]["svm"] is None
    )
    assert "Not ranked" in rare.report(tmp_path / "report.html", metric="log_loss", control="svm").read_text()
    assert rare.compare(metric="precision").not_ranked == {}  # undefined for dummy, which is its own doing


def test_uneven_classes_get_a_second_ranking_and_the_command(rare, capsys):
    found, analyses = rare.compare(), rare.analyse()
    areas = rare.summary.query("metric == 'roc_auc'").set_index("model")["value"].dropna()
    assert found.uneven_classes["ranking"] == areas.to_dict() and "94% of the rows" in found.verdict
    print_verdicts(found.comparisons, analyses, rare)
    text = capsys.readouterr().out.strip()
    assert text.startswith("No model beats dummy") and f"{rare.folder.name} metric=roc_auc" in text
    assert "uneven" not in rare.compare(metric="roc_auc").verdict


def test_a_leader_that_loses_to_the_commonest_class_is_exposed_without_a_dummy(tmp_path):
    y = (np.arange(ROWS) % 10 == 0).astype(int)
    timid, bold = np.full(ROWS, -1.0), 2.0 * y - 1
    timid[1] = bold[1:10] = bold[11:15] = 1
    results = write(tmp_path, [predicted(y, {"timid": timid, "bold": bold})])
    analyses = analyse(results, compare_results(results))
    (answer,), (outlook,) = (analyses[key]["sentences"] for key in ("recommendation", "precision"))
    assert outlook.startswith("What would settle it: first rank by roc_auc")
    assert answer.startswith("Use timid") and "commonest class would do better, with accuracy 0.9." in answer
    assert "bold leads" in answer and answer.endswith("before you choose.")


def test_the_only_model_that_a_metric_applies_to_is_the_one_to_use(tmp_path):
    data = {"d": (np.random.default_rng(0).normal(size=(ROWS, 2)) + Y[:, None], Y)}
    folder = make_results(tmp_path, data, {"logistic": LogisticRegression(), "svm": LinearSVC()}).folder
    results = foldwise.load(folder, metric="brier")
    (entry,) = results.analyse()["recommendation"]["entries"]
    assert entry["use"] == "logistic" and "the only model with a score" in entry["answer"]
    low = results.lookup.score("d", "logistic", "brier").low
    assert f"interval {low:.4g} to" in results.compare().verdict
    assert "Use logistic" in results.report().read_text()


def test_uneven_classes_are_named_before_fitting():
    def codes(one_in, **settings):
        data = (np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % one_in == 0)
        study = build_study(study_config({"datasets": data, "models": ["dummy"], **settings}))
        return [notice["code"] for notice in study.evaluations[0].record.notices]

    assert "uneven_classes" in codes(10)
    assert "uneven_classes" not in codes(3) + codes(10, metric="roc_auc")


def test_only_a_control_named_after_the_run_gets_a_note(tmp_path):
    fits = predicted(Y, {"a": Y - 0.5, "b": np.ones(ROWS)})
    results = foldwise.load(write(tmp_path, [fits], control="a").folder)
    assert not any("named after" in note for note in results.compare(control="a").notes)
    assert any("b, was named after" in note for note in results.compare(control="b").notes)
