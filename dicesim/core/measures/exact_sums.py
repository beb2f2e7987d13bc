"""Sums of floats, and of their squares, with no rounding at all. They therefore add alike in any order."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dicesim.core.measures.base import Floats, Integers

_AT_ONCE, _LIMB = 2**16, 18
"""So many products of two limbs add up to under 2**53, which floats hold exactly."""


class ExactSums(NamedTuple):
    total: Fraction = Fraction(0)
    squares: Fraction = Fraction(0)

    @classmethod
    def of(cls, values: Floats) -> "ExactSums":
        sums = cls()
        for start in range(0, len(values), _AT_ONCE):
            sums = sums.plus(_sums(values[start : start + _AT_ONCE]))
        return sums

    def plus(self, other: "ExactSums") -> "ExactSums":
        return ExactSums(self.total + other.total, self.squares + other.squares)

    def moments(self, count: int) -> tuple[float, float]:
        """The mean, and the root of the mean squared distance from it."""
        if not count:
            return math.nan, math.nan
        variance = self.squares / count - (self.total / count) ** 2
        # The variance itself may be too small or too large for a float.
        power = (variance.numerator.bit_length() - variance.denominator.bit_length()) // 2
        return float(self.total / count), math.ldexp(math.sqrt(variance / Fraction(4) ** power), power)

    def to_json(self) -> list[int]:
        return [*self.total.as_integer_ratio(), *self.squares.as_integer_ratio()]

    @classmethod
    def from_json(cls, stored: list[int]) -> "ExactSums":
        return cls(Fraction(*stored[:2]), Fraction(*stored[2:]))


def sums_by_group(values: Floats, groups: Integers, count: int) -> list[ExactSums]:
    """Add up each of `count` groups. `groups` has each value's group, from 0."""
    is_small = np.abs(values).max(initial=0) < math.sqrt(2**52 / (len(values) + 1))
    if is_small and (values == np.rint(values)).all():
        # Floats add such small whole numbers, and their squares, exactly.
        sums = (np.bincount(groups, part, count).astype(np.int64).tolist() for part in (values, values**2))
        return [ExactSums(Fraction(total), Fraction(squares)) for total, squares in zip(*sums, strict=True)]
    ends = np.cumsum(np.bincount(groups, minlength=count))
    return list(map(ExactSums.of, np.split(values[np.argsort(groups)], ends[:-1])))


def _sums(values: Floats) -> ExactSums:
    """Each float is a 53-bit integer times a power of two. The integers are added by limbs, by power."""
    fractions, powers = np.frexp(values)
    least, whole = int(powers.min()), (fractions * 2.0**53).astype(np.int64)
    powers = (powers - least).astype(np.intp)
    pieces = [(whole & (2**_LIMB - 1)), (whole >> _LIMB) & (2**_LIMB - 1), whole >> (2 * _LIMB)]
    limbs = [piece.astype(float) for piece in pieces]

    def added(amounts: Floats, times: int) -> int:
        sums = np.bincount(powers, amounts)
        return sum(int(sums[at]) << (times * at) for at in np.flatnonzero(sums).tolist())

    total = sum(added(limb, 1) << (_LIMB * at) for at, limb in enumerate(limbs))
    squares = sum(
        added(limbs[one] * limbs[other], 2) << (_LIMB * (one + other) + (one != other))
        for one in range(3)
        for other in range(one, 3)
    )
    unit = Fraction(2) ** (least - 53)
    return ExactSums(total * unit, squares * unit**2)
