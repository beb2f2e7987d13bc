"""Shorter ways to the usual throws, for the dice that play trials. The results are those of `base.py`.

A draw is held as a *fraction*: its 32 bits over 2**32. Python is far quicker with floats than with ints of
that size, and a fraction times a die's sides needs at most 52 bits, so nothing is rounded.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from dicesim.core import limits
from dicesim.own_game.dice.base import DIGIT, Dice, chance, mark_among

_DRAWS = 2**32
EDGE = limits.FACES / _DRAWS
"""Only a draw that falls this near the lower edge of a face can be one of those that are drawn again."""
TIE = 1 / DIGIT
"""Only a draw this near a probability can have the same first digit."""
_MOST_DICE = limits.DICE_IN_A_ROLL
_PLAIN_NUMBERS = frozenset([int, float])


class QuickDice(Dice):
    """Any unusual argument goes the general way, which alone says what is wrong with it."""

    __slots__ = ()

    def _next_fraction(self) -> float:
        raise NotImplementedError

    def _face_at(self, point: float, sides: int) -> int:
        """Finish a throw as `rng.below` does. The point is a fraction times the sides."""
        below = math.floor(point)
        if point - below > EDGE:
            return below + 1
        while point % 1.0 < _DRAWS % sides / _DRAWS:
            point = self._next_fraction() * sides
        return int(point) + 1

    def _chance_near_a_tie(self, fraction: float, probability: float) -> bool:
        thrown, digit = int(fraction * DIGIT), int(probability * DIGIT)
        return thrown < digit if thrown != digit else chance(self, probability * DIGIT - digit)

    def roll(self, count: int, sides: int) -> list[int]:
        if type(count) is not int or count < 0 or count > _MOST_DICE:
            return super().roll(count, sides)
        faces = []
        while count > 0:  # For a few dice, this takes half the time of a comprehension.
            faces.append(self.d(sides))
            count -= 1
        return faces

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        if (type(faces) is list or type(faces) is tuple) and faces:
            if weights is None:
                return faces[self.d(len(faces)) - 1]
            if (type(weights) is list or type(weights) is tuple) and len(weights) == len(faces):
                index = self._index_by_weight(weights)
                if index is not None:
                    return faces[index]
        return super().choice(faces, weights)

    def _index_by_weight(self, weights: Sequence[float]) -> int | None:
        """Return None, with nothing thrown, unless the weights are plain and sound."""
        kinds = set(map(type, weights))
        if not kinds <= _PLAIN_NUMBERS or not min(weights) >= 0:
            return None
        try:
            starts = list(accumulate(weights, initial=0.0))
        except OverflowError:
            return None
        total = starts.pop()
        if not 0.0 < total < math.inf:
            return None
        are_whole = float not in kinds or not any(weight % 1 for weight in weights)
        index = bisect(starts, mark_among(self, total, are_whole)) - 1
        while not weights[index]:
            index -= 1
        return index

    def draw(self, bag: list[Any]) -> Any:
        if type(bag) is list and bag:
            return bag.pop(self.d(len(bag)) - 1)
        return super().draw(bag)
