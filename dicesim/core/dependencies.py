"""What a user's game has read, as plain data: its files, folders, modules and environment variables."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, Self

MISSING, FOLDER, SPECIAL = "missing", "folder", "special"
"""These say what stands at a path that is no readable file. A pipe, for one, is special."""
PRIVATE = "private"
_STREAM_DIGITS = 32
_KINDS_OF_FILE = ("path", "lines", "database")
_KINDS_ONCE_UNWATCHED = ("variable", "lines", "database")
"""Stored trials may have read these without a record, if dicesim did not yet watch for them."""
_NAMES_SHOWN = 3


class Lookup(NamedTuple):
    """One thing that a game asked of the disk or the environment. The answer is text.

    path:     a file's SHA-256, or one of the three words above.
    lines:    the same, for a file that is read through `linecache`.
    open:     PRIVATE for a file that may not be stored, or else empty. A file without this lookup was only
              looked at, and is not stored either. It is no part of a key.
    database: the SHA-256 of an SQLite database merged with its write-ahead log; empty if it has no log.
    list:     JSON that says, for each name in a folder, whether it is a folder.
    glob:     JSON with the paths that match `pattern`, from a folder.
    import:   the folder that holds a top-level module; empty if the module is not local.
    module:   what completes a module's path, such as `.py`; empty if nothing does.
    variable: a salted hash of an environment variable's value, or MISSING if it is not set.
    """

    kind: str
    subject: str
    """It is an absolute path, or the name of an import or a variable."""
    pattern: str = ""


@dataclass(frozen=True)
class Dependencies:
    game_path: str
    working_folder: str
    home: str
    """The game sees these three as they were on the driver, wherever it runs. None is part of a key."""
    answers: Mapping[Lookup, str] = field(default_factory=dict, hash=False)
    at_load: str = ""
    """It is the `digest` just after the game's file was run. It seeds the dice, as later answers do not."""
    stored: frozenset[str] = frozenset()
    """These are the files that are stored and sent, by SHA-256."""
    contents: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """It holds those files, where they are at hand."""
    watched_every_kind: bool = True
    """It is False in a stored sweep whose run did not watch for `_KINDS_ONCE_UNWATCHED`."""
    sizes: Mapping[str, int] = field(default_factory=dict, hash=False)
    """It gives the size of each small file that is not stored, so that a worker can look at it."""

    @property
    def folder(self) -> str:
        return os.path.dirname(self.game_path)  # noqa: PTH120

    @cached_property
    def identity(self) -> list[tuple[str, ...]]:
        """Returns the answers that can change a trial, under names that survive a move of the project."""
        found = sorted((self.label(lookup), lookup, answer) for lookup, answer in self.answers.items())
        return [
            (label, lookup.kind, lookup.pattern, "local" if lookup.kind == "import" else answer)
            for label, lookup, answer in found
            if answer not in ("", SPECIAL)
            and lookup.kind != "open"
            and not (answer == FOLDER and is_inside(self.folder, lookup.subject))
        ]

    @cached_property
    def digest(self) -> str:
        """It is empty for a game that depends on nothing."""
        return hashlib.sha256(json.dumps(self.identity).encode()).hexdigest()[:32] if self.identity else ""

    @cached_property
    def stored_paths(self) -> dict[str, set[str]]:
        """Returns where each stored file came from, by SHA-256."""
        paths: dict[str, set[str]] = {digest: set() for digest in self.stored}
        for lookup, answer in self.answers.items():
            if lookup.kind in _KINDS_OF_FILE and answer in paths:
                paths[answer].add(lookup.subject)
        return paths

    @property
    def private_paths(self) -> set[str]:
        return {
            lookup.subject
            for lookup, answer in self.answers.items()
            if lookup.kind == "open" and answer == PRIVATE
        }

    def shown_path(self, path: str) -> str:
        """Returns a path from the game's folder, or the whole path of a file that is outside it."""
        return self.label(Lookup("path", path)) if is_inside(path, self.folder) else path

    def label(self, lookup: Lookup) -> str:
        if lookup.kind in ("import", "variable"):
            return lookup.subject
        if is_inside(lookup.subject, self.folder):
            return PurePath(lookup.subject).relative_to(self.folder).as_posix()
        return ".." if lookup.kind in ("list", "glob") else f"../{PurePath(lookup.subject).name}"

    def extends(self, earlier: "Dependencies") -> bool:
        """Returns whether it only adds to `earlier`, so that the trials played under that are its own too."""
        places = [(each.game_path, each.working_folder, each.home) for each in (self, earlier)]
        return places[0] == places[1] and all(
            self.answers.get(lookup) == answer
            for lookup, answer in earlier.answers.items()
            if lookup.kind != "open"
        )

    def adds_what_went_unwatched(self, earlier: "Dependencies") -> bool:
        """Returns whether it has a lookup that the trials stored under `earlier` may have made unnoticed."""
        known = {(label, kind) for label, kind, _, _ in earlier.identity}
        return any(
            kind in _KINDS_ONCE_UNWATCHED and (label, kind) not in known
            for label, kind, _, _ in self.identity
        )

    def files_not_in(self, earlier: "Dependencies | None") -> str:
        """Names a few of the new or changed inputs, for a message. It is empty if there are none."""
        new = set(self.identity) - set(earlier.identity if earlier else ())
        names = sorted({label for label, kind, _, _ in new if kind in _KINDS_OF_FILE})
        names += sorted(
            f"the environment variable {label}" for label, kind, _, _ in new if kind == "variable"
        )
        names = names or sorted(
            {f"the folder {label}" for label, kind, _, _ in new if kind in ("list", "glob")}
        )
        shown = ", ".join(names[:_NAMES_SHOWN])
        if len(names) > _NAMES_SHOWN:
            return f"{shown} and {len(names) - _NAMES_SHOWN:,} more"
        return shown

    def to_json(self) -> dict[str, Any]:
        values: dict[str, Any] = {
            "game_path": self.game_path,
            "working_folder": self.working_folder,
            "home": self.home,
            "answers": sorted([*lookup, answer] for lookup, answer in self.answers.items()),
            "at_load": self.at_load,
            "stored": sorted(self.stored),
            "watched_every_kind": self.watched_every_kind,
        }
        if self.sizes:
            values["sizes"] = dict(sorted(self.sizes.items()))
        return values

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Self:
        answers = {Lookup(*lookup): answer for *lookup, answer in values["answers"]}
        places = values["game_path"], values["working_folder"], values["home"]
        watched_every_kind = values.get("watched_every_kind", False)
        stored, sizes = frozenset(values["stored"]), values.get("sizes", {})
        return cls(*places, answers, values["at_load"], stored, {}, watched_every_kind, sizes)


def stream_key(key: str) -> str:
    """Returns the part of a cell's key that seeds its dice."""
    return key[:_STREAM_DIGITS]


def key_with(key: str, dependencies: Dependencies) -> str:
    """The rest names what the game depends on, so a file that is met late changes the key and no throw."""
    return stream_key(key) + dependencies.digest


def is_inside(path: str, folder: str) -> bool:
    """Both are absolute and normalised. A folder is inside itself."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
