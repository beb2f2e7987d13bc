"""Every interval, difference, tie and ranking. No other module decides whether two numbers differ.

The functions for intervals take arrays. Those that compare take a measure's dataset, or any part of one,
and name a variable of it as `show`. They read that variable and those that `ranking_inputs` lists.
"""

import math
import re
from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dicesim.core.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

Z95 = NormalDist().inv_cdf(0.975)
FAMILY_WISE_ERROR = 0.05
INTERVAL_VERSION = 2
"""Raise it when the same trials come to give other intervals, so that older datasets still pass `verify`."""
SOLVER_ERROR = 1e-9
"""How far an exact answer may be out, as a share of its size, before trials count as contradicting it."""
EVENTS_TO_TRUST_A_SPREAD = 100
RANKED_VARIABLES = {
    "expected_value": ("expected_value_se", "std_dev_exact"),
    "at_least": ("truncated",),
    "probability": ("truncated",),
    "std_dev": (),
}
"""What a ranking can go by, and the further variables that it then needs."""
PAIRING = ("batch_mean", "batch_deviation")
"""What a paired sweep adds to a mean, along the dimension of its batches."""
PAIRED, LOOKS, DERIVED = "paired", "looks", "derived"
"""Attributes of `trials`, which goes wherever an estimate does. They say that the cells shared their luck,
how often a race may have looked at them, and that the estimate is no plain mean."""
WIDEST_RANGE = "widest_range"
"""An attribute of a paired sweep's `trials`: how far apart the rules let any two results be, if they say."""
MOST_LOOKS = 80
"""More than the trial counts at which a race can look, whatever its cap. They share the 5% equally."""
STOPPED_EARLY, RACE = "stopped_early", "race"
"""The variable that marks a race's losers, and its attribute that holds the race's question."""

_NORMAL_ENOUGH = 100
_FEW_EVENTS = 22
"""This is the least count that keeps `wilson`'s coverage over 93% for any chance and number of trials."""
_ROUNDING = 1e-13
_TIED_WITHIN = 1e-12
_LEAST_SIZE = 1e-3
_CLEAR_OF_TRUNCATION = 1_000
_RIVALS_TRIED = 8
_DIFFERING_BATCHES = 30
_QUANTILE_Z = 4.0
_HANDFUL, _TRIALS_TO_ONE_OF_A_HANDFUL = 10, 20
_FAR_OUT, _OUTSIZED = 10, 5
_NOTICEABLE_SHARE = 0.02
_NEARLY_ALL = 0.9


def estimate_names(variable: str) -> list[str]:
    """The simulated value, the two ends of its interval, and the exact value."""
    return [variable + suffix for suffix in ("", "_low", "_high", "_exact")]


def ranking_inputs(show: str) -> list[str]:
    estimates = estimate_names(show) if show == "expected_value" else [show, f"{show}_exact"]
    return [*estimates, "trials", *RANKED_VARIABLES[show]]


def best_known(data: "xr.Dataset", show: str = "expected_value") -> "xr.DataArray":
    """The exact value where there is one, and otherwise the simulated."""
    return data[f"{show}_exact"].fillna(data[show])


def clean_sum(first: ArrayLike, second: ArrayLike) -> NDArray:
    """Add, giving 0 where only rounding is left, which would otherwise show as a mean of -4.4e-16."""
    total = np.add(first, second)
    return np.where(np.abs(total) < _ROUNDING * np.abs(second), 0.0, total)


# Intervals


def wilson(share: ArrayLike, trials: ArrayLike, z: float = Z95) -> tuple[NDArray, NDArray]:
    """Wilson's interval, with a continuity correction at an end that faces few events or few misses.

    Without the correction, it covers only 84% of the time where under one event is expected.
    """
    p, n = np.asarray(share, float), np.asarray(trials, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        fewer = np.where(np.rint(p * n) <= _FEW_EVENTS, np.maximum(p - 0.5 / n, 0), p)
        more = np.where(np.rint((1 - p) * n) <= _FEW_EVENTS, np.minimum(p + 0.5 / n, 1), p)
        low, high = _wilson_end(fewer, n, -z), _wilson_end(more, n, z)
    return np.where(p == 0, 0.0, low), np.where(p == 1, 1.0, high)


def _wilson_end(p: NDArray, n: NDArray, z: float) -> NDArray:
    return (p + z * z / (2 * n) + z * np.sqrt(p * (1 - p) / n + z * z / (4 * n * n))) / (1 + z * z / n)


def _unseen_share(trials: Any, tail: float = 0.025) -> NDArray:
    """How likely a result may be, although it has not come up in so many trials."""
    return wilson(0, trials, -NormalDist().inv_cdf(tail))[1]


def student_multiplier(trials: ArrayLike, tail: float = 0.025) -> NDArray:
    """How many standard errors a mean's interval reaches to each side; NaN under two trials."""
    freedom = np.asarray(trials, float) - 1
    freedom = np.where(freedom >= 1, freedom, np.nan)
    z = -NormalDist().inv_cdf(tail)
    if np.any(freedom < _NORMAL_ENOUGH * (z / Z95) ** 2):
        from scipy.special import stdtrit

        return -stdtrit(freedom, tail)
    # Fisher's expansion is right to 8 digits here, and saves half a second of importing SciPy.
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + terms[0] / freedom + terms[1] / freedom**2 + terms[2] / freedom**3


class Limits(NamedTuple):
    """The least and the greatest result that the rules allow; NaN where they do not say."""

    least: Any = math.nan
    greatest: Any = math.nan


NO_LIMITS, YES_OR_NO = Limits(), Limits(0, 1)


def mean_interval(
    mean: ArrayLike,
    std_dev: ArrayLike,
    trials: ArrayLike,
    is_proportion: ArrayLike,
    limits: Limits = NO_LIMITS,
) -> tuple[NDArray, NDArray, NDArray]:
    """The standard error, and the ends of the 95% interval: Wilson's for a proportion, or else Student's.

    Trials that all gave one result say nothing of how large a rarer one may be. The interval then allows for
    results at the `limits`, and without those it is NaN. Trials that gave only 0 do not show a proportion.
    """
    mean, has_spread = np.asarray(mean, float), np.greater(std_dev, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.divide(std_dev, np.sqrt(trials))
    reach = student_multiplier(trials) * error
    low, high = np.where(is_proportion, wilson(np.clip(mean, 0, 1), trials), (mean - reach, mean + reach))
    is_within = (limits.least <= mean) & (mean <= limits.greatest)
    is_within = is_within & (np.greater(trials, 1) | is_proportion)
    unseen = np.where(is_within, _unseen_share(trials), np.nan)
    low = np.where(has_spread, low, mean + unseen * (limits.least - mean))
    high = np.where(has_spread, high, mean + unseen * (limits.greatest - mean))
    return error, low, high


def _reach_with_prizes(error: NDArray, prize: NDArray, tail: float = 0.025) -> NDArray:
    """How far above a mean the truth may lie, if its error comes from rare trials that each add `prize`.

    A prize that came up too seldom makes the error look small too. The score interval of a Poisson count
    allows for that.
    """
    z = -NormalDist().inv_cdf(tail)
    return z * (z * prize / 2 + np.hypot(error, z * prize / 2))


def interval_with_prizes(
    mean: float, error: float, values: NDArray, counts: NDArray
) -> tuple[NDArray, NDArray]:
    """The interval of a mean that a few trials dominate. The histogram's skew shows how large they are."""
    parts = (values - mean) / counts.sum() / error
    prize = error * (counts @ parts**3) / (counts @ parts**2)
    return mean - _reach_with_prizes(np.array(error), -prize), mean + _reach_with_prizes(
        np.array(error), prize
    )


def mean_half_width(mean: ArrayLike, low: NDArray, high: NDArray) -> float:
    """The furthest that any of these intervals reaches to one side. Missing ones are passed over."""
    return float(np.fmax.reduce(np.maximum(mean - low, high - mean), initial=0))


def lacks_interval(data: "xr.Dataset") -> "xr.DataArray":
    """Mark the simulated means that have no interval, because their trials have shown no spread."""
    return data["expected_value"].notnull() & data["expected_value_low"].isnull()


def share_half_width(shares: NDArray, trials: int) -> float:
    """The furthest that any of these proportions' intervals reaches to one side."""
    low, high = wilson(shares, trials)
    return float(np.maximum(shares - low, high - shares).max())


def trials_for_share(half_width: float) -> float:
    """With fewer trials than this, not even a proportion of 0 has so narrow an interval."""
    return Z95**2 / half_width - Z95**2


def proportions(successes: "xr.DataArray", trials: "xr.DataArray") -> "xr.Dataset":
    """The dataset of a chance that no measure holds, such as a seat's share of the finished games."""
    with np.errstate(divide="ignore", invalid="ignore"):
        share = successes / trials
        count = trials.broadcast_like(share).transpose(*share.dims).values
        std_dev = np.sqrt(share.values * (1 - share.values) * count / (count - 1))
    return _simulated(share, *mean_interval(share.values, std_dev, count, True, YES_OR_NO), trials)


def quantile_share(name: str) -> float | None:
    """Return the share that `median`, `q90` or `q2.5` stands for, or None for any other name."""
    found = re.fullmatch(r"q(\d+(\.\d+)?)", "q50" if name == "median" else name)
    if found and not 0 < float(found[1]) < 100:
        raise InputError(f"A quantile lies between q0 and q100, as q90 does, unlike {name}.")
    return float(found[1]) / 100 if found else None


def quantile_variables(
    name: str, seen: Sequence[Any], solved: Sequence[Any], left_out: NDArray, share: float
) -> dict[str, NDArray]:
    """The least outcome whose cumulative chance reaches `share`, with an interval from order statistics.

    Each of `seen` is a cell's outcomes and their counts, and each of `solved` its outcomes and their chances.
    An end of the interval is infinite where there are too few trials to bound it.
    """
    from scipy.stats import binom

    trials = np.array([counts.sum() for _, counts in seen], float)
    sizes, places = np.unique(trials, return_inverse=True)
    ranks = [np.maximum(np.ceil((share - _TIED_WITHIN) * trials), 1)]
    # Whole outcomes make the 95% interval jump, so the error is taken from a much wider one.
    for tail in (0.025, NormalDist().cdf(-_QUANTILE_Z)):
        ranks += [binom.ppf(tail, sizes, share)[places], binom.isf(tail, sizes, share)[places] + 1]
    found, exact = np.full((len(seen), len(ranks)), np.nan), np.full(len(seen), np.nan)
    for row, ((outcomes, counts), own) in enumerate(zip(seen, np.transpose(ranks), strict=True)):
        if trials[row]:
            found[row] = np.array([-np.inf, *outcomes, np.inf])[np.searchsorted([0, *np.cumsum(counts)], own)]
    for row, (outcomes, chances) in enumerate(solved):
        ends = np.searchsorted(
            np.cumsum(chances), [share - _TIED_WITHIN - left_out[row], share - _TIED_WITHIN]
        )
        if ends[0] == ends[1] < len(outcomes):
            exact[row] = outcomes[ends[0]]
    value, low, high, far_low, far_high = found.T
    error = np.maximum(far_high - value, value - far_low) / _QUANTILE_Z
    return dict(zip([*estimate_names(name), f"{name}_se"], (value, low, high, exact, error), strict=True))


def quantiles(counts: "xr.DataArray", share: float, solved: "xr.Dataset | None" = None) -> "xr.Dataset":
    """Find quantiles from counts and, if `solved`, exact chances. They stand as `expected_value`."""
    counts, trials = counts.transpose(..., "outcome"), counts.sum("outcome")
    outcomes, like = counts["outcome"].values, trials.astype(float)
    rows = counts.values.reshape(like.size, -1)
    chances, left_out = np.zeros(rows.shape), np.full(like.size, np.nan)
    if solved:
        chances = np.nan_to_num(
            solved["probability_exact"].transpose(*counts.dims).values.reshape(rows.shape)
        )
        # Chances that are withheld are as unknown as those that were left out.
        left_out = np.maximum(
            solved["truncated"].transpose(*like.dims).values.ravel(), 1 - chances.sum(axis=1)
        )
    seen, known = ([(outcomes, row) for row in part] for part in (rows, chances))
    found = quantile_variables("expected_value", seen, known, left_out, share)
    found["std_dev_exact"] = np.full(like.size, np.nan)
    variables = {name: (like.dims, part.reshape(like.shape)) for name, part in found.items()}
    return like.coords.to_dataset().assign(variables).assign(trials=trials.assign_attrs({DERIVED: "yes"}))


def with_sample_sizes(data: "xr.Dataset") -> "xr.Dataset":
    """Make `trials` count only those that had a value, though at least 1 in a cell that has run."""
    valid = [name for name in map(str, data.data_vars) if name.rstrip("_") == "valid"]
    if not valid or "trials" not in data:
        return data
    sizes = data["trials"].copy(data=np.maximum(data[valid[0]].values, data["trials"].values > 0))
    return data.assign(trials=sizes).drop_vars(valid)


def as_mean(data: "xr.Dataset", show: str) -> "xr.Dataset":
    """A variable that has a standard error, named so that it can be drawn and ranked as a mean is."""
    names = {name: name.replace(show, "expected_value") for name in [*estimate_names(show), f"{show}_se"]}
    kept = [STOPPED_EARLY, *(["std_dev_exact", *PAIRING] if show == "expected_value" else [])]
    data = data[[*names, "trials", *(name for name in kept if name in data)]].rename(names)
    spread = data.get("std_dev_exact", data["expected_value"] * np.nan)
    return data.assign(std_dev_exact=spread, trials=data["trials"].assign_attrs({DERIVED: "yes"}))


def average(data: "xr.Dataset", dims: Sequence[str], copies: "xr.DataArray") -> "xr.Dataset":
    """The plain mean of every estimate over `dims`, with its interval. If one is missing, so is the mean.

    `copies` says for each cell how many of those averaged with it have its key, and so its very trials.
    """
    data = data.drop_vars([name for name in data.data_vars if RACE in data[name].attrs])
    trials, cell_dims = data["trials"], [dim for dim in dims if dim in data["trials"].dims]
    means = data.map(lambda part: part.mean([d for d in dims if d in part.dims], skipna=False), True)

    def combined(margins: "xr.DataArray") -> "xr.DataArray":
        by_cell = margins.mean([d for d in dims if d in margins.dims and d not in cell_dims], skipna=False)
        if PAIRED in trials.attrs:
            return by_cell.mean(cell_dims, skipna=False)
        count = math.prod(data.sizes[dim] for dim in cell_dims)
        unit = by_cell.max(cell_dims).where(
            lambda most: (most > 0) & (most < np.inf), 1
        )  # Squares may overflow.
        return unit * ((copies * (by_cell / unit) ** 2).mean(cell_dims, skipna=False) / count) ** 0.5

    for name in [str(name) for name in data.data_vars if f"{name}_low" in data]:
        value, (_, low, high, _) = data[name], estimate_names(name)
        error = data.get(f"{name}_se", abs(value * (1 - value) / trials) ** 0.5)
        error = combined(error).transpose(*means[name].dims)
        # Alone, the lopsided margins of rare events would add up to too little on their short side.
        below, above = (np.maximum(combined(m), Z95 * error) for m in (value - data[low], data[high] - value))
        lowest, highest = means[name], means[name]
        if name == "expected_value" and PAIRING[0] in data:
            ours = _Batches.of(means, means[name])
            zero = ours._replace(mean=0 * ours.mean, deviation=np.zeros(1))
            sharp, freedom = ours.error_of_difference(zero)
            # The batches know nothing of the results that a cell without spread has yet to show.
            has_spread = (data[f"{name}_se"] > 0) | (data[low] == data[high])
            sharp = np.where(_spread_as(has_spread.all(dims), error), sharp, np.nan)
            error = error.where(np.isnan(sharp), sharp)
            reach = sharp * student_multiplier(freedom)
            below, above = (error.copy(data=reach).fillna(margin) for margin in (below, above))
            lowest = lowest - ours.lopsided_margin(zero, 0.025)
            highest = highest + zero.lopsided_margin(ours, 0.025)
        means[low] = means[low].clip(min=means[name] - below).clip(max=lowest)
        means[high] = means[high].clip(max=means[name] + above).clip(min=highest)
        means[f"{name}_se"] = error
    # A tally's entries come from one set of trials, and so do cells with one key.
    total = (trials / copies).sum(cell_dims).round().astype(int).where((trials > 0).all(cell_dims), 0)
    return means.assign(trials=total.drop_attrs().assign_attrs(trials.attrs | {DERIVED: "yes"}))


def _simulated(
    value: "xr.DataArray", error: Any, low: Any, high: Any, trials: "xr.DataArray"
) -> "xr.Dataset":
    unknown = np.full(value.shape, np.nan)
    parts = dict(zip(estimate_names("expected_value"), (value, low, high, unknown), strict=True))
    parts |= {"expected_value_se": error, "std_dev_exact": unknown}
    variables = {name: (value.dims, np.asarray(part, float)) for name, part in parts.items()}
    return value.coords.to_dataset().assign(variables).assign(trials=trials)


# Differences


class _Batches(NamedTuple):
    """The batches of paired means, along the last dimension. They are independent of each other."""

    mean: NDArray
    deviation: NDArray
    """What each batch adds to the error of the whole mean."""
    trials: NDArray
    widest_range: NDArray
    """How far apart the rules let any two results be; NaN if they do not say."""

    @classmethod
    def of(cls, data: "xr.Dataset", like: "xr.DataArray", shape: Sequence[int] | None = None) -> "_Batches":
        [batch] = set(data[PAIRING[0]].dims) - set(data["expected_value"].dims)
        parts = (
            data[name].variable.set_dims({**like.sizes, batch: data.sizes[batch] if name in PAIRING else 1})
            for name in (*PAIRING, "trials")
        )
        mean, deviation, trials = (p.values.reshape(*(shape or like.shape), p.shape[-1]) for p in parts)
        widest_range = float(data["trials"].attrs.get(WIDEST_RANGE, math.nan))
        return cls(mean, deviation, trials, np.full(trials.shape, widest_range))

    def error_of_difference(self, other: "_Batches") -> tuple[NDArray, NDArray]:
        """Return the standard error and the number of batches. The error is NaN where too few differ."""
        gaps = self.mean - other.mean
        rounding = _TIED_WITHIN * (np.abs(self.mean) + np.abs(other.mean))
        is_usable = ((np.abs(gaps) > rounding).sum(-1) >= _DIFFERING_BATCHES) & _vary(gaps, rounding)
        if (are_unequal := (self.trials != other.trials)[..., 0]).any():  # Then neither may rest on a few.
            is_usable &= ~are_unequal | (_vary(self.mean, rounding) & _vary(other.mean, rounding))
        count = np.maximum(np.isfinite(gaps).sum(-1), 2)
        variance = ((self.deviation - other.deviation) ** 2).sum(-1) * count / (count - 1)
        return np.where(is_usable, np.sqrt(variance), np.nan), count

    @property
    def has_spread(self) -> NDArray:
        return _vary(self.mean, _TIED_WITHIN * np.abs(self.mean), 1)

    def lopsided_margin(self, other: "_Batches", tail: float) -> NDArray:
        """How far below the seen lead the true one may be, where a few batches hold its spread; else 0."""
        parts = other.deviation - self.deviation
        squares = parts * parts
        variance = squares.sum(-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            are_few = variance**2 < _DIFFERING_BATCHES * (squares * squares).sum(-1)
            prize = (squares * parts).sum(-1) / variance
            return np.where(are_few, _reach_with_prizes(np.sqrt(variance), prize, tail), 0)

    def unseen_margin(self, other: "_Batches", tail: float) -> NDArray:
        """The margin of a difference that was the same in every batch; 0 for any other.

        It allows for unseen results as far apart as the rules permit, and is NaN if they set no limit.
        """
        gaps = self.mean - other.mean
        rounding = _TIED_WITHIN * (np.abs(self.mean) + np.abs(other.mean))
        # A cell without spread has allowed for unseen results in its own interval.
        is_constant = ~_vary(gaps, rounding, 1) & self.has_spread & other.has_spread
        furthest = np.maximum(self.widest_range, other.widest_range)[..., 0] + np.fmax.reduce(abs(gaps), -1)
        unseen = _unseen_share(np.minimum(self.trials, other.trials)[..., 0], tail)
        return np.where(is_constant, unseen * furthest, 0)


def _vary(batches: NDArray, rounding: NDArray, enough: int = _DIFFERING_BATCHES) -> NDArray:
    """Whether enough of the batches differ from their median."""
    middle = np.take_along_axis(np.sort(batches), np.isfinite(batches).sum(-1, keepdims=True) // 2, -1)
    return (np.abs(batches - middle) > rounding).sum(-1) >= enough


class _Estimates(NamedTuple):
    value: NDArray
    below: NDArray
    above: NDArray
    """The truth may lie `below` or `above` the value by so much: infinitely, if too little has run."""
    batches: _Batches | None = None

    def take(self, columns: NDArray) -> "_Estimates":
        """Take one option from each row."""
        rows = np.arange(len(columns))
        batches = self.batches and _Batches(*(part[rows, columns][:, None] for part in self.batches))
        value, below, above = (part[rows, columns][:, None] for part in self[:3])
        return _Estimates(value, below, above, batches)

    def times(self, sign: Any) -> "_Estimates":
        """`sign` is 1 or -1."""
        below, above = np.where(sign > 0, self.below, self.above), np.where(sign > 0, self.above, self.below)
        each, batches = np.expand_dims(sign, -1), self.batches
        batches = batches and batches._replace(mean=each * batches.mean, deviation=each * batches.deviation)
        return _Estimates(sign * self.value, below, above, batches)

    def overstates(self, other: "_Estimates", add_outright: Any, tail: float) -> NDArray:
        """How much smaller the true lead over `other` may be than the one that was seen.

        Where paired batches cannot say, it goes by each side's own margin, as it would without pairing.
        """
        # Independent margins add in squares (Newcombe). Adding them outright is safe however they move.
        with np.errstate(invalid="ignore"):
            margin = np.where(add_outright, self.below + other.above, np.hypot(self.below, other.above))
        if not (self.batches and other.batches):
            return margin
        error, count = self.batches.error_of_difference(other.batches)
        is_sharp = np.isfinite(error + margin) & self.batches.has_spread & other.batches.has_spread
        margin = np.where(is_sharp, error * student_multiplier(count, tail), margin)
        return np.maximum(margin, self.batches.lopsided_margin(other.batches, tail))

    def margin_of_lead(self, other: "_Estimates", add_outright: Any, tail: float) -> NDArray:
        """Do as `overstates`, for a claim about the lead's size. NaN if a paired lead has shown no spread."""
        margin = self.overstates(other, add_outright, tail)
        if not (self.batches and other.batches):
            return margin
        return np.maximum(margin, self.batches.unseen_margin(other.batches, tail))


def _is_paired(*datasets: "xr.Dataset") -> bool:
    return all(PAIRED in data["trials"].attrs for data in datasets)


def difference(
    data: "xr.Dataset", baseline: "xr.Dataset", *, share_trials: bool, is_itself: Any = False
) -> "xr.Dataset":
    """`data` minus `baseline`, for every estimate that both hold, with 95% intervals.

    Args:
        share_trials: Both sides come from the same trials, as two entries of one cell do.
        is_itself: Marks where the two sides are one quantity, which differs from itself by exactly 0.
    """
    is_paired = _is_paired(data, baseline)
    ours, theirs = (side.drop_vars(["trials", *PAIRING], errors="ignore") for side in (data, baseline))
    found = ours - theirs

    def estimates(side: "xr.Dataset", name: str) -> _Estimates:
        value, low, high = (_spread_as(side[each], found[name]) for each in estimate_names(name)[:3])
        has_batches = name == "expected_value" and PAIRING[0] in side
        return _Estimates(
            value, value - low, high - value, _Batches.of(side, found[name]) if has_batches else None
        )

    for name in map(str, list(found.data_vars)):
        _, low, high, _ = estimate_names(name)
        if name.endswith("_exact"):
            found[name] = found[name].where(~(abs(found[name]) < _ROUNDING * abs(baseline[name])), 0.0)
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


def _spread_as(values: "xr.DataArray", like: "xr.DataArray") -> NDArray:
    return values.variable.set_dims(like.sizes).transpose(*like.dims).values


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
    same = _spread_as(is_itself, like)
    tail = FAMILY_WISE_ERROR / (2 * families * max(1, int((~same).sum())))
    new, old = (_estimates_of(side, show, like, like.shape, tail) for side in (after, before))
    is_paired, (ours, theirs) = (
        _is_paired(after, before),
        (_spread_as(side[f"{show}_exact"], like) for side in (after, before)),
    )
    orders, is_withheld = ((new, old), (old, new)), np.zeros(like.shape, bool)
    # Whole outcomes can make a quantile's margin 0, though the next trial may move it.
    least = _unseen_share(np.minimum(*(_spread_as(side["trials"], like) for side in (after, before))), tail)
    below, above = (one.overstates(other, is_paired, tail) for one, other in orders)
    below, above = (np.where(same, 0, np.where(margin == 0, least, margin)) for margin in (below, above))
    size_floor = np.full(like.shape, _LEAST_SIZE)
    if show == "expected_value":
        is_withheld = _spread_as(lacks_interval(after), like) | _spread_as(lacks_interval(before), like)
        size_floor = np.fmin(size_floor, _spread_as(after["std_dev_exact"], like))
    down, up = (
        np.where(
            same,
            0,
            np.where(is_withheld, np.nan, np.maximum(own, one.margin_of_lead(other, is_paired, tail))),
        )
        for own, (one, other) in zip((below, above), orders, strict=True)
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        value = np.where(same, 0, _spread_as(like, like) - _spread_as(before[show], like))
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


def pairing_gain(data: "xr.Dataset", among: str) -> float:
    """How many times less variance pairing leaves in a difference of neighbours: the median, or NaN."""
    like = data["expected_value"].transpose(among, ...)
    batches, errors = _Batches.of(data, like), _spread_as(data["expected_value_se"], like)
    later, earlier = (_Batches(*(part[span] for part in batches)) for span in (slice(1, None), slice(-1)))
    gains = (errors[1:] ** 2 + errors[:-1] ** 2) / later.error_of_difference(earlier)[0] ** 2
    return float(np.median(known)) if len(known := gains[np.isfinite(gains)]) else math.nan


def compare(
    data: "xr.Dataset", baseline: "xr.Dataset | xr.DataArray | float", show: str = "expected_value"
) -> "xr.DataArray":
    """1 where `data` is surely higher, -1 where it is surely lower, and 0 elsewhere.

    This is `rank` with two options in every contest. The baseline is from other trials, or is a known number.
    """
    import xarray as xr

    names = ranking_inputs(show)
    if isinstance(baseline, xr.Dataset):
        names += [name for name in PAIRING if name in data and name in baseline and show == "expected_value"]
    data = data[names]
    if not isinstance(baseline, xr.Dataset):
        known = xr.zeros_like(data[show]) + baseline
        values = {name: known for name in estimate_names(show) if name in data}
        baseline = xr.zeros_like(data).assign(values | {"trials": data["trials"]})
    sides = [side[names].reset_coords(drop=True) for side in (data, baseline)]
    batch = set(map(str, data.dims)) - set(data[show].dims)
    both = xr.concat(xr.broadcast(*xr.align(*sides), exclude=batch), "_side", data_vars="all")
    both["trials"].attrs = data["trials"].attrs
    standing = rank(both, "_side", show).standing
    ours, theirs = (standing.isel(_side=side) == 1 for side in (0, 1))
    return (ours.astype(int) - theirs.astype(int)).where(best_known(both, show).notnull().all("_side"), 0)


# Rankings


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
        `is_present`: false for an option that has run and has no value, such as an absent player.
        `is_exact`: for each contest, whether it went by exact values.
        `is_within`, with `within`: whether the option is surely no further than that from the best.
    """
    options: list[Hashable] = [among] if isinstance(among, str) else list(among)
    like = data[show].transpose(..., *options)
    contest_dims = like.dims[: like.ndim - len(options)]
    count = math.prod(data.sizes[dim] for dim in options)
    if places < 1:
        raise InputError("places must be 1 or more.")
    if not count:
        raise InputError(f"There is nothing along {options[0]} to compare yet. Let the run go further.")
    check_goal(lowest, closest_to, within)
    arrays = {name: _spread_as(data[name], like).reshape(-1, count) for name in ranking_inputs(show)}
    value, exact = arrays[show], arrays[f"{show}_exact"]
    # What has not run cannot be ruled out. What has run and has no value is out.
    present = ~np.isnan(value) | ~np.isnan(exact) | (arrays["trials"] == 0)
    left_out = np.nan_to_num(arrays.get("truncated", np.zeros(exact.shape)))
    is_exact = (~np.isnan(exact) | ~present).all(axis=1) & (not simulated)
    # Far out in a tail, the solver's values show only where it stopped following explosions.
    leading = (np.fmin if lowest else np.fmax).reduce(np.abs(exact), axis=1)
    is_exact &= ~(leading < _CLEAR_OF_TRUNCATION * left_out.max(axis=1))
    if show == "std_dev" and not is_exact.all():
        raise InputError("std_dev has no interval, so it is ranked by exact values only. Use query instead.")

    by_exact = is_exact[:, None]
    # A mean's rounding error follows the spread of the outcomes, even where the mean itself is 0.
    scale = np.abs(exact) + np.nan_to_num(arrays.get("std_dev_exact", 0.0))
    rounding = _TIED_WITHIN * np.where(np.isfinite(scale), scale, 0)
    entrants = (present & ~by_exact).sum(axis=1)
    # Widened for every ordered pair in every contest, as any of them could be a true tie (Bonferroni).
    tail = FAMILY_WISE_ERROR / max(2, (entrants * (entrants - 1)).sum())
    seen, tail = _estimates_of(data, show, like, value.shape, tail), tail / _looks(data)
    # An option whose trials bound nothing can still be placed by its exact value.
    is_known = by_exact | (
        np.isinf(seen.below) & np.isfinite(exact) & (arrays["trials"] > 0) & (not simulated)
    )
    value = np.where(is_known, exact, value)
    share_trials = not set(options) <= set(data["trials"].dims)
    candidates = _Estimates(
        np.where(np.isnan(value), 0, value),
        np.where(is_known, rounding, seen.below),
        np.where(is_known, rounding + left_out, seen.above),
        _without(seen.batches, is_known),
    )
    candidates = (
        candidates.times(-1 if lowest else 1) if closest_to is None else _nearness(candidates, closest_to)
    )
    contest = _Contest(candidates, by_exact | share_trials | _is_paired(data), tail)
    ruled = None if is_out is None else _spread_as(is_out, like).reshape(-1, count)
    standing = contest.standings(present, places, ruled, by_exact)
    found = {"standing": standing, "value": value, "is_present": present}
    if within is not None:
        found["is_within"] = present & contest.surely_within(standing == 1, within)
    variables = {name: (like.dims, part.reshape(like.shape)) for name, part in found.items()}
    variables["is_exact"] = (contest_dims, is_exact.reshape(like.shape[: len(contest_dims)]))
    return like.coords.to_dataset().assign(variables).assign_attrs(lowest=lowest)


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


def _looks(data: "xr.Dataset") -> int:
    return int(data["trials"].attrs.get(LOOKS, 1))


def _estimates_of(
    data: "xr.Dataset", show: str, like: "xr.DataArray", shape: Sequence[int], tail: float
) -> _Estimates:
    """Return estimates with margins that the truth passes, on each side, with the chance `tail`."""

    def array(name: str) -> NDArray:
        return _spread_as(data[name], like).reshape(shape)

    value, trials, tail = array(show), array("trials"), tail / _looks(data)
    z = -NormalDist().inv_cdf(tail)
    low, high = wilson(np.clip(value, 0, 1), trials, z)
    below, above = value - low, high - value
    if show == "expected_value":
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
            is_proportion = _are_all_0_or_1(value, error, trials)
            below, above = np.where(is_proportion, below, down), np.where(is_proportion, above, up)
            # Without spread, the interval comes from the rules' limits, if there is one at all.
            with np.errstate(invalid="ignore"):
                wider = _unseen_share(trials, tail) / _unseen_share(trials)
                below = np.where(error > 0, below, wider * (value - low))
                above = np.where(error > 0, above, wider * (high - value))
    unknown = np.isnan(value + below + above)
    batches = _Batches.of(data, like, shape) if show == "expected_value" and PAIRING[0] in data else None
    return _Estimates(value, np.where(unknown, np.inf, below), np.where(unknown, np.inf, above), batches)


def _without(batches: _Batches | None, unusable: NDArray) -> _Batches | None:
    if batches is None:
        return None
    mean, deviation = (np.where(unusable[..., None], np.nan, part) for part in batches[:2])
    return batches._replace(mean=mean, deviation=deviation)


def _nearness(estimates: _Estimates, target: float) -> _Estimates:
    """Minus the distance from `target`. An option that may lie on its other side may be further off there."""
    near = estimates._replace(value=estimates.value - target).times(np.where(estimates.value > target, -1, 1))
    may_cross = near.above > -near.value
    below = np.where(may_cross, np.maximum(near.below, near.above), near.below)
    return near._replace(below=below, batches=_without(near.batches, may_cross))


def _are_all_0_or_1(mean: NDArray, error: NDArray, trials: NDArray) -> NDArray:
    """Whole numbers have the variance mean × (1 − mean) if they are all 0 or 1, and otherwise more."""
    with np.errstate(invalid="ignore", over="ignore"):
        variance, if_all_are = np.where(trials > 1, error**2 * (trials - 1), 0), mean * (1 - mean)
        is_close = np.abs(variance - if_all_are) <= 1e-9 * if_all_are + 1e-15 * mean
        return is_close & (trials > 0)


class _Contest(NamedTuple):
    options: _Estimates
    """A row for each contest and a column for each option. Higher is better."""
    add_outright: NDArray
    tail: float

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
        strength = np.where(remaining, options.value - options.below, -np.inf)
        for column in np.argsort(-strength, axis=1)[:, :_RIVALS_TRIED].T:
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


# Numbers that a few trials decide


class FewTrials(NamedTuple):
    """For each of some means, the few trials that dominate it."""

    number: NDArray
    """How many trials dominate the mean, or 0 where none do."""
    share: NDArray
    """How much of the mean comes from them."""
    is_chance: NDArray

    def only(self, marked: NDArray) -> "FewTrials":
        return self._replace(number=self.number * marked)


def _handful(trials: NDArray) -> NDArray:
    """A handful is ten, or fewer where ten would be more than a twentieth of the trials."""
    return np.minimum(trials // _TRIALS_TO_ONE_OF_A_HANDFUL, _HANDFUL)


def dominating_trials(lengths: NDArray, values: NDArray, counts: NDArray) -> FewTrials:
    """Find the dominating trials of histograms laid end to end, each rising and without counts of 0.

    The handful of trials furthest from the median dominate if they hold half of the squared distances from
    it, lie 10 times as far from it as the others, are 5 times their size, and make up 2% of the total size.
    """
    rows = np.repeat(np.arange(len(lengths)), lengths)
    starts, reached = np.cumsum(lengths) - lengths, np.append(0, np.cumsum(counts))

    def by_row(amounts: NDArray, at: NDArray | slice = slice(None)) -> NDArray:
        return np.bincount(rows[at], amounts, len(lengths))

    trials = reached[starts + lengths] - reached[starts]
    medians = np.append(values, 0)[np.searchsorted(reached[1:], reached[starts] + (trials + 1) // 2)]
    distances, sizes = np.abs(values - medians[rows].astype(float)), np.abs(values.astype(float))
    # Only ratios count, and the squares of floats themselves may overflow or vanish.
    units = np.zeros(len(lengths))
    np.maximum.at(units, rows, sizes)
    powers = 1 - np.frexp(units)[1][rows]  # A yes or no stays as it is.
    distances, sizes = np.ldexp(distances, powers), np.ldexp(sizes, powers)
    places = np.arange(len(rows)) - starts[rows]
    ends = np.flatnonzero((places < _HANDFUL) | (places >= lengths[rows] - _HANDFUL))
    ends = ends[np.lexsort((-distances[ends], rows[ends]))]
    far, handful = distances[ends], _handful(trials)
    taken = np.clip(handful[rows[ends]] - _sums_before(counts[ends], rows[ends]), 0, counts[ends])
    squares, all_squares = by_row(taken * far**2, ends), by_row(counts * distances**2)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Only those that really stand out are told of: two jackpots, and not the eight next highest too.
        told = taken * (
            _sums_before(np.nan_to_num(taken * far**2 / squares[rows[ends]]), rows[ends]) < _NEARLY_ALL
        )
        size, all_size, others = by_row(taken * far, ends), by_row(counts * sizes), trials - handful
        dominate = (
            (squares > all_squares / 2)
            & (squares / handful >= _FAR_OUT**2 * (all_squares - squares) / others)
            & (size / handful >= _OUTSIZED * (all_size - by_row(taken * sizes[ends], ends)) / others)
            & (size >= _NOTICEABLE_SHARE * all_size)
        )
        share = np.minimum(by_row(told * far, ends) / all_size, 1)
    is_chance = by_row((values != 0) & (values != 1)) == 0
    dominate &= ~is_chance | (all_size <= handful)
    number = np.where(is_chance, all_size, by_row(told, ends))
    return FewTrials(np.where(dominate, number, 0).astype(int), np.where(is_chance, 1, share), is_chance)


def _sums_before(amounts: NDArray, rows: NDArray) -> NDArray:
    """For each entry, the sum of the earlier ones in its row."""
    before = np.cumsum(amounts) - amounts
    return before - before[np.searchsorted(rows, rows)]


def dominating_trials_of_sums(mean: NDArray, error: NDArray, trials: NDArray) -> FewTrials:
    """Find the dominating trials by Kish's effective number of trials. No value may be negative.

    That is the squared sum over the sum of squares: k, if k trials have one value and the others have 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        number = np.rint(trials / (1 + (trials - 1) * (error / mean) ** 2))
    number = np.where(number <= _handful(trials), number, 0).astype(int)
    return FewTrials(number, np.ones(number.shape), _are_all_0_or_1(mean, error, trials))


def events_in_contests(data: "xr.Dataset", among: str, show: str) -> "xr.DataArray":
    """For each contest between chances, the most times that an option saw the rarer result.

    It is 0 if that is more than a handful, and where the options are not chances.
    """
    chances = data[show]
    trials = data["trials"].broadcast_like(chances).transpose(*chances.dims)
    hits, misses = ((share * trials).round().max(among) for share in (chances, 1 - chances))
    events = hits.clip(max=misses)
    is_few = events <= _handful(trials.max(among).values)
    if show == "expected_value":
        errors = data["expected_value_se"].transpose(*chances.dims).values
        is_chance = chances.copy(data=_are_all_0_or_1(chances.values, errors, trials.values))
        is_few &= (is_chance | chances.isnull()).all(among)
    return events.where(is_few, 0)


def trials_for_events(events: int, trials: int) -> int:
    """About how many trials would show enough of so rare an event, to one significant digit."""
    return int(float(f"{trials * EVENTS_TO_TRUST_A_SPREAD / events:.0e}"))


# Trials against exact answers


def share_surprise(share: NDArray, chance: NDArray, trials: int, left_out: float) -> NDArray:
    """Chernoff's bound, which holds for rare events too: so far-out a share has a chance under exp(-this)."""
    slack = SOLVER_ERROR * chance + left_out
    chance = np.clip(share, chance - slack, chance + slack)
    gap = share - chance
    with np.errstate(divide="ignore", invalid="ignore"):
        heads = np.where(share > 0, share * np.log1p(gap / chance), 0)
        tails = np.where(share < 1, (1 - share) * np.log1p(-gap / (1 - chance)), 0)
    return trials * np.where(gap == 0, 0, heads + tails)


@np.errstate(over="ignore")
def contradicts_mean(
    mean: NDArray, std_dev: NDArray, exact: NDArray, exact_std_dev: NDArray, trials: int, surprise: float
) -> NDArray:
    """Test by Bernstein's bound, with the size of one trial's value judged from its mean and spread."""
    is_spread_exact = np.isfinite(exact_std_dev)
    spread = np.where(is_spread_exact, exact_std_dev, std_dev)
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.nan_to_num(spread**2 / np.abs(np.where(is_spread_exact, exact, mean)), posinf=0)
        can_judge = is_spread_exact | (trials * mean**2 > EVENTS_TO_TRUST_A_SPREAD * (spread**2 + mean**2))
    margin = spread * math.sqrt(2 * surprise / trials) + (size + 3 * spread) * surprise / trials
    return can_judge & (np.abs(mean - exact) > margin + 1e3 * SOLVER_ERROR * np.abs(exact) + SOLVER_ERROR)
