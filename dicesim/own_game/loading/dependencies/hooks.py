"""Wraps Python's file functions and its environment, so that a game's calls reach its snapshot.

This happens only in a process that dicesim has started to hold games. The wrappers stay there, and tell a
game's call by the stack. So there is no mode for an engine to forget to turn on, and a trial that opens
nothing pays nothing. An audit hook would slow every trial, and could see an `open` but not serve it.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import update_wrapper
from types import FrameType, MethodType
from typing import Any

from dicesim.own_game.loading.dependencies import environment_hooks, serving
from dicesim.own_game.loading.dependencies.frames import OWNER, direct_game

_EXEMPT_MODULES = (
    *("dicesim.", "importlib._bootstrap", "importlib.metadata.", "_frozen_importlib", "numba.", "llvmlite."),
    *("linecache.", "inspect.", "platform.", "sysconfig.", "ctypes.", "subprocess."),
    "matplotlib.font_manager.",
)
"""What these modules look up is no input of the game that called them."""
_HOUSEKEEPING = {("pathlib", "resolve"), ("pathlib", "mkdir"), ("os", "makedirs")}
"""These look at a path only to check their own work."""
_INSTALLING = threading.Lock()


def _import_module(owner: Any, real: serving.Real, name: str, package: str | None = None) -> Any:
    return owner.import_module(name, package)


def _find_spec(owner: Any, real: serving.Real, name: str, package: str | None = None) -> Any:
    return owner.find_spec(name, package)


def _spec_from_file(owner: Any, real: serving.Real, name: str, location: Any = None, **options: Any) -> Any:
    if str(location).endswith(".py") and owner.snapshot.covers(
        path := owner.snapshot.absolute(str(location))
    ):
        options.setdefault("loader", owner.loader(path))
    return real(name, location, **options)


_FOR_MODULES: dict[str, serving.Real] = {
    "importlib:import_module": _import_module,
    "importlib.util:find_spec": _find_spec,
    "importlib.util:spec_from_file_location": _spec_from_file,
}
_FOR_FILES: dict[str, serving.Real] = {
    "io:open builtins:open bz2:_builtin_open tarfile:bltn_open tokenize:_builtin_open": serving.open_file,
    "io:open_code": serving.open_code,
    "os:open": serving.open_descriptor,
    "os:stat os:lstat": serving.status,
    "os:access os.path:exists os.path:lexists os.path:isfile os.path:isdir": serving.is_there,
    "os:listdir": serving.list_names,
    "os:scandir": serving.list_entries,
    "glob:iglob": serving.glob_names,
    "pathlib:Path.glob pathlib:Path.rglob": serving.glob_paths,
    "os:mkdir": serving.make_folder,
    "os:rename os:replace": serving.rename,
    "os:getcwd": serving.working_folder,
    "os:chdir": serving.change_folder,
    "os.path:expanduser": serving.expand_home,
    "os.path:realpath": serving.real_path,
    "sqlite3:connect sqlite3.dbapi2:connect": serving.connect,
    "linecache:getline": serving.cached_line,
    "linecache:getlines": serving.cached_lines,
    "dotenv.main:resolve_variables": environment_hooks.expand_dotenv,
    "numba.core.dispatcher:Dispatcher.enable_caching": serving.no_caching,
}


class _Hook:
    """It is an object, since a function would turn into a method where a class keeps a builtin."""

    __name__: str

    def __init__(self, real: serving.Real, served: serving.Real, module: str) -> None:
        update_wrapper(self, real)
        self.__module__ = module
        self.real = real
        self._served = served
        self._is_for_modules = served in _FOR_MODULES.values()

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        caller = sys._getframe().f_back
        if self.__module__ == "linecache":  # Warnings and tracebacks use it too, to show code.
            owner = direct_game(caller)
        else:
            owner = _calling_game(caller, self._served in (serving.status, serving.is_there))
        if owner is None:
            return self.real(*args, **options)
        return self._served(owner if self._is_for_modules else owner.snapshot, self.real, *args, **options)

    def __reduce__(self) -> str:
        return self.__name__


class _MethodHook(_Hook):
    def __get__(self, instance: Any, kind: Any = None) -> Any:
        return self if instance is None else MethodType(self, instance)


_hooks: dict[Callable[..., Any], _Hook] = {}
"""They are listed by the function that each wraps."""


def is_game_process() -> bool:
    """Returns whether dicesim started this process to hold games, as it does the guard's and the probe's."""
    main = getattr(sys.modules.get("__main__"), "__spec__", None)
    return main is not None and main.name.startswith("dicesim.own_game.")


def install() -> None:
    """Wraps the functions of the modules that are loaded so far. In any other process it does nothing."""
    if not is_game_process():
        return
    with _INSTALLING:
        environment_hooks.install()
        for places, served in (_FOR_FILES | _FOR_MODULES).items():
            for place in places.split():
                _wrap(*place.split(":"), served=served)
        # NumPy keeps its own reference to `open`.
        openers = getattr(sys.modules.get("numpy.lib._datasource"), "_file_openers", None)
        getattr(openers, "_file_openers", {})[None] = open


def _wrap(module: str, name: str, *, served: serving.Real) -> None:
    class_name, _, name = name.rpartition(".")
    holder = getattr(sys.modules.get(module), class_name, None) if class_name else sys.modules.get(module)
    real = getattr(holder, name, None)
    if real is None or isinstance(real, _Hook):
        return
    if real not in _hooks:
        _hooks[real] = (_MethodHook if class_name else _Hook)(real, served, module)
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if real in able:
            able.add(_hooks[real])
    setattr(holder, name, _hooks[real])


def _calling_game(frame: FrameType | None, is_a_look: bool) -> Any:
    while frame:
        if owner := frame.f_builtins.get(OWNER):
            return owner
        module = f"{frame.f_globals.get('__name__')}."
        if module.startswith(_EXEMPT_MODULES) and not _passes_a_call_on(frame):
            return None
        if is_a_look and (module.partition(".")[0], frame.f_code.co_name) in _HOUSEKEEPING:
            return None
        frame = frame.f_back
    return None


def _passes_a_call_on(frame: FrameType) -> bool:
    """`tempfile` makes the game's files from inside `open`, and Numba's decorator acts for the game."""
    if frame.f_globals.get("__name__") == "numba.core.decorators":
        return True
    return frame.f_code in (_Hook.__call__.__code__, serving.open_file.__code__)
