"""Imports a game's local modules from its snapshot.

They go in a private package of `sys.modules`, one for each loaded game. So two games may have modules of
one name, and neither sees the copy that a notebook imported before an edit.
"""

import builtins
import itertools
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.abc import SourceLoader
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.resources.readers import FileReader
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from dicesim.core.dependencies import Lookup
from dicesim.own_game.loading.dependencies import disk, hooks, serving
from dicesim.own_game.loading.dependencies.snapshot import Snapshot

Rewrite = Callable[[bytes, str, ModuleType], CodeType]
"""Compiles a module's source, which is at that path, in place of Python."""
_PREFIX = "_dicesim_local_"
_numbers = itertools.count()


def is_game_frame(frame: FrameType) -> bool:
    return hooks.OWNER in frame.f_builtins


def without_private_names(text: str) -> str:
    return re.sub(rf"{_PREFIX}\d+\.", "", text)


class LocalModules:
    def __init__(self, snapshot: Snapshot, rewrite: Rewrite | None = None) -> None:
        self.rewrite = rewrite
        hooks.install()
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        self.snapshot = snapshot
        self.builtins = vars(builtins) | {"__import__": self._import, hooks.OWNER: self}
        """The `__builtins__` of all the game's code, by which its frames are known."""
        self._package = module_from_spec(ModuleSpec(f"{_PREFIX}{next(_numbers)}", None, is_package=True))
        vars(self._package)[hooks.OWNER] = self
        self._libraries: set[str] = set()

    def full_name(self, name: str) -> str:
        """Under which a module is imported: its own, unless it is local."""
        top = name.partition(".")[0]
        if top.startswith(_PREFIX) or top in self._libraries:
            return name
        lookup = Lookup("import", top)
        if (lookup not in self.snapshot.answers and disk.is_library(top)) or not self.snapshot.answer(lookup):
            self._libraries.add(top)
            return name
        sys.modules.setdefault(self._package.__name__, self._package)
        return f"{self._package.__name__}.{name}"

    def loader(self, path: str) -> SourceLoader:
        return _Loader(self, path)

    def run(self, loader: SourceLoader, module: ModuleType) -> None:
        path, rewrite = loader.get_filename(module.__name__), self.rewrite
        if rewrite:
            loader.get_code = lambda _: rewrite(loader.get_data(path), path, module)  # type: ignore[method-assign,assignment]
        SourceLoader.exec_module(loader, module)

    def find(self, full_name: str, folders: Sequence[str]) -> ModuleSpec:
        name = full_name.partition(".")[2]
        folder = folders[0] if "." in name else self.snapshot.answer(Lookup("import", name))
        stem = os.path.join(folder, name.rpartition(".")[2])
        ending = self.snapshot.answer(Lookup("module", stem))
        if not ending:
            raise ModuleNotFoundError(f"No module named {name!r}", name=full_name)
        spec = ModuleSpec(full_name, None, is_package=ending in (disk.PACKAGE, disk.NAMESPACE))
        if spec.submodule_search_locations is not None:
            spec.submodule_search_locations.append(stem)
        if ending.endswith(".py"):
            spec.origin, spec.loader, spec.has_location = stem + ending, self.loader(stem + ending), True
        elif ending != disk.NAMESPACE:
            spec.origin = serving.named_copy(self.snapshot.file(stem + ending))
            spec.loader = ExtensionFileLoader(full_name, spec.origin)
        return spec

    @contextmanager
    def keeping_search_path(self) -> Iterator[None]:
        """The user's folders that a game adds to `sys.path` as it loads are for that game alone."""
        before = list(sys.path)
        try:
            yield
        finally:
            for entry in [entry for entry in sys.path if entry not in before]:
                folder = self.snapshot.absolute(os.fspath(entry))
                if not (disk.is_installed(folder) or os.path.isfile(folder)):
                    sys.path.remove(entry)
                    self.snapshot.import_folders.append(folder)

    def forget(self) -> None:
        for name in list(sys.modules):
            if name.partition(".")[0] == self._package.__name__:
                del sys.modules[name]

    def _import(
        self,
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level:
            name = resolve_name("." * level + name, (globals or {}).get("__package__"))
        full_name = self.full_name(name)
        loaded = len(sys.modules)
        module = builtins.__import__(full_name, None, None, fromlist or ())
        if len(sys.modules) != loaded:
            hooks.install()
        if full_name == name or fromlist:
            return module
        if fromlist == []:  # From C, as in `pickle.load`, which then looks in `sys.modules`.
            sys.modules[name] = sys.modules[full_name]
        return import_module(self.full_name(name.partition(".")[0]))


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not (name.startswith(_PREFIX) and "." in name):
            return None
        owner: LocalModules = vars(sys.modules[name.partition(".")[0]])[hooks.OWNER]
        return owner.find(name, list(path or ()))


class _Loader(SourceLoader):
    def __init__(self, owner: LocalModules, path: str) -> None:
        self._owner = owner
        self.path = path

    def get_filename(self, fullname: str) -> str:
        return self.path

    def get_data(self, path: str) -> bytes:
        found = self._owner.snapshot.file(os.path.normpath(path))
        return found if isinstance(found, bytes) else Path(found).read_bytes()

    def get_resource_reader(self, fullname: str) -> FileReader:
        return FileReader(self)  # type: ignore[arg-type]

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._owner.builtins
        text = self.get_source(module.__name__) or ""
        linecache.cache[self.path] = (len(text), None, text.splitlines(True), self.path)
        self._owner.run(self, module)
