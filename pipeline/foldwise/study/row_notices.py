"""Saying before any fit which models will not get the rows' weights or groups."""

from __future__ import annotations

from foldwise.data.dataset import Dataset, Notice
from foldwise.models.model import Model
from foldwise.models.row_arguments import GROUPS, WEIGHTS, asks_for_groups, obstacle
from foldwise.resampling.scheme import Traits
from foldwise.study.estimators import parameters

_PENALTIES = ("C", "alpha", "reg_lambda", "min_child_weight", "l2_regularization")
MAX_WEIGHT_SCALE = 2  # a mean weight further from 1 than this factor shifts a penalty noticeably


def row_notices(model: Model, dataset: Dataset, traits: Traits, where: str) -> list[Notice]:
    """Return what the user should know about the per-row arguments of the model's fits."""
    estimators = [one.estimator for one in model.candidates or (model,)]
    notices = []
    if (weights := dataset.row_data.fit_weight) is not None:
        reasons = [obstacle(estimator, WEIGHTS) for estimator in estimators]
        if any(reasons):
            subject = f"{where} is" if all(reasons) else f"{where} has candidates that are"
            still = " Its calibration uses them." if model.calibration else ""
            message = f"{subject} fitted without the weights, since {next(filter(None, reasons))}.{still}"
            notices.append(Notice("warning", "unweighted_fit", message))
        is_scaled = not 1 / MAX_WEIGHT_SCALE <= weights.mean() <= MAX_WEIGHT_SCALE
        if is_scaled and not all(reasons) and any(parameters(model.estimator, *_PENALTIES)):
            message = (
                f"The weights average {weights.mean():.3g} and reach each fit as they are, so a penalty such "
                "as C or alpha acts as if there were that many times the rows. Tune it, or divide the "
                "weights by their mean."
            )
            notices.append(Notice("note", "weight_scale", message))
    if dataset.groups is not None or traits.with_replacement:
        kept = "groups" if dataset.groups is not None else "copies of a row"
        for estimator in filter(asks_for_groups, estimators):
            if reason := obstacle(estimator, GROUPS):
                message = (
                    f"{where} cannot keep {kept} together in its own inner splits, since {reason}. "
                    "Use a sampler that only picks rows, such as RandomOverSampler."
                )
                return [*notices, Notice("warning", "groups_lost", message)]
    return notices
