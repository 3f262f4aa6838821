import sys

import numpy as np
import pytest
from sklearn import metrics as sk

from foldwise.errors import InputError
from metrics_support import Predicted, context_of, extra_metric, score, score_samples

LABELS = np.array(["ill", "well"], dtype=object)
FIRST_IS_POSITIVE = context_of("classification", 2, positive=0, labels=LABELS)
Y_TRUE, Y_PRED = np.array([0, 0, 0, 1, 1, 1, 1]), np.array([0, 1, 1, 0, 1, 1, 1])
ILL = np.array([0.9, 0.4, 0.3, 0.6, 0.2, 0.1, 0.35])
PROBA = np.column_stack([ILL, 1 - ILL])


def scored(spec):
    return score(extra_metric(spec), Y_TRUE, Y_PRED, PROBA, "proba", FIRST_IS_POSITIVE)


def test_a_file_in_the_working_folder_gets_the_users_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "ward_metrics.py").write_text(
        "def missed(y_true, y_pred):\n"
        '    """Ill patients sent home."""\n'
        "    return ((y_true == 'ill') & (y_pred == 'well')).sum()\n"
        "missed.higher_is_better = False\n"
    )
    metric = extra_metric("ward_metrics.missed")
    assert (metric.name, metric.higher_is_better, metric.description) == (
        "missed",
        False,
        "Ill patients sent home.",
    )
    assert scored("ward_metrics.missed") == 2


def test_scikit_learns_functions_refer_to_the_positive_class():
    f2 = {"_target_": "sklearn.metrics.fbeta_score", "name": "f2", "params": {"beta": 2}}
    assert scored(f2) == sk.fbeta_score(Y_TRUE == 0, Y_PRED == 0, beta=2)
    assert scored(sk.roc_auc_score) == pytest.approx(sk.roc_auc_score(Y_TRUE == 0, ILL))
    assert scored(sk.average_precision_score) == pytest.approx(sk.average_precision_score(Y_TRUE == 0, ILL))
    assert scored(sk.brier_score_loss) == pytest.approx(np.mean((ILL - (Y_TRUE == 0)) ** 2))


def test_scores_follow_the_sorted_labels_even_where_the_classes_do_not():
    context = context_of("classification", 2, positive=0, labels=np.array(["2.5", "10.5"], dtype=object))
    found = score(extra_metric(sk.roc_auc_score), Y_TRUE, Y_PRED, PROBA, "proba", context)
    assert found == pytest.approx(sk.roc_auc_score(Y_TRUE == 0, ILL))


def test_scikit_learns_conventions_give_direction_input_and_task():
    error, loss = extra_metric(sk.median_absolute_error), extra_metric(sk.hinge_loss)
    assert (error.higher_is_better, error.needs, error.task) == (False, "prediction", "regression")
    assert (loss.higher_is_better, loss.needs, loss.task) == (False, "score", "classification")


def test_whole_weights_repeat_rows():
    weights = np.array([[2, 0, 1, 3, 0, 1, 0], [1] * 7])
    metric = extra_metric(sk.accuracy_score)
    found = score_samples(metric, Predicted(Y_TRUE, Y_PRED), FIRST_IS_POSITIVE, weights)
    assert found.tolist() == pytest.approx([3 / 7, 4 / 7])


def test_a_metric_cannot_alter_the_predictions():
    y = np.array([1.0, 2.0])

    def wiping_error(y_true, y_pred):
        y_pred[:] = 0
        return 1.0

    assert score(extra_metric(wiping_error), y, y, None, "", context_of("regression")) == 1
    assert y.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sklearn.metrics.matthews_corrcoef", "say whether higher is better"),
        ("sklearn.metrics.fbeta_scor", "Did you mean 'fbeta_score'"),
        ("sklearn.metrics.fbeta_score", "missing a required.*'beta'"),
        ("no_such_module.f", "no module 'no_such_module'"),
        ("f2", "not an import path"),
        ("math.pi", "names no function"),
        (sk.log_loss, "name of a built-in metric"),
        (lambda a, b: 0, "Give it a `name`"),
        ({"_target_": sk.f1_score, "higher_is_beter": True}, "Did you mean 'higher_is_better'"),
        ({"_target_": sk.f1_score, "needs": "probas"}, "Did you mean 'proba'"),
        ({"_target_": sk.f1_score, "bounds": [1, 0]}, "least, greatest"),
        ({"_target_": sk.r2_score, "needs": "proba"}, "regression model gives no proba"),
    ],
)
def test_refusals(spec, message):
    with pytest.raises(InputError, match=message):
        extra_metric(spec)
