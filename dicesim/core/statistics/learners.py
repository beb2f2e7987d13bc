"""Learning is itself luck, so a learned cell's intervals go by Student's t over its learners' estimates.

The learners run along the last dimension of each array.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dicesim.core.statistics.intervals import NO_LIMITS, YES_OR_NO, Limits, student_multiplier


class Estimate(NamedTuple):
    """A mean, with its 95% interval."""

    value: float
    low: float
    high: float


def mean_over_learners(means: NDArray, errors: NDArray, games: int) -> Estimate:
    """Pool means that each come from so many games. A lone learner's interval is for that one player."""
    value, count = np.sum(means / len(means)), len(means)
    margin = np.hypot.reduce(errors) / count * student_multiplier(count * (games - 1) + 1)
    if count > 1:
        margin = np.maximum(margin, LearnerSpread.of(value, means, np.ones(count)).margin())
    return Estimate(float(value), float(value - margin), float(value + margin))


class LearnerSpread(NamedTuple):
    deviation: NDArray
    """What each learner adds to the error of the pooled estimate. The squares add up to its variance."""
    learners: NDArray
    """How many of the learners had a trial with a value."""

    @classmethod
    def of(cls, pooled: NDArray, estimates: NDArray, trials: NDArray) -> "LearnerSpread":
        """Find the jackknife's deviations. With equal trials, they give the usual standard error of a mean.

        Unlike the plain spread, they allow for a learner that has most of the trials with a value.
        """
        has_value = (trials > 0) & ~np.isnan(estimates)
        trials, learners = np.where(has_value, trials, 0), has_value.sum(-1, keepdims=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            weights = trials / (trials.sum(-1, keepdims=True) - trials) * np.sqrt((learners - 1) / learners)
            deviation = np.where(has_value, weights * (estimates - np.expand_dims(pooled, -1)), 0)
        return cls(np.where(learners > 1, deviation, np.nan), learners[..., 0])

    @property
    def error(self) -> NDArray:
        """The standard error. It is infinite where there are not two learners to compare."""
        return np.where(self.learners > 1, np.hypot.reduce(np.abs(self.deviation), axis=-1), np.inf)

    def margin(self, tail: float = 0.025) -> NDArray:
        return np.where(self.learners > 1, self.error * student_multiplier(self.learners, tail), np.inf)

    def minus(self, other: "LearnerSpread") -> "LearnerSpread":
        """The spread of the paired differences, where learner j of each side met the same dice."""
        return LearnerSpread(self.deviation - other.deviation, np.minimum(self.learners, other.learners))

    def widened(
        self, arrays: dict[str, NDArray], name: str, limits: Limits = NO_LIMITS
    ) -> dict[str, NDArray]:
        """Return an estimate's interval and any standard error, never narrower than they were."""
        value, margin = arrays[name], self.margin()
        found = {
            f"{name}_low": np.minimum(arrays[f"{name}_low"], np.fmax(value - margin, limits.least)),
            f"{name}_high": np.maximum(arrays[f"{name}_high"], np.fmin(value + margin, limits.greatest)),
        }
        if f"{name}_se" in arrays:
            found[f"{name}_se"] = np.maximum(arrays[f"{name}_se"], self.error)
        return found


def learned_chance_interval(
    chances: NDArray, low: NDArray, high: NDArray, hits: NDArray, trials: NDArray
) -> tuple[NDArray, NDArray]:
    """Widen the pooled intervals of some chances, from how often each learner saw each event."""
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = LearnerSpread.of(chances, hits / trials, trials)
    wide = spread.widened({"chance": chances, "chance_low": low, "chance_high": high}, "chance", YES_OR_NO)
    return wide["chance_low"], wide["chance_high"]
