"""The dice of a cell's trials, and dice that record them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil, floor
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.own_game.dice.base import (
    MOST_THROWS,
    NEVER_ENDS,
    Dice,
    checked_decision,
    checked_sides,
    choice,
    known_plans,
    plan_for,
)
from dicesim.own_game.dice.buffers import zeros
from dicesim.own_game.dice.quick import TIE, QuickDice

BLOCK = 64
_FACES = limits.FACES
_MOST_DICE = limits.DICE_IN_A_ROLL
_DRAWN_AT_ONCE = 512


class StreamDice(QuickDice):
    """One block's dice: the same draws as `rng.below`, with the generator's words fetched in bulk.

    Its methods each write a throw out, because a call of `d` would double their cost.
    """

    __slots__ = ("_fractions", "_sure_sides", "fetched")

    def __init__(self, key: str, block: int) -> None:
        self._fractions = chain.from_iterable(self._batches(key, block))
        self._sure_sides = 0
        """A die with no more sides than this needs no test of the latest draw. Read it after drawing."""
        self.fetched = 0

    def _batches(self, key: str, block: int) -> Iterator[Iterable[float]]:
        from dicesim.core import rng
        from dicesim.own_game.dice.stream_draws import fill_fractions

        stream, fractions = rng.new_stream(), zeros("d", _DRAWN_AT_ONCE)
        entries = np.frombuffer(fractions)
        rng.seed(stream, rng.key_words(key), block)
        while self.fetched <= MOST_THROWS:
            self.fetched += _DRAWN_AT_ONCE
            self._sure_sides = fill_fractions(stream, entries)
            yield fractions
        raise RuntimeError(NEVER_ENDS)

    def _next_fraction(self) -> float:
        return next(self._fractions)

    def d(self, sides: int) -> int:
        if type(sides) is not int or sides < 1 or sides > _FACES:
            sides = checked_sides(sides)
        point = next(self._fractions) * sides
        return ceil(point) if sides <= self._sure_sides else self._face_at(point, sides)

    def roll(self, count: int, sides: int) -> list[int]:
        if (
            type(count) is not int
            or type(sides) is not int
            or not (0 <= count <= _MOST_DICE and 0 < sides <= _FACES)
        ):
            return super().roll(count, sides)
        faces = []
        while count > 0:
            point = next(self._fractions) * sides
            faces.append(ceil(point) if sides <= self._sure_sides else self._face_at(point, sides))
            count -= 1
        return faces

    def total(self, roll: str) -> int:
        total, all_sides, rest = (type(roll) is str and known_plans.get(roll)) or plan_for(roll)
        for sides in all_sides:
            point = next(self._fractions) * sides
            total += ceil(point) if sides <= self._sure_sides else self._face_at(point, sides)
        return total + rest(self, None) if rest else total

    def chance(self, probability: float) -> bool:
        if type(probability) is float and probability > 0.0 and probability < 1.0:
            fraction = next(self._fractions)
            if fraction - probability > TIE:
                return False
            return True if probability - fraction > TIE else self._chance_near_a_tie(fraction, probability)
        return super().chance(probability)

    def choice(self, faces: Sequence[Any], weights: Sequence[float] | None = None) -> Any:
        if (
            weights is None
            and (type(faces) is list or type(faces) is tuple)
            and 0 < (sides := len(faces)) <= _FACES
        ):
            point = next(self._fractions) * sides
            return faces[floor(point) if sides <= self._sure_sides else self._face_at(point, sides) - 1]
        return QuickDice.choice(self, faces, weights)

    def shuffle(self, items: Any) -> Any:
        if type(items) is not list or len(items) > _FACES:
            return super().shuffle(items)
        for sides in range(len(items), 1, -1):
            point = next(self._fractions) * sides
            other = floor(point) if sides <= self._sure_sides else self._face_at(point, sides) - 1
            items[sides - 1], items[other] = items[other], items[sides - 1]
        return items


class RecordingDice(Dice):
    """Notes each throw of other dice. It serves to try a game out, so it decides at random."""

    __slots__ = ("_dice", "throws")

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self.throws: list[tuple[int, int]] = []
        """Each is a die's sides, and what came up."""

    def d(self, sides: int) -> int:
        self.throws.append((sides, self._dice.d(sides)))
        return self.throws[-1][1]

    def decide(self, *args: Any, **kwargs: Any) -> Any:
        return choice(self, checked_decision(*args, **kwargs).options)
