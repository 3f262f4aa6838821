"""The options that can change after a study has run, because they need no refit."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from foldwise.validation import Number, Seconds, Spec, expects

Alpha = Annotated[Number, Field(gt=0, lt=1), expects("a number between 0 and 1, such as 0.05")]
Rope = Annotated[Number, Field(ge=0), expects("a number in the metric's unit, 0 or more")]
MetricName = Annotated[str, expects("the name of one metric; the others are computed too")]
Costs = Annotated[Mapping[Any, Any], expects("a mapping like {ill: {healthy: 10}}")]


class ComparisonOptions(Spec):
    """How to score and compare stored predictions. None keeps what the study had."""

    metric: MetricName | None = None
    alpha: Alpha | None = None
    control: Annotated[str, expects("the name of one model")] | None = None
    rope: Rope | None = None
    costs: Costs | None = None
    time_budget: Seconds | None = None
