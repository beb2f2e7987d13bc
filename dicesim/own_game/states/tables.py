"""The outcomes of each kind of throw, with their chances."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, combinations_with_replacement
from typing import Any

from dicesim.notation.solver.solve import solve
from dicesim.own_game.dice import checked_chance, checked_count, checked_sides
from dicesim.own_game.states.attempt import OverBudget, TooRare, Unsolvable
from dicesim.own_game.totals import roll_of

Table = tuple[Sequence[Any], Sequence[float]]
"""Outcomes, and their chances. These add up to less than 1 where very rare ones are left out."""
_MOST_OUTCOMES = 2_000_000
_HARMLESS_MAGNITUDE = 2**20


@lru_cache(maxsize=256, typed=True)
def die_table(sides: int) -> Table:
    sides = checked_sides(sides)
    return range(1, sides + 1), [1 / sides] * sides


@lru_cache(maxsize=256, typed=True)
def chance_table(probability: float) -> Table:
    chance = checked_chance(probability)
    return ((bool(chance),), [1.0]) if chance in (0, 1) else ((False, True), [1 - chance, chance])


@lru_cache(maxsize=1024)
def total_table(text: str) -> Table:
    roll = roll_of(text)
    # Far enough that no 64-bit result could move a spread, unless following it so far might overflow.
    found = solve(roll.tree, 1e-56 if roll.bounds.magnitude < _HARMLESS_MAGNITUDE else 1e-33) or solve(
        roll.tree
    )
    if found is None:
        raise Unsolvable(f"The roll {text[:60]} is too large to work out exactly. Use fewer dice.")
    left_out = [found.truncated] * bool(found.truncated)
    return [*found.values.tolist(), *[TooRare] * len(left_out)], [*found.probabilities.tolist(), *left_out]


@lru_cache(maxsize=256, typed=True)
def sum_table(count: int, sides: int) -> Table:
    return total_table(f"{count}d{checked_sides(sides)}") if checked_count(count) else ((0,), [1.0])


@lru_cache(maxsize=64, typed=True)
def sorted_table(count: int, sides: int) -> Table:
    """Its outcomes are tuples."""
    if not checked_count(count):
        return [()], [1.0]
    if math.comb(count + checked_sides(sides) - 1, count) * (1 + count // 10) > _MOST_OUTCOMES:
        raise OverBudget
    rolls = list(combinations_with_replacement(range(1, sides + 1), count))
    orders, paths = math.factorial(count), sides**count
    return rolls, [orders // math.prod(map(math.factorial, Counter(roll).values())) / paths for roll in rolls]


@lru_cache(maxsize=4096)
def hand_table(counts: tuple[int, ...], size: int) -> Table:
    hands: list[tuple[tuple[int, ...], int, int]] = [((), size, 1)]
    for count, left in zip(counts, [sum(counts) - so_far for so_far in accumulate(counts)], strict=True):
        hands = [
            ((*hand, taken), wanted - taken, ways * math.comb(count, taken))
            for hand, wanted, ways in hands
            for taken in range(max(0, wanted - left), min(count, wanted) + 1)
        ]
        if len(hands) * len(counts) > 10 * _MOST_OUTCOMES:
            raise OverBudget
    every = math.comb(sum(counts), size)
    return [hand for hand, _, _ in hands], [ways / every for _, _, ways in hands]


TABLES: dict[str, Any] = {
    "d": die_table,
    "chance": chance_table,
    "total": total_table,
    "sum": sum_table,
    "sorted": sorted_table,
}
"""By the method of a block that throws."""
