"""The dice of a cell's trials, and dice that record them."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from dicesim.core import limits
from dicesim.own_game.dice.base import MOST_THROWS, NEVER_ENDS, Dice, checked_decision, checked_sides, choice

BLOCK = 64
_FACES = limits.FACES
_DRAWN_AT_ONCE = 512


class StreamDice(Dice):
    """One block's dice: the same draws as `rng.below`, with the generator's words fetched in bulk."""

    __slots__ = ("_next", "fetched")

    def __init__(self, key: str, block: int) -> None:
        self._next = chain.from_iterable(self._batches(key, block)).__next__
        self.fetched = 0

    def _batches(self, key: str, block: int) -> Iterator[list[int]]:
        from dicesim.core import rng

        stream, words = rng.new_stream(), np.empty(_DRAWN_AT_ONCE, np.int64)
        rng.seed(stream, rng.key_words(key), block)
        while self.fetched <= MOST_THROWS:
            self.fetched += _DRAWN_AT_ONCE
            rng.fill_high_halves(stream, words)
            yield words.tolist()
        raise RuntimeError(NEVER_ENDS)

    def d(self, sides: int) -> int:
        if type(sides) is not int or not 0 < sides <= _FACES:
            sides = checked_sides(sides)
        product = self._next() * sides
        while product & 0xFFFFFFFF < sides and product & 0xFFFFFFFF < 0x100000000 % sides:
            product = self._next() * sides
        return (product >> 32) + 1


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
