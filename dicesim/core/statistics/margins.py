"""Estimates with their margins at any level, and the margin of one's lead over another."""

from collections.abc import Callable, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import are_all_0_or_1, student_multiplier, unseen_share, wilson
from dicesim.core.statistics.pairing import BatchMeans, without_batches
from dicesim.core.statistics.tolerances import Z95
from dicesim.core.statistics.variables import (
    DERIVED,
    PAIRING,
    VALID_LEARNERS,
    looks_at,
    pooled_error,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr


class Estimates(NamedTuple):
    value: NDArray
    below: NDArray
    above: NDArray
    """The truth may lie `below` or `above` the value by so much: infinitely, if too little has run."""
    batches: BatchMeans | None = None

    def take(self, columns: NDArray) -> "Estimates":
        """Take one option from each row."""
        rows = np.arange(len(columns))
        batches = self.batches and BatchMeans(*(part[rows, columns][:, None] for part in self.batches))
        value, below, above = (part[rows, columns][:, None] for part in self[:3])
        return Estimates(value, below, above, batches)

    def times(self, sign: Any) -> "Estimates":
        """`sign` is 1 or -1."""
        below, above = np.where(sign > 0, self.below, self.above), np.where(sign > 0, self.above, self.below)
        return Estimates(sign * self.value, below, above, self.batches and self.batches.times(sign))

    def overstates(self, other: "Estimates", add_outright: Any, tail: float) -> NDArray:
        """How much smaller the true lead over `other` may be than the one that was seen.

        Where paired batches cannot say, it goes by each side's own margin, as it would without pairing.
        """
        # Independent margins add in squares (Newcombe). Adding them outright is safe however they move.
        with np.errstate(invalid="ignore"):
            margin = np.where(add_outright, self.below + other.above, np.hypot(self.below, other.above))
        if not (self.batches and other.batches):
            return margin
        error, count = self.batches.error_of_difference(other.batches)
        sharp = np.maximum(
            error * student_multiplier(count, tail), self.batches.learners_margin(other.batches, tail)
        )
        is_sharp = np.isfinite(sharp + margin) & self.batches.has_spread & other.batches.has_spread
        margin = np.where(is_sharp, sharp, margin)
        return np.maximum(margin, self.batches.lopsided_margin(other.batches, tail))

    def margin_of_lead(self, other: "Estimates", add_outright: Any, tail: float) -> NDArray:
        """Do as `overstates`, for a claim about the lead's size. NaN if a paired lead has shown no spread."""
        margin = self.overstates(other, add_outright, tail)
        if not (self.batches and other.batches):
            return margin
        return np.maximum(margin, self.batches.unseen_margin(other.batches, tail))


def estimates_of(
    data: "xr.Dataset", show: str, like: "xr.DataArray", shape: Sequence[int], tail: float
) -> Estimates:
    """Return estimates with margins that the truth passes, on each side, with the chance `tail`."""

    def array(name: str) -> NDArray:
        return spread_as(data[name], like).reshape(shape)

    value, trials, tail = array(show), array("trials"), tail / looks_at(data)
    z = -NormalDist().inv_cdf(tail)
    low, high = wilson(np.clip(value, 0, 1), trials, z)
    below, above = value - low, high - value
    if VALID_LEARNERS in data and show != "std_dev":
        is_chance = np.full(shape, DERIVED not in data["trials"].attrs)
        if show == "expected_value":
            is_chance &= are_all_0_or_1(value, spread_as(pooled_error(data), like).reshape(shape), trials)
        down, up = _learned_margins(data, show, array, tail)
        below, above = np.where(is_chance, np.maximum((below, above), (down, up)), (down, up))
    elif show == "expected_value":
        error, low, high = (array(f"expected_value_{part}") for part in ("se", "low", "high"))
        reach = student_multiplier(trials, tail) * error
        is_derived = DERIVED in data["trials"].attrs
        usual = error * (Z95 if is_derived else student_multiplier(trials))
        # What a 95% margin has beyond its standard errors grows as z squared, as Wilson's does.
        with np.errstate(invalid="ignore"):
            down, up = (
                reach + np.maximum(m - usual, 0) * (z / Z95) ** 2 for m in (value - low, high - value)
            )
        if is_derived:
            below, above = down, up
        else:
            is_proportion = are_all_0_or_1(value, error, trials)
            below, above = np.where(is_proportion, below, down), np.where(is_proportion, above, up)
            # Without spread, the interval comes from the rules' limits, if there is one at all.
            with np.errstate(invalid="ignore"):
                wider = unseen_share(trials, tail) / unseen_share(trials)
                below = np.where(error > 0, below, wider * (value - low))
                above = np.where(error > 0, above, wider * (high - value))
    unknown = np.isnan(value + below + above)
    batches = BatchMeans.of(data, like, shape) if show == "expected_value" and PAIRING[0] in data else None
    return Estimates(value, np.where(unknown, np.inf, below), np.where(unknown, np.inf, above), batches)


def _learned_margins(
    data: "xr.Dataset", show: str, array: Callable[[str], NDArray], tail: float
) -> list[NDArray]:
    """Stretch a learned estimate's 95% margins as Student's t stretches, over the cell's learners.

    With k learners, t has k - 1 degrees of freedom, and so grows much faster than z in the far tails.
    """
    learners, value = array(VALID_LEARNERS), array(show)
    usual, wanted = student_multiplier(learners), student_multiplier(learners, tail)
    margins = [value - array(f"{show}_low"), array(f"{show}_high") - value]
    if show != "expected_value":
        return [margin * wanted / usual for margin in margins]
    error = array("expected_value_se")
    # What a margin has beyond its standard errors allows for rare results, and grows at least as z squared.
    faster = np.maximum((NormalDist().inv_cdf(tail) / Z95) ** 2 - wanted / usual, 0)
    with np.errstate(invalid="ignore"):
        margins = [m * wanted / usual + np.maximum(m - usual * error, 0) * faster for m in margins]
    if DERIVED in data["trials"].attrs:  # A quantile's 95% margin may be 0, although a wider one is not.
        return [np.maximum(margin, wanted * error) for margin in margins]
    return margins


def nearness(estimates: Estimates, target: float) -> Estimates:
    """Minus the distance from `target`. An option that may lie on its other side may be further off there."""
    near = estimates._replace(value=estimates.value - target).times(np.where(estimates.value > target, -1, 1))
    may_cross = near.above > -near.value
    below = np.where(may_cross, np.maximum(near.below, near.above), near.below)
    return near._replace(below=below, batches=without_batches(near.batches, may_cross))
