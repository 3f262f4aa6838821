"""From a model's spec to its estimator for one task, and the questions that a study asks of an estimator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldwise.config.models import FINAL_STEP, ModelSpec
from foldwise.errors import InputError
from foldwise.models.catboost import make_cloneable
from foldwise.study.instantiate import cloned, instantiate, locate, parameter_defaults

SEARCHES = ("param_grid", "param_distributions")  # where an estimator's own search lists its settings


def build_estimator(spec: ModelSpec, task: str, where: str) -> Any | None:
    """Return the unfitted estimator, after its steps; None for another task."""
    settings = spec.estimator
    if task == "regression" and spec.regressor:
        settings = regressor_settings(spec.regressor, spec.estimator, where)
    estimator = instantiate(settings, where)
    # A stack without a final estimator of its own shows `predict` only once it is fitted.
    is_stack = hasattr(estimator, "final_estimator")
    if not (hasattr(estimator, "fit") and (is_stack or hasattr(estimator, "predict"))):
        hint = " A transformer goes under `steps`." if hasattr(estimator, "transform") else ""
        raise InputError(f"{where}: {type(estimator).__name__} has no fit and predict methods.{hint}")
    estimator = cloned(make_cloneable(estimator), where)
    if _task_of(estimator) not in (task, None):
        return None
    if hasattr(estimator, "check_available"):
        estimator.check_available()
    if getattr(estimator, "reg_param", 0) and getattr(estimator, "solver", None) == "eigen":
        raise InputError(f"{where}: QDA's eigen solver ignores reg_param. Set shrinkage instead.")
    if spec.steps:
        estimator = _pipeline(spec.steps, estimator, where)
    return estimator


def regressor_settings(
    regressor: Mapping[str, Any], classifier: Mapping[str, Any], where: str
) -> dict[str, Any]:
    """Return the regressor's settings over the classifier's, except those that only the classifier has."""
    of_regressor, of_classifier = _parameter_names(regressor, where), _parameter_names(classifier, where)
    shared = {key: classifier[key] for key in classifier if key in of_regressor or key not in of_classifier}
    return {**shared, **regressor}


def _parameter_names(settings: Mapping[str, Any], where: str) -> set[str]:
    target = settings.get("_target_")
    return set(parameter_defaults(locate(target, where) if isinstance(target, str) else target) or ())


def _pipeline(steps: Mapping[Any, Any], estimator: Any, where: str) -> Any:
    built = [(str(name), instantiate(step, f"{where}, step {name!r}")) for name, step in steps.items()]
    for name, step in built:
        if not (hasattr(step, "transform") or hasattr(step, "fit_resample")):
            raise InputError(f"{where}: step {name!r} is not a transformer or a sampler. Check its _target_.")
    has_sampler = any(hasattr(step, "fit_resample") for _, step in built)
    pipeline = locate("imblearn.pipeline.Pipeline", where) if has_sampler else Pipeline
    return cloned(pipeline([*built, (FINAL_STEP, estimator)]), where)


def parameters(estimator: Any, *names: str) -> Iterator[tuple[str, Any]]:
    """Return the path and the value of each parameter called one of `names`, at any depth."""
    return ((path, value) for path, value in estimator.get_params().items() if path.split("__")[-1] in names)


def parts_of(estimator: Any) -> list[Any]:
    """Return the estimator and the values of its parameters at any depth, which include those inside it."""
    return [estimator, *estimator.get_params().values()]


def parts_by_prefix(estimator: Any) -> dict[str, Any]:
    """Return `parts_of`, each under the prefix that its own parameters have: "" or "pca__"."""
    return {"": estimator} | {f"{path}__": part for path, part in estimator.get_params().items()}


def library_of(value: Any) -> str:
    """Return the import name of the package that defines the class of `value`, such as sklearn."""
    return type(value).__module__.partition(".")[0]


def is_estimator(value: Any) -> bool:
    """Return whether `value` is an estimator object, as opposed to its class."""
    return hasattr(value, "fit") and hasattr(value, "get_params") and not isinstance(value, type)


def accepts(estimator: Any, input_tag: str) -> bool:
    """Return whether the estimator declares an input tag of scikit-learn's: `sparse` or `allow_nan`."""
    tags = _tags_of(estimator)
    return tags is not None and bool(getattr(tags.input_tags, input_tag))


def _task_of(estimator: Any) -> str | None:
    kind = getattr(_tags_of(estimator), "estimator_type", None) or getattr(estimator, "_estimator_type", None)
    if kind == "classifier" or isinstance(estimator, ClassifierMixin):
        return "classification"
    return "regression" if kind == "regressor" or isinstance(estimator, RegressorMixin) else None


def _tags_of(estimator: Any) -> Any:
    try:
        return get_tags(estimator)
    except Exception:  # an estimator with only fit, predict and get_params has no tags
        return None
