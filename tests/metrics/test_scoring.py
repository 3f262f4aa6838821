import json
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from sklearn import metrics as sk

from foldwise.metrics.catalog import METRICS
from metrics_support import Predicted, context_of, score, score_samples, score_splits, score_weighted

BINARY = context_of("classification", 2, positive=1)


def of_classes(function):
    """A scikit-learn score of one class against the rest, as the positive's or as a macro average."""

    def reference(p, context, weight):
        classes = range(context.classes) if context.positive is None else [context.positive]
        return np.mean([function(p.y_true == c, p.y_pred == c, p.y_score[:, c], weight) for c in classes])

    return reference


def of_labels(function):
    def reference(p, context, weight):
        classes = range(context.classes) if context.positive is None else [context.positive]
        options = {"labels": list(classes), "average": None, "zero_division": np.nan}
        return function(p.y_true, p.y_pred, sample_weight=weight, **options).mean()

    return reference


def cell(actual, predicted):
    return of_classes(
        lambda y, pred, _, w: sk.confusion_matrix(y, pred, labels=[False, True], sample_weight=w)[
            actual, predicted
        ]
    )


def ranking(function):
    return of_classes(lambda y, _, s, w: function(y, s, sample_weight=w) if 0 < y.sum() < len(y) else np.nan)


def plain(function, defined=lambda p, context: True):
    return lambda p, context, w: (
        function(p.y_true, p.y_pred, sample_weight=w) if defined(p, context) else np.nan
    )


def of_probabilities(function):
    return lambda p, context, w: function(p.y_true, p.y_score, sample_weight=w, labels=range(context.classes))


def mean_cost(p, context, weight):
    counts = sk.confusion_matrix(p.y_true, p.y_pred, labels=range(context.classes), sample_weight=weight)
    return (counts * context.costs).sum() / counts.sum()


def calibration_line(fit_slope):
    """By a general root finder on the likelihood's gradient, nested for the slope."""

    def reference(p, context, weight):
        if context.positive is None:
            return np.nan
        y, risk = p.y_true == context.positive, p.y_score[:, context.positive]
        x, w = special.logit(np.clip(risk, 2.0**-52, 1 - 2.0**-52)), 1 if weight is None else weight
        if y.all() or not y.any() or np.isin(risk, [0, 1]).all():
            return np.nan

        def residuals(a, b):
            return w * np.where(y, special.expit(-a - b * x), -special.expit(a + b * x))

        def intercept(b):
            return optimize.brentq(lambda a: residuals(a, b).sum(), -1e6, 1e6, xtol=1e-14, maxiter=2000)

        if not fit_slope:
            return intercept(1)
        if x[y].min() >= x[~y].max() or x[~y].min() >= x[y].max():
            return np.nan
        return optimize.brentq(lambda b: residuals(intercept(b), b) @ x, -5e3, 5e3, xtol=1e-13, maxiter=2000)

    return reference


def expected_calibration_error(p, context, weight):
    which = p.y_score.argmax(axis=1) if context.positive is None else context.positive
    risk, happened = p.y_score[np.arange(len(p.y_true)), which], p.y_true == which
    w, bins = np.ones(len(risk)) if weight is None else weight, np.searchsorted(np.arange(1, 10) / 10, risk)
    gaps = [abs(np.average((happened - risk)[bins == b], weights=w[bins == b])) for b in set(bins)]
    return np.average(gaps, weights=[w[bins == b].sum() for b in set(bins)])


def varies(p, context):
    return np.ptp(p.y_true) > 0


# scikit-learn answers 0 or 1 in some undefined cases; there the reference is NaN.
REFERENCES = {
    "accuracy": plain(sk.accuracy_score),
    "error": plain(sk.zero_one_loss),
    "balanced_accuracy": plain(sk.balanced_accuracy_score, lambda p, c: len(set(p.y_true)) == c.classes),
    "precision": of_labels(sk.precision_score),
    "recall": of_labels(sk.recall_score),
    "f1": of_labels(sk.f1_score),
    "fpr": of_classes(
        lambda y, pred, _, w: 1 - sk.recall_score(~y, ~pred, sample_weight=w, zero_division=np.nan)
    ),
    "specificity": of_classes(
        lambda y, pred, _, w: sk.recall_score(~y, ~pred, sample_weight=w, zero_division=np.nan)
    ),
    "npv": of_classes(
        lambda y, pred, _, w: sk.precision_score(~y, ~pred, sample_weight=w, zero_division=np.nan)
    ),
    "calibration_slope": calibration_line(fit_slope=True),
    "calibration_intercept": calibration_line(fit_slope=False),
    "ece": expected_calibration_error,
    "mcc": plain(sk.matthews_corrcoef, lambda p, c: np.ptp(p.y_true) and np.ptp(p.y_pred)),
    "kappa": plain(sk.cohen_kappa_score, lambda p, c: len({*p.y_true, *p.y_pred}) > 1),
    "tp": cell(1, 1),
    "fn": cell(1, 0),
    "fp": cell(0, 1),
    "tn": cell(0, 0),
    "roc_auc": ranking(sk.roc_auc_score),
    "average_precision": ranking(sk.average_precision_score),
    "log_loss": of_probabilities(sk.log_loss),
    "brier": of_probabilities(sk.brier_score_loss),
    "cost": mean_cost,
    "mae": plain(sk.mean_absolute_error),
    "rmse": plain(sk.root_mean_squared_error),
    "nrmse": plain(lambda *a, **k: np.sqrt(1 - sk.r2_score(*a, **k)), varies),
    "r2": plain(sk.r2_score, varies),
}


@st.composite
def problems(draw, task):
    """Few rows and few distinct values, so that ties, zeros and absent classes are common."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.sampled_from([2, 5, 12, 60]))
    if task == "regression":
        y = draw(st.sampled_from([0.1, 1e6])) + rng.integers(draw(st.sampled_from([1, 2, 50])), size=rows) / 7
        return Predicted(y, y + rng.normal(size=rows)), context_of(task), rng
    classes = draw(st.sampled_from([2, 2, 3, 4]))
    votes = rng.multinomial(draw(st.sampled_from([1, 3, 1000])), np.ones(classes) / classes, size=rows)
    y_true, y_pred = rng.integers(classes, size=(2, rows))
    positive = draw(st.integers(0, 1)) if classes == 2 else None
    context = context_of(task, classes, positive, rng.uniform(0, 9, size=(classes, classes)))
    return Predicted(y_true, y_pred, votes / votes.sum(axis=1, keepdims=True), "proba"), context, rng


def reference_on(name, p, context, chosen, weight=None):
    part = Predicted(p.y_true[chosen], p.y_pred[chosen], None if p.y_score is None else p.y_score[chosen])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return REFERENCES[name](part, context, weight)


def test_every_metric_of_predictions_has_a_reference():
    assert set(REFERENCES) == {name for name, metric in METRICS.items() if metric.needs != "fit"}


@pytest.mark.parametrize("name", REFERENCES)
@settings(max_examples=15)
@given(data=st.data())
def test_splits_and_weightings_score_as_in_scikit_learn(name, data):
    metric = METRICS[name]
    predictions, context, rng = data.draw(problems(metric.task))
    rows = len(predictions.y_true)
    split = rng.permutation(np.arange(rows) % 2)
    weights = np.vstack([np.ones(rows), rng.multinomial(rows, np.ones(rows) / rows) * rng.uniform(size=rows)])

    by_split = score_splits(metric, predictions, context, split)
    weighted = score_weighted(metric, predictions, context, weights)

    expected = [reference_on(name, predictions, context, split == part) for part in range(2)]
    expected += [reference_on(name, predictions, context, w > 0, w[w > 0]) for w in weights]
    found = np.concatenate([by_split, weighted])
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9)
    low, high = metric.bounds_in(context)
    assert not ((found < low - 1e-12) | (found > high + 1e-12)).any()


def test_many_class_roc_auc_is_scikit_learns_one_against_the_rest():
    rng = np.random.default_rng(0)
    y, proba = rng.integers(4, size=200), rng.dirichlet(np.ones(4), size=200)
    found = score(METRICS["roc_auc"], y, y, proba, "proba", context_of("classification", 4))
    assert found == pytest.approx(sk.roc_auc_score(y, proba, multi_class="ovr"))


def test_decision_values_rank_but_are_no_probabilities():
    y, decision = np.array([0, 0, 1, 1]), np.array([-np.inf, 0.5, -np.inf, 3.0])
    arguments = (y, y, np.column_stack([-decision, decision]), "decision", BINARY)
    assert score(METRICS["roc_auc"], *arguments) == (0.5 + 0 + 1 + 1) / 4
    assert np.isnan(score(METRICS["log_loss"], *arguments))
    assert np.isnan(score(METRICS["roc_auc"], y, y, None, "", BINARY))


def test_more_splits_than_a_short_integer_holds():
    y = np.tile([0, 1], 70_000)
    right = np.arange(70_000) % 3 == 0
    proba = np.repeat(right, 2) == y
    predictions = Predicted(y, y, np.column_stack([~proba, proba]).astype(float), "proba")
    found = score_splits(METRICS["roc_auc"], predictions, BINARY, np.repeat(np.arange(70_000), 2))
    assert np.array_equal(found, right)


@pytest.fixture(scope="module")
def cases(reference):
    return {case["id"]: case for case in json.loads((reference / "metrics.json").read_text())["cases"]}


@pytest.mark.parametrize("name", ["abe_thyroid_c100", "abe_thyroid_c2000"])
def test_abes_tables(cases, name):
    counts = [cases[name]["input"][key] for key in ("tp", "fn", "fp", "tn")]
    y_true, y_pred = np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)
    for key, expected in (cases[name]["expected"] | cases[name]["input"]).items():
        metric = METRICS[key.replace("false_positive_rate", "fpr")]
        assert score(metric, y_true, y_pred, None, "", BINARY) == pytest.approx(expected, rel=1e-8)


def test_regression_reference(cases):
    y, pred = (np.array(cases["regression"]["input"][key]) for key in ("y", "pred"))
    for name, expected in cases["regression"]["expected"].items():
        assert score(METRICS[name], y, pred, None, "", context_of("regression")) == pytest.approx(
            expected, rel=1e-8
        )


@pytest.mark.parametrize(("rows", "tolerance"), [(60, 1e-9), (2000, 0.002)], ids=["exact", "approximate"])
@pytest.mark.parametrize("name", ["mcc", "roc_auc", "average_precision", "r2"])
def test_a_bootstrap_sample_of_weighted_rows_multiplies_the_weights_by_the_copies(name, rows, tolerance):
    rng, metric = np.random.default_rng(0), METRICS[name]
    y = rng.integers(2, size=rows)
    signal = np.round(rng.normal(2 * y - 1), 1)
    predicted, context = (
        Predicted(y, (signal > 0) * 1, np.column_stack([-signal, signal]), "decision"),
        BINARY,
    )
    if metric.task == "regression":
        predicted, context = Predicted(y * 1.0, signal), context_of("regression")
    weights, copies = rng.uniform(0.5, 2, rows), rng.multinomial(rows, np.ones(rows) / rows, size=5)
    expected = [reference_on(name, predicted, context, slice(None), weights * row) for row in copies]
    assert score_samples(metric, predicted, context, copies, weights) == pytest.approx(
        expected, abs=tolerance
    )
