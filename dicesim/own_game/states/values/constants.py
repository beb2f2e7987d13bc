"""Gives each value that cannot change a code: an integer that is the same in every process.

Equal codes mean that no program could tell the values apart, so 1, 1.0 and True all differ. An int is its own
code. The others are 128-bit digests, which no int that a game makes will equal.
"""

import hashlib
from collections import deque
from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import Enum, Flag
from fractions import Fraction
from functools import cache, partial
from types import BuiltinFunctionType, CodeType, FunctionType, MethodDescriptorType, ModuleType
from typing import Any

import numpy as np

_BY_REPR = (str, bytes, float, complex, bool, type(None), range, slice, Fraction, Decimal)
_BY_NAME = (type, ModuleType, MethodDescriptorType, np.ufunc)


MARK = "_ds_function "


def mark_of(code: CodeType) -> str | None:
    """Names one of the user's functions alike in every copy of its code, and in every version of Python."""
    return next((each for each in code.co_consts if type(each) is str and each.startswith(MARK)), None)


@cache
def tag(name: str) -> int:
    return digest(("tag", name))


def digest(description: Any) -> int:
    text = repr(description).encode(errors="backslashreplace")
    return int.from_bytes(hashlib.blake2b(text, digest_size=16).digest())


class _Unset:
    """The value of a variable that has none yet."""


UNSET = _Unset()


class Constants:
    def __init__(self, is_own: Callable[[Any], bool]) -> None:
        """`is_own` tells the user's classes, functions and modules from those of libraries."""
        self.is_own = is_own
        self.values: dict[int, Any] = {}
        self.codes: dict[int, int] = {}
        """By the ids of `values`, which it keeps alive."""
        self.shared: set[int] = set()
        """The ids of what lives outside any one trial, and so must not change."""
        self.changeable: list[Any] = []
        self._texts: dict[str, int] = {}
        self._described: dict[Any, int] = {}
        self.name(UNSET, "unset")

    def copy(self) -> "Constants":
        other = Constants(self.is_own)
        other.values, other.codes = dict(self.values), dict(self.codes)
        other.shared, other.changeable = self.shared, self.changeable
        return other

    def name(self, value: Any, description: Any) -> int:
        code = digest(description)
        if code not in self.values:
            self.values[code], self.codes[id(value)] = value, code
        return code

    def code_of(self, value: Any) -> int | None:
        """None if it can change."""
        kind = type(value)
        if kind is int:
            return value
        if (code := self.codes.get(id(value))) is not None:
            return code
        if kind is str:
            return self._texts.get(value) or self._texts.setdefault(value, self.name(value, ("str", value)))
        if kind is tuple:
            parts = self.codes_of(value)
            description = None if parts is None else ("tuple", parts)
        else:
            description = self._description(value, kind)
        if description is None:
            return None
        if (code := self._described.get(description)) is None:
            code = self._described[description] = self.name(value, description)
        return code

    def codes_of(self, values: Any) -> tuple[int, ...] | None:
        known = self.codes.get
        codes = tuple([v if type(v) is int else known(id(v)) or self.code_of(v) for v in values])
        return None if None in codes else codes  # type: ignore[return-value]

    def _description(self, value: Any, kind: type) -> Any:
        if kind in _BY_REPR or (issubclass(kind, np.generic) and kind is not np.void):
            return kind.__name__, repr(value)
        if kind is frozenset:  # With its order, which equal sets need not share.
            return self._made_of(kind, value)
        if issubclass(kind, tuple) and not hasattr(value, "__dict__"):
            return self._made_of(kind, value)
        if issubclass(kind, Enum):
            return self._made_of(kind, [repr(value)])
        if _is_frozen(value):
            held = attributes(value)
            return self._made_of(kind, [*held, *held.values()])
        if kind is CodeType:
            return mark_of(value)
        return self._library_name(value, kind)

    def _made_of(self, kind: type, parts: Any) -> Any:
        codes = self.codes_of([kind, *parts])
        return None if codes is None else ("made of", codes)

    def _library_name(self, value: Any, kind: type) -> Any:
        is_function = kind is FunctionType and not value.__closure__
        is_builtin = kind is BuiltinFunctionType and isinstance(value.__self__, ModuleType | None)
        if not (is_function or is_builtin or issubclass(kind, _BY_NAME)) or self.is_own(value):
            return None
        name = getattr(value, "__module__", ""), getattr(value, "__qualname__", value.__name__)
        # Two things can have one name, as the classes that `namedtuple` makes may.
        return name if self.values.get(digest(name), value) is value else None

    def share(self, module: ModuleType) -> None:
        """Names all that a module holds by the path to it, as it stays itself in every state."""
        waiting = deque([(module, "game")])
        seen: dict[int, Any] = {}
        while waiting:
            value, path = waiting.popleft()
            if id(value) in seen or type(value) is int or type(value) in _BY_REPR:
                continue
            seen[id(value)] = value
            if isinstance(value, Flag):  # It notes its inverse at the first `~`, which would seem a change.
                Flag.__invert__(value)
            is_code = isinstance(value, type | ModuleType | FunctionType)
            if is_code and not self.is_own(value) and not hasattr(value, "_fields"):
                continue
            if not issubclass(type(value), tuple | frozenset) and not _is_frozen(value):
                self.name(value, ("shared", path))
                self.shared.add(id(value))
                self.changeable += [] if is_code else [value]
            waiting.extend((part, f"{path}/{step}") for step, part in _parts(value))


def _is_frozen(value: Any) -> bool:
    parameters = getattr(type(value), "__dataclass_params__", None)
    return bool(parameters and parameters.frozen and parameters.eq)


def _parts(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict):
        for place, (key, item) in enumerate(value.items()):
            yield f"key {place}", key
            yield repr(key) if type(key) in (int, str) else f"item {place}", item
    elif isinstance(value, list | tuple | set | frozenset | deque):
        yield from enumerate(value)
    elif isinstance(value, FunctionType):
        yield from enumerate([*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()])
        yield from ((f"cell {at}", cell.cell_contents) for at, cell in enumerate(value.__closure__ or ()))
    elif isinstance(value, partial):
        yield from enumerate([value.func, *value.args, *value.keywords.values()])
    elif isinstance(value, staticmethod | classmethod):
        yield "function", value.__func__
    for name, part in sorted(attributes(value).items()):
        if not (name.startswith("__") and isinstance(value, ModuleType)) and name not in _CLASS_BOOKKEEPING:
            yield name, part


_CLASS_BOOKKEEPING = (
    *("__dict__", "__weakref__", "__annotations__", "__dataclass_fields__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__"),  # From Python 3.14, these hold the annotations.
    "_value2member_map_",  # A Flag notes here each combination that it meets.
)


def attributes(value: Any) -> dict[str, Any]:
    """Without asking the object's own code."""
    if isinstance(value, type | ModuleType | FunctionType):
        return dict(vars(value))
    if not hasattr(type(value), "__slots__"):
        return dict(getattr(value, "__dict__", {}))
    state: Any = object.__getstate__(value)
    own, slots = state if isinstance(state, tuple) else (state, None)
    return (own or {}) | (slots or {})
