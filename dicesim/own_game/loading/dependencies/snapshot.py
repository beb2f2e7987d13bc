"""The disk as one loaded game sees it: each thing is looked up once, and never changes after that."""

import errno
import os
import threading
from dataclasses import replace

from dicesim.core import limits
from dicesim.core.dependencies import FOLDER, MISSING, SPECIAL, Dependencies, Lookup, is_inside
from dicesim.core.errors import DicesimError
from dicesim.own_game.loading.dependencies import disk

_Stamp = tuple[int, ...]


class Snapshot:
    """Starts from a sweep's answers, and takes any others from this machine's disk.

    On the driver, those others then join the sweep. A worker reports them, and its trials are not counted.
    """

    def __init__(self, known: Dependencies, import_root: str) -> None:
        self.known = known
        self.answers = dict(known.answers)
        self.contents = dict(known.contents)
        self.working_folder = known.working_folder
        self.import_folders = [import_root] if import_root else []
        self.problem: DicesimError | None = None
        """Kept, since the game may have caught it."""
        self._opened: set[str] = set()
        self._written: set[str] = set()
        self._made_folders: set[str] = set()
        self._large: dict[str, tuple[str, _Stamp]] = {}
        self._lock = threading.RLock()

    @property
    def has_written(self) -> bool:
        return bool(self._written)

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.working_folder, path))

    def covers(self, path: str) -> bool:
        """False for what is installed, and for what the game has itself written."""
        if path in self._written or any(is_inside(path, folder) for folder in tuple(self._made_folders)):
            return False
        return Lookup("path", path) in self.answers or not disk.is_installed(path)

    def answer(self, lookup: Lookup) -> str:
        with self._lock:
            if lookup not in self.answers:
                if len(self.answers) >= limits.GAME_LOOKUPS:
                    raise self._failure(
                        f"The game looks for over the limit of {limits.GAME_LOOKUPS:,} files, folders and "
                        "modules. Gather its data into fewer files."
                    )
                self.answers[lookup] = self._from_disk(lookup)
            return self.answers[lookup]

    def file(self, path: str, is_read: bool = True) -> bytes | str:
        """A file's content, or the path of a true copy if it is too large. Or else FOLDER or SPECIAL."""
        answer = self.answer(Lookup("path", path))
        if answer == MISSING:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if answer in (FOLDER, SPECIAL):
            return answer
        if is_read:
            self._opened.add(path)
        return self.contents[answer] if answer in self.contents else self._large_file(path, answer)

    def note_written(self, path: str, is_folder: bool = False) -> None:
        """Looking for a file before writing it, as a log does, makes no dependency. Reading it does."""
        with self._lock:
            self._written.add(path)
            if is_folder:
                self._made_folders.add(path)
            if path not in self._opened and Lookup("path", path) not in self.known.answers:
                self.answers.pop(Lookup("path", path), None)

    def beyond(self, dependencies: Dependencies) -> list[Lookup]:
        with self._lock:
            return sorted(self.answers.keys() - dependencies.answers.keys())

    def check(self) -> None:
        """Raises an error unless every file that was served is still as it was hashed."""
        for path in list(self._large):
            self._large_file(path, self.answers.get(Lookup("path", path), ""))
        if self.problem:
            raise self.problem

    def settle(self, at_load: bool) -> Dependencies:
        """All that has been looked up so far."""
        with self._lock:
            contents = {
                digest: self.contents[digest] for digest in self.contents.keys() & self.answers.values()
            }
            self.known = replace(
                self.known, answers=dict(self.answers), stored=frozenset(contents), contents=contents
            )
            if at_load:
                self.known = replace(self.known, at_load=self.known.digest)
            return self.known

    def _from_disk(self, lookup: Lookup) -> str:
        match lookup.kind:
            case "list":
                return disk.listing(lookup.subject)
            case "glob":
                return disk.matches(lookup)
            case "import":
                return disk.folder_of_module(lookup.subject, self.import_folders)
            case "module":
                return disk.module_ending(lookup.subject)
        answer, content = disk.read_path(lookup.subject)
        room = limits.STORED_FILES_BYTES - sum(map(len, self.contents.values()))
        if content is not None and len(content) <= room:
            self.contents[answer] = content
        return answer

    def _large_file(self, path: str, digest: str) -> str:
        """Hashed again whenever its size or times change."""
        if path in self._large and _stamp(self._large[path][0]) == self._large[path][1]:
            return self._large[path][0]
        places = [path]
        if is_inside(path, self.known.working_folder):
            places.append(os.path.abspath(os.path.relpath(path, self.known.working_folder)))
        for place in places:
            stamp = _stamp(place)
            if disk.read_path(place)[0] == digest:
                self._large[path] = (place, stamp)
                return place
        state = "differs from the one that the sweep began with" if any(map(_stamp, places)) else "is missing"
        raise self._failure(
            f"{path} is too large to store or send, and this machine's copy {state}.\n"
            "Put the same file there on every machine, or run the sweep's own file again to use a new one."
        )

    def _failure(self, message: str) -> DicesimError:
        self.problem = DicesimError(message)
        return self.problem


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
