"""Which options lead, and which the trials cannot tell apart."""

import math
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.errors import InputError
from dicesim.core.statistics.margins import Estimates, estimates_of, nearness
from dicesim.core.statistics.pairing import without_batches
from dicesim.core.statistics.tolerances import FAMILY_WISE_ERROR, SOLVER_ERROR, TIED_WITHIN
from dicesim.core.statistics.variables import (
    GROUPS,
    LEARNER_DEVIATION,
    PAIRING,
    VALID_LEARNERS,
    are_paired,
    best_known,
    cell_dims,
    compares_related_groups,
    estimate_names,
    has_sample_sizes,
    learned_inputs,
    looks_at,
    ranking_inputs,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr

_CLEAR_OF_TRUNCATION = 1_000
RIVALS_TRIED = 8
_SURELY_SEEN = 20
"""An option all but never misses by luck a value that an equal rival had in this many trials."""


def rank(
    data: "xr.Dataset",
    among: str | Sequence[str],
    show: str = "expected_value",
    *,
    lowest: bool = False,
    simulated: bool = False,
    places: int = 1,
    closest_to: float | None = None,
    within: float | None = None,
    is_out: "xr.DataArray | None" = None,
) -> "xr.Dataset":
    """Ranks the options along one dimension or several. Each point of the others is its own contest.

    A contest goes by exact values where every option has one, and those within rounding tie. Otherwise a
    place is shared by all the options that the trials cannot rule out. The chance that any truly best
    option is left out of first place, in any contest, is at most 5%.

    Args:
        closest_to: The nearest to this wins.
        is_out: A race's rulings on this very question, which then decide first place among estimates.

    Returns:
        `standing`: 1 more than the number of options in earlier places; 0 past the last of `places`.
        `value`: what each option was judged by.
        `is_present`: false for an option that has run and surely has no value, such as an absent player.
        `is_exact`: for each contest, whether it went by exact values.
        `is_within`, with `within`: whether the option is surely no further than that from the best.
    """
    if places < 1:
        raise InputError("places must be 1 or more.")
    field = Field(data, among, show, simulated=simulated)
    check_goal(lowest, closest_to, within)
    like, present, is_exact = field.like, field.present(), field.is_exact(lowest)
    if show == "std_dev" and not is_exact.all():
        raise InputError("std_dev has no interval, so it is ranked by exact values only. Use query instead.")
    by_exact = is_exact[:, None]
    contest, value = field.contest(by_exact, ordered_pairs(present & ~by_exact))
    contest = contest.toward(lowest, closest_to)
    ruled = None if is_out is None else spread_as(is_out, like).reshape(present.shape)
    standing = contest.standings(present, places, ruled, by_exact)
    found = {"standing": standing, "value": value, "is_present": present}
    if within is not None:
        found["is_within"] = present & contest.surely_within(standing == 1, within)
    variables = {name: (like.dims, part.reshape(like.shape)) for name, part in found.items()}
    contest_dims = like.dims[: like.ndim - len(field.options)]
    variables["is_exact"] = (contest_dims, is_exact.reshape(like.shape[: len(contest_dims)]))
    return like.coords.to_dataset().assign(variables).assign_attrs(lowest=lowest, closest_to=closest_to)


def ordered_pairs(entrants: NDArray) -> int:
    """Count the ordered pairs in all contests. Any could be a true tie, so they share the 5% (Bonferroni)."""
    counts = entrants.sum(axis=1)
    return max(2, int((counts * (counts - 1)).sum()))


class Field:
    """The options that `rank` compares. Each array has a row for each contest and a column for each option.

    The explorer's `standings.js` follows `may_have_value`, `present` and `is_exact`  for a subset.
    """

    def __init__(
        self, data: "xr.Dataset", among: str | Sequence[str], show: str, *, simulated: bool = False
    ) -> None:
        self._data, self._show, self._simulated = data, show, simulated
        self.options: list[Hashable] = [among] if isinstance(among, str) else list(among)
        self.like = data[show].transpose(..., *self.options)
        if not (count := math.prod(data.sizes[dim] for dim in self.options)):
            raise InputError(
                f"There is nothing along {self.options[0]} to compare yet. Let the run go further."
            )
        arrays = {name: spread_as(data[name], self.like).reshape(-1, count) for name in ranking_inputs(show)}
        self._value, self._exact, self._trials = arrays[show], arrays[f"{show}_exact"], arrays["trials"]
        self._left_out = np.nan_to_num(arrays.get("truncated", np.zeros(self._exact.shape)))
        # A mean's rounding error follows the spread of the outcomes, even where the mean itself is 0.
        scale = np.abs(self._exact) + np.nan_to_num(arrays.get("std_dev_exact", 0.0))
        self._rounding = TIED_WITHIN * np.where(np.isfinite(scale), scale, 0)
        self.are_groups = self.options == [data["trials"].attrs.get(GROUPS)]
        self.has_exact = ~np.isnan(self._exact)
        self.has_value = ~np.isnan(self._value) | self.has_exact
        self.is_unrun = self._trials == 0
        self.is_common = np.ones_like(self.has_value)
        """An option that lacks a value which a rival has so commonly does not lack it by luck."""
        if has_sample_sizes(data):  # At a late step of a series, an option may have no value by luck alone.
            self.is_common = self.has_value & (self._trials >= _SURELY_SEEN)
        is_rare = ~self.is_common.any(axis=1) & (self.has_value & ~self.has_exact).any(axis=1)
        self.may_have_value = self.has_value | self.is_unrun | is_rare[:, None]
        """What has not run cannot be ruled out. What has run and surely has no value is out."""
        self.least_clear = _CLEAR_OF_TRUNCATION * self._left_out
        """Below this, far out in a tail, exact values show only where the solver stopped."""

    @property
    def is_near_truncation(self) -> NDArray:
        return np.abs(self._exact) < self.least_clear.max(axis=1, keepdims=True)

    def present(self) -> NDArray:
        if self.are_groups:  # A cell's groups are the values that it has shown.
            return np.where(self.has_value.any(axis=1, keepdims=True), self.has_value, self.may_have_value)
        return self.may_have_value

    def is_exact(self, lowest: bool) -> NDArray:
        """Mark the contests that go by exact values."""
        is_solved = (self.has_exact | ~self.present()).all(axis=1) & (not self._simulated)
        leading = (np.fmin if lowest else np.fmax).reduce(np.abs(self._exact), axis=1)
        return is_solved & ~(leading < self.least_clear.max(axis=1))

    def contest(self, by_exact: NDArray, pairs: int) -> tuple["Contest", NDArray]:
        """Return the contests when so many pairs share the 5%, and the values that they go by."""
        data, tail = self._data, FAMILY_WISE_ERROR / pairs
        seen = estimates_of(data, self._show, self.like, self._value.shape, tail)
        # An option whose trials bound nothing can still be placed by its exact value.
        is_known = by_exact | (
            np.isinf(seen.below) & np.isfinite(self._exact) & (self._trials > 0) & (not self._simulated)
        )
        value = np.where(is_known, self._exact, self._value)
        options = self.options
        share_trials = not set(options) <= set(cell_dims(data)) or compares_related_groups(data, options)
        candidates = Estimates(
            np.where(np.isnan(value), 0, value),
            np.where(is_known, self._rounding, seen.below),
            np.where(is_known, self._rounding + self._left_out, seen.above),
            without_batches(seen.batches, is_known),
        )
        return Contest(candidates, by_exact | share_trials | are_paired(data), tail / looks_at(data)), value

    def exact_contest(self) -> "Contest":
        """Return the contests as they would be if all went by exact values."""
        value = np.where(self.has_exact, self._exact, 0)
        return Contest(Estimates(value, self._rounding, self._rounding + self._left_out), np.array(True), 0.0)


def compare(
    data: "xr.Dataset", baseline: "xr.Dataset | xr.DataArray | float", show: str = "expected_value"
) -> "xr.DataArray":
    """1 where `data` is surely higher, -1 where it is surely lower, and 0 elsewhere.

    This is `rank` with two options in every contest. The baseline is from other trials, or is a known number.
    """
    import xarray as xr

    names = list(dict.fromkeys([*ranking_inputs(show), *learned_inputs(data, show)]))
    if isinstance(baseline, xr.Dataset):
        further = (*PAIRING, LEARNER_DEVIATION) if show == "expected_value" else ()
        names += [name for name in further if name in data and name in baseline]
    data = data[names]
    if not isinstance(baseline, xr.Dataset):
        known = xr.zeros_like(data[show]) + baseline
        values = {name: known for name in estimate_names(show) if name in data}
        sizes = {name: data[name] for name in ("trials", VALID_LEARNERS) if name in data}
        baseline = xr.zeros_like(data).assign(values | sizes)
    sides = [side[names].reset_coords(drop=True) for side in (data, baseline)]
    batch = set(map(str, data.dims)) - set(data[show].dims)
    both = xr.concat(xr.broadcast(*xr.align(*sides), exclude=batch), "_side", data_vars="all")
    both["trials"].attrs = data["trials"].attrs
    standing = rank(both, "_side", show).standing
    ours, theirs = (standing.isel(_side=side) == 1 for side in (0, 1))
    return (ours.astype(int) - theirs.astype(int)).where(best_known(both, show).notnull().all("_side"), 0)


def check_goal(lowest: bool, closest_to: float | None, within: float | None) -> None:
    for name, number in (("closest_to", closest_to), ("within", within)):
        if (
            isinstance(number, bool)
            or not isinstance(number, int | float | np.number | None)
            or not math.isfinite(number or 0)
        ):
            raise InputError(f"{name} takes a number, not {number!r}.")
    if lowest and closest_to is not None:
        raise InputError("The lowest and the closest cannot both win. Ask for one of them.")
    if within is not None and within < 0:
        raise InputError(f"within is a distance, so it cannot be {within:g}.")


class Contest(NamedTuple):
    options: Estimates
    """A row for each contest and a column for each option. Higher is better."""
    add_outright: NDArray
    tail: float

    def toward(self, lowest: bool, closest_to: float | None) -> "Contest":
        """Turn the values so that higher is better for this goal."""
        if closest_to is not None:
            return self._replace(options=nearness(self.options, closest_to))
        return self._replace(options=self.options.times(-1)) if lowest else self

    def strongest_first(self, remaining: NDArray) -> NDArray:
        with np.errstate(invalid="ignore"):
            strength = np.where(remaining, self.options.value - self.options.below, -np.inf)
        return np.argsort(-strength, axis=1, kind="stable")

    def standings(
        self, remaining: NDArray, places: int, is_out: NDArray | None, by_exact: NDArray
    ) -> NDArray:
        standing = np.zeros(remaining.shape, int)
        for place in range(places):
            if not remaining.any():
                break
            beaten = self._beaten(remaining)
            leaders = remaining & ~(beaten if place or is_out is None else np.where(by_exact, beaten, is_out))
            standing += leaders * (1 + (standing > 0).sum(axis=1, keepdims=True))
            remaining = remaining & ~leaders
        return standing

    @np.errstate(invalid="ignore")
    def _beaten(self, remaining: NDArray) -> NDArray:
        options, beaten = self.options, np.zeros_like(remaining)
        # Trying only the strongest rivals keeps this linear in the options, and can only spare one.
        for column in self.strongest_first(remaining)[:, :RIVALS_TRIED].T:
            rival, is_in = options.take(column), np.take_along_axis(remaining, column[:, None], 1)
            beaten |= is_in & (rival.value - options.value > rival.overstates(options, *self[1:]))
        return beaten

    @np.errstate(invalid="ignore")
    def surely_within(self, may_be_best: NDArray, distance: float) -> NDArray:
        options, close = self.options, np.ones_like(may_be_best)
        for column in np.argsort(~may_be_best, axis=1)[:, : may_be_best.sum(axis=1).max(initial=0)].T:
            rival, is_in = options.take(column), np.take_along_axis(may_be_best, column[:, None], 1)
            shortfall = rival.value - options.value + options.margin_of_lead(rival, *self[1:])
            is_itself = np.arange(close.shape[1]) == column[:, None]
            close &= ~is_in | is_itself | (shortfall <= distance + SOLVER_ERROR * np.abs(options.value))
            if not close.any():
                break
        return close
