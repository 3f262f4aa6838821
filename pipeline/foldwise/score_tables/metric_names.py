"""Which of our metrics a table means by a name such as "AUC", "1 - AUC", "neg_logloss" or "Error (%)"."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from foldwise.data.table import normalize_name
from foldwise.errors import InputError
from foldwise.metrics.catalog import ALIASES, METRICS

_OTHER_NAMES = {
    "accuracy": ("acc", "predictive_accuracy"),
    "balanced_accuracy": ("balacc", "bacc"),
    "error": ("err", "error_rate", "misclassification_rate"),
    "roc_auc": ("auc", "auroc", "auc_roc", "area_under_roc_curve"),
    "log_loss": ("logloss", "cross_entropy"),
    "rmse": ("root_mean_squared_error",),
    "mae": ("mean_absolute_error",),
}
_OURS = ALIASES | {other: name for name, others in _OTHER_NAMES.items() for other in others}


@dataclass(frozen=True)
class Meaning:
    """A table's scores, as a function of one of our metrics."""

    metric: str
    form: Literal["", "one_minus", "negated"] = ""
    percent: bool = False

    @property
    def higher_is_better(self) -> bool:
        """Of the scores as the table has them."""
        return METRICS[self.metric].higher_is_better == (not self.form)

    def convert(
        self, values: np.ndarray, where: str, signed: np.ndarray | bool = False
    ) -> tuple[np.ndarray, list[str]]:
        """Return `values` as our metric, and a note if it is in doubt whether they are in percent.

        `signed` marks those that were written with a percent sign, and so are fractions already.
        """
        low, high = METRICS[self.metric].bounds
        is_share = (low, high) == (0, 1) and self.form != "negated"
        bare = np.where(signed, np.nan, values)
        above_one, notes = bool((bare > 1 + 1e-9).any()), []
        found = is_share and above_one and not self.percent
        if found:
            notes.append(f"{where} has scores above 1, so all are taken as percentages.")
        elif self.percent and not above_one and np.isfinite(bare).any():
            notes.append(
                f"{where} is taken as percentages, although none is above 1. If they are fractions, remove "
                "the % from the name."
            )
        ours = np.where(signed, values, values / 100) if self.percent or found else values
        ours = {"": ours, "one_minus": 1 - ours, "negated": -ours}[self.form]
        if (outside := (ours < low - 1e-9) | (ours > high + 1e-9)).any():
            raise InputError(
                f"{where} has the score {values[outside][0]:g}, which {self.metric} cannot be. Name the "
                "scores for what they are, such as neg_log_loss or 1-auc."
            )
        return ours, notes


def base_metric_name(metric: str) -> str:
    """Return a metric's name without what follows it in "Error (%)" or "rmse_test"."""
    return re.sub(r"(\s*(\(.*\)|\[.*\]|%)|[_ ](test|val|cv|mean|avg))+$", "", normalize_name(metric))


def meaning_of(name: str) -> Meaning | None:
    """Return what `name` means, if it is a score of test predictions that is the same in every study."""
    # Only these endings leave the meaning as it is: "accuracy (train)" and "auc_val" are other scores.
    plain = re.sub(r"(\s*(\(%\)|\[%\]|%)|[_ ](test|mean|avg))+$|^test[_ ]", "", normalize_name(name))
    one_minus, negated, rest = re.fullmatch(r"(1 ?[-−] ?)?(neg[_ ])?(.*)", plain).groups()  # type: ignore[union-attr]
    rest = re.sub(r"[ -]", "_", rest)
    metric = METRICS.get(_OURS.get(rest, rest))
    if metric is None or (one_minus and negated):
        return None
    if metric.needs == "fit" or metric.uses_costs or metric.is_count or metric.ideal is not None:
        return None
    return Meaning(metric.name, "one_minus" if one_minus else "negated" if negated else "", "%" in name)
