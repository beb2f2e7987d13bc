"""A name such as `rules.target` sets one field of a parameter, and keeps the others.

The others come from the value that was given for the parameter, or else from its default. The result is the
plain value that a sweep could have written out in full, so both ways of writing it give the same cell.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from types import MappingProxyType, NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, TypeAdapter

from dicesim.core.documents.document import key_text
from dicesim.core.errors import InputError, ParameterError, suggestion

_REQUIRED = object()


class _Field(NamedTuple):
    kind: Any
    """This is its annotation."""
    default: Any = _REQUIRED


def with_fields_set(parameters: type[BaseModel], values: dict[str, Any]) -> dict[str, Any]:
    """Fold the dotted names into their parameters. Deeper names are set later, and so win."""
    if not (dotted := [name for name in values if "." in name]):
        return values
    whole = {name: value for name, value in values.items() if "." not in name}
    folded = dict(whole)
    for name in sorted(dotted, key=lambda name: name.count(".")):
        parameter, *path = name.split(".")
        kind = parameters.model_fields[parameter].annotation
        try:
            start = whole[parameter] if parameter in whole else _written_default(parameters, parameter)
            now = folded.get(parameter, start)
            folded[parameter] = _with_field(parameter, kind, start, now, path, values[name])
        except InputError as error:
            raise ParameterError(name, f"{name} cannot be set: {error}") from None
    return folded


def name_of_mistake(values: Mapping[str, Any], place: Sequence[str | int]) -> str:
    """Return the given name that comes closest to the place at which a check failed."""
    path = [str(part).casefold() for part in place]
    leading = [name for name in values if name.casefold().split(".") == path[: name.count(".") + 1]]
    within = [name for name in values if name.casefold().split(".")[:1] == path[:1]]
    return max(leading or within, key=len, default=str(place[0]) if place else "")


def annotation_of(parameters: type[BaseModel], name: str) -> Any:
    """Return the annotation of a parameter, or of the field that a dotted name leads to."""
    parameter, *path = name.split(".")
    kind = parameters.model_fields[parameter].annotation
    for part in path:
        if fields := _fields_of(_bare(kind)):
            kind = fields.get(_matching(part, fields), _Field(Any)).kind
        else:
            kind = _kind_of_values(_bare(kind))
    return get_args(kind)[0] if get_origin(kind) is Annotated else kind


def _with_field(name: str, kind: Any, start: Any, now: Any, path: list[str], value: Any) -> Any:
    """Return `now` with one field set. `start` is what it was before any other dotted name changed it."""
    if not path:
        return value
    kind = _bare(kind)
    fields = _fields_of(kind)
    start, now = (_by_name(kind, each) for each in (start, now))
    may_be_empty = bool(fields) or _is_mapping(kind)
    if not isinstance(now, dict) and not (now is None and may_be_empty):
        raise InputError(f"{name} is not a dataclass, a named tuple or a mapping, so it has no fields.")
    start, now = start if isinstance(start, dict) else {}, now or {}
    key = _matching(path[0], fields or now)
    # A mapping that starts empty is there to be filled. In any other, a new key is likelier a slip.
    if fields and key not in fields:
        raise InputError(f"{name} has no field {key!r}. {suggestion(key, fields)}")
    if not fields and start and key not in now:
        raise InputError(
            f"{name} has no key {key!r}. {suggestion(key, now)} For a new key, give all of {name} a value."
        )
    field, key = fields.get(key, _Field(_kind_of_values(kind))), _matching(key, now)
    inner = f"{name}.{key}"
    default = _written(inner, field) if path[1:] and key not in start else None
    changed = _with_field(inner, field.kind, start.get(key, default), now.get(key, default), path[1:], value)
    return now | {key: changed}


def _matching(typed: str, names: Mapping[str, Any]) -> str:
    if typed in names:
        return typed
    alike = [name for name in names if name.casefold() == typed.casefold()]
    return alike[0] if len(alike) == 1 else typed


def _by_name(kind: Any, value: Any) -> Any:
    """A named tuple may have been given as a list."""
    names = getattr(kind, "_fields", ())
    if isinstance(value, list) and 0 < len(value) <= len(names):
        return dict(zip(names, value, strict=False))
    return value


def _bare(kind: Any) -> Any:
    """Strip `Annotated` and `| None` from an annotation."""
    if get_origin(kind) is Annotated:
        return _bare(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        others = [each for each in get_args(kind) if each is not NoneType]
        return _bare(others[0]) if len(others) == 1 else kind
    return kind


def _is_mapping(kind: Any) -> bool:
    origin = get_origin(kind) or kind
    return isinstance(origin, type) and issubclass(origin, Mapping)


def _kind_of_values(kind: Any) -> Any:
    return get_args(kind)[1] if _is_mapping(kind) and len(get_args(kind)) == 2 else Any


def _fields_of(kind: Any) -> dict[str, _Field]:
    """Return the fields with which a class is made, or none if it has no fixed ones."""
    return _fields_of_class(kind) if isinstance(kind, type) else {}


@lru_cache(maxsize=64)
def _fields_of_class(kind: Any) -> dict[str, _Field]:
    if issubclass(kind, BaseModel):
        return {name: _model_field(kind, name) for name in kind.model_fields}
    if dataclasses.is_dataclass(kind):
        defaults = {field.name: _default_of(field) for field in dataclasses.fields(kind) if field.init}
    elif hasattr(kind, "_fields"):
        defaults = {name: kind._field_defaults.get(name, _REQUIRED) for name in kind._fields}
    elif hasattr(kind, "__required_keys__"):  # It is a TypedDict.
        defaults = dict.fromkeys(kind.__annotations__, _REQUIRED)
    else:
        return {}
    try:
        hints = get_type_hints(kind)
    except NameError:
        hints = {}
    return {name: _Field(hints.get(name, Any), default) for name, default in defaults.items()}


def _model_field(model: type[BaseModel], name: str) -> _Field:
    field = model.model_fields[name]
    default = _REQUIRED if field.is_required() else field.get_default(call_default_factory=True)
    return _Field(field.rebuild_annotation(), default)


def _default_of(field: dataclasses.Field) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return _REQUIRED if field.default is dataclasses.MISSING else field.default


@lru_cache(maxsize=64)
def _written_default(parameters: type[BaseModel], name: str) -> Any:
    return _written(name, _model_field(parameters, name))


def _written(name: str, field: _Field) -> Any:
    """Return a default as a sweep would write it, unless the game would then get something else."""
    if field.default is _REQUIRED:
        return None
    if not isinstance(field.default, Mapping) and not _fields_of(type(field.default)):
        return field.default
    try:
        written = _plain(field.default)
        if _is_like(TypeAdapter(field.kind).validate_python(written), field.default):
            return written
    except (ValueError, TypeError):
        pass
    raise InputError(
        f"the rest of {name} would not stay as it is, since its annotation does not describe its default. "
        "Annotate it and its fields in full, as in `costs: dict[str, tuple[int, int]]`."
    )


def _plain(value: Any) -> Any:
    if fields := _fields_of(type(value)):
        # What the class would fill in anyway is left to it, since that may be something no sweep can write.
        own = ((name, getattr(value, name), field.default) for name, field in fields.items())
        return {name: _plain(item) for name, item, default in own if item is not default}
    if isinstance(value, Mapping):
        return {key_text(_plain(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, Enum):
        return _plain(value.value)
    return value if type(value) is float else TypeAdapter(Any).dump_python(value, mode="json")


def _is_like(rebuilt: Any, original: Any) -> bool:
    """Compare in type too, but let a `float` annotation make 1.0 of 1, as it does for any given value."""
    if isinstance(original, MappingProxyType):
        original = dict(original)
    if type(rebuilt) is not type(original):
        return type(rebuilt) is float and type(original) is int and rebuilt == original
    if fields := _fields_of(type(original)):
        return all(_is_like(getattr(rebuilt, name), getattr(original, name)) for name in fields)
    if isinstance(original, Mapping):
        return _is_like(list(rebuilt.items()), list(original.items()))
    if isinstance(original, list | tuple):
        return len(rebuilt) == len(original) and all(map(_is_like, rebuilt, original))
    return rebuilt is original or bool(rebuilt == original)
