"""Turns a function from a notebook or script into a source file: itself, and all that it refers to."""

import ast
import inspect
import os
import re
import symtable
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path, PurePath
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import is_inside
from dicesim.core.errors import InputError
from dicesim.own_game.loading.class_text import ClassText, is_written_out, value_text
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.dependencies import disk
from dicesim.own_game.loading.dependencies.hooks import hook_for
from dicesim.own_game.loading.released_imports import import_statement

FILE = "notebook.py"
_USE_A_FILE = "Put the game in a file, and name it as `game.py:function`."


def capture(function: Any, files: DataFiles) -> str:
    """Adds the source to `files`, and returns how a sweep names the function."""
    if not (isinstance(function, FunctionType) and hasattr(function, MARK)):
        raise InputError(
            f"{getattr(function, '__name__', function)} is not a model. Put @dicesim.model above it."
        )
    if _is_importable(function) and (file := function.__globals__.get("__file__")):
        files.texts[function.__module__] = DataFiles(Path.cwd()).text(file)
        files.origins[function.__module__] = Path(file)
        return f"{function.__module__}:{function.__name__}"
    folder = Path(function.__globals__.get("__file__") or FILE).absolute().parent
    files.origins[FILE] = folder / FILE
    module = _Module(folder, function)
    module.define(function.__name__, function)
    files.texts[FILE] = "\n\n".join(module.parts) + "\n"
    return f"{FILE}:{function.__name__}"


def _is_importable(value: Any) -> bool:
    module = getattr(value, "__module__", None)
    return (
        module != "__main__"
        and getattr(sys.modules.get(module or ""), getattr(value, "__name__", ""), None) is value
    )


class _Module:
    def __init__(self, folder: Path, game: FunctionType) -> None:
        """`folder` is the script's, or the notebook's working folder."""
        self._folder, self._game = folder, game
        self.parts: list[str] = []
        self._defined: set[str] = set()

    def define(self, name: str, value: Any) -> None:
        if name not in self._defined:
            self._defined.add(name)
            self.parts.append(self._statement(name, value))

    def _statement(self, name: str, value: Any) -> str:
        if isinstance(value, ModuleType):
            return f"import {value.__name__} as {name}"
        if hook := hook_for(value):
            return f"from {hook.__module__} import {hook.__name__} as {name}"
        if _is_importable(value) and not hasattr(value, MARK):
            return import_statement(value, name)
        if is_written_out(value):
            if name != value.__name__ and not hasattr(value, "_fields"):
                self.define(value.__name__, value)
                return f"{name} = {value.__name__}"
            return ClassText(self, name, value, self._is_result(name, value)).text()
        function = value.__wrapped__ if hasattr(value, "cache_info") else getattr(value, "py_func", value)
        if isinstance(function, FunctionType):
            return self.function_text(name, function)
        return f"{name} = {self.expression(name, value)}"

    def function_text(self, name: str, function: FunctionType) -> str:
        try:
            text = textwrap.dedent(inspect.getsource(function)).rstrip()
            names = sorted(set(_outer_names(symtable.symtable(text, name, "exec"))))
        except (OSError, SyntaxError):
            raise InputError(f"Python has not kept the source of {name}. {_USE_A_FILE}") from None
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        types = {kind.__name__: kind for kind in function.__annotations__.values() if is_written_out(kind)}
        scope = function.__globals__ | types | {variable: cell.cell_contents for variable, cell in cells}
        for outer in names:
            if outer in scope and outer != "__file__":  # The new file has its own, in the same folder.
                self.define(outer, scope[outer])
                self._import_submodules(scope[outer], set(re.findall(r"\w+", text)))
        return text if function.__name__ in (name, "<lambda>") else f"{text}\n{name} = {function.__name__}"

    def _import_submodules(self, package: Any, words: set[str]) -> None:
        """A local package is loaded afresh, without those that the notebook has imported."""
        if not isinstance(package, ModuleType) or disk.is_library(package.__name__.partition(".")[0]):
            return
        for word in sorted(words):
            module = sys.modules.get(name := f"{package.__name__}.{word}")
            if module and vars(package).get(word) is module:
                self.define(f"_{name.replace('.', '_')}", module)
                self._import_submodules(module, words)

    def _path(self, path: str | PurePath) -> str:
        """From the game's own folder, so that no key holds an absolute path."""
        self.define("_pathlib", sys.modules["pathlib"])
        if not PurePath(path).is_absolute():
            return f"_pathlib.Path({PurePath(path).as_posix()!r})"
        relative = PurePath(os.path.relpath(path, self._folder)).as_posix()
        return f"(_pathlib.Path(__file__).parent / {relative!r}).resolve()"

    def _is_result(self, name: str, kind: type) -> bool:
        returned = re.search(rf"(return|->)\s.*\b{name}\b", inspect.getsource(self._game))
        return bool(returned) or self._game.__annotations__.get("return") is kind

    def expression(self, name: str, value: Any) -> str:
        if isinstance(value, PurePath):
            return self._path(value)
        if isinstance(value, str) and len(self._folder.parts) > 1 and is_inside(value, str(self._folder)):
            return f"str({self._path(value)})" + f" + {os.sep!r}" * value.endswith(os.sep)
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
            self.define("numpy", np)
            return f"numpy.array({value.tolist()!r}, {value.dtype.name!r})[()]"
        if isinstance(value, set) and value:  # Sorted, or the text would differ from one process to the next.
            return f"{{{', '.join(sorted(self.expression(name, item) for item in value))}}}"
        try:
            if isinstance(value, range) or ast.literal_eval(repr(value)) == value:
                return repr(value)
        except (ValueError, SyntaxError, TypeError):
            pass
        if (text := value_text(self, name, value)) is not None:
            return text
        raise InputError(
            f"The game uses {name}, a {type(value).__name__}, which has no source to send. {_USE_A_FILE}"
        )


def _outer_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _outer_names(child)
