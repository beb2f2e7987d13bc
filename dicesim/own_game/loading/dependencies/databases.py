"""Reads an SQLite database whose latest rows are still in its write-ahead log."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path


def merged_with_log(path: str) -> bytes | None:
    """Returns the database as one file, or None if it has no log. It may raise `sqlite3.Error`."""
    log = f"{os.path.realpath(path)}-wal"
    if not (os.path.isfile(log) and os.path.getsize(log)):
        return None
    with tempfile.TemporaryDirectory(prefix="dicesim-") as folder:
        copy_path = Path(folder, "copy")
        with (
            closing(sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True)) as database,
            closing(sqlite3.connect(copy_path)) as copy,
        ):
            # A query gives up on a locked database, where a backup would wait for ever.
            database.execute("BEGIN")
            database.execute("SELECT count(*) FROM sqlite_master").fetchall()
            database.backup(copy)
        return copy_path.read_bytes()
