"""Results in a folder on a disk."""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from dicesim.store.storage import Storage, StorageError

_STAGING = "ledger/staging"
_ABANDONED_AFTER_SECONDS = 24 * 3600


class Folder(Storage):
    def __init__(self, location: str) -> None:
        self.location = location
        self._root = Path(location).expanduser().absolute()

    def names(self, folder: str = "") -> list[str]:
        with self._explained("read"), suppress(FileNotFoundError):
            return sorted(path.name for path in (self._root / folder).iterdir())
        return []

    def read(self, name: str) -> bytes | None:
        with self._explained("read"), suppress(FileNotFoundError):
            return (self._root / name).read_bytes()
        return None

    def written_at(self, name: str) -> datetime:
        with self._explained("read"):
            return datetime.fromtimestamp((self._root / name).stat().st_mtime, UTC)

    def signature(self, name: str) -> str:
        top, found = self._root / name, []
        paths = [top] if top.is_file() else []
        for folder, inner, names in os.walk(top):
            inner[:] = set(inner) - {"__pycache__"}  # Python fills those as it runs.
            paths += [Path(folder, each) for each in names]
        for path in sorted(paths):
            with suppress(OSError):  # Another driver may be replacing it.
                status = path.stat()
                found.append((str(path), status.st_size, status.st_mtime_ns))
        return hashlib.sha256(repr(found).encode()).hexdigest()

    def write(self, name: str, content: bytes) -> None:
        target = self._root / name
        with self._explained("write to"), self._staging() as staging:
            _write_durably(staging / "new", content)
            is_new_folder = not target.parent.exists()
            target.parent.mkdir(parents=True, exist_ok=True)
            (staging / "new").replace(target)
            for folder in (target.parent, target.parent.parent)[: 1 + is_new_folder]:
                _sync_folder(folder)

    def delete(self, name: str) -> None:
        with self._explained("write to"):
            (self._root / name).unlink(missing_ok=True)

    def remove_folder(self, folder: str) -> None:
        super().remove_folder(folder)
        with self._explained("write to"):
            (self._root / folder).rmdir()

    def zarr_store(self, folder: str) -> Path:
        return self._root / folder

    @contextmanager
    def replacing(self, folder: str) -> Iterator[Path]:
        target = self._root / folder
        with self._explained("write to"), self._staging() as staging:
            (staging / "new").mkdir()
            yield staging / "new"
            with suppress(FileNotFoundError):
                target.rename(staging / "old")
            try:
                (staging / "new").rename(target)
            except OSError:
                # A second driver may have published in between, and its copy is as good.
                if not target.exists():
                    raise
            self._clear_abandoned()

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        """On the same file system as the results, so that a rename is atomic."""
        staging = self._root / _STAGING / secrets.token_hex(8)
        staging.mkdir(parents=True)
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _clear_abandoned(self) -> None:
        for path in (self._root / _STAGING).iterdir():
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"Cannot {action} {self.location}: {error.strerror or error}.") from error


def write_lone_file(path: Path, content: bytes) -> None:
    """Writes a file outside any results folder, whole or not at all, and leaves nothing beside it."""
    target = path.expanduser()
    unfinished = target.with_name(f".dicesim-{secrets.token_hex(8)}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _write_durably(unfinished, content)
        with suppress(FileNotFoundError):
            shutil.copymode(target, unfinished)
        unfinished.replace(target)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            unfinished.unlink()


def _write_durably(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """A rename is durable only once its directory is. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
