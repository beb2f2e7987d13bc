"""Looks down the paths that are too rare for the solver to list, for results large enough to matter."""

import math
from collections import Counter
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from dicesim.core.truncation import MeanAndSpread, Weighted, exact_moments
from dicesim.own_game.dice import Dice, checked_sides
from dicesim.own_game.interrupts import raise_if_interrupt
from dicesim.own_game.plain import Game
from dicesim.own_game.results import TooLargeError

_FOLLOWED_AT_ONCE = 32
_STREAKS_FOLLOWED = 6
_HELD_AT_ONCE = 2_000
_FACES_TRIED = 100
_STOPS = ((1e-100, 0), (1e-50, 200_000), (math.inf, 4_000_000))
"""The search ends once less than this chance is left, and it has thrown more than this many dice."""
_LARGEST_RESULT = 2**63
_HOPELESS_RESULT = 10**150
_SAMPLING_MARGIN = 10
_LAST_STRETCH, _LAST_STRETCH_MARGIN = 1e5, 1e6


class Branch(NamedTuple):
    """The start of a path."""

    faces: tuple[int, ...]
    sides: int
    """Of the die that the game throws next."""
    chance: float
    """With that of the branches that it stands for, if it is from a sample."""


class _Ending(NamedTuple):
    row: list[int]
    chance: float
    is_sampled: bool
    chance_left: float = math.inf
    """Of all the branches that went on further."""


class NextThrow(BaseException):
    """Stops a game at a throw. Not an `Exception`, which the game might catch."""

    def __init__(self, sides: int) -> None:
        self.sides = sides


class _GivenDice(Dice):
    __slots__ = ("_faces",)

    def __init__(self, faces: tuple[int, ...]) -> None:
        self._faces = iter(faces)

    def d(self, sides: int) -> int:
        for face in self._faces:
            return face
        raise NextThrow(checked_sides(sides))


class RarePaths:
    """Follows its branches a throw at a time: all of them while they are few, and otherwise a sample."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._branches: list[Branch] = []
        self._endings: list[_Ending] = []
        self._failing = 0.0
        """The chance of the paths on which the game raised an error."""
        self._is_sampled = False
        self._random = Random(0)

    def add_branch(self, branch: Branch) -> None:
        self._branches.append(branch)
        if len(self._branches) > _HELD_AT_ONCE:
            self._thin()

    def add_ending(self, row: list[int], chance: float) -> None:
        self._endings.append(_Ending(row, chance, is_sampled=False))

    def follow(self) -> None:
        thrown = 0
        while self._branches and not any(self._left() < left and thrown > most for left, most in _STOPS):
            self._thin()
            branches, self._branches, endings = self._branches, [], []
            for branch in branches:
                for face, chance in self._next_faces(branch):
                    thrown += len(branch.faces) + 1
                    if row := self._play((*branch.faces, face), chance):
                        endings.append((row, chance))
            left = self._left()
            self._endings += [_Ending(row, chance, self._is_sampled, left) for row, chance in endings]
            if any(abs(value) >= _HOPELESS_RESULT for row, _ in endings for value in row):
                return  # Numbers that grow so fast could fill the memory.

    def moments(self, position: int, shown: Weighted, rarest_shown: list[tuple[int, float]]) -> MeanAndSpread:
        """Of the outcome at this position in a row. `rarest_shown` has the listed paths next to the cut."""
        left = self._left()
        known, doubtful = list(zip(shown.values.tolist(), shown.chances.tolist(), strict=True)), []
        largest = _LARGEST_RESULT
        for row, chance, is_sampled, chance_left in self._endings:
            value = max(-_HOPELESS_RESULT, min(row[position], _HOPELESS_RESULT))
            largest = max(largest, abs(value))
            if is_sampled:
                doubtful.append((value, chance * _SAMPLING_MARGIN))
            else:
                known.append((value, chance))
            # Results that still count at the end of the search are taken to go on counting beyond it.
            if chance_left < _LAST_STRETCH * left:
                doubtful.append((value, chance * _LAST_STRETCH_MARGIN))
        doubtful += [(largest, left), (_LARGEST_RESULT, self._failing)]
        if self._is_sampled:
            doubtful += rarest_shown  # A sample can miss what these, which are all there, do show.
        return exact_moments(shown, _weighted(doubtful), _weighted(known))

    def _left(self) -> float:
        return math.fsum(branch.chance for branch in self._branches)

    def _play(self, faces: tuple[int, ...], chance: float) -> list[int] | None:
        try:
            return self._game.row(_GivenDice(faces))
        except NextThrow as throw:
            self._branches.append(Branch(faces, throw.sides, chance))
        except TooLargeError as error:
            return error.row
        except BaseException as error:  # No trial will ever get here, so the cell does not fail.
            raise_if_interrupt(error)
            self._failing += chance
        return None

    def _next_faces(self, branch: Branch) -> Iterator[tuple[int, float]]:
        """Of a large die: its two ends, the faces that led here, and a sample of the others."""
        sides, each = branch.sides, branch.chance / branch.sides
        if sides <= _FACES_TRIED:
            yield from ((face, each) for face in range(1, sides + 1))
            return
        self._is_sampled = True
        chosen = {1, sides, *(face for face in branch.faces if face <= sides)}
        yield from ((face, each) for face in sorted(chosen))
        for _ in range(_FACES_TRIED):
            if (face := 1 + int(self._random.random() * sides)) not in chosen:
                yield face, branch.chance / _FACES_TRIED

    def _thin(self) -> None:
        """Keeps the first and last branches and the longest streaks, where prizes hide, and a fair sample."""
        if len(self._branches) <= _FOLLOWED_AT_ONCE:
            return
        self._is_sampled = True
        first, *middle, last = sorted(self._branches)
        middle.sort(key=lambda branch: max(map(branch.faces.count, set(branch.faces))), reverse=True)
        kept, rest = [first, last, *middle[:_STREAKS_FOLLOWED]], middle[_STREAKS_FOLLOWED:]
        count, reached = _FOLLOWED_AT_ONCE - len(kept), np.cumsum([branch.chance for branch in rest])
        step = float(reached[-1]) / count
        picks = Counter(np.searchsorted(reached, step * (np.arange(count) + self._random.random())).tolist())
        self._branches = kept + [rest[at]._replace(chance=times * step) for at, times in picks.items()]


def _weighted(results: list[tuple[int, float]]) -> Weighted:
    values, chances = zip(*results, strict=True)
    return Weighted(np.array(values, object), np.array(chances))
