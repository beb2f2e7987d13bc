"""Tells when a trial has taken too much memory."""

import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

_HARMLESS_BYTES = 200_000_000
_LARGEST_SHARE = 1 / 3
_RESERVE = 0.1
_CONTAINER_LIMITS = ("memory.max", "memory.high", "memory/memory.limit_in_bytes")
_CONTAINER_FIGURES = ("/sys/fs/cgroup/memory.stat", "/sys/fs/cgroup/memory/memory.stat")


def resident_bytes(process_id: int) -> int:
    with suppress(psutil.Error):
        return psutil.Process(process_id).memory_info().rss if process_id else 0
    return 0


def is_too_much(taken_bytes: int) -> bool:
    """Several trials may grow at once, so a smaller share is too much when little is left."""
    if taken_bytes < _HARMLESS_BYTES:
        return False
    return taken_bytes > _LARGEST_SHARE * _limit() or is_running_out(taken_bytes)


def is_running_out(taken_bytes: int) -> bool:
    """The solver has a budget that the user may raise, so it is stopped only when little is left."""
    if taken_bytes < _HARMLESS_BYTES:
        return False
    limit = _limit()
    return min(psutil.virtual_memory().available, limit - _used_in_container(limit)) < _RESERVE * limit


@cache
def _limit() -> int:
    """Returns the machine's, the container's or `ulimit -m`. Dask knows it too, but is slow to import."""
    limits = [psutil.virtual_memory().total]
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # No limit is written as "max".
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_RSS)[1])
    return min(limit for limit in limits if limit > 0)


def _used_in_container(limit: int) -> int:
    for path in _CONTAINER_FIGURES:
        with suppress(OSError):
            if found := re.search(r"^(?:anon|total_rss) (\d+)", Path(path).read_text(), re.MULTILINE):
                return int(found[1]) if int(found[1]) <= limit else 0  # Or the limit is not theirs.
    return 0
