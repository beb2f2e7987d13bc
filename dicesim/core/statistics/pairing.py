"""What the batches of a paired sweep say about a difference."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import reach_with_prizes, unseen_share
from dicesim.core.statistics.learners import LearnerSpread
from dicesim.core.statistics.tolerances import TIED_WITHIN
from dicesim.core.statistics.variables import (
    LEARNER_DEVIATION,
    PAIRING,
    VALID_LEARNERS,
    WIDEST_RANGE,
    learner_dimension,
    pooled_error,
    spread_as,
)

if TYPE_CHECKING:
    import xarray as xr

_DIFFERING_BATCHES = 30


class BatchMeans(NamedTuple):
    """The batches of paired means, along the last dimension. They are independent of each other."""

    mean: NDArray
    deviation: NDArray
    """What each batch adds to the error of the whole mean."""
    trials: NDArray
    widest_range: NDArray
    """How far apart the rules let any two results be; NaN if they do not say."""
    learner_deviation: NDArray
    """What each learner adds to the error. Its last dimension is empty unless there are several learners."""
    learners: NDArray

    @classmethod
    def of(cls, data: "xr.Dataset", like: "xr.DataArray", shape: Sequence[int] | None = None) -> "BatchMeans":
        [batch] = set(data[PAIRING[0]].dims) - set(data["expected_value"].dims)
        parts = (
            data[name].variable.set_dims({**like.sizes, batch: data.sizes[batch] if name in PAIRING else 1})
            for name in (*PAIRING, "trials")
        )
        mean, deviation, trials = (p.values.reshape(*(shape or like.shape), p.shape[-1]) for p in parts)
        widest_range = float(data["trials"].attrs.get(WIDEST_RANGE, math.nan))
        by_learner, learners = np.empty((*trials.shape[:-1], 0)), np.zeros(trials.shape)
        if VALID_LEARNERS in data:
            by_learner = np.full(trials.shape, np.nan)
            learners = spread_as(data[VALID_LEARNERS], like).reshape(trials.shape)
        if dim := learner_dimension(data, LEARNER_DEVIATION, "expected_value"):
            spread = data[LEARNER_DEVIATION].variable.set_dims({**like.sizes, dim: data.sizes[dim]})
            by_learner = spread.values.reshape(*trials.shape[:-1], data.sizes[dim])
        return cls(mean, deviation, trials, np.full(trials.shape, widest_range), by_learner, learners)

    def times(self, factor: Any) -> "BatchMeans":
        each = np.expand_dims(factor, -1)
        return self._replace(
            mean=each * self.mean,
            deviation=each * self.deviation,
            learner_deviation=each * self.learner_deviation,
        )

    @property
    def learner_spread(self) -> LearnerSpread:
        return LearnerSpread(self.learner_deviation, self.learners[..., 0])

    def learners_margin(self, other: "BatchMeans", tail: float) -> NDArray:
        """The margin that the luck of learning gives a difference, by the paired differences of the learners.

        It is 0 where nothing was learned, and not finite where the learners cannot be paired.
        """
        ours, theirs = self.learner_deviation.shape[-1], other.learner_deviation.shape[-1]
        if ours != theirs:
            return np.array(np.inf)
        if not ours:
            return np.array(0.0)
        return self.learner_spread.minus(other.learner_spread).margin(tail)

    def error_of_difference(self, other: "BatchMeans") -> tuple[NDArray, NDArray]:
        """Return the standard error and the number of batches. The error is NaN where too few differ."""
        gaps = self.mean - other.mean
        rounding = TIED_WITHIN * (np.abs(self.mean) + np.abs(other.mean))
        is_usable = ((np.abs(gaps) > rounding).sum(-1) >= _DIFFERING_BATCHES) & _vary(gaps, rounding)
        if (are_unequal := (self.trials != other.trials)[..., 0]).any():  # Then neither may rest on a few.
            is_usable &= ~are_unequal | (_vary(self.mean, rounding) & _vary(other.mean, rounding))
        count = np.maximum(np.isfinite(gaps).sum(-1), 2)
        variance = ((self.deviation - other.deviation) ** 2).sum(-1) * count / (count - 1)
        return np.where(is_usable, np.sqrt(variance), np.nan), count

    @property
    def has_spread(self) -> NDArray:
        return _vary(self.mean, TIED_WITHIN * np.abs(self.mean), 1)

    def lopsided_margin(self, other: "BatchMeans", tail: float) -> NDArray:
        """How far below the seen lead the true one may be, where a few batches hold its spread; else 0."""
        parts = other.deviation - self.deviation
        squares = parts * parts
        variance = squares.sum(-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            are_few = variance**2 < _DIFFERING_BATCHES * (squares * squares).sum(-1)
            prize = (squares * parts).sum(-1) / variance
            return np.where(are_few, reach_with_prizes(np.sqrt(variance), prize, tail), 0)

    def unseen_margin(self, other: "BatchMeans", tail: float) -> NDArray:
        """The margin of a difference that was the same in every batch; 0 for any other.

        It allows for unseen results as far apart as the rules permit, and is NaN if they set no limit.
        """
        gaps = self.mean - other.mean
        rounding = TIED_WITHIN * (np.abs(self.mean) + np.abs(other.mean))
        # A cell without spread has allowed for unseen results in its own interval.
        is_constant = ~_vary(gaps, rounding, 1) & self.has_spread & other.has_spread
        furthest = np.maximum(self.widest_range, other.widest_range)[..., 0] + np.fmax.reduce(abs(gaps), -1)
        unseen = unseen_share(np.minimum(self.trials, other.trials)[..., 0], tail)
        return np.where(is_constant, unseen * furthest, 0)


def _vary(batches: NDArray, rounding: NDArray, enough: int = _DIFFERING_BATCHES) -> NDArray:
    """Whether enough of the batches differ from their median."""
    middle = np.take_along_axis(np.sort(batches), np.isfinite(batches).sum(-1, keepdims=True) // 2, -1)
    return (np.abs(batches - middle) > rounding).sum(-1) >= enough


def without_batches(batches: BatchMeans | None, unusable: NDArray) -> BatchMeans | None:
    if batches is None:
        return None
    mean, deviation = (np.where(unusable[..., None], np.nan, part) for part in batches[:2])
    return batches._replace(mean=mean, deviation=deviation)


def pairing_gain(data: "xr.Dataset", among: str) -> float:
    """How many times less variance pairing leaves in a difference of neighbours: the median, or NaN."""
    like = data["expected_value"].transpose(among, ...)
    batches, errors = BatchMeans.of(data, like), spread_as(pooled_error(data), like)
    later, earlier = (BatchMeans(*(part[span] for part in batches)) for span in (slice(1, None), slice(-1)))
    gains = (errors[1:] ** 2 + errors[:-1] ** 2) / later.error_of_difference(earlier)[0] ** 2
    return float(np.median(known)) if len(known := gains[np.isfinite(gains)]) else math.nan
