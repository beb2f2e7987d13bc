"""Answers a game's lookups from this machine's disk, and tells the user's files from installed ones."""

import glob
import hashlib
import json
import os
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path, PurePath

import dicesim
from dicesim.core import limits
from dicesim.core.dependencies import FOLDER, MISSING, SPECIAL, Lookup, is_inside

PACKAGE, NAMESPACE = f"{os.sep}__init__.py", os.sep
_SYSTEM_FOLDERS = ("/dev", "/proc", "/sys", "/etc", "/usr/lib", "/usr/share")
_LEFT_BY_TOOLS = {"__pycache__", ".DS_Store", ".ipynb_checkpoints", "Thumbs.db"}
_DEEPEST_RESULTS = 3


def is_installed(path: str) -> bool:
    """Returns whether it belongs to a library, Python, dicesim or the system."""
    if "site-packages" in path or "dist-packages" in path:
        return True
    return any(is_inside(path, folder) for folder in _installed_folders())


@cache
def _installed_folders() -> tuple[str, ...]:
    python = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders = [*python, str(Path(sys.prefix, "share")), *dicesim.__path__, *_SYSTEM_FOLDERS]
    return tuple({*folders, *map(os.path.realpath, folders)})


def read_path(path: str) -> tuple[str, bytes | None]:
    """Returns the answer for a path, and the content if it is a file that is small enough to store."""
    if not os.path.isfile(path):
        return FOLDER if os.path.isdir(path) else SPECIAL if os.path.exists(path) else MISSING, None
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size > limits.STORED_FILE_BYTES:
                return hashlib.file_digest(file, "sha256").hexdigest(), None
            content = file.read()
    except OSError:
        return SPECIAL, None
    return hashlib.sha256(content).hexdigest(), content


def listing(folder: str) -> str:
    if not os.path.isdir(folder):
        return MISSING
    names = _without_by_products(folder, os.listdir(folder))
    return json.dumps({name: os.path.isdir(os.path.join(folder, name)) for name in names})


def matches(lookup: Lookup) -> str:
    """The pattern is JSON: the name of the function to ask, its own pattern, and its options."""
    function, pattern, options = json.loads(lookup.pattern)
    folder = Path(lookup.subject)
    if function == "iglob":
        found = glob.glob(pattern, root_dir=folder, **options)
    else:
        paths = (folder.rglob if function == "rglob" else folder.glob)(pattern, **options)
        found = [str(path.relative_to(folder)) for path in paths]
    return json.dumps(_without_by_products(lookup.subject, found))


def _without_by_products(folder: str, names: Iterable[str]) -> list[str]:
    """Otherwise a game that lists its own folder would start afresh because it has been run."""
    is_by_product = cache(lambda name: name.name in _LEFT_BY_TOOLS or _holds_results(Path(folder, name)))
    return sorted(
        name for name in names if not any(map(is_by_product, [PurePath(name), *PurePath(name).parents][:-1]))
    )


def _holds_results(path: Path, depth: int = _DEEPEST_RESULTS) -> bool:
    if not (depth and os.path.isdir(path) and os.access(path, os.R_OK)):
        return False
    if os.path.isdir(path / "ledger/sweeps"):
        return True
    inside = [child for child in path.iterdir() if child.name not in _LEFT_BY_TOOLS]
    return bool(inside) and all(_holds_results(child, depth - 1) for child in inside)


def module_ending(stem: str) -> str:
    """Returns what completes a module's path, in Python's order of preference, or else empty text."""
    endings = (PACKAGE, *EXTENSION_SUFFIXES, ".py")
    found = next((ending for ending in endings if os.path.isfile(stem + ending)), "")
    return found or (NAMESPACE if os.path.isdir(stem) else "")


def is_library(name: str) -> bool:
    """Takes a top-level module's name. As on `sys.path`, a user's `random.py` cannot shadow the real one."""
    if name in sys.stdlib_module_names or name in ("dicesim", "__main__"):
        return True
    # A module that is loaded may be another game's namesake, so only an installed one settles it.
    if is_installed(getattr(sys.modules.get(name), "__file__", None) or ""):
        return True
    spec = _spec_on_path(name)
    return spec is not None and not _local_folder(spec)


def folder_of_module(name: str, first: Sequence[str]) -> str:
    """Returns where a top-level local module is: in one of the folders `first`, or else on `sys.path`."""
    if is_library(name):
        return ""
    endings = {folder: module_ending(os.path.join(folder, name)) for folder in first}
    spec = _spec_on_path(name)
    on_path = [_local_folder(spec)] if spec else []
    modules = [folder for folder, ending in endings.items() if ending not in ("", NAMESPACE)]
    bare_folders = [folder for folder, ending in endings.items() if ending == NAMESPACE]
    in_order = [*modules, *(on_path if spec and spec.origin else []), *bare_folders, *on_path, ""]
    return in_order[0]


def _spec_on_path(name: str) -> ModuleSpec | None:
    PathFinder.invalidate_caches()
    specs = (finder.find_spec(name, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    return next(filter(None, specs), None)


def _local_folder(spec: ModuleSpec) -> str:
    """It is empty for an installed module, and for one that is no plain file, as in a zip archive."""
    place = next(iter(spec.submodule_search_locations or ()), spec.origin) or ""
    folder = os.path.dirname(os.path.abspath(place))
    if is_installed(place) or not module_ending(os.path.join(folder, spec.name)):
        return ""
    return "" if glob.glob(f"{glob.escape(spec.name)}-*.dist-info", root_dir=folder) else folder
