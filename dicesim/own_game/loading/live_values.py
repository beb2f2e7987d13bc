"""A game as its caller holds it, and the values in it, spelt so that they can be compared with a copy's."""

import builtins
import inspect
import linecache
import logging
import os
import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from pathlib import PurePath
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from dicesim.own_game.loading.dependencies import disk
from dicesim.own_game.loading.dependencies.modules import without_private_names
from dicesim.own_game.loading.digests import Digests
from dicesim.own_game.loading.migrations import NOTEBOOK_FILE
from dicesim.own_game.loading.walk import Walk, Walkable, instructions

Route = tuple[str, ...]
"""A variable's name, and the attributes and items that lead from it to a value."""
Spellings = dict[Route, set[str]]
"""Several variables may have one name, so a route has a spelling for each."""

EMPTY = "empty"
"""This spells None, and a collection with nothing in it."""
WRITTEN_OUT = "written out"
"""This spells a function in a notebook's copy, whose code is not quite that of the original."""
_MOST_ITEMS = 1_000
_LONGEST_ROUTE = 12
_RENAMED = re.compile(r"__\d+$")


class LiveGame:
    """Lets the walk read a function that is in the caller's own process."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        innermost = inspect.unwrap(function)
        self.path: str = getattr(innermost, "__code__", function.__code__).co_filename
        self.file: str | None = getattr(innermost, "__globals__", function.__globals__).get("__file__")
        self.function_name = function.__name__ if function.__name__.isidentifier() else "game"

    def function(self) -> FunctionType:
        return self._function

    def owns(self, file: str | None) -> bool:
        if file is None or file == "<string>" or file.startswith("<frozen"):
            return False
        return file == self.path or not disk.is_installed(file)

    def text_of(self, file: str) -> str:
        return "".join(linecache.getlines(file))

    def wrote(self, code: Any) -> bool:
        """Returns whether it is a function or a class, and the user wrote it."""
        if isinstance(code, FunctionType):
            return self.owns(code.__code__.co_filename)
        return isinstance(code, type) and Digests(self).is_own(code)


def closure_of(function: FunctionType) -> dict[str, CellType]:
    """Returns the cells that have a value, by name."""
    cells = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            cell.cell_contents  # noqa: B018
            cells[name] = cell
    return cells


def own_attributes(value: Any) -> dict[str, Any]:
    """Returns an object's attributes, slots included, or those that the user gave a function."""
    if isinstance(value, FunctionType):
        return {name: item for name, item in vars(value).items() if not name.startswith(("__", "_dicesim"))}
    state: Any = object.__getstate__(value)
    parts = state if isinstance(state, tuple) else [state]
    return {name: item for part in parts for name, item in (part or {}).items()}


def is_wrapper(value: Any) -> bool:
    """Returns whether it is an object that stands for a function, as a cache does."""
    is_made_by_library = type(value).__module__.partition(".")[0] in ("functools", "numba")
    return is_made_by_library and callable(value) and "__wrapped__" in getattr(value, "__dict__", {})


def layers_of(value: Any) -> list[Any]:
    """Returns the value, what it wraps, and so on down to the function itself."""
    layers = [value]
    while True:
        if isinstance(value, property | cached_property):
            value = value.fget if isinstance(value, property) else value.func
        elif isinstance(value, staticmethod | classmethod):
            value = value.__func__
        elif callable(value) and "__wrapped__" in getattr(value, "__dict__", {}):
            value = value.__wrapped__
        else:
            return layers
        layers.append(value)


class Values:
    """Spells each value that a walk reaches by itself, so that a cache hides nothing that is beside it."""

    def __init__(self, game: Walkable, *, ordered: bool = True) -> None:
        """`ordered` is as for `Digests`."""
        self._game, self._ordered = game, ordered
        self._digests = Digests(game, ordered=ordered)
        self._copy_file = game.path if getattr(game, "name", "") == NOTEBOOK_FILE else None
        self.holders: dict[int, Any] = {}
        """The collections, objects and wrappers that have been met, by id."""

    def of(self, walk: Walk) -> Spellings:
        spellings: Spellings = defaultdict(set)
        for written_name, value in _variables(walk):
            name = _RENAMED.sub("", written_name)
            if name != written_name and value is getattr(builtins, name, self):
                continue  # Only a copy needs a variable for a builtin.
            for route, spelling in self.spell(name, value):
                spellings[route].add(spelling)
        return dict(spellings)

    def spell(self, name: str, value: Any) -> Iterator[tuple[Route, str]]:
        waiting: deque[tuple[Route, Any]] = deque([((name,), value)])
        seen = set()
        while waiting:
            route, value = waiting.popleft()
            spelling, parts = self._split(value)
            yield route, spelling
            if parts and id(value) not in seen:
                seen.add(id(value))
                if len(route) > _LONGEST_ROUTE:
                    route = (route[0], f"[{self._digests.of(route)}]", route[-1])
                waiting += [((*route, step), part) for step, part in parts.items()]

    def _split(self, value: Any) -> tuple[str, dict[str, Any]]:
        """Returns how the value itself is spelt, and the parts that are spelt apart from it."""
        if value is None:
            return EMPTY, {}
        if type(value) in (int, bool):
            return f"{type(value).__name__} {value:x}", {}
        if type(value) is float:
            return self._digests.of(value), {}
        if type(value) is str or isinstance(value, PurePath):
            return _text(str(value)), {}
        if isinstance(value, ModuleType):
            return without_private_names(value.__name__), {}
        if isinstance(value, logging.Logger):
            return "a logger", {}
        if isinstance(value, type):
            return _class_name(value), {}
        self.holders[id(value)] = value
        if isinstance(value, FunctionType) and self._game.owns(value.__code__.co_filename):
            return self._code(value.__code__), {
                f".{name}": item for name, item in own_attributes(value).items()
            }
        if isinstance(value, partial):
            return "a partial", {".func": value.func, ".args": value.args, ".keywords": value.keywords}
        if self._digests.is_own(type(value)):
            spelling, parts = self._collection(value) or (self._builtin_part(value), {})
            attributes = {f".{name}": item for name, item in own_attributes(value).items()}
            parts |= {step: item for step, item in attributes.items() if not step.startswith(".__")}
            return f"{_class_name(type(value))} {spelling}", parts
        if isinstance(value, MethodType) and self._digests.is_own(type(value.__self__)):
            return "a method", {".__func__": value.__func__, ".__self__": value.__self__}
        if len(layers := layers_of(value)) > 1:
            self.holders |= {id(layer): layer for layer in layers}
            return self._split(layers[-1])
        if inspect.isroutine(value):
            return getattr(value, "__name__", ""), {}
        return self._collection(value) or (self._digests.of(value), {})

    def _builtin_part(self, value: Any) -> str:
        """Returns the spelling of the number or text that an object derives from, if any."""
        return self._digests.of(value.__getnewargs__()) if isinstance(value, int | float | str) else ""

    def _collection(self, value: Any) -> tuple[str, dict[str, Any]] | None:
        if not isinstance(value, dict | list | tuple | deque | set | frozenset):
            return None
        if not len(value):
            return EMPTY, {}
        if isinstance(value, set | frozenset):
            return " ".join(sorted(self._spelt_whole(item) for item in value)), {}
        if len(value) > _MOST_ITEMS or not (self._ordered or isinstance(value, dict) or _holds_code(value)):
            return self._digests.of(dict(value) if isinstance(value, dict) else list(value)), {}
        if not isinstance(value, dict):
            return f"{len(value)} items", {f"[{index}]": item for index, item in enumerate(value)}
        parts = {f"[{self._key(key)}]": item for key, item in value.items()}
        return " ".join(["keys", *(parts if self._ordered else sorted(parts))]), parts

    def _key(self, key: Any) -> str:
        return repr(key) if type(key) in (str, int) else self._spelt_whole(key)

    def _spelt_whole(self, value: Any) -> str:
        """A key is spelt with its immediate parts, but not with those that may lead back to its holder."""
        if inspect.isroutine(value):
            return value.__name__
        if isinstance(value, set | frozenset):
            return f"({self._split(value)[0]})"
        spelling, parts = self._split(value)
        simple = [part for part in parts.values() if isinstance(value, tuple) or type(part) in (str, int)]
        return f"{spelling}({', '.join(map(self._spelt_whole, simple))})"

    def _code(self, code: CodeType) -> str:
        if code.co_filename == self._copy_file:
            return WRITTEN_OUT
        if any("@" in name for name in code.co_names):  # A test runner has rewritten its assertions.
            return WRITTEN_OUT
        steps = [(step.opname, step.argval) for step in instructions(code)]
        return self._digests.of([step for step in steps if not isinstance(step[1], CodeType)])


def _text(text: str) -> str:
    """A copy spells paths in full, and its local modules are in a private package."""
    if PurePath(text).is_absolute() and "\0" not in text:
        return repr(os.path.realpath(text))
    return repr(without_private_names(text))


def _class_name(kind: type) -> str:
    """A named tuple is known by its fields, since a copy's has the name of its variable."""
    return " ".join(getattr(kind, "_fields", None) or [kind.__name__])


def _holds_code(items: Any) -> bool:
    return any(not isinstance(item, int | float | str) for item in items)


def _variables(walk: Walk) -> Iterator[tuple[str, Any]]:
    """Yields globals, attributes of classes and modules, variables of closures, and defaults."""
    for variable in walk.variables:
        yield variable.name, variable.value
    for function in walk.functions:
        for name, cell in closure_of(function).items():
            if name != "__class__":
                yield name, cell.cell_contents
        code, defaults = function.__code__, function.__defaults__ or ()
        named = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(defaults), strict=False)
        yield from named
        yield from (function.__kwdefaults__ or {}).items()
    for module in walk.library_modules:
        if module.__name__.partition(".")[0] not in sys.stdlib_module_names:
            for name in sorted(walk.names & vars(module).keys()):
                if type(vars(module)[name]) in (int, float, bool):
                    yield f"{module.__name__}.{name}", vars(module)[name]
