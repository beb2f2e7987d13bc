"""Runs a game's source as a module, and keeps the games that this process has loaded.

The driver and the workers load none. The guard's process does, and so does `dicesim.play`.
"""

import hashlib
import sys
import threading
from importlib.abc import SourceLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType
from typing import Any, Protocol

from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import InputError
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.loading.dependencies.modules import LocalModules, Rewrite, show_in_tracebacks
from dicesim.own_game.loading.dependencies.snapshot import Snapshot
from dicesim.own_game.loading.migrations import text_to_load

_GAMES_KEPT = 16
_LOCK = threading.RLock()
_being_loaded: set[str] = set()


class Loadable(Protocol):
    """It is the part of a `Source` that loading needs. Equal sources share one loaded game."""

    @property
    def name(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def text(self) -> str: ...
    @property
    def digest(self) -> str: ...
    @property
    def dependencies(self) -> Dependencies: ...
    @property
    def import_root(self) -> str: ...
    def explain(self, error: BaseException) -> str: ...


class LoadedGame:
    """A game as this process holds it. Its file is run when its module is first needed."""

    def __init__(self, source: Loadable) -> None:
        self.snapshot = Snapshot(source.dependencies, source.import_root, source.digest)
        self._source = source
        self._modules = LocalModules(self.snapshot)
        self._copies: list[LocalModules] = []
        self._module: ModuleType | None = None

    def module(self) -> ModuleType:
        with _LOCK:
            self._module = self._module or _run(self._source, self._modules)
            return self._module

    def rewritten_copy(self, rewrite: Rewrite, builtins: dict[str, Any]) -> ModuleType:
        with _LOCK:
            self.module()
            modules = LocalModules(self.snapshot, rewrite)
            modules.builtins.update(builtins)
            self._copies.append(modules)
            return _run(self._source, modules)

    def unload(self) -> None:
        for modules in (self._modules, *self._copies):
            modules.forget()


_games: dict[Loadable, LoadedGame] = {}
"""The one that was used last comes last. A game that has been settled is here under each of its sources."""


def game_of(source: Loadable) -> LoadedGame:
    with _LOCK:
        if source in _games and _games[source].snapshot.problem:
            forget(source)
        game = _games.pop(source, None) or LoadedGame(source)
        game.snapshot.contents.update(source.dependencies.contents)
        keep(source, game)
        return game


def snapshot_if_loaded(source: Loadable) -> Snapshot | None:
    game = _games.get(source)
    return game.snapshot if game else None


def keep(source: Loadable, game: LoadedGame) -> None:
    with _LOCK:
        if _games.get(source, game) is not game:
            forget(source)
        _games[source] = game
        while len(_games) > _GAMES_KEPT:
            forget(next(iter(_games)))


def forget(source: Loadable) -> None:
    with _LOCK:
        game = _games.pop(source, None)
        if game and game not in _games.values():
            game.unload()


def forget_loaded_games() -> None:
    with _LOCK:
        for source in list(_games):
            forget(source)


def refuse_run_on_import() -> None:
    if _being_loaded:
        raise InputError('the file starts a run as it is read. Put that under `if __name__ == "__main__":`.')


class _TextLoader(SourceLoader):
    def __init__(self, source: Loadable) -> None:
        self._source = source

    def get_filename(self, fullname: str) -> str:
        return self._source.path

    def get_data(self, path: str) -> bytes:
        return text_to_load(self._source.text).encode()

    def is_package(self, fullname: str) -> bool:
        return False


def _run(source: Loadable, local_modules: LocalModules) -> ModuleType:
    package = "" if source.name.lower().endswith(".py") else source.name[: source.name.rfind(".") + 1]
    name = f"{package}_dicesim_game_{hashlib.sha256(source.text.encode()).hexdigest()[:16]}"
    if local_modules.rewrite:
        name += "_rewritten"
    loader = _TextLoader(source)
    module = sys.modules[name] = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
    vars(module)["__builtins__"] = local_modules.builtins
    show_in_tracebacks(source.path, source.text)
    _being_loaded.add(name)
    try:
        with local_modules.keeping_search_path():
            local_modules.run(loader, module)
        if problem := local_modules.snapshot.problem:  # The game has caught it.
            raise problem
    except BaseException as error:
        raise_if_interrupt(error)
        raise InputError(f"the game cannot be loaded.\n{source.explain(error)}") from None
    finally:
        _being_loaded.discard(name)
    return module
