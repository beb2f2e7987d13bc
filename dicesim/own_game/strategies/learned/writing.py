"""Writes what a chooser is told as bytes, for a kernel to read. dice/views.py says what may be shown.

The bytes are those of `marshal`'s version 2, which writes Python's own types far faster than any loop could.
They are only ever parsed into numbers, and never stored. Other types are written here, in the same form.
"""

import dataclasses
import marshal
from collections import deque
from enum import Enum
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.own_game.dice.views import TOO_DEEP, CannotBeShown, field_names, view_of

VERSION = 2
TOO_LARGE = (
    f"a learner can be shown up to {limits.VALUES_IN_A_VIEW:,} values at once, counting `sees` and the "
    "options. Show it less, or split the choice into steps"
)
_PLAIN = frozenset([int, str, bool, type(None)])
_MOST_KEPT = 10_000
_LARGEST = Fraction(10**300)


class Writer:
    """It remembers the bytes of values that cannot change, such as enums and frozen cards."""

    def __init__(self) -> None:
        self._kept: dict[int, bytes] = {}
        self._held: list[Any] = []
        """Values go by their ids, since 1 equals True. This keeps the ids in use."""
        self._changeable = self._count = 0

    def written(self, options: Any, sees: Any) -> bytes:
        if len(self._held) > _MOST_KEPT:
            self._kept, self._held = {}, []
        self._count = 0
        return b"(\2\0\0\0" + self._collection(b"(", options, 0) + self._value(sees, 0)

    def _value(self, value: Any, depth: int) -> bytes:
        kind = type(value)
        if kind in _PLAIN:
            return marshal.dumps(value, VERSION)
        if depth > limits.NESTING:
            raise CannotBeShown(TOO_DEEP)
        if kind is list:
            self._changeable += 1
            return self._collection(b"(", value, depth)
        before = self._changeable
        text = self._collection(b"(", value, depth) if kind is tuple else self._other(value, kind, depth)
        if self._changeable == before and kind is not tuple and kind is not float:
            self._kept[id(value)] = text
            self._held.append(value)
        return text

    def _other(self, value: Any, kind: Any, depth: int) -> bytes:
        if issubclass(kind, dict):
            self._changeable += 1
            return b"{%b0" % self._parts([part for pair in value.items() for part in pair], depth)
        if issubclass(kind, set | frozenset):
            self._changeable += issubclass(kind, set)
            return self._collection(b"<", value, depth)
        if issubclass(kind, Enum):
            return marshal.dumps(f"{kind.__name__}.{value.name or value.value}", VERSION)
        if layout := _layout(kind):
            names, form, is_frozen = layout
            self._changeable += not is_frozen
            return form % tuple(self._each([getattr(value, name) for name in names], depth))
        if issubclass(kind, tuple | list | deque | range):
            self._changeable += 1
            return self._collection(b"(", value, depth)
        if issubclass(kind, np.ndarray | np.generic):
            self._changeable += 1
            return self._value(value.tolist(), depth + 1)
        view = view_of(value)
        if type(view) is tuple:
            view = float(max(-_LARGEST, min(Fraction(*view[1:]), _LARGEST)))
        return marshal.dumps(value if kind is float else view, VERSION)

    def _collection(self, tag: bytes, values: Any, depth: int) -> bytes:
        parts = self._parts(values, depth)
        return tag + len(values).to_bytes(4, "little") + parts

    def _parts(self, values: Any, depth: int) -> bytes:
        return b"".join(self._each(values, depth))

    def _each(self, values: Any, depth: int) -> list[bytes]:
        self._count += len(values)
        if self._count > limits.VALUES_IN_A_VIEW:
            raise CannotBeShown(TOO_LARGE)
        kept, dumps = self._kept.get, marshal.dumps
        return [
            dumps(value, VERSION)
            if type(value) in _PLAIN
            else kept(id(value)) or self._value(value, depth + 1)
            for value in values
        ]


@lru_cache(maxsize=256)
def _layout(kind: Any) -> tuple[tuple[str, ...], bytes, bool] | None:
    """A named tuple or a dataclass is written as {its class's name: {field: value}}."""
    if (names := field_names(kind)) is None:
        return None
    title, *keys = (marshal.dumps(name, VERSION).replace(b"%", b"%%") for name in (kind.__name__, *names))
    is_frozen = kind.__dataclass_params__.frozen if dataclasses.is_dataclass(kind) else True  # type: ignore[union-attr]
    return names, b"{" + title + b"{" + b"".join(key + b"%b" for key in keys) + b"00", is_frozen
