"""What many small cells cost in CPU time, against baselines that do not change as dicesim starts sooner."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import cost, run_command, scratch, seconds_row, tree_cpu_seconds
from benchmarks.measure import Row
from benchmarks.sweeps import grid
from dicesim.sweep.loading import load_sweep

_BARE = ("--no-prefect", "--no-report")
_GAME = """
import dicesim

@dicesim.model
def fight(dice, health, armour){annotation}:
    rounds = 0
    while health > 0:
        rounds += 1
        if dice.d(100) >= armour // 2:
            health -= dice.d(8) + 20
    return rounds
"""


def rows() -> Iterator[Row]:
    with scratch():
        imports = min(
            cost([sys.executable, "-c", "import xarray, zarr, numba"]).cpu_seconds for _ in range(2)
        )
        tiny = min(cost(run_command(grid(2, 2, 1000), out, *_BARE)).cpu_seconds for out in ("a", "b"))
        many = cost(run_command(grid(100, 100, 1000), "many", *_BARE)).cpu_seconds
        what = "CPU time that 10,000 cells add to the tiny sweep"
        yield seconds_row(what, many - tiny, "`import xarray, zarr, numba`", imports)
        what = "CPU time to load 10,000 cells of an unannotated game"
        yield seconds_row(what, _loading_seconds(""), "with `-> int`", _loading_seconds(" -> int"))


def _loading_seconds(annotation: str) -> float:
    Path("game.py").write_text(_GAME.format(annotation=annotation))
    sweep = {"model": "game.py:fight", "trials": 1000}
    load_sweep(sweep | {"params": {"health": 1, "armour": 1}})  # It starts the game's process.
    before = tree_cpu_seconds()
    load_sweep(sweep | {"sweep": {"health": "1..100", "armour": "1..100"}})
    return tree_cpu_seconds() - before
