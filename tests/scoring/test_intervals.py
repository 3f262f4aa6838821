import numpy as np
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, load_iris, make_classification
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB

from comparison_support import decisions, predicted
from foldwise.metrics.catalog import METRICS
from foldwise.scoring.row_bootstrap import MAX_UNITS, row_bootstrap
from metrics_support import Predicted, score_weighted
from results_support import make_results, write

BINARY = make_classification(60, 4, class_sep=1.5, weights=[0.7], random_state=0)


def row_of(results, metric):
    return results.summary.query("metric == @metric").iloc[0]


def ends(results, metric):
    return tuple(row_of(results, metric)[["low", "high"]])


def wilson(successes, rows):
    return tuple(stats.binomtest(int(successes), int(rows)).proportion_ci(method="wilson"))


@pytest.mark.parametrize("resampling", ["repeated_kfold", "holdout", "loo", "bootstrap", "time_series"])
def test_every_score_has_an_interval_in_range_or_a_reason(tmp_path, resampling):
    X, y = load_diabetes(return_X_y=True)
    iris = tuple(part[np.random.default_rng(0).permutation(150)[:45]] for part in load_iris(return_X_y=True))
    datasets = {"two": BINARY, "three": iris, "values": (X[:50], y[:50])}
    results = make_results(
        tmp_path, datasets, {"bayes": GaussianNB(), "linear": LinearRegression()}, resampling
    )
    for row in results.summary.dropna(subset="value").itertuples():
        if np.isnan(row.low):
            assert "no interval" in row.reason
        else:
            floor, ceiling = METRICS[row.metric].bounds
            assert floor <= row.low <= row.value <= row.high <= ceiling
            assert row.low < row.high
    assert np.isnan(row_of(results, "accuracy")["low"]) == (resampling == "bootstrap")


def test_cross_validation_has_the_corrected_t_interval(tmp_path):
    results = make_results(
        tmp_path, {"d": load_diabetes(return_X_y=True)}, {"m": LinearRegression()}, alpha=0.1
    )
    scores = results.scores.query("metric == 'rmse'")["value"]
    se = np.sqrt(scores.var() * (1 / 5 + 1 / 4))
    assert ends(results, "rmse") == pytest.approx(stats.t.interval(0.9, 4, scores.mean(), se))


def test_one_test_set_has_wilsons_interval_on_each_shares_own_rows(tmp_path):
    y, said = np.repeat([[1, 1, 0, 0], [1, -1, 1, -1]], [56, 17, 12, 3166], axis=1)
    results = write(tmp_path, [predicted(y, {"m": said})])
    shares = {"accuracy": (3222, 3251), "recall": (56, 73), "precision": (56, 68), "fpr": (12, 3178)}
    for metric, share in shares.items():
        assert ends(results, metric) == pytest.approx(wilson(*share))


@pytest.mark.parametrize("errors", [0, 1])
def test_a_proportions_interval_is_never_narrower_than_wilsons(tmp_path, errors):
    random, rows = np.random.default_rng(0), np.arange(100)
    y = (rows % 5 == 4).astype(int)
    tests = [np.sort(fold) for _ in range(10) for fold in np.split(random.permutation(100), 10)]
    results = write(tmp_path, [predicted(y, {"m": decisions(y, rows >= errors)}, tests=tests)])
    (low, high), (least, most) = ends(results, "accuracy"), wilson(100 - errors, 100)
    assert low <= least + 1e-12 and high >= most - 1e-12
    assert ends(results, "recall") == pytest.approx(wilson(20, 20))


@pytest.mark.parametrize("wrong_groups", [0, 5])
def test_copies_within_groups_do_not_narrow_an_interval(tmp_path, wrong_groups):
    groups = np.repeat(np.arange(20), 30)
    fitted = predicted(groups % 2, {"m": decisions(groups % 2, groups >= wrong_groups)}, groups=groups)
    low, high = ends(write(tmp_path, [fitted]), "accuracy")
    assert high - low == pytest.approx(np.ptp(wilson(20 - wrong_groups, 20)), rel=0.25)


def test_a_perfect_auc_has_no_interval_rather_than_one_of_zero_width(tmp_path):
    y = np.arange(20) % 2
    row = row_of(write(tmp_path, [predicted(y, {"m": 2.0 * y - 1})]), "roc_auc")
    assert np.isnan(row["low"])
    assert "does not vary" in row["reason"]


@pytest.mark.parametrize(("rows", "tolerance"), [(80, 1e-12), (1500, 0.002)])
def test_sums_within_units_give_the_scores_of_a_plain_bootstrap(tmp_path, rows, tolerance):
    random = np.random.default_rng(0)
    y = random.integers(2, size=rows)
    results = write(tmp_path, [predicted(y, {"m": np.round(random.normal(2 * y - 1, 1.5), 1)})])
    design, arrays = results.design("data"), results.test_predictions("data", "m")
    predicted_rows = Predicted(design.test.data.y, arrays.y_pred, arrays.y_score, arrays.score_kind)
    resamples = row_bootstrap(design, 0)
    assert resamples.counts.shape[1] == min(rows, MAX_UNITS)
    for name in ("error", "mcc", "balanced_accuracy", "roc_auc", "average_precision"):
        plain = score_weighted(
            METRICS[name], predicted_rows, design.context, resamples.counts[:50, resamples.unit]
        )
        np.testing.assert_allclose(resamples.scores(METRICS[name], arrays)[:50], plain, atol=tolerance)


def test_bundling_rows_keeps_the_standard_error(tmp_path):
    random = np.random.default_rng(0)
    y = np.sort(random.integers(2, size=30_000))  # bundles of neighbours would be far from random
    right = random.random(len(y)) < np.where(y, 0.95, 0.65)
    results = write(tmp_path, [predicted(y, {"m": decisions(y, right)})])
    resamples = row_bootstrap(results.design("data"), 0)
    se = resamples.standard_error(
        resamples.scores(METRICS["accuracy"], results.test_predictions("data", "m"))
    )
    assert se == pytest.approx(stats.sem(right), rel=0.1)
