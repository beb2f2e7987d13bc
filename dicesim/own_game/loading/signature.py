"""What a game's function takes."""

import inspect
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum, EnumType
from functools import lru_cache, partial
from typing import Annotated, Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, ValidationError, WrapValidator, create_model

from dicesim.core.errors import InputError, suggestion
from dicesim.core.parameters import Whole, is_like_a_range, range_mistake
from dicesim.own_game.arguments import GameParameters
from dicesim.own_game.loading.source import Source

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def parameters_of(source: Source, function: Callable[..., Any] | None = None) -> type[GameParameters]:
    """Checks a sweep's values against the annotations of the game's function, or of a copy of it."""
    return _parameters_of(source, function or source.function())


@lru_cache(maxsize=16)
def _parameters_of(source: Source, function: Callable[..., Any]) -> type[GameParameters]:
    """It is cached by function too, since a game that is loaded again has classes of its own."""
    signature = list(inspect.signature(function).parameters.values())
    hints = hints_of(source, function)
    if not signature or any(
        p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) or p.name[0] == "_" for p in signature[1:]
    ):
        raise mistake_in(
            source, "A game takes the dice, then parameters with plain names; no *args or **kwargs."
        )
    if signature[0].default is not signature[0].empty or hints.get(signature[0].name) in (int, bool, str):
        raise mistake_in(source, "A game's first argument is the dice. Add it before the parameters.")
    fields: dict[str, Any] = {}
    for parameter in signature[1:]:
        default = ... if parameter.default is parameter.empty else parameter.default
        hint = hints.get(parameter.name) or _hint_like(default)
        checked = Whole if hint is int else Annotated[hint, WrapValidator(_with_number_keys)]
        if isinstance(hint, EnumType):
            checked = Annotated[hint, WrapValidator(partial(_member_named, hint))]
        if default is None or parameter.name not in hints:
            checked = Annotated[checked, WrapValidator(_or_none)]
        fields[parameter.name] = (checked, default)
    try:
        with warnings.catch_warnings(action="ignore"):  # Pydantic objects to names such as `copy`.
            return create_model("GameParameters", __base__=GameParameters, **fields)
    except (PydanticUserError, NameError, TypeError, ValueError) as error:
        fix = "Annotate it with numbers, text, booleans, or lists and tuples of them."
        raise mistake_in(source, f"A parameter cannot be swept: {str(error).split('. ')[0]}. {fix}") from None


def _hint_like(default: Any) -> Any:
    """Stands in for a missing annotation. As text, `no` would be true; and a list equals no tuple."""
    if isinstance(default, bool):
        return bool
    if isinstance(default, tuple) and not hasattr(default, "_fields"):
        item = _hint_like(default[0]) if len({type(item) for item in default}) == 1 else Any
        return tuple[item, ...]  # type: ignore[valid-type]
    if isinstance(default, dict) and any(isinstance(key, str) for key in default):
        return dict[str, Any]
    if isinstance(default, dict) and {type(key) for key in default} == {bool}:
        return dict[bool, Any]
    if isinstance(default, dict) and {type(key) for key in default} in ({float}, {int, float}):
        return dict[int | float, Any]
    if isinstance(default, Enum) and not isinstance(default, int | str):  # Its members equal nothing else.
        return type(default)
    if (is_dataclass(default) or hasattr(default, "_fields")) and not isinstance(default, type):
        with suppress(PydanticUserError, NameError):  # Some fields are of kinds that no sweep can give.
            TypeAdapter(type(default)).rebuild()
            return type(default)
    return Any


def _or_none(value: Any, validate: Callable[[Any], Any]) -> Any:
    """None may be given for a parameter that has no annotation, or that has None as its default."""
    return None if value is None else validate(value)


def _with_number_keys(value: Any, validate: Callable[[Any], Any]) -> Any:
    """A sweep's keys are all text by now. Those like `3` become ints again, unless text is asked for."""
    try:
        checked = validate(_number_keyed(value))
    except ValidationError:
        checked = validate(value)
    for text in _texts_in(value):
        if is_like_a_range(text) and repr(text) not in repr(checked):
            raise range_mistake(text)
    return checked


def _member_named(kind: Any, value: Any, validate: Callable[[Any], Any]) -> Any:
    """An enum's member is given by its value, or else by its name."""
    try:
        return validate(value)
    except ValidationError:
        for name, member in kind.__members__.items():
            if isinstance(value, str) and name.casefold() == value.strip().casefold():
                return member
    raise ValueError(f"{value!r} is not a {kind.__name__}. {suggestion(str(value), kind.__members__)}")


def _texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return [text for item in items for text in _texts_in(item)]
    return [value] if isinstance(value, str) else []


def _number_keyed(value: Any) -> Any:
    if isinstance(value, dict):
        keys = (int(key) if _WHOLE.fullmatch(str(key)) else key for key in value)
        return dict(zip(keys, map(_number_keyed, value.values()), strict=True))
    return list(map(_number_keyed, value)) if isinstance(value, list) else value


def hints_of(source: Source, annotated: Any) -> dict[str, Any]:
    try:
        return get_type_hints(annotated, include_extras=True)
    except (NameError, TypeError, SyntaxError) as error:
        raise mistake_in(source, f"An annotation cannot be read: {error}.") from None


def definition(source: Source) -> str:
    """Returns the function's `def` line, for a mistake that has no line of its own."""
    lines = source.text.split("\n")
    starts = (f"def {source.function_name}(", f"def {source.function_name} ")
    return source.line(next((n for n, line in enumerate(lines, 1) if line.lstrip().startswith(starts)), 1))


def mistake_in(source: Source, message: str) -> InputError:
    return InputError(f"{definition(source)}\n{message}")
