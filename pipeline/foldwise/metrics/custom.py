"""Users' own metrics: functions of the actual labels and a prediction, called once for each split."""

from __future__ import annotations

import inspect
import math
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.errors import InputError, check_choice, check_keys
from foldwise.metrics.batch import Batch
from foldwise.metrics.catalog import METRICS, REPLACEABLE
from foldwise.metrics.metric import Metric, MetricError

_FACTS = ("higher_is_better", "needs", "task", "bounds", "scale_dependent")
_KEYS = ("_target_", "name", "description", "params", *_FACTS)

# scikit-learn's conventions: its names tell a metric's direction, and its parameters tell the input.
_DIRECTIONS = {"score": True, "error": False, "loss": False, "deviance": False}
_INPUTS = {"y_score": "score", "pred_decision": "score", "y_proba": "proba", "y_prob": "proba"}
_WEIGHTS = "sample_weight"
_TASKS = {"sklearn.metrics._classification": "classification", "sklearn.metrics._regression": "regression"}


@dataclass(frozen=True, eq=False)
class _UserFormula:
    """Calls the user's function on each subset, with the labels as the user wrote them."""

    function: Callable[..., float]
    params: Mapping[str, Any]
    needs: str
    takes_positive: bool
    takes_weights: bool
    takes_labels: bool

    def __call__(self, batch: Batch) -> np.ndarray:
        assert batch.copies is None, "the function is called with whole rows"
        weights = batch.rows.score_weight
        y_true, given, params = self._arguments(batch)
        values, problem = np.full(batch.subsets.count, np.nan), ""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # one for each split would flood the terminal
            for subset, rows in enumerate(batch.subsets.rows()):
                if not batch.sizes[subset]:
                    continue
                if weights is not None and self.takes_weights:
                    params[_WEIGHTS] = weights[rows]
                elif weights is not None:  # those that are not zero are equal
                    rows = rows[weights[rows] > 0]
                try:
                    order = self._class_order(batch, rows)
                    values[subset] = float(self.function(y_true[rows], given[rows], **order, **params))
                except Exception as error:
                    problem = problem or f"{type(error).__name__}: {error}"
        values[np.isinf(values)] = np.nan
        if problem:
            raise MetricError(problem, values)
        return values

    def _class_order(self, batch: Batch, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Return the `labels` in `rows`, if sorting would put them out of order, as it does low and high."""
        labels = batch.context.labels
        if not self.takes_labels or "labels" in self.params or self.needs != "prediction" or labels is None:
            return {}
        if (labels[:-1] < labels[1:]).all():
            return {}
        return {"labels": labels[np.union1d(batch.rows.y[rows], batch.predictions.y_pred[rows])]}

    def _arguments(self, batch: Batch) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
        predictions, context, params = batch.predictions, batch.context, dict(self.params)
        if context.task == "regression":
            return batch.rows.y, predictions.y_pred, params
        labels = np.arange(context.classes) if context.labels is None else context.labels
        # scikit-learn's order, which for text that looks like numbers is not ours.
        order = np.argsort(labels)
        scored = order[-1]
        if self.takes_positive and context.positive is not None:
            names = labels.tolist()
            wanted = params.setdefault("pos_label", names[context.positive])
            scored = names.index(wanted) if wanted in names else scored
        if self.needs == "prediction":
            return labels[batch.rows.y], labels[predictions.y_pred], params
        assert predictions.y_score is not None
        scores = predictions.y_score[:, scored if context.classes == 2 else order]
        return labels[batch.rows.y], scores, params


def load_extra_metric(
    spec: str | Mapping[str, Any] | Callable[..., float], locate: Callable[[str, str], Any]
) -> Metric:
    """Return a user's metric, from its import path, the function itself, or a mapping with `_target_`.

    `locate(path, where)` imports the object at a dotted path.
    """
    entry = dict(spec) if isinstance(spec, Mapping) else {"_target_": spec}
    check_keys(entry, _KEYS, "extra_metrics")
    target = entry.get("_target_")
    function = locate(target, "extra_metrics") if isinstance(target, str) else target
    if not callable(function):
        raise InputError(
            f"extra_metrics: {spec!r} names no function. Give an import path such as my_metrics.top_error, "
            "alone or as `_target_`."
        )
    own_name = getattr(function, "__name__", type(function).__name__)
    source = target if isinstance(target, str) else f"{getattr(function, '__module__', '')}.{own_name}"
    name = str(entry.get("name", own_name))
    where = f"extra_metrics, {name!r}"
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f"{where}: a metric's name is letters, digits and '_.-'. Give it a `name`.")
    if name in METRICS and name not in REPLACEABLE:
        raise InputError(
            f"extra_metrics: {name!r} is the name of a built-in metric. "
            f"Give yours another, as in {{_target_: ..., name: my_{name}}}."
        )
    parameters = _parameters(function)
    stated = {key: getattr(function, key) for key in _FACTS if hasattr(function, key)}
    facts = _check_facts(_conventions(function, own_name, parameters) | stated | entry, source, where)
    params = _check_params(function, entry.get("params") or {}, where)
    takes_weights = _WEIGHTS in parameters  # not **kwargs, which could swallow them
    return Metric(
        name,
        description=str(entry.get("description") or (inspect.getdoc(function) or source).partition("\n")[0]),
        source=source + ("(" + ", ".join(f"{k}={v!r}" for k, v in params.items()) + ")" if params else ""),
        formula=_UserFormula(
            function, params, facts["needs"], "pos_label" in parameters, takes_weights, "labels" in parameters
        ),
        takes_weights=takes_weights,
        **facts,
    )


def _parameters(function: Callable[..., float]) -> list[str]:
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):  # compiled functions need not have a signature
        return []


def _conventions(function: Callable[..., float], name: str, parameters: list[str]) -> dict[str, Any]:
    return {
        "higher_is_better": _DIRECTIONS.get(name.rpartition("_")[2]),
        "needs": _INPUTS.get(parameters[1], "prediction") if len(parameters) > 1 else "prediction",
        "task": _TASKS.get(getattr(function, "__module__", ""), "any"),
    }


def _check_facts(given: Mapping[str, Any], source: str, where: str) -> dict[str, Any]:
    if not isinstance(given["higher_is_better"], bool):
        raise InputError(
            f"{where}: say whether higher is better, as in {{_target_: {source}, higher_is_better: true}}."
        )
    needs, task = given["needs"], given["task"]
    check_choice(needs, ("prediction", "score", "proba"), f"{where}, needs")
    check_choice(task, ("classification", "regression", "any"), f"{where}, task")
    if needs != "prediction" and task == "regression":
        raise InputError(f"{where}: a regression model gives no {needs}. Use `needs: prediction`.")
    return {
        "higher_is_better": given["higher_is_better"],
        "needs": needs,
        "task": task if needs == "prediction" else "classification",
        "bounds": _check_bounds(given.get("bounds", (None, None)), where),
        # Unless told otherwise, assume a unit: no mean over data sets is then taken.
        "scale_dependent": bool(given.get("scale_dependent", True)),
    }


def _check_bounds(bounds: Any, where: str) -> tuple[float, float]:
    try:
        low, high = bounds
        low, high = -math.inf if low is None else float(low), math.inf if high is None else float(high)
    except (TypeError, ValueError):
        low = high = math.nan
    if not low < high:
        raise InputError(f"{where}: bounds are {bounds!r}. Give [least, greatest], with null for no bound.")
    return low, high


def _check_params(function: Callable[..., float], params: Any, where: str) -> dict[str, Any]:
    if not isinstance(params, Mapping):
        raise InputError(f"{where}: params are {params!r}. Give a mapping, such as {{beta: 2}}.")
    try:
        inspect.signature(function).bind(None, None, **params)
    except ValueError:
        pass
    except TypeError as error:
        raise InputError(
            f"{where} cannot be called as f(y_true, y_pred): {error}. Give other arguments under `params`."
        ) from None
    return dict(params)
