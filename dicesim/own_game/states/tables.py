"""The outcomes of each kind of throw, with their chances."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement
from random import Random
from typing import Any

from dicesim.notation.solver.solve import solve
from dicesim.own_game.dice.base import checked_chance, checked_count, checked_sides
from dicesim.own_game.dice.totals import roll_of
from dicesim.own_game.guard import marker
from dicesim.own_game.states.attempt import TooRare, Unsolvable
from dicesim.own_game.states.budget import Budget

Table = tuple[Sequence[Any], Sequence[float]]
"""Outcomes, and their chances. These add up to less than 1 where very rare ones are left out."""
Tables = dict[str, Callable[..., Table]]
"""What makes a table, by the method of a block that throws, or by "hand"."""
_LONG = 2_000
"""A longer table is not listed until it is needed, and is not kept from one attempt to the next."""
_BYTES_AN_OUTCOME, _BYTES_AN_ITEM = 90, 8
_HARMLESS_MAGNITUDE = 2**20


class Repeated(Sequence[Any]):
    """One item many times over, in no memory."""

    def __init__(self, item: Any, times: int) -> None:
        self._item, self._times = item, min(times, sys.maxsize)

    def __len__(self) -> int:
        return self._times

    def __getitem__(self, position: Any) -> Any:
        if position >= self._times:
            raise IndexError(position)
        return self._item


def even_chances(count: int) -> Sequence[float]:
    return [1 / count] * count if count <= _LONG else Repeated(1 / count, count)


def fair_pick(chances: Sequence[float], random: Random) -> int:
    """Returns the position of an outcome."""
    if type(chances) is Repeated:
        return random.randrange(len(chances))
    return random.choices(range(len(chances)), chances)[0]


def charged_tables(budget: Budget) -> Tables:
    """Each table is charged for once, whether or not an earlier cell left it in a cache."""

    def pay_for(outcomes: int, items_each: int) -> None:
        work = outcomes * (1 + items_each // 4)
        budget.expect(work)
        budget.hold(outcomes * (_BYTES_AN_OUTCOME + _BYTES_AN_ITEM * items_each))
        budget.spend(work)

    def total(text: str) -> Table:
        table = _total_table(text)
        pay_for(len(table[1]), 0)
        return table

    def sum_of(count: int, sides: int) -> Table:
        return total(f"{count}d{checked_sides(sides)}") if checked_count(count) else ((0,), [1.0])

    def sorted_roll(count: int, sides: int) -> Table:
        pay_for(size := _sorted_rolls(count, sides), count)
        return _short_sorted_table(count, sides) if size <= _LONG else _sorted_table(count, sides)

    def hand(counts: tuple[int, ...], size: int) -> Table:
        pay_for(_hands(counts, size), len(counts))
        return _hand_table(counts, size)

    kept = lru_cache(maxsize=None, typed=True)
    charged = {"total": kept(total), "sum": kept(sum_of), "sorted": kept(sorted_roll), "hand": kept(hand)}
    return {"d": _die_table, "chance": _chance_table, **charged}


def sampled_tables(random: Random) -> Tables:
    """For sampled plays. A long table keeps its true length, and repeats one random outcome."""

    def one_of(count: int, outcome: Any) -> Table:
        return Repeated(outcome, count), Repeated(1.0, count)

    def sum_of(count: int, sides: int) -> Table:
        return _total_table(f"{count}d{checked_sides(sides)}") if checked_count(count) else ((0,), [1.0])

    def sorted_roll(count: int, sides: int) -> Table:
        if (size := _sorted_rolls(count, sides)) <= _LONG:
            return _short_sorted_table(count, sides)
        return one_of(size, tuple(sorted(random.randint(1, sides) for _ in range(count))))

    def hand(counts: tuple[int, ...], size: int) -> Table:
        taken = Counter(random.sample(range(len(counts)), size, counts=counts))
        return one_of(_hands(counts, size), tuple(taken[kind] for kind in range(len(counts))))

    drawn: Tables = {"total": _total_table, "sum": sum_of, "sorted": sorted_roll, "hand": hand}
    return {"d": _die_table, "chance": _chance_table, **drawn}


@lru_cache(maxsize=256, typed=True)
def _die_table(sides: int) -> Table:
    sides = checked_sides(sides)
    return range(1, sides + 1), even_chances(sides)


@lru_cache(maxsize=256, typed=True)
def _chance_table(probability: float) -> Table:
    chance = checked_chance(probability)
    return ((bool(chance),), [1.0]) if chance in (0, 1) else ((False, True), [1 - chance, chance])


@lru_cache(maxsize=128)
def _total_table(text: str) -> Table:
    roll = roll_of(text)
    # Far enough that no 64-bit result could move a spread, unless following it so far might overflow.
    left_out = 1e-56 if roll.bounds.magnitude < _HARMLESS_MAGNITUDE else 1e-33
    found = solve(roll.tree, left_out) or solve(roll.tree)
    if found is None:
        raise Unsolvable(f"The roll {text[:60]} is too large to work out exactly. Use fewer dice.")
    outcomes, chances = found.values.tolist(), found.probabilities.tolist()
    if found.truncated:
        outcomes.append(TooRare)
        chances.append(found.truncated)
    return outcomes, chances


def _sorted_rolls(count: int, sides: int) -> int:
    return math.comb(count + checked_sides(sides) - 1, count) if checked_count(count) else 1


def _sorted_table(count: int, sides: int) -> Table:
    """Its outcomes are tuples."""
    if not count:
        return [()], [1.0]
    rolls = list(combinations_with_replacement(range(1, sides + 1), count))
    orders, paths = math.factorial(count), sides**count
    chances = []
    for roll in rolls:
        chances.append(orders // math.prod(map(math.factorial, map(roll.count, set(roll)))) / paths)
        if not len(chances) % _LONG:
            marker.note_solver_alive()
    return rolls, chances


_short_sorted_table = lru_cache(maxsize=64, typed=True)(_sorted_table)


@lru_cache(maxsize=4096)
def _hands(counts: tuple[int, ...], size: int) -> int:
    """How many different hands of this size a pile holds."""
    by_size = [1] + [0] * size
    for count in counts:
        below = [0, *accumulate(by_size)]
        by_size = [below[held + 1] - below[max(0, held - count)] for held in range(size + 1)]
    return by_size[size]


def _hand_table(counts: tuple[int, ...], size: int) -> Table:
    hands: list[tuple[tuple[int, ...], int, int]] = [((), size, 1)]
    left = sum(counts)
    for count in counts:
        marker.note_solver_alive()
        left -= count
        hands = [
            ((*hand, taken), wanted - taken, ways * math.comb(count, taken))
            for hand, wanted, ways in hands
            for taken in range(max(0, wanted - left), min(count, wanted) + 1)
        ]
    every = math.comb(sum(counts), size)
    return [hand for hand, _, _ in hands], [ways / every for _, _, ways in hands]
