"""Checks a large sweep's cells on every core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, pairwise
from typing import Any, TypeVar

from dicesim.core.datafiles import DataFiles
from dicesim.core.lifeline import die_with_starting_thread

T = TypeVar("T")
FEWEST_CELLS = 5_000
_PARTS_A_CORE, _MOST_CORES = 8, 16
_inherited: list[Any] = []


def spread(check: Callable[[range], list[T]], cells: int, files: DataFiles) -> list[T]:
    """Return `check(range(cells))`, with the first error that it would raise.

    Only a fork starts quickly enough to pay. It is safe only on Linux, in a process that has one thread.
    """
    if sys.platform != "linux" or cells < FEWEST_CELLS or threading.active_count() > 1:
        return check(range(cells))
    cores = min(len(os.sched_getaffinity(0)), _MOST_CORES)
    if cores == 1 or multiprocessing.current_process().daemon:
        return check(range(cells))
    edges = [cells * part // (cores * _PARTS_A_CORE) for part in range(cores * _PARTS_A_CORE + 1)]
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _begin, (check, files))
    try:
        parts = list(pool.map(_check_part, (range(*ends) for ends in pairwise(edges))))
    finally:
        pool.shutdown(cancel_futures=True)
    for _, texts in parts:
        files.texts.update(texts)
    return list(chain.from_iterable(found for found, _ in parts))


def _begin(*inherited: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends them.
    die_with_starting_thread()
    _inherited[:] = inherited


def _check_part(part: range) -> tuple[list[Any], dict[str, str]]:
    check, files = _inherited
    return check(part), files.texts
