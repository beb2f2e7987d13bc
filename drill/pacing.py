"""Each worker loads this. It changes no trial, but sets their pace and shows when one is running.

A run then lasts as long on any machine, and what a kill hit is known rather than guessed.
"""

import os
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from dicesim.engine import shards

SLOW = "slow"
"""Workers keep to the pace while their working directory has this file."""
_TRIALS_A_SECOND = 50_000


def busy_mark(pid: int) -> str:
    """The file that exists while a worker is inside a shard."""
    return f"busy-{pid}"


class _Paced:
    def __init__(self, rules: Any) -> None:
        self._rules = rules

    def __getattr__(self, name: str) -> Any:
        return getattr(self._rules, name)

    def totals(self, key: str, start: int, stop: int) -> Any:
        totals = self._rules.totals(key, start, stop)
        if Path(SLOW).exists():
            time.sleep((stop - start) / _TRIALS_A_SECOND)
        return totals


def dask_setup(worker: object) -> None:
    run_shard, mark = shards.run_shard, Path(busy_mark(os.getpid()))

    def run_paced(shard: Any) -> shards.ShardResult | None:
        mark.touch()
        try:
            return run_shard(replace(shard, rules=_Paced(shard.rules)))
        finally:
            mark.unlink()

    shards.run_shard = run_paced
