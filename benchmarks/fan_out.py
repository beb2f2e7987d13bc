"""How much of the kernel's speed a whole run keeps."""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

from benchmarks.commands import cost, run_command, scratch
from benchmarks.measure import Row, rate, rates_by_turns, speed_row
from dicesim.notation.rules import DiceRules

_ROLL = "dis(adv(d20))"
_SUSTAINED_TRIALS = 2**32


def _kernel_rate(trials: int) -> float:
    rules = DiceRules.of(_ROLL)
    return rate(lambda n: rules.totals("0" * 32, 0, n), trials)


def _trials_a_cpu_second(trials: int) -> float:
    rules = DiceRules.of(_ROLL)
    return rates_by_turns((lambda n: rules.totals("0" * 32, 0, n), trials), turns=1)[0]


def rows() -> Iterator[Row]:
    one_core = _kernel_rate(2**28)
    with ProcessPoolExecutor(2) as pool:
        two_cores = sum(pool.map(_kernel_rate, [2**29] * 2))
        each_cpu_second = sum(pool.map(_trials_a_cpu_second, [_SUSTAINED_TRIALS] * 2)) / 2
    trials = int(2 * 60 * each_cpu_second)
    with scratch():
        sweep = {"model": "dice", "trials": trials, "params": {"roll": _ROLL}}
        cost(run_command(sweep | {"trials": 1}, "warm", "--no-report"))
        run = cost(run_command(sweep, "out"))
    said = re.search(r"Simulated .* in ([\d.]+) s", run.messages)
    ours = trials / float(said[1] if said else "nan")
    what = "a one-minute sweep through Prefect, two workers"
    yield speed_row(what, ours, "twice the kernel on one core", 2 * one_core)
    yield speed_row(what, ours, "two bare kernels at once", two_cores)
    what = "that whole command, for each second of CPU time"
    yield speed_row(what, trials / run.cpu_seconds, "a bare kernel", each_cpu_second)
