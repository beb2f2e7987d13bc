"""A second copy of a game's modules, loaded from rewritten source, with the syntax trees of its functions."""

import ast
import sys
from itertools import repeat
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from dicesim.core.dependencies import Lookup
from dicesim.own_game.dice import checked_count
from dicesim.own_game.source import Source
from dicesim.own_game.states.code.closures import box_shared_variables, first_line
from dicesim.own_game.states.code.purity import Purity
from dicesim.own_game.states.code.syntax import OURS
from dicesim.own_game.states.code.watching import watch_functions
from dicesim.own_game.states.values import helpers
from dicesim.own_game.states.values.constants import UNSET, Constants, mark_of
from dicesim.own_game.states.values.unread import Reader

NO_LIMIT = repeat(True).__next__
_BUILTINS = {
    **{
        name: value
        for name, value in vars(helpers).items()
        if getattr(value, "__module__", "") == helpers.__name__
    },
    **{
        "type": type,
        "int": int,
        "set": set,
        "tuple": tuple,
        "iter": iter,
        "next": next,
        "range": range,
        "checked_count": checked_count,
    },
    **{
        "sum": sum,
        "sorted": sorted,
        "NameError": NameError,
        "parts": lambda call, /, *args, **kwargs: (call, args, kwargs),
    },
    **{"exception": sys.exception, "UNSET": UNSET, "tick": NO_LIMIT},
}


class Program:
    def __init__(self, source: Source) -> None:
        self.source = source
        self._trees: dict[str | None, Any] = {}
        self._module_names: set[str] = set()
        self.purity: dict[str, Purity] = {}
        """By file."""
        builtins = {OURS + name: value for name, value in _BUILTINS.items()}
        module = source.rewritten_copy(self._rewritten, builtins)
        self.builtins: dict[str, Any] = vars(module)["__builtins__"]
        self.function: FunctionType = vars(module)[source.function_name]
        self.constants = Constants(self.is_own)
        for kind in (Reader, helpers.Box, helpers.DictReader):
            self.constants.name(kind, kind.__name__)
        self.constants.share(module)

    def tree_of(self, code: CodeType) -> Any:
        """None unless it is one of the user's functions, and can be cut into steps."""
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
        unboxed = box_shared_variables(tree)
        self._module_names.add(module.__name__)
        # Stored choices must fit the game wherever its files are, and whatever its own is called.
        label = "" if path == self.source.path else self.source.dependencies.label(Lookup("path", path))
        vars(module).update(_ds_unboxed=unboxed, _ds_module=module, _ds_label=label)
        self.purity[path], functions = watch_functions(tree, label)
        self._trees.update(
            (mark, node) for mark, node in functions.items() if first_line(node) not in unboxed
        )
        return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
