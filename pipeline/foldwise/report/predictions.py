"""Figures drawn from one data set's stored predictions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from foldwise.data.dataset import RowData
from foldwise.document.blocks import Block, Figure, Paragraph, file_name, fold_if_long
from foldwise.document.view import View
from foldwise.formatting import NumberFormat, count, format_confidence
from foldwise.metrics.batch import Batch, MetricContext
from foldwise.metrics.calibration import ECE, INTERCEPT, SLOPE, Reliability, reliability
from foldwise.metrics.classification import FPR, PRECISION, RECALL
from foldwise.metrics.curves import STEPS, Curve, mean_curves, simplify
from foldwise.metrics.probabilistic import AVERAGE_PRECISION, BRIER, ROC_AUC
from foldwise.metrics.subsets import Subsets
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, reference_line, scatter_panels, xy_chart
from foldwise.plot.matrices import confusion_panels
from foldwise.plot.reliability import ReliabilityPanel, reliability_panels
from foldwise.predictions import Predictions
from foldwise.report.grids import MAX_LABELLED, find_grids, operating_points
from foldwise.results.records import DatasetRecord
from foldwise.scoring.aggregate import Score
from foldwise.scoring.design import Design
from foldwise.scoring.seeds import seed_mean

if TYPE_CHECKING:
    from foldwise.results.stored import StoredResults

IMBALANCE = 3  # the commonest class over the rarest, from which precision-recall comes first
MAX_CURVE_SCORES = 1_000_000  # sorted for one data set; further repeats would not change the picture
MAX_SCATTER_POINTS = 6_000  # in one figure
MAX_CONFUSION_CELLS = 6_000  # in one figure
MAX_CLASSES = 70
MAX_CALIBRATION_PANELS = 6
ROWS_IN_BIN, MIN_BINS, MAX_BINS = 30, 3, 10  # of a calibration plot
_UNIT = (0.0, 1.0)


@dataclass(frozen=True)
class _CurveKind:
    """A curve that a classifier traces as its threshold moves."""

    name: str  # of its files
    title: str
    metrics: tuple[str, str]  # along x and y
    axis_titles: tuple[str, str]
    area: str  # the metric that is the area under it


_ROC = _CurveKind(
    "roc", "ROC curves", (FPR.name, RECALL.name), ("False-positive rate", "True-positive rate"), ROC_AUC.name
)
_PRECISION_RECALL = _CurveKind(
    "precision_recall",
    "Precision-recall curves",
    (RECALL.name, PRECISION.name),
    ("Recall", "Precision"),
    AVERAGE_PRECISION.name,
)


@dataclass(frozen=True, eq=False)
class _CurveRows:
    """Which test predictions all models' curves on one data set are drawn from."""

    used: np.ndarray  # a mask over the stacked predictions
    data: RowData  # of the used ones
    subsets: Subsets  # of the used ones; each has its own curve, and they are averaged
    context: MetricContext
    classes: list[int]  # each is set against the rest
    class_shares: np.ndarray  # of all classes, among the test rows
    phrase: str  # says all this in a caption

    @property
    def imbalanced(self) -> bool:
        """Whether one class has IMBALANCE times the test rows of another."""
        shares = self.class_shares
        return bool(shares.max() >= IMBALANCE * shares.min(where=shares > 0, initial=1))


def classification_figures(
    view: View, results: StoredResults, dataset: str, models: Sequence[str]
) -> tuple[list[Block], Block]:
    """Return the figures of curves, and that of the confusion matrices. `models` has the best first.

    They are made together so that each model's predictions are read once, and one model's at a time.
    """
    design, record = results.design(dataset), results.datasets[dataset]
    rows, classes = _curve_rows(design, len(models)), design.context.classes
    curves: dict[str, dict[str, Curve]] = defaultdict(dict)  # by kind, then model
    matrices: dict[str, np.ndarray] = {}
    plots: dict[str, Reliability] = {}
    bins, alpha = int(np.clip(design.sample_size // ROWS_IN_BIN, MIN_BINS, MAX_BINS)), results.settings.alpha
    calibrated = [model for model in models if np.isfinite(view.score(dataset, model, BRIER.name).value)]
    for model in models:
        by_seed = results.predictions_by_seed(dataset, model)
        predictions = by_seed[0]
        for name, curve in _model_curves(predictions, rows).items():
            curves[name][model] = curve
        if model in calibrated[:MAX_CALIBRATION_PANELS]:
            plots[model] = reliability(design.batch(predictions), design.test.row, bins, alpha)
        if classes <= MAX_CLASSES and (len(matrices) + 1) * classes**2 <= MAX_CONFUSION_CELLS:
            matrices[model] = seed_mean([design.batch(one).confusion() for one in by_seed])
    kinds = (_PRECISION_RECALL, _ROC) if rows.imbalanced else (_ROC, _PRECISION_RECALL)
    figures: list[Block] = [
        _curve_figure(view, dataset, kind, curves[kind.name], rows) for kind in kinds if curves[kind.name]
    ]
    if record.positive is not None:
        figures += _operating_point_figures(view, results, dataset, models, kinds)
    if plots:
        figures.append(_calibration_figure(view, record, design, plots, len(calibrated), alpha))
    return figures, _confusion_figure(view, record, design, matrices, len(models))


def _curve_rows(design: Design, models: int) -> _CurveRows:
    """Choose as many whole repeats as MAX_CURVE_SCORES allows."""
    context, split, shares = design.context, design.test.split, design.class_shares
    positive, pooled = context.positive, design.leaves_one_out
    classes = np.flatnonzero(shares).tolist() if positive is None else [positive]
    repeats, repeat = np.unique(design.repeat, return_inverse=True)
    work = np.bincount(repeat, np.bincount(split) + (0 if pooled else len(STEPS)))
    kept = max(1, int(np.searchsorted(np.cumsum(work) * len(classes) * models, MAX_CURVE_SCORES)))
    used, subset = repeat[split] < kept, repeat[split] if pooled else split
    phrase = (
        "averaged over the classes" if positive is None else f"for the class {context.class_names[positive]}"
    )
    if pooled:
        phrase += ", from the pooled predictions"
    elif len(design.outer) > 1:
        phrase += ": the mean curve over splits"
        if kept < len(repeats):
            phrase += f" in {kept} of {len(repeats):,} repeats"
    if design.row_data.score_weight is not None:
        phrase += ", with weighted rows"
    subsets = Subsets(subset[used], int(subset[used].max()) + 1)
    return _CurveRows(used, design.test.data.take(used), subsets, context, classes, shares, phrase)


def _model_curves(predictions: Predictions, rows: _CurveRows) -> dict[str, Curve]:
    """Return the curves that one model's scores allow, by the name of their kind."""
    if predictions.y_score is None or np.isnan(predictions.y_score).any():
        return {}
    batch = Batch(rows.data, predictions.take(rows.used), rows.context, rows.subsets)
    curves = {}
    by_class = [mean_curves(batch, position) for position in rows.classes]
    if defined := [heights for heights in by_class if heights is not None]:
        tpr, precision = np.mean(defined, axis=0)
        x, y = simplify(tpr)
        curves[_ROC.name] = (np.append(0, x), np.append(0, y))
        curves[_PRECISION_RECALL.name] = simplify(precision)
    return curves


def _series_by_metric(view: View, dataset: str, curves: dict[str, Curve], metric: str) -> list[Series]:
    """Return the curves in the order of `metric`, whose value the legend shows."""
    values = {model: view.score(dataset, model, metric).value for model in curves}
    return [
        Series(model, *curves[model], view.styles[model], NumberFormat(3)(values[model]))
        for model in view.best_first(values, metric)
    ]


def _training_error_note(view: View, dataset: str, metric: str) -> str:
    if view.uses_training_error(dataset, metric):
        return " That estimate mixes in training rows, whereas the curves are out of bag."
    return ""


def _curve_figure(
    view: View, dataset: str, kind: _CurveKind, curves: dict[str, Curve], rows: _CurveRows
) -> Figure:
    prevalence = float(rows.class_shares[rows.classes].mean())
    chance = reference_line(_UNIT, _UNIT if kind is _ROC else (prevalence, prevalence), "chance")
    x, y = (Axis(title, limits=_UNIT) for title in kind.axis_titles)
    drawing = xy_chart([*_series_by_metric(view, dataset, curves, kind.area), chance], x, y)
    caption = f"{kind.title} on {dataset}, {rows.phrase}. The legend has {kind.area}."
    return Figure(
        file_name(kind.name, dataset), caption + _training_error_note(view, dataset, kind.area), drawing
    )


def _operating_point_figures(
    view: View, results: StoredResults, dataset: str, models: Sequence[str], kinds: Sequence[_CurveKind]
) -> list[Block]:
    figures: list[Block] = []
    for grid in find_grids(results.models.values()):
        if len({results.models[model].features for model in grid.points}) == len(grid.points):
            continue  # feature sets alone trace no path between the two kinds of error
        change = "changes" if len(grid.values) == 1 else "change"
        caption = f"Operating points of {grid.base} on {dataset} as {' and '.join(grid.values)} {change}."
        if len(grid.points) > MAX_LABELLED:
            caption += " The best is labelled."
        for kind in kinds:
            if len(points := operating_points(view, dataset, grid, kind.metrics, models)) > 1:
                x, y = map(Axis, kind.axis_titles)
                name = file_name(f"{kind.name}_points", dataset, grid.base)
                figures.append(Figure(name, caption, xy_chart(points, x, y, height=280)))
    return figures


def _calibration_figure(
    view: View,
    record: DatasetRecord,
    design: Design,
    plots: dict[str, Reliability],
    models: int,
    alpha: float,
) -> Figure:
    """Draw `plots`, which are of the best of the `models` models that give probabilities."""
    dataset, confidence = record.name, format_confidence(alpha)
    metrics = (
        {"Brier score": BRIER, "ECE": ECE}
        if record.positive is None
        else {"Slope": SLOPE, "Intercept": INTERCEPT}
    )
    panels = []
    for model, plot in plots.items():
        notes = [
            _with_interval(label, view.score(dataset, model, metric.name))
            for label, metric in metrics.items()
            # A user's own metric may have the name, and the summary of a 1.0.0 folder lacks it.
            if view.metrics[metric.name] is metric and metric.name in view.lookup.of_cell(dataset, model)
        ]
        panels.append(ReliabilityPanel(model, view.styles[model], *plot, notes))
    some = f", for the best {len(plots)} of {models} models" if len(plots) < models else ""
    which = "the most probable class" if record.positive is None else f"the class {record.positive}"
    weighted = "" if design.row_data.score_weight is None else " Rows count by their weights."
    caption = (
        f"Calibration on {dataset}{some}: the probability given to {which} against how often it came true, "
        f"in bins of about equally many test rows, with {confidence} intervals.{weighted} The bars show how "
        "the probabilities are spread: upwards where it came true, and downwards where it did not."
    )
    if record.positive is not None:
        caption += (
            " A slope under 1 means that the risks are too extreme, and one wrong probability of 0 or 1 "
            "pulls it far down. An intercept under 0 means that they are too high."
        )
    drawing = reliability_panels(panels, "Predicted probability", "Observed share")
    return Figure(file_name("calibration", dataset), caption, drawing)


def _with_interval(label: str, score: Score) -> str:
    if np.isnan(score.value):
        return f"{label} undefined"
    return f"{label} {NumberFormat(2).with_interval(score.value, score.low, score.high)}"


def _confusion_figure(
    view: View, record: DatasetRecord, design: Design, totals: dict[str, np.ndarray], models: int
) -> Block:
    """Draw `totals`, the counts over all splits for some of the `models` models, as means over repeats."""
    dataset, classes, repeats = record.name, record.classes, design.repeats
    if not totals:
        return Paragraph(f"{len(classes):,} classes are too many to draw; see results.confusion.", "note")
    which = f", for the best {len(totals)} of {models} models" if len(totals) < models else ""
    rows = "test rows" if design.row_data.score_weight is None else "the summed weights of the test rows"
    if repeats > 1:
        rows += f", averaged over {repeats:,} repeats"
    caption = f"Confusion matrices on {dataset}{which}: {rows}, shaded by their share of the actual class."
    drawing = confusion_panels(
        {model: total / repeats for model, total in totals.items()}, classes, view.styles
    )
    return fold_if_long(
        "Confusion matrices", Figure(file_name("confusion", dataset), caption, drawing), len(totals)
    )


def regression_figures(
    view: View, results: StoredResults, dataset: str, models: Sequence[str]
) -> list[Block]:
    """Plot predicted against observed values, and residuals, for a sample of the test rows."""
    target, test = results.datasets[dataset].target, results.design(dataset).test
    _, first_tests = np.unique(test.row, return_index=True)
    sample_size = int(np.clip(MAX_SCATTER_POINTS // len(models), 200, 1_000))
    sample = np.random.default_rng(0).permutation(first_tests)[:sample_size]
    y_true, predicted, residuals = test.data.y[sample], [], []
    for model in models:
        y_pred = results.test_predictions(dataset, model).y_pred[sample]
        predicted.append(Series(model, y_true, y_pred, view.styles[model]))
        residuals.append(Series(model, y_pred, y_true - y_pred, view.styles[model]))
    rows = count(len(first_tests), "test row")
    if len(sample) < len(first_tests):
        rows = f"a random {len(sample):,} of {rows}"
    if len(first_tests) < len(test.row):
        rows += ", each as first predicted"
    if test.data.score_weight is not None:
        rows += ", drawn alike whatever their weights"
    ends = [predicted[0].x.min(), predicted[0].x.max()]
    return [
        Figure(
            file_name("predicted", dataset),
            f"Predicted against observed {target} on {dataset}: {rows}. A perfect model is on the line.",
            scatter_panels(
                predicted, Axis(f"Observed {target}"), Axis("Predicted"), reference_line(ends, ends)
            ),
        ),
        Figure(
            file_name("residuals", dataset),
            f"Residuals on {dataset}, observed minus predicted: {rows}.",
            scatter_panels(
                residuals, Axis(f"Predicted {target}"), Axis("Residual"), reference_line(ends, [0, 0])
            ),
        ),
    ]
