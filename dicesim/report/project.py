"""Lays out a stored sweep and its files as a folder in which it runs again, with the same dice.

A game's dice depend on the bytes of its files and on where they lie from its own, so both are kept.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources import files as package_files
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import dicesim
from dicesim.analysis.results import Results
from dicesim.core import limits
from dicesim.core.dependencies import FOLDER, MISSING, SPECIAL, Dependencies, Lookup
from dicesim.core.privacy import is_private
from dicesim.core.text import listed
from dicesim.own_game.loading.dependencies.disk import is_installed
from dicesim.own_game.loading.migrations import text_to_load
from dicesim.store.game_files import FILES, read_copy
from dicesim.sweep.resolved import ResolvedSweep

_SHIPPED_GAMES = "dicesim.configs.games."
_PRIVATE = "It is private, so it is never copied."
_MOST_TOO_LARGE = 3
"""Once so many files have proved too large, no more are read."""


class ProjectFile(NamedTuple):
    path: str
    content: bytes | None
    why_absent: str = ""


@dataclass
class Project:
    """Paths start from the project's own folder."""

    sweep: dict[str, Any]
    sweep_path: str = "sweep.yaml"
    working_folder: str = "."
    import_folders: list[str] = field(default_factory=list)
    files: list[ProjectFile] = field(default_factory=list)
    """A user's game comes first."""
    blanks: dict[str, bool] = field(default_factory=dict)
    """These need only exist, because the game sees their names. Each says whether it is a folder."""
    installed: list[ProjectFile] = field(default_factory=list)
    """These are for reading. A run finds them in their package."""
    notes: list[str] = field(default_factory=list)


def project_of(results: Results) -> Project:
    sweep = results.sweep
    if not sweep.holds_code:
        return _with_data_files(sweep)
    name = str(sweep.as_run()["model"]).rpartition(":")[0].strip()
    known = sweep.dependencies or Dependencies(f"/{_module_file(name)}", "/", "/")
    if not _is_file(name) and (name.startswith("dicesim.") or is_installed(known.game_path)):
        project = _of_own_game(results, known, name, is_local=False)
        project.installed = [ProjectFile(name, sweep.files[name].encode()), *_shipped_helpers(sweep, name)]
        package = name.partition(".")[0]
        project.notes.insert(0, f"The game is part of the package {package}. Install the version that ran.")
        return project
    project = _of_own_game(results, known, name, is_local=True)
    if sweep.dependencies is None:
        project.notes.append(
            "The release that ran this kept no record of any other file that the game needs."
        )
    return project


def _is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def _module_file(name: str) -> str:
    return posixpath.basename(name) if _is_file(name) else f"{name.replace('.', '/')}.py"


def _stays_inside(name: str) -> bool:
    return not re.match(r"[/~]|\w:", name) and "\\" not in name and ".." not in name.split("/")


def _with_data_files(sweep: ResolvedSweep) -> Project:
    """A built-in model goes by a file's content alone, so one from elsewhere can be moved in."""
    project, moved = Project(sweep.as_run()), dict[str, str]()
    taken = {posixpath.normpath(name) for name in sweep.files}
    for name, text in sweep.files.items():
        path = posixpath.normpath(name)
        if not _stays_inside(name):
            path = moved[name] = _free_path(re.split(r"[/\\]", name)[-1], taken)
            taken.add(path)
        is_hidden = any(re.match(r"\.[^.]", part) for part in re.split(r"[/\\]", name))
        project.files.append(
            ProjectFile(path, None, _PRIVATE) if is_hidden else ProjectFile(path, text.encode())
        )
    project.sweep, project.sweep_path = _renamed(project.sweep, moved), _free_path("sweep.yaml", taken)
    return project


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    return names.get(value.strip(), value) if isinstance(value, str) else value


def _free_path(path: str, taken: Iterable[str]) -> str:
    folder, name = posixpath.split(path)
    while posixpath.join(folder, name).casefold() in {each.casefold() for each in taken}:
        name = f"_{name}"
    return posixpath.join(folder, name)


def _shipped_helpers(sweep: ResolvedSweep, name: str) -> Iterator[ProjectFile]:
    """A shipped game's other files are not stored. This dicesim has them, if it is the one that ran."""
    package, _, module = name.removeprefix(_SHIPPED_GAMES).partition(".")
    if not (name.startswith(_SHIPPED_GAMES) and module and package.isidentifier()):
        return
    folder = package_files("dicesim.configs") / "games" / package
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name) if folder.is_dir() else []
    contents = {entry.name: entry.read_bytes() for entry in entries if entry.is_file()}
    is_same_game = contents.pop(f"{module}.py", None) == sweep.files[name].encode()
    if is_same_game and sweep.libraries.get("dicesim") == dicesim.__version__:
        yield from (ProjectFile(f"{package}/{each}", content) for each, content in contents.items())
    else:
        yield ProjectFile(f"{package}/", None, "Its other files are those of the dicesim that ran.")


def _posix(path: str) -> PurePosixPath:
    """The sweep may have run on Windows, wherever its report is written."""
    if re.match(r"\w:\\|\\\\", path):
        path = path.replace("\\", "/")
    return PurePosixPath(posixpath.normpath("/" + path.lstrip("/")))


def _common(paths: Iterable[PurePosixPath]) -> PurePosixPath:
    return PurePosixPath(posixpath.commonpath(list(paths)))


class _Surroundings:
    """Tells what belongs to a game's project from what merely lies on the same disk."""

    def __init__(self, known: Dependencies, sweep_folder: PurePosixPath) -> None:
        self._home, self.working_folder = _posix(known.home), _posix(known.working_folder)
        self.import_folders = sorted(
            {_posix(found) for lookup, found in known.answers.items() if lookup.kind == "import" and found}
        )
        self._anchors = [sweep_folder, *self.import_folders]
        data = [
            _posix(lookup.subject)
            for lookup in known.answers
            if lookup.kind in ("path", "list", "glob") and not lookup.subject.endswith(".py")
        ]
        # The working folder matters only if the game may have named a file from there.
        is_used = any(path.is_relative_to(self.working_folder) for path in data)
        if is_used or (data and self.holds(self.working_folder)):
            self._anchors.append(self.working_folder)
        else:
            self.working_folder = sweep_folder

    def holds(self, path: PurePosixPath) -> bool:
        for anchor in self._anchors:
            shared = _common([anchor, path])
            if anchor in (path, path.parent) or not self._home.is_relative_to(shared):
                return True
            if shared == anchor and anchor != PurePosixPath("/"):
                return True
        return False

    def root(self, folders: Iterable[PurePosixPath]) -> PurePosixPath:
        return _common([*self._anchors, *folders])


def _of_own_game(results: Results, known: Dependencies, name: str, is_local: bool) -> Project:
    sweep, game = results.sweep, _posix(known.game_path)
    written = sweep.as_run()
    if not is_local:
        depth = 0
    elif not _is_file(name):
        depth = name.count(".") + (game.name == "__init__.py")
    elif _stays_inside(name):
        depth = posixpath.normpath(name).count("/")
    else:
        depth, written["model"] = 0, f"{game.name}:{sweep.model.partition(':')[2]}"
    sweep_folder = (
        game.parents[min(depth, len(game.parents) - 1)] if is_local else _posix(known.working_folder)
    )
    around = _Surroundings(known, sweep_folder)
    found = {_posix(file.path): file for file in _files_read(results, known, around)}
    if is_local:
        own = found.pop(game, None)
        text = text_to_load(sweep.files[name]).encode()
        found = {game: own if own and own.content else ProjectFile(str(game), text)} | found
    names = {path: is_folder for path, is_folder in _names_seen(known) if around.holds(path)}
    root = around.root(path.parent for path in [*filter(around.holds, found), *names] if path != sweep_folder)

    def shown(path: PurePosixPath) -> str:
        return posixpath.relpath(path, root)

    blanks = {shown(path): is_folder for path, is_folder in names.items() if path not in found}
    files = [file._replace(path=shown(path)) for path, file in found.items()]
    # A game that lists the sweep's folder saw the sweep's file there, under the name that it had.
    seen_sweeps = [path for path in names if path.parent == sweep_folder and path not in found]
    seen_sweeps = [path for path in seen_sweeps if path.suffix in (".yaml", ".yml") and not names[path]]
    sweep_path = shown(
        min(seen_sweeps, key=lambda path: path.stem != sweep.name, default=sweep_folder / "sweep.yaml")
    )
    blanks.pop(sweep_path, None)
    project = Project(
        written,
        _free_path(sweep_path, [file.path for file in files]),
        shown(around.working_folder),
        [shown(folder) for folder in around.import_folders if folder != sweep_folder],
        files,
        blanks,
        notes=list(_notes(known)),
    )
    if not seen_sweeps and any(k.kind == "list" and _posix(k.subject) == sweep_folder for k in known.answers):
        project.notes.append(
            "The game lists the folder that now holds the sweep's file, so its dice will differ."
        )
    if root.name and any(f"{root}/".encode() in (file.content or b"") for file in files):
        project.notes.append(f"The game may name its files by their full paths, which began with {root}.")
    return project


def _files_read(results: Results, known: Dependencies, around: _Surroundings) -> Iterator[ProjectFile]:
    """Modules come first, so that data cannot crowd them out."""
    digests = {
        lookup.subject: known.answers.get(Lookup("database", lookup.subject)) or answer
        for lookup, answer in known.answers.items()
        if lookup.kind == "path" and answer not in (MISSING, FOLDER, SPECIAL)
    }
    # An earlier release stored even private files, and did not note which were fit to share.
    cleared = {digest for path, digest in digests.items() if known.answers.get(Lookup("open", path)) == ""}
    private, room, too_large = known.private_paths, limits.FILE_BYTES_IN_THE_REPORT, 0
    for path in sorted(digests, key=lambda path: (not path.endswith(".py"), path)):
        digest, content = digests[path], None
        copy = f"The results folder has it as {FILES}/{digest}."
        if path in private or is_private(path, known.game_path):
            why = _PRIVATE
        elif digest not in known.stored:
            why = "It was not stored, since it is very large or the game only looked for it."
        elif digest not in cleared:
            why = f"An earlier release stored it, and did not note whether it is private. {copy}"
        elif not around.holds(_posix(path)):
            why = f"It was outside the game's project, at {path}. {copy}"
        elif too_large >= _MOST_TOO_LARGE:
            why = f"This page has no room for it. {copy}"
        elif (content := read_copy(results.storage, digest)) is None:
            why = "Its stored copy is damaged, or has been deleted."
        elif len(content) > room:
            why, content, too_large = f"This page has no room for it. {copy}", None, too_large + 1
        else:
            why, room = "", room - len(content)
        yield ProjectFile(path, content, why)


def _names_seen(known: Dependencies) -> Iterator[tuple[PurePosixPath, bool]]:
    """Yields the folders that the game met and the names that it listed, and whether each is a folder."""
    game = _posix(known.game_path)
    for lookup, answer in sorted(known.answers.items(), key=lambda pair: pair[0].kind != "glob"):
        if lookup.kind not in ("path", "list", "glob") or answer == MISSING:
            continue
        place = _posix(lookup.subject)
        if (answer == FOLDER or lookup.kind == "list") and not game.is_relative_to(place):
            yield place, True
        if lookup.kind == "path":
            continue
        names = json.loads(answer)
        for name in names:
            path = _posix(f"{place}/{name}")
            yield path, names[name] if lookup.kind == "list" else name.endswith("/")


def _notes(known: Dependencies) -> Iterator[str]:
    variables = {
        lookup.subject: found for lookup, found in known.answers.items() if lookup.kind == "variable"
    }
    if given := sorted(name for name, found in variables.items() if found != MISSING):
        names = listed(given, most=len(given))
        yield f"Set these environment variables as they were, since their values are not stored: {names}."
    if unset := sorted(name for name, found in variables.items() if found == MISSING):
        yield f"Leave these environment variables unset: {listed(unset, most=len(unset))}."
    if any(lookup.kind == "database" and found for lookup, found in known.answers.items()):
        yield "A database was copied with the rows of its write-ahead log merged in, so the dice may differ."
