"""Finds the source that a sweep names as `game.py:function` or `package.module:function`."""

import os
from importlib.util import find_spec
from pathlib import Path

from dicesim.core.datafiles import DataFiles
from dicesim.core.dependencies import Dependencies
from dicesim.core.errors import InputError
from dicesim.own_game.loading.dependencies import disk
from dicesim.own_game.loading.source import Source


def names_a_function(model: str) -> bool:
    return ":" in model


def find_source(model: str, files: DataFiles) -> Source:
    """For a stored sweep, it uses nothing but the stored copy."""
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
    """Returns a file's own folder. For a module it is the sweep's, or else the one that holds its package."""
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
