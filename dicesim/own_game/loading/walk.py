"""The one walk over a game: the functions, classes, modules, values and names that it can reach."""

import ast
import dis
import sys
import typing
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Protocol

from dicesim.own_game.loading.dependencies.disk import is_library
from dicesim.own_game.loading.digests import Digests

_READS_ANY_GLOBAL = {"globals", "eval", "exec"}
_READS_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "dir", *_READS_ANY_GLOBAL}
_PRINTERS = {"print", "pprint", "logging", "logger", "log"}
_LOADS_GLOBAL = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_ANNOTATION_FUNCTIONS = {"__annotate__", "__annotate_func__"}
"""From Python 3.14, a class keeps its annotations in a function, which is no method."""


class Walkable(Protocol):
    """A game that is loaded from its source, or one that the caller holds."""

    @property
    def path(self) -> str: ...
    @property
    def function_name(self) -> str: ...
    def function(self) -> FunctionType: ...
    def owns(self, file: str | None) -> bool: ...
    def text_of(self, file: str) -> str: ...


class Variable(NamedTuple):
    """A global, or an attribute of a class or module, that the game's code names."""

    file: str
    name: str
    value: Any
    digest: str


class Walk:
    def __init__(self, game: Walkable, *, ordered: bool = True, skips_printing: bool = False) -> None:
        """`ordered` is as for `Digests`. With `skips_printing`, lines that only print or log are not read."""
        self.variables: list[Variable] = []
        self.functions: list[FunctionType] = []
        self.namespaces: list[ModuleType | type] = []
        """The user's own modules and classes."""
        self.names: set[str] = set()
        """Every name and text in the functions' code, since a text may name an attribute."""
        self.rebound: set[str] = set()
        """The globals and enclosing variables that the functions assign to."""
        self.tests_identity = False
        """Whether some code uses `is` on anything but a constant."""
        self._globals_used: set[str] = set()
        self._imports: set[str] = set()
        self._game = game
        self._skips_printing = skips_printing
        self._digests = Digests(game, ordered=ordered)
        self._seen: set[Any] = set()
        self._note(game.path, game.function_name, game.function(), game)
        for kind in parameter_classes(game.function()):
            self._digests.of(kind)
        while self._digests.code_met:
            self._follow_code()
            self._follow_attributes()

    @property
    def library_modules(self) -> list[ModuleType]:
        """The installed modules that the game names. The walk does not enter them."""
        return self._digests.libraries_met

    @property
    def generators(self) -> list[Any]:
        """The random generators that the game keeps from one trial to the next."""
        return self._digests.generators_met

    def may_use_attribute(self, name: str) -> bool:
        """True too if the code finds attributes by text, or imports a module of the user's as it plays."""
        if name in self.names or self._globals_used & {"getattr", *_READS_ANY_GLOBAL}:
            return True
        return not all(module and is_library(module) for module in self._imports)

    def _note(self, file: str, name: str, value: Any, owner: object) -> None:
        if (id(owner), name) not in self._seen:
            self._seen.add((id(owner), name))
            self.variables.append(Variable(file, name, value, self._digests.of(value)))

    def _follow_code(self) -> None:
        while self._digests.code_met:
            if id(code := self._digests.code_met.pop()) in self._seen:
                continue
            self._seen.add(id(code))
            if isinstance(code, FunctionType):
                self._follow_function(code)
            else:
                self.namespaces.append(code)
                for base in getattr(code, "__bases__", ()):
                    self._digests.of(base)

    def _follow_function(self, function: FunctionType) -> None:
        self.functions.append(function)
        file, scope = function.__code__.co_filename, function.__globals__
        skipped = _printing_lines(self._game.text_of(file)) if self._skips_printing else frozenset()
        used = self._read(function.__code__, skipped)
        self._globals_used |= used
        if used & _READS_ANY_GLOBAL:
            used = {name for name in scope if not name.startswith("__")}
        for name in sorted(used & scope.keys() - {"__name__", "__file__"}):
            self._note(file, name, scope[name], scope)

    def _read(self, code: CodeType, skipped: frozenset[int]) -> set[str]:
        """Notes what the code does, and returns the globals that it reads."""
        used, previous = set(), ""
        for step in instructions(code, skipped):
            if isinstance(step.argval, str):
                self.names.add(step.argval)
            if step.opname in _LOADS_GLOBAL:
                used.add(step.argval)
            elif step.opname == "STORE_GLOBAL" or (
                step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            ):
                self.rebound.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                self._imports.add(step.argval.partition(".")[0])
            elif step.opname == "IS_OP" and previous != "LOAD_CONST":
                self.tests_identity = True
            previous = step.opname
        return used

    def _follow_attributes(self) -> None:
        """Follows those that the code names anywhere, and the methods that Python calls unasked."""
        reads_any = bool(self.names & _READS_ANY_ATTRIBUTE)
        for owner in self.namespaces:
            is_class = isinstance(owner, type)
            file = self._game.path if is_class else vars(owner).get("__file__") or self._game.path
            for name, value in sorted(vars(owner).items()):
                if name.startswith("__") and name.endswith("__"):
                    is_method = isinstance(value, FunctionType | staticmethod | classmethod)
                    is_reached = is_class and is_method and name not in _ANNOTATION_FUNCTIONS
                elif name.startswith("_") and name.endswith("_"):
                    is_reached = name == "_member_map_"  # It holds an enum's members.
                else:
                    is_reached = reads_any or name in self.names
                if is_reached:
                    self._note(file, name, value, owner if is_class else vars(owner))
            if isinstance(owner, type) and "__subclasses__" in self.names:
                self._digests.of(type.__subclasses__(owner))


def instructions(code: CodeType, skipped: frozenset[int] = frozenset()) -> Iterator[dis.Instruction]:
    """Yields those of the code and of the functions inside it, but for the `skipped` lines."""
    for step in dis.get_instructions(code):
        if not (step.positions and step.positions.lineno in skipped):
            yield step
            if isinstance(step.argval, CodeType):
                yield from instructions(step.argval, skipped)


def type_hints(annotated: Any, scope: dict[str, Any] | None = None) -> dict[str, Any]:
    """Returns no hints if they cannot be read. A class's may use the names in `scope`."""
    for names in (None, scope):
        with suppress(Exception):
            return typing.get_type_hints(annotated, names, include_extras=True)
    return {}


def parameter_classes(function: FunctionType) -> list[type]:
    """Returns the classes that a sweep's values may be turned into, which no code need name."""
    hints = [hint for name, hint in type_hints(function).items() if name != "return"]
    classes: list[type] = []
    while hints:
        hint = hints.pop()
        hints += typing.get_args(hint)
        if isinstance(hint, type) and hint not in classes:
            classes.append(hint)
            if hint.__module__.partition(".")[0] not in sys.stdlib_module_names:
                hints += type_hints(hint, function.__globals__).values()
    return classes


@lru_cache(maxsize=64)
def _printing_lines(text: str) -> frozenset[int]:
    """Returns the lines that only print or log, which cannot change a result."""
    printing: set[int] = set()
    others: set[int] = set()
    try:
        module = ast.parse(text)
    except SyntaxError:  # A notebook's cell need not be plain Python.
        return frozenset()
    for node in ast.walk(module):
        if isinstance(node, ast.stmt):
            call = node.value if isinstance(node, ast.Expr) else None
            prints = isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[0].lower() in _PRINTERS
            last = node.lineno if hasattr(node, "body") else node.end_lineno or 0
            (printing if prints else others).update(range(node.lineno, last + 1))
    return frozenset(printing - others)
