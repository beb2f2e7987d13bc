"""How large the results may be that a race's options have shown too seldom, or not at all."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.measures.table import MeasureTable
from dicesim.core.racing import Reach

_OFTEN = 30
"""Results that have come up this many times are allowed for by the spread of the trials."""
_RARE_SHARE = 0.05
_TELLING_SHARE = 1e-4
"""A result that a solver lists counts if it makes up this much of the mean distance from the usual ones."""
_OUTSIZED_SPREAD = 3


class _Shown(NamedTuple):
    """One end of an option's results."""

    often: Any
    """At least `_OFTEN` trials reached this."""
    usual: Any
    """The results beyond this are rare."""
    furthest: Any


def stated_limits(table: MeasureTable, cells: NDArray) -> tuple[NDArray, NDArray]:
    """Returns the least and the greatest result that each cell's rules allow; NaN where they do not say."""
    least, greatest = np.array(list(map(table.limits, cells.ravel().tolist())), float).T
    return least.reshape(cells.shape), greatest.reshape(cells.shape)


def reach_of_outcomes(table: MeasureTable, cells: NDArray, is_sound: NDArray) -> Reach:
    """Goes by an option's rules. Where they set no limit, it may hold any rare result of its race's options.

    The arrays have a row for each race and a column for each option.
    """
    ends = np.array([_ends(table, cell) for cell in cells.ravel().tolist()]).reshape(*cells.shape, 2, -1)
    distances = []
    for side, (sign, limit) in enumerate(zip((-1, 1), stated_limits(table, cells), strict=True)):
        shown = _Shown(*np.moveaxis(sign * ends[:, :, side], -1, 0))
        rare = np.where(is_sound, shown.furthest - shown.usual, 0)
        borrowed = shown.usual + np.fmax.reduce(rare, axis=1, keepdims=True)
        possible = np.where(np.isnan(limit), borrowed, np.fmax(sign * limit, shown.furthest))
        distances.append(np.fmax(possible - shown.often, 0))
    return Reach(*distances)


def reach_of_sums(
    table: MeasureTable, cells: NDArray, is_sound: NDArray, mean: NDArray, error: NDArray, trials: NDArray
) -> Reach:
    """Sums keep no single results, so a spread far wider than an option's own is put down to a rare one."""
    spread = np.where(is_sound, np.nan_to_num(error * np.sqrt(trials)), 0)
    widest = spread.argmax(axis=1)[:, None]
    widest_spread, its_trials = (np.take_along_axis(part, widest, 1) for part in (spread, trials))
    # One result twice this far out would make all of that spread, and so would four this far out.
    size = np.where(widest_spread > _OUTSIZED_SPREAD * spread, widest_spread * np.sqrt(its_trials) / 2, 0)
    least, greatest = stated_limits(table, cells)
    return Reach(
        *(np.where(np.isnan(room), size, np.fmax(room, 0)) for room in (mean - least, greatest - mean))
    )


def _ends(table: MeasureTable, cell: int) -> tuple[_Shown, _Shown]:
    """Returns the low end and the high end, which are NaN if no trial had a value."""
    (seen, counts), (listed, chances) = table.results_of(cell)
    if not len(seen):
        return _Shown(np.nan, np.nan, np.nan), _Shown(np.nan, np.nan, np.nan)
    reached = np.cumsum(counts)
    ranks = np.minimum([_OFTEN, max(_OFTEN, int(_RARE_SHARE * reached[-1])), 1], reached[-1])
    places = np.searchsorted(reached, [*ranks, *(reached[-1] + 1 - ranks)])
    numbers = seen[places]
    low, high = _Shown(*numbers[:3]), _Shown(*numbers[3:])
    if len(listed):
        parts = chances * np.abs(listed - (low.usual + high.usual) / 2)
        telling = listed[parts >= _TELLING_SHARE * parts.sum()]
        low = low._replace(furthest=telling.min(initial=low.furthest))
        high = high._replace(furthest=telling.max(initial=high.furthest))
    return low, high
