"""The total of the members that a pool keeps, without listing the ways that it can fall."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from math import lgamma
from typing import NamedTuple

import numpy as np

from dicesim.core import limits
from dicesim.core.measures.base import Floats, Integers
from dicesim.notation.parser.tree import End
from dicesim.notation.solver.budget import Budget, OverBudget
from dicesim.notation.solver.odds import (
    Mixture,
    Odds,
    Score,
    added,
    certain,
    chances_below,
    folded,
    higher,
    negated,
    possible,
    repeated,
    scored,
    unchanged,
)

_WORK_IN_A_BINOMIAL = 30


class Kind(NamedTuple):
    """Independent members with the same odds."""

    odds: Odds
    size: int


class PoolOdds(NamedTuple):
    """Independent members, less some of the highest and lowest."""

    kinds: tuple[Kind, ...]
    highest_dropped: int = 0
    lowest_dropped: int = 0

    @staticmethod
    def of(*kinds: Kind) -> "PoolOdds":
        return PoolOdds(tuple(kind for kind in kinds if kind.size))

    @property
    def kept(self) -> int:
        return max(0, sum(kind.size for kind in self.kinds) - self.highest_dropped - self.lowest_dropped)

    def without(self, *, highest: int = 0, lowest: int = 0) -> "PoolOdds":
        return PoolOdds(self.kinds, self.highest_dropped + highest, self.lowest_dropped + lowest)

    def keeping(self, end: End, count: int) -> "PoolOdds":
        dropped = max(0, self.kept - count)
        return self.without(lowest=dropped) if end == "highest" else self.without(highest=dropped)


class Case(NamedTuple):
    """One of the shapes that a pool of varying size may take."""

    chance: float
    pool: PoolOdds


class Face(NamedTuple):
    """A value of one kind, with the chances of showing it and of being under it, given no higher."""

    value: int
    kind: int
    showing: float
    under: float


def pool_score(pool: PoolOdds, score: Score, budget: Budget) -> Odds:
    """The sum of the kept members' scores."""
    if score is unchanged or pool.kept == 0:
        return pool_total(pool, budget)
    if not pool.highest_dropped and not pool.lowest_dropped:
        kinds = tuple(Kind(scored(odds, score, budget), size) for odds, size in pool.kinds)
        return _layer_total(PoolOdds(kinds), budget)
    return _dealt_downwards(coarsened(pool, [score], budget), budget, score)


def coarsened(pool: PoolOdds, scores: Sequence[Score], budget: Budget) -> PoolOdds:
    """Neighbouring values that no score tells apart all become the lowest of them."""
    if not pool.kinds:
        return pool
    budget.spend((10 + len(scores)) * (20 * sum(len(odds.values) for odds, _ in pool.kinds) + 5_000))
    values = np.unique(np.concatenate([odds.values for odds, _ in pool.kinds]))
    differs = np.zeros(len(values) - 1, bool)
    for score in scores:
        differs |= np.diff(score(values)) != 0
    lowest = values[np.append(True, differs)]
    kinds = tuple(
        Kind(scored(odds, lambda each: lowest[lowest.searchsorted(each, "right") - 1], budget), size)
        for odds, size in pool.kinds
    )
    return pool._replace(kinds=kinds)


def pool_total(pool: PoolOdds, budget: Budget) -> Odds:
    if len(pool.kinds) <= 1:
        return _layer_total(pool, budget)
    return folded(added, [_layer_total(layer, budget) for layer in _layers(pool, budget)], budget)


def _layers(pool: PoolOdds, budget: Budget) -> Iterator[PoolOdds]:
    """Splits the pool wherever all members above are sure to rank over all below, as exploded dice do."""
    budget.spend(5_000 * len(pool.kinds))
    kinds = sorted(pool.kinds, key=lambda kind: (kind.odds.values[-1], kind.odds.values[0]), reverse=True)
    above, below = 0, sum(kind.size for kind in kinds)
    start, floor = 0, kinds[0].odds.values[0]
    for stop, kind in enumerate(kinds, 1):
        floor = min(floor, kind.odds.values[0])
        if stop == len(kinds) or kinds[stop].odds.values[-1] <= floor:
            layer = tuple(kinds[start:stop])
            size = sum(member.size for member in layer)
            below -= size
            yield PoolOdds(layer, max(0, pool.highest_dropped - above), max(0, pool.lowest_dropped - below))
            start, above = stop, above + size


def _layer_total(pool: PoolOdds, budget: Budget) -> Odds:
    if pool.kept == 0:
        return certain(0)
    if len(pool.kinds) == 1 and len(pool.kinds[0].odds.values) == 1:
        return certain(int(pool.kinds[0].odds.values[0]) * pool.kept)
    # The methods below work down from the top, so they are quickest when the kept members are near it.
    if pool.highest_dropped > pool.lowest_dropped:
        mirrored = tuple(Kind(negated(odds), size) for odds, size in pool.kinds)
        return negated(_layer_total(PoolOdds(mirrored, pool.lowest_dropped, pool.highest_dropped), budget))
    if pool.highest_dropped == 0:
        if pool.lowest_dropped == 0 or pool.kept == 1:
            operation = higher if pool.lowest_dropped else added
            parts = [repeated(operation, odds, size, budget) for odds, size in pool.kinds]
            return folded(operation, parts, budget)
        if len(pool.kinds) == 1:
            return _highest_alike(pool.kinds[0], pool.kept, budget)
    if len(pool.kinds) == pool.kept == 1:
        cases = _cut_chances(pool.kinds[0], pool.highest_dropped + 1, budget)
        return possible(pool.kinds[0].odds.values, cases.sum(axis=1))
    return _dealt_downwards(pool, budget)


def _highest_alike(kind: Kind, kept: int, budget: Budget) -> Odds:
    """Split by the lowest kept value and by how many members beat it: those are a plain sum."""
    values, chances = kind.odds
    cases = _cut_chances(kind, kept, budget)
    total = Mixture(budget)
    total.add(Odds(values * kept, cases[:, 0]), 0, 1.0)
    for place, cut in enumerate(values[:-1].tolist()):
        above = chances[place + 1 :]
        beaters = one = Odds(values[place + 1 :], above / above.sum())
        for count, chance in enumerate(cases[place, 1:].tolist(), 1):
            if count > 1:
                beaters = added(beaters, one, budget)
            total.add(beaters, (kept - count) * cut, chance)
    return total.odds()


def _cut_chances(kind: Kind, kept: int, budget: Budget) -> Floats:
    """Entry [v, j] is the chance that the lowest kept member has the v-th value, and that j beat it."""
    (_, chances), size = kind
    entries = len(chances) * size
    budget.spend(3 * _WORK_IN_A_BINOMIAL * entries, entries)
    below = chances_below(kind.odds)[:, None]
    above = chances_below(negated(kind.odds))[-2::-1, None]
    under, level = below[:-1] / below[1:], chances[:, None] / below[1:]
    dropped, beating = size - kept, np.arange(kept)
    # Of the members that do not beat the cut, at most `dropped` may be under it. With one member fewer,
    # that gains the case in which the missing one would have been the first too many.
    few_under = np.empty((len(chances), kept))
    few_under[:, 0] = binomial(size, np.arange(dropped + 1), under, level).sum(axis=1)
    few_under[:, 1:] = under * binomial(size - beating[1:], dropped, under, level)
    return binomial(size, beating, above, below[1:]) * few_under.cumsum(axis=1)


def _dealt_downwards(pool: PoolOdds, budget: Budget, score: Score = unchanged) -> Odds:
    """For each value from the top, decide how many of each kind show it.

    A state is how many of each kind are still undecided, and holds the odds of the total kept so far.
    """
    states, total = {tuple(kind.size for kind in pool.kinds): certain(0)}, Mixture(budget)
    for face in faces_downwards(pool.kinds, budget):
        worth = int(score(np.array([face.value]))[0])
        following: defaultdict[tuple[int, ...], Mixture] = defaultdict(lambda: Mixture(budget))
        for state, so_far in states.items():
            for after, kept, chance in deals(pool, state, face, budget):
                (total if after is None else following[after]).add(so_far, kept * worth, chance)
        states = {state: mixture.odds() for state, mixture in following.items()}
    return total.odds()


def deals(
    pool: PoolOdds, state: tuple[int, ...], face: Face, budget: Budget
) -> Iterator[tuple[tuple[int, ...] | None, int, float]]:
    """For each number of members that may show a face: the next state, how many are kept, and the chance.

    There is no next state once all that are undecided will be dropped.
    """
    undecided, left, bottom = sum(state), state[face.kind], pool.lowest_dropped
    budget.spend((_WORK_IN_A_BINOMIAL * 3 + 20 * len(state)) * (left + 1) + 200 * len(state) + 15_000)
    top = min(undecided, bottom + pool.kept)
    for count, chance in enumerate(binomial(left, np.arange(left + 1), face.showing, face.under).tolist()):
        if chance:
            after = (*state[: face.kind], left - count, *state[face.kind + 1 :])
            kept = max(0, top - max(undecided - count, bottom))
            yield after if undecided - count > bottom else None, kept, chance


def faces_downwards(kinds: tuple[Kind, ...], budget: Budget) -> list[Face]:
    faces: list[Face] = []
    for which, (odds, _) in enumerate(kinds):
        budget.spend(20_000 * len(odds.values))
        below = chances_below(odds)
        rows = zip(odds.values.tolist(), odds.chances / below[1:], below[:-1] / below[1:], strict=True)
        faces += [Face(value, which, showing, under) for value, showing, under in rows]
    return sorted(faces, reverse=True)


def binomial(
    trials: int | Integers, hits: int | Integers, hit: float | Floats, miss: float | Floats
) -> Floats:
    """Both chances are given, since one minus the other would lose a small one."""
    if (trials if isinstance(trials, int) else trials.max(initial=0)) > limits.DICE_IN_A_ROLL:
        raise OverBudget
    misses, log_factorial = trials - hits, _log_factorials()
    ways = log_factorial[trials] - log_factorial[hits] - log_factorial[misses]
    return np.exp(ways + hits * _log(hit) + misses * _log(miss))


def _log(chance: float | Floats) -> Floats:
    """The logarithm of 0 is finite, yet past any underflow, so that a chance of 0 to the power 0 is 1."""
    return np.log(chance, out=np.full(np.shape(chance), -1e9), where=chance > 0)


@cache
def _log_factorials() -> Floats:
    return np.array([lgamma(n + 1) for n in range(limits.DICE_IN_A_ROLL + 1)])
