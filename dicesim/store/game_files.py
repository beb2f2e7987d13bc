"""The files that a user's game reads, each stored once under its SHA-256 and never under its own name."""

import hashlib
import re
from dataclasses import replace

from dicesim.core.errors import DicesimError
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

FILES = "ledger/files"
_DIGEST = re.compile(r"[0-9a-f]{64}")


def store_game_files(storage: Storage, sweep: ResolvedSweep) -> None:
    if sweep.dependencies is None:
        return
    for digest, content in sweep.dependencies.contents.items():
        if storage.read(f"{FILES}/{digest}") != content:
            storage.write(f"{FILES}/{digest}", content)


def with_game_files(storage: Storage, sweep: ResolvedSweep) -> ResolvedSweep:
    """Only running the game needs them."""
    if sweep.dependencies is None:
        return sweep
    contents = {digest: _read(storage, digest) for digest in sweep.dependencies.stored}
    return replace(sweep, dependencies=replace(sweep.dependencies, contents=contents))


def _read(storage: Storage, digest: str) -> bytes:
    content = storage.read(f"{FILES}/{digest}") if _DIGEST.fullmatch(digest) else None
    if content is None or hashlib.sha256(content).hexdigest() != digest:
        raise DicesimError(
            f"{storage.path(f'{FILES}/{digest}')}, a copy of one of the game's files, is missing or damaged. "
            "Run the sweep's own file again: finished trials will be found."
        )
    return content
