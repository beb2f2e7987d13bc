"""Imports a game's local modules from its snapshot.

They go in a private package of `sys.modules`, one for each loaded game. So two games may have modules of
one name, and neither sees the copy that a notebook imported before an edit.
"""

import builtins
import importlib.resources
import importlib.util
import itertools
import linecache
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.abc import SourceLoader
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.resources.readers import FileReader
from importlib.util import module_from_spec, resolve_name
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from dicesim.core.dependencies import Lookup
from dicesim.own_game.loading.dependencies import disk, hooks, serving
from dicesim.own_game.loading.dependencies.frames import OWNER
from dicesim.own_game.loading.dependencies.snapshot import Snapshot

Rewrite = Callable[[bytes, str, ModuleType], CodeType]
"""Compiles a module's source, which is at that path, in place of Python."""
_PREFIX = "_dicesim_local_"
_numbers = itertools.count()


def show_in_tracebacks(path: str, text: str) -> None:
    """Makes this the file's text for tracebacks and debuggers, unless the disk has the same."""
    linecache.checkcache(path)
    if hooks.is_game_process() or "".join(linecache.getlines(path)) != text:
        linecache.cache[path] = (len(text), None, text.splitlines(True), path)


def without_private_names(text: str) -> str:
    return re.sub(rf"{_PREFIX}\d+\.", "", text)


class LocalModules:
    def __init__(self, snapshot: Snapshot, rewrite: Rewrite | None = None) -> None:
        self.rewrite = rewrite
        hooks.install()
        self.snapshot = snapshot
        self.builtins = vars(builtins) | {"__import__": self._import, OWNER: self}
        """The `__builtins__` of all the game's code, by which its frames are known."""
        self._package = module_from_spec(ModuleSpec(f"{_PREFIX}{next(_numbers)}", None, is_package=True))
        self._aliases: dict[str, ModuleType] = {}
        self._libraries: set[str] = set()

    def full_name(self, name: str) -> str:
        """Returns the name under which a module is imported, which is its own unless it is local."""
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

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        """It stands for `importlib.import_module` in the game's code."""
        full_name = self.full_name(resolve_name(name, package))
        if full_name.startswith(_PREFIX):
            return self._local_module(full_name)
        module = importlib.import_module(full_name)
        hooks.install()
        return module

    def find_spec(self, name: str, package: str | None = None) -> ModuleSpec | None:
        """It stands for `importlib.util.find_spec` in the game's code."""
        full_name = self.full_name(resolve_name(name, package))
        if not full_name.startswith(_PREFIX):
            return importlib.util.find_spec(full_name)
        parent = self._local_module(full_name.rpartition(".")[0])
        with suppress(ModuleNotFoundError):
            return self._spec(full_name, parent)
        return None

    def _local_module(self, full_name: str) -> ModuleType:
        """Imports it without Python's machinery, which would need a finder in `sys.meta_path`."""
        if full_name == self._package.__name__:
            return self._package
        parent_name, _, last_name = full_name.rpartition(".")
        if full_name not in sys.modules:
            self._local_module(parent_name)  # This may import the module itself.
        if full_name not in sys.modules:
            parent = self._local_module(parent_name)
            spec = self._spec(full_name, parent)
            module = sys.modules[full_name] = module_from_spec(spec)
            try:
                if spec.loader:
                    spec.loader.exec_module(module)
            except BaseException:
                sys.modules.pop(full_name, None)
                raise
            setattr(parent, last_name, sys.modules[full_name])
        return sys.modules[full_name]

    def _import_from(self, package: ModuleType, names: Sequence[str]) -> None:
        """Imports those of the names that are the package's modules."""
        if "*" in names:
            names = getattr(package, "__all__", ())
        for name in names:
            if not hasattr(package, name):
                full_name = f"{package.__name__}.{name}"
                try:
                    self._local_module(full_name)
                except ModuleNotFoundError as error:
                    if error.name != full_name:
                        raise

    def _spec(self, full_name: str, parent: ModuleType) -> ModuleSpec:
        name = full_name.partition(".")[2]
        if not hasattr(parent, "__path__"):
            raise ModuleNotFoundError(f"No module named {name!r}", name=full_name)
        folder = next(iter(parent.__path__)) if "." in name else self.snapshot.answer(Lookup("import", name))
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
        for name, module in self._aliases.items():
            if sys.modules.get(name) is module:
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
        if not full_name.startswith(_PREFIX):
            return self._library(name, fromlist or ())
        module = self._local_module(full_name)
        if fromlist and hasattr(module, "__path__"):
            self._import_from(module, fromlist)
        if fromlist or full_name == name:
            return module
        # The call is from C, as in `pickle.load`, which then looks in `sys.modules`.
        if fromlist == [] and (hooks.is_game_process() or name not in sys.modules):
            sys.modules[name] = self._aliases[name] = module
        return self._local_module(self.full_name(name.partition(".")[0]))

    def _library(self, name: str, fromlist: Sequence[str]) -> ModuleType:
        count = len(sys.modules)
        module = builtins.__import__(name, None, None, fromlist)
        if len(sys.modules) != count:
            hooks.install()
        if name.partition(".")[0] == "importlib" and not hooks.is_game_process():
            return self._importlib_view(module)
        return module

    def _importlib_view(self, module: ModuleType) -> ModuleType:
        """Where there are no hooks, the game gets a copy of the module that knows its local modules."""

        def files(package: Any) -> Any:
            found = self.import_module(package) if isinstance(package, str) else package
            return importlib.resources.files(found)

        view = ModuleType(module.__name__)
        vars(view).update(vars(module), __getattr__=partial(getattr, module))
        if module is importlib:
            inner = {name: self._importlib_view(getattr(module, name)) for name in ("util", "resources")}
            vars(view).update(inner, import_module=self.import_module)
        elif module is importlib.util:
            vars(view).update(find_spec=self.find_spec)
        elif module is importlib.resources:
            vars(view).update(files=files)
        return view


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
        show_in_tracebacks(self.path, self.get_source(module.__name__) or "")
        self._owner.run(self, module)
