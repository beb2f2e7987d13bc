"""All that decides a trial, with no names in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import comb

from dicesim.core.measures.base import Span
from dicesim.games.mario_party.inputs.faces import Face

SPACES, COINS, SUCCESS = "spaces", "coins", "success"
BLOCK = 1024
"""This many trials that share one seeding."""


Faces = tuple[Face, ...]
"""A die's faces are sorted, so that the order they were listed in changes no trial."""


@lru_cache(maxsize=256)
def faces_of(spaces: tuple[int, ...], coins: tuple[int, ...]) -> Faces:
    return tuple(sorted(map(Face, spaces, coins)))


def by_preference(dice: Iterable[Faces]) -> tuple[Faces, ...]:
    """Return each different die once: the higher mean first, and else in the order given."""
    return tuple(sorted(dict.fromkeys(dice), key=_mean, reverse=True))


@lru_cache(maxsize=256)
def _mean(die: Faces) -> Fraction:
    return Fraction(sum(face.spaces for face in die), len(die))


@dataclass(frozen=True)
class Game:
    dice: tuple[Faces, ...]
    """These are on offer each turn. Of dice that make success equally likely, the first is taken."""
    allies: int
    turns: int
    target: int
    must_land: bool
    """Success is ending some turn on the target, and not just getting that far."""

    @property
    def has_choice(self) -> bool:
        return len(self.dice) > 1

    def spans(self) -> dict[str, Span]:
        faces = {face for die in self.dice for face in die}
        bonuses = range(self.allies, 2 * self.allies + 1)
        return {
            SPACES: self._span({face.spaces + bonus for face in faces for bonus in bonuses}),
            COINS: self._span({face.coins for face in faces}),
            SUCCESS: Span(0, 1, 2),
        }

    def _span(self, steps: set[int]) -> Span:
        low, high = self.turns * min(steps), self.turns * max(steps)
        return Span(low, high, min(high - low + 1, comb(self.turns + len(steps) - 1, self.turns)))
