"""List the metrics: what each measures, what it needs from a model, and which way is better.

    foldwise metrics                    all of them
    foldwise metrics regression         those of one task: classification or regression
    foldwise metrics roc_auc            one, with its range and when it is undefined

Every metric that applies is computed in every study. `metric=NAME` picks the one that ranks the models,
and `extra_metrics=[module.function]` adds your own.
"""

from __future__ import annotations

from foldwise.cli.arguments import parse_arguments
from foldwise.errors import check_choice
from foldwise.metrics.catalog import ALIASES, METRICS, find_metric
from foldwise.metrics.metric import Metric, per_class_name
from foldwise.terminal.console import print_table, say

_TASKS = ("classification", "regression")
_TITLES = {"classification": "Classification", "regression": "Regression", "any": "Time and size"}
_INPUTS = {"prediction": "predictions", "score": "scores", "proba": "probabilities", "fit": "the fit"}


def main(arguments: list[str]) -> int:
    """List or describe metrics, and return the exit status."""
    names, _ = parse_arguments(arguments, {}, "metrics")
    for name in names:
        check_choice(name, [*_TASKS, *METRICS, *ALIASES], "foldwise metrics")
    for name in names:
        if name not in _TASKS:
            _describe(find_metric(name, METRICS, "foldwise metrics"))
    tasks = [task for task in _TASKS if task in names or not names]
    for task in [*tasks, "any"] if tasks else []:
        rows = [_row(metric) for metric in METRICS.values() if metric.task == task]
        print_table(["metric", "better", "needs", "meaning"], rows, title=_TITLES[task])
    return 0


def _row(metric: Metric) -> list[str]:
    aliases = "".join(f"; also called {alias}" for alias, name in ALIASES.items() if name == metric.name)
    return [metric.name, metric.direction, _INPUTS[metric.needs], metric.description + aliases]


def _describe(metric: Metric) -> None:
    name, better, needs, meaning = _row(metric)
    say(f"{name}: {meaning}")
    say(f"  From {metric.bounds[0]:g} to {metric.bounds[1]:g}; {better} is better. Needs {needs}.")
    if metric.of_classes:
        say(f"  Of the positive class; with over two classes, the mean of {per_class_name(name, 'LABEL')}.")
    if metric.undefined:
        say(f"  Undefined when {metric.undefined.format(which='that class')}.")
