"""Each worker loads this. It changes no trial, but sets their pace and shows when one is running.

A run then lasts as long on any machine, and what a kill hit is known rather than guessed.
"""

import os
import time
from pathlib import Path
from typing import Any

from dicesim.engine import runner
from dicesim.engine.cell_jobs import Played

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
    play, mark = runner.play, Path(busy_mark(os.getpid()))

    def play_paced(job: Any) -> Played:
        mark.touch()
        try:
            return play(job._replace(rules=_Paced(job.rules)))
        finally:
            mark.unlink()

    runner.play = play_paced
