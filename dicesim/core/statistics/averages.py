"""Averages of estimates over some of a dataset's dimensions."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dicesim.core.statistics.intervals import student_multiplier
from dicesim.core.statistics.pairing import BatchMeans
from dicesim.core.statistics.tolerances import Z95
from dicesim.core.statistics.variables import (
    DERIVED,
    PAIRED,
    PAIRING,
    POOLED_SE,
    RACE,
    VALID_LEARNERS,
    cell_dims,
    estimate_names,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr


def average(data: "xr.Dataset", dims: Sequence[str], copies: "xr.DataArray") -> "xr.Dataset":
    """The plain mean of every estimate over `dims`, with its interval. If one is missing, so is the mean.

    `copies` says for each cell how many of those averaged with it have its key, and so its very trials.
    """
    data = data.drop_vars([name for name in data.data_vars if RACE in data[name].attrs])
    trials, axes = data["trials"], [dim for dim in dims if dim in cell_dims(data)]
    means = data.map(lambda part: part.mean([d for d in dims if d in part.dims], skipna=False), True)

    if VALID_LEARNERS in data:
        means = means.drop_vars(POOLED_SE, errors="ignore")
        means[VALID_LEARNERS] = data[VALID_LEARNERS].min([dim for dim in dims if dim in trials.dims])

    def combined(margins: "xr.DataArray") -> "xr.DataArray":
        by_cell = margins.mean([d for d in dims if d in margins.dims and d not in axes], skipna=False)
        if PAIRED in trials.attrs:
            return by_cell.mean(axes, skipna=False)
        count = math.prod(data.sizes[dim] for dim in axes)
        unit = by_cell.max(axes).where(lambda most: (most > 0) & (most < np.inf), 1)  # Squares may overflow.
        return unit * ((copies * (by_cell / unit) ** 2).mean(axes, skipna=False) / count) ** 0.5

    for name in [str(name) for name in data.data_vars if f"{name}_low" in data]:
        value, (_, low, high, _) = data[name], estimate_names(name)
        error = data.get(f"{name}_se", abs(value * (1 - value) / trials) ** 0.5)
        error = combined(error).transpose(*means[name].dims)
        # Alone, the lopsided margins of rare events would add up to too little on their short side.
        below, above = (np.maximum(combined(m), Z95 * error) for m in (value - data[low], data[high] - value))
        lowest, highest = means[name], means[name]
        if name == "expected_value" and PAIRING[0] in data:
            ours = BatchMeans.of(means, means[name])
            zero = ours.times(0)._replace(deviation=np.zeros(1))
            sharp, freedom = ours.error_of_difference(zero)
            # The batches know nothing of the results that a cell without spread has yet to show.
            has_spread = (data[f"{name}_se"] > 0) | (data[low] == data[high])
            sharp = np.where(spread_as(has_spread.all(dims), error), sharp, np.nan)
            reach = sharp * student_multiplier(freedom)
            if VALID_LEARNERS in data:
                sharp = np.maximum(sharp, ours.learner_spread.error)
                reach = np.maximum(reach, ours.learner_spread.margin())
            error = error.where(np.isnan(sharp), sharp)
            below, above = (error.copy(data=reach).fillna(margin) for margin in (below, above))
            lowest = lowest - ours.lopsided_margin(zero, 0.025)
            highest = highest + zero.lopsided_margin(ours, 0.025)
        means[low] = means[low].clip(min=means[name] - below).clip(max=lowest)
        means[high] = means[high].clip(max=means[name] + above).clip(min=highest)
        means[f"{name}_se"] = error
    # A tally's entries come from one set of trials, and so do cells with one key.
    trials = trials.min([dim for dim in dims if dim in trials.dims and dim not in axes], keep_attrs=True)
    total = (trials / copies).sum(axes).round().astype(int).where((trials > 0).all(axes), 0)
    return means.assign(trials=total.drop_attrs().assign_attrs(trials.attrs | {DERIVED: "yes"}))
