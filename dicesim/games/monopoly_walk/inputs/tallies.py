"""From what a walk counts on each square to the measures: landings, groups, rents and payback."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import Measure
from dicesim.core.measures.tally import Coordinate, Tally
from dicesim.games.monopoly_board.board import IN_JAIL, Board, Kind
from dicesim.games.monopoly_walk.inputs.counting import Counting

LEVELS = ("single", "set", "1_house", "2_houses", "3_houses", "4_houses", "hotel")


class Counts(NamedTuple):
    """Each array has a column for each square, and a row for each walk."""

    landings: NDArray
    """It counts where turns end, if those are counted. The rents are for every landing even then."""
    rates_due: NDArray
    """It counts how many times the square's rate is owed: once a landing, or once a pip on a utility."""
    card_rent: NDArray
    """This is rent that a card fixes, whatever the owner holds."""


class _Step(NamedTuple):
    """This is one deed at one level of building."""

    square: int
    level: int
    rate: int
    cost: int
    """This is the cost of this step alone."""


class Tallies:
    def __init__(self, board: Board) -> None:
        self._board = board
        self._members = [
            [*squares, IN_JAIL] if board.jail in squares else list(squares)
            for squares in board.groups.values()
        ]
        self._steps = [step for square in range(IN_JAIL) for step in _steps(board, square)]
        self._squares = np.array([step.square for step in self._steps], int)
        self._rates = np.array([step.rate for step in self._steps], int)
        # Completing a set has no price of its own to repay.
        self._paid = np.flatnonzero([LEVELS[step.level] != "set" for step in self._steps])
        self._has_step_below = np.array([step.level > 0 for step in self._steps], bool)
        self._sets = {
            (group, name): places
            for group, squares in board.groups.items()
            for level, name in enumerate(LEVELS)
            if (places := [i for i, s in enumerate(self._steps) if s.square in squares and s.level == level])
        }

    def names(self) -> list[str]:
        return [*(square.name for square in self._board.squares), "In Jail"]

    def by_group(self, landings: NDArray) -> NDArray:
        return _sums(landings, self._members)

    def values(self, counts: Counts) -> dict[str, NDArray]:
        """The values are linear in the counts, so that it serves for walks and for their exact means."""
        rent = counts.rates_due[:, self._squares] * self._rates + counts.card_rent[:, self._squares]
        added_rent = rent - np.roll(rent, 1, axis=1) * self._has_step_below
        group_rent = _sums(rent, list(self._sets.values()))
        return {
            "landings": counts.landings,
            "groups": self.by_group(counts.landings),
            "rent": group_rent,
            "payback": group_rent,
            "square_rent": rent,
            "square_payback": added_rent[:, self._paid],
        }

    def measures(self, counting: Counting, length: int, empty: tuple[int, ...]) -> tuple[Measure, ...]:
        """No move can end on the `empty` squares."""
        empty_groups = tuple(at for at, squares in enumerate(self._members) if set(squares) <= set(empty))
        names = (Coordinate("square_name", "square", tuple(enumerate(self.names()))),)
        squares = tuple((square,) for square in range(IN_JAIL + 1))
        groups = tuple((group,) for group in self._board.groups)
        by_set = ("group", "level"), tuple(self._sets)
        steps = tuple((step.square, LEVELS[step.level]) for step in self._steps)
        paid = tuple(steps[index] for index in self._paid)
        set_costs = tuple(sum(map(self._cost_so_far, places)) for places in self._sets.values())
        step_costs = tuple(self._steps[index].cost for index in self._paid)
        rent, dims = f"rent per opponent's {counting.step}", ("square", "level")
        share, units = counting.quantity, f"{counting.step}s"
        return (
            Tally(
                "landings", share, ("square",), squares, divisor=length, coordinates=names, always_zero=empty
            ),
            Tally("groups", share, ("group",), groups, divisor=length, always_zero=empty_groups),
            Tally("rent", rent, *by_set, divisor=length),
            Tally(
                "payback", "time to repay deeds and buildings", *by_set, units, length, numerators=set_costs
            ),
            Tally("square_rent", rent, dims, steps, divisor=length, coordinates=names),
            Tally(
                "square_payback",
                "time to repay one step",
                dims,
                paid,
                units,
                length,
                False,
                names,
                step_costs,
            ),
        )

    def _cost_so_far(self, index: int) -> int:
        return sum(step.cost for step in self._steps[index - self._steps[index].level : index + 1])


def _steps(board: Board, index: int) -> list[_Step]:
    square = board.squares[index]
    if not square.is_deed:
        return []
    if square.kind == Kind.STREET:
        rates = [square.rents[0], 2 * square.rents[0], *square.rents[1:]]
    else:
        rates = [square.rents[0], square.rents[len(board.groups[square.group]) - 1]]
    costs = [square.price, 0, *[square.house_cost] * (len(rates) - 2)]
    return [_Step(index, level, *pair) for level, pair in enumerate(zip(rates, costs, strict=True))]


def _sums(rows: NDArray, parts: list[list[int]]) -> NDArray:
    starts = np.cumsum([0, *map(len, parts[:-1])])
    return np.add.reduceat(rows[:, np.concatenate(parts)], starts, axis=1)


tallies_of = lru_cache(maxsize=64)(Tallies)


@lru_cache(maxsize=256)
def measures_of(board: Board, counting: Counting, length: int, empty: tuple[int, ...]) -> tuple[Measure, ...]:
    return tallies_of(board).measures(counting, length, empty)
