"""Decision curves: the net benefit of treating the rows whose predicted risk reaches a threshold."""

from __future__ import annotations

from typing import TypedDict

import numpy as np

from foldwise.analyses.analysis import Analysis, AnalysisInput, Findings
from foldwise.document.blocks import Block, Figure, file_name
from foldwise.document.view import View
from foldwise.metrics.curves import net_benefit
from foldwise.metrics.probabilistic import BRIER
from foldwise.plot.axes import Axis
from foldwise.plot.charts import Series, reference_line, xy_chart
from foldwise.plot.style import INK, Style
from foldwise.results.records import DatasetRecord

THRESHOLDS = np.arange(1, 100) / 100
RARE = 0.02  # with a smaller share of positives, thresholds in tenths of a percent are added
MAX_MODELS = 8
FLOOR = 0.15  # the figure goes this far below zero, as a share of the greatest possible benefit
_TREAT_ALL = Style(INK, dash=(2, 3))


class DecisionCurves(TypedDict):
    """One data set with two classes. Each list has a net benefit for each threshold; treating none has 0."""

    dataset: str
    positive: str
    prevalence: float
    weighted: bool
    thresholds: list[float]
    treat_all: list[float]
    models: dict[str, list[float]]  # the MAX_MODELS with the least Brier score
    left_out: int  # further models that give probabilities
    # By model: the longest run of thresholds at which it beats treating all and none, as [first, last].
    useful: dict[str, list[float] | None]


def _compute(study: AnalysisInput) -> Findings[DecisionCurves]:
    records = [record for record in study.results.datasets.values() if not record.change]
    entries = [entry for record in records if (entry := _entry(study, record))]
    return {"sentences": [], "notes": [], "entries": entries}


def _entry(study: AnalysisInput, record: DatasetRecord) -> DecisionCurves | None:
    if record.positive is None:
        return None
    results, dataset = study.results, record.name
    briers = {model: study.score(dataset, model, BRIER.name).value for model in study.models_on([dataset])}
    candidates = [model for model in briers if np.isfinite(briers[model]) and not study.is_baseline(model)]
    design, positive = results.design(dataset), record.classes.index(record.positive)
    prevalence = float(design.class_shares[positive])
    if not candidates or not 0 < prevalence < 1:
        return None
    thresholds = np.union1d(THRESHOLDS, np.arange(1, 50) / 1000) if prevalence < RARE else THRESHOLDS
    treat_all = prevalence - (1 - prevalence) * thresholds / (1 - thresholds)
    best = sorted(candidates, key=briers.__getitem__)[:MAX_MODELS]
    curves = {
        model: net_benefit(design.batch(results.test_predictions(dataset, model)), positive, thresholds)
        for model in candidates
        if model in best
    }
    default = np.maximum(treat_all, 0) + 1e-12
    return {
        "dataset": dataset,
        "positive": record.positive,
        "prevalence": prevalence,
        "weighted": design.row_data.score_weight is not None,
        "thresholds": thresholds.tolist(),
        "treat_all": treat_all.tolist(),
        "models": {model: curve.tolist() for model, curve in curves.items()},
        "left_out": len(candidates) - len(curves),
        "useful": {model: _longest_run(thresholds, curve > default) for model, curve in curves.items()},
    }


def _longest_run(thresholds: np.ndarray, holds: np.ndarray) -> list[float] | None:
    changes = np.flatnonzero(np.diff(np.r_[False, holds, False]))
    if not changes.size:
        return None
    start, stop = max(changes.reshape(-1, 2), key=lambda run: thresholds[run[1] - 1] - thresholds[run[0]])
    return [float(thresholds[start]), float(thresholds[stop - 1])]


def _figure(view: View, entry: DecisionCurves) -> list[Block]:
    prevalence, thresholds = entry["prevalence"], np.array(entry["thresholds"])
    floor, useful = -FLOOR * prevalence, entry["useful"]
    end = min(1.0, 1.15 * max([2 * prevalence, thresholds[4], *(run[1] for run in useful.values() if run)]))

    def visible(benefits: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """The curve from the threshold 0, where all are treated, until it leaves the figure."""
        x, y = np.r_[0, thresholds], np.r_[prevalence, benefits]
        x, y = x[x <= end], y[x <= end]
        if (y >= floor).all():
            return x, y
        out = int(np.argmax(y < floor))
        crossing = np.interp(floor, y[[out, out - 1]], x[[out, out - 1]])
        return np.r_[x[:out], crossing], np.r_[y[:out], floor]

    order = sorted(entry["models"], key=lambda model: -np.maximum(entry["models"][model], 0).sum())
    curves = [
        Series(model, *visible(entry["models"][model]), view.styles[model], _range(useful[model]))
        for model in order
    ]
    curves += [
        Series("treat all", *visible(entry["treat_all"]), _TREAT_ALL),
        reference_line([0, end], [0, 0], "treat none"),
    ]
    x, y = Axis("Threshold risk", limits=(0, end)), Axis("Net benefit", limits=(floor, 1.05 * prevalence))
    return [Figure(file_name("decision_curve", entry["dataset"]), _caption(entry), xy_chart(curves, x, y))]


def _range(run: list[float] | None) -> str:
    return "never" if run is None else f"{100 * run[0]:g}-{100 * run[1]:g}%"


def _caption(entry: DecisionCurves) -> str:
    which = f", for the {len(entry['models'])} models of least Brier score" if entry["left_out"] else ""
    rows = "weighted test rows" if entry["weighted"] else "test rows"
    return (
        f"Decision curves on {entry['dataset']}{which}: the net benefit of treating the {rows} whose risk of "
        f"the class {entry['positive']} reaches a threshold t. It is true positives minus t / (1 - t) times "
        "false positives, per row. The legend has the longest range of thresholds in which a model beats "
        "treating all and treating none. These differences are not tested."
    )


DECISION_CURVES = Analysis("decision_curves", "Decision curves", _compute, _figure, beside_predictions=True)
