"""Distributions of integers, and arithmetic on independent ones."""

import operator
from collections.abc import Callable, Iterable, Sequence
from math import gcd
from typing import Any, NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers
from dicesim.notation.solver.budget import Budget

_WORK_TO_SORT = 80
_WORK_TO_COUNT = 10
_PRODUCTS_IN_A_UNIT = 5
_ENTRIES_BETWEEN_MERGES = 200_000
_ENTRIES_IN_A_PART = 20
_SURE = np.ones(1)
_SURE.flags.writeable = False

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Odds(NamedTuple):
    """Rising values, each with a chance above zero."""

    values: Integers
    chances: Floats

    @property
    def width(self) -> int:
        return int(self.values[-1]) - int(self.values[0])


Operation = Callable[[Odds, Odds, Budget], Odds]
Score = Callable[[Integers], Integers]
"""What each value adds to a sum."""


def unchanged(values: Integers) -> Integers:
    return values


def certain(value: int) -> Odds:
    return Odds(np.array([value], np.int64), _SURE)


def outcomes(odds: Odds, budget: Budget) -> Iterable[tuple[int, float]]:
    budget.spend(1_000 * len(odds.values))
    return zip(odds.values.tolist(), odds.chances.tolist(), strict=True)


def held(parts: Iterable[Odds], budget: Budget) -> list[Odds]:
    """Hold all the parts at once, if they fit in memory."""
    each, entries = [], 0
    for odds in parts:
        each.append(odds)
        entries += len(odds.values)
        budget.spend(0, entries)
    return each


def possible(values: Integers, chances: Floats) -> Odds:
    """Leaves out the values that have no chance."""
    (kept,) = chances.nonzero()
    return Odds(values, chances) if len(kept) == len(values) else Odds(values[kept], chances[kept])


def gathered(values: Integers, chances: Floats, budget: Budget) -> Odds:
    """Make a distribution from values in any order, with repeats."""
    low = int(values.min())
    if int(values.max()) - low < 4 * len(values) + 1000:
        budget.spend(_WORK_TO_COUNT * len(values) + 10_000)
        dense = np.bincount(values - low, chances).astype(np.float64, copy=False)
        (seen,) = dense.nonzero()
        return Odds(seen + low, dense[seen])
    budget.spend(_WORK_TO_SORT * len(values) + 30_000)
    distinct, places = np.unique(values, return_inverse=True)
    return possible(distinct, np.bincount(places, chances).astype(np.float64, copy=False))


def scored(odds: Odds, score: Score, budget: Budget) -> Odds:
    if score is unchanged or not len(odds.values):
        return odds
    return gathered(score(odds.values), odds.chances, budget)


class Mixture:
    """Collects the cases that a distribution is made of, merging them now and then to save memory."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._parts: list[Odds] = []
        self._room = _ENTRIES_BETWEEN_MERGES

    def add(self, odds: Odds, shift: int, chance: float) -> None:
        """With this chance, the result is `odds` plus `shift`."""
        self._budget.spend(2 * len(odds.values), len(odds.values))
        self._parts.append(Odds(odds.values + shift, odds.chances * chance))
        self._room -= len(odds.values) + _ENTRIES_IN_A_PART
        if self._room < 0:
            merged = self.odds()
            self._parts, self._room = [merged], _ENTRIES_BETWEEN_MERGES + len(merged.values)

    def odds(self) -> Odds:
        if len(self._parts) == 1 and self._parts[0].chances.all():
            return self._parts[0]
        values, chances = map(np.concatenate, zip(*self._parts, strict=True))
        return gathered(values, chances, self._budget) if len(values) else Odds(values, chances)


def negated(odds: Odds) -> Odds:
    return Odds(-odds.values[::-1], odds.chances[::-1])


def paired(operation: np.ufunc, left: Odds, right: Odds, budget: Budget) -> Odds:
    """Apply any operation, by trying every pair of values."""
    pairs = len(left.values) * len(right.values)
    budget.spend(_WORK_TO_COUNT * pairs, pairs)
    values = operation.outer(left.values, right.values)
    return gathered(values.ravel(), np.multiply.outer(left.chances, right.chances).ravel(), budget)


def added(left: Odds, right: Odds, budget: Budget) -> Odds:
    if len(left.values) < len(right.values):
        left, right = right, left
    if len(right.values) == 1:
        budget.spend(2 * len(left.values))
        chances = left.chances if right.chances is _SURE else left.chances * right.chances[0]
        return Odds(left.values + right.values[0], chances)
    if max(left.width, right.width) >= 2**62:
        return paired(np.add, left, right, budget)
    step = gcd(_step(left), _step(right))
    long, short = left.width // step + 1, right.width // step + 1
    work = long * short // _PRODUCTS_IN_A_UNIT + 20 * (long + short)
    if work > _WORK_TO_SORT * len(left.values) * len(right.values):
        return paired(np.add, left, right, budget)
    budget.spend(work + 10_000, long + short)
    chances = np.convolve(_dense(left, step), _dense(right, step))
    (seen,) = chances.nonzero()
    return Odds(seen * step + (left.values[0] + right.values[0]), chances[seen])


def higher(left: Odds, right: Odds, budget: Budget) -> Odds:
    budget.spend(_WORK_TO_SORT * (len(left.values) + len(right.values)) + 20_000)
    # Ties go to the left, so that each pair is counted once.
    left_wins = left.chances * chances_below(right)[right.values.searchsorted(left.values, "right")]
    right_wins = right.chances * chances_below(left)[left.values.searchsorted(right.values, "left")]
    if left.values is right.values:
        return possible(left.values, left_wins + right_wins)
    values = np.concatenate([left.values, right.values])
    return gathered(values, np.concatenate([left_wins, right_wins]), budget)


def lower(left: Odds, right: Odds, budget: Budget) -> Odds:
    mirrored = negated(left)
    return negated(higher(mirrored, mirrored if right is left else negated(right), budget))


def compared(comparator: str, left: Odds, right: Odds, budget: Budget) -> Odds:
    """Return the odds of 1 and 0. Each is summed apart, so a near certainty cannot swallow the other."""
    holds = COMPARISONS[comparator]
    if len(left.values) == len(right.values) == 1:
        return certain(int(holds(left.values[0], right.values[0])))
    budget.spend(_WORK_TO_SORT * (len(left.values) + len(right.values)) + 30_000)
    start, stop = right.values.searchsorted(left.values), right.values.searchsorted(left.values, "right")
    by_sign = {
        1: chances_below(right)[start],
        0: right.chances[stop - 1] * (stop > start),
        -1: chances_below(negated(right))[len(right.values) - stop],
    }
    chances = np.zeros(2)
    for sign, given_left in by_sign.items():
        chances[int(holds(sign, 0))] += (left.chances * given_left).sum()
    return possible(np.arange(2), chances)


def chances_below(odds: Odds) -> Floats:
    """Entry i is the chance of the first i values."""
    below = np.zeros(len(odds.chances) + 1)
    odds.chances.cumsum(out=below[1:])
    return below


def folded(operation: Operation, parts: Sequence[Odds], budget: Budget) -> Odds:
    """Combine by halves, which keeps most operands small."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    return operation(folded(operation, parts[:half], budget), folded(operation, parts[half:], budget), budget)


def repeated(operation: Operation, odds: Odds, count: int, budget: Budget) -> Odds:
    """Combine one or more independent copies, by doubling."""
    if count == 1:
        return odds
    half = repeated(operation, odds, count // 2, budget)
    doubled = operation(half, half, budget)
    return operation(doubled, odds, budget) if count % 2 else doubled


def _step(odds: Odds) -> int:
    return 1 if odds.width == len(odds.values) - 1 else int(np.gcd.reduce(np.diff(odds.values)))


def _dense(odds: Odds, step: int) -> Floats:
    size = odds.width // step + 1
    if size == len(odds.values):
        return odds.chances
    dense = np.zeros(size)
    dense[(odds.values - odds.values[0]) // step] = odds.chances
    return dense
