"""A game's source text: finding it, naming it, and running it as a module on any machine."""

import ast
import hashlib
import linecache
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.abc import SourceLoader
from importlib.util import find_spec, module_from_spec, spec_from_loader
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import Dependencies, Lookup
from dicesim.core.errors import InputError, suggestion
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.decorator import MARK
from dicesim.own_game.loading.dependencies import disk
from dicesim.own_game.loading.dependencies.modules import (
    LocalModules,
    Rewrite,
    is_game_frame,
    without_private_names,
)
from dicesim.own_game.loading.dependencies.snapshot import Snapshot
from dicesim.own_game.loading.reachable import reachable_text
from dicesim.own_game.loading.released_imports import with_public_imports

_LOADING = threading.RLock()
_being_loaded: set[str] = set()
_DECIDE = re.compile(r"\.\s*decide\b")
_FRAMES_SHOWN = 3
_GAMES_KEPT = 16
_BYTES_IN_EVERY_BATCH = 50_000


@dataclass(frozen=True)
class Source:
    name: str
    """As the sweep has it: a file or a module."""
    text: str
    function_name: str
    dependencies: Dependencies
    import_root: str
    """The first folder in which its local modules are looked for."""

    @property
    def path(self) -> str:
        """Where it was found. Workers need not have it."""
        return self.dependencies.game_path

    @cached_property
    def digest(self) -> str:
        """Of the text without the decorator's arguments, so that compiling keeps the same trials."""
        lines = self.text.encode().split(b"\n")
        calls = [
            decorator
            for node in ast.walk(ast.parse(self.text))
            for decorator in getattr(node, "decorator_list", ())
            if isinstance(decorator, ast.Call) and all(word.arg == "compiled" for word in decorator.keywords)
            if not decorator.args
        ]
        for call in sorted(calls, key=lambda call: call.lineno, reverse=True):
            first, last = call.lineno - 1, call.end_lineno or 0
            kept = lines[first][: call.func.end_col_offset] + lines[last - 1][call.end_col_offset :]
            lines[first:last] = [kept]
        return hashlib.sha256(b"\n".join(lines)).hexdigest()

    def function(self) -> FunctionType:
        module = _module(self)
        function = vars(module).get(self.function_name)
        if not hasattr(function, MARK):
            marked = [
                name
                for name, value in vars(module).items()
                if isinstance(value, FunctionType) and hasattr(value, MARK)
            ]
            fix = "Put @dicesim.model above it." if function else suggestion(self.function_name, marked)
            raise InputError(f"{self.name} has no model {self.function_name!r}. {fix}")
        return function  # type: ignore[return-value]

    def rewritten_copy(self, rewrite: Rewrite, builtins: dict[str, Any]) -> ModuleType:
        """The game's module again, and its local modules, compiled by `rewrite`. They see the same files."""
        with _LOADING:
            _module(self)
            _game(self).copies.append(modules := LocalModules(_game(self).snapshot, rewrite))
            modules.builtins.update(builtins)
            return _load(self, modules)

    def loaded_afresh(self) -> "Source":
        """For the start of a run: with what the file depends on today, whatever this process saw before."""
        with _LOADING:
            self.forget_what_may_be_stale()
            self.function()
            return self.settled(at_load=not self.dependencies.answers)

    def forget_what_may_be_stale(self) -> None:
        """Whatever this process has read beyond the game's known files may have been edited since."""
        with _LOADING:
            snapshot = _game(self).snapshot
            if snapshot.beyond(self.dependencies) or snapshot.has_written:
                self.forget()

    def forget(self) -> None:
        """The game is loaded again when it is next needed."""
        with _LOADING:
            _forget(self)

    def settled(self, lookups: Iterable[Lookup] = (), at_load: bool = False) -> "Source":
        """With these lookups, and all that the game has made in this process."""
        with _LOADING:
            _module(self)
            self.look_up(lookups)
            game = _game(self)
            source = replace(self, dependencies=game.snapshot.settle(at_load))
            _games[source] = game
            return source

    def look_up(self, lookups: Iterable[Lookup]) -> None:
        for lookup in lookups:
            _game(self).snapshot.answer(lookup)

    def has_looked_further(self) -> bool:
        return bool(_game(self).snapshot.beyond(self.dependencies))

    def watch_lookups(self) -> Callable[[], list[Lookup]]:
        first = _game(self).snapshot

        def new_lookups() -> list[Lookup]:
            snapshots = {first, _game(self).snapshot}  # Another thread may have had the game loaded again.
            for snapshot in snapshots:
                snapshot.check()
            return [lookup for snapshot in snapshots for lookup in snapshot.beyond(self.dependencies)]

        return new_lookups

    @cached_property
    def without_large_files(self) -> "Source":
        if sum(map(len, self.dependencies.contents.values())) <= _BYTES_IN_EVERY_BATCH:
            return self
        return replace(self, dependencies=replace(self.dependencies, contents={}))

    def lacks_files(self) -> bool:
        return not self.dependencies.stored <= _game(self).snapshot.contents.keys()

    def owns(self, file: str | None) -> bool:
        """Whether it is the user's own code, and not Python's, dicesim's or another library's."""
        return file == self.path or (
            file is not None and file.endswith(".py") and not disk.is_installed(file)
        )

    def own_files(self) -> list[str]:
        """The game's file, and the local modules that it has imported so far."""
        lookups = list(_game(self).snapshot.answers)
        return [
            self.path,
            *(each.subject for each in lookups if each.kind == "path" and self.owns(each.subject)),
        ]

    @cached_property
    def mentions_decide(self) -> bool:
        self.function()  # Which imports its modules.
        others = [self.text_of(file) for file in self.own_files() if self.text_of(file) != self.text]
        return any(map(_DECIDE.search, [*others, reachable_text(self.text, self.function_name)]))

    def text_of(self, file: str) -> str:
        return self.text if file == self.path else "".join(linecache.getlines(file))

    def line(self, number: int, file: str = "") -> str:
        """As messages show a line."""
        if file in ("", self.path):
            return f"{self.name}, line {number}:\n    {self.text.split(chr(10))[number - 1].strip()}"
        name = self.dependencies.label(Lookup("path", file))
        return f"{name}, line {number}:\n    {linecache.getline(file, number).strip()}"

    def explain(self, error: BaseException) -> str:
        """The user's own lines, innermost last, and the error."""
        places = [
            (frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == self.path
            or (is_game_frame(frame) and frame.f_code.co_filename.endswith(".py"))
        ]
        if isinstance(error, SyntaxError) and error.filename == self.path:
            places.append((self.path, min(error.lineno or 1, self.text.count("\n") + 1)))
        elif isinstance(error, SyntaxError) and (file := error.filename or "").endswith(".py"):
            places.append((file, error.lineno or 1))
        cause = error.msg if isinstance(error, SyntaxError) else error
        lines = [self.line(number, file) for file, number in places[-_FRAMES_SHOWN:]]
        return "\n".join([*lines, f"{type(error).__name__}: {without_private_names(str(cause))}"])


def names_a_function(model: str) -> bool:
    return ":" in model


def find_source(model: str, files: DataFiles) -> Source:
    """From `game.py:function` or `package.module:function`. A stored sweep's copy is all that it may use."""
    name, _, function_name = (part.strip() for part in model.rpartition(":"))
    folder = (files.folder or Path()).resolve()
    is_file = name.lower().endswith(".py")
    if name in files.origins:
        path = files.origins[name]
    elif is_file or files.folder is None:
        path = folder / Path(name).expanduser()
    else:
        path = _module_path(name, folder)
        files.texts[name] = DataFiles(folder).text(str(path))
    text = files.text(name).replace("\r\n", "\n").replace("\r", "\n")
    place = str(path.parent.resolve() / path.name)
    dependencies = files.dependencies or Dependencies(place, str(Path.cwd()), os.path.expanduser("~"))  # noqa: PTH111
    return Source(name, text, function_name, dependencies, _import_root(name, dependencies, files))


def _import_root(name: str, dependencies: Dependencies, files: DataFiles) -> str:
    """A file's own folder. For a module, the sweep's folder, or else the one that holds its package."""
    if name.lower().endswith(".py"):
        return dependencies.folder
    if files.folder and name not in files.origins:
        return str(files.folder.resolve())
    depth = name.count(".") + dependencies.game_path.endswith(disk.PACKAGE)
    return os.path.normpath(Path(dependencies.folder, *[".."] * depth))


def _module_path(name: str, folder: Path) -> Path:
    """A local module is found without importing its package, which would then stay in `sys.modules`."""
    try:
        if home := disk.folder_of_module(name.partition(".")[0], [str(folder)]):
            stem = str(Path(home, *name.split(".")))
            origin = stem + disk.module_ending(stem)
        else:
            origin = getattr(find_spec(name), "origin", None) or ""
    except (ImportError, ValueError):
        origin = ""
    if not (origin.endswith(".py") and Path(origin).is_file()):
        raise InputError(f"There is no Python module {name!r}. For a file, write {name}.py.")
    return Path(origin)


def refuse_run_on_import() -> None:
    if _being_loaded:
        raise InputError('the file starts a run as it is read. Put that under `if __name__ == "__main__":`.')


class _TextLoader(SourceLoader):
    def __init__(self, source: Source) -> None:
        self._source = source

    def get_filename(self, fullname: str) -> str:
        return self._source.path

    def get_data(self, path: str) -> bytes:
        return with_public_imports(self._source.text).encode()

    def is_package(self, fullname: str) -> bool:
        return False


class _Game:
    """A game as this process holds it."""

    def __init__(self, source: Source) -> None:
        self.snapshot = Snapshot(source.dependencies, source.import_root)
        self.local_modules = LocalModules(self.snapshot)
        self.copies: list[LocalModules] = []
        self.module: ModuleType | None = None


_games: dict[Source, _Game] = {}
"""The one that was used last comes last. A game that has been settled is here under each of its sources."""


def forget_loaded_games() -> None:
    with _LOADING:
        for source in list(_games):
            _forget(source)


def _forget(source: Source) -> None:
    game = _games.pop(source)
    if game not in _games.values():
        for modules in (game.local_modules, *game.copies):
            modules.forget()


def _game(source: Source) -> _Game:
    with _LOADING:
        if source in _games and _games[source].snapshot.problem:
            _forget(source)
        game = _games[source] = _games.pop(source) if source in _games else _Game(source)
        game.snapshot.contents.update(source.dependencies.contents)
        while len(_games) > _GAMES_KEPT:
            _forget(next(iter(_games)))
        return game


def _module(source: Source) -> ModuleType:
    with _LOADING:
        game = _game(source)
        game.module = game.module or _load(source, game.local_modules)
        return game.module


def _load(source: Source, local_modules: LocalModules) -> ModuleType:
    package = "" if source.name.lower().endswith(".py") else source.name[: source.name.rfind(".") + 1]
    name = f"{package}_dicesim_game_{hashlib.sha256(source.text.encode()).hexdigest()[:16]}"
    name += "_rewritten" * bool(local_modules.rewrite)
    loader = _TextLoader(source)
    module = sys.modules[name] = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
    vars(module)["__builtins__"] = local_modules.builtins
    linecache.cache[source.path] = (len(source.text), None, source.text.splitlines(True), source.path)
    _being_loaded.add(name)
    try:
        with redirect_stdout(sys.stderr), local_modules.keeping_search_path():
            local_modules.run(loader, module)
    except BaseException as error:
        raise_if_interrupt(error)
        raise InputError(f"the game cannot be loaded.\n{source.explain(error)}") from None
    finally:
        _being_loaded.discard(name)
    return module
