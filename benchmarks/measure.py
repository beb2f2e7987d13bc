"""Timing, and the rows of the table that the benchmarks print."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple


class Row(NamedTuple):
    """One line of the table. Figures are text, with their units."""

    what: str
    ours: str
    baseline: str = ""
    ratio: float | None = None
    """Ours over the baseline's."""

    def markdown(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:,.2f}"
        return f"| {self.what} | {self.ours} | {self.baseline} | {ratio} |"


HEADER = "| measured | dicesim | baseline | ratio |\n| --- | --- | --- | --- |"


def rate(work: Callable[[int], object], n: int, runs: int = 3) -> float:
    """Units a second when `work` does `n` of them, in the quickest run: noise only ever slows one."""
    return n / min(_seconds(partial(work, n)) for _ in range(runs))


def rates_by_turns(*works: tuple[Callable[[int], object], int], turns: int = 15) -> list[float]:
    """Each one's `rate` in CPU time."""
    least = least_cpu_seconds([partial(work, n) for work, n in works], turns)
    return [n / seconds for (_, n), seconds in zip(works, least, strict=True)]


def least_cpu_seconds(calls: Sequence[Callable[[], object]], turns: int) -> list[float]:
    """The calls take turns, so that a slow spell of the machine falls on all."""
    rounds = [[_seconds(call, time.process_time) for call in calls] for _ in range(turns)]
    return [min(seconds) for seconds in zip(*rounds, strict=True)]


def speed_row(what: str, ours: float, baseline_name: str, baseline: float) -> Row:
    """Compares two rates."""
    return Row(what, per_second(ours), f"{baseline_name}: {per_second(baseline)}", ours / baseline)


def per_second(units: float) -> str:
    return f"{units / 1e6:,.1f} million/s" if units >= 1e6 else f"{units:,.0f}/s"


def _seconds(call: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    call()
    return clock() - began
