"""Where results live: a folder of named objects, each written whole or not at all."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any

from dicesim.core.errors import DicesimError


class StorageError(DicesimError):
    """The disk or bucket refused a read or a write."""


class Storage(ABC):
    location: str
    """As the user would type it."""

    @abstractmethod
    def names(self, folder: str = "") -> list[str]:
        """What stands directly in a folder, sorted; nothing if it does not exist."""

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None if there is no such object."""

    @abstractmethod
    def written_at(self, name: str) -> datetime: ...

    @abstractmethod
    def signature(self, name: str) -> str:
        """A short text that changes whenever the object does, or anything in the folder of that name."""

    @abstractmethod
    def write(self, name: str, content: bytes) -> None:
        """Durable once it returns."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """An object that is already gone is no error."""

    @abstractmethod
    def replacing(self, folder: str) -> AbstractContextManager[Path]:
        """Lends an empty local directory, which then replaces `folder`. No dataset opens half made."""

    def remove_folder(self, folder: str) -> None:
        with self.replacing(folder):
            pass

    @abstractmethod
    def zarr_store(self, folder: str) -> Any:
        """What `zarr.open_group` takes to read a published dataset."""

    def path(self, name: str) -> str:
        return f"{self.location.rstrip('/')}/{name}"
