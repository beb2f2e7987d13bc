"""A real: one float a trial. Its sums are exact, and its histogram keeps four significant digits."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.measures.base import (
    FORMAT_WITH_NEW_KINDS,
    Floats,
    GetArray,
    Integers,
    PutArray,
    Stored,
    Total,
)
from dicesim.core.measures.exact_sums import ExactSums
from dicesim.core.measures.outcome import Distribution, Histogram, Outcome, OutcomeTable, Ragged
from dicesim.core.measures.returned import WrongKind, present
from dicesim.core.statistics import Limits
from dicesim.core.truncation import moments_with_doubt, weighted

SAME_WITHIN = 1e-11
"""Floats that differ by no more than this share of their size count as one result."""
_LEAST_POWER, _BINS_A_POWER = -323, 9_000
# Parsed, since a logarithm or a power may differ in its last digit from one machine to the next.
_POWERS = np.array([float(f"1e{power}") for power in range(_LEAST_POWER, 309)])


def bins_of(numbers: Floats) -> Integers:
    """Numbers the bins in order. A float is rounded to 12 digits, so 0.1 + 0.2 is 0.3, and then down."""
    powers = np.maximum(np.searchsorted(_POWERS, np.abs(numbers), "right") - 1, 0)
    digits = np.rint(numbers / _POWERS[powers] * 1e11).astype(np.int64) // 10**8
    return np.sign(digits) * (powers * _BINS_A_POWER + np.maximum(np.abs(digits) - 999, 1))


def numbers_of(bins: Integers) -> Floats:
    """Return the lower end of each bin."""
    distinct, places = np.unique(bins, return_inverse=True)
    powers, digits = np.divmod(np.abs(distinct) - 1, _BINS_A_POWER)
    texts = zip(
        (np.sign(distinct) * (digits + 1000)).tolist(), (powers + _LEAST_POWER - 3).tolist(), strict=True
    )
    return np.array([float(f"{digits}e{power}") for digits, power in texts])[places]


def checked_number(value: Any, name: str) -> float:
    if not isinstance(value, int | float | np.integer | np.floating | np.bool_ | Fraction):
        raise WrongKind
    if not -1e308 < value < 1e308:
        raise ValueError(f"the game returned {str(value)[:30]} for {name}. Return None for no value.")
    return float(value) + 0.0  # Adding 0.0 turns -0.0 into 0.0.


@dataclass(frozen=True, eq=False)
class RealHistogram(Histogram):
    """A histogram whose values are the numbers of bins."""

    sums: ExactSums = ExactSums()  # noqa: RUF009

    stored_as = "reals"

    def __add__(self, later: Any) -> "RealHistogram":
        both = super().__add__(later)
        return RealHistogram(both.values, both.counts, sums=self.sums.plus(later.sums))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RealHistogram) and super().__eq__(other) and self.sums == other.sums

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def pack(self, put: PutArray) -> list[Any]:
        return [put("outcomes", self.values), put("counts", self.counts), self.sums.to_json()]

    @classmethod
    def unpack(cls, fields: list[Any], get: GetArray) -> Self:
        values, counts, sums = fields
        return cls(get("outcomes", values), get("counts", counts), sums=ExactSums.from_json(sums))


@dataclass(frozen=True)
class Real(Outcome):
    kind = "real"
    stored_classes = (RealHistogram, Distribution)
    is_integer = False
    is_binned = True
    annotation = "float"

    def checked(self, value: Any) -> Any:
        return checked_number(value, self.name)

    def count(self, values: NDArray, start: int) -> RealHistogram:
        numbers = present(values, float)
        bins = Histogram.of(bins_of(numbers))
        return RealHistogram(bins.values, bins.counts, sums=ExactSums.of(numbers))

    def groups(self, values: NDArray) -> None:
        return None

    def exact(self, chances: Mapping[Any, float], left_out: float) -> Distribution:
        every, by_bin = weighted(chances, float), defaultdict[int, float](float)
        for at, chance in zip(bins_of(every.values).tolist(), every.chances.tolist(), strict=True):
            by_bin[at] += chance
        where = (self.anywhere(left_out),) if left_out else ()
        return Distribution(*weighted(by_bin, np.int64), left_out, moments_with_doubt(every, left_out), where)

    def total_in_bins(self, total: Total) -> Total:
        """Put a histogram of ints into bins. It is good only for chances, as it has no sums for a mean."""
        if not isinstance(total, Histogram):
            return total
        bins, places = np.unique(bins_of(total.values.astype(float)), return_inverse=True)
        counts = np.zeros(len(bins), np.int64)
        np.add.at(counts, places, total.counts)
        return RealHistogram(bins, counts)

    def answer_in_bins(self, answer: Stored | None) -> Stored | None:
        """Put an exact distribution of ints into bins. An answer without chances gives None."""
        if not isinstance(answer, Distribution) or not answer.is_whole:
            return None
        chances = dict(zip(answer.values.tolist(), answer.probabilities.tolist(), strict=True))
        return self.exact(chances, answer.truncated)

    def has_mean_interval(self, total: Any, trials: int, span: Limits) -> bool:
        return total.sums.moments(trials)[1] > 0

    def format_version(self) -> int:
        return FORMAT_WITH_NEW_KINDS

    def threshold(self, number: float) -> float:
        if not math.isfinite(number) or float(f"{number:.4g}") != number:
            raise InputError(
                f"a threshold of {self.name} may have four significant digits, unlike {number!r}."
            )
        return float(number)

    def outcome_at(self, value: int) -> float:
        return float(numbers_of(np.array([value]))[0])


class RealTable(OutcomeTable):
    @property
    def is_yes_or_no(self) -> bool:
        return False

    def _numbers(self, values: NDArray) -> NDArray:
        return numbers_of(values)

    def _thresholds(self, given: Sequence[Any]) -> NDArray:
        return bins_of(np.array(given, float)) if given else self.outcomes

    def _moments(self, cells: Sequence[int], seen: Ragged) -> tuple[NDArray, NDArray, NDArray]:
        totals = list(map(self._histogram, cells))
        sums = [getattr(total, "sums", ExactSums()) for total in totals]
        moments = [own.moments(int(total.counts.sum())) for own, total in zip(sums, totals, strict=True)]
        chances = set(bins_of(np.array([0.0, 1.0])).tolist())
        is_proportion = [
            own.total == own.squares and chances.issuperset(total.values.tolist())
            for own, total in zip(sums, totals, strict=True)
        ]
        mean, spread = np.array(moments).T
        return mean, spread, np.array(is_proportion)

    def _narrowest_limits(self, cell: int) -> Limits:
        """The exact answer's outcomes are rounded down, so the greatest result lies below the next bin."""
        least, greatest = super()._narrowest_limits(cell)
        if math.isnan(least):
            return Limits()
        if self._is_answer_rounded(cell):
            greatest += 1
        return Limits(*numbers_of(np.array([least, greatest])))

    def rounded(self, cells: Sequence[int]) -> NDArray:
        return np.array([self._are_trials_rounded(c) or self._is_answer_rounded(c) for c in cells], bool)

    def _are_trials_rounded(self, cell: int) -> bool:
        total = self._histogram(cell)
        if not isinstance(total, RealHistogram) or not (count := int(total.counts.sum())):
            return False
        return _is_rounded(total.sums.moments(count)[0], total.values, total.counts / count)

    def _is_answer_rounded(self, cell: int) -> bool:
        solved = self._distribution(cell)
        if not len(solved.values) or not solved.moments:
            return False
        return _is_rounded(solved.moments.mean, solved.values, solved.probabilities)


def _is_rounded(mean: float, bins: Integers, chances: Floats) -> bool:
    """Floats are only rounded down, and the mean keeps every digit, so any rounding shows against it."""
    parts = numbers_of(bins) * chances
    return not mean - math.fsum(parts) <= SAME_WITHIN * np.abs(parts).sum()
