"""Python's file functions as a game meets them. Each takes the game's snapshot, then the real function.

Copies are written only to temporary files, whose names owe nothing to what the game or a sweep calls them.
"""

import errno
import glob
import hashlib
import json
import os
import stat
import tempfile
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

from dicesim.core.dependencies import FOLDER, MISSING, SPECIAL, Lookup
from dicesim.own_game.loading.dependencies.snapshot import Snapshot

Real = Callable[..., Any]
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT


def _covered(snapshot: Snapshot, path: Any, options: dict[str, Any]) -> str | None:
    """Returns the absolute path, unless the real disk is to answer for it."""
    if not isinstance(path, str | bytes | os.PathLike) or options.get("dir_fd") is not None:
        return None
    absolute = snapshot.absolute(os.fsdecode(path))
    return absolute if os.fspath(path) and snapshot.covers(absolute) else None


def open_file(snapshot: Snapshot, real: Real, file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
    path = _covered(snapshot, file, {})
    if path and set(mode) & set("wax"):
        snapshot.note_written(path, keeps_content="a" in mode)
    elif path and "+" in mode:
        snapshot.read_in_place(path)
        snapshot.note_written(path)
    elif path and (found := snapshot.file(path)) not in (FOLDER, SPECIAL):
        options["opener"] = lambda *_: _descriptor(found)
    elif not path and set(mode).isdisjoint("wax"):
        _note_reading(snapshot, file)
    opened = real(file, mode, *args, **options)
    if "a" in mode and "+" in mode:
        _note_reading_on_seek(snapshot, file, opened)
    return opened


def _note_reading(snapshot: Snapshot, file: Any) -> None:
    if isinstance(file, str | bytes | os.PathLike):
        snapshot.note_read_back(snapshot.absolute(os.fsdecode(file)))


def _note_reading_on_seek(snapshot: Snapshot, file: Any, opened: Any) -> None:
    """Mode `a+` is often used for a log. It starts at the file's end, so a game must seek to read."""
    reference, real_seek = weakref.ref(opened), type(opened).seek

    def seek(*args: Any) -> Any:
        _note_reading(snapshot, file)
        return real_seek(reference(), *args)

    opened.seek = seek


def open_code(snapshot: Snapshot, real: Real, path: str) -> Any:
    return open_file(snapshot, open, path, "rb")


def open_descriptor(snapshot: Snapshot, real: Real, path: Any, flags: int, *args: Any, **options: Any) -> Any:
    absolute = _covered(snapshot, path, options)
    if absolute and flags & _WRITING:
        snapshot.note_written(absolute, keeps_content=not flags & (os.O_TRUNC | os.O_EXCL))
    elif absolute and (found := snapshot.file(absolute)) not in (FOLDER, SPECIAL):
        return _descriptor(found)
    if not flags & os.O_WRONLY:
        _note_reading(snapshot, path)
    return real(path, flags, *args, **options)


def _descriptor(found: bytes | str) -> int:
    """Opens a real file, which libraries can map or read from C. It has no name, so a crash leaves none."""
    if isinstance(found, str):
        return os.open(found, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    with tempfile.TemporaryFile() as copy:
        copy.write(found)
        copy.seek(0)
        return os.dup(copy.fileno())


def named_copy(found: bytes | str) -> str:
    if isinstance(found, str):
        return found
    path = Path(_temporary_folder().name, hashlib.sha256(found).hexdigest())
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as copy:
            copy.write(found)
        Path(copy.name).replace(path)
    return str(path)


@cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dicesim-", ignore_cleanup_errors=True)


def connect(snapshot: Snapshot, real: Real, database: Any, *args: Any, **options: Any) -> Any:
    """An SQLite database that exists is data, and is served read-only."""
    name = os.fsdecode(database)
    if options.get("uri"):
        name = name.removeprefix("file:").partition("?")[0]
    path = None if name == ":memory:" else _covered(snapshot, name, {})
    if path and snapshot.answer(Lookup("path", path)) not in (MISSING, FOLDER, SPECIAL):
        connection = real(named_copy(snapshot.database(path)), *args, **options)
        connection.execute("PRAGMA query_only = ON")
        return connection
    if path:
        snapshot.note_written(path)
    return real(database, *args, **options)


def cached_lines(snapshot: Snapshot, real: Real, filename: Any, module_globals: Any = None) -> list[str]:
    path = _covered(snapshot, filename, {})
    if not path:
        return list(real(filename, module_globals))
    return list(snapshot.lines(path))


def cached_line(
    snapshot: Snapshot, real: Real, filename: Any, lineno: int, module_globals: Any = None
) -> str:
    path = _covered(snapshot, filename, {})
    if not path:
        return str(real(filename, lineno, module_globals))
    lines = snapshot.lines(path)
    return lines[lineno - 1] if 1 <= lineno <= len(lines) else ""


def status(snapshot: Snapshot, real: Real, path: Any, **options: Any) -> Any:
    """A file that is only looked at is hashed whole, since a library may go on to read it from C."""
    absolute = _covered(snapshot, path, options)
    if not absolute:
        return real(path, **options)
    mode, size = stat.S_IFREG | 0o644, snapshot.size(absolute)
    if size is None:
        found = snapshot.file(absolute, is_read=False)
        if isinstance(found, bytes):
            size = len(found)
        elif found == FOLDER:
            mode, size = stat.S_IFDIR | 0o755, 0
        else:
            return real(path if found == SPECIAL else found, **options)
    inode = int.from_bytes(hashlib.sha256(os.fsencode(absolute)).digest()[:7])
    return os.stat_result((mode, inode, 0, 1, 0, 0, size, 0, 0, 0, 0.0, 0.0, 0.0, 0, 0, 0))


def is_there(snapshot: Snapshot, real: Real, path: Any, *args: Any, **options: Any) -> Any:
    """Serves `os.access`, `os.path.exists` and their like, which on Windows do not go through `os.stat`."""
    absolute = _covered(snapshot, path, options)
    answer = snapshot.answer(Lookup("path", absolute)) if absolute else SPECIAL
    if answer == SPECIAL:
        return real(path, *args, **options)
    if "isdir" in real.__name__:
        return answer == FOLDER
    return answer not in ((MISSING, FOLDER) if "isfile" in real.__name__ else (MISSING,))


def list_names(snapshot: Snapshot, real: Real, path: Any = ".") -> Any:
    folder = _covered(snapshot, path, {})
    return list(_listing(snapshot, folder)) if folder else real(path)


def list_entries(snapshot: Snapshot, real: Real, path: Any = ".") -> Any:
    if not (folder := _covered(snapshot, path, {})):
        return real(path)
    listing = _listing(snapshot, folder).items()
    return _Entries(_Entry(name, os.path.join(path, name), is_folder) for name, is_folder in listing)


def _listing(snapshot: Snapshot, folder: str) -> dict[str, bool]:
    answer = snapshot.answer(Lookup("list", folder))
    if answer == MISSING:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
    return dict(json.loads(answer))


class _Entry(NamedTuple):
    """Stands for an `os.DirEntry`, which cannot be made."""

    name: str
    path: str
    is_folder: bool

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self.is_folder

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return not self.is_folder

    def is_symlink(self) -> bool:
        return False

    def is_junction(self) -> bool:
        return False

    @property
    def stat(self) -> Real:
        return partial(os.stat, self.path)  # Called from the game's own frame, so it is served too.


class _Entries:
    def __init__(self, entries: Iterator[_Entry]) -> None:
        self._entries = entries

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def close(self, *_: object) -> None:
        """There is nothing to release."""

    __enter__, __exit__ = __iter__, close


def glob_names(snapshot: Snapshot, real: Real, pathname: Any, *, root_dir: Any = None, **options: Any) -> Any:
    """Only the matches are a dependency, so other files may come and go in the folder."""
    head, pattern = os.path.split(os.fsdecode(pathname))
    while glob.has_magic(head):
        head, last = os.path.split(head)
        pattern = os.path.join(last, pattern)
    if not (folder := _covered(snapshot, os.path.join(root_dir or ".", head), options)):
        return real(pathname, root_dir=root_dir, **options)
    options = {name: True for name, value in sorted(options.items()) if value}
    return iter([os.path.join(head, name) for name in _matches(snapshot, folder, "iglob", pattern, options)])


def glob_paths(snapshot: Snapshot, real: Real, path: PurePath, pattern: Any, **options: Any) -> Any:
    if not (folder := _covered(snapshot, path, {})):
        return real(path, pattern, **options)
    return iter([path / name for name in _matches(snapshot, folder, real.__name__, str(pattern), options)])


def _matches(snapshot: Snapshot, folder: str, *question: Any) -> list[str]:
    return list(json.loads(snapshot.answer(Lookup("glob", folder, json.dumps(question)))))


def make_folder(snapshot: Snapshot, real: Real, path: Any, *args: Any, **options: Any) -> None:
    real(path, *args, **options)
    if folder := _covered(snapshot, path, options):
        snapshot.note_written(folder, is_folder=True)


def rename(snapshot: Snapshot, real: Real, src: Any, dst: Any, **options: Any) -> None:
    real(src, dst, **options)
    if path := _covered(snapshot, dst, {}):
        snapshot.note_written(path)


def working_folder(snapshot: Snapshot, real: Real) -> str:
    return snapshot.working_folder


def change_folder(snapshot: Snapshot, real: Real, path: Any) -> None:
    if not isinstance(path, int):
        snapshot.working_folder = path = snapshot.absolute(os.fsdecode(path))
    with suppress(FileNotFoundError):  # A worker need not have it.
        real(path)


def expand_home(snapshot: Snapshot, real: Real, path: Any) -> Any:
    text = os.fspath(path)
    is_home = isinstance(text, str) and text[:2] in ("~", "~/", f"~{os.sep}")
    return snapshot.known.home + text[1:] if is_home else real(path)


def real_path(snapshot: Snapshot, real: Real, filename: Any, **options: Any) -> Any:
    """A snapshot has no links, so a link that is pointed elsewhere is a file that has changed."""
    path = _covered(snapshot, filename, {})
    return path if path and path != snapshot.known.game_path else real(path or filename, **options)


def no_caching(snapshot: Snapshot, real: Real, dispatcher: Any) -> None:
    """Numba's disk cache would keep the numbers that a game's function read before an edit."""
