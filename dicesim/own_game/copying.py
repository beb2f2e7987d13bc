"""Gives each trial its own copy of a game's arguments."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

_SINGLE_VALUES = frozenset([int, float, bool, str, type(None)])


def copier(values: tuple | dict) -> Callable[[], Any]:
    """Return a function that gives what `deepcopy` would, and many times sooner for plain lists and dicts."""
    return _plain_copier(values) if _is_plain(values, set()) else partial(deepcopy, values)


def _cannot_change(value: Any) -> bool:
    return all(map(_cannot_change, value)) if type(value) is tuple else type(value) in _SINGLE_VALUES


def _is_plain(value: Any, seen: set[int]) -> bool:
    """A list that is held twice is not plain, since its two copies must be one list too."""
    if _cannot_change(value):
        return True
    if type(value) not in (list, tuple, dict) or id(value) in seen:
        return False
    seen.add(id(value))
    if type(value) is dict:
        return all(_cannot_change(key) and _is_plain(item, seen) for key, item in value.items())
    return all(_is_plain(item, seen) for item in value)


def _plain_copier(value: Any) -> Callable[[], Any]:
    items = value.items() if type(value) is dict else enumerate(value)
    inner = [(key, _plain_copier(item)) for key, item in items if not _cannot_change(item)]
    is_tuple = type(value) is tuple
    outer = list(value) if is_tuple else value.copy()

    def copy() -> Any:
        made = outer.copy()
        for key, copy_item in inner:
            made[key] = copy_item()
        return tuple(made) if is_tuple else made

    return copy if inner or is_tuple else outer.copy
