"""The 95% intervals of means and chances."""

import math
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dicesim.core.statistics.tolerances import Z95
from dicesim.core.statistics.variables import estimate_names

if TYPE_CHECKING:
    import xarray as xr

INTERVAL_VERSION = 2
"""Raise it when the same trials come to give other intervals, so that older datasets still pass `verify`."""
_NORMAL_ENOUGH = 100
_FEW_EVENTS = 22
"""This is the least count that keeps `wilson`'s coverage over 93% for any chance and number of trials."""


def wilson(share: ArrayLike, trials: ArrayLike, z: float = Z95) -> tuple[NDArray, NDArray]:
    """Wilson's interval, with a continuity correction at an end that faces few events or few misses.

    Without the correction, it covers only 84% of the time where under one event is expected.
    """
    p, n = np.asarray(share, float), np.asarray(trials, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        fewer = np.where(np.rint(p * n) <= _FEW_EVENTS, np.maximum(p - 0.5 / n, 0), p)
        more = np.where(np.rint((1 - p) * n) <= _FEW_EVENTS, np.minimum(p + 0.5 / n, 1), p)
        low, high = _wilson_end(fewer, n, -z), _wilson_end(more, n, z)
    return np.where(p == 0, 0.0, low), np.where(p == 1, 1.0, high)


def _wilson_end(p: NDArray, n: NDArray, z: float) -> NDArray:
    return (p + z * z / (2 * n) + z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (1 + z * z / n)


def unseen_share(trials: Any, tail: float = 0.025) -> NDArray:
    """How likely a result may be, although it has not come up in so many trials."""
    return wilson(0, trials, -NormalDist().inv_cdf(tail))[1]


def student_multiplier(trials: ArrayLike, tail: float = 0.025) -> NDArray:
    """How many standard errors a mean's interval reaches to each side; NaN under two trials."""
    freedom = np.asarray(trials, float) - 1
    freedom = np.where(freedom >= 1, freedom, np.nan)
    z = -NormalDist().inv_cdf(tail)
    if np.any(freedom < _NORMAL_ENOUGH * (z / Z95) ** 2):
        from scipy.special import stdtrit

        return -stdtrit(freedom, tail)
    # Fisher's expansion is right to 8 digits here, and saves half a second of importing SciPy.
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + terms[0] / freedom + terms[1] / freedom**2 + terms[2] / freedom**3


class Limits(NamedTuple):
    """The least and the greatest result that the rules allow; NaN where they do not say."""

    least: Any = math.nan
    greatest: Any = math.nan


NO_LIMITS, YES_OR_NO = Limits(), Limits(0, 1)


def mean_interval(
    mean: ArrayLike,
    std_dev: ArrayLike,
    trials: ArrayLike,
    is_proportion: ArrayLike,
    limits: Limits = NO_LIMITS,
) -> tuple[NDArray, NDArray, NDArray]:
    """The standard error, and the ends of the 95% interval: Wilson's for a proportion, or else Student's.

    Trials that all gave one result say nothing of how large a rarer one may be. The interval then allows for
    results at the `limits`, and without those it is NaN. Trials that gave only 0 do not show a proportion.
    """
    mean, has_spread = np.asarray(mean, float), np.greater(std_dev, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.divide(std_dev, np.sqrt(trials))
    reach = student_multiplier(trials) * error
    low, high = np.where(is_proportion, wilson(np.clip(mean, 0, 1), trials), (mean - reach, mean + reach))
    is_within = (limits.least <= mean) & (mean <= limits.greatest)
    is_within = is_within & (np.greater(trials, 1) | is_proportion)
    unseen = np.where(is_within, unseen_share(trials), np.nan)
    low = np.where(has_spread, low, mean + unseen * (limits.least - mean))
    high = np.where(has_spread, high, mean + unseen * (limits.greatest - mean))
    return error, low, high


def reach_with_prizes(error: NDArray, prize: NDArray, tail: float = 0.025) -> NDArray:
    """How far above a mean the truth may lie, if its error comes from rare trials that each add `prize`.

    A prize that came up too seldom makes the error look small too. The score interval of a Poisson count
    allows for that.
    """
    z = -NormalDist().inv_cdf(tail)
    return z * (z * prize / 2 + np.hypot(error, z * prize / 2))


def interval_with_prizes(
    mean: float, error: float, values: NDArray, counts: NDArray
) -> tuple[NDArray, NDArray]:
    """The interval of a mean that a few trials dominate. The histogram's skew shows how large they are."""
    parts = (values - mean) / counts.sum() / error
    prize = error * (counts @ parts**3) / (counts @ parts**2)
    return mean - reach_with_prizes(np.array(error), -prize), mean + reach_with_prizes(np.array(error), prize)


def mean_half_width(mean: ArrayLike, low: NDArray, high: NDArray) -> float:
    """The furthest that any of these intervals reaches to one side. Missing ones are passed over."""
    return float(np.fmax.reduce(np.maximum(mean - low, high - mean), initial=0))


def share_half_width(shares: NDArray, trials: int) -> float:
    """The furthest that any of these proportions' intervals reaches to one side."""
    low, high = wilson(shares, trials)
    return float(np.maximum(shares - low, high - shares).max())


def trials_for_share(half_width: float) -> float:
    """With fewer trials than this, not even a proportion of 0 has so narrow an interval."""
    return Z95**2 / half_width - Z95**2


def are_all_0_or_1(mean: NDArray, error: NDArray, trials: NDArray) -> NDArray:
    """Whole numbers have the variance mean × (1 − mean) if they are all 0 or 1, and otherwise more."""
    with np.errstate(invalid="ignore", over="ignore"):
        variance, if_all_are = np.where(trials > 1, error**2 * (trials - 1), 0), mean * (1 - mean)
        is_close = np.abs(variance - if_all_are) <= 1e-9 * if_all_are + 1e-15 * mean
        return is_close & (trials > 0)


def proportions(successes: "xr.DataArray", trials: "xr.DataArray") -> "xr.Dataset":
    """The dataset of a chance that no measure holds, such as a seat's share of the finished games."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = successes / trials
        count = trials.broadcast_like(share).transpose(*share.dims).values
        std_dev = np.sqrt(share.values * (1 - share.values) * count / (count - 1))
    return _simulated(share, *mean_interval(share.values, std_dev, count, True, YES_OR_NO), trials)


def _simulated(
    value: "xr.DataArray", error: Any, low: Any, high: Any, trials: "xr.DataArray"
) -> "xr.Dataset":
    unknown = np.full(value.shape, np.nan)
    parts = dict(zip(estimate_names("expected_value"), (value, low, high, unknown), strict=True))
    parts |= {"expected_value_se": error, "std_dev_exact": unknown}
    variables = {name: (value.dims, np.asarray(part, float)) for name, part in parts.items()}
    return value.coords.to_dataset().assign(variables).assign(trials=trials)
