"""Flow runs on one machine take turns at a results folder.

The system frees a file lock the moment that its holder is killed. A slot on Prefect's server would stay
taken until its lease ran out.
"""

import hashlib
import os
from contextlib import ExitStack, suppress
from pathlib import Path

import locket

from dicesim.engine.job import Job
from dicesim.engine.reporter import Reporter

from ._home import local_home

_SERVED = ".served"


def absolute(location: str) -> str:
    return location.rstrip("/") if "://" in location else str(Path(location).expanduser().resolve())


def folder_id(location: str) -> str:
    return hashlib.sha256(os.fsencode(absolute(location))).hexdigest()[:10]


def take_turn(job: Job, stack: ExitStack, reporter: Reporter) -> Job:
    """Waits for any other run of the folder, and returns the job as it then is. `stack` ends the turn."""
    # Two runs at once only repeat work, so a home with no room for locks is no reason to stop.
    with suppress(OSError):
        path = _lock_path(job.storage.location)
        try:
            stack.enter_context(locket.lock_file(path, timeout=0))
        except locket.LockError:
            reporter.say(f"Waiting for another run of {job.storage.location} to end.")
            stack.enter_context(locket.lock_file(path))
            return job.reread()
    return job


def is_in_use(location: str) -> bool:
    return _is_locked(location, "")


def mark_as_served(location: str, stack: ExitStack) -> None:
    """The mark lasts until `stack` closes, or this process dies."""
    with suppress(locket.LockError, OSError):
        stack.enter_context(locket.lock_file(_lock_path(location, _SERVED), timeout=1))


def is_served(location: str) -> bool:
    return _is_locked(location, _SERVED)


def _is_locked(location: str, suffix: str) -> bool:
    try:
        with locket.lock_file(_lock_path(location, suffix), timeout=0):
            return False
    except (locket.LockError, OSError):
        return True


def _lock_path(location: str, suffix: str = "") -> Path:
    locks = local_home() / "dicesim-locks"
    locks.mkdir(exist_ok=True)
    return locks / f"{folder_id(location)}{suffix}"
