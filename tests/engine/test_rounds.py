"""Fits are planned in rounds, and a probe examines the fitted model in the worker."""

import os
from dataclasses import dataclass

import numpy as np
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

from foldwise.engine.plan import Plan
from foldwise.engine.run import run_rounds
from support import THREE_FOLDS, study

X, Y = load_iris(return_X_y=True)


@dataclass(frozen=True)
class Attribute:
    name: str
    key: str | None = "1"

    def examine(self, model, fitted, data):
        return np.asarray(getattr(fitted.estimator, self.name))


class WorkerId:
    name, key = "pid", None

    def examine(self, model, fitted, data):
        return np.array(os.getpid())


def plan_of(models):
    return Plan(study(datasets=["iris"], models=models, resampling=THREE_FOLDS, workers=1))


def probed(fits, *probes):
    return [fit._replace(probes=probes) for fit in fits]


def test_a_round_is_chosen_from_the_results_of_the_last_and_runs_on_the_same_workers():
    plan = plan_of(["dummy", "lda"])
    fits = probed(plan.fits, WorkerId())

    def race():
        first = [fit for fit in fits if fit.split.fold == 0]
        yield first
        best = max(first, key=lambda fit: np.mean(plan.results[fit].test.y_pred == Y[fit.split.test]))
        yield [fit for fit in fits if fit.model is best.model]

    assert run_rounds(plan, race()) == 4
    assert sorted(fit.model.name for fit in plan.results) == ["dummy", "lda", "lda", "lda"]
    [worker] = {int(result.extras["pid"]) for result in plan.results.values()}
    assert worker != os.getpid()


def test_a_probe_sees_the_fitted_estimator_and_its_finding_is_cached_under_its_key():
    def coefficients(probe):
        plan = plan_of({"m": LogisticRegression(max_iter=500)})
        [fit] = probed(plan.fits[:1], probe)
        return run_rounds(plan, [[fit]]), plan.results[fit].extras["coef_"], fit.split.train

    computed, found, train = coefficients(Attribute("coef_"))
    assert computed == 1
    np.testing.assert_allclose(
        found, LogisticRegression(max_iter=500).fit(X[train], Y[train]).coef_, atol=1e-3
    )
    computed, cached, _ = coefficients(Attribute("coef_"))
    assert computed == 0 and np.array_equal(cached, found)
    assert [coefficients(Attribute("coef_", key))[0] for key in ("2", None, None)] == [1, 1, 1]


def test_shortcuts_step_aside_for_a_probe_and_a_probes_error_fails_its_fit():
    plan = plan_of({"svm_rbf": {"grid": {"C": [1, 10]}}})
    plain = plan.fits[:2]
    seen, broken = probed(plain, Attribute("C")), probed(plain, Attribute("absent"))
    run_rounds(plan, [[*plain, *seen, *broken]])
    assert not any(plan.results[fit].alone for fit in plain)
    assert [float(plan.results[fit].extras["C"]) for fit in seen] == [1, 10]
    assert all("AttributeError" in plan.results[fit].reason for fit in broken)
