"""The disk and the environment as one loaded game sees them. Each thing is looked up only once."""

import errno
import hashlib
import io
import os
import sqlite3
import threading
from contextlib import suppress
from dataclasses import replace
from importlib.util import decode_source
from pathlib import Path

from dicesim.core import limits
from dicesim.core.dependencies import FOLDER, MISSING, PRIVATE, SPECIAL, Dependencies, Lookup, is_inside
from dicesim.core.errors import DicesimError, InputError
from dicesim.core.privacy import is_private
from dicesim.own_game.loading.dependencies import databases, disk, variables

_Stamp = tuple[int, ...]


class Snapshot:
    """Starts from a sweep's answers, and takes any others from this machine's disk.

    On the driver, those others then join the sweep. A worker reports them, and its trials are not counted.
    """

    def __init__(self, known: Dependencies, import_root: str, salt: str) -> None:
        """`salt` goes into the hashes of environment variables."""
        self.known = known
        self.answers = dict(known.answers)
        self.contents = dict(known.contents)
        """These are the files that may be stored and sent."""
        self.working_folder = known.working_folder
        self.import_folders = [import_root] if import_root else []
        self.problem: DicesimError | None = None
        """It is kept, since the game may have caught it."""
        self._problem_may_pass = False
        """The game has opened a file that the driver does not yet know that it must send."""
        self._unsent: dict[str, bytes] = {}
        """These files were read from this machine's disk. They never leave this process."""
        self._sizes = dict(known.sizes)
        self._lookup_count = sum(lookup.kind != "open" for lookup in known.answers)
        self._opened: set[str] = set()
        self._written: set[str] = set()
        self._appended_to: set[str] = set()
        self._made_folders: set[str] = set()
        self._large: dict[str, tuple[str, _Stamp]] = {}
        self._lines: dict[str, list[str]] = {}
        self._merged_databases: dict[str, bytes] = {}
        self._salt = salt
        self._variables: dict[str, str | None] = {}
        """These are the values that the game has read or set. They never leave this process."""
        self._has_set_variables = False
        self._lock = threading.RLock()

    @property
    def has_written(self) -> bool:
        return bool(self._written) or self._has_set_variables

    def absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.working_folder, path))

    def covers(self, path: str) -> bool:
        """Returns False for what is installed, and for what the game has itself written."""
        if path in self._written or any(is_inside(path, folder) for folder in tuple(self._made_folders)):
            return False
        return Lookup("path", path) in self.answers or not disk.is_installed(path)

    def answer(self, lookup: Lookup) -> str:
        with self._lock:
            if lookup not in self.answers:
                if lookup.kind != "open":
                    self._lookup_count += 1
                if self._lookup_count > limits.GAME_LOOKUPS:
                    raise self._failure(
                        f"The game looks for over the limit of {limits.GAME_LOOKUPS:,} files, folders and "
                        "modules. Gather its data into fewer files."
                    )
                self.answers[lookup] = self._looked_up(lookup)
            return self.answers[lookup]

    def file(self, path: str, is_read: bool = True) -> bytes | str:
        """Returns a file's content, the path of a true copy if it is too large, or else FOLDER or SPECIAL."""
        answer = self.answer(Lookup("path", path))
        if answer == MISSING:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        if answer in (FOLDER, SPECIAL):
            return answer
        if is_read:
            self._opened.add(path)
            if answer not in self.known.stored:
                self.answer(Lookup("open", path))
        if answer in self.contents:
            return self.contents[answer]
        if answer not in self._unsent:
            place = self._true_copy(path, answer)
            if answer not in self._unsent:
                return place
            self._large.pop(path, None)  # The game sees these bytes, whatever happens to the file.
        return self._unsent[answer]

    def size(self, path: str) -> int | None:
        """Returns the size of a small file that was looked at. The file need not be on this machine."""
        return self._sizes.get(self.answer(Lookup("path", path)))

    def lines(self, path: str) -> list[str]:
        """Returns what `linecache` would, which is nothing for a file that cannot be read as text."""
        if path not in self._lines:
            text = ""
            if self.answer(Lookup("lines", path)) not in (MISSING, FOLDER, SPECIAL):
                found = self.file(path)
                with suppress(SyntaxError, UnicodeDecodeError):
                    text = decode_source(found if isinstance(found, bytes) else Path(found).read_bytes())
            self._lines[path] = [line.removesuffix("\n") + "\n" for line in io.StringIO(text)]
        return self._lines[path]

    def database(self, path: str) -> bytes | str:
        """It is like `file`, but includes the rows that are still in SQLite's write-ahead log."""
        digest = self.answer(Lookup("database", path))
        if not digest:
            return self.file(path)
        if digest in self.contents:
            return self.contents[digest]
        if digest not in self._merged_databases and self._merged_database(path) != digest:
            raise self._no_copy(path, is_there=bool(_stamp(path)))
        return self._merged_databases[digest]

    def variable(self, name: str) -> str | None:
        """A variable that was unset where the sweep began is unset everywhere."""
        if name not in self._variables:
            answer = self.answer(Lookup("variable", name))
            value = None if answer == MISSING else variables.given_value(name)
            if variables.hashed(name, value, self._salt) != answer:
                state = "is not set" if value is None else "has another value"
                raise self._failure(
                    f"The game reads the environment variable {name}, which {state} on this worker, so its "
                    "trials do not count. dicesim never sends a variable's value.\nStart every worker with "
                    "the value that the run has, or make it a parameter of the game."
                )
            self._variables[name] = value
        return self._variables[name]

    def known_variables(self) -> list[str]:
        """Returns the names of those that the game has read or set, and that have a value."""
        return [name for name, value in self._variables.items() if value is not None]

    def note_variable_set(self, name: str, value: str | None) -> None:
        self._variables[name] = value
        self._has_set_variables = True

    def refuse_changed_variables(self) -> None:
        """A stored sweep has no copy of a variable's value, so it can go on only under the same one."""
        for lookup, answer in self.known.answers.items():
            if lookup.kind == "variable" and self._looked_up(lookup) != answer:
                was = "was not set" if answer == MISSING else "had another value"
                raise InputError(
                    f"The game reads the environment variable {lookup.subject}, which {was} when these "
                    "trials were played.\nPut it back as it was, or run the sweep's own file to start afresh."
                )

    def refuse_whole_environment(self) -> None:
        raise self._failure(
            "The game goes through the whole environment, which differs from one process to the next.\n"
            'Read each variable by its name, as in os.environ.get("BONUS").'
        )

    def note_written(self, path: str, is_folder: bool = False, keeps_content: bool = False) -> None:
        """Looking for a file before writing it, as a log does, makes no dependency. Reading it does."""
        with self._lock:
            if keeps_content and os.path.isfile(path):
                self._appended_to.add(path)
            self._written.add(path)
            if is_folder:
                self._made_folders.add(path)
            if path not in self._opened and Lookup("path", path) not in self.known.answers:
                answer = self.answers.pop(Lookup("path", path), None)
                if answer is not None:
                    self._lookup_count -= 1

    def note_read_back(self, path: str) -> None:
        """A file that the game has only added to still holds what it held before, which is an input."""
        if path in self._appended_to:
            self.read_in_place(path)
            self._appended_to.discard(path)

    def read_in_place(self, path: str) -> None:
        """A file that the game also writes cannot be served from a copy, so the real one has to match."""
        self.file(path)
        if disk.read_path(path)[0] != self.answer(Lookup("path", path)):
            raise self._failure(
                f"The game both reads and writes {path}, which is no longer as it was when the sweep began.\n"
                "Open it only for reading, and write to another file."
            )

    def beyond(self, dependencies: Dependencies) -> list[Lookup]:
        with self._lock:
            return sorted(self.answers.keys() - dependencies.answers.keys())

    def check(self) -> None:
        """Raises an error unless every file that was served is still as it was hashed."""
        for path in list(self._large):
            self._true_copy(path, self.answers.get(Lookup("path", path), ""))
        if self.problem and not self._problem_may_pass:
            raise self.problem

    def settle(self, at_load: bool) -> Dependencies:
        """Returns all that has been looked up so far."""
        with self._lock:
            contents = {
                digest: self.contents[digest] for digest in self.contents.keys() & self.answers.values()
            }
            sizes = {
                answer: self._sizes[answer]
                for lookup, answer in self.answers.items()
                if answer in self._sizes and self.answers.get(Lookup("open", lookup.subject)) != PRIVATE
                if answer not in contents
            }
            self.known = replace(
                self.known,
                answers=dict(self.answers),
                stored=frozenset(contents),
                contents=contents,
                sizes=sizes,
            )
            if at_load:
                self.known = replace(self.known, at_load=self.known.digest)
            return self.known

    def _looked_up(self, lookup: Lookup) -> str:
        match lookup.kind:
            case "list":
                return disk.listing(lookup.subject)
            case "glob":
                return disk.matches(lookup)
            case "import":
                return disk.folder_of_module(lookup.subject, self.import_folders)
            case "module":
                return disk.module_ending(lookup.subject)
            case "variable":
                return variables.hashed(lookup.subject, variables.given_value(lookup.subject), self._salt)
            case "lines":
                return self.answer(Lookup("path", lookup.subject))
            case "database":
                return self._merged_database(lookup.subject)
            case "open":
                return self._store_unless_private(lookup.subject)
        answer, content = disk.read_path(lookup.subject)
        if content is not None:
            self._sizes[answer] = len(content)
            _add_if_there_is_room(self._unsent, answer, content)
        return answer

    def _store_unless_private(self, path: str) -> str:
        digest = self.answer(Lookup("path", path))
        if is_private(path, self.known.game_path):
            return PRIVATE
        if digest in self._unsent:
            _add_if_there_is_room(self.contents, digest, self._unsent[digest])
        elif digest in self._sizes:
            found, content = disk.read_path(path)
            if found == digest and content is not None:
                _add_if_there_is_room(self.contents, digest, content)
        return ""

    def _merged_database(self, path: str) -> str:
        try:
            content = databases.merged_with_log(path)
        except sqlite3.Error as error:
            raise self._failure(
                f"{path} cannot be read: {error}. Close the program that has it open."
            ) from None
        if content is None:
            return ""
        digest = hashlib.sha256(content).hexdigest()
        self._merged_databases[digest] = content
        if self.answer(Lookup("open", path)) != PRIVATE:
            _add_if_there_is_room(self.contents, digest, content)
        return digest

    def _true_copy(self, path: str, digest: str) -> str:
        """Finds a file that was not sent. It is hashed again whenever its size or times change."""
        if path in self._large and _stamp(self._large[path][0]) == self._large[path][1]:
            return self._large[path][0]
        places = [path]
        if is_inside(path, self.known.working_folder):
            places.append(os.path.abspath(os.path.relpath(path, self.known.working_folder)))
        for place in places:
            stamp = _stamp(place)
            found, content = disk.read_path(place)
            if found == digest:
                self._large[path] = (place, stamp)
                if content is not None:
                    _add_if_there_is_room(self._unsent, digest, content)
                return place
        raise self._no_copy(path, is_there=any(map(_stamp, places)))

    def _no_copy(self, path: str, is_there: bool) -> DicesimError:
        opening = Lookup("open", path)
        if self.answers.get(opening) == PRIVATE or is_private(path, self.known.game_path):
            cause = "is hidden or more private than the game's own file, so it is never stored or sent"
        elif self.answers.get(Lookup("path", path)) in self._sizes:
            cause = "was only hashed, since the game had not yet opened it or has too many files to store"
        else:
            cause = "is too large or too private to store or send"
        state = "differs from the one that the sweep began with" if is_there else "is missing"
        may_pass = self._problem_may_pass or not self.problem
        error = self._failure(
            f"{path} {cause}, and this machine's copy {state}.\n"
            "Put the same file there on every machine, or run the sweep's own file again to use a new one."
        )
        self._problem_may_pass = may_pass and opening in self.answers and opening not in self.known.answers
        return error

    def _failure(self, message: str) -> DicesimError:
        self.problem, self._problem_may_pass = DicesimError(message), False
        return self.problem


def _add_if_there_is_room(files: dict[str, bytes], digest: str, content: bytes) -> None:
    room = limits.STORED_FILES_BYTES - sum(map(len, files.values()))
    if len(content) <= min(room, limits.STORED_FILE_BYTES):
        files[digest] = content


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
