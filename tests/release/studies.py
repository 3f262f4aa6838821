"""The studies that both versions run, through the public surface only.

Each runs in an empty working folder and writes under `out/`. No two studies share a data set's name and
seed, or they would share MLflow runs, and the outcome would depend on which of them were chosen.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from sample_files import USER_CODE, blobs, plain_visits, save, stays, visits
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import foldwise
from foldwise.cli.main import main

COSTS = {"ill": {"well": 6}, "well": {"ill": 1}}


@dataclass(frozen=True)
class Study:
    """What to run, and by folder under `out/`, the choices under which to score the results again."""

    run: Callable[[], None]
    rescorings: dict[str, list[dict]] = field(default_factory=dict)


STUDIES: dict[str, Study] = {}


def study(**rescorings):
    """Register the decorated function as a study."""

    def register(run):
        STUDIES[run.__name__] = Study(run, rescorings)
        return run

    return register


def metrics(*names):
    """Return one rescoring for each metric."""
    return [{"metric": name} for name in names]


def command(*arguments, status=0):
    """Run the command in this process, and check its exit status."""
    found = main(arguments)
    assert found == status, f"foldwise {' '.join(arguments)} exited with {found}, not {status}"


def run(out, *arguments, status=0):
    """Run a study by the command."""
    command(*arguments, f"out=out/{out}", "cache=false", "tracking.enabled=false", status=status)


def run_file(out, status=0, **config):
    """Run a study by the command, from a study file with these keys."""
    run(out, save(f"{out}.yaml", json.dumps(config)), status=status)


def evaluate(out, *arguments, **config):
    """Run a study from Python."""
    foldwise.evaluate(*arguments, **config, out=f"out/{out}", cache=False, tracking=False, quiet=True)


def entry(name, table, target="outcome", **keys):
    """Save the table, and return its entry in a study file."""
    return {"path": save(f"{name}.csv", table), "target": target, **keys}


def kfold(folds):
    return {"name": "kfold", "folds": folds}


def tuned_knn(**tuning):
    return {"preset": "knn", "tune": {"n_neighbors": [1, 5, 15]}, "tuning": tuning}


@study(drawn=[*metrics("f1", "roc_auc", "tp"), {"alpha": 0.2, "control": "tree", "rope": 0.02}])
def schemes():
    """Every scheme that draws rows at random, each on a data set of its own: Wilcoxon's test over them."""
    resamplings = {
        "auto": {"name": "auto", "repeats": 2},
        "lim": "lim",
        "holdout": "holdout",
        "holdouts": {"name": "holdout", "test_size": 25, "repeats": 4, "stratify": False},
        "kfold": {"name": "kfold", "folds": 4, "stratify": False},
        "repeated": {"name": "repeated_kfold", "folds": 3, "repeats": 3},
        "five_by_two": "five_by_two",
    }
    datasets = [
        entry(name, plain_visits(90, seed), resampling=resampling)
        for seed, (name, resampling) in enumerate(resamplings.items())
    ]
    run_file("drawn", datasets=datasets, models=["dummy", "lda", "tree"], seed=1)


@study(
    given=[
        *metrics("roc_auc", "f1", "precision", "recall", "fn", "log_loss", "average_precision", "model_size"),
        {"metric": "jaccard_score"},
        {"control": "lda", "rope": 0.03},
    ]
)
def given_splits():
    """Test files and a fold column: McNemar's and DeLong's tests, and the paired and unpaired bootstrap."""
    test = save("test.csv", plain_visits(80, 11))
    trains = [save(f"train{number}.csv", plain_visits(60, 12 + number)) for number in range(3)]
    folds = plain_visits(90, 15).assign(part=np.arange(90) % 4 - 1)
    run_file(
        "given",
        datasets=[
            entry("one_test_set", plain_visits(100, 10), test_path=test),
            {"name": "shared_test_set", "path": trains, "test_path": test, "target": "outcome"},
            entry("fold_column", folds, fold_column="part", resampling="predefined"),
        ],
        models={"lda": {}, "naive_bayes": {}, "knn": {"grid": {"n_neighbors": [3, 9]}}},
        extra_metrics=["sklearn.metrics.jaccard_score"],
        seed=2,
    )


@study(pooled=metrics("f1", "recall", "roc_auc", "balanced_accuracy", "mcc", "brier"))
def pooling():
    """Leave-one-out, and classes too rare for every fold."""
    run_file(
        "pooled",
        datasets=[
            entry("loo", blobs({"no": 18, "yes": 12}, 20), "kind", resampling="loo"),
            entry("rare_positive", blobs({"no": 56, "yes": 4}, 21), "kind", resampling=kfold(6)),
            entry("rare_third", blobs({1: 30, 2: 25, 3: 3}, 22), "kind"),
        ],
        models=["dummy", "naive_bayes", "nearest_neighbor"],
        resampling={"name": "repeated_kfold", "folds": 5, "repeats": 2},
        seed=3,
    )


@study(estimates=metrics("error", "f1", "roc_auc", "mae"))
def bootstrap():
    """The four estimates, for both tasks, with tuning on samples that hold copies."""

    def sampled(estimate):
        return {"name": "bootstrap", "replicates": 5, "estimate": estimate}

    datasets = [
        entry("b632", plain_visits(70, 30), resampling=sampled("b632")),
        entry("b632plus", blobs({"x": 25, "y": 25, "z": 20}, 31), "kind", resampling=sampled("b632plus")),
        entry("per_replicate", plain_visits(70, 32), resampling=sampled("per_replicate")),
        entry("oob", visits(80, 33), group="patient", drop=["day"], resampling=sampled("oob")),
        entry("numbers", stays(70, 34), "cost", drop=["patient", "day"], resampling=sampled("b632plus")),
    ]
    run_file(
        "estimates",
        datasets=datasets,
        models={"tree": {}, "tuned": tuned_knn(resampling=kfold(3))},
        extra_metrics=["sklearn.metrics.jaccard_score", "sklearn.metrics.median_absolute_error"],
        seed=4,
    )


@study(grouped=metrics("roc_auc", "f1"))
def groups():
    """Groups under each scheme, in outer and inner splits."""
    sites = visits(90, 43).assign(patient=lambda table: table.patient.str[-1].astype(int) % 5)
    resamplings = {"folds": kfold(4), "held_out": "holdout", "halves": "five_by_two"}
    datasets = [
        entry(name, visits(100, 40 + number), resampling=resampling)
        for number, (name, resampling) in enumerate(resamplings.items())
    ]
    run_file(
        "grouped",
        datasets=[*datasets, entry("sites", sites, resampling="loo"), entry("auto_sites", sites[:70])],
        group="patient",
        positive="well",
        models={"logistic": {}, "tuned": tuned_knn(resampling=kfold(3))},
        seed=5,
    )


@study(forward=metrics("f1", "r2"))
def time():
    """Forward splits, by a time column and by file order, in outer and inner splits.

    The files are sorted by time, because 1.0.0 gave a model its rows in file order.
    """
    by_day, by_stay, by_patient = (
        rows.sort_values("day", kind="stable") for rows in (visits(150, 50), stays(150, 51), visits(200, 52))
    )
    window = {"name": "time_series", "folds": 3, "test_size": 8, "gap": 2, "max_train_size": 35}
    latest = {"name": "time_series", "folds": 1, "test_size": 0.3}
    run_file(
        "forward",
        datasets=[
            entry("by_day", by_day, time="day", drop=["patient"]),
            entry("window", by_stay, "cost", time="day", drop=["patient"], resampling=window),
            entry("new_patients", by_patient, time="day", group="patient", resampling=latest),
            entry("file_order", plain_visits(120, 53), resampling={"name": "time_series", "folds": 3}),
        ],
        models={"tree": {}, "tuned": tuned_knn(), "on_latest": tuned_knn(resampling="holdout")},
        seed=6,
    )


@study(tuned=metrics("roc_auc"))
def tuning():
    """Grids, random draws, steps, inner schemes and inner metrics."""
    select = {"select": {"_target_": "sklearn.feature_selection.SelectKBest"}}
    models = {
        "svm_rbf": {"tune": {"C": [0.1, 1, 10], "gamma": [0.03, 0.3]}},
        "drawn": {
            "preset": "logistic",
            "steps": select,
            "tune": {"C": {"loguniform": [0.01, 10]}, "select.k": {"randint": [2, 6]}},
            "tuning": {"draws": 4, "resampling": kfold(3), "metric": "log_loss"},
        },
        "knn": {"grid": {"weights": ["uniform", "distance"]}, "tune": {"scale": ["none", "minmax"]}},
        "by_bootstrap": tuned_knn(resampling={"name": "bootstrap", "replicates": 3}),
        "by_loo": tuned_knn(resampling="loo", metric="mcc"),
        "by_auc": tuned_knn(
            resampling={"name": "repeated_kfold", "folds": 2, "repeats": 2}, metric="roc_auc"
        ),
        "by_f1": tuned_knn(resampling="five_by_two", metric="f1"),
        "forest": {"estimator": {"max_depth": 3}, "grid": {"n_estimators": [3, 6]}},
    }
    run_file("tuned", datasets=[entry("tuning", plain_visits(75, 60))], models=models, resampling=kfold(3))


@study(decided=[{"costs": {"ill": {"well": 2}}}, {"metric": "recall", "time_budget": 1000}])
def costs():
    """Costs, each rule of `decide`, and settings that name classes."""
    rules = {"least": "min_cost", "fixed": 0.3, "for_cost": {"tune": "cost"}, "for_f1": {"tune": "f1"}}
    models = {name: {"preset": "logistic", "decide": rule} for name, rule in rules.items()}
    models |= {
        "logistic": {},
        "for_recall": {"preset": "svm_linear", "decide": {"recall": 0.9}, "tune": {"C": [0.1, 1]}},
        "weighted": {"preset": "logistic", "estimator": {"class_weight": {"ill": 4, "well": 1}}},
        "always_ill": {"preset": "dummy", "estimator": {"strategy": "constant", "constant": "ill"}},
    }
    datasets = [entry("clinic", plain_visits(120, 70))]
    run_file("decided", datasets=datasets, models=models, resampling=kfold(3), costs=COSTS, metric="cost")
    run_file(
        "numbered",
        datasets=[entry("grades", blobs({1: 30, 2: 30, 10: 20}, 71), "kind", costs={10: {1: 5, 2: 3}})],
        models={
            "lda": {"decide": "min_cost"},
            "tree": {"estimator": {"max_depth": 3, "class_weight": {1: 1, 2: 1, 10: 5}}},
        },
        resampling="holdout",
    )
    command("report", "out/decided", "metric=f1", "alpha=0.1", "formats=svg", "out=out/reported")


@study(varied=metrics("f1"))
def variants():
    """Noise attributes, label noise, learning curves and scaling, for both tasks."""
    run_file(
        "varied",
        datasets=[
            entry("two_classes", plain_visits(80, 80)),
            entry("three_classes", blobs({"x": 25, "y": 25, "z": 20}, 81), "kind"),
            entry("amounts", stays(70, 82), "cost", group="patient", drop=["day"]),
        ],
        models=["knn", "tree"],
        resampling=kfold(3),
        noise={"attributes": 3, "labels": [0.2]},
        learning_curve=[0.5],
        scaling=[30, 120],
        time_budget=1000,
        seed=8,
    )


@study(own=metrics("worst_miss", "kappa"))
def estimators():
    """Our estimators and a user's, a user's metric, a model that fails, `control` and `rope`."""
    save("my_code.py", USER_CODE)
    models = {name: {} for name in ("mda", "regression_classifier", "spline_logistic", "ridge")}
    models |= {
        "cart_1se": {"estimator": {"folds": 3}},
        "rbf_network": {"estimator": {"n_centers": 8}},
        "mine": {"estimator": {"_target_": "my_code.NearestMedian", "power": 2}, "scale": "standard"},
        "broken": {"preset": "logistic", "estimator": {"C": -1}},
    }
    run_file(
        "own",
        status=1,
        datasets=[
            "iris",
            entry("patients", visits(90, 90), group="patient", drop=["day"]),
            entry("bills", stays(80, 91), "cost", drop=["patient"]),
        ],
        models=models,
        resampling=kfold(3),
        extra_metrics=[{"_target_": "my_code.worst_miss", "higher_is_better": False, "task": "regression"}],
        control="cart_1se",
        rope=0.02,
        seed=9,
    )


STUDY_FILE = """\
datasets:
  - {path: export.csv, target: outcome, categorical: [smoker], missing: [-999]}
seed: 10
resampling: {name: repeated_kfold, folds: 3, repeats: 2}
models:
  svm_rbf:
    estimator: {C: 2, gamma: "${alpha}"}
  shallow:
    preset: tree
    estimator: {max_depth: "${resampling.folds}"}
    encode: ordinal
    impute: mean
  logistic: {encode: k_minus_1, scale: minmax}
metric: balanced_accuracy
"""


@study()
def config():
    """A study file with interpolations and overrides, its stored copy, the command line, and Python."""
    table = plain_visits(90, 100).fillna({"marker": -999})
    Path("export.csv").write_text(table.to_csv(index=False, sep=";", decimal=","), encoding="utf-16")
    overrides = ["resampling.folds=4", "alpha=0.1", "models.svm_rbf.estimator.C=5", "workers=1"]
    run("file", save("mine.yaml", STUDY_FILE), *overrides)
    run("repeated", "out/file/study.yaml", "seed=11", "share=false")
    data = [save("line.csv", visits(80, 101)), "target=outcome", "group=patient", "drop=[day]"]
    run("line", *data, "model=knn", "model.estimator.n_neighbors=3", "resampling=holdout")

    points = blobs({0: 40, 1: 30}, 102)
    X, y = points.drop(columns="kind").to_numpy(), points.kind.to_numpy()
    evaluate(
        "python",
        {
            "arrays": (X, y == 1),
            "with_groups": (X, y, np.arange(len(y)) // 5),
            "frame": {"data": plain_visits(70, 103), "target": "outcome"},
        },
        {"bayes": GaussianNB(), "stump": {"estimator": DecisionTreeClassifier(max_depth=1)}, "lda": "lda"},
        kfold(3),
    )


@study()
def sweep():
    """Sweeps over a model's settings and over the seed, and merges of folders."""
    common = ["resampling=kfold", "resampling.folds=3"]
    svm = ["-m", "dataset=wine,twonorm", "model=svm_rbf", *common, "model.estimator.gamma=0.01"]
    run("narrow", *svm, "model.estimator.C=0.1,1")
    run("wide", *svm, "model.estimator.C=1,10")
    run("seeds", "-m", "dataset=checkerboard", "model=lda,knn", *common, "seed=1,2")
    command("compare", "out/narrow", "out/wide", "metric=f1", "rope=0.01", "out=out/merged")
    merged = foldwise.load("out/narrow", "out/wide")
    Path("out/merged_in_python").mkdir()
    merged.summary.to_csv("out/merged_in_python/summary.csv", index=False)


@study()
def tables():
    """Scores made elsewhere: a wide table with ties and a failure, and a long one with folds."""
    rng = np.random.RandomState(110)
    models = ["mine", "forest", "baseline", "other"]
    errors = rng.uniform(0.1, 0.3, (9, 1)) + rng.normal([0, 0.01, 0.08, 0.02], 0.015, (9, 4))
    wide = pd.DataFrame(errors.round(2), columns=models)
    wide.loc[3, "other"] = np.nan
    wide.insert(0, "dataset", list("abcdefghi"))
    command("compare", save("wide.csv", wide), "metric=error", "control=mine", "rope=0.01", "out=out/wide")

    levels = {"dataset": list("abc"), "model": models[:3], "repeat": range(2), "fold": range(4)}
    long = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    long["value"] = (2 + (long.model == "baseline") + rng.normal(0, 0.3, len(long))).round(3)
    command("compare", save("long.csv", long), "metric=rmse", "out=out/long")
    one = save("one.csv", long[long.dataset == "a"])
    command("compare", one, "higher_is_better=false", "test_train_ratio=0.5", "rope=0.1", "out=out/one")


@study()
def rare_f1():
    """Tuning where some inner folds have no positives. `corrected` holds only the model tuned by F1."""
    config = {
        "datasets": [entry("few_positives", blobs({"no": 234, "yes": 6}, 121), "kind")],
        "resampling": {"name": "repeated_kfold", "folds": 3, "repeats": 2},
    }

    def tuned(metric):
        # The rules differ only if every candidate raises a false alarm on the fold without positives.
        return {
            "preset": "logistic",
            "estimator": {"class_weight": {"no": 1, "yes": 80}},
            "tune": {"C": [0.03, 0.1, 0.3, 1, 10]},
            "tuning": {"resampling": kfold(5), "metric": metric},
        }

    run_file("corrected", **config, models={"by_f1": tuned("f1")})
    run_file("unchanged", **config, models={name: tuned(name) for name in ("recall", "precision", "roc_auc")})
