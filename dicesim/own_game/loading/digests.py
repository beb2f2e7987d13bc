"""Digests of a game's values that are equal in two processes if the values are."""

import hashlib
import os
import random
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import PurePath
from types import BuiltinMethodType, FunctionType, GeneratorType, MappingProxyType, MethodType, ModuleType
from typing import Any, Protocol

import numpy as np

_WHOLE = {int, bool, type(None)}
_PICKLED_WITHOUT_CACHES = sys.stdlib_module_names | {"numpy", "pandas"}
_OBJECT_DEPTH = 2
_ABSOLUTE_PATH = re.compile(r"/[^/\s]+/|[A-Za-z]:\\")
_SHARED_GENERATOR = random.random.__self__  # type: ignore[attr-defined]
"""It is found at once, since the probe for other randomness replaces `random.random`."""


class Owner(Protocol):
    def owns(self, file: str | None) -> bool: ...


class Digests:
    """Addresses, paths and the last bits of floats are left out, as they vary and do no harm."""

    def __init__(self, source: Owner, *, ordered: bool = True) -> None:
        """Unless `ordered`, lists and dicts count as equal whatever the order of their items."""
        self.code_met: list[Any] = []
        """The user's functions, classes and modules, which are digested by name and not looked into."""
        self.libraries_met: list[ModuleType] = []
        self.generators_met: list[random.Random | np.random.BitGenerator] = []
        """These are the game's own generators, and not the two that the process shares."""
        self._source = source
        self._ordered = ordered
        self._known: dict[tuple[int, int], tuple[Any, str]] = {}
        self._objects: dict[int, Any] = {}
        self._waiting: list[Any] = []

    def of(self, value: Any) -> str:
        """Objects may refer to each other in long rings, so each is digested apart, with its neighbours."""
        whole, objects = self._of(value, _OBJECT_DEPTH), []
        while self._waiting:
            objects.append(self._of(self._waiting.pop(), _OBJECT_DEPTH))
        return _joined([whole, *sorted(objects)])

    def _of(self, value: Any, depth: int) -> str:
        if type(value) in _WHOLE:
            return hex(value) if value else str(value)
        if type(value) is float:
            return f"{value:.12g}"
        if isinstance(value, PurePath) or (type(value) is str and _ABSOLUTE_PATH.match(value)):
            return "a path"
        if type(value) in (str, bytes, complex):
            return repr(value)
        if (key := (id(value), depth)) not in self._known:
            self._known[key] = (value, "itself")  # Holding the value keeps its id from being used again.
            try:
                self._known[key] = (value, _joined([type(value).__name__, *self._parts(value, depth)]))
            except Exception:  # What cannot be looked into is known by its type.
                self._known[key] = (value, type(value).__name__)
        return self._known[key][1]

    def _parts(self, value: Any, depth: int) -> Iterable[str]:
        if isinstance(value, ModuleType | type):
            return self._namespace(value)
        if _is_own_generator(value):
            self.generators_met.append(value)
        if self.is_own(type(value)):
            return self._own_object(value, depth)
        if (contents := self._contents(value, depth)) is not None:
            return contents
        return [self._of(part, depth) for part in self._held_by(value)]

    def _namespace(self, value: ModuleType | type) -> list[str]:
        if self.is_own(value):
            self.code_met.append(value)
            return [] if isinstance(value, ModuleType) else [value.__name__]
        if isinstance(value, ModuleType):
            self.libraries_met.append(value)
        return [value.__name__]

    def is_own(self, value: ModuleType | type) -> bool:
        """Returns whether the user wrote the module or class."""
        module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
        if module is None:  # A user's modules need not stay in `sys.modules`, as libraries do.
            return True
        if module.__name__ == "__main__":
            return isinstance(value, type)
        # A package without `__init__.py` has no file.
        folders = [f"{folder}/__init__.py" for folder in vars(module).get("__path__") or ()]
        return self._source.owns(vars(module).get("__file__") or next(iter(folders), None))

    def _own_object(self, value: Any, depth: int) -> list[str]:
        if id(value) not in self._objects:
            self._objects[id(value)] = value
            self._waiting.append(value)
        if not depth:
            return []
        state = [type(value), object.__getstate__(value)]
        return [*(self._of(part, depth - 1) for part in state), *(self._contents(value, depth - 1) or ())]

    def _contents(self, value: Any, depth: int) -> list[str] | None:
        """Returns None unless it is, or derives from, a built-in number, text or collection."""
        if isinstance(value, np.ndarray | np.generic):
            return self._array(np.asarray(value), depth)
        for kind in (int, float, str):
            if isinstance(value, kind):
                return [self._of(value.__getnewargs__()[0], depth)]
        if isinstance(value, dict | MappingProxyType):
            items = [f"{self._of(key, depth)}:{self._of(item, depth)}" for key, item in value.items()]
        elif not isinstance(value, list | tuple | set | frozenset):
            return None
        elif set(map(type, value)) == {int}:
            items = list(map(hex, value))
        else:
            items = [self._of(item, depth) for item in value]
        return items if self._ordered and not isinstance(value, set | frozenset) else sorted(items)

    def _array(self, array: Any, depth: int) -> list[str]:
        if array.dtype.kind not in "biuf":
            return [self._of(array.tolist(), depth)]
        with np.errstate(all="ignore"):
            flat = array.astype(np.float32 if array.dtype.kind == "f" else np.int64).ravel()
        return [str(array.shape), hashlib.sha256((flat if self._ordered else np.sort(flat)).data).hexdigest()]

    def _held_by(self, value: Any) -> list[Any]:
        if isinstance(value, FunctionType):
            return self._held_by_function(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, BuiltinMethodType):
            return [value.__name__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset, value.fdel]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, GeneratorType):
            return [dict(value.gi_frame.f_locals)] if value.gi_frame else []
        if hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if value is _SHARED_GENERATOR or value is np.random.mtrand._rand:
            return []  # To draw on these in a trial is refused; only to import them is harmless.
        if value is os.environ:
            return []
        if type(value).__module__.partition(".")[0] not in _PICKLED_WITHOUT_CACHES:
            return [re.sub("0x[0-9a-fA-F]+", "", repr(value))]
        if isinstance(recipe := value.__reduce_ex__(4), str):
            return [recipe]
        return [*recipe[1:3], *(list(items or ()) for items in recipe[3:5])]

    def _held_by_function(self, function: FunctionType) -> list[Any]:
        file = function.__code__.co_filename
        if self._source.owns(file):
            self.code_met.append(function)
        elif file != "<string>":  # That is where dataclasses and named tuples keep their defaults.
            overloads = list(getattr(function, "registry", {}).values())  # `singledispatch` has them.
            return [function.__name__, getattr(function, "__wrapped__", None), *overloads]
        held = [function.__name__, function.__defaults__, function.__kwdefaults__]
        held += [item for name, item in vars(function).items() if not name.startswith("_dicesim")]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                held.append(cell.cell_contents)
        return held


def _is_own_generator(value: Any) -> bool:
    if isinstance(value, random.SystemRandom) or value is _SHARED_GENERATOR:
        return False
    return isinstance(value, random.Random | np.random.BitGenerator)


def _joined(parts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]
