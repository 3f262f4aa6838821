"""Adapting a model to one data set: to its costs, its labels and its columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sklearn.base import clone

from foldwise.data.dataset import Dataset, Notice
from foldwise.errors import InputError
from foldwise.metrics.metric import Metric
from foldwise.models.catboost import make_cloneable
from foldwise.models.fingerprint import digest
from foldwise.models.model import Model
from foldwise.models.row_arguments import GROUPS, last_step, obstacle, splits_by_group
from foldwise.resampling.scheme import Traits
from foldwise.study.early_stopping import own_stopping_notices
from foldwise.study.estimators import library_of, parameters
from foldwise.study.ignored_parameters import ignored_parameter_notices
from foldwise.study.inputs import adapt_inputs
from foldwise.study.label_parameters import estimator_labels, label_parameters
from foldwise.study.row_notices import row_notices

# Notices that one candidate alone can give.
_OF_CANDIDATES = (
    "label_positions",
    "positive_class",
    "frozen",
    "column_positions",
    "wide_indicators",
    "many_categories",
    "ignored_parameter",
)


def without_costs(models: Sequence[Model]) -> tuple[list[Model], list[Notice]]:
    """Return the models for a data set that has no costs, in a study where others do."""
    by_cost = [model.name for model in models if model.decides_by_cost]
    plain = [
        replace(model, decision=None, key=digest([model.key, "undecided"]))
        if model.name in by_cost
        else model
        for model in models
    ]
    message = (
        f"No costs name these classes, so `decide` is left out here for {', '.join(by_cost)}. "
        "To use it, add `costs` to the data set's entry."
    )
    return plain, [Notice("warning", "no_costs", message)] if by_cost else []


def adapt_model(
    model: Model, dataset: Dataset, metric: Metric, has_costs: bool, traits: Traits
) -> tuple[Model, list[Notice]]:
    """Check `model` against the data set, and make it name classes and columns by position."""
    where = f"Model {model.name!r}"
    _check_calibration(model, where)
    _check_own_splitter(model, dataset, traits, where)
    _check_decision(model, dataset, has_costs, where)
    tuned_by = model.tuning_metric or metric
    if model.candidates and (tuned_by.needs == "fit" or not tuned_by.suits(dataset.task)):
        raise InputError(
            f"{where} cannot be tuned by {tuned_by.name}. Set tuning: {{metric: ...}} to another."
        )
    adapted, notices = _adapted(model, dataset, where)
    of_candidates = [_adapted(candidate, dataset, where) for candidate in model.candidates]
    candidates = tuple(candidate for candidate, _ in of_candidates)
    notices += [notice for _, found in of_candidates for notice in found if notice.code in _OF_CANDIDATES]
    notices += row_notices(model, dataset, traits, where)
    to_keep = _structure_to_keep(dataset, traits)
    notices += own_stopping_notices(model, dataset, to_keep, where)
    if to_keep and _has_ungrouped_splits(model, dataset):
        message = f"{where} cross-validates inside itself, where foldwise cannot keep {to_keep}. Use `tune`."
        notices.append(Notice("warning", "own_cross_validation", message))
    return adapted if candidates == model.candidates else replace(adapted, candidates=candidates), notices


def _has_ungrouped_splits(model: Model, dataset: Dataset) -> bool:
    """Return whether the estimator has a `cv` of its own that does not split by the data set's groups."""
    has_groups = dataset.groups is not None and not obstacle(model.estimator, GROUPS)
    return any(not (has_groups and splits_by_group(cv)) for _, cv in parameters(model.estimator, "cv"))


def _structure_to_keep(dataset: Dataset, traits: Traits) -> str:
    """Return what a shuffled split of the training rows would break; empty if nothing."""
    if dataset.groups is not None:
        return "groups together"
    if traits.with_replacement:
        return "copies of a row together"
    return "the order of time" if traits.time_ordered else ""


def _adapted(model: Model, dataset: Dataset, where: str) -> tuple[Model, list[Notice]]:
    changes, notices = label_parameters(model.estimator, dataset, where)
    labels, about_labels = estimator_labels(model.estimator, dataset, where)
    notices += about_labels + ignored_parameter_notices(model.estimator, where)
    if labels is not None:
        model = replace(model, labels=labels)
    model, of_inputs, found = adapt_inputs(model, dataset, where)
    changes, notices = changes | of_inputs, notices + found
    if changes:
        model = replace(model, estimator=make_cloneable(clone(model.estimator).set_params(**changes)))
    return model, notices


def _check_own_splitter(model: Model, dataset: Dataset, traits: Traits, where: str) -> None:
    """Refuse a splitter that every fit would call without groups. A wrapper of the user's may make some."""
    estimator = last_step(model.estimator)
    if dataset.groups is not None or traits.with_replacement or model.candidates:
        return
    if library_of(estimator) == "sklearn" and splits_by_group(cv := getattr(estimator, "cv", None)):
        raise InputError(
            f"{where}: its {type(cv).__name__} needs groups, and {dataset.name!r} has none. Name their "
            "column with `group`, or give the estimator another cv."
        )


def _check_calibration(model: Model, where: str) -> None:
    for one in model.candidates or (model,) if model.calibration else ():
        # A stack, which has a final_estimator, shows its own methods only once it is fitted.
        methods = ("predict_proba", "decision_function", "final_estimator")
        if not any(hasattr(one.estimator, name) for name in methods):
            raise InputError(
                f"{where} has neither predict_proba nor decision_function, so it gives no scores to "
                "calibrate. Leave out `calibrate`."
            )


def _check_decision(model: Model, dataset: Dataset, has_costs: bool, where: str) -> None:
    decision, estimator = model.decision, model.estimator
    if decision is None:
        return
    if model.decides_by_cost and not has_costs:
        raise InputError(
            f"{where} decides by cost, but {dataset.name!r} has no costs. Add them, actual class first: "
            f"costs: {{{dataset.classes[-1]}: {{{dataset.classes[0]}: 10}}}}."
        )
    if decision.rule != "min_cost" and len(dataset.classes) != 2:
        raise InputError(
            f"{where} has a threshold, which needs two classes, and {dataset.name!r} has "
            f"{len(dataset.classes)}. Use decide: min_cost."
        )
    has_probabilities = bool(model.calibration) or hasattr(estimator, "predict_proba")
    if not has_probabilities and (decision.rule == "min_cost" or not hasattr(estimator, "decision_function")):
        raise InputError(
            f"{where} gives no probabilities, which this `decide` needs. Tune a threshold on its decision "
            "values with decide: {tune: cost}, or add calibrate: sigmoid."
        )
    if has_probabilities and decision.threshold is not None and not 0 <= decision.threshold <= 1:
        raise InputError(
            f"{where}: the threshold {decision.threshold:g} is not a probability. Give one from 0 to 1."
        )
