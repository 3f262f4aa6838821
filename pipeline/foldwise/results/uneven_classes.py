"""When one class is so common that accuracy rewards a model for ignoring the others."""

from __future__ import annotations

from foldwise.metrics.catalog import DEFAULT_METRICS
from foldwise.metrics.classification import BALANCED_ACCURACY
from foldwise.metrics.metric import Metric
from foldwise.metrics.probabilistic import ROC_AUC
from foldwise.scoring.design import Design

UNEVEN_SHARE = 0.8  # of the commonest class among the test rows


def is_uneven(design: Design) -> bool:
    """Return whether one class has most of the test rows, by far."""
    return bool(design.context.classes and design.class_shares.max() >= UNEVEN_SHARE)


def misleads(metric: Metric, design: Design) -> bool:
    """Return whether `metric` is the default one, and the classes are too uneven for it."""
    return metric.name == DEFAULT_METRICS["classification"] and is_uneven(design)


def suitable_metric(*designs: Design) -> Metric:
    """Return a metric that gives a model nothing for always predicting the commonest class."""
    has_area = all(design.context.classes == 2 and not design.leaves_one_out for design in designs)
    return ROC_AUC if has_area else BALANCED_ACCURACY


def describe_share(share: float) -> str:
    """Write the commonest class's share, which rounding must not turn into all rows."""
    return "over 99%" if share > 0.99 else f"{share:.0%}"


def warning_before_fitting(metric: Metric, design: Design) -> str:
    """Return what to say of uneven classes before any fit; empty if there is nothing."""
    if not misleads(metric, design):
        return ""
    return (
        f"The classes are uneven: {describe_share(design.class_shares.max())} of the rows are of one class, "
        f"so a model that always predicts it has that {metric.name}. To rank by a metric that suits them, "
        f"add metric={suitable_metric(design).name}."
    )
