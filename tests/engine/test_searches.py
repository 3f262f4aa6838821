"""Inner fits are spread, cached and resumed like outer ones; racing and TPE choose which to do."""

import os
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.datasets import make_regression

from faulty import Faulty
from foldwise.engine import keys, race, workload
from foldwise.engine.cache import cache_files
from foldwise.engine.plan import Plan
from foldwise.engine.run import run_rounds
from foldwise.engine.search import Search
from foldwise.engine.workload import Kind, Workload
from foldwise.resampling.split import Split
from foldwise.terminal import progress
from support import THREE_FOLDS, evaluate, study

INNER = {"resampling": THREE_FOLDS}
FLAT = {"d": (np.arange(60.0)[:, None], np.linspace(-0.01, 0.01, 60))}


class Constant(RegressorMixin, BaseEstimator):
    """Predicts `level`, and logs each fit. It can hang at one, or wait until another worker is fitting."""

    def __init__(self, level=0.0, hangs_at=None, meets=False, fails_above=None):
        self.level, self.hangs_at, self.meets, self.fails_above = level, hangs_at, meets, fails_above

    def fit(self, X, y):
        with Path("fits.log").open("a") as log:
            print(os.getpid(), self.level, file=log)
        if len(logged()) == self.hangs_at:
            time.sleep(300)
        while self.meets and len({pid for pid, _ in logged()}) < 2:
            time.sleep(0.01)
        if self.fails_above is not None and self.level > self.fails_above:
            raise ValueError("too high")
        return self

    def predict(self, X):
        return np.full(len(X), self.level)


def logged():
    lines = Path("fits.log").read_text().splitlines() if Path("fits.log").exists() else []
    return [(int(pid), float(level)) for pid, level in map(str.split, lines)]


def fitted_levels():
    """Return the fits of each level since the last call."""
    levels = Counter(level for _, level in logged())
    Path("fits.log").unlink(missing_ok=True)
    return levels


def tuned(levels, tuning=INNER, **parameters):
    return {"m": {"estimator": Constant(**parameters), "tune": {"level": levels}, "tuning": tuning}}


def plan_of(models, resampling="holdout", **settings):
    [(X, y)] = FLAT.values()
    np.savetxt("d.csv", np.column_stack([X, y]), delimiter=",", header="x,y", comments="")
    entry = {"path": "d.csv", "target": "y"}
    return Plan(study(datasets=[entry], models=models, resampling=resampling, **settings))


@pytest.mark.parametrize(("levels", "tuning", "fits"), [
    ([3, 0, 1, 2], INNER, 13), ({"uniform": [-1, 1]}, INNER | {"method": "tpe", "draws": 13}, 40),
])  # fmt: skip
def test_an_interrupted_search_redoes_only_the_fit_that_was_running(levels, tuning, fits):
    models = tuned(levels, tuning, hangs_at=fits - 4)
    plan = plan_of(models, workers=1)

    def interrupt(_):
        if plan.workload.inner["computed"] == fits - 5 and len(logged()) == fits - 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_rounds(plan, plan.rounds(), interrupt)
    resumed = plan_of(models, workers=1)
    assert run_rounds(resumed, resumed.rounds()) == 1
    assert resumed.workload.inner == {"cached": fits - 5, "computed": 4}
    assert len(logged()) == fits + 1


@pytest.mark.parametrize("engine", ["local", pytest.param("dask", marks=pytest.mark.slow)])
def test_a_search_on_one_holdout_keeps_two_workers_busy(engine):
    """No fit can end until two processes are fitting at once."""
    results = evaluate(FLAT, tuned([1, 0], meets=True), "holdout", workers=2, timeout=60, engine=engine)
    assert results.fits.chosen.tolist() == [{"level": 0}] and not any(results.fits.warnings)
    assert len({pid for pid, _ in logged()}) == 2


def test_a_wider_search_and_more_repeats_fit_only_what_is_new(capsys):
    evaluate(FLAT, tuned([1, 2]), workers=1)
    assert fitted_levels() == {1: 9 + 3, 2: 9}
    evaluate(FLAT, tuned([3, 1, 2]), workers=1, quiet=False)
    assert "Tuning adds 27 inner fits: 9 to compute, 18 in the cache." in capsys.readouterr().out
    assert fitted_levels() == {3: 9}  # the choice is the same, and so is its final fit
    results = evaluate(
        FLAT, tuned([3, 1, 2]), {"name": "repeated_kfold", "folds": 3, "repeats": 2}, workers=1
    )
    assert fitted_levels() == {1: 9 + 3, 2: 9, 3: 9}
    assert results.manifest["fits"] == {"planned": 6, "computed": 3, "cached": 3, "failed": 0}


def test_inner_scores_are_cached_for_one_metric_only():
    y = np.where(np.arange(60) % 5, 0.0, 10)  # the median is 0, and the mean is 2
    data, levels = {"d": (np.arange(60.0)[:, None] + 0.5, y + np.linspace(0, 0.01, 60))}, tuned([0, 2])
    chosen = [evaluate(data, levels, "holdout", metric=name).fits.chosen[0] for name in ("mae", "rmse")]
    assert chosen == [{"level": 0}, {"level": 2}]


def test_the_cache_holds_the_scores_of_inner_fits_and_not_their_predictions():
    data, levels = {"d": make_regression(3000, 2, random_state=0)}, tuned(list(range(10)))
    evaluate(data, levels, "holdout", cache="kept", workers=1)
    sizes = sorted(file.size for file in cache_files(Path("kept")))
    assert len(sizes) == 3 and sizes[0] < 30 * 200  # the predictions of each would take 5,000 bytes


@pytest.mark.parametrize(("fault", "cause"), [("segfaults", "SIGSEGV"), ("hangs_in_c", "timeout=1 ")])
def test_a_candidate_that_crashes_or_overruns_is_left_out_and_named_and_tried_again(fault, cause):
    model = {"estimator": Faulty(log="fits.log"), "tune": {"fault": [fault, None]}}
    for started in (3, 4):  # the second time, only the faulty one
        results = evaluate(
            ["iris"], {"m": model | {"tuning": {"resampling": "holdout"}}}, "holdout", timeout=1
        )
        assert results.fits.chosen.tolist() == [{"fault": None}] and results.manifest["fits"]["cached"] == 0
        assert f"fault={fault} was left out" in str(results.fits.warnings[0])
        assert cause in str(results.fits.warnings[0])
        assert len(Path("fits.log").read_text().split()) == started


class Thresholded(ClassifierMixin, BaseEstimator):
    def __init__(self, at=0):
        self.at = at

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return (X[:, 0] >= self.at).astype(int)


def hits_per_alarm(y_true, y_pred):
    return y_true[y_pred == 1].mean() if y_pred.any() else np.nan


def test_scores_give_way_to_predictions_when_one_turns_out_undefined():
    """Only pooled predictions give a score to the setting that raises two alarms, both true."""
    X, y = np.arange(60.0)[:, None] + 0.5, (np.arange(60) >= 50).astype(int)
    model = {"estimator": Thresholded(), "tune": {"at": [0, 58]}, "tuning": INNER}
    splits = [(np.arange(2, 60), np.arange(2))]
    metrics = [{"name": "mine", "_target_": hits_per_alarm, "higher_is_better": True}]
    results = evaluate({"d": (X, y)}, {"m": model}, splits, extra_metrics=metrics, metric="mine")
    assert results.fits.chosen.tolist() == [{"at": 58}]


# Racing


def test_a_race_stops_what_scipys_paired_t_shows_to_be_behind():
    gains = np.random.RandomState(0).normal(size=(40, 12)) + np.linspace(0, 1.5, 40)[:, None]
    leader = gains.mean(axis=1).argmax()
    others = np.delete(gains, leader, axis=0)
    variances = (gains[leader] - others).var(axis=1)
    assert variances.min() > np.median(variances) / 4  # so the floor plays no part
    expected = stats.ttest_rel(gains[leader][None], others, axis=1, alternative="greater").pvalue < 0.05
    assert 5 < expected.sum() < 35
    assert race.are_behind(gains, 0.05).tolist() == np.insert(expected, leader, False).tolist()


def test_a_race_spares_a_small_steady_lead_equal_scores_and_undefined_ones():
    gains = np.array([[9, 9, 9], [8.9, 8.9, 8.9], [9, 9, 9], [0, 2, 1], [1, 0, 3], [2, 0, 0], [0, 0, np.nan]])
    assert race.are_behind(gains, 0.05).tolist() == [False, False, False, True, True, True, False]


@pytest.mark.parametrize(("repeats", "folds", "expected"), [
    (1, 5, ([3, 4], 0.05)), (3, 10, ([10, 20], 0.01)), (5, 1, ([3, 4], 0.05)), (1, 3, ([], 0.05)),
    (1, 100, (list(range(30, 100, 10)), 0.05)),
])  # fmt: skip
def test_a_race_looks_at_fixed_points(repeats, folds, expected):
    splits = [
        Split(9, np.arange(1), None, repeat, fold) for repeat in range(repeats) for fold in range(folds)
    ]
    assert race.looks(splits) == expected


def test_a_race_fits_the_stragglers_on_three_splits_and_a_full_search_adds_the_rest():
    tuning = {"resampling": {"name": "kfold", "folds": 6}}
    raced = evaluate(FLAT, tuned([5, 0, 7], tuning | {"method": "race"}), "holdout")
    assert fitted_levels() == {5: 3, 0: 6 + 1, 7: 3}
    full = evaluate(FLAT, tuned([5, 0, 7], tuning), "holdout")
    assert fitted_levels() == {5: 3, 7: 3}
    assert raced.fits.chosen.tolist() == full.fits.chosen.tolist() == [{"level": 0}]


def chosen_by_grid_and_race(data, model, inner, resampling="holdout", **settings):
    models = {one: model | {"tuning": {"method": one, "resampling": inner}} for one in ("grid", "race")}
    return evaluate({"d": data}, models, resampling, workers=1, **settings).fits.chosen.tolist()


BAYES = {"preset": "naive_bayes", "tune": {"var_smoothing": [1e4, 1e-9]}}  # the first knows only one class


@pytest.mark.parametrize("groups", [(), (np.arange(80) // 5,)])
def test_a_race_on_rows_sorted_by_class_is_not_won_by_the_first_class(groups):
    y = np.arange(80) >= 50
    X = 1.0 * (y | (np.arange(80) % 5 == 0))[:, None]  # a fifth of the first class looks like the second
    assert chosen_by_grid_and_race((X, y, *groups), BAYES, "loo") == [{"var_smoothing": 1e-9}] * 2


def test_a_race_on_single_rows_compares_their_squared_errors_for_rmse():
    """The median has the least absolute error on most rows, and the mean the least RMSE."""
    data = np.zeros((60, 1)), np.where(np.arange(60) % 4, 0, 10) + FLAT["d"][1]
    model = {"estimator": Constant(), "tune": {"level": [0, 2.5]}}
    assert chosen_by_grid_and_race(data, model, "loo", metric="rmse") == [{"level": 2.5}] * 2


def test_a_race_passes_over_splits_that_have_no_row_to_tune_a_threshold_on(monkeypatch):
    monkeypatch.setattr(race, "spread_over_targets", lambda splits, y: splits)
    y = np.isin(np.arange(80), [1, 2, 55, 62, 66, 75])
    data, model = ((y + np.linspace(0, 0.1, 80))[:, None], y), BAYES | {"decide": {"tune": "f1"}}
    forward = {"name": "time_series", "folds": 1, "test_size": 10}
    grid, raced = chosen_by_grid_and_race(data, model, 6, forward)
    assert raced == grid and "threshold" in raced


class FailsLate(Constant):
    def fit(self, X, y):
        super().fit(X, y)
        if self.level == 0 and [level for _, level in logged()].count(0) > 3:
            raise ValueError("late")
        return self


def test_when_a_races_survivors_fail_the_stopped_get_their_turn():
    tuning = {"method": "race", "resampling": {"name": "kfold", "folds": 5}}
    model = {"estimator": FailsLate(), "tune": {"level": [7, 0, 5]}, "tuning": tuning}
    results = evaluate(FLAT, {"m": model}, "holdout", workers=1)
    assert results.fits.chosen.tolist() == [{"level": 5}]
    assert "level=0 was left out" in str(results.fits.warnings[0])


# TPE


def test_another_version_of_optuna_searches_anew(monkeypatch):
    plan = plan_of(tuned({"uniform": [0, 1]}, {"method": "tpe"}))
    [fit] = plan.fits
    context = plan.context(fit.evaluation, ())
    before = keys.cell_key(context, fit.model)
    monkeypatch.setattr(keys, "library_version", lambda package: "0.1")
    assert keys.cell_key(context, fit.model) != before


def test_tpe_proposes_what_optuna_does_with_the_same_seed():
    import optuna

    tuning = {"method": "tpe", "draws": 16, "resampling": "holdout"}
    results = evaluate(FLAT, tuned({"uniform": [-9, 3]}, tuning), "holdout", workers=1, seed=4)
    *tried, final = [level for _, level in logged()]
    assert len(tried) == 16 and results.fits.chosen[0]["level"] == final == min(tried, key=abs)

    plain = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=4))
    plain.optimize(lambda trial: abs(trial.suggest_float("level", -9, 3)), n_trials=16)
    assert sorted(tried) == pytest.approx(sorted(trial.params["level"] for trial in plain.trials))


def test_tpe_goes_on_past_settings_that_fail_and_more_draws_add_to_the_same_search():
    def search(draws):
        tuning = {"method": "tpe", "draws": draws, "resampling": "holdout"}
        return evaluate(FLAT, tuned({"uniform": [-9, 3]}, tuning, fails_above=0), "holdout")

    first, before = search(13), fitted_levels()
    assert first.fits.chosen[0]["level"] == max(level for level in before if level <= 0)
    assert "too high" in str(first.fits.warnings[0])
    search(15)
    after = fitted_levels()
    assert len(after.keys() - before.keys()) == 2
    assert after.keys() & before.keys() == {level for level in before if level > 0}


@pytest.mark.parametrize("method", ["race", "tpe"])
def test_the_number_of_workers_changes_nothing(method):
    space = {"max_depth": {"lograndint": [1, 12]}, "criterion": ["gini", "entropy"]}
    models = {"tree": {"tune": space, "tuning": {"method": method, "draws": 13}}}
    one, three = (evaluate(["wine"], models, workers=workers, cache=False) for workers in (1, 3))
    assert one.fits.chosen.tolist() == three.fits.chosen.tolist()
    assert one.predictions("wine", "tree").equals(three.predictions("wine", "tree"))


# Times


def test_a_tuned_forests_time_covers_all_its_inner_fits(monkeypatch):
    def at_fixed_times(self, task, result):
        timed = replace(result, fit_seconds=750.0, predict_seconds=250.0)
        return receive(self, task, timed if result.alone else result)

    receive = Search.receive
    monkeypatch.setattr(Search, "receive", at_fixed_times)
    model = {"estimator": {"n_estimators": 3}, "tune": {"max_depth": [1, 2]}, "tuning": INNER}
    fits = evaluate(["iris"], {"forest": model}, workers=1).fits
    assert fits.fit_seconds.dropna().tolist() == [pytest.approx(2 * 3 * 1000 + 750, abs=5)]
    assert not fits.alone.any()


def test_the_forecast_counts_inner_fits_and_is_given_once(monkeypatch, capsys):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(workload, "time", clock)
    monkeypatch.setattr(progress, "time", clock)
    plan = plan_of(tuned(list(range(10))), THREE_FOLDS)
    inner = SimpleNamespace(fit=plan.fits[0], inner=True)
    with progress.Progress(plan) as shown:
        for _ in range(3):  # two workers, and each fit takes 10 s
            clock.now += 10
            for _ in range(2):
                plan.workload.note(inner, SimpleNamespace(status="ok"), 10.0)
            shown.advance([])
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "At this pace, the fits will take about 8 min more."  # 91 fits of 5 s
    assert lines[1:] == [
        f"{done} of 93 fits done, about {left} min left" for done, left in ((2, 8), (4, 7), (6, 7))
    ]


def test_a_model_that_has_not_been_timed_makes_the_forecast_a_lower_bound():
    plan = plan_of(["dummy", "linear"], THREE_FOLDS)
    work = Workload(Counter(map(Kind.of, plan.fits)))
    work.note(plan.task(plan.fits[0]), SimpleNamespace(status="ok"), 10.0)
    assert work.seconds_left() == (pytest.approx(20), False) and not work.is_measured
