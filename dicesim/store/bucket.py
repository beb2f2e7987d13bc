"""Results under a prefix of an S3 bucket."""

import hashlib
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from dicesim.store.s3 import Connection
from dicesim.store.storage import Storage, StorageError

_ROOT = "zarr.json"
_ATTEMPTS = 8
_LONGEST_PAUSE_SECONDS = 60


class Bucket(Storage):
    def __init__(self, location: str) -> None:
        self.location = location
        self._s3 = Connection(location)

    def names(self, folder: str = "") -> list[str]:
        listing = self._s3.call("read", lambda store: store.list_with_delimiter(folder or None))
        paths = {*listing["common_prefixes"], *(entry["path"] for entry in listing["objects"])}
        # Consoles stand for a folder with an empty object of the folder's own name.
        return sorted(path.rpartition("/")[2] for path in paths - {folder})

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._s3.call("read", lambda store: bytes(store.get(name).bytes()))
        return None

    def written_at(self, name: str) -> datetime:
        return self._s3.call("read", lambda store: store.head(name)["last_modified"])

    def signature(self, name: str) -> str:
        if not (tags := self._tags(name)):
            with suppress(FileNotFoundError):
                tags = {name: _tag(self._s3.call("read", lambda store: store.head(name)))}
        return hashlib.sha256(repr(sorted(tags.items())).encode()).hexdigest()

    def write(self, name: str, content: bytes) -> None:
        self._s3.call("write to", partial(_put, name, content))

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self._s3.call("write to", lambda store: store.delete(name))

    def zarr_store(self, folder: str) -> Any:
        from zarr.storage import ObjectStore

        return ObjectStore(self._s3.store_at(folder), read_only=True)

    @contextmanager
    def replacing(self, folder: str) -> Iterator[Path]:
        try:
            with tempfile.TemporaryDirectory(prefix="dicesim-") as staged:
                yield Path(staged)
                self._publish(folder, Path(staged))
        except OSError as error:
            raise StorageError(
                f"Cannot prepare {self.path(folder)} in {tempfile.gettempdir()}: {error.strerror or error}."
            ) from error

    def _publish(self, folder: str, staged: Path) -> None:
        """Each driver checks after its own last write, so the one that writes last leaves a whole copy."""
        files = {
            f"{folder}/{path.relative_to(staged).as_posix()}": path
            for path in sorted(staged.rglob("*"))
            if path.is_file()
        }
        for attempt in range(_ATTEMPTS):
            began = time.monotonic()
            if self._upload(folder, files):
                return
            # Two drivers that keep spoiling each other's copy must fall out of step.
            longest = (time.monotonic() - began) * 2 ** (attempt + 1)
            time.sleep(random.uniform(0, min(longest, _LONGEST_PAUSE_SECONDS)))
        raise StorageError(
            f"Another run keeps writing {self.path(folder)}. When it ends, rebuild with `dicesim report`."
        )

    def _upload(self, folder: str, files: dict[str, Path]) -> bool:
        """Whether the folder now holds just these files. Zarr opens nothing while the root is missing."""
        root = f"{folder}/{_ROOT}"
        self.delete(root)
        written = self._put_all({name: path for name, path in files.items() if name != root})
        found = self._tags(folder)
        for stale in sorted(found.keys() - written.keys()):
            self.delete(stale)
        if not written.items() <= found.items():
            return False
        if root in files:
            written |= self._put_all({root: files[root]})
        if self._tags(folder) == written:
            return True
        self.delete(root)
        return False

    def _put_all(self, files: dict[str, Path]) -> dict[str, str]:
        tags = self._s3.call_all("write to", [partial(_put, name, path) for name, path in files.items()])
        return dict(zip(files, tags, strict=True))

    def _tags(self, folder: str) -> dict[str, str]:
        entries = self._s3.call("read", lambda store: store.list(folder).collect())
        return {entry["path"]: _tag(entry) for entry in entries if entry["path"] != folder}


def _put(name: str, content: bytes | Path, store: Any) -> str:
    return _tag(store.put(name, content, max_concurrency=2))


def _tag(entry: Any) -> str:
    """The ETag, which changes with an object's content. Servers differ on quoting it."""
    return (entry["e_tag"] or "").strip('"')
