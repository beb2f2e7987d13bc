"""Which kind of storage a location names."""

import os

from dicesim.core.argument_types import check_path
from dicesim.core.errors import InputError
from dicesim.store.folder import Folder
from dicesim.store.storage import Storage


def open_storage(location: str | os.PathLike[str]) -> Storage:
    check_path(location, "A results folder")
    text = os.fspath(location)
    if text.lower().startswith("s3:/"):
        from dicesim.store.bucket import Bucket

        return Bucket(text)
    if "://" in text:
        raise InputError(f"Cannot keep results at {text}. Name a folder, or s3://bucket/prefix.")
    return Folder(text)
