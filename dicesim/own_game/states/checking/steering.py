"""How the dice fall in the plays of a check: fairly, or in ways that lead to what is rare."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from dicesim.own_game.states.tables import Repeated

_RAREST_STEERING = 1e-12
"""Dice fall fairly once a play is this rare, since a longer streak could make numbers too large to hold."""
_SHORT_TABLE = 64


class Steering:
    def __init__(self, random: Random) -> None:
        self._random = random
        self._cumulative: dict[int, tuple[Sequence[float], list[float]]] = {}
        """Of long tables, by their ids, with the table that keeps each id in use."""
        self._rarity, self._share, self._streak = 1.0, 0.0, 0.0

    def play_fairly(self) -> None:
        self._share = 0.0

    def play_boldly(self) -> None:
        """Some throws of the next play ignore their chances, or all fall in one part of their tables."""
        random = self._random
        self._rarity, self._share = 1.0, random.choice([0.1, 0.5, 1.0, 1.0])
        self._streak = random.choice([-1.0, -1.0, 0.0, 1.0, random.random()])

    def __call__(self, chances: Sequence[float]) -> int:
        if not self._share or self._rarity < _RAREST_STEERING or self._random.random() >= self._share:
            return self._fair(chances)
        part = self._random.random() if self._streak < 0 else self._streak
        pick = min(int(part * len(chances)), len(chances) - 1)
        self._rarity *= chances[pick]
        return pick

    def _fair(self, chances: Sequence[float]) -> int:
        if type(chances) is Repeated:
            return self._random.randrange(len(chances))
        if len(chances) <= _SHORT_TABLE:
            cumulative = list(accumulate(chances))
        else:
            if id(chances) not in self._cumulative:
                self._cumulative[id(chances)] = chances, list(accumulate(chances))
            cumulative = self._cumulative[id(chances)][1]
        return min(bisect(cumulative, self._random.random() * cumulative[-1]), len(chances) - 1)
