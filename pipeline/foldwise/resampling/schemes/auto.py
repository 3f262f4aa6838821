"""The default: a rule that chooses a scheme to suit each data set."""

from __future__ import annotations

from foldwise.resampling.inputs import SplitInputs
from foldwise.resampling.scheme import INNER_FOLDS, Folds, Repeats, Scheme, Traits, register
from foldwise.resampling.schemes.holdout import Holdout
from foldwise.resampling.schemes.kfold import RepeatedKFold
from foldwise.resampling.schemes.predefined import Predefined
from foldwise.resampling.schemes.time_series import TimeSeries

MIN_ROWS_FOR_HOLDOUT = 10_000


@register
class Auto(Scheme):
    """Given splits, else time order, else a holdout of large data, else repeated cross-validation."""

    name = "auto"
    is_default = True

    folds: Folds | None = None  # None: chosen for each data set
    repeats: Repeats | None = None

    @classmethod
    def owns(cls, setting: str) -> bool:
        """Its settings belong to the schemes that it chooses."""
        return False

    @property
    def traits(self) -> Traits:
        return Traits(test=None, time_ordered=False)

    def resolve(self, inputs: SplitInputs) -> tuple[Scheme, str]:
        asked = {key: value for key, value in self.settings.items() if value is not None}
        chosen, why = self._choose(inputs, asked)
        if unused := [key for key in asked if key not in chosen.settings]:
            why = f"{why}, so {' and '.join(unused)} cannot apply"
        return chosen.resolve(inputs)[0], why

    def for_tuning(self, inputs: SplitInputs) -> Scheme:
        folds = self.folds or _most_folds(inputs, INNER_FOLDS)[0]
        return RepeatedKFold(folds=folds, repeats=self.repeats or 1).for_tuning(inputs)

    def _choose(self, inputs: SplitInputs, asked: dict[str, int]) -> tuple[Scheme, str]:
        if inputs.given_splits:
            return Predefined(), "the data come already split"
        if inputs.time is not None:
            folds = self.folds or min(TimeSeries().folds, max(1, inputs.steps - 1))
            return TimeSeries(folds=folds), "a time column is declared"
        if self.folds:
            return RepeatedKFold.model_validate(asked), "folds is set"
        if inputs.rows >= MIN_ROWS_FOR_HOLDOUT:
            return Holdout.model_validate(asked), f"{MIN_ROWS_FOR_HOLDOUT:,} rows or more"
        folds, why = _most_folds(inputs, RepeatedKFold().folds)
        chosen = RepeatedKFold.model_validate(asked | {"folds": folds})
        return chosen, why or f"under {MIN_ROWS_FOR_HOLDOUT:,} rows"


def _most_folds(inputs: SplitInputs, wanted: int) -> tuple[int, str]:
    """Return as many folds, up to `wanted`, as can each test two rows and every class; and why, if fewer."""
    folds, why = wanted, ""
    room = min(inputs.units, inputs.rows // 2)
    if room < folds:
        folds, why = max(2, room), f"only {inputs.count_units(inputs.units)}"
    if inputs.classes:
        # No number of folds spreads a class of one unit, so such a class is ignored.
        for label, units in zip(inputs.classes, inputs.units_with_class.tolist(), strict=True):
            if 2 <= units < folds:
                folds, why = units, f"the class {label!r} has only {inputs.count_units(units)}"
    return folds, why
