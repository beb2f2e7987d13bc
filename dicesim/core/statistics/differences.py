"""Differences from a baseline, and changes between two sweeps."""

from typing import TYPE_CHECKING, Any

import numpy as np

from dicesim.core.statistics.intervals import unseen_share
from dicesim.core.statistics.margins import Estimates, estimates_of
from dicesim.core.statistics.pairing import BatchMeans
from dicesim.core.statistics.tolerances import FAMILY_WISE_ERROR, ROUNDING, SOLVER_ERROR
from dicesim.core.statistics.variables import (
    LEARNING,
    PAIRING,
    are_paired,
    estimate_names,
    lacks_interval,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr

_LEAST_SIZE = 1e-3


def difference(
    data: "xr.Dataset", baseline: "xr.Dataset", *, share_trials: bool, is_itself: Any = False
) -> "xr.Dataset":
    """`data` minus `baseline`, for every estimate that both hold, with 95% intervals.

    Args:
        share_trials: Both sides come from the same trials, as two entries of one cell do.
        is_itself: Marks where the two sides are one quantity, which differs from itself by exactly 0.
    """
    is_paired = are_paired(data, baseline)
    ours, theirs = (
        side.drop_vars(["trials", *PAIRING, *LEARNING], errors="ignore") for side in (data, baseline)
    )
    found = ours - theirs

    def estimates(side: "xr.Dataset", name: str) -> Estimates:
        value, low, high = (spread_as(side[each], found[name]) for each in estimate_names(name)[:3])
        has_batches = name == "expected_value" and PAIRING[0] in side
        return Estimates(
            value, value - low, high - value, BatchMeans.of(side, found[name]) if has_batches else None
        )

    for name in map(str, list(found.data_vars)):
        _, low, high, _ = estimate_names(name)
        if name.endswith("_exact"):
            found[name] = found[name].where(~(abs(found[name]) < ROUNDING * abs(baseline[name])), 0.0)
        elif name.endswith("_se"):
            combine: Any = np.add if share_trials or is_paired else np.hypot
            found[name] = combine(data[name], baseline[name]).where(np.logical_not(is_itself), 0)
        elif low in found:
            one, other, value = estimates(data, name), estimates(baseline, name), found[name]
            # A mean is the same at every threshold, so it differs by nothing from that at another.
            is_uncertain = np.logical_not(is_itself) & set(getattr(is_itself, "dims", ())).issubset(
                data[name].dims
            )
            for end, sign, (first, second) in ((low, -1, (one, other)), (high, 1, (other, one))):
                margin = first.margin_of_lead(second, share_trials or is_paired, 0.025)
                found[end] = value + sign * value.copy(data=margin).where(is_uncertain, 0)
    return found.assign(trials=data["trials"])


def changes(
    after: "xr.Dataset", before: "xr.Dataset", show: str, is_itself: "xr.DataArray", families: int = 1
) -> "xr.Dataset":
    """`after` minus `before`, with intervals that all hold at once in 95% of runs.

    Args:
        families: How many such sets of differences share the 5%.

    Returns:
        `difference` with its interval and exact value; `direction`, which is 1 or -1 for a sure change and
        otherwise 0; and `sureness`, which is over 1 for a sure change. The interval is NaN where the trials
        have shown no spread.
    """
    like = after[show]
    same = spread_as(is_itself, like)
    tail = FAMILY_WISE_ERROR / (2 * families * max(1, int((~same).sum())))
    new, old = (estimates_of(side, show, like, like.shape, tail) for side in (after, before))
    is_paired, (ours, theirs) = (
        are_paired(after, before),
        (spread_as(side[f"{show}_exact"], like) for side in (after, before)),
    )
    orders, is_withheld = ((new, old), (old, new)), np.zeros(like.shape, bool)
    # Whole outcomes can make a quantile's margin 0, though the next trial may move it.
    least = unseen_share(np.minimum(*(spread_as(side["trials"], like) for side in (after, before))), tail)
    below, above = (one.overstates(other, is_paired, tail) for one, other in orders)
    below, above = (np.where(same, 0, np.where(margin == 0, least, margin)) for margin in (below, above))
    size_floor = np.full(like.shape, _LEAST_SIZE)
    if show == "expected_value":
        is_withheld = spread_as(lacks_interval(after), like) | spread_as(lacks_interval(before), like)
        size_floor = np.fmin(size_floor, spread_as(after["std_dev_exact"], like))
    down, up = (
        np.where(
            same,
            0,
            np.where(is_withheld, np.nan, np.maximum(own, one.margin_of_lead(other, is_paired, tail))),
        )
        for own, (one, other) in zip((below, above), orders, strict=True)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.where(same, 0, spread_as(like, like) - spread_as(before[show], like))
        is_tie = (ours == theirs) | (
            np.abs(ours - theirs) <= SOLVER_ERROR * np.maximum(abs(ours), size_floor)
        )
        exact = np.where(is_tie, 0, ours - theirs)
        sureness = np.nan_to_num(np.abs(value) / np.where(value > 0, below, above))
    sureness = np.where(np.isnan(exact), sureness, np.where(is_tie, 0, np.inf))
    found = dict(zip(estimate_names("difference"), (value, value - down, value + up, exact), strict=True))
    direction = np.sign(np.where(np.isnan(exact), np.nan_to_num(value), exact)) * (sureness > 1)
    found |= {"direction": direction, "sureness": sureness}
    return like.coords.to_dataset().assign({name: (like.dims, part) for name, part in found.items()})
