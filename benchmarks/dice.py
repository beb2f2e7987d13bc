"""The dice model on one core: its kernel against NumPy and the bare generator, and a small cell's cost."""

import os
import platform
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

from numba import njit

from benchmarks import baselines
from benchmarks.measure import Row, rate, rates_by_turns, speed_row
from dicesim.core import rng
from dicesim.core.datafiles import DataFiles
from dicesim.notation.model import MODEL, DiceParameters
from dicesim.notation.rules import DiceRules

_KEY = "0123456789abcdef" * 2
_SMALL_ROLLS = ("d20+{}", "adv(d20)+{}", "dis(adv(d12))+{}", "3d6+{}", "4d6kh3+{}", "adv(d{{0,0,1,8,9,{}}})")
_ROLLS = {
    "dis(adv(d20))": (baselines.tuned_d20, 2**21),
    "4d6kh3": (baselines.tuned_ability, 2**21),
    "5d10!!kh3": (baselines.tuned_keep, 2**19),
    "12d10!cs>=8": (baselines.tuned_successes, 2**18),
    "100d6": (baselines.tuned_hundred, 2**17),
}
"""Each roll's baseline, and the trials that it is timed on. The kernel is given eight times as many."""
_unused_numbers = count(10)


def rows() -> Iterator[Row]:
    for roll in _ROLLS:
        ours, theirs = _rates(roll)
        yield speed_row(f"`{roll}`", ours, "tuned NumPy", theirs)
    if platform.machine() in ("x86_64", "AMD64"):
        for roll in "dis(adv(d20))", "5d10!!kh3":
            ours, theirs = _rates_with_avx2(roll)
            yield speed_row(f"`{roll}`, held to AVX2", ours, "tuned NumPy", theirs)
    rolling = _rolling("dis(adv(d20))"), 2**24
    ours, theirs = rates_by_turns(rolling, (baselines.notebook_d20, 2**21), turns=5)
    yield speed_row("`dis(adv(d20))`", ours, "notebook NumPy", theirs)
    # A trial's four dice take one 64-bit word, so this ratio is the share of the generator's speed.
    key = rng.key_words(_KEY)
    ours, theirs = rates_by_turns(rolling, (lambda n: _generate(key, n), 2**26))
    yield speed_row("`dis(adv(d20))`", ours, "bare generator, words", theirs)
    milliseconds = 1000 / rate(_small_cells, 3000)
    yield Row("parse, roll 1,000 trials and solve a new cell", f"{milliseconds:.2f} ms")


def _rolling(roll: str) -> Callable[[int], object]:
    return partial(DiceRules.of(roll).totals, _KEY, 0)


def _rates(roll: str) -> list[float]:
    baseline, trials = _ROLLS[roll]
    return rates_by_turns((_rolling(roll), 8 * trials), (baseline, trials), turns=25)


def _rates_with_avx2(roll: str) -> list[float]:
    """As on most laptops, which lack AVX-512."""
    script = f"from benchmarks.dice import _rates; print(*_rates({roll!r}))"
    older = os.environ | {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}
    return list(map(float, subprocess.check_output([sys.executable, "-c", script], env=older).split()))


@njit
def _generate(key: rng.Key, words: int) -> int:
    lanes = rng.new_lanes()
    rng.seed_lanes(lanes, key, 0)
    state, latest, _ = lanes
    for _ in range(words // len(latest)):
        rng.step_lanes(state, latest)
    return latest[0]


def _small_cells(cells: int) -> None:
    """Every roll is new, so that no cache helps."""
    files = DataFiles(None)
    for cell in range(cells):
        roll = _SMALL_ROLLS[cell % len(_SMALL_ROLLS)].format(next(_unused_numbers))
        rules = MODEL.resolve(DiceParameters(roll=roll), files)
        rules.totals(MODEL.cell_key(0, rules), 0, 1000)
        rules.solve()
