"""Gives each thing that a function reaches a name in one module, and collects the statements."""

import builtins
import inspect
import itertools
import math
import sys
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Any

import dicesim
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.definitions import names_changed_by
from dicesim.own_game.loading.live_values import LiveGame, is_wrapper
from dicesim.own_game.loading.notebook.class_text import ClassText, is_named_tuple, is_record
from dicesim.own_game.loading.notebook.function_text import function_statements
from dicesim.own_game.loading.notebook.ordering import joined
from dicesim.own_game.loading.notebook.value_text import ObjectText, value_text
from dicesim.own_game.loading.notebook.writer import cannot_send, is_importable
from dicesim.own_game.loading.walk import Walk, instructions

_ATOMS = (int, bool, str, bytes, complex, type(None))
_DEEPEST_OBJECT = 30
_PUBLIC_HOMES = {
    "io": "open open_code",
    "os": "open stat lstat access listdir scandir mkdir rename replace getcwd chdir",
    "os.path": "exists lexists isfile isdir expanduser realpath",
    "importlib.util": "spec_from_file_location",
    "sqlite3": "connect",
    "random": "random getrandbits",
}
"""These functions name a private module as their own, where a game's use of them would not be noticed."""


def module_text(game: LiveGame, folder: Path) -> str:
    """`folder` is the script's, or the notebook's working folder."""
    walk = Walk(game)
    _refuse_globals_found_by_text(game, walk)
    draft = _ModuleText(game, walk, folder, shared=set(), in_rings=set())
    text = draft.text()
    if draft.found_shared:
        return _ModuleText(game, walk, folder, draft.found_shared, draft.found_in_rings).text()
    return text


def _refuse_globals_found_by_text(game: LiveGame, walk: Walk) -> None:
    """Only the globals that the code names are written out, so such a search would miss the others."""
    for function in walk.functions:
        scope = function.__globals__
        if scope is not game.function().__globals__ and scope.get("__name__") != "__main__":
            continue  # Its module is loaded whole.
        steps = list(instructions(function.__code__))
        read = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
        imported = {step.argval for step in steps if step.opname == "IMPORT_NAME"}
        texts = {step.argval for step in steps if isinstance(step.argval, str)}
        reaches_own_module = (
            "__main__" in imported
            or ("modules" in texts and not texts.isdisjoint({"__name__", "__main__"}))
            or any(getattr(scope.get(name), "__dict__", None) is scope for name in read)
        )
        if reaches_own_module or "globals" in read - scope.keys():
            raise cannot_send(
                f"{function.__name__} finds variables through globals() or its own module, so there is no "
                "telling which of them to send."
            )


class _ModuleText:
    def __init__(
        self, game: LiveGame, walk: Walk, folder: Path, shared: set[int], in_rings: set[int]
    ) -> None:
        """Data is written out wherever it is used, unless its id is in `shared`: then it is written once."""
        self.game, self.walk, self.folder = game, walk, folder
        self.found_shared: set[int] = set()
        self.found_in_rings: set[int] = set()
        self._shared, self._in_rings = shared, in_rings
        self._changed = names_changed_by(walk.functions) | walk.rebound
        self._statements: list[str] = []
        self._bound: dict[str, tuple[Any, int | None]] = {}
        self._names: dict[int, str] = {}
        self._held: set[int] = set()
        self._met: dict[int, Any] = {}
        self._changed_values: set[int] = set()
        self._being_written: list[int] = []
        self._unfilled: list[ObjectText] = []
        self._object_depth = 0

    def text(self) -> str:
        self.define(self.game.function_name, self.game.function())
        while self._unfilled:
            self._fill(self._unfilled.pop(0))
        return joined(self._statements)

    def define(self, wanted: str, value: Any, home: int | None = None) -> str:
        """Returns the name that the value has in the module. `home` tells variables of one name apart."""
        if wanted in self._changed:
            self._changed_values.add(id(value))
        if wanted not in self.walk.rebound:
            home = None
        names = itertools.chain([wanted], (f"{wanted}__{number}" for number in itertools.count(2)))
        name = next(name for name in names if name not in self._bound or self._holds(name, value, home))
        if name not in self._bound:
            self._bound[name] = value, home
            statements = self._statements_for(name, value)
            self._statements += statements
        return name

    def _holds(self, name: str, value: Any, home: int | None) -> bool:
        bound, bound_home = self._bound[name]
        if home != bound_home or bound is value:
            return home == bound_home
        if name.partition("__")[0] in self._changed:
            return False
        return self.is_plain(value) and self.is_plain(bound) and repr(value) == repr(bound)

    def builtin(self, wanted: str) -> str:
        """Returns the name of a builtin, which no variable of a closure may then take."""
        if not hasattr(builtins, wanted):
            return wanted
        self._bound.setdefault(wanted, (getattr(builtins, wanted), None))
        return self.define(wanted, getattr(builtins, wanted))

    def is_free_for(self, name: str, value: Any) -> bool:
        if name in self._bound:
            return self._bound[name][0] is value
        return not hasattr(builtins, name)

    def name_of(self, value: Any, wanted: str = "") -> str:
        """Returns a name for something that other things hold, so that all of them hold the same one."""
        self._held.add(id(value))
        if id(value) in self._names:
            return self._names[id(value)]
        wanted = wanted or getattr(value, "__name__", "").rpartition(".")[2]
        if getattr(builtins, wanted, self) is value:
            return self.builtin(wanted)
        return self.define(wanted if wanted.isidentifier() else "_function", value)

    def _statements_for(self, name: str, value: Any) -> list[str]:
        if isinstance(value, ModuleType):
            return [f"import {value.__name__} as {name}"]
        if statement := _import_statement(name, value):
            return [statement]
        if (
            isinstance(value, type)
            and name.partition("__")[0] != value.__name__
            and not is_named_tuple(value)
        ):
            return [f"{name} = {self.define(value.__name__, value)}"]
        if id(value) in self._names and self._must_be_one(value):
            return [f"{name} = {self._names[id(value)]}"]
        if isinstance(value, type):
            self._names[id(value)] = name
            return ClassText(self, name, value).statements()
        if _is_function(value):
            self._names.setdefault(id(value), name)
            return function_statements(self, name, value)
        if id(value) in self._shared:
            self._names[id(value)] = name
        if (text := self._new_value(name, value)) is not None:
            return [f"{name} = {text}"]
        self._write_object(name, name, value)
        return []

    def _must_be_one(self, value: Any) -> bool:
        """A function that is only called can as well be written under each of its names."""
        if not _is_function(value):
            return True
        return (
            id(value) in self._held or self.walk.tests_identity or bool(vars(value).keys() & self.walk.names)
        )

    def expression(self, user: str, value: Any) -> str:
        """`user` names the variable that holds the value, for messages."""
        if isinstance(value, ModuleType | type) or _is_function(value) or _import_statement("_", value):
            return self.name_of(value)
        if id(value) in self._names or id(value) in self._shared:
            return self.name_of(value, f"_{type(value).__name__.lower()}")
        if (text := self._new_value(user, value)) is not None:
            return text
        name = f"_{type(value).__name__.lower()}__{len(self._bound)}"
        self._bound[name] = value, None
        self._write_object(name, user, value)
        return name

    def _new_value(self, user: str, value: Any) -> str | None:
        if id(value) in self._being_written and id(value) not in self._shared:
            ring = self._being_written[self._being_written.index(id(value)) :]
            self.found_shared.update(ring)
            self.found_in_rings.update(ring)
            return "None"  # This draft is thrown away.
        if id(value) in self._in_rings and not isinstance(value, list | dict | tuple):
            return None
        self._note_uses(value)
        self._being_written.append(id(value))
        text = value_text(self, user, value)
        self._being_written.pop()
        return text

    def _note_uses(self, value: Any) -> None:
        """Finds data that is held in two places, where the game could tell two copies of it from one."""
        kind = type(value)
        if kind in (*_ATOMS, float) or isinstance(value, Enum) or (kind is tuple and not value):
            return
        matters = self.walk.tests_identity and kind is not tuple
        if id(value) in self._met and (
            matters or id(value) in self._changed_values or kind.__eq__ is object.__eq__
        ):
            self.found_shared.add(id(value))
        self._met[id(value)] = value
        if kind in (list, tuple, dict) and self.is_plain(value):
            for item in value.values() if kind is dict else value:
                self._note_uses(item)

    def _write_object(self, name: str, user: str, value: Any) -> None:
        self._names[id(value)] = name
        if self.game.wrote(type(value)) and not is_record(type(value)) and is_importable(type(value)):
            home = sys.modules[type(value).__module__]
            for known_as, other in vars(home).items():
                if other is value:  # The module's own code may compare it with that one.
                    self._statements.append(f"from {home.__name__} import {known_as} as {name}")
                    return
        text = ObjectText(self, name, user, value)
        creation = text.creation()
        self._statements.append(creation)
        if self._object_depth < _DEEPEST_OBJECT:
            self._fill(text)
        else:
            self._unfilled.append(text)

    def _fill(self, text: ObjectText) -> None:
        self._object_depth += 1
        for statement in text.filling():
            self._statements.append(statement)
        self._object_depth -= 1

    def is_plain(self, value: Any) -> bool:
        """Returns whether `repr` writes the value, and writes it the same in every process."""
        return self._is_plain_within(value, ())

    def _is_plain_within(self, value: Any, holders: tuple[int, ...]) -> bool:
        kind = type(value)
        if kind in _ATOMS or kind is float:
            return kind is not float or math.isfinite(value)
        if id(value) in holders or (holders and id(value) in self._shared):
            return False
        if kind is set:
            return all(type(item) is int for item in value)
        if kind not in (list, tuple, dict):
            return False
        items = [*value, *value.values()] if kind is dict else value
        holders = (*holders, id(value))
        return all(self._is_plain_within(item, holders) for item in items)


def _is_function(value: Any) -> bool:
    return inspect.isfunction(value) or is_wrapper(value)


def _import_statement(name: str, value: Any) -> str:
    """Returns nothing unless the value is a class or function that its module offers under its own name."""
    own_name = getattr(value, "__name__", None) if callable(value) else None
    if not isinstance(own_name, str):
        return ""
    for module, names in _PUBLIC_HOMES.items():
        public = getattr(sys.modules.get(module), own_name, None)
        if own_name in names.split() and inspect.unwrap(value) is inspect.unwrap(public):  # type: ignore[arg-type]
            return f"from {module} import {own_name} as {name}"
    if not is_importable(value) or hasattr(value, MARK):
        return ""
    is_ours = own_name in dicesim.__all__ and value.__module__.startswith("dicesim.")
    return f"from {'dicesim' if is_ours else value.__module__} import {own_name} as {name}"
