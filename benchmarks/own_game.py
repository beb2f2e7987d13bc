"""Times a user's own game on one core, compiled and not, against a loop written by hand."""

import random
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Row, rate, speed_row
from dicesim.configs.games.chutes_and_ladders import GOAL, JUMPS
from dicesim.sweep.loading import load_sweep

_BASELINE = "a loop over `random.randint`"


def rows() -> Iterator[Row]:
    source = files("dicesim.configs.games").joinpath("chutes_and_ladders.py").read_text(encoding="utf-8")
    compiled = _game_rate(source, 2**21)
    plain = _game_rate(source.replace("compiled=True", "compiled=False"), 2**15)
    baseline = rate(_plain_loop, 2**15)
    yield speed_row("Own game, compiled: Chutes and Ladders", compiled, _BASELINE, baseline)
    yield speed_row("Own game, not compiled", plain, _BASELINE, baseline)


def _game_rate(source: str, games: int) -> float:
    with TemporaryDirectory() as folder:
        path = Path(folder, "game.py")
        path.write_text(source, encoding="utf-8")
        ((key, rules),) = load_sweep({"model": f"{path}:play", "trials": games}).rules.items()
        return rate(lambda n: rules.totals(key, 0, n), games)


def _plain_loop(games: int) -> float:
    turns = 0
    for _ in range(games):
        square = 0
        while square < GOAL:
            turns += 1
            landing = square + random.randint(1, 6)
            if landing <= GOAL:
                square = JUMPS.get(landing, landing)
    return turns / games
