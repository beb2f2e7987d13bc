"""Whole commands, from a tiny sweep to 100,000 cells, on two workers."""

import sys
import time
from collections.abc import Iterator
from itertools import count
from typing import Any

from benchmarks.commands import DICESIM, cost, quickest, rival, run_command, scratch, seconds_row
from benchmarks.measure import Row, rate
from dicesim.analysis.results import Results
from dicesim.report.explorer.build import render_explorer

_BARE = ("--no-prefect", "--no-report")
_folders = (f"out-{number}" for number in count())


def grid(sides: int, bonuses: int, trials: float) -> dict[str, Any]:
    axes = {"sides": f"2..{sides + 1}", "bonus": f"1..{bonuses}"}
    return {
        "model": "dice",
        "trials": trials,
        "sweep": axes,
        "params": {"roll": "dis(adv(d$sides)) + $bonus"},
    }


def _tenfold(sweep: dict[str, Any]) -> dict[str, Any]:
    """Ten times the cells, all different, over nearly the same outcomes."""
    roll = sweep["params"]["roll"] + " + $more"
    return sweep | {"sweep": sweep["sweep"] | {"more": "1..10"}, "params": {"roll": roll}}


def _seconds(sweep: dict[str, Any], *flags: str, runs: int) -> float:
    return min(cost(run_command(sweep, next(_folders), *flags)).seconds for _ in range(runs))


def rows() -> Iterator[Row]:
    with scratch():
        tiny = grid(2, 2, 1000)
        _seconds(tiny, runs=1)  # Makes Prefect's database and compiles the kernel.
        stock = cost(rival("stock")).seconds
        name = "trivial flow on the stock runner"
        yield seconds_row("a tiny sweep, with its report", _seconds(tiny, runs=2), name, stock)
        direct = _seconds(tiny, "--no-prefect", runs=3)
        yield seconds_row("the same with `--no-prefect`", direct, name, stock)

        # By turns, so that a slow spell of the machine falls on both.
        rounds = [
            (cost(run_command(grid(100, 100, 1000), out, *_BARE)).seconds, _seconds(tiny, *_BARE, runs=1))
            for out in ("many", "many-2", "many-3", "many-4")
        ]
        many, bare = map(min, zip(*rounds, strict=True))
        yield seconds_row("10,000 cells of 1,000 trials", many, "the tiny sweep, likewise", bare)
        most = cost(run_command(_tenfold(grid(100, 100, 1000)), next(_folders), *_BARE))
        yield seconds_row("100,000 such cells", most.seconds, "10,000", many)
        yield Row("the driver's memory for those", f"{most.driver_bytes / 1e9:.2f} GB")
        long = _seconds(grid(100, 100, 1e6), *_BARE, runs=1)
        yield seconds_row("10,000 cells of a million trials", long, "xyzpy", cost(rival("xyzpy")).seconds)

        yield from _explorer_rows(direct, many)

        imports = quickest([sys.executable, "-c", "import xarray, zarr"], runs=3)
        for what, where in ("status", []), ("query", ["--where", "sides=20", "--where", "bonus=3"]):
            seconds = quickest([*DICESIM, what, "many", *where], runs=3)
            yield seconds_row(f"`{what}` on 10,000 cells", seconds, "`import xarray, zarr`", imports)


def _explorer_rows(tiny_seconds: float, many_seconds: float) -> Iterator[Row]:
    tiny = Results.read("out-0")
    seconds = 1 / rate(lambda _: render_explorer(tiny), 1)
    yield seconds_row(
        "writing the tiny sweep's explorer", seconds, "that sweep with `--no-prefect`", tiny_seconds
    )
    many, start = Results.read("many"), time.perf_counter()
    size = len(render_explorer(many))
    yield seconds_row("writing that of 10,000 cells", time.perf_counter() - start, "that sweep", many_seconds)
    yield Row("the explorer of 10,000 cells", f"{size / 1e6:.1f} MB")
