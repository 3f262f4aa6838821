"""The options that can change after a study has run, because they need no refit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from foldwise.formatting import MAX_DECIMALS
from foldwise.validation import Integer, Number, Seconds, Spec, Switch, expects, validate

Alpha = Annotated[Number, Field(gt=0, lt=1), expects("a number between 0 and 1, such as 0.05")]
Rope = Annotated[Number, Field(ge=0), expects("a number in the metric's unit, 0 or more")]
MetricName = Annotated[str, expects("the name of one metric; the others are computed too")]
Costs = Annotated[Mapping[Any, Any], expects("a mapping like {ill: {healthy: 10}}")]
_Name = Annotated[str, Field(pattern=r"\S")]
_Names = Annotated[list[str], Field(min_length=1), expects("a list of one or more names, like [a,b]")]


class ComparisonOptions(Spec):
    """How to score and compare stored predictions. None keeps what the study had."""

    metric: MetricName | None = None
    alpha: Alpha | None = None
    control: Annotated[str, expects("the name of one model")] | None = None
    rope: Rope | None = None
    costs: Costs | None = None
    time_budget: Seconds | None = None


class Presentation(Spec):
    """What a report shows, and how. None keeps what the study had."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    models: _Names | None = None
    datasets: _Names | None = None
    names: Annotated[
        Mapping[str, _Name], expects("a mapping of old names to new ones, like {knn: k-NN}")
    ] = {}
    digits: (
        Annotated[
            Integer, Field(ge=0, le=MAX_DECIMALS), expects(f"a number of decimals from 0 to {MAX_DECIMALS}")
        ]
        | None
    ) = None
    percent: Switch | None = None
    show: Annotated[list[str], expects("a list of metrics, like [f1,roc_auc]")] | None = None


def split_options(given: Mapping[str, Any]) -> tuple[dict[str, Any], Presentation]:
    """Split the options of a report into its `ComparisonOptions`, not yet checked, and its presentation."""
    own = {key: value for key, value in given.items() if key in Presentation.model_fields}
    return {key: value for key, value in given.items() if key not in own}, validate(Presentation, own)
