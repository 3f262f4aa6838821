"""Typed settings: pydantic checks them, and one translator turns its errors into our messages."""

from __future__ import annotations

import math
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from foldwise.errors import InputError, short_repr, suggest


class Spec(BaseModel):
    """Settings as the user gives them. They are frozen, and an unknown key is refused."""

    model_config = ConfigDict(frozen=True, extra="forbid", arbitrary_types_allowed=True, defer_build=True)

    @classmethod
    def unknown_key_hint(cls, key: str) -> str:
        """Return the sentence that follows "unknown key"."""
        return suggest(key, cls.model_fields)


AnySpec = TypeVar("AnySpec", bound=Spec)


def expects(description: str) -> WrapValidator:
    """Return an annotation that reports any failure of a field as "KEY is VALUE. Give `description`."."""

    def check(value: Any, handler: Any) -> Any:
        is_numpy_scalar = getattr(value, "shape", None) == () and hasattr(value, "item")
        try:
            return handler(value.item() if is_numpy_scalar else value)
        except ValidationError:
            raise PydanticCustomError("expects", "{wanted}", {"wanted": description}) from None

    return WrapValidator(check)


Integer = Annotated[int, Field(strict=True)]  # neither True nor "3"
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Switch = Annotated[bool, Field(strict=True), expects("true or false")]
Seconds = Annotated[Number, Field(gt=0), expects("a number of seconds, above 0")]


def is_number(value: Any, kind: Any = Real) -> bool:
    """Return whether `value` is a finite number of that kind. True and False are not."""
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)


def validate(spec: type[AnySpec], given: Mapping[Any, Any], where: str = "") -> AnySpec:
    """Build `spec` from `given`, or raise an InputError for the first fault. `where` prefixes the keys."""
    try:
        return spec.model_validate(dict(given))
    except ValidationError as error:
        raise InputError(_message(spec, error.errors()[0], where)) from None


def _message(spec: type[Spec], error: Any, where: str) -> str:
    path = [str(part) for part in error["loc"]]
    if isinstance(cause := error.get("ctx", {}).get("error"), InputError):
        return str(cause)
    if error["type"] in ("extra_forbidden", "invalid_key"):
        *parents, key = path
        for parent in parents:
            field = spec.model_fields.get(parent)
            if field and isinstance(field.annotation, type) and issubclass(field.annotation, Spec):
                spec = field.annotation
        place = ".".join(filter(None, [where, *parents]))
        return f"{place + ': unknown' if place else 'Unknown'} key {key!r}. {spec.unknown_key_hint(key)}"
    key = ".".join(filter(None, [where, *path]))
    if error["type"] == "missing":
        return f"{key} is missing. Add it."
    advice = f"Give {error['msg']}" if error["type"] == "expects" else error["msg"]
    return f"{key} is {short_repr(error['input'])}. {advice}."
