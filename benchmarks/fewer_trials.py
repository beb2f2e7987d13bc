"""What pairing and racing save, against equal and independent trials."""

import io
import time
from collections.abc import Iterator
from contextlib import redirect_stderr
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import dicesim
from benchmarks.measure import Row, rate, speed_row
from benchmarks.own_solver import GAMES, rules_of
from dicesim.sweep.loading import load_sweep

_KEY = "0" * 32
_COMPILED = GAMES.replace("model\ndef duel", "model(compiled=True)\ndef duel")


def rows() -> Iterator[Row]:
    for what, other in (("one more health", {"hero": 21}), ("sword against axe", {"count": 1, "sides": 12})):
        ours, theirs = (
            rules_of("duel", _COMPILED, paired=True, params=params).trials(_KEY, 0, 500_000)["won"]
            for params in ({}, other)
        )
        paired, alone = np.var(ours - theirs), np.var(ours) + np.var(theirs)
        yield Row(
            f"variance of a paired difference: {what}",
            f"{paired:.4f}",
            f"independent: {alone:.4f}",
            paired / alone,
        )
    both = [rules_of("duel", _COMPILED, paired=paired) for paired in (True, False)]
    speeds = [rate(lambda n, rules=rules: rules.totals(_KEY, 0, n), 2**21) for rules in both]  # type: ignore[misc]
    yield speed_row("paired trials of the duel, compiled", speeds[0], "independent", speeds[1])
    for name, among in (
        ("tournament", "reserve,favoured"),
        ("search", "reserve,colours,building,bidding,jail"),
    ):
        sweep = load_sweep(str(files("dicesim.configs") / f"monopoly-{name}.yaml")).resolved.source
        find = {"among": among, "where": {"player": "Challenger"}, "within": 0.01}
        yield from _race({**sweep, "trials": 10**6, "find": find})


def _race(sweep: dict[str, Any]) -> Iterator[Row]:
    """Equal trials need as many for every option as an independent race gives to its last two."""
    (paired, seconds), (alone, alone_seconds) = (_run(sweep | {"paired": each}) for each in (True, False))
    equal, what = alone.max() * alone.size, f"race of {alone.size:,} Monopoly strategies"
    for name, trials in (("an independent", alone.sum()), ("a paired", paired.sum())):
        yield Row(
            f"trials of {name} {what}", f"{trials:,}", f"equal and independent: {equal:,}", trials / equal
        )
    sweep = {key: value for key, value in sweep.items() if key not in ("find", "paired")}
    (few, few_seconds), (more, more_seconds) = (
        _run(sweep | {"trials": n // alone.size}) for n in (50_000, 1_050_000)
    )
    whole = few_seconds + (more_seconds - few_seconds) * (equal - few.sum()) / (more.sum() - few.sum())
    for name, taken in (("the independent", alone_seconds), ("the paired", seconds)):
        yield Row(
            f"time of {name} one",
            f"{taken:.0f} s",
            f"worked out from a million trials: {whole:,.0f} s",
            taken / whole,
        )


def _run(sweep: dict[str, Any]) -> tuple[Any, float]:
    began = time.perf_counter()
    with TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        trials = dicesim.run(sweep, Path(folder, "out"), no_prefect=True, no_report=True)["trials"].values
    return trials, time.perf_counter() - began
