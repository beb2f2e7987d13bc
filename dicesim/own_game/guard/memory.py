"""Tells when a trial has taken too much memory."""

import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from dicesim.own_game.guard.cgroups import LimitedGroup, limited_groups

_HARMLESS_BYTES = 200_000_000
_LARGEST_SHARE = 1 / 3
_RESERVE = 0.1
_ROOT = Path("/")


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
    free = [psutil.virtual_memory().available, *(group.free_bytes() for group in _groups(_ROOT))]
    return min(free) < _RESERVE * _limit()


@cache
def _groups(root: Path) -> list[LimitedGroup]:
    return limited_groups(root)


def _limit() -> int:
    """Returns the machine's, a cgroup's or `ulimit -m`. Dask knows it too, but is slow to import."""
    limits = [psutil.virtual_memory().total, *(group.limit for group in _groups(_ROOT))]
    if sys.platform != "win32":
        import resource

        limits.append(resource.getrlimit(resource.RLIMIT_RSS)[1])
    return min(limit for limit in limits if limit > 0)
