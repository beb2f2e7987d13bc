"""The errors of many cells' estimates, and how they move together."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import student_multiplier, unseen_share
from dicesim.core.statistics.pairing import BatchMeans
from dicesim.core.statistics.variables import (
    PAIRING,
    VALID_LEARNERS,
    WIDEST_RANGE,
    are_paired,
    estimate_names,
    looks_at,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr


class CellErrors(NamedTuple):
    """Each array has a row for each cell that has an estimate."""

    cells: NDArray
    """The positions of these cells among all those that were given."""
    value: NDArray
    is_exact: NDArray
    error: NDArray
    """The standard error, raised to fit an interval that allows for rare results. It is 0 if exact."""
    freedom: NDArray
    """The degrees of freedom of that error."""
    key: NDArray
    """Cells with the same number here have the same trials."""
    is_paired: bool
    has_batches: NDArray
    """This marks the cells whose batches show how their errors move with the others'."""
    by_batch: NDArray
    by_learner: NDArray
    """What each batch, and each learner, adds to the error. It is 0 in a cell without `has_batches`."""
    batches: int
    learners: int
    """These are the fewest batches, and the fewest learners, that any such cell has."""
    unseen: float
    """How far paired cells may differ through results that no trial has shown."""
    looks: int

    @classmethod
    def of(cls, data: "xr.Dataset", show: str, keys: NDArray) -> "CellErrors":
        """`data` holds one number of `show` for each cell, and `keys` each cell's key."""
        like = data[show]

        def flat(name: str) -> NDArray:
            return spread_as(data[name], like).ravel().astype(float)

        value, low, high, exact = map(flat, estimate_names(show))
        trials, is_exact = flat("trials"), ~np.isnan(exact)
        samples = flat(VALID_LEARNERS) if VALID_LEARNERS in data else trials
        value, own_error = np.where(is_exact, exact, value), flat(f"{show}_se") if f"{show}_se" in data else 0
        error = np.maximum(np.maximum(value - low, high - value) / student_multiplier(samples), own_error)
        error = np.where(is_exact, 0, error)
        is_used = np.isfinite(value) & (is_exact | ((samples > 1) & ~np.isinf(error)))
        # A cell that has shown no spread may yet hide the rare results that the others have shown.
        span = np.ptp(value[is_used]) if is_used.any() else 0
        largest = np.fmax.reduce(error[is_used], initial=0)
        lacks_error = is_used & np.isnan(error)
        error[lacks_error] = np.maximum(largest, span * unseen_share(trials[lacks_error]))

        has_batches, by_batch, by_learner = np.zeros(like.size, bool), *np.zeros((2, like.size, 0))
        batches = learners = 0
        if show == "expected_value" and PAIRING[0] in data:
            parts = BatchMeans.of(data, like, [like.size])
            has_batches = is_used & ~is_exact & (own_error > 0) & np.isfinite(parts.deviation).all(-1)
            has_batches &= np.isfinite(parts.learner_deviation).all(-1)
            by_batch = np.where(has_batches[:, None], parts.deviation, 0)
            by_learner = np.where(has_batches[:, None], parts.learner_deviation, 0)
            if has_batches.any():
                batches = int(np.isfinite(parts.mean[has_batches]).sum(-1).min())
                learners = int(parts.learners[has_batches].min())
        unseen = 0.0
        if has_batches.any():
            seen_range = 2 * (error * np.sqrt(trials))[has_batches].max()
            widest = float(data["trials"].attrs.get(WIDEST_RANGE, seen_range))
            unseen = float(unseen_share(trials[has_batches].min())) * min(widest, seen_range)
        at = np.flatnonzero(is_used)
        return cls(
            cells=at,
            value=value[at],
            is_exact=is_exact[at],
            error=error[at],
            freedom=np.maximum(samples[at] - 1, 1),
            key=np.unique(keys[at], return_inverse=True)[1],
            is_paired=are_paired(data),
            has_batches=has_batches[at],
            by_batch=by_batch[at],
            by_learner=by_learner[at],
            batches=batches,
            learners=learners,
            unseen=unseen,
            looks=looks_at(data),
        )
