"""Times long runs of a game that does not ask to be compiled, against the same with `compiled=True`."""

import os
from collections.abc import Iterator
from importlib.resources import files
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.commands import cost, run_command, scratch, seconds_row
from benchmarks.measure import Row

_BARE = ("--no-prefect", "--no-report")
_folders = (f"out-{number}" for number in count())


def rows() -> Iterator[Row]:
    source = files("dicesim.configs.games").joinpath("chutes_and_ladders.py").read_text(encoding="utf-8")
    with scratch(), TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        _seconds(source.replace("compiled=True", "compiled=False"), 100)  # It compiles the dice alone.
        for millions in (5, 50):
            # A comment makes it another game, which nothing has compiled yet.
            asked = f"{source}# {millions}\n"
            unasked = asked.replace("(compiled=True)", "")
            for which in ("first", "second"):
                ours, baseline = (_seconds(text, millions * 10**6) for text in (unasked, asked))
                what = f"{millions} million games, compiled unasked, {which} run"
                yield seconds_row(what, ours, "`compiled=True`", baseline)


def _seconds(source: str, trials: int) -> float:
    Path("game.py").write_text(source, encoding="utf-8")
    sweep = {"model": "game.py:play", "trials": trials, "exact": False}
    return cost(run_command(sweep, next(_folders), *_BARE)).seconds
