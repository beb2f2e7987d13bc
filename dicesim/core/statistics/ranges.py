"""Whether estimates lie in a stated range, judged so that all the verdicts are right 95 times in 100."""

from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.margins import estimates_of
from dicesim.core.statistics.tolerances import FAMILY_WISE_ERROR, SOLVER_ERROR
from dicesim.core.statistics.variables import PAIRING, as_mean, spread_as

if TYPE_CHECKING:
    import xarray as xr

_LEAST_SIZE = 1e-3


class Verdict(StrEnum):
    """They are listed from the worst to the best."""

    FAILS = "fails"
    UNDECIDED = "undecided"
    HOLDS = "holds"


class Intervals(NamedTuple):
    """Flat arrays. An exact value is its own interval, and an unknown end is infinite."""

    value: NDArray
    low: NDArray
    high: NDArray
    is_exact: NDArray
    rounding: NDArray
    """How far an exact value may be out, through the solver's arithmetic."""


def family_tail(estimates: int) -> float:
    """The chance of a miss that each end of so many intervals may have (Bonferroni)."""
    return FAMILY_WISE_ERROR / (2 * max(1, estimates))


def intervals_at(data: "xr.Dataset", show: str, tail: float) -> Intervals:
    """Return intervals that the truth passes, on each side, with the chance `tail`."""
    like, data = data[show], data.drop_vars(PAIRING, errors="ignore")
    value, exact = like.values.ravel(), spread_as(data[f"{show}_exact"], like).ravel()
    below = above = np.full(like.size, np.inf)
    if f"{show}_low" in data:
        is_derived = f"{show}_se" in data and show != "expected_value"
        named = (as_mean(data, show), "expected_value") if is_derived else (data, show)
        _, below, above, _ = estimates_of(*named, like, [like.size], tail)
    is_exact, size = ~np.isnan(exact), np.abs(exact)
    if show == "expected_value":  # A mean of 0 may be what is left of large results of both signs.
        size = np.fmax(size, np.minimum(spread_as(data["std_dev_exact"], like).ravel(), _LEAST_SIZE))
    low = np.where(np.isnan(value), -np.inf, value - below)
    high = np.where(np.isnan(value), np.inf, value + above)
    value, low, high = (np.where(is_exact, exact, part) for part in (value, low, high))
    rounding = np.where(is_exact & np.isfinite(exact), SOLVER_ERROR * size, 0)
    return Intervals(value, low, high, is_exact, rounding)


def verdicts_on_range(intervals: Intervals, least: float | None, greatest: float | None) -> NDArray:
    """A range holds if the whole interval is inside it, and fails if the whole interval is outside."""
    lowest = (-np.inf if least is None else least) - intervals.rounding
    highest = (np.inf if greatest is None else greatest) + intervals.rounding
    verdicts = np.full(len(intervals.value), Verdict.UNDECIDED.value)
    verdicts[(intervals.low >= lowest) & (intervals.high <= highest)] = Verdict.HOLDS
    verdicts[(intervals.high < lowest) | (intervals.low > highest)] = Verdict.FAILS
    return verdicts
