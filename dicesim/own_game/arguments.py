"""A cell's arguments as JSON. The text is part of the cell's key, and the game's values are read from it."""

import dataclasses
import json
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, PrivateAttr, ValidationError, model_validator

from dicesim.core.parameters import Parameters

_UNWRITTEN = object()


class GameParameters(Parameters):
    """Checked values, which remember how the sweep wrote them."""

    _written: dict[str, Any] = PrivateAttr()

    @model_validator(mode="wrap")
    @classmethod
    def _remember(cls, written: Any, validate: Any) -> Any:
        parameters = validate(written)
        parameters._written = written
        return parameters


def arguments_text(parameters: GameParameters) -> str:
    """Spell each argument in the shortest way that gives it back exactly.

    Leaving out what equals its default is not always exact, since 1 equals 1.0 and dicts are equal in any
    order. Such an argument is spelt in full. If even that changes it, it is spelt as the sweep wrote it.
    """
    spelt = _dumped(parameters, exclude_defaults=True)
    if changed := _changed_by(spelt, parameters):
        in_full = _dumped(parameters, include=changed)
        spelt |= in_full
        for name in _changed_by(spelt, parameters):
            spelt.pop(name, None)
            if name in parameters._written:
                spelt[name] = parameters._written[name]
    return json.dumps({name: spelt[name] for name in type(parameters).model_fields if name in spelt})


def _dumped(parameters: GameParameters, **options: Any) -> dict[str, Any]:
    return _with_sets_in_order(parameters, parameters.model_dump(mode="json", warnings=False, **options))


def _changed_by(spelt: dict[str, Any], parameters: GameParameters) -> set[str]:
    """Return the names of the arguments that the game would not get back from this spelling."""
    written = parameters._written
    try:
        received = vars(type(parameters).model_validate(spelt))
    except ValidationError as error:
        return {str(problem["loc"][0]) for problem in error.errors()}
    return {
        name
        for name in {*spelt, *written}
        if not _is_same(received[name], vars(parameters)[name], written.get(name, _UNWRITTEN))
    }


def _is_same(received: Any, checked: Any, written: Any) -> bool:
    """Compare in type and order too. A default of 1 serves for a written 1, though `float` makes that 1.0."""
    if type(received) is not type(checked):
        return type(received) is type(written) and received == written == checked
    if isinstance(checked, set | frozenset):
        members = {member: member for member in received}
        return received == checked and all(
            _is_same(members[member], member, _equal_member(written, member)) for member in checked
        )
    if fields := _fields(checked):
        given, got = written if isinstance(written, dict) else {}, _fields(received)
        return all(_is_same(got.get(name), fields[name], given.get(name, _UNWRITTEN)) for name in fields)
    if isinstance(checked, Mapping):
        values = list(written.values()) if isinstance(written, dict) else _UNWRITTEN
        has_same_keys = _is_same(list(received), list(checked), _UNWRITTEN)
        return has_same_keys and _is_same(list(received.values()), list(checked.values()), values)
    if isinstance(checked, list | tuple | deque):
        if not isinstance(written, list) or len(written) != len(checked):
            written = [_UNWRITTEN] * len(checked)
        return len(received) == len(checked) and all(map(_is_same, received, checked, written))
    return repr(received) == repr(checked)


def _equal_member(written: Any, member: Any) -> Any:
    if isinstance(written, list) and isinstance(member, float):
        with suppress(ValueError):
            return written[written.index(member)]
    return _UNWRITTEN


def _fields(value: Any) -> dict[str, Any]:
    """Return the fields of a dataclass or a Pydantic model. Other values have none."""
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    return {}


def _with_sets_in_order(value: Any, dumped: Any) -> Any:
    """Reorder the lists in `dumped` that stand for sets in `value`, whose order differs between processes."""
    if isinstance(dumped, dict) and (fields := _fields(value)):
        return {name: _with_sets_in_order(fields.get(name), item) for name, item in dumped.items()}
    if isinstance(dumped, dict) and isinstance(value, Mapping) and len(value) == len(dumped):
        return dict(zip(dumped, map(_with_sets_in_order, value.values(), dumped.values()), strict=True))
    if not isinstance(dumped, list) or not isinstance(value, list | tuple | deque | set | frozenset):
        return dumped
    items = list(map(_with_sets_in_order, value, dumped))
    if not isinstance(value, set | frozenset):
        return items
    if all(type(member) in (int, float) for member in value):
        # Python orders numbers alike in every process, and stored cells have keys in that order.
        return list(set(sorted(items)))  # noqa: C414
    return sorted(items, key=json.dumps)
