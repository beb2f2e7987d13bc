"""The statistics of one look of a race."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import unseen_share
from dicesim.core.statistics.margins import Estimates, estimates_of, nearness
from dicesim.core.statistics.pairing import without_batches
from dicesim.core.statistics.rankings import Contest
from dicesim.core.statistics.tolerances import FAMILY_WISE_ERROR, TIED_WITHIN
from dicesim.core.statistics.variables import are_paired, looks_at, spread_as

if TYPE_CHECKING:
    import xarray as xr


class Reach(NamedTuple):
    """How far an option's rare results may lie beyond those that its trials have shown often."""

    below: Any
    above: Any


class Look(NamedTuple):
    is_left: NDArray
    is_within: NDArray
    is_exact: NDArray


class _Guarded(Estimates):
    """Estimates whose leads must also exceed all that rare results could add to one side or take from it.

    The larger of the two margins is enough. Rare results that are worth a good part of the second margin
    are likely to have come up, and the chance of missing them makes up for the part that they take.
    """

    unseen: Estimates

    @classmethod
    def of(cls, seen: Estimates, unseen: Estimates) -> "_Guarded":
        guarded = cls(*seen)
        guarded.unseen = unseen
        return guarded

    def take(self, columns: NDArray) -> "_Guarded":
        return self.of(super().take(columns), self.unseen.take(columns))

    def overstates(self, other: Any, add_outright: Any, tail: float) -> NDArray:
        usual = super().overstates(other, add_outright, tail)
        return np.maximum(usual, self.unseen.below + other.unseen.above)


def race_look(
    data: "xr.Dataset", among: str, show: str, left: NDArray, out: NDArray, reach: Reach, **goal: Any
) -> Look:
    """Does as `rank` among those that are `left`, at the level that the whole field calls for.

    The arrays have a row for each race and a column for each option. One with an exact value goes by it.
    One that is `out` comes back if rare results, of a size that was not known then, could make it the best.
    """
    like = data[show].transpose(..., among)
    exact, trials = (spread_as(data[name], like).reshape(left.shape) for name in (f"{show}_exact", "trials"))
    tail = FAMILY_WISE_ERROR / max(2, left.size * (left.shape[1] - 1))
    seen, is_exact = estimates_of(data, show, like, left.shape, tail), np.isfinite(exact)
    tail /= looks_at(data)
    value, rounding = np.nan_to_num(np.where(is_exact, exact, seen.value)), TIED_WITHIN * np.abs(exact)
    below, above = (np.where(is_exact, rounding, margin) for margin in (seen.below, seen.above))
    share = unseen_share(np.maximum(trials, 1), tail)
    unseen_below, unseen_above = (np.where(is_exact, 0, share * distance) for distance in reach)
    options = _Guarded.of(
        _higher_is_better(Estimates(value, below, above, without_batches(seen.batches, is_exact)), goal),
        _higher_is_better(Estimates(value, unseen_below, unseen_above), goal),
    )
    leading = np.where(left, options.value, -np.inf).max(axis=1, keepdims=True)
    left = left | (out & (options.unseen.above > np.maximum(leading - options.value, 0)))
    add_outright = is_exact.all(axis=1, keepdims=True) | are_paired(data)
    contest = Contest(options, add_outright, tail)
    left = contest.standings(left, 1, None, add_outright) == 1
    within = goal.get("within")
    return Look(
        left, np.zeros_like(left) if within is None else contest.surely_within(left, within), is_exact
    )


def _higher_is_better(estimates: Estimates, goal: dict[str, Any]) -> Estimates:
    if (closest_to := goal.get("closest_to")) is not None:
        return nearness(estimates, closest_to)
    return estimates.times(-1 if goal.get("lowest") else 1)
