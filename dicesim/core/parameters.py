"""Building blocks for a model's parameters."""

import re
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from dicesim.core.dotted_names import annotation_of, name_of_mistake, with_fields_set
from dicesim.core.errors import ParameterError

P = TypeVar("P", bound=BaseModel)
_LIKE_A_RANGE = re.compile(r"\s*[+-]?[\d_.]+\s*(-|–|\.\.+|to)\s*[\d_.]+\s*")
IS_MISSING = "is missing. Give it a value"
_RANGE_HINT = "An axis takes a range as 1..5, or with a step as 0.1..0.4 by 0.1."


def is_like_a_range(value: Any) -> bool:
    """Such text must be kept from Pydantic's integers, which take `0-8` for −8."""
    return isinstance(value, str) and bool(_LIKE_A_RANGE.fullmatch(value))


def range_mistake(text: str) -> ValueError:
    return ValueError(f"expected a whole number, not {text!r}. {_RANGE_HINT}")


class Parameters(BaseModel):
    """Every model's parameters derive from this, which refuses unknown ones."""

    model_config = ConfigDict(extra="forbid", frozen=True)


def _refuse_lookalikes(value: Any) -> Any:
    if is_like_a_range(value):
        raise range_mistake(value)
    if isinstance(value, bool):
        raise ValueError(f"expected a whole number, not {str(value).lower()}")
    return value


Whole = Annotated[int, BeforeValidator(_refuse_lookalikes)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
"""This annotates a `Literal` of lower-case words."""


def fixed_choices(parameters: type[BaseModel], name: str) -> list[Any]:
    """Return every value of a boolean, `Enum` or `Literal` parameter, with None first if it is allowed."""
    annotation = annotation_of(parameters, name)
    if get_origin(annotation) not in (Union, UnionType):
        return _values_of(annotation)
    others = [each for each in get_args(annotation) if each is not NoneType]
    if len(others) == 1 and (values := _values_of(others[0])):
        return [None, *values]
    return []


def _values_of(annotation: Any) -> list[Any]:
    if annotation is bool:
        return [False, True]
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation]
    return list(get_args(annotation)) if get_origin(annotation) is Literal else []


def validated(parameters: type[P], values: dict[str, Any]) -> P:
    try:
        return parameters.model_validate(with_fields_set(parameters, values))
    except ValidationError as error:
        path, message = first_problem(error)
        raise ParameterError(name_of_mistake(values, path), message) from None


def first_problem(error: ValidationError) -> tuple[tuple[str | int, ...], str]:
    """Return the keys that lead to the first mistake, and a sentence about it."""
    problems = error.errors(include_url=False)
    # A misspelt key is also a missing one, and the misspelling is the cause.
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    name = next((part for part in reversed(problem["loc"]) if isinstance(part, str)), "")
    if problem["type"] == "missing":
        message = f"{name} {IS_MISSING}."
    elif problem["type"] == "extra_forbidden":
        message = f"{name!r} is not a known key here. Check its spelling."
    elif problem["type"] == "too_long":
        most = problem["ctx"]["max_length"]
        unit = "characters" if isinstance(problem["input"], str) else "entries"
        message = f"{name or 'This'} is over the limit of {most:,} {unit}. Shorten it."
    elif problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"]).rstrip(".")
        message = cause + ("" if cause.endswith("?") else ".")
        message = f"{name}: {message}" if name else message
    else:
        shown = "empty" if problem["input"] is None else repr(problem["input"])[:60]
        message = f"{name or 'This'} cannot be {shown}. {problem['msg'].replace('Input', 'It')}."
        if problem["type"].endswith("_parsing") and is_like_a_range(problem["input"]):
            message += f" {_RANGE_HINT}"
    return problem["loc"], message
