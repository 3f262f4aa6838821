"""Every metric by name, including the measures of a fit, which need no formula."""

from __future__ import annotations

from functools import partial

from foldwise.metrics import classification, costs, probabilistic, regression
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
        costs.COST,
        *regression.METRICS,
        *_FIT_METRICS,
    )
}
DEFAULT_METRICS = {"classification": classification.ACCURACY.name, "regression": regression.RMSE.name}


def register(metric: Metric) -> Metric:
    """Add a metric from outside this package to those that every study computes."""
    METRICS[metric.name] = metric
    return metric
