"""A second copy of a game's modules, loaded from rewritten source, with the syntax trees of its functions."""

import ast
import sys
from collections.abc import Callable
from itertools import repeat
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn

from dicesim.core.dependencies import Lookup
from dicesim.own_game.loading.source import Source
from dicesim.own_game.states.attempt import Attempt, Plan, Signal
from dicesim.own_game.states.code.branches import Branches
from dicesim.own_game.states.code.classes import spell_out_classes
from dicesim.own_game.states.code.closures import box_shared_variables, first_line
from dicesim.own_game.states.code.files import File
from dicesim.own_game.states.code.filters import move_filters
from dicesim.own_game.states.code.imports import files_at_load
from dicesim.own_game.states.code.named_views import move_named_views
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import OURS
from dicesim.own_game.states.code.watching import watch_functions
from dicesim.own_game.states.replaying import Diverged
from dicesim.own_game.states.values import printing
from dicesim.own_game.states.values.constants import UNSET, Constants, mark_of
from dicesim.own_game.states.values.hooks import Box, DictReader, Hooks
from dicesim.own_game.states.values.unread import Reader

NO_LIMIT = repeat(True).__next__
UNCAUGHT = (Signal, Diverged, KeyboardInterrupt, RecursionError, MemoryError)
"""These stop the solver, and never reach the handlers of a game that has been cut into steps."""


def _raise(error: BaseException) -> NoReturn:
    raise error


_BUILTINS = {
    **{
        kind.__name__: kind
        for kind in (type, int, set, tuple, iter, next, range, sum, sorted, NameError, Box)
    },
    **{each.__name__: each for each in (getattr, setattr, BaseException)},
    "raise": _raise,
    "UNCAUGHT": UNCAUGHT,
    "exception": sys.exception,
    "UNSET": UNSET,
}


class Program:
    def __init__(self, source: Source, can_be_cut: bool = True) -> None:
        """Unless it `can_be_cut`, its code only counts its work and notes its branches."""
        self.source, self.branches = source, Branches()
        self._trees: dict[str | None, Any] = {}
        self._module_names: set[str] = set()
        self.files: dict[str, File] = {}
        """They are listed by path."""
        self._files_at_load = files_at_load(source) if can_be_cut else {}
        own = _BUILTINS | {"is_watched": self.branches.is_watched, "take": self.branches.take}
        builtins = {OURS + name: value for name, value in own.items()} | _hooks_of(Attempt(Plan(), None))
        module = source.rewritten_copy(self._rewritten if can_be_cut else self._marked, builtins)
        self.builtins: dict[str, Any] = vars(module)["__builtins__"]
        self.function: FunctionType = vars(module)[source.function_name]
        self.constants = Constants(self.is_own)
        for kind in (Reader, Box, DictReader):
            self.constants.name(kind, kind.__name__)
        self.constants.share(module)

    def run_under(self, attempt: Attempt) -> None:
        """From now on its code consults this attempt, and its work is not limited."""
        self.builtins.update(_hooks_of(attempt))

    def count_work_with(self, tick: Callable[[], bool]) -> None:
        self.builtins[f"{OURS}tick"] = tick

    def tree_of(self, code: CodeType) -> Any:
        """Returns None unless it is one of the user's functions, and can be cut into steps."""
        return self._trees.get(mark_of(code))

    def is_own(self, value: Any) -> bool:
        if isinstance(value, type):
            return value.__module__ in self._module_names
        scope = (
            value.__globals__
            if isinstance(value, FunctionType)
            else vars(value)
            if isinstance(value, ModuleType)
            else {}
        )
        return scope.get("__builtins__") is self.builtins

    def is_own_frame(self, frame: FrameType) -> bool:
        return frame.f_builtins is self.builtins

    def _rewritten(self, text: bytes, path: str, module: ModuleType) -> CodeType:
        tree = ast.parse(text, path)
        spell_out_classes(tree)
        unboxed = box_shared_variables(tree)
        others = [other for file, other in self._files_at_load.items() if file != path]
        move_filters(tree, purity := Purity.of(tree, others))
        move_named_views(tree, purity)
        self._module_names.add(module.__name__)
        # Stored choices must fit the game wherever its files are, and whatever its own is called.
        label = "" if path == self.source.path else self.source.dependencies.label(Lookup("path", path))
        vars(module).update(_ds_unboxed=unboxed, _ds_module=module, _ds_label=label)
        purity = Purity.of(tree, others)
        functions = watch_functions(tree, label, purity)
        self.files[path] = File.of(tree, label, purity)
        self._trees.update(
            (mark, node) for mark, node in functions.items() if first_line(node) not in unboxed
        )
        return _compiled(self.branches.marked(ast.fix_missing_locations(tree), path), path)

    def _marked(self, text: bytes, path: str, module: ModuleType) -> CodeType:
        self._module_names.add(module.__name__)
        return _compiled(self.branches.marked(ast.parse(text, path), path, adds_ticks=True), path)


def _compiled(tree: ast.Module, path: str) -> CodeType:
    return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)


def _hooks_of(attempt: Attempt) -> dict[str, Any]:
    hooks = Hooks(attempt)
    public = {OURS + name: getattr(hooks, name) for name in vars(Hooks) if not name.startswith("_")}
    return public | {f"{OURS}tick": NO_LIMIT, "print": printing.print}
