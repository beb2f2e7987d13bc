"""When a distribution that leaves out some rare cases still has exact chances, mean and spread.

That they are rare is not enough: a pot that doubles at each head owes as much of its mean to the
hundredth head as to the first. So a solver must also say how large the missing results may be.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dicesim.core.statistics import SOLVER_ERROR, clean_sum

_MOST_CORRECTION = 1e-6
"""This limit makes sure that an exact mean always agrees with the exact probabilities beside it."""
_EDGE_OF_THE_CUT = 1e-3
_EDGE, _EDGE_MARGIN = 1e5, 1e6
_NEAR_ZERO = 1e-4


class Weighted(NamedTuple):
    """Results with their chances. Integers are Python's, where they may pass 64 bits."""

    values: NDArray
    chances: NDArray


class MeanAndSpread(NamedTuple):
    """The mean and the spread are each NaN where what was left out could change them."""

    mean: float
    std_dev: float


class LeftOut(NamedTuple):
    """Some cases that a solver did not list, whose results lie from `low` to `high`."""

    chance: float
    low: float = -math.inf
    high: float = math.inf
    is_measured: bool = False
    """Their chance is known to nine digits. Otherwise it is only known to be no larger."""

    def to_json(self) -> list[Any]:
        low, high = (None if math.isinf(end) else end for end in (self.low, self.high))
        return [float(self.chance), low, high, self.is_measured]

    @classmethod
    def from_json(cls, stored: list[Any]) -> "LeftOut":
        chance, low, high, is_measured = stored
        return cls(chance, -math.inf if low is None else low, math.inf if high is None else high, is_measured)


def exact_chances(listed: ArrayLike, low: ArrayLike, high: ArrayLike, left_out: Sequence[LeftOut]) -> NDArray:
    """The chances of results from each `low` to its `high`; NaN where nine digits are not known.

    `listed` is what the listed outcomes add to each. A 0 stands only if nothing left out can land there.
    """
    chances, low, high = np.array(listed, float), np.asarray(low), np.asarray(high)
    doubt = np.zeros(chances.shape)
    for part in left_out:
        is_inside = part.is_measured & (low <= part.low) & (part.high <= high)
        chances += part.chance * is_inside
        doubt += part.chance * ((low <= part.high) & (part.low <= high) & ~is_inside)
    return np.where(doubt <= SOLVER_ERROR * chances, np.minimum(chances, 1.0), np.nan)


def mean_near_zero(results: Weighted, mean: float) -> float:
    """Mends a `mean` that was measured from the least result, where that cancels most of its digits."""
    if not len(results.values) or not abs(mean) < -_NEAR_ZERO * float(results.values[0]):
        return mean
    parts = results.values.astype(float) * results.chances / results.chances.sum()
    return float(clean_sum(parts[parts > 0].sum(), parts[parts < 0].sum()))


def exact_moments(shown: Weighted, doubtful: Weighted, fuller: Weighted | None = None) -> MeanAndSpread:
    """The mean and the standard deviation, where the doubtful results cannot move them.

    Args:
        shown: The distribution that is published, in rising order.
        doubtful: Stands for all that is not known: at least as likely, and at least as far from the mean.
        fuller: The distribution with more of its rare cases, if the solver has followed them further.
    """
    origin, best_known = int(shown.values[0]), fuller or shown
    shown, doubtful = _measured_from(origin, shown), _measured_from(origin, doubtful)
    shown_mean, shown_variance = _moments(shown)
    mean, variance = _moments(_measured_from(origin, fuller)) if fuller else (shown_mean, shown_variance)
    stated = mean_near_zero(best_known, float(clean_sum(origin, mean)))
    # Sizes are distances from the mean, which adding a constant does not change. A result that hardly
    # varies is held to one unit, or to nine digits of a mean that is smaller than that.
    least_size = min(1.0, abs(stated))
    size = max(least_size, shown.chances @ np.abs(shown.values - shown_mean))
    distances = np.abs(doubtful.values - mean)
    if not _is_settled(doubtful.chances @ distances, mean - shown_mean, size):
        return MeanAndSpread(math.nan, math.nan)
    with np.errstate(over="ignore"):
        doubt = doubtful.chances @ distances**2
    has_spread = _is_settled(doubt, variance - shown_variance, max(least_size**2, shown_variance))
    return MeanAndSpread(stated, math.sqrt(variance) if has_spread else math.nan)


def weighted(chances: Mapping[Any, float], dtype: type) -> Weighted:
    values = sorted(value for value, chance in chances.items() if chance > 0)
    return Weighted(np.array(values, dtype), np.array([chances[value] for value in values]))


def moments_with_doubt(
    every: Weighted, doubt: float, is_yes_or_no: bool = False, shown: Weighted | None = None
) -> MeanAndSpread:
    """Find the moments where a chance of `doubt` is unaccounted for, and could go to any 64-bit result.

    Results that still count at the edge of what is known are taken to go on counting beyond it.
    """
    if not doubt and not shown:
        return _mean_and_spread(every)
    values, chances = every
    if is_yes_or_no:  # It has no edge to go on beyond.
        return exact_moments(shown or every, Weighted(np.array([0, 1]), np.full(2, doubt)), every)
    at_the_edge, largest = chances <= _EDGE * doubt, max(2**63, np.abs(values).max())
    doubtful = Weighted(
        np.append(values[at_the_edge].astype(object), [largest, -largest]),
        np.append(chances[at_the_edge] * _EDGE_MARGIN, [doubt / 2] * 2),
    )
    return exact_moments(shown or every, doubtful, every)


def moments_judged_by_the_edge(shown: Weighted, truncated: float) -> MeanAndSpread:
    """Where a solver said no more than `truncated`, the results near its cut stand for those beyond it."""
    likely = shown.values[shown.chances >= _EDGE_OF_THE_CUT * truncated]
    return exact_moments(shown, Weighted(likely[[0, -1]], np.full(2, truncated)))


def _is_settled(doubt: float, correction: float, size: float) -> bool:
    return doubt <= SOLVER_ERROR * size and abs(correction) <= _MOST_CORRECTION * size


def _measured_from(origin: int, results: Weighted) -> Weighted:
    """Large results are subtracted as integers, so that they lose no digits."""
    values = results.values if abs(origin) < 2**52 else results.values.astype(object)
    distances = values - origin if values.dtype == object else values - float(origin)
    return Weighted(distances.astype(float), results.chances)


def _mean_and_spread(results: Weighted) -> MeanAndSpread:
    """Works in a unit near the largest result, since the squares of floats may overflow or vanish."""
    values = results.values.astype(float)
    if len(values) == 1:
        return MeanAndSpread(float(values[0]), 0.0)
    power = math.frexp(np.abs(values).max())[1]
    mean, variance = _moments(Weighted(np.ldexp(values, -power), results.chances))
    return MeanAndSpread(math.ldexp(mean, power), math.ldexp(math.sqrt(variance), power))


@np.errstate(over="ignore")
def _moments(results: Weighted) -> tuple[float, float]:
    values, chances = results
    mean = (chances * values).sum() / chances.sum()
    return float(mean), float((chances * (values - mean) ** 2).sum() / chances.sum())
