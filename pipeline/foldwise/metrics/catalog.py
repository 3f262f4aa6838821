"""Every metric by name, including the measures of a fit, which need no formula."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from foldwise.errors import InputError, check_choice
from foldwise.metrics import calibration, classification, costs, probabilistic, regression
from foldwise.metrics.metric import NON_NEGATIVE, Metric

_of_fit = partial(
    Metric, task="any", needs="fit", higher_is_better=False, bounds=NON_NEGATIVE, scale_dependent=True
)
# Each is the field of that name in a FitResult.
_FIT_METRICS = (
    _of_fit("fit_seconds", description="CPU time of one fit", is_time=True),
    _of_fit("predict_seconds", description="CPU time to predict one split's test rows", is_time=True),
    _of_fit(
        "model_size",
        description="size in the model's own unit: leaves, support vectors, coefficients",
        comparable=False,
    ),
    _of_fit("model_bytes", description="size of the fitted model in bytes"),
)

# In the order of the rows of summary.csv.
METRICS: dict[str, Metric] = {
    metric.name: metric
    for metric in (
        *classification.METRICS,
        *probabilistic.METRICS,
        *calibration.METRICS,
        costs.COST,
        *regression.METRICS,
        *_FIT_METRICS,
    )
}
DEFAULT_METRICS = {"classification": classification.ACCURACY.name, "regression": regression.RMSE.name}
ALIASES = {"sensitivity": classification.RECALL.name, "ppv": classification.PRECISION.name}
# Names that were free in 1.0.0. A user's own metric keeps such a name, and replaces the built-in one.
REPLACEABLE = frozenset(
    metric.name for metric in (classification.SPECIFICITY, classification.NPV, *calibration.METRICS)
)


def find_metric(name: str, metrics: Mapping[str, Metric], where: str) -> Metric:
    """Return the one of `metrics` that a user means by `name`, which may be one of ALIASES."""
    check_choice(name, dict.fromkeys([*metrics, *ALIASES]), where)
    return metrics[name if name in metrics else ALIASES[name]]


def find_ranking_metric(name: str, metrics: Mapping[str, Metric], where: str) -> Metric:
    """Return a metric to rank or tune by. One that is best at neither end of its range is refused."""
    metric = find_metric(name, metrics, where)
    if metric.ideal is not None:
        raise InputError(
            f"{where}: {name} is best at {metric.ideal:g}, so neither higher nor lower is better, and it "
            f"cannot rank or tune models. Use log_loss, brier or ece; show=[{name}] prints it beside them."
        )
    return metric


def register(metric: Metric) -> Metric:
    """Add a metric from outside this package to those that every study computes."""
    METRICS[metric.name] = metric
    return metric
