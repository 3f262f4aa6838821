"""Parameters that refer to columns, put in terms of the columns that one fit is given.

Encoding moves the columns, and by how much depends on the levels in the training rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.models.preparation import Output, Preparer


@dataclass(frozen=True)
class ColumnParameter:
    """A parameter of an estimator, with the columns that it means as names of the data set's inputs."""

    path: str
    # "each": a value by input; "signs": the same, for a direction; "some": a list of inputs;
    # "groups": a list of such lists; "transformers": a ColumnTransformer's lists, where None stays as it is.
    form: str
    value: Any
    as_text: bool = False  # XGBoost takes positions only in a string


def place_column_parameters(
    estimator: Any, parameters: Sequence[ColumnParameter], preparer: Preparer | None
) -> None:
    """Set the `parameters` on an estimator that is about to be fitted on what `preparer` gives."""
    if parameters and preparer is not None:
        outputs, given = preparer.outputs, estimator.get_params()
        estimator.set_params(**{p.path: _placed(p, outputs, given[p.path]) for p in parameters})


def _placed(parameter: ColumnParameter, outputs: Sequence[Output], given: Any) -> Any:
    form, value = parameter.form, parameter.value
    by_input: dict[str, list[int]] = {}
    for position, output in enumerate(outputs):
        by_input.setdefault(output.input, []).append(position)

    def positions(names: Sequence[str]) -> list[int]:
        return [position for name in names for position in by_input.get(name, ())]

    if form == "some":
        return positions(value) or None
    if form == "transformers":
        return [
            (name, step, columns if names is None else positions(names))
            for (name, step, columns), names in zip(given, value, strict=True)
        ]
    if form == "groups":
        groups = [group for group in map(positions, value) if group]
        return str(groups) if parameter.as_text else groups or None
    if form == "each":
        return [value[output.input] for output in outputs if output.input in value]
    signs = [value.get(output.input, 0) * output.direction for output in outputs]
    return f"({','.join(map(str, signs))})" if parameter.as_text else signs
