"""Small studies, fitted for real, and ways to read what the report makes of them."""

import html
import re

import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from foldwise.analyses.registry import analyse
from foldwise.comparison.compare import compare_results
from foldwise.data.dataset import RowData
from foldwise.document.blocks import Figure, Table
from foldwise.plot.drawing import Label
from foldwise.predictions import FitResult, Predictions
from foldwise.report.compose import study_report
from foldwise.report.write import write_report
from foldwise.resampling.split import Split
from foldwise.results.records import DatasetRecord, ModelRecord, Settings
from foldwise.results.write import DatasetFits, write_results

HOSTILE = (
    "my_new",
    "a&b",
    "<b>",
    "$x$",
    "${x}",
    "[red]",
    "=1+1",
    "</script><img src=x onerror=alert(1)>",
    "\\input{/nowhere} 50% #1 ~^ a|b *c* `d` \"e\" 'f' {{7*7}}",
    "größe 模型 данные α ð",
)
PANEL = {"dummy": DummyClassifier(), "lda": LinearDiscriminantAnalysis(), "bayes": GaussianNB()}


def classes_data(seed=0, classes=2, rows=120, **options):
    return make_classification(
        rows, 6, n_informative=4, n_classes=classes, class_sep=1.5, random_state=seed, **options
    )


def values_data(seed=0, rows=80):
    return make_regression(rows, 3, noise=20, random_state=seed)


def fit_study(
    folder, datasets, models=PANEL, *, points=None, labels=None, record=None, manifest=None, **settings
):
    """Five-fold results. `points` has a grid's settings by model, `record` fields of every data set."""
    folder.mkdir(parents=True, exist_ok=True)
    points = points or {}
    records = [ModelRecord(name, name.partition("(")[0], point=points.get(name, {})) for name in models]
    fitted = [_fit_dataset(name, X, y, models, labels, record or {}) for name, (X, y) in datasets.items()]
    settings = {"metrics": {"classification": "accuracy", "regression": "rmse"}, **settings}
    return write_results(folder, Settings(**settings), records, fitted, manifest or {}, "seed: 0\n")


def _fit_dataset(name, X, y, models, labels, fields):
    folds = KFold(5, shuffle=True, random_state=0).split(X)
    splits = [Split(len(y), test, fold=fold) for fold, (_, test) in enumerate(folds)]
    classes = () if y.dtype.kind == "f" else tuple(labels or map(str, np.unique(y)))
    record = DatasetRecord(
        name,
        "classification" if classes else "regression",
        *X.shape,
        fingerprint=f"data of {name}",
        splits_fingerprint="five folds",
        resampling={"name": "kfold", "folds": 5, "description": "5-fold cross-validation"},
        classes=classes,
        positive=classes[1] if len(classes) == 2 else None,
        **fields,
    )
    fits = {model: [_fit(estimator, X, y, split) for split in splits] for model, estimator in models.items()}
    return DatasetFits(record, RowData(y), splits, fits)


def _fit(estimator, X, y, split):
    try:
        fitted = clone(estimator).fit(X[split.train], y[split.train])
    except ValueError as error:
        return FitResult("failed", str(error))
    scores = fitted.predict_proba(X[split.test]) if hasattr(fitted, "predict_proba") else None
    kind = "" if scores is None else "proba"
    return FitResult(test=Predictions(fitted.predict(X[split.test]), scores, kind))


def composed(results):
    comparisons = compare_results(results)
    return study_report(results, comparisons, analyse(results, comparisons))


def written(results, **options):
    comparisons = compare_results(results)
    write_report(results, comparisons, analyse(results, comparisons), results.folder, **options)
    return results.folder


def figures_of(report):
    return {block.name: block for block in report.blocks() if isinstance(block, Figure)}


def tables_of(report):
    return {block.name: block for block in report.blocks() if isinstance(block, Table)}


def labels_of(drawing):
    return [shape.text for shape in drawing.shapes if isinstance(shape, Label)]


def visible_text(page):
    return html.unescape(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]*>", " ", page))
