"""The files that a user's game reads, each stored once under its SHA-256 and never under its own name."""

import hashlib
import re
from dataclasses import replace

from dicesim.core.dependencies import PRIVATE, Dependencies, Lookup
from dicesim.core.errors import DicesimError
from dicesim.core.privacy import is_private
from dicesim.store.storage import Storage
from dicesim.sweep.resolved import ResolvedSweep

FILES = "ledger/files"
WITHDRAWN = "ledger/withdrawn"
"""It holds an empty mark for each private file that `prune` took out, so that none counts as damage."""
_DIGEST = re.compile(r"[0-9a-f]{64}")


def store_game_files(storage: Storage, sweep: ResolvedSweep) -> None:
    if sweep.dependencies is None:
        return
    for digest, content in sweep.dependencies.contents.items():
        if storage.read(f"{FILES}/{digest}") != content:
            storage.write(f"{FILES}/{digest}", content)


def restore_game_files(storage: Storage, sweep: ResolvedSweep) -> None:
    """Call it once the sweep is stored. Until then, `prune` may have taken its files to be unused."""
    if sweep.dependencies and (contents := sweep.dependencies.contents):
        for digest in contents.keys() - set(stored_digests(storage)):
            storage.write(f"{FILES}/{digest}", contents[digest])


def stored_digests(storage: Storage) -> list[str]:
    return list(filter(_DIGEST.fullmatch, storage.names(FILES)))


def with_game_files(storage: Storage, sweep: ResolvedSweep) -> ResolvedSweep:
    """Only running the game needs them. A copy of a private file is left where it is, unused."""
    known = sweep.dependencies
    if known is None or not known.stored:
        return sweep
    withdrawn = set(storage.names(WITHDRAWN)) - set(stored_digests(storage))
    private = private_copies(known) | (known.stored & withdrawn)
    contents = {digest: _required_copy(storage, digest) for digest in known.stored - private}
    answers = dict(known.answers)
    for digest in private:
        for path in known.stored_paths[digest]:
            if Lookup("open", path) in answers:
                answers[Lookup("open", path)] = PRIVATE
    usable = replace(known, answers=answers, stored=frozenset(contents), contents=contents)
    return replace(sweep, dependencies=usable)


def private_copies(known: Dependencies) -> set[str]:
    """An earlier release stored private files too, and a file may have been made private since."""
    return {
        digest
        for digest, paths in known.stored_paths.items()
        if paths and all(is_private(path, known.game_path) for path in paths)
    }


def read_copy(storage: Storage, digest: str) -> bytes | None:
    """Returns None if it is missing or damaged."""
    content = storage.read(f"{FILES}/{digest}") if _DIGEST.fullmatch(digest) else None
    return content if content is not None and hashlib.sha256(content).hexdigest() == digest else None


def _required_copy(storage: Storage, digest: str) -> bytes:
    content = read_copy(storage, digest)
    if content is None:
        raise DicesimError(
            f"{storage.path(f'{FILES}/{digest}')}, a copy of one of the game's files, is missing or damaged. "
            "Run the sweep's own file again: finished trials will be found."
        )
    return content
