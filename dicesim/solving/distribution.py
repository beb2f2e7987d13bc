"""From the chances of a whole number, and what is known of those left out, to its published distribution."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.base import NO_INTEGERS
from dicesim.core.measures.outcome import Distribution
from dicesim.core.measures.splits import MOST_LEFT_OUT
from dicesim.core.truncation import LeftOut, MeanAndSpread, Weighted, moments_with_doubt, weighted

BEYOND_64_BITS, BEYOND_FLOATS = 2**63, 10**150
"""The square of a larger result than the second could overflow."""
_UNLISTED_TAIL = 1e-18
_FEW_VALUES = 100
"""A distribution with no more values than this lists even the rarest that the solver reached."""


class ResultTooLarge(Exception):
    def __init__(self, value: int) -> None:
        self.value = value


def only_moments(moments: MeanAndSpread) -> Distribution:
    return Distribution(NO_INTEGERS, np.empty(0), math.nan, moments)


def distribution(
    chances: Mapping[int, float],
    unknown: LeftOut,
    dropped: Sequence[LeftOut],
    moments: MeanAndSpread | None,
    is_yes_or_no: bool,
) -> Distribution:
    """Make the published distribution, in which long thin tails are not listed.

    Args:
        chances: Of each value that was reached.
        unknown: The states that were not explored.
        dropped: The counters' rare values.
        moments: Those from linear equations, which count what was dropped.
        is_yes_or_no: No result can be other than 0 or 1.
    """
    values, known = weighted(chances, object)
    is_listed = (np.abs(values) < BEYOND_64_BITS).astype(bool)
    if known[~is_listed].sum() > MOST_LEFT_OUT * 10:
        raise ResultTooLarge(values[~is_listed][0])
    lost = unknown.chance + sum(part.chance for part in dropped)
    if not lost and is_listed.all():
        return Distribution(values.astype(np.int64), known / known.sum())
    if len(values) > _FEW_VALUES:
        is_listed &= (np.cumsum(known) > _UNLISTED_TAIL) & (np.cumsum(known[::-1])[::-1] > _UNLISTED_TAIL)
    shown = Weighted(values[is_listed].astype(np.int64), known[is_listed])
    every = Weighted(np.clip(values, -BEYOND_FLOATS, BEYOND_FLOATS), known)
    stated = moments_with_doubt(every, unknown.chance if moments else lost, is_yes_or_no, shown)
    if moments and not math.isnan(stated.mean):
        has_spread = not math.isnan(stated.std_dev + moments.std_dev)
        stated = MeanAndSpread(moments.mean, moments.std_dev if has_spread else stated.std_dev)
    left_out = tuple(part for part in (unknown, *dropped, *_tails(every, is_listed)) if part.chance)
    if is_yes_or_no:
        left_out = (LeftOut(lost, 0, 1),)
    return Distribution(*shown, lost + float(known[~is_listed].sum()), stated, left_out)


def _tails(every: Weighted, is_listed: NDArray) -> list[LeftOut]:
    """The values that were reached, and lie below or above those that are listed."""
    listed, tails = np.flatnonzero(is_listed), []
    for part in slice(listed[0]), slice(listed[-1] + 1, None):
        if len(values := every.values[part]):
            ends = (float(end) if abs(end) >= BEYOND_64_BITS else end for end in (values[0], values[-1]))
            tails.append(LeftOut(float(every.chances[part].sum()), next(ends), next(ends), is_measured=True))
    return tails
