"""Writes out data: as an expression where one can make it, and otherwise as an object and its state."""

import copyreg
import dataclasses
import enum
import inspect
import math
import os
import sys
import typing
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from types import FunctionType, MappingProxyType, MethodType
from typing import Any

import numpy as np

from dicesim.core.dependencies import is_inside
from dicesim.own_game.loading.live_values import own_attributes
from dicesim.own_game.loading.notebook.class_text import is_init_only
from dicesim.own_game.loading.notebook.writer import Writer, cannot_send, library
from dicesim.own_game.loading.walk import instructions


def value_text(writer: Writer, user: str, value: Any) -> str | None:
    """Returns None if no one expression makes the value. `user` names what holds it, for messages."""

    def text(part: Any) -> str:
        return writer.expression(user, part)

    kind = type(value)
    if isinstance(value, PurePath):
        return _path_text(writer, value)
    if kind is str and len(writer.folder.parts) > 1 and is_inside(value, str(writer.folder)):
        path = f"str({_path_text(writer, value)})"
        return f"{path} + {os.sep!r}" if value.endswith(os.sep) else path
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufU":
        items = value.tolist()
        items_text = repr(items) if writer.is_plain(items) else text(items)
        dtype = value.dtype.str if value.dtype.kind == "U" else value.dtype.name
        return f"{writer.define('numpy', np)}.array({items_text}, {dtype!r})[()]"
    if kind is set and value:  # It is sorted, or the text would differ from one process to the next.
        return f"{{{', '.join(sorted(map(text, value)))}}}"
    if kind is range or writer.is_plain(value):
        return repr(value)
    if kind is float and not math.isfinite(value):
        return f"{writer.builtin('float')}('{value}')"
    if kind is frozenset:
        return f"{writer.builtin('frozenset')}([{', '.join(sorted(map(text, value)))}])"
    if kind is dict:
        return f"{{{', '.join(f'{text(key)}: {text(item)}' for key, item in value.items())}}}"
    if kind in (list, tuple):
        return f"{writer.builtin(kind.__name__)}([{', '.join(map(text, value))}])"
    if kind is MappingProxyType:
        return f"{library(writer, 'types')}.MappingProxyType({text(dict(value))})"
    if isinstance(value, enum.Enum):
        return f"{writer.define(kind.__name__, kind)}({text(value.value)})"
    if (fields := _constructor_fields(value)) is not None:
        name = writer.define(kind.__name__, kind)
        return f"{name}({', '.join(f'{field}={text(getattr(value, field))}' for field in fields)})"
    if kind is typing.TypeVar:
        return f"{library(writer, 'typing')}.TypeVar({value.__name__!r})"
    if kind is typing.NewType:
        return f"{library(writer, 'typing')}.NewType({value.__name__!r}, {text(value.__supertype__)})"
    if kind is MethodType:
        name, owner = getattr(value, "__name__", ""), value.__self__
        if name.isidentifier() and inspect.getattr_static(type(owner), name, None) is value.__func__:
            # Written apart from its class, a method would lose `super()` and its private names.
            return f"{library(writer, 'types')}.MethodType({text(type(owner))}.{name}, {text(owner)})"
        return f"{library(writer, 'types')}.MethodType({text(value.__func__)}, {text(value.__self__)})"
    if kind is property:
        return f"{writer.builtin('property')}({text(value.fget)}, {text(value.fset)}, {text(value.fdel)})"
    if kind in (staticmethod, classmethod):
        return f"{writer.builtin(kind.__name__)}({text(value.__func__)})"
    if kind is cached_property:
        return f"{library(writer, 'functools')}.cached_property({text(value.func)})"
    return None


def _path_text(writer: Writer, path: str | PurePath) -> str:
    """It starts from the game's own folder, so that no key holds an absolute path."""
    pathlib = library(writer, "pathlib")
    if not PurePath(path).is_absolute():
        return f"{pathlib}.Path({PurePath(path).as_posix()!r})"
    relative = PurePath(os.path.relpath(path, writer.folder)).as_posix()
    return f"({pathlib}.Path(__file__).parent / {relative!r}).resolve()"


def _constructor_fields(value: Any) -> list[str] | None:
    """Returns the fields of a named tuple or dataclass, if its class would make it again from them."""
    kind = type(value)
    if isinstance(value, tuple) and hasattr(kind, "_fields"):
        maker = next(base for base in kind.__mro__ if "__new__" in vars(base))
        return list(kind._fields) if "_fields" in vars(maker) and not own_attributes(value) else None
    if not dataclasses.is_dataclass(kind) or any(map(is_init_only, kind.__dataclass_fields__.values())):
        return None
    if not isinstance(kind.__init__, FunctionType) or kind.__init__.__code__.co_filename != "<string>":
        return None
    given = [field.name for field in dataclasses.fields(kind) if field.init]
    derived = _attributes_set_by(getattr(kind, "__post_init__", None))
    for name, item in own_attributes(value).items():
        field = kind.__dataclass_fields__.get(name)
        is_cached = isinstance(getattr(kind, name, None), cached_property)
        if not (name in given or name in derived or is_cached or (field and _is_default(field, item))):
            return None
    return given if derived.isdisjoint(given) else None


def _is_default(field: dataclasses.Field, item: Any) -> bool:
    return item is field.default or (
        field.default_factory is type(item) and type(item) in (list, dict, set) and not item
    )


def _attributes_set_by(method: Any) -> set[str]:
    if not isinstance(method, FunctionType):
        return set()
    steps = list(instructions(method.__code__))
    names = {step.argval for step in steps if step.opname == "STORE_ATTR"}
    if "__setattr__" in method.__code__.co_names:  # That is how a frozen class sets one.
        names |= {step.argval for step in steps if step.opname == "LOAD_CONST" and type(step.argval) is str}
    return names


class ObjectText:
    """Makes an object as `copy` does: first empty, so that it can be filled with others that hold it."""

    def __init__(self, writer: Writer, name: str, user: str, value: Any) -> None:
        self._writer, self._name, self._user, self._value = writer, name, user, value
        kind = type(value)
        is_known = writer.game.wrote(kind) or kind.__module__.partition(".")[0] in sys.stdlib_module_names
        try:
            reducer = copyreg.dispatch_table.get(kind)
            recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        except Exception:
            recipe = None
        if not (is_known and isinstance(recipe, tuple)):
            raise cannot_send(f"The game uses {user}, a {kind.__name__}, which has no source to send.")
        parts: list[Any] = [*recipe, None, None, None]
        self._maker, self._arguments, self._state, self._items, self._pairs = parts[:5]

    def _text(self, value: Any) -> str:
        return self._writer.expression(self._user, value)

    def creation(self) -> str:
        maker, arguments = self._maker, self._arguments
        if isinstance(self._value, set | frozenset):
            texts = [f"[{', '.join(sorted(map(self._text, self._value)))}]"]
        else:
            texts = list(map(self._text, arguments))
        if maker is not copyreg.__newobj__:  # type: ignore[attr-defined]
            return f"{self._name} = {self._text(maker)}({', '.join(texts)})"
        # The user's own `__new__` may want the arguments of `__init__`.
        builtin = next(
            base
            for base in arguments[0].__mro__
            if not self._writer.game.wrote(base) and "__new__" in vars(base)
        )
        return f"{self._name} = {self._text(builtin)}.__new__({', '.join(texts)})"

    def filling(self) -> Iterator[str]:
        if hasattr(self._value, "__setstate__") and self._state is not None:
            yield f"{self._name}.__setstate__({self._text(self._state)})"
        else:
            for part in self._state if isinstance(self._state, tuple) else [self._state]:
                for attribute, item in (part or {}).items():
                    if not attribute.startswith("__orig"):
                        setter = f"{self._writer.builtin('object')}.__setattr__"
                        yield f"{setter}({self._name}, {attribute!r}, {self._text(item)})"
        if items := list(self._items or ()):
            yield f"{self._name}.extend({self._text(items)})"
        for key, item in self._pairs or ():
            yield f"{self._name}[{self._text(key)}] = {self._text(item)}"
